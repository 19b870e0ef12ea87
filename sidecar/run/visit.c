#include "run/visit.h"

#include <math.h>
#include <stdlib.h>

#include "kube/service_record.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

enum {
    FIRST_RETRY = 2,
    FOLLOW_UP = 15,        /* between reads of a drifted Service that has just been edited */
    FOLLOW_UP_PERIOD = 60, /* for at least this long */
    CALLS_PER_READ = 10,   /* what a read is charged: some twice what it takes */
    READS_ON_CREDIT = 20,  /* more than someone makes who is trying things out */
};

struct visit {
    struct monitor *monitor;
    struct visit_plan plan;
    struct batch *batch;
    double began_at;
    unsigned next;       /* the appraisal to absorb */
    unsigned versions[]; /* of the subjects, when it began */
};

static struct evaluation *current(const struct visit *visit)
{
    return &visit->batch->evaluations[visit->next];
}

static struct subject *current_subject(const struct visit *visit)
{
    return map_get(&visit->monitor->subjects, current(visit)->service->uid);
}

/* Whether the appraisal is still the newest word on its subject. */
static bool still_holds(const struct visit *visit, const struct subject *subject)
{
    return subject && subject->version == visit->versions[visit->next] &&
           (visit->plan.live || subject->fresh_at < visit->began_at);
}

/* A call that fails for good ends up being made no more often than one that works. News may still
 * bring a read forward, to once an inventory. */
static void try_later(const struct visit *visit, struct subject *subject)
{
    const struct options *options = visit->monitor->engine->runtime->options;
    double now = clock_steady(), soon = fmax(options->interval, FIRST_RETRY);
    bool will_pass = monitor_is_blind(visit->monitor) || current(visit)->comparison->have.unsettled;
    double delay = backoff_delay(++subject->failures, FIRST_RETRY,
                                 will_pass ? soon : fmax(options->details_interval, soon));
    subject->repeat_at = now + delay;
    subject->retry_at = now + fmin(delay, soon);
    if (visit->plan.live)
        subject->due_at = fmin(subject->due_at, subject->repeat_at);
    subject->is_urgent = false;
}

/* An edit that came after a finding may be its fix. One that brought the finding is not. */
static bool may_be_mended(const struct subject *subject)
{
    for (unsigned i = 0; i < subject->alerts.count; i++) {
        const struct alert *alert = &subject->alerts.items[i];
        if (alert->confirmed && alert->suspected_since < subject->changed_at)
            return true;
    }
    return false;
}

static void plan_follow_up(const struct visit *visit, struct subject *subject)
{
    double now = clock_steady(), period = fmax(visit->monitor->voice.grace, FOLLOW_UP_PERIOD);
    if (subject->changed_at > 0 && now - subject->changed_at < period && may_be_mended(subject))
        subject->due_at = fmin(subject->due_at, now + FOLLOW_UP);
}

static void absorb(struct visit *visit, struct subject *subject)
{
    struct monitor *monitor = visit->monitor;
    const struct evaluation *evaluation = current(visit);
    if (subject_absorb(subject, evaluation, visit->plan.live ? LOOK_FRESH : LOOK_PACED,
                       &monitor->voice))
        subject->due_at = 0;
    denials_say(&monitor->denials, evaluation->assessment.denied);
    subject->details_tried_at = visit->began_at;
    subject->is_urgent &= isfinite(subject->due_at);

    bool failed = evaluation_counts(evaluation) ? subject->state == STATE_UNKNOWN
                                                : evaluation->comparison->have.failure != NULL;
    if (!failed) {
        subject->failures = 0;
        subject->retry_at = 0;
        plan_follow_up(visit, subject);
        return;
    }
    try_later(visit, subject);
    if (!monitor_is_blind(monitor) && !evaluation->comparison->have.unsettled)
        complain(&monitor->read_trouble,
                 arena_printf(visit->batch->arena, "cannot read all of %s/%s",
                              evaluation->service->namespace, evaluation->service->name),
                 evaluation->assessment.reason ? evaluation->assessment.reason : "unknown");
}

static void release(struct visit *visit, struct subject *subject)
{
    if (subject && !visit->plan.live)
        subject->in_paced_read = false;
    else if (subject && subject->version_in_fresh_read == visit->versions[visit->next])
        subject->version_in_fresh_read = 0;
    visit->next++;
}

static void go_on(struct visit *visit);

static bool is_unchanged(const struct visit *visit, const cJSON *list)
{
    const struct service *read = current(visit)->service;
    const struct service *live =
        service_parse(visit->batch->arena, json_first(json_get(list, "items")),
                      visit->monitor->engine->provider->catalogue);
    return live && service_equal(live, read);
}

static void service_fetched(void *user, const cJSON *list, const struct error *err)
{
    struct visit *visit = user;
    struct subject *subject = current_subject(visit);
    if (still_holds(visit, subject) && !err && is_unchanged(visit, list))
        absorb(visit, subject);
    else if (still_holds(visit, subject))
        try_later(visit, subject);
    release(visit, subject);
    go_on(visit);
}

/* A watch can lag, or fall silent with its connection open. So before lbdrift speaks, it makes sure
 * that the Service is still the one that it held against the cloud. A list takes no further right.
 */
static void fetch_service(struct visit *visit)
{
    struct arena *arena = visit->batch->arena;
    const struct service *service = current(visit)->service;
    struct kube_request request = {
        .path = arena_printf(
            arena, "/api/v1/namespaces/%s/services?fieldSelector=metadata.name%%3D%s",
            text_url_encode(arena, service->namespace), text_url_encode(arena, service->name)),
        .operation = "list services",
    };
    kube_send(visit->monitor->engine->runtime->kube, visit->batch->group, &request, service_fetched,
              visit);
}

static void go_on(struct visit *visit)
{
    while (visit->next < visit->batch->count) {
        struct subject *subject = current_subject(visit);
        bool holds = still_holds(visit, subject);
        if (holds && !service_store_current(visit->monitor->engine->service_store)) {
            subject->due_at = visit->plan.live ? 0 : subject->due_at;
        } else if (holds && visit->plan.live &&
                   subject_has_news(subject, current(visit), &visit->monitor->voice)) {
            fetch_service(visit);
            return;
        } else if (holds) {
            absorb(visit, subject);
        }
        release(visit, subject);
    }
    visit->plan.done(visit->plan.user, visit);
}

static void inspected(struct batch *batch)
{
    go_on(batch->plan.user);
}

/* Reads of changed Services go before the inventory, so one that never stops changing would take
 * the whole quota. */
static void charge(const struct monitor *monitor, struct subject *subject, double now)
{
    double price = CALLS_PER_READ / monitor->engine->runtime->options->cloud_qps;
    subject->in_credit_at =
        fmax(subject->in_credit_at, now - (READS_ON_CREDIT - 1) * price) + price;
}

struct visit *visit_start(struct monitor *monitor, struct subject *const *subjects, unsigned count,
                          struct visit_plan plan)
{
    struct visit *visit = memory_zeroed(sizeof *visit + count * sizeof *visit->versions);
    visit->monitor = monitor;
    visit->plan = plan;
    visit->began_at = clock_steady();

    struct arena *lists = arena_new();
    struct services services = {0};
    for (unsigned i = 0; i < count; i++) {
        struct subject *subject = subjects[i];
        *LIST_PUSH(lists, &services) = subject->service;
        visit->versions[i] = subject->version;
        subject->in_paced_read |= !plan.live;
        if (plan.live) {
            subject->version_in_fresh_read = subject->version;
            subject->fresh_at = visit->began_at;
            subject->due_at = INFINITY;
        }
        if (plan.live && subject->is_urgent)
            charge(monitor, subject, visit->began_at);
    }
    visit->batch = batch_start(monitor->engine, services,
                               (struct batch_plan){plan.live, plan.priority, inspected, visit});
    arena_free(lists);
    return visit;
}

void visit_free(struct visit *visit)
{
    if (visit)
        batch_free(visit->batch);
    free(visit);
}
