/* Parses a Service's JSON into the compact record, and copies and compares such records. */
#ifndef LBDRIFT_KUBE_SERVICE_RECORD_H
#define LBDRIFT_KUBE_SERVICE_RECORD_H

#include "lbdrift/annotation.h"
#include "lbdrift/json.h"

/* Which annotations and labels are kept, beside those of lbdrift and external-dns. */
struct kept_keys {
    const struct catalogue *catalogue;
    bool (*is_for_intent)(const char *key, bool is_label); /* optional */
};

/* Parses a Service of the API server. It also reads a manifest, where the server has filled in
 * nothing: the usual defaults apply, and an unquoted boolean or number stands for its text. The
 * record borrows from `json`. NULL if there is no name. */
struct service *service_parse(struct arena *arena, const cJSON *json, struct kept_keys kept);

/* A deep copy. */
struct service *service_copy(struct arena *arena, const struct service *service);

/* A deep copy that takes as little memory as it can, to keep until service_release(). */
const struct service *service_keep(const struct service *service);
/* Accepts NULL. */
void service_release(const struct service *service);

/* Compares every field except `changed_at`. */
bool service_equal(const struct service *a, const struct service *b);

#endif
