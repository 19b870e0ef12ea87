/* What a Service's load balancer should be like. Pure. */
#ifndef LBDRIFT_AWS_EXPECTED_H
#define LBDRIFT_AWS_EXPECTED_H

#include "site.h"

/* `site` is NULL if no load balancer is at hand. It settles only what the request leaves open, such
 * as the id behind a Name tag, and lets causes and fixes name the resources. */
void aws_expect(struct arena *arena, const struct settings *settings,
                struct annotations *annotations, const struct site *site, struct lb *want);
bool aws_expects_classic(const struct annotations *annotations);

#endif
