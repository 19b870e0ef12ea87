#include "aws/api/xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"
#include "lbdrift/text.h"

/* Expat copies what it is fed, so it gets a reply in pieces. */
enum { PIECE_BYTES = 16 << 10 };

struct reader {
    XML_Parser parser;
    const char *root_name;
    const struct xml_list *list;
    struct error *err;
    bool failed;

    struct arena *arena, *member_arena;
    size_t elements, member_elements;
    struct buffer text;

    struct xml *root;
    struct level {
        struct xml *element, *last_child;
        const char *path_left; /* of the list's path; "" at the list, NULL off the path */
    } open[XML_MOST_DEPTH];
    unsigned depth;
};

static void fail_parse(struct reader *reader, enum error_kind kind, const char *why)
{
    reader->failed = true;
    error_set(reader->err, kind, "%s", why);
    XML_StopParser(reader->parser, XML_FALSE);
}

/* What follows the path's first step, or NULL if that step is not `name`. */
static const char *path_after(const char *path, const char *name)
{
    size_t length = strlen(name);

    if (!path || strncmp(path, name, length) != 0)
        return NULL;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] ? NULL : path + length;
}

static bool is_list(const struct level *level)
{
    return level->path_left && !*level->path_left;
}

static struct arena *current_arena(const struct reader *reader)
{
    return reader->member_arena ? reader->member_arena : reader->arena;
}

static void add_child(struct level *parent, struct xml *element)
{
    if (parent->last_child)
        parent->last_child->next = element;
    else
        parent->element->child = element;
    parent->last_child = element;
}

static void on_start(void *user, const char *name, const char **attributes)
{
    struct reader *reader = user;
    struct level *parent = reader->depth ? &reader->open[reader->depth - 1] : NULL;

    (void)attributes;
    if (reader->failed)
        return;
    if (!parent && reader->root_name && !text_is(name, reader->root_name)) {
        fail_parse(reader, ERROR_MALFORMED, "the reply is another document than the one expected");
        return;
    }
    if (parent && is_list(parent)) {
        reader->member_arena = arena_new();
        reader->member_elements = 0;
    }
    size_t *elements = reader->member_arena ? &reader->member_elements : &reader->elements;
    if (reader->depth == XML_MOST_DEPTH || ++*elements > XML_MOST_ELEMENTS) {
        fail_parse(reader, ERROR_TOO_LARGE, "the reply's XML is too deep or has too many elements");
        return;
    }

    struct xml *element = ARENA_NEW(current_arena(reader), struct xml);
    struct level level = {.element = element};

    element->name = arena_strdup(current_arena(reader), name);
    element->text = "";
    if (!parent) {
        reader->root = element;
        level.path_left = reader->list ? reader->list->path : NULL;
    } else if (!is_list(parent)) {
        add_child(parent, element);
        level.path_left = path_after(parent->path_left, name);
    }
    reader->open[reader->depth++] = level;
    reader->text.length = 0;
}

static void on_text(void *user, const char *text, int length)
{
    struct reader *reader = user;

    buffer_append(&reader->text, text, (size_t)length);
}

static void on_end(void *user, const char *name)
{
    struct reader *reader = user;

    (void)name;
    if (reader->failed)
        return;

    const struct level *level = &reader->open[--reader->depth];

    if (reader->text.length && !level->last_child && !is_list(level))
        level->element->text =
            arena_strndup(current_arena(reader), reader->text.bytes, reader->text.length);
    reader->text.length = 0;
    if (reader->depth && is_list(&reader->open[reader->depth - 1])) {
        reader->list->take(reader->list->user, level->element);
        arena_free(reader->member_arena);
        reader->member_arena = NULL;
    }
}

static void on_doctype(void *user, const char *name, const char *system_id, const char *public_id,
                       int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    fail_parse(user, ERROR_MALFORMED, "the reply has a document type, as a proxy's HTML page does");
}

static bool feed(XML_Parser parser, const char *text, size_t length)
{
    for (; length > PIECE_BYTES; text += PIECE_BYTES, length -= PIECE_BYTES)
        if (XML_Parse(parser, text, PIECE_BYTES, XML_FALSE) != XML_STATUS_OK)
            return false;
    return XML_Parse(parser, text, (int)length, XML_TRUE) == XML_STATUS_OK;
}

const struct xml *xml_parse(struct arena *arena, const char *text, size_t length, const char *root,
                            const struct xml_list *list, struct error *err)
{
    static const XML_Memory_Handling_Suite memory = {memory_alloc, memory_resize, free};
    struct reader reader = {.root_name = root, .list = list, .err = err, .arena = arena};

    reader.parser = XML_ParserCreate_MM(NULL, &memory, NULL);
    if (!reader.parser)
        memory_exhausted();
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);

    if (!feed(reader.parser, text, length) && !reader.failed) {
        reader.failed = true;
        error_set(err, ERROR_MALFORMED, "the reply is not XML (%s)",
                  XML_ErrorString(XML_GetErrorCode(reader.parser)));
    }
    XML_ParserFree(reader.parser);
    buffer_free(&reader.text);
    arena_free(reader.member_arena);
    return reader.failed ? NULL : reader.root;
}

const struct xml *xml_at(const struct xml *parent, const char *path)
{
    while (parent && *path) {
        const char *rest = NULL;

        parent = parent->child;
        while (parent && !(rest = path_after(path, parent->name)))
            parent = parent->next;
        path = rest;
    }
    return parent;
}

const char *xml_text(const struct xml *parent, const char *path)
{
    const struct xml *element = xml_at(parent, path);

    return element ? element->text : NULL;
}

const struct xml *xml_first(const struct xml *parent, const char *path)
{
    const struct xml *element = xml_at(parent, path);

    return element ? element->child : NULL;
}
