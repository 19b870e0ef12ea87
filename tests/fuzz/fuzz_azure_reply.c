/* The lines of the input are pages of load balancers, public IPs, security groups and Private Link
 * Services. A Service is then compared with what they gave, and orphans are looked for. */
#include <stdint.h>
#include <string.h>

#include "azure/api/reply.h"
#include "azure/observed/cluster.h"
#include "azure/observed/observed.h"
#include "azure/observed/orphans.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_pages(struct view *view, const char *text, size_t size)
{
    for (enum arm_type type = 0; type < ARM_TYPES; type++) {
        const char *end = memchr(text, '\n', size);
        size_t length = end ? (size_t)(end - text) : size;
        struct target target = {type, "s", "g"};
        const char *next_link;
        struct error err;
        struct lookup *lookup = view_start_lookup(view, target);
        bool taken = azure_reply_take(view, target, text, length, &next_link, &err);
        lookup->outcome = taken ? OUTCOME_READ : OUTCOME_FAILED;
        lookup->failure = taken ? NULL : "malformed";
        text += length + (end != NULL);
        size -= length + (end != NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct view *view = view_new(arena, NULL);
    take_pages(view, size ? (const char *)data : "", size);

    struct azure_config config = {.subscription = "s",
                                  .group = "g",
                                  .balancer_group = "g",
                                  .firewall_group = "g",
                                  .link_group = "g"};
    struct service_port port = {.protocol = "TCP", .port = 80, .node_port = 30080};
    struct service service = {.namespace = "shop",
                              .name = "web",
                              .uid = "11111111-1111-1111-1111-111111111111",
                              .ports = {&port, 1, 1}};
    strings_add(arena, &service.source_ranges, "192.0.2.0/24");
    pairs_add(arena, &service.annotations, KEY_LINK, "true");
    struct comparison comparison = {annotations_parse(arena, &azure_catalogue, &azure_controller,
                                                      &service, (struct lost_annotations){0})};
    struct search search = {&config, NULL, view, view};
    struct matched match = azure_match(arena, &search, comparison.annotations);
    azure_compare(arena, &search, &match, &comparison);

    struct witness witness = azure_witness(arena, &service);
    struct orphans orphans;
    struct error err;
    azure_find_orphans(
        arena, &config,
        azure_detect_cluster_name(arena, &config, view, (struct witnesses){&witness, 1, 1}), view,
        (struct services){0}, &orphans, &err);
    arena_free(arena);
    return 0;
}
