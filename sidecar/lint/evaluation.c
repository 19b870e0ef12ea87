#include "lint/evaluation.h"

#include "drift/advice.h"
#include "drift/assess.h"
#include "drift/risks.h"
#include "model/annotations.h"
#include "model/catalogue.h"

bool is_placeholder(const char *text)
{
    /* Besides shells and templates: Azure Pipelines' tokens, Argo CD's Vault plugin, vals, SOPS. */
    return text_has(text, "$") || text_has(text, "{{") || text_has(text, "{%") ||
           text_has(text, "#{") || (text_starts(text, "__") && text_ends(text, "__")) ||
           text_has(text, "<path:") || text_starts(text, "ref+") || text_starts(text, "ENC[");
}

bool controller_is_default(const struct provider *provider, const struct controller *controller)
{
    const struct service plain = {"default", "plain", .type = SERVICE_LOAD_BALANCER};
    return provider->claim(&plain).controller == controller;
}

static bool is_well_placed(const struct annotation *annotation)
{
    return annotation->spec && annotation->is_on_service &&
           text_is(annotation->key, annotation->written_key);
}

/* A placeholder's meaning is unclear, and it is no bad value. */
static void excuse_placeholders(struct annotations *annotations)
{
    for (unsigned i = 0; i < annotations->list.count; i++) {
        struct annotation *annotation = &annotations->list.items[i];
        if (!is_placeholder(annotation->written_value))
            continue;
        annotation->meant = NULL;
        if (annotation->problem == PROBLEM_INVALID && is_well_placed(annotation))
            annotation->problem = PROBLEM_NONE;
    }
    if (annotations->other_cloud_internal &&
        is_placeholder(annotations->other_cloud_internal->written_value))
        annotations->other_cloud_internal = NULL;
}

static bool takes_effect(const struct annotation *annotation)
{
    return annotation->problem == PROBLEM_NONE || annotation->problem == PROBLEM_CAUSE_ONLY;
}

static const struct annotation *find_unclear(const struct annotations *annotations,
                                             enum check check)
{
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        if (annotation->spec && annotation->spec->check == check && !annotation->meant &&
            annotation == annotations_find(annotations, annotation->key))
            return annotation;
    }
    return NULL;
}

static void foresee_exposure(struct evaluation *result, bool is_default)
{
    const struct field *field = lb_find(&result->want, CHECK_EXPOSURE, NULL, NULL);
    const struct annotation *unclear = find_unclear(result->annotations, CHECK_EXPOSURE);
    bool asks_public = field && strings_have(field->values, exposure_name(EXPOSURE_PUBLIC));
    const struct annotation *request = field && field->annotation ? field->annotation : unclear;
    result->request = request;
    if (unclear && is_placeholder(unclear->written_value) &&
        (request == unclear || !takes_effect(request)))
        return;
    if (request && request != unclear && takes_effect(request)) {
        result->exposure = asks_public ? EXPOSURE_PUBLIC : EXPOSURE_INTERNAL;
        return;
    }
    /* A controller may refuse a bad value, or read a bad "false" as true. */
    if (request && request->problem == PROBLEM_INVALID && is_well_placed(request) &&
        (asks_public || !is_default))
        return;
    result->is_private_by_default = !is_default;
    result->exposure = is_default ? EXPOSURE_PUBLIC : EXPOSURE_UNKNOWN;
    result->is_exposed = is_default && request && !asks_public && !takes_effect(request);
}

static void foresee_type(struct evaluation *result, bool is_default)
{
    const struct field *field = lb_find(&result->want, CHECK_TYPE, NULL, NULL);
    if (field && field->values.count && !find_unclear(result->annotations, CHECK_TYPE))
        result->type = is_default && field->annotation && !takes_effect(field->annotation)
                           ? "classic"
                           : field->values.items[0];
}

struct evaluation evaluate(struct arena *arena, const struct subject *subject,
                           const struct controller *controller)
{
    const struct provider *provider = subject->provider;
    struct evaluation result = {provider, annotations_parse(arena, provider->catalogue, controller,
                                                            subject->service, subject->lost)};
    excuse_placeholders(result.annotations);
    struct annotations unjudged = *result.annotations;
    unjudged.list = (struct annotation_list){0};
    for (unsigned i = 0; i < result.annotations->list.count; i++)
        *LIST_PUSH(arena, &unjudged.list) = result.annotations->list.items[i];
    provider->expect(arena, result.annotations, &result.want);
    result.as_written = assess_offline(arena, &unjudged, &(struct lb){result.want.fields});
    excuse_placeholders(result.annotations);
    result.findings = assess_offline(arena, result.annotations, &result.want);

    bool is_default = controller_is_default(provider, controller);
    foresee_exposure(&result, is_default);
    foresee_type(&result, is_default);
    return result;
}

struct evaluation evaluate_alone(struct arena *arena, const struct provider *provider,
                                 const struct controller *controller, struct pair annotation)
{
    struct service *service = ARENA_NEW(arena, struct service);
    *service = (struct service){"default", "plain", .type = SERVICE_LOAD_BALANCER, .ipv4 = true};
    *LIST_PUSH(arena, &service->ports) =
        (struct service_port){.protocol = "TCP", .port = 443, .target_port = 443};
    pairs_add(arena, &service->annotations, annotation.key, annotation.value);
    return evaluate(arena, &(struct subject){provider, service}, controller);
}

/* Whether traffic is exposed or lost without the annotation, by anything but the exposure. */
static bool guards_traffic(const struct evaluation *evaluation, const struct annotation *annotation)
{
    const char *meant = annotation->meant;
    if (!annotation->spec || text_empty(meant) || text_is(meant, "false") ||
        annotation != annotations_find(evaluation->annotations, annotation->key))
        return false;
    if (annotation->spec->check == CHECK_SOURCE_RANGES)
        return !text_has(meant, "/0") && !evaluation->annotations->service->source_ranges.count;
    if (annotation->spec->check == CHECK_PROXY_PROTOCOL)
        return true;
    for (unsigned i = 0; i < evaluation->want.fields.count; i++) {
        const struct field *field = evaluation->want.fields.items[i];
        if (field->annotation == annotation && field->check != CHECK_EXPOSURE &&
            field->critical_if != CRITICAL_NEVER)
            return true;
    }
    return false;
}

enum severity severity_of_key(const struct evaluation *evaluation, const char *written_key)
{
    const struct annotation *request = evaluation->is_exposed ? evaluation->request : NULL;
    if (request && text_is(request->written_key, written_key))
        return SEVERITY_CRITICAL;
    for (unsigned i = 0; i < evaluation->annotations->list.count; i++) {
        const struct annotation *annotation = &evaluation->annotations->list.items[i];
        if (!text_is(annotation->written_key, written_key))
            continue;
        /* A wrong type keeps the Service from the controller that would read its request. */
        bool misroutes = request && request->problem == PROBLEM_IGNORED && annotation->spec &&
                         annotation->spec->check == CHECK_TYPE && !takes_effect(annotation);
        if (misroutes || guards_traffic(evaluation, annotation))
            return SEVERITY_CRITICAL;
    }
    return SEVERITY_WARNING;
}

/* `preferred` may be NULL, or a controller that does not read the key. */
static const struct controller *reader_of(const struct provider *provider, const char *key,
                                          const struct controller *preferred)
{
    const struct controller *first = NULL;
    for (const struct controller *const *each = provider->catalogue->controllers; *each; each++)
        if (controller_find(*each, key) && (!first || *each == preferred))
            first = *each;
    return first;
}

static bool is_critical_for(struct arena *arena, const struct lint_options *options,
                            const struct provider *provider, struct pair stray)
{
    const char *key = catalogue_meant_key(arena, provider->catalogue, stray.key);
    if (!key)
        return false;
    struct evaluation alone = evaluate_alone(arena, provider, reader_of(provider, key, NULL),
                                             (struct pair){key, stray.value});
    const struct annotation *annotation = annotations_find(alone.annotations, key);
    if (!annotation || annotation->spec->check != CHECK_EXPOSURE)
        return annotation && guards_traffic(&alone, annotation);
    return (!options->controller || controller_is_default(provider, options->controller)) &&
           (!annotation->meant || asks_for_private_address(key, annotation->meant));
}

enum severity severity_of_stray(struct arena *arena, const struct lint_options *options,
                                struct pair annotation)
{
    EACH_PROVIDER (provider, options)
        if (!is_placeholder(annotation.value) &&
            is_critical_for(arena, options, provider, annotation))
            return SEVERITY_CRITICAL;
    return SEVERITY_WARNING;
}

struct fix fix_for_key(struct arena *arena, const struct evaluation *evaluation,
                       const char *written_key, struct fix edit)
{
    return fix_with_risks(arena, edit, annotation_written_as(evaluation->annotations, written_key),
                          &evaluation->want, ALL_CHECKS);
}

struct fix fix_for_stray(struct arena *arena, const struct lint_options *options,
                         struct pair annotation, struct fix edit)
{
    EACH_PROVIDER (provider, options) {
        const char *key = catalogue_meant_key(arena, provider->catalogue, annotation.key);
        if (!key)
            continue;
        struct evaluation alone =
            evaluate_alone(arena, provider, reader_of(provider, key, options->controller),
                           (struct pair){key, annotation.value});
        edit = fix_for_key(arena, &alone, key, edit);
    }
    return edit;
}

struct finding exposure_finding(struct arena *arena, const struct evaluation *evaluation)
{
    const struct annotation *request = evaluation->request;
    return (struct finding){
        .check = CHECK_EXPOSURE,
        .severity = SEVERITY_CRITICAL,
        .expected = exposure_name(EXPOSURE_INTERNAL),
        .actual = exposure_name(EXPOSURE_PUBLIC),
        .cause = arena_printf(arena, "the load balancer will be public: %s", request->cause),
        .advice = advice_for(
            arena, fix_with_risks(arena, request->fix, request, &evaluation->want, ALL_CHECKS),
            NULL),
        .source = request->written_key,
    };
}
