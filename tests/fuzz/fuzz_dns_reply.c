#include <stdint.h>
#include <stdlib.h>

#include "lbdrift/ranges.h"
#include "net/dns_reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct dns_answer answer = dns_reply_parse(arena, data, size);
    if (answer.failure && (answer.nxdomain || answer.cnames.count || answer.addresses.count))
        abort();
    for (unsigned i = 0; i < answer.addresses.count; i++)
        if (!range_family(answer.addresses.items[i]))
            abort();
    arena_free(arena);
    return 0;
}
