#include "aws/traffic_fixture.h"

#include <stdlib.h>

#include "aws/expected/expected.h"
#include "aws/expected/needs.h"

void world_know(struct world *world, enum resource resource, const char *key, const void *record)
{
    *LIST_PUSH(scratch, &world->records) = (struct known_record){resource, key, record};
}

struct security_group *world_add_group(struct world *world, const char *id)
{
    struct security_group *group = ARENA_NEW(scratch, struct security_group);

    group->id = id;
    world_know(world, RESOURCE_GROUP, id, group);
    return group;
}

struct node *world_add_node(struct world *world)
{
    struct node *node = ARENA_NEW(scratch, struct node);
    unsigned number = world->backends.nodes.count + 1;

    *node = (struct node){
        .name = arena_printf(scratch, "node-%u", number),
        .provider_id = arena_printf(scratch, "aws:///%s/i-%u", number % 2 ? "a" : "b", number),
        .ready = NODE_READY_TRUE,
    };
    *LIST_PUSH(scratch, &world->backends.nodes) = node;
    return node;
}

struct endpoint *world_add_pod(struct world *world, const char *address, const char *node)
{
    struct endpoint *endpoint = LIST_PUSH(scratch, &world->backends.endpoints);

    *endpoint = (struct endpoint){address, node, .is_pod = true, .ready = true, .serving = true};
    *LIST_PUSH(scratch, &endpoint->ports) = (struct endpoint_port){"https", 8443};
    return endpoint;
}

struct target *world_register(struct world *world, const char *id, int port)
{
    struct target *target = LIST_PUSH(scratch, &world->targets);

    *target = (struct target){id, .port = (uint16_t)port, .state = TARGET_HEALTHY};
    return target;
}

void world_set_states(struct world *world, enum target_state state)
{
    for (unsigned i = 0; i < world->targets.count; i++)
        world->targets.items[i].state = state;
}

static void add_host(struct world *world, unsigned index)
{
    struct instance *instance = world->instances[index] = ARENA_NEW(scratch, struct instance);
    struct interfaces *interfaces = ARENA_NEW(scratch, struct interfaces);
    const char *id = arena_printf(scratch, "i-%u", index + 1);
    const char *address = arena_printf(scratch, "10.0.%u.1", index + 1);
    const struct target_group *group = world->fixture->targets;

    world->nodes[index] = world_add_node(world);
    world_add_pod(world, address, world->nodes[index]->name);
    instance->state = "running";
    strings_add(scratch, &instance->groups, "sg-nodes");
    strings_add(scratch, &instance->clusters, "prod");
    *LIST_PUSH(scratch, interfaces) = (struct interface){"vpc-1", instance->groups};
    world_know(world, RESOURCE_INSTANCE, id, instance);
    world_know(world, RESOURCE_IPV4_INTERFACES, address, interfaces);
    if (group && text_is(group->target_type, "ip"))
        world_register(world, address, 8443);
    else
        world_register(world, id, group ? 30443 : 0);
}

struct world *world_of(struct fixture *fixture)
{
    struct world *world = ARENA_NEW(scratch, struct world);
    struct balancer *balancer = &fixture->balancer;
    struct subnet *subnet = ARENA_NEW(scratch, struct subnet);
    struct route_tables *tables = ARENA_NEW(scratch, struct route_tables);

    *world = (struct world){fixture, .checks = TRAFFIC_CHECKS};
    strings_add(scratch, &balancer->zones, "a");
    strings_add(scratch, &balancer->zones, "b");
    strings_add(scratch, &balancer->owner_tags.clusters, "prod");
    add_host(world, 0);
    add_host(world, 1);
    world->node_group = world_add_group(world, "sg-nodes");
    strings_add(scratch, &world->node_group->tagged_clusters, "prod");
    fixture_allow(world->node_group, 8443, 30443,
                  balancer->groups.count ? balancer->groups.items[0] : EVERY_IPV4);
    strings_add(scratch, &subnet->cidrs, "10.0.0.0/24");
    world->routes = LIST_PUSH(scratch, tables);
    *world->routes =
        (struct route_table){"rtb-1", .main = true, .internet_route = ROUTE_INTERNET_GATEWAY};
    world_know(world, RESOURCE_SUBNET, "subnet-a", subnet);
    world_know(world, RESOURCE_ROUTE_TABLES, "vpc-1", tables);
    world_know(world, RESOURCE_TARGETS, "arn:targets", &world->targets);
    world_know(world, RESOURCE_CLASSIC_TARGETS, balancer->name, &world->targets);
    if (fixture->targets)
        world_know(world, RESOURCE_ATTRIBUTES, "arn:targets", &fixture->targets->attributes);
    return world;
}

struct world *world_with_ip_targets(void)
{
    struct fixture *fixture = fixture_lbc();

    fixture->targets->target_type = "ip";
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "false");
    return world_of(fixture);
}

static const void *find(void *user, enum resource resource, const char *key, check_set needed_by)
{
    struct world *world = user;

    (void)needed_by;
    world->lookups[resource]++;
    for (unsigned i = world->records.count; i-- > 0;)
        if (world->records.items[i].resource == resource &&
            text_is(world->records.items[i].key, key))
            return world->records.items[i].record;
    return NULL;
}

const char *world_faults(struct world *world)
{
    struct fixture *fixture = world->fixture;
    struct comparison comparison = {
        annotations_parse(scratch, &aws_catalogue, aws_claim(&fixture->service).controller,
                          &fixture->service, (struct lost_annotations){0}),
        .traffic_checks = world->checks, .backends = &world->backends};
    struct details details = fixture->details;
    struct strings words = {0};

    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        world->lookups[resource] = 0;
    qsort(world->targets.items, world->targets.count, sizeof(struct target), aws_compare_targets);
    aws_plan_details(scratch, comparison.annotations, &details);
    aws_expect(scratch, &fixture->settings, comparison.annotations, &details, &comparison.want);
    world->verdict = aws_judge_traffic(scratch, "us-east-1", &comparison, &details,
                                       (struct record_finder){find, world});
    for (unsigned i = 0; i < world->verdict.traffic.faults.count; i++) {
        const struct traffic_fault *fault = &world->verdict.traffic.faults.items[i];

        assert_true(fault->items.count && fault->fix.count && fault->cause);
        strings_add(scratch, &words,
                    arena_printf(scratch, "%s%s", check_id(fault->check),
                                 fault->severity == SEVERITY_CRITICAL ? "!" : ""));
    }
    return strings_join(scratch, words, " ");
}

const char *world_words(const struct world *world)
{
    const struct traffic_fault *fault = world->verdict.traffic.faults.items;

    return arena_printf(scratch, "%s. %s. %s. %s", fault->expected, fault->actual, fault->cause,
                        fix_in_words(fault->fix));
}
