#include "unit.h"

#include "drift/advice.h"

#include "lbdrift/memory.h"

struct arena *scratch;

int unit_setup(void **state)
{
    (void)state;
    memory_init();
    scratch = arena_new();
    return 0;
}

int unit_teardown(void **state)
{
    (void)state;
    arena_free(scratch);
    scratch = NULL;
    return 0;
}

void unit_assert_mentions(const char *text, const char *part, const char *file, int line)
{
    if (text_has(text, part))
        return;
    print_error("\"%s\" does not mention \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

unsigned unit_random(uint64_t *seed, unsigned bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % bound;
}

const char *fix_in_words(struct fix fix)
{
    return advice_text(scratch, advice_for(scratch, fix, NULL), true);
}

const char *fix_of_finding(struct finding finding)
{
    return advice_text(scratch, finding.advice, true);
}

struct advice plain_advice(const char *text)
{
    return advice_for(scratch, fix_text(scratch, "%s", text), NULL);
}
