/* The instances, security groups, subnets and route tables that the reads of one pass share. */
#ifndef LBDRIFT_AWS_API_VPC_CACHE_H
#define LBDRIFT_AWS_API_VPC_CACHE_H

#include "aws/api/traffic_records.h"
#include "lbdrift/cloud.h"

/* Records by their keys. */
struct record_store {
    struct arena *arena;
    struct map records[RESOURCE_COUNT];
    unsigned allocated; /* how many records the arena holds, even of calls that failed */
};

/* Frees the maps with `arena`, in which the store must live. */
void aws_record_store_init(struct record_store *store, struct arena *arena);

struct vpc_cache;

/* Returns the store for a read that is not live, which lasts as long as `arena`. `*cache`, at first
 * NULL, is replaced when it is old or large, or when a new pass has begun. */
struct record_store *aws_vpc_cache_use(struct vpc_cache **cache, struct arena *arena,
                                       struct services services, double now);
/* Accepts NULL. */
void aws_vpc_cache_release(struct vpc_cache *cache);

#endif
