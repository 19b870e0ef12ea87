/* Flux's HelmReleases and Kustomizations: those of this cluster, and those of a hub in --manifests.
 */
#include "intent/sources/flux.h"

#include "intent/gitops.h"
#include "intent/gitops_store.h"
#include "intent/manifest_store.h"
#include "intent/sources/helm.h"

#define HELM_GROUP "helm.toolkit.fluxcd.io"
#define KUSTOMIZE_GROUP "kustomize.toolkit.fluxcd.io"

enum { HELM_RELEASES, KUSTOMIZATIONS, KIND_COUNT };

static const struct flux_kind {
    const char *api_version, *kind, *unreadable;
    const char *name_label, *namespace_label;
    const char *command_word, *reconcile_flag;
    const char *usual_field;
} kinds[KIND_COUNT] = {
    {HELM_GROUP "/v2", "HelmRelease", "Flux's HelmReleases", HELM_GROUP "/name",
     HELM_GROUP "/namespace", "helmrelease", "--force", "spec.values"},
    {KUSTOMIZE_GROUP "/v1", "Kustomization", "Flux's Kustomizations", KUSTOMIZE_GROUP "/name",
     KUSTOMIZE_GROUP "/namespace", "kustomization", "--with-source", "spec.path"},
};

/* The object that a Service's labels name. */
struct mark {
    const struct flux_kind *kind; /* NULL if there is none */
    const char *namespace, *name;
};

static struct gitops_store *store_of(const struct intent *intent, const struct flux_kind *kind)
{
    return (struct gitops_store *)source_state(intent, &flux_source) + (kind - kinds);
}

static struct mark mark_of(const struct service *service)
{
    for (const struct flux_kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        struct mark mark = {kind, pairs_get(service->labels, kind->namespace_label),
                            pairs_get(service->labels, kind->name_label)};
        if (is_label_like(mark.namespace) && is_label_like(mark.name))
            return mark;
    }
    return (struct mark){0};
}

static const char *key_of(struct arena *arena, struct mark mark)
{
    return namespaced_name(arena, mark.namespace, mark.name);
}

static const char *title_of(struct arena *arena, struct mark mark)
{
    return arena_printf(arena, "%s %s/%s", mark.kind->kind, mark.namespace, mark.name);
}

static bool has_setting(const struct service *service, const char *key, const char *value)
{
    return text_is_nocase(pairs_get(service->labels, key), value) ||
           text_is_nocase(pairs_get(service->annotations, key), value);
}

/* A Service can tell its Kustomization not to apply changes to it. */
static bool opts_out(const struct service *service)
{
    return mark_of(service).kind == &kinds[KUSTOMIZATIONS] &&
           (has_setting(service, KUSTOMIZE_GROUP "/reconcile", "disabled") ||
            has_setting(service, KUSTOMIZE_GROUP "/ssa", "Ignore") ||
            has_setting(service, KUSTOMIZE_GROUP "/ssa", "IfNotPresent"));
}

static bool has_marks(const struct gitops_object *object, const struct service *service)
{
    struct mark mark = mark_of(service);
    return mark.kind &&
           (mark.kind == &kinds[HELM_RELEASES]) == (object->kind == GITOPS_HELM_RELEASE) &&
           text_is(mark.namespace, object->namespace) && text_is(mark.name, object->name);
}

static const struct gitops_record *record_of(const struct intent *intent, struct arena *arena,
                                             struct mark mark)
{
    return map_get(&store_of(intent, mark.kind)->records, key_of(arena, mark));
}

/* Finds the object that the labels name, whether or not it still lists the Service. */
static struct gitops_link find_link(const struct intent *intent, struct arena *arena,
                                    const struct service *service)
{
    struct gitops_link link = {NULL, &flux_source, has_marks};
    struct mark mark = mark_of(service);
    if (!mark.kind)
        return link;
    const struct gitops_record *record = record_of(intent, arena, mark);
    if (record && record->object && !record->object->is_remote) {
        link.object = record->object;
        link.changed_at = record->changed_at;
        return link;
    }
    for (const struct stored_manifest *stored = manifests_find(
             intent->options.manifests, &flux_source, namespaced_name(arena, NULL, mark.name));
         stored && !link.object; stored = stored->next)
        if (has_marks(stored->user, service))
            link.object = stored->user;
    link.from_file = link.object;
    return link;
}

/* A copy of a Service keeps its labels, and so does one that was dropped and not pruned. */
static bool is_disowned(const struct gitops_object *object, const struct service *service)
{
    return object && object->has_inventory && !gitops_find_member(object, service);
}

struct flux_release flux_release_of(const struct intent *intent, struct arena *arena,
                                    const struct service *service)
{
    struct mark mark = mark_of(service);
    if (mark.kind != &kinds[HELM_RELEASES])
        return (struct flux_release){0};
    return (struct flux_release){mark.namespace, mark.name,
                                 find_link(intent, arena, service).object};
}

static struct strings keys_of_kind(struct arena *arena, const struct flux_kind *kind,
                                   struct services services)
{
    struct strings keys = {0};
    for (unsigned i = 0; i < services.count; i++) {
        struct mark mark = mark_of(services.items[i]);
        if (mark.kind == kind)
            strings_add(arena, &keys, key_of(arena, mark));
    }
    return keys;
}

static bool refresh(struct api_calls *calls, struct map *requested, struct services services)
{
    (void)requested;
    for (const struct flux_kind *kind = kinds; kind < kinds + KIND_COUNT; kind++)
        gitops_store_refresh(calls, store_of(calls->intent, kind),
                             (struct gitops_query){kind->api_version, kind->kind, kind->unreadable,
                                                   keys_of_kind(calls->arena, kind, services)});
    return false;
}

static void prune(struct intent *intent, struct services services)
{
    for (const struct flux_kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        struct arena *scratch = arena_new();
        struct strings keys = keys_of_kind(scratch, kind, services);
        struct map needed = {0};
        for (unsigned i = 0; i < keys.count; i++)
            map_put(&needed, keys.items[i], intent);
        gitops_store_prune(store_of(intent, kind), &needed, false);
        map_free(&needed);
        arena_free(scratch);
    }
}

static void load_object(struct manifests *manifests, const char *file, const cJSON *object,
                        const char *kind)
{
    (void)kind;
    enum gitops_kind found = gitops_kind_of(object);
    if (found == GITOPS_HELM_RELEASE || found == GITOPS_KUSTOMIZATION)
        gitops_load(manifests, &flux_source, file, object);
}

static bool manages(const struct service *service)
{
    return mark_of(service).kind && gitops_may_be_sibling(service);
}

static struct strings sibling_keys(struct intent *intent, struct arena *arena,
                                   const struct service *service)
{
    (void)intent;
    struct strings keys = {0};
    struct mark mark = mark_of(service);
    /* Operators copy the labels of their resources to the Services that they create. */
    if (mark.kind && !service->owners.count)
        strings_add(arena, &keys, title_of(arena, mark));
    return keys;
}

/* Reporting. */

static void collect_failures(const struct intent *intent, struct collector *collector,
                             struct mark mark)
{
    struct arena *arena = collector->arena;
    const struct gitops_store *store = store_of(intent, mark.kind);
    const struct gitops_record *record = record_of(intent, arena, mark);
    collector_add_failure(collector, store->failure);
    if (record)
        collector_add_failure(collector, record->failure);
    else if (!store->is_out_of_reach)
        collector_add_failure(
            collector, arena_printf(arena, "%s has not been read yet", title_of(arena, mark)));
}

static void collect(struct intent *intent, struct collector *collector)
{
    const struct service *service = collector->service;
    struct mark mark = mark_of(service);
    if (!mark.kind || opts_out(service))
        return;
    if (source_is_enabled(intent, &flux_source))
        collect_failures(intent, collector, mark);
    struct gitops_link link = find_link(intent, collector->arena, service);
    if (!link.object || is_disowned(link.object, service) ||
        (!link.object->has_inventory && service->owners.count))
        return;
    /* The release has all the values, merged, and shows what they rendered. */
    gitops_collect(intent, collector, link, !helm_has_release(intent, collector->arena, service));
}

static bool is_unread(const struct intent *intent, struct arena *arena,
                      const struct service *service)
{
    return mark_of(service).kind && !service->owners.count &&
           !find_link(intent, arena, service).object;
}

static const char *flux_command(struct arena *arena, const char *verb, struct mark mark)
{
    return arena_printf(arena, "flux %s %s %s -n %s", verb, mark.kind->command_word, mark.name,
                        mark.namespace);
}

static struct manager manager(const struct intent *intent, struct arena *arena,
                              const struct service *service)
{
    struct mark mark = mark_of(service);
    struct gitops_link link = find_link(intent, arena, service);
    if (!mark.kind || opts_out(service) || is_disowned(link.object, service))
        return (struct manager){0};
    const char *title = title_of(arena, mark);
    const char *reconcile = arena_printf(arena, "%s %s", flux_command(arena, "reconcile", mark),
                                         mark.kind->reconcile_flag);
    const char *resume = flux_command(arena, "resume", mark);
    const char *where = link.from_file ? " on the cluster that holds it" : "";
    bool is_suspended = link.object && !link.object->syncs_itself;
    const char *note = is_suspended ? " (it is suspended, and has to be resumed first)" : "";
    return (struct manager){
        .place = link.object
                     ? gitops_place(arena, link.object, service)
                     : arena_printf(arena, "Git, at %s of %s", mark.kind->usual_field, title),
        .apply = {arena_printf(arena, "once %s is as in Git, reconcile it%s%s", title, where, note),
                  reconcile},
        .restore = {arena_printf(arena, "reconcile %s%s to create it again%s", title, where, note),
                    reconcile},
        .pause = {arena_printf(arena,
                               "suspend %s%s, so that the change does not reach the live Service, "
                               "which may leak the load balancer or make the controller fail",
                               title, where),
                  flux_command(arena, "suspend", mark)},
        .resume = {arena_printf(arena, "once %s is as in Git, resume it%s", title, where), resume},
        .reverts_live_edits = true,
        .is_gitops = true,
        .takes_cluster_flags = !link.from_file};
}

const struct intent_source flux_source = {
    .name = "flux",
    .default_in_check = true,
    .default_in_run = true,
    .label_prefixes = (const char *const[]){HELM_GROUP "/name", KUSTOMIZE_GROUP "/", NULL},
    .annotation_prefixes =
        (const char *const[]){KUSTOMIZE_GROUP "/reconcile", KUSTOMIZE_GROUP "/ssa", NULL},
    .manages = manages,
    .sibling_keys = sibling_keys,
    .state_size = KIND_COUNT * sizeof(struct gitops_store),
    .refresh = refresh,
    .prune = prune,
    .load_object = load_object,
    .collect = collect,
    .manager = manager,
    .is_unread = is_unread,
    .how_to_read = "allow get on helmreleases." HELM_GROUP " and kustomizations." KUSTOMIZE_GROUP
                   ", or give a hub's to --manifests",
};
