/* Cuts the JSON of a Helm release down to what can lead to a block, before it is parsed. A tree
 * takes over ten times the memory of its text, and nearly all of a large release is of no use. */
#ifndef LBDRIFT_MANIFEST_RELEASE_FILTER_H
#define LBDRIFT_MANIFEST_RELEASE_FILTER_H

#include "lbdrift/error.h"
#include "lbdrift/text.h"

enum { RELEASE_MAX_KEPT_VALUES = 200000 };

/* Writes a JSON object with the `manifest`, the `namespace`, the parts of `config` on the way to a
 * watched key of any cloud, and of `chart.values` the switches and the keys that are meant for
 * annotations. List items keep their positions. `text` must end in a NUL. Fails with
 * ERROR_MALFORMED or ERROR_TOO_LARGE, and never quotes the text. */
bool release_filter(const char *text, size_t length, struct buffer *out, struct error *err);

#endif
