/* A Helm release, gzipped or not, as it is before its base64. */
#include <openssl/evp.h>
#include <stdint.h>
#include <stdlib.h>

#include "lbdrift/cloud.h"
#include "manifest/helm_release.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    char *stored = arena_alloc(arena, size * 2 + 8);
    EVP_EncodeBlock((unsigned char *)stored, data, (int)size);

    struct error err = {0};
    cJSON *release = helm_release_decode(stored, &err);
    if ((release == NULL) == (err.kind == ERROR_NONE))
        abort();
    helm_release_scan(arena, providers[0]->catalogue, release, "release", "shop");
    cJSON_Delete(release);
    arena_free(arena);
    return 0;
}
