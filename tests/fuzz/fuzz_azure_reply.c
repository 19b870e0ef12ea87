/* The lines of the input are pages of load balancers, public IPs, security groups, Private Link
 * Services and scale sets; then a virtual network, a subnet, a route table and the health metric. A
 * Service is compared with what they gave, its traffic is judged, and orphans are looked for. */
#include <stdint.h>
#include <string.h>

#include "azure/api/reply.h"
#include "azure/observed/cluster.h"
#include "azure/observed/observed.h"
#include "azure/observed/orphans.h"
#include "azure/observed/traffic.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse_pages(struct resource_set *resources, const char *text, size_t size)
{
    for (enum arm_type type = 0; type < ARM_TYPES; type++) {
        const char *end = memchr(text, '\n', size);
        size_t length = end ? (size_t)(end - text) : size;
        struct resource_id id = {type, "s", "g", type > ARM_SCALE_SET ? "k" : NULL,
                                 type == ARM_SUBNET ? "k" : NULL};
        const char *next_link;
        struct error err;
        struct lookup *lookup = resource_set_start_lookup(resources, id);
        bool parsed = azure_reply_parse(resources, id, text, length, &next_link, &err);
        lookup->outcome = parsed ? OUTCOME_READ : OUTCOME_FAILED;
        lookup->failure = parsed ? NULL : "malformed";
        text += length + (end != NULL);
        size -= length + (end != NULL);
    }
}

static void judge_traffic(struct arena *arena, const struct search *search,
                          struct comparison *comparison)
{
    const char *addresses[] = {"10.0.0.4", "10.0.0.5"};
    struct node instance = {"a",
                            "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/"
                            "virtualMachineScaleSets/k/virtualMachines/0",
                            .addresses = {addresses, 1, 1}, .ready = NODE_READY_TRUE};
    struct node machine = {"b", "azure:///b", .addresses = {addresses + 1, 1, 1},
                           .ready = NODE_READY_TRUE};
    const struct node *nodes[] = {&instance, &machine};
    struct endpoint endpoint = {.node_name = "a", .ready = true};
    struct backends backends = {{&endpoint, 1, 1}, {nodes, 2, 2}};
    check_set open = TRAFFIC_CHECKS;
    comparison->backends = &backends;
    if (comparison->have.existence == EXISTENCE_PRESENT)
        azure_judge_traffic(azure_survey_new(arena, search, search->resources, NULL), arena,
                            comparison, &open);
    comparison->backends = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct resource_set *resources = resource_set_new(arena, NULL);
    parse_pages(resources, size ? (const char *)data : "", size);

    struct azure_settings settings = {.subscription = "s",
                                      .group = "g",
                                      .balancer_group = "g",
                                      .nsg_group = "g",
                                      .pls_group = "g"};
    struct service_port port = {.protocol = "TCP", .port = 80, .node_port = 30080};
    struct service service = {.namespace = "shop",
                              .name = "web",
                              .uid = "11111111-1111-1111-1111-111111111111",
                              .ports = {&port, 1, 1}};
    strings_add(arena, &service.source_ranges, "192.0.2.0/24");
    pairs_add(arena, &service.annotations, KEY_PLS, "true");
    struct comparison comparison = {annotations_parse(arena, &azure_catalogue, &azure_controller,
                                                      &service, (struct lost_annotations){0})};
    struct search search = {&settings, NULL, resources, resources};
    struct match_result match = azure_match_service(arena, &search, comparison.annotations);
    azure_compare(arena, &search, &match, &comparison);
    judge_traffic(arena, &search, &comparison);

    struct cluster_evidence evidence = azure_cluster_evidence(arena, &service);
    struct orphans orphans;
    struct error err;
    azure_find_orphans(arena, &settings,
                       azure_detect_cluster_name(arena, &settings, resources,
                                                 (struct cluster_evidence_list){&evidence, 1, 1}),
                       resources, (struct services){0}, &orphans, &err);
    arena_free(arena);
    return 0;
}
