/* One healthy Service with its Azure resources, for a test to change. JSON here has single quotes.
 */
#ifndef LBDRIFT_TESTS_AZURE_FIXTURE_H
#define LBDRIFT_TESTS_AZURE_FIXTURE_H

#include "unit.h"

#include "azure/observed/match.h"
#include "drift/assess.h"
#include "lbdrift/json.h"

#define BASE "a11111111222243338444555555555555"
#define OTHER_BASE "a99999999888847778666555555555555"
#define IN_GROUP(group) "/subscriptions/sub/resourceGroups/" group "/providers/Microsoft.Network/"
#define BALANCER_ID IN_GROUP("nodes") "loadBalancers/kubernetes"
#define PUBLIC_IP_ID IN_GROUP("nodes") "publicIPAddresses/kubernetes-" BASE

/* The Service is shop/web. It has port 80 on node port 30080, at 203.0.113.7 or 10.0.0.7. */
struct estate {
    struct service service;
    struct lost_annotations lost;
    struct azure_config config;
    cJSON *resources;
    cJSON *balancer, *frontend, *rule, *probe, *ip, *firewall, *allow; /* with `properties` */
    const char *hidden; /* lists leave out the ids that hold this, and a GET of one is denied */

    /* After estate_checks(). */
    struct view *view;
    struct comparison comparison;
    struct assessment assessment;
};

struct estate *estate_public(void);
struct estate *estate_internal(void);
void estate_annotate(struct estate *estate, const char *key, const char *value);
struct service_port *estate_add_port(struct estate *estate, const char *protocol, int port);

/* Sets members of an object, or of its properties. A null removes one. */
void estate_put(cJSON *object, const char *members);
void estate_set(cJSON *resource, const char *properties);
cJSON *estate_add(struct estate *estate, const char *id, const char *properties);
cJSON *estate_add_part(cJSON *resource, const char *list, const char *name, const char *properties);
void estate_remove_parts(cJSON *resource, const char *list);
/* As the controller writes them, on the first frontend; then `properties` on top. */
cJSON *estate_add_rule(struct estate *estate, const char *name, int port, const char *properties);
cJSON *estate_add_security_rule(struct estate *estate, int priority, const char *access,
                                const char *source, const char *properties);

/* The ids of its findings, sorted, with commas. */
const char *estate_checks(struct estate *estate);
/* The only finding. */
struct finding estate_finding(struct estate *estate);
#define assert_checks(estate, ids) assert_string_equal(estate_checks(estate), (ids))
#define assert_in_sync(estate)                                                                     \
    do {                                                                                           \
        assert_checks((estate), "");                                                               \
        assert_int_equal((estate)->assessment.state, STATE_IN_SYNC);                               \
    } while (0)

#endif
