/* What may stop each reconcile of a Service whose annotations are all valid, depending on the
 * controller's release or on AWS. It is no finding, but a difference may then have no other cause.
 */
#include "aws/expected/builder.h"
#include "lbdrift/memory.h"

#define BIT(name) CHECK_BIT(CHECK_##name)

bool aws_is_refused_on_this_type(const struct builder *builder, const struct annotation *annotation)
{
    /* The key is enough, even with an empty value. */
    return annotation->read_by == builder->annotations->controller &&
           annotation->spec->traits & REFUSED_ON_OTHER_TYPE &&
           annotation->spec->traits & (builder->classic ? NLB_ONLY : CLASSIC_ONLY) &&
           pairs_get(builder->service->annotations, annotation->key) &&
           text_is(annotation->key, annotation->written_key);
}

static struct diagnosis refused_keys(const struct builder *builder)
{
    struct annotation_list list = builder->annotations->list;

    for (unsigned i = 0; i < list.count; i++)
        if (aws_is_refused_on_this_type(builder, &list.items[i]))
            return (struct diagnosis){
                arena_printf(builder->arena, "recent releases of the controller refuse %s on %s",
                             list.items[i].key,
                             builder->classic ? "a classic load balancer" : "an NLB"),
                aws_fix_remove(builder, &list.items[i])};
    return (struct diagnosis){0};
}

/* A field that blocks a reconcile needs no fix here, as drift/finding_builder.c puts its own first.
 */
static struct diagnosis other_difference(const struct builder *builder)
{
    struct fields fields = builder->want->fields;

    for (unsigned i = 0; i < fields.count; i++)
        if (fields.items[i]->blocks_reconcile && !fields.items[i]->edited)
            return (struct diagnosis){arena_printf(
                builder->arena, "the controller cannot make the change that the check %s reports",
                check_id(fields.items[i]->check))};
    if (builder->classic && aws_scheme_differs(builder) &&
        !annotations_find(builder->annotations, KEY("subnets")))
        return (struct diagnosis){
            "the controller tries to move it to the subnets of the other scheme",
            fix_text(builder->arena, "first follow the fix of the check exposure")};
    return (struct diagnosis){0};
}

static const char *wanted(const struct builder *builder, enum check check, const char *scope,
                          const char *name)
{
    const struct field *field = lb_find(builder->want, check, scope, name);

    return field && field->values.count ? field->values.items[0] : NULL;
}

static struct diagnosis logs_without_bucket(const struct builder *builder)
{
    const char *enabled = builder->classic ? "AccessLog.Enabled" : "access_logs.s3.enabled";
    const char *bucket = builder->classic ? "AccessLog.S3BucketName" : "access_logs.s3.bucket";

    if (!text_is_nocase(wanted(builder, CHECK_ATTRIBUTES, NULL, enabled), "true") ||
        wanted(builder, CHECK_ATTRIBUTES, NULL, bucket) ||
        !aws_was_read(builder->details, DETAIL_ATTRIBUTES) ||
        text_is(pairs_get(builder->details->attributes, enabled), "true") ||
        !text_empty(pairs_get(builder->details->attributes, bucket)))
        return (struct diagnosis){0};
    return (struct diagnosis){
        "AWS refuses access logs without a bucket",
        fix_edit(builder->arena, "name the bucket in %s, or stop asking for access logs",
                 annotations_find(builder->annotations, KEY("access-log-enabled"))
                     ? KEY("access-log-s3-bucket-name")
                     : KEY("attributes") " as access_logs.s3.bucket")};
}

static struct diagnosis long_classic_timeout(const struct builder *builder)
{
    const struct classic *classic = builder->balancer->classic;
    const char *interval = wanted(builder, CHECK_HEALTH_CHECK, NULL, FIELD_PROBE_INTERVAL);
    const char *timeout = wanted(builder, CHECK_HEALTH_CHECK, NULL, FIELD_PROBE_TIMEOUT);
    long between, limit;

    if (!classic || !interval || !timeout || !text_to_long(interval, &between) ||
        !text_to_long(timeout, &limit) || limit < between ||
        (text_is(classic->probe.interval, interval) && text_is(classic->probe.timeout, timeout)))
        return (struct diagnosis){0};
    return (struct diagnosis){
        arena_printf(builder->arena,
                     "AWS refuses a probe whose timeout, %ld, is not less than its interval, %ld",
                     limit, between),
        fix_edit(builder->arena,
                 "set " KEY("healthcheck-timeout") " to less than " KEY("healthcheck-interval"))};
}

static struct diagnosis hidden_udp_clients(const struct builder *builder)
{
    EACH_PORT (port, builder)
        if (port->udp &&
            text_is_nocase(wanted(builder, CHECK_ATTRIBUTES, port->scope, ATTRIBUTE_CLIENT_IP),
                           "false"))
            return (struct diagnosis){
                arena_printf(builder->arena,
                             "AWS refuses " ATTRIBUTE_CLIENT_IP "=false on %s, which has UDP",
                             port->scope),
                fix_edit(builder->arena,
                         "ask for " ATTRIBUTE_CLIENT_IP "=false only on ports without UDP, in " KEY(
                             "target-group-attributes.PORT"))};
    return (struct diagnosis){0};
}

static struct diagnosis attribute_of_an_alb(const struct builder *builder)
{
    static const char *const prefixes[] = {"idle_timeout.", "client_keep_alive.", "routing.http",
                                           "waf."};
    struct pairs asked = builder->annotations->controller == &aws_cloud_controller
                             ? (struct pairs){0}
                             : aws_map_entries(builder, KEY("attributes"));

    for (unsigned i = 0; i < asked.count && aws_was_read(builder->details, DETAIL_ATTRIBUTES); i++)
        for (size_t j = 0; j < COUNT_OF(prefixes); j++) {
            if (!text_starts(asked.items[i].key, prefixes[j]) ||
                pairs_get(builder->details->attributes, asked.items[i].key))
                continue;

            const char *name = text_quote(builder->arena, asked.items[i].key);

            return (struct diagnosis){
                arena_printf(
                    builder->arena,
                    "%s is an attribute of application load balancers, which AWS refuses on an NLB",
                    name),
                fix_edit(builder->arena, "take %s out of " KEY("attributes"), name)};
        }
    return (struct diagnosis){0};
}

static void add(const struct builder *builder, struct obstacles *all, struct diagnosis diagnosis,
                check_set stops)
{
    if (diagnosis.cause)
        *LIST_PUSH(builder->arena, all) = (struct obstacle){diagnosis, stops};
}

/* A reconcile ends at its first error. Each controller writes its own group's rules first. */
struct obstacles aws_obstacles(const struct builder *builder)
{
    const check_set after_rules = FIELD_CHECKS & ~BIT(SOURCE_RANGES);
    check_set from_attributes = BIT(ATTRIBUTES);
    struct obstacles all = {0};

    if (!builder->balancer)
        return all;
    if (builder->classic)
        from_attributes |= BIT(HEALTH_CHECK);
    else if (builder->annotations->controller != &aws_cloud_controller)
        from_attributes |= BIT(LISTENERS) | BIT(TLS);
    add(builder, &all, refused_keys(builder), FIELD_CHECKS);
    add(builder, &all, hidden_udp_clients(builder), after_rules);
    add(builder, &all, logs_without_bucket(builder), from_attributes);
    add(builder, &all, attribute_of_an_alb(builder), from_attributes);
    add(builder, &all, long_classic_timeout(builder), BIT(HEALTH_CHECK));
    add(builder, &all, other_difference(builder), after_rules);
    return all;
}
