#include "intent/attribution.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "manifest/name_words.h"

#define DIGITS "0123456789"

struct sibling {
    const struct service *service;
    struct strings name;  /* the words of its name, without numbers */
    struct strings words; /* the words of its name and of its component labels */
    /* With an unseen chart, both leave out the release's name, and `words` has the chart's. */
    struct strings all_words; /* `words`, and those of the whole name */
    const char *chart;        /* from its label; only with an unseen chart */
};
struct sibling_list LIST_OF(const struct sibling *);

struct attribution_context {
    struct arena *arena, *scratch;
    const struct provider *provider;
    const struct block_set *set;
    const struct siblings *siblings;
    bool keep_all;
    struct sibling_list known, name_only;
    struct strings *block_words;
    struct attributions attributions;
};

/* The Services that a block may be meant for. */
struct candidates {
    struct sibling_list matching;       /* those that it names, or that have all of its words */
    struct sibling_list load_balancers; /* of those, the load balancers with no own block */
    struct sibling_list chosen;         /* of those, the ones with the most general name */
    bool needs_other_namespaces;        /* the block may match a Service that was not read */
};

const char *service_chart(struct arena *arena, const struct service *service)
{
    const char *label = text_first(pairs_get(service->labels, "helm.sh/chart"),
                                   pairs_get(service->labels, "chart"));
    for (const char *dash = label; dash && (dash = strchr(dash, '-')); dash++) {
        const char *number = dash + 1 + (dash[1] == 'v');
        size_t digits = strspn(number, DIGITS);
        if (digits && number[digits] == '.')
            return arena_strndup(arena, label, (size_t)(dash - label));
    }
    return label;
}

static const char *without_release(const char *name, const char *release)
{
    size_t length = release ? strlen(release) : 0;
    bool starts = length && text_starts(name, release) && (!name[length] || name[length] == '-');
    return starts ? name + length : name;
}

static void add_components(struct arena *arena, struct strings *words,
                           const struct service *service)
{
    words_add(arena, words, pairs_get(service->labels, "component"));
    words_add(arena, words, pairs_get(service->labels, "app.kubernetes.io/component"));
}

static struct sibling_list split_names(struct arena *arena, struct services services,
                                       const struct unseen_chart *chart)
{
    struct sibling_list list = {0};
    for (unsigned i = 0; i < services.count; i++) {
        const struct service *service = services.items[i];
        struct sibling *sibling = ARENA_NEW(arena, struct sibling);
        sibling->service = service;
        words_add(arena, &sibling->words, without_release(service->name, chart->release));
        for (unsigned w = 0; w < sibling->words.count; w++) {
            const char *word = sibling->words.items[w];
            if (word[strspn(word, DIGITS)])
                strings_add(arena, &sibling->name, word);
        }
        add_components(arena, &sibling->words, service);
        if (chart->release) {
            sibling->chart = service_chart(arena, service);
            words_add(arena, &sibling->words, text_first(sibling->chart, chart->name));
        }
        for (unsigned w = 0; w < sibling->words.count; w++)
            strings_add(arena, &sibling->all_words, sibling->words.items[w]);
        words_add(arena, &sibling->all_words, service->name);
        *LIST_PUSH(arena, &list) = sibling;
    }
    return list;
}

static struct watched_key classify(const struct attribution_context *context,
                                   const struct block_entry *entry)
{
    return watched_key_classify(context->arena, context->provider->catalogue, entry->key,
                                entry->value);
}

static bool has_key(const struct attribution_context *context, const struct sibling *sibling,
                    struct watched_key watched)
{
    return watched_key_on_service(context->scratch, context->provider->catalogue, watched,
                                  sibling->service);
}

static bool any_has_key(const struct attribution_context *context, struct sibling_list known,
                        struct watched_key watched)
{
    for (unsigned i = 0; i < known.count; i++)
        if (has_key(context, known.items[i], watched))
            return true;
    return false;
}

static void add_result(struct attribution_context *context, struct attribution attribution,
                       const struct sibling *sibling, enum attribution_result result)
{
    attribution.service = sibling->service;
    attribution.result = result;
    if (result == ATTRIBUTION_LOST || attribution.needs_other_namespaces || context->keep_all)
        *LIST_PUSH(context->arena, &context->attributions) = attribution;
}

static void add_results(struct attribution_context *context, struct attribution attribution,
                        struct sibling_list known, enum attribution_result result)
{
    for (unsigned i = 0; i < known.count; i++)
        add_result(context, attribution, known.items[i], result);
}

static bool block_names_service(const struct block *block, const struct service *service)
{
    return text_is(block->service, service->name) &&
           (!block->namespace || text_is(block->namespace, service->namespace));
}

bool service_is_load_balancer(const struct provider *provider, const struct service *service)
{
    return service->type == SERVICE_LOAD_BALANCER || provider->claim(service).kind == CLAIM_ASKED;
}

/* Whether a more specific block, with these words and more, matches the Service and has arrived on
 * it. */
static bool has_own_block(const struct attribution_context *context, const struct sibling *sibling,
                          struct strings words)
{
    for (unsigned b = 0; b < context->set->blocks.count; b++) {
        const struct block *block = &context->set->blocks.items[b];
        struct strings more = context->block_words[b];
        if (block->service || block->is_source_ranges || more.count <= words.count ||
            !words_are_subset(words, more) || !words_are_subset(more, sibling->words))
            continue;
        for (unsigned e = 0; e < block->entries.count; e++) {
            struct watched_key watched = classify(context, &block->entries.items[e]);
            if (watched.kind != KEY_UNWATCHED && has_key(context, sibling, watched))
                return true;
        }
    }
    return false;
}

/* Returns the Services whose name has only words that all the other names have too: of db-0, db-1
 * and db-admin, the first two. There may be none. */
static struct sibling_list most_general(struct arena *arena, struct sibling_list known)
{
    struct sibling_list found = {0};
    if (known.count == 0)
        return found;
    struct strings fewest = known.items[0]->name;
    for (unsigned i = 1; i < known.count; i++)
        if (known.items[i]->name.count < fewest.count)
            fewest = known.items[i]->name;
    for (unsigned i = 0; i < known.count; i++) {
        if (!words_are_subset(fewest, known.items[i]->name))
            return (struct sibling_list){0};
        if (known.items[i]->name.count == fewest.count)
            *LIST_PUSH(arena, &found) = known.items[i];
    }
    return found;
}

static bool is_from_subchart(const struct unseen_chart *chart, const struct sibling *sibling)
{
    return sibling->chart && !text_is(sibling->chart, chart->name);
}

/* A word in the name that nothing explains suggests that the block is for another Service, which is
 * switched off. */
static bool name_is_explained(const struct attribution_context *context,
                              const struct sibling *sibling, struct strings words)
{
    const struct unseen_chart *chart = &context->siblings->chart;
    struct strings allowed = {0};
    for (unsigned i = 0; i < words.count; i++)
        strings_add(context->scratch, &allowed, words.items[i]);
    words_add(context->scratch, &allowed, text_first(sibling->chart, chart->name));
    if (!chart->hides_values && !is_from_subchart(chart, sibling))
        add_components(context->scratch, &allowed, sibling->service);
    return words_are_subset(sibling->name, allowed);
}

static struct sibling_list keep_certain(const struct attribution_context *context,
                                        struct sibling_list chosen, const struct block *block,
                                        struct strings words)
{
    const struct unseen_chart *chart = &context->siblings->chart;
    if (!chart->is_strict)
        return chosen;
    struct sibling_list kept = {0};
    for (unsigned i = 0; i < chosen.count; i++)
        if ((block->under_service || !chart->needs_service_word) &&
            name_is_explained(context, chosen.items[i], words))
            *LIST_PUSH(context->scratch, &kept) = chosen.items[i];
    return kept;
}

static bool is_addressed(const struct attribution_context *context, const struct sibling *sibling,
                         struct strings words)
{
    const struct unseen_chart *chart = &context->siblings->chart;
    /* An umbrella chart's own values do not reach a subchart. */
    if (chart->is_strict && !words.count && is_from_subchart(chart, sibling))
        return false;
    return words_are_subset(words, sibling->words);
}

static struct candidates find_by_words(const struct attribution_context *context,
                                       const struct block *block, struct strings words)
{
    struct candidates candidates = {.needs_other_namespaces = context->siblings->incomplete};
    for (unsigned i = 0; i < context->known.count; i++) {
        const struct sibling *sibling = context->known.items[i];
        if (!words_are_subset(words, sibling->all_words))
            continue;
        *LIST_PUSH(context->scratch, &candidates.matching) = sibling;
        if (service_is_load_balancer(context->provider, sibling->service) &&
            is_addressed(context, sibling, words) && !has_own_block(context, sibling, words))
            *LIST_PUSH(context->scratch, &candidates.load_balancers) = sibling;
    }
    for (unsigned i = 0; i < context->name_only.count; i++)
        candidates.needs_other_namespaces |=
            words_are_subset(words, context->name_only.items[i]->all_words);
    candidates.chosen = keep_certain(
        context, most_general(context->scratch, candidates.load_balancers), block, words);
    return candidates;
}

static bool ends_in_number(const char *name)
{
    const char *dash = strrchr(name, '-');
    long number;
    return dash && text_to_long(dash + 1, &number);
}

static bool name_fits(const struct block *block, const char *name)
{
    for (unsigned i = 0; i < block->exceptions.count; i++)
        if (fnmatch(block->exceptions.items[i], name, 0) == 0)
            return false;
    return (!block->numbered || ends_in_number(name)) &&
           (!block->name_glob || fnmatch(block->name_glob, name, 0) == 0);
}

static struct candidates find_by_pattern(const struct attribution_context *context,
                                         const struct block *block)
{
    struct candidates candidates = {0};
    for (unsigned i = 0; i < context->known.count; i++) {
        const struct sibling *sibling = context->known.items[i];
        if (!name_fits(block, sibling->service->name))
            continue;
        *LIST_PUSH(context->scratch, &candidates.matching) = sibling;
        if (service_is_load_balancer(context->provider, sibling->service))
            *LIST_PUSH(context->scratch, &candidates.chosen) = sibling;
    }
    return candidates;
}

static struct candidates find_by_name(const struct attribution_context *context,
                                      const struct block *block)
{
    struct candidates candidates = {0};
    for (unsigned i = 0; i < context->known.count; i++)
        if (block_names_service(block, context->known.items[i]->service))
            *LIST_PUSH(context->scratch, &candidates.matching) = context->known.items[i];
    return candidates;
}

bool attribution_is_on_any(struct arena *arena, const struct provider *provider,
                           const struct attribution *attribution, struct services services)
{
    for (unsigned i = 0; i < services.count; i++)
        if (watched_key_on_service(arena, provider->catalogue, attribution->watched,
                                   services.items[i]) ||
            (attribution->block->is_source_ranges &&
             service_limits_sources(provider->catalogue, services.items[i])))
            return true;
    return false;
}

static void attribute_entry(struct attribution_context *context, struct attribution attribution,
                            const struct candidates *candidates)
{
    bool named = attribution.block->service;
    bool arrived = attribution_is_on_any(context->scratch, context->provider, &attribution,
                                         context->siblings->indirect);
    for (unsigned i = 0; i < candidates->matching.count; i++) {
        const struct sibling *sibling = candidates->matching.items[i];
        const struct service *service = sibling->service;
        if (attribution_is_on_any(context->scratch, context->provider, &attribution,
                                  (struct services){&service, 1, 1})) {
            add_result(context, attribution, sibling, ATTRIBUTION_ARRIVED);
            arrived = true;
        } else if (named && (!attribution.block->is_source_ranges ||
                             service_is_load_balancer(context->provider, sibling->service))) {
            add_result(context, attribution, sibling, ATTRIBUTION_LOST);
        }
    }

    if (candidates->matching.count == 0) {
        if (context->keep_all && !attribution.block->namespace &&
            !any_has_key(context, context->known, attribution.watched))
            add_results(context, attribution, context->known, ATTRIBUTION_UNCLEAR);
    } else if (!arrived && candidates->chosen.count) {
        attribution.needs_other_namespaces = candidates->needs_other_namespaces;
        add_results(context, attribution, candidates->chosen,
                    candidates->needs_other_namespaces ? ATTRIBUTION_UNCLEAR : ATTRIBUTION_LOST);
    } else if (!arrived) {
        add_results(context, attribution, candidates->load_balancers, ATTRIBUTION_UNCLEAR);
    }
}

static void attribute_block(struct attribution_context *context, const struct block *block,
                            struct strings words)
{
    struct candidates candidates = block->service ? find_by_name(context, block)
                                   : block->numbered || block->name_glob
                                       ? find_by_pattern(context, block)
                                       : find_by_words(context, block, words);
    for (unsigned e = 0; e < block->entries.count; e++) {
        const struct block_entry *entry = &block->entries.items[e];
        struct attribution attribution = {
            .block = block, .entry = entry, .watched = classify(context, entry)};
        if (!entry->inapplicable && attribution.watched.kind != KEY_UNWATCHED)
            attribute_entry(context, attribution, &candidates);
    }
}

static int compare_services(const struct service *a, const struct service *b)
{
    int order = strcmp(a->namespace, b->namespace);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_attributions(const void *left, const void *right)
{
    const struct attribution *a = left, *b = right;
    if (a->service != b->service)
        return compare_services(a->service, b->service);
    if (a->block != b->block)
        return a->block < b->block ? -1 : 1;
    if (a->watched.kind != b->watched.kind)
        return a->watched.kind < b->watched.kind ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

struct attributions attribution_run(struct arena *arena, const struct provider *provider,
                                    const struct block_set *set, const struct siblings *siblings,
                                    bool keep_all)
{
    struct attribution_context context = {arena, arena_new(), provider, set, siblings, keep_all};
    context.known = split_names(context.scratch, siblings->known, &siblings->chart);
    context.name_only = split_names(context.scratch, siblings->name_only, &siblings->chart);
    context.block_words = arena_alloc(context.scratch, set->blocks.count * sizeof(struct strings));
    for (unsigned b = 0; b < set->blocks.count; b++)
        context.block_words[b] = text_split(context.scratch, set->blocks.items[b].words, " ");
    for (unsigned b = 0; b < set->blocks.count; b++)
        attribute_block(&context, &set->blocks.items[b], context.block_words[b]);
    arena_free(context.scratch);
    if (context.attributions.count)
        qsort(context.attributions.items, context.attributions.count, sizeof(struct attribution),
              compare_attributions);
    return context.attributions;
}

struct attributions attributions_of_service(struct attributions attributions,
                                            const struct service *service)
{
    unsigned first = 0, end = attributions.count;
    while (first < end) {
        unsigned middle = first + (end - first) / 2;
        if (compare_services(attributions.items[middle].service, service) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < attributions.count &&
           compare_services(attributions.items[end].service, service) == 0)
        end++;
    return (struct attributions){end > first ? attributions.items + first : NULL, end - first, 0};
}

static bool loses(struct attributions attributions, const char *key)
{
    for (unsigned i = 0; i < attributions.count; i++)
        if (attributions.items[i].result == ATTRIBUTION_LOST &&
            text_is(attributions.items[i].watched.key, key))
            return true;
    return false;
}

struct attributions attributions_lost_by_both(struct arena *arena, struct attributions newest,
                                              struct attributions earlier)
{
    struct attributions kept = {0};
    for (unsigned i = 0; i < newest.count; i++) {
        struct attribution attribution = newest.items[i];
        if (attribution.result == ATTRIBUTION_LOST && !loses(earlier, attribution.watched.key))
            attribution.result = ATTRIBUTION_UNCLEAR;
        *LIST_PUSH(arena, &kept) = attribution;
    }
    return kept;
}

bool attribution_is_patched_out(const struct attribution *attribution,
                                const struct patches *patches)
{
    return attribution->result != ATTRIBUTION_ARRIVED &&
           (patches_remove(patches, attribution->block, attribution->watched.key) ||
            patches_remove(patches, attribution->block, attribution->entry->key));
}

bool attribution_may_find_loss(const struct block_set *set, const struct service *service)
{
    for (unsigned b = 0; b < set->blocks.count; b++) {
        const struct block *block = &set->blocks.items[b];
        if (block->service && !block_names_service(block, service))
            continue;
        for (unsigned e = 0; e < block->entries.count; e++) {
            const struct block_entry *entry = &block->entries.items[e];
            if (!entry->inapplicable && !pairs_get(service->annotations, entry->key))
                return true;
        }
    }
    return false;
}
