/* Builds one finding from several differences or problems of the same check. Pure. */
#ifndef LBDRIFT_DRIFT_FINDING_BUILDER_H
#define LBDRIFT_DRIFT_FINDING_BUILDER_H

#include "drift/assess.h"

/* Any member may be empty. */
struct finding_part {
    const char *expected, *actual, *source, *cause;
    struct fix fix;
};

/* All zero is empty. Each text and step is kept once, and a long list of texts is cut. */
struct finding_builder {
    struct strings expected, actual, causes, sources;
    struct fix fix;
    unsigned count; /* of the parts that had an `actual` */
};

void finding_builder_add(struct arena *arena, struct finding_builder *builder,
                         struct finding_part part);
/* Words the fix for the Service that `evidence` is about. */
struct finding finding_builder_finish(struct arena *arena, const struct finding_builder *builder,
                                      const struct evidence *evidence, enum check check,
                                      enum severity severity);

#endif
