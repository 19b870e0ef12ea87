/* Reads the YAML and JSON documents in files, folders and standard input. */
#ifndef LBDRIFT_MANIFEST_DOCUMENTS_H
#define LBDRIFT_MANIFEST_DOCUMENTS_H

#include "lbdrift/json.h"
#include "lbdrift/text.h"

enum {
    DOCUMENTS_MAX_BYTES = 64 << 20, /* in one file */
    DOCUMENTS_MAX_FILES = 100000,   /* under one folder, manifests or not */
};

/* Borrowed until the callback returns. */
struct document {
    const cJSON *root;
    const char *file;     /* its path, or "standard input" */
    const char *template; /* from the "# Source:" line of `helm template`, or NULL */
    bool terraform;       /* it is the output of `terraform show -json` */
};

typedef void document_fn(void *user, const struct document *document);

/* Calls `each` for every document. A folder stands for its *.yaml, *.yml and *.json files at any
 * depth, sorted by name and without hidden ones. An error names the file and, for broken YAML, the
 * line. */
bool documents_each(struct strings paths, document_fn *each, void *user, struct error *err);

/* How to read a whole repository, in which not every file is a manifest. */
struct repository {
    struct strings excluded; /* globs, for a path or its last components */
    /* Is told of each file that cannot be read, after which the reading goes on. A harmless one was
     * found under a folder, and holds no Service and no watched key. */
    void (*broken)(void *user, const struct error *err, bool is_harmless);
};

/* As documents_each(), but of a chart only the templates are left out, and a value that is an
 * unquoted {{ template }} is read as text. */
void documents_each_in_repository(struct strings paths, const struct repository *repository,
                                  document_fn *each, void *user);

#endif
