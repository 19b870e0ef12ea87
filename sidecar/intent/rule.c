#include "intent/rule.h"

#include <stdlib.h>
#include <string.h>

#include "manifest/words.h"

struct member {
    const struct service *service;
    struct strings name;  /* its words, without numbers */
    struct strings words; /* of its name and its component */
};
struct members LIST_OF(const struct member *);

struct trial {
    struct arena *arena, *scratch;
    const struct provider *provider;
    const struct source *source;
    const struct family *family;
    bool all_fates;
    struct members members, unseen;
    struct strings *block_words;
    struct rulings rulings;
};

/* Whom a block without a name speaks to. */
struct audience {
    struct members addressed;
    struct members candidates; /* the load balancers among them that have no block of their own */
    struct members meant;      /* the plainest of those */
    bool partial;              /* it may take in a Service that is out of sight */
};

static struct members describe(struct arena *arena, struct services services)
{
    struct members members = {0};
    for (unsigned i = 0; i < services.count; i++) {
        const struct service *service = services.items[i];
        struct member *member = ARENA_NEW(arena, struct member);
        member->service = service;
        words_add(arena, &member->words, service->name);
        for (unsigned w = 0; w < member->words.count; w++) {
            const char *word = member->words.items[w];
            if (word[strspn(word, "0123456789")])
                strings_add(arena, &member->name, word);
        }
        words_add(arena, &member->words, pairs_get(service->labels, "component"));
        words_add(arena, &member->words, pairs_get(service->labels, "app.kubernetes.io/component"));
        *LIST_PUSH(arena, &members) = member;
    }
    return members;
}

static struct watched classify(const struct trial *trial, const struct entry *entry)
{
    return watched_key(trial->arena, trial->provider->catalogue, entry->key, entry->value);
}

static bool has(const struct trial *trial, const struct member *member, struct watched watched)
{
    return watched_on_service(trial->scratch, trial->provider->catalogue, watched, member->service);
}

static bool any_has(const struct trial *trial, struct members members, struct watched watched)
{
    for (unsigned i = 0; i < members.count; i++)
        if (has(trial, members.items[i], watched))
            return true;
    return false;
}

static void rule(struct trial *trial, struct ruling ruling, const struct member *member,
                 enum fate fate)
{
    ruling.service = member->service;
    ruling.fate = fate;
    if (fate == FATE_LOST || ruling.partial || trial->all_fates)
        *LIST_PUSH(trial->arena, &trial->rulings) = ruling;
}

static void rule_all(struct trial *trial, struct ruling ruling, struct members members,
                     enum fate fate)
{
    for (unsigned i = 0; i < members.count; i++)
        rule(trial, ruling, members.items[i], fate);
}

static bool names(const struct block *block, const struct service *service)
{
    return text_is(block->service, service->name) &&
           (!block->namespace || text_is(block->namespace, service->namespace));
}

/* A NodePort Service can have one too, and then has no address to show for it. */
static bool is_load_balancer(const struct trial *trial, const struct service *service)
{
    return service->type == SERVICE_LOAD_BALANCER ||
           trial->provider->claim(service).kind == CLAIM_ASKED;
}

/* Whether a block that addresses it with these words and more has reached it. */
static bool has_own_block(const struct trial *trial, const struct member *member,
                          struct strings words)
{
    for (unsigned b = 0; b < trial->source->blocks.count; b++) {
        const struct block *block = &trial->source->blocks.items[b];
        struct strings more = trial->block_words[b];
        if (block->service || more.count <= words.count || !words_within(words, more) ||
            !words_within(more, member->words))
            continue;
        for (unsigned e = 0; e < block->entries.count; e++) {
            struct watched watched = classify(trial, &block->entries.items[e]);
            if (watched.kind != KEY_UNWATCHED && has(trial, member, watched))
                return true;
        }
    }
    return false;
}

/* Those whose name's words are within those of all the others. */
static struct members plainest(struct arena *arena, struct members members)
{
    struct members found = {0};
    if (members.count == 0)
        return found;
    struct strings fewest = members.items[0]->name;
    for (unsigned i = 1; i < members.count; i++)
        if (members.items[i]->name.count < fewest.count)
            fewest = members.items[i]->name;
    for (unsigned i = 0; i < members.count; i++) {
        if (!words_within(fewest, members.items[i]->name))
            return (struct members){0};
        if (members.items[i]->name.count == fewest.count)
            *LIST_PUSH(arena, &found) = members.items[i];
    }
    return found;
}

static struct audience find_audience(const struct trial *trial, struct strings words)
{
    struct audience audience = {.partial = trial->family->open};
    for (unsigned i = 0; i < trial->members.count; i++) {
        const struct member *member = trial->members.items[i];
        if (!words_within(words, member->words))
            continue;
        *LIST_PUSH(trial->scratch, &audience.addressed) = member;
        if (is_load_balancer(trial, member->service) && !has_own_block(trial, member, words))
            *LIST_PUSH(trial->scratch, &audience.candidates) = member;
    }
    for (unsigned i = 0; i < trial->unseen.count; i++)
        audience.partial |= words_within(words, trial->unseen.items[i]->words);
    audience.meant = plainest(trial->scratch, audience.candidates);
    return audience;
}

static struct audience find_named(const struct trial *trial, const struct block *block)
{
    struct audience audience = {0};
    for (unsigned i = 0; i < trial->members.count; i++)
        if (names(block, trial->members.items[i]->service))
            *LIST_PUSH(trial->scratch, &audience.addressed) = trial->members.items[i];
    return audience;
}

static void try_entry(struct trial *trial, struct ruling ruling, const struct audience *audience)
{
    bool named = ruling.block->service, arrived = false;
    for (unsigned i = 0; i < audience->addressed.count; i++) {
        const struct member *member = audience->addressed.items[i];
        if (has(trial, member, ruling.watched)) {
            rule(trial, ruling, member, FATE_ARRIVED);
            arrived = true;
        } else if (named) {
            rule(trial, ruling, member, FATE_LOST);
        }
    }

    if (audience->addressed.count == 0) {
        if (trial->all_fates && !ruling.block->namespace &&
            !any_has(trial, trial->members, ruling.watched))
            rule_all(trial, ruling, trial->members, FATE_UNCLEAR);
    } else if (!arrived && audience->meant.count) {
        ruling.partial = audience->partial;
        rule_all(trial, ruling, audience->meant, audience->partial ? FATE_UNCLEAR : FATE_LOST);
    } else if (!arrived) {
        rule_all(trial, ruling, audience->candidates, FATE_UNCLEAR);
    }
}

static void try_block(struct trial *trial, const struct block *block, struct strings words)
{
    struct audience audience =
        block->service ? find_named(trial, block) : find_audience(trial, words);
    for (unsigned e = 0; e < block->entries.count; e++) {
        const struct entry *entry = &block->entries.items[e];
        struct ruling ruling = {.block = block, .entry = entry, .watched = classify(trial, entry)};
        if (!entry->excused && ruling.watched.kind != KEY_UNWATCHED)
            try_entry(trial, ruling, &audience);
    }
}

static int compare_services(const struct service *a, const struct service *b)
{
    int order = strcmp(a->namespace, b->namespace);
    return order ? order : strcmp(a->name, b->name);
}

static int compare_rulings(const void *left, const void *right)
{
    const struct ruling *a = left, *b = right;
    if (a->service != b->service)
        return compare_services(a->service, b->service);
    if (a->block != b->block)
        return a->block < b->block ? -1 : 1;
    if (a->watched.kind != b->watched.kind)
        return a->watched.kind < b->watched.kind ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

struct rulings rule_apply(struct arena *arena, const struct provider *provider,
                          const struct source *source, const struct family *family, bool all_fates)
{
    struct trial trial = {arena, arena_new(), provider, source, family, all_fates};
    trial.members = describe(trial.scratch, family->members);
    trial.unseen = describe(trial.scratch, family->unseen);
    trial.block_words = arena_alloc(trial.scratch, source->blocks.count * sizeof(struct strings));
    for (unsigned b = 0; b < source->blocks.count; b++)
        trial.block_words[b] = text_split(trial.scratch, source->blocks.items[b].words, " ");
    for (unsigned b = 0; b < source->blocks.count; b++)
        try_block(&trial, &source->blocks.items[b], trial.block_words[b]);
    arena_free(trial.scratch);
    if (trial.rulings.count)
        qsort(trial.rulings.items, trial.rulings.count, sizeof(struct ruling), compare_rulings);
    return trial.rulings;
}

struct rulings rule_select(struct rulings rulings, const struct service *service)
{
    unsigned first = 0, end = rulings.count;
    while (first < end) {
        unsigned middle = first + (end - first) / 2;
        if (compare_services(rulings.items[middle].service, service) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < rulings.count && compare_services(rulings.items[end].service, service) == 0)
        end++;
    return (struct rulings){end > first ? rulings.items + first : NULL, end - first, 0};
}

bool rule_may_find_loss(const struct source *source, const struct service *service)
{
    for (unsigned b = 0; b < source->blocks.count; b++) {
        const struct block *block = &source->blocks.items[b];
        if (block->service && !names(block, service))
            continue;
        for (unsigned e = 0; e < block->entries.count; e++) {
            const struct entry *entry = &block->entries.items[e];
            if (!entry->excused && !pairs_get(service->annotations, entry->key))
                return true;
        }
    }
    return false;
}
