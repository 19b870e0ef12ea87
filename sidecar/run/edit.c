#include "run/edit.h"

#include "intent/intent.h"
#include "kube/service_record.h"
#include "lbdrift/memory.h"
#include "model/key_cache.h"
#include "model/policy.h"

static bool is_dns_option(const char *key)
{
    return text_starts(key, "external-dns.") && !text_has(key, "hostname") &&
           !text_has(key, "/target");
}

static struct pairs mask_dns_values(struct arena *arena, struct pairs pairs)
{
    struct pairs masked = {0};
    for (unsigned i = 0; i < pairs.count; i++) {
        struct pair pair = pairs.items[i];
        pairs_add(arena, &masked, pair.key, is_dns_option(pair.key) ? "" : pair.value);
    }
    return masked;
}

static bool equal_but_for_dns_values(struct arena *arena, const struct service *before,
                                     const struct service *after)
{
    struct service both[] = {*before, *after};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i].annotations = mask_dns_values(arena, both[i].annotations);
        both[i].applied = mask_dns_values(arena, both[i].applied);
    }
    return service_equal(&both[0], &both[1]);
}

/* Leaves out what is kept only to find lost annotations. */
static struct service without_intent(struct arena *arena, const struct catalogue *catalogue,
                                     const struct service *service)
{
    struct service rest = *service;
    rest.annotations = rest.labels = rest.applied = (struct pairs){0};
    rest.owners.count = 0;
    for (unsigned i = 0; i < service->annotations.count; i++) {
        struct pair pair = service->annotations.items[i];
        if (!is_dns_option(pair.key) && !intent_needs_key(pair.key, false))
            pairs_add(arena, &rest.annotations, pair.key, pair.value);
    }
    for (unsigned i = 0; i < service->labels.count; i++) {
        struct pair pair = service->labels.items[i];
        if (key_is_for_a_controller(catalogue, pair.key))
            pairs_add(arena, &rest.labels, pair.key, pair.value);
    }
    return rest;
}

static bool equal_but_for_intent(struct arena *arena, const struct catalogue *catalogue,
                                 const struct service *before, const struct service *after)
{
    struct service both[] = {without_intent(arena, catalogue, before),
                             without_intent(arena, catalogue, after)};
    return service_equal(&both[0], &both[1]);
}

/* The exposure and type that the Service alone asks for, as a text to compare. */
static const char *exposure_and_type(struct arena *arena, const struct provider *provider,
                                     const struct service *service)
{
    struct claim claim = provider->claim(service);
    if (!claim.controller || claim.kind == CLAIM_FOREIGN || claim.kind == CLAIM_NONE)
        return "";
    struct lb want = {0};
    provider->expect(arena,
                     annotations_parse(arena, provider->catalogue, claim.controller, service,
                                       (struct lost_annotations){0}),
                     &want);
    struct policy policy =
        policy_resolve(arena, &(struct policy_flags){0}, (struct pairs){0}, service);
    struct buffer text = {0};
    buffer_printf(&text, "%d %s %d %s", (int)claim.kind, claim.controller->id, (int)policy.exposure,
                  policy.type ? policy.type : "");
    for (unsigned i = 0; i < want.fields.count; i++) {
        const struct field *field = want.fields.items[i];
        if (field->check == CHECK_EXPOSURE || field->check == CHECK_TYPE)
            buffer_printf(&text, " %s", strings_join(arena, field->values, ","));
    }
    return buffer_finish(&text, arena);
}

enum edit edit_classify(const struct provider *provider, const struct service *before,
                        const struct service *after)
{
    struct arena *arena = arena_new();
    enum edit edit = EDIT_EXPOSURE;
    if (equal_but_for_dns_values(arena, before, after))
        edit = EDIT_HARMLESS;
    else if (equal_but_for_intent(arena, provider->catalogue, before, after))
        edit = EDIT_INTENT;
    else if (text_is(exposure_and_type(arena, provider, before),
                     exposure_and_type(arena, provider, after)))
        edit = EDIT_DETAILS;
    arena_free(arena);
    return edit;
}
