/* A cloud, as the rest of lbdrift sees it. A provider only ever reads. */
#ifndef LBDRIFT_CLOUD_H
#define LBDRIFT_CLOUD_H

#include "lbdrift/http.h"
#include "lbdrift/lb.h"

enum claim_kind {
    CLAIM_NONE,     /* it asks for no load balancer */
    CLAIM_FOREIGN,  /* its class is an unknown controller's */
    CLAIM_ASKED,    /* it asks for one */
    CLAIM_LEFTOVER, /* only its annotations remain: listed if a load balancer still exists */
};

/* Which controller is responsible for a Service, judged from the Service alone. The texts are
 * static. */
struct claim {
    enum claim_kind kind;
    const struct controller *controller; /* for the last two kinds: whose table applies */
    /* Set if that controller shows no sign of having taken it: "no controller has claimed ...". */
    const char *unclaimed_cause, *unclaimed_fix;
    const char *foreign_reason; /* for CLAIM_FOREIGN, if the reason is not its class */
};

/* What the cluster and the command line say about the cloud. Any part may be empty. */
struct cloud_hints {
    struct pairs flags;          /* the providers' flags that were given, by name without dashes */
    const char *config_file;     /* --cloud-config */
    const char *cluster_name;    /* --cluster-name */
    struct strings provider_ids; /* of some Nodes */
    struct pairs node_labels;    /* of those Nodes, each distinct pair once */
    const char *api_server_url;
    const char *kubeconfig_cluster; /* the kubeconfig's name for the cluster */
    struct strings exec_words;      /* the kubeconfig's credential plugin, and its arguments */
    struct pairs exec_environment;
};

/* The value of "--name VALUE" or "--name=VALUE" among the credential plugin's arguments, or NULL.
 */
const char *cloud_hints_plugin_option(const struct cloud_hints *hints, const char *option);

/* If Nodes are of another cloud and none has `own_scheme` ("aws") in its providerID, returns how
 * the other cloud starts its ids ("gce"). Otherwise NULL. `own_scheme` may be NULL. */
const char *cloud_hints_other_cloud(struct arena *arena, const struct cloud_hints *hints,
                                    const char *own_scheme);

struct cloud_flag {
    const char *name, *value_name, *help;                /* "region", "REGION", "..." */
    bool (*check)(const char *value, struct error *err); /* optional */
};

/* One Service in a read. The caller sets `annotations`; the provider fills in the rest. */
struct comparison {
    struct annotations *annotations;
    struct lb want, have;
    /* Set by the caller too: those of TRAFFIC_CHECKS that a read is to make and cover. If there are
     * any, `backends` is set, and has a ready endpoint. */
    check_set traffic_checks;
    struct backends *backends;
    /* Why the backends are not known: the permission that was denied, or another failure. */
    const char *backends_denied, *backends_failure;
};

/* One job. The caller ends it, at any time, by freeing `group` and then `arena`. */
struct cloud_job {
    struct arena *arena;
    struct http_group *group;
    /* Called once, from the loop. Only a failed inventory has an error; a read puts its failures in
     * each `have`. */
    void (*done)(void *user, const struct error *err);
    void *user;

    /* The rest is set only for an inventory. */

    /* Fills in `hints` anew from the cluster, as Nodes come and go, and calls `done` from the loop.
     */
    void (*gather_hints)(const struct cloud_job *job, struct cloud_hints *hints,
                         void (*done)(void *user, const struct error *err), void *user);
    /* Steady time. A provider that goes on with an earlier attempt sets it to when that began. */
    double *began_at;
    /* The calls a second that `details_digest` may cost in the long run. 0: no digest is wanted. */
    double digest_rate;
};

struct orphan {
    const char *id, *name;
    const char *kind;                /* "classic load balancer", "public IP" */
    const char *namespace, *service; /* that it was made for, or NULL if it does not say */
    struct fix fix;
    struct strings addresses; /* its host name and IPs */
    bool accepted;            /* by the baseline; the engine sets it */
};
struct orphans LIST_OF(struct orphan);

/* Where a provider reads. What does not apply to it, or cannot be learnt, is NULL. */
struct cloud_location {
    const char *account, *region;
    const char *subscription, *resource_group;
};

/* Each provider's own state. */
struct cloud;

struct provider {
    const char *id; /* the value of --cloud */
    const struct catalogue *catalogue;
    const struct cloud_flag *flags; /* ending in a NULL name */
    unsigned batch_size; /* how many Services one read should take, to share calls among them */

    /* Pure. */
    struct claim (*claim)(const struct service *service);
    /* Fills in `want` as far as the Service alone decides it, and sets problems that span keys. */
    void (*expect)(struct arena *arena, struct annotations *annotations, struct lb *want);
    /* Whether a host name, in lower case, has the form that this cloud gives to load balancers. */
    bool (*is_balancer_host)(const char *host);
    /* 0 if nothing points to this cloud; the provider with the highest answer is taken. */
    unsigned (*recognise)(const struct cloud_hints *hints);

    /* Reads files and the environment, and makes no call. Copies what it needs of `hints`. An error
     * names the flag to set. Every job ends before close(). */
    struct cloud *(*open)(struct loop *loop, const struct cloud_hints *hints,
                          struct rate_limiter *rate_limiter, struct call_stats *call_stats,
                          struct error *err);
    void (*close)(struct cloud *cloud);
    /* Fills in `location` as far as it can, with at most one call, and never fails. */
    void (*locate)(struct cloud *cloud, struct cloud_location *location,
                   const struct cloud_job *job);

    /* Lists the load balancers, one job at a time. Only a complete list replaces the last one, and
     * that must not disturb reads that are under way. `services` is borrowed for this call alone:
     * all that are known, as evidence of which cluster this is. It fails if none of their load
     * balancers is found and there is proof that it has looked in the wrong place. */
    void (*take_inventory)(struct cloud *cloud, struct services services,
                           const struct cloud_job *job);

    /* These three need a complete inventory. Their results point into no memory but the arena's,
     * the annotations' and static text, and `want` is filled in even when a read fails. */

    /* From the inventory alone, with no call. What the inventory cannot show stays unread or
     * unknown. */
    void (*read_cached)(struct cloud *cloud, struct arena *arena, struct comparison *comparison);
    /* Reads all that the expectations need, and no more. With `live`, the inventory only says where
     * to look. Without it the inventory is trusted, and only an absence is confirmed by a call.
     * Several may run at once. `comparisons` lives in the job's arena. */
    void (*read)(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
                 const struct cloud_job *job);
    /* `services` is every Service of the cluster, of any type. Returns false, with the reason in
     * `err`, when it is not certain which cluster this is. */
    bool (*find_orphans)(struct cloud *cloud, struct arena *arena, struct services services,
                         struct orphans *orphans, struct error *err);
};

/* Ending in NULL. */
extern const struct provider *const providers[];

#endif
