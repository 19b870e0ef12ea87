#include "reply.h"

#include <string.h>

enum { LAST_PORT = 65535 };

struct building {
    struct view *view;
    struct arena *scratch;
    struct firewall *firewall;
};

/* A property comes as one text under the singular name, or as a list under the plural. */
static struct strings either(struct arena *arena, const cJSON *properties, const char *singular,
                             const char *plural)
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
    struct strings texts = either(scratch, properties, "sourcePortRange", "sourcePortRanges");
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

static void take_destination(struct building *building, struct security_rule *rule,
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

static bool take_lists(struct building *building, const cJSON *properties,
                       struct security_rule *rule)
{
    struct arena *arena = building->view->arena;
    struct arena *scratch = building->scratch;
    struct strings texts =
        either(scratch, properties, "destinationPortRange", "destinationPortRanges");
    for (unsigned i = 0; i < texts.count; i++)
        if (!parse_ports(scratch, texts.items[i], LIST_PUSH(arena, &rule->ports)))
            return false;
    texts = either(scratch, properties, "sourceAddressPrefix", "sourceAddressPrefixes");
    for (unsigned i = 0; i < texts.count; i++)
        strings_add(arena, &rule->sources, view_share(building->view, texts.items[i]));
    texts = either(scratch, properties, "destinationAddressPrefix", "destinationAddressPrefixes");
    for (unsigned i = 0; i < texts.count; i++)
        take_destination(building, rule, texts.items[i]);
    return true;
}

static bool take_rule(void *user, const char *name, const cJSON *properties)
{
    struct building *building = user;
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

void *azure_firewall_take(const struct envelope *envelope, struct error *err)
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
    if (!azure_each_part(members[1], take_rule,
                         &(struct building){view, envelope->scratch, firewall}, err))
        return NULL;
    *LIST_PUSH(view->arena, &view->firewalls) = firewall;
    return firewall;
}
