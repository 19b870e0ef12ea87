/* What --manifests declares, by the Service or the Helm release that it is for. */
#ifndef LBDRIFT_INTENT_MANIFESTS_H
#define LBDRIFT_INTENT_MANIFESTS_H

#include "intent/intent.h"
#include "manifest/documents.h"
#include "manifest/source.h"

/* The one that was read last comes first. */
struct manifest {
    struct source source;
    const struct manifest *next;
};

struct manifests *manifests_new(void);
/* A document_fn. It keeps every cloud's keys, as the cloud may not be known yet. */
void manifests_add(void *manifests, const struct document *document);

/* `key` is "namespace/name", or "/name" for a manifest without a namespace. These take NULL. */
const struct manifest *manifests_of_service(const struct manifests *manifests, const char *key);
const struct manifest *manifests_of_release(const struct manifests *manifests, const char *key);

#endif
