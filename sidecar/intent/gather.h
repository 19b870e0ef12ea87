/* Merges what each source says of one Service into what was declared for it. Pure. */
#ifndef LBDRIFT_INTENT_GATHER_H
#define LBDRIFT_INTENT_GATHER_H

#include "intent/rule.h"
#include "model/declared.h"

struct gathering {
    struct arena *arena;
    const struct service *service;
    struct declared declared; /* its policy is set before the first source is added */
    struct strings named;     /* the lost keys whose value is from a named block */
    bool all_fates;
};

/* Add the nearest source first. `rulings` are this Service's. */
void gather_add(struct gathering *gathering, const struct source *source, struct rulings rulings,
                double changed_at);

#endif
