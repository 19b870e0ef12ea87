/* `lbdrift run`: the server, leader election, and starting and stopping the monitor. The sidecar
 * shares a Pod with the controller, so it must not exit on an outside fault. Whatever cannot be
 * opened is tried again. */
#include "run/command.h"

#include "kube/lease.h"
#include "net/server.h"
#include "options/engine_settings.h"
#include "run/driver.h"
#include "run/metrics.h"

#define LEASE_NAME "lbdrift"

enum {
    FIRST_RETRY = 1,
    LONGEST_RETRY = 15,
    PARALLEL_CALLS = 4, /* each connection takes memory, which matters more here than speed */
};

struct runner {
    const struct options *options;
    struct runtime runtime;
    struct server *server;
    struct lease *lease;
    struct engine *opening; /* until it has opened, and the driver owns it */
    struct driver *driver;
    struct timer *retry_timer;
    unsigned failures;
    bool elected, ending;
    double started_at;
    struct log_limiter listen_log, start_log;
};

static bool is_leading(void *user)
{
    const struct runner *runner = user;
    if (!runner->options->leader_elect)
        return true;
    return runner->elected && lease_held(runner->lease);
}

static void render_metrics(const struct runner *runner, bool leading, struct buffer *out)
{
    struct metrics_source source = {
        .cloud_calls = &runner->runtime.cloud_calls,
        .kube_calls = &runner->runtime.kube_calls,
        .monitor = runner->driver ? driver_monitor(runner->driver) : NULL,
        .events_backlog = runner->driver ? driver_events_backlog(runner->driver) : 0,
        .leading = leading,
        .details_interval = runner->options->details_interval,
        .started_at = runner->started_at,
        .now = driver_now(),
    };
    metrics_render(out, &source);
}

static void serve_request(void *user, const char *path, struct response *response)
{
    struct runner *runner = user;
    bool leading = is_leading(runner);
    if (text_is(path, "/metrics")) {
        response->status = 200;
        response->content_type = METRICS_CONTENT_TYPE;
        render_metrics(runner, leading, &response->body);
    } else if (text_is(path, "/healthz")) {
        /* The process is live if its loop can answer. */
        response->status = 200;
        buffer_add(&response->body, "ok\n");
    } else if (text_is(path, "/readyz")) {
        bool ready = leading ? runner->driver && monitor_is_ready(driver_monitor(runner->driver))
                             : runner->lease != NULL;
        response->status = ready ? 200 : 503;
        buffer_add(&response->body, ready ? "ok\n" : "the Services have not been listed yet\n");
    }
}

static void retry(struct runner *runner, struct log_limiter *limiter, const char *what,
                  const struct error *err)
{
    log_failure(limiter, what, err->text, driver_now());
    if (!timer_running(runner->retry_timer))
        timer_start(runner->retry_timer,
                    backoff_delay(++runner->failures, FIRST_RETRY, LONGEST_RETRY));
}

static void stop_monitoring(struct runner *runner)
{
    engine_free(runner->opening);
    driver_free(runner->driver);
    runner->opening = NULL;
    runner->driver = NULL;
}

static void engine_opened(void *user, const struct error *err)
{
    struct runner *runner = user;
    if (err) {
        stop_monitoring(runner);
        retry(runner, &runner->start_log, "cannot start, and will try again", err);
        return;
    }
    runner->start_log = (struct log_limiter){0};
    log_message(LOG_INFO, "the cloud is %s", runner->opening->provider->id);
    runner->driver = driver_start(runner->opening, runner->options, is_leading, runner);
    runner->opening = NULL;
}

static void start_what_is_missing(void *user);

static void leadership_changed(void *user, bool leading)
{
    struct runner *runner = user;
    runner->elected = leading;
    if (runner->ending)
        return;
    log_message(LOG_INFO, leading ? "this replica now leads" : "this replica no longer leads");
    stop_monitoring(runner);
    start_what_is_missing(runner);
}

static void start_what_is_missing(void *user)
{
    struct runner *runner = user;
    struct runtime *runtime = &runner->runtime;
    const struct options *options = runner->options;
    struct error err = {0};
    if (!runner->server) {
        runner->server = server_open(runtime->loop, options->listen, serve_request, runner, &err);
        if (runner->server)
            log_message(LOG_INFO, "serving /metrics on port %d", server_port(runner->server));
        else
            retry(runner, &runner->listen_log, "cannot serve /metrics, and will try again", &err);
    }
    if (!runtime->kube && !runtime_connect(runtime, &err)) {
        retry(runner, &runner->start_log, "cannot start, and will try again", &err);
        return;
    }
    if (options->leader_elect && !runner->lease) {
        const char *namespace = options->leader_elect_namespace;
        runner->lease =
            lease_start(runtime->kube, namespace ? namespace : kube_namespace(runtime->kube),
                        LEASE_NAME, leadership_changed, runner);
    }
    if ((runner->elected || !options->leader_elect) && !runner->opening && !runner->driver)
        runner->opening = engine_open(runtime, engine_opened, runner);
}

static void stop(void *user)
{
    const struct runner *runner = user;
    loop_stop(runner->runtime.loop);
}

static void terminate(void *user)
{
    struct runner *runner = user;
    if (runner->ending)
        return;
    runner->ending = true;
    timer_stop(runner->retry_timer);
    stop_monitoring(runner);
    if (runner->lease)
        lease_release(runner->lease, stop, runner);
    else
        stop(runner);
}

static struct engine_settings settings_for(const struct options *options)
{
    struct engine_settings settings = options_engine_settings(options);
    settings.parallel_calls = PARALLEL_CALLS;
    /* The inventory leaves a part of the rate limit to Services that have just changed. */
    settings.priority = HTTP_ROUTINE;
    /* The alerts apply the grace period, so the comparison must not apply it again. */
    settings.watch_nodes = true;
    settings.grace = 0;
    settings.dns_interval = options->details_interval;
    return settings;
}

enum exit_code command_run(const struct options *options)
{
    struct runner runner = {.options = options, .started_at = driver_now().wall};
    struct engine_settings settings = settings_for(options);
    struct error err = {0};
    bool opened = runtime_open(&runner.runtime, &settings, &err);
    if (opened) {
        log_message(LOG_INFO, "lbdrift %s is starting", LBDRIFT_VERSION);
        runner.retry_timer = timer_new(runner.runtime.loop, start_what_is_missing, &runner);
        loop_on_termination(runner.runtime.loop, terminate, &runner);
        start_what_is_missing(&runner);
        loop_run(runner.runtime.loop);
    } else {
        log_message(LOG_ERROR, "%s", err.text);
    }
    lease_free(runner.lease);
    server_close(runner.server);
    timer_free(runner.retry_timer);
    runtime_close(&runner.runtime);
    return opened ? EXIT_CLEAN : EXIT_TROUBLE;
}
