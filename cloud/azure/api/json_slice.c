#include "azure/api/json_slice.h"

#include <string.h>

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static void skip_space(struct slice *rest)
{
    while (rest->start < rest->end && is_space(*rest->start))
        rest->start++;
}

static bool consume(struct slice *rest, char expected)
{
    skip_space(rest);
    if (rest->start == rest->end || *rest->start != expected)
        return false;
    rest->start++;
    return true;
}

/* The quotation mark that closes the one at `open`, or NULL. */
static const char *string_end(const char *open, const char *end)
{
    const char *at = open;
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
        const char *escapes = at;
        while (escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at;
    }
    return NULL;
}

/* This only finds where the value ends. Its contents are validated when they are parsed. */
static bool consume_value(struct slice *rest, struct slice *value)
{
    skip_space(rest);
    size_t depth = 0;
    const char *at = rest->start;
    for (; at < rest->end; at++) {
        if (*at == '"') {
            at = string_end(at, rest->end);
            if (!at)
                return false;
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if (*at == '}' || *at == ']') {
            if (depth == 0)
                break;
            depth--;
        } else if (depth == 0 && (*at == ',' || *at == ':' || is_space(*at))) {
            break;
        }
    }
    *value = (struct slice){rest->start, at};
    rest->start = at;
    return depth == 0 && value->start != at;
}

static bool slice_is(struct slice slice, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(slice.end - slice.start) == length && memcmp(slice.start, text, length) == 0;
}

static bool consume_last(struct slice *rest, char closing)
{
    bool closed = consume(rest, closing);
    skip_space(rest);
    return closed && rest->start == rest->end;
}

static bool consume_member(struct slice *rest, struct slice_member *members)
{
    struct slice key;
    struct slice value;
    if (!consume_value(rest, &key) || *key.start != '"' || key.end[-1] != '"' ||
        !consume(rest, ':') || !consume_value(rest, &value))
        return false;
    key = (struct slice){key.start + 1, key.end - 1};
    for (struct slice_member *member = members; member->key; member++)
        if (!member->value.start && slice_is(key, member->key) && !slice_is(value, "null"))
            member->value = value;
    return true;
}

bool slice_members(struct slice object, struct slice_member *members, struct error *err)
{
    bool valid = consume(&object, '{');
    struct slice if_empty = object;
    if (valid && consume_last(&if_empty, '}'))
        return true;
    do
        valid = valid && consume_member(&object, members);
    while (valid && consume(&object, ','));
    return (valid && consume_last(&object, '}')) ||
           error_set(err, ERROR_MALFORMED, "not a complete JSON object");
}

bool slice_each(struct slice array, slice_item_fn *each, void *user, struct error *err)
{
    if (!array.start)
        return true;
    bool valid = consume(&array, '[');
    struct slice if_empty = array;
    if (valid && consume_last(&if_empty, ']'))
        return true;
    do {
        struct slice item;
        valid = valid && consume_value(&array, &item);
        if (valid && !each(user, item, err))
            return false;
    } while (valid && consume(&array, ','));
    return (valid && consume_last(&array, ']')) ||
           error_set(err, ERROR_MALFORMED, "not a complete JSON array");
}

cJSON *slice_parse(struct slice value, struct error *err)
{
    if (!value.start)
        return json_parse("null", strlen("null"), err);
    return json_parse(value.start, (size_t)(value.end - value.start), err);
}
