/* Parses the API server's replies. Each `fieldsV1` in managedFields is emptied before cJSON sees
 * it, because those make up half of an object's bytes and most of its JSON nodes. */
#ifndef LBDRIFT_KUBE_REPLY_H
#define LBDRIFT_KUBE_REPLY_H

#include "lbdrift/http.h"
#include "lbdrift/json.h"

/* One JSON object, which the caller deletes; else NULL and ERROR_MALFORMED. */
cJSON *reply_object(const char *text, size_t length, struct error *err);

/* Parses one page of a list an item at a time, and lends each to `each`. Returns the list's
 * `metadata`, which the caller deletes; or NULL and ERROR_MALFORMED, perhaps after some items. */
cJSON *reply_page(const char *text, size_t length, void (*each)(void *user, const cJSON *item),
                  void *user, struct error *err);

/* Refines an error from the Status in the reply. A namespace that is being deleted counts as not
 * found. */
http_classify_fn reply_classify;

#endif
