/* Words what blocks a Service's packets, and what ends that. */
#include "azure/observed/judge.h"
#include "azure/observed/neighbours.h"

enum { FIRST_PRIORITY = 100, MOST_SOURCES_IN_COMMAND = 20 };

static bool is_taken(const struct judge *judge, const struct nsg *nsg, int priority)
{
    for (unsigned i = 0; i < nsg->rules.count; i++)
        if (nsg->rules.items[i]->priority == priority)
            return true;
    const char *text = arena_printf(judge->scratch, "%d", priority);
    for (unsigned i = 0; i < judge->priorities.count; i++)
        if (text_is(judge->priorities.items[i].value, text))
            return true;
    return false;
}

/* A free priority ahead of the blocking rule, or NULL. It stays behind every other Deny of these
 * clients, which may be a block list. The name picks it, so that the fixes of two Services seldom
 * take the same. */
static const char *free_priority(struct judge *judge, const struct block *block, const char *name)
{
    const char *key =
        arena_printf(judge->scratch, "%s/%s/%s", block->nsg->id.name, block->rule->name, name);
    if (pairs_get(judge->priorities, key))
        return pairs_get(judge->priorities, key);
    int first = FIRST_PRIORITY;
    int end =
        block->rule->priority > LAST_NSG_PRIORITY ? LAST_NSG_PRIORITY + 1 : block->rule->priority;
    for (unsigned i = 0; !block->of_probes && i < block->nsg->rules.count; i++) {
        const struct security_rule *rule = block->nsg->rules.items[i];
        if (!rule->allows && rule->priority < end &&
            azure_rule_may_apply(judge->scratch, rule, block->flow, block->sources))
            first = rule->priority + 1;
    }
    unsigned hash = 0, count = end > first ? (unsigned)(end - first) : 0;
    for (const char *at = name; *at; at++)
        hash = (hash * 31 + (unsigned char)*at) % 1000003;
    for (unsigned i = 0; i < count; i++) {
        int priority = first + (int)((hash + i) % count);
        if (is_taken(judge, block->nsg, priority))
            continue;
        pairs_add(judge->scratch, &judge->priorities, key,
                  arena_printf(judge->scratch, "%d", priority));
        return pairs_get(judge->priorities, key);
    }
    return NULL;
}

struct allowance {
    const char *name, *protocol, *port;
    struct strings sources, destinations;
};

static void add_words(struct arena *scratch, struct buffer *command, const char *flag,
                      struct strings words)
{
    buffer_printf(command, " %s", flag);
    for (unsigned i = 0; i < words.count; i++)
        buffer_printf(command, " %s", text_shell_word(scratch, words.items[i]));
}

static struct fix fix_allow(struct judge *judge, const struct block *block, const char *whom,
                            struct allowance allowance)
{
    struct arena *arena = judge->arena, *scratch = judge->scratch;
    struct resource_id id = block->nsg->id;
    const char *text =
        arena_printf(arena, "in the security group %s, allow %s ahead of the rule %s", id.name,
                     whom, block->rule->name);
    const char *priority = free_priority(judge, block, allowance.name);
    if (!priority || !allowance.sources.count ||
        allowance.sources.count > MOST_SOURCES_IN_COMMAND || !allowance.destinations.count)
        return fix_text(arena, "%s", text);
    struct buffer command = {0};
    buffer_printf(&command,
                  "az network nsg rule create --subscription %s --resource-group %s --nsg-name %s "
                  "--name %s --priority %s --direction Inbound --access Allow --protocol %s "
                  "--destination-port-ranges %s",
                  text_shell_word(scratch, id.subscription), text_shell_word(scratch, id.group),
                  text_shell_word(scratch, id.name), text_shell_word(scratch, allowance.name),
                  priority, text_shell_word(scratch, allowance.protocol),
                  text_shell_word(scratch, allowance.port));
    add_words(scratch, &command, "--source-address-prefixes", allowance.sources);
    add_words(scratch, &command, "--destination-address-prefixes", allowance.destinations);
    return fix_command(arena, text, buffer_finish(&command, arena));
}

static struct strings one_word(struct arena *arena, const char *word)
{
    struct strings words = {0};
    strings_add(arena, &words, word);
    return words;
}

static struct diagnosis explain_probes(struct judge *judge, const struct block *block)
{
    struct arena *arena = judge->arena, *scratch = judge->scratch;
    struct fix fix = fix_allow(judge, block, "Azure's health probes",
                               (struct allowance){"allow-load-balancer-probes", "Tcp", "*",
                                                  one_word(scratch, "AzureLoadBalancer"),
                                                  one_word(scratch, "*")});
    if (!security_rule_is_managed(block->rule))
        return (struct diagnosis){"that rule comes before Azure's default rule for "
                                  "AzureLoadBalancer, and no earlier one admits the probes",
                                  fix};
    const char *owners = azure_services_that_close_nodes(scratch, judge->survey->search->inventory);
    return (struct diagnosis){
        arena_printf(arena,
                     "the controller writes that rule for a Service with " DENY_ALL_REASONS
                     "%s%s. With floating IP off it names every port of the Nodes, so it stops "
                     "the probes of all Services",
                     owners ? ", here " : "", text_first(owners, "")),
        fix_warn(arena, fix,
                 "the deny-all rule goes on closing the Nodes' other ports, also to the "
                 "virtual network")};
}

static struct strings of_family(struct arena *arena, struct ranges ranges, int family)
{
    return ranges_to_cidrs(arena, ranges_common(arena, ranges, azure_all_addresses(arena, family)));
}

/* None if one rule cannot name them: it takes either ranges or a single tag. */
static struct strings client_sources(const struct judge *judge, const struct block *block)
{
    struct arena *scratch = judge->scratch;
    struct requested_sources requested =
        azure_requested_sources(scratch, judge->comparison->annotations);
    struct strings ranges = of_family(scratch, requested.ranges, block->flow.family);
    if (requested.annotation && !requested.annotation->meant)
        return (struct strings){0};
    if (azure_allows_everyone(scratch, &requested, block->flow.family))
        return one_word(scratch, block->flow.internal ? "VirtualNetwork" : "Internet");
    if (!requested.tags.count)
        return ranges;
    return requested.tags.count == 1 && !ranges.count ? requested.tags : (struct strings){0};
}

static const char *why_clients_are_blocked(const struct judge *judge, const struct block *block)
{
    if (block->nsg->belongs_to_cluster &&
        azure_enabled(judge->comparison->annotations, KEY_NO_NSG_RULE))
        return "with " KEY_NO_NSG_RULE " the controller writes no rule for this Service, and no "
               "other rule admits its clients";
    return arena_printf(
        judge->arena,
        "packets must pass the security groups of both the subnet and the interface, and the "
        "controller writes its rules only to the cluster's own. %s",
        block->flow.to_node ? "Floating IP is off, so a rule must name the Nodes and the node port"
                            : "Floating IP is on, so a rule must name the frontend's address and "
                              "port, and not the Nodes");
}

static struct diagnosis explain_clients(struct judge *judge, const struct lane *lane,
                                        const struct block *block)
{
    static const char *const protocols[] = {
        [PROTOCOL_TCP] = "Tcp", [PROTOCOL_UDP] = "Udp", [PROTOCOL_ALL] = "*"};
    struct arena *arena = judge->arena, *scratch = judge->scratch;
    struct flow flow = block->flow;
    const char *port = arena_printf(scratch, "%d", flow.port);
    /* `create` overwrites a rule of the same name, so the name is this Service's, port's and
     * subnet's. */
    const char *name = arena_printf(
        scratch, "allow-%.13s-%s-%s-v%d%s%.40s", name_prefix_of_uid(judge->service->uid).text,
        flow.protocol == PROTOCOL_ALL ? "any" : protocols[flow.protocol], port, flow.family,
        flow.to_node ? "-" : "", flow.to_node ? block->site->subnet->name : "");
    struct fix fix =
        fix_allow(judge, block, arena_printf(scratch, "the Service's clients to port %s", port),
                  (struct allowance){
                      name, protocols[flow.protocol], port, client_sources(judge, block),
                      flow.to_node ? of_family(scratch, block->site->subnet->prefixes, flow.family)
                                   : one_word(scratch, lane->matched->address)});
    return (struct diagnosis){why_clients_are_blocked(judge, block),
                              fix_warn(arena, fix,
                                       "this opens the port to all whom the Service allows, and "
                                       "the group's owner may have closed it on purpose")};
}

static void report_rule(struct judge *judge, const struct lane *lane, const struct block *block)
{
    struct arena *arena = judge->arena;
    const char *whom = block->of_probes ? "health probes" : "clients";
    const char *nsg = block->nsg->id.name;
    const char *flow = arena_printf(judge->scratch, "%s to port %d of %s", whom, block->flow.port,
                                    block->flow.to_node ? "the Nodes" : lane->matched->address);
    struct diagnosis diagnosis =
        block->of_probes ? explain_probes(judge, block) : explain_clients(judge, lane, block);
    judge_report(
        judge,
        (struct traffic_fault){
            .severity = SEVERITY_CRITICAL,
            .hop = HOP_NODE_FIREWALL,
            .expected = arena_printf(arena, "%s: %s reach the Nodes", lane->scope, whom),
            .actual = block->rule->priority > LAST_NSG_PRIORITY
                          ? arena_printf(arena,
                                         "%s: no rule of the security group %s admits %s in subnet "
                                         "%s, so %s stops them",
                                         lane->scope, nsg, flow, block->site->subnet->name,
                                         block->rule->name)
                          : arena_printf(arena,
                                         "%s: the rule %s (priority %d) of the security group %s "
                                         "denies %s in subnet %s",
                                         lane->scope, block->rule->name, block->rule->priority, nsg,
                                         flow, block->site->subnet->name),
            .cause = diagnosis.cause,
            .fix = diagnosis.fix,
            .items = judge_item(judge,
                                arena_printf(judge->scratch, "%s %s %s %s", lane->scope, nsg, flow,
                                             block->flow.to_node && !block->of_probes
                                                 ? block->site->subnet->name
                                                 : ""),
                                0),
            .shared_by = arena_printf(arena, "security group %s", nsg)});
}

/* Each way out changes who is filtered or which address clients use, so a person must choose. */
static struct diagnosis explain_route(struct judge *judge, const struct block *block)
{
    struct arena *arena = judge->arena;
    struct fix look =
        fix_command(arena, "look at the routes",
                    arena_printf(arena, "az network route-table show --ids %s",
                                 resource_id_shell_word(judge->scratch, block->table->id)));
    struct fix routes = fix_warn(
        arena, fix_text(arena, "add routes with the next hop Internet for the clients' ranges"),
        "all the subnet's traffic to them then goes straight to the internet");
    if (!text_is_nocase(block->route->next_hop_type, "VirtualAppliance"))
        return (struct diagnosis){"requests come in through the public load balancer, and replies "
                                  "follow the default route, which does not lead back to the "
                                  "clients. Probes do not take that route",
                                  fix_then(arena, look, routes)};
    struct fix forward = fix_warn(
        arena,
        fix_text(arena, "let clients in through the firewall: forward its public address to the "
                        "Service's by DNAT, and add a route for the firewall's address with the "
                        "next hop Internet"),
        "clients must then use the firewall's address, and the Service sees the firewall as their "
        "source");
    return (struct diagnosis){
        "requests come in through the public load balancer, and replies follow the default route, "
        "where a firewall drops them, as it has not seen the request. Probes do not take that "
        "route",
        fix_or_steps(arena, fix_then(arena, look, forward), "to go past the firewall", routes)};
}

static void report_route(struct judge *judge, const struct lane *lane, const struct block *block)
{
    struct arena *arena = judge->arena;
    const struct route *route = block->route;
    const char *table = arena_printf(arena, "route table %s", block->table->id.name);
    struct diagnosis diagnosis = explain_route(judge, block);
    judge_report(
        judge,
        (struct traffic_fault){
            .severity = SEVERITY_CRITICAL,
            .hop = HOP_ADDRESS,
            .expected = "replies go straight back to the internet",
            .actual = arena_printf(
                arena, "the route %s of the %s sends replies from subnet %s to the next hop %s%s%s",
                route->name, table, block->site->subnet->name, route->next_hop_type,
                route->next_hop ? " " : "", route->next_hop ? route->next_hop : ""),
            .cause = diagnosis.cause,
            .fix = diagnosis.fix,
            .items = judge_item(
                judge, arena_printf(judge->scratch, "%s IPv%d", table, lane->matched->family), 0),
            .shared_by = table});
}

void azure_report_block(struct judge *judge, const struct lane *lane, const struct block *block)
{
    if (block->route)
        report_route(judge, lane, block);
    else
        report_rule(judge, lane, block);
}
