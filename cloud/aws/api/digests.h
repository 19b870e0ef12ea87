/* Notices edits in the console from the lists that cover many load balancers in one call: security
 * groups and target groups. It keeps only hashes, and a change only says what to read again. */
#ifndef LBDRIFT_AWS_API_DIGESTS_H
#define LBDRIFT_AWS_API_DIGESTS_H

#include "aws/api/client.h"
#include "aws/api/records.h"
#include "lbdrift/traffic.h"

enum digest_source { DIGEST_SECURITY_GROUPS, DIGEST_TARGET_GROUPS, DIGEST_SOURCES };
enum { MOST_NODE_GROUPS = 50 };

/* All zero is empty. */
struct digests {
    struct arena *arena;
    struct map by_dns_name;
    unsigned region_target_groups;       /* how many the last full list had */
    unsigned pauses[DIGEST_SOURCES];     /* inventories to sit out, after a denial */
    double next_at;                      /* steady time, before which no list is affordable */
    char *node_groups[MOST_NODE_GROUPS]; /* ids that reads have come across */
    struct strings known_node_groups;    /* those whose rules the digests hold; in `arena` */
    bool follows_traffic;                /* a traffic check has been made */
    unsigned until_search; /* inventories until the next search for the Nodes' groups */
};
void aws_digests_free(struct digests *digests);

/* Of a member of DescribeLoadBalancers, without what changes in the ordinary course of things. */
uint64_t aws_digest_of_member(const struct xml *member);

/* Brings the digests of `balancers` up to date, forgets all others, and calls `done` from the loop.
 * It cannot fail: what could not be read counts as unchanged. `region_balancers` is the length of
 * the ELBv2 list. */
void aws_digests_update(struct digests *digests, const struct api *api, const struct cloud_job *job,
                        struct balancers balancers, unsigned region_balancers, loop_fn *done,
                        void *user);
/* 0 if it has none. */
uint64_t aws_digest_of(const struct digests *digests, const struct balancer *balancer);

/* These learn the Nodes' groups from a read, as they need not have the cluster's tag. */
void aws_digests_note_resources(struct digests *digests, const struct balancer *balancer,
                                struct strings resources);
void aws_digests_note_traffic(struct digests *digests, const struct traffic_result *traffic);

#endif
