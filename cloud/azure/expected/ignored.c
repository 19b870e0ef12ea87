/* Finds annotations that are valid, but have no effect on this Service. */
#include "azure/expected/expected.h"

/* `remedy` gives the annotation an effect. Without one, the fix is to remove it. */
static void mark_ignored(const struct builder *builder, struct annotation *annotation,
                         const char *reason, struct fix remedy)
{
    struct arena *arena = builder->arena;
    annotation_set_problem(annotation, PROBLEM_IGNORED,
                           arena_printf(arena, "%s %s", annotation->key, reason),
                           remedy.count ? fix_or(arena, remedy, "just remove %s", annotation->key)
                                        : fix_remove_annotation(arena, annotation->key));
}

/* This is false while the Service still has a public IP, whatever the reason. */
static bool is_surely_internal(const struct builder *builder)
{
    for (unsigned i = 0; i < builder->match->frontends.count; i++)
        if (builder->match->frontends.items[i].frontend->ip.name)
            return false;
    const struct annotation *internal = azure_enabled(builder->annotations, KEY_INTERNAL);
    return internal && internal->problem == PROBLEM_NONE;
}

static bool is_number(const char *text, int number, struct arena *arena)
{
    return number && text_is(text, arena_printf(arena, "%d", number));
}

/* `port` is the one that the annotation was probably meant for, or NULL. */
static struct fix fix_port_key(const struct builder *builder, const struct annotation *annotation,
                               const struct service_port *port)
{
    struct arena *arena = builder->arena;
    if (!port)
        return fix_edit(arena, "put a port number from spec.ports in the key %s", annotation->key);
    const char *key = arena_strdup(arena, azure_port_key(annotation->spec->key, port->port).text);
    if (annotations_find(builder->annotations, key))
        return fix_edit(arena, "merge %s into %s", annotation->key, key);
    struct fix rename = fix_then(arena, fix_set_annotation(arena, key, annotation->written_value),
                                 fix_remove_annotation(arena, annotation->key));
    if (text_is(annotation->spec->key, KEY_PORT_NO_RULE))
        return fix_warn(arena, rename, "port %d then gets no traffic", port->port);
    return fix_warn(arena, rename,
                    "this changes the probe of port %d, which gets no traffic if that fails",
                    port->port);
}

static struct fix fix_request_pls(const struct builder *builder)
{
    if (pls_is_possible(builder))
        return fix_warn(builder->arena, fix_set_annotation(builder->arena, KEY_PLS, "true"),
                        "private endpoints in other networks can then reach the Service");
    return fix_edit(
        builder->arena,
        "set " KEY_PLS
        ": \"true\", which needs IPv4, and either an internal Service or floating IP turned off");
}

static void check_port(const struct builder *builder, struct annotation *annotation)
{
    const struct service *service = builder->service;
    const struct service_port *likely = NULL;
    unsigned matches = 0;
    long number = 0;
    text_to_long(annotation->part, &number);
    for (unsigned i = 0; i < service->ports.count; i++) {
        const struct service_port *port = &service->ports.items[i];
        if (port->port == number && is_number(annotation->part, port->port, builder->arena))
            return;
        bool by_number = number && (number == port->target_port || number == port->node_port);
        if (by_number || text_is(annotation->part, port->name)) {
            likely = port;
            matches++;
        }
    }
    /* With externalTrafficPolicy: Local, the probe's timing comes from the keys for the
     * health-check node port. */
    if (is_number(annotation->part, service->health_check_node_port, builder->arena) &&
        (text_is(annotation->spec->key, KEY_PORT_PROBE_INTERVAL) ||
         text_is(annotation->spec->key, KEY_PORT_PROBE_COUNT)))
        return;
    if (matches || service->ports.count != 1 || text_is(annotation->spec->key, KEY_PORT_NO_RULE)) {
        mark_ignored(builder, annotation, "names no port number of the Service",
                     fix_port_key(builder, annotation, matches == 1 ? likely : NULL));
        return;
    }
    /* The key may be left from a port that is gone, so moving it to the only port is a guess. */
    struct arena *arena = builder->arena;
    const struct service_port *only = &service->ports.items[0];
    annotation_set_problem(
        annotation, PROBLEM_IGNORED,
        arena_printf(arena, "%s names no port number of the Service", annotation->key),
        fix_or_steps(arena, fix_remove_annotation(arena, annotation->key),
                     arena_printf(arena, "if it is meant for port %d", only->port),
                     fix_port_key(builder, annotation, only)));
}

static void check_traits(const struct builder *builder, struct annotation *annotation)
{
    const struct service *service = builder->service;
    unsigned traits = annotation->spec->traits;
    bool families_known = service->ipv4 || service->ipv6;
    if (traits & PER_PORT)
        check_port(builder, annotation);
    /* Charts often render these keys as empty or "false" when the user has set nothing. */
    if (text_empty(annotation->meant) || text_is(annotation->meant, "false"))
        return;
    /* The controller still needs this key to find the Private Link Service when it deletes the
     * frontend. */
    if (builder->match->pls && text_is(annotation->key, KEY_PLS_GROUP))
        return;
    if (traits & ONLY_IF_PUBLIC && is_surely_internal(builder))
        mark_ignored(builder, annotation, "is for a public IP, and an internal Service has none",
                     (struct fix){0});
    else if (traits & ONLY_WITH_PLS && !azure_enabled(builder->annotations, KEY_PLS) &&
             !annotations_requested(builder->annotations, KEY_PLS).unclear)
        mark_ignored(builder, annotation, "is for a Private Link Service, and none is requested",
                     fix_request_pls(builder));
    else if (traits & ONLY_WITH_IPV6 && families_known && !service->ipv6)
        mark_ignored(builder, annotation, "is for IPv6, which spec.ipFamilies lacks",
                     fix_edit(builder->arena, "make the Service dual-stack"));
    else if (traits & ONLY_WITH_IPV4 && families_known && !service->ipv4)
        mark_ignored(builder, annotation, "is for IPv4, which spec.ipFamilies lacks",
                     fix_edit(builder->arena, "make the Service dual-stack"));
}

static void check_subnet(const struct builder *builder)
{
    struct requested subnet = annotations_requested(builder->annotations, KEY_SUBNET);
    if (!subnet.value || azure_enabled(builder->annotations, KEY_INTERNAL))
        return;
    if (builder->internal)
        annotation_set_problem(
            subnet.annotation, PROBLEM_IGNORED,
            KEY_SUBNET " does not make a Service internal, and has no effect on a public one",
            fix_set_annotation(builder->arena, KEY_INTERNAL, "true"));
    else
        mark_ignored(builder, subnet.annotation, "has no effect on a public Service",
                     (struct fix){0});
}

static void check_sku(const struct builder *builder)
{
    struct requested mode = annotations_requested(builder->annotations, KEY_MODE);
    bool sku_known = builder->settings->sku || builder->match->frontends.count;
    if (mode.value && sku_known && !builder->basic)
        mark_ignored(builder, mode.annotation,
                     "is for the basic SKU, and this cluster has the standard one",
                     (struct fix){0});

    struct annotation *ha = azure_enabled(builder->annotations, KEY_HA_PORTS);
    if (ha && builder->basic)
        mark_ignored(builder, ha, "needs the standard SKU",
                     fix_edit(builder->arena, "list each port in spec.ports"));
    else if (ha && !builder->internal)
        mark_ignored(builder, ha, "works only on an internal Service",
                     fix_edit(builder->arena, "list each port in spec.ports"));
}

void azure_mark_ignored(const struct builder *builder)
{
    struct annotation_list list = builder->annotations->list;
    for (unsigned i = 0; i < list.count; i++)
        if (list.items[i].spec)
            check_traits(builder, &list.items[i]);
    check_subnet(builder);
    check_sku(builder);
}
