#include "intent/discovery.h"

#include <string.h>

#include "lbdrift/clock.h"

enum { SERVED_SECONDS = 600, UNSERVED_SECONDS = 30 };

struct kind {
    struct arena *arena; /* of the resource's texts */
    struct resource resource;
    double good_until;
    char key[];
};

struct search {
    const char *key, *kind;
    const char *group; /* NULL for the core */
    bool tried_preferred;
    discovered_fn *done;
    void *user;
};

static struct resource resource_copy(struct arena *arena, struct resource resource)
{
    return (struct resource){arena_strdup(arena, resource.prefix),
                             arena_strdup(arena, resource.plural),
                             arena_strdup(arena, resource.name), resource.namespaced};
}

static void answer(struct calls *calls, const struct search *search, struct resource resource)
{
    struct resource *copy = ARENA_NEW(calls->arena, struct resource);
    *copy = resource_copy(calls->arena, resource);
    search->done(search->user, copy, NULL);
}

static void conclude(struct calls *calls, const struct search *search, struct resource resource)
{
    struct kind *kind = RECORD_FIND_OR_ADD(&calls->intent->kinds, struct kind, search->key);
    arena_free(kind->arena);
    kind->arena = arena_new();
    kind->resource = resource_copy(kind->arena, resource);
    kind->good_until = clock_steady() + (resource.prefix ? SERVED_SECONDS : UNSERVED_SECONDS);
    answer(calls, search, resource);
}

static void ask(struct calls *calls, struct search *search, const char *version, answer_fn *take)
{
    struct arena *arena = calls->arena;
    const char *path = search->group
                           ? arena_printf(arena, "/apis/%s", text_url_encode(arena, search->group))
                           : "/api";
    if (version)
        path = arena_printf(arena, "%s/%s", path, text_url_encode(arena, version));
    calls_add(calls, (struct call){.path = path,
                                   .operation = "get API discovery",
                                   .answer = take,
                                   .subject = search});
}

/* True if the error ends the search. */
static bool gives_up(const struct call *call, const struct error *err)
{
    const struct search *search = call->subject;
    if (!err || err->kind == ERROR_NOT_FOUND)
        return false;
    if (err->kind == ERROR_DENIED) {
        calls_report_denial(call, LOG_WARNING, "the owners of Services");
        conclude(call->calls, search, (struct resource){0});
    } else {
        search->done(search->user, NULL, err);
    }
    return true;
}

static answer_fn take_resources;

static void take_group(const struct call *call, const cJSON *group, const struct error *err)
{
    if (gives_up(call, err))
        return;
    const char *version = json_string(group, "preferredVersion.version");
    if (is_path_segment(version))
        ask(call->calls, call->subject, version, take_resources);
    else
        conclude(call->calls, call->subject, (struct resource){0});
}

static void take_resources(const struct call *call, const cJSON *list, const struct error *err)
{
    struct search *search = call->subject;
    struct arena *arena = call->calls->arena;
    if (gives_up(call, err))
        return;
    JSON_EACH (item, json_get(list, "resources")) {
        const char *plural = json_string(item, "name");
        if (!text_is(json_string(item, "kind"), search->kind) || !is_path_segment(plural))
            continue;
        const char *name =
            search->group ? arena_printf(arena, "%s.%s", plural, search->group) : plural;
        conclude(call->calls, search,
                 (struct resource){call->path, text_url_encode(arena, plural), name,
                                   json_bool(item, "namespaced", true)});
        return;
    }
    if (search->tried_preferred || !search->group) {
        conclude(call->calls, search, (struct resource){0});
        return;
    }
    search->tried_preferred = true;
    ask(call->calls, search, NULL, take_group);
}

void discovery_find(struct calls *calls, const char *api_version, const char *kind,
                    discovered_fn *done, void *user)
{
    struct arena *arena = calls->arena;
    const char *slash = strchr(api_version, '/'), *version = slash ? slash + 1 : api_version;
    struct search *search = ARENA_NEW(arena, struct search);
    *search = (struct search){
        .key = arena_printf(arena, "%s %s", api_version, kind),
        .kind = kind,
        .group = slash ? arena_strndup(arena, api_version, (size_t)(slash - api_version)) : NULL,
        .done = done,
        .user = user,
    };
    const struct kind *known = map_get(&calls->intent->kinds, search->key);
    if (known && clock_steady() < known->good_until)
        answer(calls, search, known->resource);
    else if (!is_path_segment(version) || (slash && !is_path_segment(search->group)))
        answer(calls, search, (struct resource){0});
    else
        ask(calls, search, version, take_resources);
}

static const char *keep_if_fresh(void *record, const void *all)
{
    struct kind *kind = record;
    if (!*(const bool *)all && clock_steady() < kind->good_until)
        return kind->key;
    arena_free(kind->arena);
    return NULL;
}

void discovery_prune(struct intent *intent, bool all)
{
    records_sift(&intent->kinds, keep_if_fresh, &all);
}
