/* Builds trees from libyaml's events. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "base/yaml_reader.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "lbdrift/text.h"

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

static bool blames_tab(const struct builder *builder)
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
    if (parser->error == YAML_SCANNER_ERROR && blames_tab(builder))
        return yaml_fail(reader, ERROR_INVALID, line, "a tab where YAML allows only spaces");
    if (!parser->context)
        return yaml_fail(reader, ERROR_INVALID, line, parser->problem);

    /* A quotation mark or colon that is missing shows only further down. */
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

/* Takes a copy of `node`, placed at `depth`, out of what aliases may add. */
static bool afford_copy(struct builder *builder, const cJSON *node, int depth)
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
        if (!afford_copy(builder, child, depth + 1))
            return false;
    return true;
}

static cJSON *copy_of(struct builder *builder, const cJSON *node, int depth)
{
    return afford_copy(builder, node, depth) ? cJSON_Duplicate(node, true) : NULL;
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

static bool read_items(struct builder *builder, cJSON *array, int depth)
{
    while (advance(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        cJSON *item = read_node(builder, depth);
        if (!item)
            return false;
        cJSON_AddItemToArray(array, item);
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

/* From the current event to the node's last. `depth` counts the collections around it. */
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

bool yaml_read_events(struct yaml_reader *reader, struct yaml_span span)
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
