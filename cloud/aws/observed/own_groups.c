/* The part of `network-path` about the inbound rules of the load balancer's own groups. */
#include "aws/observed/admission.h"
#include "aws/observed/fields.h"
#include "aws/observed/judge.h"

static bool admits_anyone(const struct judge *judge, bool udp, int port)
{
    struct strings sources = aws_admitted(judge->arena, judge->details->groups, INBOUND, udp, port);

    for (unsigned i = 0; i < sources.count; i++)
        if (judge->balancer->dual_stack || range_family(sources.items[i]) != 6)
            return true;
    return false;
}

static void judge_protocol(struct judge *judge, const struct pool *pool, bool udp)
{
    struct arena *arena = judge->arena;
    const char *protocol = udp ? "UDP" : "TCP";
    int port = pool->listener->port;
    const struct field *compared =
        lb_find(&judge->comparison->want, CHECK_SOURCE_RANGES, pool->scope,
                udp ? FIELD_UDP_SOURCES : FIELD_TCP_SOURCES);

    if ((compared && compared->values.count) || admits_anyone(judge, udp, port))
        return;

    const char *groups = strings_join(arena, judge->balancer->groups, ", ");

    /* Only the owner knows whom the port is for, so there is no command. */
    aws_add_fault(
        judge,
        (struct traffic_fault){
            CHECK_NETWORK_PATH, SEVERITY_CRITICAL, HOP_LB_FIREWALL,
            arena_printf(arena, "the load balancer admits clients on %s %d", protocol, port),
            arena_printf(arena, "nobody is admitted on %s %d by %s", protocol, port, groups),
            "no inbound rule of the load balancer's security groups covers the port and its "
            "address family, and the controller may leave the rules of a group that it did not "
            "make to its owner",
            fix_text(arena, "add an inbound rule for %s %d from the clients' ranges to %s%s",
                     protocol, port, judge->balancer->groups.count > 1 ? "one of " : "", groups),
            aws_one_item(judge, arena_printf(arena, "%d/%s closed", port, protocol),
                         aws_needed_since(judge, NULL)),
            arena_printf(arena, "security group %s", groups)});
}

void aws_judge_own_groups(struct judge *judge, const struct pool *pool)
{
    /* An NLB that serves only PrivateLink needs no rule, if those are not applied to it. */
    if (!aws_was_read(judge->details, DETAIL_SECURITY_GROUPS) || !judge->balancer->groups.count ||
        judge->balancer->private_link_unfiltered)
        return;
    if (pool->tcp)
        judge_protocol(judge, pool, false);
    if (pool->udp)
        judge_protocol(judge, pool, true);
}
