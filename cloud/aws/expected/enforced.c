/* Which fields a controller sets on every reconcile, what else may explain a difference, and which
 * resource's history shows an edit. */
#include "aws/expected/builder.h"

#define BIT(name) CHECK_BIT(CHECK_##name)

static bool is_set_by_reconcile(const struct builder *builder, const struct field *field)
{
    check_set checks =
        BIT(LISTENERS) | BIT(TLS) | BIT(HEALTH_CHECK) | BIT(ATTRIBUTES) | BIT(SOURCE_RANGES);

    /* Auto Mode's code is closed, and no reconcile gets past a rejection. */
    if (builder->annotations->controller == &aws_auto_mode || lb_refusal(builder->want))
        return false;
    if (builder->classic)
        checks |= BIT(PROXY_PROTOCOL) | BIT(SUBNET) | BIT(SECURITY_GROUPS) | BIT(TAGS);
    else if (text_is(field->name, FIELD_BACKEND_PROTOCOL) ||
             text_is(field->name, FIELD_BACKEND_PORT))
        return false; /* a target group's cannot be edited */
    else if (builder->annotations->controller == &aws_load_balancer_controller)
        checks |= BIT(PROXY_PROTOCOL) | BIT(SUBNET) | BIT(SECURITY_GROUPS) | BIT(IP_FAMILY);
    return checks & CHECK_BIT(field->check);
}

static bool has_weighted_listener(const struct builder *builder)
{
    EACH_PORT (port, builder)
        if (port->listener && port->listener->forwards.count > 1)
            return true;
    return false;
}

static const char *candidate_for(const struct builder *builder, const struct field *field)
{
    static const char *const recent_keys[] = {KEY("enable-prefix-for-ipv6-source-nat"),
                                              KEY("source-nat-ipv6-prefixes"),
                                              KEY("enable-tcp-udp-listener"),
                                              KEY("quic-enabled-ports"),
                                              KEY("proxy-protocol-per-target-group"),
                                              KEY("target-group-attributes.*"),
                                              KEY("listener-attributes.*"),
                                              KEY("inbound-sg-rules-on-private-link-traffic"),
                                              KEY("security-group-prefix-lists"),
                                              NULL};
    const struct annotation *annotation = field->annotation;

    if (lb_refusal(builder->want))
        return arena_printf(builder->arena, "no reconcile gets this far, as %s",
                            lb_refusal(builder->want)->cause);
    if (builder->annotations->controller == &aws_auto_mode)
        return "EKS Auto Mode does not apply this setting as the AWS Load Balancer Controller does";
    if (annotation && annotation->spec &&
        (text_among(annotation->spec->key, recent_keys) ||
         (text_is(annotation->spec->key, ACTIONS_KEY("*")) && !has_weighted_listener(builder))))
        return arena_printf(builder->arena, "the controller is too old to read %s",
                            annotation->key);
    return NULL;
}

static const char *resource_of(const struct field *field, struct ports ports)
{
    for (unsigned i = 0; field->scope && i < ports.count; i++) {
        const struct port *port = &ports.items[i];
        bool of_listener =
            field->check == CHECK_LISTENERS || field->check == CHECK_TLS ||
            (field->annotation && text_starts(field->annotation->key, KEY("listener-attributes.")));

        if (port->listener && text_is(port->scope, field->scope))
            return of_listener ? port->listener->arn : aws_group_arn(port);
    }
    return NULL;
}

/* Most fields share a few resources, and the command is longer than a field. */
static const char *shared_audit_command(const struct builder *builder, struct pairs *commands,
                                        const char *resource)
{
    const char *command = pairs_get(*commands, resource);

    if (!command && (command = aws_audit_command(builder, resource)))
        pairs_add(builder->arena, commands, resource, command);
    return command;
}

/* An edit in the cloud is only one candidate while something may stop each reconcile. */
static void explain_by_obstacle(const struct builder *builder, struct field *field,
                                struct diagnosis obstacle)
{
    if (field->blocks_reconcile) {
        field->fix = fix_merge(builder->arena, obstacle.fix, field->fix);
        return;
    }
    if (field->cause || field->candidate || aws_has_problem(field->annotation) ||
        !is_set_by_reconcile(builder, field))
        return;
    field->edited = true;
    aws_explain(field,
                arena_printf(builder->arena,
                             "either each reconcile fails, as %s, or it was changed in the cloud",
                             obstacle.cause),
                fix_then(builder->arena, obstacle.fix, fix_reconcile(builder->arena)));
}

void aws_mark_enforced(const struct builder *builder)
{
    struct lb *want = builder->want;
    struct pairs commands = {0};
    struct obstacles obstacles = aws_obstacles(builder);

    want->audit_command =
        aws_audit_command(builder, builder->balancer ? aws_balancer_id(builder->balancer) : NULL);
    for (unsigned i = 0; i < want->fields.count; i++) {
        struct field *field = want->fields.items[i];
        const char *resource =
            text_first(resource_of(field, builder->ports), resource_of(field, builder->weighted));

        if (!field->candidate)
            field->candidate = candidate_for(builder, field);
        for (unsigned j = 0; j < obstacles.count; j++)
            if (obstacles.items[j].stops & CHECK_BIT(field->check))
                explain_by_obstacle(builder, field, obstacles.items[j].diagnosis);
        field->enforced = !field->candidate && !field->cause && is_set_by_reconcile(builder, field);
        if (resource && !field->audit_command && (!field->cause || field->edited))
            field->audit_command = shared_audit_command(builder, &commands, resource);
        /* What a change does to the traffic is the same when it is made by hand. */
        if (field->warning)
            field->fix = fix_warn(builder->arena, field->fix, "%s", field->warning);
    }
}
