#include <stdint.h>
#include <stdlib.h>

#include "kube/selector.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct error err = {0};
    cJSON *labels = cJSON_Parse("{\"app\":\"web\",\"tier\":\"3\"}");
    const struct selector *selector =
        selector_parse(arena, arena_strndup(arena, (const char *)data, size), &err);

    if ((selector == NULL) != (err.kind == ERROR_INVALID))
        abort();
    selector_matches(selector, labels);
    cJSON_Delete(labels);
    arena_free(arena);
    return 0;
}
