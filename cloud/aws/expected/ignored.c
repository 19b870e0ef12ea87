/* Finds annotations that have no effect, and suggests what works in their place. */
#include "aws/expected/builder.h"
#include "lbdrift/memory.h"

enum setup { ON_CLASSIC = 1, ON_CLOUD_NLB = 2, ON_LBC = 4 };

#define TARGET_GROUP_PROXY KEY("target-group-attributes") ": \"" ATTRIBUTE_PROXY "=true\""
#define TARGET_GROUP_DRAINING                                                                      \
    KEY("target-group-attributes") ": \"deregistration_delay.timeout_seconds=SECONDS\""

static const struct substitute {
    const char *key; /* as in the catalogue */
    unsigned setups;
    const char *use;
} substitutes[] = {
    {KEY("attributes"), ON_CLASSIC | ON_CLOUD_NLB,
     KEY("cross-zone-load-balancing-enabled") " and " KEY(
         "access-log-enabled") ", the only ones it sets"},
    {KEY("proxy-protocol-per-target-group"), ON_CLASSIC, KEY("proxy-protocol") ": \"*\""},
    {KEY("proxy-protocol-per-target-group"), ON_CLOUD_NLB, TARGET_GROUP_PROXY},
    {KEY("proxy-protocol"), ON_CLOUD_NLB | ON_LBC, TARGET_GROUP_PROXY},
    {KEY("target-group-attributes.*"), ON_CLOUD_NLB, KEY("target-group-attributes")},
    {KEY("listener-attributes.*"), ON_CLASSIC, KEY("connection-idle-timeout")},
    {KEY("security-group-prefix-lists"), ON_CLASSIC, KEY("extra-security-groups")},
    {KEY("connection-idle-timeout"), ON_LBC,
     KEY("listener-attributes.TCP-PORT") ": \"tcp.idle_timeout.seconds=SECONDS\""},
    {KEY("connection-draining-enabled"), ON_LBC, TARGET_GROUP_DRAINING},
    {KEY("connection-draining-timeout"), ON_LBC, TARGET_GROUP_DRAINING},
    {KEY("extra-security-groups"), ON_LBC, KEY("security-groups") " with every group"},
    {KEY("internal"), ON_LBC, KEY("scheme")},
    {KEY("type"), ON_LBC, KEY("nlb-target-type")},
    {KEY("cross-zone-load-balancing-enabled"), ON_LBC,
     KEY("attributes") " with load_balancing.cross_zone.enabled"},
    {KEY("access-log-enabled"), ON_LBC, KEY("attributes") " with access_logs.s3.enabled"},
    {KEY("access-log-s3-bucket-name"), ON_LBC, KEY("attributes") " with access_logs.s3.bucket"},
    {KEY("access-log-s3-bucket-prefix"), ON_LBC, KEY("attributes") " with access_logs.s3.prefix"},
    {RANGES_KEY, ON_LBC, "spec.loadBalancerSourceRanges"},
};

static const char *substitute_for(const struct annotation *annotation, enum setup setup)
{
    if (text_is(annotation->key, KEY("scheme")))
        return text_is(annotation->meant, "internet-facing") ? KEY("internal") ": \"false\""
                                                             : KEY("internal") ": \"true\"";
    for (size_t i = 0; i < COUNT_OF(substitutes); i++)
        if (substitutes[i].setups & setup && text_is(substitutes[i].key, annotation->spec->key))
            return substitutes[i].use;
    return NULL;
}

static const char *fix_for(const struct builder *builder, const struct annotation *annotation,
                           enum setup setup)
{
    const char *use = substitute_for(annotation, setup);

    if (use)
        return arena_printf(builder->arena, "in place of %s, use %s", annotation->written_key, use);
    if (text_is(annotation->key, KEY("nlb-target-type")) && builder->balancer &&
        builder->balancer->classic && builder->service->addresses.count)
        return "add " KEY(
            "type") ": \"external\", and install the AWS Load Balancer Controller if it is absent";
    if (annotation->read_by == &aws_load_balancer_controller && setup != ON_LBC)
        return arena_printf(builder->arena,
                            "remove %s, or make a new Service for the AWS Load Balancer "
                            "Controller, with %s: \"external\" and a target type; the same edit to "
                            "a live Service leaks its load balancer",
                            annotation->written_key, KEY("type"));
    if (setup == ON_CLASSIC)
        return arena_printf(builder->arena, "remove %s, or make a new Service with %s: \"nlb\"",
                            annotation->written_key, KEY("type"));
    return arena_printf(builder->arena, "remove %s", annotation->written_key);
}

void aws_clear_invalid(const struct builder *builder, struct annotation *annotation)
{
    if (annotation && annotation->problem == PROBLEM_INVALID &&
        text_is(annotation->key, annotation->written_key) &&
        pairs_get(builder->service->annotations, annotation->key))
        annotation->problem = PROBLEM_NONE;
}

static void mark_one(const struct builder *builder, struct annotation *annotation, enum setup setup)
{
    unsigned traits = annotation->spec->traits;
    const char *cause = annotation->cause;
    enum problem problem = PROBLEM_IGNORED;

    if (annotation->read_by != builder->annotations->controller) {
        if (annotation->problem == PROBLEM_INVALID) {
            annotation->cause = arena_printf(builder->arena, "%s; and %s is only for %s", cause,
                                             annotation->key, annotation->read_by->name);
            annotation->fix = fix_for(builder, annotation, setup);
        }
        if (annotation->problem != PROBLEM_IGNORED)
            return;
    } else if (traits & (setup == ON_CLASSIC ? NLB_ONLY : CLASSIC_ONLY)) {
        cause =
            arena_printf(builder->arena, "%s has no effect on %s%s", annotation->key,
                         setup == ON_CLASSIC ? "a classic load balancer" : "an NLB",
                         traits & REFUSED_ON_OTHER_TYPE
                             ? ", and recent releases of the controller refuse the Service for it"
                             : "");
    } else if (traits & NOT_IN_AUTO_MODE && builder->annotations->controller == &aws_auto_mode) {
        /* AWS's guide contradicts itself on these keys, so they are reported only if the load
         * balancer differs. */
        cause = arena_printf(builder->arena, "EKS Auto Mode does not support %s", annotation->key);
        problem = PROBLEM_CAUSE_ONLY;
    } else {
        return;
    }
    if (problem == PROBLEM_IGNORED)
        aws_clear_invalid(builder, annotation);
    /* Helm charts often render keys with empty values, which ask for nothing. */
    annotation_set_problem(annotation, *annotation->written_value ? problem : PROBLEM_NONE, cause,
                           fix_for(builder, annotation, setup));
}

void aws_mark_ignored(const struct builder *builder)
{
    enum setup setup = ON_LBC;

    if (builder->annotations->controller == &aws_cloud_controller)
        setup = builder->classic ? ON_CLASSIC : ON_CLOUD_NLB;
    for (unsigned i = 0; i < builder->annotations->list.count; i++)
        if (builder->annotations->list.items[i].spec)
            mark_one(builder, &builder->annotations->list.items[i], setup);
}
