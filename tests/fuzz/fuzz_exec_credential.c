#include <stdint.h>
#include <stdlib.h>

#include "kube/login.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *output = arena_strndup(arena, (const char *)data, size);
    struct credential credential;
    struct error err;

    if (login_read_plugin_output(arena, output, &credential, &err) && !credential.bearer &&
        !credential.key_pem)
        abort();
    arena_free(arena);
    return 0;
}
