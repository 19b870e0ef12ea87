/* The table of the sources of intent. */
#include "intent/source.h"

#include <limits.h>

#include "lbdrift/memory.h"

extern const struct intent_source manifests_source, owner_source, last_applied_source,
    argocd_source, flux_source, helm_source, sibling_request_source;

/* The help lists them in this order. If two report the same key, the earlier one words the finding,
 * but see `is_service_manifest` and collector_add(). */
const struct intent_source *const intent_sources[] = {
    &manifests_source, &owner_source, &last_applied_source,    &argocd_source,
    &flux_source,      &helm_source,  &sibling_request_source, NULL,
};
_Static_assert(COUNT_OF(intent_sources) <= sizeof(unsigned) * CHAR_BIT, "each source needs a bit");

unsigned intent_source_bit(const char *name)
{
    for (unsigned i = 0; name && intent_sources[i]; i++)
        if (text_is(intent_sources[i]->name, name))
            return 1U << i;
    return 0;
}
