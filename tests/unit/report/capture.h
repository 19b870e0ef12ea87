/* What was printed, as a text. */
#ifndef LBDRIFT_TESTS_CAPTURE_H
#define LBDRIFT_TESTS_CAPTURE_H

#include <stdio.h>

FILE *capture_open(void);
/* Closes `out`. */
const char *capture_text(FILE *out);

#endif
