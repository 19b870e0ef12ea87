/* The part of `network-path` about routes: a public load balancer answers its clients through the
 * internet gateway of each of its subnets. */
#include "aws/observed/judge.h"

/* NULL if it is not known. */
static const struct route_table *table_of(const struct route_tables *tables, const char *subnet)
{
    const struct route_table *main_table = NULL;

    for (unsigned i = 0; i < tables->count; i++) {
        if (strings_have(tables->items[i].subnets, subnet))
            return &tables->items[i];
        if (tables->items[i].main)
            main_table = &tables->items[i];
    }
    return main_table;
}

static bool has_public_table(const struct route_tables *tables)
{
    for (unsigned i = 0; i < tables->count; i++)
        if (tables->items[i].internet_route > ROUTE_NAT)
            return true;
    return false;
}

/* A private subnet is never given a route to the gateway: all else in it would lose its way out. */
static struct fix fix_route(const struct judge *judge, const struct route_tables *tables,
                            const struct route_table *table, const char *subnets)
{
    struct arena *arena = judge->arena;
    struct fix move =
        aws_fix_subnets(judge, arena_printf(arena, "put public subnets in place of %s", subnets),
                        "the load balancer then answers the internet from new addresses; if AWS "
                        "refuses the move, it must be replaced");

    if (table->internet_route == ROUTE_NAT)
        return move;
    if (!has_public_table(tables))
        return fix_warn(
            arena,
            fix_text(arena,
                     "route 0.0.0.0/0 to an internet gateway in %s, as the VPC has no "
                     "public subnet to move to",
                     table->id),
            "whatever has a public address in that table's subnets can then be reached");
    return fix_or(arena, move,
                  "if every subnet of %s is meant to be public, route 0.0.0.0/0 to the VPC's "
                  "internet gateway there",
                  table->id);
}

static void report(struct judge *judge, const struct route_tables *tables,
                   const struct route_table *table, struct strings subnets)
{
    static const char *const faults[] = {
        [ROUTE_NONE] = "has no default route",
        [ROUTE_BLACKHOLE] = "has a default route whose target is gone",
        [ROUTE_NAT] = "sends replies to a NAT gateway",
    };
    struct arena *arena = judge->arena;
    const char *named = strings_join(arena, subnets, ", ");
    struct wrong_items items = {0};

    for (unsigned i = 0; i < subnets.count; i++)
        *LIST_PUSH(arena, &items) = (struct wrong_item){
            arena_printf(arena, "route %s", subnets.items[i]), aws_needed_since(judge, NULL)};
    aws_add_fault(judge,
                  (struct traffic_fault){
                      CHECK_NETWORK_PATH, SEVERITY_CRITICAL, HOP_ADDRESS,
                      "a route to an internet gateway in each subnet of a public load balancer",
                      arena_printf(arena, "none in %s", named),
                      arena_printf(arena,
                                   "route table %s %s, so clients that reach the load balancer "
                                   "there get no answer",
                                   table->id, faults[table->internet_route]),
                      fix_route(judge, tables, table, named), items,
                      arena_printf(arena, "route table %s", table->id)});
}

void aws_judge_routes(struct judge *judge)
{
    const struct balancer *balancer = judge->balancer;
    const struct field *exposure = lb_find(&judge->comparison->want, CHECK_EXPOSURE, NULL, NULL);

    /* If it should not be public at all, a way to the internet is the last thing to advise. */
    if (balancer->internal ||
        (exposure && strings_have(exposure->values, exposure_name(EXPOSURE_INTERNAL))))
        return;

    const struct route_tables *tables =
        aws_find(judge, RESOURCE_ROUTE_TABLES, balancer->vpc, CHECK_BIT(CHECK_NETWORK_PATH));

    for (unsigned i = 0; tables && i < tables->count; i++) {
        const struct route_table *table = &tables->items[i];
        struct strings subnets = {0};

        for (unsigned j = 0; table->internet_route <= ROUTE_NAT && j < balancer->subnets.count; j++)
            if (table_of(tables, balancer->subnets.items[j]) == table)
                strings_add(judge->arena, &subnets, balancer->subnets.items[j]);
        if (subnets.count)
            report(judge, tables, table, subnets);
    }
}
