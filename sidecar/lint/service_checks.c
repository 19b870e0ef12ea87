#include "lint/service_checks.h"

#include <string.h>

#include "drift/advice.h"
#include "drift/risks.h"
#include "model/annotations.h"

/* The Services of one Helm release. */
struct release {
    const struct lint_object *holder; /* has no load balancer, and asks for a private address */
    struct pair request;
    controller_set readers; /* the controllers of the request's cloud, or of --cloud */
    bool any_load_balancer_asks;
};

struct record {
    struct record *next;
    const struct lint_object *object;
    struct release *release; /* or NULL */
    struct forecast forecast;
};

struct service_checks {
    struct lint_store *store;
    struct record *records;
    struct map releases;
    struct map unique_values; /* the first struct lint_object with each */
};

struct service_checks *service_checks_new(struct lint_store *store)
{
    struct service_checks *checks = ARENA_NEW(store->arena, struct service_checks);
    checks->store = store;
    map_free_with(store->arena, &checks->releases);
    map_free_with(store->arena, &checks->unique_values);
    return checks;
}

static const char *folder_of(struct arena *arena, const char *file)
{
    const char *slash = strrchr(file, '/');
    return arena_strndup(arena, file, slash ? (size_t)(slash - file) : 0);
}

/* Another folder may be for another cluster, so its release of the same name is another one. */
static struct release *release_of(struct service_checks *checks, const struct lint_context *context,
                                  const cJSON *json)
{
    struct arena *arena = context->scratch;
    const struct lint_object *object = context->object;
    const cJSON *labels = json_at(json, "metadata.labels");
    const char *name =
        text_first(cJSON_GetStringValue(json_get(labels, "app.kubernetes.io/instance")),
                   json_string(labels, "release"));
    if (!name && object->template)
        name = arena_printf(arena, "%s %.*s", object->file, (int)strcspn(object->template, "/"),
                            object->template);
    if (!name)
        return NULL;
    const char *key = arena_printf(arena, "%s\n%s\n%s", folder_of(arena, object->file),
                                   lint_namespace(checks->store, object), name);
    struct release *release = map_get(&checks->releases, key);
    if (!release) {
        release = ARENA_NEW(checks->store->arena, struct release);
        map_put(&checks->releases, arena_strdup(checks->store->arena, key), release);
    }
    return release;
}

static void note_stray_request(struct release *release, const struct lint_context *context,
                               const cJSON *json)
{
    const struct lint_options *options = &context->store->options;
    JSON_EACH (item, json_at(json, "metadata.annotations")) {
        const char *value = json_scalar_text(context->scratch, item);
        if (!value || is_placeholder(value) || !asks_for_private_address(item->string, value))
            continue;
        EACH_PROVIDER (provider, options) {
            bool is_own = catalogue_find(provider->catalogue, item->string);
            if (!is_own && (!options->provider || release->holder))
                continue;
            release->holder = context->object;
            release->request = (struct pair){lint_keep(context->store, item->string),
                                             lint_keep(context->store, value)};
            release->readers |= controllers_of(provider);
        }
    }
}

/* Overlays repeat a Service for other clusters, which may be in other accounts. */
static void check_unique_value(struct service_checks *checks, const struct lint_context *context,
                               const struct forecast *forecast)
{
    struct arena *arena = context->scratch;
    struct pair unique = forecast->unique;
    const struct lint_object *object = context->object;
    const struct lint_object *first = map_get(&checks->unique_values, unique.value);
    if (!first) {
        map_put(&checks->unique_values, unique.value, (void *)object);
        return;
    }
    if (text_is(first->name, object->name) &&
        (text_is(lint_namespace(checks->store, first), lint_namespace(checks->store, object)) ||
         !text_is(folder_of(arena, first->file), folder_of(arena, object->file))))
        return;
    lint_add_finding(
        context, forecast->unique_line,
        (struct finding){
            .check = CHECK_ANNOTATION_INVALID,
            .severity = SEVERITY_CRITICAL,
            .expected = "a name that no other Service has",
            .actual = arena_printf(arena, "%s: %s", unique.key, text_quote(arena, unique.value)),
            .cause = arena_printf(
                arena,
                "%s (%s:%d) has the same %s, %s, so each takes the load balancer from the other",
                lint_object_name(arena, first), first->file, first->line, unique.key,
                text_quote(arena, unique.value)),
            .advice = advice_for(
                arena, fix_edit(arena, "set %s to a name that no other Service has", unique.key),
                NULL),
            .source = unique.key});
}

void service_checks_add(struct service_checks *checks, const struct lint_context *context,
                        const cJSON *json, const struct forecast *forecast)
{
    struct release *release = release_of(checks, context, json);
    const char *type = json_string(json, "spec.type");
    /* One without ports is a patch, whose type is unknown. */
    bool has_ports = json_first(json_at(json, "spec.ports"));
    if (release && has_ports && !forecast->possible && !text_is(type, "LoadBalancer") &&
        !is_placeholder(type))
        note_stray_request(release, context, json);
    if (release)
        release->any_load_balancer_asks |= forecast->asks_for_exposure;
    if (forecast->unique.key)
        check_unique_value(checks, context, forecast);
    if (!forecast->possible || !has_ports)
        return;
    struct record *record = ARENA_NEW(checks->store->arena, struct record);
    *record = (struct record){checks->records, context->object, release, *forecast};
    checks->records = record;
}

/* A request on a sibling with no load balancer can do nothing there, so it was meant for this one.
 */
static void check_stray_request(const struct lint_context *context, const struct record *record)
{
    struct arena *arena = context->scratch;
    const struct release *release = record->release;
    if (!release || !release->holder || release->any_load_balancer_asks)
        return;
    controller_set possible = record->forecast.possible & release->readers;
    controller_set public = record->forecast.public & possible;
    if (!public)
        return;
    const char *cause = arena_printf(
        arena, "the request for a private address, %s, reached only %s, which has no load balancer",
        release->request.key, lint_object_name(arena, release->holder));
    if (public != possible) {
        lint_add_hint(context, 0,
                      arena_printf(arena,
                                   "%s; this one is public if %s gets it, so " NAME_THE_CONTROLLER,
                                   cause, first_controller(public)->name));
        return;
    }
    struct fix fix = fix_or(
        arena,
        fix_warn(arena,
                 fix_edit_source(arena,
                                 "move %s to the values that the chart passes on to this Service",
                                 release->request.key),
                 REPLACEMENT_RISK),
        "if this one is meant to be public, annotate it with lbdrift/expect: \"exposure=public\"");
    lint_add_finding(context, 0,
                     (struct finding){.check = CHECK_EXPOSURE,
                                      .severity = SEVERITY_CRITICAL,
                                      .expected = exposure_name(EXPOSURE_INTERNAL),
                                      .actual = exposure_name(EXPOSURE_PUBLIC),
                                      .cause = arena_printf(
                                          arena, "the load balancer will be public: %s", cause),
                                      .advice = advice_for(arena, fix, NULL),
                                      .source = release->request.key});
}

struct expectation {
    enum check check;
    const char *expected, *opposite, *source;
    controller_set breaking, perhaps_breaking;
};

static void check_expectation(const struct lint_context *context, const struct forecast *forecast,
                              struct expectation expectation)
{
    struct arena *arena = context->scratch;
    const char *id = check_id(expectation.check);
    controller_set doubtful = expectation.breaking | expectation.perhaps_breaking;
    if (!doubtful)
        return;
    const struct controller *controller = first_controller(doubtful);
    bool is_exposure = expectation.check == CHECK_EXPOSURE;
    int line = is_exposure ? forecast->request_line : 0;
    if (expectation.breaking != forecast->possible) {
        lint_add_hint(
            context, line,
            arena_printf(arena,
                         "%s expects %s=%s, and the load balancer is %s%s if %s gets the Service%s",
                         expectation.source, id, expectation.expected, expectation.opposite,
                         expectation.breaking ? "" : " by default", controller->name,
                         doubtful == forecast->possible ? "" : "; " NAME_THE_CONTROLLER));
        return;
    }

    bool becomes_public = text_is(expectation.opposite, exposure_name(EXPOSURE_PUBLIC));
    const char *why = !is_exposure        ? ""
                      : forecast->request ? arena_printf(arena, ", with %s", forecast->request)
                                          : ", as the Service does not ask for a private address";
    struct fix fix = becomes_public
                         ? controller_fix_internal(arena, controller)
                         : fix_edit(arena, "ask for a %s load balancer", expectation.expected);
    fix = fix_warn(arena, fix, REPLACEMENT_RISK);
    lint_add_finding(
        context, line,
        (struct finding){
            .check = CHECK_POLICY,
            .severity = becomes_public ? SEVERITY_CRITICAL : SEVERITY_WARNING,
            .expected = arena_printf(arena, "%s=%s", id, expectation.expected),
            .actual = arena_printf(arena, "%s=%s", id, expectation.opposite),
            .cause = arena_printf(arena, "%s expects %s=%s, and the load balancer will be %s%s",
                                  expectation.source, id, expectation.expected,
                                  expectation.opposite, why),
            .advice = advice_for(arena, fix_or(arena, fix, "change %s", expectation.source), NULL),
            .source = expectation.source});
}

static void check_record(const struct lint_context *context, const struct record *record)
{
    const struct forecast *forecast = &record->forecast;
    struct policy policy = lint_policy(context);
    bool internal = policy.exposure == EXPOSURE_INTERNAL, classic = text_is(policy.type, "classic");
    if (policy.exposure != EXPOSURE_UNKNOWN)
        check_expectation(
            context, forecast,
            (struct expectation){CHECK_EXPOSURE, exposure_name(policy.exposure),
                                 exposure_name(internal ? EXPOSURE_PUBLIC : EXPOSURE_INTERNAL),
                                 policy.exposure_source,
                                 internal ? forecast->public : forecast->internal,
                                 internal ? 0 : forecast->private_by_default});
    if (policy.type)
        check_expectation(context, forecast,
                          (struct expectation){CHECK_TYPE, policy.type,
                                               classic ? "network" : "classic", policy.type_source,
                                               classic ? forecast->network : forecast->classic});
    if (policy.exposure != EXPOSURE_PUBLIC)
        check_stray_request(context, record);
    if (policy.overrules)
        *LIST_PUSH(context->store->arena, &context->store->accepted) =
            (struct lint_finding){record->object,
                                  record->object->file,
                                  record->object->line,
                                  {CHECK_POLICY},
                                  ACCEPTED_OVERRULED};
}

void service_checks_finish(struct service_checks *checks)
{
    for (const struct record *record = checks->records; record; record = record->next) {
        struct lint_context context = {checks->store, record->object, arena_new()};
        check_record(&context, record);
        arena_free(context.scratch);
    }
}
