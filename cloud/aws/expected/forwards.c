/* The target groups behind a listener of the AWS Load Balancer Controller, and their weights. */
#include <string.h>

#include "aws/expected/builder.h"

/* The start of the target group's resource tag. The port's number follows. */
static const char *tag_prefix(const struct builder *builder, const struct action_target *target)
{
    return arena_printf(
        builder->arena,
        "%s:", namespaced_name(builder->arena, builder->service->namespace, target->service));
}

static bool is_target(const struct builder *builder, const struct action *action,
                      const struct action_target *target, const struct forward *forward)
{
    const char *prefix = target->arn ? NULL : tag_prefix(builder, target);
    long number;

    if (!prefix)
        return text_is(forward->arn, target->arn);
    if (strings_have(action->arns, forward->arn) ||
        !text_starts(forward->group->resource_tag, prefix))
        return false;
    /* Only the other Service knows the number behind a port's name. */
    return !text_to_long(target->port, &number) ||
           text_is(forward->group->resource_tag + strlen(prefix), target->port);
}

/* Returns false if the listener lacks the target group. */
static bool want_weighted(struct builder *builder, const struct port *port,
                          struct requested requested, const struct action *action,
                          const struct action_target *target)
{
    const struct forward *found = NULL;
    long number;

    for (unsigned i = 0; i < port->listener->forwards.count; i++) {
        const struct forward *forward = &port->listener->forwards.items[i];

        if (!forward->group || !is_target(builder, action, target, forward))
            continue;
        if (found || forward->group == port->group)
            return true;
        found = forward;
    }
    if (!found)
        return false;

    struct port other = *port;

    other.scope = aws_forward_scope(builder->arena, port->number, found);
    other.group = found->group;
    aws_want(builder, CHECK_LISTENERS, &other, FIELD_WEIGHT,
             aws_requested_as(requested, target->weight), NULL);
    if (!target->arn && text_is(found->group->protocol, "TLS") &&
        text_is(port->group->protocol, "TCP"))
        lb_add_hint(builder->arena, builder->want,
                    arena_printf(builder->arena,
                                 "on %s, %s gets TLS from the NLB while this Service gets plain "
                                 "TCP; for plain TCP there too, set \"decrypt\": true in %s",
                                 port->scope, text_quote(builder->arena, target->service),
                                 requested.annotation->key));
    if (!target->arn && text_to_long(strrchr(found->group->resource_tag, ':') + 1, &number)) {
        other.number = (int)number;
        *LIST_PUSH(builder->arena, &builder->weighted) = other;
    }
    return true;
}

void aws_want_forwards(struct builder *builder, const struct port *port)
{
    struct arena *arena = builder->arena;
    struct requested requested =
        annotations_requested(builder->annotations, arena_printf(arena, ACTIONS_KEY("%s"),
                                                                 aws_listener_name(builder, port)));
    const char *resource_tag =
        arena_printf(arena, "%s:%d", service_key(arena, builder->service), port->number);
    struct field *own = aws_want(builder, CHECK_LISTENERS, port, FIELD_FORWARDS,
                                 (struct requested){0}, resource_tag);
    struct action action = {0};

    own->warning = BINDING_WARNING;
    if (!requested.annotation)
        return;
    own->match = MATCH_AT_LEAST;
    if (!requested.value || !aws_parse_action(arena, requested.value, &action))
        return;
    if (action.weights.count == 1) {
        own->match = MATCH_SET;
        return;
    }

    struct strings others = {action.weights.items + 1, action.weights.count - 1};

    aws_want(builder, CHECK_LISTENERS, port, FIELD_WEIGHTS,
             aws_requested_as(requested, aws_weights_value(arena, action.weights.items[0], others)),
             NULL);
    for (unsigned i = 0; i < action.targets.count && port->group &&
                         aws_was_read(builder->details, DETAIL_TARGET_GROUP_TAGS);
         i++) {
        const struct action_target *target = &action.targets.items[i];

        if (!target->arn && !(target->service && target->port))
            continue;
        if (!want_weighted(builder, port, requested, &action, target) && !target->arn) {
            strings_add(arena, &own->values,
                        arena_printf(arena, "%s%s", tag_prefix(builder, target), target->port));
            own->annotation = requested.annotation;
        }
    }
    if (!action.arns.count)
        return;

    struct field *arns =
        aws_want(builder, CHECK_LISTENERS, port, FIELD_FORWARD_ARNS, requested, NULL);

    arns->values = action.arns;
    arns->match = MATCH_AT_LEAST;
}
