/* Single values. Lists and maps are in values_lists.c. */
#include "values.h"

#include "match.h"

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
        return (struct parsed_value){.why =
                                         "knows no such type; a classic one needs no annotation"};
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

/* Only `ssl` means anything to an NLB. A classic load balancer's rules span several keys. */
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
        return (struct parsed_value){"false", false, "reads all but exactly \"false\" as internal"};
    return (struct parsed_value){"true", true};
}
const struct syntax aws_syntax_internal = {read_internal, "true or false"};

/* Charts that were written for the cloud controller still have its oldest spelling. */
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
    struct parsed_value reading = read_optional_integer(arena, syntax, text);

    reading.accepted &= text_among(reading.meant, CHOICES("", "5", "60"));
    return reading;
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
    struct parsed_value reading = syntax_read_integer(arena, syntax, text);

    return reading.meant ? reading : syntax_read_choice(arena, syntax, text);
}
const struct syntax aws_syntax_probe_port = {read_probe_port, "a port number or traffic-port",
                                             CHOICES("traffic-port"), 1, 65535};

READER(read_named_probe_port)
{
    struct parsed_value reading = read_probe_port(arena, syntax, text);
    const char *name = plain_word(arena, text);

    if (reading.meant || !*name)
        return reading;
    return (struct parsed_value){name, text_is(name, text)};
}
const struct syntax aws_syntax_named_probe_port = {read_named_probe_port,
                                                   "a port number, traffic-port or a port's name",
                                                   CHOICES("traffic-port"), 1, 65535};

READER(read_scheme)
{
    const char *word = plain_word(arena, text);

    /* "external" and "internet" are within two edits of "internal". */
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
    struct parsed_value reading = syntax_read_choice(arena, syntax, text);

    if (!reading.accepted)
        reading.why = "reads all but exactly \"ip\" as instance";
    return reading;
}
const struct syntax aws_syntax_target_type = {read_target_type, "ip or instance",
                                              CHOICES("ip", "instance")};

READER(read_address_type)
{
    /* One edit from "ipv4", and no way to ask for that. */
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
