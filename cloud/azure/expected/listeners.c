/* The load-balancing rules: one for each port and family, or one for all ports. */
#include "azure/expected/expected.h"

static void expect_settings(const struct plan *plan, struct sheet sheet, bool resets)
{
    const struct annotations *annotations = plan->annotations;
    if (!azure_senseless(annotations, KEY_IDLE_TIMEOUT)) {
        struct annotation *annotation = annotations_meant(annotations, KEY_IDLE_TIMEOUT);
        sheet_text(sheet, FIELD_IDLE_TIMEOUT, annotation ? annotation->meant : "4")->annotation =
            annotation;
    }
    if (resets && !plan->basic && !azure_senseless(annotations, KEY_NO_TCP_RESET))
        sheet_switch(sheet, FIELD_TCP_RESET, !azure_switched_on(annotations, KEY_NO_TCP_RESET))
            ->annotation = annotations_meant(annotations, KEY_NO_TCP_RESET);
    struct field *field = sheet_text(sheet, FIELD_DISTRIBUTION,
                                     plan->service->client_ip_affinity ? "SourceIP" : "Default");
    field->origin = "spec.sessionAffinity";
    field->ignore_case = true;
}

static void expect_backend(const struct plan *plan, struct sheet sheet, int family,
                           const struct service_port *port, const struct rule *rule)
{
    bool forced_off = plan->internal && family == 6;
    if (!forced_off && azure_senseless(plan->annotations, KEY_NO_FLOATING_IP))
        return;
    struct annotation *annotation =
        forced_off ? NULL : annotations_meant(plan->annotations, KEY_NO_FLOATING_IP);
    bool floating = !forced_off && !azure_switched_on(plan->annotations, KEY_NO_FLOATING_IP);
    sheet_switch(sheet_for(sheet, CHECK_ATTRIBUTES), FIELD_FLOATING_IP, floating)->annotation =
        annotation;

    int backend = floating ? port->port : port->node_port;
    bool only_follows = rule && rule->floating_ip != floating &&
                        rule->backend_port == (floating ? port->node_port : port->port);
    if (!backend || only_follows)
        return;
    sheet_number(sheet_for(sheet, CHECK_LISTENERS), FIELD_BACKEND_PORT, backend)->origin =
        "spec.ports";
}

static void expect_port_rule(const struct plan *plan, int family, const struct service_port *port,
                             struct field *rules, struct probe_paths *paths)
{
    struct arena *arena = plan->arena;
    enum protocol protocol = port_protocol(port);
    const struct rule *rule = front_rule(match_front(plan->match, family), port);
    const char *label = rule_label(arena, plan->service, family, protocol, port->port);
    struct annotation *no_rule =
        azure_switched_on(plan->annotations, azure_port_key(KEY_PORT_NO_RULE, port->port).text);
    if (no_rule) {
        if (rule && (!rules->annotation || no_rule->problem != PROBLEM_NONE))
            rules->annotation = no_rule;
        return;
    }
    strings_add(arena, &rules->values, label);

    const char *scope = rule_scope(arena, plan->service, family, protocol, port->port);
    struct sheet sheet = plan_sheet(plan, CHECK_ATTRIBUTES, scope);
    expect_backend(plan, sheet, family, port, rule);
    expect_settings(plan, sheet, protocol == PROTOCOL_TCP);
    struct annotation *no_probe =
        azure_switched_on(plan->annotations, azure_port_key(KEY_PORT_NO_PROBE, port->port).text);
    if (no_probe)
        sheet_text(sheet_for(sheet, CHECK_HEALTH_CHECK), FIELD_PROBE, NULL)->annotation = no_probe;
    else
        azure_expect_probe(plan, scope, port, rule, paths);
}

static void expect_ha_rule(const struct plan *plan, int family, struct field *rules,
                           struct probe_paths *paths)
{
    struct arena *arena = plan->arena;
    const char *scope = rule_scope(arena, plan->service, family, PROTOCOL_ALL, 0);
    struct sheet sheet = plan_sheet(plan, CHECK_ATTRIBUTES, scope);
    strings_add(arena, &rules->values, rule_label(arena, plan->service, family, PROTOCOL_ALL, 0));
    sheet_switch(sheet, FIELD_FLOATING_IP, family == 4);
    expect_settings(plan, sheet, true);

    const struct service_port *first_tcp = NULL;
    for (unsigned i = plan->service->ports.count; i-- > 0;)
        if (port_protocol(&plan->service->ports.items[i]) == PROTOCOL_TCP)
            first_tcp = &plan->service->ports.items[i];
    azure_expect_probe(plan, scope, first_tcp,
                       front_rule(match_front(plan->match, family), &(struct service_port){0}),
                       paths);
}

/* HA ports that the controller will not give are still what the author asked for. */
static void expect_refused_ha_rule(const struct plan *plan, struct field *rules)
{
    rules->values.count = 0;
    rules->critical_if = CRITICAL_NEVER;
    EACH_FAMILY(family)
    if (plan_covers_family(plan, family))
        strings_add(plan->arena, &rules->values,
                    rule_label(plan->arena, plan->service, family, PROTOCOL_ALL, 0));
}

static void check_sctp(const struct plan *plan)
{
    if ((plan->internal && !plan->basic) || plan_has_ha_rule(plan))
        return;
    for (unsigned i = 0; i < plan->service->ports.count; i++) {
        const struct service_port *port = &plan->service->ports.items[i];
        if (port_protocol(port) == PROTOCOL_ALL &&
            !azure_switched_on(plan->annotations,
                               azure_port_key(KEY_PORT_NO_RULE, port->port).text)) {
            plan_obstacle(
                plan, "spec.ports",
                "Azure carries SCTP only on an internal load balancer of the standard SKU",
                "remove the SCTP port, or make the Service internal, which replaces its "
                "address");
            return;
        }
    }
}

void azure_expect_rules(const struct plan *plan)
{
    check_sctp(plan);
    struct probe_paths paths = {0};
    struct field *rules = sheet_text(plan_sheet(plan, CHECK_LISTENERS, NULL), FIELD_RULES, NULL);
    rules->origin = "spec.ports";
    rules->critical_if = CRITICAL_IF_LACKING;
    EACH_FAMILY(family)
    {
        if (!plan_covers_family(plan, family))
            continue;
        if (plan_has_ha_rule(plan))
            expect_ha_rule(plan, family, rules, &paths);
        else
            for (unsigned i = 0; i < plan->service->ports.count; i++)
                expect_port_rule(plan, family, &plan->service->ports.items[i], rules, &paths);
    }
    struct annotation *ha = azure_switched_on(plan->annotations, KEY_HA_PORTS);
    if (ha)
        rules->annotation = ha;
    if (ha && !plan_has_ha_rule(plan))
        expect_refused_ha_rule(plan, rules);
    azure_expect_paths(plan, &paths);
}
