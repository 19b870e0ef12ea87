#include "aws/observed/blockage.h"

#include "aws/expected/syntax.h"
#include "aws/observed/fields.h"
#include "aws/observed/sources.h"

static const char *ids_of(struct arena *arena, struct security_groups groups)
{
    struct strings ids = {0};

    for (unsigned i = 0; i < groups.count; i++)
        strings_add(arena, &ids, groups.items[i]->id);
    return strings_join(arena, ids, ", ");
}

static struct strings only(struct arena *arena, const char *text)
{
    struct strings list = {0};

    strings_add(arena, &list, text);
    return list;
}

/* The one that the controller would write to. */
static const char *target_group_id(const struct judge *judge, struct security_groups groups)
{
    for (unsigned i = 0; i < groups.count; i++)
        if (strings_have(groups.items[i]->tagged_clusters, aws_cluster_name(judge)))
            return groups.items[i]->id;
    return groups.items[0]->id;
}

/* NULL if there is none. */
static const char *backend_group_id(const struct judge *judge)
{
    struct security_groups groups = judge->details->groups;

    for (unsigned i = 0; i < groups.count; i++)
        if (groups.items[i]->backend)
            return groups.items[i]->id;
    return NULL;
}

static const char *balancer_group_id(const struct judge *judge)
{
    return text_first(backend_group_id(judge), judge->balancer->groups.items[0]);
}

/* The backend group is on every load balancer of the cluster, so a rule there opens them all. */
static const char *unshared_group_id(const struct judge *judge)
{
    struct security_groups groups = judge->details->groups;

    for (unsigned i = 0; i < groups.count; i++)
        if (!groups.items[i]->backend)
            return groups.items[i]->id;
    return balancer_group_id(judge);
}

static struct fix fix_authorize(const struct judge *judge, const struct blockage *blockage,
                                const char *text, struct strings sources)
{
    if (!sources.count)
        return fix_text(judge->arena, "%s on %s %d in %s", text, blockage->udp ? "UDP" : "TCP",
                        blockage->port, target_group_id(judge, blockage->groups));
    return fix_command(judge->arena, text,
                       aws_authorize_command(judge, target_group_id(judge, blockage->groups), false,
                                             blockage->udp, blockage->port, sources));
}

static struct fix fix_admit_clients(const struct judge *judge, const struct pool *pool,
                                    const struct blockage *blockage)
{
    struct arena *arena = judge->arena;
    struct strings cidrs = aws_asked_cidrs(judge, pool);

    if (!cidrs.count && !judge->balancer->internal && !aws_limits_clients(judge))
        cidrs = only(arena, aws_everyone(pool));
    return fix_warn(arena, fix_authorize(judge, blockage, "admit the clients' ranges", cidrs),
                    "the port is then open on every member of the group");
}

/* The narrowest rules that end the blockage. */
static struct fix fix_by_hand(const struct judge *judge, const struct pool *pool,
                              const struct blockage *blockage)
{
    struct arena *arena = judge->arena;

    if (judge->balancer->groups.count)
        return fix_authorize(judge, blockage, "admit the load balancer's security group",
                             only(arena, balancer_group_id(judge)));

    bool hidden = blockage->clients &&
                  aws_client_address(judge, pool, blockage->udp, true) == CLIENT_ADDRESS_HIDDEN;
    struct fix fix = {0};

    if (blockage->probes || hidden)
        fix = fix_authorize(judge, blockage, "admit the load balancer's subnets",
                            aws_subnet_cidrs(judge, pool));
    if (hidden && aws_limits_clients(judge))
        return fix_warn(arena, fix,
                        "every client then gets in, as nothing applies the source ranges");
    if (blockage->clients && !hidden)
        return fix_then(arena, fix, fix_admit_clients(judge, pool, blockage));
    return fix;
}

static struct fix fix_keep_client_address(const struct judge *judge)
{
    struct arena *arena = judge->arena;
    struct pairs old = aws_loose_pairs(arena, aws_asked(judge, KEY("target-group-attributes")));
    struct pairs entries = {0};

    for (unsigned i = 0; i < old.count; i++)
        if (!text_is(old.items[i].key, ATTRIBUTE_CLIENT_IP))
            *LIST_PUSH(arena, &entries) = old.items[i];
    pairs_add(arena, &entries, ATTRIBUTE_CLIENT_IP, "true");
    return fix_warn(
        arena,
        fix_set_annotation(arena, KEY("target-group-attributes"), aws_loose_map(arena, entries)),
        "a Pod may then fail to reach this NLB when it is sent back to its own Node");
}

/* The cloud controller admits the source ranges, even if the Nodes never see those addresses. */
static struct diagnosis explain_hidden_clients(const struct judge *judge, const struct pool *pool,
                                               const struct blockage *blockage)
{
    return (struct diagnosis){"with " ATTRIBUTE_CLIENT_IP
                              "=false, traffic comes from the NLB's own addresses, but the "
                              "controller opens the node port only to the source ranges",
                              judge->balancer->groups.count ? fix_by_hand(judge, pool, blockage)
                                                            : fix_keep_client_address(judge)};
}

/* The cause is NULL unless the Service tells the AWS Load Balancer Controller to write no rules. */
static struct diagnosis explain_unmanaged(const struct judge *judge, const struct pool *pool,
                                          const struct blockage *blockage)
{
    struct arena *arena = judge->arena;
    const char *manages = aws_asked(judge, KEY("manage-backend-security-group-rules"));
    bool has_own_groups = judge->balancer->groups.count && aws_asked(judge, KEY("security-groups"));
    struct fix by_hand = fix_by_hand(judge, pool, blockage);

    if (text_is(manages, "false") && (has_own_groups || !judge->balancer->groups.count))
        return (struct diagnosis){
            KEY("manage-backend-security-group-rules") " is false, so the "
                                                       "controller leaves the targets' rules to "
                                                       "you",
            by_hand};
    if (!has_own_groups || manages || backend_group_id(judge))
        return (struct diagnosis){0};
    return (struct diagnosis){
        "with " KEY("security-groups") " alone, the controller writes no rule for the targets",
        fix_or_steps(arena,
                     fix_set_annotation(arena, KEY("manage-backend-security-group-rules"), "true"),
                     "to keep the rules in your own hands", by_hand)};
}

static struct diagnosis explain_inbound(const struct judge *judge, const struct pool *pool,
                                        const struct blockage *blockage)
{
    struct arena *arena = judge->arena;
    bool by_cloud_controller = judge->controller == CONTROLLER_CLOUD;
    struct diagnosis diagnosis = {0};

    if (!by_cloud_controller)
        diagnosis = explain_unmanaged(judge, pool, blockage);
    else if (pool->group && blockage->clients && !blockage->probes && aws_limits_clients(judge) &&
             aws_client_address(judge, pool, blockage->udp, true) == CLIENT_ADDRESS_HIDDEN)
        diagnosis = explain_hidden_clients(judge, pool, blockage);
    if (!diagnosis.cause)
        diagnosis = aws_explain_group_choice(judge, pool, blockage->groups,
                                             blockage->targets->names.items[0]);
    if (diagnosis.cause)
        return diagnosis;
    if (by_cloud_controller)
        return (struct diagnosis){
            "the rule may have been removed in the cloud, or along with another Service that "
            "shared it, or the controller may be set to write none",
            fix_or_steps(arena, aws_fix_resync(judge, pool),
                         "if the controller's config has DisableSecurityGroupIngress",
                         fix_by_hand(judge, pool, blockage))};
    diagnosis.cause = "the rule may have been removed in the cloud, as Terraform does to a group "
                      "with inline rules, or the controller may be failing to write it";
    diagnosis.fix = fix_by_hand(judge, pool, blockage);
    if (judge->controller == CONTROLLER_LBC)
        diagnosis.fix = fix_or_steps(arena, diagnosis.fix, "to have the controller write its rule",
                                     aws_fix_resync(judge, pool));
    return diagnosis;
}

static struct diagnosis explain_outbound(const struct judge *judge, const struct blockage *blockage)
{
    const char *command =
        aws_authorize_command(judge, unshared_group_id(judge), true, blockage->udp, blockage->port,
                              only(judge->arena, target_group_id(judge, blockage->groups)));

    return (struct diagnosis){
        "no outbound rule of the load balancer's groups leads to these targets, and the controller "
        "never writes outbound rules",
        fix_command(judge->arena, "let the load balancer reach the targets' group", command)};
}

void aws_report_blockage(struct judge *judge, const struct pool *pool,
                         const struct blockage *blockage)
{
    struct arena *arena = judge->arena;
    const char *what = !blockage->probes   ? "traffic"
                       : blockage->clients ? "traffic and probes"
                                           : "probes";
    const char *port = arena_printf(arena, "%s %d", blockage->udp ? "UDP" : "TCP", blockage->port);
    const char *groups =
        ids_of(arena, blockage->outbound ? judge->details->groups : blockage->groups);
    const char *expected = arena_printf(arena, "the load balancer's %s reach%s the targets on %s",
                                        what, blockage->probes ? "" : "es", port);
    const char *actual = arena_printf(arena, "no %s rule in %s lets %s through on %s to %s",
                                      blockage->outbound ? "outbound" : "inbound", groups, what,
                                      port, aws_culprit_names(judge, blockage->targets));
    struct diagnosis diagnosis = blockage->outbound ? explain_outbound(judge, blockage)
                                                    : explain_inbound(judge, pool, blockage);

    /* The item is the rule: it stays wrong while the targets come and go. */
    aws_add_fault(judge,
                  (struct traffic_fault){
                      CHECK_NETWORK_PATH, blockage->severity,
                      blockage->outbound ? HOP_LB_FIREWALL : HOP_NODE_FIREWALL, expected, actual,
                      diagnosis.cause, diagnosis.fix,
                      aws_one_item(judge, arena_printf(arena, "%s blocked by %s", port, groups),
                                   blockage->targets->since),
                      arena_printf(arena, "security group %s", groups)});
}
