/* The calls of the checks `targets`, `target-health` and `network-path`. */
#ifndef LBDRIFT_AZURE_API_TRAFFIC_H
#define LBDRIFT_AZURE_API_TRAFFIC_H

#include "azure/observed/match.h"
#include "azure/provider.h"

/* The last part of a read: it makes these checks for Services that have been compared with
 * `search`, and then ends the job. */
void azure_read_traffic(struct azure *azure, const struct search *search,
                        struct comparison *comparisons, size_t count, bool live,
                        const struct cloud_job *job);

#endif
