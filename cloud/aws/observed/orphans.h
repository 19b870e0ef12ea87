/* Finds this cluster's load balancers that no Service owns. It does no I/O. */
#ifndef LBDRIFT_AWS_OBSERVED_ORPHANS_H
#define LBDRIFT_AWS_OBSERVED_ORPHANS_H

#include "aws/observed/cluster.h"

bool aws_find_orphans(struct arena *arena, const struct settings *settings,
                      const struct cluster *cluster, const struct inventory *inventory,
                      struct services services, struct orphans *orphans, struct error *err);

#endif
