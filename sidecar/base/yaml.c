/* Splits a text into documents, and gives each to the reader that suits it. JSON has a reader of
 * its own because libyaml refuses some of it: surrogate pairs, long keys, a stream of documents. */
#include "lbdrift/yaml.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "lbdrift/text.h"

enum {
    YAML_MOST_DEPTH = 256,
    /* Limits on what expanding aliases may add. Each byte of the text raises both by one. */
    YAML_MOST_COPIED_NODES = 100000,
    YAML_MOST_COPIED_BYTES = 8 << 20,
    YAML_INNER_COPIED_NODES = 256,
    YAML_INNER_BYTES_PER_NODE = 64,
    /* A smaller JSON List is read whole, so that it may still turn out to be YAML. */
    YAML_LARGE_LIST_BYTES = 256 << 10,
};

/* A stretch of the text, and the line on which it starts. */
struct yaml_span {
    const char *start, *end;
    int line;
};

struct yaml_reader {
    const char *name;
    struct error *err;
    size_t nodes_left, bytes_left; /* for aliases */
    /* Owns `document`, also when it fails. */
    bool (*take)(struct yaml_reader *reader, cJSON *document);
    void *user;
    bool refused;         /* `take` failed, so the error is not a syntax error */
    bool reads_manifests; /* see yaml_each_manifest() */
    bool is_inner;        /* see yaml_each_inner_document() */
};

int yaml_line(const cJSON *node)
{
    return node ? node->valueint : 0;
}

/* Sets the error and returns false. */
static bool yaml_fail(struct yaml_reader *reader, enum error_kind kind, int line,
                      const char *problem)
{
    return error_set(reader->err, kind, "%s:%d: %s", reader->name, line, problem);
}

static bool yaml_fail_depth(struct yaml_reader *reader, int line)
{
    return error_set(reader->err, ERROR_TOO_LARGE, "%s:%d: nested past the limit of %d levels",
                     reader->name, line, YAML_MOST_DEPTH);
}

/* Returns the line number of `place`, which points into `span`. */
static int yaml_line_at(struct yaml_span span, const char *place)
{
    int line = span.line;
    for (const char *at = span.start; at < place && at < span.end; at++)
        line += *at == '\n';
    return line;
}

/* Keeps only the last member of each name, and moves the others to the array `dropped`. */
static void yaml_keep_last_keys(cJSON *object, cJSON *dropped)
{
    if (!object->child || !object->child->next)
        return;
    struct map seen = {0};
    for (cJSON *member = object->child; member; member = member->next) {
        cJSON *earlier = map_get(&seen, member->string);
        map_put(&seen, member->string, member);
        if (earlier)
            cJSON_AddItemToArray(dropped, cJSON_DetachItemViaPointer(object, earlier));
    }
    map_free(&seen);
}

/* --- Unquoted scalars, resolved as by the YAML 1.1 library in kubectl and Helm --- */

static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const true_words[] = {"y",  "Y",  "yes",  "Yes",  "YES",  "on",
                                         "On", "ON", "true", "True", "TRUE", NULL};
static const char *const false_words[] = {"n",   "N",   "no",    "No",    "NO",    "off",
                                          "Off", "OFF", "false", "False", "FALSE", NULL};

static bool is_one_of(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (**words == *text && strcmp(*words, text) == 0)
            return true;
    return false;
}

static bool read_digits(const char *digits, int base, double *number)
{
    char *end;
    errno = 0;
    *number = (double)strtoull(digits, &end, base);
    bool only_digits = !digits[strspn(digits, base == 16 ? "0123456789abcdefABCDEF" : "01234567")];
    return *digits && only_digits && !*end && errno == 0;
}

static bool read_unsigned(const char *text, double *number)
{
    if (text[0] == '0') {
        int prefix = tolower((unsigned char)text[1]);
        int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 0;
        if (base)
            return read_digits(text + 2, base, number);
        if (read_digits(text, 8, number))
            return true;
    }
    if ((!isdigit((unsigned char)*text) && *text != '.') || text[strspn(text, "0123456789.eE+-")])
        return false;
    char *end;
    *number = strtod(text, &end);
    return !*end && isfinite(*number);
}

static bool read_number(const char *text, double *number)
{
    if (!strchr("0123456789+-.", *text) || (*text == '.' && text[1] == '_'))
        return false;
    char *bare = memory_strdup(text), *end = bare;
    for (const char *at = text; *at; at++)
        if (*at != '_')
            *end++ = *at;
    *end = '\0';
    bool is_number = read_unsigned(bare + (*bare == '+' || *bare == '-'), number);
    free(bare);
    if (is_number && *text == '-')
        *number = -*number;
    return is_number;
}

/* Returns an unquoted scalar as null, a boolean or a number, or NULL if it is plain text. */
static cJSON *yaml_resolve_scalar(const char *text)
{
    if (is_one_of(text, nulls))
        return cJSON_CreateNull();
    cJSON *node;
    double number;
    if (is_one_of(text, true_words))
        node = cJSON_CreateTrue();
    else if (is_one_of(text, false_words))
        node = cJSON_CreateFalse();
    else if (read_number(text, &number))
        node = cJSON_CreateNumber(number);
    else
        return NULL;
    node->valuestring = memory_strdup(text);
    return node;
}

/* --- YAML: building trees from libyaml's events --- */

struct anchor {
    const cJSON *node; /* NULL while it is being read */
};

struct builder {
    struct yaml_reader *reader;
    struct yaml_span span;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */

    /* Of the current document. */
    struct arena *arena;
    struct map anchors;
    bool in_items; /* the value of the root's `items` is being read */
    bool in_service_list;
    cJSON *dropped; /* nodes that left the tree, and that an anchor may still name */
};

static int line_of(const struct builder *builder, yaml_mark_t mark)
{
    return builder->span.line + (int)mark.line;
}

static int current_line(const struct builder *builder)
{
    return line_of(builder, builder->event.start_mark);
}

static bool fail(struct builder *builder, const char *problem)
{
    return yaml_fail(builder->reader, ERROR_INVALID, current_line(builder), problem);
}

static bool error_is_at_tab(const struct builder *builder)
{
    yaml_mark_t mark = builder->parser.problem_mark;
    const char *at = builder->span.start, *end = builder->span.end;
    for (size_t line = 0; line < mark.line && at < end; at++)
        line += *at == '\n';
    if (at[strspn(at, " ")] == '\t')
        return true;
    return mark.column < (size_t)(end - at) && at[mark.column] == '\t';
}

static bool fail_to_parse(struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    struct yaml_reader *reader = builder->reader;
    if (parser->error == YAML_MEMORY_ERROR)
        memory_exhausted();
    if (parser->error == YAML_READER_ERROR)
        return yaml_fail(reader, ERROR_INVALID,
                         yaml_line_at(builder->span, builder->span.start + parser->problem_offset),
                         text_has(parser->problem, "control") ? parser->problem
                                                              : "the text is not UTF-8");
    int line = line_of(builder, parser->problem_mark);
    if (parser->error == YAML_SCANNER_ERROR && error_is_at_tab(builder))
        return yaml_fail(reader, ERROR_INVALID, line, "a tab where YAML allows only spaces");
    if (!parser->context)
        return yaml_fail(reader, ERROR_INVALID, line, parser->problem);

    /* The parser notices a missing quotation mark or colon only on a later line. */
    int began = line_of(builder, parser->context_mark);
    if (parser->error == YAML_SCANNER_ERROR)
        line = began;
    const char *problem = arena_printf(builder->arena, "%s %s", parser->problem, parser->context);
    if (began != line)
        problem = arena_printf(builder->arena, "%s that starts on line %d", problem, began);
    return yaml_fail(reader, ERROR_INVALID, line, problem);
}

static bool advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->parser, &builder->event) || fail_to_parse(builder);
}

/* Charges a copy of `node`, placed at `depth`, against the limits on aliases. */
static bool charge_alias_budget(struct builder *builder, const cJSON *node, int depth)
{
    struct yaml_reader *reader = builder->reader;
    size_t bytes = (node->string ? strlen(node->string) : 0) +
                   (node->valuestring ? strlen(node->valuestring) : 0);
    if (reader->nodes_left == 0 || bytes > reader->bytes_left)
        return yaml_fail(reader, ERROR_TOO_LARGE, current_line(builder),
                         arena_printf(builder->arena,
                                      "aliases expand past the limit of %d values or %d MiB",
                                      YAML_MOST_COPIED_NODES, YAML_MOST_COPIED_BYTES >> 20));
    if (depth >= YAML_MOST_DEPTH && (cJSON_IsObject(node) || cJSON_IsArray(node)))
        return yaml_fail_depth(reader, current_line(builder));
    reader->nodes_left--;
    reader->bytes_left -= bytes;
    for (const cJSON *child = node->child; child; child = child->next)
        if (!charge_alias_budget(builder, child, depth + 1))
            return false;
    return true;
}

static cJSON *copy_of(struct builder *builder, const cJSON *node, int depth)
{
    return charge_alias_budget(builder, node, depth) ? cJSON_Duplicate(node, true) : NULL;
}

static cJSON *read_alias(struct builder *builder, int depth)
{
    const struct anchor *anchor =
        map_get(&builder->anchors, (const char *)builder->event.data.alias.anchor);
    if (!anchor || !anchor->node) {
        fail(builder, anchor ? "an alias inside the value that it names"
                             : "an alias with no anchor; quote a value that starts with *");
        return NULL;
    }
    cJSON *copy = copy_of(builder, anchor->node, depth);
    if (copy) {
        free(copy->string);
        copy->string = NULL;
    }
    return copy;
}

/* As in json_parse(), a NUL becomes U+FFFD rather than end the string. */
static cJSON *new_string(const char *bytes, size_t length)
{
    if (strlen(bytes) == length)
        return cJSON_CreateString(bytes);
    struct buffer text = {0};
    for (const char *part = bytes; part <= bytes + length; part += strlen(part) + 1)
        buffer_printf(&text, "%s%s", part == bytes ? "" : "\xEF\xBF\xBD", part);
    cJSON *node = cJSON_CreateString(text.bytes);
    buffer_free(&text);
    return node;
}

static cJSON *read_scalar(struct builder *builder)
{
    const char *text = (const char *)builder->event.data.scalar.value;
    const char *tag = (const char *)builder->event.data.scalar.tag;
    size_t length = builder->event.data.scalar.length;

    if (text_is(tag, "tag:yaml.org,2002:binary")) {
        text = text_base64_decode(builder->arena, text, &length);
        if (!text) {
            fail(builder, "a !!binary value that is not base64");
            return NULL;
        }
    }
    bool resolves = tag ? text_is(tag, YAML_NULL_TAG) || text_is(tag, YAML_BOOL_TAG) ||
                              text_is(tag, YAML_INT_TAG) || text_is(tag, YAML_FLOAT_TAG)
                        : builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    cJSON *node = resolves ? yaml_resolve_scalar(text) : NULL;
    return node ? node : new_string(text, length);
}

static cJSON *read_node(struct builder *builder, int depth);

/* The API server leaves the kind out of a ServiceList's items. */
static void imply_service(cJSON *item)
{
    if (cJSON_IsObject(item) && !json_get(item, "kind"))
        cJSON_AddStringToObject(item, "kind", "Service");
}

static bool read_items(struct builder *builder, cJSON *array, int depth)
{
    while (advance(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        cJSON *item = read_node(builder, depth);
        if (!item)
            return false;
        if (builder->in_items && depth == 2 && builder->in_service_list)
            imply_service(item);
        /* An anchor may point into the item, which then has to stay. */
        if (!builder->in_items || depth != 2 || builder->anchors.count || !json_get(item, "kind"))
            cJSON_AddItemToArray(array, item);
        else if (!builder->reader->take(builder->reader, item))
            return false;
    }
    return false;
}

static bool merge_mapping(struct builder *builder, cJSON *object, const cJSON *source, int depth)
{
    if (!cJSON_IsObject(source))
        return fail(builder, "<< takes a mapping, or a list of mappings");
    for (const cJSON *member = source->child; member; member = member->next) {
        cJSON *copy = copy_of(builder, member, depth);
        if (!copy)
            return false;
        cJSON_AddItemToArray(object, copy);
    }
    return true;
}

/* As in kubectl, merged keys count as written where `<<` stands, so they replace those above it. Of
 * a list, the first mapping wins. */
static bool merge(struct builder *builder, cJSON *object, cJSON *value, int depth)
{
    cJSON_AddItemToArray(builder->dropped, value);
    if (!cJSON_IsArray(value))
        return merge_mapping(builder, object, value, depth);
    for (const cJSON *source = value->child; source;) {
        source = source->prev;
        if (!merge_mapping(builder, object, source, depth))
            return false;
        if (source == value->child)
            break;
    }
    return true;
}

static bool at_merge_key(const struct builder *builder)
{
    const yaml_event_t *event = &builder->event;
    if (event->type != YAML_SCALAR_EVENT || !text_is((char *)event->data.scalar.value, "<<"))
        return false;
    return event->data.scalar.plain_implicit ||
           text_is((char *)event->data.scalar.tag, "tag:yaml.org,2002:merge");
}

static bool read_member(struct builder *builder, cJSON *object, int depth)
{
    bool merges = at_merge_key(builder);
    cJSON *key = read_node(builder, depth);
    if (!key)
        return false;
    cJSON_AddItemToArray(builder->dropped, key);
    if (cJSON_IsObject(key) || cJSON_IsArray(key))
        return fail(builder, "a key that is not text; render a {{ template }} first, or quote it");

    if (depth == 1) {
        builder->in_items = builder->reader->reads_manifests && text_is(key->valuestring, "items");
        builder->in_service_list =
            builder->in_items && text_is(json_string(object, "kind"), "ServiceList");
    }
    cJSON *value = advance(builder) ? read_node(builder, depth) : NULL;
    if (!value)
        return false;
    if (merges)
        return merge(builder, object, value, depth);
    value->valueint = key->valueint;
    cJSON_AddItemToObject(object, key->valuestring ? key->valuestring : "null", value);
    return true;
}

static bool read_members(struct builder *builder, cJSON *object, int depth)
{
    while (advance(builder)) {
        if (builder->event.type == YAML_MAPPING_END_EVENT) {
            yaml_keep_last_keys(object, builder->dropped);
            return true;
        }
        if (!read_member(builder, object, depth))
            return false;
    }
    return false;
}

static cJSON *read_collection(struct builder *builder, int depth)
{
    if (depth >= YAML_MOST_DEPTH) {
        yaml_fail_depth(builder->reader, current_line(builder));
        return NULL;
    }
    bool is_mapping = builder->event.type == YAML_MAPPING_START_EVENT;
    cJSON *node = is_mapping ? cJSON_CreateObject() : cJSON_CreateArray();
    if (is_mapping ? read_members(builder, node, depth + 1) : read_items(builder, node, depth + 1))
        return node;
    cJSON_Delete(node);
    return NULL;
}

/* The anchor that the current event sets, or NULL. */
static struct anchor *open_anchor(struct builder *builder)
{
    const yaml_event_t *event = &builder->event;
    const yaml_char_t *name =
        event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
        : event->type == YAML_MAPPING_START_EVENT  ? event->data.mapping_start.anchor
        : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
                                                   : NULL;
    if (!name)
        return NULL;
    struct anchor *anchor = ARENA_NEW(builder->arena, struct anchor);
    map_put(&builder->anchors, arena_strdup(builder->arena, (const char *)name), anchor);
    return anchor;
}

/* Reads one node, from the current event to the node's last. `depth` counts the collections around
 * it. */
static cJSON *read_node(struct builder *builder, int depth)
{
    int line = current_line(builder);
    struct anchor *anchor = open_anchor(builder);
    cJSON *node = builder->event.type == YAML_ALIAS_EVENT    ? read_alias(builder, depth)
                  : builder->event.type == YAML_SCALAR_EVENT ? read_scalar(builder)
                                                             : read_collection(builder, depth);
    if (node)
        node->valueint = line;
    if (anchor)
        anchor->node = node;
    return node;
}

static bool read_document(struct builder *builder)
{
    builder->dropped = cJSON_CreateArray();
    builder->in_items = false;
    cJSON *document = advance(builder) ? read_node(builder, 0) : NULL;
    cJSON_Delete(builder->dropped);
    map_free(&builder->anchors);
    builder->anchors = (struct map){0};

    bool complete = document && advance(builder);
    if (complete && !cJSON_IsNull(document))
        return builder->reader->take(builder->reader, document);
    cJSON_Delete(document);
    return complete;
}

/* Passes each of the span's documents to the reader's `take`. */
static bool yaml_read_events(struct yaml_reader *reader, struct yaml_span span)
{
    struct builder builder = {.reader = reader, .span = span, .arena = arena_new()};
    if (!yaml_parser_initialize(&builder.parser))
        memory_exhausted();
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)span.start,
                                 (size_t)(span.end - span.start));
    yaml_parser_set_encoding(&builder.parser, YAML_UTF8_ENCODING);

    bool ok = true;
    while (ok && builder.event.type != YAML_STREAM_END_EVENT) {
        ok = advance(&builder);
        if (ok && builder.event.type == YAML_DOCUMENT_START_EVENT)
            ok = read_document(&builder);
    }
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    arena_free(builder.arena);
    return ok;
}

/* --- JSON: cJSON parses it, and a second walk adds line numbers and spellings --- */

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

/* The tree already has the structure, so this skips everything but keys, scalars and opening
 * brackets. */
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

/* Reads the JSON object or array at the start of `span`, and moves the start past it. */
static cJSON *yaml_read_json(struct yaml_reader *reader, struct yaml_span *span)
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

static const char *past_blanks(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* The value of a member of the JSON object at the start of `span`, or NULL. */
static const char *find_member(struct yaml_span span, const char *quoted_key)
{
    int depth = 0;
    for (const char *at = span.start; at < span.end;) {
        if (*at != '"') {
            depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
            if (depth == 0)
                break;
            at++;
            continue;
        }
        bool is_key = depth == 1 && text_starts(at, quoted_key);
        at = past_blanks(string_end(at, span.end));
        if (is_key && *at == ':')
            return past_blanks(at + 1);
    }
    return NULL;
}

static bool is_service_list(struct yaml_span span)
{
    return text_starts(find_member(span, "\"kind\""), "\"ServiceList\"");
}

/* Returns the first item of a large List or array of objects whose kinds are known, or NULL. */
static const char *find_large_list(const struct yaml_reader *reader, struct yaml_span span)
{
    if (!reader->reads_manifests || span.end - span.start < YAML_LARGE_LIST_BYTES)
        return NULL;
    const char *items = *span.start == '[' ? span.start : find_member(span, "\"items\"");
    const char *first = items && *items == '[' ? past_blanks(items + 1) : NULL;
    if (!first || first >= span.end || *first != '{')
        return NULL;
    struct error ignored;
    struct yaml_reader trial = {.name = reader->name, .err = &ignored};
    cJSON *item = yaml_read_json(&trial, &(struct yaml_span){first, span.end, 1});
    bool has_kind = json_get(item, "kind") && (items != span.start || json_get(item, "apiVersion"));
    cJSON_Delete(item);
    return has_kind || is_service_list(span) ? first : NULL;
}

/* Passes on the items one at a time, and moves the start of `span` past the List. */
static bool read_large_list(struct yaml_reader *reader, struct yaml_span *span, const char *first)
{
    const char *end = find_end(reader, *span);
    if (!end)
        return false;
    struct yaml_span items = {span->start, end, span->line};
    move_to(&items, first);
    bool are_services = is_service_list(*span);
    for (bool more = true; more;) {
        if (items.start >= end || *items.start != '{')
            return yaml_fail(reader, ERROR_INVALID, items.line, "an item that is no JSON object");
        cJSON *item = yaml_read_json(reader, &items);
        if (item && are_services)
            imply_service(item);
        if (!item || !reader->take(reader, item))
            return false;
        const char *next = past_blanks(items.start);
        more = next < end && *next == ',';
        move_to(&items, more ? past_blanks(next + 1) : next);
    }

    /* The text around the items has to be valid too. */
    struct buffer frame = {0};
    buffer_append(&frame, span->start, (size_t)(first - span->start));
    if (items.start < end)
        buffer_append(&frame, items.start, (size_t)(end - items.start));
    cJSON *list = json_parse(frame.bytes, frame.length, reader->err);
    bool is_valid = list;
    cJSON_Delete(list);
    buffer_free(&frame);
    move_to(span, end);
    return is_valid ||
           yaml_fail(reader, ERROR_INVALID, items.line, "not valid JSON, or it ends too soon");
}

/* --- Splitting a text into documents --- */

static const char byte_order_mark[] = "\xEF\xBB\xBF";

static const char *next_line(const char *at)
{
    at += strcspn(at, "\n");
    return *at ? at + 1 : at;
}

/* kubectl also splits at "---#", which YAML itself would take for the start of a key. */
static bool is_marker(const char *line, const char *marker)
{
    return strncmp(line, marker, 3) == 0 &&
           (!line[3] || isspace((unsigned char)line[3]) || (*marker == '-' && line[3] == '#'));
}

/* Where the document that begins at `start` ends. Directives stay with the `---` after them. */
static const char *document_end(const char *start)
{
    bool begun = false;
    const char *line = start;
    for (; *line; line = next_line(line)) {
        if (is_marker(line, "..."))
            return next_line(line);
        if (begun && is_marker(line, "---"))
            break;
        char first = line[strspn(line, " \t\r")];
        begun = begun || !(*line == '%' || first == '#' || first == '\n');
    }
    return line;
}

/* Skips leading white space, comments and document markers. */
static struct yaml_span content_of(struct yaml_span span)
{
    const char *at = span.start;
    while (at < span.end) {
        bool starts_line = at == span.start || at[-1] == '\n';
        if (starts_line && (is_marker(at, "---") || is_marker(at, "...")))
            at += 3;
        else if (*at == '#')
            at = next_line(at);
        else if (isspace((unsigned char)*at))
            at++;
        else
            break;
    }
    return (struct yaml_span){at, span.end, yaml_line_at(span, at)};
}

static bool opens_collection(struct yaml_span span)
{
    return span.start < span.end && (*span.start == '{' || *span.start == '[');
}

/* A text that is not JSON may still be YAML in flow style. If it is neither, but looks like JSON,
 * the JSON reader's error is kept because it is more helpful. */
static bool read_flow_style(struct yaml_reader *reader, struct yaml_span span)
{
    struct error as_json = *reader->err;
    *reader->err = (struct error){0};
    if (as_json.kind != ERROR_TOO_LARGE && yaml_read_events(reader, span))
        return true;
    bool looks_like_json = span.start[strspn(span.start, "{[ \t\r\n")] == '"';
    if (as_json.kind == ERROR_TOO_LARGE || (looks_like_json && !reader->refused))
        *reader->err = as_json;
    return false;
}

static bool read_span(struct yaml_reader *reader, struct yaml_span span)
{
    struct yaml_span rest = content_of(span);
    if (rest.start == rest.end)
        return true;
    for (const char *line = span.start; line < rest.start; line = next_line(line))
        if (text_starts(line, "---#"))
            move_to(&span, line + 3);
    if (!opens_collection(rest))
        return yaml_read_events(reader, span);

    while (opens_collection(rest)) {
        const char *first_item = find_large_list(reader, rest);
        if (first_item) {
            if (!read_large_list(reader, &rest, first_item))
                return false;
            rest = content_of(rest);
            continue;
        }
        cJSON *document = yaml_read_json(reader, &rest);
        if (!document)
            return read_flow_style(reader, rest);
        if (!reader->take(reader, document))
            return false;
        rest = content_of(rest);
    }
    return rest.start == rest.end ||
           yaml_fail(reader, ERROR_INVALID, rest.line, "text after the end of a JSON document");
}

/* Files that were joined with `cat` have a byte order mark wherever one of them began. */
static const char *without_byte_order_marks(struct buffer *copy, const char *text)
{
    if (text_starts(text, byte_order_mark))
        text += strlen(byte_order_mark);
    if (!strstr(text, byte_order_mark))
        return text;
    buffer_add(copy, "");
    for (const char *line = text; *line; line = next_line(line)) {
        if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
            line += strlen(byte_order_mark);
        buffer_append(copy, line, (size_t)(next_line(line) - line));
    }
    return copy->bytes;
}

/* YAML also ends a line at a lone CR. If that were missed, a whole file could be read as one
 * comment. */
static const char *with_line_feeds(struct buffer *copy, const char *text)
{
    for (const char *at = text; (at = strchr(at, '\r')); at++) {
        if (at[1] == '\n')
            continue;
        if (!copy->bytes)
            buffer_add(copy, text);
        copy->bytes[at - text] = '\n';
    }
    return copy->bytes ? copy->bytes : text;
}

static bool read_text(struct yaml_reader *reader, const char *text)
{
    size_t length = strlen(text);
    reader->nodes_left = YAML_MOST_COPIED_NODES + length;
    reader->bytes_left = YAML_MOST_COPIED_BYTES + length;
    if (reader->is_inner) {
        reader->nodes_left = YAML_INNER_COPIED_NODES + length;
        if (reader->nodes_left < reader->bytes_left / YAML_INNER_BYTES_PER_NODE)
            reader->bytes_left = reader->nodes_left * YAML_INNER_BYTES_PER_NODE;
    }

    struct buffer fed = {0}, unmarked = {0};
    text = without_byte_order_marks(&unmarked, with_line_feeds(&fed, text));
    struct yaml_span span = {.start = text, .line = 1};
    bool ok = true;
    struct error later = {0}, *first = reader->err;
    while ((ok || reader->reads_manifests) && *span.start) {
        span.end = document_end(span.start);
        ok = read_span(reader, span) && ok;
        reader->err = ok ? first : &later;
        span.line = yaml_line_at(span, span.end);
        span.start = span.end;
    }
    reader->err = first;
    buffer_free(&fed);
    buffer_free(&unmarked);
    return ok;
}

struct visitor {
    yaml_document_fn *each;
    void *user;
};

static bool visit(struct yaml_reader *reader, cJSON *document)
{
    const struct visitor *visitor = reader->user;
    reader->refused = !visitor->each(visitor->user, document, reader->err);
    cJSON_Delete(document);
    return !reader->refused;
}

bool yaml_each_document(const char *name, const char *text, yaml_document_fn *each, void *user,
                        struct error *err)
{
    struct visitor visitor = {each, user};
    struct yaml_reader reader = {.name = name, .err = err, .take = visit, .user = &visitor};
    return read_text(&reader, text);
}

bool yaml_each_inner_document(const char *text, yaml_document_fn *each, void *user)
{
    struct error err = {0};
    struct visitor visitor = {each, user};
    struct yaml_reader reader = {
        .name = "string", .err = &err, .take = visit, .user = &visitor, .is_inner = true};
    return read_text(&reader, text);
}

bool yaml_each_manifest(const char *name, const char *text, yaml_document_fn *each, void *user,
                        struct error *err)
{
    struct visitor visitor = {each, user};
    struct yaml_reader reader = {
        .name = name, .err = err, .take = visit, .user = &visitor, .reads_manifests = true};
    return read_text(&reader, text);
}

static bool keep_only(struct yaml_reader *reader, cJSON *document)
{
    if (!reader->user) {
        reader->user = document;
        return true;
    }
    int line = yaml_line(document);
    cJSON_Delete(document);
    reader->refused = true;
    return yaml_fail(reader, ERROR_INVALID, line, "a second document, where only one is expected");
}

cJSON *yaml_parse(const char *name, const char *text, struct error *err)
{
    struct yaml_reader reader = {.name = name, .err = err, .take = keep_only};
    if (read_text(&reader, text))
        return reader.user ? reader.user : cJSON_CreateNull();
    cJSON_Delete(reader.user);
    return NULL;
}
