/* What lbdrift keeps of the resources that only the traffic checks read. An id that is absent has
 * no name. */
#ifndef LBDRIFT_AZURE_API_TRAFFIC_RECORDS_H
#define LBDRIFT_AZURE_API_TRAFFIC_RECORDS_H

#include "azure/api/records.h"
#include "lbdrift/map.h"

/* Of the primary interface in the scale set's model. */
struct scale_set {
    struct resource_id subnet, nsg;
};

struct subnet {
    const char *name;
    struct ranges prefixes;
    struct resource_id nsg, route_table;
    bool updating;
};

struct vnet {
    struct subnets LIST_OF(const struct subnet *) subnets;
};

struct route {
    const char *name, *next_hop_type, *next_hop;
};

struct route_table {
    struct resource_id id;
    struct route default_ipv4, default_ipv6; /* without a name if there is none */
    struct ranges prefixes;                  /* of all its routes */
    bool has_internet_route, updating;
};

/* The health metric of one frontend port. Minutes without a value do not count. */
struct series {
    double latest;  /* the percentage of good probes, or -1 */
    unsigned zeros; /* how many of the last values are 0 */
};

struct health {
    struct map series; /* by series_key() */
};

const char *series_key(struct arena *arena, const char *address, long port);

#endif
