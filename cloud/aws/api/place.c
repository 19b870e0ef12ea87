#include "aws/api/place.h"

#include <stdio.h>
#include <string.h>

#include "aws/auth/sts.h"
#include "aws/provider.h"
#include "lbdrift/clock.h"

enum { ANSWER_LIFETIME = 600 };

#define NONE_FOUND "none of the cluster's load balancers is in "

struct place_job {
    struct place *place;
    struct call_group calls;
    void (*done)(void *user, const struct error *err);
    void *user;

    const char *hostname_region; /* the region that is read, if any host name is in that one */
    struct cloud_hints hints;
    const char *account; /* the caller's, or NULL */
    bool instances_listed, instance_found;
    struct error err;
};

static void finish(void *user)
{
    struct place_job *state = user;

    state->done(state->user, state->err.kind == ERROR_NONE ? NULL : &state->err);
}

static void finish_as_wrong(struct place_job *state, const char *where, const char *proof)
{
    error_set(&state->err, ERROR_INVALID, NONE_FOUND "%s: %s", where, proof);
    *state->place = (struct place){.wrong = state->err};
    http_group_defer(state->calls.job.group, finish, state);
}

static void finish_in_wrong_region(struct place_job *state, const char *witness, const char *region)
{
    finish_as_wrong(
        state, state->calls.api->region,
        arena_printf(state->calls.job.arena, "%s in %s; set --region %s", witness, region, region));
}

static void conclude(void *user)
{
    struct place_job *state = user;
    struct arena *arena = state->calls.job.arena;
    const char *region = state->calls.api->region;
    const char *of_kubeconfig = aws_account_of_kubeconfig(arena, &state->hints);
    const char *where = state->account
                            ? arena_printf(arena, "account %s, region %s", state->account, region)
                            : arena_printf(arena, "these credentials' account, region %s", region);
    const char *proof = NULL;

    if (state->account && of_kubeconfig && !text_is(state->account, of_kubeconfig))
        proof = arena_printf(arena, "the kubeconfig names account %s", of_kubeconfig);
    else if (state->instances_listed)
        proof = "nor are its Nodes' instances";

    if (proof && !state->instance_found) {
        finish_as_wrong(state, where,
                        arena_printf(arena,
                                     "%s; use the credentials of the cluster's account, as "
                                     "with AWS_PROFILE",
                                     proof));
        return;
    }
    if (state->err.kind == ERROR_NONE) {
        *state->place = (struct place){.asked_at = clock_steady()};
        if (!state->instance_found)
            snprintf(state->place->absence_cause, sizeof state->place->absence_cause,
                     "no load balancer of the Services that were read is in %s: either it was "
                     "deleted in the cloud, or the cluster is in another account or region",
                     where);
    }
    finish(state);
}

static bool take_reservation(void *user, const struct xml *member)
{
    struct place_job *state = user;

    state->instance_found |= xml_first(member, "instancesSet") != NULL;
    return true;
}

static void on_instances_failure(void *user, struct strings keys, const struct error *err)
{
    struct place_job *state = user;

    (void)keys;
    state->instances_listed = false;
    /* Without the permission there is no proof. After a passing failure there may yet be one. */
    if (err->kind == ERROR_THROTTLED || err->kind == ERROR_UNAVAILABLE)
        state->err = *err;
}

/* A providerID is "aws:///ZONE/INSTANCE". A Fargate Node has no instance. */
static struct strings instances_of(struct arena *arena, const struct cloud_hints *hints)
{
    struct strings instances = {0};

    for (unsigned i = 0; i < hints->provider_ids.count; i++) {
        const char *id = hints->provider_ids.items[i], *slash = strrchr(id, '/');

        if (text_starts(id, "aws:") && slash && text_starts(slash + 1, "i-"))
            strings_add(arena, &instances, slash + 1);
    }
    return instances;
}

static void look_for_instances(struct place_job *state)
{
    struct strings instances = instances_of(state->calls.job.arena, &state->hints);

    state->instances_listed = instances.count > 0;
    if (instances.count)
        aws_send(&state->calls, &(struct call){OP_INSTANCES, instances, take_reservation,
                                               on_instances_failure, state, .optional = true});
    aws_when_done(&state->calls, conclude);
}

static void on_account(void *user, const struct http_reply *reply)
{
    struct place_job *state = user;
    struct error unused;

    state->account = aws_account_in_reply(state->calls.job.arena, reply, &unused);
    look_for_instances(state);
}

static void on_hints(void *user, const struct error *err)
{
    struct place_job *state = user;
    struct arena *arena = state->calls.job.arena;
    const struct api *api = state->calls.api;
    const char *other_cloud = cloud_hints_other_cloud(arena, &state->hints, "aws");
    const char *region = aws_region_of_cluster(arena, &state->hints);

    /* A host name says where the load balancers were, wherever the Nodes are. */
    if (state->hostname_region)
        other_cloud = region = NULL;
    if (err) {
        state->err = *err;
        finish(state);
    } else if (other_cloud) {
        finish_as_wrong(state, "AWS",
                        arena_printf(arena,
                                     "its Nodes are of another cloud (%s); check --cloud "
                                     "and --context",
                                     other_cloud));
    } else if (region && !text_is(region, api->region)) {
        finish_in_wrong_region(state, "the cluster is", region);
    } else if (api->endpoints[AWS_STS]) {
        aws_ask_account(api, state->calls.job.group, on_account, state);
    } else {
        look_for_instances(state);
    }
}

void aws_check_place(struct place *place, const struct api *api, const struct cloud_job *job,
                     const struct inventory *inventory, struct service_identities identities,
                     void (*done)(void *user, const struct error *err), void *user)
{
    struct place_job *state = ARENA_NEW(job->arena, struct place_job);
    /* Whether a Service could be called missing, or a load balancer an orphan. */
    bool matters = inventory->sorted[BY_SERVICE].count > 0;

    *state = (struct place_job){place, {.api = api, .job = *job, .user = state}, done, user};
    for (unsigned i = 0; i < identities.count; i++)
        matters |= *identities.items[i].hostname || identities.items[i].node_port;
    if (!matters || aws_cluster_is_found(inventory, identities)) {
        *place = (struct place){0};
        http_group_defer(job->group, finish, state);
        return;
    }
    for (unsigned i = 0; i < identities.count && !text_is(state->hostname_region, api->region); i++)
        state->hostname_region =
            text_first(aws_region_of_hostname(job->arena, identities.items[i].hostname),
                       state->hostname_region);
    if (state->hostname_region && !text_is(state->hostname_region, api->region))
        finish_in_wrong_region(state, "its Services' host names are", state->hostname_region);
    else if (place->asked_at > 0 && clock_steady() - place->asked_at < ANSWER_LIFETIME)
        http_group_defer(job->group, finish, state);
    else
        job->gather_hints(&state->calls.job, &state->hints, on_hints, state);
}

struct locating {
    struct cloud_location *location;
    const struct cloud_job *job;
};

static void located(void *user)
{
    const struct locating *locating = user;

    locating->job->done(locating->job->user, NULL);
}

static void on_located_account(void *user, const struct http_reply *reply)
{
    const struct locating *locating = user;
    struct error ignored;

    locating->location->account = aws_account_in_reply(locating->job->arena, reply, &ignored);
    located(user);
}

void aws_locate(struct cloud *cloud, struct cloud_location *location, const struct cloud_job *job)
{
    struct locating *locating = ARENA_NEW(job->arena, struct locating);
    struct balancers all = cloud->inventory ? cloud->inventory->sorted[0] : (struct balancers){0};

    *locating = (struct locating){location, job};
    location->region = arena_strdup(job->arena, cloud->api.region);
    for (unsigned i = 0; i < all.count && !location->account; i++)
        location->account = aws_account_in_arn(job->arena, all.items[i]->arn);
    /* If not even the inventory could be read, a further call would only fail as slowly. */

    if (!location->account && cloud->inventory && cloud->api.endpoints[AWS_STS])
        aws_ask_account(&cloud->api, job->group, on_located_account, locating);
    else
        http_group_defer(job->group, located, locating);
}
