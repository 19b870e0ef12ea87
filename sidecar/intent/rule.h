/* Which Services of a family each declared annotation was meant for, and whether it got there.
 * One rule for every operator and chart. Pure. */
#ifndef LBDRIFT_INTENT_RULE_H
#define LBDRIFT_INTENT_RULE_H

#include "lbdrift/cloud.h"
#include "manifest/source.h"
#include "manifest/watched.h"

/* The Services, of any type, that one source is behind. */
struct family {
    struct services members;
    struct services unseen; /* others, of which only the name and labels are known */
    bool open;              /* there may be others still */
};

enum fate { FATE_LOST, FATE_UNCLEAR, FATE_ARRIVED };

struct ruling {
    const struct service *service;
    const struct block *block;
    const struct entry *entry;
    struct watched watched;
    enum fate fate;
    bool partial; /* it is unclear only because a part of the family is out of sight */
};
struct rulings LIST_OF(struct ruling);

/* Only what is lost or partial, unless `all_fates`. The result points into the source and the
 * family. */
struct rulings rule_apply(struct arena *arena, const struct provider *provider,
                          const struct source *source, const struct family *family, bool all_fates);
/* One Service's part of that: in the order of the blocks, and in each with external-dns last. */
struct rulings rule_select(struct rulings rulings, const struct service *service);

/* False if the Service has all that could be meant for it, which takes no family to see. */
bool rule_may_find_loss(const struct source *source, const struct service *service);

#endif
