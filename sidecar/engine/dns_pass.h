/* Looks up the host names of some Services, and judges them together. It takes their load balancers
 * from the inventory, so it makes no call to the cloud, and no batch waits for it. */
#ifndef LBDRIFT_ENGINE_DNS_PASS_H
#define LBDRIFT_ENGINE_DNS_PASS_H

#include "engine/dns_history.h"
#include "engine/engine.h"

struct dns_pass;
/* `histories` maps UIDs to `struct dns_history`, and must not change while the pass exists. */
struct dns_pass *dns_pass_new(struct engine *engine, const struct map *histories);
/* Cancels the pass if it is under way. Accepts NULL. */
void dns_pass_free(struct dns_pass *pass);

/* Returns false if the Service's names cannot be judged at the moment, or are ignored. */
bool dns_pass_add(struct dns_pass *pass, const struct service *service,
                  struct dns_history *history);

struct dns_pass_listener {
    /* For the name at `index` in the history. The verdict is borrowed. */
    void (*judged)(void *user, struct dns_history *history, unsigned index,
                   const struct dns_verdict *verdict);
    loop_fn *done; /* after the last verdict, from the loop; it may free the pass */
    void *user;
};
void dns_pass_start(struct dns_pass *pass, double time_limit, struct dns_pass_listener listener);

#endif
