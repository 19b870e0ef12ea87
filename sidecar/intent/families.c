#include "intent/families.h"

#include <stdio.h>
#include <string.h>

#include "intent/outsiders.h"
#include "intent/release.h"

enum { ADDRESS_SIZE = 32 };

static struct arena *derived_arena(struct intent *intent)
{
    if (!intent->derived.arena)
        intent->derived.arena = arena_new();
    return intent->derived.arena;
}

static void join(struct intent *intent, const char *key, const struct service *service)
{
    struct arena *arena = derived_arena(intent);
    struct services *members = map_get(&intent->derived.families, key);
    if (!members) {
        members = ARENA_NEW(arena, struct services);
        map_put(&intent->derived.families, arena_strdup(arena, key), members);
    }
    *LIST_PUSH(arena, members) = service;
}

static void join_families(struct intent *intent, const struct service *service)
{
    struct arena *scratch = arena_new();
    struct chain chain = owner_chain(intent, scratch, service);
    for (unsigned i = 0; i < chain.count; i++) {
        const struct owner *owner = chain.items[i].owner;
        if (owner && owner->content && owner->content->source.blocks.count)
            join(intent, owner->key, service);
    }
    const char *release = intent->options.manifests ? release_key_of(scratch, service) : NULL;
    if (release)
        join(intent, release, service);
    arena_free(scratch);
}

/* One pass over the Services finds every family. */
static struct services members_of(struct intent *intent, const char *key)
{
    size_t cursor = 0;
    for (const struct tracked *tracked;
         !intent->derived.has_families && (tracked = map_next(&intent->services, &cursor));)
        join_families(intent, tracked->service);
    intent->derived.has_families = true;
    const struct services *members = map_get(&intent->derived.families, key);
    return members ? *members : (struct services){0};
}

/* NULL if the rule has yet to be applied. */
static const struct rulings *recall(const struct intent *intent, const struct source *source,
                                    const struct service *service)
{
    static const struct rulings none;
    if (!intent->options.keep_arrived && !rule_may_find_loss(source, service))
        return &none;
    char address[ADDRESS_SIZE];
    snprintf(address, sizeof address, "%p", (const void *)source);
    return map_get(&intent->derived.rulings, address);
}

static const struct rulings *decide(struct intent *intent, const struct source *source,
                                    const struct family *family)
{
    struct arena *arena = derived_arena(intent);
    struct rulings *rulings = ARENA_NEW(arena, struct rulings);
    *rulings =
        rule_apply(arena, intent->options.provider, source, family, intent->options.keep_arrived);
    map_put(&intent->derived.rulings, arena_printf(arena, "%p", (const void *)source), rulings);
    return rulings;
}

struct rulings rulings_of_owner(struct intent *intent, const struct step *step,
                                const struct service *service)
{
    const struct owner_content *content = step->owner->content;
    const struct rulings *rulings = recall(intent, &content->source, service);
    if (!rulings) {
        struct family family = {.members = members_of(intent, step->key)};
        family.open = content->cluster_scoped && outsiders_may_hide(intent, family.members);
        rulings = decide(intent, &content->source, &family);
    }
    return rule_select(*rulings, service);
}

static const struct service *stand_in(struct arena *arena, struct rendered_service rendered)
{
    struct service *service = ARENA_NEW(arena, struct service);
    service->namespace = rendered.namespace;
    service->name = rendered.name;
    if (rendered.component)
        pairs_add(arena, &service->labels, "component", rendered.component);
    return service;
}

static struct family family_of_revision(struct intent *intent, const struct revision *revision)
{
    struct arena *arena = derived_arena(intent);
    const char *only = outsiders_horizon(intent);
    struct family family = {0};
    for (unsigned i = 0; i < revision->services.count; i++) {
        struct rendered_service rendered = revision->services.items[i];
        const struct service *live = tracked_service(
            intent, arena_printf(arena, "%s/%s", rendered.namespace, rendered.name));
        if (live)
            *LIST_PUSH(arena, &family.members) = live;
        else if (only && !text_is(only, rendered.namespace))
            *LIST_PUSH(arena, &family.unseen) = stand_in(arena, rendered);
    }
    return family;
}

struct rulings rulings_of_revision(struct intent *intent, const struct revision *revision,
                                   const struct service *service)
{
    const struct rulings *rulings = recall(intent, &revision->source, service);
    if (!rulings) {
        struct family family = family_of_revision(intent, revision);
        rulings = decide(intent, &revision->source, &family);
    }
    return rule_select(*rulings, service);
}

struct rulings rulings_of_values(struct intent *intent, const struct source *values,
                                 const char *release_key, const struct service *service)
{
    const struct rulings *rulings = recall(intent, values, service);
    if (!rulings) {
        /* A release that is kept in another namespace has probably put Services there too. */
        const char *only = outsiders_horizon(intent);
        struct family family = {
            .members = members_of(intent, release_key),
            .open = only && !(text_starts(release_key, only) && release_key[strlen(only)] == '/')};
        rulings = decide(intent, values, &family);
    }
    return rule_select(*rulings, service);
}
