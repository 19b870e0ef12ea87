#include "intent/record_map.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"

void *record_find_or_add(struct map *map, size_t size, size_t key_offset, const char *key)
{
    char *record = map_get(map, key);
    if (!record) {
        size_t key_size = strlen(key) + 1;
        record = memory_zeroed(size + key_size);
        map_put(map, memcpy(record + key_offset, key, key_size), record);
    }
    return record;
}

void records_prune(struct map *map, record_keep_fn *keep, const void *user)
{
    struct map kept = {0};
    size_t cursor = 0;
    for (void *record; (record = map_next(map, &cursor));) {
        const char *key = keep(record, user);
        if (key)
            map_put(&kept, key, record);
        else
            free(record);
    }
    map_free(map);
    *map = kept;
}
