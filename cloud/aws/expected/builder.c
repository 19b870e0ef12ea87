#include "aws/expected/builder.h"

struct requested aws_requested_as(struct requested requested, const char *value)
{
    if (requested.value)
        requested.value = value;
    return requested;
}

struct field *aws_want(const struct builder *builder, enum check check, const struct port *port,
                       const char *name, struct requested requested, const char *otherwise)
{
    const char *value = requested.value ? requested.value : otherwise;

    if (!value || requested.unclear || (port && port->lacks_listener))
        return ARENA_NEW(builder->arena, struct field);

    struct field *field =
        lb_add(builder->arena, builder->want, check, port ? port->scope : NULL, name, value);

    field->annotation = requested.value ? requested.annotation : NULL;
    return field;
}

struct field *aws_want_list(const struct builder *builder, enum check check, const char *name,
                            struct requested requested)
{
    struct field *field = aws_want(builder, check, NULL, name, requested, NULL);

    field->values = text_split(builder->arena, requested.value, ",");
    return field;
}

struct field *aws_want_attribute(const struct builder *builder, const struct port *port,
                                 const char *key, struct requested requested, const char *otherwise)
{
    struct field *field = aws_want(builder, CHECK_ATTRIBUTES, port, key, requested, otherwise);

    field->optional = true;
    field->ignore_case = text_ends_nocase(key, "enabled");
    return field;
}

struct field *aws_want_proxy(const struct builder *builder, const struct port *port,
                             struct requested requested, const char *otherwise)
{
    bool on = text_is(requested.value, "*") ||
              text_is(plain_bool(builder->arena, requested.value), "true");
    struct field *field = aws_want(builder, CHECK_PROXY_PROTOCOL, port, FIELD_PROXY,
                                   aws_requested_as(requested, on ? "on" : "off"), otherwise);

    field->critical_if = CRITICAL_ALWAYS;
    field->optional = true;
    return field;
}

void aws_explain(struct field *field, const char *cause, const char *fix)
{
    field->cause = cause;
    field->fix = fix;
}
