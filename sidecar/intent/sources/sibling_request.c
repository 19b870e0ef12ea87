/* A request for a private address on a sibling that has no load balancer. It can do nothing there,
 * so it was meant for the load balancers of the same release or owner, unless one of those asks for
 * an exposure itself. This needs only the Services. */
#include <string.h>

#include "intent/collector.h"
#include "intent/siblings.h"

extern const struct intent_source sibling_request_source;

struct stray_request {
    const struct service *holder;
    const char *creator;
    struct block_entry entry;
    const char *place, *apply; /* where the load balancer's Service is declared; both optional */
};

static struct strings creators_of(struct arena *arena, const struct service *service)
{
    struct strings all = {0};
    for (const struct intent_source *const *source = intent_sources; *source; source++) {
        struct strings names =
            (*source)->creators ? (*source)->creators(arena, service) : (struct strings){0};
        for (unsigned i = 0; i < names.count; i++)
            strings_add_once(arena, &all, names.items[i]);
    }
    return all;
}

/* A quick test. Besides the sources' marks, a Service's record keeps only keys that matter. */
static bool may_hold_request(const struct service *service)
{
    for (unsigned i = 0; i < service->annotations.count; i++)
        if (!intent_needs_key(service->annotations.items[i].key, false))
            return true;
    return false;
}

static bool manages(const struct service *service)
{
    if (!may_hold_request(service))
        return false;
    struct arena *scratch = arena_new();
    bool has_creator = creators_of(scratch, service).count > 0;
    arena_free(scratch);
    return has_creator;
}

static struct strings sibling_keys(struct intent *intent, struct arena *arena,
                                   const struct service *service)
{
    bool matters =
        may_hold_request(service) || service_is_load_balancer(intent->options.provider, service);
    return matters ? creators_of(arena, service) : (struct strings){0};
}

/* Siblings are read as the controller of the collector's Service would read them. */
static const struct annotations *parse(struct arena *arena, const struct collector *collector,
                                       const struct service *service, struct lost_annotations lost)
{
    return annotations_parse(arena, collector->provider->catalogue,
                             collector->provider->claim(collector->service).controller, service,
                             lost);
}

static bool asks_for_an_exposure(const struct collector *collector, const struct service *service,
                                 struct lost_annotations lost)
{
    struct arena *scratch = arena_new();
    const struct annotations *annotations = parse(scratch, collector, service, lost);
    bool asks = annotations->other_cloud_internal;
    for (unsigned i = 0; i < service->annotations.count; i++)
        asks |= asks_for_private_address(service->annotations.items[i].key, NULL);
    /* Naming the subnet of an internal load balancer asks for one too. */
    for (unsigned i = 0; i < annotations->list.count; i++)
        asks |= asks_for_private_address(annotations->list.items[i].key, NULL) ||
                text_ends(annotations->list.items[i].key, "-internal-subnet");
    arena_free(scratch);
    return asks;
}

static const struct annotation *private_request(const struct collector *collector,
                                                const struct service *service)
{
    const struct annotations *annotations =
        parse(collector->arena, collector, service, (struct lost_annotations){0});
    const struct annotation *found = annotations->other_cloud_internal;
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        if (asks_for_private_address(annotation->key, annotation->written_value) &&
            (!found || annotation->read_by == annotations->controller))
            found = annotation;
    }
    return found;
}

/* Of several holders, takes the first by name, so that the finding's text stays the same. */
static struct stray_request find_request(struct intent *intent, const struct collector *collector,
                                         struct strings creators)
{
    struct stray_request found = {0};
    for (unsigned c = 0; c < creators.count && !found.holder; c++) {
        struct services siblings =
            siblings_by_key(intent, &sibling_request_source, creators.items[c]);
        for (unsigned i = 0; i < siblings.count; i++) {
            const struct service *sibling = siblings.items[i];
            if (sibling->deleted_at != 0 ||
                service_is_load_balancer(collector->provider, sibling) ||
                (found.holder && strcmp(found.holder->name, sibling->name) < 0))
                continue;
            const struct annotation *request = private_request(collector, sibling);
            if (request)
                found = (struct stray_request){
                    sibling, creators.items[c], {request->key, request->written_value}};
        }
    }
    return found;
}

static bool any_sibling_asks(struct intent *intent, const struct collector *collector,
                             struct strings creators)
{
    for (unsigned c = 0; c < creators.count; c++) {
        struct services siblings =
            siblings_by_key(intent, &sibling_request_source, creators.items[c]);
        for (unsigned i = 0; i < siblings.count; i++)
            if (service_is_load_balancer(collector->provider, siblings.items[i]) &&
                asks_for_an_exposure(collector, siblings.items[i], (struct lost_annotations){0}))
                return true;
    }
    return false;
}

static struct diagnosis advise(struct arena *arena, const struct attribution *lost,
                               const void *user)
{
    (void)lost;
    const struct stray_request *request = user;
    struct fix fix = fix_set_annotation(arena, arena_strdup(arena, request->entry.key),
                                        arena_strdup(arena, request->entry.value));
    if (request->place)
        fix =
            fix_edit_source(arena, "in %s, move %s to the place that is passed on to this Service",
                            request->place, request->entry.key);
    if (request->apply)
        fix = fix_then(arena, fix, fix_apply(arena, request->apply));
    return (struct diagnosis){
        arena_printf(arena,
                     "the request for a private address reached only Service %s, which has no load "
                     "balancer, and no load balancer of %s asks for an exposure",
                     service_key(arena, request->holder), request->creator),
        fix_or(arena, fix,
               "if this one is meant to be public, annotate it with lbdrift/expect: "
               "\"exposure=public\"")};
}

static const struct wording wording = {location_by_path, advise};

static void collect(struct intent *intent, struct collector *collector)
{
    struct arena *arena = collector->arena;
    const struct service *service = collector->service;
    const struct declared *declared = &collector->declared;
    if (collector->provider->claim(service).kind != CLAIM_ASKED ||
        declared->policy.exposure == EXPOSURE_PUBLIC)
        return;
    struct strings creators = creators_of(arena, service);
    struct stray_request request = find_request(intent, collector, creators);
    if (!request.holder || asks_for_an_exposure(collector, service, declared->lost) ||
        any_sibling_asks(intent, collector, creators))
        return;
    request.place = declared->manager.place;
    request.apply =
        manager_applies_changes(&declared->manager) ? declared->manager.apply.text : NULL;

    struct block block = {.path = "metadata.annotations"};
    struct block_set set = {arena_printf(arena, "Service %s", service_key(arena, request.holder))};
    struct attribution lost = {
        service, &block, &request.entry, {KEY_CLOUD, request.entry.key}, ATTRIBUTION_LOST};
    if (collector->patches && attribution_is_patched_out(&lost, collector->patches))
        return;
    collector_add(collector,
                  (struct origin){&set, &wording, &request, request.holder->changed_at,
                                  .only_if_public = true},
                  (struct attributions){&lost, 1, 1});
}

const struct intent_source sibling_request_source = {
    .always_on = true,
    .manages = manages,
    .sibling_keys = sibling_keys,
    .collect = collect,
};
