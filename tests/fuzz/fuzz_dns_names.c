#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "model/dns_names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct service service = {0};
    const char *text = arena_strndup(arena, size ? (const char *)data : "", size);
    pairs_add(arena, &service.annotations, "external-dns.kubernetes.io/hostname", text);
    pairs_add(arena, &service.annotations, "external-dns.kubernetes.io/ttl", text);
    struct strings names = dns_names_of(arena, &service).checked;
    for (unsigned i = 0; i < names.count; i++) {
        const char *name = dns_query_name(arena, names.items[i]);
        if (strlen(name) > 253 || text_has(name, "..") ||
            name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.")])
            abort();
    }
    arena_free(arena);
    return 0;
}
