/* What the API server sends, as a page of Services, Nodes or EndpointSlices, as one object, and as
 * a Status. */
#include <stdint.h>
#include <stdlib.h>

#include "kube/backend_records.h"
#include "kube/reply.h"
#include "kube/service_record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_service(void *arena, const cJSON *json)
{
    const struct catalogue catalogue = {
        .controllers = (const struct controller *const[]){NULL},
        .prefixes = (const char *const[]){"service.beta.kubernetes.io/", NULL},
    };
    const struct service *service = service_parse(arena, json, (struct kept_keys){&catalogue});

    if (!service)
        return;
    const struct service *kept = service_keep(service);
    if (!service_equal(service, service_copy(arena, kept)))
        abort();
    service_release(kept);
}

static void take_backends(void *arena, const cJSON *json)
{
    struct map shared = {0};
    struct endpoints endpoints = {0};

    node_release(node_parse(json));
    endpoint_slice_parse(arena, &shared, json, &endpoints);
    endpoint_slice_parse(arena, &shared, json, &endpoints);
    free(endpoints.items);
    map_free(&shared);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *text = (const char *)data;
    struct http_reply reply = {
        .status = 403, .body = text, .length = size, .error = {.kind = ERROR_DENIED}};
    struct error err;
    cJSON *object = reply_object(text, size, &err);

    take_service(arena, object);
    cJSON_Delete(object);
    cJSON_Delete(reply_page(text, size, take_service, arena, &err));
    cJSON_Delete(reply_page(text, size, take_backends, arena, &err));
    reply_classify("list services", &reply);
    arena_free(arena);
    return 0;
}
