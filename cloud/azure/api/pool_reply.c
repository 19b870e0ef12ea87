/* A backend pool lists every Node twice, and every rule. Its members are parsed one at a time. */
#include "azure/api/parsers.h"

struct pool_parser {
    struct resource_set *resources;
    struct pool *pool;
    struct resource_id *vnet;
    unsigned interfaces; /* in the list that is being parsed */
};

static void note_vnet(const struct pool_parser *parser, struct arena *scratch, const char *id)
{
    if (id && !parser->vnet->name)
        *parser->vnet = parse_reference(parser->resources, scratch, ARM_VNET, id);
}

static bool parse_member(void *user, struct slice text, struct error *err)
{
    struct pool_parser *parser = user;
    struct resource_set *resources = parser->resources;
    struct pool *pool = parser->pool;
    struct arena *scratch = arena_new();
    const cJSON *member = parse_into(scratch, text, err);
    const cJSON *properties = json_get(member, "properties");
    const char *address = json_string(properties, "ipAddress");
    const char *interface = json_string(properties, "networkInterfaceIPConfiguration.id");
    struct resource_id instance = {ARM_SCALE_SET};
    if (!interface && !properties)
        interface = json_string(member, "id");
    if (resource_id_parse_part(scratch, interface, &instance))
        strings_add(resources->arena, &pool->instances,
                    resource_set_intern(resources, resource_id_key(scratch, instance)));
    else if (!interface && range_family(address))
        strings_add(resources->arena, &pool->addresses,
                    resource_set_intern(resources, address_canonical(scratch, address)));
    else
        parser->interfaces++;
    pool->forced_up += text_is_nocase(json_string(properties, "adminState"), "Up");
    pool->forced_down += text_is_nocase(json_string(properties, "adminState"), "Down");
    note_vnet(parser, scratch, json_string(properties, "virtualNetwork.id"));
    bool parsed = cJSON_IsObject(member);
    arena_free(scratch);
    return parsed || error_set(err, ERROR_MALFORMED, "a pool's member has an unexpected format");
}

static bool parse_members(struct pool_parser *parser, struct slice list, struct error *err)
{
    parser->interfaces = 0;
    bool parsed = slice_each(list, parse_member, parser, err);
    if (parser->interfaces > parser->pool->interfaces)
        parser->pool->interfaces = parser->interfaces;
    return parsed;
}

/* The texts are interned. */
static void sort_without_repeats(struct strings *list)
{
    unsigned kept = 0;
    strings_sort(list);
    for (unsigned i = 0; i < list->count; i++)
        if (!kept || list->items[kept - 1] != list->items[i])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

struct pool *parse_pool(struct resource_set *resources, struct slice text, struct resource_id *vnet,
                        struct error *err)
{
    enum { STATE, VNET, ADDRESSES, INTERFACES };
    struct slice_member outer[] = {{"name"}, {"properties"}, {NULL}};
    struct slice_member members[] = {{"provisioningState"},
                                     {"virtualNetwork"},
                                     {"loadBalancerBackendAddresses"},
                                     {"backendIPConfigurations"},
                                     {NULL}};
    if (!slice_members(text, outer, err) ||
        (outer[1].value.start && !slice_members(outer[1].value, members, err)))
        return NULL;
    struct arena *scratch = arena_new();
    struct pool *pool = ARENA_NEW(resources->arena, struct pool);
    struct pool_parser parser = {resources, pool, vnet};
    const cJSON *name = parse_into(scratch, outer[0].value, err);
    pool->name = resource_set_intern(resources, cJSON_GetStringValue(name));
    pool->updating = state_is_updating(members[STATE].value);
    note_vnet(&parser, scratch, json_string(parse_into(scratch, members[VNET].value, err), "id"));
    bool parsed = name && parse_members(&parser, members[ADDRESSES].value, err) &&
                  parse_members(&parser, members[INTERFACES].value, err);
    arena_free(scratch);
    sort_without_repeats(&pool->addresses);
    sort_without_repeats(&pool->instances);
    return parsed ? pool : NULL;
}
