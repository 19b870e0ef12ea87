#include <stdint.h>
#include <stdlib.h>

#include "azure/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct azure_settings settings = {0};
    struct error err = {0};
    const char *cloud;
    const char *text = arena_strndup(arena, size ? (const char *)data : "", size);
    if (azure_settings_parse(arena, "azure.json", text, &settings, &cloud, &err)) {
        if (!settings.sku || (settings.group && !arm_name_is_valid(settings.group)))
            abort();
    } else if (!text_starts(err.text, "azure.json")) {
        abort();
    }
    arena_free(arena);
    return 0;
}
