#include "lbdrift/file.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/pkcs12.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lbdrift/text.h"

#define UTF8_MARK "\xef\xbb\xbf"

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

/* Windows PowerShell's `>` writes UTF-16. OpenSSL converts it, because iconv loads a module that a
 * static binary cannot count on. NULL if it is invalid, or has a NUL. */
static char *from_utf16(struct arena *arena, const char *bytes, size_t length)
{
    unsigned char *big_endian = memcpy(arena_alloc(arena, length + 2), bytes, length);
    if (*big_endian == 0xff)
        swab(bytes, big_endian, (ssize_t)length);
    for (size_t at = 0; at < length; at += 2)
        if (!big_endian[at] && !big_endian[at + 1])
            return NULL;
    char *text = OPENSSL_uni2utf8(big_endian, (int)length + 2);
    arena_on_free(arena, free, text);
    /* OpenSSL takes invalid input for ASCII, which loses the mark. */
    return text_starts(text, UTF8_MARK) ? text : NULL;
}

char *file_read_text(struct arena *arena, const char *path, size_t most, struct error *err)
{
    size_t length = 0;
    char *bytes = file_read(arena, path, most, &length, err);
    if (!bytes)
        return NULL;
    char *text = strlen(bytes) == length ? bytes : NULL;
    if (text_starts(bytes, "\xff\xfe") || text_starts(bytes, "\xfe\xff"))
        text = from_utf16(arena, bytes, length);
    if (!text) {
        error_set(err, ERROR_INVALID,
                  "%s: not a text file, or in another encoding: save it as UTF-8",
                  shown_name(path));
        return NULL;
    }
    return text_starts(text, UTF8_MARK) ? text + strlen(UTF8_MARK) : text;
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
