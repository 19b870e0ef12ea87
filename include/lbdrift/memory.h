/* Heap memory. Running out ends the process with exit code 2, so that no caller can report on half
 * of its data. None of these returns NULL; release with free(). */
#ifndef LBDRIFT_MEMORY_H
#define LBDRIFT_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Routes cJSON's allocations through memory_alloc(). */
void memory_init(void);

void *memory_alloc(size_t size) __attribute__((malloc, returns_nonnull));
void *memory_zeroed(size_t size) __attribute__((malloc, returns_nonnull));
void *memory_resize(void *block, size_t size) __attribute__((returns_nonnull));
/* NULL stays NULL. */
char *memory_strdup(const char *text);

/* Returns free heap pages to the system. Call it after work that used a lot of memory. */
void memory_trim(void);

/* Ends the process. Call it when a library reports that its own allocation failed. */
_Noreturn void memory_exhausted(void);

#endif
