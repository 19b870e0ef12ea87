#include "azure/settings.h"

#include <stdlib.h>
#include <string.h>

#include "azure/expected/syntax.h"
#include "lbdrift/file.h"
#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"

#define AKS_GROUP_LABEL "kubernetes.azure.com/cluster"

enum { LARGEST_FILE = 1 << 20, DEFAULT_SHARED_PROBE_PORT = 10256, LAST_PORT = 65535 };

/* The public cloud, which is the default, and the sovereign clouds. */
static const struct sovereign {
    const char *name; /* a prefix, as a name may end in "Cloud" */
    const char *login_host, *endpoint, *audience, *aks_domain;
} sovereigns[] = {
    {"AzurePublic", "login.microsoftonline.com", "https://management.azure.com",
     "https://management.core.windows.net", ".azmk8s.io"},
    {"AzureUSGovernment", "login.microsoftonline.us", "https://management.usgovcloudapi.net",
     "https://management.core.usgovcloudapi.net", ".aks.containerservice.azure.us"},
    {"AzureChina", "login.chinacloudapi.cn", "https://management.chinacloudapi.cn",
     "https://management.core.chinacloudapi.cn", ".prod.service.azk8s.cn"},
};

static bool check_name(const char *value, struct error *err)
{
    return arm_name_is_valid(value) ||
           error_set(err, ERROR_INVALID, "expected the name or id alone, as Azure shows it");
}

const struct cloud_flag azure_flags[] = {
    {"subscription", "ID", "Azure subscription of the load balancers (default: from Nodes)",
     check_name},
    {"resource-group", "NAME",
     "Azure resource group of the load balancers; on AKS, MC_... (default: from Nodes)",
     check_name},
    {"azure-endpoint", "URL", "Azure Resource Manager endpoint (default: the cloud's own)",
     url_check_endpoint},
    {NULL},
};

static const char *environment(const struct cloud_hints *hints, const char *name)
{
    return text_first(getenv(name), pairs_get(hints->exec_environment, name));
}

static const struct sovereign *sovereign_of_api_server(const struct cloud_hints *hints)
{
    for (size_t i = 0; i < COUNT_OF(sovereigns); i++)
        if (text_has_nocase(hints->api_server_url, sovereigns[i].aks_domain))
            return &sovereigns[i];
    return NULL;
}

static bool file_looks_like_azure(const char *path)
{
    struct arena *arena = arena_new();
    const char *text = path && !text_is(path, "-")
                           ? file_read_text(arena, path, LARGEST_FILE, &(struct error){0})
                           : NULL;
    bool looks = text_has_nocase(text, "subscriptionId") ||
                 text_has_nocase(text, "resourceGroup") || text_ends_nocase(path, ".json");
    arena_free(arena);
    return looks;
}

static bool nodes_are_azure(const struct cloud_hints *hints)
{
    for (unsigned i = 0; i < hints->provider_ids.count; i++)
        if (text_starts_nocase(hints->provider_ids.items[i], "azure://"))
            return true;
    return pairs_get(hints->node_labels, AKS_GROUP_LABEL);
}

unsigned azure_recognise(const struct cloud_hints *hints)
{
    for (const struct cloud_flag *flag = azure_flags; flag->name; flag++)
        if (pairs_get(hints->flags, flag->name))
            return 4;
    if (file_looks_like_azure(hints->config_file))
        return 4;
    if (nodes_are_azure(hints))
        return 3;
    /* Only Azure's kubelogin has that flag. */
    if (sovereign_of_api_server(hints) || strings_have(hints->exec_words, "--server-id"))
        return 2;
    return environment(hints, "AZURE_SUBSCRIPTION_ID") || environment(hints, "AZURE_CLIENT_ID");
}

static const struct sovereign *find_sovereign(const struct cloud_hints *hints, const char *name)
{
    const char *authority = environment(hints, "AZURE_AUTHORITY_HOST");
    const char *endpoint = pairs_get(hints->flags, "azure-endpoint");
    for (size_t i = 0; i < COUNT_OF(sovereigns); i++) {
        const struct sovereign *sovereign = &sovereigns[i];
        if (name ? text_starts_nocase(name, sovereign->name)
                 : text_has_nocase(authority, sovereign->login_host) ||
                       text_starts_nocase(endpoint, sovereign->endpoint))
            return sovereign;
    }
    if (!name && text_has_nocase(authority, "login.partner.microsoftonline.cn"))
        return &sovereigns[2];
    const struct sovereign *by_host = name ? NULL : sovereign_of_api_server(hints);
    return by_host ? by_host : &sovereigns[0];
}

static bool choose_endpoints(struct arena *arena, const struct cloud_hints *hints,
                             const char *cloud, struct azure_settings *settings, struct error *err)
{
    /* kubelogin's --environment names the cloud that it logs in to. */
    const char *from_plugin = cloud_hints_plugin_option(hints, "--environment");
    cloud = text_first(cloud, text_first(environment(hints, "AZURE_ENVIRONMENT"), from_plugin));
    if (text_starts_nocase(cloud, "AzureStack"))
        return error_set(err, ERROR_INVALID,
                         "AZURE_ENVIRONMENT or the kubeconfig names Azure Stack, which is not "
                         "supported");
    const struct sovereign *sovereign = find_sovereign(hints, cloud);
    const char *endpoint =
        text_first(pairs_get(hints->flags, "azure-endpoint"), sovereign->endpoint);
    if (!url_check_endpoint(endpoint, err))
        return error_wrap(err, "--azure-endpoint");
    size_t length = strlen(endpoint);
    while (endpoint[length - 1] == '/')
        length--;
    settings->endpoint = arena_strndup(arena, endpoint, length);
    settings->login.login_host = sovereign->login_host;
    settings->login.audience = sovereign->audience;
    return true;
}

/* False for virtual nodes, for Nodes in other clouds, and for the system Nodes that AKS Automatic
 * hosts in a subscription of Microsoft's. */
static bool parse_node(struct arena *arena, const char *id, struct resource_id *node)
{
    if (!text_starts_nocase(id, "azure://"))
        return false;
    id += strlen("azure://");
    return (resource_id_parse(arena, id, "virtualMachineScaleSets", node) ||
            resource_id_parse(arena, id, "virtualMachines", node)) &&
           !(text_starts_nocase(node->group, "hobo-") && text_has_nocase(id, "/aks-hosted"));
}

/* A label is cut at 63 characters, and then loses any punctuation at its end. */
static bool label_names_group(const char *label, const char *group)
{
    enum { SHORTEST_CUT_LABEL = 60 };
    return text_is_nocase(group, label) ||
           (label && strlen(label) >= SHORTEST_CUT_LABEL && text_starts_nocase(group, label));
}

/* The subscription and resource group of the Nodes. */
static struct resource_id resource_group_of_nodes(struct arena *arena,
                                                  const struct cloud_hints *hints)
{
    const char *label = pairs_get(hints->node_labels, AKS_GROUP_LABEL);
    struct resource_id common = {0};
    bool same_group = true, same_subscription = true;
    for (unsigned i = 0; i < hints->provider_ids.count; i++) {
        struct resource_id node = {0};
        if (!parse_node(arena, hints->provider_ids.items[i], &node))
            continue;
        if (label_names_group(label, node.group))
            return node;
        if (common.group) {
            same_subscription &= text_is_nocase(common.subscription, node.subscription);
            same_group &= text_is_nocase(common.group, node.group);
        }
        common = node;
    }
    if (!same_subscription)
        return (struct resource_id){0};
    /* As a label may be cut, it is used only if the provider ids give no answer. */
    if (!same_group || !common.group)
        common.group = arm_name_is_valid(label) ? arena_strdup(arena, label) : NULL;
    return common;
}

/* Says where the Nodes are, if that is not where the settings point. */
static const char *nodes_elsewhere(struct arena *arena, const struct cloud_hints *hints,
                                   const struct azure_settings *settings)
{
    const char *other_cloud = cloud_hints_other_cloud(arena, hints, "azure");
    struct resource_id elsewhere = {0};
    if (other_cloud)
        return arena_printf(
            arena, "its Nodes are of another cloud (%s); check --cloud and --context", other_cloud);
    for (unsigned i = 0; i < hints->provider_ids.count; i++) {
        struct resource_id node = {0};
        if (!parse_node(arena, hints->provider_ids.items[i], &node))
            continue;
        if ((text_is_nocase(node.group, settings->group) ||
             text_is_nocase(node.group, settings->balancer_group)) &&
            (text_is_nocase(node.subscription, settings->subscription) ||
             text_is_nocase(settings->network_subscription, settings->subscription)))
            return NULL;
        elsewhere = node;
    }
    if (!elsewhere.group)
        return NULL;
    return arena_printf(arena,
                        "its Nodes are in subscription %s, resource group %s; check "
                        "--subscription, --resource-group, --cloud-config and "
                        "AZURE_SUBSCRIPTION_ID",
                        elsewhere.subscription, elsewhere.group);
}

static bool choose_resource_groups(struct arena *arena, const struct cloud_hints *hints,
                                   struct azure_settings *settings, struct error *err)
{
    struct resource_id nodes = resource_group_of_nodes(arena, hints);
    const char *subscription =
        text_first(text_first(pairs_get(hints->flags, "subscription"), settings->subscription),
                   text_first(environment(hints, "AZURE_SUBSCRIPTION_ID"), nodes.subscription));
    const char *group = text_first(
        text_first(pairs_get(hints->flags, "resource-group"), settings->group), nodes.group);
    if (!subscription || !group)
        return error_set(err, ERROR_INVALID,
                         "cannot tell where in Azure the cluster is from its Nodes%s: set %s%s%s",
                         hints->config_file ? " or from --cloud-config" : "",
                         subscription ? "" : "--subscription", subscription || group ? "" : " and ",
                         group ? "" : "--resource-group");
    if (!check_name(subscription, err))
        return error_wrap(err, "AZURE_SUBSCRIPTION_ID");
    settings->subscription = arena_strdup(arena, subscription);
    settings->group = arena_strdup(arena, group);
    settings->balancer_group = text_first(settings->balancer_group, settings->group);
    settings->nsg_group = text_first(settings->nsg_group, settings->group);
    settings->pls_group = text_first(settings->pls_group, settings->group);
    settings->nodes_in_group =
        text_is_nocase(nodes.group, settings->balancer_group) &&
        (!nodes.subscription || text_is_nocase(nodes.subscription, subscription));
    settings->nodes_elsewhere = nodes_elsewhere(arena, hints, settings);
    settings->login.subscription = settings->subscription;
    settings->aks = settings->nodes_in_group && pairs_get(hints->node_labels, AKS_GROUP_LABEL);
    return true;
}

/* The state of parsing azure.json. It keeps the first error, so that the fields can be read one
 * after another without a check after each. */
struct file_parser {
    struct arena *arena;
    const char *file_name;
    const cJSON *root;
    struct error *err;
    bool failed;
};

static void fail_at(struct file_parser *parser, const cJSON *node, const char *problem)
{
    if (parser->failed)
        return;
    parser->failed = true;
    int line = yaml_line(node);
    error_set(parser->err, ERROR_INVALID, "%s%s: %s %s", parser->file_name,
              line ? arena_printf(parser->arena, ":%d", line) : "",
              text_printable(parser->arena, node->string, 60), problem);
}

/* Finds a key as the controller does: in any case, and the last duplicate wins. */
static const cJSON *find_in(const cJSON *object, const char *key)
{
    const cJSON *found = NULL;
    JSON_EACH (item, object)
        if (text_is_nocase(item->string, key))
            found = item;
    return cJSON_IsNull(found) ? NULL : found;
}

static const char *text_of(struct file_parser *parser, const cJSON *node)
{
    const char *text = json_scalar_text(parser->arena, node);
    if (node && !text)
        fail_at(parser, node, "must be text");
    return text_empty(text) ? NULL : arena_strdup(parser->arena, text);
}

static const char *text_at(struct file_parser *parser, const char *key)
{
    return text_of(parser, find_in(parser->root, key));
}

static const char *name_of(struct file_parser *parser, const cJSON *node)
{
    const char *name = text_of(parser, node);
    if (name && !arm_name_is_valid(name))
        fail_at(parser, node, "is not a name that Azure allows");
    return name;
}

static const char *name_at(struct file_parser *parser, const char *key)
{
    return name_of(parser, find_in(parser->root, key));
}

static bool flag_at(struct file_parser *parser, const char *key)
{
    const cJSON *node = find_in(parser->root, key);
    if (node && !cJSON_IsBool(node))
        fail_at(parser, node, "must be true or false, without quotation marks");
    return cJSON_IsTrue(node);
}

static void read_login(struct file_parser *parser, struct azure_login *login)
{
    *login = (struct azure_login){
        .tenant_id = text_at(parser, "tenantId"),
        .network_tenant_id = text_at(parser, "networkResourceTenantID"),
        .client_id = text_at(parser, "aadClientId"),
        .client_secret = text_at(parser, "aadClientSecret"),
        .certificate_path = text_at(parser, "aadClientCertPath"),
        .certificate_password = text_at(parser, "aadClientCertPassword"),
        .user_assigned_identity_id = text_at(parser, "userAssignedIdentityID"),
        .federated_token_file = text_at(parser, "aadFederatedTokenFile"),
        .use_managed_identity = flag_at(parser, "useManagedIdentityExtension"),
        .use_workload_identity = flag_at(parser, "useFederatedWorkloadIdentityExtension"),
    };
}

static void read_resource_groups(struct file_parser *parser, struct azure_settings *settings)
{
    settings->network_subscription = name_at(parser, "networkResourceSubscriptionID");
    settings->subscription = settings->network_subscription ? settings->network_subscription
                                                            : name_at(parser, "subscriptionId");
    settings->group = name_at(parser, "resourceGroup");
    settings->balancer_group = name_at(parser, "loadBalancerResourceGroup");
    settings->nsg_group = name_at(parser, "securityGroupResourceGroup");
    settings->pls_group = name_at(parser, "privateLinkServiceResourceGroup");
    settings->nsg_name = name_at(parser, "securityGroupName");
    settings->subnet = text_at(parser, "subnetName");
    settings->vnet = text_at(parser, "vnetName");
    settings->vnet_group = text_at(parser, "vnetResourceGroup");
}

static void read_balancers(struct file_parser *parser, struct azure_settings *settings)
{
    const cJSON *sku = find_in(parser->root, "loadBalancerSku");
    const char *text = text_of(parser, sku);
    settings->sku = text ? text_lower(parser->arena, text) : "standard";
    if (text && !text_is(settings->sku, "standard") && !text_is(settings->sku, "basic"))
        fail_at(parser, sku, "must be standard or basic: lbdrift supports no other SKU");

    const char *name = name_at(parser, "loadBalancerName");
    if (name)
        strings_add(parser->arena, &settings->balancer_names, name);
    const cJSON *several = find_in(parser->root, "multipleStandardLoadBalancerConfigurations");
    if (several && !cJSON_IsArray(several))
        fail_at(parser, several, "must be a list");
    JSON_EACH (item, several)
        if ((name = name_of(parser, find_in(item, "name"))))
            strings_add(parser->arena, &settings->balancer_names, name);
    settings->several_balancers = json_first(several);

    const char *kinds = text_at(parser, "preConfiguredBackendPoolLoadBalancerTypes");
    settings->own_public_pools = text_is_nocase(kinds, "all") || text_is_nocase(kinds, "external");
    settings->own_internal_pools =
        text_is_nocase(kinds, "all") || text_is_nocase(kinds, "internal");
}

static void read_shared_probe(struct file_parser *parser, struct azure_settings *settings)
{
    if (!text_is_nocase(text_at(parser, "clusterServiceLoadBalancerHealthProbeMode"), "shared"))
        return;
    const char *path = text_at(parser, "clusterServiceSharedLoadBalancerHealthProbePath");
    const cJSON *node = find_in(parser->root, "clusterServiceSharedLoadBalancerHealthProbePort");
    const char *text = text_of(parser, node);
    long port = 0;
    if (text && (!text_to_long(text, &port) || port < 0 || port > LAST_PORT))
        fail_at(parser, node, "must be a port number");
    settings->shared_probe_path = path ? path : "/healthz";
    settings->shared_probe_port = port ? (int)port : DEFAULT_SHARED_PROBE_PORT;
}

static void read_tags(struct file_parser *parser, struct azure_settings *settings)
{
    struct arena *arena = parser->arena;
    const cJSON *map = find_in(parser->root, "tagsMap");
    settings->tags = azure_tags_parse(arena, text_at(parser, "tags"));
    if (map && !cJSON_IsObject(map)) {
        fail_at(parser, map, "must be a map");
        return;
    }
    JSON_EACH (item, map) {
        const char *key = text_trim(arena, item->string);
        const char *value = cJSON_IsNull(item) ? NULL : text_of(parser, item);
        if (*key)
            azure_tags_set(arena, &settings->tags, key, value ? text_trim(arena, value) : "");
    }
}

/* Points out a comment or Markdown fence that was pasted into the file. The controller refuses
 * those too. Always returns false. */
static bool report_stray_line(struct arena *arena, const char *file_name, const char *text,
                              struct error *err)
{
    for (unsigned number = 1; *text; number++) {
        size_t length = strcspn(text, "\n");
        const char *line = text_trim(arena, arena_strndup(arena, text, length));
        if (text_starts(line, "//") || text_starts(line, "/*"))
            return error_set(err, ERROR_INVALID, "%s:%u: a comment must start with #", file_name,
                             number);
        if (text_starts(line, "```"))
            return error_set(err, ERROR_INVALID, "%s:%u: remove the Markdown fence", file_name,
                             number);
        text += length + (text[length] != '\0');
    }
    return false;
}

bool azure_settings_parse(struct arena *arena, const char *file_name, const char *text,
                          struct azure_settings *settings, const char **cloud, struct error *err)
{
    cJSON *root = yaml_parse(file_name, text, err);
    if (!root)
        return report_stray_line(arena, file_name, text, err);
    struct file_parser parser = {arena, file_name, root, err};
    if (cJSON_IsObject(root)) {
        *cloud = text_at(&parser, "cloud");
        if (text_starts_nocase(*cloud, "AzureStack"))
            fail_at(&parser, find_in(root, "cloud"), "is Azure Stack, which is not supported");
        read_resource_groups(&parser, settings);
        read_login(&parser, &settings->login);
        read_balancers(&parser, settings);
        read_shared_probe(&parser, settings);
        read_tags(&parser, settings);
    } else {
        parser.failed = true;
        error_set(err, ERROR_INVALID, "%s: %s; expected the settings of an azure.json", file_name,
                  cJSON_IsNull(root) ? "it is empty" : "it holds no JSON or YAML object");
    }
    cJSON_Delete(root);
    return !parser.failed;
}

bool azure_settings_load(struct arena *arena, const struct cloud_hints *hints,
                         struct azure_settings *settings, struct error *err)
{
    const char *cloud = NULL;
    *settings = (struct azure_settings){0};
    if (hints->config_file) {
        const char *text = file_read_text(arena, hints->config_file, LARGEST_FILE, err);
        if (!text || !azure_settings_parse(arena, hints->config_file, text, settings, &cloud, err))
            return error_wrap(err, "--cloud-config");
    }
    settings->cluster_name = arena_strdup(arena, text_first(hints->cluster_name, NULL));
    return choose_endpoints(arena, hints, cloud, settings, err) &&
           choose_resource_groups(arena, hints, settings, err);
}

struct resource_id azure_balancer_list_id(const struct azure_settings *settings)
{
    return (struct resource_id){ARM_BALANCER, settings->subscription, settings->balancer_group};
}

struct resource_id azure_nsg_id(const struct azure_settings *settings)
{
    return (struct resource_id){ARM_NSG, settings->subscription, settings->nsg_group,
                                settings->nsg_name};
}
