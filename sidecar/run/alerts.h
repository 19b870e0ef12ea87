/* The alerts of one Service, one for each check. A read can catch the controller halfway, so a
 * finding is pending at first. It fires when a live read still shows it after the grace period.
 * Pure; times are steady. */
#ifndef LBDRIFT_RUN_ALERTS_H
#define LBDRIFT_RUN_ALERTS_H

#include "drift/assess.h"

struct alert {
    enum check check;
    enum severity severity;
    bool pending, firing;
    /* Its Drift Event has been emitted, so a Resolved Event must follow. This stays true while
     * another finding inhibits the alert. */
    bool has_event;
    bool is_restored; /* from an Event, and no read has shown its finding since */
    /* The last two reads had no wrong item in common, as in a rollout. Such a warning is left to
     * the background pass, so that a long rollout does not cost a read for each grace period. */
    bool is_moving;
    unsigned grace_restarts; /* since it became pending */
    double pending_since;
    /* A restored alert may have been ignored or accepted since its Event. Until a read tells, or
     * until this time, it neither fires nor is pending. 0 for any other alert. */
    double held_back_until;
    struct wrong_items items;  /* of a pending finding, each with when it was first seen */
    struct arena *items_arena; /* or NULL */
    char *message;             /* of that Event; on the heap, and freed with the alert */
    double written_at;         /* when that Event was last written */
};

/* All zero is empty. */
struct alerts {
    struct alert *items;
    unsigned count;
};

/* Only a live read fires or resolves an alert. */
enum read_kind {
    READ_CACHED,     /* from the last inventory, with no call */
    READ_BACKGROUND, /* the details are read, and the rest comes from the last inventory */
    READ_LIVE,       /* everything is read again */
};

struct alert_context {
    enum read_kind kind;
    double now, grace;
};

struct alerts_listener {
    /* A background or live read has seen the finding of a firing alert. */
    void (*seen)(void *user, struct alert *alert, const struct finding *finding,
                 bool started_firing);
    void (*resolved)(void *user, const struct alert *alert);
    void *user;
};

/* Whether a live read with this assessment would fire, resolve or inhibit an alert. */
bool alerts_would_transition(const struct alerts *alerts, const struct assessment *assessment,
                             double now, double grace);
/* Returns whether an alert has become pending. */
bool alerts_update(struct alerts *alerts, const struct assessment *assessment,
                   struct alert_context context, const struct alerts_listener *listener);

/* Adds an alert that was firing in an earlier process. */
struct alert *alerts_restore(struct alerts *alerts, enum check check, enum severity severity);
/* Ends the firing of alerts that only follow from others, where no read can tell. */
void alerts_inhibit_followers(struct alerts *alerts);
/* Only a few times for each alert, so that a source that never stops changing hides nothing. */
void alerts_restart_grace(struct alerts *alerts, double now);
void alerts_clear(struct alerts *alerts);

struct alert *alerts_find(const struct alerts *alerts, enum check check);
bool alerts_any_firing(const struct alerts *alerts);
/* When the oldest pending alert began; infinity if there is none. */
double alerts_pending_since(const struct alerts *alerts);
/* When the first alert that is held back stops waiting; infinity if there is none. */
double alerts_held_back_until(const struct alerts *alerts);
/* When an alert next needs a live read; infinity if none does. */
double alerts_due_at(const struct alerts *alerts, double grace);

#endif
