#include "aws/expected/failures.h"

#include <string.h>

#include "aws/api/names.h"
#include "aws/expected/catalogue.h"
#include "aws/expected/replacement.h"
#include "lbdrift/memory.h"

/* The first row whose two parts are both in the message applies. */
static const struct remedy {
    const char *part, *other_part, *text;
} remedies[] = {
    {"targetgroupbindings", "already exists",
     "delete each TargetGroupBinding of this Service whose target group no longer exists, starting "
     "with the one that the failure names; the controller then makes new ones"},
    {"DuplicateTargetGroupName", "",
     "a target group of that name has other settings: set its probe back with modify-target-group, "
     "or delete it if no listener uses it"},
    {"DuplicateListener", "",
     "remove the old listener on the port whose protocol changed, with delete-listener; the port "
     "is down until the controller creates it again"},
    {"DuplicateLoadBalancerName", "",
     "set " KEY("name") " to a name that no other load balancer has"},
    {"CertificateNotFound", "",
     "name an issued certificate of this account and region in " KEY("ssl-cert")},
    {"Multiple tagged security groups", "",
     "leave the cluster's tag on only one security group of each node"},
    {"expected exactly one securityGroup tagged", "",
     "leave the cluster's tag on exactly one security group of each node"},
    {"suitable subnets", "",
     "tag subnets with kubernetes.io/role/elb (public) or kubernetes.io/role/internal-elb, or list "
     "them in " KEY("subnets") ", which must not be empty"},
    {"unable to resolve at least one subnet", "",
     "tag subnets with kubernetes.io/role/elb (public) or kubernetes.io/role/internal-elb, or list "
     "them in " KEY("subnets") ", which must not be empty"},
    {"Must have same number", "",
     "list one address for each subnet in " KEY("eip-allocations") " or " KEY(
         "private-ipv4-addresses") ", or remove the annotation if it is empty"},
    {"count of ", "and subnets",
     "list one address for each subnet, and name the subnets in " KEY(
         "subnets") "; or remove the annotation with the addresses if it is empty"},
    {"EIP allocations can only be set", "",
     "remove " KEY("eip-allocations") "; or, if the NLB is to be reached from the internet, "
                                      "set " KEY("scheme") ": \"internet-facing\", as the "
                                                           "controller's default is internal"},
    {"unallocated NodePort", "",
     "set spec.allocateLoadBalancerNodePorts: true; or, if the Pods have addresses in the VPC, "
     "set " KEY("nlb-target-type") ": \"ip\""},
    {"backendSG feature is required", "",
     "let the load balancer's groups into the nodes' group by a rule of your own, and then "
     "set " KEY("manage-backend-security-group-rules") ": \"false\""},
    {"unable to resolve empty subnet slice", "",
     "list subnets in " KEY("subnets") ", or remove it"},
    {"RulesPerSecurityGroupLimitExceeded", "",
     "raise the quota of rules per security group, or merge the source ranges into fewer"},
    {"TooManyLoadBalancers", "",
     "raise the account's quota of load balancers, or delete some that are unused"},
    {"Access Denied for bucket", "",
     "let Elastic Load Balancing write to the log bucket, in the bucket's policy"},
    {"services/status", "forbidden",
     "let the controller's ClusterRole patch services/status; it then tries again by itself"},
    {"is not authorized to perform", "",
     "allow that action in the controller's IAM policy; it then tries again by itself"},
};

/* The steps that the differences in these checks already have, if they are commands. */
static struct fix steps_of(struct arena *arena, const struct lb *want, check_set checks,
                           bool only_edited)
{
    struct fix fix = {0};

    for (unsigned i = 0; i < want->fields.count; i++) {
        const struct field *field = want->fields.items[i];

        if (checks & CHECK_BIT(field->check) && fix_has(field->fix, STEP_COMMAND) &&
            (field->edited || !only_edited))
            fix = fix_merge(arena, fix, field->fix);
    }
    return fix;
}

static struct fix fix_protection(struct arena *arena, const struct comparison *comparison)
{
    struct strings resources = comparison->have.resources;
    struct strings arn = text_split(arena, resources.count ? resources.items[0] : NULL, ":");
    enum { REGION = 3 };
    struct fix fix = {0};

    if (comparison->annotations->controller != &aws_cloud_controller)
        fix = aws_fix_set_protection(arena, comparison->annotations, false);
    if (!fix.count)
        fix = arn.count > REGION
                  ? aws_fix_unprotect(arena, arn.items[REGION], resources.items[0])
                  : fix_text(arena, "set deletion_protection.enabled to false on the NLB");
    return fix_warn(arena, fix, "the controller then deletes the NLB");
}

static struct fix fix_target_family(struct arena *arena, const struct comparison *comparison)
{
    struct fix keep = aws_fix_keep_exposure(arena, comparison->annotations,
                                            comparison->have.exposure == EXPOSURE_INTERNAL);

    return fix_or_steps(
        arena, fix_edit(arena, "give the Service the IP families that it was created with"),
        "to keep the new families", fix_then(arena, keep, fix_recreate(arena)));
}

/* The binding that the failure names is known to be stale. Deleting any other would deregister the
 * targets of a group that is in use. */
static struct fix fix_stale_binding(struct arena *arena, const struct service *service,
                                    const char *message)
{
    static const char lead[] = BINDINGS " \"";
    const char *name = strstr(message, lead) + strlen(lead);
    int length = (int)strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");

    if (!text_starts(name, "k8s-") || !text_starts(name + length, "\" already exists"))
        return (struct fix){0};
    return fix_then(
        arena,
        fix_kubectl(arena,
                    "delete the TargetGroupBinding that the failure names, whose target group is "
                    "gone; the controller then makes a new one",
                    arena_printf(arena, "kubectl delete " BINDINGS " -n %s %.*s",
                                 text_shell_word(arena, service->namespace), length, name)),
        fix_text(arena, "if the next failure names another port's, delete that too"));
}

static struct fix fix_from_comparison(struct arena *arena, const struct comparison *comparison,
                                      const char *message)
{
    const struct lb *want = &comparison->want;
    const struct field *type = lb_find(want, CHECK_TYPE, NULL, NULL);

    if (text_has(message, "deletion_protection is enabled") ||
        text_has(message, "deletion protection"))
        return fix_protection(arena, comparison);
    if (text_has(message, BINDINGS " \"") && text_has(message, "already exists"))
        return fix_stale_binding(arena, comparison->annotations->service, message);
    if (text_has(message, "extra security group annotation"))
        return fix_remove_annotation(arena, KEY("extra-security-groups"));
    if (text_has(message, "target group attributes annotation is only supported for NLB"))
        return fix_remove_annotation(arena, KEY("target-group-attributes"));
    if (text_has(message, "DuplicateListener"))
        return steps_of(arena, want, CHECK_BIT(CHECK_LISTENERS) | CHECK_BIT(CHECK_TLS), false);
    if (text_has(message, "DuplicateTargetGroupName"))
        return steps_of(arena, want, CHECK_BIT(CHECK_HEALTH_CHECK), true);
    if (text_has(message, "cannot update Load Balancer Type") && type)
        return type->fix;
    if (text_has_nocase(message, "targetgroupbinding") &&
        (text_has_nocase(message, "ipAddressType") || text_has_nocase(message, "IP address type")))
        return fix_target_family(arena, comparison);
    return (struct fix){0};
}

struct fix aws_fix_failure(struct arena *arena, const struct comparison *comparison,
                           const char *reason, const char *message)
{
    struct fix fix = fix_from_comparison(arena, comparison, message);

    (void)reason;
    for (size_t i = 0; i < COUNT_OF(remedies) && !fix.count; i++)
        if (text_has(message, remedies[i].part) && text_has(message, remedies[i].other_part))
            fix = fix_text(arena, "%s", remedies[i].text);
    return fix;
}
