#include "lint/placement.h"

#include "lbdrift/yaml.h"
#include "manifest/objects.h"
#include "manifest/operators.h"
#include "manifest/source.h"
#include "manifest/watched.h"

#define OWN "metadata.annotations"

struct inspection {
    struct arena *arena, *scratch;
    const struct catalogue *catalogue;
    const struct lint_object *subject;
    const cJSON *object;
    struct lint_findings *problems;
};

static struct lint_finding *report(const struct inspection *inspection, enum check check,
                                   const struct entry *entry, const char *expected,
                                   const char *cause, const char *fix)
{
    struct arena *arena = inspection->arena;
    struct lint_finding *problem = LIST_PUSH(arena, inspection->problems);
    problem->subject = inspection->subject;
    problem->line = entry->line;
    problem->finding = (struct finding){
        .check = check,
        .expected = expected,
        .actual = arena_printf(arena, "%s: %s", entry->key, text_quote(arena, entry->value)),
        .cause = cause,
        .fix = fix,
        .source = arena_strdup(arena, entry->key),
    };
    return problem;
}

static void check_quotes(const struct inspection *inspection, const cJSON *annotation)
{
    struct arena *arena = inspection->arena;
    const char *key = annotation->string;
    if (!key || cJSON_IsString(annotation) || cJSON_IsNull(annotation) ||
        (!policy_owns_key(key) &&
         watched_key(inspection->scratch, NULL, key, NULL).kind == KEY_UNWATCHED))
        return;
    const char *text = json_scalar_text(inspection->scratch, annotation);
    struct entry entry = {key, text ? text : json_print(inspection->scratch, annotation),
                          yaml_line(annotation)};
    const char *type = cJSON_IsBool(annotation)     ? "a boolean"
                       : cJSON_IsNumber(annotation) ? "a number"
                       : cJSON_IsArray(annotation)  ? "a list"
                                                    : "a map";
    if (cJSON_IsBool(annotation))
        text = cJSON_IsTrue(annotation) ? "true" : "false";
    report(
        inspection, CHECK_ANNOTATION_INVALID, &entry, "a string",
        arena_printf(arena, "the value of %s is %s, and Kubernetes takes only strings", key, type),
        text ? arena_printf(arena, "quote it: %s: %s", key, text_quote(arena, text))
             : "write the value as one string, in quotation marks");
}

static struct lint_finding *report_lost(const struct inspection *inspection,
                                        const struct block *block, const struct entry *entry,
                                        const char *why, const char *fix)
{
    return report(inspection, CHECK_ANNOTATION_LOST, entry, "the annotation on a Service",
                  arena_printf(inspection->arena, "%s is in %s; %s", entry->key, block->path, why),
                  fix);
}

static void check_in_service(const struct inspection *inspection, const struct block *block,
                             const struct entry *entry, struct watched watched)
{
    /* A cloud's key among the labels is for its own table to judge. */
    if (text_starts(block->path, OWN ".") ||
        (text_is(block->path, "metadata.labels") && watched.kind == KEY_CLOUD))
        return;
    if (!text_is(block->path, OWN))
        report_lost(inspection, block, entry, "controllers read only a Service's " OWN,
                    "move it to " OWN);
    else if (entry->split)
        report(inspection, CHECK_ANNOTATION_INVALID, entry, "one key",
               arena_printf(inspection->arena,
                            "%s is split at its dots into nested maps, as helm --set does",
                            entry->key),
               "escape each dot of the key with a backslash, or use a values file");
}

/* Whether nothing ever copies this built-in object's annotations at `path` to a Service. Cilium
 * does that for an Ingress, which may be its own when it names no class. */
static bool is_built_in_dead_end(const struct inspection *inspection, const char *path)
{
    const char *kind = inspection->subject->kind;
    const char *version = json_string(inspection->object, "apiVersion");
    if (text_is(kind, "Ingress") && text_starts(version, "networking.k8s.io/")) {
        const char *class = json_string(inspection->object, "spec.ingressClassName");
        return class && !text_has(class, "cilium") && text_is(path, OWN);
    }
    if (text_has(version, "."))
        return false;
    return text_is(path, OWN) || (kind_is_workload(kind) &&
                                  (text_ends(path, "." OWN) || text_ends(path, "metadata.labels")));
}

static bool is_also_forwarded(const struct source *source, const char *key)
{
    for (unsigned i = 0; i < source->blocks.count; i++) {
        const char *path = source->blocks.items[i].path;
        if (operator_forwards(source->known, path) && source_find(source, path, key))
            return true;
    }
    return false;
}

static void check_elsewhere(const struct inspection *inspection, const struct source *source,
                            const struct block *block, const struct entry *entry,
                            struct watched watched)
{
    struct arena *arena = inspection->arena;
    const struct dead_end *dead_end = operator_dead_end(source->known, block->path);
    if (watched.kind == KEY_DNS && !block->under_service && !block->service)
        return;

    if (dead_end && (!dead_end->proven || dead_end->proven(inspection->object, block->path)) &&
        !is_also_forwarded(source, entry->key))
        report_lost(inspection, block, entry, dead_end->cause, source->known->fix)
            ->harmless_if_copy = true;
    else if (is_built_in_dead_end(inspection, block->path))
        report_lost(inspection, block, entry,
                    arena_printf(arena, "nothing copies it from this %s to a Service",
                                 inspection->subject->kind),
                    "move it to " OWN " of the Service")
            ->harmless_if_copy = true;
    else if (!text_is(entry->key, watched.key) && text_distance(entry->key, watched.key, 2) <= 2)
        report(inspection, CHECK_ANNOTATION_INVALID, entry,
               "an annotation that the controller knows",
               arena_printf(arena, "the key %s is misspelt, so no controller reads it", entry->key),
               arena_printf(arena, "write %s", watched.key));
}

static void check_block(const struct inspection *inspection, const struct source *source,
                        const struct block *block)
{
    bool service = object_is_service(inspection->object, inspection->subject->kind);
    for (unsigned i = 0; i < block->entries.count; i++) {
        const struct entry *entry = &block->entries.items[i];
        struct watched watched =
            watched_key(inspection->scratch, inspection->catalogue, entry->key, entry->value);
        if (service)
            check_in_service(inspection, block, entry, watched);
        else if (!entry->excused)
            check_elsewhere(inspection, source, block, entry, watched);
    }
}

void placement_check(struct arena *arena, const struct catalogue *catalogue,
                     const struct lint_object *subject, const cJSON *object,
                     struct lint_findings *problems)
{
    struct inspection inspection = {arena, arena_new(), catalogue, subject, object, problems};
    JSON_EACH (annotation, json_at(object, OWN))
        check_quotes(&inspection, annotation);

    /* A Secret's data is never looked at, let alone shown. */
    struct source source = {.known =
                                operator_find(json_string(object, "apiVersion"), subject->kind)};
    if (!text_is(subject->kind, "Secret"))
        source_scan_object(inspection.scratch, &source, object,
                           &(struct scan){catalogue, .applied = true});
    for (unsigned i = 0; i < source.blocks.count; i++)
        check_block(&inspection, &source, &source.blocks.items[i]);
    arena_free(inspection.scratch);
}
