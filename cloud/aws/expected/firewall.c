/* Which security groups should be attached, and which sources they should allow. */
#include "aws/observed/firewall.h"
#include "aws/api/names.h"
#include "aws/expected/builder.h"
#include "lbdrift/ranges.h"

#define OWN_GROUP "the controller's own group"
#define HIDDEN_CLIENTS                                                                             \
    "the NLB has no security group, and with " ATTRIBUTE_CLIENT_IP                                 \
    "=false its targets see its own address in place of the client's, so the ranges cannot tell "  \
    "clients apart"

/* The sources that the Service allows to connect. */
struct allowed_sources {
    struct strings sources;
    struct annotation *annotation;
    const char *origin;
    bool asked, unclear, everyone;
};

static struct allowed_sources requested_ranges(const struct builder *builder)
{
    struct requested requested = annotations_requested(builder->annotations, RANGES_KEY);
    struct strings in_spec = builder->service->source_ranges;
    struct allowed_sources allowed = {0};

    if (!in_spec.count) {
        allowed.sources = text_split(builder->arena, requested.value, ",");
        allowed.annotation = requested.value ? requested.annotation : NULL;
        allowed.unclear = requested.unclear;
    } else if (requested.value) {
        lb_add_hint(builder->arena, builder->want,
                    "spec.loadBalancerSourceRanges wins over " RANGES_KEY);
    }
    for (unsigned i = 0; i < in_spec.count; i++) {
        strings_add(builder->arena, &allowed.sources, text_trim(builder->arena, in_spec.items[i]));
        allowed.origin = "spec.loadBalancerSourceRanges";
    }
    allowed.asked = allowed.sources.count > 0;
    return allowed;
}

static void default_to_everyone(const struct builder *builder, struct allowed_sources *allowed,
                                bool ipv6)
{
    if (!allowed->asked) {
        strings_add(builder->arena, &allowed->sources, EVERY_IPV4);
        if (ipv6)
            strings_add(builder->arena, &allowed->sources, EVERY_IPV6);
    }
    allowed->everyone = strings_have(allowed->sources, EVERY_IPV4);
}

static struct field *want_sources(const struct builder *builder, const struct port *port,
                                  const char *name, const struct allowed_sources *allowed)
{
    struct requested requested = {allowed->annotation, "", allowed->unclear};
    struct field *field = aws_want(builder, CHECK_SOURCE_RANGES, port, name, requested, NULL);

    field->values = allowed->sources;
    field->origin = allowed->origin;
    field->match = MATCH_ADDRESSES;
    field->critical_if = CRITICAL_IF_EXTRA;
    return field;
}

static bool allows_more(const struct builder *builder, const struct field *field,
                        const char *source)
{
    struct strings one = {&source, 1, 1};

    if (!range_family(source))
        return !strings_have(field->values, source);
    return ranges_minus(builder->arena, ranges_parse(builder->arena, one, NULL),
                        ranges_parse(builder->arena, field->values, NULL))
               .count > 0;
}

static struct fix fix_wider_group(const struct builder *builder, const struct security_group *group)
{
    struct arena *arena = builder->arena;
    const struct field *groups = lb_find(builder->want, CHECK_SECURITY_GROUPS, NULL, NULL);

    /* Narrowing a group that does not belong here would hurt those that it does belong to. */
    if (groups && !group->backend && !strings_have(groups->values, group->id) &&
        !strings_have(groups->tolerated, group->id))
        return fix_text(arena,
                        "detach %s, which the Service does not ask for, as the fix of the check "
                        "security-groups says",
                        group->id);
    if (group->backend)
        return fix_warn(arena, fix_text(arena, "remove that inbound rule from %s", group->id),
                        "all the controller's load balancers share this backend group; it must "
                        "stay attached, as the nodes admit the NLB through it");
    return fix_warn(arena, fix_text(arena, "narrow the rules of %s", group->id),
                    "this applies to everything else that has this group too");
}

/* Explains ranges that have no effect, because a group that the controller does not edit has taken
 * the place of its own. */
static void explain_replaced_group(const struct builder *builder, struct field *field)
{
    struct arena *arena = builder->arena;
    const struct settings *settings = builder->settings;

    if (annotations_requested(builder->annotations, KEY("security-groups")).value) {
        struct fix edit_groups =
            fix_warn(arena, fix_text(arena, "put the ranges in the rules of those groups"),
                     "this applies to everything else that has those groups too");

        aws_explain(
            field,
            "with " KEY(
                "security-groups") " the controller writes no rules, so the ranges have no effect",
            fix_or(arena, edit_groups, "remove " KEY("security-groups") ", which detaches them%s",
                   builder->classic ? " (note that " DETACH_WARNING ")" : ""));
    } else if (builder->classic && (settings->classic_group || !settings->has_config)) {
        struct fix own_group =
            fix_then(arena, fix_text(arena, "create a security group that admits only the ranges"),
                     fix_edit(arena, "name that group in " KEY("security-groups")));

        own_group = fix_warn(
            arena, own_group,
            "narrowing a shared group would cut other Services off; also, " DETACH_WARNING);
        if (!settings->classic_group)
            own_group = fix_or_steps(arena,
                                     fix_warn(arena, fix_reconcile(arena),
                                              "this brings the controller's own group back unless "
                                              "ElbSecurityGroup is set; also, " DETACH_WARNING),
                                     "with ElbSecurityGroup", own_group);
        aws_explain(field,
                    settings->classic_group
                        ? "the cloud config's ElbSecurityGroup serves every classic load balancer, "
                          "and the controller writes no rules in it, so the ranges have no effect"
                        : "the controller's own group is not attached, so the ranges have no "
                          "effect: either the cloud config's ElbSecurityGroup takes its place, or "
                          "it was replaced in the cloud",
                    own_group);
    }
}

/* If the Service allows everyone, no rule can allow more, so all are tolerated. Otherwise a wider
 * rule in a group that the controller does not manage gets its own cause, because no reconcile
 * removes it. */
static void classify_rules(const struct builder *builder, struct field *field,
                           const struct port *port, bool udp, const struct allowed_sources *allowed,
                           const struct security_group *managed)
{
    bool ipv6_counts = builder->details->match.in_use->dual_stack && allowed->asked;

    for (unsigned i = 0; i < builder->details->groups.count; i++) {
        const struct security_group *group = builder->details->groups.items[i];

        for (unsigned j = 0; j < group->rules.count; j++) {
            const char *source = group->rules.items[j].source;

            if (!aws_rule_covers(&group->rules.items[j], udp, port->number))
                continue;
            if (allowed->everyone && !(ipv6_counts && range_family(source) == 6))
                strings_add(builder->arena, &field->tolerated, source);
            else if (group != managed && !field->cause && allows_more(builder, field, source))
                aws_explain(
                    field,
                    arena_printf(builder->arena,
                                 "the attached group %s allows more, and the controller edits only "
                                 "its own group",
                                 group->id),
                    fix_wider_group(builder, group));
        }
    }
}

static void explain_ipv6_range(const struct builder *builder, struct field *field)
{
    for (unsigned i = 0; i < field->values.count; i++)
        if (range_family(field->values.items[i]) == 6) {
            aws_explain(field,
                        "the AWS cloud controller writes only IPv4 rules, and EC2 refuses all of a "
                        "change that has an IPv6 range among them",
                        fix_edit(builder->arena,
                                 "remove the IPv6 source ranges, and keep an IPv4 one, "
                                 "as without any range everyone may connect"));
            return;
        }
}

static void explain_tls_rule(const struct builder *builder, const struct port *port,
                             struct field *field, const struct security_group *managed)
{
    struct arena *arena = builder->arena;
    struct strings ranges = {0};

    if (!port->tls || field->cause ||
        aws_admitted(arena, (struct security_groups){&managed, 1}, INBOUND, false, port->number)
            .count)
        return;
    for (unsigned i = 0; i < field->values.count; i++)
        strings_add(arena, &ranges, arena_printf(arena, "{CidrIp=%s}", field->values.items[i]));

    const char *permission =
        arena_printf(arena, "IpProtocol=tcp,FromPort=%d,ToPort=%d,IpRanges=[%s]", port->number,
                     port->number, strings_join(arena, ranges, ","));

    aws_explain(
        field,
        "either the AWS cloud controller asks EC2 for a rule with the protocol \"tls\", which does "
        "not exist, as it does for a TLS port of an NLB with a managed group, or the rule was "
        "removed in the cloud",
        fix_warn(
            arena,
            fix_command(arena, "add the rule by hand",
                        arena_printf(arena,
                                     "aws ec2 authorize-security-group-ingress --region %s "
                                     "--group-id %s --ip-permissions %s",
                                     builder->settings->region, text_shell_word(arena, managed->id),
                                     text_shell_word(arena, permission))),
            "a controller with that fault goes on failing, and applies no change of the ranges"));
}

static void explain_cloud_controller_rule(const struct builder *builder, const struct port *port,
                                          struct field *field, const struct security_group *managed)
{
    if (managed)
        explain_ipv6_range(builder, field);
    if (builder->classic)
        return;
    if (managed)
        explain_tls_rule(builder, port, field, managed);
    if (!builder->settings->manages_nlb_groups)
        field->candidate = "NLBSecurityGroupMode is not Managed in the cloud config, so that the "
                           "controller leaves an NLB's groups as they are";
}

/* A listener that has only one of a port's two protocols still lets clients in on that one. */
static struct port served_half(const struct builder *builder, const struct port *port, bool udp)
{
    const struct listener *listener = aws_listener_on(builder->details, port->number);
    struct port half = *port;

    if (listener && text_is(aws_transport(listener), udp ? "UDP" : "TCP"))
        half.lacks_listener = false;
    return half;
}

static void want_group_sources(const struct builder *builder, const struct allowed_sources *allowed,
                               const struct security_group *managed)
{
    EACH_PORT (port, builder)
        for (int udp = 0; udp <= 1; udp++) {
            if (!(udp ? port->udp : port->tcp))
                continue;

            struct port half = served_half(builder, port, udp);
            struct field *field =
                want_sources(builder, &half, udp ? FIELD_UDP_SOURCES : FIELD_TCP_SOURCES, allowed);

            if (managed)
                field->audit_command = aws_audit_command(builder, managed->id);
            else
                explain_replaced_group(builder, field);
            if (builder->annotations->controller == &aws_cloud_controller)
                explain_cloud_controller_rule(builder, port, field, managed);
            if (aws_was_read(builder->details, DETAIL_SECURITY_GROUPS))
                classify_rules(builder, field, port, udp, allowed, managed);
        }
}

static struct field *want_groups(const struct builder *builder, struct requested requested)
{
    struct field *field = aws_want(builder, CHECK_SECURITY_GROUPS, NULL, NULL, requested, "");

    field->values = text_split(builder->arena, requested.value, ",");
    return field;
}

static bool has_generated_name(const struct builder *builder, const struct security_group *group)
{
    return text_starts(group->name, aws_generated_prefix(builder->arena, builder->service));
}

static struct security_groups attached(const struct builder *builder)
{
    return aws_was_read(builder->details, DETAIL_SECURITY_GROUPS) ? builder->details->groups
                                                                  : (struct security_groups){0};
}

static const struct security_group *cloud_controllers_group(const struct builder *builder)
{
    struct security_groups groups = attached(builder);

    for (unsigned i = 0; i < groups.count; i++)
        if (builder->classic
                ? text_is(groups.items[i]->name,
                          arena_printf(builder->arena, "k8s-elb-%s", builder->balancer->name))
                : has_generated_name(builder, groups.items[i]))
            return groups.items[i];
    return NULL;
}

/* The cloud config's ElbSecurityGroup may take the place of the controller's own. */
static const char *default_group(const struct builder *builder, const struct security_group *own,
                                 struct strings extras)
{
    if (own)
        return own->id;
    if (builder->classic && builder->settings->classic_group)
        return arena_strdup(builder->arena, builder->settings->classic_group);
    if (builder->classic ? builder->settings->has_config
                         : builder->settings->manages_nlb_groups && builder->balancer &&
                               builder->balancer->groups.count)
        return OWN_GROUP;
    for (unsigned i = 0; builder->balancer && i < builder->balancer->groups.count; i++)
        if (!strings_have(extras, builder->balancer->groups.items[i]))
            return builder->balancer->groups.items[i];
    return builder->classic ? OWN_GROUP : NULL;
}

static void explain_nlb_without_groups(struct arena *arena, struct field *field)
{
    aws_explain(
        field,
        "an NLB that was created without security groups can never get any, and no release of the "
        "AWS cloud controller up to 1.36 reads " KEY(
            "security-groups") " for an NLB, even with NLBSecurityGroupMode = Managed",
        fix_or(arena,
               fix_edit(arena,
                        "use spec.loadBalancerSourceRanges in place of " KEY("security-groups")),
               "create a new Service, with a new address, for the AWS Load Balancer Controller"));
}

/* Whether the controller would detach a group. With `of_cluster`, one with a cluster's tag. */
static bool has_stray_group(const struct builder *builder, const struct field *field,
                            bool of_cluster)
{
    struct security_groups groups = attached(builder);

    for (unsigned i = 0; i < groups.count; i++)
        if (!strings_have(field->values, groups.items[i]->id) &&
            (!of_cluster || groups.items[i]->tagged_clusters.count))
            return true;
    return false;
}

/* The controller's own group is not attached, so the command looks it up by its name. */
static struct fix fix_swapped_groups(const struct builder *builder, const struct field *field)
{
    struct arena *arena = builder->arena;
    struct strings words = {0};

    for (unsigned i = 0; i < field->values.count; i++)
        strings_add(
            arena, &words,
            text_is(field->values.items[i], OWN_GROUP)
                ? arena_printf(arena,
                               "$(aws ec2 describe-security-groups --region %s --filters %s "
                               "--query 'SecurityGroups[].GroupId' --output text)",
                               builder->settings->region,
                               text_shell_word(
                                   arena, arena_printf(arena, "Name=group-name,Values=k8s-elb-%s",
                                                       builder->balancer->name)))
                : text_shell_word(arena, field->values.items[i]));

    struct fix swap = aws_fix_balancer(
        builder, "attach the right groups by hand, in place of the others",
        "apply-security-groups-to-load-balancer",
        arena_printf(arena, "--security-groups %s", strings_join(arena, words, " ")));

    /* The reconcile lets the right groups into the nodes' group. */
    return fix_then(arena,
                    fix_warn(arena, swap, "a reconcile is not safe before that: " DETACH_WARNING),
                    fix_reconcile(arena));
}

/* If groups only have to go, doing that by hand keeps the controller from its harmful clean-up. */
static void explain_extra_groups(const struct builder *builder, struct field *field, bool is_guess)
{
    struct arena *arena = builder->arena;
    bool only_extra = !aws_has_problem(field->annotation);

    for (unsigned i = 0; i < field->values.count; i++)
        only_extra &= strings_have(builder->balancer->groups, field->values.items[i]);
    /* A reconcile detaches no lone group for an annotation that the controller does not see. */
    if (builder->classic && has_stray_group(builder, field, false) &&
        (!aws_has_problem(field->annotation) || builder->balancer->groups.count > 1))
        field->reconcile_harm = "detaches a group, which can cut off the nodes in release 1.36";
    if (!only_extra && builder->classic && !aws_has_problem(field->annotation) &&
        has_stray_group(builder, field, true)) {
        field->edited = true;
        aws_explain(field,
                    "either the groups were changed in the cloud, or the controller has not "
                    "followed a change of the Service",
                    fix_swapped_groups(builder, field));
        return;
    }
    if (!only_extra) {
        field->warning = builder->classic ? DETACH_WARNING : NULL;
        field->candidate = builder->classic
                               ? NULL
                               : "this release of the controller, or its NLBSecurityGroupMode, "
                                 "leaves an NLB's groups as they are";
        return;
    }

    const char *subcommand =
        builder->classic ? "apply-security-groups-to-load-balancer" : "set-security-groups";
    /* A command that keeps the wrong group would cut all clients off. */
    struct fix detach =
        is_guess
            ? fix_text(arena,
                       "find out which group is meant to stay (with --cloud-config, lbdrift knows "
                       "the ElbSecurityGroup), and detach the others by hand, with %s",
                       subcommand)
            : aws_fix_balancer(builder, "detach the other groups by hand", subcommand,
                               arena_printf(arena, "--security-groups %s",
                                            aws_shell_words(arena, field->values)));

    field->edited = true;
    detach = fix_warn(arena, detach, "clients that only those groups admit are cut off");
    aws_explain(field,
                "either a group was attached in the cloud, or the Service stopped asking for it "
                "and the controller has not followed",
                builder->classic ? fix_warn(arena, detach,
                                            "a reconcile is not safe before that: " DETACH_WARNING)
                                 : detach);
}

static void want_cloud_controller_groups(const struct builder *builder,
                                         const struct security_group *own)
{
    struct requested listed = annotations_requested(builder->annotations, KEY("security-groups"));
    struct requested extra =
        builder->classic ? annotations_requested(builder->annotations, KEY("extra-security-groups"))
                         : (struct requested){0};
    struct strings extras = text_split(builder->arena, extra.value, ",");
    const char *more = listed.value ? NULL : default_group(builder, own, extras);

    /* Outside the Managed mode the controller keeps an NLB's groups as they are. */
    bool kept = !builder->classic && builder->settings->has_config &&
                !builder->settings->manages_nlb_groups;

    if ((!listed.value && (!more || kept)) || extra.unclear)
        return;

    struct field *field = want_groups(builder, listed);

    if (more)
        strings_add(builder->arena, &field->values, more);
    for (unsigned i = 0; i < extras.count; i++)
        strings_add_once(builder->arena, &field->values, extras.items[i]);
    if (extra.value && (!field->annotation || extra.annotation->problem != PROBLEM_NONE))
        field->annotation = extra.annotation;
    if (!builder->classic && builder->balancer && !builder->balancer->groups.count)
        explain_nlb_without_groups(builder->arena, field);
    else if (builder->balancer)
        explain_extra_groups(builder, field,
                             more && !own && !builder->settings->has_config &&
                                 !builder->settings->classic_group);
}

/* Returns the widest rule that opens the node port to everyone and is not this NLB's, or NULL. */
static const struct rule *rule_of_others(const struct builder *builder, const struct port *port,
                                         const struct security_group *group)
{
    const struct rule *widest = NULL;

    for (unsigned i = 0; i < group->rules.count; i++) {
        const struct rule *rule = &group->rules.items[i];

        if (aws_rule_covers(rule, port->udp, port->spec->node_port) &&
            text_is(rule->source, EVERY_IPV4) &&
            !aws_is_client_rule(rule, builder->balancer->name) &&
            (!widest || rule->first_port != rule->last_port))
            widest = rule;
    }
    return widest;
}

/* A rule for just this node port serves nobody else, so only that gets a command. */
static void explain_opened_node_port(const struct builder *builder, const struct port *port,
                                     const struct security_group *group, struct field *field)
{
    struct arena *arena = builder->arena;
    const struct rule *rule = rule_of_others(builder, port, group);

    if (!rule)
        return;

    struct fix fix = fix_warn(
        arena, fix_text(arena, "remove or narrow that rule, once nothing else depends on it"),
        "it covers more ports, which other Services or the nodes themselves may need");

    if (rule->first_port == rule->last_port)
        fix = fix_warn(
            arena,
            fix_command(arena, "revoke that rule",
                        arena_printf(arena,
                                     "aws ec2 revoke-security-group-ingress --region %s --group-id "
                                     "%s --protocol %s --port %d --cidr " EVERY_IPV4,
                                     builder->settings->region, text_shell_word(arena, group->id),
                                     port->udp ? "udp" : "tcp", rule->first_port)),
            "clients outside the ranges are cut off");
    field->edited = !aws_is_client_rule(rule, NULL);
    aws_explain(field,
                arena_printf(arena,
                             "a rule in %s opens node port %d to everyone, and the controller "
                             "removes only its own rules",
                             group->id, port->spec->node_port),
                fix);
}

/* A port's own attributes win over those of all target groups. */
static struct fix fix_hidden_clients(const struct builder *builder, const struct port *port)
{
    struct arena *arena = builder->arena;
    const char *key = arena_printf(arena, KEY("target-group-attributes.%d"), port->number);
    bool by_cloud_controller = builder->annotations->controller == &aws_cloud_controller;
    struct fix fix = {0};

    if (by_cloud_controller ||
        text_empty(pairs_get(aws_map_entries(builder, key), ATTRIBUTE_CLIENT_IP)))
        key = KEY("target-group-attributes");
    if (!by_cloud_controller || pairs_get(aws_map_entries(builder, key), ATTRIBUTE_CLIENT_IP))
        fix = aws_fix_set_entry(builder, key, ATTRIBUTE_CLIENT_IP, "true");
    /* Not every release of the cloud controller reads the annotation. */
    if (by_cloud_controller)
        fix = fix_then(arena, fix,
                       aws_fix_target_attribute(builder, port, ATTRIBUTE_CLIENT_IP, "true"));
    return fix_warn(arena, fix, CLIENT_IP_WARNING);
}

static void want_node_sources(const struct builder *builder, const struct allowed_sources *allowed)
{
    for (unsigned i = 0; i < builder->details->node_groups->count; i++) {
        const struct security_group *group = builder->details->node_groups->items[i];

        if (!aws_has_rules_for(group, builder->balancer->name))
            continue;
        EACH_PORT (port, builder) {
            if (!port->group)
                continue;

            struct field *field =
                want_sources(builder, port, aws_node_sources_field(builder->arena, group), allowed);

            field->audit_command = aws_audit_command(builder, group->id);
            field->candidate = "DisableSecurityGroupIngress is set in the cloud config, so that "
                               "the controller no longer edits the nodes' groups";
            explain_ipv6_range(builder, field);
            if (!allowed->everyone && aws_hides_clients(builder->details, port->group))
                aws_explain(field, HIDDEN_CLIENTS, fix_hidden_clients(builder, port));
            else if (!allowed->everyone)
                explain_opened_node_port(builder, port, group, field);
        }
    }
}

void aws_expect_cloud_controller_firewall(const struct builder *builder)
{
    const struct security_group *own = cloud_controllers_group(builder);
    struct allowed_sources allowed = requested_ranges(builder);

    default_to_everyone(builder, &allowed, false);
    want_cloud_controller_groups(builder, own);
    if (aws_was_read(builder->details, DETAIL_NODE_GROUPS))
        want_node_sources(builder, &allowed);
    else if (own || (allowed.asked && (!builder->balancer || builder->balancer->groups.count)))
        want_group_sources(builder, &allowed, own);
}

static const struct security_group *managed_group(const struct builder *builder)
{
    struct security_groups groups = attached(builder);
    const char *key = service_key(builder->arena, builder->service);
    const struct security_group *by_name = NULL;

    for (unsigned i = 0; i < groups.count; i++) {
        const struct security_group *group = groups.items[i];

        if (text_is(group->resource_tag, "ManagedLBSecurityGroup") &&
            text_is(group->owner_tags.service, key))
            return group;
        if (!group->owner_tags.service && has_generated_name(builder, group))
            by_name = group;
    }
    return by_name;
}

/* Returns the group with the backend tag. Without one, the controller's flag may name any group, so
 * the unexpected one with the fewest rules is taken. */
static const char *backend_group(const struct builder *builder, struct strings expected,
                                 const struct security_group *managed)
{
    struct security_groups groups = attached(builder);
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

static void resolve_name_tags(const struct builder *builder, struct field *field)
{
    struct security_groups groups = attached(builder);
    struct strings asked = field->values;

    field->values = (struct strings){0};
    for (unsigned i = 0; i < asked.count; i++) {
        unsigned before = field->values.count;

        for (unsigned j = 0; j < groups.count; j++)
            if (text_is(groups.items[j]->name_tag, asked.items[i]))
                strings_add(builder->arena, &field->values, groups.items[j]->id);
        if (field->values.count == before)
            strings_add(builder->arena, &field->values, asked.items[i]);
    }
}

static void want_lbc_groups(const struct builder *builder, struct requested listed,
                            const struct security_group *managed)
{
    struct requested with_backend =
        listed.value ? annotations_requested(builder->annotations,
                                             KEY("manage-backend-security-group-rules"))
                     : (struct requested){0};
    struct field *field = want_groups(builder, listed);

    resolve_name_tags(builder, field);
    if (!listed.value)
        strings_add(builder->arena, &field->values, managed ? managed->id : "the managed group");

    const char *backend = backend_group(builder, field->values, managed);

    if (text_is(with_backend.value, "true"))
        strings_add_once(builder->arena, &field->values, backend ? backend : "the backend group");
    else if (backend && !with_backend.value)
        strings_add(builder->arena, &field->tolerated, backend);
    if (listed.value && !text_is(with_backend.value, "true"))
        field->warning = "the nodes may then no longer admit the NLB, unless " KEY(
            "manage-backend-security-group-rules") " is \"true\"";
    if (with_backend.value && with_backend.annotation->problem != PROBLEM_NONE)
        field->annotation = with_backend.annotation;
}

/* With groups that the Service names, the controller writes the nodes' rules only on request. */
static struct fix fix_by_nlb_with_groups(const struct builder *builder, struct requested listed)
{
    struct arena *arena = builder->arena;
    const char *backend_key = KEY("manage-backend-security-group-rules");
    struct fix edits = {0};

    if (pairs_get(builder->service->annotations, KEY("disable-nlb-sg")))
        edits = fix_remove_annotation(arena, KEY("disable-nlb-sg"));
    if (listed.value && !annotations_find(builder->annotations, backend_key))
        edits = fix_then(arena, edits, fix_set_annotation(arena, backend_key, "true"));

    struct fix fix = fix_warn(arena, fix_then(arena, edits, fix_recreate(arena)),
                              "the controller's feature gate NLBSecurityGroup must be on");

    if (!listed.value)
        return fix;
    fix = fix_warn(arena, fix,
                   "the nodes admit the new NLB only if %s is \"true\", or by a rule of your own",
                   backend_key);
    return fix_warn(arena, fix, BACKEND_GROUP_WARNING);
}

/* Ranges take effect only on the ports whose targets see the clients' addresses. */
static struct fix fix_all_hidden_clients(const struct builder *builder)
{
    struct fix fix = {0};

    EACH_PORT (port, builder)
        if (aws_is_unfiltered(builder->details, port->group))
            fix = fix_merge(builder->arena, fix, fix_hidden_clients(builder, port));
    return fix;
}

static void want_on_all_ports(const struct builder *builder, const struct allowed_sources *allowed,
                              const char *cause, struct fix fix)
{
    EACH_PORT (port, builder)
        for (int udp = 0; udp <= 1; udp++)
            if (udp ? port->udp : port->tcp)
                aws_explain(want_sources(builder, port, udp ? FIELD_UDP_SOURCES : FIELD_TCP_SOURCES,
                                         allowed),
                            cause, fix);
}

static void want_unread_prefix_lists(const struct builder *builder, struct requested listed,
                                     const struct allowed_sources *allowed)
{
    struct arena *arena = builder->arena;
    struct fix use_ranges = fix_then(
        arena,
        fix_edit(arena, "list the addresses in spec.loadBalancerSourceRanges, in place of " KEY(
                            "security-group-prefix-lists")),
        fix_all_hidden_clients(builder));

    want_on_all_ports(builder, allowed,
                      "the NLB has no security group, and the controller reads " KEY(
                          "security-group-prefix-lists") " only for the group that it manages",
                      fix_or_steps(arena, use_ranges, "to get an NLB with a security group",
                                   fix_by_nlb_with_groups(builder, listed)));
}

/* Says where the nodes' rules, which are not compared, may not do what the ranges ask. */
static void add_node_rule_hints(const struct builder *builder, bool are_written)
{
    lb_add_hint(
        builder->arena, builder->want,
        "this NLB has no security group, and the rules of the nodes' group are not compared");
    if (!are_written)
        lb_add_hint(
            builder->arena, builder->want,
            KEY("manage-backend-security-group-rules") " is false, so the controller writes "
                                                       "no rule for the ranges, and only your own "
                                                       "rules limit who may connect");
    else if (builder->balancer->dual_stack)
        lb_add_hint(builder->arena, builder->want,
                    "clients of the other IP family than the targets' arrive from the NLB's own "
                    "addresses, so the ranges may not keep them out");
    /* For another Service's target group, the controller reads that Service's spec. */
    if (are_written && builder->weighted.count && builder->service->source_ranges.count &&
        text_empty(pairs_get(builder->service->annotations, RANGES_KEY)))
        lb_add_hint(
            builder->arena, builder->want,
            "spec.loadBalancerSourceRanges does not apply to the other Services of a weighted "
            "listener, whose share is open to every client unless they have ranges of their own; "
            "to restrict it, repeat the ranges in " RANGES_KEY);
}

static void want_unfiltered_ports(const struct builder *builder, struct ports ports,
                                  const struct allowed_sources *allowed)
{
    for (unsigned i = 0; i < ports.count; i++) {
        const struct port *port = &ports.items[i];

        if (port->tcp && aws_is_unfiltered(builder->details, port->group))
            aws_explain(want_sources(builder, port, FIELD_TCP_SOURCES, allowed), HIDDEN_CLIENTS,
                        fix_hidden_clients(builder, port));
    }
}

static void want_without_groups(const struct builder *builder, struct requested listed,
                                const struct allowed_sources *allowed)
{
    if (listed.value)
        aws_explain(want_groups(builder, listed),
                    "an NLB that was created without security groups can never get any, and the "
                    "controller ignores the annotation",
                    fix_by_nlb_with_groups(builder, listed));
    if (!allowed->asked || allowed->everyone)
        return;
    if (builder->details->unread_prefix_lists) {
        want_unread_prefix_lists(builder, listed, allowed);
        return;
    }

    bool has_own_rules = text_is(
        annotations_requested(builder->annotations, KEY("manage-backend-security-group-rules"))
            .value,
        "false");

    /* The annotation's own problem says why the controller does not see the ranges. */
    if (!builder->details->requested_ranges.count && !has_own_rules) {
        struct fix hidden = fix_all_hidden_clients(builder);

        want_on_all_ports(builder, allowed, hidden.count ? HIDDEN_CLIENTS : NULL, hidden);
        return;
    }
    add_node_rule_hints(builder, !has_own_rules);
    want_unfiltered_ports(builder, builder->ports, allowed);
    want_unfiltered_ports(builder, builder->weighted, allowed);
}

/* With the annotation there, the controller leaves out the rule for everyone, even if it is empty.
 */
static void check_empty_prefix_lists(const struct builder *builder, struct allowed_sources *allowed)
{
    struct annotation *empty = aws_empty_annotation(builder, KEY("security-group-prefix-lists"));

    if (!empty || allowed->asked)
        return;
    annotation_set_problem(empty,
                           builder->annotations->controller == &aws_auto_mode ? PROBLEM_CAUSE_ONLY
                                                                              : PROBLEM_INVALID,
                           KEY("security-group-prefix-lists") " is empty, so the controller writes "
                                                              "no rule, and nobody can connect",
                           fix_or(builder->arena,
                                  fix_warn(builder->arena, aws_fix_remove(builder, empty),
                                           "the NLB then admits everyone"),
                                  "list the prefix lists that may connect"));
    allowed->annotation = empty;
}

static struct allowed_sources requested_lbc_sources(const struct builder *builder)
{
    struct allowed_sources allowed = requested_ranges(builder);
    struct requested lists =
        annotations_requested(builder->annotations, KEY("security-group-prefix-lists"));
    struct strings ids = text_split(builder->arena, lists.value, ",");
    bool dual_stack = text_is(
        annotations_requested(builder->annotations, KEY("ip-address-type")).value, "dualstack");

    for (unsigned i = 0; i < allowed.sources.count && !dual_stack; i++)
        if (range_family(allowed.sources.items[i]) == 6) {
            lb_add_rejection(
                builder->arena, builder->want, allowed.origin ? allowed.origin : RANGES_KEY,
                "the controller refuses an IPv6 range unless the NLB is dual-stack",
                fix_or(builder->arena, fix_edit(builder->arena, "remove the IPv6 source ranges"),
                       "set " KEY("ip-address-type") ": \"dualstack\""));
            break;
        }
    for (unsigned i = 0; i < ids.count; i++)
        strings_add(builder->arena, &allowed.sources, ids.items[i]);
    if (ids.count && (!allowed.asked || lists.annotation->problem != PROBLEM_NONE))
        allowed.annotation = lists.annotation;
    allowed.asked |= ids.count > 0;
    allowed.unclear |= lists.unclear;
    default_to_everyone(builder, &allowed, dual_stack);
    return allowed;
}

static struct fix fix_disabled_groups(struct arena *arena, const struct annotation *annotation)
{
    /* An annotation with a problem is first corrected, and removing it would undo that. */
    if (annotation->problem != PROBLEM_NONE)
        return fix_or(arena, fix_recreate(arena), "to keep this NLB, only remove %s",
                      annotation->written_key);
    return fix_or_steps(arena, fix_remove_annotation(arena, annotation->key),
                        "to get an NLB without groups",
                        fix_warn(arena, fix_recreate(arena), NO_GROUPS_WARNING));
}

void aws_expect_lbc_firewall(const struct builder *builder)
{
    struct requested listed = annotations_requested(builder->annotations, KEY("security-groups"));
    struct requested disabled = annotations_requested(builder->annotations, KEY("disable-nlb-sg"));
    struct allowed_sources allowed = requested_lbc_sources(builder);
    const struct security_group *managed = managed_group(builder);

    if (builder->balancer && !builder->balancer->groups.count) {
        want_without_groups(builder, listed, &allowed);
        return;
    }
    if (text_is(disabled.value, "true")) {
        struct field *none = want_groups(builder, disabled);

        none->values.count = 0;
        none->blocks_reconcile = builder->balancer && !aws_has_problem(disabled.annotation);
        aws_explain(none, "an NLB that has security groups keeps them, and the controller fails",
                    fix_disabled_groups(builder->arena, disabled.annotation));
    } else {
        want_lbc_groups(builder, listed, managed);
        if (!listed.value)
            check_empty_prefix_lists(builder, &allowed);
    }
    if (allowed.asked || (!listed.value && !listed.unclear))
        want_group_sources(builder, &allowed, managed);
}
