/* The leader's work: follow the Services, take stock, read what is due, and speak. */
#ifndef LBDRIFT_RUN_MONITOR_H
#define LBDRIFT_RUN_MONITOR_H

#include "run/log_limiter.h"
#include "run/orphans.h"

struct monitor {
    struct engine *engine;
    struct voice voice;
    struct map subjects; /* by UID */
    struct orphanage orphanage;
    struct scheduler *scheduler;
    struct adoption *adoption; /* until the Events are listed, and stock has been taken */
    bool has_listed, has_own_events;
    unsigned versions;

    struct timer *stock_timer, *glance_timer, *heartbeat_timer;
    bool taking_stock;
    unsigned stock;          /* counts stocktakings */
    unsigned stock_failures; /* in a row */
    double stock_began_at;
    double stock_succeeded_at, stock_took; /* wall time, or 0; seconds */
    struct complaint cluster_trouble, cloud_trouble, read_trouble, orphan_trouble;
    struct denials denials;
};

/* Takes over the opened sweep. No Event is sent while `may_speak` says no. */
struct monitor *monitor_start(struct engine *engine, bool (*may_speak)(void *user), void *user);
/* Accepts NULL. */
void monitor_free(struct monitor *monitor);

/* The cloud or the cluster cannot be read just now. */
bool monitor_is_blind(const struct monitor *monitor);
/* Whether the last inventory is newer than all else that is known of the Service. */
bool monitor_inventory_covers(const struct monitor *monitor, const struct subject *subject);

#endif
