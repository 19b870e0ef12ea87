#ifndef LBDRIFT_FILE_H
#define LBDRIFT_FILE_H

#include <stddef.h>

#include "lbdrift/arena.h"
#include "lbdrift/error.h"

/* The whole file ("-" is standard input), ending in a NUL beyond `*length`, which may be NULL.
 * On failure NULL, with the path in the error: ERROR_NOT_FOUND if it does not exist,
 * ERROR_TOO_LARGE past `most` bytes, else ERROR_INVALID. */
char *file_read(struct arena *arena, const char *path, size_t most, size_t *length,
                struct error *err);

/* The same for a file that people edit: UTF-16 with a byte order mark becomes UTF-8, the mark is
 * dropped, and a NUL byte is refused. */
char *file_read_text(struct arena *arena, const char *path, size_t most, struct error *err);

/* A token: trimmed, not empty, and free of control bytes, which would end an HTTP header. */
char *file_read_token(struct arena *arena, const char *path, struct error *err);

#endif
