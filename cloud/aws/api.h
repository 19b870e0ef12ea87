/* The calls that lbdrift makes to AWS, with their pages, batches and errors. */
#ifndef LBDRIFT_AWS_API_H
#define LBDRIFT_AWS_API_H

#include "endpoint.h"
#include "xml.h"

enum operation {
    OP_CLASSIC_BALANCERS,
    OP_CLASSIC_TAGS,
    OP_CLASSIC_ATTRIBUTES,
    OP_CLASSIC_POLICIES,
    OP_BALANCERS,
    OP_TAGS,
    OP_ATTRIBUTES,
    OP_LISTENERS,
    OP_LISTENER_ATTRIBUTES,
    OP_CERTIFICATES,
    OP_TARGET_GROUPS,
    OP_TARGET_GROUP_ATTRIBUTES,
    OP_SECURITY_GROUPS,
    OP_VPC_SECURITY_GROUPS,
    OP_SUBNETS,
    OP_COUNT
};

enum { AWS_MOST_PAGES = 2500 };

struct api {
    struct http_client *client;
    const char *region;
    const char *endpoints[AWS_EC2 + 1];
};

/* The calls of one job that are under way together. */
struct round {
    const struct api *api;
    struct cloud_job job;
    void *user;
    unsigned pending;
    loop_fn *next;
};

struct call {
    enum operation operation;
    /* What to describe, however many: names, ARNs or ids. None: all in the region. */
    struct strings keys;
    /* One member of the reply's list. False if it has another shape. */
    bool (*take)(void *user, const struct xml *member);
    /* These keys could not be read, or only in part. ERROR_NOT_FOUND is always about one key. */
    void (*fail)(void *user, struct strings keys, const struct error *err);
    void *user;
};

/* Copies `call`; its keys live as long as the job. */
void aws_send(struct round *round, const struct call *call);
/* Calls `next` with the round's user, from the loop, once every call has ended. */
void aws_then(struct round *round, loop_fn *next);

/* "elasticloadbalancing:DescribeTags" */
const char *aws_iam_action(enum operation operation);

/* Hands over a reply's members, and gives the next page's marker, or NULL, in `arena`. */
bool aws_parse_reply(struct arena *arena, const struct call *call, const char *body, size_t length,
                     const char **marker, struct error *err);
http_classify_fn aws_classify;

#endif
