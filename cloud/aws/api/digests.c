#include "aws/api/digests.h"

#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum {
    ARNS_PER_CALL = 20,
    TARGET_GROUPS_PER_PAGE = 400,
    GROUPS_PER_CALL = 200,
    FREE_CALLS = 20, /* that every inventory may make */
    PAUSE_AFTER_DENIAL = 10,
    LAST_PORT = 65535,
    NAMED_PORT = 1, /* the Port of a target group whose Pods each say which port is meant */
    INVENTORIES_PER_SEARCH = 10,
    /* Targets stay healthy for a while after their rule has gone, and a healthy target counts as
     * proof of its path. So a read follows after this many seconds too. */
    PROBES_FAIL_WITHIN = 100,
};

enum part { PART_BALANCER, PART_GROUPS, PART_TARGET_GROUPS, PART_NODE_RULES, PART_COUNT };

struct digest {
    /* Changes when a part does, but not when a part is read for the first time. Otherwise the end
     * of a denial would have every load balancer read at once. */
    uint64_t value;
    uint64_t parts[PART_COUNT]; /* 0: never read */
    uint64_t way_in; /* of the Nodes' rules for a load balancer that has groups; 0: never read */
    double read_again_at;         /* steady time at which `value` changes once more, or 0 */
    struct strings target_groups; /* their ARNs, kept only while naming them is the cheaper way */
};

static uint64_t mix(uint64_t hash)
{
    hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ (hash >> 27)) * 0x94d049bb133111ebU;
    return hash ^ (hash >> 31);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return mix(hash + 1);
}

/* Children are summed, because AWS promises no order. The parser limits the depth. */
static uint64_t hash_xml(const struct xml *element) // NOLINT(misc-no-recursion)
{
    if (!element)
        return 1;

    uint64_t hash = hash_text(hash_text(0, element->name), element->text);

    for (const struct xml *child = element->child; child; child = child->next)
        hash += hash_xml(child);
    return mix(hash);
}

uint64_t aws_digest_of_member(const struct xml *member)
{
    uint64_t hash = 0;

    for (const struct xml *child = member->child; child; child = child->next)
        if (!text_is(child->name, "Instances") && !text_is(child->name, "State"))
            hash += hash_xml(child);
    return hash;
}

static void forget_digests(struct digests *digests)
{
    map_free(&digests->by_dns_name);
    arena_free(digests->arena);
}

void aws_digests_free(struct digests *digests)
{
    forget_digests(digests);
    for (unsigned i = 0; i < MOST_NODE_GROUPS; i++)
        free(digests->node_groups[i]);
}

uint64_t aws_digest_of(const struct digests *digests, const struct balancer *balancer)
{
    const struct digest *digest = map_get(&digests->by_dns_name, balancer->dns_name);

    return digest ? digest->value : 0;
}

/* Its firewall is then in the Nodes' groups. */
static bool relies_on_nodes(const struct balancer *balancer)
{
    return !balancer->classic && !balancer->groups.count;
}

static bool is_remembered(const struct digests *digests, const char *id)
{
    for (unsigned i = 0; i < MOST_NODE_GROUPS; i++)
        if (text_is(digests->node_groups[i], id))
            return true;
    return false;
}

static void remember_node_group(struct digests *digests, const char *id)
{
    for (unsigned i = 0; i < MOST_NODE_GROUPS && !is_remembered(digests, id); i++)
        if (!digests->node_groups[i])
            digests->node_groups[i] = memory_strdup(id);
}

void aws_digests_note_resources(struct digests *digests, const struct balancer *balancer,
                                struct strings resources)
{
    for (unsigned i = 0; i < resources.count && relies_on_nodes(balancer); i++)
        if (text_starts(resources.items[i], "sg-"))
            remember_node_group(digests, resources.items[i]);
}

void aws_digests_note_traffic(struct digests *digests, const struct traffic_result *traffic)
{
    digests->follows_traffic |= traffic->targets.count > 0;
    for (unsigned i = 0; i < traffic->node_firewalls.count; i++)
        remember_node_group(digests, traffic->node_firewalls.items[i]);
}

/* What one update learns of one load balancer. */
struct reading {
    const struct balancer *balancer;
    const struct digest *before; /* may be NULL */
    uint64_t target_groups_hash;
    struct strings target_groups;
    struct ports LIST_OF(long) ports; /* of its targets */
};

struct node_rule {
    long first_port, last_port;
    uint64_t hash;
    uint64_t kind; /* of its group and protocol */
    bool is_new;   /* no earlier inventory has read its group */
};
struct node_rules LIST_OF(struct node_rule);

struct group_reading {
    uint64_t hash;                /* 0 until it has come */
    bool of_balancer, of_nodes;   /* it may be both */
    struct node_rules admissions; /* the Nodes' rules that name this load balancer's group */
};

struct update {
    struct digests *digests;
    struct call_group calls;
    loop_fn *done;
    void *user;

    struct readings LIST_OF(struct reading) readings;
    struct map by_arn, groups, seen_target_groups;
    struct node_rules node_rules; /* those that name addresses */
    /* The remembered groups, which every inventory reads, and their part of `node_rules`. */
    struct strings node_groups;
    struct node_rules remembered_rules;
    bool follows_traffic, lists_region;
    bool complete[DIGEST_SOURCES];
    unsigned listed, region_balancers;
};

static long port_in(const char *text, long otherwise)
{
    long port;

    return text && text_to_long(text, &port) && port >= 0 ? port : otherwise;
}

static long port_at(const struct xml *parent, const char *path, long otherwise)
{
    return port_in(xml_text(parent, path), otherwise);
}

/* Returns whether the rule names a load balancer's group. */
static bool take_admissions(struct update *update, const struct xml *permission,
                            struct node_rule rule)
{
    bool any = false;

    XML_EACH (source, permission, "groups") {
        const char *id = xml_text(source, "groupId");
        struct group_reading *group = id ? map_get(&update->groups, id) : NULL;

        if (!group || !group->of_balancer)
            continue;
        /* Without its ports: the controller widens one shared range for each new Service. */
        rule.hash = hash_text(rule.kind, id);
        *LIST_PUSH(update->calls.job.arena, &group->admissions) = rule;
        any = true;
    }
    return any;
}

static void take_node_rules(struct update *update, const char *id, const struct xml *group)
{
    static const char *const sources[] = {"ipRanges", "ipv6Ranges", "prefixListIds"};
    struct arena *arena = update->calls.job.arena;
    struct digests *digests = update->digests;
    bool is_new = !strings_have(digests->known_node_groups, id), admits_balancer = false;
    unsigned first = update->node_rules.count;

    XML_EACH (permission, group, "ipPermissions") {
        const char *protocol = xml_text(permission, "ipProtocol");
        struct node_rule rule = {port_at(permission, "fromPort", 0),
                                 port_at(permission, "toPort", LAST_PORT),
                                 .kind = hash_text(hash_text(0, id), protocol), .is_new = is_new};
        uint64_t seed = mix(rule.kind + (uint64_t)(rule.first_port << 16 | rule.last_port));

        if (text_starts(protocol, "icmp"))
            continue;
        admits_balancer |= take_admissions(update, permission, rule);
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            XML_EACH (source, permission, sources[i])
                rule.hash += mix(seed + hash_xml(source));
        if (rule.hash)
            *LIST_PUSH(arena, &update->node_rules) = rule;
    }
    if (admits_balancer && update->follows_traffic)
        remember_node_group(digests, id);
    if (!is_remembered(digests, id))
        return;
    strings_add(arena, &update->node_groups, arena_strdup(arena, id));
    for (unsigned i = first; i < update->node_rules.count; i++)
        *LIST_PUSH(arena, &update->remembered_rules) = update->node_rules.items[i];
}

static struct group_reading *add_group(struct update *update, const char *id)
{
    struct group_reading *group = ARENA_NEW(update->calls.job.arena, struct group_reading);

    map_put(&update->groups, id, group);
    return group;
}

static bool take_group(void *user, const struct xml *member)
{
    struct update *update = user;
    const char *id = xml_text(member, "groupId");

    if (!id)
        return false;

    struct group_reading *group = map_get(&update->groups, id);

    if (!group)
        group = add_group(update, arena_strdup(update->calls.job.arena, id));
    if (!group->hash && (group->of_nodes || !group->of_balancer))
        take_node_rules(update, id, member);
    group->hash = hash_text(hash_xml(xml_at(member, "ipPermissions")), id) | 1;
    return true;
}

/* A target group names its load balancer only while a listener forwards to it. */
static bool take_target_group(void *user, const struct xml *member)
{
    struct update *update = user;
    struct arena *arena = update->calls.job.arena;
    const char *arn = xml_text(member, "TargetGroupArn");
    struct reading *reading = NULL;

    update->listed++;
    XML_EACH (balancer, member, "LoadBalancerArns")
        if (!reading)
            reading = map_get(&update->by_arn, balancer->text);
    if (!arn || !reading || map_get(&update->seen_target_groups, arn))
        return arn != NULL;
    arn = arena_strdup(arena, arn);
    map_put(&update->seen_target_groups, arn, reading);
    strings_add(arena, &reading->target_groups, arn);
    reading->target_groups_hash += hash_xml(member);
    if (relies_on_nodes(reading->balancer) || update->follows_traffic) {
        *LIST_PUSH(arena, &reading->ports) = port_at(member, "Port", -1);
        *LIST_PUSH(arena, &reading->ports) = port_at(member, "HealthCheckPort", -1);
    }
    return true;
}

static void note_failure(struct update *update, enum digest_source source, const struct error *err)
{
    update->complete[source] = false;
    if (err->kind == ERROR_DENIED)
        update->digests->pauses[source] = PAUSE_AFTER_DENIAL;
}

static void on_groups_failure(void *user, struct strings keys, const struct error *err)
{
    (void)keys;
    note_failure(user, DIGEST_SECURITY_GROUPS, err);
}

static void on_target_groups_failure(void *user, struct strings keys, const struct error *err)
{
    if (err->kind != ERROR_NOT_FOUND || !keys.count)
        note_failure(user, DIGEST_TARGET_GROUPS, err);
}

static unsigned calls_for(size_t count, unsigned per_call)
{
    return (unsigned)((count + per_call - 1) / per_call);
}

static unsigned calls_to_list_region(const struct update *update)
{
    unsigned known = update->digests->region_target_groups;

    /* Nearly every load balancer has a target group. */
    return calls_for(known > update->region_balancers ? known : update->region_balancers,
                     TARGET_GROUPS_PER_PAGE);
}

static unsigned send_if_any(struct update *update, enum operation operation, struct strings keys,
                            unsigned per_call)
{
    bool groups = operation == OP_SECURITY_GROUPS || operation == OP_TAGGED_SECURITY_GROUPS;

    if (keys.count)
        aws_send(&update->calls,
                 &(struct call){operation, keys, groups ? take_group : take_target_group,
                                groups ? on_groups_failure : on_target_groups_failure, update,
                                .optional = true});
    return calls_for(keys.count, per_call);
}

/* These two return about how many calls they make. */

static unsigned request_target_groups(struct update *update)
{
    struct arena *arena = update->calls.job.arena;
    struct strings arns = {0}, balancers = {0};

    for (unsigned i = 0; i < update->readings.count; i++) {
        const struct reading *reading = &update->readings.items[i];
        struct strings known =
            reading->before ? reading->before->target_groups : (struct strings){0};

        for (unsigned j = 0; j < known.count; j++)
            strings_add(arena, &arns, known.items[j]);
        if (!known.count && !reading->balancer->classic)
            strings_add(arena, &balancers, reading->balancer->arn);
    }

    unsigned naming = calls_for(arns.count, ARNS_PER_CALL) + balancers.count;

    update->lists_region = naming && calls_to_list_region(update) <= naming;
    if (!update->lists_region)
        return send_if_any(update, OP_TARGET_GROUPS, arns, ARNS_PER_CALL) +
               send_if_any(update, OP_TARGET_GROUPS_OF_BALANCER, balancers, 1);
    aws_send(&update->calls, &(struct call){OP_TARGET_GROUPS,
                                            {0},
                                            take_target_group,
                                            on_target_groups_failure,
                                            update,
                                            .optional = true});
    return calls_to_list_region(update);
}

/* Always by name or tag: other people's groups can be far larger than ours. The traffic checks
 * need not look at the groups of healthy targets, so now and then the cluster's tag finds those.
 * Not each time, as every classic load balancer's own group has that tag too. */
static unsigned request_groups(struct update *update)
{
    struct arena *arena = update->calls.job.arena;
    struct digests *digests = update->digests;
    struct strings ids = {0}, tags = {0};
    bool wants_node_rules = update->follows_traffic;
    bool searches = update->follows_traffic && digests->until_search-- == 0;

    if (searches)
        digests->until_search = INVENTORIES_PER_SEARCH - 1;
    for (unsigned i = 0; i < update->readings.count; i++) {
        const struct balancer *balancer = update->readings.items[i].balancer;
        struct strings clusters = balancer->owner_tags.clusters;

        for (unsigned j = 0; j < balancer->groups.count; j++)
            if (!map_get(&update->groups, balancer->groups.items[j])) {
                add_group(update, balancer->groups.items[j])->of_balancer = true;
                strings_add(arena, &ids, balancer->groups.items[j]);
            }
        wants_node_rules |= relies_on_nodes(balancer);
        for (unsigned j = 0; j < clusters.count && (searches || relies_on_nodes(balancer)); j++)
            strings_add_once(arena, &tags,
                             arena_printf(arena, "kubernetes.io/cluster/%s", clusters.items[j]));
    }
    for (unsigned i = 0; i < MOST_NODE_GROUPS && wants_node_rules; i++) {
        const char *id = digests->node_groups[i];
        struct group_reading *group = id ? map_get(&update->groups, id) : NULL;

        if (id && !group) {
            id = arena_strdup(arena, id);
            group = add_group(update, id);
            strings_add(arena, &ids, id);
        }
        if (group)
            group->of_nodes = true;
    }
    return send_if_any(update, OP_SECURITY_GROUPS, ids, GROUPS_PER_CALL) +
           send_if_any(update, OP_TAGGED_SECURITY_GROUPS, tags, GROUPS_PER_CALL);
}

static uint64_t hash_of_groups(const struct update *update, const struct balancer *balancer)
{
    uint64_t hash = 0;

    for (unsigned i = 0; i < balancer->groups.count; i++) {
        const struct group_reading *group = map_get(&update->groups, balancer->groups.items[i]);

        if (!group || !group->hash)
            return 0;
        hash += mix(group->hash);
    }
    return hash | 1;
}

/* Only the rules for its own ports count, as all NLBs share the Nodes' groups. */
static uint64_t hash_of_node_rules(const struct update *update, const struct reading *reading)
{
    uint64_t hash = 0;

    for (unsigned i = 0; i < reading->ports.count; i++) {
        long port = reading->ports.items[i];

        for (unsigned j = 0; j < update->node_rules.count && port >= 0; j++) {
            const struct node_rule *rule = &update->node_rules.items[j];

            if (rule->first_port <= port && port <= rule->last_port)
                hash += rule->hash;
        }
    }
    /* Never having seen a rule may only mean that the Nodes' group is not known yet. */
    return hash || (reading->before && reading->before->parts[PART_NODE_RULES]) ? hash | 1 : 0;
}

static bool rule_covers(const struct node_rule *rule, long port)
{
    return port == NAMED_PORT || (rule->first_port <= port && port <= rule->last_port);
}

/* What lets a load balancer with groups reach its targets. */
struct way_in {
    uint64_t all, known; /* `known` leaves out the groups that are read for the first time */
};

/* Rules for one group and protocol count once, however their ranges overlap. */
static void add_admissions(struct way_in *way, struct node_rules rules, long port)
{
    for (unsigned i = 0; i < rules.count; i++) {
        const struct node_rule *rule = &rules.items[i];
        bool counts = rule_covers(rule, port);

        for (unsigned j = 0; counts && j < i; j++)
            counts = rules.items[j].hash != rule->hash || !rule_covers(&rules.items[j], port);
        way->all += counts ? rule->hash : 0;
        way->known += counts && !rule->is_new ? rule->hash : 0;
    }
}

static struct way_in way_in(const struct update *update, const struct reading *reading)
{
    struct strings groups = reading->balancer->groups;
    struct way_in way = {0};

    for (unsigned i = 0; i < reading->ports.count; i++) {
        long port = reading->ports.items[i];
        uint64_t before = way.all;

        for (unsigned j = 0; j < groups.count; j++) {
            const struct group_reading *group = map_get(&update->groups, groups.items[j]);

            if (group)
                add_admissions(&way, group->admissions, port);
        }
        /* Where a group is admitted, other load balancers' rules for the port do not matter. */
        if (way.all == before && port > NAMED_PORT)
            add_admissions(&way, update->remembered_rules, port);
    }
    return way;
}

static void follow_way_in(struct digest *digest, const struct update *update,
                          const struct reading *reading)
{
    struct way_in way = way_in(update, reading);

    if (digest->way_in && digest->way_in != (way.known | 1)) {
        digest->value += 2;
        digest->read_again_at = clock_steady() + PROBES_FAIL_WITHIN;
    }
    digest->way_in = way.all | 1;
}

static struct digest next_digest(const struct update *update, const struct reading *reading)
{
    const struct balancer *balancer = reading->balancer;
    bool has_targets = update->complete[DIGEST_TARGET_GROUPS];
    bool has_rules = has_targets && update->complete[DIGEST_SECURITY_GROUPS];
    uint64_t parts[PART_COUNT] = {
        [PART_BALANCER] = balancer->digest | 1,
        [PART_GROUPS] = hash_of_groups(update, balancer),
        [PART_TARGET_GROUPS] = has_targets ? reading->target_groups_hash | 1 : 0,
        [PART_NODE_RULES] =
            has_rules && relies_on_nodes(balancer) ? hash_of_node_rules(update, reading) : 0,
    };
    struct digest digest =
        reading->before ? *reading->before : (struct digest){hash_text(0, balancer->dns_name) | 1};

    if (has_targets)
        digest.target_groups = reading->target_groups;
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (parts[part] && digest.parts[part] && parts[part] != digest.parts[part]) {
            digest.value += 2; /* stays odd, and so is never 0 */
            /* A target group may have been replaced, which its old name would not show. */
            if (part == PART_TARGET_GROUPS && !update->lists_region)
                digest.target_groups.count = 0;
        }
        if (parts[part])
            digest.parts[part] = parts[part];
    }
    if (has_rules && !relies_on_nodes(balancer) && update->follows_traffic)
        follow_way_in(&digest, update, reading);
    if (digest.read_again_at > 0 && clock_steady() >= digest.read_again_at) {
        digest.value += 2;
        digest.read_again_at = 0;
    }
    return digest;
}

/* Copies their ids to `arena`, and forgets those that have been deleted. */
static void keep_node_groups(const struct update *update, struct arena *arena)
{
    struct digests *digests = update->digests;
    bool has_rules =
        update->complete[DIGEST_SECURITY_GROUPS] && update->complete[DIGEST_TARGET_GROUPS];
    struct strings known = has_rules ? update->node_groups : digests->known_node_groups;

    digests->known_node_groups = (struct strings){0};
    for (unsigned i = 0; i < known.count; i++)
        strings_add(arena, &digests->known_node_groups, arena_strdup(arena, known.items[i]));
    for (unsigned i = 0; i < MOST_NODE_GROUPS && has_rules; i++) {
        char **id = &digests->node_groups[i];
        const struct group_reading *group = *id ? map_get(&update->groups, *id) : NULL;

        if (group && !group->hash) {
            free(*id);
            *id = NULL;
        }
    }
}

static void publish(void *user)
{
    struct update *update = user;
    struct digests *digests = update->digests;
    struct arena *arena = arena_new();
    struct map by_dns_name = {0};

    if (update->lists_region && update->listed > digests->region_target_groups)
        digests->region_target_groups = update->listed;

    bool keeps_arns = calls_for(update->by_arn.count, ARNS_PER_CALL) < calls_to_list_region(update);

    for (unsigned i = 0; i < update->readings.count; i++) {
        const struct reading *reading = &update->readings.items[i];
        struct digest *digest = ARENA_NEW(arena, struct digest);

        *digest = next_digest(update, reading);

        struct strings arns = digest->target_groups;

        digest->target_groups = (struct strings){0};
        for (unsigned j = 0; j < arns.count && keeps_arns; j++)
            strings_add(arena, &digest->target_groups, arena_strdup(arena, arns.items[j]));
        map_put(&by_dns_name, arena_strdup(arena, reading->balancer->dns_name), digest);
    }
    keep_node_groups(update, arena);
    forget_digests(digests);
    digests->arena = arena;
    digests->by_dns_name = by_dns_name;
    update->done(update->user);
}

static void request_lists(struct update *update)
{
    static unsigned (*const requests[DIGEST_SOURCES])(struct update *) = {
        [DIGEST_SECURITY_GROUPS] = request_groups,
        [DIGEST_TARGET_GROUPS] = request_target_groups,
    };
    struct digests *digests = update->digests;
    unsigned calls = 0;

    for (enum digest_source source = 0; source < DIGEST_SOURCES; source++) {
        update->complete[source] = !digests->pauses[source];
        if (digests->pauses[source])
            digests->pauses[source]--;
        else
            calls += requests[source](update);
    }
    if (calls > FREE_CALLS)
        digests->next_at = clock_steady() + calls / update->calls.job.digest_rate;
}

static void add_classic_ports(struct arena *arena, struct reading *reading)
{
    const struct classic *classic = reading->balancer->classic;

    for (unsigned i = 0; i < classic->listeners.count; i++)
        *LIST_PUSH(arena, &reading->ports) = port_in(classic->listeners.items[i].backend_port, -1);
    *LIST_PUSH(arena, &reading->ports) = port_in(classic->probe.port, -1);
}

void aws_digests_update(struct digests *digests, const struct api *api, const struct cloud_job *job,
                        struct balancers balancers, unsigned region_balancers, loop_fn *done,
                        void *user)
{
    struct update *update = ARENA_NEW(job->arena, struct update);

    *update = (struct update){
        digests, {.api = api, .job = *job, .user = update},   done,
        user,    .follows_traffic = digests->follows_traffic, .region_balancers = region_balancers};
    map_free_with(job->arena, &update->by_arn);
    map_free_with(job->arena, &update->groups);
    map_free_with(job->arena, &update->seen_target_groups);
    update->readings.items = arena_alloc(job->arena, balancers.count * sizeof(struct reading));
    for (unsigned i = 0; i < balancers.count; i++) {
        struct reading *reading = &update->readings.items[update->readings.count++];

        reading->balancer = balancers.items[i];
        reading->before = map_get(&digests->by_dns_name, reading->balancer->dns_name);
        if (reading->balancer->classic && update->follows_traffic)
            add_classic_ports(job->arena, reading);
        if (reading->balancer->arn)
            map_put(&update->by_arn, reading->balancer->arn, reading);
    }
    if (clock_steady() >= digests->next_at)
        request_lists(update);
    aws_when_done(&update->calls, publish);
}
