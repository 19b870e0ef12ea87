#include "reply.h"

#include <string.h>

enum { DEFAULT_IDLE_MINUTES = 4 };

struct building {
    struct view *view;
    struct arena *scratch;
    struct balancer *balancer;
    struct map frontends, probes; /* by name in lower case */
};

static void *part_by_id(const struct building *building, const struct map *parts, const char *id)
{
    return id ? map_get(parts, text_lower(building->scratch, arm_id_name(id))) : NULL;
}

static void note_ip_group(struct view *view, struct target ip)
{
    for (unsigned i = 0; i < view->ip_groups.count; i++)
        if (text_is_nocase(view->ip_groups.items[i].group, ip.group) &&
            text_is_nocase(view->ip_groups.items[i].subscription, ip.subscription))
            return;
    ip.name = NULL;
    *LIST_PUSH(view->arena, &view->ip_groups) = ip;
}

/* Notes that a Service may be using the frontend. `base` lives in the view. */
static void index_by_base(struct view *view, const char *base, const struct frontend *frontend)
{
    struct map *index = &view->indexes[INDEX_FRONTENDS_OF_BASE];
    struct frontends *list = map_get(index, base);
    if (!list) {
        list = ARENA_NEW(view->arena, struct frontends);
        map_put(index, base, list);
    }
    for (unsigned i = 0; i < list->count; i++)
        if (list->items[i] == frontend)
            return;
    *LIST_PUSH(view->arena, list) = frontend;
    if (frontend->ip.name)
        note_ip_group(view, frontend->ip);
}

static bool take_frontend_address(struct building *building, const cJSON *properties,
                                  struct frontend *frontend)
{
    struct view *view = building->view;
    const char *address = json_string(properties, "privateIPAddress");
    const cJSON *public_ip = json_get(properties, "publicIPAddress");
    if (public_ip && !cJSON_IsNull(public_ip)) {
        struct target ip = {ARM_PUBLIC_IP};
        if (!arm_id_parse(building->scratch, json_string(public_ip, "id"),
                          arm_collection(ARM_PUBLIC_IP), &ip))
            return false;
        frontend->ip = view_keep_target(view, ip);
        map_put(&view->indexes[INDEX_FRONTEND_BY_IP],
                view_share(view, target_key(building->scratch, ip)), frontend);
    } else if (!text_empty(address)) {
        frontend->private_address = view_share(view, address_canonical(building->scratch, address));
        map_put(&view->indexes[INDEX_FRONTEND_BY_ADDRESS], frontend->private_address, frontend);
    }
    frontend->subnet = view_share(view, arm_id_name(json_string(properties, "subnet.id")));
    return true;
}

static bool take_frontend(void *user, const char *name, const cJSON *properties)
{
    struct building *building = user;
    struct view *view = building->view;
    struct frontend *frontend = ARENA_NEW(view->arena, struct frontend);
    frontend->balancer = building->balancer;
    frontend->name = view_share(view, name);
    frontend->has_other_users = json_first(json_get(properties, "outboundRules")) ||
                                json_first(json_get(properties, "inboundNatRules"));
    if (!take_frontend_address(building, properties, frontend))
        return false;
    struct base base = azure_base_of_name(name);
    if (*base.text && !frontend->ip.name && !frontend->subnet && !frontend->private_address)
        return false;
    if (*base.text)
        index_by_base(view, view_share(view, base.text), frontend);
    *LIST_PUSH(view->arena, &building->balancer->frontends) = frontend;
    map_put(&building->frontends, text_lower(building->scratch, name), frontend);
    return true;
}

static bool take_probe(void *user, const char *name, const cJSON *properties)
{
    struct building *building = user;
    const char *protocol = json_string(properties, "protocol");
    const char *path = json_string(properties, "requestPath");
    int threshold = azure_number(properties, "probeThreshold", 0);
    if (!protocol)
        return false;
    struct probe *probe = ARENA_NEW(building->view->arena, struct probe);
    *probe = (struct probe){
        .protocol = view_share(building->view, text_upper(building->scratch, protocol)),
        .path = text_empty(path) ? NULL : view_share(building->view, path),
        .port = azure_number(properties, "port", 0),
        .interval = azure_number(properties, "intervalInSeconds", 0),
        /* Azure fills in a threshold of 1 for writers that know only the older property. */
        .count = threshold > 1 ? threshold : azure_number(properties, "numberOfProbes", threshold),
        .shared = text_is_nocase(name, "cluster-service-shared-health-probe"),
    };
    map_put(&building->probes, text_lower(building->scratch, name), probe);
    return true;
}

static bool take_rule(void *user, const char *name, const cJSON *properties)
{
    struct building *building = user;
    struct view *view = building->view;
    struct frontend *frontend = part_by_id(building, &building->frontends,
                                           json_string(properties, "frontendIPConfiguration.id"));
    struct base base = azure_base_of_name(name);
    if (!*base.text) {
        if (frontend)
            frontend->has_other_users = true;
        return true;
    }
    const char *distribution = json_string(properties, "loadDistribution");
    struct rule *rule = ARENA_NEW(view->arena, struct rule);
    *rule = (struct rule){
        .base = view_share(view, base.text),
        .frontend = frontend,
        .probe = part_by_id(building, &building->probes, json_string(properties, "probe.id")),
        .pool = view_share(view, arm_id_name(json_string(properties, "backendAddressPool.id"))),
        .distribution = distribution ? view_share(view, distribution) : "Default",
        .protocol = azure_protocol_parse(json_string(properties, "protocol")),
        .port = azure_number(properties, "frontendPort", -1),
        .backend_port = azure_number(properties, "backendPort", 0),
        .idle_minutes = azure_number(properties, "idleTimeoutInMinutes", DEFAULT_IDLE_MINUTES),
        .floating_ip = json_bool(properties, "enableFloatingIP", false),
        .tcp_reset = json_bool(properties, "enableTcpReset", false),
    };
    if (!frontend || rule->port < 0 || !json_string(properties, "protocol"))
        return false;
    rule->next_of_frontend = frontend->rules;
    frontend->rules = rule;
    index_by_base(view, rule->base, frontend);
    return true;
}

/* A pool lists every node and every rule, and only its name matters. */
static bool take_pool(void *user, struct slice pool, struct error *err)
{
    struct building *building = user;
    struct slice_member members[] = {{"name"}, {NULL}};
    cJSON *name = slice_members(pool, members, err) ? slice_parse(members[0].value, err) : NULL;
    if (!name)
        return false;
    if (cJSON_IsString(name))
        strings_add(building->view->arena, &building->balancer->pools,
                    view_share(building->view, name->valuestring));
    cJSON_Delete(name);
    return true;
}

void *azure_balancer_take(const struct envelope *envelope, struct error *err)
{
    enum { STATE, FRONTENDS, PROBES, RULES, POOLS };
    struct slice_member members[] = {
        {"provisioningState"},  {"frontendIPConfigurations"}, {"probes"},
        {"loadBalancingRules"}, {"backendAddressPools"},      {NULL}};
    if (!slice_members(envelope->properties, members, err))
        return NULL;
    if (!members[STATE].value.start && !members[FRONTENDS].value.start) {
        error_set(err, ERROR_MALFORMED, "the properties are not a load balancer's");
        return NULL;
    }
    struct view *view = envelope->view;
    const char *sku = json_string(envelope->sku, "name");
    struct balancer *balancer = ARENA_NEW(view->arena, struct balancer);
    balancer->target = envelope->target;
    balancer->sku = sku ? text_lower(view->arena, sku) : NULL;
    balancer->updating = azure_state_unsettled(members[STATE].value);
    JSON_EACH (tag, envelope->tags)
        if (text_starts_nocase(tag->string, "aks-managed-"))
            balancer->managed_by_aks = true;

    struct building building = {view, envelope->scratch, balancer};
    bool taken = azure_each_part(members[FRONTENDS], take_frontend, &building, err) &&
                 azure_each_part(members[PROBES], take_probe, &building, err) &&
                 azure_each_part(members[RULES], take_rule, &building, err) &&
                 slice_each(members[POOLS].value, take_pool, &building, err);
    map_free(&building.frontends);
    map_free(&building.probes);
    if (!taken)
        return NULL;
    *LIST_PUSH(view->arena, &view->balancers) = balancer;
    return balancer;
}
