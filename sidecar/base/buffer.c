#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"
#include "lbdrift/text.h"

static void reserve(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->length + more + 1;
    if (buffer->bytes && needed <= buffer->capacity)
        return;
    size_t grown = buffer->capacity + buffer->capacity / 2 + 128;
    buffer->capacity = needed > grown ? needed : grown;
    buffer->bytes = memory_resize(buffer->bytes, buffer->capacity);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    reserve(buffer, length);
    if (length)
        memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t more = 0;;) {
        reserve(buffer, more);
        size_t room = buffer->capacity - buffer->length;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer->bytes + buffer->length, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            memory_exhausted();
        more = (size_t)length;
        if (more < room) {
            buffer->length += more;
            return;
        }
    }
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    char *text = arena_alloc(arena, buffer->length + 1);
    if (buffer->length)
        memcpy(text, buffer->bytes, buffer->length);
    buffer_free(buffer);
    return text;
}
