#include "aws/api/lookups.h"

#include <stdlib.h>

#include "aws/api/reply.h"
#include "aws/api/traffic_reply.h"
#include "lbdrift/clock.h"

enum { FIRST_DENIAL_PAUSE = 600, LONGEST_DENIAL_PAUSE = 3600, MOST_FILTER_VALUES = 200 };

/* One key that was asked for. Its record counts only once its call has ended well. */
struct request {
    struct request_queue *queue;
    const char *key;
    void *record;
    const struct error *error;
};

struct request_queue {
    enum resource resource;
    struct record_store *store;
    struct map requests; /* of all rounds */
    struct strings keys; /* of this round */
    struct arena *arena;
    bool has_tried;
};

struct lookups_job {
    struct call_group calls;
    struct permission *permissions;
    struct record_store own;
    struct request_queue queues[RESOURCE_COUNT];
    loop_fn *next;
    void *user;
};

static bool take_target(void *user, const struct xml *member)
{
    struct request *request = user;
    struct arena *arena = request->queue->store->arena;
    struct targets *targets = request->record;
    bool classic = request->queue->resource == RESOURCE_CLASSIC_TARGETS;

    return (classic ? aws_parse_classic_target : aws_parse_target)(arena, member,
                                                                   LIST_PUSH(arena, targets));
}

static bool take_attribute(void *user, const struct xml *member)
{
    struct request *request = user;

    return aws_parse_attribute(request->queue->store->arena, member, request->record);
}

/* NULL unless this round asked for the key. */
static void *record_for(const struct request_queue *queue, const char *key)
{
    const struct request *request = key ? map_get(&queue->requests, key) : NULL;

    return request ? request->record : NULL;
}

static bool add_interface(struct request_queue *queue, const char *key, const struct xml *member)
{
    struct interfaces *interfaces = record_for(queue, key);
    struct arena *arena = queue->store->arena;

    return !interfaces || aws_parse_interface(arena, member, LIST_PUSH(arena, interfaces));
}

static bool take_ipv4_interface(void *queue, const struct xml *member)
{
    bool good = true;

    XML_EACH (item, member, "privateIpAddressesSet")
        good &= add_interface(queue, xml_text(item, "privateIpAddress"), member);
    return good;
}

static bool take_ipv6_interface(void *queue, const struct xml *member)
{
    struct arena *scratch = arena_new();
    bool good = true;

    XML_EACH (item, member, "ipv6AddressesSet") {
        const char *address = xml_text(item, "ipv6Address");

        good &= address && add_interface(queue, address_canonical(scratch, address), member);
    }
    arena_free(scratch);
    return good;
}

static bool take_node_interface(void *queue, const struct xml *member)
{
    return add_interface(queue, xml_text(member, "attachment/instanceId"), member);
}

static bool take_reservation(void *user, const struct xml *member)
{
    struct request_queue *queue = user;
    bool good = true;

    XML_EACH (item, member, "instancesSet") {
        struct instance *instance = record_for(queue, xml_text(item, "instanceId"));

        good &= !instance || aws_parse_instance(queue->store->arena, item, instance);
    }
    return good;
}

static bool take_group(void *user, const struct xml *member)
{
    struct request_queue *queue = user;
    struct security_group *group = record_for(queue, xml_text(member, "groupId"));

    return !group || aws_parse_security_group(queue->store->arena, member, group);
}

static bool take_subnet(void *user, const struct xml *member)
{
    struct request_queue *queue = user;
    struct subnet *subnet = record_for(queue, xml_text(member, "subnetId"));

    return !subnet || aws_parse_subnet(queue->store->arena, member, subnet);
}

static bool take_route_table(void *user, const struct xml *member)
{
    struct request_queue *queue = user;
    struct route_tables *tables = record_for(queue, xml_text(member, "vpcId"));
    struct arena *arena = queue->store->arena;

    return !tables || aws_parse_route_table(arena, member, LIST_PUSH(arena, tables));
}

static const struct resource_spec {
    enum operation operation;
    size_t record_size;
    bool (*take)(void *user, const struct xml *member);
    bool call_per_key; /* then `take` gets the request, and else the queue */
} resources[RESOURCE_COUNT] = {
    [RESOURCE_TARGETS] = {OP_TARGET_HEALTH, sizeof(struct targets), take_target, true},
    [RESOURCE_CLASSIC_TARGETS] = {OP_CLASSIC_HEALTH, sizeof(struct targets), take_target, true},
    [RESOURCE_ATTRIBUTES] = {OP_TARGET_GROUP_ATTRIBUTES, sizeof(struct pairs), take_attribute,
                             true},
    [RESOURCE_IPV4_INTERFACES] = {OP_IPV4_INTERFACES, sizeof(struct interfaces),
                                  take_ipv4_interface},
    [RESOURCE_IPV6_INTERFACES] = {OP_IPV6_INTERFACES, sizeof(struct interfaces),
                                  take_ipv6_interface},
    [RESOURCE_NODE_INTERFACES] = {OP_NODE_INTERFACES, sizeof(struct interfaces),
                                  take_node_interface},
    [RESOURCE_INSTANCE] = {OP_INSTANCES, sizeof(struct instance), take_reservation},
    [RESOURCE_GROUP] = {OP_SECURITY_GROUPS, sizeof(struct security_group), take_group},
    [RESOURCE_SUBNET] = {OP_SUBNETS, sizeof(struct subnet), take_subnet},
    [RESOURCE_ROUTE_TABLES] = {OP_ROUTE_TABLES, sizeof(struct route_tables), take_route_table},
};

const char *aws_action_for(enum resource resource)
{
    return aws_iam_action(resources[resource].operation);
}

struct lookups_job *aws_lookups_new(const struct api *api, const struct cloud_job *job,
                                    struct permission *permissions, struct record_store *shared)
{
    struct lookups_job *lookups = ARENA_NEW(job->arena, struct lookups_job);

    lookups->calls = (struct call_group){.api = api, .job = *job, .user = lookups};
    lookups->permissions = permissions;
    aws_record_store_init(&lookups->own, job->arena);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        struct request_queue *queue = &lookups->queues[resource];

        *queue = (struct request_queue){
            resource, resource >= RESOURCE_INSTANCE ? shared : &lookups->own, .arena = job->arena};
        map_free_with(job->arena, &queue->requests);
    }
    return lookups;
}

/* Until a call has succeeded, a round makes only one, so that a denial costs no more. */
static bool has_room(const struct request_queue *queue, const struct permission *permission)
{
    unsigned keys_of_a_call = resources[queue->resource].call_per_key ? 1 : MOST_FILTER_VALUES;

    return permission->granted || queue->has_tried || queue->keys.count < keys_of_a_call;
}

static void add_request(struct request_queue *queue, const char *key)
{
    struct record_store *store = queue->store;
    struct request *request = ARENA_NEW(queue->arena, struct request);

    *request = (struct request){queue, arena_strdup(store->arena, key),
                                arena_alloc(store->arena, resources[queue->resource].record_size)};
    store->allocated++;
    map_put(&queue->requests, request->key, request);
    strings_add(queue->arena, &queue->keys, request->key);
}

struct lookup_result aws_look_up(struct lookups_job *lookups, enum resource resource,
                                 const char *key)
{
    static const struct error denied_lately = {ERROR_DENIED};
    struct request_queue *queue = &lookups->queues[resource];
    const struct permission *permission = &lookups->permissions[resource];
    const void *record = map_get(&queue->store->records[resource], key);

    if (record)
        return (struct lookup_result){record};

    const struct request *request = map_get(&queue->requests, key);

    if (request)
        return (struct lookup_result){.error = request->error};
    if (permission->denials && clock_steady() < permission->denied_until)
        return (struct lookup_result){.error = &denied_lately};
    if (has_room(queue, permission))
        add_request(queue, key);
    return (struct lookup_result){0};
}

static void fail_queue(void *user, struct strings keys, const struct error *err)
{
    struct request_queue *queue = user;
    struct error *kept = ARENA_NEW(queue->arena, struct error);

    *kept = *err;
    for (unsigned i = 0; i < keys.count; i++)
        ((struct request *)map_get(&queue->requests, keys.items[i]))->error = kept;
}

static void fail_request(void *user, struct strings keys, const struct error *err)
{
    fail_queue(((struct request *)user)->queue, keys, err);
}

static void note_denial(struct permission *permission)
{
    double now = clock_steady();

    permission->granted = false;
    if (now >= permission->denied_until)
        permission->denied_until =
            now + backoff_delay(++permission->denials, FIRST_DENIAL_PAUSE, LONGEST_DENIAL_PAUSE);
}

static void keep_record(const struct request *request)
{
    enum resource resource = request->queue->resource;

    if (resource == RESOURCE_TARGETS || resource == RESOURCE_CLASSIC_TARGETS) {
        struct targets *targets = request->record;

        if (targets->count)
            qsort(targets->items, targets->count, sizeof *targets->items, aws_compare_targets);
    }
    map_put(&request->queue->store->records[resource], request->key, request->record);
}

static void close_round(struct request_queue *queue, struct permission *permission)
{
    for (unsigned i = 0; i < queue->keys.count; i++) {
        struct request *request = map_get(&queue->requests, queue->keys.items[i]);

        if (!request->error) {
            keep_record(request);
            *permission = (struct permission){.granted = true};
        } else if (request->error->kind == ERROR_DENIED) {
            note_denial(permission);
        }
        /* A later reply may mention this key again. */
        request->record = NULL;
    }
    queue->has_tried |= queue->keys.count > 0;
    queue->keys = (struct strings){0};
}

static void on_calls_done(void *user)
{
    struct lookups_job *lookups = user;

    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        close_round(&lookups->queues[resource], &lookups->permissions[resource]);
    lookups->next(lookups->user);
}

static void send_queue(struct call_group *calls, struct request_queue *queue)
{
    const struct resource_spec *spec = &resources[queue->resource];

    if (!spec->call_per_key) {
        aws_send(calls,
                 &(struct call){spec->operation, queue->keys, spec->take, fail_queue, queue});
        return;
    }
    for (unsigned i = 0; i < queue->keys.count; i++) {
        struct strings key = {&queue->keys.items[i], 1, 1};

        aws_send(calls, &(struct call){spec->operation, key, spec->take, fail_request,
                                       map_get(&queue->requests, key.items[0])});
    }
}

void aws_lookups_send(struct lookups_job *lookups, loop_fn *next, void *user)
{
    lookups->next = next;
    lookups->user = user;
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (lookups->queues[resource].keys.count)
            send_queue(&lookups->calls, &lookups->queues[resource]);
    aws_when_done(&lookups->calls, on_calls_done);
}
