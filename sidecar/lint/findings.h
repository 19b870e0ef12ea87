/* What lint's checks share: the options, the object at hand, and what has been found. */
#ifndef LBDRIFT_LINT_FINDINGS_H
#define LBDRIFT_LINT_FINDINGS_H

#include "lbdrift/cloud.h"
#include "lbdrift/map.h"
#include "manifest/helm_values.h"
#include "model/baseline.h"
#include "model/policy.h"

#define LINT_VALUES_KIND "Values"

struct lint_options {
    /* NULL stands for each cloud whose keys an object has */
    const struct provider *provider;
    const struct policy_flags *policy;
    const char *default_namespace;
    const struct controller *controller; /* takes a Service with no class; NULL if unknown */
    const struct baseline *baseline;
    const struct helm_values *values; /* those that rendered the input, or NULL */
};

/* An object in a manifest. A document with no kind is a LINT_VALUES_KIND, named after its file. */
struct lint_object {
    const char *file, *template;         /* `template` may be NULL */
    const char *kind, *namespace, *name; /* the namespace may be NULL */
    struct pairs policy;                 /* its lbdrift/ annotations */
    unsigned order;
    int line;
};

struct lint_finding {
    const struct lint_object *object;
    const char *file; /* the object's, or a values file */
    int line;
    struct finding finding;      /* its source is the annotation's key, or a field's path */
    enum accepted_reason reason; /* if it is accepted */

    /* These wait for the last document. */

    /* It is dropped if a Service has the key too, because some charts put the same annotations on
     * every object. */
    bool harmless_if_on_service;
    const char *gateway_class; /* if set, it holds only if that class is Envoy Gateway's */
};
struct lint_findings LIST_OF(struct lint_finding);

struct lint_hint {
    const struct lint_object *object;
    int line;
    const char *text;
};
struct lint_hints LIST_OF(struct lint_hint);

/* All that outlives a document. Texts are interned, as many objects have the same mistake. */
struct lint_store {
    struct arena *arena;
    struct lint_options options;
    struct map texts;
    struct map namespaces;   /* struct lint_object, by name */
    struct map service_keys; /* the Services' watched keys, as "NAMESPACE KEY" and as "KEY" */
    struct lint_findings findings, accepted;
    struct lint_hints hints;
};

struct lint_context {
    struct lint_store *store;
    const struct lint_object *object;
    struct arena *scratch;
};

const char *lint_keep(struct lint_store *store, const char *text);
const char *lint_namespace(const struct lint_store *store, const struct lint_object *object);
/* "Service shop/web" */
const char *lint_object_name(struct arena *arena, const struct lint_object *object);
/* What the flags, the object and its Namespace expect and ignore. */
struct policy lint_policy(const struct lint_context *context);

/* These copy the texts. A line of 0 stands for the object's. The result moves with the next call.
 */
struct lint_finding *lint_add_finding(const struct lint_context *context, int line,
                                      struct finding finding);
void lint_add_hint(const struct lint_context *context, int line, const char *text);

/* Moves what is ignored or in the baseline to `accepted`, and sorts the lists. */
void lint_store_settle(struct lint_store *store);

#endif
