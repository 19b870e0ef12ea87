#include "lbdrift/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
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

/* Windows PowerShell's `>` writes files in UTF-16. */
static char *from_utf16(struct arena *arena, char *bytes, size_t *length)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1) /* NOLINT(performance-no-int-to-ptr): iconv's own way to fail */
        return NULL;
    size_t left = *length, room = left * 2;
    char *text = arena_alloc(arena, room + 1), *end = text;
    bool converted = iconv(converter, &bytes, &left, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *length = (size_t)(end - text);
    return converted ? text : NULL;
}

char *file_read_text(struct arena *arena, const char *path, size_t most, struct error *err)
{
    size_t length = 0;
    char *text = file_read(arena, path, most, &length, err);
    if (!text)
        return NULL;
    if (text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff"))
        text = from_utf16(arena, text, &length);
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
