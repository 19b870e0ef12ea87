/* Label selectors, as kubectl's -l takes them. lbdrift applies them itself instead of the server,
 * because finding lost annotations also needs the Services that are not selected. */
#ifndef LBDRIFT_KUBE_SELECTOR_H
#define LBDRIFT_KUBE_SELECTOR_H

#include "lbdrift/json.h"

struct selector;
struct selector *selector_parse(struct arena *arena, const char *text, struct error *err);
/* `labels` is an object's metadata.labels, or NULL. A NULL selector matches everything. */
bool selector_matches(const struct selector *selector, const cJSON *labels);

#endif
