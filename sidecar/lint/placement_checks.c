#include "lint/placement_checks.h"

#include "drift/advice.h"
#include "lbdrift/yaml.h"
#include "manifest/blocks.h"
#include "manifest/objects.h"
#include "manifest/operators.h"
#include "manifest/watched_keys.h"

#define OWN "metadata.annotations"

struct placement_context {
    struct arena *arena, *scratch;
    const struct catalogue *catalogue;
    const struct lint_object *object;
    const cJSON *json;
    struct lint_findings *findings;
    const struct known_operator *known; /* the operator of the object's kind, or NULL */
};

static struct lint_finding *report(const struct placement_context *context, enum check check,
                                   const struct block_entry *entry, const char *expected,
                                   const char *cause, const char *fix)
{
    struct arena *arena = context->arena;
    struct lint_finding *item = LIST_PUSH(arena, context->findings);
    item->object = context->object;
    item->line = entry->line;
    item->finding = (struct finding){
        .check = check,
        .expected = expected,
        .actual = arena_printf(arena, "%s: %s", entry->key, text_quote(arena, entry->value)),
        .cause = cause,
        .advice = advice_for(arena, fix_edit_source(arena, "%s", fix), NULL),
        .source = arena_strdup(arena, entry->key),
    };
    return item;
}

static void check_quotes(const struct placement_context *context, const cJSON *annotation)
{
    struct arena *arena = context->arena;
    const char *key = annotation->string;
    if (!key || cJSON_IsString(annotation) || cJSON_IsNull(annotation) ||
        (!policy_owns_key(key) &&
         watched_key_classify(context->scratch, NULL, key, NULL).kind == KEY_UNWATCHED))
        return;
    const char *text = json_scalar_text(context->scratch, annotation);
    struct block_entry entry = {key, text ? text : json_print(context->scratch, annotation),
                                yaml_line(annotation)};
    const char *type = cJSON_IsBool(annotation)     ? "a boolean"
                       : cJSON_IsNumber(annotation) ? "a number"
                       : cJSON_IsArray(annotation)  ? "a list"
                                                    : "a map";
    if (cJSON_IsBool(annotation))
        text = cJSON_IsTrue(annotation) ? "true" : "false";
    report(
        context, CHECK_ANNOTATION_INVALID, &entry, "a string",
        arena_printf(arena, "the value of %s is %s, and Kubernetes takes only strings", key, type),
        text ? arena_printf(arena, "quote it: %s: %s", key, text_quote(arena, text))
             : "write the value as one string, in quotation marks");
}

static struct lint_finding *report_lost(const struct placement_context *context,
                                        const struct block *block, const struct block_entry *entry,
                                        const char *why, const char *fix)
{
    return report(context, CHECK_ANNOTATION_LOST, entry, "the annotation on a Service",
                  arena_printf(context->arena, "%s is in %s; %s", entry->key, block->path, why),
                  fix);
}

static void check_in_service(const struct placement_context *context, const struct block *block,
                             const struct block_entry *entry, struct watched_key watched)
{
    /* controller_checks.c reports a cloud's key among the labels. */
    if (text_starts(block->path, OWN ".") ||
        (text_is(block->path, "metadata.labels") && watched.kind == KEY_CLOUD))
        return;
    if (!text_is(block->path, OWN))
        report_lost(context, block, entry, "controllers read only a Service's " OWN,
                    "move it to " OWN);
    else if (entry->split)
        report(context, CHECK_ANNOTATION_INVALID, entry, "one key",
               arena_printf(context->arena,
                            "%s is split at its dots into nested maps, as helm --set does",
                            entry->key),
               "escape each dot of the key with a backslash, or use a values file");
}

/* Whether this is a built-in object whose annotations at `path` never reach a Service. Cilium
 * copies those of an Ingress, and an Ingress without a class may be Cilium's. */
static bool is_never_copied(const struct placement_context *context, const char *path)
{
    const char *kind = context->object->kind;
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

static void check_elsewhere(const struct placement_context *context, const struct block_set *set,
                            const struct block *block, const struct block_entry *entry,
                            struct watched_key watched)
{
    struct arena *arena = context->arena;
    const struct ignored_path *ignored = operator_ignored_path(context->known, block->path);
    if (watched.kind == KEY_DNS && !block->under_service && !block->service)
        return;

    if (ignored && (!ignored->applies || ignored->applies(context->json, block->path)) &&
        !is_also_forwarded(context, set, entry->key))
        report_lost(context, block, entry, ignored->cause, context->known->fix)
            ->harmless_if_on_service = true;
    else if (is_never_copied(context, block->path))
        report_lost(context, block, entry,
                    arena_printf(arena, "nothing copies it from this %s to a Service",
                                 context->object->kind),
                    "move it to " OWN " of the Service")
            ->harmless_if_on_service = true;
    else if (!text_is(entry->key, watched.key) && text_distance(entry->key, watched.key, 2) <= 2)
        report(context, CHECK_ANNOTATION_INVALID, entry, "an annotation that the controller knows",
               arena_printf(arena, "the key %s is misspelt, so no controller reads it", entry->key),
               arena_printf(arena, "write %s", watched.key));
}

static void check_block(const struct placement_context *context, const struct block_set *set,
                        const struct block *block)
{
    bool service = object_is_service(context->json, context->object->kind);
    for (unsigned i = 0; i < block->entries.count; i++) {
        const struct block_entry *entry = &block->entries.items[i];
        struct watched_key watched =
            watched_key_classify(context->scratch, context->catalogue, entry->key, entry->value);
        if (service)
            check_in_service(context, block, entry, watched);
        else if (!entry->inapplicable)
            check_elsewhere(context, set, block, entry, watched);
    }
}

void placement_checks_run(struct arena *arena, const struct catalogue *catalogue,
                          const struct lint_object *object, const cJSON *json,
                          struct lint_findings *findings)
{
    struct placement_context context = {
        arena,
        arena_new(),
        catalogue,
        object,
        json,
        findings,
        operator_find(json_string(json, "apiVersion"), object->kind)};
    JSON_EACH (annotation, json_at(json, OWN))
        check_quotes(&context, annotation);

    /* A Secret is not scanned, so that its data can never appear in a finding. */
    struct block_set set = {0};
    if (!text_is(object->kind, "Secret"))
        blocks_scan_object(context.scratch, &set, json,
                           &(struct scan_options){catalogue, .applied = true});
    for (unsigned i = 0; i < set.blocks.count; i++)
        check_block(&context, &set, &set.blocks.items[i]);
    arena_free(context.scratch);
}
