#include "aws/api/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "aws/api/reply.h"
#include "aws/provider.h"
#include "lbdrift/clock.h"

static const char *key_of(const struct balancer *balancer, enum index index)
{
    if (index == BY_NAME)
        return balancer->name;
    return index == BY_DNS_NAME ? balancer->dns_name : balancer->owner_tags.service;
}

static int compare(const void *a, const void *b, void *user)
{
    const struct balancer *left = *(struct balancer *const *)a;
    const struct balancer *right = *(struct balancer *const *)b;
    enum index index = *(const enum index *)user;
    int order = strcmp(key_of(left, index), key_of(right, index));

    return order ? order : strcmp(left->dns_name, right->dns_name);
}

struct inventory *aws_inventory_new(struct arena *arena, struct balancers balancers)
{
    struct inventory *inventory = ARENA_NEW(arena, struct inventory);

    inventory->arena = arena;
    for (enum index index = 0; index < INDEX_COUNT; index++) {
        struct balancers *sorted = &inventory->sorted[index];

        sorted->items = arena_alloc(arena, balancers.count * sizeof *sorted->items);
        for (unsigned i = 0; i < balancers.count; i++)
            if (key_of(balancers.items[i], index))
                sorted->items[sorted->count++] = balancers.items[i];
        qsort_r(sorted->items, sorted->count, sizeof *sorted->items, compare, &index);
    }
    return inventory;
}

struct balancers aws_inventory_find(const struct inventory *inventory, enum index index,
                                    const char *key)
{
    if (!inventory)
        return (struct balancers){0};

    struct balancers sorted = inventory->sorted[index];
    unsigned first = 0, end = sorted.count;

    while (first < end) {
        unsigned middle = first + (end - first) / 2;

        if (strcmp(key_of(sorted.items[middle], index), key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < sorted.count && text_is(key_of(sorted.items[end], index), key))
        end++;
    return (struct balancers){sorted.items + first, end - first, end - first};
}

/* Tags rarely change, so each inventory reads again only the oldest ones, as many as fit in one
 * call. */
enum { TAGS_STALE_AFTER = 600, TAGS_REFRESHED = 20 };
#define LONG_AGO (-1e9)

struct inventory_job {
    struct cloud *cloud;
    struct call_group calls;
    struct service_identities identities;
    struct arena *arena; /* of the new inventory, until it is published */
    struct map shared, by_dns_name;
    struct map awaiting_tags; /* by id */
    struct balancers balancers;
    struct error err;
};

static void release(void *user)
{
    struct inventory_job *state = user;

    map_free(&state->shared);
    map_free(&state->by_dns_name);
    map_free(&state->awaiting_tags);
    arena_free(state->arena);
}

static void on_failure(void *user, struct strings keys, const struct error *err)
{
    struct inventory_job *state = user;

    if (err->kind == ERROR_NOT_FOUND && keys.count) {
        const struct balancer *deleted = map_remove(&state->awaiting_tags, keys.items[0]);

        if (deleted)
            map_remove(&state->by_dns_name, deleted->dns_name);
    } else if (state->err.kind == ERROR_NONE) {
        state->err = *err;
    }
}

static bool take_balancer(struct inventory_job *state, const struct xml *member, bool classic)
{
    struct arena *scratch = arena_new();
    struct balancer *balancer;
    bool good = aws_parse_balancer(scratch, member, classic, &balancer);

    /* The list can change between pages, so a load balancer may come twice. */
    if (balancer && !map_get(&state->by_dns_name, balancer->dns_name)) {
        balancer = aws_copy_balancer(state->arena, &state->shared, balancer);
        map_put(&state->by_dns_name, balancer->dns_name, balancer);
        *LIST_PUSH(state->calls.job.arena, &state->balancers) = balancer;
    }
    arena_free(scratch);
    return good;
}

static bool take_classic(void *user, const struct xml *member)
{
    return take_balancer(user, member, true);
}

static bool take_network(void *user, const struct xml *member)
{
    return take_balancer(user, member, false);
}

static const struct balancer *known_before(const struct inventory_job *state,
                                           const struct balancer *balancer)
{
    struct balancers found =
        aws_inventory_find(state->cloud->inventory, BY_DNS_NAME, balancer->dns_name);

    return found.count ? found.items[0] : NULL;
}

static bool take_tags(void *user, const struct xml *member)
{
    struct inventory_job *state = user;
    const char *id = aws_tagged_resource(member);
    struct balancer *balancer = id ? map_remove(&state->awaiting_tags, id) : NULL;

    if (!balancer)
        return id != NULL;

    struct arena *scratch = arena_new();
    struct owner_tags owner_tags = aws_owner_tags(scratch, aws_parse_tags(scratch, member));
    /* A new load balancer's tags may appear after it does, so read them again next time. */
    bool too_new =
        state->cloud->inventory && !owner_tags.controller_kind && !known_before(state, balancer);

    balancer->owner_tags = aws_copy_owner_tags(state->arena, &state->shared, owner_tags);
    balancer->tags_read_at = too_new ? LONG_AGO : clock_steady();
    arena_free(scratch);
    return true;
}

static void publish(struct inventory_job *state)
{
    struct cloud *cloud = state->cloud;
    struct balancers remaining = {0};

    for (unsigned i = 0; i < state->balancers.count; i++)
        if (map_get(&state->by_dns_name, state->balancers.items[i]->dns_name))
            *LIST_PUSH(state->calls.job.arena, &remaining) = state->balancers.items[i];

    struct inventory *inventory = aws_inventory_new(state->arena, remaining);

    cloud->cluster = aws_identify_cluster(state->arena, &cloud->settings, &cloud->cluster,
                                          inventory, state->identities);
    if (cloud->inventory)
        arena_free(cloud->inventory->arena);
    cloud->inventory = inventory;
    state->arena = NULL;
}

static void finish(void *user)
{
    struct inventory_job *state = user;

    if (state->err.kind == ERROR_NONE && state->awaiting_tags.count)
        error_set(&state->err, ERROR_MALFORMED, "%s: the reply leaves out a load balancer",
                  aws_iam_action(OP_TAGS));

    struct error err = state->err;

    if (err.kind == ERROR_NONE)
        publish(state);
    state->calls.job.done(state->calls.job.user, err.kind == ERROR_NONE ? NULL : &err);
}

static int oldest_first(const void *a, const void *b)
{
    double left = (*(struct balancer *const *)a)->tags_read_at;
    double right = (*(struct balancer *const *)b)->tags_read_at;

    return (left > right) - (left < right);
}

/* Returns the new load balancers and a few with stale tags. The others keep the owner tags of the
 * last inventory. */
static struct balancers choose_tags_to_read(struct inventory_job *state)
{
    struct arena *arena = state->calls.job.arena;
    struct balancers untagged = {0}, stale = {0};
    double now = clock_steady();

    for (unsigned i = 0; i < state->balancers.count; i++) {
        struct balancer *balancer = state->balancers.items[i];
        const struct balancer *before = known_before(state, balancer);

        if (!before) {
            *LIST_PUSH(arena, &untagged) = balancer;
            continue;
        }
        balancer->owner_tags =
            aws_copy_owner_tags(state->arena, &state->shared, before->owner_tags);
        balancer->tags_read_at = before->tags_read_at;
        if (now - balancer->tags_read_at > TAGS_STALE_AFTER)
            *LIST_PUSH(arena, &stale) = balancer;
    }
    if (stale.count)
        qsort(stale.items, stale.count, sizeof *stale.items, oldest_first);
    for (unsigned i = 0; i < stale.count && i < TAGS_REFRESHED; i++)
        *LIST_PUSH(arena, &untagged) = stale.items[i];
    return untagged;
}

static void request_tags(struct inventory_job *state, struct balancers untagged, bool classic)
{
    struct call call = {classic ? OP_CLASSIC_TAGS : OP_TAGS, {0}, take_tags, on_failure, state};

    for (unsigned i = 0; i < untagged.count; i++)
        if (classic == !!untagged.items[i]->classic) {
            strings_add(state->calls.job.arena, &call.keys, aws_balancer_id(untagged.items[i]));
            map_put(&state->awaiting_tags, aws_balancer_id(untagged.items[i]), untagged.items[i]);
        }
    if (call.keys.count)
        aws_send(&state->calls, &call);
}

static void on_listed(void *user)
{
    struct inventory_job *state = user;

    if (state->err.kind == ERROR_NONE) {
        struct balancers untagged = choose_tags_to_read(state);

        request_tags(state, untagged, true);
        request_tags(state, untagged, false);
    }
    aws_when_done(&state->calls, finish);
}

void aws_take_inventory(struct cloud *cloud, struct services services, const struct cloud_job *job)
{
    struct inventory_job *state = ARENA_NEW(job->arena, struct inventory_job);

    state->cloud = cloud;
    state->calls = (struct call_group){.api = &cloud->api, .job = *job, .user = state};
    state->identities = aws_service_identities(job->arena, services);
    state->arena = arena_new();
    arena_on_free(job->arena, release, state);

    aws_send(&state->calls,
             &(struct call){OP_CLASSIC_BALANCERS, {0}, take_classic, on_failure, state});
    aws_send(&state->calls, &(struct call){OP_BALANCERS, {0}, take_network, on_failure, state});
    aws_when_done(&state->calls, on_listed);
}
