/* How each cloud is asked for a private address. Manifests move between clouds, and this is the one
 * request of another cloud that matters. */
#include "lbdrift/annotation.h"
#include "lbdrift/memory.h"

enum asking { BY_TRUE, BY_INTERNAL, BY_ALL_BUT_FALSE };

static const struct {
    const char *key;
    enum asking how;
} requests[] = {
    {"service.beta.kubernetes.io/aws-load-balancer-internal", BY_ALL_BUT_FALSE},
    {"service.beta.kubernetes.io/aws-load-balancer-scheme", BY_INTERNAL},
    {"service.beta.kubernetes.io/azure-load-balancer-internal", BY_TRUE},
    {"networking.gke.io/load-balancer-type", BY_INTERNAL},
    {"cloud.google.com/load-balancer-type", BY_INTERNAL},
    {"service.beta.kubernetes.io/oci-load-balancer-internal", BY_TRUE},
    {"oci-network-load-balancer.oraclecloud.com/internal", BY_TRUE},
    {"service.beta.kubernetes.io/openstack-internal-load-balancer", BY_TRUE},
};

static bool value_asks(struct arena *arena, enum asking how, const char *value)
{
    const char *plain = plain_text(arena, value), *truth = plain_bool(arena, value);
    if (how == BY_INTERNAL)
        return text_is_nocase(plain, "internal");
    return how == BY_TRUE ? text_is(truth, "true") : *plain && !text_is(truth, "false");
}

bool asks_for_private_address(const char *key, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        if (!text_is(key, requests[i].key))
            continue;
        if (!value)
            return true;
        struct arena *arena = arena_new();
        bool asks = value_asks(arena, requests[i].how, value);
        arena_free(arena);
        return asks;
    }
    return false;
}
