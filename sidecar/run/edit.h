/* How much a change to a Service matters. Pure. */
#ifndef LBDRIFT_RUN_EDIT_H
#define LBDRIFT_RUN_EDIT_H

#include "lbdrift/cloud.h"

/* From the least to the most. A DNS option is an external-dns annotation, such as `ttl`, that names
 * no host or target. Its value is never compared, but its loss is a finding. An origin is a label,
 * annotation or owner that only tells where the Service comes from, such as its chart. */
enum edit {
    EDIT_HARMLESS, /* at most the values of DNS options differ */
    EDIT_INTENT,   /* some were added or removed, or origins differ: only what is lost can change */
    EDIT_DETAILS,  /* any other expectation may have changed */
    EDIT_EXPOSURE, /* the expected exposure or type has changed */
};

enum edit edit_classify(const struct provider *provider, const struct service *before,
                        const struct service *after);

#endif
