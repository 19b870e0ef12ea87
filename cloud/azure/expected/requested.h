/* What a Service requests, where several annotations or spec fields decide that together. Pure. */
#ifndef LBDRIFT_AZURE_EXPECTED_REQUESTED_H
#define LBDRIFT_AZURE_EXPECTED_REQUESTED_H

#include "azure/expected/catalogue.h"
#include "lbdrift/lb.h"
#include "lbdrift/ranges.h"

#define EACH_FAMILY(family) for (int family = 4; (family) <= 6; (family) += 2)

/* The annotation for this key if it means "true", or else NULL. */
struct annotation *azure_enabled(const struct annotations *annotations, const char *key);

/* A KEY_PORT_... key with its port number filled in. */
struct port_key {
    char text[96];
};
struct port_key azure_port_key(const char *pattern, int port);

bool azure_has_family(const struct service *service, int family);

/* Unknown if the value is unclear. `*annotation` is the one that decides, or NULL for the
 * default. */
enum exposure azure_requested_exposure(const struct annotations *annotations,
                                       struct annotation **annotation);

struct requested_address {
    const char *address;
    struct annotation *address_annotation; /* NULL if the address is spec.loadBalancerIP */
    struct annotation *ip_name, *prefix;
};
struct requested_address azure_requested_address(struct arena *arena,
                                                 const struct annotations *annotations, int family);

/* Who may connect. */
struct requested_sources {
    bool compared;        /* false if a value is unclear, or the user manages the NSG */
    bool restricted;      /* some range or tag was given */
    struct strings cidrs; /* as they were meant: the spec's, then the annotations' */
    unsigned cidrs_in_spec;
    struct ranges ranges;
    struct strings tags;
    struct annotation *annotation;  /* preferably one with a problem; NULL for the spec alone */
    struct annotation *deny_all;    /* only where it has an effect */
    struct annotation *conflicting; /* one that is refused together with the spec's ranges */
    const char *misread_in_spec;    /* a range in the spec that the controller drops */
};
struct requested_sources azure_requested_sources(struct arena *arena,
                                                 const struct annotations *annotations);
/* Whether the controller drops one of its source ranges. It then adds a deny-all rule unasked. */
bool azure_drops_a_range(const struct service *service);

/* Every address of a family: "0.0.0.0/0" or "::/0". */
const char *azure_any_cidr(int family);
struct ranges azure_all_addresses(struct arena *arena, int family);
struct ranges azure_private_addresses(struct arena *arena);
bool azure_is_private_address(const char *address);
bool azure_allows_everyone(struct arena *arena, const struct requested_sources *sources,
                           int family);

#endif
