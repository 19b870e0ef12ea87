/* Reads and checks certificates and keys up front, because a TLS error would not say which of them
 * is bad. */
#ifndef LBDRIFT_KUBE_PEM_H
#define LBDRIFT_KUBE_PEM_H

#include "lbdrift/arena.h"
#include "lbdrift/error.h"

/* PEM in a file or in memory. At most one of the two is set. */
struct pem_source {
    const char *file, *text;
};

bool pem_is_given(struct pem_source source);

/* These return the text, or NULL. An error starts with the kubeconfig's name for the source:
 * `field` and the path, or `field` and "-data". */
const char *pem_read_certificate(struct arena *arena, struct pem_source source, const char *field,
                                 struct error *err);
const char *pem_read_key(struct arena *arena, struct pem_source source, const char *field,
                         const char *certificate_pem, struct error *err);

#endif
