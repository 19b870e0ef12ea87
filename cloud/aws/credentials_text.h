/* The forms in which AWS credentials come. No error quotes its input. */
#ifndef LBDRIFT_AWS_CREDENTIALS_TEXT_H
#define LBDRIFT_AWS_CREDENTIALS_TEXT_H

#include "lbdrift/identity.h"

/* From a credential process, Pod Identity or instance metadata. */
bool aws_keys_from_json(struct arena *arena, const char *text, size_t length,
                        struct credential *credential, struct error *err);
/* From AssumeRoleWithWebIdentity. */
bool aws_keys_from_xml(struct arena *arena, const char *text, size_t length,
                       struct credential *credential, struct error *err);

/* A credential_process line, with a shell's quotes and backslashes, and no expansion. */
bool aws_split_command(struct arena *arena, const char *line, struct strings *words,
                       struct error *err);

#endif
