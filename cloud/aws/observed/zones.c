/* The part of `targets` about zones. A target in a zone that the load balancer does not use gets
 * nothing, even with cross-zone balancing. */
#include "aws/observed/judge.h"

static struct fix fix_zones(const struct judge *judge, const struct pool *pool, const char *zones)
{
    struct arena *arena = judge->arena;
    const char *change = arena_printf(arena, "add a %s subnet of %s",
                                      judge->balancer->internal ? "private" : "public", zones);
    struct fix fix = aws_fix_subnets(judge, change, NULL);

    if (judge->balancer->classic && !aws_asked(judge, KEY("subnets")))
        fix = fix_then(arena,
                       fix_text(arena,
                                "see that %s has a %ssubnet with the tag kubernetes.io/cluster/%s",
                                zones, judge->balancer->internal ? "" : "public ",
                                text_first(aws_cluster_name(judge), "CLUSTER")),
                       aws_fix_resync(judge, pool));
    return fix_or(arena, fix, "run the %s in the load balancer's zones",
                  pool->by_address || pool->local ? "Pods" : "Nodes");
}

void aws_judge_zones(struct judge *judge, const struct pool *pool)
{
    struct arena *arena = judge->arena;
    struct culprits unused = {0};
    struct strings zones = {0};
    bool any_in_use = false;

    EACH_BACKEND (backend, pool) {
        if (!backend->target || !backend->serves)
            continue;
        any_in_use |= !backend->wrong_zone;
        if (!backend->wrong_zone)
            continue;
        aws_add_culprit(judge, pool, &unused, backend, "unused", aws_needed_since(judge, backend));
        strings_add_once(arena, &zones, text_first(aws_zone_of(judge, backend), "another zone"));
    }
    if (!unused.count)
        return;
    strings_sort(&zones);

    const char *named = strings_join(arena, zones, " and ");

    /* Other targets take the traffic. But the cloud controller follows the Nodes into new zones
     * only in part, so it is a finding there if Pods are left idle. */
    if (any_in_use && !(pool->local && judge->controller == CONTROLLER_CLOUD)) {
        if (!aws_asked(judge, KEY("subnets")))
            strings_add(arena, &judge->verdict.hints,
                        arena_printf(arena,
                                     "the targets in %s get no traffic, as the load balancer has "
                                     "no subnet there",
                                     named));
        return;
    }

    const char *expected = arena_printf(arena, "targets in the load balancer's zones (%s)",
                                        strings_join(arena, judge->balancer->zones, ", "));
    const char *actual =
        arena_printf(arena, "unused in %s: %s", named, aws_culprit_names(judge, &unused));

    aws_add_fault(judge,
                  (struct traffic_fault){
                      CHECK_TARGETS, any_in_use ? SEVERITY_WARNING : SEVERITY_CRITICAL, HOP_TARGETS,
                      aws_about_pool(judge, pool, expected), aws_about_pool(judge, pool, actual),
                      arena_printf(arena,
                                   "the load balancer has no subnet in %s, and cross-zone "
                                   "balancing spans only the zones that it is in",
                                   named),
                      fix_zones(judge, pool, named), unused.items});
}
