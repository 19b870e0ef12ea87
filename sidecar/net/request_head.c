#include "request_head.h"

#include <string.h>

static bool skip(const char **cursor, const char *end, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(end - *cursor) < length || memcmp(*cursor, word, length) != 0)
        return false;
    *cursor += length;
    return true;
}

static int parse_first_line(const char *cursor, const char *end, struct request_head *head)
{
    const char *blank = memchr(cursor, ' ', (size_t)(end - cursor));
    if (!blank)
        return 400;
    const char *target = blank + 1, *after = target;
    while (after<end && * after> ' ' && *after < '\x7f')
        after++;
    const char *version = after;
    if (!skip(&version, end, " HTTP/1.") || *target != '/')
        return 400;

    head->wants_body = !skip(&cursor, end, "HEAD ");
    if (head->wants_body && !skip(&cursor, end, "GET "))
        return 405;
    const char *query = memchr(target, '?', (size_t)(after - target));
    head->path = target;
    head->path_length = (size_t)((query ? query : after) - target);
    return 200;
}

int request_head_parse(const char *bytes, size_t length, struct request_head *head)
{
    *head = (struct request_head){.wants_body = true};
    if (length > REQUEST_HEAD_MOST_BYTES)
        length = REQUEST_HEAD_MOST_BYTES;
    const char *newline = memchr(bytes, '\n', length);
    int status = newline ? parse_first_line(bytes, newline, head) : 200;
    if (status != 200 || memmem(bytes, length, "\n\r\n", 3) || memmem(bytes, length, "\n\n", 2))
        return status;
    return length == REQUEST_HEAD_MOST_BYTES ? 431 : 0;
}
