/* The rules of `targets`, `target-health` and `network-path`, and where they must stay silent. */
#include "azure/fixture.h"

#include "azure/api/denials.h"
#include "azure/api/network_cache.h"
#include "lbdrift/memory.h"

#define COMPUTE "/subscriptions/sub/resourceGroups/nodes/providers/Microsoft.Compute/"
#define SCALE_SET COMPUTE "virtualMachineScaleSets/"
#define VNET IN_GROUP("net") "virtualNetworks/vnet"
#define SUBNET_NSG IN_GROUP("net") "networkSecurityGroups/outer"
#define ROUTES IN_GROUP("net") "routeTables/routes"
#define ANYWHERE "'protocol':'*','destinationAddressPrefix':'*','destinationPortRanges':['*']"
#define MEMBER(instance) "{'id':'" SCALE_SET instance "/networkInterfaces/n/ipConfigurations/c'}"
#define ADDRESS(address) "{'properties':{'ipAddress':'" address "'}}"

static struct fixture *f;
static struct backends *backends;
static struct node *first, *second;
static cJSON *subnet;

static struct node *add_node(const char *name, const char *provider_id, const char *address)
{
    struct node *node = ARENA_NEW(scratch, struct node);
    *node = (struct node){name, provider_id, .ready = NODE_READY_TRUE};
    strings_add(scratch, &node->addresses, address);
    *LIST_PUSH(scratch, &backends->nodes) = node;
    return node;
}

static void set_pool(const char *name, const char *list, const char *members)
{
    azure_fixture_set(f->balancer,
                      arena_printf(scratch,
                                   "'backendAddressPools':[{'name':'%s','properties':{'%s':[%s]}}]",
                                   name, list, members));
    azure_fixture_set(f->rule, arena_printf(scratch, "'backendAddressPool':{'id':'/x/%s'}", name));
}

static void set_instances(const char *members)
{
    set_pool("kubernetes", "backendIPConfigurations", members);
}

static void set_addresses(const char *members)
{
    set_pool("kubernetes", "loadBalancerBackendAddresses", members);
}

static cJSON *add_scale_set(const char *name)
{
    azure_fixture_add(
        f, arena_printf(scratch, SCALE_SET "%s", name),
        arena_printf(scratch,
                     "'virtualMachineProfile':{'networkProfile':{'networkInterfaceConfigurations':["
                     "{'properties':{"
                     "'networkSecurityGroup':{'id':'" IN_GROUP(
                         "NODES") "networkSecurityGroups/nsg'},"
                                  "'ipConfigurations':[{'properties':{'subnet':{'id':'" VNET
                                  "/subnets/%s'}}}]}}]}}",
                     name));
    return azure_fixture_add(f, arena_printf(scratch, VNET "/subnets/%s", name),
                             "'addressPrefix':'10.0.0.0/24'");
}

/* Two Nodes of one scale set are in the pool, and the first has the Pod. */
static void start(struct fixture *fixture)
{
    f = fixture;
    backends = f->comparison.backends = ARENA_NEW(scratch, struct backends);
    backends->now = 10000;
    f->comparison.traffic_checks = TRAFFIC_CHECKS;
    first = add_node("a1", "azure://" SCALE_SET "a/virtualMachines/1", "10.0.0.4");
    second = add_node("a10", "azure://" SCALE_SET "a/virtualMachines/10", "10.0.0.5");
    *LIST_PUSH(scratch, &backends->endpoints) = (struct endpoint){.node_name = "a1", .ready = true};
    set_instances(MEMBER("A/virtualMachines/1") "," MEMBER("a/virtualMachines/10"));
    subnet = add_scale_set("a");
}

static cJSON *add_subnet_nsg(void)
{
    azure_fixture_set(subnet, "'networkSecurityGroup':{'id':'" SUBNET_NSG "'}");
    return azure_fixture_add(f, SUBNET_NSG, "");
}

static void add_rule(cJSON *nsg, int priority, const char *access, const char *source,
                     const char *properties)
{
    cJSON *own = f->nsg;
    f->nsg = nsg;
    azure_fixture_add_security_rule(f, priority, access, source, properties);
    f->nsg = own;
}

static cJSON *add_default_route(const char *type)
{
    azure_fixture_set(subnet, "'routeTable':{'id':'" ROUTES "'}");
    cJSON *table = azure_fixture_add(f, ROUTES, "");
    azure_fixture_add_part(
        table, "routes", "out",
        arena_printf(scratch, "'addressPrefix':'0.0.0.0/0','nextHopType':'%s'", type));
    return table;
}

static void set_metric(const char *data)
{
    if (!f->metrics)
        json_delete_with(scratch, f->metrics = cJSON_CreateObject());
    azure_fixture_put(
        f->metrics,
        arena_printf(
            scratch,
            "'value':[{'name':{'value':'DipAvailability'},'timeseries':[{'metadatavalues':["
            "{'name':{'value':'FRONTENDPORT'},'value':'80'},{'name':{'value':'frontendipaddress'},'"
            "value':'203.0.113.7'}],'data':[%s]}]}]",
            data));
}
#define ZERO "{'average':0}"
#define ZEROS ZERO "," ZERO "," ZERO

TEST(an_absent_node_is_critical_only_if_nothing_else_can_serve)
{
    start(azure_fixture_public());
    assert_in_sync(f);
    set_instances(MEMBER("a/virtualMachines/10") "," MEMBER("a/virtualMachines/11"));
    struct finding finding = azure_fixture_finding(f);
    assert_mentions(finding.actual, "lacks Node a1 (10.0.0.4)");
    assert_mentions(finding.shared_by, "backend pool kubernetes");
    assert_int_equal(finding.severity, SEVERITY_WARNING);
    f->service.local_traffic = true;
    azure_fixture_checks(f);
    assert_int_equal(f->comparison.have.traffic.faults.items[0].severity, SEVERITY_CRITICAL);
}

TEST(some_nodes_may_be_absent)
{
    static const struct pair labels[] = {
        {"node.kubernetes.io/exclude-from-external-load-balancers", "false"},
        {"kubernetes.azure.com/managed", "false"},
        {"kubernetes.azure.com/resource-group", "other"},
        {"node-role.kubernetes.io/control-plane", ""},
        {"kubernetes.io/role", "master"}};
    start(azure_fixture_public());
    set_instances(MEMBER("a/virtualMachines/1"));
    backends->grace = 60;
    const struct node plain = *second;
    struct node kinds[] = {plain, plain, plain, plain, plain, plain};
    kinds[0].ready = NODE_READY_FALSE;
    kinds[1].deleting = true;
    kinds[2].created_at = backends->now - 59;
    kinds[3].provider_id = NULL;
    kinds[4].provider_id = "azure://" COMPUTE "virtualMachines/single";
    pairs_add(scratch, &kinds[5].taints, "ToBeDeletedByClusterAutoscaler", "NoSchedule");
    for (size_t i = 0; i < COUNT_OF(kinds) + COUNT_OF(labels); i++) {
        *second = i < COUNT_OF(kinds) ? kinds[i] : plain;
        if (i >= COUNT_OF(kinds))
            *LIST_PUSH(scratch, &second->labels) = labels[i - COUNT_OF(kinds)];
        assert_in_sync(f);
    }
    *second = plain;
    pairs_add(scratch, &second->labels, "kubernetes.azure.com/resource-group", "NODES");
    assert_checks(f, "targets");
}

TEST(a_rule_needs_a_pool_with_a_member)
{
    start(azure_fixture_public());
    set_instances("{'id':'" IN_GROUP("nodes") "networkInterfaces/n/ipConfigurations/c'}");
    assert_in_sync(f);
    set_instances("");
    assert_mentions(azure_fixture_finding(f).actual, "is empty");
    azure_fixture_set(f->balancer, "'provisioningState':'Updating'");
    assert_checks(f, "");
    assert_int_equal(f->assessment.state, STATE_UNKNOWN);
    azure_fixture_set(f->balancer, "'provisioningState':'Succeeded'");
    azure_fixture_set(f->rule, "'backendAddressPool':null");
    assert_mentions(azure_fixture_finding(f).actual, "has no backend pool");
}

TEST(shared_out_and_manual_pools_need_not_have_every_node)
{
    start(azure_fixture_public());
    set_addresses(ADDRESS("10.0.0.5"));
    assert_checks(f, "targets");
    f->settings.own_public_pools = true;
    assert_in_sync(f);
    f->settings.own_public_pools = false;
    azure_fixture_add(f, IN_GROUP("nodes") "loadBalancers/apps",
                      "'backendAddressPools':[{'name':'kubernetes'}]");
    assert_in_sync(f);
    set_addresses(ADDRESS("10.0.0.5") "," ADDRESS("10.0.0.99"));
    assert_mentions(azure_fixture_finding(f).actual, "has 10.0.0.99, which no Node has");
}

TEST(a_local_services_own_pool_needs_the_nodes_of_its_pods)
{
    start(azure_fixture_public());
    f->service.local_traffic = true;
    f->service.health_check_node_port = 30080;
    azure_fixture_set(f->probe, "'protocol':'Http','requestPath':'/healthz'");
    set_pool("shop-web", "loadBalancerBackendAddresses", ADDRESS("10.0.0.4"));
    assert_in_sync(f);
    backends->endpoints.items[0] =
        (struct endpoint){.node_name = "a10", .ready = true, .changed_at = 9990};
    struct finding finding = azure_fixture_finding(f);
    assert_mentions(finding.actual, "Node a10");
    assert_int_equal(finding.items.items[0].since, 9990);
    assert_null(finding.shared_by);
}

TEST(a_basic_load_balancer_has_one_scale_set_and_no_metric)
{
    start(azure_fixture_public());
    f->settings.sku = "basic";
    azure_fixture_put(f->balancer, "'sku':{'name':'Basic'}");
    add_node("b0", "azure://" SCALE_SET "b/virtualMachines/0", "10.0.1.4");
    set_metric(ZEROS);
    assert_in_sync(f);
    assert_int_equal(f->assessment.verdicts[CHECK_TARGET_HEALTH], VERDICT_SKIPPED);
    set_instances(MEMBER("a/virtualMachines/1"));
    assert_checks(f, "targets");
}

TEST(only_three_zeros_at_the_end_are_unhealthy)
{
    static const char *const silent[] = {"", "{},{},{}", ZERO "," ZERO ",{}",
                                         ZEROS ",{'average':0.5}", "{'average':1}," ZERO "," ZERO};
    start(azure_fixture_public());
    for (size_t i = 0; i < COUNT_OF(silent); i++) {
        set_metric(silent[i]);
        assert_in_sync(f);
    }
    set_metric("{'average':100}," ZEROS ",{}");
    assert_checks(f, "target-health");
    backends->grace = 120;
    backends->endpoints.items[0].changed_at = backends->now - 200;
    assert_checks(f, "");
    backends->grace = 0;
    azure_fixture_set(f->probe, "'noHealthyBackendsBehavior':'AllProbedUp'");
    assert_in_sync(f);
}

TEST(a_failing_probe_is_traced_to_its_annotation)
{
    start(azure_fixture_public());
    set_metric(ZEROS);
    azure_fixture_annotate(f, azure_port_key(KEY_PORT_PROBE_PORT, 80).text, "8080");
    azure_fixture_set(f->probe, "'port':8080");
    assert_mentions(azure_fixture_fix(f), "port_80_health-probe_port");

    start(azure_fixture_public());
    set_metric(ZEROS);
    f->service.ports.items[0].app_protocol = "http";
    azure_fixture_set(f->probe, "'protocol':'Http','requestPath':'/'");
    assert_mentions(azure_fixture_fix(f), KEY_PROBE_PATH ": \"/healthz\"");
}

TEST(a_subnets_group_must_admit_some_client)
{
    static const struct {
        const char *source, *properties, *checks;
    } cases[] = {
        {"Internet", "", ""},
        {"198.51.100.0/24", "", ""},
        {"AzureFrontDoor.Backend", "", ""},
        {"", "'sourceApplicationSecurityGroups':[{}]", ""},
        {"*", "'destinationAddressPrefix':null,'destinationApplicationSecurityGroups':[{}]", ""},
        {"AzureLoadBalancer", "", "network-path"},
        {"10.0.0.0/8", "", "network-path"},
        {"*", "'destinationAddressPrefix':'10.0.0.0/24'", "network-path"},
        {"*", "'destinationAddressPrefix':'VirtualNetwork'", "network-path"},
        {"*", "'protocol':'Udp'", "network-path"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start(azure_fixture_public());
        cJSON *nsg = add_subnet_nsg();
        add_rule(nsg, 100, "Deny", "AzureCloud", ANYWHERE);
        add_rule(nsg, 200, "Allow", cases[i].source, cases[i].properties);
        assert_checks(f, cases[i].checks);
    }
}

TEST(the_fix_admits_only_the_services_sources_and_keeps_block_lists_ahead)
{
    start(azure_fixture_public());
    strings_add(scratch, &f->service.source_ranges, "192.0.2.0/24");
    azure_fixture_set(f->allow, "'sourceAddressPrefix':'192.0.2.0/24'");
    cJSON *nsg = add_subnet_nsg();
    add_rule(nsg, 100, "Allow", "198.51.100.0/24", "");
    add_rule(nsg, 200, "Deny", "192.0.2.66", "");
    add_rule(nsg, 202, "Deny", "Internet", ANYWHERE);
    const char *fix = azure_fixture_fix(f);
    assert_mentions(fix, "--resource-group net --nsg-name outer");
    assert_mentions(fix, "--priority 201");
    assert_mentions(
        fix, "--source-address-prefixes 192.0.2.0/24 --destination-address-prefixes 203.0.113.7");
    assert_mentions(azure_fixture_finding(f).actual, "rule-202");
}

TEST(probes_are_stopped_by_a_denial_of_the_network_and_not_of_the_internet)
{
    start(azure_fixture_internal());
    cJSON *nsg = add_subnet_nsg();
    add_rule(nsg, 300, "Deny", "Internet", ANYWHERE);
    add_rule(nsg, 310, "Allow", "10.9.0.0/16", "");
    assert_in_sync(f);
    add_rule(nsg, 400, "Deny", "VirtualNetwork", ANYWHERE);
    assert_mentions(azure_fixture_finding(f).actual, "denies health probes to port 30080");
    add_rule(nsg, 320, "Allow", "168.63.129.16", ANYWHERE);
    assert_in_sync(f);
}

TEST(the_clusters_group_is_reported_once)
{
    start(azure_fixture_public());
    azure_fixture_remove_parts(f->nsg, "securityRules");
    assert_checks(f, "source-ranges");
    azure_fixture_annotate(f, KEY_NO_NSG_RULE, "true");
    assert_checks(f, "network-path");
}

TEST(one_open_subnet_is_enough_if_it_has_a_member)
{
    start(azure_fixture_public());
    add_subnet_nsg();
    add_scale_set("b");
    add_node("b0", "azure://" SCALE_SET "b/virtualMachines/0", "10.0.1.4")->ready =
        NODE_READY_FALSE;
    assert_checks(f, "network-path");
    set_instances(MEMBER("a/virtualMachines/1") "," MEMBER("a/virtualMachines/10") "," MEMBER(
        "b/virtualMachines/0"));
    assert_in_sync(f);
}

TEST(a_default_route_loses_replies_unless_something_explains_it)
{
    start(azure_fixture_public());
    cJSON *table = add_default_route("VirtualAppliance");
    assert_mentions(azure_fixture_finding(f).shared_by, "route table routes");
    azure_fixture_set(f->frontend, "'gatewayLoadBalancer':{'id':'/x'}");
    assert_in_sync(f);
    azure_fixture_set(f->frontend, "'gatewayLoadBalancer':null");
    azure_fixture_add_part(table, "routes", "tag",
                           "'addressPrefix':'AzureCloud','nextHopType':'Internet'");
    assert_in_sync(f);

    /* With that route, the default rule for the virtual network may admit anyone. */
    cJSON *nsg = add_subnet_nsg();
    assert_in_sync(f);
    add_rule(nsg, 100, "Deny", "Internet", "");
    assert_checks(f, "network-path");
}

TEST(a_node_outside_scale_sets_is_placed_by_its_address)
{
    start(azure_fixture_public());
    first->provider_id = second->provider_id = "azure://" COMPUTE "virtualMachines/single";
    set_addresses(ADDRESS("10.0.0.4") "," ADDRESS("10.0.0.5"));
    azure_fixture_add(f, SUBNET_NSG, "");
    cJSON *vnet = azure_fixture_add(f, VNET, "");
    azure_fixture_add_part(vnet, "subnets", "other", "'addressPrefix':'10.0.1.0/24'");
    azure_fixture_add_part(
        vnet, "subnets", "own",
        "'addressPrefixes':['10.0.0.0/24'],'networkSecurityGroup':{'id':'" SUBNET_NSG "'}");
    assert_in_sync(f);
    assert_int_equal(f->assessment.verdicts[CHECK_NETWORK_PATH], VERDICT_SKIPPED);
    f->settings.vnet = "vnet";
    f->settings.vnet_group = "net";
    assert_mentions(azure_fixture_finding(f).actual, "in subnet own");
}

TEST(source_ranges_see_a_rule_that_names_only_former_nodes)
{
    start(azure_fixture_public());
    azure_fixture_annotate(f, KEY_NO_FLOATING_IP, "true");
    azure_fixture_set(f->rule, "'enableFloatingIP':false,'backendPort':30080");
    azure_fixture_set(f->allow,
                      "'destinationAddressPrefix':'10.0.0.4','destinationPortRanges':['30080']");
    assert_checks(f, "source-ranges");
    backends->grace = 60;
    second->changed_at = backends->now - 10;
    assert_in_sync(f);
}

TEST(a_check_that_is_not_asked_for_makes_no_call)
{
    start(azure_fixture_public());
    f->comparison.traffic_checks = CHECK_BIT(CHECK_TARGETS);
    azure_fixture_checks(f);
    assert_int_equal(f->traffic_calls, 0);
    f->comparison.traffic_checks |= CHECK_BIT(CHECK_TARGET_HEALTH);
    azure_fixture_checks(f);
    assert_int_equal(f->traffic_calls, 1);
}

TEST(a_denial_is_retried_a_few_times_an_hour)
{
    struct denials *denials = ARENA_NEW(scratch, struct denials);
    struct lookup lookup = {{ARM_SCALE_SET, "sub", "nodes"}, OUTCOME_DENIED};
    unsigned calls = 0;
    denials_init(denials, scratch);
    for (int now = 0; now < 24 * 3600; now += 60) {
        if (denials_hold(denials, scratch, lookup.id, now))
            continue;
        calls++;
        denials_note(denials, scratch, &lookup, now);
    }
    assert_in_range(calls, 24, 54);
}

TEST(a_service_that_is_read_again_starts_a_new_pass)
{
    const char *uids[] = {"a", "b"};
    struct network_cache *current = NULL;
    struct network_cache *cache =
        network_cache_use(&current, scratch, (struct strings){uids, 1, 1}, 0);
    assert_ptr_equal(network_cache_use(&current, scratch, (struct strings){uids + 1, 1, 1}, 1),
                     cache);
    assert_ptr_not_equal(network_cache_use(&current, scratch, (struct strings){uids, 1, 1}, 2),
                         cache);
    network_cache_release(current);
}

static void read_again_after(double seconds)
{
    backends->now += seconds;
    backends->endpoints.items[0].changed_at = backends->now - 10;
}

TEST(endpoints_that_keep_changing_do_not_hide_a_failing_probe)
{
    start(azure_fixture_public());
    set_metric(ZEROS);
    backends->grace = 120;
    for (int i = 0; i < 2; i++) {
        read_again_after(200);
        assert_checks(f, "");
    }
    read_again_after(200);
    assert_checks(f, "target-health");

    /* The wait begins anew after a long time without a read, and after a read without zeros. */
    read_again_after(3600);
    assert_checks(f, "");
    set_metric("{'average':100}");
    read_again_after(200);
    assert_in_sync(f);
    set_metric(ZEROS);
    read_again_after(200);
    assert_checks(f, "");
    assert_int_equal(f->zeros.count, 1);
}

TEST(only_a_value_above_zero_shows_that_a_probe_passes_again)
{
    static const char *const gaps[] = {"", "{},{}", "{}," ZERO "," ZERO};
    start(azure_fixture_public());
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        set_metric(gaps[i]);
        assert_in_sync(f);
        assert_int_equal(f->comparison.have.traffic.unsettled, CHECK_BIT(CHECK_TARGET_HEALTH));
    }
    set_metric(ZEROS ",{'average':1}");
    assert_in_sync(f);
    assert_int_equal(f->comparison.have.traffic.unsettled, 0);
}

TEST(a_failing_probe_gets_the_fix_that_suits_its_port)
{
    start(azure_fixture_public());
    set_metric(ZEROS);
    azure_fixture_annotate(f, KEY_PROBE_PROTOCOL, "http");
    azure_fixture_set(f->probe, "'protocol':'Http','requestPath':'/'");
    f->service.ports.items[0].name = "postgres";
    assert_mentions(azure_fixture_fix(f), "port_80_health-probe_protocol: \"tcp\"");
    assert_false(text_has(azure_fixture_fix(f), "/healthz"));

    f->service.ports.items[0].name = "http";
    azure_fixture_annotate(f, azure_port_key(KEY_PORT_PROBE_PORT, 80).text, "8080");
    azure_fixture_set(f->probe, "'port':8080");
    assert_mentions(azure_fixture_fix(f), "must then answer \"/\" with 200");
    f->service.ports.items[0].target_port = 8080;
    assert_mentions(azure_fixture_fix(f), "port_80_health-probe_port: \"80\"");
}

/* It is critical, so it comes before `health-check`. */
static struct finding health_finding(void)
{
    assert_checks(f, "health-check,target-health");
    return f->assessment.findings.items[0];
}

TEST(the_fixes_of_a_wrong_probe_and_of_its_failure_agree)
{
    start(azure_fixture_public());
    set_metric(ZEROS);
    azure_fixture_set(f->probe, "'protocol':'Http','requestPath':'/'");
    assert_string_equal(fix_of_finding(health_finding()),
                        "follow the fix of the check health-check");

    f->service.ports.items[0].app_protocol = "http";
    azure_fixture_annotate(f, KEY_PROBE_PROTOCOL, "tcp");
    const char *fix = fix_of_finding(health_finding());
    assert_mentions(fix, "port_80_health-probe_protocol=tcp`; or, to keep the HTTP probe");
}

TEST(a_rule_that_points_to_another_pool_is_the_cause)
{
    start(azure_fixture_public());
    azure_fixture_set(f->rule, "'backendAddressPool':{'id':'/x/other'}");
    assert_mentions(azure_fixture_finding(f).cause, "another pool");
}

TEST(a_denial_of_other_traffic_does_not_take_the_fixs_priority)
{
    start(azure_fixture_public());
    cJSON *nsg = add_subnet_nsg();
    add_rule(nsg, 4094, "Deny", "AzureCloud", "");
    add_rule(nsg, 4095, "Deny", "10.0.0.0/8", "");
    add_rule(nsg, 4096, "Deny", "*", "'destinationPortRanges':['22']");
    assert_false(text_has(azure_fixture_fix(f), "--priority"));

    start(azure_fixture_public());
    nsg = add_subnet_nsg();
    add_rule(nsg, 4093, "Deny", "AzureCloud", "");
    add_rule(nsg, 4095, "Deny", "10.0.0.0/8", "");
    add_rule(nsg, 4096, "Deny", "*", "'destinationPortRanges':['22']");
    assert_mentions(azure_fixture_fix(f), "--priority 4094");
}

TEST(a_deny_all_that_stops_the_probes_is_traced_to_its_service)
{
    start(azure_fixture_public());
    f->neighbour = (struct service){.namespace = "shop", .name = "admin"};
    pairs_add(scratch, &f->neighbour.annotations, KEY_NO_FLOATING_IP, "true");
    pairs_add(scratch, &f->neighbour.annotations, KEY_ALLOWED_RANGES, "192.0.2.7");
    azure_fixture_put(azure_fixture_add_security_rule(
                          f, 4095, "Deny", "*",
                          "'destinationAddressPrefix':'10.0.0.0/24','destinationPortRanges':['*']"),
                      "'name':'k8s-azure-lb_deny-all_IPv4'");
    assert_mentions(azure_fixture_finding(f).cause, "malformed source range, here shop/admin");
}

TEST(a_route_to_nowhere_has_no_firewall_to_forward_clients)
{
    start(azure_fixture_public());
    add_default_route("None");
    assert_false(text_has(azure_fixture_finding(f).cause, "firewall"));
    assert_false(text_has(azure_fixture_fix(f), "DNAT"));
}

TEST(single_machines_count_for_source_ranges_if_the_pool_has_an_interface_for_each)
{
    start(azure_fixture_public());
    first->provider_id = "azure://" COMPUTE "virtualMachines/first";
    second->provider_id = "azure://" COMPUTE "virtualMachines/second";
    f->comparison.traffic_checks = CHECK_BIT(CHECK_TARGETS);
    azure_fixture_annotate(f, KEY_NO_FLOATING_IP, "true");
    azure_fixture_set(f->rule, "'enableFloatingIP':false,'backendPort':30080");
    azure_fixture_set(f->allow,
                      "'destinationAddressPrefix':'10.0.0.4','destinationPortRanges':['30080']");
    set_instances("{'id':'/x/networkInterfaces/a'}");
    assert_checks(f, "");
    set_instances("{'id':'/x/networkInterfaces/a'},{'id':'/x/networkInterfaces/b'}");
    assert_checks(f, "source-ranges");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(an_absent_node_is_critical_only_if_nothing_else_can_serve),
        UNIT(some_nodes_may_be_absent),
        UNIT(a_rule_needs_a_pool_with_a_member),
        UNIT(shared_out_and_manual_pools_need_not_have_every_node),
        UNIT(a_local_services_own_pool_needs_the_nodes_of_its_pods),
        UNIT(a_basic_load_balancer_has_one_scale_set_and_no_metric),
        UNIT(only_three_zeros_at_the_end_are_unhealthy),
        UNIT(a_failing_probe_is_traced_to_its_annotation),
        UNIT(a_subnets_group_must_admit_some_client),
        UNIT(the_fix_admits_only_the_services_sources_and_keeps_block_lists_ahead),
        UNIT(probes_are_stopped_by_a_denial_of_the_network_and_not_of_the_internet),
        UNIT(the_clusters_group_is_reported_once),
        UNIT(one_open_subnet_is_enough_if_it_has_a_member),
        UNIT(a_default_route_loses_replies_unless_something_explains_it),
        UNIT(a_node_outside_scale_sets_is_placed_by_its_address),
        UNIT(source_ranges_see_a_rule_that_names_only_former_nodes),
        UNIT(a_check_that_is_not_asked_for_makes_no_call),
        UNIT(a_denial_is_retried_a_few_times_an_hour),
        UNIT(a_service_that_is_read_again_starts_a_new_pass),
        UNIT(endpoints_that_keep_changing_do_not_hide_a_failing_probe),
        UNIT(only_a_value_above_zero_shows_that_a_probe_passes_again),
        UNIT(a_failing_probe_gets_the_fix_that_suits_its_port),
        UNIT(the_fixes_of_a_wrong_probe_and_of_its_failure_agree),
        UNIT(a_rule_that_points_to_another_pool_is_the_cause),
        UNIT(a_denial_of_other_traffic_does_not_take_the_fixs_priority),
        UNIT(a_deny_all_that_stops_the_probes_is_traced_to_its_service),
        UNIT(a_route_to_nowhere_has_no_firewall_to_forward_clients),
        UNIT(single_machines_count_for_source_ranges_if_the_pool_has_an_interface_for_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
