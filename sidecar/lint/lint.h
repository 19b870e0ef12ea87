/* Finds mistakes in manifests before they are applied. It makes no calls. */
#ifndef LBDRIFT_LINT_LINT_H
#define LBDRIFT_LINT_LINT_H

#include "lbdrift/cloud.h"
#include "manifest/documents.h"
#include "model/policy.h"

/* An object in a manifest. */
struct lint_object {
    const char *file, *template;         /* `template` may be NULL */
    const char *kind, *namespace, *name; /* the namespace may be NULL */
    struct pairs policy;                 /* its lbdrift/ annotations */
    unsigned order;
};

struct lint_finding {
    const struct lint_object *object;
    int line;
    struct finding finding; /* its source is the annotation's key, or a field's path */
    /* It is dropped if a Service has the key too, because some charts put the same annotations on
     * every object. */
    bool harmless_if_on_service;
};
struct lint_findings LIST_OF(struct lint_finding);

struct lint_options {
    /* NULL stands for each cloud whose keys the manifests use */
    const struct provider *provider;
    const struct policy_flags *policy;
    const char *default_namespace;
};

/* The result lives in `arena`, and borrows what the options point to. */
struct lint;
struct lint *lint_new(struct arena *arena, const struct lint_options *options);
/* A document_fn, whose `user` is the lint. */
void lint_add(void *user, const struct document *document);

struct lint_result {
    struct lint_findings findings; /* in the order of the input, without what is ignored */
    unsigned objects, services;
    bool saw_terraform;
};

/* Call this once, after the last document. */
struct lint_result lint_finish(struct lint *lint);

#endif
