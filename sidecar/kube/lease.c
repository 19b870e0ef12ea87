/* Expiry is counted on this process's clock, from when the record was last seen to change, so the
 * clocks of the candidates need not agree. */
#include "kube/lease.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "lbdrift/clock.h"
#include "lbdrift/log.h"

enum { LEASE_SECONDS = 15, GIVE_UP_SECONDS = 10, RETRY_SECONDS = 2, REQUEST_SECONDS = 4 };
static const double RELEASE_SECONDS = 0.4;

struct lease {
    struct kube *kube;
    struct arena *arena;
    const char *name, *identity, *collection_path, *path;
    void (*changed)(void *user, bool leading);
    void *user;
    struct http_group *group;
    struct timer *retry;
    struct timer *deadline; /* of the lead, or of its release */

    cJSON *record; /* as last seen, whole: a PUT must keep what others added to it */
    double record_changed_at, sent_at, renewed_at;
    bool leading;
    bool has_read; /* in this round; a leader tries to write without reading */
    enum error_kind logged;

    loop_fn *released; /* set once the lead is being given up */
    void *released_user;
};

bool lease_held(const struct lease *lease)
{
    return lease->leading && clock_steady() - lease->renewed_at < GIVE_UP_SECONDS;
}

static const char *holder(const cJSON *record)
{
    return json_string(record, "spec.holderIdentity");
}

static bool is_ours(const struct lease *lease)
{
    return text_is(holder(lease->record), lease->identity);
}

static void set_leading(struct lease *lease, bool leading)
{
    if (lease->leading == leading)
        return;
    lease->leading = leading;
    lease->changed(lease->user, leading);
}

static void observe(struct lease *lease, const cJSON *record)
{
    if (!cJSON_Compare(json_get(lease->record, "spec"), json_get(record, "spec"), true))
        lease->record_changed_at = clock_steady();
    cJSON_Delete(lease->record);
    lease->record = cJSON_Duplicate(record, true);
}

static void end_round(struct lease *lease, const struct error *err, double next_in)
{
    if (lease->released) {
        timer_start(lease->deadline, 0);
        return;
    }
    if (err && err->kind != lease->logged)
        log_message(err->kind == ERROR_DENIED ? LOG_ERROR : LOG_WARNING, "leader election: %s",
                    err->text);
    lease->logged = err ? err->kind : ERROR_NONE;
    timer_start(lease->retry, next_in);
}

static void send_request(struct lease *lease, struct kube_request request, kube_done_fn *done)
{
    request.single_attempt_timeout = REQUEST_SECONDS;
    lease->sent_at = clock_steady();
    kube_send(lease->kube, lease->group, &request, done, lease);
}

static void was_read(void *user, const cJSON *record, const struct error *err);

static void read_record(struct lease *lease)
{
    lease->has_read = true;
    send_request(lease, (struct kube_request){.path = lease->path, .operation = "get leases"},
                 was_read);
}

static void was_written(void *user, const cJSON *record, const struct error *err)
{
    struct lease *lease = user;

    if (err && (err->kind == ERROR_CONFLICT || err->kind == ERROR_NOT_FOUND) && !lease->has_read) {
        read_record(lease);
        return;
    }
    if (!err)
        observe(lease, record);
    end_round(lease, err && err->kind != ERROR_CONFLICT ? err : NULL, RETRY_SECONDS);
    if (err || lease->released || !is_ours(lease))
        return;
    double left = lease->sent_at + GIVE_UP_SECONDS - clock_steady();
    if (left > 0) {
        lease->renewed_at = lease->sent_at;
        timer_start(lease->deadline, left);
    }
    set_leading(lease, left > 0);
}

static void put(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, value);
}

static cJSON *next_record(struct arena *arena, const struct lease *lease)
{
    cJSON *record = lease->record ? cJSON_Duplicate(lease->record, true) : cJSON_CreateObject();
    const char *now = clock_format_micro(arena, clock_wall());

    if (!lease->record)
        cJSON_AddStringToObject(cJSON_AddObjectToObject(record, "metadata"), "name", lease->name);
    if (!cJSON_IsObject(json_get(record, "spec")))
        put(record, "spec", cJSON_CreateObject());
    /* The managedFields were read without their `fieldsV1`. If none are sent, the server keeps its
     * own. */
    cJSON_DeleteItemFromObjectCaseSensitive((cJSON *)json_get(record, "metadata"), "managedFields");

    cJSON *spec = (cJSON *)json_get(record, "spec");
    if (!is_ours(lease)) {
        double transitions = (double)json_long(spec, "leaseTransitions", -1) + 1;
        put(spec, "leaseTransitions", cJSON_CreateNumber(transitions));
        put(spec, "acquireTime", cJSON_CreateString(now));
    }
    put(spec, "holderIdentity", cJSON_CreateString(lease->released ? "" : lease->identity));
    put(spec, "leaseDurationSeconds", cJSON_CreateNumber(LEASE_SECONDS));
    put(spec, "renewTime", cJSON_CreateString(now));
    return record;
}

/* The record carries its resourceVersion, so of two candidates one gets a conflict. */
static void write_record(struct lease *lease)
{
    struct arena *arena = arena_new();
    cJSON *record = next_record(arena, lease);

    send_request(lease,
                 (struct kube_request){
                     .method = lease->record ? "PUT" : "POST",
                     .path = lease->record ? lease->path : lease->collection_path,
                     .operation = lease->record ? "update leases" : "create leases",
                     .body = json_print(arena, record),
                 },
                 was_written);
    cJSON_Delete(record);
    arena_free(arena);
}

static double seconds_until_free(const struct lease *lease)
{
    double duration = (double)json_long(lease->record, "spec.leaseDurationSeconds", LEASE_SECONDS);

    if (text_empty(holder(lease->record)) || is_ours(lease))
        return 0;
    return lease->record_changed_at + duration - clock_steady();
}

static void was_read(void *user, const cJSON *record, const struct error *err)
{
    struct lease *lease = user;

    if (err && err->kind != ERROR_NOT_FOUND) {
        end_round(lease, err, RETRY_SECONDS);
        return;
    }
    observe(lease, record);
    double wait = seconds_until_free(lease);
    if (wait > 0 || (lease->released && !is_ours(lease))) {
        end_round(lease, NULL, fmin(wait, RETRY_SECONDS));
        set_leading(lease, false);
    } else {
        write_record(lease);
    }
}

static void start_round(void *user)
{
    struct lease *lease = user;

    lease->has_read = false;
    if (is_ours(lease))
        write_record(lease);
    else
        read_record(lease);
}

static void deadline_passed(void *user)
{
    struct lease *lease = user;

    if (!lease->released) {
        set_leading(lease, false);
        return;
    }
    http_group_cancel(lease->group);
    lease->released(lease->released_user);
}

/* The random suffix distinguishes a restarted container from its previous run, and Pods that share
 * a host's name from each other. */
static const char *new_identity(struct arena *arena)
{
    char host[_POSIX_HOST_NAME_MAX + 1] = "";
    const char *name = getenv("POD_NAME");
    unsigned random;

    if (text_empty(name))
        name = gethostname(host, sizeof host - 1) == 0 ? host : "lbdrift";
    if (getentropy(&random, sizeof random) != 0)
        random = (unsigned)(fmod(clock_wall(), 1) * UINT_MAX);
    return arena_printf(arena, "%s_%08x", name, random);
}

struct lease *lease_start(struct kube *kube, const char *namespace, const char *name,
                          void (*changed)(void *user, bool leading), void *user)
{
    struct arena *arena = arena_new();
    struct lease *lease = ARENA_NEW(arena, struct lease);
    const char *collection =
        arena_printf(arena, "/apis/coordination.k8s.io/v1/namespaces/%s/leases",
                     text_url_encode(arena, namespace));

    *lease = (struct lease){
        .kube = kube,
        .arena = arena,
        .name = arena_strdup(arena, name),
        .identity = new_identity(arena),
        .collection_path = collection,
        .path = arena_printf(arena, "%s/%s", collection, text_url_encode(arena, name)),
        .changed = changed,
        .user = user,
        .group = http_group_new(kube_loop(kube), HTTP_URGENT),
        .retry = timer_new(kube_loop(kube), start_round, lease),
        .deadline = timer_new(kube_loop(kube), deadline_passed, lease),
    };
    timer_start(lease->retry, 0);
    return lease;
}

void lease_release(struct lease *lease, loop_fn *done, void *user)
{
    lease->released = done;
    lease->released_user = user;
    lease->leading = false;
    http_group_cancel(lease->group);
    timer_stop(lease->retry);
    timer_start(lease->deadline, RELEASE_SECONDS);
    start_round(lease);
}

void lease_free(struct lease *lease)
{
    if (!lease)
        return;
    http_group_free(lease->group);
    timer_free(lease->retry);
    timer_free(lease->deadline);
    cJSON_Delete(lease->record);
    arena_free(lease->arena);
}
