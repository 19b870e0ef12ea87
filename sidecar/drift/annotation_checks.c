#include "drift/annotation_checks.h"

#include "drift/advice.h"
#include "drift/finding_builder.h"
#include "drift/risks.h"

static enum check check_for_problem(enum problem problem)
{
    if (problem == PROBLEM_INVALID)
        return CHECK_ANNOTATION_INVALID;
    return problem == PROBLEM_IGNORED ? CHECK_ANNOTATION_IGNORED : CHECK_NONE;
}

static struct finding_part describe_problem(struct arena *arena, const struct service *service,
                                            const struct annotation *annotation)
{
    /* A split key's value is only a part of what is on the Service. */
    const char *value = pairs_get(service->annotations, annotation->written_key);
    struct finding_part part = {
        .expected = "annotations that take effect",
        .actual = arena_printf(arena, "%s: %s", annotation->written_key,
                               text_quote(arena, value ? value : annotation->written_value)),
        .cause = annotation->cause,
        .fix = annotation->fix,
        .source = annotation->source,
    };
    if (annotation->problem == PROBLEM_INVALID)
        part.expected = annotation->spec && text_is(annotation->key, annotation->written_key)
                            ? "a value that the controller accepts"
                            : "an annotation that the controller knows";
    return part;
}

static bool explains(const struct annotation *annotation, struct differences differences)
{
    for (unsigned i = 0; i < differences.count; i++)
        if (differences.items[i].want->annotation == annotation)
            return true;
    return false;
}

/* VERDICT_UNREAD or VERDICT_FAILED while it is not known whether the problem has a consequence. */
static enum verdict consequence_of(const struct annotation *annotation, const struct lb *want,
                                   const enum verdict verdicts[CHECK_COUNT])
{
    if (!annotation->meant || !annotation->spec)
        return VERDICT_SAME;
    check_set checks = CHECK_BIT(annotation->spec->check);
    for (unsigned i = 0; i < want->fields.count; i++)
        if (want->fields.items[i]->annotation == annotation)
            checks |= CHECK_BIT(want->fields.items[i]->check);
    EACH_CHECK (check)
        if (checks & FIELD_CHECKS & CHECK_BIT(check) && verdicts[check] <= VERDICT_FAILED)
            return verdicts[check];
    return VERDICT_SAME;
}

static check_set uncompared_checks(const enum verdict verdicts[CHECK_COUNT])
{
    check_set checks = 0;
    EACH_CHECK (check)
        if (verdicts[check] < VERDICT_SAME)
            checks |= CHECK_BIT(check);
    return checks;
}

static void add_policy_mistakes(struct arena *arena, const struct policy *policy,
                                struct finding_builder *builder)
{
    for (unsigned i = 0; i < policy->mistakes.count; i++) {
        const struct policy_mistake *mistake = &policy->mistakes.items[i];
        finding_builder_add(
            arena, builder,
            (struct finding_part){.expected = mistake->expected,
                                  .actual = mistake->actual,
                                  .cause = "lbdrift cannot read that entry, and skips it",
                                  .fix = mistake->fix,
                                  .source = mistake->source});
    }
}

static struct outcome outcome_of(struct arena *arena, const struct finding_builder *builder,
                                 const struct evidence *evidence, enum check check,
                                 enum verdict otherwise)
{
    if (!builder->count)
        return (struct outcome){otherwise};
    return (struct outcome){
        VERDICT_DIFFERS, finding_builder_finish(arena, builder, evidence, check, SEVERITY_WARNING)};
}

struct outcome check_annotation_problems(struct arena *arena, const struct evidence *evidence,
                                         enum check check, const enum verdict verdicts[CHECK_COUNT],
                                         struct differences differences)
{
    const struct comparison *comparison = evidence->comparison;
    const struct policy *policy = &evidence->declared->policy;
    /* On the wrong kind of load balancer, annotations are without effect as a matter of course. */
    bool follows = check == CHECK_ANNOTATION_IGNORED && verdicts[CHECK_TYPE] == VERDICT_DIFFERS;
    enum verdict otherwise = VERDICT_SAME;
    struct finding_builder builder = {0};
    for (unsigned i = 0; i < comparison->annotations->list.count; i++) {
        const struct annotation *annotation = &comparison->annotations->list.items[i];
        if (check_for_problem(annotation->problem) != check)
            continue;
        enum verdict consequence = consequence_of(annotation, &comparison->want, verdicts);
        struct finding_part part =
            describe_problem(arena, comparison->annotations->service, annotation);
        part.fix = fix_with_risks(arena, part.fix, annotation, &comparison->want,
                                  uncompared_checks(verdicts));
        if (follows || explains(annotation, differences) ||
            policy_ignores_key(policy, annotation->written_key))
            otherwise = otherwise == VERDICT_SAME ? VERDICT_SUPPRESSED : otherwise;
        else if (consequence == VERDICT_UNREAD)
            return (struct outcome){VERDICT_UNREAD};
        else if (consequence == VERDICT_FAILED)
            otherwise = VERDICT_FAILED;
        else
            finding_builder_add(arena, &builder, part);
    }
    if (check == CHECK_ANNOTATION_INVALID)
        add_policy_mistakes(arena, policy, &builder);
    return outcome_of(arena, &builder, evidence, check, otherwise);
}

static bool is_of_another_cloud(const struct annotations *annotations,
                                const struct lost_annotation *lost)
{
    for (unsigned i = 0; i < annotations->list.count; i++)
        if (text_is(annotations->list.items[i].written_key, lost->key))
            return false;
    return !lost->templated && asks_for_private_address(lost->key, NULL);
}

/* The parsed annotation's fix also corrects what would keep the controller from reading it. */
static struct fix edit_for_lost(const struct annotations *annotations,
                                const struct lost_annotation *lost)
{
    const struct annotation *other = annotations->other_cloud_internal;
    if (other && text_is(other->written_key, lost->key))
        return other->fix;
    const struct annotation *own = annotations_find(annotations, lost->key);
    return own && own->problem == PROBLEM_LOST ? own->fix : lost->fix;
}

/* Putting an annotation back can replace or leak a load balancer, which its fix must say too. */
static struct fix fix_for_lost(struct arena *arena, const struct comparison *comparison,
                               const struct lost_annotation *lost, check_set uncompared,
                               struct differences differences)
{
    const struct annotations *annotations = comparison->annotations;
    struct fix edit = fix_with_risks(arena, edit_for_lost(annotations, lost),
                                     annotation_written_as(annotations, lost->key),
                                     &comparison->want, uncompared);
    for (unsigned i = 0; i < differences.count; i++) {
        const struct field *want = differences.items[i].want;
        if (!want->annotation || !text_is(want->annotation->written_key, lost->key))
            continue;
        if (CHECK_BIT(want->check) & IDENTITY_CHECKS)
            return fix_with_consequence(arena, edit, want);
        if (want->warning)
            edit = fix_warn(arena, edit, "%s", want->warning);
        if (want->fix.count)
            edit = fix_warn(arena, edit, "the fix of the check %s says what else it takes",
                            check_id(want->check));
    }
    return edit;
}

struct outcome check_lost_annotations(struct arena *arena, const struct evidence *evidence,
                                      enum verdict existence,
                                      const enum verdict verdicts[CHECK_COUNT],
                                      struct differences differences)
{
    const struct comparison *comparison = evidence->comparison;
    struct finding_builder builder = {0};
    for (unsigned i = 0; i < evidence->declared->lost.count; i++) {
        const struct lost_annotation *lost = &evidence->declared->lost.items[i];
        if (lost->only_if_public || is_of_another_cloud(comparison->annotations, lost)) {
            if (existence <= VERDICT_FAILED)
                return (struct outcome){existence};
            if (comparison->have.exposure != EXPOSURE_PUBLIC)
                continue;
        }
        finding_builder_add(
            arena, &builder,
            (struct finding_part){.expected = arena_printf(arena, "%s: %s", lost->key,
                                                           text_quote(arena, lost->value)),
                                  .actual = "no such annotation on the Service",
                                  .cause = lost->cause,
                                  .fix = fix_for_lost(arena, comparison, lost,
                                                      uncompared_checks(verdicts), differences),
                                  .source = lost->source});
    }
    return outcome_of(arena, &builder, evidence, CHECK_ANNOTATION_LOST, VERDICT_SAME);
}

static struct finding_part describe_policy_violation(struct arena *arena,
                                                     const struct evidence *evidence,
                                                     struct differences differences,
                                                     enum check check, const char *expected,
                                                     const char *actual, const char *source)
{
    struct diagnosis diagnosis =
        explain_policy_violation(arena, evidence, check, expected, differences);
    return (struct finding_part){
        .expected = arena_printf(arena, "%s=%s", check_id(check), expected),
        .actual = arena_printf(arena, "%s=%s", check_id(check), actual),
        .cause = diagnosis.cause,
        .fix = fix_or(arena, diagnosis.fix, "change %s", source),
        .source = source,
    };
}

struct outcome check_policy(struct arena *arena, const struct evidence *evidence,
                            enum verdict existence, struct differences differences)
{
    const struct policy *policy = &evidence->declared->policy;
    const struct lb *have = &evidence->comparison->have;
    if (policy->exposure == EXPOSURE_UNKNOWN && !policy->type)
        return (struct outcome){VERDICT_SAME};
    if (existence != VERDICT_SAME)
        return (struct outcome){existence <= VERDICT_FAILED ? existence : VERDICT_SUPPRESSED};

    struct finding_builder builder = {0};
    bool wrong_exposure = policy->exposure != EXPOSURE_UNKNOWN &&
                          have->exposure != EXPOSURE_UNKNOWN && policy->exposure != have->exposure;
    if (wrong_exposure)
        finding_builder_add(arena, &builder,
                            describe_policy_violation(arena, evidence, differences, CHECK_EXPOSURE,
                                                      exposure_name(policy->exposure),
                                                      exposure_name(have->exposure),
                                                      policy->exposure_source));
    /* An expected type applies only to classic and network load balancers. */
    bool has_kind = text_is(have->type, "classic") || text_is(have->type, "network");
    if (policy->type && has_kind && !text_is(policy->type, have->type))
        finding_builder_add(arena, &builder,
                            describe_policy_violation(arena, evidence, differences, CHECK_TYPE,
                                                      policy->type, have->type,
                                                      policy->type_source));
    struct outcome outcome = outcome_of(arena, &builder, evidence, CHECK_POLICY, VERDICT_SAME);
    if (wrong_exposure && have->exposure == EXPOSURE_PUBLIC)
        outcome.finding.severity = SEVERITY_CRITICAL;
    return outcome;
}

struct findings assess_offline(struct arena *arena, const struct annotations *annotations,
                               const struct lb *want)
{
    struct findings findings = {0};
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        enum check check = check_for_problem(annotation->problem);
        if (check == CHECK_NONE)
            continue;
        struct finding_part part = describe_problem(arena, annotations->service, annotation);
        part.fix = fix_with_risks(arena, part.fix, annotation, want, ALL_CHECKS);
        *LIST_PUSH(arena, &findings) = (struct finding){.check = check,
                                                        .expected = part.expected,
                                                        .actual = part.actual,
                                                        .cause = part.cause,
                                                        .advice = advice_for(arena, part.fix, NULL),
                                                        .source = annotation->written_key};
    }
    for (unsigned i = 0; i < want->rejections.count; i++) {
        const struct rejection *rejection = &want->rejections.items[i];
        *LIST_PUSH(arena, &findings) =
            (struct finding){.check = CHECK_NOT_PROVISIONED,
                             .expected = "a Service that the controller accepts",
                             .actual = "one that it refuses",
                             .cause = rejection->cause,
                             .advice = advice_for(arena, rejection->fix, NULL),
                             .source = rejection->path};
    }
    return findings;
}
