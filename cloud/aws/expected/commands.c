/* The commands of the AWS CLI that fixes suggest. */
#include "aws/expected/builder.h"

const char *aws_shell_words(struct arena *arena, struct strings items)
{
    struct strings words = {0};

    for (unsigned i = 0; i < items.count; i++)
        strings_add(arena, &words, text_shell_word(arena, items.items[i]));
    return strings_join(arena, words, " ");
}

const char *aws_group_arn(const struct port *port)
{
    for (unsigned i = 0; port->group && i < port->listener->forwards.count; i++)
        if (port->listener->forwards.items[i].group == port->group)
            return port->listener->forwards.items[i].arn;
    return NULL;
}

struct fix aws_fix_balancer(const struct builder *builder, const char *text, const char *subcommand,
                            const char *arguments)
{
    struct arena *arena = builder->arena;
    bool classic = builder->balancer->classic;

    return fix_command(arena, text,
                       arena_printf(arena, "aws %s %s --region %s --load-balancer-%s %s %s",
                                    classic ? "elb" : "elbv2", subcommand,
                                    builder->settings->region, classic ? "name" : "arn",
                                    text_shell_word(arena, aws_balancer_id(builder->balancer)),
                                    arguments));
}

struct fix aws_fix_target_group(const struct builder *builder, const struct port *port,
                                const char *text, const char *subcommand, const char *arguments)
{
    struct arena *arena = builder->arena;
    const char *arn = aws_group_arn(port);

    text = arena_printf(arena, "%s by hand on the target group of %s", text, port->scope);
    if (!arn)
        return fix_text(arena, "%s", text);
    return fix_command(arena, text,
                       arena_printf(arena, "aws elbv2 %s --region %s --target-group-arn %s %s",
                                    subcommand, builder->settings->region,
                                    text_shell_word(arena, arn), arguments));
}

struct fix aws_fix_target_attribute(const struct builder *builder, const struct port *port,
                                    const char *key, const char *value)
{
    struct arena *arena = builder->arena;

    return aws_fix_target_group(
        builder, port, arena_printf(arena, "set %s", key), "modify-target-group-attributes",
        arena_printf(arena, "--attributes %s",
                     text_shell_word(arena, arena_printf(arena, "Key=%s,Value=%s", key, value))));
}

const char *aws_audit_command(const struct builder *builder, const char *resource)
{
    struct arena *arena = builder->arena;
    /* The ARN of a load balancer that is gone is not known. */
    const char *attribute =
        resource ? arena_printf(arena, "AttributeKey=ResourceName,AttributeValue=%s", resource)
                 : "AttributeKey=EventName,AttributeValue=DeleteLoadBalancer";

    if (!builder->settings->region)
        return NULL;
    return arena_printf(arena,
                        "aws cloudtrail lookup-events --region %s --lookup-attributes %s --query "
                        "'Events[].[EventTime,Username,EventName]' --output text",
                        builder->settings->region, text_shell_word(arena, attribute));
}
