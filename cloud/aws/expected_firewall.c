/* Which security groups are attached, and whom they admit. */
#include "expecting.h"
#include "lbdrift/ranges.h"

/* Who may connect. */
struct admission {
    struct strings sources;
    struct annotation *annotation;
    const char *origin;
    bool asked, unclear, everyone;
};

static struct admission ask_for_ranges(const struct expecting *x)
{
    struct ask ask = aws_ask(x, RANGES_KEY);
    struct strings in_spec = x->service->source_ranges;
    struct admission admission = {0};

    if (!in_spec.count) {
        admission.sources = text_split(x->arena, ask.value, ",");
        admission.annotation = ask.value ? ask.annotation : NULL;
        admission.unclear = ask.unclear;
    } else if (ask.value) {
        aws_hint(x, "spec.loadBalancerSourceRanges wins over " RANGES_KEY);
    }
    for (unsigned i = 0; i < in_spec.count; i++) {
        strings_add(x->arena, &admission.sources, text_trim(x->arena, in_spec.items[i]));
        admission.origin = "spec.loadBalancerSourceRanges";
    }
    admission.asked = admission.sources.count > 0;
    return admission;
}

static void admit_everyone_unless_asked(const struct expecting *x, struct admission *admission,
                                        bool ipv6)
{
    if (!admission->asked) {
        strings_add(x->arena, &admission->sources, EVERY_IPV4);
        if (ipv6)
            strings_add(x->arena, &admission->sources, EVERY_IPV6);
    }
    admission->everyone = strings_have(admission->sources, EVERY_IPV4);
}

static struct field *want_sources(const struct expecting *x, const struct front *front,
                                  const char *name, const struct admission *admission)
{
    struct ask ask = {admission->annotation, "", admission->unclear};
    struct field *field = aws_want(x, CHECK_SOURCE_RANGES, front, name, ask, NULL);

    field->values = admission->sources;
    field->origin = admission->origin;
    field->match = MATCH_ADDRESSES;
    field->critical_if = CRITICAL_IF_EXTRA;
    return field;
}

static bool admits_more(const struct expecting *x, const struct field *field, const char *source)
{
    struct strings one = {&source, 1, 1};

    if (!range_family(source))
        return !strings_have(field->values, source);
    return ranges_minus(x->arena, ranges_parse(x->arena, one, NULL),
                        ranges_parse(x->arena, field->values, NULL))
               .count > 0;
}

/* Where all are welcome, no rule admits more. Otherwise a wide rule in a group that the controller
 * does not edit stays for good. */
static void weigh_rules(const struct expecting *x, struct field *field, const struct front *front,
                        bool udp, const struct admission *admission,
                        const struct security_group *managed)
{
    bool ipv6_counts = x->site->pairing.in_use->dual_stack && admission->asked;

    for (unsigned i = 0; i < x->site->groups.count; i++) {
        const struct security_group *group = x->site->groups.items[i];

        for (unsigned j = 0; j < group->rules.count; j++) {
            const char *source = group->rules.items[j].source;

            if (!aws_rule_covers(&group->rules.items[j], udp, front->port->port))
                continue;
            if (admission->everyone && !(ipv6_counts && range_family(source) == 6))
                strings_add(x->arena, &field->tolerated, source);
            else if (group != managed && !field->cause && admits_more(x, field, source))
                aws_explain(
                    field,
                    arena_printf(x->arena,
                                 "the attached group %s admits more, and the controller edits only "
                                 "its own group",
                                 group->id),
                    arena_printf(x->arena, "narrow the rules of %s, or detach it", group->id));
        }
    }
}

static void want_group_sources(const struct expecting *x, const struct admission *admission,
                               const struct security_group *managed)
{
    bool replaced = aws_ask(x, KEY("security-groups")).value;

    EACH_FRONT (front, x)
        for (int udp = 0; udp <= 1; udp++) {
            if (!(udp ? front->udp : front->tcp))
                continue;

            struct field *field =
                want_sources(x, front, udp ? FIELD_UDP_SOURCES : FIELD_TCP_SOURCES, admission);

            if (replaced && !managed)
                aws_explain(
                    field,
                    "with " KEY("security-groups") " the controller writes no rules, so the ranges "
                                                   "have no effect",
                    "put the ranges in the rules of those groups, or remove that annotation");
            if (aws_has(x->site, DETAIL_SECURITY_GROUPS))
                weigh_rules(x, field, front, udp, admission, managed);
        }
}

static struct field *want_groups(const struct expecting *x, struct ask ask)
{
    struct field *field = aws_want(x, CHECK_SECURITY_GROUPS, NULL, NULL, ask, "");

    field->values = text_split(x->arena, ask.value, ",");
    return field;
}

static bool has_generated_name(const struct expecting *x, const struct security_group *group)
{
    return text_starts(group->name, aws_generated_prefix(x->arena, x->service));
}

static struct security_groups attached(const struct expecting *x)
{
    return aws_has(x->site, DETAIL_SECURITY_GROUPS) ? x->site->groups : (struct security_groups){0};
}

static const struct security_group *cloud_controllers_group(const struct expecting *x)
{
    struct security_groups groups = attached(x);

    for (unsigned i = 0; i < groups.count; i++)
        if (x->classic ? text_is(groups.items[i]->name,
                                 arena_printf(x->arena, "k8s-elb-%s", x->balancer->name))
                       : has_generated_name(x, groups.items[i]))
            return groups.items[i];
    return NULL;
}

/* The cloud config's ElbSecurityGroup may take the place of the controller's own. */
static const char *one_more_group(const struct expecting *x, const struct security_group *own,
                                  struct strings extras)
{
    if (own)
        return own->id;
    if (x->classic && x->settings->classic_group)
        return arena_strdup(x->arena, x->settings->classic_group);
    for (unsigned i = 0; x->balancer && i < x->balancer->groups.count; i++)
        if (!strings_have(extras, x->balancer->groups.items[i]))
            return x->balancer->groups.items[i];
    return x->classic ? "the controller's own group" : NULL;
}

static void want_cloud_controller_groups(const struct expecting *x,
                                         const struct security_group *own)
{
    struct ask listed = aws_ask(x, KEY("security-groups"));
    struct ask extra = x->classic ? aws_ask(x, KEY("extra-security-groups")) : (struct ask){0};
    struct strings extras = text_split(x->arena, extra.value, ",");
    const char *more = listed.value ? NULL : one_more_group(x, own, extras);

    if ((!listed.value && !more) || extra.unclear)
        return;

    struct field *field = want_groups(x, listed);

    if (more)
        strings_add(x->arena, &field->values, more);
    for (unsigned i = 0; i < extras.count; i++)
        strings_add_once(x->arena, &field->values, extras.items[i]);
    if (extra.value && (!field->annotation || extra.annotation->problem != PROBLEM_NONE))
        field->annotation = extra.annotation;
    if (!x->classic && x->balancer && !x->balancer->groups.count)
        aws_explain(
            field,
            "the AWS cloud controller gives an NLB security groups only when it makes it, and only "
            "with NLBSecurityGroupMode = Managed in its config",
            "use spec.loadBalancerSourceRanges in their place; or set that mode, then " RECREATE);
}

static bool is_opened_by_others(const struct expecting *x, const struct front *front,
                                const struct security_group *group)
{
    for (unsigned i = 0; i < group->rules.count; i++) {
        const struct rule *rule = &group->rules.items[i];

        if (aws_rule_covers(rule, front->udp, front->port->node_port) &&
            text_is(rule->source, EVERY_IPV4) && !aws_is_client_rule(rule, x->balancer->name))
            return true;
    }
    return false;
}

static void want_node_sources(const struct expecting *x, const struct admission *admission)
{
    for (unsigned i = 0; i < x->site->node_groups->count; i++) {
        const struct security_group *group = x->site->node_groups->items[i];

        if (!aws_has_rules_for(group, x->balancer->name))
            continue;
        EACH_FRONT (front, x) {
            if (!front->group)
                continue;

            struct field *field =
                want_sources(x, front, aws_node_sources_field(x->arena, group), admission);

            if (!admission->everyone && is_opened_by_others(x, front, group))
                aws_explain(field,
                            arena_printf(x->arena,
                                         "a rule in %s opens node port %d to everyone, and the "
                                         "controller removes only its own rules",
                                         group->id, front->port->node_port),
                            "remove or narrow that rule, once nothing else depends on it");
        }
    }
}

void aws_expect_cloud_controller_firewall(const struct expecting *x)
{
    const struct security_group *own = cloud_controllers_group(x);
    struct admission admission = ask_for_ranges(x);

    admit_everyone_unless_asked(x, &admission, false);
    want_cloud_controller_groups(x, own);
    if (aws_has(x->site, DETAIL_NODE_GROUPS))
        want_node_sources(x, &admission);
    else if (own || (admission.asked && (!x->balancer || x->balancer->groups.count)))
        want_group_sources(x, &admission, own);
}

static const struct security_group *managed_group(const struct expecting *x)
{
    struct security_groups groups = attached(x);
    const char *service_key = aws_service_key(x->arena, x->service);
    const struct security_group *by_name = NULL;

    for (unsigned i = 0; i < groups.count; i++) {
        const struct security_group *group = groups.items[i];

        if (text_is(group->role, "ManagedLBSecurityGroup") &&
            text_is(group->marks.service, service_key))
            return group;
        if (!group->marks.service && has_generated_name(x, group))
            by_name = group;
    }
    return by_name;
}

/* The one with the backend tag. Failing that a flag may name any, most likely one with no rules. */
static const char *backend_group(const struct expecting *x, struct strings expected,
                                 const struct security_group *managed)
{
    struct security_groups groups = attached(x);
    const struct security_group *likeliest = NULL;

    for (unsigned i = 0; i < groups.count; i++) {
        const struct security_group *group = groups.items[i];

        if (group->backend)
            return group->id;
        if (group != managed && !strings_have(expected, group->id) &&
            (!likeliest || group->rules.count < likeliest->rules.count))
            likeliest = group;
    }
    return likeliest ? likeliest->id : NULL;
}

static void resolve_name_tags(const struct expecting *x, struct field *field)
{
    struct security_groups groups = attached(x);
    struct strings asked = field->values;

    field->values = (struct strings){0};
    for (unsigned i = 0; i < asked.count; i++) {
        unsigned before = field->values.count;

        for (unsigned j = 0; j < groups.count; j++)
            if (text_is(groups.items[j]->name_tag, asked.items[i]))
                strings_add(x->arena, &field->values, groups.items[j]->id);
        if (field->values.count == before)
            strings_add(x->arena, &field->values, asked.items[i]);
    }
}

static void want_lbc_groups(const struct expecting *x, struct ask listed,
                            const struct security_group *managed)
{
    struct ask with_backend =
        listed.value ? aws_ask(x, KEY("manage-backend-security-group-rules")) : (struct ask){0};
    struct field *field = want_groups(x, listed);

    resolve_name_tags(x, field);
    if (!listed.value)
        strings_add(x->arena, &field->values, managed ? managed->id : "the managed group");

    const char *backend = backend_group(x, field->values, managed);

    if (text_is(with_backend.value, "true"))
        strings_add_once(x->arena, &field->values, backend ? backend : "the backend group");
    else if (backend && !with_backend.value)
        strings_add(x->arena, &field->tolerated, backend);
    if (with_backend.value && with_backend.annotation->problem != PROBLEM_NONE)
        field->annotation = with_backend.annotation;
}

static void want_without_groups(const struct expecting *x, struct ask listed,
                                const struct admission *admission)
{
    if (listed.value)
        aws_explain(want_groups(x, listed),
                    "an NLB that was made without security groups can never get any, and the "
                    "controller drops the annotation",
                    "remove any " KEY("disable-nlb-sg") ", then " RECREATE);
    if (!admission->asked || admission->everyone)
        return;
    aws_hint(x,
             "this NLB has no security group, and the rules of the nodes' group are not compared");
    EACH_FRONT (front, x)
        if (front->tcp && aws_is_unfiltered(x->site, front->group))
            aws_explain(want_sources(x, front, FIELD_TCP_SOURCES, admission),
                        "the NLB has no security group, and its targets see its own address in "
                        "place of the client's, so nothing applies the ranges",
                        "add " ATTRIBUTE_CLIENT_IP "=true to " KEY("target-group-attributes"));
}

static struct admission ask_of_lbc(const struct expecting *x)
{
    struct admission admission = ask_for_ranges(x);
    struct ask lists = aws_ask(x, KEY("security-group-prefix-lists"));
    struct strings ids = text_split(x->arena, lists.value, ",");
    bool dual_stack = text_is(aws_ask(x, KEY("ip-address-type")).value, "dualstack");

    for (unsigned i = 0; i < admission.sources.count && !dual_stack; i++)
        if (range_family(admission.sources.items[i]) == 6) {
            aws_obstacle(x, admission.origin ? admission.origin : RANGES_KEY,
                         "the controller refuses an IPv6 range unless the NLB is dual-stack",
                         "remove that range, or set " KEY("ip-address-type") ": \"dualstack\"");
            break;
        }
    for (unsigned i = 0; i < ids.count; i++)
        strings_add(x->arena, &admission.sources, ids.items[i]);
    if (ids.count && (!admission.asked || lists.annotation->problem != PROBLEM_NONE))
        admission.annotation = lists.annotation;
    admission.asked |= ids.count > 0;
    admission.unclear |= lists.unclear;
    admit_everyone_unless_asked(x, &admission, dual_stack);
    return admission;
}

void aws_expect_lbc_firewall(const struct expecting *x)
{
    struct ask listed = aws_ask(x, KEY("security-groups"));
    struct ask disabled = aws_ask(x, KEY("disable-nlb-sg"));
    struct admission admission = ask_of_lbc(x);
    const struct security_group *managed = managed_group(x);

    if (x->balancer && !x->balancer->groups.count) {
        want_without_groups(x, listed, &admission);
        return;
    }
    if (text_is(disabled.value, "true")) {
        struct field *none = want_groups(x, disabled);

        none->values.count = 0;
        aws_explain(none, "an NLB that has security groups keeps them, and the controller fails",
                    "remove " KEY("disable-nlb-sg") "; or " RECREATE);
    } else {
        want_lbc_groups(x, listed, managed);
    }
    if (admission.asked || (!listed.value && !listed.unclear))
        want_group_sources(x, &admission, managed);
}
