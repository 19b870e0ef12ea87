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
    if (text_is(key, ATTRIBUTE_CLIENT_IP))
        field->warning = CLIENT_IP_WARNING;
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
    field->warning = PROXY_WARNING;
    field->optional = true;
    return field;
}

void aws_explain(struct field *field, const char *cause, struct fix fix)
{
    field->cause = cause;
    field->fix = fix;
}

void aws_add_warning(const struct builder *builder, struct field *field, const char *warning)
{
    field->warning = field->warning
                         ? arena_printf(builder->arena, "%s; also, %s", field->warning, warning)
                         : warning;
}

bool aws_has_problem(const struct annotation *annotation)
{
    return annotation && annotation->problem != PROBLEM_NONE;
}

struct annotation *aws_empty_annotation(const struct builder *builder, const char *key)
{
    struct annotation *annotation = annotations_meant(builder->annotations, key);

    return annotation && !*annotation->meant && pairs_get(builder->service->annotations, key)
               ? annotation
               : NULL;
}

void aws_want_zones_not_overruled(const struct builder *builder, const struct port *port,
                                  struct requested requested)
{
    static const char inherit[] = "use_load_balancer_configuration";

    if (!port->group || !requested.value)
        return;

    struct field *field = aws_want_attribute(builder, port, ATTRIBUTE_CROSS_ZONE, requested, NULL);

    field->match = MATCH_ANY;
    field->edited = builder->annotations->controller == &aws_cloud_controller;
    strings_add(builder->arena, &field->values, inherit);
    aws_explain(field,
                "the target group has a cross-zone setting of its own, which wins over the NLB's, "
                "and which no reconcile resets",
                aws_fix_target_attribute(builder, port, ATTRIBUTE_CROSS_ZONE, inherit));
}

struct fix aws_fix_remove(const struct builder *builder, const struct annotation *annotation)
{
    if (!annotation->is_on_service)
        return fix_edit(builder->arena, "remove the %s", annotation->source);
    return fix_remove_annotation(builder->arena, annotation->written_key);
}

static bool has_loose_maps(const struct builder *builder)
{
    return builder->annotations->controller == &aws_cloud_controller;
}

struct pairs aws_map_entries(const struct builder *builder, const char *key)
{
    const char *map = annotations_requested(builder->annotations, key).value;

    return has_loose_maps(builder) ? aws_loose_pairs(builder->arena, map)
                                   : aws_strict_pairs(builder->arena, map);
}

static const char *map_text(const struct builder *builder, struct pairs entries)
{
    return has_loose_maps(builder) ? aws_loose_map(builder->arena, entries)
                                   : aws_strict_map(builder->arena, entries);
}

struct fix aws_fix_set_entries(const struct builder *builder, const char *key, struct pairs entries)
{
    const struct annotation *annotation = annotations_find(builder->annotations, key);

    /* A map with a problem has a fix of its own, which a whole new value would undo. */
    if (annotation && annotation->problem != PROBLEM_NONE)
        return fix_edit(builder->arena, "add %s to %s", map_text(builder, entries), key);

    struct pairs map = aws_map_entries(builder, key);

    for (unsigned i = 0; i < map.count; i++) {
        const char *value = pairs_get(entries, map.items[i].key);

        if (value)
            map.items[i].value = value;
    }
    for (unsigned i = 0; i < entries.count; i++)
        if (!pairs_get(map, entries.items[i].key))
            *LIST_PUSH(builder->arena, &map) = entries.items[i];
    return fix_set_annotation(builder->arena, key, map_text(builder, map));
}

struct fix aws_fix_set_entry(const struct builder *builder, const char *key, const char *name,
                             const char *value)
{
    return aws_fix_set_entries(builder, key, (struct pairs){&(struct pair){name, value}, 1, 1});
}

void aws_reject_sctp(const struct builder *builder)
{
    lb_add_rejection(builder->arena, builder->want, "spec.ports",
                     "AWS's load balancers do not support SCTP",
                     fix_edit(builder->arena, "use only TCP or UDP in spec.ports"));
}
