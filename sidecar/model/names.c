/* The public names of checks, severities and exposures. */
#include "lbdrift/lb.h"

static const char *const check_ids[CHECK_COUNT] = {
    [CHECK_NONE] = "",
    [CHECK_MISSING] = "missing",
    [CHECK_NOT_PROVISIONED] = "not-provisioned",
    [CHECK_SYNC_FAILED] = "sync-failed",
    [CHECK_DUPLICATE] = "duplicate",
    [CHECK_TYPE] = "type",
    [CHECK_EXPOSURE] = "exposure",
    [CHECK_ADDRESS] = "address",
    [CHECK_IP_FAMILY] = "ip-family",
    [CHECK_SUBNET] = "subnet",
    [CHECK_LISTENERS] = "listeners",
    [CHECK_TLS] = "tls",
    [CHECK_TARGET_TYPE] = "target-type",
    [CHECK_PROXY_PROTOCOL] = "proxy-protocol",
    [CHECK_HEALTH_CHECK] = "health-check",
    [CHECK_ATTRIBUTES] = "attributes",
    [CHECK_SOURCE_RANGES] = "source-ranges",
    [CHECK_SECURITY_GROUPS] = "security-groups",
    [CHECK_TAGS] = "tags",
    [CHECK_DNS_LABEL] = "dns-label",
    [CHECK_PRIVATE_LINK] = "private-link",
    [CHECK_ANNOTATION_INVALID] = "annotation-invalid",
    [CHECK_ANNOTATION_IGNORED] = "annotation-ignored",
    [CHECK_ANNOTATION_LOST] = "annotation-lost",
    [CHECK_POLICY] = "policy",
    [CHECK_TARGETS] = "targets",
    [CHECK_TARGET_HEALTH] = "target-health",
    [CHECK_NETWORK_PATH] = "network-path",
    [CHECK_DNS] = "dns",
};

const char *check_id(enum check check)
{
    return check_ids[check];
}

enum check check_by_id(const char *id)
{
    EACH_CHECK (check)
        if (text_is(id, check_ids[check]))
            return check;
    return CHECK_NONE;
}

const char *severity_name(enum severity severity)
{
    return severity == SEVERITY_CRITICAL ? "critical" : "warning";
}

const char *exposure_name(enum exposure exposure)
{
    static const char *const names[] = {"unknown", "internal", "public"};
    return names[exposure];
}

const char *accepted_reason_name(enum accepted_reason reason)
{
    static const char *const names[ACCEPTED_REASONS] = {"baseline", "ignored", "overruled"};
    return names[reason];
}
