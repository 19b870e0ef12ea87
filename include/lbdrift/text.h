/* Strings, lists of them, and the small formats that every folder needs. */
#ifndef LBDRIFT_TEXT_H
#define LBDRIFT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "lbdrift/arena.h"

/* These accept NULL, which equals only NULL and has no prefix, suffix or part. The _nocase variants
 * ignore only ASCII case. */
bool text_is(const char *a, const char *b);
bool text_is_nocase(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_starts_nocase(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_ends_nocase(const char *text, const char *suffix);
bool text_has(const char *text, const char *part);
bool text_has_nocase(const char *text, const char *part);
/* Whether `text` contains `secret`, or TEXT_SECRET_FRAGMENT_BYTES consecutive bytes of it. A server
 * that echoes a secret may truncate it. */
enum { TEXT_SECRET_FRAGMENT_BYTES = 20 };
bool text_reveals(const char *text, const char *secret);
bool text_empty(const char *text);
/* The first of the two that is not empty, or NULL. */
const char *text_first(const char *a, const char *b);
/* `words` ends in NULL. */
bool text_among(const char *text, const char *const *words);

char *text_trim(struct arena *arena, const char *text);
char *text_lower(struct arena *arena, const char *text);
char *text_upper(struct arena *arena, const char *text);

/* A whole decimal number with an optional sign, and nothing else. */
bool text_to_long(const char *text, long *number);

/* Returns the edit distance, ignoring case: the number of insertions, deletions, changes and swaps
 * of neighbours. Returns `limit` + 1 if it is above `limit`. */
unsigned text_distance(const char *a, const char *b, unsigned limit);

/* One line of valid UTF-8: control characters, direction overrides and bad bytes become visible
 * escapes. A text that needs more than `most` bytes is cut to that, and ends in "...". */
char *text_printable(struct arena *arena, const char *text, size_t most);
/* A user's value for a message: printable, at most 120 bytes, in double quotes. */
char *text_quote(struct arena *arena, const char *text);
/* Quotes `text`, if needed, as one word of a suggested shell command. */
char *text_shell_word(struct arena *arena, const char *text);
/* Percent-encodes all but the unreserved characters: safe in a path segment, query or form. */
char *text_url_encode(struct arena *arena, const char *text);
/* Skips white space. The result ends in a NUL beyond `*length`; NULL if it is not base64. */
char *text_base64_decode(struct arena *arena, const char *text, size_t *length);

/* The lists keep the pointers that they are given, and copy no text. */
struct strings LIST_OF(const char *);

void strings_add(struct arena *arena, struct strings *list, const char *text);
void strings_add_once(struct arena *arena, struct strings *list, const char *text);
bool strings_have(struct strings list, const char *text);
bool strings_have_nocase(struct strings list, const char *text);
void strings_sort(struct strings *list);
char *strings_join(struct arena *arena, struct strings list, const char *separator);
/* Splits at any of `separators`, trims the items and drops the empty ones. NULL gives none. */
struct strings text_split(struct arena *arena, const char *text, const char *separators);

struct pair {
    const char *key, *value;
};
struct pairs LIST_OF(struct pair);

void pairs_add(struct arena *arena, struct pairs *list, const char *key, const char *value);
/* The first value under `key`, or NULL. */
const char *pairs_get(struct pairs list, const char *key);
const char *pairs_get_nocase(struct pairs list, const char *key);

/* Growing text on the heap; all zero is empty. After any append, `bytes` ends in a NUL. */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_free(struct buffer *buffer);
/* Moves the text into `arena`, and leaves the buffer empty. */
char *buffer_finish(struct buffer *buffer, struct arena *arena);

#endif
