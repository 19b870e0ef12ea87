#include "intent/gitops.h"

#include "intent/manifest_store.h"
#include "intent/other_namespaces.h"
#include "intent/siblings.h"
#include "manifest/operators.h"

/* One source of an object, as it concerns one Service. */
struct scope {
    struct gitops_link link;
    const struct service *service;
    const struct gitops_source *source;
};

/* Finding siblings. */

static const char *release_of(const struct gitops_object *object,
                              const struct gitops_source *source, const struct service *service)
{
    if (source->release || object->kind == GITOPS_APPLICATION)
        return text_first(source->release, object->name);
    return pairs_get(service->annotations, "meta.helm.sh/release-name");
}

static bool is_from_chart(struct arena *arena, const struct gitops_source *source,
                          const struct service *service)
{
    return source->chart && text_is(service_chart(arena, service), source->chart);
}

/* Of several sources, only a chart's label tells which one made a Service. If they share the chart,
 * the instance label has to name the release too. */
static bool is_from_source(struct arena *arena, const struct gitops_object *object,
                           struct gitops_sources sources, const struct gitops_source *source,
                           const struct service *service)
{
    if (sources.count == 1)
        return true;
    const char *instance = pairs_get(service->labels, "app.kubernetes.io/instance");
    unsigned same_chart = 0;
    for (unsigned i = 0; i < sources.count; i++)
        same_chart += is_from_chart(arena, &sources.items[i], service);
    return is_from_chart(arena, source, service) &&
           (same_chart == 1 || text_is(instance, release_of(object, source, service)));
}

static struct siblings find_members(struct intent *intent, struct arena *arena,
                                    struct gitops_link link)
{
    const struct gitops_object *object = link.object;
    const char *only = only_known_namespace(intent);
    if (!object->has_inventory)
        return (struct siblings){.known = siblings_by_key(intent, link.source, object->title),
                                 .incomplete = only && !text_is(only, object->namespace)};
    struct siblings siblings = {0};
    for (unsigned i = 0; i < object->services.count; i++) {
        const struct gitops_member *member = &object->services.items[i];
        const struct service *live =
            tracked_service(intent, namespaced_name(arena, member->namespace, member->name));
        if (live && link.has_marks(object, live)) {
            *LIST_PUSH(arena, &siblings.known) = live;
        } else if (!live && only && !text_is(only, member->namespace)) {
            struct service *named = ARENA_NEW(arena, struct service);
            *named = (struct service){member->namespace, member->name};
            *LIST_PUSH(arena, &siblings.name_only) = named;
        }
    }
    return siblings;
}

static bool is_listed(struct arena *arena, const struct gitops_object *object, const char *kind,
                      const char *namespace, const char *name)
{
    return strings_have(
        object->possible_owners,
        arena_printf(arena, "%s %s", kind, namespaced_name(arena, namespace, name)));
}

static bool has_listed_owner(const struct gitops_object *object, const struct service *service)
{
    struct arena *scratch = arena_new();
    struct owner_link link;
    bool found = operator_link_of_service(service, &link) &&
                 is_listed(scratch, object, link.kind, link.namespace, link.name);
    for (unsigned i = 0; i < service->owners.count && !found; i++) {
        const struct owner_reference *owner = &service->owners.items[i];
        found = is_listed(scratch, object, owner->kind, service->namespace, owner->name) ||
                is_listed(scratch, object, owner->kind, NULL, owner->name);
    }
    arena_free(scratch);
    return found;
}

struct values_query {
    const struct scope *scope;
    struct gitops_sources sources; /* the scope's source is one of these */
};

static struct siblings find_values_siblings(struct intent *intent, struct arena *arena,
                                            const void *user)
{
    const struct values_query *query = user;
    const struct scope *scope = query->scope;
    const struct gitops_object *object = scope->link.object;
    struct siblings siblings = find_members(intent, arena, scope->link);
    struct services members = siblings.known;
    siblings.known = (struct services){0};
    for (unsigned i = 0; i < members.count; i++)
        if (is_from_source(arena, object, query->sources, scope->source, members.items[i]))
            *LIST_PUSH(arena, &siblings.known) = members.items[i];

    size_t cursor = 0;
    for (const struct tracked_service *tracked;
         object->possible_owners.count && (tracked = map_next(&intent->services, &cursor));)
        if (tracked->service->owners.count && has_listed_owner(object, tracked->service))
            *LIST_PUSH(arena, &siblings.indirect) = tracked->service;
    siblings.chart = (struct unseen_chart){
        .release = release_of(object, scope->source, scope->service),
        .name = scope->source->chart,
        .is_strict = true,
        .hides_values = scope->source->hides_values,
        .needs_service_word = !object->has_inventory || object->has_other_targets};
    return siblings;
}

/* Attributing. */

/* Attributes the blocks that name the Service. With `for_all`, every block does. */
static struct attributions attribute_named(const struct collector *collector,
                                           const struct block_set *set, bool for_all)
{
    struct arena *arena = collector->arena;
    const struct service *service = collector->service;
    struct block_set named = {0};
    for (unsigned i = 0; i < set->blocks.count; i++) {
        struct block block = set->blocks.items[i];
        if (!for_all && !text_is(block.service, service->name))
            continue;
        block.service = service->name;
        block.namespace = NULL;
        *LIST_PUSH(arena, &named.blocks) = block;
    }
    if (!named.blocks.count)
        return (struct attributions){0};
    return attribution_run(arena, collector->provider, &named,
                           &(struct siblings){.known = {&service, 1, 1}}, collector->keep_all);
}

/* A target's namespace is matched before it is set, so it tells only namesakes apart. */
static bool is_for_namesake(const struct scope *scope, const struct block *block)
{
    struct service namesake = {block->namespace, block->service};
    return block->namespace && !text_is(block->namespace, scope->service->namespace) &&
           gitops_find_member(scope->link.object, &namesake);
}

static struct attributions attribute_patches(struct intent *intent,
                                             const struct collector *collector,
                                             const struct scope *scope)
{
    struct arena *arena = collector->arena;
    const struct block_set *added = &scope->source->patches.added;
    struct block_set own = {0};
    for (unsigned i = 0; i < added->blocks.count; i++)
        if (!is_for_namesake(scope, &added->blocks.items[i]))
            *LIST_PUSH(arena, &own.blocks) = added->blocks.items[i];
    struct attributions all = attribute_named(collector, &own, false);
    struct services members =
        all.count ? find_members(intent, arena, scope->link).known : (struct services){0};
    for (unsigned i = 0; i < all.count; i++)
        if (all.items[i].result == ATTRIBUTION_LOST &&
            attribution_is_on_any(arena, collector->provider, &all.items[i], members))
            all.items[i].result = ATTRIBUTION_UNCLEAR;
    return all;
}

static void add_unless_removed(struct arena *arena, struct attributions *all,
                               const struct scope *scope, struct attributions more)
{
    for (unsigned i = 0; i < more.count; i++)
        if (!attribution_is_patched_out(&more.items[i], &scope->source->patches))
            *LIST_PUSH(arena, all) = more.items[i];
}

/* What is applied last comes first, as its value wins. */
static struct attributions attribute_source(struct intent *intent,
                                            const struct collector *collector,
                                            const struct scope *scope,
                                            struct gitops_sources sources, bool with_values)
{
    struct arena *arena = collector->arena;
    const struct gitops_source *source = scope->source;
    struct attributions all = {0};
    if (sources.count == 1) {
        add_unless_removed(arena, &all, scope, attribute_named(collector, &source->common, true));
        add_unless_removed(arena, &all, scope, attribute_patches(intent, collector, scope));
    }
    if (with_values && source->values.blocks.count)
        add_unless_removed(arena, &all, scope,
                           siblings_attribute(intent, &source->values, scope->service,
                                              find_values_siblings,
                                              &(struct values_query){scope, sources}));
    return all;
}

/* An Application's spec may be ahead of the Service. So a key is lost only if the sources that
 * Argo CD last compared or applied lose it too. */
static struct attributions keep_live(struct intent *intent, const struct collector *collector,
                                     struct scope scope, struct attributions declared)
{
    const struct gitops_object *object = scope.link.object;
    if (object->kind != GITOPS_APPLICATION || !declared.count)
        return declared;
    enum sync_state state = gitops_find_member(object, scope.service)->state;
    struct gitops_sources older = state == SYNC_SYNCED ? object->compared : object->synced;
    struct attributions earlier = {0};
    for (unsigned i = 0; state != SYNC_UNKNOWN && i < older.count; i++) {
        scope.source = &older.items[i];
        add_unless_removed(collector->arena, &earlier, &scope,
                           attribute_source(intent, collector, &scope, older, true));
    }
    return attributions_lost_by_both(collector->arena, declared, earlier);
}

/* Reporting. */

static bool is_in_values(const struct block *block, const struct block_entry *entry)
{
    return !text_is(entry->field, block->path);
}

static const char *values_path(const struct block *block)
{
    return *block->path ? block->path : "the top of the values";
}

/* The title of the object that has to be changed. */
static const char *editable(struct arena *arena, const struct gitops_object *object)
{
    if (!object->parent)
        return object->title;
    return arena_printf(arena, "ApplicationSet %s/%s, which generates %s", object->namespace,
                        object->parent, object->title);
}

static const char *field_place(struct arena *arena, const struct gitops_object *object,
                               const char *field)
{
    return arena_printf(arena, "Git, at %s%s of %s", object->parent ? "spec.template." : "", field,
                        editable(arena, object));
}

const char *gitops_place(struct arena *arena, const struct gitops_object *object,
                         const struct service *service)
{
    for (unsigned i = 0; i < object->sources.count; i++) {
        const struct gitops_source *source = &object->sources.items[i];
        if (!is_from_source(arena, object, object->sources, source, service))
            continue;
        if (source->values_field)
            return arena_printf(arena, "%s%s", field_place(arena, object, source->values_field),
                                source->hides_values ? " (or in the chart's other values)" : "");
        return arena_printf(arena, "Git, under %s (%s.path of %s)",
                            source->git_path ? text_quote(arena, source->git_path) : "its root",
                            source->path, editable(arena, object));
    }
    return arena_printf(arena, "Git, in the sources of %s", editable(arena, object));
}

static const char *location(struct arena *arena, const struct block_set *set,
                            const struct attribution *attribution)
{
    const struct block *block = attribution->block;
    if (!is_in_values(block, attribution->entry))
        return arena_printf(arena, "%s, %s", set->name, block->path);
    return arena_printf(arena, "%s, %s at %s", set->name, attribution->entry->field,
                        values_path(block));
}

static struct fix edit_and_sync(struct arena *arena, const struct scope *scope,
                                const struct attribution *lost, const char *edit)
{
    const char *place = field_place(arena, scope->link.object, lost->entry->field);
    return fix_then(arena, fix_edit_source(arena, "in %s, %s", place, edit),
                    fix_apply(arena, "sync it"));
}

static const char *describe_move(struct arena *arena, const struct attribution *lost,
                                 bool may_be_removed)
{
    const struct block_entry *entry = lost->entry;
    bool is_list = lost->block->is_source_ranges;
    const char *first = may_be_removed ? "unless the chart reads that path, " : "";
    if (entry->split)
        first = entry->from_parameter ? "escape each dot of the key with one backslash, and "
                                      : "write the key in one piece, and ";
    return arena_printf(arena,
                        "%smove the %s to the value that the chart reads for this Service (helm "
                        "show values lists them)%s",
                        first, is_list ? "list" : "annotation",
                        entry->from_parameter && !is_list ? ", with forceString: true" : "");
}

static struct diagnosis advise_on_values(struct arena *arena, const struct scope *scope,
                                         const struct attribution *lost, bool may_be_removed)
{
    return (struct diagnosis){
        arena_printf(
            arena, "%sthe chart does not render %s on this Service%s%s",
            lost->entry->split ? "the key is split at its dots into nested maps, and " : "",
            values_path(lost->block),
            scope->source->git_path ? ", or an .argocd-source.yaml in Git overrides it" : "",
            may_be_removed ? ", or it was removed from the Service afterwards" : ""),
        edit_and_sync(arena, scope, lost, describe_move(arena, lost, may_be_removed))};
}

static struct diagnosis advise_on_patch(struct arena *arena, const struct scope *scope,
                                        const struct attribution *lost, bool may_be_removed)
{
    return (struct diagnosis){
        arena_printf(arena,
                     "the patch may match nothing, which is no error: its target is matched before "
                     "a name's prefix, suffix and namespace are set%s",
                     may_be_removed ? "; or what it adds was removed from the Service" : ""),
        edit_and_sync(arena, scope, lost,
                      "see that the target has the name and namespace that the Service has before "
                      "those are set")};
}

static bool is_common(const struct gitops_source *source, const struct block *block)
{
    return source->common.blocks.count && text_is(source->common.blocks.items[0].path, block->path);
}

/* Whether the key has moved in the values since the last sync. Its new path may well be right. */
static bool move_awaits_sync(const struct scope *scope, const struct attribution *lost)
{
    const struct gitops_object *object = scope->link.object;
    const struct gitops_member *member = gitops_find_member(object, scope->service);
    if (!member || member->state != SYNC_OUT_OF_SYNC || !is_in_values(lost->block, lost->entry) ||
        lost->entry->split)
        return false;
    for (unsigned i = 0; i < object->synced.count; i++) {
        const struct block_entry *synced =
            blocks_find_entry(&object->synced.items[i].values, lost->block->path, lost->entry->key);
        if (synced && !synced->split)
            return false;
    }
    return true;
}

static struct diagnosis advise(struct arena *arena, const struct attribution *lost,
                               const void *user)
{
    const struct scope *scope = user;
    const struct gitops_object *object = scope->link.object;
    const struct gitops_member *member = gitops_find_member(object, scope->service);
    const char *rule = NULL;
    bool is_hidden = gitops_ignores(object, scope->service, lost->watched.key, &rule);
    /* Argo CD would show a removal as a difference. */
    bool may_be_removed = is_hidden || !member || member->state != SYNC_SYNCED;

    struct diagnosis diagnosis;
    const char *applied_key =
        lost->block->is_source_ranges ? SOURCE_RANGES_FIELD : lost->entry->key;
    if (pairs_get(scope->service->applied, applied_key) || is_common(scope->source, lost->block))
        diagnosis = diagnose_removal(
            arena, "it should be on the Service, so an edit or an admission webhook removed it",
            fix_apply(arena, "sync it"));
    else if (move_awaits_sync(scope, lost))
        diagnosis = (struct diagnosis){
            arena_printf(arena,
                         "it did not arrive as it was written at the last sync, and the change to "
                         "%s has not been synced yet",
                         values_path(lost->block)),
            fix_apply(arena, "sync it")};
    else if (is_in_values(lost->block, lost->entry))
        diagnosis = advise_on_values(arena, scope, lost, may_be_removed);
    else
        diagnosis = advise_on_patch(arena, scope, lost, may_be_removed);
    if (!is_hidden)
        return diagnosis;
    return (struct diagnosis){
        arena_printf(arena, "%s; and %s can keep Argo CD from noticing", diagnosis.cause, rule),
        fix_then(arena,
                 fix_edit_source(arena, "in %s, ignore only the keys that something else writes",
                                 field_place(arena, object, rule)),
                 diagnosis.fix)};
}

static const struct wording wording = {location, advise, .covers_source_ranges = true};

/* Argo CD leaves a key that is ignored by name to someone else. Flux applies no ignored key. */
static bool is_left_alone(const struct scope *scope, const char *key)
{
    const char *rule;
    enum ignored ignored = gitops_ignores(scope->link.object, scope->service, key, &rule);
    return ignored == IGNORED_BY_NAME ||
           (ignored != IGNORED_NOT && scope->link.object->kind == GITOPS_KUSTOMIZATION);
}

void gitops_collect(struct intent *intent, struct collector *collector, struct gitops_link link,
                    bool with_values)
{
    const struct gitops_object *object = link.object;
    struct scope scope = {link, collector->service};
    struct block_set title = {.name = object->title};
    if (object->sources.count == 1)
        collector->patches = &object->sources.items[0].patches;
    for (unsigned i = 0; object->is_live && i < object->sources.count; i++) {
        scope.source = &object->sources.items[i];
        struct attributions declared =
            attribute_source(intent, collector, &scope, object->sources, with_values);
        collector_add(
            collector,
            (struct origin){&title, &wording, &scope, link.changed_at, .is_upstream = true},
            keep_live(intent, collector, scope, declared));
    }

    /* This also holds for the last applied manifest, which Argo CD writes. */
    struct lost_annotations *lost = &collector->declared.lost;
    unsigned kept = 0;
    for (unsigned i = 0; i < lost->count; i++)
        if (!is_left_alone(&scope, lost->items[i].key))
            lost->items[kept++] = lost->items[i];
    lost->count = kept;
}

bool gitops_may_be_sibling(const struct service *service)
{
    return service->type == SERVICE_LOAD_BALANCER || service->source_ranges.count ||
           service_has_watched_keys(service);
}

const struct gitops_object *gitops_load(struct manifests *manifests,
                                        const struct intent_source *source, const char *file,
                                        const cJSON *json)
{
    if (!json_first(json_get(json, "status"))) {
        manifests_warn_once(
            manifests, file,
            "objects of Argo CD and Flux that have no status are left out; "
            "export them with kubectl get -o yaml, or give this file to lbdrift lint");
        return NULL;
    }
    const struct gitops_object *object = gitops_object_scan(manifests_arena(manifests), NULL, json);
    if (object)
        manifests_store(manifests, source, NULL, object->name,
                        (struct stored_manifest){.user = object});
    return object;
}
