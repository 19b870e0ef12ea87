#include "environment.h"

#include <stdlib.h>
#include <string.h>

#include "unit.h"

void environment_become(const char *assignments)
{
    struct strings words = text_split(scratch, assignments, " ");
    clearenv();
    for (unsigned i = 0; i < words.count; i++) {
        size_t length = strcspn(words.items[i], "=");
        setenv(arena_strndup(scratch, words.items[i], length), words.items[i] + length + 1, 1);
    }
}
