/* The comparison: from what is known of one Service to its findings. Pure. */
#ifndef LBDRIFT_DRIFT_ASSESS_H
#define LBDRIFT_DRIFT_ASSESS_H

#include "drift/dns_verdict.h"
#include "lbdrift/cloud.h"
#include "model/baseline.h"
#include "model/declared.h"

#define ALL_CHECKS (CHECK_BIT(CHECK_COUNT) - 1)

/* A summary of the controller's Events on a Service. All zero means that there are none. */
struct controller_events {
    const char *failure_reason, *failure_message; /* the latest */
    double failing_since, failed_at, succeeded_at;
    bool unknown, denied; /* Events could not be read: because a call failed, or was denied */
};

/* Everything that is known about one Service. */
struct evidence {
    struct claim claim;
    const struct comparison *comparison;
    const struct declared *declared;
    const struct controller_events *controller_events;
    struct dns_result dns;
    double now, grace;
    double changed_at;                /* when the Service was last known to change */
    const struct baseline *baseline;  /* or NULL */
    const char *kubeconfig, *context; /* for suggested kubectl commands, or NULL */
};

/* The result of one check. Zero proves nothing. */
enum verdict {
    VERDICT_UNREAD,       /* it needs a read that was not made */
    VERDICT_FAILED,       /* it needs a read that failed */
    VERDICT_SKIPPED,      /* it needs a read that was denied, or a setting */
    VERDICT_INCONCLUSIVE, /* `dns` only: it gives a hint at most, and resolves no alert */
    VERDICT_SAME,
    VERDICT_SUPPRESSED, /* it is ignored, or would only follow from another finding */
    VERDICT_DIFFERS,
};

enum state { STATE_IN_SYNC, STATE_DRIFTED, STATE_PENDING, STATE_UNKNOWN, STATE_IGNORED, STATES };
const char *state_name(enum state state);

/* A line of `explain`. */
struct row {
    enum check check;
    const char *field;  /* "port 443 probe path" */
    const char *asked;  /* NULL if nobody asked */
    const char *where;  /* the annotation, spec field, lost source or default that asked */
    const char *key;    /* of the annotation on the Service that `where` names, or NULL */
    const char *actual; /* NULL if it was not read */
    bool differs;
    bool is_requested; /* by the Service or its declared intent, and not by a default */
};
struct rows LIST_OF(struct row);

/* The result for one Service. Absent text is NULL. */
struct assessment {
    const char *namespace, *name;
    enum state state;
    const char *reason;            /* why it is unknown, pending or ignored */
    const char *controller, *type; /* the controller's id; the observed type */
    enum exposure exposure;
    struct findings findings; /* at most one per check, the worst first */
    enum verdict verdicts[CHECK_COUNT];
    struct strings denied; /* the permissions that skipped checks need */
    const char *unclear;   /* static: any other reason for a skipped check */
    struct strings resources;
    struct accepted_list accepted;
    struct strings hints; /* they change no state or exit code */
};

/* The grace period is the caller's to apply, so the state is `pending` only for a Service that is
 * being deleted. */
struct assessment assess(struct arena *arena, const struct evidence *evidence);

/* The findings that need no cloud, for `lint`: every annotation with a problem, and every rejection
 * as `not-provisioned`. There is one for each, and its `source` is the key as written, or the
 * rejection's path. `want` is from the provider's expect(). */
struct findings assess_offline(struct arena *arena, const struct annotations *annotations,
                               const struct lb *want);

/* Every field, whether it was asked for or only observed. */
struct rows assess_rows(struct arena *arena, const struct evidence *evidence);

#endif
