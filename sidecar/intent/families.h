/* The rule, applied once to each source's whole family and remembered until something changes.
 * All results are borrowed until then. */
#ifndef LBDRIFT_INTENT_FAMILIES_H
#define LBDRIFT_INTENT_FAMILIES_H

#include "intent/owner.h"
#include "manifest/helm_release.h"

/* Each gives the rulings on `service`. */
struct rulings rulings_of_owner(struct intent *intent, const struct step *step,
                                const struct service *service);
struct rulings rulings_of_revision(struct intent *intent, const struct revision *revision,
                                   const struct service *service);
/* For values of the release with this key that come without a manifest. */
struct rulings rulings_of_values(struct intent *intent, const struct source *values,
                                 const char *release_key, const struct service *service);

#endif
