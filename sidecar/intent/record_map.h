/* Maps whose values are heap records that hold their own key. */
#ifndef LBDRIFT_INTENT_RECORD_MAP_H
#define LBDRIFT_INTENT_RECORD_MAP_H

#include "lbdrift/map.h"

/* `type` must end in `char key[]`. The rest of a new record is zeroed. */
#define RECORD_FIND_OR_ADD(map, type, name)                                                        \
    ((type *)record_find_or_add((map), sizeof(type), offsetof(type, key), (name)))
void *record_find_or_add(struct map *map, size_t size, size_t key_offset, const char *key);

/* To keep a record, this returns its key. Otherwise it frees all that the record points to, and
 * returns NULL. */
typedef const char *record_keep_fn(void *record, const void *user);
/* Frees and removes the records for which `keep` returns NULL. */
void records_prune(struct map *map, record_keep_fn *keep, const void *user);

#endif
