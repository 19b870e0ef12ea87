/* `check` and `explain`. They remember nothing between runs, so a grace period counts from when the
 * Service last changed. */
#include "check/command.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "check/session.h"
#include "drift/advice.h"
#include "drift/traffic.h"
#include "intent/source.h"
#include "lbdrift/clock.h"
#include "lbdrift/ranges.h"
#include "options/engine_settings.h"
#include "report/report.h"

enum {
    PARALLEL_CALLS = 12,
    FIRST_WAIT = 2,
    LONGEST_WAIT = 15,
    MOST_LOGGED_FINDINGS = 10,
    LONGEST_LOGGED_VALUE = 80,
    LIST_LIFETIME = 2, /* seconds; no controller acts on a change faster than this */
};

/* The latest assessment of a Service, kept after its batch has been freed. */
struct result {
    struct assessment assessment;
    unsigned unread; /* as in `struct declared` */
    bool is_reported;
    bool may_converge;  /* it differs, or a write to its load balancer is under way */
    double changed_at;  /* of the Service, or of the source of an annotation that it lost */
    double items_since; /* when a target or rule went wrong, or 0 */
    /* Objects and targets are not read at one instant, so a Pod that left in between would look
     * like an old fault. */
    bool needs_second_read;
};

/* All zero is empty. */
struct results {
    struct arena *arena;
    struct map by_uid;
};

struct checker {
    const struct options *options;
    struct session session;
    struct arena *arena;
    struct results results;
    struct orphans orphans, accepted_orphans;
    /* Wall time. No grace period starts later than this, even if the server's clock is ahead. */
    double began_at;
    bool is_rereading;
};

static struct strings copy_strings(struct arena *arena, struct strings list)
{
    struct strings copy = {0};
    for (unsigned i = 0; i < list.count; i++)
        strings_add(arena, &copy, arena_strdup(arena, list.items[i]));
    return copy;
}

static struct finding copy_finding(struct arena *arena, struct finding finding)
{
    finding.expected = arena_strdup(arena, finding.expected);
    finding.actual = arena_strdup(arena, finding.actual);
    finding.cause = arena_strdup(arena, finding.cause);
    finding.advice = advice_copy(arena, finding.advice);
    finding.items = wrong_items_copy(arena, finding.items);
    finding.shared_by = arena_strdup(arena, finding.shared_by);
    finding.source = arena_strdup(arena, finding.source);
    finding.actual_in_sentence = arena_strdup(arena, finding.actual_in_sentence);
    return finding;
}

static struct accepted copy_accepted(struct arena *arena, struct accepted accepted)
{
    accepted.check = arena_strdup(arena, accepted.check);
    if (accepted.finding) {
        struct finding *finding = ARENA_NEW(arena, struct finding);
        *finding = copy_finding(arena, *accepted.finding);
        accepted.finding = finding;
    }
    return accepted;
}

static struct assessment copy_assessment(struct arena *arena, const struct assessment *original)
{
    struct assessment copy = *original;
    copy.namespace = arena_strdup(arena, original->namespace);
    copy.name = arena_strdup(arena, original->name);
    copy.reason = arena_strdup(arena, original->reason);
    copy.type = arena_strdup(arena, original->type);
    copy.denied = copy_strings(arena, original->denied);
    copy.resources = copy_strings(arena, original->resources);
    copy.hints = copy_strings(arena, original->hints);
    copy.accepted = (struct accepted_list){0};
    for (unsigned i = 0; i < original->accepted.count; i++)
        *LIST_PUSH(arena, &copy.accepted) = copy_accepted(arena, original->accepted.items[i]);
    copy.findings = (struct findings){0};
    for (unsigned i = 0; i < original->findings.count; i++)
        *LIST_PUSH(arena, &copy.findings) = copy_finding(arena, original->findings.items[i]);
    return copy;
}

static void results_put(struct results *results, const struct evaluation *evaluation,
                        double items_since)
{
    if (!results->arena)
        results->arena = arena_new();
    struct result *result = ARENA_NEW(results->arena, struct result);
    result->assessment = copy_assessment(results->arena, &evaluation->assessment);
    result->is_reported =
        evaluation_is_reported(evaluation) || evaluation->comparison->have.failure;
    enum state state = evaluation->assessment.state;
    result->may_converge =
        state == STATE_DRIFTED || (state == STATE_UNKNOWN && evaluation->comparison->have.updating);
    result->changed_at = fmax(evaluation->evidence.changed_at, evaluation->declared.changed_at);
    result->items_since = items_since;
    result->unread = evaluation->declared.unread;
    const struct result *earlier = map_get(&results->by_uid, evaluation->service->uid);
    result->needs_second_read = items_since > 0 && !(earlier && earlier->items_since > 0);
    map_put(&results->by_uid, arena_strdup(results->arena, evaluation->service->uid), result);
}

static const struct result *results_get(const struct results *results,
                                        const struct service *service)
{
    return map_get(&results->by_uid, service->uid);
}

static int by_name(const void *left, const void *right)
{
    const struct assessment *a = left, *b = right;
    int order = strcmp(a->namespace, b->namespace);
    return order ? order : strcmp(a->name, b->name);
}

/* The assessments of those `services` that are reported, by namespace and name. */
static struct assessments results_list(const struct results *results, struct arena *arena,
                                       struct services services)
{
    struct assessments list = {.capacity = services.count};
    list.items = arena_alloc(arena, services.count * sizeof *list.items);
    for (unsigned i = 0; i < services.count; i++) {
        const struct result *result = results_get(results, services.items[i]);
        if (result && result->is_reported)
            list.items[list.count++] = result->assessment;
    }
    qsort(list.items, list.count, sizeof *list.items, by_name);
    return list;
}

static void results_free(struct results *results)
{
    map_free(&results->by_uid);
    arena_free(results->arena);
}

/* Whether the Service's grace period began after this check did. Such a Service is reported as
 * pending, because waiting for every new change might never end. */
static bool changed_during_check(const struct checker *checker, const struct evaluation *evaluation)
{
    double grace = checker->options->grace;
    const struct result *earlier = results_get(&checker->results, evaluation->service);
    return checker->is_rereading && grace > 0 &&
           (!earlier || earlier->changed_at + grace < checker->began_at) &&
           evaluation->evidence.changed_at + grace > clock_wall();
}

static struct wrong_items earlier_items(const struct result *earlier, enum check check)
{
    for (unsigned i = 0; earlier && i < earlier->assessment.findings.count; i++)
        if (earlier->assessment.findings.items[i].check == check)
            return earlier->assessment.findings.items[i].items;
    return (struct wrong_items){0};
}

/* A target or rule must stay wrong for the grace period, by its objects' own times or through this
 * check's reads. One that went wrong during the check is not waited for, as on a busy Service that
 * might never end. Returns when the latest of the findings that remain began. */
static double apply_item_grace(const struct checker *checker, struct evaluation *evaluation)
{
    const struct result *earlier = results_get(&checker->results, evaluation->service);
    struct assessment *assessment = &evaluation->assessment;
    double now = earlier ? clock_wall() : checker->began_at, latest = 0;
    unsigned kept = 0;
    for (unsigned i = 0; i < assessment->findings.count; i++) {
        struct finding finding = assessment->findings.items[i];
        /* Only an item that two reads show may go by its objects' times. */
        for (unsigned j = 0; earlier && earlier->items_since > 0 && j < finding.items.count; j++)
            finding.items.items[j].since = 0;
        wrong_items_date(finding.items, earlier_items(earlier, finding.check), now);
        double since = finding.items.count ? wrong_items_since(finding.items) : 0;
        if (since > checker->began_at && since + checker->options->grace > now)
            continue;
        latest = fmax(latest, since);
        assessment->findings.items[kept++] = finding;
    }
    if (!kept && assessment->findings.count) {
        assessment->state = STATE_PENDING;
        assessment->reason =
            "its targets keep changing, and none has stayed wrong for the grace period";
    }
    assessment->findings.count = kept;
    return latest;
}

static void keep_result(void *user, struct arena *arena, const struct evaluation *evaluation)
{
    struct checker *checker = user;
    struct evaluation kept = *evaluation;
    (void)arena;
    double items_since = apply_item_grace(checker, &kept);
    if (kept.assessment.state == STATE_DRIFTED && changed_during_check(checker, evaluation)) {
        kept.assessment.state = STATE_PENDING;
        kept.assessment.reason = "it changed while this check ran, and is within its grace period";
        kept.assessment.findings.count = 0;
    }
    results_put(&checker->results, &kept, items_since);
}

static double grace_left(const struct checker *checker, double changed_at)
{
    return fmin(changed_at, checker->began_at) + checker->options->grace - clock_wall();
}

/* The Services that differ and are still within their grace period. */
struct waiting {
    struct map uids;
    const char *example; /* the name of one of them; NULL if all need only a second read */
    bool about_items;    /* the example has not changed; one of its targets or rules is wrong */
    bool orphans;        /* an orphan may belong to one of them */
    double longest;
};

static void read_again(struct checker *checker, struct waiting *waiting,
                       const struct service *service)
{
    char *uid = arena_strdup(checker->arena, service->uid);
    map_put(&waiting->uids, uid, uid);
}

static void wait_for(struct checker *checker, struct waiting *waiting,
                     const struct service *service, double left)
{
    read_again(checker, waiting, service);
    waiting->example = service_key(checker->arena, service);
    waiting->about_items = false;
    waiting->longest = fmax(waiting->longest, left);
}

/* A Service that still had grace left when the last read began must be read again. */
static struct waiting find_waiting(struct checker *checker, double read_began_at)
{
    const struct service_store *service_store = checker->session.engine->service_store;
    struct waiting waiting = {0};
    if (checker->session.engine->inventory_error.kind != ERROR_NONE || checker->options->grace <= 0)
        return waiting;
    double read_took = clock_wall() - read_began_at;
    struct arena *lists = arena_new();
    struct services services = service_store_in_scope(service_store, lists);
    for (unsigned i = 0; i < services.count; i++) {
        const struct result *result = results_get(&checker->results, services.items[i]);
        if (!result || !result->is_reported || !result->may_converge)
            continue;
        double left = grace_left(checker, fmax(result->changed_at, result->items_since));
        if (left + read_took > 0) {
            wait_for(checker, &waiting, services.items[i], left);
            waiting.about_items = result->items_since > result->changed_at;
        } else if (result->needs_second_read) {
            read_again(checker, &waiting, services.items[i]);
        }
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

static bool needs_evaluation(const struct checker *checker, const struct service *service)
{
    const struct result *result = results_get(&checker->results, service);
    return !result || (result->may_converge &&
                       fmax(service->changed_at, service->deleted_at) > result->changed_at);
}

/* Evaluates new Services, those that differed and have changed since, and those in `again`. */
static void evaluate_due(struct checker *checker, const struct map *again, bool live)
{
    struct arena *lists = arena_new();
    struct services all = service_store_in_scope(checker->session.engine->service_store, lists),
                    due = {0};
    for (unsigned i = 0; i < all.count; i++)
        if (needs_evaluation(checker, all.items[i]) || map_get(again, all.items[i]->uid))
            *LIST_PUSH(lists, &due) = all.items[i];
    session_evaluate(&checker->session, due, live, keep_result, checker);
    arena_free(lists);
}

/* The Services are listed before and after the inventory, and a resource must be an orphan by both
 * lists. A Service created or deleted in between would otherwise seem to have left one. */
static bool find_orphans(struct checker *checker, bool logs_failure)
{
    struct engine *engine = checker->session.engine;
    struct orphans before = {0}, after = {0};
    struct error err = {0};
    checker->orphans = checker->accepted_orphans = (struct orphans){0};
    if (!engine_find_orphans(engine, checker->arena, &before, &err) && err.kind && logs_failure)
        log_message(LOG_WARNING, "not looking for orphans: %s", err.text);
    if (!before.count)
        return true;
    if (!session_list_services(&checker->session))
        return false;
    engine_find_orphans(engine, checker->arena, &after, &err);
    struct map earlier = {0};
    for (unsigned i = 0; i < before.count; i++)
        map_put(&earlier, before.items[i].id, &before.items[i]);
    for (unsigned i = 0; i < after.count; i++) {
        struct orphans *list =
            after.items[i].accepted ? &checker->accepted_orphans : &checker->orphans;
        if (map_get(&earlier, after.items[i].id))
            *LIST_PUSH(checker->arena, list) = after.items[i];
    }
    map_free(&earlier);
    return true;
}

/* The worst findings so far, so that nobody waits in an incident for what is already known. */
static void log_known(struct checker *checker, const struct waiting *waiting)
{
    struct arena *arena = arena_new();
    struct services services =
        service_store_in_scope(checker->session.engine->service_store, arena);
    unsigned count = 0;
    for (int severity = SEVERITY_CRITICAL; severity >= SEVERITY_WARNING; severity--) {
        for (unsigned i = 0; i < services.count; i++) {
            const struct result *result = results_get(&checker->results, services.items[i]);
            for (unsigned j = 0;
                 result && result->is_reported && j < result->assessment.findings.count; j++) {
                const struct finding *finding = &result->assessment.findings.items[j];
                if ((int)finding->severity != severity || count++ >= MOST_LOGGED_FINDINGS)
                    continue;
                log_message(LOG_INFO, "%s: %s: %s (%s): expected %s, got %s",
                            map_get(&waiting->uids, services.items[i]->uid) ? "not yet certain"
                                                                            : "found",
                            service_key(arena, services.items[i]), check_id(finding->check),
                            severity_name(finding->severity),
                            text_printable(arena, finding->expected, LONGEST_LOGGED_VALUE),
                            text_printable(arena, finding->actual, LONGEST_LOGGED_VALUE));
            }
        }
    }
    if (count > MOST_LOGGED_FINDINGS)
        log_message(LOG_INFO, "and %u more so far", count - MOST_LOGGED_FINDINGS);
    arena_free(arena);
}

static void log_waiting(struct checker *checker, const struct waiting *waiting)
{
    size_t others = waiting->uids.count - 1;
    const char *why = others ? "changed within the grace period and differ from the cloud"
                             : "changed within the grace period and differs from the cloud";
    if (waiting->about_items)
        why = "may be in the middle of a rollout or a change of Nodes";
    log_known(checker, waiting);
    log_message(LOG_INFO, "%s%s %s; waiting up to %s for the controller (--grace 0s does not wait)",
                waiting->example,
                others ? arena_printf(checker->arena, " and %zu more", others) : "", why,
                duration_format(checker->arena, fmax(waiting->longest, 1)));
}

static bool reread(struct checker *checker, const struct waiting *waiting)
{
    if (!session_list_services(&checker->session))
        return false;
    checker->is_rereading = true;
    if (waiting->orphans)
        session_take_inventory(&checker->session);
    evaluate_due(checker, &waiting->uids, true);
    return !waiting->orphans || find_orphans(checker, false);
}

/* During a long check, the controller may have applied a change that was made after the Services
 * were listed. That would look like drift. */
static bool list_may_be_stale(const struct checker *checker)
{
    if (checker->session.engine->inventory_error.kind != ERROR_NONE ||
        clock_wall() - checker->began_at < LIST_LIFETIME)
        return false;
    struct arena *lists = arena_new();
    struct services all = service_store_in_scope(checker->session.engine->service_store, lists);
    bool differs = false;
    for (unsigned i = 0; i < all.count && !differs; i++) {
        const struct result *result = results_get(&checker->results, all.items[i]);
        differs = result && result->may_converge;
    }
    arena_free(lists);
    return differs;
}

static bool collect_results(struct checker *checker)
{
    double read_began_at = clock_wall();
    session_take_inventory(&checker->session);
    session_look_up_names(&checker->session);
    evaluate_due(checker, &(struct map){0}, false);
    bool listed = find_orphans(checker, true), settled = false;
    if (listed && list_may_be_stale(checker))
        listed = reread(checker, &(struct waiting){0});
    for (unsigned attempt = 0; listed && !settled; attempt++) {
        struct waiting waiting = find_waiting(checker, read_began_at);
        settled = !waiting.uids.count;
        if (waiting.example && attempt == 0)
            log_waiting(checker, &waiting);
        if (!settled) {
            double pause = fmin(FIRST_WAIT * (attempt + 1), LONGEST_WAIT);
            session_wait(&checker->session, fmin(pause, waiting.longest));
            read_began_at = clock_wall();
            listed = reread(checker, &waiting);
        }
        map_free(&waiting.uids);
    }
    return listed;
}

static enum exit_code exit_code_for(const struct assessment *assessment, enum severity fail_on)
{
    if (assessment->state == STATE_UNKNOWN)
        return EXIT_TROUBLE;
    /* The worst finding is the first. */
    bool fails = assessment->findings.count && assessment->findings.items[0].severity >= fail_on;
    return fails ? EXIT_FINDINGS : EXIT_CLEAN;
}

static const char *describe_unread(struct checker *checker)
{
    struct arena *arena = checker->arena;
    struct services services =
        service_store_in_scope(checker->session.engine->service_store, arena);
    struct strings parts = {0};
    for (const struct intent_source *const *source = intent_sources; *source; source++) {
        unsigned count = 0, bit = intent_source_bit((*source)->name);
        for (unsigned i = 0; i < services.count; i++) {
            const struct result *result = results_get(&checker->results, services.items[i]);
            count += result && result->is_reported && (result->unread & bit);
        }
        if (count)
            strings_add(arena, &parts,
                        arena_printf(arena, "%s for %u (%s)", (*source)->name, count,
                                     checker->options->intent_sources & bit
                                         ? (*source)->how_to_read
                                         : "add it to --intent"));
    }
    if (!parts.count)
        return NULL;
    return arena_printf(
        arena, "Load balancers may have lost annotations in sources that were not read: %s.",
        strings_join(arena, parts, "; "));
}

static enum exit_code print_report(struct checker *checker)
{
    const struct engine *engine = checker->session.engine;
    const struct options *options = checker->options;
    struct report report = {
        .scope = {kube_context(engine->runtime->kube), engine->provider->id,
                  session_locate(&checker->session, checker->arena), checker->began_at},
        .services = results_list(&checker->results, checker->arena,
                                 service_store_in_scope(engine->service_store, checker->arena)),
        .orphans = checker->orphans,
        .accepted_orphans = checker->accepted_orphans,
        .namespace = runtime_namespace(engine->runtime),
        .explain_flags = options->explain_flags,
        .unread = describe_unread(checker),
        .wide = options->output == OUTPUT_WIDE,
    };
    if (report.namespace && !service_store_all(engine->service_store, checker->arena).count)
        report.namespace_is_absent =
            session_namespace_is_absent(&checker->session, report.namespace);
    if (report.namespace_is_absent && options->output == OUTPUT_JSON)
        log_message(LOG_WARNING, "there is no namespace %s", report.namespace);
    (checker->options->output == OUTPUT_JSON ? report_print_json : report_print_table)(stdout,
                                                                                       &report);

    const char *failure = engine->inventory_error.kind ? engine->inventory_error.text : NULL;
    enum severity fail_on = options->fail_on;
    enum exit_code code =
        report.orphans.count && fail_on == SEVERITY_WARNING ? EXIT_FINDINGS : EXIT_CLEAN;
    for (unsigned i = 0; i < report.services.count; i++) {
        const struct assessment *assessment = &report.services.items[i];
        if (exit_code_for(assessment, fail_on) == EXIT_FINDINGS)
            code = EXIT_FINDINGS;
        if (exit_code_for(assessment, fail_on) == EXIT_TROUBLE && !failure)
            failure = assessment->reason;
    }
    if (!failure)
        return code;
    fflush(stdout);
    log_message(LOG_ERROR, "%s", failure);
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
                                      evaluation->declared, evaluation->service};
    if (!evaluation_is_reported(evaluation) && !evaluation->comparison->have.failure) {
        explanation.assessment.findings.count = 0;
        explanation.assessment.state = STATE_IGNORED;
        explanation.assessment.reason =
            "it has no load balancer, and its annotations are leftovers";
    }
    explanation.wide = explainer->options->output == OUTPUT_WIDE;
    explanation.path = assess_path(arena, evidence, &explanation.assessment);
    double age = fmax(evidence->now - evidence->changed_at, 0);
    if (explanation.assessment.findings.count && age < explainer->options->grace)
        strings_add(arena, &explanation.assessment.hints,
                    arena_printf(arena,
                                 "the Service changed %s ago, so the controller may still be "
                                 "catching up",
                                 duration_format(arena, age)));
    (explainer->options->output == OUTPUT_JSON ? explanation_print_json
                                               : explanation_print)(stdout, &explanation);
    explainer->code = exit_code_for(&explanation.assessment, SEVERITY_WARNING);
    fflush(stdout);
    if (explainer->code == EXIT_TROUBLE)
        log_message(LOG_ERROR, "%s", explanation.assessment.reason);
}

static enum exit_code explain(struct checker *checker, struct services services)
{
    struct explainer explainer = {checker->options, EXIT_TROUBLE};
    session_take_inventory(&checker->session);
    session_look_up_names(&checker->session);
    session_evaluate(&checker->session, services, false, print_explanation, &explainer);
    return explainer.code;
}

static bool require_named_service(struct checker *checker, struct services in_scope)
{
    const struct options *options = checker->options;
    const char *namespace = runtime_namespace(&checker->session.runtime);
    if (!options->name || in_scope.count)
        return true;
    if (!service_store_find(checker->session.engine->service_store, namespace, options->name))
        return error_set(&checker->session.err, ERROR_NOT_FOUND,
                         "there is no Service %s in the namespace %s", options->name, namespace);
    if (options->command == COMMAND_CHECK)
        return true;
    return error_set(&checker->session.err, ERROR_INVALID,
                     "the Service %s/%s asks for no load balancer", namespace, options->name);
}

/* Takes a host name as DNS tools and alerts write it, too. */
static bool has_address(struct arena *arena, const struct service *service, const char *address)
{
    if (text_starts_nocase(address, "dualstack."))
        address += strlen("dualstack.");
    address = address_canonical(
        arena, arena_strndup(arena, address, strlen(address) - text_ends(address, ".")));
    for (unsigned i = 0; i < service->addresses.count; i++)
        if (text_is_nocase(address_canonical(arena, service->addresses.items[i]), address))
            return true;
    return false;
}

/* Narrows `in_scope` to the one Service that has the address. */
static bool find_by_address(struct checker *checker, struct services *in_scope)
{
    struct arena *arena = checker->arena;
    const char *address = checker->options->address;
    struct services found = {0};
    struct strings names = {0};
    for (unsigned i = 0; i < in_scope->count; i++) {
        if (!has_address(arena, in_scope->items[i], address))
            continue;
        *LIST_PUSH(arena, &found) = in_scope->items[i];
        strings_add(arena, &names, service_key(arena, in_scope->items[i]));
    }
    *in_scope = found;
    strings_sort(&names);
    if (found.count > 1)
        return error_set(&checker->session.err, ERROR_INVALID,
                         "%u Services share %s; name one of them: %s", found.count,
                         text_quote(arena, address), strings_join(arena, names, ", "));
    return found.count ||
           error_set(&checker->session.err, ERROR_NOT_FOUND,
                     "no Service%s has %s in its status. If that has a host name, give the host "
                     "name; if the Service is gone, lbdrift check -A lists what it left behind",
                     checker->options->namespace ? " of that namespace" : "",
                     text_quote(arena, address));
}

static struct engine_settings settings_for(const struct options *options)
{
    struct engine_settings settings = options_engine_settings(options);
    settings.parallel_calls = PARALLEL_CALLS;
    /* Nothing else in this process needs a part of the rate limit. */
    settings.priority = HTTP_URGENT;
    settings.may_list_other_namespaces = true;
    settings.keep_all_declared = options->command == COMMAND_EXPLAIN;
    settings.grace = options->grace;
    settings.names_cluster_in_commands = true;
    return settings;
}

/* Returns false on an error, which is in `checker->session.err`. */
static bool execute(struct checker *checker, enum exit_code *code)
{
    const struct options *options = checker->options;
    struct engine_settings settings = settings_for(options);
    if (!session_open(&checker->session, &settings) || !session_list_services(&checker->session))
        return false;
    checker->began_at = clock_wall();
    struct services in_scope =
        service_store_in_scope(checker->session.engine->service_store, checker->arena);
    if (!require_named_service(checker, in_scope) ||
        (options->address && !find_by_address(checker, &in_scope)))
        return false;
    if (options->command == COMMAND_EXPLAIN)
        *code = explain(checker, in_scope);
    else if (collect_results(checker))
        *code = print_report(checker);
    else
        return false;
    return true;
}

enum exit_code command_check(const struct options *options)
{
    struct checker checker = {.options = options, .arena = arena_new()};
    enum exit_code code = EXIT_TROUBLE;
    if (!execute(&checker, &code))
        log_message(LOG_ERROR, "%s", checker.session.err.text);
    results_free(&checker.results);
    session_close(&checker.session);
    arena_free(checker.arena);
    return code;
}
