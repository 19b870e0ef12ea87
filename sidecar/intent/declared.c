/* What every source, as last read, declares for one Service. */
#include "intent/families.h"
#include "intent/gather.h"
#include "intent/manifests.h"
#include "intent/namespaces.h"
#include "intent/release.h"

static void note_failure(struct gathering *gathering, const char *failure)
{
    if (!gathering->declared.failure)
        gathering->declared.failure = arena_strdup(gathering->arena, failure);
}

/* For a source whose whole family is this Service. */
static void add_own(const struct intent *intent, struct gathering *gathering,
                    const struct source *source)
{
    if (!gathering->all_fates && !rule_may_find_loss(source, gathering->service))
        return;
    struct family family = {.members = {&gathering->service, 1, 1}};
    gather_add(gathering, source,
               rule_apply(gathering->arena, intent->options.provider, source, &family,
                          gathering->all_fates),
               0);
}

static void add_files(const struct intent *intent, struct gathering *gathering,
                      const char *namespace)
{
    const char *key = arena_printf(gathering->arena, "%s/%s", namespace, gathering->service->name);
    for (const struct manifest *manifest = manifests_of_service(intent->options.manifests, key);
         manifest; manifest = manifest->next)
        add_own(intent, gathering, &manifest->source);
}

static void add_last_applied(const struct intent *intent, struct gathering *gathering)
{
    const struct service *service = gathering->service;
    /* An operator or Helm has taken over since, or copied the manifest from somewhere else. */
    if (service->owners.count || pairs_get(service->annotations, "meta.helm.sh/release-name"))
        return;
    struct block block = {.path = "metadata.annotations", .words = "", .service = service->name};
    for (unsigned i = 0; i < service->applied.count && i < SOURCE_MOST_ENTRIES; i++)
        *LIST_PUSH(gathering->arena, &block.entries) =
            (struct entry){service->applied.items[i].key, service->applied.items[i].value};
    add_own(
        intent, gathering,
        &(struct source){ORIGIN_APPLIED, "the Service's " LAST_APPLIED_KEY, NULL, {&block, 1, 1}});
}

static void add_owners(struct intent *intent, struct gathering *gathering)
{
    struct chain chain = owner_chain(intent, gathering->arena, gathering->service);
    for (unsigned i = 0; i < chain.count; i++) {
        const struct step *step = &chain.items[i];
        if (!step->owner) {
            note_failure(gathering,
                         arena_printf(gathering->arena, "its owner %s %s has not been read yet",
                                      step->link.kind, step->link.name));
            continue;
        }
        note_failure(gathering, step->owner->failure);
        if (step->owner->content && step->owner->content->source.blocks.count)
            gather_add(gathering, &step->owner->content->source,
                       rulings_of_owner(intent, step, gathering->service), step->owner->changed_at);
    }
}

static bool loses(struct rulings rulings, const char *key)
{
    for (unsigned i = 0; i < rulings.count; i++)
        if (rulings.items[i].fate == FATE_LOST && text_is(rulings.items[i].watched.key, key))
            return true;
    return false;
}

/* After an upgrade that did not finish, the Service may be as either revision has it. */
static struct rulings keep_agreed(struct arena *arena, struct rulings newest,
                                  struct rulings deployed)
{
    struct rulings agreed = {0};
    for (unsigned i = 0; i < newest.count; i++) {
        struct ruling ruling = newest.items[i];
        if (ruling.fate == FATE_LOST && !loses(deployed, ruling.watched.key))
            ruling.fate = FATE_UNCLEAR;
        *LIST_PUSH(arena, &agreed) = ruling;
    }
    return agreed;
}

static void add_release(struct intent *intent, struct gathering *gathering,
                        const struct release *release)
{
    const struct stored_revision *newest = &release->revisions[NEWEST];
    const struct stored_revision *deployed = &release->revisions[DEPLOYED];
    note_failure(gathering, release->failure);
    if (!newest->revision)
        return;
    struct rulings rulings = rulings_of_revision(intent, newest->revision, gathering->service);
    if (deployed->stamp) {
        struct rulings earlier = {0};
        if (deployed->revision)
            earlier = rulings_of_revision(intent, deployed->revision, gathering->service);
        rulings = keep_agreed(gathering->arena, rulings, earlier);
    }
    gather_add(gathering, &newest->revision->source, rulings, newest->changed_at);
}

/* Terraform shows neither the chart's defaults nor its manifest, so a value that the live release
 * shows to be switched off, or to be for another object, is left out. */
static struct rulings without_excused(struct arena *arena, struct rulings rulings,
                                      const struct release *release)
{
    const struct revision *live = release ? release->revisions[NEWEST].revision : NULL;
    struct rulings rest = {0};
    for (unsigned i = 0; i < rulings.count; i++) {
        const struct ruling *ruling = &rulings.items[i];
        const struct entry *twin =
            live ? source_find(&live->source, ruling->block->path, ruling->entry->key) : NULL;
        if (!twin || !twin->excused)
            *LIST_PUSH(arena, &rest) = *ruling;
    }
    return rest;
}

static void add_helm(struct intent *intent, struct gathering *gathering)
{
    struct arena *arena = gathering->arena;
    const char *key = release_key_of(arena, gathering->service);
    if (!key)
        return;
    const struct release *release = map_get(&intent->releases, key);
    for (const struct manifest *manifest = manifests_of_release(intent->options.manifests, key);
         manifest; manifest = manifest->next) {
        struct rulings rulings =
            rulings_of_values(intent, &manifest->source, key, gathering->service);
        gather_add(gathering, &manifest->source, without_excused(arena, rulings, release), 0);
    }
    if (release)
        add_release(intent, gathering, release);
    else if (intent->options.sources & INTENT_HELM)
        note_failure(gathering, arena_printf(arena, "Helm release %s has not been read yet", key));
}

struct declared intent_declared(struct intent *intent, struct arena *arena,
                                const struct service *service)
{
    const struct intent_options *options = &intent->options;
    struct gathering gathering = {arena, service, .all_fates = options->keep_arrived};
    const char *failure = NULL;
    gathering.declared.policy =
        policy_resolve(arena, options->policy,
                       namespace_annotations(intent, service->namespace, &failure), service);
    if (gathering.declared.policy.ignore_all)
        return gathering.declared;
    note_failure(&gathering, failure);

    if (options->manifests)
        add_files(intent, &gathering, service->namespace);
    if (options->manifests && text_is(service->namespace, options->default_namespace))
        add_files(intent, &gathering, "");
    if ((options->sources & INTENT_LAST_APPLIED) && service->applied.count)
        add_last_applied(intent, &gathering);
    add_owners(intent, &gathering);
    add_helm(intent, &gathering);
    if (gathering.declared.needs_other_namespaces)
        note_failure(&gathering, intent->outsiders.failure);
    return gathering.declared;
}
