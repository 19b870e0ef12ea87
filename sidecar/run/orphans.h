/* The orphans that `run` suspects or has confirmed. All zero is empty. Times are steady. */
#ifndef LBDRIFT_RUN_ORPHANS_H
#define LBDRIFT_RUN_ORPHANS_H

#include "run/service_state.h"

struct known_orphan {
    struct orphan orphan;
    const char *event_name;
    double first_seen_at, written_at;
    bool confirmed;
};

struct orphanage {
    struct arena *arena;
    struct known_orphans LIST_OF(struct known_orphan) known;
    bool judged; /* it has seen a complete list */
};

/* Takes over an orphan that an earlier process reported, if the first inventory still has it. */
void orphanage_adopt(struct orphanage *orphanage, const char *event_name, double written_at);
/* Takes all orphans of one inventory. One is confirmed by a later inventory, past its grace. */
void orphanage_absorb(struct orphanage *orphanage, struct orphans orphans,
                      const struct service_store *service_store, const struct voice *voice);
void orphanage_keep_events_alive(struct orphanage *orphanage,
                                 const struct service_store *service_store,
                                 const struct voice *voice);
/* When an inventory could next confirm one; infinity for never. */
double orphanage_due_at(const struct orphanage *orphanage, double grace);
void orphanage_free(struct orphanage *orphanage);

#endif
