/* Why an NSG admits other sources than a Service asks for, and what ends that. */
#include <openssl/evp.h>
#include <string.h>

#include "azure/expected/commands.h"
#include "azure/observed/firewall.h"
#include "azure/observed/neighbours.h"

/* The controller numbers its own rules from here. */
enum { LOWEST_OWN_PRIORITY = 500 };

static const char *describe(const struct traffic *traffic, const struct security_rule *rule)
{
    return arena_printf(traffic->arena, "the rule %s (priority %d) of the security group %s",
                        rule->name, rule->priority, traffic->nsg->id.name);
}

static struct fix fix_rule(const struct traffic *traffic, const char *text, const char *verb,
                           const struct security_rule *rule)
{
    return fix_command(traffic->arena, text,
                       az_security_rule(traffic->arena, verb, traffic->nsg, rule));
}

static const char *neighbours(const struct traffic *traffic, enum neighbour_kind kind)
{
    return azure_neighbours(traffic->arena, traffic->search->inventory,
                            traffic->annotations->service, traffic->flow.to_node, kind);
}

static const char *destination_name(const struct traffic *traffic)
{
    return traffic->flow.to_node ? "the Nodes, as floating IP is off" : "the address";
}

/* The last allow rule of the controller's that matches the traffic, or NULL. */
static const struct security_rule *managed_allow_rule(const struct traffic *traffic)
{
    struct security_rules rules = traffic->access.rules;
    for (unsigned i = rules.count; i-- > 0;)
        if (rules.items[i]->allows && security_rule_is_managed(rules.items[i]))
            return rules.items[i];
    return NULL;
}

static void explain_misdirected(const struct traffic *traffic, struct field *want)
{
    struct arena *arena = traffic->arena;
    if (!traffic->flow.to_node) {
        want->cause =
            "an HA rule keeps floating IP on, so packets arrive for the frontend's address. But "
            "with " KEY_NO_FLOATING_IP
            " the controller's security rules name the Nodes and node ports, so they do not apply";
        want->fix = fix_warn(
            arena, fix_remove_annotation(arena, KEY_NO_FLOATING_IP),
            "clients outside the source ranges then lose access, and with deny-all so do all ports "
            "that are not in spec.ports; the rules that name the Nodes stay until you remove them");
        return;
    }
    want->cause = arena_printf(
        arena,
        "an internal IPv6 rule has floating IP off, so packets arrive for port %d of the Nodes. "
        "But the controller's security rules name another address or port, so they do not apply",
        traffic->flow.port);
    want->fix = fix_text(
        arena,
        "no annotation ends this safely, as deny-all with " KEY_NO_FLOATING_IP
        " closes every port of the Nodes. In the security group %s, add rules of your own for port "
        "%d of the Nodes' IPv6 range: one that allows the source ranges, then one that allows "
        "AzureLoadBalancer, for the probes, and then one that denies the rest",
        traffic->nsg->id.name, traffic->flow.port);
}

static void explain_foreign_rule(const struct traffic *traffic, struct field *want,
                                 const struct security_rule *rule)
{
    struct arena *arena = traffic->arena;
    want->cause = arena_printf(arena, "%s %s, and the controller changes only its own rules",
                               describe(traffic, rule),
                               rule->allows ? "allows more sources" : "denies these sources first");
    want->fix = fix_then(
        arena, fix_rule(traffic, "look at the rule", "show", rule),
        fix_warn(arena, fix_text(arena, "take this Service's address or port out of that rule"),
                 "the rule may serve others too"));
    if (!rule->allows)
        want->fix = fix_or(arena, want->fix,
                           "add a rule ahead of it that allows only this Service's clients to %s",
                           traffic->flow.to_node ? "its node ports" : "its address and ports");
}

static void explain_older_rule(const struct traffic *traffic, struct field *want,
                               const struct security_rule *rule)
{
    struct arena *arena = traffic->arena;
    want->cause = arena_printf(arena,
                               "%s is from Kubernetes' older built-in provider, and the current "
                               "controller never removes such rules",
                               describe(traffic, rule));
    want->fix = fix_warn(arena, fix_rule(traffic, "delete the old rule", "delete", rule),
                         "clients outside the source ranges lose access");
    if (managed_allow_rule(traffic))
        return;
    /* Deleting the only rule that admits anyone would cut off the wanted clients too. */
    want->fix =
        fix_or_steps(arena,
                     fix_then(arena, fix_reconcile(arena),
                              fix_text(arena, "run lbdrift again: the old rule can go only when a "
                                              "new one admits the Service's sources")),
                     "once a k8s-azure-lb_allow rule admits the Service's sources", want->fix);
}

/* The controller names an allow rule after a digest of its protocol, sources and ports. */
static const struct security_rule *rule_written_for(const struct traffic *traffic,
                                                    struct strings sources)
{
    static const char *const protocols[] = {
        [PROTOCOL_TCP] = "Tcp", [PROTOCOL_UDP] = "Udp", [PROTOCOL_ALL] = "*"};
    struct arena *scratch = traffic->scratch;
    struct service_ports all = traffic->annotations->service->ports;
    struct strings ports = {0};
    for (unsigned i = 0; i < all.count; i++)
        if (port_protocol(&all.items[i]) == traffic->flow.protocol)
            strings_add(
                scratch, &ports,
                arena_printf(scratch, "%d",
                             traffic->flow.to_node ? all.items[i].node_port : all.items[i].port));
    strings_sort(&ports);
    strings_sort(&sources);
    struct buffer text = {0};
    buffer_printf(&text, "%s_%s_%s", protocols[traffic->flow.protocol],
                  strings_join(scratch, sources, ","), strings_join(scratch, ports, ","));
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    bool hashed = EVP_Digest(text.bytes, text.length, digest, &length, EVP_md5(), NULL);
    buffer_free(&text);
    buffer_printf(&text, "k8s-azure-lb_allow_IPv%d_", traffic->flow.family);
    for (unsigned i = 0; hashed && i < length; i++)
        buffer_printf(&text, "%02x", digest[i]);
    const char *name = buffer_finish(&text, scratch);
    for (unsigned i = 0; i < traffic->nsg->rules.count; i++)
        if (text_is_nocase(traffic->nsg->rules.items[i]->name, name))
            return traffic->nsg->rules.items[i];
    return NULL;
}

static bool has_sources(struct arena *scratch, const struct security_rule *rule,
                        struct strings sources)
{
    struct strings tags = {0};
    struct ranges ranges = ranges_parse(scratch, sources, &tags);
    return !ranges_minus(scratch, ranges, rule->sources).count &&
           !ranges_minus(scratch, rule->sources, ranges).count &&
           text_is_nocase(strings_join(scratch, tags, ","),
                          strings_join(scratch, rule->source_tags, ","));
}

static struct fix fix_restore_sources(const struct traffic *traffic,
                                      const struct security_rule *rule, struct strings sources)
{
    struct arena *arena = traffic->arena;
    struct buffer command = {0};
    buffer_printf(&command, "%s --source-address-prefixes",
                  az_security_rule(arena, "update", traffic->nsg, rule));
    for (unsigned i = 0; i < sources.count; i++)
        buffer_printf(&command, " %s", text_shell_word(arena, sources.items[i]));
    struct fix update = fix_warn(
        arena, fix_command(arena, "give the rule its sources back", buffer_finish(&command, arena)),
        "clients that only the edit admitted lose access, at every address that the rule names");
    struct fix deletion =
        fix_warn(arena, fix_rule(traffic, "delete the rule", "delete", rule),
                 "each Service that the rule names loses its clients until it is reconciled");
    return fix_or_steps(arena, update, "to have the controller write it anew",
                        fix_then(arena, deletion, fix_reconcile(arena)));
}

/* Returns whether the controller's rule for these sources now has others. */
static bool explain_edited_rule(const struct traffic *traffic, struct field *want,
                                struct strings sources)
{
    struct arena *arena = traffic->arena;
    const struct security_rule *rule = sources.count ? rule_written_for(traffic, sources) : NULL;
    if (!rule || has_sources(traffic->scratch, rule, sources))
        return false;
    bool switched = rule->source_is_list != (sources.count > 1);
    want->edited = true;
    want->cause = arena_printf(
        arena, "the controller wrote %s for the Service's sources, and someone edited it%s",
        describe(traffic, rule),
        switched ? ". A reconcile does not undo a switch between one source and a list" : "");
    want->fix = switched ? fix_restore_sources(traffic, rule, sources) : fix_reconcile(arena);
    return true;
}

/* The controller writes one rule for all ranges, and one for each tag. */
static bool explain_edited_rules(const struct traffic *traffic, struct field *want)
{
    struct arena *scratch = traffic->scratch;
    const struct requested_sources *requested = traffic->requested;
    const char *internet = "Internet";
    struct strings tags =
        requested->restricted ? requested->tags : (struct strings){&internet, 1, 1};
    for (unsigned i = 0; i < tags.count; i++)
        if (explain_edited_rule(traffic, want, (struct strings){&tags.items[i], 1, 1}))
            return true;
    struct ranges ranges = ranges_common(scratch, requested->ranges,
                                         azure_all_addresses(scratch, traffic->flow.family));
    return explain_edited_rule(traffic, want, ranges_to_cidrs(scratch, ranges));
}

/* The first rule, of the controller's or of the others, that decides some of `sources`. */
static const struct security_rule *deciding_rule(const struct traffic *traffic,
                                                 struct ranges sources, bool allows, bool managed)
{
    const struct security_rule *first = NULL;
    struct decisions decisions = traffic->access.decisions;
    /* Both lists are sorted, so one pass finds every overlap. */
    for (unsigned i = 0, j = 0; i < decisions.count && j < sources.count;) {
        const struct decision *decision = &decisions.items[i];
        const struct range *a = &decision->sources, *b = &sources.items[j];
        const struct security_rule *rule = decision->rule;
        if (memcmp(&a->first, &b->last, sizeof a->first) <= 0 &&
            memcmp(&b->first, &a->last, sizeof a->first) <= 0 && rule->allows == allows &&
            security_rule_is_managed(rule) == managed &&
            (!first || rule->priority < first->priority))
            first = rule;
        if (memcmp(&a->last, &b->last, sizeof a->last) < 0)
            i++;
        else
            j++;
    }
    return first;
}

static const struct security_rule *rule_that_admits_more(const struct traffic *traffic,
                                                         bool managed)
{
    const struct security_rule *found = deciding_rule(traffic, traffic->extra, true, managed);
    for (unsigned i = 0; !found && i < traffic->access.rules.count; i++) {
        const struct security_rule *rule = traffic->access.rules.items[i];
        for (unsigned j = 0; j < rule->source_tags.count; j++)
            if (rule->allows && security_rule_is_managed(rule) == managed &&
                strings_have_nocase(traffic->extra_tags, rule->source_tags.items[j]))
                found = rule;
    }
    return found;
}

static int next_own_priority(const struct nsg *nsg)
{
    int priority = LOWEST_OWN_PRIORITY;
    for (unsigned i = 0; i < nsg->rules.count; i++)
        priority += nsg->rules.items[i]->priority == priority;
    return priority;
}

static const struct security_rule *foreign_deny_rule(const struct traffic *traffic)
{
    const struct security_rule *rule = deciding_rule(traffic, traffic->lacking, false, false);
    if (!rule && traffic->lacking_tags.count)
        rule = traffic->access.denies_internet;
    /* A deny rule that comes after the controller's rules is not why an allow rule is missing. */
    const struct security_rule *own = managed_allow_rule(traffic);
    return rule && !security_rule_is_managed(rule) &&
                   rule->priority <= (own ? own->priority : next_own_priority(traffic->nsg))
               ? rule
               : NULL;
}

/* The controller cleans only rules that have a priority in its own band, and single ports. */
static bool is_out_of_reach(const struct security_rule *rule)
{
    for (unsigned i = 0; i < rule->ports.count; i++)
        if (rule->ports.items[i].first != rule->ports.items[i].last)
            return true;
    return rule->priority < LOWEST_OWN_PRIORITY;
}

static void explain_leftover_rule(const struct traffic *traffic, struct field *want,
                                  const struct security_rule *rule)
{
    struct arena *arena = traffic->arena;
    if (!is_out_of_reach(rule)) {
        want->enforced = false;
        want->candidate = arena_printf(arena,
                                       "%s is left from earlier source ranges, or is for another "
                                       "Service with the same address and port",
                                       describe(traffic, rule));
        return;
    }
    explain_foreign_rule(traffic, want, rule);
    want->edited = true;
    want->cause =
        arena_printf(arena,
                     "%s allows more sources. Someone gave it a range of ports or a "
                     "priority under %d, so the controller no longer takes addresses out of it",
                     describe(traffic, rule), LOWEST_OWN_PRIORITY);
}

/* No rule of a person's is in the way. */
static void explain_managed_rules(const struct traffic *traffic, struct field *want)
{
    if (explain_edited_rules(traffic, want))
        return;
    const struct security_rule *leftover = rule_that_admits_more(traffic, true);
    if (leftover) {
        explain_leftover_rule(traffic, want, leftover);
    } else if (traffic->flow.to_node) {
        want->enforced = false;
        want->candidate = "the Nodes have changed since the controller wrote its rule, which names "
                          "their addresses as floating IP is off";
        want->reconcile_ends_candidate = true;
    }
}

void azure_explain_sources(const struct traffic *traffic, struct field *want)
{
    const struct security_rule *deny = foreign_deny_rule(traffic);
    const struct security_rule *allow =
        traffic->flow.open ? NULL : rule_that_admits_more(traffic, false);
    struct name_prefix own = name_prefix_of_uid(traffic->annotations->service->uid);
    if (allow && text_is(name_prefix_of_name(allow->name).text, own.text)) {
        explain_older_rule(traffic, want, allow);
    } else if (allow || deny) {
        explain_foreign_rule(traffic, want, allow ? allow : deny);
        /* Without a rule of the controller's, that change alone would leave nobody admitted. */
        if (!traffic->misdirected && !managed_allow_rule(traffic))
            want->fix = fix_then(traffic->arena, fix_reconcile(traffic->arena), want->fix);
    } else if (traffic->misdirected) {
        explain_misdirected(traffic, want);
    } else {
        explain_managed_rules(traffic, want);
    }
}

void azure_explain_absent_deny_all(const struct traffic *traffic, struct field *want)
{
    struct arena *arena = traffic->arena;
    if (traffic->misdirected) {
        explain_misdirected(traffic, want);
        return;
    }
    if (traffic->flow.to_node)
        want->warning = "with floating IP off, the deny-all rule closes every port of the Nodes, "
                        "also to health probes and to other Services";
    const char *others = neighbours(traffic, WITHOUT_DENY_ALL);
    const char *open = neighbours(traffic, WITHOUT_ALLOW_RULE);
    /* Once the annotation is right, the controller writes the rule. */
    if (open && want->annotation->problem != PROBLEM_NONE)
        want->warning = arena_printf(
            arena, "%s, so it shuts out %s",
            text_first(want->warning, "the deny-all rule covers every port of the address"), open);
    want->enforced = false;
    want->candidate =
        "the controller removed the deny-all rule for another Service that had the same address";
    want->reconcile_ends_candidate = true;
    if (!others || want->annotation->problem != PROBLEM_NONE)
        return;
    want->cause = arena_printf(arena,
                               "the controller has one deny-all rule for %s, and removes it "
                               "whenever it reconciles %s, which shares that and has no deny-all",
                               destination_name(traffic), others);
    if (traffic->flow.to_node)
        want->fix = fix_warn(
            arena,
            fix_edit(arena, "remove " KEY_NO_FLOATING_IP
                            ", so that the rule names this Service's address and not the Nodes"),
            "connections are reset, and a public Service cannot then have a Private Link Service");
    else if (open)
        want->fix = fix_or(arena,
                           fix_text(arena,
                                    "on %s, set spec.loadBalancerSourceRanges (0.0.0.0/0 keeps it "
                                    "open) together with " KEY_DENY_ALL
                                    ": \"true\". Do not reconcile this Service before that, as the "
                                    "rule would shut out %s",
                                    others, open),
                           "give one of the Services an address of its own");
    else
        want->fix = fix_then(arena,
                             fix_warn(arena, fix_reconcile(arena),
                                      "the rule covers every port of the address, so %s then "
                                      "admits only its own source ranges",
                                      others),
                             fix_text(arena,
                                      "to keep the rule, give %s source ranges and " KEY_DENY_ALL
                                      " too, or an address of its own",
                                      others));
}

void azure_explain_shut_out(const struct traffic *traffic, struct field *want)
{
    struct arena *arena = traffic->arena;
    const struct security_rule *rule = traffic->access.denies_network;
    if (!security_rule_is_managed(rule)) {
        explain_foreign_rule(traffic, want, rule);
        return;
    }
    /* Its own empty annotation asked for the rule, and has the cause and the fix. */
    if (azure_drops_a_range(traffic->annotations->service)) {
        want->annotation = traffic->requested->annotation;
        return;
    }
    const char *owners = neighbours(traffic, WITH_DENY_ALL);
    want->cause = arena_printf(
        arena,
        "%s covers every port of %s, and an internal Service without source ranges gets no allow "
        "rule. %s",
        describe(traffic, rule), destination_name(traffic),
        owners ? arena_printf(arena, "The controller writes it for %s, which has " DENY_ALL_REASONS,
                              owners)
               : "No other Service is known to ask for it");
    if (traffic->misdirected || (owners && traffic->flow.to_node)) {
        want->fix =
            fix_text(arena,
                     "add a rule of your own, ahead of that one, that allows VirtualNetwork and "
                     "AzureLoadBalancer to port %d; or turn floating IP on for the Service that "
                     "has deny-all, and take the Nodes out of the rule",
                     traffic->flow.port);
    } else if (owners) {
        /* A plain reconcile would remove the neighbour's rule. With these two it writes both. */
        const char *everyone =
            traffic->annotations->service->ipv6 ? "[\"0.0.0.0/0\",\"::/0\"]" : "[\"0.0.0.0/0\"]";
        want->fix =
            fix_or(arena,
                   fix_then(arena, fix_set_field(arena, "loadBalancerSourceRanges", everyone),
                            fix_set_annotation(arena, KEY_DENY_ALL, "true")),
                   "give one of the Services an address of its own");
    } else {
        want->fix = fix_reconcile(arena);
    }
}
