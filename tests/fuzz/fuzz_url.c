#include <stdint.h>
#include <stdlib.h>

#include "lbdrift/http.h"
#include "net/proxy.h"
#include "net/server.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *text = arena_strndup(arena, (const char *)data, size);
    struct error err;
    if (url_check_endpoint(text, &err) && !(url_same_origin(text, text) && url_host(arena, text)))
        abort();
    server_check_address(text, &err);
    struct url url;
    if (url_parse(arena, size % 2 ? "https://a.example" : "https://[2001:db8::1]", &url))
        proxy_is_bypassed(arena, text, &url);
    arena_free(arena);
    return 0;
}
