/* The fixes that several traffic checks share. */
#include "aws/observed/judge.h"

/* Whether a reconcile would take a group off this classic load balancer. */
static bool would_detach_group(const struct judge *judge)
{
    const struct field *wanted =
        lb_find(&judge->comparison->want, CHECK_SECURITY_GROUPS, NULL, NULL);
    struct strings attached = judge->balancer->groups;

    for (unsigned i = 0; judge->balancer->classic && wanted && i < attached.count; i++)
        if (!strings_have(wanted->values, attached.items[i]))
            return true;
    return false;
}

static struct fix fix_safe_reconcile(const struct judge *judge)
{
    struct fix fix = fix_reconcile(judge->arena);

    if (!would_detach_group(judge))
        return fix;
    return fix_warn(judge->arena, fix,
                    "this also detaches a security group, and releases 1.36.0 and 1.36.1 of the "
                    "controller then revoke the Nodes' whole rule for all traffic, which other "
                    "load balancers and the Nodes themselves need");
}

/* A binding has the name of its target group, whose ARN ends in "targetgroup/NAME/HASH". */
static const char *binding_command(const struct judge *judge, const struct pool *pool,
                                   const char *verb, const char *rest)
{
    struct arena *arena = judge->arena;
    struct strings parts = text_split(arena, pool->arn, "/");

    return arena_printf(arena, "kubectl %s targetgroupbindings.%s -n %s %s%s", verb,
                        judge->controller == CONTROLLER_AUTO_MODE ? "eks.amazonaws.com"
                                                                  : "elbv2.k8s.aws",
                        text_shell_word(arena, judge->service->namespace),
                        text_shell_word(arena, parts.count > 1 ? parts.items[1] : pool->arn), rest);
}

struct fix aws_fix_resync(const struct judge *judge, const struct pool *pool)
{
    struct arena *arena = judge->arena;

    if (judge->controller == CONTROLLER_CLOUD)
        return fix_safe_reconcile(judge);

    struct fix fix = fix_kubectl(arena,
                                 "read the Events of the TargetGroupBinding, as its failures do "
                                 "not show on the Service",
                                 binding_command(judge, pool, "describe", ""));

    if (judge->controller == CONTROLLER_AUTO_MODE)
        return fix_then(arena, fix,
                        fix_text(arena, "add or replace a %s, which makes Auto Mode update it",
                                 pool->by_address ? "Pod of the Service" : "Node"));
    fix = fix_then(arena, fix,
                   fix_text(arena, "restart the AWS Load Balancer Controller, which empties its "
                                   "caches, and check that it runs"));
    return fix_then(
        arena, fix,
        fix_kubectl(arena, "remove the binding's checkpoint, or else the controller skips it",
                    binding_command(judge, pool, "annotate", " elbv2.k8s.aws/checkpoint-")));
}

struct diagnosis aws_explain_group_choice(const struct judge *judge, const struct pool *pool,
                                          struct security_groups groups, const char *owner)
{
    struct arena *arena = judge->arena;
    const char *cluster = aws_cluster_name(judge);
    struct strings all = {0}, tagged = {0};

    if (!cluster || groups.count < 2 || judge->controller == CONTROLLER_AUTO_MODE)
        return (struct diagnosis){0};
    for (unsigned i = 0; i < groups.count; i++) {
        strings_add(arena, &all, groups.items[i]->id);
        if (strings_have(groups.items[i]->tagged_clusters, cluster))
            strings_add(arena, &tagged, groups.items[i]->id);
    }
    if (tagged.count == 1)
        return (struct diagnosis){0};

    const char *ids = strings_join(arena, tagged.count ? tagged : all, ", ");
    struct fix retag = fix_warn(
        arena,
        fix_text(arena, "have the tag kubernetes.io/cluster/%s on exactly one of %s", cluster, ids),
        "other tools, such as Karpenter, may select groups by that tag");

    return (struct diagnosis){
        arena_printf(arena,
                     "the controller writes its rules to the one group with the tag "
                     "kubernetes.io/cluster/%s, and %s has %s: %s",
                     cluster, owner, tagged.count ? "several" : "none among its groups", ids),
        fix_then(arena, retag, aws_fix_resync(judge, pool))};
}

struct fix aws_fix_subnets(const struct judge *judge, const char *change, const char *warning)
{
    struct arena *arena = judge->arena;
    bool is_annotated = aws_asked(judge, KEY("subnets")) != NULL;
    bool by_hand = judge->controller == CONTROLLER_CLOUD && !judge->balancer->classic;
    const char *present = strings_join(arena, judge->balancer->subnets, ", ");
    struct fix fix = {0};

    if (is_annotated)
        fix = fix_edit(arena, "%s in " KEY("subnets"), change);
    else if (!by_hand)
        fix = fix_edit(arena, "set " KEY("subnets") " to the present subnets (%s), and %s", present,
                       change);
    if (by_hand)
        fix = fix_then(arena, fix,
                       fix_text(arena,
                                "run aws elbv2 set-subnets, as the controller never moves an NLB: "
                                "start from its present subnets (%s), and %s",
                                present, change));
    if (warning)
        fix = fix_warn(arena, fix, "%s", warning);
    if (aws_asked(judge, KEY("eip-allocations")) || aws_asked(judge, KEY("private-ipv4-addresses")))
        fix = fix_warn(arena, fix, "the Service must list one fixed address for each subnet");
    /* The Nodes' rules for probes name the NLB's subnets. */
    return by_hand ? fix_then(arena, fix, fix_reconcile(arena)) : fix;
}

const char *aws_authorize_command(const struct judge *judge, const char *group, bool outbound,
                                  bool udp, int port, struct strings peers)
{
    struct arena *arena = judge->arena;
    int family = range_family(peers.items[0]);
    const char *list = family == 4 ? "IpRanges" : family == 6 ? "Ipv6Ranges" : "UserIdGroupPairs";
    const char *key = family == 4 ? "CidrIp" : family == 6 ? "CidrIpv6" : "GroupId";
    struct strings items = {0};

    for (unsigned i = 0; i < peers.count; i++)
        strings_add(arena, &items, arena_printf(arena, "{%s=%s}", key, peers.items[i]));

    const char *permission =
        arena_printf(arena, "IpProtocol=%s,FromPort=%d,ToPort=%d,%s=[%s]", udp ? "udp" : "tcp",
                     port, port, list, strings_join(arena, items, ","));

    return arena_printf(
        arena, "aws ec2 authorize-security-group-%s --region %s --group-id %s --ip-permissions %s",
        outbound ? "egress" : "ingress", text_shell_word(arena, judge->region),
        text_shell_word(arena, group), text_shell_word(arena, permission));
}
