#include "lint/lint.h"

#include <stdlib.h>
#include <string.h>

#include "kube/service_record.h"
#include "lbdrift/map.h"
#include "lbdrift/yaml.h"
#include "lint/controllers.h"
#include "lint/placement.h"
#include "manifest/objects.h"

struct mark {
    const char *name; /* a key, or "spec.FIELD" */
    int line;
};
struct marks LIST_OF(struct mark);

/* A Service as one provider sees it. It is judged at the end, when the clouds in use are known. */
struct candidate {
    const struct lint_object *subject;
    const struct provider *provider;
    const struct service *service;
    struct marks marks;
    int line;
    bool addressed;   /* it has a key of this cloud */
    bool unaddressed; /* it has none of any cloud */
};

struct lint {
    struct arena *arena;
    struct lint_options options;
    struct lint_result result;
    const struct document *document; /* the one being added */
    struct candidates LIST_OF(struct candidate) candidates;
    struct map namespaces;    /* subjects, by name */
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

static const char *namespace_of(const struct lint *lint, const struct lint_object *subject)
{
    return subject->namespace ? subject->namespace : lint->options.default_namespace;
}

static const char *key_in_namespace(const struct lint *lint, const struct lint_object *subject,
                                    const char *key)
{
    return arena_printf(lint->arena, "%s %s", namespace_of(lint, subject), key);
}

static struct lint_object *describe(struct lint *lint, const cJSON *object, const char *kind)
{
    struct arena *arena = lint->arena;
    const char *name = object_text(arena, object, "name");
    struct lint_object *subject = ARENA_NEW(arena, struct lint_object);
    *subject = (struct lint_object){
        .file = arena_strdup(arena, lint->document->file),
        .template = arena_strdup(arena, lint->document->template),
        .kind = arena_strdup(arena, kind),
        .namespace = object_text(arena, object, "namespace"),
        .name = name ? name : "",
        .order = lint->result.objects++,
    };
    JSON_EACH (item, json_at(object, "metadata.annotations"))
        if (cJSON_IsString(item) && policy_owns_key(item->string))
            pairs_add(arena, &subject->policy, arena_strdup(arena, item->string),
                      arena_strdup(arena, item->valuestring));
    return subject;
}

static void check_policy(struct lint *lint, const struct lint_object *subject, const cJSON *object)
{
    struct service holder = {.name = subject->name, .annotations = subject->policy};
    struct policy policy = policy_resolve(lint->arena, NULL, (struct pairs){0}, &holder);
    for (unsigned i = 0; i < policy.mistakes.count; i++) {
        const struct policy_mistake *mistake = &policy.mistakes.items[i];
        *LIST_PUSH(lint->arena, &lint->result.problems) = (struct lint_finding){
            subject,
            yaml_line(json_get(json_at(object, "metadata.annotations"), mistake->key)),
            {.check = CHECK_ANNOTATION_INVALID,
             .expected = mistake->expected,
             .actual = mistake->actual,
             .cause = arena_printf(lint->arena, "%s has %s, where lbdrift takes %s",
                                   mistake->source, mistake->actual, mistake->expected),
             .fix = mistake->fix,
             .source = mistake->key},
        };
    }
}

static void mark_members(struct arena *arena, struct marks *marks, const char *prefix,
                         const cJSON *map)
{
    JSON_EACH (item, map)
        if (item->string)
            *LIST_PUSH(arena, marks) =
                (struct mark){arena_printf(arena, "%s%s", prefix, item->string), yaml_line(item)};
}

static void add_service(struct lint *lint, const struct lint_object *subject, const cJSON *object)
{
    struct arena *arena = lint->arena, *scratch = arena_new();
    struct candidate candidate = {subject, .line = yaml_line(object)};
    mark_members(arena, &candidate.marks, "", json_at(object, "metadata.annotations"));
    for (unsigned i = 0; i < candidate.marks.count; i++)
        map_put(&lint->service_keys, key_in_namespace(lint, subject, candidate.marks.items[i].name),
                lint);
    mark_members(arena, &candidate.marks, "", json_at(object, "metadata.labels"));
    mark_members(arena, &candidate.marks, "spec.", json_get(object, "spec"));

    unsigned first = lint->candidates.count;
    bool any_addressed = false;
    for (const struct provider *const *provider = providers; *provider; provider++) {
        struct service *service = service_parse(scratch, object, (*provider)->catalogue);
        if (!service || (lint->options.provider && lint->options.provider != *provider))
            continue;
        service->namespace = namespace_of(lint, subject);
        candidate.provider = *provider;
        candidate.addressed = controllers_are_addressed(*provider, service);
        if (!candidate.addressed && service->type != SERVICE_LOAD_BALANCER)
            continue;
        candidate.service = service_copy(arena, service);
        *LIST_PUSH(arena, &lint->candidates) = candidate;
        if (candidate.addressed)
            map_put(&lint->clouds_in_use, (*provider)->id, lint);
        any_addressed = any_addressed || candidate.addressed;
    }
    for (unsigned i = first; i < lint->candidates.count; i++)
        lint->candidates.items[i].unaddressed = !any_addressed;
    lint->result.services++;
    arena_free(scratch);
}

static void take_object(void *user, const cJSON *object, const char *kind)
{
    struct lint *lint = user;
    const struct provider *provider = lint->options.provider;
    struct lint_object *subject = describe(lint, object, kind);
    bool service = object_is_service(object, kind), namespace = text_is(kind, "Namespace");
    placement_check(lint->arena, provider ? provider->catalogue : NULL, subject, object,
                    &lint->result.problems);
    if (service || namespace)
        check_policy(lint, subject, object);
    if (service)
        add_service(lint, subject, object);
    if (namespace) {
        subject->namespace = subject->name;
        map_put(&lint->namespaces, subject->name, subject);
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

static int line_of(const struct candidate *candidate, const char *source)
{
    for (unsigned i = 0; i < candidate->marks.count; i++) {
        struct mark mark = candidate->marks.items[i];
        if (text_is(source, mark.name) ||
            (text_starts(source, mark.name) && source[strlen(mark.name)] == '['))
            return mark.line;
    }
    return candidate->line;
}

static void judge(struct lint *lint, const struct candidate *candidate)
{
    bool certain = lint->options.provider;
    bool only_cloud =
        lint->clouds_in_use.count == 1 && map_get(&lint->clouds_in_use, candidate->provider->id);
    if (!certain && !candidate->addressed && !(candidate->unaddressed && only_cloud))
        return;
    struct findings findings =
        controllers_judge(lint->arena, candidate->provider, candidate->service, certain);
    for (unsigned i = 0; i < findings.count; i++)
        *LIST_PUSH(lint->arena, &lint->result.problems) = (struct lint_finding){
            candidate->subject, line_of(candidate, findings.items[i].source), findings.items[i]};
}

static bool is_excused(const struct lint *lint, const struct lint_finding *problem)
{
    const struct lint_object *subject = problem->subject;
    const char *key = problem->finding.source;
    if (problem->harmless_if_copy &&
        map_get(&lint->service_keys, key_in_namespace(lint, subject, key)))
        return true;

    struct arena *scratch = arena_new();
    struct service holder = {namespace_of(lint, subject), subject->name,
                             .annotations = subject->policy};
    const struct lint_object *namespace = map_get(&lint->namespaces, holder.namespace);
    struct policy policy = policy_resolve(
        scratch, lint->options.policy, namespace ? namespace->policy : (struct pairs){0}, &holder);
    bool ignored = policy.ignore_all || policy.ignored_checks & CHECK_BIT(problem->finding.check) ||
                   (key && policy_ignores_key(&policy, key));
    arena_free(scratch);
    return ignored;
}

static int compare_problems(const void *left, const void *right)
{
    const struct lint_finding *a = left, *b = right;
    if (a->subject != b->subject)
        return a->subject->order < b->subject->order ? -1 : 1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return strcmp(a->finding.cause, b->finding.cause);
}

struct lint_result lint_finish(struct lint *lint)
{
    for (unsigned i = 0; i < lint->candidates.count; i++)
        judge(lint, &lint->candidates.items[i]);

    struct lint_findings *problems = &lint->result.problems;
    unsigned kept = 0;
    for (unsigned i = 0; i < problems->count; i++)
        if (!is_excused(lint, &problems->items[i]))
            problems->items[kept++] = problems->items[i];
    problems->count = kept;
    if (kept)
        qsort(problems->items, kept, sizeof *problems->items, compare_problems);
    return lint->result;
}
