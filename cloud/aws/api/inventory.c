#include "aws/api/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "aws/api/reply.h"
#include "aws/auth/sts.h"
#include "aws/provider.h"
#include "lbdrift/clock.h"

static const char *key_of(const struct balancer *balancer, enum index index)
{
    if (index == BY_NAME)
        return balancer->name;
    return index == BY_DNS_NAME ? balancer->dns_name : balancer->owner_tags.service;
}

static int compare(const void *a, const void *b, enum index index)
{
    const struct balancer *left = *(struct balancer *const *)a;
    const struct balancer *right = *(struct balancer *const *)b;
    int order = strcmp(key_of(left, index), key_of(right, index));

    return order ? order : strcmp(left->dns_name, right->dns_name);
}

static int compare_by_name(const void *a, const void *b)
{
    return compare(a, b, BY_NAME);
}

static int compare_by_dns_name(const void *a, const void *b)
{
    return compare(a, b, BY_DNS_NAME);
}

static int compare_by_service(const void *a, const void *b)
{
    return compare(a, b, BY_SERVICE);
}

/* One function for each index, as systems disagree on the arguments of qsort_r. */
static int (*const orders[INDEX_COUNT])(const void *,
                                        const void *) = {[BY_NAME] = compare_by_name,
                                                         [BY_DNS_NAME] = compare_by_dns_name,
                                                         [BY_SERVICE] = compare_by_service};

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
        qsort(sorted->items, sorted->count, sizeof *sorted->items, orders[index]);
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

/* Older pages say too little about the present to go on from them. */
enum { PAGES_STALE_AFTER = 600 };

/* The two lists of load balancers, as far as they have come. */
struct listing {
    struct arena *arena; /* holds this struct too, and becomes the new inventory's */
    double began_at;
    struct map shared, by_dns_name;
    unsigned network_members; /* with the application load balancers, which are not kept */
    struct cursor {
        const char *marker;
        bool complete;
    } classic, network;
};

static void free_listing(struct listing *listing)
{
    if (!listing)
        return;
    map_free(&listing->shared);
    map_free(&listing->by_dns_name);
    arena_free(listing->arena);
}

static void keep_tagged(struct inventory_progress *progress, struct inventory *tagged)
{
    if (progress->tagged)
        arena_free(progress->tagged->arena);
    progress->tagged = tagged;
}

void aws_inventory_progress_free(struct inventory_progress *progress)
{
    free_listing(progress->listing);
    keep_tagged(progress, NULL);
}

struct inventory_job {
    struct cloud *cloud;
    struct call_group calls;
    struct service_identities identities;
    struct listing *listing;     /* until it is handed on */
    struct map awaiting_tags;    /* by id */
    struct inventory *inventory; /* in the listing's arena */
    struct error err;
};

static void release(void *user)
{
    struct inventory_job *state = user;

    map_free(&state->awaiting_tags);
    free_listing(state->listing);
}

static bool is_passing(enum error_kind kind)
{
    return kind == ERROR_THROTTLED || kind == ERROR_UNAVAILABLE;
}

static void on_failure(void *user, struct strings keys, const struct error *err)
{
    struct inventory_job *state = user;

    if (err->kind == ERROR_NOT_FOUND && keys.count) {
        const struct balancer *deleted = map_remove(&state->awaiting_tags, keys.items[0]);

        if (deleted)
            map_remove(&state->listing->by_dns_name, deleted->dns_name);
    } else if (state->err.kind == ERROR_NONE ||
               (is_passing(state->err.kind) && !is_passing(err->kind))) {
        state->err = *err;
    }
}

static bool take_balancer(struct inventory_job *state, const struct xml *member, bool classic)
{
    struct listing *listing = state->listing;
    struct arena *scratch = arena_new();
    struct balancer *balancer;
    bool good = aws_parse_balancer(scratch, member, classic, &balancer);

    listing->network_members += !classic;
    /* The list can change between pages, so a load balancer may come twice. */
    if (balancer && !map_get(&listing->by_dns_name, balancer->dns_name)) {
        balancer = aws_copy_balancer(listing->arena, &listing->shared, balancer);
        balancer->digest = aws_digest_of_member(member);
        map_put(&listing->by_dns_name, balancer->dns_name, balancer);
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

static void on_classic_page(void *user, const char *marker)
{
    struct listing *listing = ((struct inventory_job *)user)->listing;

    listing->classic = (struct cursor){arena_strdup(listing->arena, marker), !marker};
}

static void on_network_page(void *user, const char *marker)
{
    struct listing *listing = ((struct inventory_job *)user)->listing;

    listing->network = (struct cursor){arena_strdup(listing->arena, marker), !marker};
}

static int by_dns_name(const void *a, const void *b)
{
    return strcmp((*(struct balancer *const *)a)->dns_name,
                  (*(struct balancer *const *)b)->dns_name);
}

static struct balancers listed_balancers(const struct inventory_job *state, bool only_tagged)
{
    struct balancers balancers = {0};
    struct balancer *balancer;

    for (size_t cursor = 0; (balancer = map_next(&state->listing->by_dns_name, &cursor));)
        if (!only_tagged || balancer->tags_read_at != 0)
            *LIST_PUSH(state->calls.job.arena, &balancers) = balancer;
    if (balancers.count)
        qsort(balancers.items, balancers.count, sizeof *balancers.items, by_dns_name);
    return balancers;
}

static const struct balancer *known_before(const struct inventory_job *state,
                                           const struct balancer *balancer)
{
    struct balancers found =
        aws_inventory_find(state->cloud->progress.tagged, BY_DNS_NAME, balancer->dns_name);

    if (!found.count)
        found = aws_inventory_find(state->cloud->inventory, BY_DNS_NAME, balancer->dns_name);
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

    balancer->owner_tags =
        aws_copy_owner_tags(state->listing->arena, &state->listing->shared, owner_tags);
    balancer->tags_read_at = too_new ? LONG_AGO : clock_steady();
    arena_free(scratch);
    return true;
}

/* Gives up the listing. The caller then owns the inventory's arena. */
static struct inventory *hand_over(struct inventory_job *state)
{
    state->listing->arena = NULL;
    free_listing(state->listing);
    state->listing = NULL;
    return state->inventory;
}

static void fail(struct inventory_job *state, struct error err)
{
    if (state->listing && state->inventory)
        keep_tagged(&state->cloud->progress, hand_over(state));
    state->calls.job.done(state->calls.job.user, &err);
}

static void publish(void *user)
{
    struct inventory_job *state = user;
    struct cloud *cloud = state->cloud;
    struct inventory *inventory = hand_over(state);

    cloud->cluster = aws_identify_cluster(inventory->arena, &cloud->settings, &cloud->cluster,
                                          inventory, state->identities);
    if (cloud->inventory)
        arena_free(cloud->inventory->arena);
    cloud->inventory = inventory;
    keep_tagged(&cloud->progress, NULL);
    state->calls.job.done(state->calls.job.user, NULL);
}

static void on_place_checked(void *user, const struct error *err)
{
    struct inventory_job *state = user;
    const struct cloud_job *job = &state->calls.job;

    if (err)
        fail(state, *err);
    else if (job->digest_rate > 0)
        aws_digests_update(
            &state->cloud->digests, &state->cloud->api, job,
            aws_balancers_of_services(job->arena, state->inventory, state->identities),
            state->listing->network_members, publish, state);
    else
        publish(state);
}

static void on_tags_read(void *user)
{
    struct inventory_job *state = user;

    if (state->err.kind == ERROR_NONE && state->awaiting_tags.count)
        error_set(&state->err, ERROR_MALFORMED, "%s: the reply leaves out a load balancer",
                  aws_iam_action(OP_TAGS));

    bool failed = state->err.kind != ERROR_NONE;

    state->inventory = aws_inventory_new(state->listing->arena, listed_balancers(state, failed));
    if (failed)
        fail(state, state->err);
    else
        aws_check_place(&state->cloud->place, &state->cloud->api, &state->calls.job,
                        state->inventory, state->identities, on_place_checked, state);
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
    struct balancers listed = listed_balancers(state, false), untagged = {0}, stale = {0};
    double now = clock_steady();

    for (unsigned i = 0; i < listed.count; i++) {
        struct balancer *balancer = listed.items[i];
        const struct balancer *before = known_before(state, balancer);

        if (!before) {
            *LIST_PUSH(arena, &untagged) = balancer;
            continue;
        }
        balancer->owner_tags =
            aws_copy_owner_tags(state->listing->arena, &state->listing->shared, before->owner_tags);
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
    struct listing *listing = state->listing;

    if (state->err.kind != ERROR_NONE) {
        if (is_passing(state->err.kind) && (listing->classic.marker || listing->network.marker)) {
            state->cloud->progress.listing = listing;
            state->listing = NULL;
        }
        fail(state, state->err);
        return;
    }

    struct balancers untagged = choose_tags_to_read(state);

    request_tags(state, untagged, true);
    request_tags(state, untagged, false);
    aws_when_done(&state->calls, on_tags_read);
}

static struct listing *resume_or_begin(struct inventory_progress *progress)
{
    struct listing *listing = progress->listing;

    progress->listing = NULL;
    if (listing && clock_steady() - listing->began_at < PAGES_STALE_AFTER)
        return listing;
    free_listing(listing);

    struct arena *arena = arena_new();

    listing = ARENA_NEW(arena, struct listing);
    *listing = (struct listing){.arena = arena, .began_at = clock_steady()};
    return listing;
}

static void list_balancers(struct inventory_job *state)
{
    struct listing *listing = state->listing = resume_or_begin(&state->cloud->progress);

    if (listing->began_at < *state->calls.job.began_at)
        *state->calls.job.began_at = listing->began_at;
    if (!listing->classic.complete)
        aws_send(&state->calls, &(struct call){OP_CLASSIC_BALANCERS,
                                               {0},
                                               take_classic,
                                               on_failure,
                                               state,
                                               .marker = listing->classic.marker,
                                               .page_taken = on_classic_page});
    if (!listing->network.complete)
        aws_send(&state->calls, &(struct call){OP_BALANCERS,
                                               {0},
                                               take_network,
                                               on_failure,
                                               state,
                                               .marker = listing->network.marker,
                                               .page_taken = on_network_page});
    aws_when_done(&state->calls, on_listed);
}

/* In the caller's own account the role is left alone: it is the controller's, may write, and seldom
 * trusts anyone else. */
static void choose_client(void *user, const struct http_reply *reply)
{
    struct inventory_job *state = user;
    struct cloud *cloud = state->cloud;
    struct arena *arena = state->calls.job.arena;
    struct error err;
    const char *account = aws_account_in_reply(arena, reply, &err);

    if (!account) {
        error_wrap(&err, "cannot tell whether to assume the cloud config's RoleARN");
        fail(state, err);
        return;
    }
    if (!text_is(account, aws_account_in_arn(arena, cloud->settings.role_arn)))
        cloud->api.client = cloud->role_client;
    cloud->client_chosen = true;
    list_balancers(state);
}

void aws_take_inventory(struct cloud *cloud, struct services services, const struct cloud_job *job)
{
    struct inventory_job *state = ARENA_NEW(job->arena, struct inventory_job);

    state->cloud = cloud;
    state->calls = (struct call_group){.api = &cloud->api, .job = *job, .user = state};
    state->identities = aws_service_identities(job->arena, services);
    arena_on_free(job->arena, release, state);
    if (cloud->role_client && !cloud->client_chosen)
        aws_ask_account(&cloud->api, job->group, choose_client, state);
    else
        list_balancers(state);
}
