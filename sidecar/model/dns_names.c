#include "model/dns_names.h"

#include <math.h>
#include <string.h>

#include "lbdrift/clock.h"
#include "lbdrift/ranges.h"

/* One external-dns reads only one of the two, and lbdrift cannot see which. */
#define OLD_PREFIX "external-dns.alpha.kubernetes.io/"
#define NEW_PREFIX "external-dns.kubernetes.io/"
#define WILDCARD_LABEL "lbdrift-probe"

enum { LONGEST_LABEL = 63, LONGEST_NAME = 253, MOST_NAMES = 100 };

static bool is_well_formed(struct arena *arena, const char *name)
{
    const char *label = dns_query_name(arena, name);
    if (strlen(label) > LONGEST_NAME || !strchr(label, '.') || range_family(label))
        return false;
    for (;;) {
        size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (!length || length > LONGEST_LABEL || label[0] == '-' || label[length - 1] == '-')
            return false;
        if (label[length] != '.')
            return !label[length];
        label += length + 1;
    }
}

static struct strings parse_names(struct arena *arena, const char *value)
{
    struct strings names = {0}, entries = text_split(arena, value, ",");
    for (unsigned i = 0; i < entries.count && names.count < MOST_NAMES; i++) {
        char *name = text_lower(arena, entries.items[i]), *end = name;
        for (const char *at = name; *at; at++)
            if (*at != ' ')
                *end++ = *at;
        end -= end > name && end[-1] == '.';
        *end = '\0';
        if (is_well_formed(arena, name))
            strings_add_once(arena, &names, name);
    }
    return names;
}

static double parse_ttl(const char *value)
{
    long whole = 0;
    double seconds = 0;
    if (text_to_long(value, &whole))
        return (double)whole;
    return duration_parse(value, &seconds) ? seconds : 0;
}

static const char *without_prefix(const char *key)
{
    if (text_starts(key, OLD_PREFIX))
        return key + strlen(OLD_PREFIX);
    return text_starts(key, NEW_PREFIX) ? key + strlen(NEW_PREFIX) : NULL;
}

struct dns_names dns_names_of(struct arena *arena, const struct service *service)
{
    static const char *const go_true[] = {"1", "t", "T", "true", "TRUE", "True", NULL};
    const char *old = pairs_get(service->annotations, OLD_PREFIX "hostname");
    const char *new = pairs_get(service->annotations, NEW_PREFIX "hostname");
    struct dns_names names = {.key = old ? OLD_PREFIX "hostname" : NEW_PREFIX "hostname"};
    if (!old && !new)
        return names;

    bool is_checked = !service->has_external_ips;
    for (unsigned i = 0; i < service->annotations.count; i++) {
        const char *key = without_prefix(service->annotations.items[i].key);
        const char *value = service->annotations.items[i].value;
        if (text_is(key, "target") || text_is(key, "set-identifier"))
            is_checked &= text_empty(value);
        else if (text_is(key, "controller"))
            is_checked &= text_is(value, "dns-controller");
        else if (text_is(key, "cloudflare-proxied"))
            names.proxied |= text_among(value, go_true);
        else if (text_is(key, "ttl"))
            names.ttl = fmax(names.ttl, parse_ttl(value));
    }
    struct strings first = parse_names(arena, old ? old : new);
    struct strings second = old && new ? parse_names(arena, new) : first;
    for (unsigned i = 0; i < first.count; i++) {
        strings_add(arena, &names.listed, first.items[i]);
        if (is_checked && strings_have(second, first.items[i]))
            strings_add(arena, &names.checked, first.items[i]);
    }
    for (unsigned i = 0; i < second.count; i++)
        strings_add_once(arena, &names.listed, second.items[i]);
    return names;
}

const char *dns_query_name(struct arena *arena, const char *name)
{
    return text_starts(name, "*.") ? arena_printf(arena, WILDCARD_LABEL "%s", name + 1) : name;
}

const char *dns_parent_domain(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot && strchr(dot + 1, '.') ? dot + 1 : NULL;
}
