#include "azure/observed/fields.h"

#include <string.h>

struct field *write_text(struct field_writer writer, const char *name, const char *value)
{
    return lb_add(writer.arena, writer.lb, writer.check, writer.scope, name,
                  arena_strdup(writer.arena, value));
}

struct field *write_list(struct field_writer writer, const char *name, struct strings values)
{
    struct field *field = write_text(writer, name, NULL);
    for (unsigned i = 0; i < values.count; i++)
        strings_add(writer.arena, &field->values, arena_strdup(writer.arena, values.items[i]));
    return field;
}

struct field *write_number(struct field_writer writer, const char *name, int value)
{
    return lb_add(writer.arena, writer.lb, writer.check, writer.scope, name,
                  value ? arena_printf(writer.arena, "%d", value) : NULL);
}

struct field *write_on_off(struct field_writer writer, const char *name, bool on)
{
    return lb_add(writer.arena, writer.lb, writer.check, writer.scope, name, on ? "on" : "off");
}

struct field_writer writer_for_check(struct field_writer writer, enum check check)
{
    writer.check = check;
    return writer;
}

const char *family_scope(struct arena *arena, const struct service *service, int family,
                         const char *what)
{
    bool second = family == 6 ? service->ipv4 || !service->ipv6 : service->ipv6 && !service->ipv4;
    return second ? arena_printf(arena, "IPv%d %s", family, what) : what;
}

static const char *protocol_name(enum protocol protocol)
{
    static const char *const names[] = {[PROTOCOL_TCP] = "TCP",
                                        [PROTOCOL_UDP] = "UDP",
                                        [PROTOCOL_ALL] = "All",
                                        [PROTOCOL_OTHER] = "other"};
    return names[protocol];
}

const char *rule_label(struct arena *arena, const struct service *service, int family,
                       enum protocol protocol, int port)
{
    return family_scope(arena, service, family,
                        port ? arena_printf(arena, "%d/%s", port, protocol_name(protocol))
                             : "all ports");
}

const char *rule_scope(struct arena *arena, const struct service *service, int family,
                       enum protocol protocol, int port)
{
    const char *scope = "HA ports";
    if (port && protocol == PROTOCOL_TCP)
        scope = arena_printf(arena, "port %d", port);
    else if (port)
        scope = arena_printf(arena, "port %d/%s", port, protocol_name(protocol));
    return family_scope(arena, service, family, scope);
}

const char *probe_scope(struct arena *arena, const char *of_rule)
{
    return arena_printf(arena, "%s " FIELD_PROBE, of_rule);
}

const char *traffic_scope(struct arena *arena, const struct service *service, int family,
                          const struct service_port *port)
{
    return arena_printf(arena, "traffic to %s",
                        rule_scope(arena, service, family, port_protocol(port), port->port));
}

const char *tag_field_name(struct arena *arena, const char *key)
{
    return arena_printf(arena, "tag %s", text_lower(arena, key));
}

const char *configuration_name(struct arena *arena, const struct balancer *balancer)
{
    const char *name = balancer->id.name;
    size_t suffix = text_ends_nocase(name, "-internal") ? strlen("-internal") : 0;
    return arena_strndup(arena, name, strlen(name) - suffix);
}
