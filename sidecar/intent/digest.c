#include "intent/digest.h"

/* It is FNV-1a. It includes the text's final NUL, so that "ab", "c" differs from "a", "bc". */
uint64_t digest_text(uint64_t digest, const char *text)
{
    const unsigned char *at = (const unsigned char *)(text ? text : "");
    do
        digest = (digest ^ *at) * UINT64_C(1099511628211);
    while (*at++);
    return digest;
}

uint64_t digest_blocks(uint64_t digest, const struct block_set *set)
{
    for (unsigned b = 0; b < set->blocks.count; b++) {
        const struct block *block = &set->blocks.items[b];
        digest = digest_text(digest_text(digest, block->path), block->service);
        for (unsigned e = 0; e < block->entries.count; e++) {
            const struct block_entry *entry = &block->entries.items[e];
            if (!entry->inapplicable)
                digest = digest_text(digest_text(digest, entry->key), entry->value);
        }
    }
    return digest;
}
