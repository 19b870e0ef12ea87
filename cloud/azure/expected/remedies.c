#include "azure/expected/remedies.h"

#include "azure/expected/expected.h"
#include "lbdrift/memory.h"

#define ADDRESS_KEYS "spec.loadBalancerIP or " KEY_IPV4 " (or -ipv6)"
#define NAME_THE_IP "set " KEY_IP_GROUP " to the public IP's resource group, or correct "
#define OTHER_LABEL "choose another value for " KEY_DNS_LABEL ", as this one is taken"
#define NEW_ADDRESS "another value gives the Service another address"

/* Failures that last until a person acts, by a part of their message. */
static const struct {
    const char *part;
    enum step_kind kind;
    const char *text, *warning;
} failures[] = {
    {"AuthorizationFailed", STEP_TEXT,
     "give the cluster's identity the action that the message names, on the scope that it names, "
     "as the Network Contributor role does; the controller then tries again by itself"},
    {"ScopeLocked", STEP_TEXT,
     "have the lock on the scope that the message names lifted (az lock list shows it); the "
     "controller then tries again by itself"},
    {"cannot find public IP with IP address", STEP_EDIT,
     NAME_THE_IP ADDRESS_KEYS ": the controller never creates a public IP for a given address",
     NEW_ADDRESS},
    {"azure-pip-name", STEP_EDIT,
     NAME_THE_IP KEY_IP_NAME ": the controller never creates a named public IP", NEW_ADDRESS},
    {"PrivateIPAddressNotInSubnet", STEP_EDIT,
     "set " KEY_SUBNET " to the subnet that holds the address, or correct " ADDRESS_KEYS,
     NEW_ADDRESS},
    {"PrivateIPAddressInReservedRange", STEP_EDIT,
     "choose another address in " ADDRESS_KEYS
     ", as Azure keeps the first four and the last of a subnet",
     NEW_ADDRESS},
    {"PrivateIPAddressIsAllocated", STEP_EDIT, "choose a free address in " ADDRESS_KEYS,
     NEW_ADDRESS},
    {"failed to get subnet", STEP_EDIT,
     "set " KEY_SUBNET " to a subnet of the cluster's virtual network", NEW_ADDRESS},
    {"is trying to consume the port", STEP_EDIT,
     "choose another port in spec.ports, or another address: the rule that the message names has "
     "this one",
     "deleting that rule instead cuts off whatever it serves"},
    {"consuming the DNS label", STEP_EDIT,
     "remove " KEY_DNS_LABEL ", as only one of the Services on a public IP may set it"},
    {"DnsRecordInUse", STEP_EDIT, OTHER_LABEL},
    {"PublicIPAndLBSkuDoNotMatch", STEP_TEXT, "use a public IP of the load balancer's SKU",
     NEW_ADDRESS},
    {"PublicIPCountLimitReached", STEP_TEXT,
     "raise the subscription's quota of public IPs in this region; the controller then tries again "
     "by itself"},
    {"already has unmanaged private link service", STEP_EDIT,
     "remove " KEY_PLS
     ", as the frontend has a Private Link Service that the controller did not create"},
    {"already has existing private link service", STEP_EDIT,
     "remove every azure-pls- annotation but " KEY_PLS
     ", as only the owner that the message names may configure the Private Link Service"},
    {"exceeds the maximum number of", STEP_TEXT,
     "make room in the security group, which is at Azure's limit: merge ranges, or use service "
     "tags"},
};

struct fix azure_fix_failure(struct arena *arena, const struct comparison *comparison,
                             const char *reason, const char *message)
{
    (void)reason;
    /* The exposure's own fix removes an address that is of the other kind. */
    const struct field *exposure = lb_find(&comparison->want, CHECK_EXPOSURE, NULL, NULL);
    if (exposure && exposure->fix.count && comparison->have.exposure != EXPOSURE_UNKNOWN &&
        !strings_have(exposure->values, exposure_name(comparison->have.exposure)))
        return (struct fix){0};
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if (!text_has(message, failures[i].part))
            continue;
        struct fix fix =
            fix_of(arena, (struct fix_step){failures[i].kind, .text = failures[i].text});
        return failures[i].warning ? fix_warn(arena, fix, "%s", failures[i].warning) : fix;
    }
    return (struct fix){0};
}

struct diagnosis azure_explain_policy(struct arena *arena, const struct comparison *comparison,
                                      enum check check, const char *expected)
{
    if (check != CHECK_EXPOSURE)
        return (struct diagnosis){
            "on Azure the type is the SKU, which loadBalancerSku in the cloud config sets for the "
            "whole cluster",
            fix_text(arena, "correct the expectation: no edit of one Service changes the SKU, and "
                            "a migration interrupts them all")};

    bool internal = text_is(expected, exposure_name(EXPOSURE_INTERNAL));
    const struct annotation *own = annotations_find(comparison->annotations, KEY_INTERNAL);
    struct diagnosis address = azure_unusable_addresses(
        arena, comparison->annotations, internal ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC);
    struct fix fix = fix_then(
        arena, fix_set_annotation(arena, KEY_INTERNAL, internal ? "true" : "false"), address.fix);
    fix = fix_warn(arena, fix, "%s",
                   internal ? "the Service gets a new, private address, clients on the internet "
                              "lose it, and a public IP that the controller created is deleted"
                            : "the Service gets a new address that is open to the internet, unless "
                              "it has source ranges");
    const struct field *pls = lb_find(&comparison->have, CHECK_PRIVATE_LINK, NULL, FIELD_PLS);
    if (pls && pls->values.count)
        fix = fix_warn(arena, fix,
                       "its Private Link Service is deleted, which cuts off its private endpoints");
    const char *cause =
        own ? arena_printf(arena, KEY_INTERNAL " is %s", text_quote(arena, own->written_value))
            : "the Service lacks " KEY_INTERNAL ", and Azure's default is a public address";
    return (struct diagnosis){
        address.cause ? arena_printf(arena, "%s; %s", cause, address.cause) : cause, fix};
}
