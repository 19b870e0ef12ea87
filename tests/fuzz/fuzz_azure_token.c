#include <stdint.h>
#include <stdlib.h>

#include "azure/auth/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct buffer text = {0};
    struct credential token;
    struct error err;
    buffer_append(&text, data, size);
    if (azure_token_parse(arena, text.bytes, size, 0, &token, &err) && text_empty(token.bearer))
        abort();
    if (text_has(azure_token_error(arena, text.bytes, size), "\n"))
        abort();
    buffer_free(&text);
    arena_free(arena);
    return 0;
}
