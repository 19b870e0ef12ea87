#include "run/metrics.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "intent/source.h"
#include "lbdrift/file.h"
#include "lbdrift/memory.h"

enum { LONGEST_LABEL = 512, MOST_LABELS = 5 };

struct family;

struct samples {
    struct buffer *out;
    struct arena *arena;
    const struct metrics_source *source;
    const struct family *family;
    bool has_heading;
};

/* Which replicas export a family. Each role also exports those of the roles before it. */
enum exporter { EVERY_REPLICA, LEADER, MONITORING_LEADER };

struct family {
    const char *name, *type;
    enum exporter exporter;
    void (*emit)(struct samples *);
    const char *help;
    const char *labels[MOST_LABELS];
};

/* Declares `state`, and loops over the Services that are reported. */
#define EACH_SERVICE_STATE(state, samples)                                                         \
    for (size_t cursor = 0, more = 1; more; more = 0)                                              \
        for (const struct service_state *state = NULL;                                             \
             ((state) = next_reported((samples), &cursor));)

static const struct service_state *next_reported(const struct samples *samples, size_t *cursor)
{
    const struct service_state *state = NULL;
    do
        state = map_next(&samples->source->monitor->states, cursor);
    while (state && !state->is_reported);
    return state;
}

static void add_label_value(struct samples *samples, const char *value)
{
    const char *at = value ? value : "";
    for (const char *probe = at; *probe; probe++) {
        if (*probe < ' ' || *probe > '~' || probe - at == LONGEST_LABEL) {
            at = text_printable(samples->arena, value, LONGEST_LABEL);
            break;
        }
    }
    while (*at) {
        size_t plain = strcspn(at, "\\\"");
        buffer_append(samples->out, at, plain);
        at += plain;
        if (*at)
            buffer_append(samples->out, (char[]){'\\', *at++}, 2);
    }
}

/* `values` has one entry for each of the family's labels. */
static void sample(struct samples *samples, double number, const char *const *values)
{
    const struct family *family = samples->family;
    if (!samples->has_heading)
        buffer_printf(samples->out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                      family->name, family->type);
    samples->has_heading = true;
    buffer_add(samples->out, family->name);
    for (size_t i = 0; values && i < MOST_LABELS && family->labels[i]; i++) {
        buffer_printf(samples->out, "%s%s=\"", i ? "\"," : "{", family->labels[i]);
        add_label_value(samples, values[i]);
    }
    buffer_printf(samples->out, "%s %.15g\n", values ? "\"}" : "", number);
}

#define LABELS(...) ((const char *const[MOST_LABELS]){__VA_ARGS__})

static void emit_findings(struct samples *samples)
{
    EACH_SERVICE_STATE (state, samples) {
        for (unsigned i = 0; i < state->alerts.count; i++) {
            const struct alert *alert = &state->alerts.items[i];
            if (alert->firing)
                sample(samples, 1,
                       LABELS(state->service->namespace, state->service->name,
                              check_id(alert->check), severity_name(alert->severity)));
        }
    }
}

struct accepted_count {
    const char *namespace, *check;
    enum accepted_reason reason;
    unsigned count;
};

static void count_accepted(struct arena *arena, struct map *counts, struct accepted_count one)
{
    const char *key = arena_printf(arena, "%s %s %d", one.namespace, one.check, one.reason);
    struct accepted_count *count = map_get(counts, key);
    if (!count) {
        count = ARENA_NEW(arena, struct accepted_count);
        *count = one;
        map_put(counts, key, count);
    }
    count->count++;
}

static void count_accepted_of(struct arena *arena, struct map *counts,
                              const struct service_state *state)
{
    const char *namespace = state->service->namespace;
    for (enum accepted_reason reason = 0; reason < ACCEPTED_REASONS; reason++)
        EACH_CHECK (check)
            if (state->accepted[reason] & CHECK_BIT(check))
                count_accepted(arena, counts,
                               (struct accepted_count){namespace, check_id(check), reason});
    struct strings keys = text_split(arena, state->ignored_keys, " ");
    /* Keys that differ only beyond a label's length must not give the same series twice. */
    for (unsigned i = 0; i < keys.count; i++)
        count_accepted(arena, counts,
                       (struct accepted_count){namespace,
                                               text_printable(arena, keys.items[i], LONGEST_LABEL),
                                               ACCEPTED_IGNORED});
}

static void emit_accepted(struct samples *samples)
{
    struct map counts = {0};
    EACH_SERVICE_STATE (state, samples)
        count_accepted_of(samples->arena, &counts, state);
    struct strings orphans = samples->source->monitor->orphans.accepted_namespaces;
    for (unsigned i = 0; i < orphans.count; i++)
        count_accepted(samples->arena, &counts,
                       (struct accepted_count){orphans.items[i], "orphan", ACCEPTED_BASELINE});
    size_t at = 0;
    for (const struct accepted_count *count; (count = map_next(&counts, &at));)
        sample(samples, count->count,
               LABELS(count->namespace, count->check, accepted_reason_name(count->reason)));
    map_free(&counts);
}

static void emit_services(struct samples *samples)
{
    unsigned counts[STATES] = {0};
    bool degraded = monitor_is_degraded(samples->source->monitor);
    EACH_SERVICE_STATE (state, samples)
        counts[service_state_summary(state, degraded)]++;
    for (enum state each = STATE_IN_SYNC; each < STATES; each++)
        sample(samples, counts[each], LABELS(state_name(each)));
}

static void emit_overdue(struct samples *samples)
{
    sample(samples, monitor_overdue(samples->source->monitor, samples->source->now).count, NULL);
}

static void emit_unread(struct samples *samples)
{
    for (const struct intent_source *const *source = intent_sources; *source; source++) {
        unsigned count = 0, bit = intent_source_bit((*source)->name);
        if (!(*source)->is_unread)
            continue;
        EACH_SERVICE_STATE (state, samples)
            count += (state->unread & bit) != 0;
        sample(samples, count, LABELS((*source)->name));
    }
}

static void emit_load_balancers(struct samples *samples)
{
    EACH_SERVICE_STATE (state, samples)
        if (state->has_load_balancer)
            sample(samples, 1,
                   LABELS(state->service->namespace, state->service->name, state->type,
                          exposure_name(state->exposure), state->controller));
}

static void emit_became_public(struct samples *samples)
{
    EACH_SERVICE_STATE (state, samples)
        if (state->became_public_at > 0)
            sample(samples, floor(state->became_public_at),
                   LABELS(state->service->namespace, state->service->name));
}

static void emit_orphan_count(struct samples *samples)
{
    const struct orphan_alerts *orphans = &samples->source->monitor->orphans;
    unsigned count = 0;
    for (unsigned i = 0; i < orphans->alerts.count; i++)
        count += orphans->alerts.items[i].firing;
    if (orphans->has_full_list)
        sample(samples, count, NULL);
}

static void emit_orphans(struct samples *samples)
{
    const struct orphan_alerts *orphans = &samples->source->monitor->orphans;
    struct map seen = {0}; /* a classic and a network load balancer can share all three labels */
    for (unsigned i = 0; orphans->has_full_list && i < orphans->alerts.count; i++) {
        const struct orphan *orphan = &orphans->alerts.items[i].orphan;
        const char *namespace = orphan->namespace ? orphan->namespace : "";
        const char *service = orphan->service ? orphan->service : "";
        char *key = arena_printf(samples->arena, "%s/%s/%s", namespace, service, orphan->name);
        if (!orphans->alerts.items[i].firing || map_get(&seen, key))
            continue;
        map_put(&seen, key, key);
        sample(samples, 1, LABELS(namespace, service, orphan->name));
    }
    map_free(&seen);
}

static void emit_last_inventory(struct samples *samples)
{
    const struct monitor *monitor = samples->source->monitor;
    sample(samples, monitor ? monitor->inventory_succeeded_at : 0, NULL);
}

static void emit_inventory_duration(struct samples *samples)
{
    const struct monitor *monitor = samples->source->monitor;
    if (monitor->inventory_succeeded_at > 0)
        sample(samples, round(scheduler_inventory_duration(monitor->scheduler) * 1e3) / 1e3, NULL);
}

static void emit_oldest_details(struct samples *samples)
{
    double oldest = samples->source->now.wall;
    EACH_SERVICE_STATE (state, samples)
        oldest = fmin(oldest, state->details_read_at);
    sample(samples, oldest, NULL);
}

static void emit_denials_of(struct samples *samples, const struct call_stats *call_stats)
{
    /* A denial expires, because the call may never be made again, as when its Service is deleted.
     */
    double retention = fmax(3 * samples->source->details_interval, 3600);
    for (size_t i = 0; i < call_stats->count; i++)
        if (call_stats->rows[i].denied_at > 0 &&
            samples->source->now.wall - call_stats->rows[i].denied_at < retention)
            sample(samples, 1, LABELS(call_stats->rows[i].operation));
}

static void emit_denials(struct samples *samples)
{
    emit_denials_of(samples, samples->source->cloud_calls);
    emit_denials_of(samples, samples->source->kube_calls);
}

static void emit_cloud_requests(struct samples *samples)
{
    static const char *const results[HTTP_RESULTS] = {"ok", "not_found", "throttled", "denied",
                                                      "failed"};
    const struct call_stats *call_stats = samples->source->cloud_calls;
    for (size_t i = 0; i < call_stats->count; i++)
        for (enum http_result result = HTTP_OK; result < HTTP_RESULTS; result++)
            sample(samples, (double)call_stats->rows[i].counts[result],
                   LABELS(call_stats->rows[i].operation, results[result]));
}

static void emit_kubernetes_up(struct samples *samples)
{
    const struct monitor *monitor = samples->source->monitor;
    sample(samples, monitor && monitor_is_watching(monitor), NULL);
}

static void emit_events_backlog(struct samples *samples)
{
    sample(samples, (double)samples->source->events_backlog, NULL);
}

static void emit_build(struct samples *samples)
{
    sample(samples, 1, LABELS(LBDRIFT_VERSION));
}

static void emit_leader(struct samples *samples)
{
    sample(samples, samples->source->leading, NULL);
}

static void emit_start_time(struct samples *samples)
{
    sample(samples, floor(samples->source->started_at), NULL);
}

static void emit_cpu(struct samples *samples)
{
    struct rusage usage = {0};
    if (getrusage(RUSAGE_SELF, &usage) == 0)
        sample(samples,
               (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
               NULL);
}

static void emit_resident_memory(struct samples *samples)
{
    struct error err;
    const char *text = file_read(samples->arena, "/proc/self/statm", 4096, NULL, &err);
    struct strings pages = text_split(samples->arena, text, " ");
    long resident = 0;
    if (pages.count > 1 && text_to_long(pages.items[1], &resident))
        sample(samples, (double)resident * (double)sysconf(_SC_PAGESIZE), NULL);
}

static void emit_open_descriptors(struct samples *samples)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    int count = -3; /* ".", ".." and the folder's own */
    while (readdir(folder))
        count++;
    closedir(folder);
    sample(samples, count, NULL);
}

/* clang-format off */
static const struct family families[] = {
    {"lbdrift_finding", "gauge", MONITORING_LEADER, emit_findings,
     "A firing finding, for as long as it lasts.", {"namespace", "service", "check", "severity"}},
    {"lbdrift_accepted", "gauge", MONITORING_LEADER, emit_accepted,
     "Findings in the baseline, ignored checks, and overruled expectations.", {"namespace", "check", "reason"}},
    {"lbdrift_services", "gauge", MONITORING_LEADER, emit_services,
     "Services that ask for a load balancer, by state.", {"state"}},
    {"lbdrift_services_overdue", "gauge", MONITORING_LEADER, emit_overdue,
     "Services that have been pending for 15 minutes longer than the grace period."},
    {"lbdrift_intent_unread", "gauge", MONITORING_LEADER, emit_unread,
     "Services with a source of declared intent that is not read.", {"source"}},
    {"lbdrift_load_balancer_info", "gauge", MONITORING_LEADER, emit_load_balancers,
     "What the cloud has for a Service.", {"namespace", "service", "type", "exposure", "controller"}},
    {"lbdrift_became_public_timestamp_seconds", "gauge", MONITORING_LEADER, emit_became_public,
     "When an internal load balancer was seen to have become public.", {"namespace", "service"}},
    {"lbdrift_orphans", "gauge", MONITORING_LEADER, emit_orphan_count,
     "Cloud resources of this cluster that serve no Service."},
    {"lbdrift_orphan_info", "gauge", MONITORING_LEADER, emit_orphans,
     "An orphan, and the Service that it was made for.", {"namespace", "service", "name"}},
    {"lbdrift_last_sweep_success_timestamp_seconds", "gauge", LEADER, emit_last_inventory,
     "When the last complete inventory ended; 0 before the first."},
    {"lbdrift_sweep_duration_seconds", "gauge", MONITORING_LEADER, emit_inventory_duration,
     "How long the last complete inventory took."},
    {"lbdrift_oldest_details_timestamp_seconds", "gauge", MONITORING_LEADER, emit_oldest_details,
     "Since when some load balancer's details have not been read."},
    {"lbdrift_denied", "gauge", LEADER, emit_denials,
     "A call that was refused for lack of a permission.", {"operation"}},
    {"lbdrift_cloud_requests_total", "counter", LEADER, emit_cloud_requests,
     "Calls to the cloud.", {"operation", "result"}},
    {"lbdrift_kubernetes_up", "gauge", LEADER, emit_kubernetes_up,
     "Whether Services and their Events are being watched."},
    {"lbdrift_events_backlog", "gauge", MONITORING_LEADER, emit_events_backlog,
     "Events that wait to be written."},
    {"lbdrift_leader", "gauge", EVERY_REPLICA, emit_leader,
     "Whether this replica does the work."},
    {"lbdrift_build_info", "gauge", EVERY_REPLICA, emit_build,
     "The version of lbdrift.", {"version"}},
    {"process_cpu_seconds_total", "counter", EVERY_REPLICA, emit_cpu,
     "User and system CPU time."},
    {"process_resident_memory_bytes", "gauge", EVERY_REPLICA, emit_resident_memory,
     "Resident memory."},
    {"process_start_time_seconds", "gauge", EVERY_REPLICA, emit_start_time,
     "When the process started."},
    {"process_open_fds", "gauge", EVERY_REPLICA, emit_open_descriptors,
     "Open file descriptors."},
};
/* clang-format on */

void metrics_render(struct buffer *out, const struct metrics_source *source)
{
    enum exporter role = !source->leading  ? EVERY_REPLICA
                         : source->monitor ? MONITORING_LEADER
                                           : LEADER;
    struct arena *arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (families[i].exporter <= role)
            families[i].emit(&(struct samples){out, arena, source, &families[i]});
    arena_free(arena);
}
