#include "lint/controller_checks.h"

#include <stdlib.h>
#include <string.h>

#include "kube/service_record.h"
#include "lbdrift/yaml.h"
#include "lint/entry_checks.h"
#include "model/catalogue.h"

struct service_context {
    const struct lint_context *lint;
    const cJSON *json;
    struct forecast *forecast;
    unsigned first_finding; /* of this Service, in the store */
};

/* --- Sets of controllers --- */

/* Returns the bits of one provider's controllers, or with `only`, that of one controller. */
static controller_set bits_of(const struct provider *provider, const struct controller *only)
{
    unsigned bit = 1, set = 0;
    for (const struct provider *const *cloud = providers; *cloud; cloud++)
        for (const struct controller *const *each = (*cloud)->catalogue->controllers; *each;
             each++, bit <<= 1)
            if (*cloud == provider && (!only || *each == only))
                set |= bit;
    return (controller_set)set;
}

controller_set controllers_of(const struct provider *provider)
{
    return bits_of(provider, NULL);
}

const struct controller *first_controller(controller_set set)
{
    for (const struct provider *const *cloud = providers; *cloud; cloud++)
        for (const struct controller *const *each = (*cloud)->catalogue->controllers; *each; each++)
            if (set & bits_of(*cloud, *each))
                return *each;
    abort();
}

/* --- Reading the manifest --- */

static bool names_release(const char *key, bool is_label)
{
    return is_label && (text_is(key, "app.kubernetes.io/instance") || text_is(key, "release") ||
                        text_is(key, "helm.sh/chart") || text_is(key, "chart"));
}

struct service *lint_parse_service(const struct lint_context *context, const cJSON *json,
                                   const struct provider *provider)
{
    struct service *service = service_parse(context->scratch, json,
                                            (struct kept_keys){provider->catalogue, names_release});
    if (!service)
        return NULL;
    service->namespace = lint_namespace(context->store, context->object);
    unsigned kept = 0;
    for (unsigned i = 0; i < service->annotations.count; i++) {
        struct pair pair = service->annotations.items[i];
        const cJSON *node = json_get(json_at(json, "metadata.annotations"), pair.key);
        if (cJSON_IsBool(node))
            pair.value = cJSON_IsTrue(node) ? "true" : "false";
        if (!is_placeholder(pair.key))
            service->annotations.items[kept++] = pair;
    }
    service->annotations.count = kept;
    return service;
}

/* `source` is a key, or the path of a field. Returns 0 if it is not there. */
static int line_of(const struct service_context *context, const char *source)
{
    if (!source)
        return 0;
    const cJSON *node = json_get(json_at(context->json, "metadata.annotations"), source);
    if (!node)
        node = json_get(json_at(context->json, "metadata.labels"), source);
    if (!node)
        node = json_at(context->json,
                       arena_strndup(context->lint->scratch, source, strcspn(source, "[")));
    return yaml_line(node);
}

static bool holds_placeholder(const cJSON *node)
{
    JSON_EACH (child, node)
        if (!text_is(child->string, "selector") && holds_placeholder(child))
            return true;
    return is_placeholder(cJSON_GetStringValue(node));
}

/* A placeholder for an address leaves the Service's other settings as they are. */
static bool is_spec_known(const cJSON *json)
{
    static const char *const addresses[] = {"loadBalancerIP", SOURCE_RANGES_FIELD, "externalIPs",
                                            "selector", NULL};
    JSON_EACH (field, json_get(json, "spec"))
        if (!text_among(field->string, addresses) && holds_placeholder(field))
            return false;
    return true;
}

static bool is_about_placeholder(const struct service_context *context,
                                 const struct finding *finding)
{
    if (!text_starts(finding->source, "spec."))
        return false;
    return holds_placeholder(
        json_at(context->json, arena_strndup(context->lint->scratch, finding->source,
                                             strcspn(finding->source, "["))));
}

/* Whether a placeholder decides the controller, the kind of load balancer or its exposure. */
static bool is_undecided(const struct service_context *context, const struct subject *subject)
{
    JSON_EACH (item, json_at(context->json, "metadata.annotations")) {
        if (is_placeholder(item->string))
            return true;
        const struct annotation_spec *spec =
            item->string && is_placeholder(cJSON_GetStringValue(item))
                ? catalogue_find(subject->provider->catalogue, item->string)
                : NULL;
        if (spec && (spec->check == CHECK_TYPE || spec->check == CHECK_TARGET_TYPE ||
                     spec->check == CHECK_EXPOSURE))
            return true;
    }
    return false;
}

/* A key that several clouds read is no sign of any. */
static bool is_for_cloud(struct arena *arena, const struct subject *subject)
{
    const struct catalogue *catalogue = subject->provider->catalogue;
    const struct service *service = subject->service;
    if (service->load_balancer_class && subject->provider->claim(service).kind == CLAIM_ASKED)
        return true;
    struct annotation_list list =
        annotations_parse(arena, catalogue, catalogue->controllers[0], service, subject->lost)
            ->list;
    for (unsigned i = 0; i < list.count; i++)
        if (catalogue_has_prefix_of(catalogue, list.items[i].key))
            return true;
    return false;
}

const struct controller *likely_controller(const struct lint_options *options,
                                           const struct subject *subject, bool *is_certain)
{
    const struct provider *provider = subject->provider;
    struct claim claim = provider->claim(subject->service);
    if (claim.kind != CLAIM_ASKED)
        return NULL;
    *is_certain = options->controller || !provider->catalogue->controllers[1] ||
                  !controller_is_default(provider, claim.controller);
    bool by_webhook = options->controller && !subject->service->load_balancer_class &&
                      !controller_is_default(provider, options->controller);
    return by_webhook ? options->controller : claim.controller;
}

/* --- Findings --- */

/* Several clouds may find the same in a key that they share. */
static void add_once(const struct service_context *context, struct finding finding)
{
    struct lint_findings findings = context->lint->store->findings;
    for (unsigned i = context->first_finding; i < findings.count; i++) {
        const struct finding *earlier = &findings.items[i].finding;
        if (finding.check == CHECK_ANNOTATION_INVALID && earlier->check == finding.check &&
            text_is(earlier->actual, finding.actual))
            return;
    }
    lint_add_finding(context->lint, line_of(context, finding.source), finding);
}

/* For a Service that is not all there, or has no load balancer: charts annotate a Service whatever
 * its type. Only invalid keys, and values that no controller takes, count. */
static void check_spelling(const struct service_context *context, struct subject subject,
                           bool may_be_load_balancer)
{
    struct arena *arena = context->lint->scratch;
    const struct lint_options *options = &context->lint->store->options;
    struct service as_load_balancer = *subject.service;
    as_load_balancer.type = SERVICE_LOAD_BALANCER;
    if (is_placeholder(as_load_balancer.load_balancer_class))
        as_load_balancer.load_balancer_class = NULL;
    subject.service = &as_load_balancer;
    bool is_certain;
    const struct controller *controller = likely_controller(options, &subject, &is_certain);
    if (!controller)
        return;

    struct evaluation evaluation = evaluate(arena, &subject, controller);
    for (unsigned i = 0; i < evaluation.annotations->list.count; i++) {
        const struct annotation *annotation = &evaluation.annotations->list.items[i];
        if (!annotation->spec || !annotation->is_on_service ||
            !text_is(annotation->key, annotation->written_key))
            continue;
        struct block_entry entry = {annotation->key, annotation->written_value,
                                    line_of(context, annotation->key),
                                    .inapplicable = !may_be_load_balancer};
        check_entry(context->lint, &entry, NULL);
    }
    for (unsigned i = 0; i < evaluation.as_written.count; i++) {
        struct finding finding = evaluation.as_written.items[i];
        bool is_about_value = catalogue_find(subject.provider->catalogue, finding.source) &&
                              pairs_get(as_load_balancer.annotations, finding.source);
        if (may_be_load_balancer)
            finding.severity = severity_of_key(&evaluation, finding.source);
        if (finding.check == CHECK_ANNOTATION_INVALID && !is_about_value)
            add_once(context, finding);
    }
}

static unsigned keys_of_others(const struct evaluation *evaluation)
{
    const struct annotations *annotations = evaluation->annotations;
    unsigned count = 0;
    for (unsigned i = 0; i < annotations->list.count; i++)
        count += annotations->list.items[i].read_by &&
                 annotations->list.items[i].read_by != annotations->controller;
    return count;
}

static void add_to_forecast(const struct service_context *context,
                            const struct evaluation *evaluation)
{
    struct forecast *forecast = context->forecast;
    struct arena *arena = context->lint->scratch;
    controller_set bit = bits_of(evaluation->provider, evaluation->annotations->controller);
    forecast->possible |= bit;
    forecast->public |= evaluation->exposure == EXPOSURE_PUBLIC ? bit : 0;
    forecast->internal |= evaluation->exposure == EXPOSURE_INTERNAL ? bit : 0;
    forecast->private_by_default |= evaluation->is_private_by_default ? bit : 0;
    forecast->classic |= text_is(evaluation->type, "classic") ? bit : 0;
    forecast->network |= text_is(evaluation->type, "network") ? bit : 0;

    const struct annotation *request = evaluation->request;
    if (!request || forecast->request)
        return;
    forecast->asks_for_exposure = true;
    forecast->request_line = line_of(context, request->written_key);
    forecast->request =
        lint_keep(context->lint->store, arena_printf(arena, "%s: %s", request->written_key,
                                                     text_quote(arena, request->written_value)));
}

/* A webhook may give a Service without a class to another controller. If one reads more of the
 * Service's keys and has no more findings, the author probably means that one. */
static struct evaluation best_fit(const struct service_context *context,
                                  const struct subject *subject, const struct evaluation *likely)
{
    struct evaluation best = *likely;
    for (const struct controller *const *each = subject->provider->catalogue->controllers; *each;
         each++) {
        if (*each == likely->annotations->controller)
            continue;
        struct evaluation other = evaluate(context->lint->scratch, subject, *each);
        add_to_forecast(context, &other);
        if (best.findings.count && keys_of_others(&other) < keys_of_others(&best) &&
            other.findings.count <= best.findings.count)
            best = other;
    }
    return best;
}

static void note_unique_value(const struct service_context *context,
                              const struct annotations *annotations)
{
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        if (!annotation->spec || !annotation->spec->is_unique || text_empty(annotation->meant) ||
            annotation->problem != PROBLEM_NONE)
            continue;
        context->forecast->unique = (struct pair){
            annotation->spec->key, arena_strdup(context->lint->store->arena, annotation->meant)};
        context->forecast->unique_line = line_of(context, annotation->key);
    }
}

static const char *with_condition(struct arena *arena, const char *cause,
                                  const struct evaluation *evaluation)
{
    return arena_printf(arena, "%s (if %s gets the Service, which names no class)", cause,
                        evaluation->annotations->controller->name);
}

/* Returns whether a finding is about the exposure. */
static bool report_findings(const struct service_context *context, const struct evaluation *chosen,
                            const struct evaluation *likely, bool is_certain)
{
    bool explains_exposure = false;
    for (unsigned i = 0; i < chosen->findings.count; i++) {
        struct finding finding = chosen->findings.items[i];
        if (is_about_placeholder(context, &finding))
            continue;
        if (finding.check == CHECK_NOT_PROVISIONED &&
            is_placeholder(pairs_get(chosen->annotations->service->annotations, finding.source)))
            continue;
        if (!is_certain && finding.check != CHECK_ANNOTATION_INVALID)
            finding.cause = with_condition(context->lint->scratch, finding.cause, chosen);
        if (finding.check != CHECK_NOT_PROVISIONED)
            finding.severity = severity_of_key(likely, finding.source);
        explains_exposure |=
            likely->request && text_is(likely->request->written_key, finding.source);
        add_once(context, finding);
    }
    return explains_exposure;
}

static void report_exposure(const struct service_context *context, const struct evaluation *likely,
                            bool is_certain, bool is_explained)
{
    struct arena *arena = context->lint->scratch;
    struct finding finding = exposure_finding(arena, likely);
    /* Another cloud's key says that the manifest was not written for any of this cloud's
     * controllers. */
    bool is_foreign = likely->request->problem == PROBLEM_OTHER_CLOUD &&
                      !asks_for_private_ingress(finding.source, NULL);
    if (context->lint->store->options.provider && (is_certain || is_foreign)) {
        if (!is_certain)
            finding.cause = with_condition(arena, finding.cause, likely);
        add_once(context, finding);
    } else if (!is_explained) {
        lint_add_hint(
            context->lint, line_of(context, finding.source),
            arena_printf(
                arena,
                "the load balancer is public if %s gets the Service, as that does not read %s; %s",
                likely->annotations->controller->name, finding.source,
                is_certain ? "give lint --cloud" : NAME_THE_CONTROLLER));
    }
}

/* Without `reports`, nothing says that the Service is for this cloud. */
static void check_for_cloud(const struct service_context *context, const struct subject *subject,
                            bool reports)
{
    const struct service *service = subject->service;
    bool is_certain = false;
    const struct controller *controller =
        likely_controller(&context->lint->store->options, subject, &is_certain);
    bool is_decided = controller && !is_undecided(context, subject);
    bool is_whole = is_decided && service->ports.count && is_spec_known(context->json);
    /* A patch has neither a type nor ports. */
    const char *type = json_string(context->json, "spec.type");
    if (reports && !is_whole)
        check_spelling(context, *subject,
                       controller || is_placeholder(type) || (!type && !service->ports.count));
    context->forecast->asks_for_exposure |= controller && !is_decided;
    if (!is_decided)
        return;

    struct evaluation likely = evaluate(context->lint->scratch, subject, controller);
    add_to_forecast(context, &likely);
    struct evaluation chosen = is_certain ? likely : best_fit(context, subject, &likely);
    if (!reports)
        return;
    bool is_explained = is_whole ? report_findings(context, &chosen, &likely, is_certain)
                                 : likely.request && likely.request->problem == PROBLEM_INVALID;
    if (likely.is_exposed && service->ports.count)
        report_exposure(context, &likely, is_certain, is_explained);
    for (unsigned i = 0; is_whole && i < chosen.want.hints.count; i++)
        lint_add_hint(context->lint, 0, chosen.want.hints.items[i]);
    note_unique_value(context, chosen.annotations);
}

/* With a class whose controller is private by default, losing the request exposes nothing. */
static enum severity severity_at_stake(const struct service_context *context,
                                       const struct subject *subject)
{
    const struct service *service = subject->service;
    bool is_certain;
    struct lint_options options = context->lint->store->options;
    options.provider = subject->provider;
    const struct controller *controller = likely_controller(&options, subject, &is_certain);
    if (service->load_balancer_class)
        options.controller = controller;
    for (unsigned i = 0; controller && i < service->annotations.count; i++)
        if (severity_of_stray(context->lint->scratch, &options, service->annotations.items[i]) ==
            SEVERITY_CRITICAL)
            return SEVERITY_CRITICAL;
    return SEVERITY_WARNING;
}

static bool has_only_strings(const cJSON *map)
{
    JSON_EACH (item, map)
        if (!cJSON_IsString(item))
            return false;
    return true;
}

struct forecast controller_checks_run(const struct lint_context *lint, const cJSON *json)
{
    struct arena *arena = lint->scratch;
    const struct lint_options *options = &lint->store->options;
    struct forecast forecast = {0};
    struct service_context context = {lint, json, &forecast, lint->store->findings.count};
    struct subjects LIST_OF(struct subject) own = {0}, others = {0};
    EACH_PROVIDER (provider, options) {
        struct subject subject = {provider, lint_parse_service(lint, json, provider)};
        if (!subject.service)
            return forecast;
        struct subjects *list = options->provider || is_for_cloud(arena, &subject) ? &own : &others;
        *LIST_PUSH(arena, list) = subject;
    }

    struct subjects subjects = own.count ? own : others;
    for (unsigned i = 0; i < subjects.count; i++) {
        check_for_cloud(&context, &subjects.items[i], own.count);
        if (!has_only_strings(json_at(json, "metadata.annotations")) &&
            forecast.at_stake != SEVERITY_CRITICAL)
            forecast.at_stake = severity_at_stake(&context, &subjects.items[i]);
    }
    if (own.count || !others.count || others.items[0].service->load_balancer_class)
        return forecast;

    /* No cloud is known, so only what is wrong in all of them counts. */
    struct pairs annotations = others.items[0].service->annotations;
    for (unsigned i = 0; i < annotations.count; i++) {
        struct pair pair = annotations.items[i];
        check_entry(lint,
                    &(struct block_entry){pair.key, pair.value, line_of(&context, pair.key),
                                          .inapplicable = !forecast.possible},
                    NULL);
        if (forecast.public && asks_for_private_ingress(pair.key, pair.value))
            lint_add_hint(lint, line_of(&context, pair.key),
                          arena_printf(arena,
                                       "%s is for an Ingress, and does not make this load balancer "
                                       "private; " NAME_THE_CONTROLLER,
                                       pair.key));
    }
    return forecast;
}
