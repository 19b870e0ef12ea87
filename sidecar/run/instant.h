/* The time, as an argument. Only driver.c reads the clock, so tests can run hours at once. */
#ifndef LBDRIFT_RUN_INSTANT_H
#define LBDRIFT_RUN_INSTANT_H

struct instant {
    double steady; /* never jumps; for deadlines. It is above zero, so a time of 0 means "never". */
    double wall;   /* for timestamps that others read */
};

#endif
