/* The calls that lbdrift makes to AWS, with their pages, batches and errors. */
#ifndef LBDRIFT_AWS_API_CLIENT_H
#define LBDRIFT_AWS_API_CLIENT_H

#include "aws/api/endpoint.h"
#include "aws/api/xml.h"

enum operation {
    OP_CLASSIC_BALANCERS,
    OP_CLASSIC_TAGS,
    OP_CLASSIC_ATTRIBUTES,
    OP_CLASSIC_POLICIES,
    OP_CLASSIC_HEALTH,
    OP_BALANCERS,
    OP_TAGS,
    OP_ATTRIBUTES,
    OP_LISTENERS,
    OP_LISTENER_ATTRIBUTES,
    OP_CERTIFICATES,
    OP_TARGET_GROUPS,
    OP_TARGET_GROUP_ATTRIBUTES,
    OP_TARGET_HEALTH,
    OP_IPV4_INTERFACES,
    OP_IPV6_INTERFACES,
    OP_NODE_INTERFACES,
    OP_ROUTE_TABLES,
    OP_SECURITY_GROUPS,
    OP_VPC_SECURITY_GROUPS,
    OP_CLUSTER_SECURITY_GROUPS, /* those of a VPC that have the tag of any cluster */
    OP_SUBNETS,
    OP_INSTANCES,
    OP_TARGET_GROUPS_OF_BALANCER,
    OP_TAGGED_SECURITY_GROUPS,
    OP_COUNT
};

enum { AWS_MOST_PAGES = 2500 };

struct api {
    struct http_client *client;
    const char *region;
    const char *endpoints[AWS_STS + 1]; /* that of STS may be NULL */
    unsigned *page_sizes;               /* by operation; 0 until a reply has been too large */
};

/* A set of calls that are in flight together. `next` runs when the last one ends. */
struct call_group {
    const struct api *api;
    struct cloud_job job;
    void *user;
    unsigned pending;
    loop_fn *next;
};

struct call {
    enum operation operation;
    /* The names, ARNs or ids to describe, in any number. With none, the call lists the whole
     * region. */
    struct strings keys;
    /* Called for each member of the reply's list. Returns false if the member is malformed. */
    bool (*take)(void *user, const struct xml *member);
    /* Called for keys that could not be read in full. ERROR_NOT_FOUND is always about one key. */
    void (*fail)(void *user, struct strings keys, const struct error *err);
    void *user;

    /* The rest is optional. */
    bool optional;      /* see `struct http_request`; it is also tried less often */
    const char *marker; /* of the page to start at */
    /* Called after each page, with the next one's marker, borrowed, or with NULL after the last. */
    void (*page_taken)(void *user, const char *marker);
};

/* Copies `call`; its keys live as long as the job. */
void aws_send(struct call_group *calls, const struct call *call);
/* Calls `next` with the group's `user`, from the loop, once every call has ended. */
void aws_when_done(struct call_group *calls, loop_fn *next);

/* "elasticloadbalancing:DescribeTags" */
const char *aws_iam_action(enum operation operation);

/* Passes each member of the reply to `call->take`. Sets `*marker` to the next page's marker, in
 * `arena`, or to NULL on the last page. */
bool aws_parse_reply(struct arena *arena, const struct call *call, const char *body, size_t length,
                     const char **marker, struct error *err);
http_classify_fn aws_classify;

#endif
