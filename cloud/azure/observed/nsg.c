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

static bool is_frontend_address(struct arena *arena, const struct resource_set *resources,
                                const char *address)
{
    const struct public_ip *ip = resource_set_get(resources, INDEX_IP_BY_ADDRESS, address);
    return resource_set_get(resources, INDEX_FRONTEND_BY_ADDRESS, address) ||
           (ip &&
            resource_set_get(resources, INDEX_FRONTEND_BY_IP, resource_id_key(arena, ip->id)));
}

static bool contains(const char *cidr, const char *address)
{
    struct range range;
    struct range one;
    return range_parse(cidr, &range) && range_parse(address, &one) &&
           memcmp(&range.first, &one.first, sizeof one.first) <= 0 &&
           memcmp(&one.first, &range.last, sizeof one.first) <= 0;
}

static bool is_destination(struct arena *arena, const struct resource_set *resources,
                           const char *text, struct flow flow)
{
    bool is_private = flow.internal || !flow.address;
    if (means_any(text) || text_is_nocase(text, is_private ? "VirtualNetwork" : "Internet"))
        return true;
    if (flow.address)
        return contains(text, flow.address);
    /* A NIC-based backend pool lists no addresses, so any address that is not a frontend's counts
     * as a node's. */
    return range_family(text) == flow.family && !is_frontend_address(arena, resources, text);
}

static bool covers_port(const struct security_rule *rule, struct flow flow)
{
    if (rule->protocol != PROTOCOL_ALL && rule->protocol != flow.protocol)
        return false;
    for (unsigned i = 0; i < rule->ports.count; i++)
        if (rule->ports.items[i].first <= flow.port && flow.port <= rule->ports.items[i].last)
            return true;
    return false;
}

static int by_priority(const void *left, const void *right)
{
    const struct security_rule *a = *(const struct security_rule *const *)left;
    const struct security_rule *b = *(const struct security_rule *const *)right;
    return a->priority != b->priority ? a->priority - b->priority : strcmp(a->name, b->name);
}

static struct security_rules rules_for(struct arena *arena, const struct resource_set *resources,
                                       const struct nsg *nsg, struct flow flow)
{
    struct security_rules found = {0};
    const struct security_rules *naming =
        flow.address ? map_get(nsg->rules_by_address, flow.address) : NULL;
    for (unsigned i = 0; naming && i < naming->count; i++)
        if (covers_port(naming->items[i], flow))
            *LIST_PUSH(arena, &found) = naming->items[i];

    struct security_rules others = flow.address ? nsg->wide_rules : nsg->rules;
    for (unsigned i = 0; i < others.count; i++) {
        const struct security_rule *rule = others.items[i];
        unsigned destinations = covers_port(rule, flow) ? rule->destinations.count : 0;
        for (unsigned j = 0; j < destinations; j++) {
            if (is_destination(arena, resources, rule->destinations.items[j], flow)) {
                *LIST_PUSH(arena, &found) = rule;
                break;
            }
        }
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_priority);
    return found;
}

/* The sources of one rule, in one family. */
struct sources {
    struct ranges addresses;
    struct strings tags;
    bool internet; /* every address outside the virtual network, at least */
    bool network;  /* the whole virtual network */
};

static struct ranges private_addresses(struct arena *arena)
{
    const char *cidrs[] = {"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16",
                           "fc00::/7"};
    return ranges_parse(arena, (struct strings){cidrs, COUNT_OF(cidrs), COUNT_OF(cidrs)}, NULL);
}

static struct sources sources_of(struct arena *arena, const struct security_rule *rule,
                                 struct flow flow, struct ranges all)
{
    struct strings names = {0};
    struct sources sources = {
        ranges_common(arena, all, ranges_parse(arena, rule->sources, &names))};
    sources.internet = sources.network = ranges_minus(arena, all, sources.addresses).count == 0;
    for (unsigned i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (means_any(name) || text_is_nocase(name, "Internet"))
            sources.internet = true;
        else
            strings_add(arena, &sources.tags, name);
        if (means_any(name) || text_is_nocase(name, "VirtualNetwork"))
            sources.network = true;
    }
    /* Denying "Internet" does not block the private clients of an internal address. */
    if (sources.internet && flow.internal && !rule->allows && !sources.network)
        sources.addresses = ranges_minus(arena, all, private_addresses(arena));
    else if (sources.internet)
        sources.addresses = all;
    return sources;
}

struct evaluation {
    struct ranges admitted, undecided;
    struct strings admitted_tags, decided_tags;
    bool internet_decided;
    struct nsg_access result;
};

static void apply(struct arena *arena, struct evaluation *evaluation,
                  const struct security_rule *rule, struct sources sources)
{
    struct ranges decided = ranges_common(arena, evaluation->undecided, sources.addresses);
    bool decides = decided.count > 0;
    evaluation->undecided = ranges_minus(arena, evaluation->undecided, decided);
    if (rule->allows)
        evaluation->admitted = ranges_union(arena, evaluation->admitted, decided);
    for (unsigned i = 0; i < sources.tags.count; i++) {
        const char *tag = sources.tags.items[i];
        bool settled = is_inside_azure(tag) ? evaluation->result.denies_virtual_network
                                            : evaluation->internet_decided;
        if (settled || strings_have_nocase(evaluation->decided_tags, tag))
            continue;
        decides = true;
        strings_add(arena, &evaluation->decided_tags, tag);
        if (rule->allows)
            strings_add(arena, &evaluation->admitted_tags, tag);
    }
    evaluation->internet_decided = evaluation->internet_decided || sources.internet;
    if (decides && rule->allows)
        *LIST_PUSH(arena, &evaluation->result.allow_rules) = rule;
    else if (decides && !evaluation->result.first_deny)
        evaluation->result.first_deny = rule;
}

struct nsg_access azure_nsg_evaluate(struct arena *arena, const struct resource_set *resources,
                                     const struct nsg *nsg, struct flow flow)
{
    struct security_rules rules = rules_for(arena, resources, nsg, flow);
    struct ranges all = azure_all_addresses(arena, flow.family);
    struct evaluation evaluation = {.undecided = all};
    for (unsigned i = 0; i < rules.count; i++) {
        const struct security_rule *rule = rules.items[i];
        struct sources sources = sources_of(arena, rule, flow, all);
        bool denies_some = !rule->allows && ranges_minus(arena, all, sources.addresses).count > 0;
        if (!(flow.open && denies_some))
            apply(arena, &evaluation, rule, sources);
        if (!rule->allows && sources.network)
            evaluation.result.denies_virtual_network = true;
    }
    evaluation.result.sources = ranges_to_cidrs(arena, evaluation.admitted);
    if (ranges_minus(arena, all, evaluation.admitted).count > 0)
        for (unsigned i = 0; i < evaluation.admitted_tags.count; i++)
            strings_add(arena, &evaluation.result.sources, evaluation.admitted_tags.items[i]);
    return evaluation.result;
}
