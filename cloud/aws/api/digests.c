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
};

enum part { PART_BALANCER, PART_GROUPS, PART_TARGET_GROUPS, PART_NODE_RULES, PART_COUNT };

struct digest {
    /* Changes when a part does, but not when a part is read for the first time. Otherwise the end
     * of a denial would have every load balancer read at once. */
    uint64_t value;
    uint64_t parts[PART_COUNT];   /* 0: never read */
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

void aws_digests_note_resources(struct digests *digests, const struct balancer *balancer,
                                struct strings resources)
{
    for (unsigned i = 0; i < resources.count && relies_on_nodes(balancer); i++) {
        const char *id = resources.items[i];
        char **slot = digests->node_groups, **last = slot + MOST_NODE_GROUPS - 1;

        if (!text_starts(id, "sg-"))
            continue;
        while (slot < last && *slot && !text_is(*slot, id))
            slot++;
        free(*slot);
        *slot = memory_strdup(id);
    }
}

/* What one update learns of one load balancer. */
struct reading {
    const struct balancer *balancer;
    const struct digest *before; /* may be NULL */
    uint64_t target_groups_hash;
    struct strings target_groups;
    struct ports LIST_OF(long) ports; /* of its targets */
};

struct group_reading {
    uint64_t hash; /* 0 until it has come */
    bool of_balancer;
};

struct node_rule {
    long first_port, last_port;
    uint64_t hash;
};

struct update {
    struct digests *digests;
    struct call_group calls;
    loop_fn *done;
    void *user;

    struct readings LIST_OF(struct reading) readings;
    struct map by_arn, groups, seen_target_groups;
    struct node_rules LIST_OF(struct node_rule) node_rules;
    bool wants_node_rules, lists_region;
    bool complete[DIGEST_SOURCES];
    unsigned listed, region_balancers;
};

static long port_at(const struct xml *parent, const char *path, long otherwise)
{
    const char *text = xml_text(parent, path);
    long port;

    return text && text_to_long(text, &port) && port >= 0 ? port : otherwise;
}

/* Rules from other groups admit no client, and come and go with other load balancers. */
static void take_node_rules(struct update *update, const char *id, const struct xml *group)
{
    static const char *const sources[] = {"ipRanges", "ipv6Ranges", "prefixListIds"};

    XML_EACH (permission, group, "ipPermissions") {
        const char *protocol = xml_text(permission, "ipProtocol");
        struct node_rule rule = {port_at(permission, "fromPort", 0),
                                 port_at(permission, "toPort", LAST_PORT), 0};
        uint64_t seed =
            hash_text(hash_text((uint64_t)(rule.first_port << 16 | rule.last_port), id), protocol);

        for (size_t i = 0; i < COUNT_OF(sources) && !text_starts(protocol, "icmp"); i++)
            XML_EACH (source, permission, sources[i])
                rule.hash += mix(seed + hash_xml(source));
        if (rule.hash)
            *LIST_PUSH(update->calls.job.arena, &update->node_rules) = rule;
    }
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
    if (!group->hash && !group->of_balancer)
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
    if (relies_on_nodes(reading->balancer)) {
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

/* Always by name or tag: other people's groups can be far larger than ours. */
static unsigned request_groups(struct update *update)
{
    struct arena *arena = update->calls.job.arena;
    struct strings ids = {0}, tags = {0};

    for (unsigned i = 0; i < update->readings.count; i++) {
        const struct balancer *balancer = update->readings.items[i].balancer;
        struct strings clusters = balancer->owner_tags.clusters;

        for (unsigned j = 0; j < balancer->groups.count; j++)
            if (!map_get(&update->groups, balancer->groups.items[j])) {
                add_group(update, balancer->groups.items[j])->of_balancer = true;
                strings_add(arena, &ids, balancer->groups.items[j]);
            }
        update->wants_node_rules |= relies_on_nodes(balancer);
        for (unsigned j = 0; j < clusters.count && relies_on_nodes(balancer); j++)
            strings_add_once(arena, &tags,
                             arena_printf(arena, "kubernetes.io/cluster/%s", clusters.items[j]));
    }
    for (unsigned i = 0; i < MOST_NODE_GROUPS && update->wants_node_rules; i++) {
        const char *id = update->digests->node_groups[i];
        struct group_reading *group = id ? map_get(&update->groups, id) : NULL;

        if (group)
            group->of_balancer = false;
        else if (id)
            strings_add(arena, &ids, arena_strdup(arena, id));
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

static struct digest next_digest(const struct update *update, const struct reading *reading)
{
    const struct balancer *balancer = reading->balancer;
    bool has_targets = update->complete[DIGEST_TARGET_GROUPS];
    bool has_rules = has_targets && update->complete[DIGEST_SECURITY_GROUPS];
    uint64_t parts[PART_COUNT] = {
        [PART_BALANCER] = balancer->digest | 1,
        [PART_GROUPS] = hash_of_groups(update, balancer),
        [PART_TARGET_GROUPS] = has_targets ? reading->target_groups_hash | 1 : 0,
        [PART_NODE_RULES] = has_rules ? hash_of_node_rules(update, reading) : 0,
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
    return digest;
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

void aws_digests_update(struct digests *digests, const struct api *api, const struct cloud_job *job,
                        struct balancers balancers, unsigned region_balancers, loop_fn *done,
                        void *user)
{
    struct update *update = ARENA_NEW(job->arena, struct update);

    *update = (struct update){digests,
                              {.api = api, .job = *job, .user = update},
                              done,
                              user,
                              .region_balancers = region_balancers};
    map_free_with(job->arena, &update->by_arn);
    map_free_with(job->arena, &update->groups);
    map_free_with(job->arena, &update->seen_target_groups);
    update->readings.items = arena_alloc(job->arena, balancers.count * sizeof(struct reading));
    for (unsigned i = 0; i < balancers.count; i++) {
        struct reading *reading = &update->readings.items[update->readings.count++];

        reading->balancer = balancers.items[i];
        reading->before = map_get(&digests->by_dns_name, reading->balancer->dns_name);
        if (reading->balancer->arn)
            map_put(&update->by_arn, reading->balancer->arn, reading);
    }
    if (clock_steady() >= digests->next_at)
        request_lists(update);
    aws_when_done(&update->calls, publish);
}
