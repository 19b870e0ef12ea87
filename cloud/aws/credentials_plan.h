/* Which source of AWS credentials is configured. The first wins even if it then fails, for the next
 * would be another identity. */
#ifndef LBDRIFT_AWS_CREDENTIALS_PLAN_H
#define LBDRIFT_AWS_CREDENTIALS_PLAN_H

#include "profile.h"

enum aws_source {
    AWS_FROM_ENVIRONMENT,
    AWS_FROM_PROFILE_KEYS,
    AWS_FROM_COMMAND,
    AWS_FROM_WEB_IDENTITY,
    AWS_FROM_CONTAINER,
    AWS_FROM_INSTANCE,
};

struct aws_plan {
    enum aws_source source;
    const char *label; /* for errors */
    struct strings command;
    const char *url;
    const char *token_file, *token;
    const char *role_arn, *session_name;
};

/* The plan borrows from `profile` and the environment. */
bool aws_plan_credentials(struct arena *arena, const struct aws_profile *profile,
                          const char *region, struct aws_plan *plan, struct error *err);

#endif
