/* Prometheus' text format. A scrape renders what is believed now, so nothing leaves a stale series.
 */
#ifndef LBDRIFT_RUN_METRICS_H
#define LBDRIFT_RUN_METRICS_H

#include "run/monitor.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct metrics_source {
    const struct runtime *runtime;
    const struct monitor *monitor; /* NULL on a standby, and until the cloud has been opened */
    bool leading;
    double started_at;
};

void metrics_render(struct buffer *out, const struct metrics_source *source);

#endif
