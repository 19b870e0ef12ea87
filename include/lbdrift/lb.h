/* A load balancer as a list of plain fields: the same struct for what is expected and what is
 * observed, in every cloud. The comparison pairs fields by check, scope and name:
 *
 * - a field that only `have` lists was not asked for, and `explain` still shows it;
 * - an expected field whose scope `have` does not mention at all is left out, as it only follows
 *   from an absent listener or frontend, which a field of its own reports;
 * - any other expected field without a counterpart is absent if its check is COVERED, and else
 *   unknown. */
#ifndef LBDRIFT_LB_H
#define LBDRIFT_LB_H

#include "lbdrift/annotation.h"
#include "lbdrift/traffic.h"

/* How much of what a check needs was read. Zero proves nothing. */
enum coverage {
    COVERAGE_UNREAD, /* no read was tried, as when only the inventory is used */
    COVERAGE_FAILED,
    COVERAGE_DENIED,
    COVERAGE_UNCLEAR, /* all was read, but a setting is needed to know what to compare */
    COVERED,          /* all that the check needs was read, or it needs nothing */
};

enum match {
    MATCH_SET,       /* the same values in any order; the usual field has one, an absent one none */
    MATCH_ANY,       /* each observed value is one of these, and there is one */
    MATCH_AT_LEAST,  /* others may add more */
    MATCH_ADDRESSES, /* CIDRs as sets of addresses; other values (prefix lists, tags) by name */
};

/* When a difference is critical, because it exposes or loses traffic. */
enum critical_if { CRITICAL_NEVER, CRITICAL_ALWAYS, CRITICAL_IF_LACKING, CRITICAL_IF_EXTRA };

struct field {
    enum check check;
    const char *scope; /* "port 443", or NULL for the whole load balancer */
    const char *name;  /* "probe path"; NULL for the check's only field, as with `exposure` */
    struct strings values;

    /* Observed only. */
    const char *note; /* shown after the values, never compared: the public address */

    /* Expected only. */
    enum match match;
    enum critical_if critical_if;
    bool ignore_case;
    bool optional;            /* a cloud that does not list it is no finding */
    bool hides_other_checks;  /* if it differs, only `duplicate`, `type` and `exposure` are reported
                               */
    struct strings tolerated; /* observed values that are never extra */
    struct annotation *annotation; /* what asked for it, or else */
    const char *origin;            /* "spec.ports"; with neither, it is the controller's default */
    /* Set both where a reconcile would not remove a difference. They come after the cause and fix
     * of the annotation's problem, if it has one. The fix warns if it replaces an address or leaks
     * anything. */
    const char *cause;
    struct fix fix;
    const char *warning; /* a side effect of the reconcile: "this replaces the address" */
    /* While it differs, every reconcile fails, or does this harm: "cuts off the nodes". The fixes
     * of other checks that depend on one, or trigger one, then start with this check's. */
    bool blocks_reconcile;
    const char *reconcile_harm;
    /* The controller is known to set this field for this Service on every reconcile, in every
     * release and with any flags. Only then is an unexplained difference put down to an edit in the
     * cloud. */
    bool enforced;
    /* Optional, if it is not: what else may explain one. "the gate X is off, so the key is not
     * read" */
    const char *candidate;
    bool reconcile_ends_candidate; /* it is something that the controller has yet to do */
    bool rules_out_edit;           /* the candidate is the only one */
    /* Set if `cause` says that someone edited the cloud, so that the fix shows how to find out who.
     */
    bool edited;
    const char
        *audit_command; /* in place of the load balancer's, for a field of another resource */
};
/* Pointers, so that a field stays where it is. */
struct fields LIST_OF(struct field *);

/* Why the controller refuses the Service as a whole, such as UDP on a classic load balancer. */
struct rejection {
    const char *path; /* for `lint`: "spec.ports", or an annotation's key */
    const char *cause;
    struct fix fix;
    bool is_partial; /* the controller leaves that part out, applies the rest and reports success */
};
struct rejections LIST_OF(struct rejection);

enum existence { EXISTENCE_UNKNOWN, EXISTENCE_ABSENT, EXISTENCE_PRESENT };
enum exposure { EXPOSURE_UNKNOWN, EXPOSURE_INTERNAL, EXPOSURE_PUBLIC };
/* "internal" and "public" are also the values of the `exposure` field. */
const char *exposure_name(enum exposure exposure);

/* A load balancer as a DNS record would point to it. */
struct destination {
    const char *name;
    struct strings addresses; /* its host name and IPs; none if they were not read */
    enum exposure exposure;
};
struct destinations LIST_OF(struct destination);

struct lb {
    struct fields fields;

    /* Expected only. */
    struct rejections rejections;
    struct strings hints;      /* worth knowing, and never findings */
    const char *audit_command; /* optional: lists who changed the load balancer lately */
    /* Optional: what any reconcile does to other Services. The fixes of `source-ranges` allow for
     * that themselves, and all others get this warning. */
    const char *reconcile_warning;
    struct fix missing_fix; /* optional: how to get it back, if a reconcile would not do it */

    /* Steps that surround any fix which recreates the Service, such as turning deletion protection
     * off, or deleting a load balancer that would be leaked. */
    struct fix before_recreate, after_recreate;

    /* Observed only. */
    enum existence existence; /* absent only on proof, which a cached list is not */
    enum coverage coverage[CHECK_COUNT];
    /* A write is under way, as `failure` says: a difference in these checks proves nothing. */
    check_set updating;
    const char *type;                 /* "classic", "network", or the SKU in lower case */
    enum exposure exposure;           /* public if any part is */
    struct strings resources;         /* ids in the cloud, the load balancer's first */
    struct destinations destinations; /* the load balancer, and any duplicates */
    /* From a cached read: changes whenever an inventory sees a change in a detail that it cannot
     * compare itself, such as a firewall rule. `run` then reads the Service live. 0: not known. */
    uint64_t details_digest;
    struct traffic_result traffic;
    const char *absence_cause; /* optional: replaces "it was probably deleted in the cloud" */
    const char *failure;       /* why existence or a check is unknown after a read */
    struct strings denied;     /* the permissions that were denied */
    const char *unclear;       /* static: the reason for COVERAGE_UNCLEAR, and the setting */
};

/* Appends a field that has `value`, or no value for NULL. Keeps the pointers that it is given. */
struct field *lb_add(struct arena *arena, struct lb *lb, enum check check, const char *scope,
                     const char *name, const char *value);
struct field *lb_find(const struct lb *lb, enum check check, const char *scope, const char *name);
/* Adds a hint to `want`, unless it is there already. */
void lb_add_hint(struct arena *arena, struct lb *want, const char *hint);
void lb_add_rejection(struct arena *arena, struct lb *want, const char *path, const char *cause,
                      struct fix fix);
/* The first rejection that stops every reconcile, or NULL. */
const struct rejection *lb_refusal(const struct lb *want);
/* Sets the coverage of these checks. A failure or a denial is never overwritten by a success. */
void lb_cover(struct lb *lb, check_set checks, enum coverage coverage);

#endif
