#include "azure/fixture.h"

#include <string.h>

#include "azure/api/reply.h"
#include "azure/observed/observed.h"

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

void estate_put(cJSON *object, const char *members)
{
    cJSON *tree = parse(arena_printf(scratch, "{%s}", members));
    JSON_EACH (member, tree) {
        cJSON_DeleteItemFromObject(object, member->string);
        if (!cJSON_IsNull(member))
            cJSON_AddItemToObject(object, member->string, cJSON_Duplicate(member, true));
    }
    cJSON_Delete(tree);
}

void estate_set(cJSON *resource, const char *properties)
{
    estate_put(cJSON_GetObjectItem(resource, "properties"), properties);
}

static cJSON *append(cJSON *list, const char *key, const char *value, const char *properties)
{
    cJSON *item = parse(arena_printf(
        scratch, "{'%s':'%s','properties':{'provisioningState':'Succeeded'}}", key, value));
    estate_set(item, properties);
    cJSON_AddItemToArray(list, item);
    return item;
}

cJSON *estate_add(struct estate *estate, const char *id, const char *properties)
{
    return append(estate->resources, "id", id, properties);
}

cJSON *estate_add_part(cJSON *resource, const char *list, const char *name, const char *properties)
{
    cJSON *parent = cJSON_GetObjectItem(resource, "properties");
    cJSON *items = cJSON_GetObjectItem(parent, list);
    return append(items ? items : cJSON_AddArrayToObject(parent, list), "name", name, properties);
}

void estate_remove_parts(cJSON *resource, const char *list)
{
    estate_set(resource, arena_printf(scratch, "'%s':[]", list));
}

cJSON *estate_add_rule(struct estate *estate, const char *name, int port, const char *properties)
{
    cJSON *rule = estate_add_part(
        estate->balancer, "loadBalancingRules", name,
        arena_printf(scratch,
                     "'protocol':'Tcp','frontendPort':%d,'backendPort':%d,'enableFloatingIP':true,"
                     "'enableTcpReset':true,'idleTimeoutInMinutes':4,'loadDistribution':'Default',"
                     "'frontendIPConfiguration':{'id':'/x/" BASE "'},'probe':{'id':'/x/probe'},"
                     "'backendAddressPool':{'id':'/x/kubernetes'}",
                     port, port));
    estate_set(rule, properties);
    return rule;
}

cJSON *estate_add_security_rule(struct estate *estate, int priority, const char *access,
                                const char *source, const char *properties)
{
    cJSON *rule = estate_add_part(
        estate->firewall, "securityRules",
        priority == 500 ? "k8s-azure-lb_allow" : arena_printf(scratch, "rule-%d", priority),
        arena_printf(scratch,
                     "'priority':%d,'access':'%s','direction':'Inbound','protocol':'Tcp',"
                     "'sourceAddressPrefix':'%s','sourcePortRange':'*',"
                     "'destinationAddressPrefix':'%s','destinationPortRanges':['80']",
                     priority, access, source, estate->service.addresses.items[0]));
    estate_set(rule, properties);
    return rule;
}

void estate_annotate(struct estate *estate, const char *key, const char *value)
{
    struct pairs *annotations = &estate->service.annotations;
    for (unsigned i = 0; i < annotations->count; i++) {
        if (text_is(annotations->items[i].key, key)) {
            annotations->items[i].value = value;
            return;
        }
    }
    pairs_add(scratch, annotations, arena_strdup(scratch, key), value);
}

struct service_port *estate_add_port(struct estate *estate, const char *protocol, int port)
{
    struct service_port *added = LIST_PUSH(scratch, &estate->service.ports);
    *added = (struct service_port){.protocol = protocol, .port = port, .node_port = 30000 + port};
    return added;
}

static struct estate *estate_new(const char *balancer_id, const char *address)
{
    struct estate *estate = ARENA_NEW(scratch, struct estate);
    estate->service = (struct service){.namespace = "shop",
                                       .name = "web",
                                       .uid = "11111111-2222-4333-8444-555555555555",
                                       .type = SERVICE_LOAD_BALANCER,
                                       .ipv4 = true};
    strings_add(scratch, &estate->service.addresses, address);
    estate_add_port(estate, "TCP", 80)->name = "http";
    estate->config = (struct azure_config){.subscription = "sub",
                                           .group = "nodes",
                                           .balancer_group = "nodes",
                                           .firewall_group = "nodes",
                                           .link_group = "nodes",
                                           .sku = "standard",
                                           .subnet = "default",
                                           .firewall_name = "nsg"};
    estate->resources = cJSON_CreateArray();
    arena_on_free(scratch, delete_tree, estate->resources);
    estate->balancer =
        estate_add(estate, balancer_id, "'backendAddressPools':[{'name':'kubernetes'}]");
    estate_put(estate->balancer, "'sku':{'name':'Standard'}");
    estate->frontend = estate_add_part(estate->balancer, "frontendIPConfigurations", BASE, "");
    estate->probe =
        estate_add_part(estate->balancer, "probes", "probe",
                        "'protocol':'Tcp','port':30080,'intervalInSeconds':5,'probeThreshold':2");
    estate->rule = estate_add_rule(estate, BASE "-TCP-80", 80, "");
    estate->firewall = estate_add(estate, IN_GROUP("nodes") "networkSecurityGroups/nsg", "");
    return estate;
}

struct estate *estate_public(void)
{
    struct estate *estate = estate_new(BALANCER_ID, "203.0.113.7");
    estate_set(estate->frontend, "'publicIPAddress':{'id':'" PUBLIC_IP_ID "'}");
    estate->ip = estate_add(estate, PUBLIC_IP_ID, "'ipAddress':'203.0.113.7'");
    estate_put(estate->ip,
               "'tags':{'k8s-azure-service':'shop/web','k8s-azure-cluster-name':'kubernetes'}");
    estate->allow = estate_add_security_rule(estate, 500, "Allow", "Internet", "");
    return estate;
}

struct estate *estate_internal(void)
{
    struct estate *estate = estate_new(BALANCER_ID "-internal", "10.0.0.7");
    estate_set(estate->frontend, "'privateIPAddress':'10.0.0.7','subnet':{'id':'/x/default'}");
    estate_annotate(estate, KEY_INTERNAL, "true");
    return estate;
}

static void answer(struct estate *estate, struct target target)
{
    struct lookup *lookup = view_start_lookup(estate->view, target);
    const char *id = target_id(scratch, target);
    struct strings found = {0};
    JSON_EACH (resource, estate->resources) {
        const char *own = json_string(resource, "id");
        if ((target.name ? text_is_nocase(own, id) : text_starts_nocase(own, id)) &&
            !(estate->hidden && text_has(own, estate->hidden)))
            strings_add(scratch, &found, json_print(scratch, resource));
    }
    if (target.name && !found.count) {
        bool hidden = estate->hidden && text_has(id, estate->hidden);
        lookup->outcome = hidden ? OUTCOME_DENIED : OUTCOME_ABSENT;
        lookup->failure = hidden ? "denied" : "not found";
        return;
    }
    const char *body =
        target.name ? found.items[0]
                    : arena_printf(scratch, "{\"value\":[%s]}", strings_join(scratch, found, ","));
    const char *next_link;
    struct error err;
    if (!azure_reply_take(estate->view, target, body, strlen(body), &next_link, &err))
        fail_msg("%s", err.text);
    lookup->outcome = OUTCOME_READ;
}

static void compare(struct estate *estate)
{
    estate->view = view_new(scratch, NULL);
    answer(estate, (struct target){ARM_PUBLIC_IP, "sub", "nodes"});
    struct search search = {&estate->config, "kubernetes", estate->view, estate->view};
    struct annotations *annotations = annotations_parse(
        scratch, &azure_catalogue, &azure_controller, &estate->service, estate->lost);
    struct matched match;
    while ((match = azure_match(scratch, &search, annotations)).needs.count)
        answer(estate, match.needs.items[0]);
    estate->comparison.annotations = annotations;
    azure_compare(scratch, &search, &match, &estate->comparison);
}

const char *estate_checks(struct estate *estate)
{
    compare(estate);
    estate->assessment =
        assess(scratch, &(struct evidence){.claim = {CLAIM_ASKED, &azure_controller},
                                           .comparison = &estate->comparison,
                                           .declared = &(struct declared){0},
                                           .controller_events = &(struct controller_events){0}});
    struct strings ids = {0};
    for (unsigned i = 0; i < estate->assessment.findings.count; i++)
        strings_add(scratch, &ids, check_id(estate->assessment.findings.items[i].check));
    strings_sort(&ids);
    return strings_join(scratch, ids, ",");
}

struct finding estate_finding(struct estate *estate)
{
    const char *ids = estate_checks(estate);
    if (estate->assessment.findings.count == 1)
        return estate->assessment.findings.items[0];
    fail_msg("expected one finding, got \"%s\"", ids);
    return (struct finding){0};
}
