#include "aws/observed/fields.h"

const char *aws_node_sources_field(struct arena *arena, const struct security_group *group)
{
    return arena_printf(arena, "through the nodes' group %s from", group->id);
}

const char *aws_port_scope(struct arena *arena, int port)
{
    return arena_printf(arena, "port %d", port);
}

const char *aws_forward_scope(struct arena *arena, int port, const struct forward *forward)
{
    return arena_printf(arena, "port %d, target group %s", port,
                        text_first(forward->group->name, forward->arn));
}

const char *aws_tag_field(struct arena *arena, const char *key)
{
    return arena_printf(arena, "tag %s", key);
}

const char *aws_listener_value(struct arena *arena, int port, const char *transport)
{
    return arena_printf(arena, "%d/%s", port, transport);
}

const char *aws_balancer_value(struct arena *arena, const struct balancer *balancer)
{
    return arena_printf(arena, "%s load balancer %s", balancer->classic ? "classic" : "network",
                        balancer->dns_name);
}

const char *aws_weights_value(struct arena *arena, const char *own, struct strings others)
{
    strings_sort(&others);
    return arena_printf(arena, "own %s, other %s", own, strings_join(arena, others, " and "));
}
