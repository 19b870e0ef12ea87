/* A fixture with two Nodes that are registered, healthy and open to the load balancer, and a ready
 * Pod on each. */
#ifndef LBDRIFT_TESTS_AWS_TRAFFIC_FIXTURE_H
#define LBDRIFT_TESTS_AWS_TRAFFIC_FIXTURE_H

#include "aws/fixture.h"
#include "aws/observed/traffic.h"

struct known_record {
    enum resource resource;
    const char *key;
    const void *record;
};

struct world {
    struct fixture *fixture;
    struct backends backends;
    struct node *nodes[2];         /* node-1 and node-2, in the zones a and b */
    struct instance *instances[2]; /* i-1 and i-2 */
    struct targets targets;
    struct security_group *node_group; /* sg-nodes */
    struct route_table *routes;        /* the main table */
    struct known_records LIST_OF(struct known_record) records;
    check_set checks;

    /* Of the last world_faults(). */
    struct traffic_verdict verdict;
    unsigned lookups[RESOURCE_COUNT];
};

/* IP targets are 10.0.1.1 and 10.0.2.1, on port 8443. */
struct world *world_of(struct fixture *fixture);
struct world *world_with_ip_targets(void);

/* A later record replaces an earlier one. */
void world_know(struct world *world, enum resource resource, const char *key, const void *record);
struct security_group *world_add_group(struct world *world, const char *id);
struct node *world_add_node(struct world *world);
struct endpoint *world_add_pod(struct world *world, const char *address, const char *node);
struct target *world_register(struct world *world, const char *id, int port);
void world_set_states(struct world *world, enum target_state state);

/* The check of each fault, with "!" if it is critical, joined by spaces. */
const char *world_faults(struct world *world);
/* All texts of the first fault. */
const char *world_words(const struct world *world);

#define assert_faults(world, faults) assert_string_equal(world_faults(world), (faults))

#endif
