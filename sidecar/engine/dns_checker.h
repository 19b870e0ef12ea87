/* Decides when each Service's host names are looked up, and keeps the verdicts. An evaluation only
 * takes what is here, so it never waits for a resolver. */
#ifndef LBDRIFT_ENGINE_DNS_CHECKER_H
#define LBDRIFT_ENGINE_DNS_CHECKER_H

#include "drift/dns_verdict.h"
#include "engine/engine.h"

struct dns_checker *dns_checker_new(struct engine *engine);
/* Accepts NULL. */
void dns_checker_free(struct dns_checker *checker);

/* Looks up the names that are due, unless a pass is under way. It needs a current inventory.
 * Returns whether it began a pass, after which `done` is called, if it is not NULL. With a
 * `dns_interval` in the settings, later passes follow by themselves. */
bool dns_checker_start(struct dns_checker *checker, loop_fn *done, void *user);

struct dns_result dns_checker_result(const struct dns_checker *checker, struct arena *arena,
                                     const struct service *service);

#endif
