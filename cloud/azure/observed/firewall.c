/* The observed source ranges: what the NSG allows to reach each port of a frontend. */
#include "azure/observed/fields.h"
#include "azure/observed/nsg.h"
#include "azure/observed/observed.h"

/* The controller numbers its own rules from here. */
enum { LOWEST_OWN_PRIORITY = 500 };

/* Whether a rule allows a source that the Service does not. */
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

static const char *rule_command(struct arena *arena, const char *verb, const struct nsg *nsg,
                                const struct security_rule *rule)
{
    return arena_printf(
        arena, "az network nsg rule %s --ids %s", verb,
        text_shell_word(arena, arena_printf(arena, "%s/securityRules/%s",
                                            resource_id_text(arena, nsg->id), rule->name)));
}

static void set_cause_to_rule(struct arena *arena, struct field *want, const struct nsg *nsg,
                              const struct security_rule *rule)
{
    const char *name = arena_printf(arena, "the rule %s (priority %d) of the security group %s",
                                    rule->name, rule->priority, nsg->id.name);
    if (rule->allows && *name_prefix_of_name(rule->name).text) {
        want->cause = arena_printf(arena,
                                   "%s is left over from Kubernetes' older built-in provider, and "
                                   "the current controller never removes such rules",
                                   name);
        want->fix = fix_then(
            arena,
            fix_text(arena,
                     "make sure that a k8s-azure-lb_allow rule allows the Service's sources"),
            fix_command(arena, "delete the old rule", rule_command(arena, "delete", nsg, rule)));
        return;
    }
    want->cause = arena_printf(arena, "%s %s, and the controller changes only its own rules", name,
                               rule->allows ? "allows more sources" : "denies these sources first");
    struct fix narrow =
        fix_warn(arena, fix_text(arena, "take this Service's address or port out of that rule"),
                 "the rule may serve others too");
    want->fix = fix_then(
        arena, fix_command(arena, "look at the rule", rule_command(arena, "show", nsg, rule)),
        narrow);
}

/* Whether an unmanaged rule denies a source that the Service allows, before any rule allows it. */
static bool is_blocked(struct arena *arena, const struct nsg_access *access,
                       const struct field *want)
{
    const struct security_rule *rule = access->first_deny;
    if (!rule || security_rule_is_managed(rule))
        return false;
    struct strings names = {0};
    struct ranges lacking = ranges_minus(arena, ranges_parse(arena, want->values, NULL),
                                         ranges_parse(arena, access->sources, NULL));
    struct ranges denied = ranges_parse(arena, rule->sources, &names);
    /* A deny rule that comes after the controller's rules is not why an allow rule is missing. */
    return rule->priority <= LOWEST_OWN_PRIORITY && lacking.count &&
           (names.count || ranges_common(arena, lacking, denied).count);
}

static void explain_foreign_rule(struct arena *arena, struct field *want, const struct nsg *nsg,
                                 const struct nsg_access *access, struct flow flow)
{
    if (!want || want->cause)
        return;
    if (is_blocked(arena, access, want)) {
        set_cause_to_rule(arena, want, nsg, access->first_deny);
        return;
    }
    for (unsigned i = 0; !flow.open && i < access->allow_rules.count; i++) {
        const struct security_rule *rule = access->allow_rules.items[i];
        if (!security_rule_is_managed(rule) && admits_more(arena, rule, want, flow.family)) {
            set_cause_to_rule(arena, want, nsg, rule);
            return;
        }
    }
}

void azure_observe_firewall(struct arena *arena, const struct resource_set *resources,
                            const struct matched_frontend *matched, struct comparison *comparison)
{
    const struct service *service = comparison->annotations->service;
    struct requested_sources requested = azure_requested_sources(arena, comparison->annotations);
    bool to_nodes = azure_enabled(comparison->annotations, KEY_NO_FLOATING_IP);
    struct flow flow = {.address = to_nodes ? NULL : matched->address,
                        .family = matched->family,
                        .internal = !matched->frontend->ip.name,
                        .open = azure_allows_everyone(arena, &requested, matched->family)};
    for (unsigned i = 0; matched->nsg && matched->address && i < service->ports.count; i++) {
        const struct service_port *port = &service->ports.items[i];
        const struct rule *rule = rule_for_port(matched, port);
        /* If floating IP is not as requested, the NSG's rules differ only as a result of that, so
         * they are left out. */
        bool fixed_floating = rule && (rule->port == 0 || (flow.internal && flow.family == 6));
        if (!rule || (!fixed_floating && rule->floating_ip == to_nodes))
            continue;
        flow.protocol = port_protocol(port);
        flow.port = to_nodes ? port->node_port : port->port;
        struct nsg_access access = azure_nsg_evaluate(arena, resources, matched->nsg, flow);
        struct field_writer writer = {arena, &comparison->have, CHECK_SOURCE_RANGES,
                                      traffic_scope(arena, service, flow.family, port)};
        write_list(writer, FIELD_SOURCES, access.sources);
        if (flow.internal || requested.deny_all)
            write_text(writer, FIELD_NETWORK,
                       access.denies_virtual_network ? "denied" : "admitted");
        explain_foreign_rule(arena,
                             lb_find(&comparison->want, writer.check, writer.scope, FIELD_SOURCES),
                             matched->nsg, &access, flow);
    }
}
