#include "net/proxy.h"

#include <string.h>

#include "lbdrift/ranges.h"

static const char *without_brackets(struct arena *arena, const char *host)
{
    bool bracketed = text_starts(host, "[") && text_ends(host, "]");
    return bracketed ? arena_strndup(arena, host + 1, strlen(host) - 2) : host;
}

static bool covers_address(const char *entry, const struct address *address)
{
    struct range range;
    return range_parse(entry, &range) && memcmp(&range.first, address, sizeof *address) <= 0 &&
           memcmp(address, &range.last, sizeof *address) <= 0;
}

static bool covers(struct arena *arena, const char *entry, const struct url *url)
{
    const char *port = arena_printf(arena, ":%s", url->port);
    struct range host;
    if (text_ends(entry, port) && !range_family(entry))
        entry = arena_strndup(arena, entry, strlen(entry) - strlen(port));
    if (range_parse(without_brackets(arena, url->host), &host))
        return covers_address(without_brackets(arena, entry), &host.first);
    entry += strspn(entry, "*.");
    return text_is_nocase(url->host, entry) ||
           text_ends_nocase(url->host, arena_printf(arena, ".%s", entry));
}

bool proxy_is_bypassed(struct arena *arena, const char *no_proxy, const struct url *url)
{
    struct strings entries = text_split(arena, no_proxy, ", ");
    for (unsigned i = 0; i < entries.count; i++)
        if (text_is(entries.items[i], "*") || covers(arena, entries.items[i], url))
            return true;
    return url_is_loopback(url);
}
