#include <stdint.h>
#include <stdlib.h>

#include "aws/auth/ini.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *text = arena_strndup(arena, (const char *)data, size);
    for (enum ini_dialect dialect = INI_AWS; dialect <= INI_GCFG; dialect++) {
        struct ini ini;
        struct error err;
        if (!ini_parse(arena, text, dialect, &ini, &err))
            continue;
        const struct ini_entry *last = ini.count ? &ini.items[ini.count - 1] : NULL;
        if (last && last->key && ini_get(ini, last->section, last->key) != last->value)
            abort();
    }
    arena_free(arena);
    return 0;
}
