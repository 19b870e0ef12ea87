/* The manifest that `kubectl apply` last stored in an annotation of the Service. */
#include "intent/collector.h"
#include "intent/source.h"

static struct diagnosis advise(struct arena *arena, const struct attribution *lost,
                               const void *user)
{
    (void)lost, (void)user;
    struct diagnosis diagnosis = diagnose_removal(
        arena, "the annotation was applied, and a later edit or an admission webhook removed it",
        fix_apply(arena, "apply the manifest again"));
    diagnosis.fix =
        fix_or(arena, diagnosis.fix, "if it is no longer wanted, apply the manifest without it");
    return diagnosis;
}

static const struct wording wording = {location_by_path, advise};

static bool is_superseded(const struct service *service)
{
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->supersedes_last_applied && (*source)->supersedes_last_applied(service))
            return true;
    return false;
}

static void collect(struct intent *intent, struct collector *collector)
{
    (void)intent;
    const struct service *service = collector->service;
    if (!service->applied.count || is_superseded(service))
        return;
    struct block block = {.path = "metadata.annotations", .words = "", .service = service->name};
    for (unsigned i = 0; i < service->applied.count && i < BLOCKS_MAX_ENTRIES; i++)
        *LIST_PUSH(collector->arena, &block.entries) =
            (struct block_entry){service->applied.items[i].key, service->applied.items[i].value};
    struct block_set set = {"the Service's " LAST_APPLIED_KEY};
    *LIST_PUSH(collector->arena, &set.blocks) = block;
    blocks_add_ranges(
        collector->arena, &set,
        text_split(collector->arena, pairs_get(service->applied, SOURCE_RANGES_FIELD), ","),
        &(struct scan_options){.path = "spec." SOURCE_RANGES_FIELD, .service = service->name});
    collector_add_manifest(collector, (struct origin){&set, &wording});
}

const struct intent_source last_applied_source = {
    .name = "last-applied",
    .default_in_check = true,
    .default_in_run = true,
    .collect = collect,
    .is_service_manifest = true,
};
