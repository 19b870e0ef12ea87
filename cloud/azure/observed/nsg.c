#include "azure/observed/nsg.h"

#include <stdlib.h>
#include <string.h>

#include "azure/expected/requested.h"
#include "lbdrift/memory.h"

static bool means_any(const char *text)
{
    return text_is(text, "*") || text_is_nocase(text, "Any");
}

static bool is_inside_azure(const char *tag)
{
    return text_is_nocase(tag, "VirtualNetwork") || text_is_nocase(tag, "AzureLoadBalancer");
}

bool azure_is_frontend_address(struct arena *arena, const struct resource_set *resources,
                               const char *address)
{
    const struct public_ip *ip = resource_set_get(resources, INDEX_IP_BY_ADDRESS, address);
    return resource_set_get(resources, INDEX_FRONTEND_BY_ADDRESS, address) ||
           (ip &&
            resource_set_get(resources, INDEX_FRONTEND_BY_IP, resource_id_key(arena, ip->id)));
}

static int order(const struct address *a, const struct address *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

static int locate(const void *address, const void *item)
{
    const struct range *range = item;
    return order(address, &range->first) < 0 ? -1 : order(address, &range->last) > 0;
}

static const struct range *range_holding(struct ranges set, const struct address *address)
{
    return set.count ? bsearch(address, set.items, set.count, sizeof *set.items, locate) : NULL;
}

bool security_rule_covers_port(const struct security_rule *rule, struct flow flow)
{
    if (rule->protocol != PROTOCOL_ALL && rule->protocol != flow.protocol)
        return false;
    for (unsigned i = 0; i < rule->ports.count; i++)
        if (rule->ports.items[i].first <= flow.port && flow.port <= rule->ports.items[i].last)
            return true;
    return false;
}

static bool is_unresolved(const char *tag)
{
    return !means_any(tag) && !is_inside_azure(tag) && !text_is_nocase(tag, "Internet");
}

static bool may_allow_destination(const struct security_rule *rule, struct flow flow)
{
    struct range destination;
    bool routed =
        range_parse(flow.address, &destination) && range_holding(flow.routed, &destination.first);
    for (unsigned i = 0; i < rule->destination_tags.count; i++)
        if (is_unresolved(rule->destination_tags.items[i]) ||
            (routed && text_is_nocase(rule->destination_tags.items[i], "VirtualNetwork")))
            return true;
    return rule->to_groups;
}

static bool has_destination_tag(const struct security_rule *rule, struct flow flow)
{
    if (flow.lenient && rule->allows && may_allow_destination(rule, flow))
        return true;
    const char *own = flow.internal || flow.to_node ? "VirtualNetwork" : "Internet";
    for (unsigned i = 0; i < rule->destination_tags.count; i++)
        if (means_any(rule->destination_tags.items[i]) ||
            text_is_nocase(rule->destination_tags.items[i], own))
            return true;
    return false;
}

/* While the Nodes' addresses are not known, any range may hold them, and any host that is no
 * frontend may be one. */
static bool may_name_a_node(struct arena *arena, const struct resource_set *resources,
                            const struct security_rule *rule, int family)
{
    /* A person who closes single hosts has not closed the cluster. */
    bool hosts_count = rule->allows || security_rule_is_managed(rule);
    struct strings hosts = {0};
    for (unsigned i = 0; i < rule->hosts.count; i++) {
        const char *host = rule->hosts.items[i];
        if (hosts_count && range_family(host) == family &&
            (family == 6 || azure_is_private_address(host)) &&
            !azure_is_frontend_address(arena, resources, host))
            return true;
        strings_add(arena, &hosts, host);
    }
    struct ranges wide = ranges_minus(arena, rule->destinations, ranges_parse(arena, hosts, NULL));
    return ranges_common(arena, wide, azure_all_addresses(arena, family)).count > 0;
}

static struct security_rules rules_for(struct arena *arena, const struct resource_set *resources,
                                       const struct nsg *nsg, struct flow flow)
{
    struct security_rules found = {0};
    struct range destination;
    bool known = range_parse(flow.address, &destination);
    for (unsigned i = 0; i < nsg->rules.count; i++) {
        const struct security_rule *rule = nsg->rules.items[i];
        if (security_rule_covers_port(rule, flow) &&
            (has_destination_tag(rule, flow) ||
             (known ? range_holding(rule->destinations, &destination.first) != NULL
                    : may_name_a_node(arena, resources, rule, flow.family))))
            *LIST_PUSH(arena, &found) = rule;
    }
    return found;
}

struct strings azure_nsg_distinct_destinations(struct arena *arena, const struct nsg *nsg,
                                               struct flow flow, struct strings addresses)
{
    struct security_rules specific = {0};
    for (unsigned i = 0; i < nsg->rules.count; i++)
        if (security_rule_covers_port(nsg->rules.items[i], flow) &&
            !has_destination_tag(nsg->rules.items[i], flow))
            *LIST_PUSH(arena, &specific) = nsg->rules.items[i];

    struct strings distinct = {0};
    struct map seen = {0};
    char *matches = arena_alloc(arena, specific.count + 1);
    for (unsigned i = 0; i < addresses.count && (specific.count || !distinct.count); i++) {
        struct range one;
        if (!range_parse(addresses.items[i], &one) || one.first.bytes[0] != flow.family)
            continue;
        for (unsigned j = 0; j < specific.count; j++)
            matches[j] = range_holding(specific.items[j]->destinations, &one.first) ? 'y' : 'n';
        if (!map_get(&seen, matches)) {
            map_intern(arena, &seen, matches);
            strings_add(arena, &distinct, addresses.items[i]);
        }
    }
    map_free(&seen);
    return distinct;
}

/* Adds 1 or -1. The carry reaches the family's byte, so the last address has a successor too. */
static struct address step(struct address address, int family, int by)
{
    for (int byte = family == 4 ? 4 : 16; byte >= 0; byte--) {
        address.bytes[byte] = (uint8_t)(address.bytes[byte] + by);
        if (address.bytes[byte] != (by > 0 ? 0 : 0xff))
            break;
    }
    return address;
}

/* Where a claim starts, or the first address after it. Claim n has the ends 2n and 2n + 1. */
struct boundary {
    struct address at;
    unsigned end;
};

static int by_address(const void *left, const void *right)
{
    return order(&((const struct boundary *)left)->at, &((const struct boundary *)right)->at);
}

/* The addresses from one boundary to the next, which all rules treat alike. */
struct cell {
    struct address first;
    const struct security_rule *rule;
    unsigned next_undecided; /* this cell, or a later one */
};

static unsigned first_undecided(struct cell *cells, unsigned at)
{
    while (cells[at].next_undecided != at) {
        cells[at].next_undecided = cells[cells[at].next_undecided].next_undecided;
        at = cells[at].next_undecided;
    }
    return at;
}

/* Cuts the address space at every end of a claim. Returns the number of cells. */
static unsigned cut_into_cells(struct arena *arena, struct decisions claims, int family,
                               struct cell *cells, unsigned *cell_of_end)
{
    unsigned ends = 2 * claims.count, count = 0;
    struct boundary *boundaries = arena_alloc(arena, ends * sizeof *boundaries);
    for (unsigned end = 0; end < ends; end++) {
        struct range range = claims.items[end / 2].sources;
        boundaries[end] =
            (struct boundary){end % 2 ? step(range.last, family, 1) : range.first, end};
    }
    qsort(boundaries, ends, sizeof *boundaries, by_address);
    for (unsigned i = 0; i < ends; i++) {
        if (!i || by_address(&boundaries[i - 1], &boundaries[i]) != 0) {
            cells[count] = (struct cell){boundaries[i].at, NULL, count};
            count++;
        }
        cell_of_end[boundaries[i].end] = count - 1;
    }
    return count;
}

/* Gives each address to the first of `claims` that holds it. Each cell is decided only once. */
static void decide(struct arena *arena, struct decisions claims, int family,
                   struct nsg_access *access)
{
    if (!claims.count)
        return;
    size_t ends = 2 * (size_t)claims.count;
    struct cell *cells = arena_alloc(arena, ends * sizeof *cells);
    unsigned *cell_of_end = arena_alloc(arena, ends * sizeof *cell_of_end);
    unsigned count = cut_into_cells(arena, claims, family, cells, cell_of_end);
    for (size_t i = 0; i < claims.count; i++) {
        for (unsigned at = first_undecided(cells, cell_of_end[2 * i]); at < cell_of_end[2 * i + 1];
             at = first_undecided(cells, at)) {
            cells[at].rule = claims.items[i].rule;
            cells[at].next_undecided = at + 1;
        }
    }
    for (unsigned at = 0; at + 1 < count; at++) {
        const struct security_rule *rule = cells[at].rule, *before = at ? cells[at - 1].rule : NULL;
        if (!rule)
            continue;
        struct range range = {cells[at].first, step(cells[at + 1].first, family, -1)};
        *LIST_PUSH(arena, &access->decisions) = (struct decision){range, rule};
        if (rule->allows && before && before->allows)
            access->admitted.items[access->admitted.count - 1].last = range.last;
        else if (rule->allows)
            *LIST_PUSH(arena, &access->admitted) = range;
    }
}

static bool holds_all(struct ranges set, struct ranges all)
{
    const struct range *range = range_holding(set, &all.items[0].first);
    return range && order(&range->last, &all.items[0].last) == 0;
}

/* The sources of one rule. */
struct sources {
    struct ranges addresses;
    bool internet; /* every address outside the virtual network, at least */
    bool network;  /* the whole virtual network */
};

static struct sources sources_of(struct arena *arena, const struct security_rule *rule,
                                 struct flow flow, struct ranges all)
{
    bool everyone = holds_all(rule->sources, all);
    struct sources sources = {rule->sources, everyone, everyone};
    for (unsigned i = 0; i < rule->source_tags.count; i++) {
        const char *tag = rule->source_tags.items[i];
        sources.internet |= means_any(tag) || text_is_nocase(tag, "Internet");
        sources.network |= means_any(tag) || text_is_nocase(tag, "VirtualNetwork");
    }
    /* Denying "Internet" does not block the private clients of an internal address. */
    if (sources.internet && flow.internal && !rule->allows && !sources.network)
        sources.addresses = ranges_minus(arena, all, azure_private_addresses(arena));
    else if (sources.internet)
        sources.addresses = all;
    return sources;
}

static void decide_tags(struct arena *arena, const struct security_rule *rule,
                        bool internet_decided, struct map *decided, struct nsg_access *access)
{
    for (unsigned i = 0; i < rule->source_tags.count; i++) {
        const char *tag = rule->source_tags.items[i];
        char *key = text_lower(arena, tag);
        bool settled = is_inside_azure(tag) ? access->denies_network != NULL : internet_decided;
        if (settled || means_any(tag) || text_is_nocase(tag, "Internet") || map_get(decided, key))
            continue;
        map_put(decided, key, key);
        if (rule->allows)
            strings_add(arena, &access->admitted_tags, tag);
    }
}

struct nsg_access azure_nsg_evaluate(struct arena *arena, const struct resource_set *resources,
                                     const struct nsg *nsg, struct flow flow)
{
    struct nsg_access access = {rules_for(arena, resources, nsg, flow)};
    struct ranges all = azure_all_addresses(arena, flow.family);
    struct decisions claims = {0};
    struct map decided_tags = {0};
    bool internet_decided = false;
    for (unsigned i = 0; i < access.rules.count; i++) {
        const struct security_rule *rule = access.rules.items[i];
        struct sources sources = sources_of(arena, rule, flow, all);
        if (!flow.open || rule->allows || holds_all(sources.addresses, all)) {
            for (unsigned j = 0; j < sources.addresses.count; j++)
                if (sources.addresses.items[j].first.bytes[0] == flow.family)
                    *LIST_PUSH(arena, &claims) =
                        (struct decision){sources.addresses.items[j], rule};
            decide_tags(arena, rule, internet_decided, &decided_tags, &access);
            if (!rule->allows && sources.internet && !internet_decided)
                access.denies_internet = rule;
            internet_decided |= sources.internet;
        }
        if (!rule->allows && sources.network && !access.denies_network)
            access.denies_network = rule;
    }
    map_free(&decided_tags);
    decide(arena, claims, flow.family, &access);
    if (holds_all(access.admitted, all))
        access.admitted_tags.count = 0;
    return access;
}

struct ranges azure_probe_source(struct arena *arena, int family)
{
    const char *address = family == 4 ? "168.63.129.16" : "fe80::1234:5678:9abc";
    return ranges_parse(arena, (struct strings){&address, 1, 1}, NULL);
}

struct ranges azure_public_addresses(struct arena *arena, int family)
{
    return ranges_minus(
        arena, azure_all_addresses(arena, family),
        ranges_union(arena, azure_private_addresses(arena), azure_probe_source(arena, family)));
}

/* The most that the tag can mean in an Allow, and the least in a Deny. */
static struct ranges addresses_of_tag(struct arena *arena, const char *tag, bool allows,
                                      struct flow flow)
{
    struct ranges all = azure_all_addresses(arena, flow.family);
    if (text_is_nocase(tag, "AzureLoadBalancer"))
        return azure_probe_source(arena, flow.family);
    if (text_is_nocase(tag, "Internet"))
        return azure_public_addresses(arena, flow.family);
    if (!text_is_nocase(tag, "VirtualNetwork"))
        return means_any(tag) || allows ? all : (struct ranges){0};
    /* Whoever has a route to a private address is in the virtual network. */
    if (allows && flow.internal)
        return all;
    struct ranges inside = ranges_minus(arena, all, azure_public_addresses(arena, flow.family));
    return allows ? ranges_union(arena, inside, flow.routed) : inside;
}

bool azure_rule_may_apply(struct arena *arena, const struct security_rule *rule, struct flow flow,
                          struct ranges sources)
{
    bool applies = rule->from_groups || ranges_common(arena, rule->sources, sources).count;
    for (unsigned i = 0; !applies && i < rule->source_tags.count; i++)
        applies =
            ranges_common(arena, addresses_of_tag(arena, rule->source_tags.items[i], true, flow),
                          sources)
                .count;
    return applies && security_rule_covers_port(rule, flow);
}

static void claim(struct arena *arena, struct decisions *claims, const struct security_rule *rule,
                  struct ranges sources, int family)
{
    for (unsigned i = 0; i < sources.count; i++)
        if (sources.items[i].first.bytes[0] == family)
            *LIST_PUSH(arena, claims) = (struct decision){sources.items[i], rule};
}

static void add_default_rules(struct arena *arena, struct security_rules *rules, struct flow flow)
{
    static const char *network = "VirtualNetwork", *probes = "AzureLoadBalancer", *any = "*";
    static const struct security_rule defaults[] = {
        {"AllowVnetInBound", .source_tags = {&network, 1, 1}, .destination_tags = {&network, 1, 1},
         .priority = 65000, .allows = true},
        {"AllowAzureLoadBalancerInBound", .source_tags = {&probes, 1, 1},
         .destination_tags = {&any, 1, 1}, .priority = 65001, .allows = true},
        {"DenyAllInBound", .source_tags = {&any, 1, 1}, .destination_tags = {&any, 1, 1},
         .priority = 65500},
    };
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        if (has_destination_tag(&defaults[i], flow))
            *LIST_PUSH(arena, rules) = &defaults[i];
}

const struct security_rule *azure_nsg_find_block(struct arena *arena, const struct nsg *nsg,
                                                 struct flow flow, struct ranges sources)
{
    /* All other addresses are claimed first, so that the remaining decisions are about `sources`.
     */
    static const struct security_rule others = {.priority = -1};
    struct ranges all = azure_all_addresses(arena, flow.family);
    struct decisions claims = {0};
    claim(arena, &claims, &others, ranges_minus(arena, all, sources), flow.family);

    struct security_rules rules = rules_for(arena, NULL, nsg, flow);
    add_default_rules(arena, &rules, flow);
    for (unsigned i = 0; i < rules.count; i++) {
        const struct security_rule *rule = rules.items[i];
        claim(arena, &claims, rule, rule->allows && rule->from_groups ? all : rule->sources,
              flow.family);
        for (unsigned j = 0; j < rule->source_tags.count; j++)
            claim(arena, &claims, rule,
                  addresses_of_tag(arena, rule->source_tags.items[j], rule->allows, flow),
                  flow.family);
    }
    struct nsg_access access = {0};
    decide(arena, claims, flow.family, &access);
    const struct security_rule *last = &others;
    for (unsigned i = 0; i < access.decisions.count; i++)
        if (access.decisions.items[i].rule->priority > last->priority)
            last = access.decisions.items[i].rule;
    return access.admitted.count || last == &others ? NULL : last;
}
