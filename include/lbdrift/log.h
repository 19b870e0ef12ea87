/* One printable line per message, on standard error. */
#ifndef LBDRIFT_LOG_H
#define LBDRIFT_LOG_H

#include <stdbool.h>

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR };

enum log_style {
    LOG_PLAIN, /* "lbdrift: ...", for a person at a terminal */
    LOG_TEXT,  /* with time and level */
    LOG_JSON,
};

/* Until this is called: plain, from LOG_INFO up. */
void log_setup(enum log_style style, enum log_level least);
void log_message(enum log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* A line that the next one overwrites; NULL removes it. Off a terminal only the first is shown. */
void log_progress(const char *text);

#endif
