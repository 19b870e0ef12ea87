#include "run/edit.h"

#include "kube/service_record.h"
#include "lbdrift/memory.h"
#include "model/policy.h"

static bool is_dns_option(const char *key)
{
    return text_starts(key, "external-dns.") && !text_has(key, "hostname") &&
           !text_has(key, "/target");
}

static struct pairs mask_dns_options(struct arena *arena, struct pairs pairs, bool keep_keys)
{
    struct pairs masked = {0};
    for (unsigned i = 0; i < pairs.count; i++) {
        bool is_option = is_dns_option(pairs.items[i].key);
        if (!is_option || keep_keys)
            pairs_add(arena, &masked, pairs.items[i].key, is_option ? "" : pairs.items[i].value);
    }
    return masked;
}

static bool equal_but_for_dns_options(struct arena *arena, const struct service *before,
                                      const struct service *after, bool keep_keys)
{
    struct service both[] = {*before, *after};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i].annotations = mask_dns_options(arena, both[i].annotations, keep_keys);
        both[i].applied = mask_dns_options(arena, both[i].applied, keep_keys);
    }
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
    if (equal_but_for_dns_options(arena, before, after, true))
        edit = EDIT_HARMLESS;
    else if (equal_but_for_dns_options(arena, before, after, false))
        edit = EDIT_DNS_OPTIONS;
    else if (text_is(exposure_and_type(arena, provider, before),
                     exposure_and_type(arena, provider, after)))
        edit = EDIT_DETAILS;
    arena_free(arena);
    return edit;
}
