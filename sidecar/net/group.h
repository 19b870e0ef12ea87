/* What a group holds: requests and deferred calls. */
#ifndef LBDRIFT_NET_GROUP_H
#define LBDRIFT_NET_GROUP_H

#include "chain.h"
#include "lbdrift/http.h"

/* It leaves its group by leaving the chain. */
struct group_member {
    struct chain link;
    void (*cancel)(struct group_member *member);
};

void group_join(struct http_group *group, struct group_member *member,
                void (*cancel)(struct group_member *member));
enum http_priority group_priority(const struct http_group *group);

#endif
