/* What `run` remembers of one Service, and how an appraisal changes that. Times are steady. */
#ifndef LBDRIFT_RUN_SERVICE_STATE_H
#define LBDRIFT_RUN_SERVICE_STATE_H

#include "engine/batch.h"
#include "kube/event_writer.h"
#include "run/alerts.h"

struct subject {
    const struct service *service; /* the registry's */
    struct alerts alerts;
    unsigned version; /* changes with the Service, which makes reads that are under way worthless */

    unsigned version_in_fresh_read; /* or 0 */

    double changed_at;        /* 0 if it has not since lbdrift first saw it */
    double fresh_at;          /* when the last fresh read began */
    double due_at;            /* of the next fresh read, beside those that suspicions call for */
    double retry_at;          /* no read before this */
    double repeat_at;         /* of a read that has failed */
    double in_credit_at;      /* it has used up its share of the quota until then */
    double details_tried_at;  /* when the last read of either kind began, or 0 */
    double details_read_at;   /* wall time of the last complete one, or else of first sight */
    double source_changed_at; /* as `struct declared` last had it */
    double became_public_at;  /* wall time, or 0 */
    unsigned stock;           /* the last stocktaking that it was held against */
    unsigned failures;        /* reads in a row */
    bool is_urgent;           /* it is due because it changed */
    bool in_paced_read;

    bool counts;            /* false while its annotations seem to be leftovers */
    enum state state;       /* of the last read: in-sync if that was complete, whatever it found */
    enum exposure exposure; /* the last that was known */
    bool has_load_balancer;
    const char *controller;
    char type[16];
};

struct voice {
    struct event_writer *writer;
    double grace;
    double heartbeat; /* how often a standing Event is written again */
};

/* Whether a fresh read with this result would write an Event or change an alert. */
bool subject_has_news(const struct subject *subject, const struct evaluation *evaluation,
                      const struct voice *voice);
/* Returns whether it takes a fresh read to go on from here. */
bool subject_absorb(struct subject *subject, const struct evaluation *evaluation, enum look look,
                    const struct voice *voice);
void subject_keep_events_alive(struct subject *subject, const struct voice *voice);

/* When it is next to be read afresh; infinity for never. */
double subject_due_at(const struct subject *subject, double grace);
/* `blind`: the cloud or the cluster cannot be read just now. */
enum state subject_state(const struct subject *subject, bool blind);

#endif
