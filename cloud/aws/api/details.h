/* The details of a load balancer, such as its listeners and attributes, and the calls that read
 * them. */
#ifndef LBDRIFT_AWS_API_DETAILS_H
#define LBDRIFT_AWS_API_DETAILS_H

#include "aws/api/batch.h"
#include "aws/observed/match.h"

/* What the list of load balancers leaves out. Each takes further calls to read. */
enum detail {
    DETAIL_TAGS,
    DETAIL_ATTRIBUTES,
    DETAIL_POLICIES,
    DETAIL_SUBNET_NAMES,
    DETAIL_SECURITY_GROUPS,
    DETAIL_NODE_GROUPS,
    DETAIL_LISTENERS,
    /* These can be read only after the listeners, which give their ARNs. */
    DETAIL_CERTIFICATES,
    DETAIL_LISTENER_ATTRIBUTES,
    DETAIL_TARGET_GROUPS,
    DETAIL_TARGET_GROUP_TAGS,
    DETAIL_TARGET_GROUP_ATTRIBUTES,
    DETAIL_COUNT
};

/* Sets of details, as in a catalogue row: DETAIL(TAGS) | DETAIL(ATTRIBUTES). */
#define DETAIL_BIT(detail) (1u << (detail))
#define DETAIL(name) DETAIL_BIT(DETAIL_##name)

#define EVERY_LISTENER "*"

/* All that was read about one Service's load balancer. */
struct details {
    struct lb_match match;                /* `in_use` is set */
    const char *service_key;              /* "namespace/name" */
    struct strings requested_ranges;      /* of an NLB without security groups */
    bool unread_prefix_lists;             /* such an NLB's Service asks for some */
    bool detailed;                        /* false if only the list of load balancers was read */
    check_set needs[DETAIL_COUNT];        /* the checks that need it; none if it is not read */
    enum error_kind errors[DETAIL_COUNT]; /* why it could not be read */
    struct strings attribute_listeners;   /* whose attributes to read: "TCP-443", EVERY_LISTENER */

    struct pairs tags, attributes;
    struct listeners listeners;
    struct policies policies;
    struct pairs subnet_names;           /* by id */
    struct security_groups groups;       /* those attached, ordered by id */
    struct security_groups *node_groups; /* those with rules for any NLB */
};

/* Whether the detail was read completely. It is false for NULL `details`. */
bool aws_was_read(const struct details *details, enum detail detail);
/* Each listener's attributes take a call, so they are read only where an annotation sets some. */
bool aws_needs_listener_attributes(struct arena *arena, const struct details *details,
                                   const struct listener *listener);
/* Whether a subnet is given by its Name tag, which only DETAIL_SUBNET_NAMES can resolve. */
bool aws_has_subnet_name(struct strings subnets);
/* Returns NULL if the port has no listener, or if the listeners were not read. */
const struct listener *aws_listener_on(const struct details *details, int port);
/* Whether `requested_ranges` keeps anyone out. */
bool aws_restricts_sources(const struct details *details);
/* The target group that serves the Service behind this listener, or NULL. */
const struct target_group *aws_own_target_group(struct arena *arena, const struct details *details,
                                                const struct listener *listener);

/* The read of one Service's details. */
struct details_read {
    struct arena *arena;
    struct comparison *comparison;
    struct details details;
    struct node_groups *node_groups;
    bool deleted; /* the load balancer was deleted meanwhile */
};

enum { MOST_UNTAGGED_GROUPS = 20, GROUP_ID_SIZE = 32 };

/* What the last list of a whole VPC's groups found, so that an edit need not cause another. */
struct known_groups {
    char ids[MOST_UNTAGGED_GROUPS][GROUP_ID_SIZE];
    unsigned count;
};

/* The groups with rules for any NLB, which the reads of one batch share. */
struct node_groups {
    struct security_groups tagged, untagged;
    struct known_groups known;
    bool trusts_known; /* if not, the VPC is listed all the same, which finds a further group */
    bool known_failed, vpc_listed, vpc_failed;
};

/* The two steps of a read, each followed by aws_batch_send(). Failures go to the comparison's
 * `have`. */
void aws_fetch_details(struct batch *batch, struct details_read *read);
void aws_fetch_listener_details(struct batch *batch, struct details_read *read);
/* Call this once both steps of a batch have ended. */
void aws_remember_untagged_groups(const struct node_groups *groups, struct known_groups *known);

#endif
