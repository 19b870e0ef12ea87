/* Loads --manifests. Each source picks what it wants from the documents, and keeps it here. */
#ifndef LBDRIFT_INTENT_MANIFEST_STORE_H
#define LBDRIFT_INTENT_MANIFEST_STORE_H

#include "intent/intent.h"
#include "intent/source.h"
#include "manifest/blocks.h"
#include "manifest/documents.h"

/* What one object or Terraform resource declares. */
struct stored_manifest {
    struct block_set set;
    const void *user;                   /* the source's own; static or in manifests_arena() */
    const struct stored_manifest *next; /* the one that was stored before it under the same key */
};

struct manifests *manifests_new(void);
/* A document_fn, which offers the document's content to every source. */
void manifests_add(void *manifests, const struct document *document);

/* Returns the arena for all that is stored. */
struct arena *manifests_arena(struct manifests *manifests);
/* `namespace` is NULL for a manifest that names none. */
void manifests_store(struct manifests *manifests, const struct intent_source *source,
                     const char *namespace, const char *name, struct stored_manifest manifest);
/* Logs a warning, unless one has been logged for these manifests. */
void manifests_warn_once(struct manifests *manifests, const char *file, const char *text);
/* Returns what the source last stored under this namespaced_name(), or NULL. Accepts NULL for
 * `manifests`. */
const struct stored_manifest *manifests_find(const struct manifests *manifests,
                                             const struct intent_source *source, const char *key);

#endif
