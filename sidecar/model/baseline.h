/* --baseline: an earlier JSON report of `check`, `explain` or `lint`, whose findings are accepted.
 */
#ifndef LBDRIFT_MODEL_BASELINE_H
#define LBDRIFT_MODEL_BASELINE_H

#include "lbdrift/error.h"
#include "lbdrift/finding.h"

enum { BASELINE_MOST_BYTES = 256 << 20 };

struct baseline;
/* NULL if the file cannot be read or is no report. The error names the file and the member. */
struct baseline *baseline_load(struct arena *arena, const char *path, struct error *err);
/* The same for its text. */
struct baseline *baseline_parse(struct arena *arena, const char *text, struct error *err);

/* The namespace is NULL for a manifest that names none. */
struct object_id {
    const char *kind, *namespace, *name;
};

/* These accept a NULL baseline. */
bool baseline_has_finding(const struct baseline *baseline, struct object_id object,
                          const struct finding *finding);
bool baseline_has_orphan(const struct baseline *baseline, const char *id);

#endif
