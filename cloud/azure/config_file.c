#include "config.h"

#include <string.h>

#include "lbdrift/yaml.h"
#include "syntax.h"

enum { DEFAULT_SHARED_PROBE_PORT = 10256, LAST_PORT = 65535 };

/* Only the first fault is kept, so that the fields can be read in a plain row. */
struct settings {
    struct arena *arena;
    const char *file_name;
    const cJSON *root;
    struct error *err;
    bool failed;
};

static void refuse(struct settings *settings, const cJSON *node, const char *problem)
{
    if (settings->failed)
        return;
    settings->failed = true;
    int line = yaml_line(node);
    error_set(settings->err, ERROR_INVALID, "%s%s: %s %s", settings->file_name,
              line ? arena_printf(settings->arena, ":%d", line) : "",
              text_printable(settings->arena, node->string, 60), problem);
}

/* As the controller reads it: keys in any case, and the last of two wins. */
static const cJSON *find_in(const cJSON *object, const char *key)
{
    const cJSON *found = NULL;
    JSON_EACH (item, object)
        if (text_is_nocase(item->string, key))
            found = item;
    return cJSON_IsNull(found) ? NULL : found;
}

static const char *text_of(struct settings *settings, const cJSON *node)
{
    const char *text = json_scalar_text(settings->arena, node);
    if (node && !text)
        refuse(settings, node, "must be text");
    return text_empty(text) ? NULL : arena_strdup(settings->arena, text);
}

static const char *text_at(struct settings *settings, const char *key)
{
    return text_of(settings, find_in(settings->root, key));
}

static const char *name_of(struct settings *settings, const cJSON *node)
{
    const char *name = text_of(settings, node);
    if (name && !arm_name_possible(name))
        refuse(settings, node, "is no name that Azure allows");
    return name;
}

static const char *name_at(struct settings *settings, const char *key)
{
    return name_of(settings, find_in(settings->root, key));
}

static bool flag_at(struct settings *settings, const char *key)
{
    const cJSON *node = find_in(settings->root, key);
    if (node && !cJSON_IsBool(node))
        refuse(settings, node, "must be true or false, without quotation marks");
    return cJSON_IsTrue(node);
}

static void read_login(struct settings *settings, struct azure_login *login)
{
    *login = (struct azure_login){
        .tenant_id = text_at(settings, "tenantId"),
        .network_tenant_id = text_at(settings, "networkResourceTenantID"),
        .client_id = text_at(settings, "aadClientId"),
        .client_secret = text_at(settings, "aadClientSecret"),
        .certificate_path = text_at(settings, "aadClientCertPath"),
        .certificate_password = text_at(settings, "aadClientCertPassword"),
        .user_assigned_identity_id = text_at(settings, "userAssignedIdentityID"),
        .federated_token_file = text_at(settings, "aadFederatedTokenFile"),
        .use_managed_identity = flag_at(settings, "useManagedIdentityExtension"),
        .use_workload_identity = flag_at(settings, "useFederatedWorkloadIdentityExtension"),
    };
}

static void read_places(struct settings *settings, struct azure_config *config)
{
    const char *network_subscription = name_at(settings, "networkResourceSubscriptionID");
    config->subscription =
        network_subscription ? network_subscription : name_at(settings, "subscriptionId");
    config->group = name_at(settings, "resourceGroup");
    config->balancer_group = name_at(settings, "loadBalancerResourceGroup");
    config->firewall_group = name_at(settings, "securityGroupResourceGroup");
    config->link_group = name_at(settings, "privateLinkServiceResourceGroup");
    config->firewall_name = name_at(settings, "securityGroupName");
    config->subnet = text_at(settings, "subnetName");
}

static void read_balancers(struct settings *settings, struct azure_config *config)
{
    const cJSON *sku = find_in(settings->root, "loadBalancerSku");
    const char *text = text_of(settings, sku);
    config->sku = text ? text_lower(settings->arena, text) : "standard";
    if (text && !text_is(config->sku, "standard") && !text_is(config->sku, "basic"))
        refuse(settings, sku, "must be standard or basic: lbdrift knows no other design");

    const char *name = name_at(settings, "loadBalancerName");
    if (name)
        strings_add(settings->arena, &config->balancer_names, name);
    const cJSON *several = find_in(settings->root, "multipleStandardLoadBalancerConfigurations");
    if (several && !cJSON_IsArray(several))
        refuse(settings, several, "must be a list");
    JSON_EACH (item, several)
        if ((name = name_of(settings, find_in(item, "name"))))
            strings_add(settings->arena, &config->balancer_names, name);
}

static void read_shared_probe(struct settings *settings, struct azure_config *config)
{
    if (!text_is_nocase(text_at(settings, "clusterServiceLoadBalancerHealthProbeMode"), "shared"))
        return;
    const char *path = text_at(settings, "clusterServiceSharedLoadBalancerHealthProbePath");
    const cJSON *node = find_in(settings->root, "clusterServiceSharedLoadBalancerHealthProbePort");
    const char *text = text_of(settings, node);
    long port = 0;
    if (text && (!text_to_long(text, &port) || port < 0 || port > LAST_PORT))
        refuse(settings, node, "must be a port number");
    config->shared_probe_path = path ? path : "/healthz";
    config->shared_probe_port = port ? (int)port : DEFAULT_SHARED_PROBE_PORT;
}

static void read_tags(struct settings *settings, struct azure_config *config)
{
    struct arena *arena = settings->arena;
    const cJSON *map = find_in(settings->root, "tagsMap");
    config->tags = azure_tags_parse(arena, text_at(settings, "tags"));
    if (map && !cJSON_IsObject(map)) {
        refuse(settings, map, "must be a map");
        return;
    }
    JSON_EACH (item, map) {
        const char *key = text_trim(arena, item->string);
        const char *value = cJSON_IsNull(item) ? NULL : text_of(settings, item);
        if (*key)
            azure_tags_set(arena, &config->tags, key, value ? text_trim(arena, value) : "");
    }
}

/* What editors and chats add to JSON, and the controller refuses too. */
static bool name_stray_line(struct arena *arena, const char *file_name, const char *text,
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

bool azure_config_parse(struct arena *arena, const char *file_name, const char *text,
                        struct azure_config *config, const char **cloud, struct error *err)
{
    cJSON *root = yaml_parse(file_name, text, err);
    if (!root)
        return name_stray_line(arena, file_name, text, err);
    struct settings settings = {arena, file_name, root, err};
    if (cJSON_IsObject(root)) {
        *cloud = text_at(&settings, "cloud");
        if (text_starts_nocase(*cloud, "AzureStack"))
            refuse(&settings, find_in(root, "cloud"), "is Azure Stack, which is not supported");
        read_places(&settings, config);
        read_login(&settings, &config->login);
        read_balancers(&settings, config);
        read_shared_probe(&settings, config);
        read_tags(&settings, config);
    } else {
        settings.failed = true;
        error_set(err, ERROR_INVALID, "%s: %s; expected the settings of an azure.json", file_name,
                  cJSON_IsNull(root) ? "it is empty" : "it holds no JSON or YAML object");
    }
    cJSON_Delete(root);
    return !settings.failed;
}
