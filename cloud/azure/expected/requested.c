#include "azure/expected/requested.h"

#include <stdio.h>
#include <string.h>

#include "azure/expected/syntax.h"
#include "lbdrift/memory.h"

struct annotation *azure_enabled(const struct annotations *annotations, const char *key)
{
    struct annotation *annotation = annotations_meant(annotations, key);
    return annotation && text_is(annotation->meant, "true") ? annotation : NULL;
}

struct port_key azure_port_key(const char *pattern, int port)
{
    struct port_key key;
    int before = (int)strcspn(pattern, "*");
    snprintf(key.text, sizeof key.text, "%.*s%d%s", before, pattern, port, pattern + before + 1);
    return key;
}

bool azure_has_family(const struct service *service, int family)
{
    return family == 6 ? service->ipv6 : service->ipv4 || !service->ipv6;
}

enum exposure azure_requested_exposure(const struct annotations *annotations,
                                       struct annotation **annotation)
{
    struct annotation *own = annotations_find(annotations, KEY_INTERNAL);
    *annotation = own;
    if (own && own->meant && !text_empty(own->written_value))
        return text_is(own->meant, "true") ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC;
    struct requested subnet = annotations_requested(annotations, KEY_SUBNET);
    *annotation = subnet.value ? subnet.annotation : annotations->other_cloud_internal;
    if (*annotation)
        return EXPOSURE_INTERNAL;
    return own && !own->meant ? EXPOSURE_UNKNOWN : EXPOSURE_PUBLIC;
}

/* An IPv6-only Service may also use the plain key. */
static struct annotation *requested_for_family(const struct annotations *annotations, int family,
                                               const char *key, const char *ipv6_key)
{
    struct requested requested = annotations_requested(annotations, family == 6 ? ipv6_key : key);
    if (!requested.value && family == 6 && !annotations->service->ipv4)
        requested = annotations_requested(annotations, key);
    return requested.value ? requested.annotation : NULL;
}

struct requested_address azure_requested_address(struct arena *arena,
                                                 const struct annotations *annotations, int family)
{
    struct requested address =
        annotations_requested(annotations, family == 6 ? KEY_IPV6 : KEY_IPV4);
    const char *in_spec = annotations->service->load_balancer_ip;
    struct requested_address result = {
        .address = address.value,
        .address_annotation = address.value ? address.annotation : NULL,
        .ip_name = requested_for_family(annotations, family, KEY_IP_NAME, KEY_IP_NAME_V6),
        .prefix = requested_for_family(annotations, family, KEY_IP_PREFIX, KEY_IP_PREFIX_V6),
    };
    if (!address.value && !address.unclear && in_spec && range_family(in_spec) == family)
        result.address = address_canonical(arena, in_spec);
    return result;
}

static void add_spec_ranges(struct arena *arena, const struct service *service,
                            struct requested_sources *result, struct strings *cidrs)
{
    for (unsigned i = 0; i < service->source_ranges.count; i++) {
        const char *written = text_trim(arena, service->source_ranges.items[i]);
        bool exact;
        const char *meant = azure_range_meant(arena, written, &exact);
        if (meant)
            strings_add(arena, cidrs, meant);
        else
            result->compared = false;
        if (meant && !exact)
            result->misread_in_spec = written;
    }
}

struct requested_sources azure_requested_sources(struct arena *arena,
                                                 const struct annotations *annotations)
{
    static const char *const keys[] = {KEY_ALLOWED_RANGES, KEY_SOURCE_RANGES, KEY_ALLOWED_TAGS};
    struct requested_sources result = {.compared = !azure_enabled(annotations, KEY_NO_NSG_RULE)};
    struct strings cidrs = {0};
    add_spec_ranges(arena, annotations->service, &result, &cidrs);
    result.cidrs_in_spec = cidrs.count;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct annotation *annotation = annotations_find(annotations, keys[i]);
        if (!annotation)
            continue;
        struct strings items = text_split(arena, annotation->meant, ",");
        bool tags = text_is(keys[i], KEY_ALLOWED_TAGS);
        for (unsigned j = 0; j < items.count; j++)
            strings_add(arena, tags ? &result.tags : &cidrs, items.items[j]);
        if (!annotation->meant)
            result.compared = false;
        if (!tags && items.count && annotations->service->source_ranges.count &&
            !result.conflicting)
            result.conflicting = annotation;
        if (!result.annotation ||
            (result.annotation->problem == PROBLEM_NONE && annotation->problem != PROBLEM_NONE))
            result.annotation = annotation;
    }
    result.cidrs = cidrs;
    result.ranges = ranges_parse(arena, cidrs, NULL);
    result.restricted = cidrs.count || result.tags.count;
    result.deny_all = cidrs.count ? azure_enabled(annotations, KEY_DENY_ALL) : NULL;
    return result;
}

bool azure_drops_a_range(const struct service *service)
{
    static const char *const keys[] = {KEY_ALLOWED_RANGES, KEY_SOURCE_RANGES};
    struct arena *scratch = arena_new();
    bool exact = true;
    for (unsigned i = 0; exact && i < service->source_ranges.count; i++)
        azure_range_meant(scratch, text_trim(scratch, service->source_ranges.items[i]), &exact);
    for (size_t i = 0; exact && i < COUNT_OF(keys); i++) {
        const char *value = pairs_get(service->annotations, keys[i]);
        exact = !value || azure_ranges.read(scratch, &azure_ranges, value).accepted;
    }
    arena_free(scratch);
    return !exact;
}

const char *azure_any_cidr(int family)
{
    return family == 6 ? "::/0" : "0.0.0.0/0";
}

struct ranges azure_all_addresses(struct arena *arena, int family)
{
    const char *everyone = azure_any_cidr(family);
    return ranges_parse(arena, (struct strings){&everyone, 1, 1}, NULL);
}

struct ranges azure_private_addresses(struct arena *arena)
{
    const char *cidrs[] = {"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16",
                           "fc00::/7"};
    return ranges_parse(arena, (struct strings){cidrs, COUNT_OF(cidrs), COUNT_OF(cidrs)}, NULL);
}

bool azure_is_private_address(const char *address)
{
    struct arena *scratch = arena_new();
    struct ranges one = ranges_parse(scratch, (struct strings){&address, 1, 1}, NULL);
    bool is_private = ranges_common(scratch, one, azure_private_addresses(scratch)).count > 0;
    arena_free(scratch);
    return is_private;
}

bool azure_allows_everyone(struct arena *arena, const struct requested_sources *result, int family)
{
    return !result->restricted || strings_have_nocase(result->tags, "Internet") ||
           strings_have(result->tags, "*") ||
           ranges_minus(arena, azure_all_addresses(arena, family), result->ranges).count == 0;
}
