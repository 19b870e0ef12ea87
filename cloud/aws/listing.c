/* The job that takes the inventory. */
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "state.h"

/* Tags hardly ever change, so an inventory reads again only one call's worth of the stalest. */
enum { TAGS_STALE_AFTER = 600, TAGS_REFRESHED = 20 };
#define LONG_AGO (-1e9)

struct listing {
    struct cloud *cloud;
    struct round round;
    struct witnesses witnesses;
    struct arena *arena; /* of the new inventory, until the cloud has it */
    struct map shared, by_dns_name;
    struct map awaiting_tags; /* by id */
    struct balancers balancers;
    struct error err;
};

static void release(void *user)
{
    struct listing *listing = user;

    map_free(&listing->shared);
    map_free(&listing->by_dns_name);
    map_free(&listing->awaiting_tags);
    arena_free(listing->arena);
}

static void on_failure(void *user, struct strings keys, const struct error *err)
{
    struct listing *listing = user;

    if (err->kind == ERROR_NOT_FOUND && keys.count) {
        const struct balancer *deleted = map_remove(&listing->awaiting_tags, keys.items[0]);

        if (deleted)
            map_remove(&listing->by_dns_name, deleted->dns_name);
    } else if (listing->err.kind == ERROR_NONE) {
        listing->err = *err;
    }
}

static bool take_balancer(struct listing *listing, const struct xml *member, bool classic)
{
    struct arena *scratch = arena_new();
    struct balancer *balancer;
    bool good = aws_parse_balancer(scratch, member, classic, &balancer);

    /* Pages are no snapshot, and may repeat one. */
    if (balancer && !map_get(&listing->by_dns_name, balancer->dns_name)) {
        balancer = aws_copy_balancer(listing->arena, &listing->shared, balancer);
        map_put(&listing->by_dns_name, balancer->dns_name, balancer);
        *LIST_PUSH(listing->round.job.arena, &listing->balancers) = balancer;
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

static const struct balancer *known_before(const struct listing *listing,
                                           const struct balancer *balancer)
{
    struct balancers found =
        aws_inventory_find(listing->cloud->inventory, BY_DNS_NAME, balancer->dns_name);

    return found.count ? found.items[0] : NULL;
}

static bool take_tags(void *user, const struct xml *member)
{
    struct listing *listing = user;
    const char *id = aws_tagged_resource(member);
    struct balancer *balancer = id ? map_remove(&listing->awaiting_tags, id) : NULL;

    if (!balancer)
        return id != NULL;

    struct arena *scratch = arena_new();
    struct marks marks = aws_marks(scratch, aws_parse_tags(scratch, member));
    /* A new load balancer's tags may show later than it does. */
    bool too_new = listing->cloud->inventory && !marks.maker && !known_before(listing, balancer);

    balancer->marks = aws_copy_marks(listing->arena, &listing->shared, marks);
    balancer->marked_at = too_new ? LONG_AGO : clock_steady();
    arena_free(scratch);
    return true;
}

static void publish(struct listing *listing)
{
    struct cloud *cloud = listing->cloud;
    struct balancers remaining = {0};

    for (unsigned i = 0; i < listing->balancers.count; i++)
        if (map_get(&listing->by_dns_name, listing->balancers.items[i]->dns_name))
            *LIST_PUSH(listing->round.job.arena, &remaining) = listing->balancers.items[i];

    struct inventory *inventory = aws_inventory_new(listing->arena, remaining);

    cloud->cluster = aws_identify_cluster(listing->arena, &cloud->settings, &cloud->cluster,
                                          inventory, listing->witnesses);
    if (cloud->inventory)
        arena_free(cloud->inventory->arena);
    cloud->inventory = inventory;
    listing->arena = NULL;
}

static void finish(void *user)
{
    struct listing *listing = user;

    if (listing->err.kind == ERROR_NONE && listing->awaiting_tags.count)
        error_set(&listing->err, ERROR_MALFORMED, "%s: the reply leaves out a load balancer",
                  aws_iam_action(OP_TAGS));

    struct error err = listing->err;

    if (err.kind == ERROR_NONE)
        publish(listing);
    listing->round.job.done(listing->round.job.user, err.kind == ERROR_NONE ? NULL : &err);
}

static int stalest_first(const void *a, const void *b)
{
    double left = (*(struct balancer *const *)a)->marked_at;
    double right = (*(struct balancer *const *)b)->marked_at;

    return (left > right) - (left < right);
}

/* The new ones, and a few stale ones. The others keep their marks. */
static struct balancers in_need_of_tags(struct listing *listing)
{
    struct arena *arena = listing->round.job.arena;
    struct balancers needy = {0}, stale = {0};
    double now = clock_steady();

    for (unsigned i = 0; i < listing->balancers.count; i++) {
        struct balancer *balancer = listing->balancers.items[i];
        const struct balancer *before = known_before(listing, balancer);

        if (!before) {
            *LIST_PUSH(arena, &needy) = balancer;
            continue;
        }
        balancer->marks = aws_copy_marks(listing->arena, &listing->shared, before->marks);
        balancer->marked_at = before->marked_at;
        if (now - balancer->marked_at > TAGS_STALE_AFTER)
            *LIST_PUSH(arena, &stale) = balancer;
    }
    if (stale.count)
        qsort(stale.items, stale.count, sizeof *stale.items, stalest_first);
    for (unsigned i = 0; i < stale.count && i < TAGS_REFRESHED; i++)
        *LIST_PUSH(arena, &needy) = stale.items[i];
    return needy;
}

static void ask_for_tags(struct listing *listing, struct balancers needy, bool classic)
{
    struct call call = {classic ? OP_CLASSIC_TAGS : OP_TAGS, {0}, take_tags, on_failure, listing};

    for (unsigned i = 0; i < needy.count; i++)
        if (classic == !!needy.items[i]->classic) {
            strings_add(listing->round.job.arena, &call.keys, aws_balancer_id(needy.items[i]));
            map_put(&listing->awaiting_tags, aws_balancer_id(needy.items[i]), needy.items[i]);
        }
    if (call.keys.count)
        aws_send(&listing->round, &call);
}

static void on_listed(void *user)
{
    struct listing *listing = user;

    if (listing->err.kind == ERROR_NONE) {
        struct balancers needy = in_need_of_tags(listing);

        ask_for_tags(listing, needy, true);
        ask_for_tags(listing, needy, false);
    }
    aws_then(&listing->round, finish);
}

void aws_take_inventory(struct cloud *cloud, struct services services, const struct cloud_job *job)
{
    struct listing *listing = ARENA_NEW(job->arena, struct listing);

    listing->cloud = cloud;
    listing->round = (struct round){.api = &cloud->api, .job = *job, .user = listing};
    listing->witnesses = aws_witnesses(job->arena, services);
    listing->arena = arena_new();
    arena_on_free(job->arena, release, listing);

    aws_send(&listing->round,
             &(struct call){OP_CLASSIC_BALANCERS, {0}, take_classic, on_failure, listing});
    aws_send(&listing->round, &(struct call){OP_BALANCERS, {0}, take_network, on_failure, listing});
    aws_then(&listing->round, on_listed);
}
