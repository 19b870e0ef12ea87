/* The state and the helpers that the files of the traffic checks share. */
#ifndef LBDRIFT_AWS_OBSERVED_JUDGE_H
#define LBDRIFT_AWS_OBSERVED_JUDGE_H

#include "aws/expected/catalogue.h"
#include "aws/observed/traffic.h"

/* A finding shows no more. */
enum { MOST_FAULTS_OF_A_CHECK = 6 };

struct judge {
    struct arena *arena;
    const char *region;
    const struct comparison *comparison;
    const struct service *service;
    const struct details *details;
    const struct balancer *balancer;
    enum controller_kind controller;
    struct record_finder finder;
    struct traffic_verdict verdict;
};

/* A Node or an endpoint that may be a target. */
struct backend {
    const char *id; /* as a target; NULL for a Node that has no instance */
    const struct node *node;
    const struct endpoint *endpoint; /* NULL for instance targets */
    const struct target *target;     /* NULL unless it is registered */
    int port;
    bool eligible;   /* every release of the controller tries to register it */
    bool serves;     /* it can answer: under the policy Local, a Node needs a Pod for that */
    bool wrong_zone; /* it is registered, in a zone that the load balancer does not use */
};

/* One listener, and the targets behind it. */
struct pool {
    struct arena *scratch; /* freed with the pool */
    const struct listener *listener;
    const struct service_port *port;
    const char *scope;
    const struct target_group *group; /* these two are NULL on a classic load balancer */
    const char *arn;
    const struct probe *probe;
    bool tcp, udp, by_address;
    bool local;   /* only Nodes with a Pod answer */
    bool repeats; /* a classic load balancer's further listener, with the same targets and probe */
    const struct targets *targets;
    struct backend_list LIST_OF(struct backend) backends;
    struct target_list LIST_OF(const struct target *) strangers; /* registered, and no backend */
};

#define EACH_BACKEND(backend, pool)                                                                \
    for (const struct backend *backend = (pool)->backends.items;                                   \
         (backend) && (backend) < (pool)->backends.items + (pool)->backends.count; (backend)++)

/* Some names for a message, and a wrong item for each of the first few. All zero is empty. */
struct culprits {
    unsigned count;
    struct strings names;
    struct wrong_items items;
    double since; /* the earliest of them all */
};

/* judge.c */
const void *aws_find(const struct judge *judge, enum resource resource, const char *key,
                     check_set needed_by);
/* Those of a Node or a Pod; none unless all could be read. */
struct security_groups aws_find_groups(const struct judge *judge, struct strings ids,
                                       check_set needed_by);
const char *aws_asked(const struct judge *judge, const char *key);
/* As the load balancer's tags have it, or NULL. */
const char *aws_cluster_name(const struct judge *judge);
void aws_add_fault(struct judge *judge, struct traffic_fault fault);
struct wrong_items aws_one_item(const struct judge *judge, const char *key, double since);
/* Since when the controller has had to provide for it, as far as the objects show. With a NULL
 * backend, that is for the Service. */
double aws_needed_since(const struct judge *judge, const struct backend *backend);
/* `wrong` is a word for the item's key: "absent". */
void aws_add_culprit(const struct judge *judge, const struct pool *pool, struct culprits *culprits,
                     const struct backend *backend, const char *wrong, double since);
const char *aws_culprit_names(const struct judge *judge, const struct culprits *culprits);
/* "port 443: TEXT", or only the text where all listeners have the same targets. */
const char *aws_about_pool(const struct judge *judge, const struct pool *pool, const char *text);

/* backends.c */
/* Fills in `backends` and `strangers` from `targets`. */
void aws_match_backends(const struct judge *judge, struct pool *pool);
/* "i-1", or NULL. Takes NULL. */
const char *aws_instance_of(const struct node *node);
const char *aws_zone_of(const struct judge *judge, const struct backend *backend);
bool aws_is_required(const struct backend *backend);
/* Whether it is registered, and its probes should pass. */
bool aws_should_be_healthy(const struct backend *backend);
int aws_probe_port(const struct pool *pool, const struct backend *backend);
/* A probe is TCP, so on a UDP port it always fails. The NLB then sends to every target. */
bool aws_probe_is_futile(const struct pool *pool, const struct backend *backend);

/* traffic_fixes.c */
/* Makes the controller write the pool's targets and the Nodes' rules again. */
struct fix aws_fix_resync(const struct judge *judge, const struct pool *pool);
/* The cause is NULL unless the controller cannot tell which of these groups takes its rules. */
struct diagnosis aws_explain_group_choice(const struct judge *judge, const struct pool *pool,
                                          struct security_groups groups, const char *owner);
/* `change` says what to do: "add a subnet in us-east-1c". `warning` may be NULL. */
struct fix aws_fix_subnets(const struct judge *judge, const char *change, const char *warning);
/* The command that allows TCP or UDP on a port, for CIDRs or for one group. */
const char *aws_authorize_command(const struct judge *judge, const char *group, bool outbound,
                                  bool udp, int port, struct strings peers);

/* The checks. */
void aws_judge_targets(struct judge *judge, const struct pool *pool);
void aws_judge_zones(struct judge *judge, const struct pool *pool);
void aws_judge_health(struct judge *judge, const struct pool *pool);
void aws_judge_own_groups(struct judge *judge, const struct pool *pool);
void aws_judge_target_firewalls(struct judge *judge, const struct pool *pool);
void aws_judge_routes(struct judge *judge);

#endif
