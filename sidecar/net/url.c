#include "net/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include "lbdrift/memory.h"

static const char *part(struct arena *arena, CURLU *parsed, CURLUPart which, unsigned flags)
{
    char *text = NULL;
    if (curl_url_get(parsed, which, &text, flags) == CURLUE_OUT_OF_MEMORY)
        memory_exhausted();
    const char *copy = arena_strdup(arena, text);
    curl_free(text);
    return copy;
}

static void take_parts(struct arena *arena, CURLU *parsed, struct url *url)
{
    const char *path = part(arena, parsed, CURLUPART_PATH, 0);
    const char *query = part(arena, parsed, CURLUPART_QUERY, 0);
    const char *port = part(arena, parsed, CURLUPART_PORT, 0);
    const char *host = part(arena, parsed, CURLUPART_HOST, 0);

    url->scheme = part(arena, parsed, CURLUPART_SCHEME, 0);
    url->host = text_lower(arena, host ? host : "");
    url->port = part(arena, parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    url->authority = port ? arena_printf(arena, "%s:%s", url->host, port) : url->host;
    url->target = query ? arena_printf(arena, "%s?%s", path, query) : path;
    url->has_user =
        part(arena, parsed, CURLUPART_USER, 0) || part(arena, parsed, CURLUPART_PASSWORD, 0);
}

/* This uses libcurl's parser, so that the URL that is checked is the one that would be called. */
bool url_parse(struct arena *arena, const char *text, struct url *url)
{
    if (!text_starts_nocase(text, "https://") && !text_starts_nocase(text, "http://"))
        return false;
    CURLU *parsed = curl_url();
    if (!parsed)
        memory_exhausted();
    bool valid = curl_url_set(parsed, CURLUPART_URL, text, 0) == CURLUE_OK;
    if (valid)
        take_parts(arena, parsed, url);
    curl_url_cleanup(parsed);
    return valid;
}

bool url_is_loopback(const struct url *url)
{
    struct in_addr address;
    if (inet_pton(AF_INET, url->host, &address) == 1)
        return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return text_is(url->host, "localhost") || text_is(url->host, "[::1]");
}

const char *url_host(struct arena *arena, const char *url)
{
    struct url parts;
    return url_parse(arena, url, &parts) && !parts.has_user ? parts.host : NULL;
}

bool url_same_origin(const char *a, const char *b)
{
    struct arena *arena = arena_new();
    struct url first, second;
    bool same = url_parse(arena, a, &first) && url_parse(arena, b, &second) &&
                text_is(first.scheme, second.scheme) && text_is(first.host, second.host) &&
                text_is(first.port, second.port);
    arena_free(arena);
    return same;
}

static bool check_endpoint(struct arena *arena, const char *text, struct error *err)
{
    struct url url;
    if (!url_parse(arena, text, &url))
        return error_set(err, ERROR_INVALID, "%s is not a URL such as https://host",
                         text && !text_has(text, "@") ? text_quote(arena, text) : "the value");
    if (url.has_user)
        return error_set(err, ERROR_INVALID, "the URL must not hold a user name or password");
    if (text_is(url.scheme, "http") && !url_is_loopback(&url))
        return error_set(err, ERROR_INVALID, "plain http is for loopback only: use https for %s",
                         text_quote(arena, url.host));
    return true;
}

bool url_check_endpoint(const char *url, struct error *err)
{
    struct arena *arena = arena_new();
    bool usable = check_endpoint(arena, url, err);
    arena_free(arena);
    return usable;
}
