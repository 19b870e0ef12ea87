/* Parses scale sets, subnets, route tables and the health metric. */
#include "azure/api/parsers.h"
#include "azure/api/traffic_records.h"

/* The properties of the item that is marked as primary, or else of the first. */
static const cJSON *primary_of(const cJSON *list)
{
    JSON_EACH (item, list)
        if (json_bool(item, "properties.primary", false))
            return json_get(item, "properties");
    return json_get(json_first(list), "properties");
}

void *parse_scale_set(const struct raw_resource *raw, struct error *err)
{
    bool updating;
    cJSON *properties = parse_properties(raw, &updating, err);
    if (!properties)
        return NULL;
    const cJSON *interface = primary_of(
        json_at(properties, "virtualMachineProfile.networkProfile.networkInterfaceConfigurations"));
    const cJSON *configuration = primary_of(json_get(interface, "ipConfigurations"));
    struct scale_set *scale_set = ARENA_NEW(raw->resources->arena, struct scale_set);
    scale_set->subnet = parse_reference(raw->resources, raw->scratch, ARM_SUBNET,
                                        json_string(configuration, "subnet.id"));
    scale_set->nsg = parse_reference(raw->resources, raw->scratch, ARM_NSG,
                                     json_string(interface, "networkSecurityGroup.id"));
    cJSON_Delete(properties);
    return scale_set;
}

/* A link that cannot be followed must not pass for none. */
static bool parse_link(const struct raw_resource *raw, struct slice_member link, enum arm_type type,
                       struct resource_id *id, struct error *err)
{
    const cJSON *tree = parse_into(raw->scratch, link.value, err);
    *id = parse_reference(raw->resources, raw->scratch, type, json_string(tree, "id"));
    return id->name || !link.value.start ||
           error_set(err, ERROR_MALFORMED, "%s has no valid id", link.key);
}

/* A subnet may list the address of every Pod, so only the members that are needed are parsed. */
void *parse_subnet(const struct raw_resource *raw, struct error *err)
{
    enum { STATE, PREFIX, PREFIXES, NSG, ROUTES };
    struct slice_member members[] = {{"provisioningState"}, {"addressPrefix"},
                                     {"addressPrefixes"},   {"networkSecurityGroup"},
                                     {"routeTable"},        {NULL}};
    if (!slice_members(raw->properties, members, err))
        return NULL;
    struct strings prefixes =
        text_split(raw->scratch,
                   cJSON_GetStringValue(parse_into(raw->scratch, members[PREFIX].value, err)), ",");
    JSON_EACH (item, parse_into(raw->scratch, members[PREFIXES].value, err))
        if (cJSON_IsString(item))
            strings_add(raw->scratch, &prefixes, item->valuestring);
    if (!members[STATE].value.start && !prefixes.count) {
        error_set(err, ERROR_MALFORMED, "the properties are not a subnet's");
        return NULL;
    }
    struct subnet *subnet = ARENA_NEW(raw->resources->arena, struct subnet);
    subnet->name = text_first(raw->id.part, raw->id.name);
    subnet->prefixes = ranges_parse(raw->resources->arena, prefixes, NULL);
    subnet->updating = state_is_updating(members[STATE].value);
    return parse_link(raw, members[NSG], ARM_NSG, &subnet->nsg, err) &&
                   parse_link(raw, members[ROUTES], ARM_ROUTE_TABLE, &subnet->route_table, err)
               ? subnet
               : NULL;
}

struct vnet_parser {
    struct raw_resource raw;
    struct vnet *vnet;
};

static bool add_subnet(void *user, struct slice text, struct error *err)
{
    const struct vnet_parser *parser = user;
    struct raw_resource raw = parser->raw;
    struct slice_member members[] = {{"name"}, {"properties"}, {NULL}};
    if (!slice_members(text, members, err))
        return false;
    raw.id.part = resource_set_intern(
        raw.resources, cJSON_GetStringValue(parse_into(raw.scratch, members[0].value, err)));
    raw.properties = members[1].value;
    const struct subnet *subnet = parse_subnet(&raw, err);
    if (subnet)
        *LIST_PUSH(raw.resources->arena, &parser->vnet->subnets) = subnet;
    return subnet;
}

void *parse_vnet(const struct raw_resource *raw, struct error *err)
{
    struct slice_member members[] = {{"subnets"}, {NULL}};
    struct vnet_parser parser = {*raw, ARENA_NEW(raw->resources->arena, struct vnet)};
    return slice_members(raw->properties, members, err) &&
                   slice_each(members[0].value, add_subnet, &parser, err)
               ? parser.vnet
               : NULL;
}

struct route_parser {
    const struct raw_resource *raw;
    struct route_table *table;
    struct strings prefixes;
};

static bool parse_route(void *user, const char *name, const cJSON *properties)
{
    struct route_parser *parser = user;
    struct arena *arena = parser->raw->resources->arena, *scratch = parser->raw->scratch;
    const char *prefix = json_string(properties, "addressPrefix");
    const char *type = json_string(properties, "nextHopType");
    if (!prefix || !type)
        return false;
    strings_add(scratch, &parser->prefixes, arena_strdup(scratch, prefix));
    parser->table->has_internet_route |= text_is_nocase(type, "Internet");
    if (text_ends(prefix, "/0") && range_family(prefix))
        *(range_family(prefix) == 4 ? &parser->table->default_ipv4 : &parser->table->default_ipv6) =
            (struct route){arena_strdup(arena, name), arena_strdup(arena, type),
                           arena_strdup(arena, json_string(properties, "nextHopIpAddress"))};
    return true;
}

void *parse_route_table(const struct raw_resource *raw, struct error *err)
{
    struct slice_member members[] = {{"provisioningState"}, {"routes"}, {NULL}};
    struct route_parser parser = {raw, ARENA_NEW(raw->resources->arena, struct route_table)};
    if (!slice_members(raw->properties, members, err) ||
        !parse_subresources(members[1], parse_route, &parser, err))
        return NULL;
    if (!members[0].value.start && !members[1].value.start) {
        error_set(err, ERROR_MALFORMED, "the properties are not a route table's");
        return NULL;
    }
    parser.table->id = raw->id;
    parser.table->updating = state_is_updating(members[0].value);
    parser.table->prefixes = ranges_parse(raw->resources->arena, parser.prefixes, NULL);
    return parser.table;
}

const char *series_key(struct arena *arena, const char *address, long port)
{
    return arena_printf(arena, "%s %ld", address, port);
}

struct health_parser {
    struct arena *arena, *scratch;
    struct health *health;
};

static const char *dimension(const cJSON *series, const char *name)
{
    JSON_EACH (item, json_get(series, "metadatavalues"))
        if (text_is_nocase(json_string(item, "name.value"), name))
            return json_string(item, "value");
    return NULL;
}

static void add_series(const struct health_parser *parser, const cJSON *tree)
{
    const char *address = dimension(tree, "FrontendIPAddress");
    const char *port_text = dimension(tree, "FrontendPort");
    long port;
    if (!range_family(address) || !port_text || !text_to_long(port_text, &port))
        return;
    struct series *series = ARENA_NEW(parser->arena, struct series);
    series->latest = -1;
    JSON_EACH (minute, json_get(tree, "data")) {
        const cJSON *average = json_get(minute, "average");
        if (!cJSON_IsNumber(average) || average->valuedouble < 0)
            continue;
        series->latest = average->valuedouble;
        series->zeros = series->latest > 0 ? 0 : series->zeros + 1;
    }
    /* Of two series for one port, the healthier counts. */
    const char *key = series_key(parser->arena, address_canonical(parser->scratch, address), port);
    const struct series *other = map_get(&parser->health->series, key);
    if (series->latest >= 0 && (!other || series->zeros < other->zeros))
        map_put(&parser->health->series, key, series);
}

static bool parse_series(void *user, struct slice text, struct error *err)
{
    cJSON *tree = slice_parse(text, err);
    if (!tree)
        return false;
    add_series(user, tree);
    cJSON_Delete(tree);
    return true;
}

static bool parse_metric(void *user, struct slice text, struct error *err)
{
    const struct health_parser *parser = user;
    enum { NAME, CODE, SERIES };
    struct slice_member members[] = {{"name"}, {"errorCode"}, {"timeseries"}, {NULL}};
    if (!slice_members(text, members, err))
        return false;
    const char *name = json_string(parse_into(parser->scratch, members[NAME].value, err), "value");
    const char *code = cJSON_GetStringValue(parse_into(parser->scratch, members[CODE].value, err));
    if (!text_is_nocase(name, "DipAvailability"))
        return true;
    /* Azure Monitor reports a failed query inside a 200 reply. */
    if (code && !text_is_nocase(code, "Success"))
        return error_set(err, ERROR_UNAVAILABLE, "the metric has the errorCode %s",
                         text_quote(parser->scratch, code));
    return slice_each(members[SERIES].value, parse_series, user, err);
}

bool parse_health(struct resource_set *resources, struct resource_id id, struct slice reply,
                  struct error *err)
{
    struct slice_member members[] = {{"value"}, {NULL}};
    if (!slice_members(reply, members, err))
        return false;
    if (!members[0].value.start)
        return error_set(err, ERROR_MALFORMED, "metrics without \"value\"");
    struct health_parser parser = {resources->arena, arena_new(),
                                   ARENA_NEW(resources->arena, struct health)};
    map_free_with(resources->arena, &parser.health->series);
    bool parsed = slice_each(members[0].value, parse_metric, &parser, err);
    arena_free(parser.scratch);
    if (parsed)
        map_put(&resources->indexes[INDEX_RESOURCE], resource_id_key(resources->arena, id),
                parser.health);
    return parsed;
}
