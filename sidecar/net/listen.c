#include "listen.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server.h"

struct place {
    const char *host, *port;
};

static bool split(struct arena *arena, const char *address, struct place *place)
{
    const char *colon = strrchr(address, ':');
    long port;
    if (!colon || colon[1] == '+' || colon[1] == '-' || !text_to_long(colon + 1, &port) ||
        port > 65535)
        return false;
    char *host = arena_strndup(arena, address, (size_t)(colon - address));
    bool bracketed = text_starts(host, "[") && text_ends(host, "]");
    if (bracketed) {
        host[strlen(host) - 1] = '\0';
        host++;
    }
    *place = (struct place){.host = host, .port = colon + 1};
    return !strpbrk(host, "[]/ ") && bracketed == text_has(host, ":");
}

static bool parse(struct arena *arena, const char *address, struct place *place, struct error *err)
{
    if (split(arena, address, place))
        return true;
    error_set(err, ERROR_INVALID, "%s is not :PORT, HOST:PORT or [IPV6]:PORT",
              text_quote(arena, address));
    return false;
}

bool server_check_address(const char *address, struct error *err)
{
    struct arena *arena = arena_new();
    struct place place;
    bool valid = parse(arena, address, &place, err);
    arena_free(arena);
    return valid;
}

static int open_socket(const struct addrinfo *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->ai_family == AF_INET6)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int failure = errno;
    close(listener);
    errno = failure;
    return -1;
}

static int open_place(const char *host, const char *port, struct error *err)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM}, *found;
    int failure = getaddrinfo(host, port, &hints, &found);
    if (failure) {
        error_set(err, ERROR_INVALID, "%s", gai_strerror(failure));
        return -1;
    }
    /* As in Go, a name with both kinds of address means the IPv4 one. */
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found->ai_next; each; each = each->ai_next)
        if (each->ai_family == AF_INET && chosen->ai_family != AF_INET)
            chosen = each;
    int listener = open_socket(chosen);
    if (listener < 0)
        error_set(err, errno == EADDRINUSE ? ERROR_CONFLICT : ERROR_INVALID, "%s", strerror(errno));
    freeaddrinfo(found);
    return listener;
}

int listen_on(const char *address, struct error *err)
{
    struct arena *arena = arena_new();
    struct place place;
    int listener = -1;
    if (parse(arena, address, &place, err)) {
        bool everywhere = text_empty(place.host);
        listener = open_place(everywhere ? "::" : place.host, place.port, err);
        if (listener < 0 && everywhere)
            listener = open_place("0.0.0.0", place.port, err);
        if (listener < 0)
            error_wrap(err, "cannot listen on %s", text_quote(arena, address));
    }
    arena_free(arena);
    return listener;
}

int listen_port(int listener)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char port[NI_MAXSERV];
    if (getsockname(listener, (struct sockaddr *)&address, &length) != 0 ||
        getnameinfo((struct sockaddr *)&address, length, NULL, 0, port, sizeof port,
                    NI_NUMERICSERV) != 0)
        return 0;
    return (int)strtol(port, NULL, 10);
}
