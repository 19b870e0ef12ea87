/* Words for findings: what differs, why, and what to do about it. */
#ifndef LBDRIFT_DRIFT_CAUSES_H
#define LBDRIFT_DRIFT_CAUSES_H

#include "drift/assess.h"
#include "drift/compare.h"

/* A finding's texts as they gather; each is said once, and a long list is cut. */
struct finding_builder {
    struct strings expected, actual, causes, fixes, sources;
    unsigned count;
};

/* Any of the texts may be NULL. */
void finding_builder_add(struct arena *arena, struct finding_builder *builder, struct finding part);
struct finding finding_builder_finish(struct arena *arena, const struct finding_builder *builder,
                                      enum check check, enum severity severity);

/* The controller's latest word on the Service is a failure. */
bool controller_is_failing(const struct controller_events *controller_events);

/* An edit to the Service, with what it takes or costs to bring `field` about. */
const char *fix_with_consequence(struct arena *arena, const char *edit, const struct field *field);

/* `differences` are all of one check. */
struct finding describe_differences(struct arena *arena, const struct evidence *evidence,
                                    struct differences differences);
struct finding describe_missing(struct arena *arena, const struct evidence *evidence);
struct finding describe_not_provisioned(struct arena *arena, const struct evidence *evidence);
struct finding describe_stuck_controller(struct arena *arena, const struct evidence *evidence);
struct finding describe_stuck_deletion(struct arena *arena, const struct evidence *evidence);

#endif
