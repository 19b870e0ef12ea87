/* Which of a view's resources are one Service's, and what must still be read to tell. Pure. */
#ifndef LBDRIFT_AZURE_OBSERVED_MATCH_H
#define LBDRIFT_AZURE_OBSERVED_MATCH_H

#include "azure/api/resource_set.h"
#include "azure/expected/requested.h"
#include "azure/settings.h"

struct search {
    const struct azure_config *config;
    const char *cluster_name; /* NULL if it is not known */
    const struct view *view;
    const struct view *earlier; /* only for where else to look; may be NULL */
    bool by_id;                 /* ask for a public IP alone, not for all in its group */
};

/* A frontend of the Service. */
struct front {
    const struct frontend *frontend;
    const struct public_ip *ip;                      /* NULL if it is private, or was not read */
    const char *address;                             /* or NULL */
    struct rules LIST_OF(const struct rule *) rules; /* the Service's own, by port */
    int family;
    const struct firewall *firewall; /* NULL if it is not needed, not read or not to be told */
};

/* It points into the view. All zero is "nothing is known". */
struct matched {
    enum existence existence;
    /* By family, and then the one that the Service publishes first. */
    struct fronts LIST_OF(struct front) fronts;
    const struct private_link *link;
    bool firewall_absent;
    bool firewall_unclear; /* there are several, and nothing tells which is the cluster's */
    /* The lookups that stand in the way, pending or unsuccessful; or NULL. */
    const struct lookup *balancer_gap, *ip_gap, *firewall_gap, *link_gap;
    struct targets needs; /* nobody has asked for these yet */
};

struct matched azure_match(struct arena *arena, const struct search *search,
                           const struct annotations *annotations);

/* The first of that family, or NULL. */
const struct front *match_front(const struct matched *match, int family);
/* The rule that carries a port of the Service, which may be the one for all ports; or NULL. */
const struct rule *front_rule(const struct front *front, const struct service_port *port);
enum protocol port_protocol(const struct service_port *port);
bool link_is_owned_by(const struct private_link *link, const struct service *service);

#endif
