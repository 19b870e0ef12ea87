#include "aws/observed/sources.h"

#include "aws/observed/fields.h"
#include "lbdrift/memory.h"

#define NETWORK_PATH CHECK_BIT(CHECK_NETWORK_PATH)

static int family_of(const struct pool *pool)
{
    return pool->group && pool->group->ipv6 ? 6 : 4;
}

const char *aws_everyone(const struct pool *pool)
{
    return family_of(pool) == 6 ? EVERY_IPV6 : EVERY_IPV4;
}

static void add_own_family(struct arena *arena, const struct pool *pool, struct strings cidrs,
                           struct strings *list)
{
    for (unsigned i = 0; i < cidrs.count; i++)
        if (range_family(cidrs.items[i]) == family_of(pool))
            strings_add(arena, list, cidrs.items[i]);
}

static struct strings asked_ranges(const struct judge *judge)
{
    struct strings in_spec = judge->service->source_ranges;

    return text_split(judge->arena,
                      in_spec.count ? strings_join(judge->arena, in_spec, ",")
                                    : aws_asked(judge, RANGES_KEY),
                      ",");
}

struct strings aws_asked_cidrs(const struct judge *judge, const struct pool *pool)
{
    struct strings cidrs = {0};

    add_own_family(judge->arena, pool, asked_ranges(judge), &cidrs);
    return cidrs;
}

bool aws_limits_clients(const struct judge *judge)
{
    struct strings asked = asked_ranges(judge);

    if (asked.count)
        return !strings_have(asked, EVERY_IPV4);
    return annotations_requested(judge->comparison->annotations, RANGES_KEY).unclear ||
           aws_asked(judge, KEY("security-group-prefix-lists"));
}

enum client_address aws_client_address(const struct judge *judge, const struct pool *pool, bool udp,
                                       bool may_read)
{
    if (!pool->group)
        return CLIENT_ADDRESS_HIDDEN;
    /* The NLB translates for clients of the other family. */
    if (judge->balancer->dual_stack && asked_ranges(judge).count &&
        !aws_asked_cidrs(judge, pool).count)
        return CLIENT_ADDRESS_HIDDEN;
    if (udp || pool->udp)
        return CLIENT_ADDRESS_KEPT;

    const struct pairs *attributes = &pool->group->attributes;

    if (!aws_was_read(judge->details, DETAIL_TARGET_GROUP_ATTRIBUTES))
        attributes =
            may_read ? aws_find(judge, RESOURCE_ATTRIBUTES, pool->arn, NETWORK_PATH) : NULL;
    if (!attributes)
        return CLIENT_ADDRESS_UNKNOWN;

    const char *kept = pairs_get(*attributes, ATTRIBUTE_CLIENT_IP);

    return (kept ? text_is(kept, "true") : !pool->by_address) ? CLIENT_ADDRESS_KEPT
                                                              : CLIENT_ADDRESS_HIDDEN;
}

struct strings aws_subnet_cidrs(const struct judge *judge, const struct pool *pool)
{
    struct strings ids = judge->balancer->subnets, cidrs = {0};
    bool complete = true;

    for (unsigned i = 0; i < ids.count; i++) {
        const struct subnet *subnet = aws_find(judge, RESOURCE_SUBNET, ids.items[i], NETWORK_PATH);

        complete &= subnet && subnet->cidrs.count;
        if (subnet)
            add_own_family(judge->arena, pool, subnet->cidrs, &cidrs);
    }
    return complete ? cidrs : (struct strings){0};
}

bool aws_admits_balancer(const struct judge *judge, const struct pool *pool,
                         struct strings admitted)
{
    struct peer balancer = {judge->balancer->groups};
    struct strings cidrs = {0};

    if (strings_have(admitted, aws_everyone(pool)) ||
        aws_may_admit(pool->scratch, admitted, balancer))
        return true;
    add_own_family(pool->scratch, pool, admitted, &cidrs);
    if (!cidrs.count)
        return false;
    balancer.addresses = ranges_parse(pool->scratch, aws_subnet_cidrs(judge, pool), NULL);
    return !balancer.addresses.count || aws_may_admit(pool->scratch, admitted, balancer);
}

static struct ranges client_addresses(const struct judge *judge, const struct pool *pool, bool udp)
{
    static const char *private_cidrs[] = {"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16",
                                          "100.64.0.0/10", "198.18.0.0/15"};
    struct arena *arena = pool->scratch;
    struct strings cidrs = {0};

    add_own_family(arena, pool, asked_ranges(judge), &cidrs);
    if (!cidrs.count || aws_asked(judge, KEY("security-group-prefix-lists")))
        strings_add(arena, &cidrs, aws_everyone(pool));
    /* The load balancer's own groups may let in others than the Service names. */
    add_own_family(arena, pool,
                   aws_admitted(arena, judge->details->groups, INBOUND, udp, pool->listener->port),
                   &cidrs);

    struct ranges clients = ranges_parse(arena, cidrs, NULL);

    if (judge->balancer->internal || !strings_have(cidrs, EVERY_IPV4))
        return clients;
    /* No client of a public load balancer has a private address, so a rule for the VPC, such as the
     * probes', admits none of them. */
    return ranges_minus(
        arena, clients,
        ranges_parse(arena, (struct strings){private_cidrs, COUNT_OF(private_cidrs)}, NULL));
}

bool aws_admits_clients(const struct judge *judge, const struct pool *pool, bool udp,
                        struct strings admitted)
{
    enum client_address address = aws_client_address(judge, pool, udp, false);

    if (address == CLIENT_ADDRESS_HIDDEN)
        return aws_admits_balancer(judge, pool, admitted);

    /* A rule that names the NLB's group admits all that comes through it. */
    struct peer clients = {judge->balancer->groups, client_addresses(judge, pool, udp)};
    bool if_kept = aws_may_admit(pool->scratch, admitted, clients);

    if (address == CLIENT_ADDRESS_KEPT)
        return if_kept;

    bool if_hidden = aws_admits_balancer(judge, pool, admitted);

    if (if_kept == if_hidden)
        return if_kept;
    address = aws_client_address(judge, pool, udp, true);
    return address == CLIENT_ADDRESS_UNKNOWN ||
           (address == CLIENT_ADDRESS_KEPT ? if_kept : if_hidden);
}
