#include "azure/expected/expected.h"

struct field_writer expected_writer(const struct builder *builder, enum check check,
                                    const char *scope)
{
    return (struct field_writer){builder->arena, builder->want, check, scope};
}

bool expects_family(const struct builder *builder, int family)
{
    return azure_has_family(builder->service, family) &&
           (!builder->match->frontends.count || match_frontend(builder->match, family));
}

bool expects_ha_rule(const struct builder *builder)
{
    return builder->internal && !builder->basic &&
           azure_enabled(builder->annotations, KEY_HA_PORTS);
}

/* What the user loses when the controller reconciles the frontends. */
static const char *frontend_move_warning(const struct builder *builder)
{
    bool has_right_kind = false;
    for (unsigned i = 0; i < builder->match->frontends.count; i++)
        if (builder->internal == !builder->match->frontends.items[i].frontend->ip.name)
            has_right_kind = true;
    const char *warning = "the frontend that was left behind is removed, with its address";
    if (!has_right_kind && builder->internal)
        warning = "the Service gets a new, private address, and a public IP that the controller "
                  "created is deleted";
    else if (!has_right_kind)
        warning =
            "the Service gets a new address that is open to the internet; to keep it private, "
            "set " KEY_INTERNAL ": \"true\" first";
    if (!builder->match->pls)
        return warning;
    return arena_printf(builder->arena,
                        "%s; a Private Link Service on the old frontend is deleted, which cuts off "
                        "its private endpoints",
                        warning);
}

static bool has_only_private_frontends(const struct match_result *match)
{
    for (unsigned i = 0; i < match->frontends.count; i++)
        if (match->frontends.items[i].frontend->ip.name)
            return false;
    return match->frontends.count > 0;
}

static void expect_exposure(const struct builder *builder, enum exposure exposure,
                            struct annotation *annotation)
{
    struct field *field =
        write_text(expected_writer(builder, CHECK_EXPOSURE, NULL), NULL, exposure_name(exposure));
    field->hides_other_checks = true;
    field->annotation = annotation;
    field->critical_if = exposure == EXPOSURE_INTERNAL ? CRITICAL_ALWAYS : CRITICAL_NEVER;
    field->warning = frontend_move_warning(builder);
    field->candidate = "the controller has not finished moving the Service";
    field->reconcile_ends_candidate = true;

    struct arena *arena = builder->arena;
    struct diagnosis address = azure_unusable_addresses(arena, builder->annotations, exposure);
    field->cause = address.cause;
    field->fix = fix_warn(arena, address.fix, "%s", field->warning);
    if (annotation || !has_only_private_frontends(builder->match))
        return;
    /* Nobody asked for a public address in so many words, so the main step must not give one. */
    struct fix publish =
        field->fix.count ? field->fix : fix_warn(arena, fix_reconcile(arena), "%s", field->warning);
    field->cause = arena_printf(arena,
                                "the Service lacks " KEY_INTERNAL
                                ", and the controller has not made it public yet%s%s",
                                address.cause ? ", as " : "", address.cause ? address.cause : "");
    field->fix = fix_or_steps(arena, fix_set_annotation(arena, KEY_INTERNAL, "true"),
                              "to make it public", publish);
}

static void expect_type(const struct builder *builder)
{
    struct field *field =
        write_text(expected_writer(builder, CHECK_TYPE, NULL), NULL, builder->settings->sku);
    field->hides_other_checks = field->optional = true;
    field->origin = "loadBalancerSku in the cloud config";
    field->cause = "a load balancer keeps the SKU that it was created with, and the controller "
                   "cannot change that";
    field->fix = fix_or(
        builder->arena,
        fix_text(builder->arena, "set loadBalancerSku in the cloud config to the SKU in use"),
        "migrate the load balancer and its public IPs, which interrupts every Service on it and "
        "can change their addresses");
}

/* The frontend that should serve the Service: preferably one with the requested exposure, and then
 * one whose address is published. */
static const struct matched_frontend *primary_frontend(const struct builder *builder)
{
    struct matched_frontends frontends = builder->match->frontends;
    const struct matched_frontend *best = NULL;
    int best_score = -1;
    for (unsigned i = 0; i < frontends.count; i++) {
        const struct matched_frontend *matched = &frontends.items[i];
        int score =
            2 * (builder->internal == !matched->frontend->ip.name) +
            (matched->address && strings_have(builder->service->addresses, matched->address));
        if (score > best_score) {
            best = matched;
            best_score = score;
        }
    }
    return best;
}

static void expect_one_balancer(const struct builder *builder,
                                const struct matched_frontend *matched)
{
    struct field *field = write_text(expected_writer(builder, CHECK_DUPLICATE, NULL),
                                     FIELD_BALANCERS, matched->frontend->balancer->id.name);
    field->hides_other_checks = field->ignore_case = true;
    field->candidate = "the controller left the old frontend behind when it moved the Service, as "
                       "it does for the owner of a Private Link Service";
    field->reconcile_ends_candidate = true;
    field->warning = frontend_move_warning(builder);
}

static void expect_families(const struct builder *builder)
{
    struct field *field = write_text(expected_writer(builder, CHECK_IP_FAMILY, NULL), NULL, NULL);
    EACH_FAMILY (family)
        if (azure_has_family(builder->service, family))
            strings_add(builder->arena, &field->values, family == 6 ? "IPv6" : "IPv4");
    field->origin = "spec.ipFamilies";
    for (unsigned i = 0; i < builder->match->frontends.count; i++)
        if (!azure_has_family(builder->service, builder->match->frontends.items[i].family))
            field->warning =
                "the Service can lose its address in the family that it does not ask for";
}

static void set_missing_fix(const struct builder *builder)
{
    if (builder->internal || !annotations_requested(builder->annotations, KEY_IP_TAGS).value)
        return;
    builder->want->missing_fix = fix_warn(
        builder->arena, fix_reconcile(builder->arena),
        "when IP tags change, the controller deletes the frontend to replace the public IP, and "
        "creates it again only on its next reconcile, with a new address");
}

void azure_expect(struct arena *arena, struct annotations *annotations,
                  const struct azure_settings *settings, const struct match_result *match,
                  struct lb *want)
{
    struct annotation *annotation;
    enum exposure exposure = azure_requested_exposure(annotations, &annotation);
    const struct frontend *first =
        match->frontends.count ? match->frontends.items[0].frontend : NULL;
    struct builder builder = {arena, annotations, annotations->service, settings, match, want};
    builder.internal =
        exposure == EXPOSURE_UNKNOWN ? first && !first->ip.name : exposure == EXPOSURE_INTERNAL;
    builder.basic =
        text_is(first && !settings->sku ? first->balancer->sku : settings->sku, "basic");

    azure_mark_ignored(&builder);
    if (first)
        expect_one_balancer(&builder, primary_frontend(&builder));
    if (settings->sku)
        expect_type(&builder);
    if (exposure != EXPOSURE_UNKNOWN)
        expect_exposure(&builder, exposure, annotation);
    expect_families(&builder);
    azure_expect_addresses(&builder);
    azure_expect_listeners(&builder);
    azure_expect_firewall(&builder);
    azure_expect_pls(&builder);
    set_missing_fix(&builder);
    azure_mark_enforced(&builder);
}

unsigned azure_row_resources(const struct field *field)
{
    const struct annotation_spec *spec = field->annotation ? field->annotation->spec : NULL;
    return spec ? spec->traits & READS_MASK : 0;
}

bool azure_annotations_need(struct arena *scratch, const struct annotations *annotations,
                            const struct azure_settings *settings, const struct match_result *match,
                            unsigned resources)
{
    /* azure_expect() records problems in the annotations, so it gets a copy of them. */
    struct annotations copy = *annotations;
    copy.list = (struct annotation_list){0};
    unsigned named = 0;
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        *LIST_PUSH(scratch, &copy.list) = *annotation;
        named |= annotation->spec ? annotation->spec->traits : 0;
    }
    if (!(named & resources))
        return false;

    struct lb want = {0};
    azure_expect(scratch, &copy, settings, match, &want);
    for (unsigned i = 0; i < want.fields.count; i++)
        if (azure_row_resources(want.fields.items[i]) & resources)
            return true;
    return false;
}
