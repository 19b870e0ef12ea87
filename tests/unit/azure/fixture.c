#include "azure/fixture.h"

#include <string.h>

#include "azure/api/reply.h"
#include "azure/observed/neighbours.h"
#include "azure/observed/observed.h"
#include "azure/observed/traffic.h"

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

void azure_fixture_put(cJSON *object, const char *members)
{
    cJSON *tree = parse(arena_printf(scratch, "{%s}", members));
    JSON_EACH (member, tree) {
        cJSON_DeleteItemFromObject(object, member->string);
        if (!cJSON_IsNull(member))
            cJSON_AddItemToObject(object, member->string, cJSON_Duplicate(member, true));
    }
    cJSON_Delete(tree);
}

void azure_fixture_set(cJSON *resource, const char *properties)
{
    azure_fixture_put(cJSON_GetObjectItem(resource, "properties"), properties);
}

static cJSON *append(cJSON *list, const char *key, const char *value, const char *properties)
{
    cJSON *item = parse(arena_printf(
        scratch, "{'%s':'%s','properties':{'provisioningState':'Succeeded'}}", key, value));
    azure_fixture_set(item, properties);
    cJSON_AddItemToArray(list, item);
    return item;
}

cJSON *azure_fixture_add(struct fixture *fixture, const char *id, const char *properties)
{
    return append(fixture->cloud, "id", id, properties);
}

cJSON *azure_fixture_add_part(cJSON *resource, const char *list, const char *name,
                              const char *properties)
{
    cJSON *parent = cJSON_GetObjectItem(resource, "properties");
    cJSON *items = cJSON_GetObjectItem(parent, list);
    return append(items ? items : cJSON_AddArrayToObject(parent, list), "name", name, properties);
}

void azure_fixture_remove_parts(cJSON *resource, const char *list)
{
    azure_fixture_set(resource, arena_printf(scratch, "'%s':[]", list));
}

cJSON *azure_fixture_add_rule(struct fixture *fixture, const char *name, int port,
                              const char *properties)
{
    cJSON *rule = azure_fixture_add_part(
        fixture->balancer, "loadBalancingRules", name,
        arena_printf(scratch,
                     "'protocol':'Tcp','frontendPort':%d,'backendPort':%d,'enableFloatingIP':true,"
                     "'enableTcpReset':true,'idleTimeoutInMinutes':4,'loadDistribution':'Default',"
                     "'frontendIPConfiguration':{'id':'/x/" NAME_PREFIX
                     "'},'probe':{'id':'/x/probe'},"
                     "'backendAddressPool':{'id':'/x/kubernetes'}",
                     port, port));
    azure_fixture_set(rule, properties);
    return rule;
}

cJSON *azure_fixture_add_security_rule(struct fixture *fixture, int priority, const char *access,
                                       const char *source, const char *properties)
{
    cJSON *rule = azure_fixture_add_part(
        fixture->nsg, "securityRules",
        priority == 500 ? "k8s-azure-lb_allow" : arena_printf(scratch, "rule-%d", priority),
        arena_printf(scratch,
                     "'priority':%d,'access':'%s','direction':'Inbound','protocol':'Tcp',"
                     "'sourceAddressPrefix':'%s','sourcePortRange':'*',"
                     "'destinationAddressPrefix':'%s','destinationPortRanges':['80']",
                     priority, access, source, fixture->service.addresses.items[0]));
    azure_fixture_set(rule, properties);
    return rule;
}

cJSON *azure_fixture_add_pls(struct fixture *fixture, const char *owner)
{
    cJSON *pls =
        azure_fixture_add(fixture, IN_GROUP("nodes") "privateLinkServices/pls-" NAME_PREFIX,
                          "'loadBalancerFrontendIpConfigurations':[{'id':'" BALANCER_ID
                          "-INTERNAL/frontendIPConfigurations/" NAME_PREFIX "'}],"
                          "'ipConfigurations':[{'properties':{'subnet':{'id':'/x/default'},"
                          "'privateIPAllocationMethod':'Dynamic','privateIPAddress':'10.0.0.9'}}]");
    azure_fixture_put(pls, arena_printf(scratch, "'tags':{'k8s-azure-owner-service':'%s'}", owner));
    return pls;
}

void azure_fixture_annotate(struct fixture *fixture, const char *key, const char *value)
{
    struct pairs *annotations = &fixture->service.annotations;
    for (unsigned i = 0; i < annotations->count; i++) {
        if (text_is(annotations->items[i].key, key)) {
            annotations->items[i].value = value;
            return;
        }
    }
    pairs_add(scratch, annotations, arena_strdup(scratch, key), value);
}

struct service_port *azure_fixture_add_port(struct fixture *fixture, const char *protocol, int port)
{
    struct service_port *added = LIST_PUSH(scratch, &fixture->service.ports);
    *added = (struct service_port){.protocol = protocol, .port = port, .node_port = 30000 + port};
    return added;
}

static struct fixture *azure_fixture_new(const char *balancer_id, const char *address)
{
    struct fixture *fixture = ARENA_NEW(scratch, struct fixture);
    fixture->service = (struct service){.namespace = "shop",
                                        .name = "web",
                                        .uid = "11111111-2222-4333-8444-555555555555",
                                        .type = SERVICE_LOAD_BALANCER,
                                        .ipv4 = true};
    strings_add(scratch, &fixture->service.addresses, address);
    azure_fixture_add_port(fixture, "TCP", 80)->name = "http";
    fixture->settings = (struct azure_settings){.subscription = "sub",
                                                .group = "nodes",
                                                .balancer_group = "nodes",
                                                .nsg_group = "nodes",
                                                .pls_group = "nodes",
                                                .sku = "standard",
                                                .subnet = "default",
                                                .nsg_name = "nsg"};
    fixture->cloud = cJSON_CreateArray();
    arena_on_free(scratch, delete_tree, fixture->cloud);
    fixture->balancer =
        azure_fixture_add(fixture, balancer_id, "'backendAddressPools':[{'name':'kubernetes'}]");
    azure_fixture_put(fixture->balancer, "'sku':{'name':'Standard'}");
    fixture->frontend =
        azure_fixture_add_part(fixture->balancer, "frontendIPConfigurations", NAME_PREFIX, "");
    fixture->probe = azure_fixture_add_part(
        fixture->balancer, "probes", "probe",
        "'protocol':'Tcp','port':30080,'intervalInSeconds':5,'probeThreshold':2");
    fixture->rule = azure_fixture_add_rule(fixture, NAME_PREFIX "-TCP-80", 80, "");
    fixture->nsg = azure_fixture_add(fixture, IN_GROUP("nodes") "networkSecurityGroups/nsg", "");
    return fixture;
}

struct fixture *azure_fixture_public(void)
{
    struct fixture *fixture = azure_fixture_new(BALANCER_ID, "203.0.113.7");
    azure_fixture_set(fixture->frontend, "'publicIPAddress':{'id':'" PUBLIC_IP_ID "'}");
    fixture->ip = azure_fixture_add(fixture, PUBLIC_IP_ID, "'ipAddress':'203.0.113.7'");
    azure_fixture_put(
        fixture->ip,
        "'tags':{'k8s-azure-service':'shop/web','k8s-azure-cluster-name':'kubernetes'}");
    fixture->allow = azure_fixture_add_security_rule(fixture, 500, "Allow", "Internet", "");
    return fixture;
}

struct fixture *azure_fixture_internal(void)
{
    struct fixture *fixture = azure_fixture_new(BALANCER_ID "-internal", "10.0.0.7");
    azure_fixture_set(fixture->frontend,
                      "'privateIPAddress':'10.0.0.7','subnet':{'id':'/x/default'}");
    azure_fixture_annotate(fixture, KEY_INTERNAL, "true");
    return fixture;
}

static void answer(struct fixture *fixture, struct resource_set *resources, struct resource_id id)
{
    struct lookup *lookup = resource_set_start_lookup(resources, id);
    const char *path = resource_id_text(scratch, id);
    struct strings found = {0};
    if (id.type == ARM_HEALTH)
        strings_add(scratch, &found,
                    fixture->metrics ? json_print(scratch, fixture->metrics) : "{\"value\":[]}");
    JSON_EACH (resource, fixture->cloud) {
        const char *own = json_string(resource, "id");
        if ((id.name ? text_is_nocase(own, path) : text_starts_nocase(own, path)) &&
            !(fixture->hidden && text_has(own, fixture->hidden)))
            strings_add(scratch, &found, json_print(scratch, resource));
    }
    if (id.name && !found.count) {
        bool hidden = fixture->hidden && text_has(path, fixture->hidden);
        lookup->outcome = hidden ? OUTCOME_DENIED : OUTCOME_ABSENT;
        lookup->failure = hidden ? "denied" : "not found";
        return;
    }
    const char *body =
        id.name ? found.items[0]
                : arena_printf(scratch, "{\"value\":[%s]}", strings_join(scratch, found, ","));
    const char *next_link;
    struct error err;
    if (!azure_reply_parse(resources, id, body, strlen(body), &next_link, &err))
        fail_msg("%s", err.text);
    lookup->outcome = OUTCOME_READ;
}

static void judge_traffic(struct fixture *fixture, const struct search *search)
{
    struct resource_set *network = resource_set_new(scratch, NULL);
    struct survey *survey = azure_survey_new(scratch, search, network, &fixture->zeros);
    fixture->traffic_calls = 0;
    for (check_set open = fixture->comparison.traffic_checks; open;) {
        struct resource_ids to_read =
            azure_judge_traffic(survey, scratch, &fixture->comparison, &open);
        assert_int_equal(to_read.count > 0, open != 0);
        if (to_read.count)
            answer(fixture, network, to_read.items[0]);
        fixture->traffic_calls += to_read.count > 0;
    }
    zero_history_note(scratch, &fixture->zeros, &fixture->comparison);
}

static void compare(struct fixture *fixture)
{
    fixture->resources = resource_set_new(scratch, NULL);
    answer(fixture, fixture->resources, (struct resource_id){ARM_PUBLIC_IP, "sub", "nodes"});
    azure_add_neighbour(fixture->resources, &fixture->service);
    if (fixture->neighbour.name)
        azure_add_neighbour(fixture->resources, &fixture->neighbour);
    struct search search = {&fixture->settings, "kubernetes", fixture->resources,
                            fixture->resources};
    struct annotations *annotations = annotations_parse(
        scratch, &azure_catalogue, &azure_controller, &fixture->service, fixture->lost);
    struct match_result match;
    while ((match = azure_match_service(scratch, &search, annotations)).to_read.count)
        answer(fixture, fixture->resources, match.to_read.items[0]);
    fixture->match = match;
    fixture->comparison.annotations = annotations;
    azure_compare(scratch, &search, &match, &fixture->comparison);
    judge_traffic(fixture, &search);
}

const char *azure_fixture_checks(struct fixture *fixture)
{
    compare(fixture);
    if (!fixture->comparison.backends)
        fixture->comparison.backends = ARENA_NEW(scratch, struct backends);
    fixture->assessment =
        assess(scratch, &(struct evidence){.claim = {CLAIM_ASKED, &azure_controller},
                                           .comparison = &fixture->comparison,
                                           .declared = &(struct declared){0},
                                           .controller_events = &(struct controller_events){0}});
    struct strings ids = {0};
    for (unsigned i = 0; i < fixture->assessment.findings.count; i++)
        strings_add(scratch, &ids, check_id(fixture->assessment.findings.items[i].check));
    strings_sort(&ids);
    return strings_join(scratch, ids, ",");
}

struct finding azure_fixture_finding(struct fixture *fixture)
{
    const char *ids = azure_fixture_checks(fixture);
    if (fixture->assessment.findings.count == 1)
        return fixture->assessment.findings.items[0];
    fail_msg("expected one finding, got \"%s\"", ids);
    return (struct finding){0};
}

const char *azure_fixture_fix(struct fixture *fixture)
{
    return fix_of_finding(azure_fixture_finding(fixture));
}
