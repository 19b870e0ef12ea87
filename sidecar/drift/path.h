/* The way from a client to a Pod, hop by hop, for `explain`. Pure. */
#ifndef LBDRIFT_DRIFT_PATH_H
#define LBDRIFT_DRIFT_PATH_H

#include "drift/assess.h"

struct path_hop {
    enum hop hop;
    const char *text; /* what is there, or why that is not known */
    bool broken;
    enum check check; /* the finding that says why it is broken, or CHECK_NONE */
};
struct path LIST_OF(struct path_hop);

/* "targets" */
const char *hop_name(enum hop hop);
/* Empty for a Service that is ignored or being deleted. */
struct path assess_path(struct arena *arena, const struct evidence *evidence,
                        const struct assessment *assessment);

#endif
