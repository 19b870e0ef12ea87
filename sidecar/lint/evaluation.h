/* What one controller would make of a Service, and how much each mistake in it costs. Pure. */
#ifndef LBDRIFT_LINT_EVALUATION_H
#define LBDRIFT_LINT_EVALUATION_H

#include "lint/findings.h"

/* Declares `cloud`, and walks the clouds that the options allow. */
#define EACH_PROVIDER(cloud, options)                                                              \
    for (const struct provider *const *each_ = providers, *cloud; ((cloud) = *each_); each_++)     \
        if (!(options)->provider || (options)->provider == (cloud))

/* Whether a key or value is filled in later: ${VAR}, $VAR, {{ }} and the like. */
bool is_placeholder(const char *text);
/* Whether it takes a Service that asks for nothing. Only such a controller is known to make a load
 * balancer public unless it is told otherwise. */
bool controller_is_default(const struct provider *provider, const struct controller *controller);

struct subject {
    const struct provider *provider;
    const struct service *service;
    struct lost_annotations lost;
};

struct evaluation {
    const struct provider *provider;
    struct annotations *annotations;
    struct lb want;
    struct findings as_written; /* what is wrong whatever else the Service has */
    struct findings findings; /* all of them; the `source` of each is a key as written, or a path */

    /* What the load balancer will be. It is unknown, or NULL, if a placeholder or the controller's
     * flags decide. */
    enum exposure exposure;
    const char *type;
    bool is_private_by_default;       /* nothing that the controller reads decides its exposure */
    const struct annotation *request; /* the annotation about its exposure, or NULL */
    bool is_exposed; /* `request` is for a private address, and the load balancer is public */
};

struct evaluation evaluate(struct arena *arena, const struct subject *subject,
                           const struct controller *controller);
/* The same for a Service that has only this annotation. */
struct evaluation evaluate_alone(struct arena *arena, const struct provider *provider,
                                 const struct controller *controller, struct pair annotation);
/* The severity of the consequence, if the controller does not get this key as it is meant. */
enum severity severity_of_key(const struct evaluation *evaluation, const char *written_key);
/* The same for an annotation that is on no Service, so that the rest of the Service is unknown. */
enum severity severity_of_stray(struct arena *arena, const struct lint_options *options,
                                struct pair annotation);
/* Adds to `edit`, which makes the key take effect, what that may do to a load balancer that exists.
 */
struct fix fix_for_key(struct arena *arena, const struct evaluation *evaluation,
                       const char *written_key, struct fix edit);
/* The same for an annotation that is on no Service. */
struct fix fix_for_stray(struct arena *arena, const struct lint_options *options,
                         struct pair annotation, struct fix edit);
/* The finding for an evaluation that `is_exposed`. */
struct finding exposure_finding(struct arena *arena, const struct evaluation *evaluation);

#endif
