#include "drift/advice.h"

#include "lbdrift/json.h"

enum {
    LONGEST_TEXT = 1500,
    LONGEST_VALUE = 4096,
    LONGEST_COMMAND = 16384,
    MOST_STEPS_IN_ONE_TEXT = 12
};

#define RECREATE "delete the Service, wait until it is gone and create it again"
#define SECOND_SERVICE                                                                             \
    "create a second Service with the same selector and ports, and with the annotation from the "  \
    "start"
#define RECREATE_WARNING                                                                           \
    "traffic stops meanwhile, and the load balancer is replaced, with its address unless that is " \
    "static"

struct writer {
    struct arena *arena;
    const struct advice_context *context; /* may be NULL */
    struct advice advice;
};

/* Escaping a control character, or cutting a text, would change what a command does. */
static bool can_be_shown(struct arena *arena, const char *text, size_t most)
{
    return !text || text_is(text, text_printable(arena, text, most));
}

static void add_step(struct writer *writer, const char *text, struct strings warnings,
                     const char *command)
{
    struct arena *arena = writer->arena;
    if (!can_be_shown(arena, command, LONGEST_COMMAND))
        command = NULL;
    text = text_printable(arena, text, LONGEST_TEXT);
    if (warnings.count)
        text = arena_printf(
            arena, "%s (note that %s)", text,
            text_printable(arena, strings_join(arena, warnings, "; also, "), 2 * LONGEST_TEXT));
    *LIST_PUSH(arena, &writer->advice) = (struct advice_step){text, command};
}

static void add_plain_step(struct writer *writer, const char *text, const char *command)
{
    add_step(writer, text, (struct strings){0}, command);
}

const char *cluster_flags(struct arena *arena, const char *kubeconfig, const char *context)
{
    struct buffer flags = {0};
    buffer_add(&flags, "");
    if (kubeconfig)
        buffer_printf(&flags, " --kubeconfig %s", text_shell_word(arena, kubeconfig));
    if (context)
        buffer_printf(&flags, " --context %s", text_shell_word(arena, context));
    return buffer_finish(&flags, arena);
}

static const char *flags_of(const struct writer *writer)
{
    return cluster_flags(writer->arena, writer->context->kubeconfig, writer->context->kube_context);
}

/* `arguments` may be NULL. */
static const char *kubectl(const struct writer *writer, const char *verb, const char *arguments)
{
    struct arena *arena = writer->arena;
    const struct service *service = writer->context->service;
    return arena_printf(arena, "kubectl %s service -n %s %s%s%s%s", verb,
                        text_shell_word(arena, service->namespace),
                        text_shell_word(arena, service->name), arguments ? " " : "",
                        arguments ? arguments : "", flags_of(writer));
}

static void add_manager_step(struct writer *writer, struct advice_step step,
                             struct strings warnings)
{
    bool has_flags = step.command && writer->context->manager->takes_cluster_flags;
    add_step(writer, step.text, warnings,
             has_flags ? arena_printf(writer->arena, "%s%s", step.command, flags_of(writer))
                       : step.command);
}

static bool is_service_edit(const struct fix_step *step)
{
    return step->kind <= STEP_EDIT;
}

static bool is_alternative(const struct fix_step *step)
{
    return step->kind == STEP_ALTERNATIVE || (step->kind == STEP_ANNOTATE_LIVE && step->text);
}

/* Unlike text_quote(), it cuts nothing, as the value is there to be copied. */
static const char *quote_whole(struct arena *arena, const char *value)
{
    cJSON *node = cJSON_CreateStringReference(value);
    json_delete_with(arena, node);
    return json_print(arena, node);
}

static const char *describe_edit(struct arena *arena, const struct fix_step *step)
{
    if (step->text)
        return step->text;
    if (step->kind == STEP_REMOVE_ANNOTATION)
        return arena_printf(arena, "remove %s", step->key);
    if (step->kind == STEP_REMOVE_FIELD)
        return arena_printf(arena, "remove spec.%s", step->key);
    if (step->kind == STEP_SET_FIELD)
        return arena_printf(arena, "set spec.%s: %s", step->key, step->value);
    return arena_printf(arena, "set %s: %s", step->key, quote_whole(arena, step->value));
}

static const char *describe_edits(struct arena *arena, struct fix edits, struct strings *warnings)
{
    struct strings texts = {0};
    for (unsigned i = 0; i < edits.count; i++) {
        const struct fix_step *step = &edits.steps[i];
        strings_add_once(arena, &texts, describe_edit(arena, step));
        for (unsigned j = 0; j < step->warnings.count; j++)
            strings_add_once(arena, warnings, step->warnings.items[j]);
    }
    return strings_join(arena, texts, ", and ");
}

static bool edits_spec(struct fix edits)
{
    return fix_has(edits, STEP_SET_FIELD) || fix_has(edits, STEP_REMOVE_FIELD);
}

static const char *merge_patch(struct arena *arena, struct fix edits)
{
    struct strings annotations = {0}, fields = {0};
    for (unsigned i = 0; i < edits.count; i++) {
        const struct fix_step *step = &edits.steps[i];
        bool is_field = step->kind == STEP_SET_FIELD || step->kind == STEP_REMOVE_FIELD;
        const char *value = !step->value ? "null"
                            : is_field   ? step->value
                                         : quote_whole(arena, step->value);
        strings_add(arena, is_field ? &fields : &annotations,
                    arena_printf(arena, "%s:%s", quote_whole(arena, step->key), value));
    }
    const char *metadata = annotations.count
                               ? arena_printf(arena, "\"metadata\":{\"annotations\":{%s}},",
                                              strings_join(arena, annotations, ","))
                               : "";
    return arena_printf(arena, "{%s\"spec\":{%s}}", metadata, strings_join(arena, fields, ","));
}

static const char *edit_verb(struct fix edits)
{
    return edits_spec(edits) ? "patch" : "annotate";
}

/* One command makes all the edits, so that the controller never sees half of them. */
static const char *edit_arguments(struct arena *arena, struct fix edits)
{
    if (edits_spec(edits))
        return arena_printf(arena, "--type merge -p %s",
                            text_shell_word(arena, merge_patch(arena, edits)));
    struct strings words = {0};
    strings_add(arena, &words, "--overwrite");
    for (unsigned i = 0; i < edits.count; i++) {
        const struct fix_step *step = &edits.steps[i];
        const char *word = step->value ? arena_printf(arena, "%s=%s", step->key, step->value)
                                       : arena_printf(arena, "%s-", step->key);
        strings_add(arena, &words, text_shell_word(arena, word));
    }
    return strings_join(arena, words, " ");
}

static const char *live_edit_command(const struct writer *writer, struct fix edits)
{
    return kubectl(writer, edit_verb(edits), edit_arguments(writer->arena, edits));
}

/* Two differences may each call for another value of one key. A person has to combine those. */
static bool edits_conflict(struct fix edits)
{
    for (unsigned i = 0; i < edits.count; i++)
        for (unsigned j = 0; j < i; j++)
            if (text_is(edits.steps[i].key, edits.steps[j].key) &&
                !text_is(edits.steps[i].value, edits.steps[j].value))
                return true;
    return false;
}

static bool fit_in_a_command(struct arena *arena, struct fix edits)
{
    for (unsigned i = 0; i < edits.count; i++)
        if (!can_be_shown(arena, edits.steps[i].key, LONGEST_VALUE) ||
            !can_be_shown(arena, edits.steps[i].value, LONGEST_VALUE))
            return false;
    return can_be_shown(arena, edit_arguments(arena, edits), LONGEST_COMMAND / 2);
}

static bool kubectl_can_make(const struct writer *writer, struct fix edits)
{
    const struct manager *manager = writer->context->manager;
    bool lasts =
        !manager->reverts_live_edits || (manager->takes_no_annotations && !edits_spec(edits));
    return lasts && !fix_has(edits, STEP_EDIT) && !edits_conflict(edits) &&
           fit_in_a_command(writer->arena, edits);
}

static const char *manifest_place(const struct writer *writer)
{
    return text_first(writer->context->manager->place, "its manifest");
}

static void write_edits(struct writer *writer, struct fix edits)
{
    struct arena *arena = writer->arena;
    struct strings warnings = {0};
    const char *text = describe_edits(arena, edits, &warnings);
    if (!writer->context) {
        add_step(writer, text, warnings, NULL);
        return;
    }
    const struct manager *manager = writer->context->manager;
    if (manager->takes_no_annotations && !edits_spec(edits)) {
        add_step(writer, arena_printf(arena, "on the live Service, %s", text), warnings,
                 kubectl_can_make(writer, edits) ? live_edit_command(writer, edits) : NULL);
        return;
    }
    if (kubectl_can_make(writer, edits)) {
        add_step(
            writer,
            arena_printf(arena, "in %s and on the live Service, %s", manifest_place(writer), text),
            warnings, live_edit_command(writer, edits));
        return;
    }
    add_step(writer, arena_printf(arena, "in %s, %s", manifest_place(writer), text), warnings,
             NULL);
    const char *apply = manager->place ? manager->apply.text : "apply the manifest";
    if (apply)
        add_manager_step(writer, (struct advice_step){apply, manager->apply.command},
                         (struct strings){0});
}

static void write_reconcile(struct writer *writer, const struct fix_step *step)
{
    /* Any change to an annotation makes every controller reconcile the Service. */
    const char *command =
        writer->context ? kubectl(writer, "annotate", "--overwrite resync-at=$(date +%s)") : NULL;
    add_step(writer, text_first(step->text, "trigger a reconcile"), step->warnings, command);
}

/* Writes all steps but the alternatives and recreating the Service. */
static void write_steps(struct writer *writer, struct fix fix)
{
    for (unsigned i = 0; i < fix.count; i++) {
        const struct fix_step *step = &fix.steps[i];
        if (is_service_edit(step)) {
            struct fix edits = {step, 1};
            for (; i + 1 < fix.count && is_service_edit(&fix.steps[i + 1]); i++)
                edits.count++;
            write_edits(writer, edits);
        } else if (step->kind == STEP_RECONCILE) {
            write_reconcile(writer, step);
        } else if (step->kind == STEP_APPLY && writer->context &&
                   writer->context->manager->is_gitops) {
            add_manager_step(writer, writer->context->manager->apply, step->warnings);
        } else if (step->kind == STEP_KUBECTL && writer->context) {
            add_step(writer, step->text, step->warnings,
                     arena_printf(writer->arena, "%s%s", step->command, flags_of(writer)));
        } else if (step->kind == STEP_ANNOTATE_LIVE && !step->text) {
            add_step(writer, "annotate the Service itself, which the operator leaves alone",
                     step->warnings,
                     writer->context && fit_in_a_command(writer->arena, (struct fix){step, 1})
                         ? live_edit_command(writer, (struct fix){step, 1})
                         : NULL);
        } else if (step->kind != STEP_RECREATE && !is_alternative(step)) {
            add_step(writer, step->text, step->warnings, step->command);
        }
    }
}

/* The copy is saved first, so that a failure after the deletion loses nothing. It replaces an
 * earlier copy only if the Service could still be read. */
static void recreate_from_copy(struct writer *writer, struct fix edits, struct strings warnings)
{
    struct arena *arena = writer->arena;
    const struct service *service = writer->context->service;
    const char *file = text_shell_word(
        arena, arena_printf(arena, "%s.%s.copy.yaml", service->namespace, service->name));
    const char *filter = edits.count ? arena_printf(arena, " | kubectl %s --local -f - -o yaml %s",
                                                    edit_verb(edits), edit_arguments(arena, edits))
                                     : "";
    add_plain_step(writer,
                   edits.count ? "save a copy of the Service with that change"
                               : "save a copy of the Service",
                   arena_printf(arena, "%s%s > %s.new && mv %s.new %s",
                                kubectl(writer, "get", "-o yaml"), filter, file, file, file));
    write_steps(writer, writer->context->want->before_recreate);
    add_step(writer, RECREATE, warnings,
             arena_printf(arena, "kubectl replace --force -f %s%s", file, flags_of(writer)));
}

/* The steps that come before recreating the Service, by when they may be taken. */
struct preparation {
    struct fix others;       /* at any time */
    struct fix source_edits; /* these and `edits` must not reach the live Service */
    struct fix edits;
    const char *apply; /* or NULL */
};

static struct preparation sort_preparation(struct arena *arena, struct fix before)
{
    struct preparation sorted = {0};
    for (unsigned i = 0; i < before.count; i++) {
        struct fix one = {&before.steps[i], 1};
        if (is_service_edit(one.steps))
            sorted.edits = fix_then(arena, sorted.edits, one);
        else if (one.steps->kind == STEP_EDIT_SOURCE)
            sorted.source_edits = fix_then(arena, sorted.source_edits, one);
        else if (one.steps->kind == STEP_APPLY)
            sorted.apply = one.steps->text;
        else if (one.steps->kind != STEP_RECONCILE)
            sorted.others = fix_then(arena, sorted.others, one);
    }
    return sorted;
}

static void write_edits_for_new_service(struct writer *writer, const struct preparation *steps)
{
    struct arena *arena = writer->arena;
    bool by_hand = writer->context && !writer->context->manager->reverts_live_edits;
    const char *not_yet = by_hand ? ", but do not apply that to the live Service" : "";
    for (unsigned i = 0; i < steps->source_edits.count; i++) {
        const struct fix_step *step = &steps->source_edits.steps[i];
        bool is_last = i + 1 == steps->source_edits.count && !steps->edits.count;
        add_step(writer, arena_printf(arena, "%s%s", step->text, is_last ? not_yet : ""),
                 step->warnings, step->command);
    }
    if (!steps->edits.count)
        return;
    struct strings warnings = {0};
    const char *text = describe_edits(arena, steps->edits, &warnings);
    if (writer->context)
        text = arena_printf(arena, "in %s, %s%s", manifest_place(writer), text, not_yet);
    add_step(writer, text, warnings, NULL);
}

static void recreate_from_source(struct writer *writer, const struct preparation *steps,
                                 struct strings warnings)
{
    struct arena *arena = writer->arena;
    const struct manager *manager = writer->context->manager;
    bool pauses = manager->pause.text && (steps->edits.count || steps->source_edits.count);
    /* These may edit the source too, and that edit has to arrive. */
    write_steps(writer, writer->context->want->before_recreate);
    if (pauses)
        add_manager_step(writer, manager->pause, (struct strings){0});
    write_edits_for_new_service(writer, steps);
    if (manager->place)
        strings_add(arena, &warnings,
                    arena_printf(arena,
                                 "the new Service has only the annotations that come from %s, so "
                                 "first see that all are declared there",
                                 manager->place));
    /* A script that runs each command must not delete what only a person can bring back. */
    add_step(writer, "delete the Service, and wait until it is gone", warnings,
             manager->reverts_live_edits ? kubectl(writer, "delete", NULL) : NULL);

    if (pauses && manager->is_gitops)
        add_manager_step(writer, manager->resume, (struct strings){0});
    struct advice_step restore = pauses && !manager->is_gitops ? manager->resume : manager->restore;
    if (steps->apply && !manager->reverts_live_edits)
        restore = (struct advice_step){arena_printf(arena, "to create it again, %s", steps->apply)};
    struct strings reach = {0};
    if (manager->place && (steps->edits.count || steps->source_edits.count))
        strings_add(arena, &reach,
                    "the change also reaches any other Service that shares the setting, so delete "
                    "those first too");
    restore.text = text_first(restore.text, "create it again from its manifest");
    add_manager_step(writer, restore, reach);
}

/* The edits in `before` are for the new Service. On the live one they may fail, or leak its load
 * balancer. */
static void write_recreate(struct writer *writer, struct fix before, const struct fix_step *step)
{
    struct arena *arena = writer->arena;
    struct preparation steps = sort_preparation(arena, before);
    write_steps(writer, steps.others);

    struct strings warnings = {0};
    strings_add(arena, &warnings, RECREATE_WARNING);
    for (unsigned i = 0; i < step->warnings.count; i++)
        strings_add(arena, &warnings, step->warnings.items[i]);
    if (!writer->context) {
        write_edits_for_new_service(writer, &steps);
        add_step(writer, "if it is already deployed, " RECREATE, warnings, NULL);
        return;
    }
    if (kubectl_can_make(writer, steps.edits) && !steps.source_edits.count && !steps.apply) {
        write_edits_for_new_service(writer, &steps);
        recreate_from_copy(writer, steps.edits, warnings);
    } else {
        recreate_from_source(writer, &steps, warnings);
    }
    write_steps(writer, writer->context->want->after_recreate);
}

static bool needs_live_annotation(struct fix fix)
{
    for (unsigned i = 0; i < fix.count; i++)
        if (fix.steps[i].kind == STEP_ANNOTATE_LIVE && !is_alternative(&fix.steps[i]))
            return true;
    return false;
}

static bool has_step(struct advice advice, const char *text)
{
    for (unsigned i = 0; i < advice.count; i++)
        if (text_is(advice.items[i].text, text))
            return true;
    return false;
}

static void write_alternative(struct writer *writer, const struct fix_step *step, bool recreates)
{
    struct arena *arena = writer->arena;
    const char *lead = arena_printf(arena, "or, %s", step->text);
    if (step->kind == STEP_ANNOTATE_LIVE)
        lead = arena_printf(arena, "%s, %s", lead,
                            recreates ? SECOND_SERVICE : "annotate the Service itself");
    /* Each of several lost annotations offers the same way out. */
    if (!step->instead.count && !has_step(writer->advice, lead))
        add_step(writer, lead, step->warnings, NULL);
    struct advice own = advice_for(arena, step->instead, writer->context);
    for (unsigned i = 0; i < own.count; i++)
        add_plain_step(writer, arena_printf(arena, "%s, %s", i ? "then" : lead, own.items[i].text),
                       own.items[i].command);
}

static void write_alternatives(struct writer *writer, struct fix fix)
{
    unsigned first = writer->advice.count;
    for (unsigned i = 0; i < fix.count; i++)
        if (is_alternative(&fix.steps[i]))
            write_alternative(writer, &fix.steps[i], fix_has(fix, STEP_RECREATE));
    for (unsigned i = first; i < writer->advice.count; i++)
        writer->advice.items[i].is_alternative = true;
}

struct advice advice_for(struct arena *arena, struct fix fix, const struct advice_context *context)
{
    struct writer writer = {arena, context};
    unsigned before = 0;
    while (before < fix.count && fix.steps[before].kind != STEP_RECREATE)
        before++;
    if (before == fix.count) {
        write_steps(&writer, fix);
    } else if (needs_live_annotation(fix) || (context && context->manager->takes_no_annotations)) {
        add_plain_step(
            &writer, SECOND_SERVICE ", as the operator's own Service cannot get it in time", NULL);
        add_plain_step(&writer, "move the clients to the new address", NULL);
        if (context)
            write_steps(&writer, context->want->before_recreate);
        add_plain_step(&writer, "have the operator make its Service a ClusterIP", NULL);
    } else {
        write_recreate(&writer, (struct fix){fix.steps, before}, &fix.steps[before]);
        write_steps(&writer, (struct fix){fix.steps + before + 1, fix.count - before - 1});
    }
    write_alternatives(&writer, fix);
    return writer.advice;
}

const char *advice_text(struct arena *arena, struct advice advice, bool with_commands)
{
    struct buffer text = {0};
    buffer_add(&text, "");
    for (unsigned i = 0; i < advice.count && i < MOST_STEPS_IN_ONE_TEXT; i++) {
        buffer_printf(&text, "%s%s", i ? "; " : "", advice.items[i].text);
        if (with_commands && advice.items[i].command)
            buffer_printf(&text, ": `%s`", advice.items[i].command);
    }
    if (advice.count > MOST_STEPS_IN_ONE_TEXT)
        buffer_printf(&text, "; and %u more steps, which lbdrift explain lists",
                      advice.count - MOST_STEPS_IN_ONE_TEXT);
    return buffer_finish(&text, arena);
}

struct advice advice_copy(struct arena *arena, struct advice advice)
{
    struct advice copy = {0};
    for (unsigned i = 0; i < advice.count; i++)
        *LIST_PUSH(arena, &copy) = (struct advice_step){
            arena_strdup(arena, advice.items[i].text), arena_strdup(arena, advice.items[i].command),
            advice.items[i].is_alternative};
    return copy;
}
