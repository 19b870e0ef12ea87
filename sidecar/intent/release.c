#include "intent/release.h"

#include <stdlib.h>
#include <string.h>

/* Anything else could not be a label's value, and must not get into a selector or a path. */
static bool is_name(const char *text)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    static const char punctuation[] = "-_.";
    size_t length = text ? strlen(text) : 0;
    return length > 0 && length <= 63 && strspn(text, allowed) == length &&
           !strchr(punctuation, text[0]) && !strchr(punctuation, text[length - 1]);
}

const char *release_key_of(struct arena *arena, const struct service *service)
{
    const char *name = pairs_get(service->annotations, "meta.helm.sh/release-name");
    const char *namespace = pairs_get(service->annotations, "meta.helm.sh/release-namespace");
    namespace = namespace ? namespace : service->namespace;
    return is_name(name) && is_name(namespace) ? arena_printf(arena, "%s/%s", namespace, name)
                                               : NULL;
}

struct release *release_find_or_add(struct intent *intent, const char *key)
{
    return RECORD_FIND_OR_ADD(&intent->releases, struct release, key);
}

void stored_revision_clear(struct stored_revision *stored)
{
    free(stored->stamp);
    arena_free(stored->arena);
    *stored = (struct stored_revision){0};
}

static const char *keep_if_needed(void *record, const void *needed)
{
    struct release *release = record;
    if (map_get(needed, release->key))
        return release->key;
    for (int place = 0; place < REVISION_PLACES; place++)
        stored_revision_clear(&release->revisions[place]);
    free(release->failure);
    return NULL;
}

void releases_prune(struct intent *intent, const struct map *needed)
{
    records_sift(&intent->releases, keep_if_needed, needed);
}
