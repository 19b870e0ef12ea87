#include "easy.h"

#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "lbdrift/memory.h"
#include "proxy.h"
#include "trust.h"

enum { CONNECT_SECONDS = 10, KEEPALIVE_SECONDS = 15, SMALLEST_UPLOAD_BUFFER = 16 << 10 };

#define SET(easy, option, value) note_result(curl_easy_setopt((easy), (option), (value)))

static void note_result(CURLcode code)
{
    if (code == CURLE_OUT_OF_MEMORY)
        memory_exhausted();
}

static void list_add(struct curl_slist **list, struct arena *arena, const char *text)
{
    while (*list)
        list = &(*list)->next;
    *list = ARENA_NEW(arena, struct curl_slist);
    (*list)->data = (char *)text;
}

static void set_pem(CURL *easy, CURLoption option, const char *pem)
{
    struct curl_blob blob = {.data = (char *)pem, .len = strlen(pem), .flags = CURL_BLOB_COPY};
    SET(easy, option, &blob);
}

static void set_basics(CURL *easy, const struct attempt *attempt)
{
    SET(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    SET(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(easy, CURLOPT_USERAGENT, "lbdrift/" LBDRIFT_VERSION);
    SET(easy, CURLOPT_NOSIGNAL, 1L);
    /* Or ending a transfer would wait for its DNS lookup. */
    SET(easy, CURLOPT_QUICK_EXIT, 1L);
    SET(easy, CURLOPT_TIMEOUT_MS, (long)(attempt->request->timeout * 1000) + 1);
    SET(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    SET(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    SET(easy, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_SECONDS);
    SET(easy, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_SECONDS);
    SET(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)SMALLEST_UPLOAD_BUFFER);
    SET(easy, CURLOPT_FRESH_CONNECT, (long)attempt->new_connection);
}

static bool set_trust(struct loop *loop, CURL *easy, const struct http_client_options *options,
                      struct error *err)
{
    const char *file = options->ca_file, *folder = NULL;
    if (!file && !options->ca_pem) {
        folder = getenv("SSL_CERT_DIR");
        file = trust_system_file();
        if (options->extra_ca_file &&
            !(file = trust_merged_file(loop_trust(loop), options->extra_ca_file, err)))
            return false;
    }
    SET(easy, CURLOPT_CAINFO, file);
    /* The default folder would be trusted too, and makes each connection parse the file again. */
    SET(easy, CURLOPT_CAPATH, text_empty(folder) ? NULL : folder);
    if (options->ca_pem)
        set_pem(easy, CURLOPT_CAINFO_BLOB, options->ca_pem);
    if (options->ca_rotates)
        SET(easy, CURLOPT_CA_CACHE_TIMEOUT, 0L);
    SET(easy, CURLOPT_SSL_VERIFYPEER, options->insecure ? 0L : 1L);
    SET(easy, CURLOPT_SSL_VERIFYHOST, options->insecure ? 0L : 2L);
    SET(easy, CURLOPT_PROXY_CAINFO, trust_system_file());
    return true;
}

static void set_proxy(struct arena *arena, CURL *easy, const struct http_client_options *options,
                      const struct url *url)
{
    const char *no_proxy = getenv(text_empty(getenv("no_proxy")) ? "NO_PROXY" : "no_proxy");
    bool direct = options->proxy_url ? text_is(url->scheme, "http") && url_is_loopback(url)
                                     : proxy_is_bypassed(arena, no_proxy, url);
    SET(easy, CURLOPT_PROXY, direct ? "" : options->proxy_url);
    SET(easy, CURLOPT_NOPROXY, "");
}

/* libcurl has no option for the name to verify, so the URL gets that name, and the connection goes
 * to the real host. */
static void set_server_name(struct arena *arena, CURL *easy, const char *name,
                            const struct url *url, struct curl_slist **headers)
{
    struct curl_slist *route = NULL;
    if (strchr(name, ':'))
        name = arena_printf(arena, "[%s]", name);
    list_add(&route, arena, arena_printf(arena, "::%s:%s", url->host, url->port));
    list_add(headers, arena, arena_printf(arena, "Host: %s", url->authority));
    SET(easy, CURLOPT_URL, arena_printf(arena, "https://%s:%s%s", name, url->port, url->target));
    SET(easy, CURLOPT_CONNECT_TO, route);
}

static void set_message(struct arena *arena, CURL *easy, const struct http_request *request,
                        struct curl_slist **headers)
{
    const char *body = request->body;
    if (!body && (text_is(request->method, "POST") || text_is(request->method, "PUT")))
        body = "";
    if (body)
        SET(easy, CURLOPT_POSTFIELDS, body);
    SET(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->content_type)
        list_add(headers, arena, arena_printf(arena, "Content-Type: %s", request->content_type));
    for (unsigned i = 0; i < request->headers.count; i++)
        list_add(headers, arena, request->headers.items[i]);
}

static void set_credential(struct arena *arena, CURL *easy, const struct credential *credential,
                           const char *sigv4, struct curl_slist **headers)
{
    if (credential->bearer)
        list_add(headers, arena,
                 arena_printf(arena, "Authorization: Bearer %s", credential->bearer));
    if (sigv4 && credential->key_id) {
        SET(easy, CURLOPT_AWS_SIGV4, sigv4);
        SET(easy, CURLOPT_USERNAME, credential->key_id);
        SET(easy, CURLOPT_PASSWORD, credential->secret_key);
        if (credential->session_token)
            list_add(headers, arena,
                     arena_printf(arena, "X-Amz-Security-Token: %s", credential->session_token));
    }
    if (credential->certificate_pem && credential->key_pem) {
        set_pem(easy, CURLOPT_SSLCERT_BLOB, credential->certificate_pem);
        set_pem(easy, CURLOPT_SSLKEY_BLOB, credential->key_pem);
    }
}

bool easy_configure(struct loop *loop, struct arena *arena, CURL *easy,
                    const struct attempt *attempt, const struct url *url, struct error *err)
{
    const struct http_client_options *options = attempt->options;
    struct curl_slist *headers = NULL;
    bool secure = text_is(url->scheme, "https");
    if (secure && !set_trust(loop, easy, options, err))
        return false;

    set_basics(easy, attempt);
    set_proxy(arena, easy, options, url);
    if (secure && !text_empty(options->tls_server_name))
        set_server_name(arena, easy, options->tls_server_name, url, &headers);
    else
        SET(easy, CURLOPT_URL, attempt->request->url);
    set_message(arena, easy, attempt->request, &headers);
    if (attempt->credential)
        set_credential(arena, easy, attempt->credential, attempt->request->sigv4, &headers);
    SET(easy, CURLOPT_HTTPHEADER, headers);
    return true;
}

void easy_explain(CURL *easy, CURLcode code, const char *detail, const char *host,
                  struct error *err)
{
    long tunnel_status = 0;
    double seconds = 0;
    curl_easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    curl_easy_getinfo(easy, CURLINFO_TOTAL_TIME, &seconds);
    note_result(code);
    if (text_empty(detail))
        detail = curl_easy_strerror(code);

    if (tunnel_status >= 300)
        error_set(err, ERROR_UNAVAILABLE, "the proxy refuses to connect to %s: HTTP %ld", host,
                  tunnel_status);
    else if (code == CURLE_PEER_FAILED_VERIFICATION)
        error_set(err, ERROR_INVALID, "the TLS certificate of %s is not trusted: %s", host, detail);
    else if (code == CURLE_SSL_CACERT_BADFILE)
        error_set(err, ERROR_INVALID, "cannot load the CA certificates for %s: %s", host, detail);
    else if (code == CURLE_SSL_CERTPROBLEM)
        error_set(err, ERROR_CREDENTIAL, "cannot use the client certificate for %s: %s", host,
                  detail);
    else if (code == CURLE_OPERATION_TIMEDOUT)
        error_set(err, ERROR_UNAVAILABLE, "%s timed out after %.0f s", host, seconds);
    else if (code == CURLE_PARTIAL_FILE)
        error_set(err, ERROR_UNAVAILABLE, "the reply of %s was cut short", host);
    else if (text_has(detail, "Unsupported proxy")) /* which quotes it, password and all */
        error_set(err, ERROR_INVALID, "cannot reach %s: the proxy's URL is not valid", host);
    else
        error_set(err, ERROR_UNAVAILABLE, "cannot reach %s: %s", host, detail);
}
