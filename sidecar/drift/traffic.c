#include "drift/traffic.h"

#include <math.h>

#include "drift/causes.h"
#include "drift/finding_builder.h"
#include "lbdrift/map.h"

bool describe_traffic_faults(struct arena *arena, const struct evidence *evidence, enum check check,
                             struct finding *finding)
{
    struct traffic_faults faults = evidence->comparison->have.traffic.faults;
    struct finding_builder builder = {0};
    struct wrong_items items = {0};
    enum severity severity = SEVERITY_WARNING;
    const struct traffic_fault *first = NULL;
    bool one_shared_cause = true;
    for (unsigned i = 0; i < faults.count; i++) {
        const struct traffic_fault *fault = &faults.items[i];
        if (fault->check != check)
            continue;
        first = first ? first : fault;
        one_shared_cause &= text_is(fault->shared_by, first->shared_by);
        if (fault->severity == SEVERITY_CRITICAL)
            severity = SEVERITY_CRITICAL;
        for (unsigned j = 0; j < fault->items.count; j++)
            *LIST_PUSH(arena, &items) = fault->items.items[j];
        finding_builder_add(
            arena, &builder,
            (struct finding_part){fault->expected, fault->actual, NULL, fault->cause, fault->fix});
    }
    if (!first)
        return false;
    if (check != CHECK_TARGET_HEALTH)
        finding_builder_add(arena, &builder, explain_controller_failure(arena, evidence));
    *finding = finding_builder_finish(arena, &builder, evidence, check, severity);
    finding->items = items;
    finding->shared_by = one_shared_cause ? first->shared_by : NULL;
    return true;
}

void wrong_items_date(struct wrong_items items, struct wrong_items earlier, double now)
{
    struct map by_key = {0};
    for (unsigned i = 0; i < earlier.count; i++)
        map_put(&by_key, earlier.items[i].key, &earlier.items[i]);
    for (unsigned i = 0; i < items.count; i++) {
        struct wrong_item *item = &items.items[i];
        const struct wrong_item *before = map_get(&by_key, item->key);
        item->since = item->since > 0 ? fmin(item->since, now) : now;
        if (before)
            item->since = fmin(item->since, before->since);
    }
    map_free(&by_key);
}

double wrong_items_since(struct wrong_items items)
{
    double since = INFINITY;
    for (unsigned i = 0; i < items.count; i++)
        since = fmin(since, items.items[i].since);
    return since;
}

struct wrong_items wrong_items_copy(struct arena *arena, struct wrong_items items)
{
    struct wrong_items copy = {0};
    for (unsigned i = 0; i < items.count; i++)
        *LIST_PUSH(arena, &copy) =
            (struct wrong_item){arena_strdup(arena, items.items[i].key), items.items[i].since};
    return copy;
}
