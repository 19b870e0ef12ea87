#include "fetch.h"

/* One key of one operation, and all who want it. */
struct entry {
    struct fetcher *fetcher;
    struct fetches LIST_OF(struct fetch) fetches;
    bool settled;
};

struct pool {
    struct fetcher *fetcher;
    enum operation operation;
    struct strings keys;
    struct map entries;
};

struct fetcher {
    struct round round;
    struct pool pools[OP_COUNT];
    loop_fn *next;
    void *user;
};

/* The operations whose keys share a call, and the element that says which key a member is about. */
static const char *const key_elements[OP_COUNT] = {
    [OP_CLASSIC_TAGS] = "LoadBalancerName", [OP_TAGS] = "ResourceArn",
    [OP_TARGET_GROUPS] = "TargetGroupArn",  [OP_SECURITY_GROUPS] = "groupId",
    [OP_VPC_SECURITY_GROUPS] = "vpcId",     [OP_SUBNETS] = "subnetId",
};

static void release(void *user)
{
    struct fetcher *fetcher = user;

    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        map_free(&fetcher->pools[operation].entries);
}

struct fetcher *aws_fetcher_new(const struct api *api, const struct cloud_job *job)
{
    struct fetcher *fetcher = ARENA_NEW(job->arena, struct fetcher);

    fetcher->round = (struct round){.api = api, .job = *job, .user = fetcher};
    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        fetcher->pools[operation] = (struct pool){fetcher, operation};
    arena_on_free(job->arena, release, fetcher);
    return fetcher;
}

void aws_fetch(struct fetcher *fetcher, struct fetch fetch)
{
    struct arena *arena = fetcher->round.job.arena;
    struct pool *pool = &fetcher->pools[fetch.operation];
    struct entry *entry = map_get(&pool->entries, fetch.key);

    if (!entry) {
        entry = ARENA_NEW(arena, struct entry);
        entry->fetcher = fetcher;
        map_put(&pool->entries, fetch.key, entry);
        strings_add(arena, &pool->keys, fetch.key);
    }
    for (unsigned i = 0; i < entry->fetches.count; i++)
        if (entry->fetches.items[i].record == fetch.record)
            fetch.fill = NULL;
    *LIST_PUSH(arena, &entry->fetches) = fetch;
}

static bool fill_entry(void *user, const struct xml *member)
{
    struct entry *entry = user;
    bool good = true;

    entry->settled = true;
    for (unsigned i = 0; i < entry->fetches.count; i++) {
        const struct fetch *fetch = &entry->fetches.items[i];

        if (fetch->fill)
            good &= fetch->fill(entry->fetcher->round.job.arena, member, fetch->record);
    }
    return good;
}

static void fail_entry(void *user, struct strings keys, const struct error *err)
{
    struct entry *entry = user;

    (void)keys;
    entry->settled = true;
    for (unsigned i = 0; i < entry->fetches.count; i++)
        entry->fetches.items[i].fail(&entry->fetches.items[i], err);
}

static bool fill_pool(void *user, const struct xml *member)
{
    struct pool *pool = user;
    const char *key = xml_text(member, key_elements[pool->operation]);
    struct entry *entry = key ? map_get(&pool->entries, key) : NULL;

    return entry ? fill_entry(entry, member) : key != NULL;
}

static void fail_pool(void *user, struct strings keys, const struct error *err)
{
    struct pool *pool = user;

    for (unsigned i = 0; i < keys.count; i++)
        fail_entry(map_get(&pool->entries, keys.items[i]), keys, err);
}

/* An empty list is an answer to these. */
static bool may_be_empty(enum operation operation)
{
    return operation == OP_LISTENERS || operation == OP_LISTENER_ATTRIBUTES ||
           operation == OP_CERTIFICATES || operation == OP_CLASSIC_POLICIES ||
           operation == OP_VPC_SECURITY_GROUPS;
}

static void close_pool(struct pool *pool)
{
    for (unsigned i = 0; i < pool->keys.count && !may_be_empty(pool->operation); i++) {
        struct entry *entry = map_get(&pool->entries, pool->keys.items[i]);
        struct error err;

        if (entry->settled)
            continue;
        error_set(&err, ERROR_MALFORMED, "%s: the reply says nothing of %s",
                  aws_iam_action(pool->operation), pool->keys.items[i]);
        fail_entry(entry, pool->keys, &err);
    }
    map_free(&pool->entries);
    *pool = (struct pool){pool->fetcher, pool->operation};
}

static void on_round_end(void *user)
{
    struct fetcher *fetcher = user;

    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        close_pool(&fetcher->pools[operation]);
    fetcher->next(fetcher->user);
}

static void send_pool(struct round *round, struct pool *pool)
{
    if (key_elements[pool->operation]) {
        aws_send(round, &(struct call){pool->operation, pool->keys, fill_pool, fail_pool, pool});
        return;
    }
    for (unsigned i = 0; i < pool->keys.count; i++) {
        struct strings key = {&pool->keys.items[i], 1, 1};

        aws_send(round, &(struct call){pool->operation, key, fill_entry, fail_entry,
                                       map_get(&pool->entries, key.items[0])});
    }
}

void aws_fetch_all(struct fetcher *fetcher, loop_fn *next, void *user)
{
    fetcher->next = next;
    fetcher->user = user;
    for (enum operation operation = 0; operation < OP_COUNT; operation++)
        if (fetcher->pools[operation].keys.count)
            send_pool(&fetcher->round, &fetcher->pools[operation]);
    aws_then(&fetcher->round, on_round_end);
}
