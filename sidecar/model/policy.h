/* lbdrift/expect and lbdrift/ignore, and the flags of the same names. Pure. */
#ifndef LBDRIFT_MODEL_POLICY_H
#define LBDRIFT_MODEL_POLICY_H

#include "lbdrift/error.h"
#include "lbdrift/lb.h"

struct policy_mistake {
    const char *key;    /* of the annotation */
    const char *source; /* "annotation lbdrift/expect on Namespace db" */
    const char *expected, *actual;
    struct fix fix;
};

/* What holds for one Service; all zero is "nothing". */
struct policy {
    enum exposure exposure;
    const char *type; /* "classic", "network" or NULL */
    const char *exposure_source, *type_source;
    bool overrules; /* an annotation contradicts a wider expectation */
    bool ignore_all;
    check_set ignored_checks;
    struct strings ignored_keys; /* globs */
    struct policy_mistakes LIST_OF(struct policy_mistake) mistakes;
};

/* The values of every --expect and --ignore, in order. */
struct policy_flags {
    struct strings expect, ignore;
};

/* An error names the flag and the entry. */
bool policy_check_flags(const struct policy_flags *flags, struct error *err);
/* `namespace_annotations` are those of the Service's Namespace. */
struct policy policy_resolve(struct arena *arena, const struct policy_flags *flags,
                             struct pairs namespace_annotations, const struct service *service);
/* Appends what the policy ignores or overrules. */
void policy_list_accepted(struct arena *arena, const struct policy *policy,
                          struct accepted_list *list);
bool policy_ignores_key(const struct policy *policy, const char *key);
/* Whether an annotation is addressed to lbdrift, even if it is not one that lbdrift knows. */
bool policy_owns_key(const char *key);

#endif
