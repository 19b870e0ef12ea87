/* The side-car. It shares a Pod with the controller, so no fault outside itself ends it: whatever
 * cannot be opened is tried again. */
#include "run/command.h"

#include "kube/lease.h"
#include "lbdrift/clock.h"
#include "net/server.h"
#include "run/metrics.h"

#define LEASE_NAME "lbdrift"

enum { FIRST_RETRY = 1, LONGEST_RETRY = 15 };

struct runner {
    struct runtime runtime;
    struct server *server;
    struct lease *lease;
    struct engine *opening;
    struct monitor *monitor;
    struct timer *retry_timer;
    unsigned failures;
    bool elected, ending;
    double started_at;
    struct complaint port_trouble, start_trouble;
};

static bool is_leading(void *user)
{
    const struct runner *runner = user;
    if (!runner->runtime.options->leader_elect)
        return true;
    return runner->elected && lease_held(runner->lease);
}

static void answer(void *user, const char *path, struct response *response)
{
    struct runner *runner = user;
    bool leading = is_leading(runner);
    if (text_is(path, "/metrics")) {
        response->status = 200;
        response->content_type = METRICS_CONTENT_TYPE;
        metrics_render(&response->body, &(struct metrics_source){&runner->runtime, runner->monitor,
                                                                 leading, runner->started_at});
    } else if (text_is(path, "/healthz")) {
        /* That the loop got here is all that it asks. */
        response->status = 200;
        buffer_add(&response->body, "ok\n");
    } else if (text_is(path, "/readyz")) {
        bool ready =
            leading ? runner->monitor && runner->monitor->has_listed : runner->lease != NULL;
        response->status = ready ? 200 : 503;
        buffer_add(&response->body, ready ? "ok\n" : "the Services have not been listed yet\n");
    }
}

static void retry(struct runner *runner, struct complaint *complaint, const char *what,
                  const struct error *err)
{
    complain(complaint, what, err->text);
    if (!timer_running(runner->retry_timer))
        timer_start(runner->retry_timer,
                    backoff_delay(++runner->failures, FIRST_RETRY, LONGEST_RETRY));
}

static void stand_down(struct runner *runner)
{
    engine_free(runner->opening);
    monitor_free(runner->monitor);
    runner->opening = NULL;
    runner->monitor = NULL;
}

static void engine_opened(void *user, const struct error *err)
{
    struct runner *runner = user;
    if (err) {
        stand_down(runner);
        retry(runner, &runner->start_trouble, "cannot start, and will try again", err);
        return;
    }
    runner->start_trouble.standing = false;
    log_message(LOG_INFO, "the cloud is %s", runner->opening->provider->id);
    runner->monitor = monitor_start(runner->opening, is_leading, runner);
    runner->opening = NULL;
}

static void start_what_is_missing(void *user);

static void lead_changed(void *user, bool leading)
{
    struct runner *runner = user;
    runner->elected = leading;
    if (runner->ending)
        return;
    log_message(LOG_INFO, leading ? "this replica now leads" : "this replica no longer leads");
    stand_down(runner);
    start_what_is_missing(runner);
}

static void start_what_is_missing(void *user)
{
    struct runner *runner = user;
    struct runtime *runtime = &runner->runtime;
    const struct options *options = runtime->options;
    struct error err = {0};
    if (!runner->server) {
        runner->server = server_open(runtime->loop, options->listen, answer, runner, &err);
        if (runner->server)
            log_message(LOG_INFO, "serving /metrics on port %d", server_port(runner->server));
        else
            retry(runner, &runner->port_trouble, "cannot serve /metrics, and will try again", &err);
    }
    if (!runtime->kube && !runtime_connect(runtime, &err)) {
        retry(runner, &runner->start_trouble, "cannot start, and will try again", &err);
        return;
    }
    if (options->leader_elect && !runner->lease) {
        const char *namespace = options->leader_elect_namespace;
        runner->lease =
            lease_start(runtime->kube, namespace ? namespace : kube_namespace(runtime->kube),
                        LEASE_NAME, lead_changed, runner);
    }
    if ((runner->elected || !options->leader_elect) && !runner->opening && !runner->monitor)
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
    stand_down(runner);
    if (runner->lease)
        lease_release(runner->lease, stop, runner);
    else
        stop(runner);
}

enum exit_code command_run(const struct options *options)
{
    struct runner runner = {.started_at = clock_wall()};
    struct error err = {0};
    bool opened = runtime_open(&runner.runtime, options, &err);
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
