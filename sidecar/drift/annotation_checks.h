/* The checks that are about what people wrote rather than the cloud's fields. */
#ifndef LBDRIFT_DRIFT_ANNOTATION_CHECKS_H
#define LBDRIFT_DRIFT_ANNOTATION_CHECKS_H

#include "drift/causes.h"

/* A verdict, and with VERDICT_DIFFERS its finding. */
struct outcome {
    enum verdict verdict;
    struct finding finding;
};

/* These take the verdicts on the load balancer's fields, and the differences behind them. */
struct outcome check_annotation_problems(struct arena *arena, const struct evidence *evidence,
                                         enum check check, const enum verdict verdicts[CHECK_COUNT],
                                         struct differences differences);
struct outcome check_lost_annotations(struct arena *arena, const struct evidence *evidence,
                                      enum verdict existence,
                                      const enum verdict verdicts[CHECK_COUNT],
                                      struct differences differences);
struct outcome check_policy(struct arena *arena, const struct evidence *evidence,
                            enum verdict existence, struct differences differences);

#endif
