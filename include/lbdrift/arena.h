/* Memory that is freed all at once. An arena parameter means "the result lives here". */
#ifndef LBDRIFT_ARENA_H
#define LBDRIFT_ARENA_H

#include <stdarg.h>
#include <stddef.h>

struct arena;

struct arena *arena_new(void) __attribute__((returns_nonnull));
/* Runs the clean-ups, newest first, then frees everything. Accepts NULL. */
void arena_free(struct arena *arena);
void arena_on_free(struct arena *arena, void (*cleanup)(void *), void *argument);

/* Zeroed, and never NULL. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type) ((type *)arena_alloc((arena), sizeof(type)))

/* NULL stays NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0), returns_nonnull));

/* A growing array in an arena; all zero is empty. Growing moves the items. */
#define LIST_OF(type)                                                                              \
    {                                                                                              \
        type *items;                                                                               \
        unsigned count, capacity;                                                                  \
    }

/* Appends a zeroed item and gives its address. `list` is a pointer, evaluated more than once. */
#define LIST_PUSH(arena, list)                                                                     \
    ((list)->items = arena_grow((arena), (list)->items, (list)->count, &(list)->capacity,          \
                                sizeof *(list)->items),                                            \
     &(list)->items[(list)->count++])

void *arena_grow(struct arena *arena, void *items, unsigned count, unsigned *capacity,
                 size_t item_size) __attribute__((returns_nonnull));

#endif
