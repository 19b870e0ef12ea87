#include "azure/api/records.h"

#include <ctype.h>

struct base azure_base_of_uid(const char *uid)
{
    struct base base = {"a"};
    size_t length = 1;
    for (const char *at = uid ? uid : ""; *at && length < BASE_LENGTH; at++)
        if (*at != '-')
            base.text[length++] = (char)tolower((unsigned char)*at);
    return base;
}

struct base azure_base_of_name(const char *name)
{
    struct base base = {""};
    if (!text_starts_nocase(name, "a"))
        return base;
    for (size_t i = 0; i < BASE_LENGTH; i++) {
        if (!isxdigit((unsigned char)name[i]))
            return (struct base){""};
        base.text[i] = (char)tolower((unsigned char)name[i]);
    }
    return base;
}

static const char *either_tag(const struct public_ip *ip, const char *key, const char *older_key)
{
    const char *value = pairs_get_nocase(ip->tags, key);
    if (text_empty(value))
        value = pairs_get_nocase(ip->tags, older_key);
    return text_empty(value) ? NULL : value;
}

const char *public_ip_services(const struct public_ip *ip)
{
    /* People tag things "service" too, but not with a namespace. */
    const char *services = either_tag(ip, "k8s-azure-service", "service");
    return text_has(services, "/") ? services : NULL;
}

const char *public_ip_cluster(const struct public_ip *ip)
{
    return either_tag(ip, "k8s-azure-cluster-name", "kubernetes-cluster-name");
}

bool security_rule_is_controllers(const struct security_rule *rule)
{
    return text_starts_nocase(rule->name, "k8s-azure-lb_");
}
