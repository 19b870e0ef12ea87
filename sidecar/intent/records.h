/* Maps of records on the heap, each of which ends in its own key. */
#ifndef LBDRIFT_INTENT_RECORDS_H
#define LBDRIFT_INTENT_RECORDS_H

#include "lbdrift/map.h"

/* `type` ends in `char key[]`. A new record is zeroed but for that. */
#define RECORD_FIND_OR_ADD(map, type, name)                                                        \
    ((type *)record_find_or_add((map), sizeof(type), offsetof(type, key), (name)))
void *record_find_or_add(struct map *map, size_t size, size_t key_offset, const char *key);

/* Returns the key of a record that is to stay. Of any other it frees all that the record points to,
 * and returns NULL. */
typedef const char *record_sift_fn(void *record, const void *user);
/* Frees and removes the records that are not to stay. */
void records_sift(struct map *map, record_sift_fn *sift, const void *user);

#endif
