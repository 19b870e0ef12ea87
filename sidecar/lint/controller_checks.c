#include "lint/controller_checks.h"

#include "drift/advice.h"
#include "drift/assess.h"

struct controller_result {
    struct findings findings;
    /* keys that only another of the cloud's controllers reads */
    unsigned other_controller_keys;
};

static struct annotations *parse_as(struct arena *arena, const struct provider *provider,
                                    const struct controller *controller,
                                    const struct service *service)
{
    return annotations_parse(arena, provider->catalogue, controller, service,
                             (struct lost_annotations){0});
}

bool service_has_cloud_keys(const struct provider *provider, const struct service *service)
{
    struct arena *arena = arena_new();
    bool addressed =
        parse_as(arena, provider, provider->catalogue->controllers[0], service)->list.count > 0;
    arena_free(arena);
    return addressed;
}

/* Only the default controller is known to make a load balancer public unless it is told otherwise.
 */
static bool is_default(const struct provider *provider, const struct controller *controller)
{
    const struct service plain = {"default", "plain", .type = SERVICE_LOAD_BALANCER};
    return provider->claim(&plain).controller == controller;
}

/* Reports a public load balancer if only another cloud's key asks for a private address. */
static void add_exposure(struct arena *arena, struct findings *findings,
                         const struct annotations *annotations, const struct lb *want)
{
    const struct annotation *foreign = annotations->other_cloud_internal;
    const struct field *exposure = lb_find(want, CHECK_EXPOSURE, NULL, NULL);
    if (foreign && exposure && exposure->annotation == foreign)
        *LIST_PUSH(arena, findings) = (struct finding){
            .check = CHECK_EXPOSURE,
            .severity = SEVERITY_CRITICAL,
            .expected = exposure_name(EXPOSURE_INTERNAL),
            .actual = exposure_name(EXPOSURE_PUBLIC),
            .cause = foreign->cause,
            .advice = advice_for(arena, foreign->fix, NULL),
            .source = foreign->written_key,
        };
}

static struct controller_result check_as(struct arena *arena, const struct provider *provider,
                                         const struct controller *controller,
                                         const struct service *service, bool cloud_is_known)
{
    struct annotations *annotations = parse_as(arena, provider, controller, service);
    struct controller_result result = {0};
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        result.other_controller_keys += annotation->read_by && annotation->read_by != controller;
    }

    struct lb want = {0};
    provider->expect(arena, annotations, &want);
    result.findings = assess_offline(arena, annotations, &want);
    if (cloud_is_known && is_default(provider, controller))
        add_exposure(arena, &result.findings, annotations, &want);
    return result;
}

static void make_conditional(struct arena *arena, struct findings findings,
                             const struct controller *controller)
{
    for (unsigned i = 0; i < findings.count; i++) {
        struct finding *finding = &findings.items[i];
        if (finding->check != CHECK_ANNOTATION_INVALID)
            finding->cause =
                arena_printf(arena, "%s (if %s gets the Service, which names no class)",
                             finding->cause, controller->name);
    }
}

/* A webhook may give a Service without a class to another controller. If one reads more of the
 * Service's keys and has no more findings, the author probably means that one. */
static struct findings check_load_balancer(struct arena *arena, const struct provider *provider,
                                           const struct service *service,
                                           const struct controller *claiming, bool cloud_is_known)
{
    const struct controller *const *controllers = provider->catalogue->controllers;
    struct controller_result best = check_as(arena, provider, claiming, service, cloud_is_known);
    if (service->load_balancer_class || !controllers[1])
        return best.findings;

    const struct controller *chosen = claiming;
    for (; *controllers && best.findings.count; controllers++) {
        struct controller_result other =
            check_as(arena, provider, *controllers, service, cloud_is_known);
        if (other.other_controller_keys < best.other_controller_keys &&
            other.findings.count <= best.findings.count) {
            best = other;
            chosen = *controllers;
        }
    }
    make_conditional(arena, best.findings, chosen);
    return best.findings;
}

struct findings controller_checks_run(struct arena *arena, const struct provider *provider,
                                      const struct service *service, bool cloud_is_known)
{
    struct claim claim = provider->claim(service);
    if (claim.kind == CLAIM_ASKED)
        return check_load_balancer(arena, provider, service, claim.controller, cloud_is_known);

    /* Charts annotate a Service whatever its type, and a patch has no type. So report only invalid
     * keys and values. */
    struct service *as_load_balancer = ARENA_NEW(arena, struct service);
    *as_load_balancer = *service;
    as_load_balancer->type = SERVICE_LOAD_BALANCER;
    claim = provider->claim(as_load_balancer);
    struct findings invalid = {0};
    if (claim.kind != CLAIM_ASKED)
        return invalid;
    struct findings all =
        check_load_balancer(arena, provider, as_load_balancer, claim.controller, false);
    for (unsigned i = 0; i < all.count; i++)
        if (all.items[i].check == CHECK_ANNOTATION_INVALID)
            *LIST_PUSH(arena, &invalid) = all.items[i];
    return invalid;
}
