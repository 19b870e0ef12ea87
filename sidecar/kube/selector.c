#include "kube/selector.h"

#include <string.h>

#include "lbdrift/memory.h"
#include "lbdrift/text.h"

#define SPACES " \t\r\n"
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { MOST_NAME_BYTES = 63, MOST_PREFIX_BYTES = 253 };

struct requirement {
    const char *key;
    enum { PRESENT, ABSENT, AMONG, NOT_AMONG, GREATER, LESS } test;
    struct strings values;
    long bound;
};

struct selector LIST_OF(struct requirement);

struct parser {
    struct arena *arena;
    const char *rest;
    struct error *err;
};

static bool take_symbol(struct parser *parser, const char *symbol)
{
    parser->rest += strspn(parser->rest, SPACES);
    if (!text_starts(parser->rest, symbol))
        return false;
    parser->rest += strlen(symbol);
    return true;
}

static const char *take_word(struct parser *parser)
{
    const char *start = parser->rest + strspn(parser->rest, SPACES);
    size_t length = strcspn(start, SPACES "=!<>(),");

    parser->rest = start + length;
    return arena_strndup(parser->arena, start, length);
}

static bool at_end(const struct parser *parser)
{
    return parser->rest[strspn(parser->rest, SPACES)] == '\0';
}

static bool expected(struct parser *parser, const char *what)
{
    if (at_end(parser))
        return error_set(parser->err, ERROR_INVALID, "expected %s at the end", what);
    return error_set(parser->err, ERROR_INVALID, "expected %s at %s", what,
                     text_quote(parser->arena, text_trim(parser->arena, parser->rest)));
}

static bool is_name(const char *text, size_t length, size_t most)
{
    return length > 0 && length <= most && strspn(text, ALPHANUMERIC "-_.") >= length &&
           strchr(ALPHANUMERIC, text[0]) && strchr(ALPHANUMERIC, text[length - 1]);
}

static bool is_key(const char *key)
{
    const char *slash = strchr(key, '/');
    const char *name = slash ? slash + 1 : key;

    return (!slash || is_name(key, (size_t)(slash - key), MOST_PREFIX_BYTES)) &&
           is_name(name, strlen(name), MOST_NAME_BYTES);
}

static bool take_key(struct parser *parser, struct requirement *requirement)
{
    requirement->key = take_word(parser);
    if (text_empty(requirement->key))
        return expected(parser, "a label's key");
    return is_key(requirement->key) ||
           error_set(parser->err, ERROR_INVALID, "%s is not a label's key",
                     text_quote(parser->arena, requirement->key));
}

static bool take_value(struct parser *parser, struct requirement *requirement)
{
    const char *value = take_word(parser);

    if (!text_empty(value) && !is_name(value, strlen(value), MOST_NAME_BYTES))
        return error_set(parser->err, ERROR_INVALID, "%s is not a label's value",
                         text_quote(parser->arena, value));
    strings_add(parser->arena, &requirement->values, value);
    return true;
}

static bool take_set(struct parser *parser, struct requirement *requirement)
{
    if (!take_symbol(parser, "("))
        return expected(parser, "\"(\"");
    do {
        if (!take_value(parser, requirement))
            return false;
    } while (take_symbol(parser, ","));
    return take_symbol(parser, ")") || expected(parser, "\",\" or \")\"");
}

static bool take_bound(struct parser *parser, struct requirement *requirement)
{
    struct parser before = *parser;

    return text_to_long(take_word(parser), &requirement->bound) ||
           expected(&before, "a whole number");
}

static bool take_test(struct parser *parser, struct requirement *requirement)
{
    static const struct {
        const char *symbol;
        int test;
        bool (*take_operand)(struct parser *, struct requirement *);
    } operators[] = {
        {"==", AMONG, take_value},      {"=", AMONG, take_value}, {"!=", NOT_AMONG, take_value},
        {">", GREATER, take_bound},     {"<", LESS, take_bound},  {"in", AMONG, take_set},
        {"notin", NOT_AMONG, take_set},
    };

    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (take_symbol(parser, operators[i].symbol)) {
            requirement->test = operators[i].test;
            return operators[i].take_operand(parser, requirement);
        }
    }
    requirement->test = PRESENT;
    return at_end(parser) || *parser->rest == ',' || expected(parser, "=, !=, in or notin");
}

static bool take_requirement(struct parser *parser, struct requirement *requirement)
{
    if (!take_symbol(parser, "!"))
        return take_key(parser, requirement) && take_test(parser, requirement);
    requirement->test = ABSENT;
    return take_key(parser, requirement);
}

struct selector *selector_parse(struct arena *arena, const char *text, struct error *err)
{
    struct parser parser = {.arena = arena, .rest = text, .err = err};
    struct selector *selector = ARENA_NEW(arena, struct selector);

    if (at_end(&parser))
        return selector;
    do {
        if (!take_requirement(&parser, LIST_PUSH(arena, selector)))
            return NULL;
    } while (take_symbol(&parser, ","));
    return at_end(&parser) || expected(&parser, "\",\"") ? selector : NULL;
}

static bool is_met(const struct requirement *requirement, const char *value)
{
    long number;

    switch (requirement->test) {
    case PRESENT:
        return value != NULL;
    case ABSENT:
        return value == NULL;
    case AMONG:
        return value && strings_have(requirement->values, value);
    case NOT_AMONG:
        return !value || !strings_have(requirement->values, value);
    case GREATER:
        return value && text_to_long(value, &number) && number > requirement->bound;
    case LESS:
        return value && text_to_long(value, &number) && number < requirement->bound;
    }
    return false;
}

bool selector_matches(const struct selector *selector, const cJSON *labels)
{
    for (unsigned i = 0; selector && i < selector->count; i++) {
        const struct requirement *requirement = &selector->items[i];

        if (!is_met(requirement, cJSON_GetStringValue(json_get(labels, requirement->key))))
            return false;
    }
    return true;
}
