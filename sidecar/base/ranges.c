#include "lbdrift/ranges.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static unsigned bits_of(const struct address *address)
{
    return address->bytes[0] == 4 ? 32 : 128;
}

static int order(const struct address *a, const struct address *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

/* Sets or clears every bit after the first `prefix`. */
static struct address with_host_bits(struct address address, unsigned prefix, bool set)
{
    for (unsigned byte = prefix / 8; byte < bits_of(&address) / 8; byte++) {
        uint8_t mask = byte == prefix / 8 ? 0xff >> prefix % 8 : 0xff;
        uint8_t *at = &address.bytes[1 + byte];
        *at = set ? *at | mask : *at & (uint8_t)~mask;
    }
    return address;
}

/* Adds 1 or -1. False past the end of the family. */
static bool step(struct address *address, int by)
{
    for (unsigned byte = bits_of(address) / 8; byte > 0; byte--) {
        address->bytes[byte] = (uint8_t)(address->bytes[byte] + by);
        if (address->bytes[byte] != (by > 0 ? 0 : 0xff))
            return true;
    }
    return false;
}

bool range_parse(const char *text, struct range *range)
{
    char host[INET6_ADDRSTRLEN] = "";
    size_t length = text ? strcspn(text, "/") : sizeof host;
    if (length >= sizeof host)
        return false;
    memcpy(host, text, length);

    bool ipv6 = strchr(host, ':');
    struct address address = {{ipv6 ? 6 : 4}};
    if (inet_pton(ipv6 ? AF_INET6 : AF_INET, host, address.bytes + 1) != 1)
        return false;
    long prefix = bits_of(&address);
    if (text[length] && (!isdigit((unsigned char)text[length + 1]) ||
                         !text_to_long(text + length + 1, &prefix) || prefix > bits_of(&address)))
        return false;
    range->first = with_host_bits(address, (unsigned)prefix, false);
    range->last = with_host_bits(address, (unsigned)prefix, true);
    return true;
}

int range_family(const char *text)
{
    struct range range;
    return range_parse(text, &range) ? range.first.bytes[0] : 0;
}

static const char *address_text(struct arena *arena, const struct address *address)
{
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(address->bytes[0] == 4 ? AF_INET : AF_INET6, address->bytes + 1, text, sizeof text);
    return arena_strdup(arena, text);
}

const char *address_canonical(struct arena *arena, const char *text)
{
    struct range range;
    return !text_has(text, "/") && range_parse(text, &range) ? address_text(arena, &range.first)
                                                             : text;
}

static int by_first(const void *a, const void *b)
{
    return order(&((const struct range *)a)->first, &((const struct range *)b)->first);
}

static bool touches(const struct range *earlier, const struct range *later)
{
    struct address after = earlier->last;
    return order(&later->first, &earlier->last) <= 0 ||
           (step(&after, 1) && order(&later->first, &after) == 0);
}

static struct ranges normalise(struct ranges set)
{
    if (set.count < 2)
        return set;
    qsort(set.items, set.count, sizeof *set.items, by_first);
    struct range *kept = set.items;
    for (unsigned i = 1; i < set.count; i++) {
        if (!touches(kept, &set.items[i]))
            *++kept = set.items[i];
        else if (order(&set.items[i].last, &kept->last) > 0)
            kept->last = set.items[i].last;
    }
    set.count = (unsigned)(kept - set.items) + 1;
    return set;
}

struct ranges ranges_parse(struct arena *arena, struct strings texts, struct strings *others)
{
    struct ranges set = {0};
    for (unsigned i = 0; i < texts.count; i++) {
        struct range range;
        if (range_parse(texts.items[i], &range))
            *LIST_PUSH(arena, &set) = range;
        else if (others)
            strings_add(arena, others, texts.items[i]);
    }
    return normalise(set);
}

struct ranges ranges_union(struct arena *arena, struct ranges a, struct ranges b)
{
    struct ranges set = {0};
    for (unsigned i = 0; i < a.count + b.count; i++)
        *LIST_PUSH(arena, &set) = i < a.count ? a.items[i] : b.items[i - a.count];
    return normalise(set);
}

struct ranges ranges_minus(struct arena *arena, struct ranges a, struct ranges b)
{
    struct ranges set = {0};
    unsigned next_cut = 0;
    for (unsigned i = 0; i < a.count; i++) {
        struct range rest = a.items[i];
        bool remains = true;
        for (; next_cut < b.count && order(&b.items[next_cut].first, &rest.last) <= 0; next_cut++) {
            const struct range *cut = &b.items[next_cut];
            if (order(&cut->last, &rest.first) < 0)
                continue;
            if (order(&cut->first, &rest.first) > 0) {
                struct range before = {rest.first, cut->first};
                step(&before.last, -1);
                *LIST_PUSH(arena, &set) = before;
            }
            remains = order(&cut->last, &rest.last) < 0;
            if (!remains)
                break; /* the same cut may reach into the next range */
            rest.first = cut->last;
            step(&rest.first, 1);
        }
        if (remains)
            *LIST_PUSH(arena, &set) = rest;
    }
    return set;
}

struct ranges ranges_common(struct arena *arena, struct ranges a, struct ranges b)
{
    return ranges_minus(arena, a, ranges_minus(arena, a, b));
}

/* The shortest prefix of a CIDR that starts where `range` does, and stays inside it. */
static unsigned widest_prefix(const struct range *range)
{
    unsigned prefix = bits_of(&range->first);
    for (; prefix > 0; prefix--) {
        struct address first = with_host_bits(range->first, prefix - 1, false);
        struct address last = with_host_bits(range->first, prefix - 1, true);
        if (order(&first, &range->first) != 0 || order(&last, &range->last) > 0)
            break;
    }
    return prefix;
}

struct strings ranges_to_cidrs(struct arena *arena, struct ranges set)
{
    struct strings cidrs = {0};
    for (unsigned i = 0; i < set.count; i++) {
        struct range rest = set.items[i];
        do {
            unsigned prefix = widest_prefix(&rest);
            strings_add(arena, &cidrs,
                        arena_printf(arena, "%s/%u", address_text(arena, &rest.first), prefix));
            rest.first = with_host_bits(rest.first, prefix, true);
        } while (order(&rest.first, &rest.last) < 0 && step(&rest.first, 1));
    }
    return cidrs;
}
