#include <stdint.h>
#include <stdlib.h>

#include "kube/kubeconfig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* It opens no file and runs no plugin that the input names. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *text = arena_strndup(arena, (const char *)data, size);
    struct kubeconfigs files = {0};
    struct access access = {0};
    struct error err = {0};
    bool usable =
        kubeconfigs_add(arena, &files, "folder/input", text, &err) &&
        kubeconfigs_resolve(arena, files, kubeconfigs_current_context(arena, files), &access, &err);

    if (usable ? !access.server : !text_starts(err.text, "kubeconfig "))
        abort();
    arena_free(arena);
    return 0;
}
