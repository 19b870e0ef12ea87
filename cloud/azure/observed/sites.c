/* Finds the subnets that a pool's Nodes are in: by their scale sets, or else by their addresses. */
#include <string.h>

#include "azure/observed/judge.h"

#define NO_SUBNET                                                                                  \
    "no scale set that lbdrift may read shows the Nodes' subnet, so pass --cloud-config with "     \
    "vnetName and vnetResourceGroup"

struct locator {
    struct judge *judge;
    struct sites sites;
    struct nodes others;     /* in no scale set that shows a subnet */
    struct resource_id vnet; /* of a scale set */
};

static bool same_id(struct resource_id a, struct resource_id b)
{
    return text_is_nocase(a.name, b.name) && text_is_nocase(a.group, b.group);
}

static void add_to_site(struct locator *locator, struct site site, const char *address)
{
    struct arena *scratch = locator->judge->scratch;
    struct sites *sites = &locator->sites;
    unsigned at = 0;
    while (at < sites->count && !(sites->items[at].subnet == site.subnet &&
                                  sites->items[at].has_cluster_nsg == site.has_cluster_nsg &&
                                  same_id(sites->items[at].interface_nsg, site.interface_nsg)))
        at++;
    if (at == sites->count)
        *LIST_PUSH(scratch, sites) = site;
    strings_add(scratch, &sites->items[at].addresses, address);
}

static void locate_by_scale_set(struct locator *locator, const struct node *node,
                                const char *address)
{
    struct judge *judge = locator->judge;
    const struct scale_set *scale_set = NULL;
    struct resource_id id;
    if (azure_node_instance(judge->scratch, node, &id)) {
        id.part = NULL;
        if (!judge_require(judge, (struct resource_id){id.type, id.subscription, id.group}, true))
            return;
        scale_set = resource_set_record(judge->survey->network, judge->scratch, id);
    }
    if (!scale_set || !scale_set->subnet.name) {
        *LIST_PUSH(judge->scratch, &locator->others) = node;
        return;
    }
    locator->vnet = (struct resource_id){ARM_VNET, scale_set->subnet.subscription,
                                         scale_set->subnet.group, scale_set->subnet.name};
    const struct subnet *subnet = judge_record(judge, scale_set->subnet);
    if (subnet)
        add_to_site(locator, (struct site){subnet, scale_set->nsg}, address);
}

static struct resource_id find_vnet(const struct locator *locator, const struct lane *lane)
{
    const struct azure_settings *settings = locator->judge->settings;
    const char *group = text_first(settings->vnet_group, settings->group);
    if (lane->balancer->vnet.name)
        return lane->balancer->vnet;
    if (locator->vnet.name)
        return locator->vnet;
    if (arm_name_is_valid(settings->vnet) && arm_name_is_valid(group))
        return (struct resource_id){ARM_VNET, settings->subscription, group, settings->vnet};
    for (const struct resource_set *set = locator->judge->survey->search->resources; set;
         set = set->parent)
        for (unsigned i = 0; i < set->balancers.count; i++)
            if (set->balancers.items[i]->vnet.name)
                return set->balancers.items[i]->vnet;
    return locator->vnet;
}

static const struct subnet *subnet_holding(struct arena *scratch, const struct vnet *vnet,
                                           const char *address)
{
    struct ranges one = ranges_parse(scratch, (struct strings){&address, 1, 1}, NULL);
    for (unsigned i = 0; vnet && i < vnet->subnets.count; i++)
        if (ranges_common(scratch, one, vnet->subnets.items[i]->prefixes).count)
            return vnet->subnets.items[i];
    return NULL;
}

static void locate_by_address(struct locator *locator, const struct lane *lane)
{
    struct judge *judge = locator->judge;
    struct resource_id id = find_vnet(locator, lane);
    if (id.name && !judge_require(judge, id, true))
        return;
    const struct vnet *vnet =
        id.name ? resource_set_record(judge->survey->network, judge->scratch, id) : NULL;
    for (unsigned i = 0; i < locator->others.count; i++) {
        const char *address = azure_node_address(locator->others.items[i], lane->matched->family);
        const struct subnet *subnet = subnet_holding(judge->scratch, vnet, address);
        if (!subnet) {
            judge_skip(judge, NO_SUBNET);
            return;
        }
        add_to_site(locator, (struct site){subnet, .has_cluster_nsg = true}, address);
    }
}

static struct sites copy_sites(struct arena *arena, struct sites sites)
{
    struct sites copy = {0};
    for (unsigned i = 0; i < sites.count; i++) {
        struct site *site = LIST_PUSH(arena, &copy);
        size_t size = sites.items[i].addresses.count * sizeof *site->addresses.items;
        *site = sites.items[i];
        site->addresses.items = memcpy(arena_alloc(arena, size), site->addresses.items, size);
        site->addresses.capacity = site->addresses.count;
    }
    return copy;
}

struct sites azure_find_sites(struct judge *judge, const struct lane *lane)
{
    struct roster *roster = judge_roster(judge, lane);
    if (roster->sites.count)
        return roster->sites;
    struct locator locator = {judge};
    /* The first record that is lacking ends the attempt, which spares the work for all other Nodes.
     */
    for (unsigned i = 0; i < roster->members.count && !judge->incomplete && !judge->blind; i++) {
        const char *address = azure_node_address(roster->members.items[i], lane->matched->family);
        if (address)
            locate_by_scale_set(&locator, roster->members.items[i], address);
    }
    if (locator.others.count && !judge->incomplete && !judge->blind)
        locate_by_address(&locator, lane);
    if (judge->incomplete || judge->blind)
        return roster->sites;
    if (!locator.sites.count && pool_size(lane->rule->pool) > roster->stale.count)
        judge_skip(judge, "no member of the backend pool is a Node with an address of its family");
    roster->sites = copy_sites(judge->survey->arena, locator.sites);
    return roster->sites;
}
