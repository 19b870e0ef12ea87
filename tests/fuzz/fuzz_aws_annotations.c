/* Each line is "KEY VALUE", with AWS's prefix left out; "|" in a value is a newline. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "aws/expected/catalogue.h"
#include "aws/expected/expected.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct pairs annotations_of(struct arena *arena, const char *text)
{
    struct strings lines = text_split(arena, text, "\n");
    struct pairs annotations = {0};

    for (unsigned i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        size_t length = strcspn(line, " ");
        const char *name = arena_strndup(arena, line, length);
        char *value = arena_strdup(arena, line + length + (line[length] != '\0'));

        for (char *bar = value; (bar = strchr(bar, '|'));)
            *bar = '\n';
        pairs_add(arena, &annotations,
                  *name == '/' ? arena_printf(arena, "service.beta.kubernetes.io%s", name)
                               : arena_printf(arena, KEY("%s"), name),
                  value);
    }
    return annotations;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct service_port ports[] = {
        {"https", "TCP", .port = 443, .node_port = 30443, .target_port = 8443},
        {"dns", "UDP", .target_name = "dns", .port = 53},
    };
    struct service service = {
        .namespace = "shop",
        .name = "web",
        .annotations = annotations_of(arena, arena_strndup(arena, (const char *)data, size)),
        .ports = {ports, 2, 2},
        .type = SERVICE_LOAD_BALANCER,
    };

    for (const struct controller *const *each = aws_catalogue.controllers; *each; each++) {
        struct annotations *annotations =
            annotations_parse(arena, &aws_catalogue, *each, &service, (struct lost_annotations){0});
        struct lb want = {0};

        aws_expect(arena, &(struct settings){0}, annotations, NULL, &want);
        for (unsigned i = 0; i < want.fields.count; i++)
            for (unsigned j = 0; j < want.fields.items[i]->values.count; j++)
                if (!want.fields.items[i]->values.items[j])
                    abort();
    }
    arena_free(arena);
    return 0;
}
