#include "lbdrift/clock.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "lbdrift/memory.h"
#include "lbdrift/text.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };

static double read_clock(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

double clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

/* Reads digits with an optional fraction. Returns where they end, or NULL if there are none. */
static const char *read_decimal(const char *text, double *number)
{
    const char *at = text;
    double scale = 1;
    for (*number = 0; isdigit((unsigned char)*at); at++)
        *number = *number * 10 + (*at - '0');
    bool has_digits = at > text;
    if (*at == '.')
        for (at++; isdigit((unsigned char)*at); at++, has_digits = true)
            *number += (*at - '0') * (scale /= 10);
    return has_digits ? at : NULL;
}

bool clock_parse(const char *text, double *time)
{
    struct tm parts = {0}, zone = {0};
    double fraction = 0;
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (rest && *rest == '.')
        rest = read_decimal(rest, &fraction);
    rest = rest ? strptime(rest, "%z", &zone) : NULL;
    if (!rest || *rest)
        return false;
    *time = (double)(timegm(&parts) - zone.tm_gmtoff) + fraction;
    return true;
}

static char *format_with(struct arena *arena, double time, const char *fraction)
{
    char text[64] = "";
    time_t seconds = (time_t)floor(time);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    return arena_printf(arena, "%s%sZ", text, fraction);
}

char *clock_format(struct arena *arena, double time)
{
    return format_with(arena, time, "");
}

char *clock_format_micro(struct arena *arena, double time)
{
    long micro = (long)((time - floor(time)) * 1e6);
    return format_with(arena, time, arena_printf(arena, ".%06ld", micro));
}

bool duration_parse(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6},  {"\xc2\xb5s", 1e-6}, {"ms", 1e-3},
                 {"s", 1},     {"m", MINUTE}, {"h", HOUR}};
    if (text_empty(text))
        return false;
    double total = 0;
    for (const char *at = text_is(text, "0") ? "" : text; *at;) {
        double number = 0;
        at = read_decimal(at, &number);
        size_t unit = 0;
        while (unit < COUNT_OF(units) && !text_starts(at, units[unit].name))
            unit++;
        if (!at || unit == COUNT_OF(units))
            return false;
        total += number * units[unit].seconds;
        at += strlen(units[unit].name);
    }
    *seconds = total;
    return isfinite(total);
}

char *duration_format(struct arena *arena, double seconds)
{
    long whole = lround(fmin(fmax(seconds, 0), 1e9));
    if (whole >= 2 * DAY)
        return arena_printf(arena, "%ldd", whole / DAY);
    long minutes = whole % HOUR / MINUTE;
    if (whole >= HOUR && minutes)
        return arena_printf(arena, "%ldh%ldm", whole / HOUR, minutes);
    if (whole >= HOUR)
        return arena_printf(arena, "%ldh", whole / HOUR);
    if (whole >= 2 * MINUTE || whole == MINUTE)
        return arena_printf(arena, "%ldm", minutes);
    return arena_printf(arena, "%lds", whole);
}
