/* One healthy Service with its Azure resources, for a test to change. JSON arguments use single
 * quotes instead of double ones. */
#ifndef LBDRIFT_TESTS_AZURE_FIXTURE_H
#define LBDRIFT_TESTS_AZURE_FIXTURE_H

#include "unit.h"

#include "azure/observed/match.h"
#include "azure/observed/zero_history.h"
#include "drift/assess.h"
#include "lbdrift/json.h"

#define NAME_PREFIX "a11111111222243338444555555555555"
#define OTHER_NAME_PREFIX "a99999999888847778666555555555555"
#define IN_GROUP(group) "/subscriptions/sub/resourceGroups/" group "/providers/Microsoft.Network/"
#define BALANCER_ID IN_GROUP("nodes") "loadBalancers/kubernetes"
#define PUBLIC_IP_ID IN_GROUP("nodes") "publicIPAddresses/kubernetes-" NAME_PREFIX

/* The Service is shop/web. It has port 80 on node port 30080, at 203.0.113.7 or 10.0.0.7. */
struct fixture {
    struct service service;
    struct service neighbour; /* another Service of the cluster, if it has a name */
    struct lost_annotations lost;
    struct azure_settings settings;
    cJSON *cloud;                                                 /* every resource that exists */
    cJSON *balancer, *frontend, *rule, *probe, *ip, *nsg, *allow; /* with `properties` */
    const char *hidden; /* lists omit ids that contain this, and a GET of one is denied */

    cJSON *metrics; /* the reply for the health metric, or NULL */

    /* After azure_fixture_checks(). */
    unsigned traffic_calls;
    struct zero_history zeros;
    struct resource_set *resources;
    struct match_result match;
    struct comparison comparison;
    struct assessment assessment;
};

struct fixture *azure_fixture_public(void);
struct fixture *azure_fixture_internal(void);
void azure_fixture_annotate(struct fixture *fixture, const char *key, const char *value);
struct service_port *azure_fixture_add_port(struct fixture *fixture, const char *protocol,
                                            int port);

/* Sets members of an object, or of its properties. A null removes one. */
void azure_fixture_put(cJSON *object, const char *members);
void azure_fixture_set(cJSON *resource, const char *properties);
cJSON *azure_fixture_add(struct fixture *fixture, const char *id, const char *properties);
cJSON *azure_fixture_add_part(cJSON *resource, const char *list, const char *name,
                              const char *properties);
void azure_fixture_remove_parts(cJSON *resource, const char *list);
/* These add a rule as the controller writes it, and then apply `properties`. */
cJSON *azure_fixture_add_rule(struct fixture *fixture, const char *name, int port,
                              const char *properties);
cJSON *azure_fixture_add_security_rule(struct fixture *fixture, int priority, const char *access,
                                       const char *source, const char *properties);

/* A Private Link Service on the internal frontend, owned by the Service "namespace/name". */
cJSON *azure_fixture_add_pls(struct fixture *fixture, const char *owner);

/* The ids of its findings, sorted, with commas. */
const char *azure_fixture_checks(struct fixture *fixture);
/* The only finding. */
struct finding azure_fixture_finding(struct fixture *fixture);
/* Its fix as one text, with the commands. */
const char *azure_fixture_fix(struct fixture *fixture);
#define assert_checks(fixture, ids) assert_string_equal(azure_fixture_checks(fixture), (ids))
#define assert_in_sync(fixture)                                                                    \
    do {                                                                                           \
        assert_checks((fixture), "");                                                              \
        assert_int_equal((fixture)->assessment.state, STATE_IN_SYNC);                              \
    } while (0)

#endif
