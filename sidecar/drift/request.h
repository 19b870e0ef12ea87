/* What drift/ needs of wishes beyond the contract. */
#ifndef LBDRIFT_DRIFT_REQUEST_H
#define LBDRIFT_DRIFT_REQUEST_H

#include "lbdrift/annotation.h"

/* Its plain sense if the controller would accept that, or else NULL. */
const char *wish_good_value(struct arena *arena, const struct wish *wish);

#endif
