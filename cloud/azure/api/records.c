#include "azure/api/records.h"

#include <ctype.h>

struct name_prefix name_prefix_of_uid(const char *uid)
{
    struct name_prefix name_prefix = {"a"};
    size_t length = 1;
    for (const char *at = uid ? uid : ""; *at && length < NAME_PREFIX_LENGTH; at++)
        if (*at != '-')
            name_prefix.text[length++] = (char)tolower((unsigned char)*at);
    return name_prefix;
}

struct name_prefix name_prefix_of_name(const char *name)
{
    struct name_prefix name_prefix = {""};
    if (!text_starts_nocase(name, "a"))
        return name_prefix;
    for (size_t i = 0; i < NAME_PREFIX_LENGTH; i++) {
        if (!isxdigit((unsigned char)name[i]))
            return (struct name_prefix){""};
        name_prefix.text[i] = (char)tolower((unsigned char)name[i]);
    }
    return name_prefix;
}

unsigned pool_size(const struct pool *pool)
{
    return pool->addresses.count + pool->instances.count + pool->interfaces;
}

static const char *either_tag(const struct public_ip *ip, const char *key, const char *older_key)
{
    return text_first(pairs_get_nocase(ip->tags, key), pairs_get_nocase(ip->tags, older_key));
}

const char *public_ip_services(const struct public_ip *ip)
{
    /* People also use a "service" tag of their own, but without a namespace in it. */
    const char *services = either_tag(ip, "k8s-azure-service", "service");
    return text_has(services, "/") ? services : NULL;
}

const char *public_ip_cluster(const struct public_ip *ip)
{
    return either_tag(ip, "k8s-azure-cluster-name", "kubernetes-cluster-name");
}

bool security_rule_is_managed(const struct security_rule *rule)
{
    return text_starts_nocase(rule->name, "k8s-azure-lb_");
}
