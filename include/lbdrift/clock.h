/* Time, in seconds. */
#ifndef LBDRIFT_CLOCK_H
#define LBDRIFT_CLOCK_H

#include <stdbool.h>

#include "lbdrift/arena.h"

/* Seconds since the epoch. Use it for timestamps that other programs read or write. */
double clock_wall(void);
/* A monotonic clock. Use it for deadlines and rates. */
double clock_steady(void);

/* Parses RFC 3339, with or without a fraction, ending in Z or an offset. Accepts NULL. */
bool clock_parse(const char *text, double *time);
/* RFC 3339 in UTC: whole seconds, or exactly six fraction digits. */
char *clock_format(struct arena *arena, double time);
char *clock_format_micro(struct arena *arena, double time);

/* Parses a duration as Go writes it: "0", "90s", "1h30m", "1.5s", "250ms". A negative one is
 * refused. */
bool duration_parse(const char *text, double *seconds);
/* Rounded for people: "45s", "2m", "1h30m", "3d". */
char *duration_format(struct arena *arena, double seconds);

#endif
