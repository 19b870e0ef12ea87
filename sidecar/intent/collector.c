#include "intent/collector.h"

const char *location_by_path(struct arena *arena, const struct block_set *set,
                             const struct attribution *attribution)
{
    const struct block *block = attribution->block;
    return arena_printf(arena, "%s, %s", set->name, block->path);
}

struct fix fix_apply(struct arena *arena, const char *text)
{
    return fix_of(arena, (struct fix_step){STEP_APPLY, .text = text});
}

bool manager_applies_changes(const struct manager *manager)
{
    return manager->is_gitops || (!manager->reverts_live_edits && manager->apply.text);
}

struct diagnosis diagnose_removal(struct arena *arena, const char *cause, struct fix action)
{
    return (struct diagnosis){
        cause,
        fix_or(arena, action, "if something removes it on purpose, add its key to lbdrift/ignore")};
}

static struct diagnosis advise_on_source_ranges(struct arena *arena, const struct block *block,
                                                const struct manager *manager)
{
    struct fix fix = fix_edit_source(
        arena, "move the list to the field that becomes this Service's spec." SOURCE_RANGES_FIELD);
    if (manager_applies_changes(manager))
        fix = fix_then(arena, fix, fix_apply(arena, manager->apply.text));
    return (struct diagnosis){
        arena_printf(
            arena,
            "%s lists source ranges, and the Service has none: that field is not passed on "
            "to it, or they were removed afterwards",
            block->path),
        fix};
}

/* An annotation that arrived has no cause and no fix. */
static struct diagnosis advise(struct arena *arena, struct origin origin,
                               const struct attribution *attribution)
{
    if (attribution->result == ATTRIBUTION_ARRIVED)
        return (struct diagnosis){0};
    if (attribution->result == ATTRIBUTION_UNCLEAR)
        return (struct diagnosis){
            "it is not on this Service, and may be meant for something else",
            fix_edit_source(
                arena,
                "if it is meant for this Service, move it to a field that is passed on to it")};
    return origin.wording->advise(arena, attribution, origin.user);
}

static struct lost_annotation describe(struct arena *arena, struct origin origin,
                                       const struct attribution *attribution)
{
    struct diagnosis diagnosis = advise(arena, origin, attribution);
    if (diagnosis.fix.count && attribution->entry->unquoted && !attribution->block->non_string_key)
        diagnosis.fix = fix_then(
            arena,
            fix_edit_source(
                arena, "put the value of %s in quotation marks, as an annotation must be a string",
                attribution->watched.key),
            diagnosis.fix);
    if (diagnosis.fix.count && !text_is(attribution->entry->key, attribution->watched.key))
        diagnosis.fix = fix_then(arena,
                                 fix_edit_source(arena, "correct the spelling of %s to %s",
                                                 text_quote(arena, attribution->entry->key),
                                                 attribution->watched.key),
                                 diagnosis.fix);
    return (struct lost_annotation){
        .key = arena_strdup(arena, attribution->watched.key),
        .value = arena_strdup(arena, attribution->entry->value),
        .source = origin.wording->location(arena, origin.set, attribution),
        .cause = diagnosis.cause,
        .fix = diagnosis.fix,
        .only_if_public = origin.only_if_public || (attribution->entry->templated &&
                                                    attribution->watched.kind == KEY_OTHER_CLOUD),
        .templated = attribution->entry->templated,
    };
}

static void describe_source_ranges(const struct collector *collector, struct origin origin,
                                   const struct block *block, struct lost_annotation *lost)
{
    struct arena *arena = collector->arena;
    if (block->service && text_is(block->path, "spec." SOURCE_RANGES_FIELD)) {
        lost->cause = "the Service's manifest lists source ranges, and the Service has none: they "
                      "were never applied, or were removed afterwards";
    } else if (!origin.wording->covers_source_ranges) {
        struct diagnosis diagnosis =
            advise_on_source_ranges(arena, block, &collector->declared.manager);
        lost->cause = diagnosis.cause;
        lost->fix = diagnosis.fix;
    }
    lost->fix = fix_warn(arena, lost->fix, "every client outside those ranges loses access");
}

static struct lost_annotation *find(struct lost_annotations list, const char *key)
{
    for (unsigned i = 0; i < list.count; i++)
        if (text_is(list.items[i].key, key))
            return &list.items[i];
    return NULL;
}

static void add_lost(struct collector *collector, struct origin origin,
                     const struct attribution *attribution)
{
    struct declared *declared = &collector->declared;
    struct lost_annotation *lost = find(declared->lost, attribution->watched.key);
    bool is_named = lost && strings_have(collector->named_keys, lost->key);
    bool rewords =
        origin.is_upstream && is_named && !strings_have(collector->upstream_keys, lost->key);
    if (lost && !rewords && (!attribution->block->service || is_named))
        return;
    struct lost_annotation described = describe(collector->arena, origin, attribution);
    if (attribution->block->is_source_ranges)
        describe_source_ranges(collector, origin, attribution->block, &described);
    /* The manifest has the value as it was rendered. */
    if (rewords) {
        described.value = lost->value;
        described.templated = lost->templated;
        described.source =
            arena_printf(collector->arena, "%s, and %s", described.source, lost->source);
    }
    if (!lost)
        lost = LIST_PUSH(collector->arena, &declared->lost);
    *lost = described;
    if (origin.is_upstream)
        strings_add(collector->arena, &collector->upstream_keys, lost->key);
    if (attribution->block->service)
        strings_add(collector->arena, &collector->named_keys, lost->key);

    struct lost_annotation *unclear = find(declared->unclear, lost->key);
    if (unclear)
        *unclear = declared->unclear.items[--declared->unclear.count];
}

static void add_not_lost(struct collector *collector, struct origin origin,
                         const struct attribution *attribution)
{
    struct declared *declared = &collector->declared;
    struct lost_annotations *list =
        attribution->result == ATTRIBUTION_ARRIVED ? &declared->arrived : &declared->unclear;
    /* Only their loss is shown, as the ranges are no annotation. */
    if (collector->keep_all && !attribution->block->is_source_ranges &&
        !find(*list, attribution->watched.key) && !find(declared->lost, attribution->watched.key))
        *LIST_PUSH(collector->arena, list) = describe(collector->arena, origin, attribution);
}

void collector_add(struct collector *collector, struct origin origin,
                   struct attributions attributions)
{
    struct declared *declared = &collector->declared;
    /* A block that has lost a load-balancer key is known to be meant for a Service. */
    const struct block *for_a_service = NULL;

    for (unsigned i = 0; i < attributions.count; i++) {
        struct attribution attribution = attributions.items[i];
        const struct block *block = attribution.block;
        if (pairs_get(collector->service->annotations, attribution.watched.key))
            attribution.result = ATTRIBUTION_ARRIVED;
        if (attribution.result != ATTRIBUTION_ARRIVED &&
            (policy_ignores_key(&declared->policy, attribution.watched.key) ||
             policy_ignores_key(&declared->policy, attribution.entry->key)))
            continue;

        /* external-dns also reads Ingresses, Gateways and Pods, so its keys count as lost only in a
         * block that is clearly meant for a Service. */
        if (attribution.result != ATTRIBUTION_ARRIVED && attribution.watched.kind == KEY_DNS &&
            !block->service && !block->under_service && block != for_a_service)
            attribution.result = ATTRIBUTION_UNCLEAR;
        else if (attribution.result == ATTRIBUTION_UNCLEAR && attribution.needs_other_namespaces)
            declared->needs_other_namespaces = true;
        if (attribution.result != ATTRIBUTION_LOST) {
            add_not_lost(collector, origin, &attribution);
            continue;
        }
        if (attribution.watched.kind == KEY_CLOUD)
            for_a_service = block;
        add_lost(collector, origin, &attribution);
        if (origin.changed_at > declared->changed_at)
            declared->changed_at = origin.changed_at;
    }
}

void collector_add_manifest(struct collector *collector, struct origin origin)
{
    if (!collector->keep_all && !attribution_may_find_loss(origin.set, collector->service))
        return;
    struct siblings alone = {.known = {&collector->service, 1, 1}};
    collector_add(collector, origin,
                  attribution_run(collector->arena, collector->provider, origin.set, &alone,
                                  collector->keep_all));
}

void collector_add_failure(struct collector *collector, const char *failure)
{
    if (!collector->declared.failure)
        collector->declared.failure = arena_strdup(collector->arena, failure);
}
