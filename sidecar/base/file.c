#include "lbdrift/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lbdrift/text.h"

enum { LONGEST_TOKEN = 64 << 10 };

static const char *shown_name(const char *path)
{
    return text_is(path, "-") ? "standard input" : path;
}

static bool refuse_size(size_t most, struct error *err)
{
    if (most >= 1 << 20)
        return error_set(err, ERROR_TOO_LARGE, "larger than the limit of %zu MiB", most >> 20);
    return error_set(err, ERROR_TOO_LARGE, "larger than the limit of %zu bytes", most);
}

static bool refuse_by_errno(struct error *err)
{
    return error_set(err, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_INVALID, "%s", strerror(errno));
}

static bool read_all(int descriptor, size_t most, struct buffer *content, struct error *err)
{
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size > most)
        return refuse_size(most, err);
    for (;;) {
        char chunk[16 << 10];
        ssize_t got = read(descriptor, chunk, sizeof chunk);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return refuse_by_errno(err);
        buffer_append(content, chunk, (size_t)got);
        if (content->length > most)
            return refuse_size(most, err);
        if (got == 0)
            return true;
    }
}

char *file_read(struct arena *arena, const char *path, size_t most, size_t *length,
                struct error *err)
{
    bool standard_input = text_is(path, "-");
    int descriptor = standard_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct buffer content = {0};
    bool whole = descriptor < 0 ? refuse_by_errno(err) : read_all(descriptor, most, &content, err);
    if (descriptor >= 0 && !standard_input)
        close(descriptor);
    if (!whole) {
        buffer_free(&content);
        error_wrap(err, "%s", shown_name(path));
        return NULL;
    }
    if (length)
        *length = content.length;
    arena_on_free(arena, free, content.bytes);
    return content.bytes;
}

/* Windows PowerShell's `>` writes files in UTF-16. iconv would load a module for it, which a static
 * binary cannot count on. */
static char *from_utf16(struct arena *arena, const unsigned char *bytes, size_t *length)
{
    static const unsigned char first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    const size_t high = bytes[0] == 0xff, low = !high;
    char *text = arena_alloc(arena, *length * 2), *end = text;
    if (*length % 2)
        return NULL;
    for (size_t at = 2; at < *length; at += 2) {
        unsigned code = (unsigned)bytes[at + high] << 8 | bytes[at + low];
        if (code >= 0xd800 && code < 0xe000) { /* half of a pair */
            at += 2;
            if (code >= 0xdc00 || at == *length || (bytes[at + high] & 0xfc) != 0xdc)
                return NULL;
            code =
                0x10000 + ((code & 0x3ff) << 10 | (bytes[at + high] & 3U) << 8 | bytes[at + low]);
        }
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *end++ = (char)(first_bits[more] | code >> 6 * more);
        while (more--)
            *end++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    *length = (size_t)(end - text);
    return text;
}

char *file_read_text(struct arena *arena, const char *path, size_t most, struct error *err)
{
    size_t length = 0;
    char *text = file_read(arena, path, most, &length, err);
    if (!text)
        return NULL;
    if (text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff"))
        text = from_utf16(arena, (const unsigned char *)text, &length);
    if (!text || strlen(text) != length) {
        error_set(err, ERROR_INVALID,
                  "%s: not a text file, or in another encoding: save it as UTF-8",
                  shown_name(path));
        return NULL;
    }
    return text_starts(text, "\xef\xbb\xbf") ? text + 3 : text;
}

char *file_read_token(struct arena *arena, const char *path, struct error *err)
{
    char *token = text_trim(arena, file_read_text(arena, path, LONGEST_TOKEN, err));
    if (!token)
        return NULL;
    const unsigned char *at = (const unsigned char *)token;
    while (*at >= ' ' && *at != 0x7f)
        at++;
    if (*token && !*at)
        return token;
    error_set(err, ERROR_INVALID, "%s: %s", shown_name(path),
              *token ? "a token is one line, without control characters" : "the file is empty");
    return NULL;
}
