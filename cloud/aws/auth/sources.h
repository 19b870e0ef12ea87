/* Which source of AWS credentials is configured. The first one wins even if it then fails, because
 * the next one would be a different identity. */
#ifndef LBDRIFT_AWS_AUTH_SOURCES_H
#define LBDRIFT_AWS_AUTH_SOURCES_H

#include "aws/auth/profile.h"

/* EKS hands a role to a Pod only when the Pod is made. */
#define AWS_RESTART_ADVICE                                                                         \
    "a Pod that is older than its Pod Identity association needs kubectl rollout restart"

enum aws_source_kind {
    AWS_FROM_ENVIRONMENT,
    AWS_FROM_PROFILE_KEYS,
    AWS_FROM_COMMAND,
    AWS_FROM_WEB_IDENTITY,
    AWS_FROM_CONTAINER,
    AWS_FROM_INSTANCE,
};

struct aws_source {
    enum aws_source_kind kind;
    const char *label; /* for errors */
    struct strings command;
    const char *url;
    const char *token_file, *token;
    const char *role_arn, *session_name;
};

/* `source` borrows from `profile` and the environment. */
bool aws_choose_source(struct arena *arena, const struct aws_profile *profile, const char *region,
                       struct aws_source *source, struct error *err);

/* Splits a credential_process line. It follows a shell's quotes and backslashes, and expands
 * nothing. */
bool aws_split_command(struct arena *arena, const char *line, struct strings *words,
                       struct error *err);

#endif
