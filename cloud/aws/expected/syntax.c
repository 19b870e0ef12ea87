#include "aws/expected/syntax.h"

#include <string.h>

#include "aws/api/names.h"
#include "aws/expected/attribute_names.h"
#include "lbdrift/json.h"
#include "lbdrift/ranges.h"

/* Single values. */

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define READER(name)                                                                               \
    static struct parsed_value name(struct arena *arena,                                           \
                                    const struct syntax *syntax __attribute__((unused)),           \
                                    const char *text)

static const struct parsed_value as_if_absent = {"", true};

static const char *plain_word(struct arena *arena, const char *text)
{
    return text_lower(arena, plain_text(arena, text));
}

static bool means_public(const char *word)
{
    return text_among(word, CHOICES("public", "external", "internet", "internet-facing"));
}

READER(read_type)
{
    const char *word = plain_word(arena, text);

    if (!*text)
        return as_if_absent;
    if (text_among(word, CHOICES("network", "nlb-instance")))
        return (struct parsed_value){"nlb"};
    if (text_among(word, CHOICES("classic", "elb", "clb")))
        return (struct parsed_value){
            .why = "has no such type; a classic load balancer needs no annotation"};
    return syntax_read_choice(arena, syntax, text);
}
const struct syntax aws_syntax_type = {read_type, "nlb, external or nlb-ip",
                                       CHOICES("nlb", "external", "nlb-ip")};

READER(read_word)
{
    const char *plain = plain_text(arena, text);

    return (struct parsed_value){plain, text_is(plain, text)};
}
const struct syntax aws_syntax_word = {read_word, "a name without spaces or quotation marks"};
const struct syntax aws_syntax_status_codes = {read_word,
                                               "status codes or ranges, such as 200-399"};

/* Only `ssl` means anything to an NLB. For a classic load balancer the valid values depend on other
 * keys, so cloud_controller.c checks them. */
READER(read_backend_protocol)
{
    const char *word = plain_word(arena, text);

    if (text_is(word, "ssl") || text_is(word, "tls"))
        return (struct parsed_value){"ssl", text_is(text, "ssl")};
    return (struct parsed_value){word, true};
}
const struct syntax aws_syntax_backend_protocol = {read_backend_protocol, "tcp, ssl, http or https",
                                                   CHOICES("tcp", "ssl", "http", "https")};

READER(read_probe_path)
{
    const char *plain = plain_text(arena, text);

    if (*plain && *plain != '/')
        plain = arena_printf(arena, "/%s", plain);
    return (struct parsed_value){plain, text_is(plain, text)};
}
const struct syntax aws_syntax_probe_path = {read_probe_path, "a path that starts with /"};

const struct syntax aws_syntax_probe_interval = {
    syntax_read_integer, "a whole number of seconds from 5 to 300", .least = 5, .most = 300};
const struct syntax aws_syntax_probe_timeout = {
    syntax_read_integer, "a whole number of seconds from 2 to 120", .least = 2, .most = 120};
const struct syntax aws_syntax_probe_threshold = {
    syntax_read_integer, "a whole number from 2 to 10", .least = 2, .most = 10};

READER(read_internal)
{
    const char *word = plain_word(arena, text), *truth = plain_bool(arena, text);

    if (!*text)
        return as_if_absent;
    if (text_is(text, "false"))
        return (struct parsed_value){"false", true};
    if (text_is(truth, "false") || means_public(word) || text_distance(word, "false", 1) <= 1)
        return (struct parsed_value){"false", false,
                                     "reads anything but exactly \"false\" as internal"};
    return (struct parsed_value){"true", true};
}
const struct syntax aws_syntax_internal = {read_internal, "true or false"};

/* Charts that were written for the cloud controller still use its oldest spelling of true. */
READER(read_internal_bool)
{
    if (text_is(plain_text(arena, text), "0.0.0.0/0"))
        return (struct parsed_value){"true"};
    return syntax_go_bool.read(arena, &syntax_go_bool, text);
}
const struct syntax aws_syntax_internal_bool = {read_internal_bool, "true or false"};

READER(read_optional_bool)
{
    return *text ? syntax_go_bool.read(arena, &syntax_go_bool, text) : as_if_absent;
}
const struct syntax aws_syntax_optional_bool = {read_optional_bool, "true or false"};

READER(read_optional_integer)
{
    return *text ? syntax_read_integer(arena, syntax, text) : as_if_absent;
}
const struct syntax aws_syntax_idle_timeout = {
    read_optional_integer, "a whole number of seconds from 1 to 4000", .least = 1, .most = 4000};
const struct syntax aws_syntax_draining_timeout = {
    read_optional_integer, "a whole number of seconds from 1 to 3600", .least = 1, .most = 3600};

READER(read_emit_interval)
{
    struct parsed_value parsed = read_optional_integer(arena, syntax, text);

    parsed.accepted &= text_among(parsed.meant, CHOICES("", "5", "60"));
    return parsed;
}
const struct syntax aws_syntax_emit_interval = {read_emit_interval, "5 or 60 (minutes)", .least = 5,
                                                .most = 60};

READER(read_star)
{
    const char *word = plain_word(arena, text), *truth = plain_bool(arena, text);

    if (text_is(truth, "true") || text_among(word, CHOICES("*", "all", "v1", "v2")))
        return (struct parsed_value){"*", text_is(text, "*")};
    return (struct parsed_value){*word ? truth : ""};
}
const struct syntax aws_syntax_star = {read_star, "\"*\", or no annotation for off"};

READER(read_optional_star)
{
    return *text ? read_star(arena, syntax, text) : as_if_absent;
}
const struct syntax aws_syntax_optional_star = {read_optional_star,
                                                "\"*\", or no annotation for off"};

READER(read_any_case)
{
    const char *upper = text_upper(arena, text);

    return syntax_read_choice(arena, syntax, upper);
}
const struct syntax aws_syntax_probe_protocol = {read_any_case, "TCP, HTTP or HTTPS, in any case",
                                                 CHOICES("TCP", "HTTP", "HTTPS")};
const struct syntax aws_syntax_probe_protocol_or_ssl = {
    read_any_case, "TCP, HTTP, HTTPS or (classic) SSL", CHOICES("TCP", "HTTP", "HTTPS", "SSL")};

READER(read_probe_port)
{
    struct parsed_value parsed = syntax_read_integer(arena, syntax, text);

    return parsed.meant ? parsed : syntax_read_choice(arena, syntax, text);
}
const struct syntax aws_syntax_probe_port = {read_probe_port, "a port number or traffic-port",
                                             CHOICES("traffic-port"), 1, 65535};

READER(read_named_probe_port)
{
    struct parsed_value parsed = read_probe_port(arena, syntax, text);
    const char *name = plain_word(arena, text);

    if (parsed.meant || !*name)
        return parsed;
    return (struct parsed_value){name, text_is(name, text)};
}
const struct syntax aws_syntax_named_probe_port = {read_named_probe_port,
                                                   "a port number, traffic-port or a port's name",
                                                   CHOICES("traffic-port"), 1, 65535};

READER(read_scheme)
{
    const char *word = plain_word(arena, text);

    /* "external" and "internet" are within two edits of "internal", so they must not be taken for
     * misspellings. */
    if (means_public(word))
        return (struct parsed_value){"internet-facing", text_is(text, "internet-facing")};
    if (text_is(word, "private"))
        return (struct parsed_value){"internal"};
    return syntax_read_choice(arena, syntax, text);
}
const struct syntax aws_syntax_scheme = {read_scheme, "internal or internet-facing",
                                         CHOICES("internal", "internet-facing")};

READER(read_target_type)
{
    struct parsed_value parsed = syntax_read_choice(arena, syntax, text);

    if (!parsed.accepted)
        parsed.why = "reads anything but exactly \"ip\" as instance";
    return parsed;
}
const struct syntax aws_syntax_target_type = {read_target_type, "ip or instance",
                                              CHOICES("ip", "instance")};

READER(read_address_type)
{
    /* "ipv6" is one edit from "ipv4", but its author wants dual-stack. */
    if (text_is(plain_word(arena, text), "ipv6"))
        return (struct parsed_value){"dualstack"};
    return syntax_read_choice(arena, syntax, text);
}
const struct syntax aws_syntax_address_type = {read_address_type, "ipv4 or dualstack",
                                               CHOICES("ipv4", "dualstack")};

READER(read_name)
{
    const char *plain = plain_text(arena, text);

    return (struct parsed_value){aws_is_balancer_name(plain) ? plain : NULL,
                                 aws_is_balancer_name(text)};
}
const struct syntax aws_syntax_name = {read_name, "up to 32 letters, digits and inner hyphens"};

READER(read_switch)
{
    const char *truth = plain_bool(arena, text);
    const char *meant = text_is(truth, "true") ? "on" : "off";

    return (struct parsed_value){truth ? meant : NULL, text_is(text, meant)};
}
const struct syntax aws_syntax_switch = {read_switch, "on or off", CHOICES("on", "off")};

const struct syntax aws_syntax_alpn = {
    syntax_read_choice, "HTTP1Only, HTTP2Only, HTTP2Optional, HTTP2Preferred or None",
    CHOICES("HTTP1Only", "HTTP2Only", "HTTP2Optional", "HTTP2Preferred", "None")};

/* Lists, maps and JSON. */

/* This is far above AWS's quotas, and low enough that comparing two lists stays cheap. */
enum { MOST_ITEMS = 1000 };
static const struct parsed_value too_long = {.why = "cannot apply over 1,000 items"};

#define BLANKS " \t\r\n"

/* Returns what an item means, or NULL if it is invalid. */
typedef const char *item_fn(struct arena *arena, const char *item);

struct list_rules {
    item_fn *normalize;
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
        item = rules.normalize ? rules.normalize(arena, item) : item;
        if (!item)
            return (struct parsed_value){0};
        strings_add(arena, &meant, item);
    }

    struct parsed_value parsed = {strings_join(arena, meant, ",")};

    parsed.accepted = text_is(parsed.meant, strings_join(arena, written, ",")) &&
                      !(rules.no_empty_items && has_empty_item(arena, text, written.count));
    if (parsed.accepted && rules.untrimmed && has_padded_item(text))
        parsed = (struct parsed_value){parsed.meant, false, "takes the spaces as part of an item"};
    return parsed;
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

static const char *normalize_arn(struct arena *arena, const char *item)
{
    (void)arena;
    return text_starts(item, "arn:") ? item : NULL;
}

static const char *normalize_group_id(struct arena *arena, const char *item)
{
    (void)arena;
    return text_starts(item, "sg-") ? item : NULL;
}

static const char *normalize_number(struct arena *arena, const char *item)
{
    long number;

    return text_to_long(item, &number) ? arena_printf(arena, "%ld", number) : NULL;
}

static const char *normalize_port(struct arena *arena, const char *item)
{
    return text_lower(arena, item);
}

static const char *normalize_range(struct arena *arena, const char *item)
{
    int family = range_family(item);

    if (!family || strchr(item, '/'))
        return family ? item : NULL;
    return arena_printf(arena, "%s/%d", item, family == 4 ? 32 : 128);
}

static const char *normalize_ipv4(struct arena *arena, const char *item)
{
    (void)arena;
    return range_family(item) == 4 && !strchr(item, '/') ? item : NULL;
}

static const char *normalize_ipv6(struct arena *arena, const char *item)
{
    (void)arena;
    return range_family(item) == 6 && !strchr(item, '/') ? item : NULL;
}

static const char *normalize_id(struct arena *arena, const char *item)
{
    (void)arena;
    const char *dash = strchr(item, '-');
    bool is_id = text_starts(item, "sg-") || text_starts(item, "subnet-") ||
                 text_starts(item, "eipalloc-") || text_starts(item, "pl-");

    return is_id && dash[1] ? item : NULL;
}

/* A Name tag may hold spaces, so only between ids do they stand for commas. */
READER(read_list)
{
    struct parsed_value ids =
        read_items(arena, text, (struct list_rules){normalize_id, ANY_SEPARATOR});

    return ids.meant ? ids : read_items(arena, text, (struct list_rules){NULL, ",\n"});
}
const struct syntax aws_syntax_list = {read_list, "a list, separated by commas"};

LIST_SYNTAX(strict_list, "a list, separated by commas without spaces", NULL, ANY_SEPARATOR, true,
            true);
LIST_SYNTAX(strict_ports, "*, or port numbers and names, separated by commas without spaces",
            normalize_port, ANY_SEPARATOR, true);
LIST_SYNTAX(strict_ranges, "CIDRs, separated by commas", normalize_range, ANY_SEPARATOR, false,
            true);
LIST_SYNTAX(group_ids, "security group ids, separated by commas", normalize_group_id,
            ANY_SEPARATOR);
LIST_SYNTAX(certificates, "certificate ARNs, separated by commas", normalize_arn, ANY_SEPARATOR);
LIST_SYNTAX(ports, "port numbers and names, separated by commas", normalize_port, ANY_SEPARATOR);
LIST_SYNTAX(port_numbers, "port numbers, separated by commas", normalize_number, ANY_SEPARATOR);
LIST_SYNTAX(ranges, "CIDRs, separated by commas", normalize_range, ANY_SEPARATOR);
LIST_SYNTAX(ipv4_addresses, "IPv4 addresses, separated by commas", normalize_ipv4, ANY_SEPARATOR);
LIST_SYNTAX(ipv6_addresses, "IPv6 addresses, separated by commas", normalize_ipv6, ANY_SEPARATOR);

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

static const char *write_map(struct arena *arena, struct pairs pairs,
                             void (*add)(struct buffer *buffer, const char *text))
{
    struct buffer map = {0};

    buffer_add(&map, "");
    for (unsigned i = 0; i < pairs.count; i++) {
        buffer_add(&map, i ? "," : "");
        add(&map, pairs.items[i].key);
        buffer_add(&map, "=");
        add(&map, pairs.items[i].value);
    }
    return buffer_finish(&map, arena);
}

const char *aws_loose_map(struct arena *arena, struct pairs pairs)
{
    return write_map(arena, pairs, buffer_add);
}

const char *aws_strict_map(struct arena *arena, struct pairs pairs)
{
    return write_map(arena, pairs, add_escaped);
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

/* Splits the items of "a=1 b=2" and "a=1;b=2". Returns the text itself if it has none. */
static const char *with_commas(struct arena *arena, const char *text)
{
    struct strings words = text_split(arena, text, ",;" BLANKS);

    for (unsigned i = 0; i < words.count; i++)
        if (!text_has(words.items[i], "=") ||
            !aws_meant_attribute(split_pair(arena, words.items[i]).key))
            return text;
    return words.count > text_split(arena, text, ",\n").count ? strings_join(arena, words, ",")
                                                              : text;
}

/* AWS adds attributes, so only a name that is close to a known one is a mistake. */
static struct parsed_value read_attributes_as(struct arena *arena, const struct syntax *map,
                                              const char *text)
{
    bool is_strict = map == &aws_syntax_strict_map;
    const char *separated = with_commas(arena, text);
    struct parsed_value parsed = map->read(arena, map, separated);
    struct pairs pairs = (is_strict ? aws_strict_pairs : aws_loose_pairs)(arena, parsed.meant);
    struct strings mistakes = {0};

    if (separated != text)
        parsed = (struct parsed_value){parsed.meant, false, "splits it only at commas"};
    for (unsigned i = 0; i < pairs.count; i++) {
        const char *written = pairs.items[i].key, *meant = aws_meant_attribute(written);

        if (!meant || text_is(meant, written))
            continue;
        strings_add(arena, &mistakes, arena_printf(arena, "%s for %s", written, meant));
        pairs.items[i].key = meant;
    }
    if (!mistakes.count)
        return parsed;
    return (struct parsed_value){(is_strict ? aws_strict_map : aws_loose_map)(arena, pairs), false,
                                 arena_printf(arena, "fails on the misspelt name %s",
                                              strings_join(arena, mistakes, ", and "))};
}

READER(read_attributes)
{
    return read_attributes_as(arena, &aws_syntax_strict_map, text);
}
const struct syntax aws_syntax_attributes = {read_attributes,
                                             "key=value items, separated by commas"};

READER(read_loose_attributes)
{
    return read_attributes_as(arena, &aws_syntax_loose_map, text);
}
const struct syntax aws_syntax_loose_attributes = {
    read_loose_attributes, "key=value items, separated by commas, with no \"=\" in a value"};

static struct parsed_value read_capacity(struct arena *arena, const struct syntax *syntax,
                                         const char *text)
{
    struct parsed_value parsed = read_strict_map(arena, syntax, text);
    struct pairs pairs = aws_strict_pairs(arena, parsed.meant);

    for (unsigned i = 0; i < pairs.count; i++)
        if (!text_is(pairs.items[i].key, "CapacityUnits") ||
            !normalize_number(arena, pairs.items[i].value))
            return (struct parsed_value){0};
    return parsed;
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

        const cJSON *port = member(group, "servicePort");

        *LIST_PUSH(arena, &action->targets) = (struct action_target){
            arena_strdup(arena, arn),
            arena_strdup(arena, cJSON_GetStringValue(member(group, "serviceName"))),
            cJSON_IsNumber(port) ? arena_printf(arena, "%d", port->valueint)
                                 : arena_strdup(arena, cJSON_GetStringValue(port)),
            action->weights.items[action->weights.count - 1]};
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
