#include "intent/other_namespaces.h"

#include "kube/service_record.h"

static bool any_source_manages(const struct service *service)
{
    for (const struct intent_source *const *source = intent_sources; *source; source++)
        if ((*source)->manages && (*source)->manages(service))
            return true;
    return false;
}

static void take_item(const struct api_call *call, const cJSON *item)
{
    struct intent *intent = call->calls->intent;
    struct arena *scratch = arena_new();
    const struct service *service =
        service_parse(scratch, item, intent_kept_keys(intent->options.provider));
    if (service && service->namespace &&
        !text_is(service->namespace, intent->options.only_namespace) &&
        any_source_manages(service)) {
        RECORD_FIND_OR_ADD(&intent->services, struct tracked_service, service_key(scratch, service))
            ->service = service_copy(intent->other_namespaces.arena, service);
        attribution_cache_clear(intent);
    }
    arena_free(scratch);
}

static void take_list(const struct api_call *call, const cJSON *object, const struct error *err)
{
    (void)object;
    struct intent *intent = call->calls->intent;
    bool denied = err && err->kind == ERROR_DENIED;
    if (denied)
        api_calls_report_denial(
            call, LOG_WARNING,
            "whether an annotation was meant for a Service in another namespace");
    failure_set(&intent->other_namespaces.failure, "the Services of other namespaces",
                denied ? NULL : err);
    intent->other_namespaces.listed = intent->other_namespaces.listed || !err;
    attribution_cache_clear(intent);
}

void other_namespaces_request(struct api_calls *calls)
{
    struct intent *intent = calls->intent;
    if (!intent->other_namespaces.arena)
        intent->other_namespaces.arena = arena_new();
    api_calls_add(calls, (struct api_call){.path = "/api/v1/services",
                                           .operation = "list services",
                                           .on_item = take_item,
                                           .on_reply = take_list});
}

const char *only_known_namespace(const struct intent *intent)
{
    return intent->other_namespaces.listed ? NULL : intent->options.only_namespace;
}
