/* Whom the security group should admit. */
#include "azure/expected/expected.h"
#include "azure/expected/syntax.h"

static void mark_flaws(const struct plan *plan, const struct sources_ask *ask)
{
    struct arena *arena = plan->arena;
    if (ask->clashing)
        annotation_set_problem(
            ask->clashing, PROBLEM_INVALID,
            arena_printf(arena,
                         "the controller refuses %s together with "
                         "spec.loadBalancerSourceRanges, and then changes no security rule",
                         ask->clashing->key),
            arena_printf(arena, "put all ranges in spec.loadBalancerSourceRanges, and remove %s",
                         ask->clashing->key));
    if (ask->compared && !ask->deny_all)
        annotation_set_problem(azure_switched_on(plan->annotations, KEY_DENY_ALL), PROBLEM_IGNORED,
                               KEY_DENY_ALL " has no effect without source ranges",
                               "set spec.loadBalancerSourceRanges, or remove " KEY_DENY_ALL);
}

static void add_hints(const struct plan *plan, const struct sources_ask *ask)
{
    if (azure_switched_on(plan->annotations, KEY_NO_SECURITY_RULE))
        plan_hint(plan, "the controller writes no security rule for this Service, so who may "
                        "connect is up to your own rules, and is not compared");
    else if (plan->internal && ask->ranges.count && !ask->deny_all)
        plan_hint(plan, "Azure's default rules admit the whole virtual network and its peers, "
                        "whatever the source ranges say. To shut them out, set " KEY_DENY_ALL
                        ": \"true\"");
}

static struct strings sources_for(const struct plan *plan, const struct sources_ask *ask,
                                  int family)
{
    struct arena *arena = plan->arena;
    struct ranges all = azure_all_addresses(arena, family);
    if (azure_admits_everyone(arena, ask, family))
        return ranges_to_cidrs(arena, all);
    struct strings sources = ranges_to_cidrs(arena, ranges_common(arena, ask->ranges, all));
    for (unsigned i = 0; i < ask->tags.count; i++)
        strings_add(arena, &sources, ask->tags.items[i]);
    return sources;
}

static void expect_port(const struct plan *plan, const struct sources_ask *ask, int family,
                        const struct service_port *port, struct strings sources)
{
    static const char *always_admitted[] = {"VirtualNetwork", "AzureLoadBalancer"};
    struct arena *arena = plan->arena;
    struct sheet sheet =
        plan_sheet(plan, CHECK_SOURCE_RANGES, traffic_scope(arena, plan->service, family, port));
    struct field *field = sheet_text(sheet, FIELD_SOURCES, NULL);
    field->values = sources;
    field->match = MATCH_ADDRESSES;
    field->critical_if = CRITICAL_IF_EXTRA;
    field->ignore_case = field->optional = true;
    field->tolerated = (struct strings){always_admitted, 2, 2};
    field->annotation = ask->annotation;
    field->origin = ask->restricted ? "spec.loadBalancerSourceRanges" : NULL;
    if (ask->clashing && ask->clashing->problem == PROBLEM_INVALID) {
        /* Two lists are a mistake of their own, whatever the security group admits. */
        field->annotation = NULL;
        field->cause = ask->clashing->cause;
        field->fix = ask->clashing->fix;
    } else if (ask->misread_in_spec) {
        bool exact;
        const char *written = text_printable(arena, ask->misread_in_spec, 60);
        field->cause = arena_printf(
            arena,
            "the controller drops %s from spec.loadBalancerSourceRanges, with no Event, as "
            "it is not written as a network",
            written);
        field->fix = arena_printf(arena, "write %s for %s",
                                  azure_range_meant(arena, ask->misread_in_spec, &exact), written);
    }
    if (ask->deny_all) {
        field = sheet_text(sheet, FIELD_NETWORK, "denied");
        field->annotation = ask->deny_all;
        field->critical_if = CRITICAL_ALWAYS;
        field->optional = true;
    }
}

static void expect_firewall(const struct plan *plan)
{
    struct field *field = sheet_text(plan_sheet(plan, CHECK_SOURCE_RANGES, NULL), FIELD_FIREWALL,
                                     plan->config->firewall_name);
    field->origin = "securityGroupName in the cloud config";
    field->cause = "the security group does not exist, and the controller never makes one";
    field->fix = "make it again and attach it to the nodes, or correct securityGroupName; then "
                 "change any annotation, so that the controller writes its rules";
}

void azure_expect_sources(const struct plan *plan)
{
    struct sources_ask ask = azure_sources_asked(plan->arena, plan->annotations);
    mark_flaws(plan, &ask);
    add_hints(plan, &ask);
    if (!ask.compared || (plan->internal && !ask.restricted))
        return;
    if (plan->match->firewall_absent)
        expect_firewall(plan);
    EACH_FAMILY(family)
    {
        /* For 0.0.0.0/0 alone, some versions admit everyone over IPv6 too, and others nobody. */
        bool other_is_open =
            ask.restricted && azure_admits_everyone(plan->arena, &ask, family == 4 ? 6 : 4);
        struct strings sources = sources_for(plan, &ask, family);
        if (!plan_covers_family(plan, family) || (other_is_open && !sources.count))
            continue;
        for (unsigned i = 0; i < plan->service->ports.count; i++)
            expect_port(plan, &ask, family, &plan->service->ports.items[i], sources);
    }
}
