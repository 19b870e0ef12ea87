/* What drift/ needs of wishes beyond the contract. */
#ifndef LBDRIFT_MODEL_ANNOTATIONS_H
#define LBDRIFT_MODEL_ANNOTATIONS_H

#include "lbdrift/annotation.h"

/* Its plain sense if the controller would accept that, or else NULL. */
const char *annotation_good_value(struct arena *arena, const struct annotation *annotation);

#endif
