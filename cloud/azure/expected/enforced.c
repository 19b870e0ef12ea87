/* Which fields a reconcile sets, so that a difference in them points to an edit in the cloud. */
#include "azure/expected/commands.h"
#include "azure/expected/expected.h"

#define ENFORCED_CHECKS                                                                            \
    (CHECK_BIT(CHECK_LISTENERS) | CHECK_BIT(CHECK_ATTRIBUTES) | CHECK_BIT(CHECK_HEALTH_CHECK) |    \
     CHECK_BIT(CHECK_SOURCE_RANGES) | CHECK_BIT(CHECK_TAGS) | CHECK_BIT(CHECK_DNS_LABEL) |         \
     CHECK_BIT(CHECK_PRIVATE_LINK) | CHECK_BIT(CHECK_PROXY_PROTOCOL))

static const struct matched_frontend *frontend_of(const struct builder *builder,
                                                  const struct field *field)
{
    const struct matched_frontend *ipv6 =
        text_has(field->scope, "IPv6 ") ? match_frontend(builder->match, 6) : NULL;
    return ipv6 ? ipv6 : &builder->match->frontends.items[0];
}

static bool is_on_public_ip(const struct field *field)
{
    return field->check == CHECK_TAGS || field->check == CHECK_DNS_LABEL;
}

/* The resource that holds the field, unless that is the load balancer. */
static const struct resource_id *other_resource(const struct builder *builder,
                                                const struct field *field)
{
    const struct matched_frontend *matched = frontend_of(builder, field);
    if (field->check == CHECK_SOURCE_RANGES && matched->nsg)
        return &matched->nsg->id;
    if (is_on_public_ip(field) && matched->ip)
        return &matched->ip->id;
    bool on_pls = field->check == CHECK_PRIVATE_LINK || field->check == CHECK_PROXY_PROTOCOL;
    return on_pls && builder->match->pls ? &builder->match->pls->id : NULL;
}

/* Why a reconcile may not have set the field, or NULL. The names of the security rules show which
 * generation of the controller is at work. */
static const char *doubt(const struct builder *builder, const struct field *field)
{
    static const char *const recent_keys[] = {KEY_NO_TCP_RESET, KEY_ALLOWED_RANGES, NULL};
    const struct matched_frontend *matched = frontend_of(builder, field);
    bool current = matched->nsg && matched->nsg->has_managed_rules;
    if (!current && matched->nsg && matched->nsg->has_older_rules)
        return "the cluster runs an older controller, as the names of its security rules suggest, "
               "which sets this differently";
    if (!current && field->annotation && text_among(field->annotation->key, recent_keys))
        return arena_printf(builder->arena, "this release of the controller is too old to read %s",
                            field->annotation->key);
    if (is_on_public_ip(field) && matched->ip && text_has(public_ip_services(matched->ip), ","))
        return arena_printf(builder->arena,
                            "another Service on the public IP (%s) asks for another value",
                            public_ip_services(matched->ip));
    return NULL;
}

/* A Private Link Service that is gone has no record, so its default id is taken. */
static const char *absent_pls_audit(const struct builder *builder)
{
    const struct annotations *annotations = builder->annotations;
    const char *name =
        arena_printf(builder->arena, "pls-%s", builder->match->frontends.items[0].frontend->name);
    return az_activity_log(
        builder->arena,
        (struct resource_id){
            ARM_PLS, builder->settings->subscription,
            text_first(annotations_requested(annotations, KEY_PLS_GROUP).value,
                       builder->settings->pls_group),
            text_first(annotations_requested(annotations, KEY_PLS_NAME).value, name)});
}

void azure_mark_enforced(const struct builder *builder)
{
    if (!builder->match->frontends.count)
        return;
    struct lb *want = builder->want;
    want->audit_command =
        az_activity_log(builder->arena, builder->match->frontends.items[0].frontend->balancer->id);
    const struct resource_id *last = NULL;
    const char *command = NULL;
    for (unsigned i = 0; i < want->fields.count; i++) {
        struct field *field = want->fields.items[i];
        const struct resource_id *id = other_resource(builder, field);
        if (id && id != last) {
            command = az_activity_log(builder->arena, *id);
            last = id;
        }
        if (id)
            field->audit_command = command;
        else if (field->check == CHECK_PRIVATE_LINK && !field->scope && field->values.count)
            field->audit_command = absent_pls_audit(builder);
        if (field->candidate || !(ENFORCED_CHECKS & CHECK_BIT(field->check)))
            continue;
        field->candidate = doubt(builder, field);
        field->enforced = !field->candidate;
    }
}
