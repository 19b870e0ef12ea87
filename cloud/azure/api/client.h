/* Sends requests to Azure Resource Manager (ARM), follows pages, and classifies errors. */
#ifndef LBDRIFT_AZURE_API_CLIENT_H
#define LBDRIFT_AZURE_API_CLIENT_H

#include "azure/api/resource_set.h"
#include "lbdrift/http.h"

enum { ARM_MOST_PAGES = 1000 };

/* The calls of one job. It must live as long as `resources`. Freeing `group` cancels them. */
struct arm_reader {
    struct http_client *client;
    const char *endpoint;
    struct http_group *group;
    struct resource_set *resources;
    loop_fn *on_idle; /* called from the loop whenever the last pending lookup has ended */
    void *user;
    unsigned pending;
    /* A subnet's NSG takes the same permission as the cluster's, but in a group where it is
     * optional. Its denial must not look like that of the cluster's. */
    bool nsgs_are_optional;
};

/* Starts reading a resource or a list, unless the resource set already has a lookup of it. */
void arm_look_up(struct arm_reader *reader, struct resource_id id);

/* Starts each failed lookup again, at the page that it had reached. */
void arm_resume(struct arm_reader *reader);
/* How many pages the lists that ended in throttling had read by then. */
unsigned arm_throttled_pages(const struct resource_set *resources);

/* The HTTP client's `classify`: adds Azure's error code and message to an error. */
void arm_classify(const char *operation, struct http_reply *reply);

#endif
