#include "lint/entry_checks.h"

#include <ctype.h>
#include <string.h>

#include "drift/advice.h"
#include "lint/evaluation.h"
#include "model/catalogue.h"

struct pair entry_as_rendered(struct arena *arena, const struct block_entry *entry)
{
    const char *truth = entry->unquoted && isalpha((unsigned char)*entry->value)
                            ? plain_bool(arena, entry->value)
                            : NULL;
    return (struct pair){entry->key, truth ? truth : entry->value};
}

static enum severity severity_of_entry(const struct lint_context *context,
                                       const struct block_entry *entry)
{
    if (entry->inapplicable)
        return SEVERITY_WARNING;
    return severity_of_stray(context->scratch, &context->store->options,
                             entry_as_rendered(context->scratch, entry));
}

struct lint_finding *report_entry(const struct lint_context *context, enum check check,
                                  const struct block_entry *entry, const char *expected,
                                  const char *cause, struct fix fix)
{
    struct arena *arena = context->scratch;
    if (!entry->inapplicable)
        fix = fix_for_stray(arena, &context->store->options, entry_as_rendered(arena, entry), fix);
    return lint_add_finding(
        context, entry->line,
        (struct finding){
            .check = check,
            .severity = severity_of_entry(context, entry),
            .expected = expected,
            .actual = arena_printf(arena, "%s: %s", entry->key, text_quote(arena, entry->value)),
            .cause = cause,
            .advice = advice_for(arena, fix, NULL),
            .source = entry->key,
        });
}

struct lint_finding *report_lost_entry(const struct lint_context *context, const char *place,
                                       const struct block_entry *entry, const char *why,
                                       const char *fix)
{
    return report_entry(context, CHECK_ANNOTATION_LOST, entry, "the annotation on a Service",
                        arena_printf(context->scratch, "%s is in %s; %s", entry->key, place, why),
                        fix_edit_source(context->scratch, "%s", fix));
}

void report_not_a_string(const struct lint_context *context, const struct block_entry *entry,
                         const char *place)
{
    struct arena *arena = context->scratch;
    report_entry(context, CHECK_ANNOTATION_INVALID, entry, "a string",
                 arena_printf(arena,
                              "the value of %s in %s is no string, so Kubernetes refuses the %s",
                              entry->key, place, context->object->kind),
                 fix_edit_source(arena, "quote it: %s",
                                 text_quote(arena, entry_as_rendered(arena, entry).value)));
}

/* A known name behind another prefix is a mistake, but the text may also be a sentence, or a path
 * for `helm --set` that ends in the key. */
static bool is_meant_as_key(struct arena *arena, const char *written, const char *meant)
{
    if (text_distance(plain_text(arena, written), meant, 2) <= 2)
        return true;
    return !strpbrk(written, " \\\"'()[]=") && strchr(written, '/') == strrchr(written, '/') &&
           !text_ends(written, meant);
}

static const struct finding *first_invalid(struct findings findings)
{
    for (unsigned i = 0; i < findings.count; i++)
        if (findings.items[i].check == CHECK_ANNOTATION_INVALID)
            return &findings.items[i];
    return NULL;
}

/* Other rules than the syntax depend on the Service's ports and keys, but not those for attributes.
 */
static const struct finding *mistake_for(struct arena *arena, const struct provider *provider,
                                         const struct controller *controller,
                                         const struct annotation_spec *spec, struct pair written)
{
    struct evaluation alone = evaluate_alone(arena, provider, controller, written);
    const struct finding *mistake = first_invalid(alone.as_written);
    if (!mistake && spec && spec->check == CHECK_ATTRIBUTES && !text_has(spec->key, "*"))
        mistake = first_invalid(alone.findings);
    return mistake;
}

struct verdict_on_entry {
    const struct finding *mistake;
    bool is_accepted;                   /* by some controller */
    const struct annotation_spec *spec; /* set if the key is spelt rightly */
    unsigned clouds;                    /* that know the key */
};

static void ask_controllers(struct arena *arena, const struct provider *provider,
                            struct pair written, struct verdict_on_entry *verdict)
{
    const struct catalogue *catalogue = provider->catalogue;
    const char *key = catalogue_meant_key(arena, catalogue, written.key);
    if (key ? !is_meant_as_key(arena, written.key, key)
            : !catalogue_has_prefix_of(catalogue, written.key))
        return;
    verdict->clouds++;
    verdict->spec = catalogue_find(catalogue, written.key);
    for (const struct controller *const *each = catalogue->controllers; *each; each++) {
        const struct annotation_spec *spec = key ? controller_find(*each, key) : NULL;
        if (key && !spec)
            continue;
        const struct finding *mistake = mistake_for(arena, provider, *each, spec, written);
        verdict->is_accepted |= !mistake;
        verdict->mistake = verdict->mistake ? verdict->mistake : mistake;
    }
}

struct lint_finding *check_entry(const struct lint_context *context,
                                 const struct block_entry *entry, const char *place)
{
    struct arena *arena = context->scratch;
    const char *where = text_empty(place) ? "" : arena_printf(arena, " (in %s)", place);
    if (is_placeholder(entry->key))
        return NULL;
    if (entry->split)
        return report_entry(
            context, CHECK_ANNOTATION_INVALID, entry, "one key",
            arena_printf(arena, "%s is split at its dots into nested maps, as helm --set does%s",
                         entry->key, where),
            fix_edit_source(
                arena, "%s",
                entry->from_parameter
                    ? "put one backslash before each dot of the key, in single quotation marks or "
                      "none"
                    : "write it as one key; in --set, escape each of its dots with a backslash"));

    struct pair written = entry_as_rendered(arena, entry);
    struct verdict_on_entry verdict = {0};
    EACH_PROVIDER (provider, &context->store->options)
        ask_controllers(arena, provider, written, &verdict);
    /* Charts list keys with empty values, for their users to fill in. */
    if (!verdict.mistake || verdict.is_accepted || (verdict.spec && !*written.value))
        return NULL;

    struct finding finding = *verdict.mistake;
    if (verdict.spec && verdict.clouds > 1)
        finding.cause = arena_printf(arena, "%s is %s, and controllers take only %s", written.key,
                                     text_quote(arena, written.value), verdict.spec->syntax->doc);
    finding.cause = arena_printf(arena, "%s%s", finding.cause, where);
    finding.severity = severity_of_entry(context, entry);
    return lint_add_finding(context, entry->line, finding);
}

void check_policy_entry(const struct lint_context *context, const struct block_entry *entry)
{
    struct arena *arena = context->scratch;
    struct service holder = {.name = context->object->name};
    pairs_add(arena, &holder.annotations, entry->key, entry->value);
    struct policy policy = policy_resolve(arena, NULL, (struct pairs){0}, &holder);
    for (unsigned i = 0; i < policy.mistakes.count; i++) {
        const struct policy_mistake *mistake = &policy.mistakes.items[i];
        lint_add_finding(context, entry->line,
                         (struct finding){.check = CHECK_ANNOTATION_INVALID,
                                          .expected = mistake->expected,
                                          .actual = mistake->actual,
                                          .cause = arena_printf(
                                              arena, "%s has %s, where lbdrift takes %s",
                                              mistake->source, mistake->actual, mistake->expected),
                                          .advice = advice_for(arena, mistake->fix, NULL),
                                          .source = mistake->key});
    }
}

struct lint_context enter_block(const struct lint_context *context, const struct block *block)
{
    if (!block->policy.count)
        return *context;
    struct lint_store *store = context->store;
    struct lint_object *object = ARENA_NEW(store->arena, struct lint_object);
    *object = *context->object;
    object->policy = (struct pairs){0};
    struct lint_context inner = {store, object, context->scratch};
    for (unsigned i = 0; i < block->policy.count; i++) {
        const struct block_entry *entry = &block->policy.items[i];
        if (is_placeholder(entry->value) || !*entry->value)
            continue;
        const char *own = pairs_get(context->object->policy, entry->key);
        pairs_add(store->arena, &object->policy, lint_keep(store, entry->key),
                  lint_keep(store, own ? arena_printf(context->scratch, "%s,%s", own, entry->value)
                                       : entry->value));
        check_policy_entry(&inner, entry);
    }
    for (unsigned i = 0; i < context->object->policy.count; i++) {
        struct pair own = context->object->policy.items[i];
        if (!pairs_get(object->policy, own.key))
            pairs_add(store->arena, &object->policy, own.key, own.value);
    }
    return inner;
}
