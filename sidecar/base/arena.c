#include "lbdrift/arena.h"

#include <limits.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lbdrift/memory.h"

#ifdef LBDRIFT_SANITIZE
/* Each allocation is its own malloc, so that ASan sees overruns. */
enum { FIRST_BLOCK = 0, LARGEST_BLOCK = 0 };
#else
enum { FIRST_BLOCK = 256, LARGEST_BLOCK = 16 << 10 };
#endif

struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
};

struct cleanup {
    struct cleanup *next;
    void (*run)(void *);
    void *argument;
};

struct arena {
    struct block *blocks;
    struct cleanup *cleanups;
    /* The free part of the current block. Objects are taken from its start and text from its end,
     * so that text needs no padding. */
    char *room;
    size_t room_size, next_block_size;
};

struct arena *arena_new(void)
{
    struct arena *arena = memory_zeroed(sizeof *arena);
    arena->next_block_size = FIRST_BLOCK;
    return arena;
}

void arena_free(struct arena *arena)
{
    if (!arena)
        return;
    while (arena->cleanups) {
        struct cleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->next;
        cleanup->run(cleanup->argument);
    }
    while (arena->blocks) {
        struct block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    free(arena);
}

static char *add_block(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        memory_exhausted();
    struct block *block = memory_alloc(sizeof *block + size);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

/* Returns false if `size` is large enough to get a block of its own. */
static bool make_room(struct arena *arena, size_t size)
{
    if (size <= arena->room_size && arena->room)
        return true;
    if (size >= arena->next_block_size / 2)
        return false;
    arena->room_size = arena->next_block_size;
    arena->room = add_block(arena, arena->room_size);
    if (arena->next_block_size != LARGEST_BLOCK)
        arena->next_block_size *= 2;
    return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t padded = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (padded < size || !make_room(arena, padded))
        return memset(add_block(arena, size), 0, size);
    char *object = arena->room;
    arena->room += padded;
    arena->room_size -= padded;
    return memset(object, 0, size);
}

static char *alloc_text(struct arena *arena, size_t size)
{
    if (!make_room(arena, size))
        return add_block(arena, size);
    arena->room_size -= size;
    return arena->room + arena->room_size;
}

void arena_on_free(struct arena *arena, void (*cleanup)(void *), void *argument)
{
    struct cleanup *entry = ARENA_NEW(arena, struct cleanup);
    *entry = (struct cleanup){arena->cleanups, cleanup, argument};
    arena->cleanups = entry;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    if (!text)
        return NULL;
    length = strnlen(text, length);
    char *copy = alloc_text(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char first_try[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    if (length < 0)
        memory_exhausted();
    size_t size = (size_t)length + 1;
    char *text = alloc_text(arena, size);
    if (size <= sizeof first_try)
        memcpy(text, first_try, size);
    else
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, unsigned count, unsigned *capacity,
                 size_t item_size)
{
    if (count < *capacity) {
        memset((char *)items + count * item_size, 0, item_size);
        return items;
    }
    if (count > UINT_MAX / 2)
        memory_exhausted();
    *capacity = count ? count * 2 : 2;
    void *grown = arena_alloc(arena, *capacity * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}
