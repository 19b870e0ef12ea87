#include "fetcher.h"

#include <string.h>

enum { MOST_REPLY_BYTES = 1 << 20, MOST_REASON_BYTES = 320, COMMAND_SECONDS = 50 };

static void end_fetch(struct fetcher *fetcher)
{
    arena_free(fetcher->scratch);
    fetcher->scratch = NULL;
    fetcher->secret = NULL;
}

void fetcher_deliver(struct fetcher *fetcher, const struct credential *credential)
{
    identity_deliver(fetcher->identity, credential);
    end_fetch(fetcher);
}

static bool repeats_secret(const struct fetcher *fetcher, const char *reason)
{
    /* Check the part that is shown, plus enough to recognise a secret that starts at its end. */
    const char *text = arena_strndup(
        fetcher->scratch, reason, strnlen(reason, MOST_REASON_BYTES + TEXT_SECRET_FRAGMENT_BYTES));
    return fetcher->secret &&
           (text_reveals(text, fetcher->secret) ||
            text_reveals(text, text_url_encode(fetcher->scratch, fetcher->secret)));
}

void fetcher_fail(struct fetcher *fetcher, struct error err, const char *reason)
{
    struct error reported = err;
    if (reason && *reason && !repeats_secret(fetcher, reason))
        error_set(&reported, err.kind, "%s: %s", err.text,
                  text_printable(fetcher->scratch, reason, MOST_REASON_BYTES));
    error_wrap(&reported, "%s", fetcher->label);
    identity_fail(fetcher->identity, &reported);
    end_fetch(fetcher);
}

void fetcher_take(struct fetcher *fetcher, const char *text, size_t length)
{
    struct credential credential;
    struct error err;
    if (fetcher->parse(fetcher->scratch, text, length, &credential, &err)) {
        fetcher_deliver(fetcher, &credential);
    } else {
        error_wrap(&err, "the answer cannot be read");
        fetcher_fail(fetcher, err, NULL);
    }
}

void fetcher_send(struct fetcher *fetcher, struct http_request request, http_done_fn *done)
{
    request.most_bytes = MOST_REPLY_BYTES;
    http_send(fetcher->client, fetcher->group, &request, done, fetcher->owner);
}

static void on_command_done(void *user, const char *output, const struct error *err)
{
    struct fetcher *fetcher = user;
    fetcher->process = NULL;
    if (output)
        fetcher_take(fetcher, output, strlen(output));
    else
        fetcher_fail(fetcher, *err, NULL);
}

void fetcher_run(struct fetcher *fetcher, struct strings words)
{
    fetcher->process = process_start(fetcher->loop, words, (struct pairs){0}, COMMAND_SECONDS,
                                     on_command_done, fetcher);
}

static void fetch(void *state, struct identity *identity)
{
    (void)identity;
    struct fetcher *fetcher = state;
    fetcher->scratch = arena_new();
    fetcher->start(fetcher->owner);
}

static void free_fetcher(void *state)
{
    struct fetcher *fetcher = state;
    process_cancel(fetcher->process);
    http_group_free(fetcher->group);
    http_client_free(fetcher->client);
    arena_free(fetcher->scratch);
    arena_free(fetcher->arena);
}

struct identity *fetcher_identity(struct fetcher *fetcher, struct loop *loop,
                                  const struct http_client_options *options)
{
    static const struct identity_source methods = {fetch, free_fetcher};
    fetcher->loop = loop;
    fetcher->client = http_client_new(loop, options);
    fetcher->group = http_group_new(loop, HTTP_URGENT);
    fetcher->identity = identity_new(loop, &methods, fetcher);
    return fetcher->identity;
}
