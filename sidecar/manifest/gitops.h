/* Finds the annotations that an object of Argo CD or Flux declares inline: in Helm values and
 * parameters, in patches, and in common annotations. Values may hold passwords, so only watched
 * keys and their paths are kept. */
#ifndef LBDRIFT_MANIFEST_GITOPS_H
#define LBDRIFT_MANIFEST_GITOPS_H

#include "manifest/patches.h"

enum gitops_kind {
    GITOPS_NONE,
    GITOPS_APPLICATION,
    GITOPS_APPLICATION_SET,
    GITOPS_HELM_RELEASE,
    GITOPS_KUSTOMIZATION,
};

/* One source of an Application, or the whole spec of a Flux object. Each entry of its blocks has
 * the `field` and the `line` in which it was written. */
struct gitops_source {
    const char *path;         /* "spec.sources[1]" */
    const char *values_field; /* where its inline values are or would go; NULL if it has no chart */
    const char *chart;        /* the chart's name, or that of its folder; NULL if unknown */
    const char *release;      /* the release's name, if it is stated */
    const char *git_path;     /* the folder that it renders, or NULL */
    bool hides_values;        /* the chart also gets values that are not inline */

    /* What Helm gets inline: parameters have replaced the values that they override. A block's path
     * starts at the top of the values. */
    struct block_set values;
    struct block_set voided; /* the same for a `values` string that a `valuesObject` replaces */
    struct patches patches;
    struct block_set common; /* annotations for every object */
};
struct gitops_sources LIST_OF(struct gitops_source);

enum gitops_kind gitops_kind_of(const cJSON *object);

/* Returns the sources in the object's spec, or in an ApplicationSet's template. It leaves out those
 * that render nothing. Of `scan`, only `catalogue`, `source_ranges` and `unknown_keys` count. */
struct gitops_sources gitops_scan(struct arena *arena, const cJSON *object,
                                  const struct scan_options *scan);
/* The same for any map with an Application's `source` or `sources`, such as those in its status. */
struct gitops_sources gitops_scan_argocd(struct arena *arena, const cJSON *holder, const char *path,
                                         const struct scan_options *scan);

#endif
