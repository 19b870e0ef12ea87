/* Probe settings that a Service asks for, and that the controller does not read for it. */
#include "azure/expected/expected.h"

static bool is_in_use(const struct probe_settings *probes, const struct unread_setting *setting)
{
    for (unsigned i = 0; i < probes->in_use.count; i++)
        if (text_is(probes->in_use.items[i].key, setting->name) &&
            text_is(probes->in_use.items[i].value, setting->value))
            return true;
    return false;
}

/* Correcting a key that would still have no effect is no use, so its removal replaces that. */
static struct fix fix_remove(const struct builder *builder, struct annotation *annotation)
{
    struct arena *arena = builder->arena;
    const char *written = pairs_get(builder->service->annotations, annotation->written_key);
    if (!text_is(written, annotation->written_value))
        return fix_or(arena, (struct fix){0}, "as it would still have no effect, remove %s",
                      annotation->written_key);
    struct fix removal = fix_remove_annotation(arena, annotation->written_key);
    if (annotation->problem == PROBLEM_INVALID)
        annotation->fix = removal;
    return removal;
}

static void explain(const struct builder *builder, const struct unread_setting *setting,
                    struct field *field)
{
    struct annotation *annotation = setting->annotation;
    field->annotation = annotation;
    field->cause = setting->cause;
    field->fix = setting->fix.count ? setting->fix : fix_remove(builder, annotation);
    /* A Service-wide key may need a step for each port. */
    struct fix all = annotation->problem == PROBLEM_IGNORED
                         ? fix_merge(builder->arena, annotation->fix, field->fix)
                         : field->fix;
    annotation_set_problem(annotation, PROBLEM_IGNORED, setting->cause, all);
}

static void expect_on_its_probe(const struct builder *builder, const struct unread_setting *setting,
                                bool in_use)
{
    struct field *field = lb_find(builder->want, CHECK_HEALTH_CHECK, setting->scope, setting->name);
    if (field && strings_have(field->values, setting->value))
        return;
    /* A shared probe that no config describes has no fields, and is the Service's only probe. */
    if (!field && in_use &&
        !lb_find(builder->want, CHECK_HEALTH_CHECK, setting->scope, FIELD_PROTOCOL))
        return;
    if (!field || field->cause)
        field = write_text(expected_writer(builder, CHECK_HEALTH_CHECK, setting->scope),
                           setting->name, NULL);
    field->values.count = 0;
    strings_add(builder->arena, &field->values, setting->value);
    explain(builder, setting, field);

    /* The TCP probe that was asked for would have no path. */
    struct field *path = lb_find(builder->want, CHECK_HEALTH_CHECK, setting->scope, FIELD_PATH);
    if (path && text_is(setting->value, "TCP"))
        path->optional = true;
}

/* One field holds the paths that none of the Service's probes will use. */
static void expect_on_any_probe(const struct builder *builder, const struct unread_setting *setting)
{
    struct field *field = lb_find(builder->want, CHECK_HEALTH_CHECK, NULL, FIELD_PROBE_PATHS);
    if (field && field->annotation == setting->annotation)
        return;
    if (!field) {
        field =
            write_text(expected_writer(builder, CHECK_HEALTH_CHECK, NULL), FIELD_PROBE_PATHS, NULL);
        field->match = MATCH_AT_LEAST;
        explain(builder, setting, field);
    } else if (setting->annotation->problem == PROBLEM_NONE) {
        struct fix fix =
            setting->fix.count ? setting->fix : fix_remove(builder, setting->annotation);
        annotation_set_problem(setting->annotation,
                               builder->match->frontends.count ? PROBLEM_CAUSE_ONLY
                                                               : PROBLEM_IGNORED,
                               setting->cause, fix);
        field->fix = fix_merge(builder->arena, field->fix, fix);
    }
    strings_add_once(builder->arena, &field->values, setting->value);
}

static void expect_setting(const struct builder *builder, const struct probe_settings *probes,
                           const struct unread_setting *setting)
{
    bool in_use = is_in_use(probes, setting);
    /* A Service-wide key has done its work if any probe has the value. */
    if (!in_use && text_is(setting->name, FIELD_PATH))
        expect_on_any_probe(builder, setting);
    else if (setting->scope && (!in_use || setting->annotation->part))
        expect_on_its_probe(builder, setting, in_use);
}

void azure_expect_unread(const struct builder *builder, const struct probe_settings *probes)
{
    /* The first fix for a path is the one that is shown, so guesses and UDP ports come last. */
    for (int last = 0; last <= 1; last++) {
        for (unsigned i = 0; i < probes->unread.count; i++) {
            const struct unread_setting *setting = &probes->unread.items[i];
            if ((setting->is_guess || !setting->scope) == last)
                expect_setting(builder, probes, setting);
        }
    }
}
