#include "aws/expected/policy.h"

#include "aws/expected/catalogue.h"
#include "aws/expected/replacement.h"

#define PUBLIC_WARNING "the new load balancer can be reached from the internet"

static struct fix then_recreate(struct arena *arena, struct fix edits)
{
    return fix_then(arena, edits, fix_recreate(arena));
}

static const char *exposure_cause(struct arena *arena, const struct comparison *comparison,
                                  const char *key, const char *unasked)
{
    const struct field *asked = lb_find(&comparison->want, CHECK_EXPOSURE, NULL, NULL);

    if (asked && asked->annotation)
        return arena_printf(arena, "the Service asks for the opposite, with %s: %s",
                            asked->annotation->written_key,
                            text_quote(arena, asked->annotation->written_value));
    return arena_printf(arena, "the Service does not set %s, %s", key, unasked);
}

static struct diagnosis explain_exposure(struct arena *arena, const struct comparison *comparison,
                                         bool internal)
{
    struct diagnosis result;

    if (comparison->annotations->controller == &aws_cloud_controller) {
        result.cause = exposure_cause(
            arena, comparison, KEY("internal"),
            internal ? "without which the AWS cloud controller makes a public load balancer"
                     : "but the load balancer keeps the scheme that it was created with");
        result.fix = fix_warn(arena,
                              then_recreate(arena, fix_set_annotation(arena, KEY("internal"),
                                                                      internal ? "true" : "false")),
                              WEBHOOK_WARNING);
    } else {
        result.cause =
            exposure_cause(arena, comparison, KEY("scheme"),
                           "so the NLB keeps the scheme that it was created with: the controller's "
                           "default (--default-load-balancer-scheme), or an earlier annotation's");
        result.fix = fix_warn(
            arena,
            fix_set_annotation(arena, KEY("scheme"), internal ? "internal" : "internet-facing"),
            "the controller then replaces the NLB, and its address changes");
    }
    result.fix = fix_warn(arena, result.fix,
                          internal ? "clients on the internet are cut off" : PUBLIC_WARNING);
    if (annotations_find(comparison->annotations, KEY("subnets")) ||
        annotations_find(comparison->annotations, KEY("eip-allocations")) ||
        annotations_find(comparison->annotations, KEY("private-ipv4-addresses")))
        result.fix = fix_merge(
            arena,
            fix_edit(arena, "change the requested subnets and addresses to suit the new scheme"),
            result.fix);
    return result;
}

static struct diagnosis explain_class(struct arena *arena, const struct comparison *comparison)
{
    const struct annotations *annotations = comparison->annotations;
    bool auto_mode = annotations->controller == &aws_auto_mode;
    struct fix edits = fix_edit(
        arena, "leave out spec.loadBalancerClass, " KEY("type") " and " KEY("nlb-target-type"));
    struct fix prepare =
        auto_mode
            ? fix_text(arena, "turn off Auto Mode's load balancing, which takes every new Service")
            : fix_text(arena, "turn off the controller's webhook for Services (the chart's "
                              "enableServiceMutatorWebhook), as recreating the Service does not "
                              "help while it is on");

    if (comparison->have.exposure == EXPOSURE_INTERNAL)
        edits = fix_then(arena, edits, fix_set_annotation(arena, KEY("internal"), "true"));
    prepare = fix_warn(arena, prepare,
                       auto_mode ? "this affects every load balancer of the cluster"
                                 : "every new Service without a class then gets a classic load "
                                   "balancer, which is public by default");
    return (struct diagnosis){arena_printf(arena,
                                           "%s makes only NLBs, and has this Service through %s",
                                           annotations->controller->name,
                                           annotations->service->load_balancer_class || auto_mode
                                               ? "spec.loadBalancerClass, which a webhook gives to "
                                                 "every new Service that names no class"
                                               : KEY("type")),
                              fix_then(arena, prepare, then_recreate(arena, edits))};
}

struct diagnosis aws_explain_policy(struct arena *arena, const struct comparison *comparison,
                                    enum check check, const char *expected)
{
    if (check == CHECK_EXPOSURE)
        return explain_exposure(arena, comparison, text_is(expected, "internal"));

    bool classic = text_is(expected, "classic");
    struct fix keep = aws_fix_keep_exposure(arena, comparison->annotations,
                                            comparison->have.exposure == EXPOSURE_INTERNAL);

    if (comparison->annotations->controller != &aws_cloud_controller && classic)
        return explain_class(arena, comparison);

    struct fix edit = classic ? fix_remove_annotation(arena, KEY("type"))
                              : fix_set_annotation(arena, KEY("type"), "nlb");

    return (struct diagnosis){
        classic
            ? "the Service asks for an NLB, with " KEY("type")
            : "the Service does not set " KEY("type") ": \"nlb\", without which the AWS cloud "
                                                      "controller makes a classic load balancer",
        fix_warn(arena, then_recreate(arena, fix_then(arena, edit, keep)), WEBHOOK_WARNING)};
}
