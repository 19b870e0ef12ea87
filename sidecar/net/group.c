#include "group.h"

#include <stdlib.h>

#include "lbdrift/memory.h"

struct http_group {
    struct loop *loop;
    enum http_priority priority;
    struct chain members;
};

struct deferred {
    struct group_member member;
    struct timer *timer;
    loop_fn *call;
    void *user;
};

struct http_group *http_group_new(struct loop *loop, enum http_priority priority)
{
    struct http_group *group = memory_alloc(sizeof *group);
    *group = (struct http_group){.loop = loop, .priority = priority};
    chain_init(&group->members);
    return group;
}

void http_group_cancel(struct http_group *group)
{
    for (struct chain *link; group && (link = chain_take(&group->members));) {
        struct group_member *member = CHAIN_ITEM(link, struct group_member, link);
        member->cancel(member);
    }
}

void http_group_free(struct http_group *group)
{
    http_group_cancel(group);
    free(group);
}

void group_join(struct http_group *group, struct group_member *member,
                void (*cancel)(struct group_member *member))
{
    member->cancel = cancel;
    chain_init(&member->link);
    chain_append(&group->members, &member->link);
}

enum http_priority group_priority(const struct http_group *group)
{
    return group->priority;
}

static void free_deferred(struct group_member *member)
{
    struct deferred *deferred = CHAIN_ITEM(member, struct deferred, member);
    chain_leave(&member->link);
    timer_free(deferred->timer);
    free(deferred);
}

static void run_deferred(void *user)
{
    struct deferred *deferred = user;
    chain_leave(&deferred->member.link);
    deferred->call(deferred->user);
    free_deferred(&deferred->member);
}

void http_group_defer(struct http_group *group, loop_fn *call, void *user)
{
    struct deferred *deferred = memory_alloc(sizeof *deferred);
    *deferred = (struct deferred){
        .timer = timer_new(group->loop, run_deferred, deferred), .call = call, .user = user};
    group_join(group, &deferred->member, free_deferred);
    timer_start(deferred->timer, 0);
}
