/* Sets of IPv4 and IPv6 addresses. All zero is the empty set; results never alias their inputs. */
#ifndef LBDRIFT_RANGES_H
#define LBDRIFT_RANGES_H

#include <stdint.h>

#include "lbdrift/text.h"

/* Big-endian, behind one byte for the family (4 or 6), so that memcmp() orders them. */
struct address {
    uint8_t bytes[17];
};
struct range {
    struct address first, last;
};
/* Sorted, and merged where they touch. */
struct ranges LIST_OF(struct range);

/* A CIDR, whose host bits are cleared, or one address. Nothing is trimmed. */
bool range_parse(const char *text, struct range *range);
/* Returns 4 or 6 for a text that range_parse() accepts, and 0 for any other. */
int range_family(const char *text);
/* The usual spelling of an address; any other text is returned as it is. */
const char *address_canonical(struct arena *arena, const char *text);

/* The set of those texts that parse. The others go to `others`, unless that is NULL. */
struct ranges ranges_parse(struct arena *arena, struct strings texts, struct strings *others);
struct ranges ranges_union(struct arena *arena, struct ranges a, struct ranges b);
struct ranges ranges_minus(struct arena *arena, struct ranges a, struct ranges b);
struct ranges ranges_common(struct arena *arena, struct ranges a, struct ranges b);
/* The fewest CIDRs that make up the set. */
struct strings ranges_to_cidrs(struct arena *arena, struct ranges set);

#endif
