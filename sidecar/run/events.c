#include "run/events.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

#include "drift/advice.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

/* A later process, perhaps of a later version, reads these back. They must not change. */
#define CHECK_KEY "lbdrift/check"
#define SEVERITY_KEY "lbdrift/severity"
#define WRITTEN_AT_KEY "lbdrift/written-at"

static const char *const reasons[] = {
    [OWN_DRIFT] = "LoadBalancerDrift",
    [OWN_RESOLVED] = "LoadBalancerDriftResolved",
    [OWN_BECAME_PUBLIC] = "LoadBalancerBecamePublic",
    [OWN_ORPHANED] = "LoadBalancerOrphaned",
};

enum { MESSAGE_BUDGET = 940 }; /* leaves room under 1,024 bytes for the words between the parts */

/* Cuts the longest parts until all fit, so that a long value cannot crowd out the fix. */
static void share_budget(struct arena *arena, const char **parts, size_t count, size_t budget)
{
    size_t most = budget;
    for (size_t i = 0; i < count; i++)
        parts[i] = text_printable(arena, parts[i], most);
    for (;; most -= 4) {
        size_t total = 0;
        for (size_t i = 0; i < count; i++)
            total += strnlen(parts[i], most);
        if (total <= budget)
            break;
    }
    for (size_t i = 0; i < count; i++)
        parts[i] = text_printable(arena, parts[i], most);
}

/* Makes the fix the last part. Half a command could do harm, so the commands are there whole, or
 * else the message names the lbdrift command that prints them. */
static void fit_with_fix(struct arena *arena, const char **parts, size_t count,
                         struct advice advice, const char *command)
{
    const char *whole = advice_text(arena, advice, true),
               *brief = advice_text(arena, advice, false);
    size_t others = 0;
    for (size_t i = 0; i + 1 < count; i++)
        others += strlen(parts[i] = text_printable(arena, parts[i], MESSAGE_BUDGET));
    if (strlen(whole) + (others < MESSAGE_BUDGET / 2 ? others : MESSAGE_BUDGET / 2) <=
        MESSAGE_BUDGET) {
        share_budget(arena, parts, count - 1, MESSAGE_BUDGET - strlen(whole));
        parts[count - 1] = whole;
        return;
    }
    const char *lead = arena_printf(arena, "(in full from lbdrift %s) ", command);
    parts[count - 1] = brief;
    share_budget(arena, parts, count, MESSAGE_BUDGET - strlen(lead));
    parts[count - 1] = arena_printf(arena, "%s%s", lead, parts[count - 1]);
}

const char *drift_message(struct arena *arena, const struct finding *finding)
{
    const char *source = finding->check == CHECK_ANNOTATION_LOST ? finding->source : NULL;
    const char *parts[] = {finding->expected,
                           finding->actual_in_sentence ? finding->actual_in_sentence
                                                       : finding->actual,
                           source ? source : "", finding->cause, NULL};
    fit_with_fix(arena, parts, COUNT_OF(parts), finding->advice, "explain");
    return arena_printf(arena, "%s: expected %s, got %s. %s%s%sCause: %s. Fix: %s",
                        check_id(finding->check), parts[0], parts[1], source ? "Declared in " : "",
                        parts[2], source ? ". " : "", parts[3], parts[4]);
}

static void emit(const struct notifier *notifier, const struct event *event)
{
    notifier->backend->write_event(notifier->backend->user, event);
}

void notifier_forget(const struct notifier *notifier, const char *topic)
{
    notifier->backend->forget_events(notifier->backend->user, topic);
}

static struct event event_on(struct arena *arena, const struct service *service,
                             enum own_event_kind kind, const char *suffix, struct instant now)
{
    struct event event = {
        .name = arena_printf(arena, "lbdrift.%s.%s", service->uid, suffix),
        .topic = service->uid,
        .kind = "Service",
        .namespace = service->namespace,
        .object_name = service->name,
        .uid = service->uid,
        .warning = kind != OWN_RESOLVED,
        .reason = reasons[kind],
    };
    pairs_add(arena, &event.annotations, WRITTEN_AT_KEY, clock_format_micro(arena, now.wall));
    return event;
}

void emit_drift_event(const struct notifier *notifier, const struct service *service,
                      enum check check, enum severity severity, const char *message,
                      bool is_heartbeat, struct instant now)
{
    struct arena *arena = arena_new();
    struct event event = event_on(arena, service, OWN_DRIFT, check_id(check), now);
    pairs_add(arena, &event.annotations, CHECK_KEY, check_id(check));
    pairs_add(arena, &event.annotations, SEVERITY_KEY, severity_name(severity));
    event.message = message;
    event.routine = is_heartbeat;
    emit(notifier, &event);
    arena_free(arena);
}

void emit_resolved_event(const struct notifier *notifier, const struct service *service,
                         enum check check, struct instant now)
{
    struct arena *arena = arena_new();
    struct event event = event_on(arena, service, OWN_RESOLVED,
                                  arena_printf(arena, "%s.resolved", check_id(check)), now);
    pairs_add(arena, &event.annotations, CHECK_KEY, check_id(check));
    event.message =
        arena_printf(arena, "%s: resolved. A complete read no longer shows it", check_id(check));
    emit(notifier, &event);
    arena_free(arena);
}

void emit_became_public_event(const struct notifier *notifier, const struct service *service,
                              struct instant now)
{
    struct arena *arena = arena_new();
    struct event event = event_on(arena, service, OWN_BECAME_PUBLIC, "became-public", now);
    event.urgent = true;
    const char *addresses =
        text_printable(arena, strings_join(arena, service->addresses, ", "), 300);
    event.message = arena_printf(
        arena,
        "The load balancer was internal and is now public%s. If that was not meant, restore the "
        "Service's request for an internal one, and find out what removed it",
        *addresses ? arena_printf(arena, "; the Service's status shows %s", addresses) : "");
    emit(notifier, &event);
    arena_free(arena);
}

const char *orphan_event_name(struct arena *arena, const struct orphan *orphan)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    const char *id = text_lower(arena, orphan->id);
    if (!SHA256((const unsigned char *)id, strlen(id), digest))
        memory_exhausted();
    struct buffer name = {0};
    buffer_add(&name, "lbdrift.orphan.");
    for (size_t i = 0; i < 16; i++)
        buffer_printf(&name, "%02x", digest[i]);
    return buffer_finish(&name, arena);
}

const char *orphan_message(struct arena *arena, const struct orphan *orphan)
{
    const char *owner = orphan->namespace && orphan->service
                            ? namespaced_name(arena, orphan->namespace, orphan->service)
                            : "a Service";
    const char *parts[] = {orphan->id, owner, NULL};
    fit_with_fix(arena, parts, COUNT_OF(parts), advice_for(arena, orphan->fix, NULL), "check -A");
    return arena_printf(arena, "orphan: the %s %s was made for %s, and serves none. Fix: %s",
                        orphan->kind, parts[0], parts[1], parts[2]);
}

static struct event event_on_own_pod(void)
{
    struct event event = {.kind = "Pod",
                          .namespace = getenv("POD_NAMESPACE"),
                          .object_name = getenv("POD_NAME"),
                          .uid = getenv("POD_UID")};
    bool is_known = !text_empty(event.namespace) && !text_empty(event.object_name);
    return is_known ? event : (struct event){0};
}

void emit_orphan_event(const struct notifier *notifier, const struct orphan *orphan,
                       bool is_heartbeat, struct instant now)
{
    const struct backend *backend = notifier->backend;
    const struct service *service =
        backend->find_service(backend->user, orphan->namespace, orphan->service);
    struct arena *arena = arena_new();
    struct event event =
        service ? event_on(arena, service, OWN_ORPHANED, "", now) : event_on_own_pod();
    event.name = event.topic = orphan_event_name(arena, orphan);
    event.warning = true;
    event.reason = reasons[OWN_ORPHANED];
    event.message = orphan_message(arena, orphan);
    event.routine = is_heartbeat;
    if (event.kind)
        emit(notifier, &event);
    arena_free(arena);
}

const char *own_pod_events_path(struct arena *arena)
{
    struct event pod = event_on_own_pod();
    return pod.kind ? arena_printf(arena, "/api/v1/namespaces/%s/events?fieldSelector=reason%%3D%s",
                                   text_url_encode(arena, pod.namespace), reasons[OWN_ORPHANED])
                    : NULL;
}

struct own_event own_event_parse(struct arena *arena, const cJSON *event)
{
    const cJSON *annotations = json_at(event, "metadata.annotations");
    bool critical = text_is(cJSON_GetStringValue(json_get(annotations, SEVERITY_KEY)),
                            severity_name(SEVERITY_CRITICAL));
    struct own_event own = {
        .name = arena_strdup(arena, json_string(event, "metadata.name")),
        .uid = arena_strdup(arena, json_string(event, "involvedObject.uid")),
        .message = text_printable(arena, json_string(event, "message"), 1023),
        .check = check_by_id(cJSON_GetStringValue(json_get(annotations, CHECK_KEY))),
        .severity = critical ? SEVERITY_CRITICAL : SEVERITY_WARNING,
    };
    if (!clock_parse(cJSON_GetStringValue(json_get(annotations, WRITTEN_AT_KEY)), &own.written_at))
        clock_parse(json_string(event, "lastTimestamp"), &own.written_at);
    for (enum own_event_kind kind = OWN_DRIFT; kind <= OWN_ORPHANED && own.name; kind++)
        if (text_is(json_string(event, "reason"), reasons[kind]))
            own.kind = kind;
    return own;
}
