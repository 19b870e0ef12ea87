#include "azure/api/reply.h"

#include <limits.h>
#include <string.h>

#include "azure/api/json_slice.h"

enum { DEFAULT_IDLE_MINUTES = 4, LAST_PORT = 65535 };

/* What all resources have. */
struct envelope {
    struct view *view;
    struct arena *scratch;
    struct target target; /* lives in the view */
    const cJSON *tags, *sku;
    struct slice properties;
};

/* Whether a provisioningState, as JSON text, says that a write is under way. */
static bool azure_state_unsettled(struct slice state)
{
    cJSON *tree = slice_parse(state, &(struct error){0});
    /* Updating, Creating, Deleting, Migrating; the others are Succeeded, Failed and Canceled. */
    bool unsettled = text_ends_nocase(cJSON_GetStringValue(tree), "ing");
    cJSON_Delete(tree);
    return unsettled;
}

static enum protocol azure_protocol_parse(const char *text)
{
    if (text_is_nocase(text, "tcp"))
        return PROTOCOL_TCP;
    if (text_is_nocase(text, "udp"))
        return PROTOCOL_UDP;
    return text_is_nocase(text, "all") || text_is(text, "*") ? PROTOCOL_ALL : PROTOCOL_OTHER;
}

/* A whole number that fits an int, or else `otherwise`. */
static int azure_number(const cJSON *object, const char *path, int otherwise)
{
    long number = json_long(object, path, otherwise);
    return number >= 0 && number <= INT_MAX ? (int)number : otherwise;
}

typedef bool azure_part_fn(void *user, const char *name, const cJSON *properties);

struct parts {
    azure_part_fn *take;
    void *user;
};

static bool take_part(void *user, struct slice item, struct error *err)
{
    const struct parts *parts = user;
    cJSON *tree = slice_parse(item, err);
    if (!tree)
        return false;
    const char *name = json_string(tree, "name");
    const cJSON *properties = json_get(tree, "properties");
    bool taken = name && cJSON_IsObject(properties) && parts->take(parts->user, name, properties);
    cJSON_Delete(tree);
    return taken || error_set(err, ERROR_MALFORMED, "an item of another shape");
}

/* Hands each item of an array to `take` as a tree. An item without a name or properties is
 * malformed, and so is one for which `take` returns false. */
static bool azure_each_part(struct slice_member array, azure_part_fn *take, void *user,
                            struct error *err)
{
    return slice_each(array.value, take_part, &(struct parts){take, user}, err) ||
           error_wrap(err, "%s", array.key);
}

static cJSON *parse_properties(const struct envelope *envelope, bool *updating, struct error *err)
{
    struct slice_member members[] = {{"provisioningState"}, {NULL}};
    if (!slice_members(envelope->properties, members, err))
        return NULL;
    *updating = azure_state_unsettled(members[0].value);
    return slice_parse(envelope->properties, err);
}

/* Load balancers. */

struct balancer_parser {
    struct view *view;
    struct arena *scratch;
    struct balancer *balancer;
    struct map frontends, probes; /* by name in lower case */
};

static void *part_by_id(const struct balancer_parser *building, const struct map *parts,
                        const char *id)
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

static bool take_frontend_address(struct balancer_parser *building, const cJSON *properties,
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
    struct balancer_parser *building = user;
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
    struct balancer_parser *building = user;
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

static bool take_balancer_rule(void *user, const char *name, const cJSON *properties)
{
    struct balancer_parser *building = user;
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
    struct balancer_parser *building = user;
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

static void *azure_balancer_take(const struct envelope *envelope, struct error *err)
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

    struct balancer_parser building = {view, envelope->scratch, balancer};
    bool taken = azure_each_part(members[FRONTENDS], take_frontend, &building, err) &&
                 azure_each_part(members[PROBES], take_probe, &building, err) &&
                 azure_each_part(members[RULES], take_balancer_rule, &building, err) &&
                 slice_each(members[POOLS].value, take_pool, &building, err);
    map_free(&building.frontends);
    map_free(&building.probes);
    if (!taken)
        return NULL;
    *LIST_PUSH(view->arena, &view->balancers) = balancer;
    return balancer;
}

/* Network security groups. */

struct nsg_parser {
    struct view *view;
    struct arena *scratch;
    struct firewall *firewall;
};

/* A property comes as one text under the singular name, or as a list under the plural. */
static struct strings singular_or_plural(struct arena *arena, const cJSON *properties,
                                         const char *singular, const char *plural)
{
    struct strings values = text_split(arena, json_string(properties, singular), ",");
    JSON_EACH (item, json_get(properties, plural))
        if (!text_empty(cJSON_GetStringValue(item)))
            strings_add(arena, &values, item->valuestring);
    return values;
}

static bool parse_ports(struct arena *scratch, const char *text, struct port_range *range)
{
    struct strings ends = text_split(scratch, text_is(text, "*") ? "0-65535" : text, "-");
    long first;
    long last;
    if (ends.count < 1 || ends.count > 2 || !text_to_long(ends.items[0], &first) ||
        !text_to_long(ends.items[ends.count - 1], &last) || first > last || last > LAST_PORT)
        return false;
    *range = (struct port_range){(int)first, (int)last};
    return true;
}

/* Clients choose their ports freely, so a rule for some source ports decides nothing. */
static bool holds_for_all_source_ports(struct arena *scratch, const cJSON *properties)
{
    struct strings texts =
        singular_or_plural(scratch, properties, "sourcePortRange", "sourcePortRanges");
    struct port_range range;
    for (unsigned i = 0; i < texts.count; i++)
        if (parse_ports(scratch, texts.items[i], &range) && range.first <= 1024 &&
            range.last == LAST_PORT)
            return true;
    return texts.count == 0;
}

static void add_once(struct arena *arena, struct security_rules *list,
                     const struct security_rule *rule)
{
    if (!list->count || list->items[list->count - 1] != rule)
        *LIST_PUSH(arena, list) = rule;
}

static void take_destination(struct nsg_parser *building, struct security_rule *rule,
                             const char *text)
{
    struct view *view = building->view;
    struct firewall *firewall = building->firewall;
    struct range range;
    if (!range_parse(text, &range) || memcmp(&range.first, &range.last, sizeof range.first) != 0) {
        strings_add(view->arena, &rule->destinations, view_share(view, text));
        add_once(view->arena, &firewall->wide_rules, rule);
        return;
    }
    const char *bare = arena_strndup(building->scratch, text, strcspn(text, "/"));
    const char *address = view_share(view, address_canonical(building->scratch, bare));
    strings_add(view->arena, &rule->destinations, address);
    struct security_rules *list = map_get(firewall->rules_by_address, address);
    if (!list) {
        list = ARENA_NEW(view->arena, struct security_rules);
        map_put(firewall->rules_by_address, address, list);
    }
    add_once(view->arena, list, rule);
}

static bool take_lists(struct nsg_parser *building, const cJSON *properties,
                       struct security_rule *rule)
{
    struct arena *arena = building->view->arena;
    struct arena *scratch = building->scratch;
    struct strings texts =
        singular_or_plural(scratch, properties, "destinationPortRange", "destinationPortRanges");
    for (unsigned i = 0; i < texts.count; i++)
        if (!parse_ports(scratch, texts.items[i], LIST_PUSH(arena, &rule->ports)))
            return false;
    texts = singular_or_plural(scratch, properties, "sourceAddressPrefix", "sourceAddressPrefixes");
    for (unsigned i = 0; i < texts.count; i++)
        strings_add(arena, &rule->sources, view_share(building->view, texts.items[i]));
    texts = singular_or_plural(scratch, properties, "destinationAddressPrefix",
                               "destinationAddressPrefixes");
    for (unsigned i = 0; i < texts.count; i++)
        take_destination(building, rule, texts.items[i]);
    return true;
}

static bool take_security_rule(void *user, const char *name, const cJSON *properties)
{
    struct nsg_parser *building = user;
    struct view *view = building->view;
    const char *direction = json_string(properties, "direction");
    const char *access = json_string(properties, "access");
    const char *protocol = json_string(properties, "protocol");
    int priority = azure_number(properties, "priority", -1);
    if (!direction || !access || !protocol || priority < 0)
        return false;
    if (!text_is_nocase(direction, "Inbound") ||
        !holds_for_all_source_ports(building->scratch, properties))
        return true;
    struct security_rule *rule = ARENA_NEW(view->arena, struct security_rule);
    rule->name = arena_strdup(view->arena, name);
    rule->protocol = azure_protocol_parse(protocol);
    rule->priority = priority;
    rule->allows = text_is_nocase(access, "Allow");
    if (security_rule_is_controllers(rule) || *azure_base_of_name(name).text)
        building->firewall->of_a_cluster = true;
    *LIST_PUSH(view->arena, &building->firewall->rules) = rule;
    return take_lists(building, properties, rule);
}

static void *azure_firewall_take(const struct envelope *envelope, struct error *err)
{
    struct slice_member members[] = {{"provisioningState"}, {"securityRules"}, {NULL}};
    if (!slice_members(envelope->properties, members, err))
        return NULL;
    if (!members[0].value.start && !members[1].value.start) {
        error_set(err, ERROR_MALFORMED, "the properties are not a security group's");
        return NULL;
    }
    struct view *view = envelope->view;
    struct firewall *firewall = ARENA_NEW(view->arena, struct firewall);
    firewall->target = envelope->target;
    firewall->of_a_cluster = text_starts_nocase(firewall->target.name, "aks-agentpool-");
    firewall->updating = azure_state_unsettled(members[0].value);
    firewall->rules_by_address = ARENA_NEW(view->arena, struct map);
    map_free_with(view->arena, firewall->rules_by_address);
    if (!azure_each_part(members[1], take_security_rule,
                         &(struct nsg_parser){view, envelope->scratch, firewall}, err))
        return NULL;
    *LIST_PUSH(view->arena, &view->firewalls) = firewall;
    return firewall;
}

/* Public IPs. */

static void take_ip_tags(const struct envelope *envelope, const cJSON *properties,
                         struct public_ip *ip)
{
    struct view *view = envelope->view;
    JSON_EACH (tag, envelope->tags)
        if (tag->string && cJSON_IsString(tag))
            pairs_add(view->arena, &ip->tags, view_share(view, tag->string),
                      view_share(view, tag->valuestring));
    JSON_EACH (tag, json_get(properties, "ipTags")) {
        const char *type = json_string(tag, "ipTagType");
        const char *value = json_string(tag, "tag");
        if (type && value)
            strings_add(view->arena, &ip->ip_tags, arena_printf(view->arena, "%s=%s", type, value));
    }
}

static void *take_public_ip(const struct envelope *envelope, struct error *err)
{
    struct view *view = envelope->view;
    struct public_ip *ip = ARENA_NEW(view->arena, struct public_ip);
    cJSON *properties = parse_properties(envelope, &ip->updating, err);
    if (!properties)
        return NULL;
    ip->target = envelope->target;
    ip->prefix_id = view_share(view, json_string(properties, "publicIPPrefix.id"));
    ip->dns_label = view_share(view, json_string(properties, "dnsSettings.domainNameLabel"));
    take_ip_tags(envelope, properties, ip);

    const char *address = json_string(properties, "ipAddress");
    if (!text_empty(address)) {
        ip->address = view_share(view, address_canonical(envelope->scratch, address));
        map_put(&view->indexes[INDEX_IP_BY_ADDRESS], ip->address, ip);
    }
    bool ipv6 = text_is_nocase(json_string(properties, "publicIPAddressVersion"), "IPv6");
    ip->family = ipv6 || text_has(address, ":") ? 6 : 4;

    const char *user = json_string(properties, "ipConfiguration.id");
    struct target holder = {ARM_BALANCER};
    ip->attached = user || json_string(properties, "natGateway.id");
    if (arm_id_parse(envelope->scratch, user, arm_collection(ARM_BALANCER), &holder))
        ip->holder = view_keep_target(view, holder);
    cJSON_Delete(properties);
    *LIST_PUSH(view->arena, &view->ips) = ip;
    return ip;
}

/* Private Link Services. */

static struct strings take_strings(struct view *view, const cJSON *array)
{
    struct strings list = {0};
    JSON_EACH (item, array)
        if (cJSON_IsString(item))
            strings_add(view->arena, &list, view_share(view, item->valuestring));
    return list;
}

static void take_link_addresses(struct view *view, const cJSON *properties,
                                struct private_link *link)
{
    JSON_EACH (item, json_get(properties, "ipConfigurations")) {
        const char *subnet = arm_id_name(json_string(item, "properties.subnet.id"));
        const char *address = json_string(item, "properties.privateIPAddress");
        link->address_count++;
        if (subnet && !strings_have_nocase(link->subnets, subnet))
            strings_add(view->arena, &link->subnets, view_share(view, subnet));
        if (address &&
            text_is_nocase(json_string(item, "properties.privateIPAllocationMethod"), "Static"))
            strings_add(view->arena, &link->static_addresses, view_share(view, address));
    }
}

static void *take_link(const struct envelope *envelope, struct error *err)
{
    struct view *view = envelope->view;
    struct private_link *link = ARENA_NEW(view->arena, struct private_link);
    cJSON *properties = parse_properties(envelope, &link->updating, err);
    if (!properties)
        return NULL;
    link->target = envelope->target;
    JSON_EACH (tag, envelope->tags)
        if (text_is_nocase(tag->string, "k8s-azure-owner-service"))
            link->owner = view_share(view, cJSON_GetStringValue(tag));
    link->proxy_protocol = json_bool(properties, "enableProxyProtocol", false);
    link->fqdns = take_strings(view, json_get(properties, "fqdns"));
    link->visibility = take_strings(view, json_at(properties, "visibility.subscriptions"));
    link->auto_approval = take_strings(view, json_at(properties, "autoApproval.subscriptions"));
    take_link_addresses(view, properties, link);
    JSON_EACH (frontend, json_get(properties, "loadBalancerFrontendIpConfigurations")) {
        const char *id = json_string(frontend, "id");
        struct target balancer = {ARM_BALANCER};
        if (arm_id_parse(envelope->scratch, id, arm_collection(ARM_BALANCER), &balancer))
            map_put(&view->indexes[INDEX_LINK_BY_FRONTEND],
                    view_share(view, frontend_key(envelope->scratch, balancer, arm_id_name(id))),
                    link);
    }
    cJSON_Delete(properties);
    return link;
}

/* Pages, and resources of any type. */

/* Each returns its record, or NULL with `err` set. */
static void *(*const takers[ARM_TYPES])(const struct envelope *, struct error *) = {
    [ARM_BALANCER] = azure_balancer_take,
    [ARM_PUBLIC_IP] = take_public_ip,
    [ARM_FIREWALL] = azure_firewall_take,
    [ARM_LINK] = take_link,
};

static const cJSON *parse_into(struct arena *arena, struct slice value, struct error *err)
{
    cJSON *tree = slice_parse(value, err);
    json_delete_with(arena, tree);
    return tree;
}

struct page {
    struct view *view;
    struct target asked;
};

static bool open_envelope(const struct page *page, struct slice resource, struct envelope *envelope,
                          struct error *err)
{
    enum { ID, TAGS, SKU, PROPERTIES };
    struct slice_member members[] = {{"id"}, {"tags"}, {"sku"}, {"properties"}, {NULL}};
    if (!slice_members(resource, members, err))
        return false;
    const cJSON *id = parse_into(envelope->scratch, members[ID].value, err);
    envelope->tags = parse_into(envelope->scratch, members[TAGS].value, err);
    envelope->sku = parse_into(envelope->scratch, members[SKU].value, err);
    envelope->properties = members[PROPERTIES].value;
    if (!id || !envelope->tags || !envelope->sku)
        return false;

    struct target target = {page->asked.type};
    if (!envelope->properties.start || !arm_id_parse(envelope->scratch, cJSON_GetStringValue(id),
                                                     arm_collection(target.type), &target))
        return error_set(err, ERROR_MALFORMED, "a resource without a fitting id, or properties");
    if (page->asked.name && !text_is_nocase(page->asked.name, target.name))
        return error_set(err, ERROR_MALFORMED, "another resource than was asked for");
    envelope->target = view_keep_target(page->view, target);
    return true;
}

static bool keep_resource(const struct envelope *envelope, struct error *err)
{
    struct view *view = envelope->view;
    /* Pages are no snapshot, so a resource can come twice. */
    if (view_resource(view, envelope->scratch, envelope->target))
        return true;
    void *record = takers[envelope->target.type](envelope, err);
    if (!record)
        return error_wrap(err, "%s", envelope->target.name);
    map_put(&view->indexes[INDEX_RESOURCE],
            view_share(view, target_key(envelope->scratch, envelope->target)), record);
    return true;
}

static bool take_resource(void *user, struct slice resource, struct error *err)
{
    const struct page *page = user;
    struct envelope envelope = {page->view, arena_new()};
    bool taken = open_envelope(page, resource, &envelope, err) && keep_resource(&envelope, err);
    arena_free(envelope.scratch);
    return taken;
}

static bool take_next_link(struct view *view, struct slice value, const char **next_link,
                           struct error *err)
{
    cJSON *link = slice_parse(value, err);
    bool fits = cJSON_IsNull(link) || cJSON_IsString(link);
    if (!text_empty(cJSON_GetStringValue(link)))
        *next_link = arena_strdup(view->arena, cJSON_GetStringValue(link));
    cJSON_Delete(link);
    return fits || error_set(err, ERROR_MALFORMED, "a nextLink that is no text");
}

bool azure_reply_take(struct view *view, struct target target, const char *body, size_t length,
                      const char **next_link, struct error *err)
{
    struct slice whole = {body, body + length};
    struct page page = {view, target};
    *next_link = NULL;
    if (target.name)
        return take_resource(&page, whole, err);

    struct slice_member members[] = {{"value"}, {"nextLink"}, {NULL}};
    if (!slice_members(whole, members, err))
        return false;
    if (!members[0].value.start)
        return error_set(err, ERROR_MALFORMED, "a list without \"value\"");
    return slice_each(members[0].value, take_resource, &page, err) &&
           take_next_link(view, members[1].value, next_link, err);
}
