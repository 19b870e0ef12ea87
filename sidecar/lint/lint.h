/* Finds mistakes in manifests before they are applied. It makes no calls. */
#ifndef LBDRIFT_LINT_LINT_H
#define LBDRIFT_LINT_LINT_H

#include "lint/findings.h"
#include "manifest/documents.h"

/* The result lives in `arena`, and borrows what the options point to. */
struct lint;
struct lint *lint_new(struct arena *arena, const struct lint_options *options);
/* A document_fn, whose `user` is the lint. */
void lint_add(void *user, const struct document *document);

/* The lists are in the order of the input. */
struct lint_result {
    struct lint_findings findings;
    struct lint_findings accepted; /* ignored, in the baseline, or overruled */
    struct lint_hints hints;
    struct strings errors; /* for the caller to fill in: the input that could not be read */
    unsigned objects, services, values_files;
    bool saw_terraform;
};

/* Call this once, after the last document. */
struct lint_result lint_finish(struct lint *lint);

#endif
