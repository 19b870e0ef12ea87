/* The check `targets`: does each rule's pool hold the Nodes that the controller must put there? */
#include <math.h>

#include "azure/observed/cluster.h"
#include "azure/observed/fields.h"
#include "azure/observed/judge.h"

enum { MOST_NAMES = 4, MOST_ITEMS = 12 };

/* One pool of one Service. */
struct audit {
    struct judge *judge;
    const struct lane *lane;
    const struct pool *pool;
    const struct roster *roster;
    const char *name; /* "backend pool P of load balancer L" */
    bool is_own, is_manual;
    bool is_lost; /* no member can serve the Service */
};

/* AKS does not show its list of load balancers, so another one with the same pool gives it away. */
static bool has_several_balancers(const struct audit *audit)
{
    const struct judge *judge = audit->judge;
    if (judge->settings->several_balancers)
        return true;
    if (!audit->pool->addresses.count)
        return false;
    const char *own = configuration_name(judge->scratch, audit->lane->balancer);
    for (const struct resource_set *set = judge->survey->search->resources; set; set = set->parent)
        for (unsigned i = 0; i < set->balancers.count; i++)
            if (strings_have_nocase(set->balancers.items[i]->pools, audit->pool->name) &&
                !text_is_nocase(configuration_name(judge->scratch, set->balancers.items[i]), own))
                return true;
    return annotations_requested(judge->comparison->annotations, KEY_CONFIGURATIONS).value ||
           (!judge->settings->balancer_names.count && !text_starts_nocase(audit->pool->name, own));
}

static const char *scale_set_key(struct arena *arena, const struct node *node)
{
    struct resource_id id;
    if (!azure_node_instance(arena, node, &id))
        return NULL;
    id.part = NULL;
    return resource_id_key(arena, id);
}

/* A basic load balancer serves one scale set, which its members show. */
static struct nodes absent_of_own_scale_set(const struct audit *audit)
{
    struct arena *scratch = audit->judge->scratch;
    struct nodes absent = {0};
    for (unsigned i = 0; audit->pool->instances.count && i < audit->roster->absent.count; i++) {
        const char *key = scale_set_key(scratch, audit->roster->absent.items[i]);
        if (key && text_starts(audit->pool->instances.items[0], arena_printf(scratch, "%s/", key)))
            *LIST_PUSH(scratch, &absent) = audit->roster->absent.items[i];
    }
    return absent;
}

/* Sets `*expected` to the number of Nodes that the pool must have, if that is known. */
static struct nodes find_absent(const struct audit *audit, int *expected)
{
    const struct judge *judge = audit->judge;
    int family = audit->lane->matched->family;
    struct nodes absent = {0};
    *expected = COUNT_UNKNOWN;
    if (audit->is_own) {
        struct nodes serving = judge_serving_nodes(judge);
        *expected = 0;
        for (unsigned i = 0; i < serving.count; i++) {
            if (!azure_node_is_required(judge->settings, judge->backends, serving.items[i], family))
                continue;
            ++*expected;
            if (azure_membership(judge->scratch, audit->pool, serving.items[i], family) ==
                MEMBER_NO)
                *LIST_PUSH(judge->scratch, &absent) = serving.items[i];
        }
        return absent;
    }
    if (audit->is_manual || has_several_balancers(audit))
        return absent;
    if (text_is(audit->lane->balancer->sku, "basic"))
        return absent_of_own_scale_set(audit);
    *expected = (int)audit->roster->required;
    return audit->roster->absent;
}

/* A Service's own pool follows its endpoints, and is filled anew when the Service moves. */
static double own_pool_changed_at(const struct audit *audit)
{
    double at = audit->is_own ? audit->judge->service->changed_at : 0;
    struct endpoints endpoints = audit->judge->backends->endpoints;
    for (unsigned i = 0; audit->is_own && i < endpoints.count; i++)
        at = fmax(at, endpoints.items[i].changed_at);
    return at;
}

static const char *some_names(struct arena *arena, struct strings names, unsigned total)
{
    names.count = names.count < MOST_NAMES ? names.count : MOST_NAMES;
    const char *text = strings_join(arena, names, ", ");
    return total > names.count ? arena_printf(arena, "%s and %u more", text, total - names.count)
                               : text;
}

static struct fix fix_members(const struct audit *audit)
{
    struct arena *arena = audit->judge->arena;
    if (audit->is_manual)
        return fix_text(arena, "add the Nodes to the pool: with "
                               "preConfiguredBackendPoolLoadBalancerTypes the controller does not");
    if (audit->pool->addresses.count || audit->is_own)
        return fix_reconcile(arena);
    return fix_then(arena, fix_reconcile(arena),
                    fix_text(arena, "if Nodes stay out, reconcile again after ten minutes, as the "
                                    "controller caches the instances; then see whether their "
                                    "scale set has failed to update"));
}

static void report(const struct audit *audit, const char *expected, const char *actual,
                   struct diagnosis diagnosis, struct wrong_items items)
{
    struct arena *arena = audit->judge->arena;
    judge_report(audit->judge,
                 (struct traffic_fault){
                     .severity = audit->is_lost ? SEVERITY_CRITICAL : SEVERITY_WARNING,
                     .hop = HOP_TARGETS,
                     .expected = expected,
                     .actual = arena_printf(arena, "the %s %s", audit->name, actual),
                     .cause = diagnosis.cause,
                     .fix = diagnosis.fix,
                     .items = items,
                     .shared_by = audit->is_own ? NULL : arena_strdup(arena, audit->name)});
}

static bool all_are_excluded(const struct audit *audit)
{
    const struct judge *judge = audit->judge;
    struct nodes nodes = audit->is_own ? judge_serving_nodes(judge) : judge->backends->nodes;
    for (unsigned i = 0; i < nodes.count; i++)
        if (!azure_node_is_excluded(judge->settings, nodes.items[i]))
            return false;
    return nodes.count > 0;
}

static struct diagnosis explain_exclusion(struct arena *arena)
{
    return (struct diagnosis){
        "every Node that could be in the pool is excluded from load "
        "balancers, and then the controller leaves it as it is",
        fix_text(arena, "run the Pods on ordinary Nodes that lack the label " EXCLUSION_LABEL)};
}

/* The controller names a pool after the cluster, or after a Local Service. */
static bool is_foreign_pool(const struct audit *audit)
{
    const char *cluster = audit->judge->survey->search->cluster_name;
    return !audit->is_own && strings_have_nocase(audit->lane->balancer->pools, cluster) &&
           !text_is_nocase(azure_cluster_of_pool(audit->judge->scratch, audit->pool->name),
                           cluster);
}

static struct diagnosis explain_members(const struct audit *audit)
{
    if (is_foreign_pool(audit))
        return (struct diagnosis){
            "the Service's rule points to another pool than the one that the controller fills",
            fix_reconcile(audit->judge->arena)};
    return (struct diagnosis){"the controller has not added the Nodes, or something took them out",
                              fix_members(audit)};
}

static void report_empty(const struct audit *audit, struct nodes absent)
{
    const struct judge *judge = audit->judge;
    struct arena *arena = judge->arena;
    struct diagnosis diagnosis = explain_members(audit);
    if (audit->is_manual)
        diagnosis.cause = "the cloud config leaves this pool to a person";
    else if (all_are_excluded(audit))
        diagnosis = explain_exclusion(arena);
    else if (judge->settings->several_balancers && !audit->is_own)
        diagnosis =
            (struct diagnosis){"each Node is on only one of the cluster's load balancers, and this "
                               "one may have been given none",
                               fix_then(arena, fix_reconcile(arena),
                                        fix_text(arena, "if it stays empty, check the nodeSelector "
                                                        "and primaryVMSet of its configuration"))};
    struct strings names = {0};
    for (unsigned i = 0; i < absent.count && i < MOST_NAMES; i++)
        strings_add(judge->scratch, &names, absent.items[i]->name);
    report(audit, "at least one Node in the backend pool",
           absent.count ? arena_printf(arena, "is empty: it lacks %s",
                                       some_names(judge->scratch, names, absent.count))
                        : "is empty",
           diagnosis,
           judge_item(judge, arena_printf(judge->scratch, "%s empty", audit->name),
                      own_pool_changed_at(audit)));
}

static void add_item(const struct audit *audit, struct wrong_items *items, const char *wrong,
                     const char *name, double since)
{
    struct arena *arena = audit->judge->arena;
    *LIST_PUSH(arena, items) =
        (struct wrong_item){arena_printf(arena, "%s %s %s", audit->pool->name, wrong, name), since};
}

static void report_absent(const struct audit *audit, struct nodes absent)
{
    struct arena *arena = audit->judge->arena, *scratch = audit->judge->scratch;
    struct wrong_items items = {0};
    struct strings names = {0};
    double changed_at = own_pool_changed_at(audit);
    for (unsigned i = 0; i < absent.count && i < MOST_ITEMS; i++) {
        const struct node *node = absent.items[i];
        add_item(audit, &items, "lacks", node->name,
                 fmax(changed_at, fmax(node->created_at, node->changed_at)));
        strings_add(scratch, &names,
                    arena_printf(scratch, "Node %s (%s)", node->name,
                                 azure_node_address(node, audit->lane->matched->family)));
    }
    report(audit,
           audit->is_own ? "each Node that has a ready Pod in the backend pool"
                         : "each ready Node in the backend pool",
           arena_printf(arena, "lacks %s%s", some_names(scratch, names, absent.count),
                        audit->is_lost ? ", and no member can serve this Service" : ""),
           explain_members(audit), items);
}

static void report_stale(const struct audit *audit)
{
    struct arena *arena = audit->judge->arena;
    struct strings stale = audit->roster->stale;
    struct wrong_items items = {0};
    for (unsigned i = 0; i < stale.count && i < MOST_ITEMS; i++)
        add_item(audit, &items, "keeps", stale.items[i], 0);
    report(audit, "only Nodes' addresses in the backend pool",
           arena_printf(arena, "has %s, which no Node has",
                        some_names(audit->judge->scratch, stale, stale.count)),
           all_are_excluded(audit) ? explain_exclusion(arena)
                                   : (struct diagnosis){"the controller has not removed a former "
                                                        "Node's address, or someone added one",
                                                        fix_reconcile(arena)},
           items);
}

/* Returns how many Nodes the pool must have, or COUNT_UNKNOWN. */
static int audit_pool(struct judge *judge, const struct lane *lane)
{
    const struct pool *pool = lane->rule->pool;
    struct audit audit = {judge,
                          lane,
                          pool,
                          judge_roster(judge, lane),
                          arena_printf(judge->scratch, "backend pool %s of load balancer %s",
                                       pool->name, lane->balancer->id.name),
                          pool_is_of(pool, judge->service),
                          lane->matched->frontend->ip.name ? judge->settings->own_public_pools
                                                           : judge->settings->own_internal_pools};
    audit.is_lost = pool_size(pool) == audit.roster->stale.count ||
                    (judge->service->local_traffic && !judge_pool_has_pod(judge, lane));
    judge_note_update(judge, pool->updating, "backendAddressPools", pool->name);
    int expected;
    struct nodes absent = find_absent(&audit, &expected);
    if (!pool_size(pool))
        report_empty(&audit, absent);
    else if (absent.count)
        report_absent(&audit, absent);
    /* A scale set's instance is a member before it is a Node, so only an address can be stale. */
    if (audit.roster->stale.count && !audit.is_manual)
        report_stale(&audit);
    return expected;
}

static void report_no_pool(struct judge *judge, const struct lane *lane)
{
    struct arena *arena = judge->arena;
    judge_report(judge,
                 (struct traffic_fault){
                     .severity = SEVERITY_CRITICAL,
                     .hop = HOP_TARGETS,
                     .expected = arena_printf(arena, "%s: a backend pool", lane->scope),
                     .actual = arena_printf(arena, "%s: the rule %s has no backend pool",
                                            lane->scope, lane->rule->name),
                     .cause = "the controller gives each rule a pool, so something else removed it",
                     .fix = fix_reconcile(arena),
                     .items = judge_item(judge, lane->rule->name, 0)});
}

void azure_judge_targets(struct judge *judge)
{
    const struct pool *audited = NULL;
    int expected = COUNT_UNKNOWN;
    for (unsigned i = 0; i < judge->lanes.count; i++) {
        const struct lane *lane = &judge->lanes.items[i];
        const struct pool *pool = lane->rule->pool;
        if (!pool)
            report_no_pool(judge, lane);
        else if (pool != audited)
            expected = audit_pool(judge, lane);
        audited = pool;
        *LIST_PUSH(judge->arena, &judge->comparison->have.traffic.targets) = (struct target_count){
            arena_strdup(judge->arena, lane->scope), pool ? (int)pool_size(pool) : 0, COUNT_UNKNOWN,
            pool ? expected : COUNT_UNKNOWN};
    }
}
