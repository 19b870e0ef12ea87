#include "lbdrift/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    struct error result = {.kind = kind}; /* an argument may be the old text */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    *err = result;
    return false;
}

bool error_wrap(struct error *err, const char *format, ...)
{
    char context[sizeof err->text / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return error_set(err, err->kind, "%s: %s", context, err->text);
}
