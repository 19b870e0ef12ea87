#include <string.h>

#include "lbdrift/cloud.h"

const char *cloud_hints_plugin_option(const struct cloud_hints *hints, const char *option)
{
    struct strings words = hints->exec_words;
    size_t length = strlen(option);

    for (unsigned i = 0; i < words.count; i++) {
        if (text_is(words.items[i], option) && i + 1 < words.count)
            return words.items[i + 1];
        if (text_starts(words.items[i], option) && words.items[i][length] == '=')
            return words.items[i] + length + 1;
    }
    return NULL;
}

const char *cloud_hints_other_cloud(struct arena *arena, const struct cloud_hints *hints,
                                    const char *own_scheme)
{
    /* Distributions and simulators whose Nodes can be anywhere. */
    static const char *const no_cloud[] = {"k3s", "rke2", "talos", "eks-hybrid", "kwok", NULL};
    const char *other = NULL;

    for (unsigned i = 0; i < hints->provider_ids.count; i++) {
        const char *id = text_lower(arena, hints->provider_ids.items[i]), *end = strstr(id, "://");
        const char *scheme = end ? arena_strndup(arena, id, (size_t)(end - id)) : NULL;

        if (text_starts(id, "ocid1."))
            scheme = "oci";
        if (!scheme || text_among(scheme, no_cloud))
            continue;
        if (text_is(scheme, own_scheme))
            return NULL;
        other = text_printable(arena, scheme, 30);
    }
    return other;
}
