/* Each line of the input is one word of the command line. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options/options.h"

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Help goes to standard output. */
int LLVMFuzzerInitialize(int *count, char ***words)
{
    (void)count;
    (void)words;
    return freopen("/dev/null", "w", stdout) == NULL;
}

static bool is_safe_in_a_url(const char *name)
{
    return !name || (*name && !strpbrk(name, "/?#%. "));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct words LIST_OF(char *) words = {0};
    *LIST_PUSH(arena, &words) = arena_strdup(arena, "lbdrift");
    for (char *rest = arena_strndup(arena, (const char *)data, size); rest && *rest;)
        *LIST_PUSH(arena, &words) = strsep(&rest, "\n");

    struct options options;
    struct error err = {0};
    enum options_outcome outcome =
        options_parse(arena, (int)words.count, words.items, &options, &err);
    if (outcome == OPTIONS_WRONG && !*err.text)
        abort();
    if (outcome == OPTIONS_READY &&
        !(is_safe_in_a_url(options.name) && is_safe_in_a_url(options.namespace)))
        abort();
    arena_free(arena);
    return 0;
}
