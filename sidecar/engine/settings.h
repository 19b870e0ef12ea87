/* What a command tells the engine. Absent text is NULL. Everything is borrowed, and must outlive
 * the runtime. */
#ifndef LBDRIFT_ENGINE_SETTINGS_H
#define LBDRIFT_ENGINE_SETTINGS_H

#include "lbdrift/cloud.h"
#include "model/baseline.h"
#include "model/policy.h"

/* Which Services are evaluated. */
struct engine_scope {
    bool all_namespaces;
    const char *namespace; /* NULL: the namespace of the kubeconfig's context, or of the Pod */
    const char *name;
    const struct selector *selector;
};

struct engine_settings {
    const char *kubeconfig, *context;
    struct engine_scope scope;

    const struct provider *provider; /* NULL: detect the cloud from the hints and the Nodes */
    struct cloud_hints hints;
    double cloud_qps;
    double cloud_burst;      /* calls; 0: ten seconds' worth */
    bool wants_digests;      /* inventories repeat, so they can tell which details have changed */
    unsigned parallel_calls; /* to the cloud; urgent requests get four more */
    enum http_priority priority; /* of opening the cloud, and of each inventory */

    unsigned intent_sources;  /* a set of intent_source */
    struct strings manifests; /* paths of files and folders */
    const struct policy_flags *policy;
    const struct baseline *baseline;
    bool may_list_other_namespaces; /* to learn which Service an annotation was meant for */
    bool keep_all_declared;         /* also the declared annotations that were not lost */

    bool names_cluster_in_commands; /* suggested kubectl commands repeat `kubeconfig` and `context`
                                     */

    bool watch_nodes; /* rather than list them again when they have to be current */

    double grace; /* how long a controller may fail before the comparison reports it */

    double dns_grace; /* what the waits of the check `dns` are multiples of */
    /* How often host names are looked up, starting with the first inventory. 0: only on request. */
    double dns_interval;
};

#endif
