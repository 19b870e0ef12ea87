/* Lists, maps and JSON. */
#include "values.h"

#include <string.h>

#include "lbdrift/json.h"
#include "lbdrift/ranges.h"

/* Far above AWS's quotas, and low enough that comparing two lists costs nothing. */
enum { MOST_ITEMS = 1000 };
static const struct parsed_value too_long = {.why = "cannot apply over 1,000 items"};

#define BLANKS " \t\r\n"

/* An item's plain sense, or NULL. */
typedef const char *item_fn(struct arena *arena, const char *item);

struct list_rules {
    item_fn *sense;
    const char *separators; /* that an author might use */
    bool untrimmed, no_empty_items;
};

static bool has_empty_item(struct arena *arena, const char *text, unsigned items)
{
    unsigned commas = 0;

    for (const char *c = text; *c; c++)
        commas += *c == ',';
    return *text_trim(arena, text) && commas + 1 != items;
}

static bool has_padded_item(const char *text)
{
    while (*text) {
        size_t length = strcspn(text, ",");

        if (strspn(text, BLANKS) < length &&
            (strchr(BLANKS, text[0]) || strchr(BLANKS, text[length - 1])))
            return true;
        text += length + (text[length] == ',');
    }
    return false;
}

static struct parsed_value read_items(struct arena *arena, const char *text,
                                      struct list_rules rules)
{
    struct strings written = text_split(arena, text, ",");
    struct strings items = text_split(arena, text, rules.separators), meant = {0};

    if (items.count > MOST_ITEMS)
        return too_long;
    for (unsigned i = 0; i < items.count; i++) {
        const char *item = plain_text(arena, items.items[i]);

        if (!*item)
            continue;
        item = rules.sense ? rules.sense(arena, item) : item;
        if (!item)
            return (struct parsed_value){0};
        strings_add(arena, &meant, item);
    }

    struct parsed_value reading = {strings_join(arena, meant, ",")};

    reading.accepted = text_is(reading.meant, strings_join(arena, written, ",")) &&
                       !(rules.no_empty_items && has_empty_item(arena, text, written.count));
    if (reading.accepted && rules.untrimmed && has_padded_item(text))
        reading =
            (struct parsed_value){reading.meant, false, "takes the spaces as part of an item"};
    return reading;
}

#define LIST_SYNTAX(name, doc, ...)                                                                \
    static struct parsed_value read_##name(struct arena *arena, const struct syntax *syntax,       \
                                           const char *text)                                       \
    {                                                                                              \
        (void)syntax;                                                                              \
        return read_items(arena, text, (struct list_rules){__VA_ARGS__});                          \
    }                                                                                              \
    const struct syntax aws_syntax_##name = {read_##name, doc}

#define ANY_SEPARATOR ",;[]" BLANKS

static const char *arn_sense(struct arena *arena, const char *item)
{
    (void)arena;
    return text_starts(item, "arn:") ? item : NULL;
}

static const char *group_id_sense(struct arena *arena, const char *item)
{
    (void)arena;
    return text_starts(item, "sg-") ? item : NULL;
}

static const char *number_sense(struct arena *arena, const char *item)
{
    long number;

    return text_to_long(item, &number) ? arena_printf(arena, "%ld", number) : NULL;
}

static const char *port_sense(struct arena *arena, const char *item)
{
    return text_lower(arena, item);
}

static const char *range_sense(struct arena *arena, const char *item)
{
    int family = range_family(item);

    if (!family || strchr(item, '/'))
        return family ? item : NULL;
    return arena_printf(arena, "%s/%d", item, family == 4 ? 32 : 128);
}

static const char *ipv4_sense(struct arena *arena, const char *item)
{
    (void)arena;
    return range_family(item) == 4 && !strchr(item, '/') ? item : NULL;
}

static const char *ipv6_sense(struct arena *arena, const char *item)
{
    (void)arena;
    return range_family(item) == 6 && !strchr(item, '/') ? item : NULL;
}

/* A Name tag may hold spaces. */
LIST_SYNTAX(list, "a list, separated by commas", NULL, ",\n");
LIST_SYNTAX(tight_list, "a list, separated by commas without spaces", NULL, ANY_SEPARATOR, true,
            true);
LIST_SYNTAX(tight_ports, "*, or port numbers and names, separated by commas without spaces",
            port_sense, ANY_SEPARATOR, true);
LIST_SYNTAX(tight_ranges, "CIDRs, separated by commas", range_sense, ANY_SEPARATOR, false, true);
LIST_SYNTAX(group_ids, "security group ids, separated by commas", group_id_sense, ANY_SEPARATOR);
LIST_SYNTAX(certificates, "certificate ARNs, separated by commas", arn_sense, ANY_SEPARATOR);
LIST_SYNTAX(ports, "port numbers and names, separated by commas", port_sense, ANY_SEPARATOR);
LIST_SYNTAX(port_numbers, "port numbers, separated by commas", number_sense, ANY_SEPARATOR);
LIST_SYNTAX(ranges, "CIDRs, separated by commas", range_sense, ANY_SEPARATOR);
LIST_SYNTAX(ipv4_addresses, "IPv4 addresses, separated by commas", ipv4_sense, ANY_SEPARATOR);
LIST_SYNTAX(ipv6_addresses, "IPv6 addresses, separated by commas", ipv6_sense, ANY_SEPARATOR);

static struct parsed_value read_certificate(struct arena *arena, const struct syntax *syntax,
                                            const char *text)
{
    const char *list = read_certificates(arena, syntax, text).meant;
    const char *first = list ? arena_strndup(arena, list, strcspn(list, ",")) : NULL;

    return (struct parsed_value){first, text_is(first, text)};
}
const struct syntax aws_syntax_certificate = {read_certificate, "one certificate's ARN"};

/* An item without "=" has a NULL value. */
static struct pair split_pair(struct arena *arena, const char *item)
{
    const char *equals = strchr(item, '=');

    return (struct pair){text_trim(arena, arena_strndup(arena, item, strcspn(item, "="))),
                         equals ? text_trim(arena, equals + 1) : NULL};
}

static struct pairs split_pairs(struct arena *arena, struct strings items)
{
    struct pairs pairs = {0};

    for (unsigned i = 0; i < items.count && i < MOST_ITEMS; i++) {
        struct pair pair = split_pair(arena, items.items[i]);
        unsigned at = 0;

        while (at < pairs.count && !text_is(pairs.items[at].key, pair.key))
            at++;
        if (at < pairs.count)
            pairs.items[at] = pair;
        else
            pairs_add(arena, &pairs, pair.key, pair.value);
    }
    return pairs;
}

struct pairs aws_loose_pairs(struct arena *arena, const char *meant)
{
    struct pairs all = split_pairs(arena, text_split(arena, meant, ",")), pairs = {0};

    for (unsigned i = 0; i < all.count; i++)
        if (*all.items[i].key)
            pairs_add(arena, &pairs, all.items[i].key,
                      all.items[i].value ? all.items[i].value : "");
    return pairs;
}

static struct parsed_value read_loose_map(struct arena *arena, const struct syntax *syntax,
                                          const char *text)
{
    struct strings items = text_split(arena, text, ",\n"), meant = {0};
    bool cut = false;

    (void)syntax;
    if (items.count > MOST_ITEMS)
        return too_long;
    for (unsigned i = 0; i < items.count; i++) {
        struct pair pair = split_pair(arena, items.items[i]);

        cut |= text_has(pair.value, "=");
        strings_add(arena, &meant,
                    pair.value ? arena_printf(arena, "%s=%s", pair.key, pair.value) : pair.key);
    }

    const char *tidy = strings_join(arena, meant, ",");

    if (cut)
        return (struct parsed_value){tidy, false, "cuts a value at its next \"=\""};
    return (struct parsed_value){
        tidy, text_is(tidy, strings_join(arena, text_split(arena, text, ","), ",")),
        "splits only at commas, and keeps spaces around \"=\""};
}
const struct syntax aws_syntax_loose_map = {
    read_loose_map, "key=value items, separated by commas, with no \"=\" in a value"};

/* Keeps empty items. A backslash escapes the next character. */
static struct strings split_escaped(struct arena *arena, const char *text, const char *separators)
{
    char *item = arena_alloc(arena, strlen(text) + 1), *end = item;
    struct strings items = {0};

    for (;; text++) {
        if (*text == '\\' && text[1]) {
            *end++ = *++text;
        } else if (*text && !strchr(separators, *text)) {
            *end++ = *text;
        } else {
            strings_add(arena, &items, text_trim(arena, item));
            if (!*text)
                return items;
            item = ++end;
        }
    }
}

struct pairs aws_strict_pairs(struct arena *arena, const char *meant)
{
    if (!meant || !*meant)
        return (struct pairs){0};
    return split_pairs(arena, split_escaped(arena, meant, ","));
}

static void add_escaped(struct buffer *buffer, const char *text)
{
    for (; *text; text++) {
        if (strchr(",\\\n", *text))
            buffer_add(buffer, "\\");
        buffer_append(buffer, text, 1);
    }
}

static struct parsed_value read_strict_map(struct arena *arena, const struct syntax *syntax,
                                           const char *text)
{
    struct strings items = split_escaped(arena, text, ",\n");
    struct buffer meant = {0};
    unsigned count = 0;

    (void)syntax;
    if (!*text)
        return (struct parsed_value){"", true};
    for (unsigned i = 0; i < items.count; i++) {
        const char *item = items.items[i];

        if (!*item)
            continue;
        if (*item == '=' || !strchr(item, '=') || count == MOST_ITEMS) {
            buffer_free(&meant);
            return count == MOST_ITEMS ? too_long : (struct parsed_value){0};
        }
        buffer_add(&meant, count++ ? "," : "");
        add_escaped(&meant, item);
    }
    if (!count)
        return (struct parsed_value){""};

    /* A comma at the end becomes part of the last value. */
    struct strings written = split_escaped(arena, text, ",");
    bool accepted = written.count == count;

    for (unsigned i = 0; i < written.count; i++)
        accepted &= *written.items[i] != '\0';
    return (struct parsed_value){buffer_finish(&meant, arena), accepted,
                                 "needs exactly one comma between items, and none at the end"};
}
const struct syntax aws_syntax_strict_map = {read_strict_map,
                                             "key=value items, separated by commas"};

static struct parsed_value read_capacity(struct arena *arena, const struct syntax *syntax,
                                         const char *text)
{
    struct parsed_value reading = read_strict_map(arena, syntax, text);
    struct pairs pairs = aws_strict_pairs(arena, reading.meant);

    for (unsigned i = 0; i < pairs.count; i++)
        if (!text_is(pairs.items[i].key, "CapacityUnits") ||
            !number_sense(arena, pairs.items[i].value))
            return (struct parsed_value){0};
    return reading;
}
const struct syntax aws_syntax_capacity = {read_capacity, "CapacityUnits=N"};

/* Go matches the members of a JSON object in any case. */
static const cJSON *member(const cJSON *object, const char *key)
{
    JSON_EACH (item, object)
        if (text_is_nocase(item->string, key))
            return item;
    return NULL;
}

static bool add_weight(struct arena *arena, struct action *action, const cJSON *weight)
{
    if (weight && !(cJSON_IsNumber(weight) && weight->valueint >= 0 && weight->valueint <= 999))
        return false;
    strings_add(arena, &action->weights, arena_printf(arena, "%d", weight ? weight->valueint : 1));
    return action->weights.count <= MOST_ITEMS;
}

static bool take_action(struct arena *arena, const cJSON *json, struct action *action)
{
    const cJSON *config = member(json, "forwardConfig"), *groups = member(config, "targetGroups");

    if (!text_is(cJSON_GetStringValue(member(json, "type")), "forward") ||
        !add_weight(arena, action, member(config, "baseServiceWeight")))
        return false;
    JSON_EACH (group, groups) {
        const char *arn = cJSON_GetStringValue(member(group, "targetGroupARN"));
        bool by_service = member(group, "serviceName") && member(group, "servicePort");

        if (!arn == !by_service || !add_weight(arena, action, member(group, "weight")))
            return false;
        if (arn)
            strings_add(arena, &action->arns, arena_strdup(arena, arn));
    }
    return true;
}

bool aws_parse_action(struct arena *arena, const char *text, struct action *action)
{
    struct error unused;
    cJSON *json = json_parse(text, strlen(text), &unused);
    bool good = json && take_action(arena, json, action);

    cJSON_Delete(json);
    return good;
}

static struct parsed_value read_action(struct arena *arena, const struct syntax *syntax,
                                       const char *text)
{
    struct action action = {0};
    bool good = aws_parse_action(arena, text, &action);

    (void)syntax;
    return (struct parsed_value){good ? text : NULL, good};
}
const struct syntax aws_syntax_action = {
    read_action, "JSON with the type \"forward\", and target groups with weights from 0 to 999"};
