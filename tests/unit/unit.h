/* cmocka, and an arena for each test. */
#ifndef LBDRIFT_TESTS_UNIT_H
#define LBDRIFT_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lbdrift/finding.h"
#include "lbdrift/fix.h"

/* New for each test that is listed with UNIT(). */
extern struct arena *scratch;

int unit_setup(void **state);
int unit_teardown(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define UNIT(name) cmocka_unit_test_setup_teardown(name, unit_setup, unit_teardown)

#define assert_mentions(text, part) unit_assert_mentions((text), (part), __FILE__, __LINE__)
void unit_assert_mentions(const char *text, const char *part, const char *file, int line);

/* A fix as one text, with its commands: as `lint` would word it, or as the finding has it. */
const char *fix_in_words(struct fix fix);
const char *fix_of_finding(struct finding finding);
/* Advice of one step, with no command. */
struct advice plain_advice(const char *text);

/* The same numbers from the same seed, everywhere: 0 to `bound` - 1. */
unsigned unit_random(uint64_t *seed, unsigned bound);

#endif
