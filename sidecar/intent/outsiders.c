#include "intent/outsiders.h"

#include "intent/owner.h"
#include "intent/release.h"
#include "kube/service_record.h"

static void take_item(const struct call *call, const cJSON *item)
{
    struct intent *intent = call->calls->intent;
    struct arena *scratch = arena_new();
    const struct service *service =
        service_parse(scratch, item, intent->options.provider->catalogue);
    if (service && service->namespace &&
        !text_is(service->namespace, intent->options.only_namespace) &&
        (service->owners.count || release_key_of(scratch, service))) {
        RECORD_FIND_OR_ADD(&intent->services, struct tracked, service_key(scratch, service))
            ->service = service_copy(intent->outsiders.arena, service);
        derived_forget(intent);
    }
    arena_free(scratch);
}

static void take_list(const struct call *call, const cJSON *object, const struct error *err)
{
    (void)object;
    struct intent *intent = call->calls->intent;
    bool denied = err && err->kind == ERROR_DENIED;
    if (denied)
        calls_report_denial(call, LOG_WARNING,
                            "whether an annotation was meant for a Service in another namespace");
    failure_set(&intent->outsiders.failure, "the Services of other namespaces",
                denied ? NULL : err);
    intent->outsiders.listed = intent->outsiders.listed || !err;
    derived_forget(intent);
}

static bool any_needs_outsiders(struct intent *intent, struct services services)
{
    bool needs = false;
    for (unsigned i = 0; i < services.count && !needs; i++) {
        struct arena *scratch = arena_new();
        needs = intent_declared(intent, scratch, services.items[i]).needs_other_namespaces;
        arena_free(scratch);
    }
    return needs;
}

bool outsiders_refresh(struct calls *calls, struct services services)
{
    struct intent *intent = calls->intent;
    if (!intent->options.may_list_other_namespaces || !outsiders_horizon(intent) ||
        !any_needs_outsiders(intent, services))
        return false;
    if (!intent->outsiders.arena)
        intent->outsiders.arena = arena_new();
    calls_add(calls, (struct call){.path = "/api/v1/services",
                                   .operation = "list services",
                                   .each = take_item,
                                   .answer = take_list});
    return true;
}

const char *outsiders_horizon(const struct intent *intent)
{
    return intent->outsiders.listed ? NULL : intent->options.only_namespace;
}

static bool is_unread(const struct owner *owner)
{
    return !owner || owner->failure || owner->denied;
}

/* An unread owner counts if it is of a kind through which a known member belongs. */
bool outsiders_may_hide(const struct intent *intent, struct services members)
{
    if (!intent->outsiders.listed)
        return intent->options.only_namespace;

    struct arena *arena = arena_new();
    struct strings kinds = {0};
    for (unsigned i = 0; i < members.count; i++) {
        struct chain chain = owner_chain(intent, arena, members.items[i]);
        for (unsigned s = 0; s < chain.count; s++)
            if (!is_unread(chain.items[s].owner))
                strings_add_once(arena, &kinds, chain.items[s].link.kind);
    }
    bool hides = false;
    size_t cursor = 0;
    for (const struct tracked *tracked;
         !hides && (tracked = map_next(&intent->services, &cursor));) {
        struct chain chain = owner_chain(intent, arena, tracked->service);
        for (unsigned s = 0; s < chain.count; s++)
            hides = hides || (is_unread(chain.items[s].owner) &&
                              strings_have(kinds, chain.items[s].link.kind));
    }
    arena_free(arena);
    return hides;
}
