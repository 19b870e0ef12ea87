#include "request.h"

#include <string.h>

#include "lbdrift/memory.h"

static size_t room_for(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *place(char **room, const char *text)
{
    if (!text)
        return NULL;
    char *copy = *room;
    *room = stpcpy(copy, text) + 1;
    return copy;
}

static void fill_defaults(struct http_request *request)
{
    if (!request->operation)
        request->operation = "request";
    if (request->timeout <= 0)
        request->timeout = HTTP_DEFAULT_TIMEOUT;
    if (request->most_bytes == 0)
        request->most_bytes = HTTP_DEFAULT_MOST_BYTES;
    if (request->attempts == 0)
        request->attempts = HTTP_DEFAULT_ATTEMPTS;
}

struct http_request *request_copy(const struct http_request *request)
{
    struct http_request draft = *request;
    const char **texts[] = {&draft.method, &draft.url,          &draft.operation, &draft.scope,
                            &draft.body,   &draft.content_type, &draft.sigv4};
    unsigned count = request->headers.count;
    size_t size = sizeof draft + count * sizeof(const char *);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += room_for(*texts[i]);
    for (unsigned i = 0; i < count; i++)
        size += room_for(request->headers.items[i]);

    struct http_request *copy = memory_alloc(size);
    draft.headers = (struct strings){.items = (void *)(copy + 1), .count = count};
    char *room = (char *)(draft.headers.items + count);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = place(&room, *texts[i]);
    for (unsigned i = 0; i < count; i++)
        draft.headers.items[i] = place(&room, request->headers.items[i]);
    fill_defaults(&draft);
    *copy = draft;
    return copy;
}

bool http_fits_header(const char *text)
{
    for (; text && *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            return false;
    return true;
}
