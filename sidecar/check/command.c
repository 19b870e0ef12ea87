/* One pass. It has no memory, so it grants the grace by when each Service last changed. */
#include "check/command.h"

#include <math.h>

#include "check/pass.h"
#include "check/results.h"
#include "lbdrift/clock.h"

enum {
    FIRST_WAIT = 2,
    LONGEST_WAIT = 15,
    LIST_LIFETIME = 2, /* no controller has acted on a change that is younger */
};

struct checker {
    struct pass pass;
    struct arena *arena;
    struct results results;
    struct orphans orphans;
    double began_at; /* wall time: no grace runs from later, whatever the server's clock says */
    bool is_looking_again;
};

/* Whether its grace period began after the pass did. Waiting for those might never end. */
static bool is_latecomer(const struct checker *checker, const struct evaluation *evaluation)
{
    double grace = checker->pass.runtime.options->grace;
    const struct result *earlier = results_get(&checker->results, evaluation->service);
    return checker->is_looking_again && grace > 0 &&
           (!earlier || earlier->changed_at + grace < checker->began_at) &&
           evaluation->evidence.changed_at + grace > clock_wall();
}

static void keep_result(void *user, struct arena *arena, const struct evaluation *evaluation)
{
    struct checker *checker = user;
    struct evaluation kept = *evaluation;
    (void)arena;
    if (kept.assessment.state == STATE_DRIFTED && is_latecomer(checker, evaluation)) {
        kept.assessment.state = STATE_PENDING;
        kept.assessment.reason = "it changed while this check ran, and is within its grace period";
        kept.assessment.findings.count = 0;
    }
    results_put(&checker->results, &kept);
}

static double grace_left(const struct checker *checker, double changed_at)
{
    return fmin(changed_at, checker->began_at) + checker->pass.runtime.options->grace -
           clock_wall();
}

/* Who is still within the grace period. */
struct waiting {
    struct map uids;
    const char *example; /* one of their names */
    bool orphans;
    double longest;
};

static void wait_for(struct checker *checker, struct waiting *waiting,
                     const struct service *service, double left)
{
    char *uid = arena_strdup(checker->arena, service->uid);
    map_put(&waiting->uids, uid, uid);
    waiting->example = arena_printf(checker->arena, "%s/%s", service->namespace, service->name);
    waiting->longest = fmax(waiting->longest, left);
}

/* `read_began` ago, a Service may still have had grace: then that read was not its last. */
static struct waiting find_waiting(struct checker *checker, double read_began)
{
    const struct service_store *service_store = checker->pass.engine->service_store;
    struct waiting waiting = {0};
    if (checker->pass.engine->inventory_error.kind != ERROR_NONE ||
        checker->pass.runtime.options->grace <= 0)
        return waiting;
    double read_took = clock_wall() - read_began;
    struct arena *lists = arena_new();
    struct services services = service_store_in_scope(service_store, lists);
    for (unsigned i = 0; i < services.count; i++) {
        const struct result *result = results_get(&checker->results, services.items[i]);
        if (!result || !result->counts || !result->may_settle)
            continue;
        double left = grace_left(checker, result->changed_at);
        if (left + read_took > 0)
            wait_for(checker, &waiting, services.items[i], left);
    }
    arena_free(lists);
    /* A Service that has just become a ClusterIP still has its load balancer. */
    for (unsigned i = 0; i < checker->orphans.count; i++) {
        const struct orphan *orphan = &checker->orphans.items[i];
        const struct service *service =
            service_store_find(service_store, orphan->namespace, orphan->service);
        if (service && grace_left(checker, service->changed_at) + read_took > 0) {
            wait_for(checker, &waiting, service, grace_left(checker, service->changed_at));
            waiting.orphans = true;
        }
    }
    return waiting;
}

static bool lacks_result(const struct checker *checker, const struct service *service)
{
    const struct result *result = results_get(&checker->results, service);
    return !result || (result->may_settle &&
                       fmax(service->changed_at, service->deleted_at) > result->changed_at);
}

/* Reads the Services that are new, or differed and have changed since, and those in `again`. */
static void inspect(struct checker *checker, const struct map *again, bool live)
{
    struct arena *lists = arena_new();
    struct services all = service_store_in_scope(checker->pass.engine->service_store, lists),
                    due = {0};
    for (unsigned i = 0; i < all.count; i++)
        if (lacks_result(checker, all.items[i]) || map_get(again, all.items[i]->uid))
            *LIST_PUSH(lists, &due) = all.items[i];
    pass_inspect(&checker->pass, due, live, keep_result, checker);
    arena_free(lists);
}

/* The Services are listed before the inventory and after it, as one that came or went in between
 * would look as if it had left an orphan. */
static bool find_orphans(struct checker *checker, bool says_why_not)
{
    struct engine *engine = checker->pass.engine;
    struct orphans before = {0}, after = {0};
    struct error err = {0};
    checker->orphans = (struct orphans){0};
    if (!engine_find_orphans(engine, checker->arena, &before, &err) && err.kind && says_why_not)
        log_message(LOG_WARNING, "not looking for orphans: %s", err.text);
    if (!before.count)
        return true;
    if (!pass_list_services(&checker->pass))
        return false;
    engine_find_orphans(engine, checker->arena, &after, &err);
    struct map earlier = {0};
    for (unsigned i = 0; i < before.count; i++)
        map_put(&earlier, before.items[i].id, &before.items[i]);
    for (unsigned i = 0; i < after.count; i++)
        if (map_get(&earlier, after.items[i].id))
            *LIST_PUSH(checker->arena, &checker->orphans) = after.items[i];
    map_free(&earlier);
    return true;
}

static void say_waiting(struct checker *checker, const struct waiting *waiting)
{
    size_t others = waiting->uids.count - 1;
    log_message(
        LOG_INFO,
        "%s%s changed within the grace period and %s from the cloud; waiting up to %s for "
        "the controller (--grace 0s does not wait)",
        waiting->example, others ? arena_printf(checker->arena, " and %zu more", others) : "",
        others ? "differ" : "differs", duration_format(checker->arena, fmax(waiting->longest, 1)));
}

static bool look_again(struct checker *checker, const struct waiting *waiting)
{
    if (!pass_list_services(&checker->pass))
        return false;
    checker->is_looking_again = true;
    if (waiting->orphans)
        pass_take_stock(&checker->pass);
    inspect(checker, &waiting->uids, true);
    return !waiting->orphans || find_orphans(checker, false);
}

/* In a long pass, the cloud may have followed a change that came after the Services were listed. */
static bool may_have_moved_on(const struct checker *checker)
{
    if (checker->pass.engine->inventory_error.kind != ERROR_NONE ||
        clock_wall() - checker->began_at < LIST_LIFETIME)
        return false;
    struct arena *lists = arena_new();
    struct services all = service_store_in_scope(checker->pass.engine->service_store, lists);
    bool differs = false;
    for (unsigned i = 0; i < all.count && !differs; i++) {
        const struct result *result = results_get(&checker->results, all.items[i]);
        differs = result && result->may_settle;
    }
    arena_free(lists);
    return differs;
}

static bool gather(struct checker *checker)
{
    double read_began = clock_wall();
    pass_take_stock(&checker->pass);
    inspect(checker, &(struct map){0}, false);
    bool listed = find_orphans(checker, true), settled = false;
    if (listed && may_have_moved_on(checker))
        listed = look_again(checker, &(struct waiting){0});
    for (unsigned round = 0; listed && !settled; round++) {
        struct waiting waiting = find_waiting(checker, read_began);
        settled = !waiting.uids.count;
        if (!settled && round == 0)
            say_waiting(checker, &waiting);
        if (!settled) {
            double pause = fmin(FIRST_WAIT * (round + 1), LONGEST_WAIT);
            pass_wait(&checker->pass, fmin(pause, waiting.longest));
            read_began = clock_wall();
            listed = look_again(checker, &waiting);
        }
        map_free(&waiting.uids);
    }
    return listed;
}

static enum exit_code exit_code_for(const struct assessment *assessment)
{
    if (assessment->state == STATE_UNKNOWN)
        return EXIT_TROUBLE;
    return assessment->state == STATE_DRIFTED ? EXIT_FINDINGS : EXIT_CLEAN;
}

static enum exit_code print_report(struct checker *checker)
{
    const struct engine *engine = checker->pass.engine;
    struct report report = {
        .services = results_list(&checker->results, checker->arena,
                                 service_store_in_scope(engine->service_store, checker->arena)),
        .orphans = checker->orphans,
        .namespace = runtime_namespace(engine->runtime),
    };
    (engine->runtime->options->json ? report_print_json : report_print_table)(stdout, &report);

    const char *trouble = engine->inventory_error.kind ? engine->inventory_error.text : NULL;
    enum exit_code code = report.orphans.count ? EXIT_FINDINGS : EXIT_CLEAN;
    for (unsigned i = 0; i < report.services.count; i++) {
        const struct assessment *assessment = &report.services.items[i];
        if (exit_code_for(assessment) == EXIT_FINDINGS)
            code = EXIT_FINDINGS;
        if (exit_code_for(assessment) == EXIT_TROUBLE && !trouble)
            trouble = assessment->reason;
    }
    if (!trouble)
        return code;
    fflush(stdout);
    log_message(LOG_ERROR, "%s", trouble);
    return EXIT_TROUBLE;
}

struct explainer {
    const struct options *options;
    enum exit_code code;
};

static void print_explanation(void *user, struct arena *arena, const struct evaluation *evaluation)
{
    struct explainer *explainer = user;
    const struct evidence *evidence = &evaluation->evidence;
    struct explanation explanation = {evaluation->assessment, assess_rows(arena, evidence),
                                      evaluation->comparison->want.hints, evaluation->declared,
                                      evaluation->service};
    if (!evaluation_counts(evaluation) && !evaluation->comparison->have.failure) {
        explanation.assessment.findings.count = 0;
        explanation.assessment.state = STATE_IGNORED;
        explanation.assessment.reason =
            "it has no load balancer, and its annotations are leftovers";
    }
    double age = fmax(evidence->now - evidence->changed_at, 0);
    if (explanation.assessment.findings.count && age < explainer->options->grace)
        strings_add(arena, &explanation.hints,
                    arena_printf(arena,
                                 "the Service changed %s ago, so the controller may still be "
                                 "catching up",
                                 duration_format(arena, age)));
    (explainer->options->json ? explanation_print_json : explanation_print)(stdout, &explanation);
    explainer->code = exit_code_for(&explanation.assessment);
    fflush(stdout);
    if (explainer->code == EXIT_TROUBLE)
        log_message(LOG_ERROR, "%s", explanation.assessment.reason);
}

static enum exit_code explain(struct checker *checker, struct services services)
{
    struct explainer explainer = {checker->pass.runtime.options, EXIT_TROUBLE};
    pass_take_stock(&checker->pass);
    pass_inspect(&checker->pass, services, false, print_explanation, &explainer);
    return explainer.code;
}

static bool find_named(struct checker *checker, struct services in_scope)
{
    const struct options *options = checker->pass.runtime.options;
    const char *namespace = runtime_namespace(&checker->pass.runtime);
    if (!options->name || in_scope.count)
        return true;
    if (!service_store_find(checker->pass.engine->service_store, namespace, options->name))
        return error_set(&checker->pass.err, ERROR_NOT_FOUND,
                         "there is no Service %s in the namespace %s", options->name, namespace);
    if (options->command == COMMAND_CHECK)
        return true;
    return error_set(&checker->pass.err, ERROR_INVALID,
                     "the Service %s/%s asks for no load balancer", namespace, options->name);
}

/* False on an error, which is in the pass. */
static bool carry_out(struct checker *checker, const struct options *options, enum exit_code *code)
{
    if (!pass_open(&checker->pass, options) || !pass_list_services(&checker->pass))
        return false;
    checker->began_at = clock_wall();
    struct services in_scope =
        service_store_in_scope(checker->pass.engine->service_store, checker->arena);
    if (!find_named(checker, in_scope))
        return false;
    if (options->command == COMMAND_EXPLAIN)
        *code = explain(checker, in_scope);
    else if (gather(checker))
        *code = print_report(checker);
    else
        return false;
    return true;
}

enum exit_code command_check(const struct options *options)
{
    struct checker checker = {.arena = arena_new()};
    enum exit_code code = EXIT_TROUBLE;
    if (!carry_out(&checker, options, &code))
        log_message(LOG_ERROR, "%s", checker.pass.err.text);
    results_free(&checker.results);
    pass_close(&checker.pass);
    arena_free(checker.arena);
    return code;
}
