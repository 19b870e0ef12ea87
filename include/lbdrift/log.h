/* One printable line per message, on standard error. */
#ifndef LBDRIFT_LOG_H
#define LBDRIFT_LOG_H

#include <stdbool.h>

#include "lbdrift/text.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR };

enum log_style {
    LOG_PLAIN, /* "lbdrift: ...", for a person at a terminal */
    LOG_TEXT,  /* with time and level */
    LOG_JSON,
};

/* The defaults are LOG_PLAIN and LOG_INFO. */
void log_setup(enum log_style style, enum log_level least);
void log_message(enum log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same, with further members for a line of JSON. */
void log_with_fields(enum log_level level, struct pairs fields, const char *message);

/* Shows a progress line, which the next one overwrites; NULL removes it. If standard error is not a
 * terminal, only the first line is shown. */
void log_progress(const char *text);

#endif
