#include "lint/placement_checks.h"

#include "lbdrift/yaml.h"
#include "lint/entry_checks.h"
#include "lint/evaluation.h"
#include "manifest/objects.h"
#include "manifest/operators.h"
#include "manifest/watched_keys.h"

#define OWN "metadata.annotations"

struct placement_context {
    const struct lint_context *lint;
    const struct catalogue *catalogue;
    const cJSON *json;
    const struct known_operator *known; /* the operator of the object's kind, or NULL */
};

static bool matters(struct arena *arena, const char *key)
{
    return key && (policy_owns_key(key) || key_has_cloud_prefix(key) ||
                   watched_key_classify(arena, NULL, key, NULL).kind != KEY_UNWATCHED);
}

static bool is_unquoted(const cJSON *annotation)
{
    return annotation->string && !cJSON_IsString(annotation) && !cJSON_IsNull(annotation);
}

/* `dropped` holds the annotations that arrive along with this one, or is NULL. */
static struct lint_finding *report_unquoted(const struct lint_context *context,
                                            const cJSON *annotation, const char *consequence,
                                            const cJSON *dropped)
{
    struct arena *arena = context->scratch;
    const char *key = annotation->string, *text = json_scalar_text(arena, annotation);
    const char *type = cJSON_IsBool(annotation)     ? "a boolean"
                       : cJSON_IsNumber(annotation) ? "a number"
                       : cJSON_IsArray(annotation)  ? "a list"
                                                    : "a map";
    /* Another tool's map or list may hold anything, so it is not shown. */
    const char *shown = text ? text : matters(arena, key) ? json_print(arena, annotation) : type;
    struct block_entry entry = {key, shown, yaml_line(annotation)};
    if (cJSON_IsBool(annotation))
        text = cJSON_IsTrue(annotation) ? "true" : "false";
    struct fix fix =
        text ? fix_edit_source(arena, "quote it: %s: %s", key, text_quote(arena, text))
             : fix_edit_source(arena, "write the value as one string, in quotation marks");
    JSON_EACH (other, dropped)
        if (other->string && cJSON_IsString(other))
            fix = fix_for_stray(arena, &context->store->options,
                                (struct pair){other->string, other->valuestring}, fix);
    return report_entry(context, CHECK_ANNOTATION_INVALID, &entry, "a string",
                        arena_printf(arena,
                                     "the value of %s is %s, and Kubernetes takes only strings%s",
                                     key, type, consequence),
                        fix);
}

void quote_checks_object(const struct lint_context *context, const cJSON *json)
{
    JSON_EACH (annotation, json_at(json, OWN))
        if (is_unquoted(annotation) && matters(context->scratch, annotation->string))
            report_unquoted(context, annotation, "", NULL)->finding.severity = SEVERITY_WARNING;
}

void quote_checks_service(const struct lint_context *context, const cJSON *json,
                          enum severity at_stake)
{
    bool any_unquoted = false, any_matters = false;
    JSON_EACH (annotation, json_at(json, OWN))
        any_unquoted = any_unquoted || is_unquoted(annotation);
    JSON_EACH (annotation, any_unquoted ? json_at(json, OWN) : NULL)
        any_matters = any_matters || matters(context->scratch, annotation->string);
    JSON_EACH (annotation, any_matters ? json_at(json, OWN) : NULL)
        if (is_unquoted(annotation))
            report_unquoted(context, annotation,
                            ": kubectl refuses the Service, and Helm 3 drops all its annotations",
                            json_at(json, OWN))
                ->finding.severity = at_stake;
}

static void check_in_service(const struct placement_context *context, const struct block *block,
                             const struct block_entry *entry, struct watched_key watched)
{
    /* controller_checks.c reports a cloud's key among the labels. */
    if (text_starts(block->path, OWN ".") || watched.kind == KEY_UNWATCHED ||
        (text_is(block->path, "metadata.labels") && watched.kind == KEY_CLOUD))
        return;
    if (!text_is(block->path, OWN))
        report_lost_entry(context->lint, block->path, entry,
                          "controllers read only a Service's " OWN, "move it to " OWN);
    else if (entry->split)
        check_entry(context->lint, entry, NULL);
}

/* Whether this is a built-in object whose annotations at `path` never reach a Service. Cilium
 * copies those of an Ingress, and an Ingress without a class may be Cilium's. */
static bool is_never_copied(const struct placement_context *context, const char *path)
{
    const char *kind = context->lint->object->kind;
    const char *version = json_string(context->json, "apiVersion");
    if (text_is(kind, "Ingress") && text_starts(version, "networking.k8s.io/")) {
        const char *class = json_string(context->json, "spec.ingressClassName");
        return class && !text_has(class, "cilium") && text_is(path, OWN);
    }
    if (text_has(version, "."))
        return false;
    return text_is(path, OWN) || (kind_is_workload(kind) &&
                                  (text_ends(path, "." OWN) || text_ends(path, "metadata.labels")));
}

static bool is_also_forwarded(const struct placement_context *context, const struct block_set *set,
                              const char *key)
{
    for (unsigned i = 0; i < set->blocks.count; i++) {
        const char *path = set->blocks.items[i].path;
        if (operator_forwards(context->known, path) && blocks_find_entry(set, path, key))
            return true;
    }
    return false;
}

/* Returns NULL if the entry may reach a Service. */
static struct lint_finding *report_if_lost(const struct placement_context *context,
                                           const struct block_set *set, const struct block *block,
                                           const struct block_entry *entry)
{
    const struct lint_context *lint = context->lint;
    const struct ignored_path *ignored = operator_ignored_path(context->known, block->path);
    if (is_never_copied(context, block->path))
        return report_lost_entry(lint, block->path, entry,
                                 arena_printf(lint->scratch,
                                              "nothing copies it from this %s to a Service",
                                              lint->object->kind),
                                 "move it to " OWN " of the Service");
    if (!ignored || is_also_forwarded(context, set, entry->key))
        return NULL;
    if (!ignored->applies || ignored->applies(context->json, block->path))
        return report_lost_entry(lint, block->path, entry, ignored->cause, context->known->fix);

    const char *class = json_string(context->json, "spec.gatewayClassName");
    if (!class)
        return NULL;
    struct lint_finding *item =
        report_lost_entry(lint, block->path, entry,
                          "Envoy Gateway does not copy a Gateway's own annotations to the Service",
                          context->known->fix);
    item->gateway_class = lint_keep(lint->store, class);
    return item;
}

/* Whether the CRD is known to take only strings there. Many others take any value. */
static bool takes_only_strings(const struct placement_context *context, const char *path)
{
    const char *kind = context->known ? context->known->kind : NULL;
    return (text_is(kind, "Gateway") && text_is(path, "spec.infrastructure.annotations")) ||
           (text_is(kind, "EnvoyProxy") &&
            text_is(path, "spec.provider.kubernetes.envoyService.annotations"));
}

static void check_elsewhere(const struct placement_context *context, const struct block_set *set,
                            const struct block *block, const struct block_entry *entry,
                            struct watched_key watched)
{
    if (entry->unquoted && takes_only_strings(context, block->path))
        report_not_a_string(context->lint, entry, block->path);
    if (watched.kind == KEY_DNS && !block->under_service && !block->service)
        return;
    struct lint_finding *lost =
        watched.kind == KEY_UNWATCHED ? NULL : report_if_lost(context, set, block, entry);
    if (lost)
        lost->harmless_if_on_service = true;
    /* A built-in object's copy is of no use, however it is spelt. */
    if (!is_never_copied(context, block->path) &&
        (block->under_service || text_has_nocase(block->path, "annotat") ||
         !text_is(entry->key, watched.key)))
        check_entry(context->lint, entry, block->path);
}

static void check_block(const struct placement_context *context, const struct block_set *set,
                        const struct block *block)
{
    bool service = object_is_service(context->json, context->lint->object->kind);
    for (unsigned i = 0; i < block->entries.count; i++) {
        const struct block_entry *entry = &block->entries.items[i];
        struct watched_key watched = watched_key_classify(
            context->lint->scratch, context->catalogue, entry->key, entry->value);
        if (service)
            check_in_service(context, block, entry, watched);
        else if (!entry->inapplicable)
            check_elsewhere(context, set, block, entry, watched);
    }
}

/* A Secret's data must never appear in a finding, and an admission policy has patterns for values.
 */
static bool is_out_of_scope(const char *version, const char *kind)
{
    return text_is(kind, "Secret") || text_has(version, "kyverno.io/") ||
           text_has(version, "gatekeeper.sh/");
}

void placement_checks_run(const struct lint_context *lint, const cJSON *json)
{
    const char *version = json_string(json, "apiVersion"), *kind = lint->object->kind;
    const struct provider *provider = lint->store->options.provider;
    struct placement_context context = {lint, provider ? provider->catalogue : NULL, json,
                                        operator_find(version, kind)};
    struct block_set set = {0};
    if (!is_out_of_scope(version, kind))
        blocks_scan_object(
            lint->scratch, &set, json,
            &(struct scan_options){context.catalogue, .applied = true, .unknown_keys = true});
    for (unsigned i = 0; i < set.blocks.count; i++) {
        const struct block *block = &set.blocks.items[i];
        struct lint_context inner = text_is(block->path, OWN) ? *lint : enter_block(lint, block);
        struct placement_context in_block = context;
        in_block.lint = &inner;
        check_block(&in_block, &set, block);
    }
}
