#ifndef LBDRIFT_FILE_H
#define LBDRIFT_FILE_H

#include <stddef.h>

#include "lbdrift/arena.h"
#include "lbdrift/error.h"

/* Reads the whole file ("-" is standard input) and adds a NUL, which `*length` does not count.
 * `length` may be NULL. On failure it returns NULL, with the path in the error: ERROR_NOT_FOUND if
 * the file does not exist, ERROR_TOO_LARGE past `most` bytes, else ERROR_INVALID. */
char *file_read(struct arena *arena, const char *path, size_t most, size_t *length,
                struct error *err);

/* The same for a file that people edit: UTF-16 with a byte order mark becomes UTF-8, the mark is
 * dropped, and a NUL byte is refused. */
char *file_read_text(struct arena *arena, const char *path, size_t most, struct error *err);

/* Reads and trims a token. It must not be empty or hold control bytes, which would end an HTTP
 * header. */
char *file_read_token(struct arena *arena, const char *path, struct error *err);

#endif
