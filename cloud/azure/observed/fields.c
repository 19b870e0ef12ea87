#include "azure/observed/fields.h"

#include <string.h>

struct field *sheet_text(struct sheet sheet, const char *name, const char *value)
{
    return lb_add(sheet.arena, sheet.lb, sheet.check, sheet.scope, name,
                  arena_strdup(sheet.arena, value));
}

struct field *sheet_list(struct sheet sheet, const char *name, struct strings values)
{
    struct field *field = sheet_text(sheet, name, NULL);
    for (unsigned i = 0; i < values.count; i++)
        strings_add(sheet.arena, &field->values, arena_strdup(sheet.arena, values.items[i]));
    return field;
}

struct field *sheet_number(struct sheet sheet, const char *name, int value)
{
    return lb_add(sheet.arena, sheet.lb, sheet.check, sheet.scope, name,
                  value ? arena_printf(sheet.arena, "%d", value) : NULL);
}

struct field *sheet_switch(struct sheet sheet, const char *name, bool on)
{
    return lb_add(sheet.arena, sheet.lb, sheet.check, sheet.scope, name, on ? "on" : "off");
}

struct sheet sheet_for(struct sheet sheet, enum check check)
{
    sheet.check = check;
    return sheet;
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
    const char *name = balancer->target.name;
    size_t suffix = text_ends_nocase(name, "-internal") ? strlen("-internal") : 0;
    return arena_strndup(arena, name, strlen(name) - suffix);
}
