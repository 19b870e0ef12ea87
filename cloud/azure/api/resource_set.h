/* The resources that one inventory or one read has fetched, with indexes into them. */
#ifndef LBDRIFT_AZURE_API_RESOURCE_SET_H
#define LBDRIFT_AZURE_API_RESOURCE_SET_H

#include "azure/api/records.h"
#include "lbdrift/error.h"
#include "lbdrift/map.h"

enum outcome {
    OUTCOME_PENDING,
    OUTCOME_READ,
    OUTCOME_ABSENT,   /* Azure says that there is no such resource */
    OUTCOME_NO_GROUP, /* the resource group does not exist; a setting may be wrong */
    OUTCOME_DENIED,
    OUTCOME_FAILED,
};

/* One request for a resource or a list, and its outcome. */
struct lookup {
    struct resource_id id;
    enum outcome outcome;
    enum error_kind failure_kind;
    const char *failure;
    const char *url; /* of the page that is being read, or that failed */
    unsigned pages;  /* that were read */
};

enum resource_index {
    INDEX_LOOKUP,                   /* by resource_id_key() */
    INDEX_RESOURCE,                 /* by resource_id_key(): a record of the id's type */
    INDEX_FRONTENDS_BY_NAME_PREFIX, /* `struct frontends` with it in a name or rule */
    INDEX_FRONTEND_BY_ADDRESS,      /* by its private address */
    INDEX_FRONTEND_BY_IP,           /* by its public IP's resource_id_key() */
    INDEX_IP_BY_ADDRESS,
    INDEX_PLS_BY_FRONTEND, /* by frontend_key() */
    INDEX_TEXT,            /* interned strings */
    INDEX_COUNT
};

struct resource_set {
    struct arena *arena;
    const struct resource_set *parent; /* the set that this one extends, or NULL */
    struct balancers balancers;
    struct public_ips ips;
    struct nsgs nsgs;
    struct resource_ids ip_groups; /* the lists that hold the frontends' public IPs */
    struct neighbours services;    /* in an inventory: all that ask for a load balancer */
    struct map indexes[INDEX_COUNT];
};

struct resource_set *resource_set_new(struct arena *arena, const struct resource_set *parent);

/* Looks in the set, and then in its parent. A NULL key finds nothing. */
const void *resource_set_get(const struct resource_set *resources, enum resource_index index,
                             const char *key);
/* The lookup of an id, and its record; NULL if there is none. `scratch` holds the key. */
const struct lookup *resource_set_lookup(const struct resource_set *resources,
                                         struct arena *scratch, struct resource_id id);
const void *resource_set_record(const struct resource_set *resources, struct arena *scratch,
                                struct resource_id id);

/* Adds a pending lookup. It copies the id. */
struct lookup *resource_set_start_lookup(struct resource_set *resources, struct resource_id id);
/* Interned copies, which live as long as the set. NULL stays NULL. */
const char *resource_set_intern(struct resource_set *resources, const char *text);
struct resource_id resource_set_intern_id(struct resource_set *resources, struct resource_id id);

char *frontend_key(struct arena *arena, struct resource_id balancer, const char *name);

#endif
