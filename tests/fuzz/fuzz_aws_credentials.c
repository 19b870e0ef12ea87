#include <stdint.h>
#include <stdlib.h>

#include "aws/auth/reply.h"
#include "aws/auth/sources.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct buffer text = {0};
    struct credential keys;
    struct strings words;
    struct error err;
    buffer_append(&text, data, size);
    if ((aws_keys_from_json(arena, text.bytes, size, &keys, &err) ||
         aws_keys_from_xml(arena, text.bytes, size, &keys, &err)) &&
        (text_empty(keys.key_id) || text_empty(keys.secret_key)))
        abort();
    if (aws_split_command(arena, text.bytes, &words, &err) && words.count == 0)
        abort();
    buffer_free(&text);
    arena_free(arena);
    return 0;
}
