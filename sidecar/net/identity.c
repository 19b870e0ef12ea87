#include <math.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/http.h"
#include "lbdrift/log.h"
#include "lbdrift/memory.h"
#include "net/identity_internal.h"

enum {
    RENEWAL_LEAD_SECONDS = 15 * 60,
    EXPIRY_MARGIN_SECONDS = 10,
    /* A credential that looks expired is still tried, because the local clock may be wrong. */
    SHORTEST_LIFE_SECONDS = 2,
    FIRST_PAUSE_SECONDS = 2,
    LONGEST_PAUSE_SECONDS = 15,
    REFUSAL_PAUSE_SECONDS = 5,
};

struct identity {
    struct identity_source source;
    void *state;
    struct list waiters;
    bool fetching;

    struct arena *arena; /* of `credential` */
    struct credential credential;
    unsigned generation;
    double renew_at, usable_until; /* wall time, which runs on while a laptop sleeps */

    struct error failure;
    unsigned failures;
    double fetch_after, replace_after; /* steady time: after a failure, and after a refusal */
};

struct identity *identity_new(struct loop *loop, const struct identity_source *source, void *state)
{
    (void)loop;
    struct identity *identity = memory_zeroed(sizeof *identity);
    identity->source = *source;
    identity->state = state;
    list_init(&identity->waiters);
    return identity;
}

void identity_free(struct identity *identity)
{
    if (!identity)
        return;
    if (identity->source.free)
        identity->source.free(identity->state);
    arena_free(identity->arena);
    free(identity);
}

static void end_fetch(struct identity *identity)
{
    identity->fetching = false;
    for (struct list *link; (link = list_pop(&identity->waiters));)
        timer_start(CONTAINER_OF(link, struct identity_waiter, link)->wake, 0);
}

static bool is_usable(const struct identity *identity)
{
    return clock_wall() < identity->usable_until;
}

void identity_fail(struct identity *identity, const struct error *err)
{
    if (is_usable(identity) && identity->failures == 0)
        log_message(LOG_WARNING, "cannot renew a credential that is still valid: %s", err->text);
    identity->failure = *err;
    identity->failure.kind = ERROR_CREDENTIAL;
    identity->fetch_after =
        clock_steady() +
        backoff_delay(++identity->failures, FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS);
    end_fetch(identity);
}

static const char *copy(struct arena *arena, const char *text)
{
    return text_empty(text) ? NULL : arena_strdup(arena, text);
}

static void schedule_renewal(struct identity *identity, const struct credential *credential)
{
    double now = clock_wall();
    identity->renew_at = identity->usable_until = INFINITY;
    if (credential->expires_at != 0) {
        double life = fmax(credential->expires_at - now, SHORTEST_LIFE_SECONDS);
        identity->renew_at = now + life - fmin(life / 2, RENEWAL_LEAD_SECONDS);
        identity->usable_until = now + life - fmin(life / 4, EXPIRY_MARGIN_SECONDS);
    }
    if (credential->renew_after > 0)
        identity->renew_at = fmin(identity->renew_at, now + credential->renew_after);
}

void identity_deliver(struct identity *identity, const struct credential *credential)
{
    if (!http_fits_header(credential->bearer) || !http_fits_header(credential->key_id) ||
        !http_fits_header(credential->secret_key) || !http_fits_header(credential->session_token)) {
        identity_fail(identity,
                      &(struct error){.text = "the credential holds a line break or control byte"});
        return;
    }
    struct arena *arena = arena_new();
    identity->credential = (struct credential){
        .bearer = copy(arena, credential->bearer),
        .key_id = copy(arena, credential->key_id),
        .secret_key = copy(arena, credential->secret_key),
        .session_token = copy(arena, credential->session_token),
        .certificate_pem = copy(arena, credential->certificate_pem),
        .key_pem = copy(arena, credential->key_pem),
    };
    arena_free(identity->arena);
    identity->arena = arena;
    identity->generation++;
    identity->failures = 0;
    schedule_renewal(identity, credential);
    end_fetch(identity);
}

const struct credential *identity_credential(struct identity *identity,
                                             struct identity_waiter *waiter, unsigned *generation,
                                             struct error *err)
{
    bool due = !is_usable(identity) || clock_wall() >= identity->renew_at;
    if (due && !identity->fetching && clock_steady() >= identity->fetch_after) {
        identity->fetching = true;
        identity->source.fetch(identity->state, identity);
    }
    if (is_usable(identity)) {
        *generation = identity->generation;
        return &identity->credential;
    }
    if (identity->fetching)
        list_append(&identity->waiters, &waiter->link);
    else
        *err = identity->failure;
    return NULL;
}

void identity_accepted(struct identity *identity, unsigned generation)
{
    if (generation == identity->generation)
        identity->replace_after = 0;
}

bool identity_refused(struct identity *identity, unsigned generation)
{
    if (generation != identity->generation || !is_usable(identity))
        return true;
    /* This credential has just replaced a refused one, so a third would be refused too. */
    if (clock_steady() < identity->replace_after)
        return false;
    identity->replace_after = clock_steady() + REFUSAL_PAUSE_SECONDS;
    identity->usable_until = 0;
    return true;
}
