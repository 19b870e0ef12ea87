/* AWS credentials, from the first source that is configured. */
#ifndef LBDRIFT_AWS_AUTH_CREDENTIALS_H
#define LBDRIFT_AWS_AUTH_CREDENTIALS_H

#include "lbdrift/cloud.h"

/* Reads files and the environment, and calls nobody until a request needs the identity. Copies what
 * it needs. NULL, with the setting named in `err`, if one is wrong. */
struct identity *aws_identity_new(struct loop *loop, const struct cloud_hints *hints,
                                  const char *region, struct error *err);

#endif
