/* Digests that show whether what was read of an object has changed. */
#ifndef LBDRIFT_INTENT_DIGEST_H
#define LBDRIFT_INTENT_DIGEST_H

#include <stdint.h>

#include "manifest/blocks.h"

#define DIGEST_START UINT64_C(14695981039346656037)

/* Both continue `digest`. A NULL text counts as an empty one. */
uint64_t digest_text(uint64_t digest, const char *text);
uint64_t digest_blocks(uint64_t digest, const struct block_set *set);

#endif
