/* One healthy Service with its Azure resources, for a test to change. JSON here has single quotes.
 */
#ifndef LBDRIFT_TESTS_AZURE_WORLD_H
#define LBDRIFT_TESTS_AZURE_WORLD_H

#include "unit.h"

#include "azure/match.h"
#include "drift/assess.h"
#include "lbdrift/json.h"

#define BASE "a11111111222243338444555555555555"
#define OTHER_BASE "a99999999888847778666555555555555"
#define IN_GROUP(group) "/subscriptions/sub/resourceGroups/" group "/providers/Microsoft.Network/"
#define BALANCER_ID IN_GROUP("nodes") "loadBalancers/kubernetes"
#define PUBLIC_IP_ID IN_GROUP("nodes") "publicIPAddresses/kubernetes-" BASE

/* The Service is shop/web. It has port 80 on node port 30080, at 203.0.113.7 or 10.0.0.7. */
struct world {
    struct service service;
    struct lost_annotations lost;
    struct azure_config config;
    cJSON *resources;
    cJSON *balancer, *frontend, *rule, *probe, *ip, *firewall, *allow; /* with `properties` */
    const char *hidden; /* lists leave out the ids that hold this, and a GET of one is denied */

    /* After world_checks(). */
    struct view *view;
    struct comparison comparison;
    struct assessment assessment;
};

struct world *world_public(void);
struct world *world_internal(void);
void world_annotate(struct world *world, const char *key, const char *value);
struct service_port *world_add_port(struct world *world, const char *protocol, int port);

/* Sets members of an object, or of its properties. A null removes one. */
void world_put(cJSON *object, const char *members);
void world_set(cJSON *resource, const char *properties);
cJSON *world_add(struct world *world, const char *id, const char *properties);
cJSON *world_add_part(cJSON *resource, const char *list, const char *name, const char *properties);
void world_remove_parts(cJSON *resource, const char *list);
/* As the controller writes them, on the first frontend; then `properties` on top. */
cJSON *world_add_rule(struct world *world, const char *name, int port, const char *properties);
cJSON *world_add_security_rule(struct world *world, int priority, const char *access,
                               const char *source, const char *properties);

/* The ids of its findings, sorted, with commas. */
const char *world_checks(struct world *world);
/* The only finding. */
struct finding world_finding(struct world *world);
#define assert_checks(world, ids) assert_string_equal(world_checks(world), (ids))
#define assert_in_sync(world)                                                                      \
    do {                                                                                           \
        assert_checks((world), "");                                                                \
        assert_int_equal((world)->assessment.state, STATE_IN_SYNC);                                \
    } while (0)

#endif
