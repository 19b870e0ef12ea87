/* What drift/ needs of annotations beyond include/lbdrift/annotation.h. */
#ifndef LBDRIFT_MODEL_ANNOTATIONS_H
#define LBDRIFT_MODEL_ANNOTATIONS_H

#include "lbdrift/annotation.h"

/* The value that the author meant, if the controller would accept it; otherwise NULL. */
const char *annotation_good_value(struct arena *arena, const struct annotation *annotation);

/* Sets the annotation with which this controller is asked for a private address. */
struct fix controller_fix_internal(struct arena *arena, const struct controller *controller);

#endif
