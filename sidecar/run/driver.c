#include "run/driver.h"

#include <stdlib.h>

#include "kube/service_record.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

struct driver {
    struct engine *engine;
    struct event_writer *writer;
    struct monitor *monitor;
    struct timer *timer;
    double timer_at; /* when it fires, if it is running */

    /* The list of orphan Events on lbdrift's own Pods. Both are NULL once it is no longer needed.
     */
    struct arena *pod_events_arena;
    struct http_group *pod_events_group;
};

/* The handle of one read job. */
struct read {
    struct driver *driver;
    struct read_job *job;
    struct batch *batch;
    const struct service *verifying;
};

struct instant driver_now(void)
{
    return (struct instant){.steady = clock_steady(), .wall = clock_wall()};
}

/* Call this after telling the monitor anything. It never postpones the timer, because a steady
 * stream of changes could then keep it from firing. */
static void set_timer(struct driver *driver)
{
    double tick_at = monitor_next_tick(driver->monitor);
    if (timer_running(driver->timer) && driver->timer_at <= tick_at)
        return;
    driver->timer_at = tick_at;
    timer_start(driver->timer, tick_at - driver_now().steady);
}

static void timer_fired(void *user)
{
    struct driver *driver = user;
    monitor_tick(driver->monitor, driver_now());
    set_timer(driver);
}

/* What the API server reports. */

static void service_changed(void *user, const struct service *before, const struct service *after)
{
    struct driver *driver = user;
    monitor_service_changed(driver->monitor, before, after, driver_now());
    set_timer(driver);
}

static void controller_changed(void *user, const char *uid, enum controller_transition transition)
{
    struct driver *driver = user;
    monitor_controller_changed(driver->monitor, uid, transition, driver_now());
    set_timer(driver);
}

static void own_event(void *user, const cJSON *event)
{
    struct driver *driver = user;
    monitor_own_event(driver->monitor, event, driver_now());
    set_timer(driver);
}

static void own_events_listed(void *user)
{
    struct driver *driver = user;
    monitor_own_events_listed(driver->monitor, driver_now());
    set_timer(driver);
}

static void cluster_status(void *user, const struct error *err)
{
    struct driver *driver = user;
    monitor_cluster_status(driver->monitor, err, driver_now());
    set_timer(driver);
}

/* A failure is harmless: the orphans only wait out their grace period again. */
static void pod_events_listed(void *user, const struct error *err)
{
    (void)user;
    if (err)
        log_message(LOG_DEBUG, "cannot read earlier orphan Events: %s", err->text);
}

/* An orphan without a Service has its Event on lbdrift's Pod, which the store does not list. */
static void list_pod_events(struct driver *driver)
{
    const struct runtime *runtime = driver->engine->runtime;
    struct arena *arena = driver->pod_events_arena = arena_new();
    driver->pod_events_group = http_group_new(runtime->loop, HTTP_URGENT);
    struct kube_listing *listing = ARENA_NEW(arena, struct kube_listing);
    *listing = (struct kube_listing){
        .request = {.path = own_pod_events_path(arena), .operation = "list events"},
        .each = own_event,
        .done = pod_events_listed,
        .user = driver,
    };
    if (listing->request.path)
        kube_list(runtime->kube, arena, driver->pod_events_group, listing);
}

static void stop_listing_pod_events(struct driver *driver)
{
    http_group_free(driver->pod_events_group);
    arena_free(driver->pod_events_arena);
    driver->pod_events_group = NULL;
    driver->pod_events_arena = NULL;
}

/* The monitor's backend. */

static struct engine_status status(void *user)
{
    const struct driver *driver = user;
    return engine_status(driver->engine);
}

static struct claim claim(void *user, const struct service *service)
{
    const struct driver *driver = user;
    return driver->engine->provider->claim(service);
}

static enum edit classify_edit(void *user, const struct service *before,
                               const struct service *after)
{
    const struct driver *driver = user;
    return edit_classify(driver->engine->provider, before, after);
}

static const struct service *find_service(void *user, const char *namespace, const char *name)
{
    const struct driver *driver = user;
    return service_store_find(driver->engine->service_store, namespace, name);
}

static const struct evaluation *evaluate_cached(void *user, struct arena *arena,
                                                const struct service *service)
{
    const struct driver *driver = user;
    return engine_evaluate_cached(driver->engine, arena, service);
}

static bool find_orphans(void *user, struct arena *arena, struct orphans *orphans,
                         struct error *err)
{
    const struct driver *driver = user;
    return engine_find_orphans(driver->engine, arena, orphans, err);
}

static void inventory_done(void *user, const struct error *err)
{
    struct driver *driver = user;
    monitor_inventory_done(driver->monitor, err, driver_now());
    if (!driver->monitor->restore)
        stop_listing_pod_events(driver);
    set_timer(driver);
}

static void start_inventory(void *user)
{
    struct driver *driver = user;
    engine_take_inventory(driver->engine, inventory_done, driver);
}

static void batch_done(struct batch *batch)
{
    const struct read *read = batch->plan.user;
    struct driver *driver = read->driver; /* the next call may free the read */
    read_job_done(read->job, batch->evaluations, driver_now());
    set_timer(driver);
}

static void *start_read(void *user, const struct read_request *request)
{
    struct driver *driver = user;
    struct read *read = memory_alloc(sizeof *read);
    *read = (struct read){.driver = driver, .job = request->job};
    read->batch =
        batch_start(driver->engine, request->services,
                    (struct batch_plan){request->live, request->priority, batch_done, read});
    return read;
}

/* It compares with what the watch last delivered, since the monitor has judged the edits up to
 * there. Otherwise edits that it lets pass could keep every result from counting. */
static bool is_unchanged(const struct read *read, const cJSON *list)
{
    const struct service *latest =
        service_parse(read->batch->arena, json_first(json_get(list, "items")),
                      intent_kept_keys(read->driver->engine->provider));
    const struct service *watched = service_store_find(
        read->driver->engine->service_store, read->verifying->namespace, read->verifying->name);
    return latest && watched && classify_edit(read->driver, watched, latest) == EDIT_HARMLESS;
}

static void service_fetched(void *user, const cJSON *list, const struct error *err)
{
    const struct read *read = user;
    struct driver *driver = read->driver; /* the next call may free the read */
    read_job_verified(read->job, !err && is_unchanged(read, list), driver_now());
    set_timer(driver);
}

/* It lists by name, because a GET would need one more RBAC permission. */
static void verify_service(void *handle, const struct service *service)
{
    struct read *read = handle;
    struct arena *arena = read->batch->arena;
    struct kube_request request = {
        .path = arena_printf(
            arena, "/api/v1/namespaces/%s/services?fieldSelector=metadata.name%%3D%s",
            text_url_encode(arena, service->namespace), text_url_encode(arena, service->name)),
        .operation = "list services",
    };
    read->verifying = service;
    kube_send(read->driver->engine->runtime->kube, read->batch->group, &request, service_fetched,
              read);
}

static void free_read(void *handle)
{
    struct read *read = handle;
    batch_free(read->batch);
    free(read);
}

static void write_event(void *user, const struct event *event)
{
    const struct driver *driver = user;
    event_write(driver->writer, event);
}

static void forget_events(void *user, const char *topic)
{
    const struct driver *driver = user;
    event_writer_forget(driver->writer, topic);
}

struct driver *driver_start(struct engine *engine, const struct options *options,
                            bool (*may_write)(void *user), void *user)
{
    struct driver *driver = memory_zeroed(sizeof *driver);
    struct scheduler_settings settings = {
        .interval = options->interval,
        .details_interval = options->details_interval,
        .grace = options->grace,
        .cloud_qps = options->cloud_qps,
        .batch_size = engine->provider->batch_size,
    };
    struct backend backend = {
        .user = driver,
        .status = status,
        .claim = claim,
        .find_service = find_service,
        .evaluate_cached = evaluate_cached,
        .find_orphans = find_orphans,
        .classify_edit = classify_edit,
        .start_inventory = start_inventory,
        .start_read = start_read,
        .verify_service = verify_service,
        .free_read = free_read,
        .write_event = write_event,
        .forget_events = forget_events,
    };
    struct service_store_observer observer = {
        .changed = service_changed,
        .controller_changed = controller_changed,
        .own_event = own_event,
        .own_events_listed = own_events_listed,
        .status = cluster_status,
        .user = driver,
    };
    driver->engine = engine;
    driver->writer = event_writer_new(engine->runtime->kube, may_write, user);
    driver->monitor = monitor_new(settings, backend, driver_now());
    driver->timer = timer_new(engine->runtime->loop, timer_fired, driver);
    set_timer(driver);
    list_pod_events(driver);
    service_store_start(engine->service_store, true, observer);
    return driver;
}

void driver_free(struct driver *driver)
{
    if (!driver)
        return;
    monitor_free(driver->monitor);
    stop_listing_pod_events(driver);
    timer_free(driver->timer);
    event_writer_free(driver->writer);
    engine_free(driver->engine);
    free(driver);
}

const struct monitor *driver_monitor(const struct driver *driver)
{
    return driver->monitor;
}

size_t driver_events_backlog(const struct driver *driver)
{
    return event_writer_backlog(driver->writer);
}
