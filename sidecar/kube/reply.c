#include "kube/reply.h"

#include <string.h>

enum { MOST_MESSAGE_BYTES = 300 };

/* The scanner only finds where values end. cJSON validates whatever is kept. */
struct scanner {
    const char *at, *end;
    struct buffer kept;
};

static bool take_byte(struct scanner *scanner, char byte)
{
    while (scanner->at < scanner->end && *scanner->at && strchr(" \t\r\n", *scanner->at))
        scanner->at++;
    if (scanner->at == scanner->end || *scanner->at != byte)
        return false;
    scanner->at++;
    return true;
}

static bool at_end(struct scanner *scanner)
{
    return !take_byte(scanner, '\0') && scanner->at == scanner->end;
}

/* `at` is just inside a string. Returns the position after its closing quote, or NULL. */
static const char *past_string(const char *at, const char *end)
{
    for (; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && ++at == end)
            break;
    }
    return NULL;
}

static bool is_fields_key(const char *at, const char *end)
{
    static const char key[] = "\"fieldsV1\":{";

    return (size_t)(end - at) >= sizeof key - 1 && memcmp(at, key, sizeof key - 1) == 0;
}

/* Copies a value into `kept`, up to the comma, colon or bracket that follows it. */
static void keep_value(struct scanner *scanner)
{
    const char *at = scanner->at, *end = scanner->end;
    const char *run = at;                 /* where the bytes start that are yet to be copied */
    size_t depth = 0, dropping_below = 0; /* the depth of a `fieldsV1` that is being passed over */

    scanner->kept.length = 0;
    while (at < end) {
        if (*at == '"') {
            bool drop = depth > 0 && !dropping_below && is_fields_key(at, end);
            const char *past = past_string(at + 1, end);
            at = past ? past : end;
            if (drop) {
                buffer_append(&scanner->kept, run, (size_t)(at - run) + strlen(":{"));
                dropping_below = depth;
            }
            continue;
        }
        bool closes = *at == '}' || *at == ']';
        if (depth == 0 && (closes || *at == ',' || *at == ':'))
            break;
        if (*at == '{' || *at == '[') {
            depth++;
        } else if (closes && --depth == dropping_below && dropping_below) {
            dropping_below = 0;
            run = at;
        }
        at++;
    }
    if (!dropping_below)
        buffer_append(&scanner->kept, run, (size_t)(at - run));
    scanner->at = at;
}

static cJSON *take_value(struct scanner *scanner)
{
    struct error unreadable;

    keep_value(scanner);
    return scanner->kept.length ? json_parse(scanner->kept.bytes, scanner->kept.length, &unreadable)
                                : NULL;
}

static cJSON *whole_or_refused(struct scanner *scanner, cJSON *json, bool whole, const char *what,
                               struct error *err)
{
    buffer_free(&scanner->kept);
    if (whole && cJSON_IsObject(json) && at_end(scanner))
        return json;
    cJSON_Delete(json);
    error_set(err, ERROR_MALFORMED, "the reply is not a Kubernetes %s; is a proxy in the way?",
              what);
    return NULL;
}

cJSON *reply_object(const char *text, size_t length, struct error *err)
{
    struct scanner scanner = {.at = text, .end = text + length};

    return whole_or_refused(&scanner, take_value(&scanner), true, "object", err);
}

struct page {
    void (*each)(void *user, const cJSON *item);
    void *user;
    cJSON *metadata;
    bool has_items;
};

static bool take_items(struct scanner *scanner, const struct page *page)
{
    if (take_byte(scanner, ']'))
        return true;
    do {
        cJSON *item = take_value(scanner);
        bool named = json_string(item, "metadata.name") != NULL;

        if (named)
            page->each(page->user, item);
        cJSON_Delete(item);
        if (!named)
            return false;
    } while (take_byte(scanner, ','));
    return take_byte(scanner, ']');
}

static bool take_member(struct scanner *scanner, const char *key, struct page *page)
{
    if (text_is(key, "items") && take_byte(scanner, '[')) {
        page->has_items = true;
        return take_items(scanner, page);
    }
    cJSON *value = take_value(scanner);
    if (!value)
        return false;
    if (text_is(key, "items"))
        page->has_items = cJSON_IsNull(value);
    if (text_is(key, "metadata") && !page->metadata)
        page->metadata = value;
    else
        cJSON_Delete(value);
    return true;
}

cJSON *reply_page(const char *text, size_t length, void (*each)(void *user, const cJSON *item),
                  void *user, struct error *err)
{
    struct scanner scanner = {.at = text, .end = text + length};
    struct page page = {.each = each, .user = user};
    bool whole = take_byte(&scanner, '{');

    while (whole) {
        cJSON *key = take_value(&scanner);

        whole = cJSON_IsString(key) && take_byte(&scanner, ':') &&
                take_member(&scanner, key->valuestring, &page);
        cJSON_Delete(key);
        if (!take_byte(&scanner, ','))
            break;
    }
    whole = whole && take_byte(&scanner, '}') && page.has_items;
    return whole_or_refused(&scanner, page.metadata, whole, "list", err);
}

static bool namespace_is_terminating(const cJSON *status)
{
    JSON_EACH (cause, json_at(status, "details.causes")) {
        if (text_is(json_string(cause, "reason"), "NamespaceTerminating"))
            return true;
    }
    return false;
}

static void classify_status(struct arena *arena, const char *operation, const cJSON *status,
                            struct http_reply *reply)
{
    struct error *err = &reply->error;
    const char *raw_message = json_string(status, "message");
    const char *message =
        text_printable(arena, raw_message ? raw_message : "no message", MOST_MESSAGE_BYTES);
    int verb = (int)strcspn(operation, " ");

    if (namespace_is_terminating(status))
        error_set(err, ERROR_NOT_FOUND, "%s: the namespace is being deleted", operation);
    else if (err->kind == ERROR_DENIED && text_has(message, " cannot ") && operation[verb])
        error_set(err, ERROR_DENIED, "%s: denied, and needs the RBAC verb %.*s on%s: %s", operation,
                  verb, operation, operation + verb, message);
    else
        error_set(err, err->kind, "%s: HTTP %ld: %s", operation, reply->status, message);
}

void reply_classify(const char *operation, struct http_reply *reply)
{
    struct arena *arena = arena_new();
    struct error unreadable, *err = &reply->error;
    cJSON *status = json_parse(reply->body, reply->length, &unreadable);
    bool rejects = err->kind == ERROR_INVALID ||
                   (err->kind == ERROR_NOT_FOUND && text_starts(operation, "create "));

    if (text_is(json_string(status, "kind"), "Status"))
        classify_status(arena, operation, status, reply);
    else if (rejects) /* a proxy's error must not make a writer give up */
        error_set(err, ERROR_MALFORMED, "%s: HTTP %ld, and not from an API server", operation,
                  reply->status);
    cJSON_Delete(status);
    arena_free(arena);
}
