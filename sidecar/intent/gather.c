#include "intent/gather.h"

#include "intent/advice.h"

static struct lost_annotation *find(struct lost_annotations list, const char *key)
{
    for (unsigned i = 0; i < list.count; i++)
        if (text_is(list.items[i].key, key))
            return &list.items[i];
    return NULL;
}

static void add_lost(struct gathering *gathering, const struct source *source,
                     const struct ruling *ruling)
{
    struct declared *declared = &gathering->declared;
    struct lost_annotation *lost = find(declared->lost, ruling->watched.key);
    if (lost && (!ruling->block->service || strings_have(gathering->named, lost->key)))
        return;
    if (!lost)
        lost = LIST_PUSH(gathering->arena, &declared->lost);
    *lost = advice_for(gathering->arena, source, ruling);
    if (ruling->block->service)
        strings_add(gathering->arena, &gathering->named, lost->key);

    struct lost_annotation *doubt = find(declared->unclear, lost->key);
    if (doubt)
        *doubt = declared->unclear.items[--declared->unclear.count];
}

static void add_aside(struct gathering *gathering, const struct source *source,
                      const struct ruling *ruling)
{
    struct declared *declared = &gathering->declared;
    struct lost_annotations *list =
        ruling->fate == FATE_ARRIVED ? &declared->arrived : &declared->unclear;
    if (gathering->all_fates && !find(*list, ruling->watched.key) &&
        !find(declared->lost, ruling->watched.key))
        *LIST_PUSH(gathering->arena, list) = advice_for(gathering->arena, source, ruling);
}

void gather_add(struct gathering *gathering, const struct source *source, struct rulings rulings,
                double changed_at)
{
    struct declared *declared = &gathering->declared;
    const struct block *for_a_service = NULL; /* as a lost load-balancer key in it shows */

    for (unsigned i = 0; i < rulings.count; i++) {
        struct ruling ruling = rulings.items[i];
        const struct block *block = ruling.block;
        if (pairs_get(gathering->service->annotations, ruling.watched.key))
            ruling.fate = FATE_ARRIVED;
        if (ruling.fate != FATE_ARRIVED &&
            (policy_ignores_key(&declared->policy, ruling.watched.key) ||
             policy_ignores_key(&declared->policy, ruling.entry->key)))
            continue;

        /* external-dns also reads Ingresses, Gateways and Pods. */
        if (ruling.fate != FATE_ARRIVED && ruling.watched.kind == KEY_DNS && !block->service &&
            !block->under_service && block != for_a_service)
            ruling.fate = FATE_UNCLEAR;
        else if (ruling.fate == FATE_UNCLEAR && ruling.partial)
            declared->needs_other_namespaces = true;
        if (ruling.fate != FATE_LOST) {
            add_aside(gathering, source, &ruling);
            continue;
        }
        if (ruling.watched.kind == KEY_CLOUD)
            for_a_service = block;
        add_lost(gathering, source, &ruling);
        if (changed_at > declared->changed_at)
            declared->changed_at = changed_at;
    }
}
