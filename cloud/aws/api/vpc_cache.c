#include "aws/api/vpc_cache.h"

enum { LONGEST_USE = 300, MOST_RECORDS = 8000, MOST_FIRST_READERS = 60 };

struct vpc_cache {
    struct record_store store;
    unsigned references;
    double made_at;
    /* The UIDs of the first Services that used it. When one is read again, a new pass has begun. */
    struct strings first_readers;
};

void aws_record_store_init(struct record_store *store, struct arena *arena)
{
    *store = (struct record_store){arena};
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        map_free_with(arena, &store->records[resource]);
}

void aws_vpc_cache_release(struct vpc_cache *cache)
{
    if (cache && --cache->references == 0)
        arena_free(cache->store.arena);
}

static void release(void *cache)
{
    aws_vpc_cache_release(cache);
}

static bool is_usable(const struct vpc_cache *cache, struct services services, double now)
{
    if (!cache || now - cache->made_at > LONGEST_USE || cache->store.allocated > MOST_RECORDS)
        return false;
    for (unsigned i = 0; i < services.count; i++)
        if (strings_have(cache->first_readers, services.items[i]->uid))
            return false;
    return true;
}

static struct vpc_cache *cache_new(double now)
{
    struct arena *arena = arena_new();
    struct vpc_cache *cache = ARENA_NEW(arena, struct vpc_cache);

    *cache = (struct vpc_cache){.references = 1, .made_at = now};
    aws_record_store_init(&cache->store, arena);
    return cache;
}

struct record_store *aws_vpc_cache_use(struct vpc_cache **cache, struct arena *arena,
                                       struct services services, double now)
{
    if (!is_usable(*cache, services, now)) {
        aws_vpc_cache_release(*cache);
        *cache = cache_new(now);
    }

    struct vpc_cache *used = *cache;

    for (unsigned i = 0; i < services.count && used->first_readers.count < MOST_FIRST_READERS; i++)
        strings_add(used->store.arena, &used->first_readers,
                    arena_strdup(used->store.arena, services.items[i]->uid));
    used->references++;
    arena_on_free(arena, release, used);
    return &used->store;
}
