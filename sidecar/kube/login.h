/* The credential for the API server: a token, a client certificate, or what a plugin prints. */
#ifndef LBDRIFT_KUBE_LOGIN_H
#define LBDRIFT_KUBE_LOGIN_H

#include "kube/kubeconfig.h"
#include "lbdrift/identity.h"

/* Reads the files that `access` names. With none of them, and no token, the credential is empty. */
bool login_read_files(struct arena *arena, const struct access *access,
                      struct credential *credential, struct error *err);
/* Parses a plugin's standard output. Errors never quote it, because it holds secrets. */
bool login_read_plugin_output(struct arena *arena, const char *output,
                              struct credential *credential, struct error *err);

/* Borrows `access`. NULL if there is nothing to log in with. */
struct identity *login_identity(struct loop *loop, const struct access *access);

#endif
