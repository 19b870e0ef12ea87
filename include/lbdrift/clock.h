/* Time, in seconds. */
#ifndef LBDRIFT_CLOCK_H
#define LBDRIFT_CLOCK_H

#include <stdbool.h>

#include "lbdrift/arena.h"

/* Since the epoch: for timestamps that others read or wrote. */
double clock_wall(void);
/* Never jumps: for deadlines and rates. */
double clock_steady(void);

/* RFC 3339, with or without a fraction, ending in Z or an offset. Takes NULL. */
bool clock_parse(const char *text, double *time);
/* RFC 3339 in UTC: whole seconds, or exactly six fraction digits. */
char *clock_format(struct arena *arena, double time);
char *clock_format_micro(struct arena *arena, double time);

/* As Go writes them: "0", "90s", "1h30m", "1.5s", "250ms". Never negative. */
bool duration_parse(const char *text, double *seconds);
/* Rounded for people: "45s", "2m", "1h30m", "3d". */
char *duration_format(struct arena *arena, double seconds);

#endif
