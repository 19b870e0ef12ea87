/* The check `targets`: is what the controller should have registered there, and nothing stale? */
#include "aws/observed/judge.h"

/* How many absent Nodes are looked up to find a cause. */
enum { MOST_EXPLAINED = 100 };

struct census {
    unsigned required, present; /* `present` counts any backend that is registered */
    unsigned serving, serving_present, serving_required;
    struct culprits absent, stale;
    const struct backend *unregistrable; /* an eligible Node that has no instance */
};

static bool is_shared_with_other_clusters(const struct judge *judge)
{
    struct requested requested =
        annotations_requested(judge->comparison->annotations, KEY("multi-cluster-target-group"));

    return requested.unclear || text_is(requested.value, "true");
}

/* A Node keeps no time of when it lost a label or a taint that had excluded it. So its times date
 * its absence only if the group has no trace of any target. */
static double absent_since(const struct judge *judge, const struct pool *pool,
                           const struct backend *backend)
{
    return backend->endpoint || !pool->targets->count ? aws_needed_since(judge, backend) : 0;
}

static struct census take_census(const struct judge *judge, const struct pool *pool)
{
    struct census census = {0};

    EACH_BACKEND (backend, pool) {
        census.required += aws_is_required(backend);
        census.present += backend->target != NULL;
        census.serving += backend->serves;
        census.serving_present += backend->serves && backend->target;
        census.serving_required += backend->serves && aws_is_required(backend);
        if (aws_is_required(backend) && !backend->target)
            aws_add_culprit(judge, pool, &census.absent, backend, "absent",
                            absent_since(judge, pool, backend));
        if (backend->eligible && !backend->id && judge->controller != CONTROLLER_CLOUD)
            census.unregistrable = backend;
    }
    /* The cloud controller's load balancer may also have an Auto Scaling group's instances. */
    if (judge->controller == CONTROLLER_CLOUD || is_shared_with_other_clusters(judge))
        return census;
    for (unsigned i = 0; i < pool->strangers.count; i++) {
        const struct target *target = pool->strangers.items[i];

        /* It may be a Pod that came after the endpoints were listed. */
        if (target->state == TARGET_UNSETTLED)
            continue;
        aws_add_culprit(judge, pool, &census.stale,
                        &(struct backend){target->id, .port = target->port}, "stale", 0);
    }
    return census;
}

static bool is_quic(const struct pool *pool)
{
    return pool->group && text_ends(pool->group->protocol, "QUIC");
}

/* Some may be rightly absent for reasons that lbdrift cannot see: a flag that caps the size of a
 * target group, a Pod without a QUIC server id, or a selector that cannot be read. */
static bool is_absence_certain(const struct judge *judge, const struct pool *pool,
                               const struct census *census)
{
    /* With no target left that can answer, the reason makes no difference to clients. */
    if (!census->present || (census->serving_required && !census->serving_present))
        return true;
    if (is_quic(pool) ||
        annotations_requested(judge->comparison->annotations, KEY("target-node-labels")).unclear)
        return false;
    return judge->controller == CONTROLLER_CLOUD || census->stale.count || census->unregistrable;
}

static struct diagnosis explain_untagged(const struct judge *judge, const struct pool *pool,
                                         struct strings ids)
{
    struct arena *arena = judge->arena;
    const char *cluster = aws_cluster_name(judge);
    struct strings words = {0};

    for (unsigned i = 0; i < ids.count; i++)
        strings_add(arena, &words, text_shell_word(arena, ids.items[i]));

    const char *tag = arena_printf(arena, "Key=kubernetes.io/cluster/%s,Value=owned", cluster);
    const char *command =
        arena_printf(arena, "aws ec2 create-tags --region %s --resources %s --tags %s",
                     text_shell_word(arena, judge->region), strings_join(arena, words, " "),
                     text_shell_word(arena, tag));

    return (struct diagnosis){
        arena_printf(arena,
                     "the controller passes over an instance without the tag "
                     "kubernetes.io/cluster/%s, such as %s",
                     cluster, ids.items[0]),
        fix_then(arena,
                 fix_command(arena, "tag the instances, and also whatever launches them", command),
                 aws_fix_resync(judge, pool))};
}

static struct diagnosis explain_stopped(const struct judge *judge, const struct pool *pool,
                                        const struct backend *stopped)
{
    struct arena *arena = judge->arena;

    return (struct diagnosis){
        arena_printf(arena,
                     "one likely reason is that the instance of Node %s is not running: AWS "
                     "refuses every call that would register it along with others",
                     stopped->node->name),
        fix_then(
            arena,
            fix_text(arena, "start %s, or delete its Node if it is not coming back", stopped->id),
            aws_fix_resync(judge, pool))};
}

/* What the absent Nodes' instances show. The cause is NULL if that is nothing. */
static struct diagnosis explain_by_instances(const struct judge *judge, const struct pool *pool)
{
    const char *cluster = aws_cluster_name(judge);
    bool by_cloud_controller = judge->controller == CONTROLLER_CLOUD;
    const struct backend *stopped = NULL;
    struct diagnosis group_choice = {0};
    struct strings untagged = {0};
    unsigned asked = 0;

    EACH_BACKEND (backend, pool) {
        bool may_be_stopped = by_cloud_controller && backend->node->ready != NODE_READY_TRUE;

        if (backend->target || !(backend->eligible || may_be_stopped) || ++asked > MOST_EXPLAINED)
            continue;

        const struct instance *instance = aws_find(judge, RESOURCE_INSTANCE, backend->id, 0);

        if (!instance || !instance->state)
            continue;
        if (by_cloud_controller && pool->group && text_starts(instance->state, "stop"))
            stopped = backend;
        else if (by_cloud_controller && backend->eligible && cluster &&
                 !strings_have(instance->clusters, cluster))
            strings_add(judge->arena, &untagged, backend->id);
        else if (!by_cloud_controller && !group_choice.cause && instance->groups.count > 1)
            group_choice = aws_explain_group_choice(
                judge, pool, aws_find_groups(judge, instance->groups, 0), backend->id);
    }
    if (untagged.count)
        return explain_untagged(judge, pool, untagged);
    return stopped ? explain_stopped(judge, pool, stopped) : group_choice;
}

static struct diagnosis explain_unregistrable(const struct judge *judge, const struct node *node)
{
    struct arena *arena = judge->arena;
    const char *exclude = arena_printf(
        arena, "kubectl label node %s node.kubernetes.io/exclude-from-external-load-balancers=true",
        text_shell_word(arena, node->name));
    struct fix fix = fix_warn(arena, fix_kubectl(arena, "leave that Node out", exclude),
                              "no load balancer will then have it as a target");

    return (struct diagnosis){
        arena_printf(arena,
                     "Node %s has no EC2 instance in spec.providerID, and one such Node stops the "
                     "controller from updating the whole target group",
                     node->name),
        fix_or(arena, fix, "if it is an instance, have its spec.providerID set")};
}

static struct diagnosis explain_difference(const struct judge *judge, const struct pool *pool,
                                           const struct census *census)
{
    if (census->unregistrable)
        return explain_unregistrable(judge, census->unregistrable->node);

    struct diagnosis diagnosis = {0};

    if (census->absent.count && !pool->by_address)
        diagnosis = explain_by_instances(judge, pool);
    if (diagnosis.cause)
        return diagnosis;
    if (judge->controller == CONTROLLER_CLOUD)
        diagnosis.cause =
            "the controller may be failing or stopped, or the instance was deregistered in the "
            "cloud; it also does not notice when a Node's labels, taints or readiness change";
    else if (is_quic(pool) && !census->stale.count)
        diagnosis.cause = "the Pods may lack a QUIC server id, without which the controller skips "
                          "them, or it may be stopped or failing on the TargetGroupBinding";
    else
        diagnosis.cause = "the controller may be stopped or failing on the TargetGroupBinding, or "
                          "the targets were changed in the cloud";
    diagnosis.fix = aws_fix_resync(judge, pool);
    return diagnosis;
}

static void report(struct judge *judge, const struct pool *pool, enum severity severity,
                   const char *expected, const char *actual, struct diagnosis diagnosis,
                   struct wrong_items items)
{
    aws_add_fault(judge, (struct traffic_fault){CHECK_TARGETS, severity, HOP_TARGETS,
                                                aws_about_pool(judge, pool, expected),
                                                aws_about_pool(judge, pool, actual),
                                                diagnosis.cause, diagnosis.fix, items});
}

static void report_difference(struct judge *judge, const struct pool *pool,
                              const struct census *census)
{
    struct arena *arena = judge->arena;
    struct wrong_items items = census->absent.items;
    struct strings parts = {0};
    bool is_lost = !census->present || (census->serving_required && !census->serving_present);

    if (census->absent.count)
        strings_add(arena, &parts,
                    arena_printf(arena, "%s %s",
                                 census->present || pool->strangers.count
                                     ? "lacks"
                                     : "has no target, and so lacks",
                                 aws_culprit_names(judge, &census->absent)));
    if (census->stale.count)
        strings_add(
            arena, &parts,
            arena_printf(arena, "has the stale %s", aws_culprit_names(judge, &census->stale)));
    for (unsigned i = 0; i < census->stale.items.count; i++)
        *LIST_PUSH(arena, &items) = census->stale.items.items[i];
    report(judge, pool, is_lost ? SEVERITY_CRITICAL : SEVERITY_WARNING,
           arena_printf(arena, "%u %s%s registered", census->required,
                        pool->by_address ? "endpoint" : "Node", census->required == 1 ? "" : "s"),
           strings_join(arena, parts, ", and "), explain_difference(judge, pool, census), items);
}

static struct diagnosis explain_no_eligible_node(const struct judge *judge, const struct pool *pool,
                                                 const struct census *census)
{
    struct arena *arena = judge->arena;
    const char *selector = aws_asked(judge, KEY("target-node-labels"));
    bool has_instance = false;

    if (census->unregistrable)
        return explain_unregistrable(judge, census->unregistrable->node);
    EACH_BACKEND (backend, pool)
        has_instance |= backend->id != NULL;
    if (!has_instance)
        return (struct diagnosis){
            "no Node is an EC2 instance, and Fargate and hybrid Nodes cannot be instance targets",
            fix_or(arena, fix_text(arena, "add EC2 Nodes to the cluster"),
                   "use IP targets, which need the AWS Load Balancer Controller or Auto Mode")};
    if (selector)
        return (struct diagnosis){
            arena_printf(arena, "no Node that may be a target has the labels %s",
                         text_quote(arena, selector)),
            fix_or_steps(
                arena, fix_edit(arena, "correct " KEY("target-node-labels")),
                "to keep the selector",
                fix_then(arena, fix_text(arena, "label the Nodes"), aws_fix_resync(judge, pool)))};
    return (struct diagnosis){
        "every Node is excluded by a label or a taint, or is not ready",
        fix_text(arena,
                 "add a Node, or remove node.kubernetes.io/exclude-from-external-load-balancers "
                 "from one that should get traffic")};
}

static struct diagnosis explain_no_eligible_endpoint(const struct judge *judge,
                                                     const struct pool *pool)
{
    struct arena *arena = judge->arena;

    EACH_BACKEND (backend, pool)
        if (backend->serves && backend->endpoint->is_pod)
            return (struct diagnosis){
                arena_printf(arena, "the target group is %s, and no ready Pod has such an address",
                             pool->group->ipv6 ? "IPv6" : "IPv4"),
                fix_edit(arena, "list only the Pods' family in spec.ipFamilies")};
    return (struct diagnosis){
        "no endpoint has a targetRef to a Pod, and the controller registers no others",
        fix_or(arena, fix_edit(arena, "give the Service a selector for its Pods"),
               "for addresses that are no Pods, use instance targets")};
}

/* Under the policy Local a Node passes traffic only to its own Pods. */
static void report_pods_on_other_nodes(struct judge *judge, const struct pool *pool)
{
    struct arena *arena = judge->arena;
    struct culprits hosts = {0};

    EACH_BACKEND (backend, pool)
        if (backend->serves)
            aws_add_culprit(judge, pool, &hosts, backend, "absent", 0);

    struct diagnosis diagnosis = {
        "with externalTrafficPolicy Local a Node serves only its own Pods, and these Nodes are "
        "excluded, not selected, or not EC2 instances",
        fix_or(arena, fix_text(arena, "run the Pods on Nodes that are targets"),
               "set externalTrafficPolicy to Cluster, which hides the clients' addresses")};

    report(judge, pool, SEVERITY_CRITICAL, "a registered Node that has a ready Pod",
           arena_printf(arena, "the Pods are only on %s", aws_culprit_names(judge, &hosts)),
           diagnosis, hosts.items);
}

/* Names of target ports may differ and still mean one number, so the endpoints decide. */
static bool goes_to_other_pod_port(const struct judge *judge, const struct pool *pool,
                                   const struct service_port *second)
{
    struct endpoints endpoints = judge->comparison->backends->endpoints;

    for (unsigned i = 0; i < endpoints.count; i++) {
        const struct endpoint *endpoint = &endpoints.items[i];
        int port = endpoint_port(endpoint, second->name);
        int registered = endpoint_port(endpoint, pool->port->name);

        /* A Pod without the first port is no target, which matters only if none has it. */
        if (endpoint->ready && port && port != registered && (registered || !pool->backends.count))
            return true;
    }
    return false;
}

/* A target has one port for TCP and UDP: that of the first of the Service's two. */
static void judge_second_protocol(struct judge *judge, const struct pool *pool)
{
    const struct service_port *first = pool->port;
    struct service_ports ports = judge->service->ports;
    struct arena *arena = judge->arena;

    for (const struct service_port *second = first + 1; second < ports.items + ports.count;
         second++) {
        const char *field = pool->by_address ? "targetPort" : "nodePort";

        if (second->port != first->port)
            continue;
        if (pool->by_address ? goes_to_other_pod_port(judge, pool, second)
                             : second->node_port != first->node_port)
            report(judge, pool, SEVERITY_CRITICAL,
                   arena_printf(arena, "%s goes to its own %s", second->protocol, field),
                   arena_printf(arena, "%s goes to that of %s", second->protocol, first->protocol),
                   (struct diagnosis){
                       "one target group carries both protocols, and a target has only one port",
                       fix_edit(arena, "give both entries for port %d the same %s", first->port,
                                field)},
                   aws_one_item(judge, arena_printf(arena, "%d second protocol", first->port),
                                aws_needed_since(judge, NULL)));
    }
}

static void judge_members(struct judge *judge, const struct pool *pool)
{
    struct census census = take_census(judge, pool);

    /* A port that no ready Pod has is the application's matter. So is an absent node port. */
    if (pool->by_address ? !census.serving && !census.required : !pool->port->node_port)
        return;
    if (!census.required && !census.present) {
        report(
            judge, pool, SEVERITY_CRITICAL, "at least one target",
            pool->strangers.count ? "no target of this Service" : "no target",
            pool->by_address ? explain_no_eligible_endpoint(judge, pool)
                             : explain_no_eligible_node(judge, pool, &census),
            aws_one_item(judge, arena_printf(judge->arena, "%d empty", pool->listener->port), 0));
        return;
    }
    if (pool->local && census.serving && !census.serving_present && !census.serving_required)
        report_pods_on_other_nodes(judge, pool);
    if (!is_absence_certain(judge, pool, &census))
        census.absent = (struct culprits){0};
    if (census.absent.count || census.stale.count)
        report_difference(judge, pool, &census);
}

void aws_judge_targets(struct judge *judge, const struct pool *pool)
{
    judge_members(judge, pool);
    if (pool->tcp && pool->udp)
        judge_second_protocol(judge, pool);
}
