#include "azure/observed/fields.h"
#include "azure/observed/nsg.h"
#include "azure/observed/observed.h"

/* The controller numbers its own rules from here. */
enum { LOWEST_OWN_PRIORITY = 500 };

/* Whether a rule admits someone whom the Service does not. */
static bool admits_more(struct arena *arena, const struct security_rule *rule,
                        const struct field *want, int family)
{
    struct strings tags = {0};
    struct ranges admitted = ranges_common(arena, azure_all_addresses(arena, family),
                                           ranges_parse(arena, rule->sources, &tags));
    for (unsigned i = 0; i < tags.count; i++)
        if (!strings_have_nocase(want->values, tags.items[i]) &&
            !strings_have_nocase(want->tolerated, tags.items[i]))
            return true;
    return ranges_minus(arena, admitted, ranges_parse(arena, want->values, NULL)).count > 0;
}

static const char *rule_command(struct arena *arena, const char *verb,
                                const struct firewall *firewall, const struct security_rule *rule)
{
    return arena_printf(
        arena, "`az network nsg rule %s --ids %s`", verb,
        text_shell_word(arena, arena_printf(arena, "%s/securityRules/%s",
                                            target_id(arena, firewall->target), rule->name)));
}

static void blame(struct arena *arena, struct field *want, const struct firewall *firewall,
                  const struct security_rule *rule)
{
    const char *name = arena_printf(arena, "the rule %s (priority %d) of the security group %s",
                                    rule->name, rule->priority, firewall->target.name);
    if (rule->allows && *azure_base_of_name(rule->name).text) {
        want->cause = arena_printf(arena,
                                   "%s is left from Kubernetes' older built-in provider, and "
                                   "today's controller never removes such rules",
                                   name);
        want->fix = arena_printf(arena,
                                 "make sure that a k8s-azure-lb_allow rule admits the Service's "
                                 "sources, then delete the old one: %s",
                                 rule_command(arena, "delete", firewall, rule));
        return;
    }
    want->cause = arena_printf(arena, "%s %s, and the controller leaves others' rules alone", name,
                               rule->allows ? "admits more" : "denies these sources first");
    want->fix = arena_printf(arena,
                             "take this Service's address or port out of that rule, which may "
                             "serve others too. To see it: %s",
                             rule_command(arena, "show", firewall, rule));
}

/* Whether a rule denies someone whom the Service admits, before any rule lets them in. */
static bool blocks(struct arena *arena, const struct admission *admission, const struct field *want)
{
    const struct security_rule *rule = admission->blocker;
    if (!rule || security_rule_is_controllers(rule))
        return false;
    struct strings names = {0};
    struct ranges lacking = ranges_minus(arena, ranges_parse(arena, want->values, NULL),
                                         ranges_parse(arena, admission->sources, NULL));
    struct ranges denied = ranges_parse(arena, rule->sources, &names);
    /* A last rule that denies everything is no reason for an absent allowance. */
    return rule->priority <= LOWEST_OWN_PRIORITY && lacking.count &&
           (names.count || ranges_common(arena, lacking, denied).count);
}

static void explain(struct arena *arena, struct field *want, const struct firewall *firewall,
                    const struct admission *admission, struct flow flow)
{
    if (!want || want->cause)
        return;
    if (blocks(arena, admission, want)) {
        blame(arena, want, firewall, admission->blocker);
        return;
    }
    for (unsigned i = 0; !flow.open && i < admission->allowing.count; i++) {
        const struct security_rule *rule = admission->allowing.items[i];
        if (!security_rule_is_controllers(rule) && admits_more(arena, rule, want, flow.family)) {
            blame(arena, want, firewall, rule);
            return;
        }
    }
}

void azure_observe_sources(struct arena *arena, const struct view *view, const struct front *front,
                           struct comparison *comparison)
{
    const struct service *service = comparison->annotations->service;
    struct sources_ask ask = azure_sources_asked(arena, comparison->annotations);
    bool to_nodes = azure_switched_on(comparison->annotations, KEY_NO_FLOATING_IP);
    struct flow flow = {.address = to_nodes ? NULL : front->address,
                        .family = front->family,
                        .internal = !front->frontend->ip.name,
                        .open = azure_admits_everyone(arena, &ask, front->family)};
    for (unsigned i = 0; front->firewall && front->address && i < service->ports.count; i++) {
        const struct service_port *port = &service->ports.items[i];
        const struct rule *rule = front_rule(front, port);
        /* While floating IP is not as asked, the security rules only follow from that. */
        bool fixed_floating = rule && (rule->port == 0 || (flow.internal && flow.family == 6));
        if (!rule || (!fixed_floating && rule->floating_ip == to_nodes))
            continue;
        flow.protocol = port_protocol(port);
        flow.port = to_nodes ? port->node_port : port->port;
        struct admission admission = azure_admission(arena, view, front->firewall, flow);
        struct sheet sheet = {arena, &comparison->have, CHECK_SOURCE_RANGES,
                              traffic_scope(arena, service, flow.family, port)};
        sheet_list(sheet, FIELD_SOURCES, admission.sources);
        if (flow.internal || ask.deny_all)
            sheet_text(sheet, FIELD_NETWORK, admission.denies_the_rest ? "denied" : "admitted");
        explain(arena, lb_find(&comparison->want, sheet.check, sheet.scope, FIELD_SOURCES),
                front->firewall, &admission, flow);
    }
}
