/* The check `network-path`: do the NSGs and routes of the Nodes let clients and probes through? */
#include "azure/observed/judge.h"

struct blocks LIST_OF(struct block);

/* One lane at one site, with the records on its way. Each may be NULL. */
struct way {
    struct judge *judge;
    const struct lane *lane;
    const struct site *site;
    const struct nsg *subnet_nsg, *interface_nsg;
    const struct route_table *table;
};

static bool is_public(const struct lane *lane)
{
    return lane->matched->frontend->ip.name;
}

static const void *record_or_none(struct judge *judge, struct resource_id id)
{
    return id.name ? judge_record(judge, id) : NULL;
}

static struct way find_way(struct judge *judge, const struct lane *lane, const struct site *site)
{
    struct way way = {judge, lane, site, record_or_none(judge, site->subnet->nsg)};
    if (!site->has_cluster_nsg)
        way.interface_nsg = record_or_none(judge, site->interface_nsg);
    else if (lane->matched->nsg)
        way.interface_nsg = lane->matched->nsg;
    else
        way.interface_nsg = record_or_none(judge, azure_nsg_id(judge->settings));
    if (way.interface_nsg == way.subnet_nsg)
        way.interface_nsg = NULL;
    if (is_public(lane))
        way.table = record_or_none(judge, site->subnet->route_table);
    return way;
}

static bool has_private_link(const struct judge *judge)
{
    return judge->match->pls || azure_enabled(judge->comparison->annotations, KEY_PLS);
}

/* Every address that one of the Service's clients may have. */
static struct ranges find_clients(const struct judge *judge, const struct lane *lane,
                                  const struct requested_sources *requested)
{
    struct arena *scratch = judge->scratch;
    int family = lane->matched->family;
    struct ranges outside = azure_public_addresses(scratch, family);
    struct ranges inside = azure_private_addresses(scratch);
    struct ranges clients = requested->ranges;
    if (is_public(lane) &&
        (requested->tags.count || !requested->compared || !requested->restricted))
        clients = outside;
    else if (is_public(lane))
        clients = ranges_common(scratch, clients, outside);
    else if (requested->tags.count || !azure_is_private_address(lane->matched->address))
        clients = ranges_union(scratch, inside, outside);
    else if (!requested->compared || azure_allows_everyone(scratch, requested, family))
        clients = inside;
    /* Private Link's clients come from its NAT addresses. */
    return has_private_link(judge) ? ranges_union(scratch, clients, inside) : clients;
}

/* Adds a block if the NSG stops `sources` at every destination of the site. */
static void try_nsg(const struct way *way, struct block block, struct ranges sources,
                    struct blocks *blocks)
{
    struct arena *scratch = way->judge->scratch;
    const char *frontend = way->lane->matched->address;
    struct strings destinations = {&frontend, 1, 1};
    block.sources = sources;
    if (block.flow.to_node)
        destinations =
            azure_nsg_distinct_destinations(scratch, block.nsg, block.flow, way->site->addresses);
    for (unsigned i = 0; i < destinations.count; i++) {
        struct arena *own = arena_new();
        block.flow.address = destinations.items[i];
        block.rule = azure_nsg_find_block(own, block.nsg, block.flow, sources);
        arena_free(own);
        if (!block.rule)
            return;
    }
    if (block.rule)
        *LIST_PUSH(scratch, blocks) = block;
}

/* An HA rule carries several of the Service's ports. */
static void try_clients(const struct way *way, struct block block, struct ranges clients,
                        struct blocks *blocks)
{
    const struct rule *rule = way->lane->rule;
    struct service_ports ports = way->judge->service->ports;
    block.flow.internal = !is_public(way->lane);
    block.flow.to_node = !rule->floating_ip;
    for (unsigned i = 0; i < ports.count; i++) {
        if (rule_for_port(way->lane->matched, &ports.items[i]) != rule)
            continue;
        block.flow.protocol = port_protocol(&ports.items[i]);
        block.flow.port =
            rule->port && block.flow.to_node ? rule->backend_port : ports.items[i].port;
        try_nsg(way, block, clients, blocks);
    }
}

static void try_firewall(const struct way *way, const struct nsg *nsg,
                         const struct requested_sources *requested, struct ranges clients,
                         struct blocks *blocks)
{
    const struct lane *lane = way->lane;
    struct block block = {way->site, nsg,
                          .flow = {.family = lane->matched->family, .lenient = true}};
    if (way->table)
        block.flow.routed = way->table->prefixes;
    /* `source-ranges` judges whom the cluster's own NSG admits. */
    if (nsg != lane->matched->nsg || !requested->compared)
        try_clients(way, block, clients, blocks);
    if (!rule_needs_probe(lane->rule))
        return;
    block.of_probes = block.flow.to_node = true;
    block.flow.protocol = PROTOCOL_TCP;
    block.flow.port = lane->rule->probe->port;
    try_nsg(way, block, azure_probe_source(way->judge->scratch, block.flow.family), blocks);
}

/* Any route to the internet may be for the firewall's own address, which forwards the clients. */
static void try_routes(const struct way *way, struct blocks *blocks)
{
    const struct route_table *table = way->table;
    if (!table || table->has_internet_route || way->lane->matched->frontend->has_gateway ||
        has_private_link(way->judge))
        return;
    const struct route *route =
        way->lane->matched->family == 4 ? &table->default_ipv4 : &table->default_ipv6;
    if (text_is_nocase(route->next_hop_type, "VirtualAppliance") ||
        text_is_nocase(route->next_hop_type, "VirtualNetworkGateway") ||
        text_is_nocase(route->next_hop_type, "None"))
        *LIST_PUSH(way->judge->scratch, blocks) =
            (struct block){way->site, .table = table, .route = route};
}

static void try_way(const struct way *way, const struct requested_sources *requested,
                    struct ranges clients, struct blocks *blocks)
{
    struct judge *judge = way->judge;
    struct strings *names = &judge->comparison->have.traffic.node_firewalls;
    const struct nsg *nsgs[] = {way->subnet_nsg, way->interface_nsg};
    for (unsigned i = 0; i < 2; i++) {
        if (!nsgs[i])
            continue;
        if (!strings_have(*names, nsgs[i]->id.name))
            strings_add(judge->arena, names, arena_strdup(judge->arena, nsgs[i]->id.name));
        judge_note_update(judge, nsgs[i]->updating, arm_collection(ARM_NSG), nsgs[i]->id.name);
        try_firewall(way, nsgs[i], requested, clients, blocks);
    }
    judge_note_update(judge, way->site->subnet->updating, "subnets", way->site->subnet->name);
    if (way->table)
        judge_note_update(judge, way->table->updating, arm_collection(ARM_ROUTE_TABLE),
                          way->table->id.name);
    try_routes(way, blocks);
}

static struct sites sites_of(struct judge *judge, const struct lane *lane)
{
    if (!lane->matched->address && judge->match->unread[ARM_PUBLIC_IP])
        judge_lacks(judge, judge->match->unread[ARM_PUBLIC_IP]);
    return lane->rule->pool && range_family(lane->matched->address) ? azure_find_sites(judge, lane)
                                                                    : (struct sites){0};
}

/* Node pools may differ on purpose, so a lane is at fault only if it is blocked at every site. */
static void judge_lane(struct judge *judge, const struct lane *lane,
                       const struct requested_sources *requested)
{
    struct sites sites = sites_of(judge, lane);
    struct ranges clients = sites.count ? find_clients(judge, lane, requested) : (struct ranges){0};
    struct blocks blocks = {0};
    bool all_blocked = true;
    for (unsigned i = 0; i < sites.count; i++) {
        struct way way = find_way(judge, lane, &sites.items[i]);
        unsigned before = blocks.count;
        try_way(&way, requested, clients, &blocks);
        all_blocked &= blocks.count > before;
    }
    for (unsigned i = 0; all_blocked && i < blocks.count; i++)
        azure_report_block(judge, lane, &blocks.items[i]);
}

void azure_judge_path(struct judge *judge)
{
    for (unsigned i = 0; i < judge->lanes.count; i++) {
        struct sites sites = sites_of(judge, &judge->lanes.items[i]);
        for (unsigned j = 0; j < sites.count; j++)
            find_way(judge, &judge->lanes.items[i], &sites.items[j]);
    }
    if (judge->incomplete || judge->blind)
        return;
    struct requested_sources requested =
        azure_requested_sources(judge->scratch, judge->comparison->annotations);
    for (unsigned i = 0; i < judge->lanes.count; i++)
        judge_lane(judge, &judge->lanes.items[i], &requested);
}
