#include "azure/expected/expected.h"

struct sheet plan_sheet(const struct plan *plan, enum check check, const char *scope)
{
    return (struct sheet){plan->arena, plan->want, check, scope};
}

bool plan_covers_family(const struct plan *plan, int family)
{
    return azure_has_family(plan->service, family) &&
           (!plan->match->fronts.count || match_front(plan->match, family));
}

bool plan_has_ha_rule(const struct plan *plan)
{
    return plan->internal && !plan->basic && azure_switched_on(plan->annotations, KEY_HA_PORTS);
}

void plan_hint(const struct plan *plan, const char *hint)
{
    strings_add_once(plan->arena, &plan->want->hints, hint);
}

void plan_obstacle(const struct plan *plan, const char *path, const char *cause, const char *fix)
{
    *LIST_PUSH(plan->arena, &plan->want->rejections) = (struct rejection){path, cause, fix};
}

/* What it costs when the controller brings the frontends in line. */
static const char *price_of_move(const struct plan *plan)
{
    bool has_right_kind = false;
    for (unsigned i = 0; i < plan->match->fronts.count; i++)
        if (plan->internal == !plan->match->fronts.items[i].frontend->ip.name)
            has_right_kind = true;
    const char *price = "the frontend that was left behind is removed, with its address";
    if (!has_right_kind && plan->internal)
        price = "the Service gets a new, private address, and a public IP that the controller "
                "made is deleted";
    else if (!has_right_kind)
        price = "the Service gets a new address that is open to the internet; to keep it private, "
                "set " KEY_INTERNAL ": \"true\" first";
    if (!plan->match->link)
        return price;
    return arena_printf(plan->arena,
                        "%s; a Private Link Service on the old frontend is deleted, which cuts off "
                        "its private endpoints",
                        price);
}

static void expect_exposure(const struct plan *plan, enum exposure exposure,
                            struct annotation *annotation)
{
    struct field *field =
        sheet_text(plan_sheet(plan, CHECK_EXPOSURE, NULL), NULL, exposure_name(exposure));
    field->decisive = true;
    field->annotation = annotation;
    field->critical_if = exposure == EXPOSURE_INTERNAL ? CRITICAL_ALWAYS : CRITICAL_NEVER;
    field->warning = price_of_move(plan);
}

static void expect_type(const struct plan *plan)
{
    struct field *field = sheet_text(plan_sheet(plan, CHECK_TYPE, NULL), NULL, plan->config->sku);
    field->decisive = field->optional = true;
    field->origin = "loadBalancerSku in the cloud config";
    field->cause = "a load balancer keeps the SKU that it was made with, and the controller "
                   "cannot change that";
    field->fix = "set loadBalancerSku to the SKU in use, or migrate the load balancer and its "
                 "public IPs, which interrupts every Service on it and can change their addresses";
}

/* The front that should serve the Service. */
static const struct front *rightful_front(const struct plan *plan)
{
    struct fronts fronts = plan->match->fronts;
    const struct front *best = NULL;
    int best_score = -1;
    for (unsigned i = 0; i < fronts.count; i++) {
        const struct front *front = &fronts.items[i];
        int score = 2 * (plan->internal == !front->frontend->ip.name) +
                    (front->address && strings_have(plan->service->addresses, front->address));
        if (score > best_score) {
            best = front;
            best_score = score;
        }
    }
    return best;
}

static void expect_one_balancer(const struct plan *plan, const struct front *front)
{
    struct field *field = sheet_text(plan_sheet(plan, CHECK_DUPLICATE, NULL), FIELD_BALANCERS,
                                     front->frontend->balancer->target.name);
    field->decisive = field->ignore_case = true;
    field->warning = price_of_move(plan);
}

static void expect_families(const struct plan *plan)
{
    struct field *field = sheet_text(plan_sheet(plan, CHECK_IP_FAMILY, NULL), NULL, NULL);
    EACH_FAMILY(family)
    if (azure_has_family(plan->service, family))
        strings_add(plan->arena, &field->values, family == 6 ? "IPv6" : "IPv4");
    field->origin = "spec.ipFamilies";
    for (unsigned i = 0; i < plan->match->fronts.count; i++)
        if (!azure_has_family(plan->service, plan->match->fronts.items[i].family))
            field->warning =
                "the Service can lose its address in the family that it does not ask for";
}

static void explain_absence(const struct plan *plan)
{
    if (plan->internal || !azure_asked(plan->annotations, KEY_IP_TAGS))
        return;
    plan->want->missing_fix = arena_printf(
        plan->arena,
        "when IP tags change, the controller deletes the frontend to replace the public IP, and "
        "makes it again only on its next pass, with a new address. To prompt that: `kubectl "
        "annotate service -n %s %s --overwrite resync-at=$(date +%%s)`",
        text_shell_word(plan->arena,
                        plan->service->namespace ? plan->service->namespace : "default"),
        text_shell_word(plan->arena, plan->service->name ? plan->service->name : "NAME"));
}

void azure_expect(struct arena *arena, struct annotations *annotations,
                  const struct azure_config *config, const struct matched *match, struct lb *want)
{
    struct annotation *annotation;
    enum exposure exposure = azure_exposure_asked(annotations, &annotation);
    const struct frontend *first = match->fronts.count ? match->fronts.items[0].frontend : NULL;
    struct plan plan = {arena, annotations, annotations->service, config, match, want};
    plan.internal =
        exposure == EXPOSURE_UNKNOWN ? first && !first->ip.name : exposure == EXPOSURE_INTERNAL;
    plan.basic = text_is(first && !config->sku ? first->balancer->sku : config->sku, "basic");

    azure_mark_flaws(&plan);
    if (first)
        expect_one_balancer(&plan, rightful_front(&plan));
    if (config->sku)
        expect_type(&plan);
    if (exposure != EXPOSURE_UNKNOWN)
        expect_exposure(&plan, exposure, annotation);
    expect_families(&plan);
    azure_expect_addresses(&plan);
    azure_expect_rules(&plan);
    azure_expect_sources(&plan);
    azure_expect_link(&plan);
    explain_absence(&plan);
}
