#include "azure/expected/syntax.h"

#include <string.h>

#include "azure/api/resource_id.h"
#include "lbdrift/ranges.h"

#define REFUSES "refuses it, and then applies no change to the Service"
/* Every character that people put between or around the items of a list. */
#define ANY_SEPARATOR ",; \t\r\n[]\"'"

enum { MOST_TAGS = 200 };

static struct parsed_value parse_bool(struct arena *arena, const char *text, bool taken_as_true)
{
    const char *meant = text_empty(plain_text(arena, text)) ? "false" : plain_bool(arena, text);
    return (struct parsed_value){meant, meant && text_is(meant, "true") == taken_as_true,
                                 "reads it as false"};
}

static struct parsed_value read_exactly_true(struct arena *arena, const struct syntax *syntax,
                                             const char *text)
{
    (void)syntax;
    struct parsed_value parsed = parse_bool(arena, text, text_is(text, "true"));
    parsed.why = "takes only \"true\", in lower case, and otherwise creates a public address";
    return parsed;
}

static struct parsed_value read_bool(struct arena *arena, const struct syntax *syntax,
                                     const char *text)
{
    (void)syntax;
    return parse_bool(arena, text, text_is_nocase(text, "true"));
}

static struct parsed_value read_trimmed_bool(struct arena *arena, const struct syntax *syntax,
                                             const char *text)
{
    return read_bool(arena, syntax, text_trim(arena, text));
}

static struct parsed_value read_number(struct arena *arena, const struct syntax *syntax,
                                       const char *text)
{
    struct parsed_value parsed = syntax_read_integer(arena, syntax, text_trim(arena, text));
    parsed.why = REFUSES;
    return parsed;
}

static struct parsed_value read_minutes(struct arena *arena, const struct syntax *syntax,
                                        const char *text)
{
    struct parsed_value parsed = read_number(arena, syntax, text);
    long number = 0;
    if (parsed.meant && text_to_long(parsed.meant, &number) && number > syntax->most)
        parsed.why = "counts minutes, not seconds, so it " REFUSES;
    return parsed;
}

static struct parsed_value read_name(struct arena *arena, const struct syntax *syntax,
                                     const char *text)
{
    (void)syntax;
    const char *meant = plain_text(arena, text);
    return (struct parsed_value){meant, text_is(meant, text),
                                 "keeps the spaces or quotation marks as part of it"};
}

static struct parsed_value read_trimmed_name(struct arena *arena, const struct syntax *syntax,
                                             const char *text)
{
    return read_name(arena, syntax, text_trim(arena, text));
}

static struct parsed_value read_protocol(struct arena *arena, const struct syntax *syntax,
                                         const char *text)
{
    const char *folded = text_lower(arena, text_trim(arena, text));
    struct parsed_value parsed = syntax_read_choice(arena, syntax, *folded ? folded : "tcp");
    parsed.why = "creates a TCP probe instead";
    return parsed;
}

static struct parsed_value read_prefix_id(struct arena *arena, const struct syntax *syntax,
                                          const char *text)
{
    struct parsed_value parsed = read_name(arena, syntax, text);
    if (*parsed.meant &&
        !resource_id_parse(arena, parsed.meant, "publicIPPrefixes", &(struct resource_id){0}))
        return (struct parsed_value){NULL, false, "passes it on, and Azure refuses it"};
    return parsed;
}

static int address_family(const char *text)
{
    return strchr(text, '/') ? 0 : range_family(text);
}

/* The syntax's `least` holds the IP family: 4 or 6. */
static struct parsed_value read_address(struct arena *arena, const struct syntax *syntax,
                                        const char *text)
{
    const char *plain = plain_text(arena, text);
    if (*plain && address_family(plain) != syntax->least)
        return (struct parsed_value){NULL, false, REFUSES};
    return (struct parsed_value){address_canonical(arena, plain), text_is(plain, text), REFUSES};
}

/* Whether the controller, which splits only at `separator`, gets exactly these items. */
static bool splits_into(struct arena *arena, const char *text, const char *separator,
                        struct strings items)
{
    return text_is(strings_join(arena, text_split(arena, text, separator), separator),
                   strings_join(arena, items, separator));
}

/* The same for commas, where the controller takes an empty item for an invalid one. */
static bool splits_exactly_into(struct arena *arena, const char *text, struct strings items)
{
    unsigned parts = 1;
    for (const char *at = text; (at = strchr(at, ',')); at++)
        parts++;
    return parts == items.count && splits_into(arena, text, ",", items);
}

static struct parsed_value read_addresses(struct arena *arena, const struct syntax *syntax,
                                          const char *text)
{
    (void)syntax;
    struct strings items = text_split(arena, text, ANY_SEPARATOR);
    for (unsigned i = 0; i < items.count; i++)
        if (!address_family(items.items[i]))
            return (struct parsed_value){NULL, false, REFUSES};
    const char *meant = strings_join(arena, items, ",");
    return (struct parsed_value){meant, *meant && text_is(meant, text_trim(arena, text)), REFUSES};
}

const char *azure_range_meant(struct arena *arena, const char *text, bool *exact)
{
    struct range range;
    struct range host;
    *exact = false;
    if (!range_parse(text, &range))
        return NULL;
    const char *mask = strchr(text, '/');
    *exact = mask && range_parse(arena_strndup(arena, text, (size_t)(mask - text)), &host) &&
             memcmp(&host.first, &range.first, sizeof host.first) == 0;
    return *exact ? text : ranges_to_cidrs(arena, (struct ranges){&range, 1, 1}).items[0];
}

static struct parsed_value read_ranges(struct arena *arena, const struct syntax *syntax,
                                       const char *text)
{
    (void)syntax;
    struct strings items = text_split(arena, text, ANY_SEPARATOR);
    struct parsed_value parsed = {
        .accepted = splits_exactly_into(arena, text, items),
        .why = "drops an empty range, or one without a mask or with host bits set, with no Event, "
               "and denies whatever is left out"};
    for (unsigned i = 0; i < items.count; i++) {
        bool exact;
        items.items[i] = azure_range_meant(arena, items.items[i], &exact);
        if (!items.items[i])
            return (struct parsed_value){
                NULL, false, "drops what is not a CIDR, and denies whatever is left out"};
        parsed.accepted = parsed.accepted && exact;
    }
    parsed.meant = strings_join(arena, items, ",");
    return parsed;
}

static struct parsed_value read_names(struct arena *arena, const struct syntax *syntax,
                                      const char *text)
{
    (void)syntax;
    struct strings items = text_split(arena, text, ANY_SEPARATOR);
    return (struct parsed_value){
        strings_join(arena, items, ","), splits_exactly_into(arena, text, items),
        "splits it at commas alone, and takes even an empty part for a name"};
}

static struct parsed_value read_optional_names(struct arena *arena, const struct syntax *syntax,
                                               const char *text)
{
    struct parsed_value parsed = read_names(arena, syntax, text);
    parsed.accepted = parsed.accepted || text_empty(text);
    return parsed;
}

static struct parsed_value read_words(struct arena *arena, const struct syntax *syntax,
                                      const char *text)
{
    (void)syntax;
    struct strings items = text_split(arena, text, ANY_SEPARATOR);
    return (struct parsed_value){strings_join(arena, items, " "),
                                 splits_into(arena, text, " ", items), "splits it at spaces alone"};
}

static struct parsed_value read_ipv4_words(struct arena *arena, const struct syntax *syntax,
                                           const char *text)
{
    struct parsed_value parsed = read_words(arena, syntax, text);
    struct strings items = text_split(arena, parsed.meant, " ");
    for (unsigned i = 0; i < items.count; i++)
        if (address_family(items.items[i]) != 4)
            return (struct parsed_value){NULL, false, REFUSES};
    return parsed;
}

void azure_tags_set(struct arena *arena, struct pairs *tags, const char *key, const char *value)
{
    for (unsigned i = 0; i < tags->count; i++) {
        if (text_is_nocase(tags->items[i].key, key)) {
            tags->items[i].value = value;
            return;
        }
    }
    pairs_add(arena, tags, key, value);
}

static bool is_tag(const char *item)
{
    const char *sign = strchr(item, '=');
    return sign && sign != item && !strchr(sign + 1, '=');
}

struct pairs azure_tags_parse(struct arena *arena, const char *text)
{
    struct strings items = text_split(arena, text, ",");
    struct pairs tags = {0};
    for (unsigned i = 0; i < items.count && tags.count < MOST_TAGS; i++) {
        const char *item = items.items[i];
        if (!is_tag(item))
            continue;
        size_t length = strcspn(item, "=");
        azure_tags_set(arena, &tags, text_trim(arena, arena_strndup(arena, item, length)),
                       text_trim(arena, item + length + 1));
    }
    return tags;
}

static struct parsed_value read_tags(struct arena *arena, const struct syntax *syntax,
                                     const char *text)
{
    (void)syntax;
    struct strings items = text_split(arena, text, ",");
    if (items.count > MOST_TAGS)
        return (struct parsed_value){NULL, false,
                                     "passes them on, and Azure takes at most 50 tags"};
    struct strings kept = {0};
    for (unsigned i = 0; i < items.count; i++)
        if (is_tag(items.items[i]))
            strings_add(arena, &kept, items.items[i]);
    bool whole = kept.count == items.count;
    return (struct parsed_value){whole || kept.count ? strings_join(arena, kept, ",") : NULL, whole,
                                 "silently drops a pair without exactly one \"=\""};
}

static const char *const protocols[] = {"tcp", "http", "https", NULL};

const struct syntax azure_exactly_true = {read_exactly_true,
                                          "\"true\" in lower case, or \"false\""};
const struct syntax azure_bool = {read_bool, "\"true\" or \"false\""};
const struct syntax azure_trimmed_bool = {read_trimmed_bool, "\"true\" or \"false\""};
const struct syntax azure_idle_minutes = {read_minutes, "a whole number of minutes from 4 to 100",
                                          .least = 4, .most = 100};
/* Interval times count must stay under 120. The least count is 2, and the least interval 5. */
const struct syntax azure_probe_seconds = {read_number, "a whole number of seconds from 5 to 59",
                                           .least = 5, .most = 59};
const struct syntax azure_probe_count = {read_number, "a whole number from 2 to 23", .least = 2,
                                         .most = 23};
const struct syntax azure_pls_address_count = {read_number, "a whole number from 1 to 8",
                                               .least = 1, .most = 8};
const struct syntax azure_name = {read_name, "a name"};
const struct syntax azure_trimmed_name = {read_trimmed_name, "a name"};
const struct syntax azure_path = {read_name, "a URL path"};
const struct syntax azure_probe_port = {read_name, "a port's name or number"};
const struct syntax azure_probe_protocol = {read_protocol, "tcp, http or https", protocols};
const struct syntax azure_prefix_id = {read_prefix_id, "the resource id of a public IP prefix"};
const struct syntax azure_ipv4 = {read_address, "an IPv4 address", .least = 4};
const struct syntax azure_ipv6 = {read_address, "an IPv6 address", .least = 6};
const struct syntax azure_addresses = {read_addresses,
                                       "addresses, separated by commas and no spaces"};
const struct syntax azure_ranges = {read_ranges, "CIDRs, separated by commas"};
const struct syntax azure_names = {read_names, "names, separated by commas"};
const struct syntax azure_optional_names = {read_optional_names, "names, separated by commas"};
const struct syntax azure_tags = {read_tags, "key=value items, separated by commas"};
const struct syntax azure_words = {read_words, "items, separated by spaces"};
const struct syntax azure_ipv4_words = {read_ipv4_words, "IPv4 addresses, separated by spaces"};
