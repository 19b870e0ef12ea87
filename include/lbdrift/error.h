/* Code branches on `kind`; people read `text`, which holds no secrets. Each layer adds the context
 * that only it knows, and the outermost caller logs the error once. */
#ifndef LBDRIFT_ERROR_H
#define LBDRIFT_ERROR_H

#include <stdbool.h>

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,     /* the user's flag, file or setting, or a request that the server rejects */
    ERROR_UNAVAILABLE, /* no connection, a timeout, a cut reply, HTTP 5xx: worth another try */
    ERROR_THROTTLED,
    ERROR_CREDENTIAL, /* it could not be obtained, has expired or was refused */
    ERROR_DENIED,     /* the identity lacks a permission, which `text` names */
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,
    ERROR_GONE,      /* Kubernetes' 410: list again */
    ERROR_MALFORMED, /* a reply that does not have the expected shape */
    ERROR_TOO_LARGE, /* past a stated limit */
};

struct error {
    enum error_kind kind;
    char text[512];
};

/* Both always return false. error_wrap() puts "context: " before the text. */
bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_wrap(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
