#include "reply.h"

#include <limits.h>
#include <string.h>

bool azure_state_unsettled(struct slice state)
{
    cJSON *tree = slice_parse(state, &(struct error){0});
    /* Updating, Creating, Deleting, Migrating; the others are Succeeded, Failed and Canceled. */
    bool unsettled = text_ends_nocase(cJSON_GetStringValue(tree), "ing");
    cJSON_Delete(tree);
    return unsettled;
}

enum protocol azure_protocol_parse(const char *text)
{
    if (text_is_nocase(text, "tcp"))
        return PROTOCOL_TCP;
    if (text_is_nocase(text, "udp"))
        return PROTOCOL_UDP;
    return text_is_nocase(text, "all") || text_is(text, "*") ? PROTOCOL_ALL : PROTOCOL_OTHER;
}

int azure_number(const cJSON *object, const char *path, int otherwise)
{
    long number = json_long(object, path, otherwise);
    return number >= 0 && number <= INT_MAX ? (int)number : otherwise;
}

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

bool azure_each_part(struct slice_member array, azure_part_fn *take, void *user, struct error *err)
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
