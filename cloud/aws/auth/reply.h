/* Parses the credentials that STS, instance metadata or a process returns. No error quotes the
 * input, which holds secrets. */
#ifndef LBDRIFT_AWS_AUTH_REPLY_H
#define LBDRIFT_AWS_AUTH_REPLY_H

#include "lbdrift/identity.h"

/* From a credential process, Pod Identity or instance metadata. */
bool aws_keys_from_json(struct arena *arena, const char *text, size_t length,
                        struct credential *credential, struct error *err);
/* From AssumeRoleWithWebIdentity. */
bool aws_keys_from_xml(struct arena *arena, const char *text, size_t length,
                       struct credential *credential, struct error *err);
/* The same for AssumeRole. */
bool aws_role_keys_from_xml(struct arena *arena, const char *text, size_t length,
                            struct credential *credential, struct error *err);

#endif
