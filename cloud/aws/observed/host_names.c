#include "aws/observed/host_names.h"

struct destination aws_destination(struct arena *arena, const struct balancer *balancer)
{
    struct destination destination = {
        .name = arena_strdup(arena, balancer->name),
        .exposure = balancer->internal ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC,
    };

    if (balancer->dns_name)
        strings_add(arena, &destination.addresses, arena_strdup(arena, balancer->dns_name));
    for (unsigned i = 0; i < balancer->addresses.count; i++) {
        struct pair address = balancer->addresses.items[i];

        if (text_is(address.key, ADDRESS_PRIVATE_IPV4) || text_is(address.key, ADDRESS_IPV6))
            strings_add(arena, &destination.addresses, arena_strdup(arena, address.value));
    }
    return destination;
}

/* NAME.REGION.elb.amazonaws.com, or for an NLB NAME.elb.REGION.amazonaws.com. */
bool aws_is_balancer_host(const char *host)
{
    return text_has(host, ".elb.") &&
           (text_ends(host, ".amazonaws.com") || text_ends(host, ".amazonaws.com.cn"));
}
