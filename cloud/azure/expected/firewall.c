/* The source ranges and service tags that the NSG should allow. */
#include "azure/expected/expected.h"
#include "lbdrift/memory.h"

#define DENY_ALL_REACH                                                                             \
    "deny-all closes every port of the address, also for Services that share it, and with "        \
    "floating IP off every port of the Nodes"

/* Sets the spec's ranges to the first `count` of `cidrs`, which are valid and so need no escaping.
 */
static struct fix fix_spec_ranges(struct arena *arena, struct strings cidrs, unsigned count)
{
    struct strings distinct = {0};
    for (unsigned i = 0; i < count; i++)
        strings_add_once(arena, &distinct, cidrs.items[i]);
    return fix_set_field(arena, "loadBalancerSourceRanges",
                         arena_printf(arena, "[\"%s\"]", strings_join(arena, distinct, "\",\"")));
}

/* kube-proxy enforces the spec's ranges already, so keeping only those admits nobody new. */
static struct fix fix_conflict(const struct builder *builder,
                               const struct requested_sources *requested)
{
    static const char *const keys[] = {KEY_ALLOWED_RANGES, KEY_SOURCE_RANGES};
    struct arena *arena = builder->arena;
    struct fix removals = {0};
    bool all_known = requested->compared;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct annotation *annotation = annotations_find(builder->annotations, keys[i]);
        if (!annotation)
            continue;
        all_known = all_known && annotation->problem == PROBLEM_NONE;
        removals = fix_then(arena, removals, fix_remove_annotation(arena, annotation->written_key));
    }
    struct strings in_spec = {requested->cidrs.items, requested->cidrs_in_spec};
    if (all_known &&
        !ranges_minus(arena, requested->ranges, ranges_parse(arena, in_spec, NULL)).count)
        return removals;
    struct fix both = all_known
                          ? fix_spec_ranges(arena, requested->cidrs, requested->cidrs.count)
                          : fix_edit(arena, "put all ranges in spec.loadBalancerSourceRanges");
    return fix_or_steps(
        arena, fix_warn(arena, removals, "only spec.loadBalancerSourceRanges may then connect"),
        "to admit the ranges of both", fix_then(arena, both, removals));
}

/* A dropped range brings a deny-all rule, so its correction lets more clients in than it names. */
static struct fix warn_of_lost_deny_all(const struct builder *builder,
                                        const struct requested_sources *requested, struct fix fix)
{
    bool is_private = builder->internal || azure_enabled(builder->annotations, KEY_NO_FLOATING_IP);
    if (requested->deny_all || !is_private || !builder->match->frontends.count ||
        !azure_drops_a_range(builder->service))
        return fix;
    return fix_warn(builder->arena, fix,
                    "the controller then removes the deny-all rule that a malformed range brings, "
                    "and Azure's default rules admit the virtual network");
}

static void fix_malformed_ranges(const struct builder *builder,
                                 const struct requested_sources *requested)
{
    static const char *const keys[] = {KEY_ALLOWED_RANGES, KEY_SOURCE_RANGES, KEY_ALLOWED_TAGS};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct annotation *annotation = annotations_find(builder->annotations, keys[i]);
        if (!annotation || annotation->problem != PROBLEM_INVALID)
            continue;
        if (!text_is(keys[i], KEY_ALLOWED_TAGS))
            annotation->fix = warn_of_lost_deny_all(builder, requested, annotation->fix);
        /* Charts render the key even when the user has set nothing. */
        if (text_is(annotation->meant, ""))
            annotation->fix =
                fix_or(builder->arena, annotation->fix, "if it is to restrict nobody, remove %s",
                       annotation->written_key);
    }
}

static void mark_problems(const struct builder *builder, const struct requested_sources *requested)
{
    struct arena *arena = builder->arena;
    fix_malformed_ranges(builder, requested);
    if (requested->conflicting)
        annotation_set_problem(
            requested->conflicting, PROBLEM_INVALID,
            arena_printf(arena,
                         "the controller refuses %s together with "
                         "spec.loadBalancerSourceRanges, and then changes no security rule",
                         requested->conflicting->key),
            fix_conflict(builder, requested));
    if (requested->compared && !requested->deny_all)
        annotation_set_problem(
            azure_enabled(builder->annotations, KEY_DENY_ALL), PROBLEM_IGNORED,
            KEY_DENY_ALL " has no effect without source ranges",
            fix_or(arena,
                   fix_warn(
                       arena,
                       fix_edit(arena,
                                "set spec.loadBalancerSourceRanges to the ranges that may connect"),
                       DENY_ALL_REACH),
                   "remove " KEY_DENY_ALL));
}

static void add_hints(const struct builder *builder, const struct requested_sources *requested)
{
    if (azure_enabled(builder->annotations, KEY_NO_NSG_RULE))
        lb_add_hint(builder->arena, builder->want,
                    "the controller writes no security rule for this Service, so who may "
                    "connect is up to your own rules, and is not compared");
    else if (builder->internal && requested->ranges.count && !requested->deny_all)
        lb_add_hint(builder->arena, builder->want,
                    "Azure's default rules allow the whole virtual network and its peers, "
                    "whatever the source ranges say. To block them, set " KEY_DENY_ALL
                    ": \"true\". Note that " DENY_ALL_REACH);
}

static struct strings sources_for(const struct builder *builder,
                                  const struct requested_sources *requested, int family)
{
    struct arena *arena = builder->arena;
    struct ranges all = azure_all_addresses(arena, family);
    if (azure_allows_everyone(arena, requested, family))
        return ranges_to_cidrs(arena, all);
    struct strings sources = ranges_to_cidrs(arena, ranges_common(arena, requested->ranges, all));
    for (unsigned i = 0; i < requested->tags.count; i++)
        strings_add(arena, &sources, requested->tags.items[i]);
    return sources;
}

/* Whether deny-all keeps out anyone whom Azure's default rules would admit. */
static bool deny_all_matters(struct arena *arena, const struct requested_sources *requested,
                             int family)
{
    return requested->deny_all && !strings_have_nocase(requested->tags, "VirtualNetwork") &&
           ranges_minus(arena, azure_all_addresses(arena, family), requested->ranges).count;
}

static void expect_port(const struct builder *builder, const struct requested_sources *requested,
                        int family, const struct service_port *port, struct strings sources)
{
    static const char *always_admitted[] = {"VirtualNetwork", "AzureLoadBalancer"};
    struct arena *arena = builder->arena;
    struct field_writer writer = expected_writer(
        builder, CHECK_SOURCE_RANGES, traffic_scope(arena, builder->service, family, port));
    if (builder->internal && !requested->restricted) {
        /* It gets no rule, and relies on Azure's default ones. */
        struct field *open = write_text(writer, FIELD_ANY_CLIENT, "admitted");
        open->critical_if = CRITICAL_ALWAYS;
        open->optional = true;
        return;
    }
    struct field *field = write_text(writer, FIELD_SOURCES, NULL);
    field->values = sources;
    field->match = MATCH_ADDRESSES;
    field->critical_if = CRITICAL_IF_EXTRA;
    field->ignore_case = field->optional = true;
    field->tolerated = (struct strings){always_admitted, 2, 2};
    field->annotation = requested->annotation;
    field->origin = requested->restricted ? "spec.loadBalancerSourceRanges" : NULL;
    if (requested->conflicting && requested->conflicting->problem == PROBLEM_INVALID) {
        /* Ranges in both places are a finding of their own, whatever the NSG allows. */
        field->annotation = NULL;
        field->cause = requested->conflicting->cause;
        field->fix = requested->conflicting->fix;
    } else if (requested->misread_in_spec) {
        const char *written = text_printable(arena, requested->misread_in_spec, 60);
        field->cause = arena_printf(
            arena,
            "the controller drops %s from spec.loadBalancerSourceRanges, with no Event, as "
            "it is not written as a network",
            written);
        field->fix = warn_of_lost_deny_all(
            builder, requested, fix_spec_ranges(arena, requested->cidrs, requested->cidrs_in_spec));
    }
    if (deny_all_matters(arena, requested, family)) {
        field = write_text(writer, FIELD_NETWORK, "denied");
        field->annotation = requested->deny_all;
        field->critical_if = CRITICAL_ALWAYS;
        field->optional = true;
    }
}

static void expect_nsg_exists(const struct builder *builder)
{
    struct field *field = write_text(expected_writer(builder, CHECK_SOURCE_RANGES, NULL), FIELD_NSG,
                                     builder->settings->nsg_name);
    field->origin = "securityGroupName in the cloud config";
    field->cause = "the security group does not exist, and the controller never creates one";
    struct arena *arena = builder->arena;
    field->fix =
        fix_then(arena,
                 fix_text(arena, "create the security group again and attach it to the nodes, or "
                                 "correct securityGroupName in the cloud config"),
                 fix_reconcile(arena));
}

void azure_expect_firewall(const struct builder *builder)
{
    struct requested_sources requested =
        azure_requested_sources(builder->arena, builder->annotations);
    mark_problems(builder, &requested);
    add_hints(builder, &requested);
    if (!requested.compared)
        return;
    if (builder->match->nsg_absent && (!builder->internal || requested.restricted))
        expect_nsg_exists(builder);
    EACH_FAMILY (family) {
        /* Given only 0.0.0.0/0, some controller versions also allow all of IPv6, and others none of
         * it. That family is then not compared. */
        bool other_is_open = requested.restricted &&
                             azure_allows_everyone(builder->arena, &requested, family == 4 ? 6 : 4);
        struct strings sources = sources_for(builder, &requested, family);
        if (!expects_family(builder, family) || (other_is_open && !sources.count))
            continue;
        for (unsigned i = 0; i < builder->service->ports.count; i++)
            expect_port(builder, &requested, family, &builder->service->ports.items[i], sources);
    }
}
