/* All that one inventory or one read has learnt from Resource Manager, with its indexes. */
#ifndef LBDRIFT_AZURE_API_RESOURCE_SET_H
#define LBDRIFT_AZURE_API_RESOURCE_SET_H

#include "azure/api/records.h"
#include "lbdrift/error.h"
#include "lbdrift/map.h"

enum outcome {
    OUTCOME_PENDING,
    OUTCOME_READ,
    OUTCOME_ABSENT,   /* Azure says that there is no such resource */
    OUTCOME_NO_GROUP, /* nor such a resource group, which may be a wrong setting */
    OUTCOME_DENIED,
    OUTCOME_FAILED,
};

/* What came of asking for a target. */
struct lookup {
    struct resource_id id;
    enum outcome outcome;
    enum error_kind failure_kind;
    const char *failure;
};

enum resource_index {
    INDEX_LOOKUP,                   /* by resource_id_key() */
    INDEX_RESOURCE,                 /* by resource_id_key(): a record of the target's type */
    INDEX_FRONTENDS_BY_NAME_PREFIX, /* `struct frontends` that bear a base in their name or rules */
    INDEX_FRONTEND_BY_ADDRESS,      /* a private one */
    INDEX_FRONTEND_BY_IP,           /* by its public IP's resource_id_key() */
    INDEX_IP_BY_ADDRESS,
    INDEX_PLS_BY_FRONTEND, /* by frontend_key() */
    INDEX_TEXT,            /* text that many records share */
    INDEX_COUNT
};

struct resource_set {
    struct arena *arena;
    const struct resource_set *parent; /* what this one adds to, or NULL */
    struct balancers balancers;
    struct public_ips ips;
    struct nsgs nsgs;
    struct resource_ids ip_groups; /* the lists that hold the public IPs of Services' frontends */
    struct map indexes[INDEX_COUNT];
};

struct resource_set *resource_set_new(struct arena *arena, const struct resource_set *parent);

/* Looks in the view, and then under it. A NULL key finds nothing. */
const void *resource_set_get(const struct resource_set *resources, enum resource_index index,
                             const char *key);
/* `scratch` is for the key. NULL if nobody has asked for the target. */
const struct lookup *resource_set_lookup(const struct resource_set *resources,
                                         struct arena *scratch, struct resource_id id);
const void *resource_set_record(const struct resource_set *resources, struct arena *scratch,
                                struct resource_id id);

/* Notes a pending lookup of a copy of the target. */
struct lookup *resource_set_start_lookup(struct resource_set *resources, struct resource_id id);
/* Copies that last as long as the view, and that equal texts share. NULL stays NULL. */
const char *resource_set_intern(struct resource_set *resources, const char *text);
struct resource_id resource_set_intern_id(struct resource_set *resources, struct resource_id id);

char *frontend_key(struct arena *arena, struct resource_id balancer, const char *name);

#endif
