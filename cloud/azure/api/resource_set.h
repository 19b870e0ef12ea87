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
    struct target target;
    enum outcome outcome;
    enum error_kind failure_kind;
    const char *failure;
};

enum view_index {
    INDEX_LOOKUP,              /* by target_key() */
    INDEX_RESOURCE,            /* by target_key(): a record of the target's type */
    INDEX_FRONTENDS_OF_BASE,   /* `struct frontends` that bear a base in their name or rules */
    INDEX_FRONTEND_BY_ADDRESS, /* a private one */
    INDEX_FRONTEND_BY_IP,      /* by its public IP's target_key() */
    INDEX_IP_BY_ADDRESS,
    INDEX_LINK_BY_FRONTEND, /* by frontend_key() */
    INDEX_TEXT,             /* text that many records share */
    INDEX_COUNT
};

struct view {
    struct arena *arena;
    const struct view *under; /* what this one adds to, or NULL */
    struct balancers balancers;
    struct public_ips ips;
    struct firewalls firewalls;
    struct targets ip_groups; /* the lists that hold the public IPs of Services' frontends */
    struct map indexes[INDEX_COUNT];
};

struct view *view_new(struct arena *arena, const struct view *under);

/* Looks in the view, and then under it. A NULL key finds nothing. */
const void *view_get(const struct view *view, enum view_index index, const char *key);
/* `scratch` is for the key. NULL if nobody has asked for the target. */
const struct lookup *view_lookup(const struct view *view, struct arena *scratch,
                                 struct target target);
const void *view_resource(const struct view *view, struct arena *scratch, struct target target);

/* Notes a pending lookup of a copy of the target. */
struct lookup *view_start_lookup(struct view *view, struct target target);
/* Copies that last as long as the view, and that equal texts share. NULL stays NULL. */
const char *view_share(struct view *view, const char *text);
struct target view_keep_target(struct view *view, struct target target);

char *frontend_key(struct arena *arena, struct target balancer, const char *name);

#endif
