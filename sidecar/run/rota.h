/* Which Services are read next. A few that have just changed go first and alone; many share their
 * calls; the paced pass over all the others takes what is left of the quota. */
#ifndef LBDRIFT_RUN_ROTA_H
#define LBDRIFT_RUN_ROTA_H

#include "run/patrol.h"

struct rota;
struct rota *rota_new(struct patrol *patrol);
/* Something may have become due. */
void rota_wake(struct rota *rota);
void rota_free(struct rota *rota);

#endif
