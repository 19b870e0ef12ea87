/* The documents in the files, folders and standard input that a flag names. */
#ifndef LBDRIFT_MANIFEST_DOCUMENTS_H
#define LBDRIFT_MANIFEST_DOCUMENTS_H

#include "lbdrift/json.h"
#include "lbdrift/text.h"

enum {
    DOCUMENTS_MOST_BYTES = 64 << 20, /* of each file */
    DOCUMENTS_MOST_FILES = 100000,   /* of any name, under one folder */
};

/* Borrowed until the callback returns. */
struct document {
    const cJSON *root;
    const char *file;     /* its path, or "standard input" */
    const char *template; /* from the "# Source:" line of `helm template`, or NULL */
    bool terraform;       /* it is the output of `terraform show -json` */
};

typedef void document_fn(void *user, const struct document *document);

/* A folder gives its *.yaml, *.yml and *.json at any depth, in order, without hidden ones. An error
 * names the file and, for broken YAML, the line. */
bool documents_each(struct strings paths, document_fn *each, void *user, struct error *err);

#endif
