#include "azure/observed/judge.h"

#include <math.h>

/* `run` keeps the items of every finding. */
enum { MOST_FAULTS_OF_A_CHECK = 8 };

static void cover_unread(struct judge *judge, const struct lookup *lookup)
{
    struct lb *have = &judge->comparison->have;
    judge->blind = true;
    if (lookup->outcome == OUTCOME_DENIED) {
        lb_cover(have, CHECK_BIT(judge->check), COVERAGE_DENIED);
        strings_add_once(judge->arena, &have->denied, arm_action(lookup->id.type));
        return;
    }
    lb_cover(have, CHECK_BIT(judge->check), COVERAGE_FAILED);
    if (!have->failure)
        have->failure = arena_strdup(
            judge->arena, text_first(lookup->failure, "Azure replied with another resource"));
}

void judge_lacks(struct judge *judge, const struct lookup *lookup)
{
    if (lookup->outcome == OUTCOME_PENDING)
        judge->incomplete = true;
    else
        cover_unread(judge, lookup);
}

bool judge_require(struct judge *judge, struct resource_id id, bool may_be_absent)
{
    const struct lookup *lookup = resource_set_lookup(judge->survey->network, judge->scratch, id);
    if (!lookup) {
        *LIST_PUSH(judge->scratch, judge->to_read) = id;
        judge->incomplete = true;
        return false;
    }
    bool absent = lookup->outcome == OUTCOME_ABSENT || lookup->outcome == OUTCOME_NO_GROUP;
    if (lookup->outcome == OUTCOME_READ || (absent && may_be_absent))
        return true;
    judge_lacks(judge, lookup);
    return false;
}

const void *judge_record(struct judge *judge, struct resource_id id)
{
    /* The read has the cluster's own NSG already. */
    const void *record = resource_set_record(judge->survey->search->resources, judge->scratch, id);
    if (record || !judge_require(judge, id, false))
        return record;
    record = resource_set_record(judge->survey->network, judge->scratch, id);
    if (!record)
        cover_unread(judge, &(struct lookup){id, OUTCOME_FAILED});
    return record;
}

void judge_skip(struct judge *judge, const char *reason)
{
    struct lb *have = &judge->comparison->have;
    if (!judge->blind)
        lb_cover(have, CHECK_BIT(judge->check), COVERAGE_UNCLEAR);
    if (!judge->blind && !have->unclear)
        have->unclear = reason;
    judge->blind = true;
}

void judge_note_update(struct judge *judge, bool updating, const char *kind, const char *name)
{
    if (updating)
        judge->unsettled = arena_printf(judge->scratch, "Azure is updating %s/%s", kind, name);
}

void judge_report(struct judge *judge, struct traffic_fault fault)
{
    struct traffic_faults *faults = &judge->comparison->have.traffic.faults;
    struct traffic_fault *warning = NULL;
    unsigned count = 0;
    fault.check = judge->check;
    for (struct traffic_fault *other = faults->items;
         other && other < faults->items + faults->count; other++) {
        if (other->check != fault.check)
            continue;
        if (text_is(other->items.items[0].key, fault.items.items[0].key))
            return;
        count++;
        warning = other->severity == SEVERITY_WARNING ? other : warning;
    }
    if (count < MOST_FAULTS_OF_A_CHECK)
        *LIST_PUSH(judge->arena, faults) = fault;
    else if (warning && fault.severity == SEVERITY_CRITICAL)
        *warning = fault;
}

struct wrong_items judge_item(const struct judge *judge, const char *key, double since)
{
    struct wrong_items items = {0};
    *LIST_PUSH(judge->arena, &items) = (struct wrong_item){arena_strdup(judge->arena, key), since};
    return items;
}

static void index_nodes(struct survey *survey, struct nodes nodes)
{
    for (unsigned i = 0; i < nodes.count; i++)
        for (unsigned j = 0; j < nodes.items[i]->addresses.count; j++)
            map_put(&survey->node_by_address,
                    address_canonical(survey->arena, nodes.items[i]->addresses.items[j]),
                    (void *)nodes.items[i]);
}

static void find_stale(struct survey *survey, struct nodes nodes, const struct pool *pool,
                       struct roster *roster)
{
    if (pool->addresses.count && !survey->node_by_address.count)
        index_nodes(survey, nodes);
    for (unsigned i = 0; survey->node_by_address.count && i < pool->addresses.count; i++)
        if (!map_get(&survey->node_by_address, pool->addresses.items[i]))
            strings_add(survey->arena, &roster->stale, pool->addresses.items[i]);
}

struct roster *judge_roster(const struct judge *judge, const struct lane *lane)
{
    struct survey *survey = judge->survey;
    const struct pool *pool = lane->rule->pool;
    int family = lane->matched->family;
    const char *key = arena_printf(judge->scratch, "%p %d", (const void *)pool, family);
    struct roster *roster = map_get(&survey->rosters, key);
    if (roster)
        return roster;
    roster = ARENA_NEW(survey->arena, struct roster);
    map_put(&survey->rosters, arena_strdup(survey->arena, key), roster);
    struct nodes nodes = judge->backends->nodes;
    bool is_own = pool_is_of(pool, judge->service);
    for (unsigned i = 0; i < nodes.count; i++) {
        const struct node *node = nodes.items[i];
        enum membership membership = azure_membership(judge->scratch, pool, node, family);
        bool required = azure_node_is_required(judge->settings, judge->backends, node, family);
        roster->required += required;
        if (membership == MEMBER_YES ||
            (membership == MEMBER_UNKNOWN && !azure_node_is_excluded(judge->settings, node)))
            *LIST_PUSH(survey->arena, &roster->members) = node;
        else if (required && !is_own)
            *LIST_PUSH(survey->arena, &roster->absent) = node;
    }
    find_stale(survey, nodes, pool, roster);
    return roster;
}

bool pool_is_of(const struct pool *pool, const struct service *service)
{
    struct arena *scratch = arena_new();
    const char *name = arena_printf(scratch, "%s-%s", service->namespace, service->name);
    bool is_own = service->local_traffic &&
                  (text_is_nocase(pool->name, name) ||
                   text_is_nocase(pool->name, arena_printf(scratch, "%s-ipv6", name)));
    arena_free(scratch);
    return is_own;
}

struct nodes judge_serving_nodes(const struct judge *judge)
{
    struct nodes nodes = {0};
    struct map seen = {0};
    for (unsigned i = 0; i < judge->backends->endpoints.count; i++) {
        const struct endpoint *endpoint = &judge->backends->endpoints.items[i];
        const struct node *node = nodes_find(judge->backends->nodes, endpoint->node_name);
        if (!endpoint->ready || !node || map_get(&seen, node->name))
            continue;
        map_put(&seen, node->name, &seen);
        *LIST_PUSH(judge->scratch, &nodes) = node;
    }
    map_free(&seen);
    return nodes;
}

bool judge_pool_has_pod(const struct judge *judge, const struct lane *lane)
{
    struct nodes nodes = judge_serving_nodes(judge);
    for (unsigned i = 0; i < nodes.count; i++)
        if (azure_membership(judge->scratch, lane->rule->pool, nodes.items[i],
                             lane->matched->family) != MEMBER_NO)
            return true;
    return nodes.count == 0;
}

double judge_ready_since(const struct judge *judge)
{
    double since = zero_history_since(judge->survey->zeros, judge->comparison);
    for (unsigned i = 0; i < judge->backends->endpoints.count; i++)
        if (judge->backends->endpoints.items[i].ready)
            since = fmin(since, judge->backends->endpoints.items[i].changed_at);
    return since;
}

bool rule_needs_probe(const struct rule *rule)
{
    return rule->probe && !rule->probe->fails_open && rule->pool && !rule->pool->forced_up;
}
