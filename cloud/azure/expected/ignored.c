/* Annotations that are valid alone, and have nothing to land in or clash with others. */
#include "azure/expected/expected.h"

static void ignore(const struct plan *plan, struct annotation *annotation, const char *reason,
                   const char *remedy)
{
    annotation_set_problem(
        annotation, PROBLEM_IGNORED, arena_printf(plan->arena, "%s %s", annotation->key, reason),
        remedy ? arena_printf(plan->arena, "%s, or remove %s", remedy, annotation->key)
               : arena_printf(plan->arena, "remove %s", annotation->key));
}

/* Not while the Service still has a public IP, for whatever reason. */
static bool is_surely_internal(const struct plan *plan)
{
    for (unsigned i = 0; i < plan->match->fronts.count; i++)
        if (plan->match->fronts.items[i].frontend->ip.name)
            return false;
    const struct annotation *internal = azure_switched_on(plan->annotations, KEY_INTERNAL);
    return internal && internal->problem == PROBLEM_NONE;
}

static bool is_number(const char *text, int number, struct arena *arena)
{
    return number && text_is(text, arena_printf(arena, "%d", number));
}

static void check_port(const struct plan *plan, struct annotation *annotation)
{
    const struct service *service = plan->service;
    const struct service_port *likely = NULL;
    long number = 0;
    text_to_long(annotation->part, &number);
    for (unsigned i = 0; i < service->ports.count; i++) {
        const struct service_port *port = &service->ports.items[i];
        if (port->port == number && is_number(annotation->part, port->port, plan->arena))
            return;
        bool by_number = number && (number == port->target_port || number == port->node_port);
        /* To guess the only port for this key would advise cutting the Service off. */
        bool only = service->ports.count == 1 && !text_is(annotation->spec->key, KEY_PORT_NO_RULE);
        if (by_number || text_is(annotation->part, port->name) || only)
            likely = port;
    }
    /* The probe of a Local Service takes its timing from the keys of its own port. */
    if (is_number(annotation->part, service->health_check_node_port, plan->arena) &&
        (text_is(annotation->spec->key, KEY_PORT_PROBE_INTERVAL) ||
         text_is(annotation->spec->key, KEY_PORT_PROBE_COUNT)))
        return;
    ignore(plan, annotation, "names no `port` number of the Service",
           likely ? arena_printf(plan->arena, "write %s",
                                 azure_port_key(annotation->spec->key, likely->port).text)
                  : "use a `port` from spec.ports");
}

static void check_traits(const struct plan *plan, struct annotation *annotation)
{
    const struct service *service = plan->service;
    unsigned traits = annotation->spec->traits;
    bool families_known = service->ipv4 || service->ipv6;
    if (traits & NEEDS_PORT)
        check_port(plan, annotation);
    /* Charts render these as empty or false when nobody asked. */
    if (text_empty(annotation->meant) || text_is(annotation->meant, "false"))
        return;
    /* The controller needs it to find the Private Link Service when the frontend goes. */
    if (plan->match->link && text_is(annotation->key, KEY_LINK_GROUP))
        return;
    if (traits & NEEDS_PUBLIC_IP && is_surely_internal(plan))
        ignore(plan, annotation, "is for a public IP, and an internal Service has none", NULL);
    else if (traits & NEEDS_LINK && !azure_switched_on(plan->annotations, KEY_LINK) &&
             !azure_senseless(plan->annotations, KEY_LINK))
        ignore(plan, annotation, "is for a Private Link Service, and none is asked for",
               "add " KEY_LINK ": \"true\"");
    else if (traits & NEEDS_IPV6 && families_known && !service->ipv6)
        ignore(plan, annotation, "is for IPv6, which spec.ipFamilies lacks",
               "make the Service dual-stack");
    else if (traits & NEEDS_IPV4 && families_known && !service->ipv4)
        ignore(plan, annotation, "is for IPv4, which spec.ipFamilies lacks",
               "make the Service dual-stack");
}

static void check_subnet(const struct plan *plan)
{
    struct annotation *subnet = azure_asked(plan->annotations, KEY_SUBNET);
    if (!subnet || azure_switched_on(plan->annotations, KEY_INTERNAL))
        return;
    if (plan->internal)
        annotation_set_problem(
            subnet, PROBLEM_IGNORED,
            KEY_SUBNET " does not make a Service internal, and has no effect on a public one",
            "add " KEY_INTERNAL ": \"true\"");
    else
        ignore(plan, subnet, "has no effect on a public Service", NULL);
}

static void check_sku(const struct plan *plan)
{
    struct annotation *mode = azure_asked(plan->annotations, KEY_MODE);
    bool sku_known = plan->config->sku || plan->match->fronts.count;
    if (mode && sku_known && !plan->basic)
        ignore(plan, mode, "is for the basic SKU, and this cluster has the standard one", NULL);

    struct annotation *ha = azure_switched_on(plan->annotations, KEY_HA_PORTS);
    if (ha && plan->basic)
        ignore(plan, ha, "needs the standard SKU", "list each port in spec.ports");
    else if (ha && !plan->internal)
        ignore(plan, ha, "works only on an internal Service", "list each port in spec.ports");
}

void azure_mark_flaws(const struct plan *plan)
{
    struct annotation_list list = plan->annotations->list;
    for (unsigned i = 0; i < list.count; i++)
        if (list.items[i].spec)
            check_traits(plan, &list.items[i]);
    check_subnet(plan);
    check_sku(plan);
}
