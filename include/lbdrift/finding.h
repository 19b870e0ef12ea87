/* The checks, and what one of them reports. The ids are public. */
#ifndef LBDRIFT_FINDING_H
#define LBDRIFT_FINDING_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "lbdrift/arena.h"

enum check {
    CHECK_NONE,
    CHECK_MISSING,
    CHECK_NOT_PROVISIONED,
    CHECK_SYNC_FAILED,
    CHECK_DUPLICATE,
    CHECK_TYPE,
    CHECK_EXPOSURE,
    CHECK_ADDRESS,
    CHECK_IP_FAMILY,
    CHECK_SUBNET,
    CHECK_LISTENERS,
    CHECK_TLS,
    CHECK_TARGET_TYPE,
    CHECK_PROXY_PROTOCOL,
    CHECK_HEALTH_CHECK,
    CHECK_ATTRIBUTES,
    CHECK_SOURCE_RANGES,
    CHECK_SECURITY_GROUPS,
    CHECK_TAGS,
    CHECK_DNS_LABEL,
    CHECK_PRIVATE_LINK,
    CHECK_ANNOTATION_INVALID,
    CHECK_ANNOTATION_IGNORED,
    CHECK_ANNOTATION_LOST,
    CHECK_POLICY,
    CHECK_TARGETS,
    CHECK_TARGET_HEALTH,
    CHECK_NETWORK_PATH,
    CHECK_DNS,
    CHECK_COUNT
};

#define EACH_CHECK(check) for (enum check check = CHECK_MISSING; (check) < CHECK_COUNT; (check)++)

/* A set of checks. */
typedef uint64_t check_set;
_Static_assert(CHECK_COUNT < sizeof(check_set) * CHAR_BIT,
               "check_set needs a bit for every check, and one to spare");
#define CHECK_BIT(check) ((check_set)1 << (check))
/* Those that compare fields of a load balancer: `duplicate` to `private-link`. */
#define FIELD_CHECKS (CHECK_BIT(CHECK_PRIVATE_LINK + 1) - CHECK_BIT(CHECK_DUPLICATE))

/* Those that ask whether traffic gets through to a ready endpoint. See traffic.h. */
#define TRAFFIC_CHECKS (CHECK_BIT(CHECK_NETWORK_PATH + 1) - CHECK_BIT(CHECK_TARGETS))

const char *check_id(enum check check);
/* CHECK_NONE if there is no such id. */
enum check check_by_id(const char *id);

enum severity { SEVERITY_WARNING, SEVERITY_CRITICAL };
const char *severity_name(enum severity severity);

/* A fix in words, as drift/advice.c writes it. The steps are taken in order. */
struct advice_step {
    const char *text;
    const char *command; /* for a shell, or NULL */
    bool is_alternative; /* it can be taken instead of the main steps */
};
struct advice LIST_OF(struct advice_step);

/* One target or rule that is wrong. */
struct wrong_item {
    const char *key; /* the same in every read for as long as this stays wrong: "443 absent i-1" */
    /* Wall time of the last change to the Node or endpoint that the controller had to act on, or 0
     * if the objects do not show when it went wrong. */
    double since;
};
struct wrong_items LIST_OF(struct wrong_item);

/* The texts may hold anything that a user or a cloud wrote; whoever shows them escapes them. Each
 * starts in lower case and has no final full stop. */
struct finding {
    enum check check;
    enum severity severity;
    const char *expected, *actual, *cause;
    struct advice advice;
    const char *source;             /* where it was asked for, or NULL */
    const char *actual_in_sentence; /* optional, for an Event: "public (203.0.113.7)" */
    /* If there are any, the grace period counts for each on its own. */
    struct wrong_items items;
    const char *shared_by; /* as in `struct traffic_fault` */
};
struct findings LIST_OF(struct finding);

/* Why something that might be a finding is none. */
enum accepted_reason {
    ACCEPTED_BASELINE,
    ACCEPTED_IGNORED,
    ACCEPTED_OVERRULED, /* a narrower lbdrift/expect contradicts a wider expectation */
    ACCEPTED_REASONS
};
const char *accepted_reason_name(enum accepted_reason reason);

struct accepted {
    const char *check; /* a check's id, "all", or an ignored annotation key */
    enum accepted_reason reason;
    const struct finding *finding; /* what was taken out, if that is known */
};
struct accepted_list LIST_OF(struct accepted);

#endif
