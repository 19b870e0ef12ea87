#include "capture.h"

#include <stdlib.h>

#include "unit.h"

static char *bytes;
static size_t length;

FILE *capture_open(void)
{
    FILE *out = open_memstream(&bytes, &length);
    assert_non_null(out);
    return out;
}

const char *capture_text(FILE *out)
{
    assert_int_equal(fclose(out), 0);
    const char *text = arena_strdup(scratch, bytes);
    free(bytes);
    return text;
}
