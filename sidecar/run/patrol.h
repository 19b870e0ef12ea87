/* The leader's work: follow the Services, take stock, read what is due, and speak. */
#ifndef LBDRIFT_RUN_PATROL_H
#define LBDRIFT_RUN_PATROL_H

#include "run/complaint.h"
#include "run/orphanage.h"

struct patrol {
    struct sweep *sweep;
    struct voice voice;
    struct map subjects; /* by UID */
    struct orphanage orphanage;
    struct rota *rota;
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
struct patrol *patrol_start(struct sweep *sweep, bool (*may_speak)(void *user), void *user);
/* Accepts NULL. */
void patrol_free(struct patrol *patrol);

/* The cloud or the cluster cannot be read just now. */
bool patrol_is_blind(const struct patrol *patrol);
/* Whether the last inventory is newer than all else that is known of the Service. */
bool patrol_inventory_covers(const struct patrol *patrol, const struct subject *subject);

#endif
