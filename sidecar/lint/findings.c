#include "lint/findings.h"

#include <stdlib.h>
#include <string.h>

const char *lint_keep(struct lint_store *store, const char *text)
{
    return map_intern(store->arena, &store->texts, text);
}

const char *lint_namespace(const struct lint_store *store, const struct lint_object *object)
{
    return object->namespace ? object->namespace : store->options.default_namespace;
}

const char *lint_object_name(struct arena *arena, const struct lint_object *object)
{
    if (text_is(object->kind, LINT_VALUES_KIND) || !*object->name)
        return object->kind;
    bool namespaced = object->namespace && !text_is(object->kind, "Namespace");
    return arena_printf(arena, "%s %s%s%s", object->kind, namespaced ? object->namespace : "",
                        namespaced ? "/" : "", object->name);
}

struct policy lint_policy(const struct lint_context *context)
{
    const struct lint_store *store = context->store;
    struct service holder = {lint_namespace(store, context->object), context->object->name,
                             .annotations = context->object->policy};
    const struct lint_object *namespace = map_get(&store->namespaces, holder.namespace);
    return policy_resolve(context->scratch, store->options.policy,
                          namespace ? namespace->policy : (struct pairs){0}, &holder);
}

struct lint_finding *lint_add_finding(const struct lint_context *context, int line,
                                      struct finding finding)
{
    struct lint_store *store = context->store;
    struct lint_finding *item = LIST_PUSH(store->arena, &store->findings);
    *item = (struct lint_finding){
        context->object,
        context->object->file,
        line ? line : context->object->line,
        {.check = finding.check,
         .severity = finding.severity,
         .expected = lint_keep(store, finding.expected),
         .actual = lint_keep(store, finding.actual),
         .cause = lint_keep(store, finding.cause),
         .source = lint_keep(store, finding.source)},
    };
    for (unsigned i = 0; i < finding.advice.count; i++) {
        struct advice_step step = finding.advice.items[i];
        step.text = lint_keep(store, step.text);
        step.command = lint_keep(store, step.command);
        *LIST_PUSH(store->arena, &item->finding.advice) = step;
    }
    return item;
}

void lint_add_hint(const struct lint_context *context, int line, const char *text)
{
    struct lint_store *store = context->store;
    *LIST_PUSH(store->arena, &store->hints) = (struct lint_hint){
        context->object, line ? line : context->object->line, lint_keep(store, text)};
}

static int compare_numbers(long a, long b)
{
    return (a > b) - (a < b);
}

/* Sorts in the order of the input. The rest only makes the order within a line repeatable. */
static int compare_findings(const void *left, const void *right)
{
    const struct lint_finding *a = left, *b = right;
    int order = compare_numbers(a->object->order, b->object->order);
    order = order ? order : strcmp(a->file, b->file);
    order = order ? order : compare_numbers(a->line, b->line);
    order = order ? order : compare_numbers(b->finding.severity, a->finding.severity);
    order = order ? order : compare_numbers(a->finding.check, b->finding.check);
    if (order || !a->finding.cause || !b->finding.cause)
        return order;
    return strcmp(a->finding.cause, b->finding.cause);
}

static int compare_hints(const void *left, const void *right)
{
    const struct lint_hint *a = left, *b = right;
    int order = compare_numbers(a->object->order, b->object->order);
    order = order ? order : compare_numbers(a->line, b->line);
    return order ? order : strcmp(a->text, b->text);
}

static void sort_findings(struct lint_findings *findings)
{
    if (findings->count)
        qsort(findings->items, findings->count, sizeof *findings->items, compare_findings);
}

/* Without a finding: whether the whole object is ignored. */
static bool is_ignored(struct lint_store *store, const struct lint_object *object,
                       const struct finding *finding)
{
    struct lint_context context = {store, object, arena_new()};
    struct policy policy = lint_policy(&context);
    bool ignored = policy.ignore_all ||
                   (finding && (policy.ignored_checks & CHECK_BIT(finding->check) ||
                                (finding->source && policy_ignores_key(&policy, finding->source))));
    arena_free(context.scratch);
    return ignored;
}

static bool is_accepted(struct lint_store *store, struct lint_finding *item)
{
    const struct lint_object *object = item->object;
    bool ignored = is_ignored(store, object, &item->finding);
    item->reason = ignored ? ACCEPTED_IGNORED : ACCEPTED_BASELINE;
    return ignored ||
           baseline_has_finding(store->options.baseline,
                                (struct object_id){object->kind, object->namespace, object->name},
                                &item->finding);
}

void lint_store_settle(struct lint_store *store)
{
    struct lint_findings *findings = &store->findings;
    unsigned kept = 0;
    for (unsigned i = 0; i < findings->count; i++) {
        if (is_accepted(store, &findings->items[i]))
            *LIST_PUSH(store->arena, &store->accepted) = findings->items[i];
        else
            findings->items[kept++] = findings->items[i];
    }
    findings->count = kept;
    sort_findings(findings);
    sort_findings(&store->accepted);

    struct lint_hints *hints = &store->hints;
    kept = 0;
    for (unsigned i = 0; i < hints->count; i++)
        if (!is_ignored(store, hints->items[i].object, NULL))
            hints->items[kept++] = hints->items[i];
    hints->count = kept;
    if (kept)
        qsort(hints->items, kept, sizeof *hints->items, compare_hints);
}
