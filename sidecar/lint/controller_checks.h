/* Finds what a cloud's controllers would reject, misread or ignore in a Service's manifest. */
#ifndef LBDRIFT_LINT_CONTROLLER_CHECKS_H
#define LBDRIFT_LINT_CONTROLLER_CHECKS_H

#include <stdint.h>

#include "lint/evaluation.h"

#define NAME_THE_CONTROLLER "set spec.loadBalancerClass, or give lint --controller"

/* A set of controllers, of any cloud. */
typedef uint16_t controller_set;
controller_set controllers_of(const struct provider *provider);
/* The set must not be empty. */
const struct controller *first_controller(controller_set set);

/* What the load balancer will be under each controller that may get the Service. It is all that is
 * kept for the checks that need other objects. */
struct forecast {
    controller_set possible; /* empty if the Service asks for no load balancer that lint knows */
    controller_set public, internal, private_by_default, classic, network;
    bool asks_for_exposure;
    enum severity at_stake; /* if the Service lost all its annotations */
    int request_line;
    const char *request; /* `KEY: "VALUE"` of the annotation about its exposure, or NULL */
    struct pair unique;  /* an annotation whose value no other Service may have, or zero */
    int unique_line;
};

/* Returns the Service as this cloud sees it, or NULL. It borrows from `json`. */
struct service *lint_parse_service(const struct lint_context *context, const cJSON *json,
                                   const struct provider *provider);
/* The controller that gets the Service, unless a webhook that lint was not told of interferes. NULL
 * if none does. `is_certain` says whether that is ruled out. */
const struct controller *likely_controller(const struct lint_options *options,
                                           const struct subject *subject, bool *is_certain);

struct forecast controller_checks_run(const struct lint_context *lint, const cJSON *json);

#endif
