/* The annotations that ask each cloud for a private address. Manifests get copied between clouds,
 * and this is the one foreign annotation whose loss exposes a Service. */
#include "lbdrift/annotation.h"
#include "lbdrift/memory.h"

enum value_rule { IF_TRUE, IF_INTERNAL, UNLESS_FALSE };

static const struct {
    const char *key;
    enum value_rule rule;
} private_address_keys[] = {
    {"service.beta.kubernetes.io/aws-load-balancer-internal", UNLESS_FALSE},
    {"service.beta.kubernetes.io/aws-load-balancer-scheme", IF_INTERNAL},
    {"service.beta.kubernetes.io/azure-load-balancer-internal", IF_TRUE},
    {"networking.gke.io/load-balancer-type", IF_INTERNAL},
    {"cloud.google.com/load-balancer-type", IF_INTERNAL},
    {"service.beta.kubernetes.io/oci-load-balancer-internal", IF_TRUE},
    {"oci-network-load-balancer.oraclecloud.com/internal", IF_TRUE},
    {"service.beta.kubernetes.io/openstack-internal-load-balancer", IF_TRUE},
};

static bool value_is_private(struct arena *arena, enum value_rule rule, const char *value)
{
    const char *plain = plain_text(arena, value), *truth = plain_bool(arena, value);
    if (rule == IF_INTERNAL)
        return text_is_nocase(plain, "internal");
    return rule == IF_TRUE ? text_is(truth, "true") : *plain && !text_is(truth, "false");
}

bool asks_for_private_address(const char *key, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(private_address_keys); i++) {
        if (!text_is(key, private_address_keys[i].key))
            continue;
        if (!value)
            return true;
        struct arena *arena = arena_new();
        bool is_private = value_is_private(arena, private_address_keys[i].rule, value);
        arena_free(arena);
        return is_private;
    }
    return false;
}

bool asks_for_private_ingress(const char *key, const char *value)
{
    return text_is(key, "alb.ingress.kubernetes.io/scheme") &&
           (!value || text_is_nocase(value, "internal"));
}
