/* A JSON document among others: cJSON parses it, and a second walk adds lines and spellings. */
#include <string.h>

#include "base/yaml_reader.h"
#include "lbdrift/memory.h"

/* Past the string that opens at `at`, or `end` if it never closes. */
static const char *string_end(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return end;
}

/* Where the opening bracket is matched, or the span ends. NULL if the nesting is too deep. */
static const char *find_end(struct yaml_reader *reader, struct yaml_span span)
{
    int depth = 0;
    const char *at = span.start;
    do {
        if (*at == '"') {
            at = string_end(at, span.end);
            continue;
        }
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth > YAML_MOST_DEPTH) {
            yaml_fail_depth(reader, yaml_line_at(span, at));
            return NULL;
        }
        at++;
    } while (depth > 0 && at < span.end);
    return at;
}

static void move_to(struct yaml_span *span, const char *place)
{
    span->line = yaml_line_at(*span, place);
    span->start = place;
}

/* The tree gives the structure, so all but keys, scalars and opening brackets is passed over. */
static void move_to_token(struct yaml_span *span)
{
    const char *at = span->start;
    while (at < span->end && ((unsigned char)*at <= ' ' || strchr(",:]}", *at)))
        at++;
    move_to(span, at);
}

static void pass_literal(struct yaml_span *span, cJSON *node)
{
    size_t length = strspn(span->start, "0123456789+-.Etruefalsn");
    if (!cJSON_IsNull(node)) {
        node->valuestring = memory_zeroed(length + 1);
        memcpy(node->valuestring, span->start, length);
    }
    span->start += length;
}

static void annotate(struct yaml_span *span, cJSON *node, cJSON *dropped)
{
    move_to_token(span);
    node->valueint = span->line;
    if (node->string) {
        move_to(span, string_end(span->start, span->end));
        move_to_token(span);
    }
    if (cJSON_IsString(node)) {
        move_to(span, string_end(span->start, span->end));
    } else if (cJSON_IsObject(node) || cJSON_IsArray(node)) {
        span->start++;
        for (cJSON *child = node->child; child; child = child->next)
            annotate(span, child, dropped);
        if (cJSON_IsObject(node))
            yaml_keep_last_keys(node, dropped);
    } else {
        pass_literal(span, node);
    }
}

/* json_parse() does not tell where it stopped. */
static void explain_failure(struct yaml_reader *reader, struct yaml_span span)
{
    const char *stop = span.start;
    cJSON_Delete(
        cJSON_ParseWithLengthOpts(span.start, (size_t)(span.end - span.start), &stop, false));
    bool cut_short = stop + 1 >= span.end && span.end[-1] != '}' && span.end[-1] != ']';
    yaml_fail(reader, ERROR_INVALID, yaml_line_at(span, stop),
              cut_short ? "the JSON ends too soon" : "not valid JSON");
}

cJSON *yaml_read_json(struct yaml_reader *reader, struct yaml_span *span)
{
    struct yaml_span own = {span->start, find_end(reader, *span), span->line};
    if (!own.end)
        return NULL;
    cJSON *document = json_parse(own.start, (size_t)(own.end - own.start), reader->err);
    if (!document) {
        explain_failure(reader, own);
        return NULL;
    }
    move_to(span, own.end);
    cJSON *dropped = cJSON_CreateArray();
    annotate(&own, document, dropped);
    cJSON_Delete(dropped);
    return document;
}
