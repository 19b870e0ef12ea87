#include "intent/api_discovery.h"

#include <string.h>

#include "lbdrift/clock.h"

enum { SERVED_SECONDS = 600, UNSERVED_SECONDS = 30 };

struct cached_kind {
    struct arena *arena; /* holds the resource's texts */
    struct api_resource resource;
    double expires_at;
    char key[];
};

struct lookup {
    const char *key, *kind, *unreadable;
    const char *group; /* NULL for the core group */
    bool tried_preferred;
    api_discovery_fn *done;
    void *user;
};

static struct api_resource resource_copy(struct arena *arena, struct api_resource resource)
{
    return (struct api_resource){arena_strdup(arena, resource.prefix),
                                 arena_strdup(arena, resource.plural),
                                 arena_strdup(arena, resource.name), resource.namespaced};
}

static void report(struct api_calls *calls, const struct lookup *lookup,
                   struct api_resource resource)
{
    struct api_resource *copy = ARENA_NEW(calls->arena, struct api_resource);
    *copy = resource_copy(calls->arena, resource);
    lookup->done(lookup->user, copy, NULL);
}

static void cache_and_report(struct api_calls *calls, const struct lookup *lookup,
                             struct api_resource resource)
{
    struct cached_kind *kind =
        RECORD_FIND_OR_ADD(&calls->intent->kinds, struct cached_kind, lookup->key);
    arena_free(kind->arena);
    kind->arena = arena_new();
    kind->resource = resource_copy(kind->arena, resource);
    kind->expires_at = clock_steady() + (resource.prefix ? SERVED_SECONDS : UNSERVED_SECONDS);
    report(calls, lookup, resource);
}

static void request_discovery(struct api_calls *calls, struct lookup *lookup, const char *version,
                              api_reply_fn *take)
{
    struct arena *arena = calls->arena;
    const char *path = lookup->group
                           ? arena_printf(arena, "/apis/%s", text_url_encode(arena, lookup->group))
                           : "/api";
    if (version)
        path = arena_printf(arena, "%s/%s", path, text_url_encode(arena, version));
    api_calls_add(calls, (struct api_call){.path = path,
                                           .operation = "get API discovery",
                                           .fails_alone = true,
                                           .on_reply = take,
                                           .user = lookup});
}

/* Returns true if the error ended the lookup. */
static bool handle_error(const struct api_call *call, const struct error *err)
{
    const struct lookup *lookup = call->user;
    if (!err || err->kind == ERROR_NOT_FOUND)
        return false;
    if (err->kind == ERROR_DENIED)
        api_calls_report_denial(call, LOG_WARNING, lookup->unreadable);
    lookup->done(lookup->user, NULL, err);
    return true;
}

static api_reply_fn take_resources;

static void take_group(const struct api_call *call, const cJSON *group, const struct error *err)
{
    if (handle_error(call, err))
        return;
    const char *version = json_string(group, "preferredVersion.version");
    if (is_path_segment(version))
        request_discovery(call->calls, call->user, version, take_resources);
    else
        cache_and_report(call->calls, call->user, (struct api_resource){0});
}

static void take_resources(const struct api_call *call, const cJSON *list, const struct error *err)
{
    struct lookup *lookup = call->user;
    struct arena *arena = call->calls->arena;
    if (handle_error(call, err))
        return;
    JSON_EACH (item, json_get(list, "resources")) {
        const char *plural = json_string(item, "name");
        if (!text_is(json_string(item, "kind"), lookup->kind) || !is_path_segment(plural))
            continue;
        const char *name =
            lookup->group ? arena_printf(arena, "%s.%s", plural, lookup->group) : plural;
        cache_and_report(call->calls, lookup,
                         (struct api_resource){call->path, text_url_encode(arena, plural), name,
                                               json_bool(item, "namespaced", true)});
        return;
    }
    if (lookup->tried_preferred || !lookup->group) {
        cache_and_report(call->calls, lookup, (struct api_resource){0});
        return;
    }
    lookup->tried_preferred = true;
    request_discovery(call->calls, lookup, NULL, take_group);
}

void api_discovery_find(struct api_calls *calls, const char *api_version, const char *kind,
                        const char *unreadable, api_discovery_fn *done, void *user)
{
    struct arena *arena = calls->arena;
    const char *slash = strchr(api_version, '/'), *version = slash ? slash + 1 : api_version;
    struct lookup *lookup = ARENA_NEW(arena, struct lookup);
    *lookup = (struct lookup){
        .key = arena_printf(arena, "%s %s", api_version, kind),
        .kind = kind,
        .unreadable = unreadable,
        .group = slash ? arena_strndup(arena, api_version, (size_t)(slash - api_version)) : NULL,
        .done = done,
        .user = user,
    };
    const struct cached_kind *known = map_get(&calls->intent->kinds, lookup->key);
    if (known && clock_steady() < known->expires_at)
        report(calls, lookup, known->resource);
    else if (!is_path_segment(version) || (slash && !is_path_segment(lookup->group)))
        report(calls, lookup, (struct api_resource){0});
    else
        request_discovery(calls, lookup, version, take_resources);
}

static const char *keep_if_fresh(void *record, const void *all)
{
    struct cached_kind *kind = record;
    if (!*(const bool *)all && clock_steady() < kind->expires_at)
        return kind->key;
    arena_free(kind->arena);
    return NULL;
}

void api_discovery_prune(struct intent *intent, bool all)
{
    records_prune(&intent->kinds, keep_if_fresh, &all);
}
