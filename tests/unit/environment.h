#ifndef LBDRIFT_TESTS_ENVIRONMENT_H
#define LBDRIFT_TESTS_ENVIRONMENT_H

/* Replaces the whole environment with "NAME=value OTHER=value". */
void environment_become(const char *assignments);

#endif
