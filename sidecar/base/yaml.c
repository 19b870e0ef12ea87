/* Splits a text into documents, and gives each to the reader that suits it. JSON has a reader of
 * its own because libyaml refuses some of it: surrogate pairs, long keys, a stream of documents. */
#include <ctype.h>
#include <string.h>

#include "base/yaml_reader.h"
#include "lbdrift/map.h"
#include "lbdrift/text.h"

static const char byte_order_mark[] = "\xEF\xBB\xBF";

int yaml_line(const cJSON *node)
{
    return node ? node->valueint : 0;
}

bool yaml_fail(struct yaml_reader *reader, enum error_kind kind, int line, const char *problem)
{
    return error_set(reader->err, kind, "%s:%d: %s", reader->name, line, problem);
}

bool yaml_fail_depth(struct yaml_reader *reader, int line)
{
    return error_set(reader->err, ERROR_TOO_LARGE, "%s:%d: nested past the limit of %d levels",
                     reader->name, line, YAML_MOST_DEPTH);
}

int yaml_line_at(struct yaml_span span, const char *place)
{
    int line = span.line;
    for (const char *at = span.start; at < place && at < span.end; at++)
        line += *at == '\n';
    return line;
}

void yaml_keep_last_keys(cJSON *object, cJSON *dropped)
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

static const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return *at ? at + 1 : at;
}

static bool is_marker(const char *line, const char *marker)
{
    return strncmp(line, marker, 3) == 0 && (!line[3] || isspace((unsigned char)line[3]));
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

/* From the first byte that is no white space, comment or marker. */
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

/* What is not JSON may still be YAML's flow style. If it is neither, and looks like JSON, then the
 * error that the JSON reader has left is the more telling one. */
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
    if (!opens_collection(rest))
        return yaml_read_events(reader, span);

    while (opens_collection(rest)) {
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

/* Files that were joined with `cat` have a mark wherever one of them began. */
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

/* YAML also ends a line at a lone CR. Unseen, it would make a whole file one comment. */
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

    struct buffer fed = {0}, unmarked = {0};
    text = without_byte_order_marks(&unmarked, with_line_feeds(&fed, text));
    struct yaml_span span = {.start = text, .line = 1};
    bool ok = true;
    while (ok && *span.start) {
        span.end = document_end(span.start);
        ok = read_span(reader, span);
        span.line = yaml_line_at(span, span.end);
        span.start = span.end;
    }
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
