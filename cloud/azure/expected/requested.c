#include "azure/expected/requested.h"

#include <stdio.h>
#include <string.h>

#include "azure/expected/syntax.h"
#include "lbdrift/memory.h"

struct annotation *azure_asked(const struct annotations *annotations, const char *key)
{
    struct annotation *annotation = annotations_meant(annotations, key);
    return annotation && *annotation->meant ? annotation : NULL;
}

struct annotation *azure_switched_on(const struct annotations *annotations, const char *key)
{
    struct annotation *annotation = annotations_meant(annotations, key);
    return annotation && text_is(annotation->meant, "true") ? annotation : NULL;
}

bool azure_senseless(const struct annotations *annotations, const char *key)
{
    const struct annotation *annotation = annotations_find(annotations, key);
    return annotation && !annotation->meant;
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

enum exposure azure_exposure_asked(const struct annotations *annotations,
                                   struct annotation **annotation)
{
    struct annotation *own = annotations_find(annotations, KEY_INTERNAL);
    *annotation = own;
    if (own && own->meant && !text_empty(own->written_value))
        return text_is(own->meant, "true") ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC;
    *annotation = azure_asked(annotations, KEY_SUBNET);
    if (!*annotation)
        *annotation = annotations->foreign_private;
    if (*annotation)
        return EXPOSURE_INTERNAL;
    return own && !own->meant ? EXPOSURE_UNKNOWN : EXPOSURE_PUBLIC;
}

/* An IPv6-only Service may also use the plain key. */
static struct annotation *asked_for_family(const struct annotations *annotations, int family,
                                           const char *key, const char *ipv6_key)
{
    struct annotation *annotation = azure_asked(annotations, family == 6 ? ipv6_key : key);
    if (!annotation && family == 6 && !annotations->service->ipv4)
        annotation = azure_asked(annotations, key);
    return annotation;
}

struct address_ask azure_address_asked(struct arena *arena, const struct annotations *annotations,
                                       int family)
{
    const char *key = family == 6 ? KEY_IPV6 : KEY_IPV4;
    const char *in_spec = annotations->service->load_balancer_ip;
    struct address_ask ask = {
        .address_wish = azure_asked(annotations, key),
        .ip_name = asked_for_family(annotations, family, KEY_IP_NAME, KEY_IP_NAME_V6),
        .prefix = asked_for_family(annotations, family, KEY_IP_PREFIX, KEY_IP_PREFIX_V6),
    };
    if (ask.address_wish)
        ask.address = ask.address_wish->meant;
    else if (in_spec && range_family(in_spec) == family && !azure_senseless(annotations, key))
        ask.address = address_canonical(arena, in_spec);
    return ask;
}

static void add_spec_ranges(struct arena *arena, const struct service *service,
                            struct sources_ask *ask, struct strings *cidrs)
{
    for (unsigned i = 0; i < service->source_ranges.count; i++) {
        const char *written = text_trim(arena, service->source_ranges.items[i]);
        bool exact;
        const char *meant = azure_range_meant(arena, written, &exact);
        if (meant)
            strings_add(arena, cidrs, meant);
        else
            ask->compared = false;
        if (meant && !exact)
            ask->misread_in_spec = written;
    }
}

struct sources_ask azure_sources_asked(struct arena *arena, const struct annotations *annotations)
{
    static const char *const keys[] = {KEY_ALLOWED_RANGES, KEY_SOURCE_RANGES, KEY_ALLOWED_TAGS};
    struct sources_ask ask = {.compared = !azure_switched_on(annotations, KEY_NO_SECURITY_RULE)};
    struct strings cidrs = {0};
    add_spec_ranges(arena, annotations->service, &ask, &cidrs);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct annotation *annotation = annotations_find(annotations, keys[i]);
        if (!annotation)
            continue;
        struct strings items = text_split(arena, annotation->meant, ",");
        bool tags = text_is(keys[i], KEY_ALLOWED_TAGS);
        for (unsigned j = 0; j < items.count; j++)
            strings_add(arena, tags ? &ask.tags : &cidrs, items.items[j]);
        if (!annotation->meant)
            ask.compared = false;
        if (!tags && items.count && annotations->service->source_ranges.count && !ask.clashing)
            ask.clashing = annotation;
        if (!ask.annotation ||
            (ask.annotation->problem == PROBLEM_NONE && annotation->problem != PROBLEM_NONE))
            ask.annotation = annotation;
    }
    ask.ranges = ranges_parse(arena, cidrs, NULL);
    ask.restricted = cidrs.count || ask.tags.count;
    ask.deny_all = cidrs.count ? azure_switched_on(annotations, KEY_DENY_ALL) : NULL;
    return ask;
}

const char *azure_everyone(int family)
{
    return family == 6 ? "::/0" : "0.0.0.0/0";
}

struct ranges azure_all_addresses(struct arena *arena, int family)
{
    const char *everyone = azure_everyone(family);
    return ranges_parse(arena, (struct strings){&everyone, 1, 1}, NULL);
}

bool azure_admits_everyone(struct arena *arena, const struct sources_ask *ask, int family)
{
    return !ask->restricted || strings_have_nocase(ask->tags, "Internet") ||
           strings_have(ask->tags, "*") ||
           ranges_minus(arena, azure_all_addresses(arena, family), ask->ranges).count == 0;
}
