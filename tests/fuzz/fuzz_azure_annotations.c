/* Each line is an annotation: its first byte picks the key, and the rest is the value. */
#include <stdint.h>
#include <string.h>

#include "azure/expected/requested.h"
#include "azure/provider.h"
#include "drift/assess.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct service_port ports[] = {{.name = "http", .protocol = "TCP", .port = 80},
                                   {.protocol = "UDP", .port = 53, .node_port = 30053}};
    struct service service = {.namespace = "shop",
                              .name = "web",
                              .type = SERVICE_LOAD_BALANCER,
                              .ports = {ports, 2, 2},
                              .ipv4 = true,
                              .ipv6 = size % 2,
                              .local_traffic = size % 3 == 0};
    strings_add(arena, &service.addresses, "192.0.2.1");
    char *rest = arena_strndup(arena, size ? (const char *)data : "", size);
    for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *key = azure_controller.specs[(uint8_t)*line % azure_controller.spec_count].key;
        if (strchr(key, '*'))
            key = arena_strdup(arena, azure_port_key(key, 80).text);
        if (!pairs_get(service.annotations, key))
            pairs_add(arena, &service.annotations, key, line + 1);
    }
    struct annotations *annotations = annotations_parse(arena, &azure_catalogue, &azure_controller,
                                                        &service, (struct lost_annotations){0});
    struct lb want = {0};
    azure_provider.expect(arena, annotations, &want);
    assess_offline(arena, annotations, &want);
    arena_free(arena);
    return 0;
}
