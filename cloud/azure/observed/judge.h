/* What the files of the traffic checks share. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_JUDGE_H
#define LBDRIFT_AZURE_OBSERVED_JUDGE_H

#include "azure/api/traffic_records.h"
#include "azure/observed/members.h"
#include "azure/observed/nsg.h"
#include "azure/observed/traffic.h"

struct survey {
    struct arena *arena;
    const struct search *search;
    const struct resource_set *network;
    const struct zero_history *zeros;
    struct map rosters;         /* by pool and family */
    struct map node_by_address; /* filled on first use */
};

/* The members of a pool that have the same subnet, and the same NSG on their interfaces. */
struct site {
    const struct subnet *subnet;
    struct resource_id interface_nsg;
    bool has_cluster_nsg; /* its interfaces were not read, so they are taken to have that */
    struct strings addresses;
};
struct sites LIST_OF(struct site);

/* A pool against the Nodes. It is worked out once for all the Services that use the pool. */
struct roster {
    struct nodes members; /* those that are in the pool, or may be */
    struct nodes absent;  /* those that are required, and are not; none for a Service's own pool */
    struct strings stale; /* addresses that no Node has */
    unsigned required;
    struct sites sites; /* empty until they are known */
};

/* One of the Service's rules. */
struct lane {
    const struct matched_frontend *matched;
    const struct rule *rule;
    const struct balancer *balancer;
    const char *scope; /* "port 443" */
};
struct lanes LIST_OF(struct lane);

/* One attempt at one check of one Service. It must report nothing while it is `incomplete`. */
struct judge {
    struct survey *survey;
    struct arena *arena, *scratch; /* for the verdict, and for all else */
    const struct azure_settings *settings;
    struct comparison *comparison;
    const struct service *service;
    const struct backends *backends;
    const struct match_result *match;
    struct lanes lanes;
    struct resource_ids *to_read;
    enum check check;
    bool incomplete;         /* a call is still to come */
    bool blind;              /* a record cannot be had; the coverage says why */
    const char *unsettled;   /* why a fault would prove nothing yet, or NULL */
    struct pairs priorities; /* those that its fixes give to new security rules, by name */
};

/* Whether a resource or a list has been read. If not, the judge is incomplete or blind. With
 * `may_be_absent`, proof of absence counts as read. */
bool judge_require(struct judge *judge, struct resource_id id, bool may_be_absent);
/* The record of a resource that must exist, or NULL as above. */
const void *judge_record(struct judge *judge, struct resource_id id);
/* The same for a lookup that the read needed, and that gave nothing. */
void judge_lacks(struct judge *judge, const struct lookup *lookup);
/* Skips the check. `reason` is static. */
void judge_skip(struct judge *judge, const char *reason);
void judge_note_update(struct judge *judge, bool updating, const char *kind, const char *name);
/* Adds a fault of the judge's check, unless one with the same first item is there. */
void judge_report(struct judge *judge, struct traffic_fault fault);
struct wrong_items judge_item(const struct judge *judge, const char *key, double since);

/* The lane's rule must have a pool. */
struct roster *judge_roster(const struct judge *judge, const struct lane *lane);
/* The Nodes that have a ready endpoint, each once. */
struct nodes judge_serving_nodes(const struct judge *judge);
/* Whether a Local Service has a ready endpoint on a Node that is, or may be, in the lane's pool. */
bool judge_pool_has_pod(const struct judge *judge, const struct lane *lane);
/* Since when the Service is known to have had a ready endpoint. */
double judge_ready_since(const struct judge *judge);
/* Whether it is the Service's own, as a Local Service has where there are several load balancers.
 */
bool pool_is_of(const struct pool *pool, const struct service *service);
/* Whether the rule sends nothing once every member fails its probe. */
bool rule_needs_probe(const struct rule *rule);

void azure_judge_targets(struct judge *judge);
void azure_judge_health(struct judge *judge);
void azure_judge_path(struct judge *judge);

/* In sites.c. Empty if the pool has no Node, or the judge is incomplete or blind. */
struct sites azure_find_sites(struct judge *judge, const struct lane *lane);

/* What stops a lane's packets at one site: a security rule, or else a route. */
struct block {
    const struct site *site;
    const struct nsg *nsg;
    const struct security_rule *rule;
    struct flow flow;
    struct ranges sources;
    bool of_probes;
    const struct route_table *table;
    const struct route *route;
};
/* In blockage.c. */
void azure_report_block(struct judge *judge, const struct lane *lane, const struct block *block);

#endif
