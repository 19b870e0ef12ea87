/* What an edit may do to a load balancer that was not compared: in `lint`, or when a read failed.
 * It may be as it should be already, so these are warnings and never steps. Pure. */
#ifndef LBDRIFT_DRIFT_RISKS_H
#define LBDRIFT_DRIFT_RISKS_H

#include "lbdrift/lb.h"

/* For an edit about the type or exposure, when nothing more is known. */
#define REPLACEMENT_RISK                                                                           \
    "if this changes the type or exposure of a load balancer that exists already, its address "    \
    "changes, and its Service may have to be recreated"

/* Adds to `edit`, which makes the annotation take effect, the risks of its fields in the
 * `uncompared` checks. `annotation` may be NULL, or a copy of the one that `want` points to. */
struct fix fix_with_risks(struct arena *arena, struct fix edit, const struct annotation *annotation,
                          const struct lb *want, check_set uncompared);

/* The annotation, of this cloud or another, that was written with this key, or NULL. */
const struct annotation *annotation_written_as(const struct annotations *annotations,
                                               const char *written_key);

#endif
