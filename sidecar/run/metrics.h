/* Prometheus' text format. Each scrape renders the current state, so no series goes stale. */
#ifndef LBDRIFT_RUN_METRICS_H
#define LBDRIFT_RUN_METRICS_H

#include "run/monitor.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct metrics_source {
    const struct call_stats *cloud_calls, *kube_calls;
    const struct monitor *monitor; /* NULL on a standby, and until the cloud has been opened */
    size_t events_backlog;
    bool leading;
    double details_interval;
    double started_at; /* wall time */
    struct instant now;
};

void metrics_render(struct buffer *out, const struct metrics_source *source);

#endif
