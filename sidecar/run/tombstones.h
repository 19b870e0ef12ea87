/* The names of Services that had an internal load balancer when they went. Many fixes recreate a
 * Service, and it may come back public. Times are steady. */
#ifndef LBDRIFT_RUN_TOMBSTONES_H
#define LBDRIFT_RUN_TOMBSTONES_H

#include "lbdrift/map.h"
#include "lbdrift/service.h"
#include "net/list.h"

enum { TOMBSTONE_SECONDS = 24 * 3600, MOST_TOMBSTONES = 5000 };

struct tombstones {
    struct map by_name;
    struct list oldest_first;
};

void tombstones_init(struct tombstones *tombstones);
/* Drops the oldest if there are too many. */
void tombstones_add(struct tombstones *tombstones, const struct service *service, double now);
/* Returns whether there was one for this Service's namespace and name, and removes it. */
bool tombstones_take(struct tombstones *tombstones, const struct service *service, double now);
void tombstones_free(struct tombstones *tombstones);

#endif
