/* The load-balancing rules: one for each port and family, or one for all ports. */
#include "azure/expected/commands.h"
#include "azure/expected/expected.h"
#include "lbdrift/memory.h"

#define OTHER_DESTINATION                                                                          \
    "packets then arrive for another address and port, so open connections break, and security "   \
    "rules of your own must name those"

static void expect_settings(const struct builder *builder, struct field_writer writer, bool resets)
{
    const struct annotations *annotations = builder->annotations;
    struct requested idle = annotations_requested(annotations, KEY_IDLE_TIMEOUT);
    if (!idle.unclear)
        write_text(writer, FIELD_IDLE_TIMEOUT, text_first(idle.value, "4"))->annotation =
            idle.annotation;
    struct requested no_reset = annotations_requested(annotations, KEY_NO_TCP_RESET);
    if (resets && !builder->basic && !no_reset.unclear)
        write_on_off(writer, FIELD_TCP_RESET, !text_is(no_reset.value, "true"))->annotation =
            no_reset.annotation;
    struct field *field = write_text(writer, FIELD_DISTRIBUTION,
                                     builder->service->client_ip_affinity ? "SourceIP" : "Default");
    field->origin = "spec.sessionAffinity";
    field->ignore_case = true;
}

static void expect_backend(const struct builder *builder, struct field_writer writer, int family,
                           const struct service_port *port, const struct rule *rule)
{
    bool forced_off = builder->internal && family == 6;
    struct requested no_floating = annotations_requested(builder->annotations, KEY_NO_FLOATING_IP);
    if (!forced_off && no_floating.unclear)
        return;
    bool floating = !forced_off && !text_is(no_floating.value, "true");
    struct field *field =
        write_on_off(writer_for_check(writer, CHECK_ATTRIBUTES), FIELD_FLOATING_IP, floating);
    field->annotation = forced_off ? NULL : no_floating.annotation;
    field->warning = !floating && !forced_off && azure_enabled(builder->annotations, KEY_DENY_ALL)
                         ? OTHER_DESTINATION
                         "; and deny-all then closes every port of the Nodes, which stops "
                         "the probes of all Services"
                         : OTHER_DESTINATION;

    int backend = floating ? port->port : port->node_port;
    bool follows_floating_ip = rule && rule->floating_ip != floating &&
                               rule->backend_port == (floating ? port->node_port : port->port);
    if (!backend || follows_floating_ip)
        return;
    write_number(writer_for_check(writer, CHECK_LISTENERS), FIELD_BACKEND_PORT, backend)->origin =
        "spec.ports";
}

static void expect_port_rule(const struct builder *builder, int family,
                             const struct service_port *port, struct field *rules,
                             struct probe_settings *probes)
{
    struct arena *arena = builder->arena;
    enum protocol protocol = port_protocol(port);
    const struct rule *rule = rule_for_port(match_frontend(builder->match, family), port);
    const char *label = rule_label(arena, builder->service, family, protocol, port->port);
    struct annotation *no_rule =
        azure_enabled(builder->annotations, azure_port_key(KEY_PORT_NO_RULE, port->port).text);
    if (no_rule) {
        if (rule && (!rules->annotation || no_rule->problem != PROBLEM_NONE))
            rules->annotation = no_rule;
        return;
    }
    strings_add(arena, &rules->values, label);

    const char *scope = rule_scope(arena, builder->service, family, protocol, port->port);
    struct field_writer writer = expected_writer(builder, CHECK_ATTRIBUTES, scope);
    expect_backend(builder, writer, family, port, rule);
    expect_settings(builder, writer, protocol == PROTOCOL_TCP);
    struct annotation *no_probe =
        azure_enabled(builder->annotations, azure_port_key(KEY_PORT_NO_PROBE, port->port).text);
    if (no_probe)
        write_text(writer_for_check(writer, CHECK_HEALTH_CHECK), FIELD_PROBE, NULL)->annotation =
            no_probe;
    else
        azure_expect_probe(builder, scope, port, rule, probes);
}

/* The controller sets TCP reset when it writes an HA rule, but compares it only on TCP rules. */
static void explain_ha_tcp_reset(const struct builder *builder, const char *scope,
                                 const struct rule *rule)
{
    struct arena *arena = builder->arena;
    struct field *field = lb_find(builder->want, CHECK_ATTRIBUTES, scope, FIELD_TCP_RESET);
    if (!field || !rule || rule->tcp_reset == strings_have(field->values, "on"))
        return;
    field->cause = "the controller does not compare TCP reset on an HA rule, so no reconcile "
                   "applies a later change of " KEY_NO_TCP_RESET " or undoes an edit";
    field->fix = fix_command(
        arena, "change the rule in Azure",
        arena_printf(arena, "%s --enable-tcp-reset %s",
                     az_balancer_part(arena, "rule update", rule->frontend->balancer, rule->name),
                     rule->tcp_reset ? "false" : "true"));
}

/* The controller reads neither key when it writes an HA rule. */
static void mark_unread_under_ha(const struct builder *builder, const struct service_port *port,
                                 bool is_probed)
{
    struct arena *arena = builder->arena;
    struct annotation *no_rule =
        azure_enabled(builder->annotations, azure_port_key(KEY_PORT_NO_RULE, port->port).text);
    struct annotation *no_probe =
        azure_enabled(builder->annotations, azure_port_key(KEY_PORT_NO_PROBE, port->port).text);
    struct annotation *unread[] = {no_rule, is_probed ? no_probe : NULL};
    for (size_t i = 0; i < COUNT_OF(unread); i++)
        if (unread[i])
            annotation_set_problem(
                unread[i], PROBLEM_IGNORED,
                arena_printf(arena, "%s has no effect, as the HA rule %s", unread[i]->key,
                             unread[i] == no_rule ? "forwards every port" : "always has a probe"),
                fix_or(arena, fix_remove_annotation(arena, unread[i]->key),
                       "for a rule per port, remove " KEY_HA_PORTS
                       ", which closes every port that is not in spec.ports"));
}

static void expect_ha_rule(const struct builder *builder, int family, struct field *rules,
                           struct probe_settings *probes)
{
    struct arena *arena = builder->arena;
    const char *scope = rule_scope(arena, builder->service, family, PROTOCOL_ALL, 0);
    struct field_writer writer = expected_writer(builder, CHECK_ATTRIBUTES, scope);
    strings_add(arena, &rules->values,
                rule_label(arena, builder->service, family, PROTOCOL_ALL, 0));
    write_on_off(writer, FIELD_FLOATING_IP, family == 4);
    expect_settings(builder, writer, true);

    const struct service_port *first_tcp = NULL;
    for (unsigned i = builder->service->ports.count; i-- > 0;)
        if (port_protocol(&builder->service->ports.items[i]) == PROTOCOL_TCP)
            first_tcp = &builder->service->ports.items[i];
    const struct rule *rule =
        rule_for_port(match_frontend(builder->match, family), &(struct service_port){0});
    explain_ha_tcp_reset(builder, scope, rule);
    for (unsigned i = 0; i < builder->service->ports.count; i++) {
        const struct service_port *port = &builder->service->ports.items[i];
        mark_unread_under_ha(builder, port, port == first_tcp);
    }
    azure_expect_probe(builder, scope, first_tcp, rule, probes);
}

/* The controller will not make this HA rule, but the author asked for it, so it is expected. */
static void expect_unsupported_ha_rule(const struct builder *builder, struct field *rules)
{
    rules->values.count = 0;
    rules->critical_if = CRITICAL_NEVER;
    EACH_FAMILY (family)
        if (expects_family(builder, family))
            strings_add(builder->arena, &rules->values,
                        rule_label(builder->arena, builder->service, family, PROTOCOL_ALL, 0));
}

static void check_sctp(const struct builder *builder)
{
    if ((builder->internal && !builder->basic) || expects_ha_rule(builder))
        return;
    for (unsigned i = 0; i < builder->service->ports.count; i++) {
        const struct service_port *port = &builder->service->ports.items[i];
        if (port_protocol(port) == PROTOCOL_ALL &&
            !azure_enabled(builder->annotations,
                           azure_port_key(KEY_PORT_NO_RULE, port->port).text)) {
            lb_add_rejection(
                builder->arena, builder->want, "spec.ports",
                "Azure supports SCTP only on an internal load balancer of the standard SKU",
                fix_or(builder->arena,
                       fix_edit(builder->arena, "remove the SCTP port from spec.ports"),
                       "make the Service internal, which replaces its address"));
            return;
        }
    }
}

void azure_expect_listeners(const struct builder *builder)
{
    check_sctp(builder);
    struct probe_settings probes = {0};
    struct field *rules =
        write_text(expected_writer(builder, CHECK_LISTENERS, NULL), FIELD_RULES, NULL);
    rules->origin = "spec.ports";
    rules->critical_if = CRITICAL_IF_LACKING;
    EACH_FAMILY (family) {
        if (!expects_family(builder, family))
            continue;
        if (expects_ha_rule(builder))
            expect_ha_rule(builder, family, rules, &probes);
        else
            for (unsigned i = 0; i < builder->service->ports.count; i++)
                expect_port_rule(builder, family, &builder->service->ports.items[i], rules,
                                 &probes);
    }
    struct annotation *ha = azure_enabled(builder->annotations, KEY_HA_PORTS);
    if (ha)
        rules->annotation = ha;
    if (ha && !expects_ha_rule(builder))
        expect_unsupported_ha_rule(builder, rules);
    azure_expect_unread(builder, &probes);
}
