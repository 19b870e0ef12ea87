#include "azure/api/reply.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "azure/api/parsers.h"

enum { DEFAULT_IDLE_MINUTES = 4, LAST_PORT = 65535 };

bool state_is_updating(struct slice state)
{
    cJSON *tree = slice_parse(state, &(struct error){0});
    /* Updating, Creating, Deleting, Migrating; the others are Succeeded, Failed and Canceled. */
    bool updating = text_ends_nocase(cJSON_GetStringValue(tree), "ing");
    cJSON_Delete(tree);
    return updating;
}

static enum protocol parse_protocol(const char *text)
{
    if (text_is_nocase(text, "tcp"))
        return PROTOCOL_TCP;
    if (text_is_nocase(text, "udp"))
        return PROTOCOL_UDP;
    return text_is_nocase(text, "all") || text_is(text, "*") ? PROTOCOL_ALL : PROTOCOL_OTHER;
}

/* A whole number that fits an int, or else `otherwise`. */
static int number_at(const cJSON *object, const char *path, int otherwise)
{
    long number = json_long(object, path, otherwise);
    return number >= 0 && number <= INT_MAX ? (int)number : otherwise;
}

struct subresource_parser {
    subresource_fn *parse;
    void *user;
};

static bool parse_subresource(void *user, struct slice item, struct error *err)
{
    const struct subresource_parser *parts = user;
    cJSON *tree = slice_parse(item, err);
    if (!tree)
        return false;
    const char *name = json_string(tree, "name");
    const cJSON *properties = json_get(tree, "properties");
    bool parsed = name && cJSON_IsObject(properties) && parts->parse(parts->user, name, properties);
    cJSON_Delete(tree);
    return parsed || error_set(err, ERROR_MALFORMED, "an item has an unexpected format");
}

bool parse_subresources(struct slice_member array, subresource_fn *parse, void *user,
                        struct error *err)
{
    return slice_each(array.value, parse_subresource, &(struct subresource_parser){parse, user},
                      err) ||
           error_wrap(err, "%s", array.key);
}

cJSON *parse_properties(const struct raw_resource *raw, bool *updating, struct error *err)
{
    struct slice_member members[] = {{"provisioningState"}, {NULL}};
    if (!slice_members(raw->properties, members, err))
        return NULL;
    *updating = state_is_updating(members[0].value);
    return slice_parse(raw->properties, err);
}

struct resource_id parse_reference(struct resource_set *resources, struct arena *scratch,
                                   enum arm_type type, const char *text)
{
    struct resource_id id = {type};
    bool parsed = type == ARM_SUBNET ? resource_id_parse_part(scratch, text, &id)
                                     : resource_id_parse(scratch, text, arm_collection(type), &id);
    return parsed ? resource_set_intern_id(resources, id) : (struct resource_id){type};
}

/* Load balancers. */

struct balancer_parser {
    struct resource_set *resources;
    struct arena *scratch;
    struct balancer *balancer;
    struct map frontends, probes, pools; /* by name in lower case */
};

static void *subresource_by_id(const struct balancer_parser *parser, const struct map *parts,
                               const char *id)
{
    return id ? map_get(parts, text_lower(parser->scratch, resource_id_last_segment(id))) : NULL;
}

static void add_ip_group(struct resource_set *resources, struct resource_id ip)
{
    for (unsigned i = 0; i < resources->ip_groups.count; i++)
        if (text_is_nocase(resources->ip_groups.items[i].group, ip.group) &&
            text_is_nocase(resources->ip_groups.items[i].subscription, ip.subscription))
            return;
    ip.name = NULL;
    *LIST_PUSH(resources->arena, &resources->ip_groups) = ip;
}

/* Records that a Service may be using the frontend. `name_prefix` must be interned. */
static void index_by_name_prefix(struct resource_set *resources, const char *name_prefix,
                                 const struct frontend *frontend)
{
    struct map *index = &resources->indexes[INDEX_FRONTENDS_BY_NAME_PREFIX];
    struct frontends *list = map_get(index, name_prefix);
    if (!list) {
        list = ARENA_NEW(resources->arena, struct frontends);
        map_put(index, name_prefix, list);
    }
    for (unsigned i = 0; i < list->count; i++)
        if (list->items[i] == frontend)
            return;
    *LIST_PUSH(resources->arena, list) = frontend;
    if (frontend->ip.name)
        add_ip_group(resources, frontend->ip);
}

static void note_vnet(const struct balancer_parser *parser, const char *id)
{
    if (!parser->balancer->vnet.name)
        parser->balancer->vnet = parse_reference(parser->resources, parser->scratch, ARM_VNET, id);
}

static bool parse_frontend_address(struct balancer_parser *parser, const cJSON *properties,
                                   struct frontend *frontend)
{
    struct resource_set *resources = parser->resources;
    const char *address = json_string(properties, "privateIPAddress");
    const cJSON *public_ip = json_get(properties, "publicIPAddress");
    if (public_ip && !cJSON_IsNull(public_ip)) {
        struct resource_id ip = {ARM_PUBLIC_IP};
        if (!resource_id_parse(parser->scratch, json_string(public_ip, "id"),
                               arm_collection(ARM_PUBLIC_IP), &ip))
            return false;
        frontend->ip = resource_set_intern_id(resources, ip);
        map_put(&resources->indexes[INDEX_FRONTEND_BY_IP],
                resource_set_intern(resources, resource_id_key(parser->scratch, ip)), frontend);
    } else if (!text_empty(address)) {
        frontend->private_address =
            resource_set_intern(resources, address_canonical(parser->scratch, address));
        map_put(&resources->indexes[INDEX_FRONTEND_BY_ADDRESS], frontend->private_address,
                frontend);
    }
    note_vnet(parser, json_string(properties, "subnet.id"));
    frontend->subnet = resource_set_intern(
        resources, resource_id_last_segment(json_string(properties, "subnet.id")));
    return true;
}

static bool parse_frontend(void *user, const char *name, const cJSON *properties)
{
    struct balancer_parser *parser = user;
    struct resource_set *resources = parser->resources;
    struct frontend *frontend = ARENA_NEW(resources->arena, struct frontend);
    frontend->balancer = parser->balancer;
    frontend->name = resource_set_intern(resources, name);
    frontend->has_other_users = json_first(json_get(properties, "outboundRules")) ||
                                json_first(json_get(properties, "inboundNatRules"));
    frontend->has_gateway = json_string(properties, "gatewayLoadBalancer.id");
    if (!parse_frontend_address(parser, properties, frontend))
        return false;
    struct name_prefix name_prefix = name_prefix_of_name(name);
    if (*name_prefix.text && !frontend->ip.name && !frontend->subnet && !frontend->private_address)
        return false;
    if (*name_prefix.text)
        index_by_name_prefix(resources, resource_set_intern(resources, name_prefix.text), frontend);
    *LIST_PUSH(resources->arena, &parser->balancer->frontends) = frontend;
    map_put(&parser->frontends, text_lower(parser->scratch, name), frontend);
    return true;
}

static bool parse_probe(void *user, const char *name, const cJSON *properties)
{
    struct balancer_parser *parser = user;
    const char *protocol = json_string(properties, "protocol");
    const char *path = json_string(properties, "requestPath");
    int threshold = number_at(properties, "probeThreshold", 0);
    if (!protocol)
        return false;
    struct probe *probe = ARENA_NEW(parser->resources->arena, struct probe);
    *probe = (struct probe){
        .name = resource_set_intern(parser->resources, name),
        .protocol = resource_set_intern(parser->resources, text_upper(parser->scratch, protocol)),
        .path = text_empty(path) ? NULL : resource_set_intern(parser->resources, path),
        .port = number_at(properties, "port", 0),
        .interval = number_at(properties, "intervalInSeconds", 0),
        /* Azure fills in a threshold of 1 for clients that set only the older numberOfProbes. */
        .count = threshold > 1 ? threshold : number_at(properties, "numberOfProbes", threshold),
        .shared = text_is_nocase(name, "cluster-service-shared-health-probe"),
        .fails_open =
            text_is_nocase(json_string(properties, "noHealthyBackendsBehavior"), "AllProbedUp"),
    };
    map_put(&parser->probes, text_lower(parser->scratch, name), probe);
    return true;
}

/* A pool that the load balancer does not list has a name, and no members. */
static const struct pool *pool_by_id(struct balancer_parser *parser, const char *id)
{
    struct pool *pool = subresource_by_id(parser, &parser->pools, id);
    if (!pool) {
        pool = ARENA_NEW(parser->resources->arena, struct pool);
        pool->name = resource_set_intern(parser->resources, resource_id_last_segment(id));
        map_put(&parser->pools, text_lower(parser->scratch, pool->name), pool);
    }
    return pool;
}

static bool parse_balancer_rule(void *user, const char *name, const cJSON *properties)
{
    struct balancer_parser *parser = user;
    struct resource_set *resources = parser->resources;
    struct frontend *frontend = subresource_by_id(
        parser, &parser->frontends, json_string(properties, "frontendIPConfiguration.id"));
    struct probe *probe =
        subresource_by_id(parser, &parser->probes, json_string(properties, "probe.id"));
    if (probe)
        probe->rule_count++;
    struct name_prefix name_prefix = name_prefix_of_name(name);
    if (!*name_prefix.text) {
        if (frontend)
            frontend->has_other_users = true;
        return true;
    }
    const char *distribution = json_string(properties, "loadDistribution");
    const char *pool =
        text_first(json_string(properties, "backendAddressPool.id"),
                   json_string(json_first(json_get(properties, "backendAddressPools")), "id"));
    struct rule *rule = ARENA_NEW(resources->arena, struct rule);
    *rule = (struct rule){
        .name = resource_set_intern(resources, name),
        .name_prefix = resource_set_intern(resources, name_prefix.text),
        .frontend = frontend,
        .probe = probe,
        .pool = pool ? pool_by_id(parser, pool) : NULL,
        .distribution = distribution ? resource_set_intern(resources, distribution) : "Default",
        .protocol = parse_protocol(json_string(properties, "protocol")),
        .port = number_at(properties, "frontendPort", -1),
        .backend_port = number_at(properties, "backendPort", 0),
        .idle_minutes = number_at(properties, "idleTimeoutInMinutes", DEFAULT_IDLE_MINUTES),
        .floating_ip = json_bool(properties, "enableFloatingIP", false),
        .tcp_reset = json_bool(properties, "enableTcpReset", false),
    };
    if (!frontend || rule->port < 0 || !json_string(properties, "protocol"))
        return false;
    rule->next_of_frontend = frontend->rules;
    frontend->rules = rule;
    index_by_name_prefix(resources, rule->name_prefix, frontend);
    return true;
}

static bool add_pool(void *user, struct slice text, struct error *err)
{
    struct balancer_parser *parser = user;
    struct pool *pool = parse_pool(parser->resources, text, &parser->balancer->vnet, err);
    if (pool && pool->name) {
        strings_add(parser->resources->arena, &parser->balancer->pools, pool->name);
        map_put(&parser->pools, text_lower(parser->scratch, pool->name), pool);
    }
    return pool;
}

static void *parse_balancer(const struct raw_resource *raw, struct error *err)
{
    enum { STATE, FRONTENDS, PROBES, RULES, POOLS };
    struct slice_member members[] = {
        {"provisioningState"},  {"frontendIPConfigurations"}, {"probes"},
        {"loadBalancingRules"}, {"backendAddressPools"},      {NULL}};
    if (!slice_members(raw->properties, members, err))
        return NULL;
    if (!members[STATE].value.start && !members[FRONTENDS].value.start) {
        error_set(err, ERROR_MALFORMED, "the properties are not a load balancer's");
        return NULL;
    }
    struct resource_set *resources = raw->resources;
    const char *sku = json_string(raw->sku, "name");
    struct balancer *balancer = ARENA_NEW(resources->arena, struct balancer);
    balancer->id = raw->id;
    balancer->sku = sku ? text_lower(resources->arena, sku) : NULL;
    balancer->updating = state_is_updating(members[STATE].value);
    JSON_EACH (tag, raw->tags)
        if (text_starts_nocase(tag->string, "aks-managed-"))
            balancer->managed_by_aks = true;

    struct balancer_parser parser = {resources, raw->scratch, balancer};
    bool parsed = parse_subresources(members[FRONTENDS], parse_frontend, &parser, err) &&
                  parse_subresources(members[PROBES], parse_probe, &parser, err) &&
                  slice_each(members[POOLS].value, add_pool, &parser, err) &&
                  parse_subresources(members[RULES], parse_balancer_rule, &parser, err);
    map_free(&parser.pools);
    map_free(&parser.frontends);
    map_free(&parser.probes);
    if (!parsed)
        return NULL;
    *LIST_PUSH(resources->arena, &resources->balancers) = balancer;
    return balancer;
}

/* Network security groups. */

struct nsg_parser {
    struct resource_set *resources;
    struct arena *scratch;
    struct nsg *nsg;
};

struct strings singular_or_plural(struct arena *arena, const cJSON *properties,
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

/* Clients choose their source ports freely, so a rule for only some of them is left out. */
static bool applies_to_all_source_ports(struct arena *scratch, const cJSON *properties)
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

/* The addresses among `texts`. The rest goes to `tags`. */
static struct ranges parse_prefixes(const struct nsg_parser *parser, struct strings texts,
                                    struct strings *tags)
{
    struct ranges ranges = ranges_parse(parser->resources->arena, texts, tags);
    for (unsigned i = 0; i < tags->count; i++)
        tags->items[i] = resource_set_intern(parser->resources, tags->items[i]);
    return ranges;
}

static void add_if_host(const struct nsg_parser *parser, struct security_rule *rule,
                        const char *text)
{
    struct range range;
    if (!range_parse(text, &range) || memcmp(&range.first, &range.last, sizeof range.first) != 0)
        return;
    const char *bare = arena_strndup(parser->scratch, text, strcspn(text, "/"));
    strings_add(parser->resources->arena, &rule->hosts,
                resource_set_intern(parser->resources, address_canonical(parser->scratch, bare)));
}

static bool parse_security_rule_lists(struct nsg_parser *parser, const cJSON *properties,
                                      struct security_rule *rule)
{
    struct arena *arena = parser->resources->arena;
    struct arena *scratch = parser->scratch;
    struct strings texts =
        singular_or_plural(scratch, properties, "destinationPortRange", "destinationPortRanges");
    for (unsigned i = 0; i < texts.count; i++)
        if (!parse_ports(scratch, texts.items[i], LIST_PUSH(arena, &rule->ports)))
            return false;
    texts = singular_or_plural(scratch, properties, "sourceAddressPrefix", "sourceAddressPrefixes");
    rule->sources = parse_prefixes(parser, texts, &rule->source_tags);
    rule->from_groups = json_first(json_get(properties, "sourceApplicationSecurityGroups"));
    rule->to_groups = json_first(json_get(properties, "destinationApplicationSecurityGroups"));
    rule->source_is_list = json_first(json_get(properties, "sourceAddressPrefixes"));
    texts = singular_or_plural(scratch, properties, "destinationAddressPrefix",
                               "destinationAddressPrefixes");
    rule->destinations = parse_prefixes(parser, texts, &rule->destination_tags);
    for (unsigned i = 0; i < texts.count; i++)
        add_if_host(parser, rule, texts.items[i]);
    return true;
}

static bool parse_security_rule(void *user, const char *name, const cJSON *properties)
{
    struct nsg_parser *parser = user;
    struct resource_set *resources = parser->resources;
    const char *direction = json_string(properties, "direction");
    const char *access = json_string(properties, "access");
    const char *protocol = json_string(properties, "protocol");
    int priority = number_at(properties, "priority", -1);
    if (!direction || !access || !protocol || priority < 0)
        return false;
    if (!text_is_nocase(direction, "Inbound") ||
        !applies_to_all_source_ports(parser->scratch, properties))
        return true;
    struct security_rule *rule = ARENA_NEW(resources->arena, struct security_rule);
    rule->name = arena_strdup(resources->arena, name);
    rule->protocol = parse_protocol(protocol);
    rule->priority = priority;
    rule->allows = text_is_nocase(access, "Allow");
    parser->nsg->has_managed_rules |= security_rule_is_managed(rule);
    parser->nsg->has_older_rules |= *name_prefix_of_name(name).text != 0;
    *LIST_PUSH(resources->arena, &parser->nsg->rules) = rule;
    return parse_security_rule_lists(parser, properties, rule);
}

static int by_priority(const void *left, const void *right)
{
    const struct security_rule *a = *(const struct security_rule *const *)left;
    const struct security_rule *b = *(const struct security_rule *const *)right;
    return a->priority != b->priority ? a->priority - b->priority : strcmp(a->name, b->name);
}

static void *parse_nsg(const struct raw_resource *raw, struct error *err)
{
    struct slice_member members[] = {{"provisioningState"}, {"securityRules"}, {NULL}};
    if (!slice_members(raw->properties, members, err))
        return NULL;
    if (!members[0].value.start && !members[1].value.start) {
        error_set(err, ERROR_MALFORMED, "the properties are not a security group's");
        return NULL;
    }
    struct resource_set *resources = raw->resources;
    struct nsg *nsg = ARENA_NEW(resources->arena, struct nsg);
    nsg->id = raw->id;
    nsg->updating = state_is_updating(members[0].value);
    if (!parse_subresources(members[1], parse_security_rule,
                            &(struct nsg_parser){resources, raw->scratch, nsg}, err))
        return NULL;
    nsg->belongs_to_cluster = nsg->has_managed_rules || nsg->has_older_rules ||
                              text_starts_nocase(nsg->id.name, "aks-agentpool-");
    if (nsg->rules.count)
        qsort(nsg->rules.items, nsg->rules.count, sizeof *nsg->rules.items, by_priority);
    *LIST_PUSH(resources->arena, &resources->nsgs) = nsg;
    return nsg;
}

/* Public IPs. */

static void parse_ip_tags(const struct raw_resource *raw, const cJSON *properties,
                          struct public_ip *ip)
{
    struct resource_set *resources = raw->resources;
    JSON_EACH (tag, raw->tags)
        if (tag->string && cJSON_IsString(tag))
            pairs_add(resources->arena, &ip->tags, resource_set_intern(resources, tag->string),
                      resource_set_intern(resources, tag->valuestring));
    JSON_EACH (tag, json_get(properties, "ipTags")) {
        const char *type = json_string(tag, "ipTagType");
        const char *value = json_string(tag, "tag");
        if (type && value)
            strings_add(resources->arena, &ip->ip_tags,
                        arena_printf(resources->arena, "%s=%s", type, value));
    }
}

static void *parse_public_ip(const struct raw_resource *raw, struct error *err)
{
    struct resource_set *resources = raw->resources;
    struct public_ip *ip = ARENA_NEW(resources->arena, struct public_ip);
    cJSON *properties = parse_properties(raw, &ip->updating, err);
    if (!properties)
        return NULL;
    ip->id = raw->id;
    ip->prefix_id = resource_set_intern(resources, json_string(properties, "publicIPPrefix.id"));
    ip->dns_label =
        resource_set_intern(resources, json_string(properties, "dnsSettings.domainNameLabel"));
    parse_ip_tags(raw, properties, ip);

    const char *address = json_string(properties, "ipAddress");
    if (!text_empty(address)) {
        ip->address = resource_set_intern(resources, address_canonical(raw->scratch, address));
        map_put(&resources->indexes[INDEX_IP_BY_ADDRESS], ip->address, ip);
    }
    bool ipv6 = text_is_nocase(json_string(properties, "publicIPAddressVersion"), "IPv6");
    ip->family = ipv6 || text_has(address, ":") ? 6 : 4;

    const char *user = json_string(properties, "ipConfiguration.id");
    struct resource_id balancer_id = {ARM_BALANCER};
    ip->attached = user || json_string(properties, "natGateway.id");
    if (resource_id_parse(raw->scratch, user, arm_collection(ARM_BALANCER), &balancer_id))
        ip->balancer_id = resource_set_intern_id(resources, balancer_id);
    cJSON_Delete(properties);
    *LIST_PUSH(resources->arena, &resources->ips) = ip;
    return ip;
}

/* Private Link Services. */

static struct strings parse_strings(struct resource_set *resources, const cJSON *array)
{
    struct strings list = {0};
    JSON_EACH (item, array)
        if (cJSON_IsString(item))
            strings_add(resources->arena, &list, resource_set_intern(resources, item->valuestring));
    return list;
}

static void parse_pls_addresses(struct resource_set *resources, const cJSON *properties,
                                struct pls *pls)
{
    JSON_EACH (item, json_get(properties, "ipConfigurations")) {
        const char *subnet = resource_id_last_segment(json_string(item, "properties.subnet.id"));
        const char *address = json_string(item, "properties.privateIPAddress");
        pls->address_count++;
        if (subnet && !strings_have_nocase(pls->subnets, subnet))
            strings_add(resources->arena, &pls->subnets, resource_set_intern(resources, subnet));
        if (address &&
            text_is_nocase(json_string(item, "properties.privateIPAllocationMethod"), "Static"))
            strings_add(resources->arena, &pls->static_addresses,
                        resource_set_intern(resources, address));
    }
}

static void *parse_pls(const struct raw_resource *raw, struct error *err)
{
    struct resource_set *resources = raw->resources;
    struct pls *pls = ARENA_NEW(resources->arena, struct pls);
    cJSON *properties = parse_properties(raw, &pls->updating, err);
    if (!properties)
        return NULL;
    pls->id = raw->id;
    JSON_EACH (tag, raw->tags)
        if (text_is_nocase(tag->string, "k8s-azure-owner-service"))
            pls->owner = resource_set_intern(resources, cJSON_GetStringValue(tag));
    pls->proxy_protocol = json_bool(properties, "enableProxyProtocol", false);
    pls->fqdns = parse_strings(resources, json_get(properties, "fqdns"));
    pls->visibility = parse_strings(resources, json_at(properties, "visibility.subscriptions"));
    pls->auto_approval =
        parse_strings(resources, json_at(properties, "autoApproval.subscriptions"));
    parse_pls_addresses(resources, properties, pls);
    JSON_EACH (frontend, json_get(properties, "loadBalancerFrontendIpConfigurations")) {
        const char *id = json_string(frontend, "id");
        struct resource_id balancer = {ARM_BALANCER};
        if (resource_id_parse(raw->scratch, id, arm_collection(ARM_BALANCER), &balancer))
            map_put(&resources->indexes[INDEX_PLS_BY_FRONTEND],
                    resource_set_intern(resources, frontend_key(raw->scratch, balancer,
                                                                resource_id_last_segment(id))),
                    pls);
    }
    cJSON_Delete(properties);
    return pls;
}

/* Pages, and resources of any type. */

/* Each returns its record, or NULL with `err` set. */
static void *(*const parsers[ARM_TYPES])(const struct raw_resource *, struct error *) = {
    [ARM_BALANCER] = parse_balancer, [ARM_PUBLIC_IP] = parse_public_ip,     [ARM_NSG] = parse_nsg,
    [ARM_PLS] = parse_pls,           [ARM_SCALE_SET] = parse_scale_set,     [ARM_VNET] = parse_vnet,
    [ARM_SUBNET] = parse_subnet,     [ARM_ROUTE_TABLE] = parse_route_table,
};

const cJSON *parse_into(struct arena *arena, struct slice value, struct error *err)
{
    cJSON *tree = slice_parse(value, err);
    json_delete_with(arena, tree);
    return tree;
}

struct page {
    struct resource_set *resources;
    struct resource_id requested;
};

static bool split_resource(const struct page *page, struct slice resource, struct raw_resource *raw,
                           struct error *err)
{
    enum { ID, TAGS, SKU, PROPERTIES };
    struct slice_member members[] = {{"id"}, {"tags"}, {"sku"}, {"properties"}, {NULL}};
    if (!slice_members(resource, members, err))
        return false;
    const cJSON *id_text = parse_into(raw->scratch, members[ID].value, err);
    raw->tags = parse_into(raw->scratch, members[TAGS].value, err);
    raw->sku = parse_into(raw->scratch, members[SKU].value, err);
    raw->properties = members[PROPERTIES].value;
    if (!id_text || !raw->tags || !raw->sku)
        return false;

    struct resource_id id = {page->requested.type};
    if (!raw->properties.start || !resource_id_parse(raw->scratch, cJSON_GetStringValue(id_text),
                                                     arm_collection(id.type), &id))
        return error_set(err, ERROR_MALFORMED,
                         "a resource without a matching id, or without properties");
    if (page->requested.name && !text_is_nocase(page->requested.name, id.name))
        return error_set(err, ERROR_MALFORMED, "not the resource that was requested");
    id.part = page->requested.part;
    raw->id = resource_set_intern_id(page->resources, id);
    return true;
}

static bool add_resource(const struct raw_resource *raw, struct error *err)
{
    struct resource_set *resources = raw->resources;
    /* The list can change between pages, so a resource can appear twice. */
    if (resource_set_record(resources, raw->scratch, raw->id))
        return true;
    void *record = parsers[raw->id.type](raw, err);
    if (!record)
        return error_wrap(err, "%s", raw->id.name);
    map_put(&resources->indexes[INDEX_RESOURCE],
            resource_set_intern(resources, resource_id_key(raw->scratch, raw->id)), record);
    return true;
}

static bool parse_resource(void *user, struct slice resource, struct error *err)
{
    const struct page *page = user;
    struct raw_resource raw = {page->resources, arena_new()};
    bool parsed = split_resource(page, resource, &raw, err) && add_resource(&raw, err);
    arena_free(raw.scratch);
    return parsed;
}

static bool parse_next_link(struct resource_set *resources, struct slice value,
                            const char **next_link, struct error *err)
{
    cJSON *node = slice_parse(value, err);
    bool fits = cJSON_IsNull(node) || cJSON_IsString(node);
    if (!text_empty(cJSON_GetStringValue(node)))
        *next_link = arena_strdup(resources->arena, cJSON_GetStringValue(node));
    cJSON_Delete(node);
    return fits || error_set(err, ERROR_MALFORMED, "a nextLink that is not a string");
}

bool azure_reply_parse(struct resource_set *resources, struct resource_id id, const char *body,
                       size_t length, const char **next_link, struct error *err)
{
    struct slice whole = {body, body + length};
    struct page page = {resources, id};
    *next_link = NULL;
    if (id.type == ARM_HEALTH)
        return parse_health(resources, id, whole, err);
    if (id.name)
        return parse_resource(&page, whole, err);

    struct slice_member members[] = {{"value"}, {"nextLink"}, {NULL}};
    if (!slice_members(whole, members, err))
        return false;
    if (!members[0].value.start)
        return error_set(err, ERROR_MALFORMED, "a list without \"value\"");
    return slice_each(members[0].value, parse_resource, &page, err) &&
           parse_next_link(resources, members[1].value, next_link, err);
}
