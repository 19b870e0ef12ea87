#include "lint/controllers.h"

#include "drift/assess.h"

struct opinion {
    struct findings findings;
    unsigned foreign_keys; /* that only another of the cloud's controllers reads */
};

static struct annotations *read_as(struct arena *arena, const struct provider *provider,
                                   const struct controller *controller,
                                   const struct service *service)
{
    return annotations_parse(arena, provider->catalogue, controller, service,
                             (struct lost_annotations){0});
}

bool controllers_are_addressed(const struct provider *provider, const struct service *service)
{
    struct arena *arena = arena_new();
    bool addressed =
        read_as(arena, provider, provider->catalogue->controllers[0], service)->list.count > 0;
    arena_free(arena);
    return addressed;
}

/* Only that one is known to make a load balancer public unless it is told otherwise. */
static bool is_default(const struct provider *provider, const struct controller *controller)
{
    const struct service plain = {"default", "plain", .type = SERVICE_LOAD_BALANCER};
    return provider->claim(&plain).controller == controller;
}

/* For when nothing but another cloud's key asks for a private address. */
static void add_exposure(struct arena *arena, struct findings *findings,
                         const struct annotations *annotations, const struct lb *want)
{
    const struct annotation *foreign = annotations->foreign_private;
    const struct field *exposure = lb_find(want, CHECK_EXPOSURE, NULL, NULL);
    if (foreign && exposure && exposure->annotation == foreign)
        *LIST_PUSH(arena, findings) = (struct finding){
            .check = CHECK_EXPOSURE,
            .severity = SEVERITY_CRITICAL,
            .expected = exposure_name(EXPOSURE_INTERNAL),
            .actual = exposure_name(EXPOSURE_PUBLIC),
            .cause = foreign->cause,
            .fix = foreign->fix,
            .source = foreign->written_key,
        };
}

static struct opinion ask(struct arena *arena, const struct provider *provider,
                          const struct controller *controller, const struct service *service,
                          bool certain)
{
    struct annotations *annotations = read_as(arena, provider, controller, service);
    struct opinion opinion = {0};
    for (unsigned i = 0; i < annotations->list.count; i++) {
        const struct annotation *annotation = &annotations->list.items[i];
        opinion.foreign_keys += annotation->read_by && annotation->read_by != controller;
    }

    struct lb want = {0};
    provider->expect(arena, annotations, &want);
    opinion.findings = assess_offline(arena, annotations, &want);
    if (certain && is_default(provider, controller))
        add_exposure(arena, &opinion.findings, annotations, &want);
    return opinion;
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

/* A webhook may yet give a Service without a class to another controller. One that reads more of
 * its keys, and finds no more wrong, is taken to be the one that the author has in mind. */
static struct findings judge_load_balancer(struct arena *arena, const struct provider *provider,
                                           const struct service *service,
                                           const struct controller *claimant, bool certain)
{
    const struct controller *const *controllers = provider->catalogue->controllers;
    struct opinion best = ask(arena, provider, claimant, service, certain);
    if (service->load_balancer_class || !controllers[1])
        return best.findings;

    const struct controller *chosen = claimant;
    for (; *controllers && best.findings.count; controllers++) {
        struct opinion other = ask(arena, provider, *controllers, service, certain);
        if (other.foreign_keys < best.foreign_keys && other.findings.count <= best.findings.count) {
            best = other;
            chosen = *controllers;
        }
    }
    make_conditional(arena, best.findings, chosen);
    return best.findings;
}

struct findings controllers_judge(struct arena *arena, const struct provider *provider,
                                  const struct service *service, bool certain)
{
    struct claim claim = provider->claim(service);
    if (claim.kind == CLAIM_ASKED)
        return judge_load_balancer(arena, provider, service, claim.controller, certain);

    /* Charts annotate a Service whatever its type, and a patch has none: only spelling counts. */
    struct service *twin = ARENA_NEW(arena, struct service);
    *twin = *service;
    twin->type = SERVICE_LOAD_BALANCER;
    claim = provider->claim(twin);
    struct findings invalid = {0};
    if (claim.kind != CLAIM_ASKED)
        return invalid;
    struct findings all = judge_load_balancer(arena, provider, twin, claim.controller, false);
    for (unsigned i = 0; i < all.count; i++)
        if (all.items[i].check == CHECK_ANNOTATION_INVALID)
            *LIST_PUSH(arena, &invalid) = all.items[i];
    return invalid;
}
