#include "lbdrift/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lbdrift/clock.h"
#include "lbdrift/json.h"
#include "lbdrift/text.h"

enum { LONGEST_MESSAGE = 4096 };

static enum log_style current_style = LOG_PLAIN;
static enum log_level least_level = LOG_INFO;
static bool progress_on_screen, progress_shown;

void log_setup(enum log_style style, enum log_level least)
{
    current_style = style;
    least_level = least;
}

static void clear_progress(void)
{
    if (progress_on_screen)
        fputs("\r\033[K", stderr);
    progress_on_screen = false;
}

static const char *format_line(struct arena *arena, enum log_level level, struct pairs fields,
                               const char *message)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};
    if (current_style == LOG_PLAIN)
        return arena_printf(arena, "lbdrift: %s%s", level == LOG_WARNING ? "warning: " : "",
                            message);
    const char *now = clock_format(arena, clock_wall());
    if (current_style == LOG_TEXT)
        return arena_printf(arena, "%s %s %s", now, names[level], message);
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "time", now);
    cJSON_AddStringToObject(line, "level", names[level]);
    cJSON_AddStringToObject(line, "message", message);
    for (unsigned i = 0; i < fields.count; i++)
        cJSON_AddStringToObject(line, fields.items[i].key,
                                text_printable(arena, fields.items[i].value, LONGEST_MESSAGE));
    const char *text = json_print(arena, line);
    cJSON_Delete(line);
    return text;
}

void log_with_fields(enum log_level level, struct pairs fields, const char *message)
{
    if (level < least_level)
        return;
    struct arena *arena = arena_new();
    clear_progress();
    fprintf(stderr, "%s\n",
            format_line(arena, level, fields, text_printable(arena, message, LONGEST_MESSAGE)));
    arena_free(arena);
}

void log_message(enum log_level level, const char *format, ...)
{
    if (level < least_level)
        return;
    struct arena *arena = arena_new();
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    log_with_fields(level, (struct pairs){0}, message);
    arena_free(arena);
}

void log_progress(const char *text)
{
    clear_progress();
    if (!text || least_level > LOG_INFO)
        return;
    struct winsize window = {0};
    if (current_style == LOG_PLAIN && !text_is(getenv("TERM"), "dumb") &&
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0) {
        /* A line that wraps could not be overwritten. */
        fprintf(stderr, "%.*s", window.ws_col ? window.ws_col - 1 : 79, text);
        progress_on_screen = true;
    } else if (!progress_shown) {
        log_message(LOG_INFO, "%s", text);
    }
    progress_shown = true;
}
