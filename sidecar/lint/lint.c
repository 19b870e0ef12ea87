#include "lint/lint.h"

#include <stdlib.h>
#include <string.h>

#include "drift/advice.h"
#include "kube/service_record.h"
#include "lbdrift/map.h"
#include "lbdrift/yaml.h"
#include "lint/controller_checks.h"
#include "lint/placement_checks.h"
#include "manifest/objects.h"

struct key_line {
    const char *name; /* a key, or "spec.FIELD" */
    int line;
};
struct key_lines LIST_OF(struct key_line);

/* A Service as one provider sees it. It is checked after the last document, when it is known which
 * clouds are in use. */
struct pending_service {
    const struct lint_object *object;
    const struct provider *provider;
    const struct service *service;
    struct key_lines key_lines;
    int line;
    bool has_own_keys; /* it has a key of this cloud */
    bool has_no_cloud_keys;
};

struct lint {
    struct arena *arena;
    struct lint_options options;
    struct lint_result result;
    const struct document *document; /* the one being added */
    struct pending_services LIST_OF(struct pending_service) pending;
    struct map namespaces;    /* struct lint_object, by name */
    struct map service_keys;  /* "NAMESPACE KEY" of every Service's annotations */
    struct map clouds_in_use; /* by the provider's id */
};

static void free_maps(void *user)
{
    struct lint *lint = user;
    map_free(&lint->namespaces);
    map_free(&lint->service_keys);
    map_free(&lint->clouds_in_use);
}

struct lint *lint_new(struct arena *arena, const struct lint_options *options)
{
    struct lint *lint = ARENA_NEW(arena, struct lint);
    lint->arena = arena;
    lint->options = *options;
    arena_on_free(arena, free_maps, lint);
    return lint;
}

static const char *namespace_of(const struct lint *lint, const struct lint_object *object)
{
    return object->namespace ? object->namespace : lint->options.default_namespace;
}

static const char *key_in_namespace(const struct lint *lint, const struct lint_object *object,
                                    const char *key)
{
    return arena_printf(lint->arena, "%s %s", namespace_of(lint, object), key);
}

static struct lint_object *describe(struct lint *lint, const cJSON *json, const char *kind)
{
    struct arena *arena = lint->arena;
    const char *name = object_text(arena, json, "name");
    struct lint_object *object = ARENA_NEW(arena, struct lint_object);
    *object = (struct lint_object){
        .file = arena_strdup(arena, lint->document->file),
        .template = arena_strdup(arena, lint->document->template),
        .kind = arena_strdup(arena, kind),
        .namespace = object_text(arena, json, "namespace"),
        .name = name ? name : "",
        .order = lint->result.objects++,
    };
    JSON_EACH (item, json_at(json, "metadata.annotations"))
        if (cJSON_IsString(item) && policy_owns_key(item->string))
            pairs_add(arena, &object->policy, arena_strdup(arena, item->string),
                      arena_strdup(arena, item->valuestring));
    return object;
}

static void check_policy(struct lint *lint, const struct lint_object *object, const cJSON *json)
{
    struct service holder = {.name = object->name, .annotations = object->policy};
    struct policy policy = policy_resolve(lint->arena, NULL, (struct pairs){0}, &holder);
    for (unsigned i = 0; i < policy.mistakes.count; i++) {
        const struct policy_mistake *mistake = &policy.mistakes.items[i];
        *LIST_PUSH(lint->arena, &lint->result.findings) = (struct lint_finding){
            object,
            yaml_line(json_get(json_at(json, "metadata.annotations"), mistake->key)),
            {.check = CHECK_ANNOTATION_INVALID,
             .expected = mistake->expected,
             .actual = mistake->actual,
             .cause = arena_printf(lint->arena, "%s has %s, where lbdrift takes %s",
                                   mistake->source, mistake->actual, mistake->expected),
             .advice = advice_for(lint->arena, mistake->fix, NULL),
             .source = mistake->key},
        };
    }
}

static void add_key_lines(struct arena *arena, struct key_lines *key_lines, const char *prefix,
                          const cJSON *map)
{
    JSON_EACH (item, map)
        if (item->string)
            *LIST_PUSH(arena, key_lines) = (struct key_line){
                arena_printf(arena, "%s%s", prefix, item->string), yaml_line(item)};
}

static void add_service(struct lint *lint, const struct lint_object *object, const cJSON *json)
{
    struct arena *arena = lint->arena, *scratch = arena_new();
    struct pending_service pending = {object, .line = yaml_line(json)};
    add_key_lines(arena, &pending.key_lines, "", json_at(json, "metadata.annotations"));
    for (unsigned i = 0; i < pending.key_lines.count; i++)
        map_put(&lint->service_keys,
                key_in_namespace(lint, object, pending.key_lines.items[i].name), lint);
    add_key_lines(arena, &pending.key_lines, "", json_at(json, "metadata.labels"));
    add_key_lines(arena, &pending.key_lines, "spec.", json_get(json, "spec"));

    unsigned first = lint->pending.count;
    bool has_any_keys = false;
    for (const struct provider *const *provider = providers; *provider; provider++) {
        struct service *service =
            service_parse(scratch, json, (struct kept_keys){(*provider)->catalogue});
        if (!service || (lint->options.provider && lint->options.provider != *provider))
            continue;
        service->namespace = namespace_of(lint, object);
        pending.provider = *provider;
        pending.has_own_keys = service_has_cloud_keys(*provider, service);
        if (!pending.has_own_keys && service->type != SERVICE_LOAD_BALANCER)
            continue;
        pending.service = service_copy(arena, service);
        *LIST_PUSH(arena, &lint->pending) = pending;
        if (pending.has_own_keys)
            map_put(&lint->clouds_in_use, (*provider)->id, lint);
        has_any_keys = has_any_keys || pending.has_own_keys;
    }
    for (unsigned i = first; i < lint->pending.count; i++)
        lint->pending.items[i].has_no_cloud_keys = !has_any_keys;
    lint->result.services++;
    arena_free(scratch);
}

static void take_object(void *user, const cJSON *json, const char *kind)
{
    struct lint *lint = user;
    const struct provider *provider = lint->options.provider;
    struct lint_object *object = describe(lint, json, kind);
    bool service = object_is_service(json, kind), namespace = text_is(kind, "Namespace");
    placement_checks_run(lint->arena, provider ? provider->catalogue : NULL, object, json,
                         &lint->result.findings);
    if (service || namespace)
        check_policy(lint, object, json);
    if (service)
        add_service(lint, object, json);
    if (namespace) {
        object->namespace = object->name;
        map_put(&lint->namespaces, object->name, object);
    }
}

void lint_add(void *user, const struct document *document)
{
    struct lint *lint = user;
    lint->document = document;
    lint->result.saw_terraform = lint->result.saw_terraform || document->terraform;
    objects_each(document->root, take_object, lint);
    lint->document = NULL;
}

static int line_of(const struct pending_service *pending, const char *source)
{
    for (unsigned i = 0; i < pending->key_lines.count; i++) {
        struct key_line key_line = pending->key_lines.items[i];
        if (text_is(source, key_line.name) ||
            (text_starts(source, key_line.name) && source[strlen(key_line.name)] == '['))
            return key_line.line;
    }
    return pending->line;
}

static void check_service(struct lint *lint, const struct pending_service *pending)
{
    bool cloud_is_known = lint->options.provider;
    bool only_cloud =
        lint->clouds_in_use.count == 1 && map_get(&lint->clouds_in_use, pending->provider->id);
    if (!cloud_is_known && !pending->has_own_keys && !(pending->has_no_cloud_keys && only_cloud))
        return;
    struct findings findings =
        controller_checks_run(lint->arena, pending->provider, pending->service, cloud_is_known);
    for (unsigned i = 0; i < findings.count; i++)
        *LIST_PUSH(lint->arena, &lint->result.findings) = (struct lint_finding){
            pending->object, line_of(pending, findings.items[i].source), findings.items[i]};
}

static bool is_suppressed(const struct lint *lint, const struct lint_finding *item)
{
    const struct lint_object *object = item->object;
    const char *key = item->finding.source;
    if (item->harmless_if_on_service &&
        map_get(&lint->service_keys, key_in_namespace(lint, object, key)))
        return true;

    struct arena *scratch = arena_new();
    struct service holder = {namespace_of(lint, object), object->name,
                             .annotations = object->policy};
    const struct lint_object *namespace = map_get(&lint->namespaces, holder.namespace);
    struct policy policy = policy_resolve(
        scratch, lint->options.policy, namespace ? namespace->policy : (struct pairs){0}, &holder);
    bool ignored = policy.ignore_all || policy.ignored_checks & CHECK_BIT(item->finding.check) ||
                   (key && policy_ignores_key(&policy, key));
    arena_free(scratch);
    return ignored;
}

/* Sorts in the order of the input. The cause only makes the order within a line repeatable. */
static int compare_findings(const void *left, const void *right)
{
    const struct lint_finding *a = left, *b = right;
    if (a->object != b->object)
        return a->object->order < b->object->order ? -1 : 1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return strcmp(a->finding.cause, b->finding.cause);
}

struct lint_result lint_finish(struct lint *lint)
{
    for (unsigned i = 0; i < lint->pending.count; i++)
        check_service(lint, &lint->pending.items[i]);

    struct lint_findings *findings = &lint->result.findings;
    unsigned kept = 0;
    for (unsigned i = 0; i < findings->count; i++)
        if (!is_suppressed(lint, &findings->items[i]))
            findings->items[kept++] = findings->items[i];
    findings->count = kept;
    if (kept)
        qsort(findings->items, kept, sizeof *findings->items, compare_findings);
    return lint->result;
}
