#include "check/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    finding.fix = arena_strdup(arena, finding.fix);
    finding.source = arena_strdup(arena, finding.source);
    finding.note = arena_strdup(arena, finding.note);
    return finding;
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
    copy.findings = (struct findings){0};
    for (unsigned i = 0; i < original->findings.count; i++)
        *LIST_PUSH(arena, &copy.findings) = copy_finding(arena, original->findings.items[i]);
    return copy;
}

void results_put(struct results *results, const struct evaluation *evaluation)
{
    if (!results->arena)
        results->arena = arena_new();
    struct result *result = ARENA_NEW(results->arena, struct result);
    result->assessment = copy_assessment(results->arena, &evaluation->assessment);
    result->counts = evaluation_counts(evaluation) || evaluation->comparison->have.failure;
    enum state state = evaluation->assessment.state;
    result->may_settle = state == STATE_DRIFTED ||
                         (state == STATE_UNKNOWN && evaluation->comparison->have.unsettled);
    result->changed_at = fmax(evaluation->evidence.changed_at, evaluation->declared.changed_at);
    map_put(&results->by_uid, arena_strdup(results->arena, evaluation->service->uid), result);
}

const struct result *results_get(const struct results *results, const struct service *service)
{
    return map_get(&results->by_uid, service->uid);
}

static int by_name(const void *left, const void *right)
{
    const struct assessment *a = left, *b = right;
    int order = strcmp(a->namespace, b->namespace);
    return order ? order : strcmp(a->name, b->name);
}

struct assessments results_list(const struct results *results, struct arena *arena,
                                struct services services)
{
    struct assessments list = {.capacity = services.count};
    list.items = arena_alloc(arena, services.count * sizeof *list.items);
    for (unsigned i = 0; i < services.count; i++) {
        const struct result *result = results_get(results, services.items[i]);
        if (result && result->counts)
            list.items[list.count++] = result->assessment;
    }
    qsort(list.items, list.count, sizeof *list.items, by_name);
    return list;
}

void results_free(struct results *results)
{
    map_free(&results->by_uid);
    arena_free(results->arena);
}
