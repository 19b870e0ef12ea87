/* Azure's `struct provider`, and the state that its jobs share. */
#ifndef LBDRIFT_AZURE_PROVIDER_H
#define LBDRIFT_AZURE_PROVIDER_H

#include "azure/api/client.h"
#include "azure/api/denials.h"
#include "azure/observed/zero_history.h"
#include "azure/settings.h"

extern const struct provider azure_provider;

struct azure {
    struct arena *arena;
    struct azure_settings settings;
    struct identity *identity;
    struct http_client *client;
    struct inventory *inventory;
    bool cluster_found;            /* an inventory has had a resource of one of the Services */
    struct inventory *unfinished;  /* one that throttling cut short, for the next to go on with */
    char *detected_cluster_name;   /* kept after the last Service has gone */
    struct network_cache *network; /* what the traffic checks have read in this pass */
    struct denials denials;
    struct zero_history zeros;
};

struct azure *azure_of(struct cloud *cloud);
/* From --cluster-name, or else as detected. NULL if it is not known. */
const char *azure_cluster_name(const struct azure *azure);
/* A reader that sends the job's requests, and puts the replies into `resources`. */
struct arm_reader azure_reader(const struct azure *azure, const struct cloud_job *job,
                               struct resource_set *resources, loop_fn *on_idle, void *user);

/* The provider's claim(), in expected/claim.c. */
struct claim azure_claim(const struct service *service);
/* The provider's read_cached() and read(), in api/read.c. */
void azure_read_cached(struct cloud *cloud, struct arena *arena, struct comparison *comparison);
void azure_read(struct cloud *cloud, struct comparison *comparisons, size_t count, bool live,
                const struct cloud_job *job);

#endif
