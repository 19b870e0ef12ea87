/* Finds one Service's resources in a resource set, and says what must still be read. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_MATCH_H
#define LBDRIFT_AZURE_OBSERVED_MATCH_H

#include "azure/api/resource_set.h"
#include "azure/expected/requested.h"
#include "azure/settings.h"

struct search {
    const struct azure_settings *settings;
    const char *cluster_name; /* NULL if it is not known */
    const struct resource_set *resources;
    const struct resource_set *inventory; /* used only to learn where else to look; may be NULL */
    bool by_id; /* get each public IP by its id, instead of listing its group */
};

/* A frontend of the Service. */
struct matched_frontend {
    const struct frontend *frontend;
    const struct public_ip *ip;                      /* NULL if it is private, or was not read */
    const char *address;                             /* or NULL */
    struct rules LIST_OF(const struct rule *) rules; /* the Service's own, by port */
    int family;
    const struct nsg *nsg; /* NULL if it is not needed, not read or ambiguous */
};

/* It points into the resource set. All zero means that nothing is known. */
struct match_result {
    enum existence existence;
    /* Sorted by family. Within a family, those that have rules come first. */
    struct matched_frontends LIST_OF(struct matched_frontend) frontends;
    const struct pls *pls;
    bool nsg_absent;
    bool nsg_unclear; /* there are several, and none is evidently the cluster's */
    /* The READS_ bits of the resources that were looked for. A type that the Service cannot have,
     * such as the public IP of a private frontend, counts as looked for. */
    unsigned looked_for;
    /* For each type, a lookup that is needed and is pending or has failed; or NULL. */
    const struct lookup *unread[ARM_TYPES];
    struct resource_ids to_read; /* needed, and not yet looked up */
};

struct match_result azure_match_service(struct arena *arena, const struct search *search,
                                        const struct annotations *annotations);

/* The first of that family, or NULL. */
const struct matched_frontend *match_frontend(const struct match_result *match, int family);
/* The rule that carries a port of the Service, which may be the one for all ports; or NULL. */
const struct rule *rule_for_port(const struct matched_frontend *matched,
                                 const struct service_port *port);
enum protocol port_protocol(const struct service_port *port);
bool pls_is_owned_by(const struct pls *pls, const struct service *service);

#endif
