/* The alerts for orphans, pending or firing. Times are steady. */
#ifndef LBDRIFT_RUN_ORPHANS_H
#define LBDRIFT_RUN_ORPHANS_H

#include "run/events.h"

struct orphan_alert {
    struct orphan orphan;
    const char *event_name;
    double first_seen_at, written_at;
    bool firing;
};

/* All zero is empty. */
struct orphan_alerts {
    struct arena *arena;
    struct orphan_alert_list LIST_OF(struct orphan_alert) alerts;
    struct strings
        accepted_namespaces; /* one for each orphan in the baseline; "" if it names none */
    bool has_full_list;      /* until then, restored alerts have only their Event's name and time */
};

/* Adds an alert that was firing in an earlier process. It stays if the first list has its orphan.
 */
void orphans_restore(struct orphan_alerts *orphans, const char *event_name, double written_at);
/* Takes all the orphans of one inventory. An alert fires when an inventory that began after the
 * grace period still has its orphan. One that began earlier may show what has since been deleted.
 */
void orphans_update(struct orphan_alerts *orphans, struct orphans found, double began_at,
                    const struct notifier *notifier, struct instant now);
/* Writes the Events of firing alerts again, if they are due, so that they do not expire. */
void orphans_heartbeat(struct orphan_alerts *orphans, const struct notifier *notifier,
                       struct instant now);
/* When an inventory could next make an alert fire; infinity if none is pending. */
double orphans_due_at(const struct orphan_alerts *orphans, double grace);
void orphans_free(struct orphan_alerts *orphans);

#endif
