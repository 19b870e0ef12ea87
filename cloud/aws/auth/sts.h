/* The signed calls to STS: whose the credentials are, and a role that is assumed with them. */
#ifndef LBDRIFT_AWS_AUTH_STS_H
#define LBDRIFT_AWS_AUTH_STS_H

#include "aws/api/client.h"

/* Sends GetCallerIdentity, which needs no permission. `api` must have an endpoint for STS. */
void aws_ask_account(const struct api *api, struct http_group *group, http_done_fn *done,
                     void *user);
/* The account in its reply; or NULL, with the reason in `err`. */
const char *aws_account_in_reply(struct arena *arena, const struct http_reply *reply,
                                 struct error *err);
/* NULL unless `arn` is an ARN with an account. Accepts NULL. */
const char *aws_account_in_arn(struct arena *arena, const char *arn);

/* The role's identity. `options` has the identity that assumes it, which must outlive the result.
 */
struct identity *aws_role_identity_new(struct loop *loop, const struct api *api,
                                       const char *role_arn, struct http_client_options options);

#endif
