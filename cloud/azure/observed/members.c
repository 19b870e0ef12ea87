#include "azure/observed/members.h"

#include <stdlib.h>
#include <string.h>

#define AZURE_SCHEME "azure://"

bool azure_node_instance(struct arena *arena, const struct node *node, struct resource_id *id)
{
    long number;
    *id = (struct resource_id){ARM_SCALE_SET};
    return text_starts_nocase(node->provider_id, AZURE_SCHEME) &&
           resource_id_parse_part(arena, node->provider_id + strlen(AZURE_SCHEME), id) &&
           text_to_long(id->part, &number);
}

const char *azure_node_address(const struct node *node, int family)
{
    for (unsigned i = 0; i < node->addresses.count; i++)
        if (range_family(node->addresses.items[i]) == family)
            return node->addresses.items[i];
    return NULL;
}

static int by_text(const void *text, const void *item)
{
    return strcmp(text, *(const char *const *)item);
}

static bool sorted_has(struct strings list, const char *text)
{
    return list.count && bsearch(text, list.items, list.count, sizeof *list.items, by_text);
}

enum membership azure_membership(struct arena *scratch, const struct pool *pool,
                                 const struct node *node, int family)
{
    for (unsigned i = 0; pool->addresses.count && i < node->addresses.count; i++)
        if (range_family(node->addresses.items[i]) == family &&
            sorted_has(pool->addresses, address_canonical(scratch, node->addresses.items[i])))
            return MEMBER_YES;
    if (!pool->instances.count && !pool->interfaces)
        return MEMBER_NO;
    struct resource_id instance;
    if (!azure_node_instance(scratch, node, &instance))
        return MEMBER_UNKNOWN;
    if (sorted_has(pool->instances, resource_id_key(scratch, instance)))
        return MEMBER_YES;
    return pool->instances.count ? MEMBER_NO : MEMBER_UNKNOWN;
}

bool azure_node_is_excluded(const struct azure_settings *settings, const struct node *node)
{
    /* These count with any value. */
    static const char *const labels[] = {
        EXCLUSION_LABEL, "alpha.service-controller.kubernetes.io/exclude-balancer",
        "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", NULL};
    for (unsigned i = 0; i < node->labels.count; i++)
        if (text_among(node->labels.items[i].key, labels))
            return true;
    const char *group = pairs_get(node->labels, "kubernetes.azure.com/resource-group");
    return !text_starts_nocase(node->provider_id, AZURE_SCHEME) ||
           (!text_empty(group) && !text_is_nocase(group, settings->group)) ||
           text_is_nocase(pairs_get(node->labels, "kubernetes.azure.com/managed"), "false") ||
           text_is(pairs_get(node->labels, "kubernetes.io/role"), "master");
}

/* Windows Server 2019 has no IPv6. A Windows Node that does not show its build may be one. */
static bool may_lack_ipv6(const struct node *node)
{
    const char *build = pairs_get(node->labels, "node.kubernetes.io/windows-build");
    if (build)
        return text_has(build, "17763");
    return text_is(pairs_get(node->labels, "kubernetes.io/os"), "windows") ||
           text_is_nocase(pairs_get(node->labels, "kubernetes.azure.com/os-sku"), "Windows2019");
}

bool azure_node_is_required(const struct azure_settings *settings, const struct backends *backends,
                            const struct node *node, int family)
{
    bool is_young = backends->grace > 0 && backends->now - node->created_at < backends->grace;
    return node->ready == NODE_READY_TRUE && !node->deleting && !is_young &&
           !pairs_get(node->taints, "ToBeDeletedByClusterAutoscaler") &&
           !azure_node_is_excluded(settings, node) && azure_node_address(node, family) &&
           !(family == 6 && may_lack_ipv6(node));
}

struct strings azure_settled_addresses(struct arena *arena, const struct azure_settings *settings,
                                       const struct backends *backends, const struct pool *pool,
                                       int family)
{
    struct strings addresses = {0}, others = {0};
    unsigned unknown = 0;
    for (unsigned i = 0; backends && pool && i < backends->nodes.count; i++) {
        const struct node *node = backends->nodes.items[i];
        if (!azure_node_is_required(settings, backends, node, family))
            continue;
        enum membership membership = azure_membership(arena, pool, node, family);
        unknown += membership == MEMBER_UNKNOWN;
        if (membership != MEMBER_NO &&
            (backends->grace <= 0 || backends->now - node->changed_at >= backends->grace))
            strings_add(arena, membership == MEMBER_YES ? &addresses : &others,
                        azure_node_address(node, family));
    }
    /* An interface does not name its machine, but the pool may have one for each such Node. */
    for (unsigned i = 0; i < others.count && unknown <= pool->interfaces; i++)
        strings_add(arena, &addresses, others.items[i]);
    return addresses;
}
