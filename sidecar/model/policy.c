#include "model/policy.h"

#include <fnmatch.h>
#include <string.h>

#define EXPECT_KEY "lbdrift/expect"
#define IGNORE_KEY "lbdrift/ignore"

enum { MOST_MISTAKES = 20, MOST_KEYS_LISTED = 20, LONGEST_GLOB = 320, SUGGESTION_EDITS = 3 };

/* One flag or annotation, being read into a policy. */
struct policy_reader {
    struct arena *arena;
    struct policy *policy;
    const char *key, *source;
};

typedef void entry_fn(const struct policy_reader *reader, const char *entry);

static void add_mistake(const struct policy_reader *reader, const char *expected, const char *text,
                        const char *suggestion)
{
    struct arena *arena = reader->arena;
    if (reader->policy->mistakes.count == MOST_MISTAKES)
        return;
    const char *actual = text_quote(arena, text);
    *LIST_PUSH(arena, &reader->policy->mistakes) = (struct policy_mistake){
        .key = reader->key,
        .source = reader->source,
        .expected = expected,
        .actual = actual,
        .fix = suggestion
                   ? fix_edit_source(arena, "change %s to %s in %s", actual, suggestion,
                                     reader->source)
                   : fix_edit_source(arena, "correct or remove %s in %s", actual, reader->source),
    };
}

static const char *nearest_expectation(const char *value)
{
    static const struct pair meanings[] = {
        {"internal", "exposure=internal"}, {"private", "exposure=internal"},
        {"public", "exposure=public"},     {"internet-facing", "exposure=public"},
        {"classic", "type=classic"},       {"network", "type=network"},
        {"external", "exposure=public"},
    };
    /* An exact match goes first, as "external" is two edits from its opposite. */
    for (unsigned edits = 0; edits <= 2; edits++)
        for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
            if (text_distance(value, meanings[i].key, edits) <= edits)
                return meanings[i].value;
    return NULL;
}

static void read_expectation(const struct policy_reader *reader, const char *entry)
{
    struct arena *arena = reader->arena;
    struct policy *policy = reader->policy;
    const char *equals = strchr(entry, '=');
    const char *name =
        equals ? text_trim(arena, arena_strndup(arena, entry, (size_t)(equals - entry))) : NULL;
    const char *value = equals ? text_trim(arena, equals + 1) : entry;

    if (text_is(name, "exposure") && (text_is(value, "internal") || text_is(value, "public"))) {
        policy->exposure = text_is(value, "public") ? EXPOSURE_PUBLIC : EXPOSURE_INTERNAL;
        policy->exposure_source = reader->source;
    } else if (text_is(name, "type") && (text_is(value, "classic") || text_is(value, "network"))) {
        policy->type = value;
        policy->type_source = reader->source;
    } else {
        add_mistake(reader, "exposure=internal, exposure=public, type=classic or type=network",
                    entry, nearest_expectation(value));
    }
}

static const char *nearest_check(const char *entry)
{
    if (text_is_nocase(entry, "all"))
        return "all";
    for (unsigned edits = 0; edits <= SUGGESTION_EDITS; edits++)
        EACH_CHECK (check)
            if (edits * 2 < strlen(entry) && text_distance(entry, check_id(check), edits) <= edits)
                return check_id(check);
    return NULL;
}

static void read_ignore(const struct policy_reader *reader, const char *entry)
{
    struct policy *policy = reader->policy;
    if (text_is(entry, "all"))
        policy->ignore_all = true;
    else if (check_by_id(entry) != CHECK_NONE)
        policy->ignored_checks |= CHECK_BIT(check_by_id(entry));
    else if (strchr(entry, '/') && !strpbrk(entry, " \t\r\n") && strlen(entry) <= LONGEST_GLOB)
        strings_add(reader->arena, &policy->ignored_keys, entry);
    else
        add_mistake(reader, "a check id, all, or an annotation key with a /", entry,
                    nearest_check(entry));
}

static unsigned read_entries(const struct policy_reader *reader, const char *text, entry_fn *read)
{
    struct strings entries = text_split(reader->arena, text, ",");
    for (unsigned i = 0; i < entries.count; i++)
        read(reader, entries.items[i]);
    return entries.count;
}

/* Returns the entries. `*scope` is NULL for a flag that holds everywhere. */
static const char *split_scope(struct arena *arena, const char *value, const char **scope)
{
    const char *colon = strchr(value, ':');
    *scope = colon ? text_trim(arena, arena_strndup(arena, value, (size_t)(colon - value))) : NULL;
    return colon ? colon + 1 : value;
}

static bool check_flag(struct arena *arena, const char *flag, const char *value, entry_fn *read,
                       struct error *err)
{
    struct policy policy = {0};
    struct policy_reader reader = {arena, &policy, NULL, flag};
    const char *scope;
    const char *entries = split_scope(arena, value, &scope);

    if (scope && !strpbrk(scope, "/*"))
        return error_set(err, ERROR_INVALID,
                         "%s: the scope %s matches nothing; write NAMESPACE/NAME, such as shop/*",
                         flag, text_quote(arena, scope));
    if (read_entries(&reader, entries, read) == 0)
        return error_set(err, ERROR_INVALID, "%s: %s has no entry", flag, text_quote(arena, value));
    if (policy.mistakes.count)
        return error_set(err, ERROR_INVALID, "%s: expected %s, got %s", flag,
                         policy.mistakes.items[0].expected, policy.mistakes.items[0].actual);
    return true;
}

bool policy_check_flags(const struct policy_flags *flags, struct error *err)
{
    struct arena *arena = arena_new();
    bool ok = true;
    for (unsigned i = 0; ok && i < flags->expect.count; i++)
        ok = check_flag(arena, "--expect", flags->expect.items[i], read_expectation, err);
    for (unsigned i = 0; ok && i < flags->ignore.count; i++)
        ok = check_flag(arena, "--ignore", flags->ignore.items[i], read_ignore, err);
    arena_free(arena);
    return ok;
}

static void read_flags(struct arena *arena, struct policy *policy, const struct service *service,
                       const char *flag, struct strings values, entry_fn *read)
{
    if (values.count == 0)
        return;
    const char *key = service_key(arena, service);
    for (unsigned i = 0; i < values.count; i++) {
        const char *scope;
        const char *entries = split_scope(arena, values.items[i], &scope);
        if (scope && fnmatch(scope, key, 0) != 0)
            continue;
        const char *source =
            arena_printf(arena, "%s %s", flag, text_shell_word(arena, values.items[i]));
        read_entries(&(struct policy_reader){arena, policy, NULL, source}, entries, read);
    }
}

static const char *nearest_key(const char *key)
{
    const char *name = strchr(key, '/') + 1;
    if (text_distance(name, "expect", SUGGESTION_EDITS) <= SUGGESTION_EDITS)
        return EXPECT_KEY;
    return text_distance(name, "ignore", SUGGESTION_EDITS) <= SUGGESTION_EDITS ? IGNORE_KEY : NULL;
}

/* `namespace` is NULL for the Service's own. */
static void read_annotations(struct arena *arena, struct policy *policy, struct pairs annotations,
                             const char *namespace)
{
    for (unsigned i = 0; i < annotations.count; i++) {
        struct pair annotation = annotations.items[i];
        if (!policy_owns_key(annotation.key))
            continue;
        struct policy_reader reader = {arena, policy, arena_strdup(arena, annotation.key)};
        reader.source = namespace ? arena_printf(arena, "annotation %s on Namespace %s",
                                                 annotation.key, namespace)
                                  : arena_printf(arena, "annotation %s", annotation.key);
        if (text_is(annotation.key, EXPECT_KEY))
            read_entries(&reader, annotation.value, read_expectation);
        else if (text_is(annotation.key, IGNORE_KEY))
            read_entries(&reader, annotation.value, read_ignore);
        else
            add_mistake(&reader, "the key " EXPECT_KEY " or " IGNORE_KEY, annotation.key,
                        nearest_key(annotation.key));
    }
}

static void drop_ignored_mistakes(struct policy *policy)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < policy->mistakes.count; i++) {
        struct policy_mistake mistake = policy->mistakes.items[i];
        if (!mistake.key || !policy_ignores_key(policy, mistake.key))
            policy->mistakes.items[kept++] = mistake;
    }
    policy->mistakes.count = kept;
}

static bool contradicts(const struct policy *policy, const struct policy *wider)
{
    return (wider->exposure != EXPOSURE_UNKNOWN && wider->exposure != policy->exposure) ||
           (wider->type && !text_is(wider->type, policy->type));
}

struct policy policy_resolve(struct arena *arena, const struct policy_flags *flags,
                             struct pairs namespace_annotations, const struct service *service)
{
    struct policy policy = {0};
    if (flags) {
        read_flags(arena, &policy, service, "--expect", flags->expect, read_expectation);
        read_flags(arena, &policy, service, "--ignore", flags->ignore, read_ignore);
    }
    struct policy of_flags = policy;
    read_annotations(arena, &policy, namespace_annotations, service->namespace);
    struct policy of_namespace = policy;
    read_annotations(arena, &policy, service->annotations, NULL);
    policy.overrules = contradicts(&policy, &of_flags) || contradicts(&policy, &of_namespace);
    drop_ignored_mistakes(&policy);
    return policy;
}

void policy_list_accepted(struct arena *arena, const struct policy *policy,
                          struct accepted_list *list)
{
    if (policy->ignore_all) {
        *LIST_PUSH(arena, list) = (struct accepted){"all", ACCEPTED_IGNORED};
        return;
    }
    EACH_CHECK (check)
        if (policy->ignored_checks & CHECK_BIT(check))
            *LIST_PUSH(arena, list) = (struct accepted){check_id(check), ACCEPTED_IGNORED};
    struct strings keys = {0};
    for (unsigned i = 0; i < policy->ignored_keys.count && keys.count < MOST_KEYS_LISTED; i++)
        strings_add_once(arena, &keys, policy->ignored_keys.items[i]);
    for (unsigned i = 0; i < keys.count; i++)
        *LIST_PUSH(arena, list) = (struct accepted){keys.items[i], ACCEPTED_IGNORED};
    if (policy->overrules)
        *LIST_PUSH(arena, list) = (struct accepted){check_id(CHECK_POLICY), ACCEPTED_OVERRULED};
}

bool policy_ignores_key(const struct policy *policy, const char *key)
{
    for (unsigned i = 0; i < policy->ignored_keys.count; i++)
        if (fnmatch(policy->ignored_keys.items[i], key, 0) == 0)
            return true;
    return false;
}

bool policy_owns_key(const char *key)
{
    return text_starts_nocase(key, "lbdrift/") || text_starts_nocase(key, "lbdrift.io/");
}
