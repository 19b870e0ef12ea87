/* Pairs the fields of two load balancers, by the rules in lb.h. */
#ifndef LBDRIFT_DRIFT_COMPARE_H
#define LBDRIFT_DRIFT_COMPARE_H

#include "lbdrift/lb.h"

/* The checks about which load balancer this is, rather than how it is configured. */
#define IDENTITY_CHECKS                                                                            \
    (CHECK_BIT(CHECK_DUPLICATE) | CHECK_BIT(CHECK_TYPE) | CHECK_BIT(CHECK_EXPOSURE))

struct difference {
    const struct field *want;
    const struct field *have; /* NULL if it is absent */
    bool critical;
    bool lacking; /* an expected value is absent */
};
struct differences LIST_OF(struct difference);

/* The differences in every check that the provider tried to read, in the order of `want`. */
struct differences lb_compare(struct arena *arena, const struct lb *want, const struct lb *have);

/* "port 443 probe path", or NULL for a check's only field. */
const char *field_label(struct arena *arena, const struct field *field);
/* Its values as people read them; "none" for no value or no field. */
const char *field_text(struct arena *arena, const struct field *field);

#endif
