#include "world.h"

#include <string.h>

#include "azure/observed.h"
#include "azure/reply.h"

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

static cJSON *parse(const char *quoted)
{
    char *text = arena_strdup(scratch, quoted);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    cJSON *tree = cJSON_Parse(text);
    if (!tree)
        fail_msg("not JSON: %s", text);
    return tree;
}

void world_put(cJSON *object, const char *members)
{
    cJSON *tree = parse(arena_printf(scratch, "{%s}", members));
    JSON_EACH (member, tree) {
        cJSON_DeleteItemFromObject(object, member->string);
        if (!cJSON_IsNull(member))
            cJSON_AddItemToObject(object, member->string, cJSON_Duplicate(member, true));
    }
    cJSON_Delete(tree);
}

void world_set(cJSON *resource, const char *properties)
{
    world_put(cJSON_GetObjectItem(resource, "properties"), properties);
}

static cJSON *append(cJSON *list, const char *key, const char *value, const char *properties)
{
    cJSON *item = parse(arena_printf(
        scratch, "{'%s':'%s','properties':{'provisioningState':'Succeeded'}}", key, value));
    world_set(item, properties);
    cJSON_AddItemToArray(list, item);
    return item;
}

cJSON *world_add(struct world *world, const char *id, const char *properties)
{
    return append(world->resources, "id", id, properties);
}

cJSON *world_add_part(cJSON *resource, const char *list, const char *name, const char *properties)
{
    cJSON *parent = cJSON_GetObjectItem(resource, "properties");
    cJSON *items = cJSON_GetObjectItem(parent, list);
    return append(items ? items : cJSON_AddArrayToObject(parent, list), "name", name, properties);
}

void world_remove_parts(cJSON *resource, const char *list)
{
    world_set(resource, arena_printf(scratch, "'%s':[]", list));
}

cJSON *world_add_rule(struct world *world, const char *name, int port, const char *properties)
{
    cJSON *rule = world_add_part(
        world->balancer, "loadBalancingRules", name,
        arena_printf(scratch,
                     "'protocol':'Tcp','frontendPort':%d,'backendPort':%d,'enableFloatingIP':true,"
                     "'enableTcpReset':true,'idleTimeoutInMinutes':4,'loadDistribution':'Default',"
                     "'frontendIPConfiguration':{'id':'/x/" BASE "'},'probe':{'id':'/x/probe'},"
                     "'backendAddressPool':{'id':'/x/kubernetes'}",
                     port, port));
    world_set(rule, properties);
    return rule;
}

cJSON *world_add_security_rule(struct world *world, int priority, const char *access,
                               const char *source, const char *properties)
{
    cJSON *rule = world_add_part(
        world->firewall, "securityRules",
        priority == 500 ? "k8s-azure-lb_allow" : arena_printf(scratch, "rule-%d", priority),
        arena_printf(scratch,
                     "'priority':%d,'access':'%s','direction':'Inbound','protocol':'Tcp',"
                     "'sourceAddressPrefix':'%s','sourcePortRange':'*',"
                     "'destinationAddressPrefix':'%s','destinationPortRanges':['80']",
                     priority, access, source, world->service.addresses.items[0]));
    world_set(rule, properties);
    return rule;
}

void world_annotate(struct world *world, const char *key, const char *value)
{
    struct pairs *annotations = &world->service.annotations;
    for (unsigned i = 0; i < annotations->count; i++) {
        if (text_is(annotations->items[i].key, key)) {
            annotations->items[i].value = value;
            return;
        }
    }
    pairs_add(scratch, annotations, arena_strdup(scratch, key), value);
}

struct service_port *world_add_port(struct world *world, const char *protocol, int port)
{
    struct service_port *added = LIST_PUSH(scratch, &world->service.ports);
    *added = (struct service_port){.protocol = protocol, .port = port, .node_port = 30000 + port};
    return added;
}

static struct world *world_new(const char *balancer_id, const char *address)
{
    struct world *world = ARENA_NEW(scratch, struct world);
    world->service = (struct service){.namespace = "shop",
                                      .name = "web",
                                      .uid = "11111111-2222-4333-8444-555555555555",
                                      .type = SERVICE_LOAD_BALANCER,
                                      .ipv4 = true};
    strings_add(scratch, &world->service.addresses, address);
    world_add_port(world, "TCP", 80)->name = "http";
    world->config = (struct azure_config){.subscription = "sub",
                                          .group = "nodes",
                                          .balancer_group = "nodes",
                                          .firewall_group = "nodes",
                                          .link_group = "nodes",
                                          .sku = "standard",
                                          .subnet = "default",
                                          .firewall_name = "nsg"};
    world->resources = cJSON_CreateArray();
    arena_on_free(scratch, delete_tree, world->resources);
    world->balancer =
        world_add(world, balancer_id, "'backendAddressPools':[{'name':'kubernetes'}]");
    world_put(world->balancer, "'sku':{'name':'Standard'}");
    world->frontend = world_add_part(world->balancer, "frontendIPConfigurations", BASE, "");
    world->probe =
        world_add_part(world->balancer, "probes", "probe",
                       "'protocol':'Tcp','port':30080,'intervalInSeconds':5,'probeThreshold':2");
    world->rule = world_add_rule(world, BASE "-TCP-80", 80, "");
    world->firewall = world_add(world, IN_GROUP("nodes") "networkSecurityGroups/nsg", "");
    return world;
}

struct world *world_public(void)
{
    struct world *world = world_new(BALANCER_ID, "203.0.113.7");
    world_set(world->frontend, "'publicIPAddress':{'id':'" PUBLIC_IP_ID "'}");
    world->ip = world_add(world, PUBLIC_IP_ID, "'ipAddress':'203.0.113.7'");
    world_put(world->ip,
              "'tags':{'k8s-azure-service':'shop/web','k8s-azure-cluster-name':'kubernetes'}");
    world->allow = world_add_security_rule(world, 500, "Allow", "Internet", "");
    return world;
}

struct world *world_internal(void)
{
    struct world *world = world_new(BALANCER_ID "-internal", "10.0.0.7");
    world_set(world->frontend, "'privateIPAddress':'10.0.0.7','subnet':{'id':'/x/default'}");
    world_annotate(world, KEY_INTERNAL, "true");
    return world;
}

static void answer(struct world *world, struct target target)
{
    struct lookup *lookup = view_start_lookup(world->view, target);
    const char *id = target_id(scratch, target);
    struct strings found = {0};
    JSON_EACH (resource, world->resources) {
        const char *own = json_string(resource, "id");
        if ((target.name ? text_is_nocase(own, id) : text_starts_nocase(own, id)) &&
            !(world->hidden && text_has(own, world->hidden)))
            strings_add(scratch, &found, json_print(scratch, resource));
    }
    if (target.name && !found.count) {
        bool hidden = world->hidden && text_has(id, world->hidden);
        lookup->outcome = hidden ? OUTCOME_DENIED : OUTCOME_ABSENT;
        lookup->failure = hidden ? "denied" : "not found";
        return;
    }
    const char *body =
        target.name ? found.items[0]
                    : arena_printf(scratch, "{\"value\":[%s]}", strings_join(scratch, found, ","));
    const char *next_link;
    struct error err;
    if (!azure_reply_take(world->view, target, body, strlen(body), &next_link, &err))
        fail_msg("%s", err.text);
    lookup->outcome = OUTCOME_READ;
}

static void compare(struct world *world)
{
    world->view = view_new(scratch, NULL);
    answer(world, (struct target){ARM_PUBLIC_IP, "sub", "nodes"});
    struct search search = {&world->config, "kubernetes", world->view, world->view};
    struct request *request =
        request_read(scratch, &azure_catalogue, &azure_controller, &world->service, world->lost);
    struct matched match;
    while ((match = azure_match(scratch, &search, request)).needs.count)
        answer(world, match.needs.items[0]);
    world->comparison.request = request;
    azure_compare(scratch, &search, &match, &world->comparison);
}

const char *world_checks(struct world *world)
{
    compare(world);
    world->assessment =
        assess(scratch, &(struct evidence){.claim = {CLAIM_ASKED, &azure_controller},
                                           .comparison = &world->comparison,
                                           .declared = &(struct declared){0},
                                           .history = &(struct history){0}});
    struct strings ids = {0};
    for (unsigned i = 0; i < world->assessment.findings.count; i++)
        strings_add(scratch, &ids, check_id(world->assessment.findings.items[i].check));
    strings_sort(&ids);
    return strings_join(scratch, ids, ",");
}

struct finding world_finding(struct world *world)
{
    const char *ids = world_checks(world);
    if (world->assessment.findings.count == 1)
        return world->assessment.findings.items[0];
    fail_msg("expected one finding, got \"%s\"", ids);
    return (struct finding){0};
}
