/* Reading from Resource Manager into a view. */
#ifndef LBDRIFT_AZURE_API_CLIENT_H
#define LBDRIFT_AZURE_API_CLIENT_H

#include "azure/api/resource_set.h"
#include "lbdrift/http.h"

enum { ARM_MOST_PAGES = 1000 };

/* The calls of one job. It lives as long as the view, and ends with the group. */
struct arm_reader {
    struct http_client *client;
    const char *endpoint;
    struct http_group *group;
    struct resource_set *resources;
    loop_fn *on_idle; /* called from the loop whenever the last pending lookup has ended */
    void *user;
    unsigned pending;
};

/* Starts a lookup, unless the view has one of this target. */
void arm_look_up(struct arm_reader *reader, struct resource_id id);

/* For the client: adds what Azure says to an error. */
void arm_classify(const char *operation, struct http_reply *reply);

#endif
