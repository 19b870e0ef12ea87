#include "intent/owner.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/clock.h"

/* FNV-1a, which also takes the final NUL so that texts do not run together. */
#define DIGEST_START UINT64_C(14695981039346656037)

static uint64_t digest_text(uint64_t digest, const char *text)
{
    const unsigned char *at = (const unsigned char *)(text ? text : "");
    do
        digest = (digest ^ *at) * UINT64_C(1099511628211);
    while (*at++);
    return digest;
}

uint64_t owner_version(const cJSON *object)
{
    const cJSON *metadata = json_get(object, "metadata");
    uint64_t digest = digest_text(DIGEST_START, json_string(metadata, "uid"));
    long generation = json_long(metadata, "generation", 0);
    if (generation == 0)
        return digest_text(digest, json_string(metadata, "resourceVersion")) | 1;

    JSON_EACH (annotation, json_get(metadata, "annotations"))
        digest = digest_text(digest_text(digest, annotation->string), annotation->valuestring);
    JSON_EACH (reference, json_get(metadata, "ownerReferences"))
        digest = digest_text(digest, json_string(reference, "uid"));
    return (digest + 2 * (uint64_t)generation) | 1;
}

static uint64_t digest_blocks(const struct source *source)
{
    uint64_t digest = DIGEST_START;
    for (unsigned b = 0; b < source->blocks.count; b++) {
        const struct block *block = &source->blocks.items[b];
        digest = digest_text(digest_text(digest, block->path), block->service);
        for (unsigned e = 0; e < block->entries.count; e++) {
            const struct entry *entry = &block->entries.items[e];
            if (!entry->excused)
                digest = digest_text(digest_text(digest, entry->key), entry->value);
        }
    }
    return digest;
}

const char *link_key(struct arena *arena, const struct link *link)
{
    if (link->uid)
        return link->uid;
    return arena_printf(arena, "%s %s/%s", link->kind, link->namespace ? link->namespace : "",
                        link->name);
}

static void add_parent(struct owner_content *content, struct link link)
{
    struct arena *arena = content->arena;
    if (link.api_version && link.kind && link.name && content->parents.count < CHAIN_MOST_OWNERS)
        *LIST_PUSH(arena, &content->parents) =
            (struct link){arena_strdup(arena, link.api_version), arena_strdup(arena, link.kind),
                          arena_strdup(arena, link.namespace), arena_strdup(arena, link.name),
                          arena_strdup(arena, link.uid)};
}

static void scan_last_applied(struct owner_content *content, const struct catalogue *catalogue,
                              const cJSON *object)
{
    const char *text =
        cJSON_GetStringValue(json_get(json_at(object, "metadata.annotations"), LAST_APPLIED_KEY));
    struct error err;
    cJSON *applied = text ? json_parse(text, strlen(text), &err) : NULL;

    /* Operators copy annotations down the chain, this one among them. */
    if (applied && text_is(json_string(applied, "kind"), json_string(object, "kind")) &&
        text_is(json_string(applied, "metadata.name"), json_string(object, "metadata.name")))
        source_scan_object(content->arena, &content->source, applied,
                           &(struct scan){catalogue, .defaults = object, .applied = true});
    cJSON_Delete(applied);
}

static struct owner_content *reduce(const struct catalogue *catalogue, const cJSON *object)
{
    const char *kind = json_string(object, "kind"), *name = json_string(object, "metadata.name");
    const char *namespace = json_string(object, "metadata.namespace");
    struct arena *arena = arena_new();
    struct owner_content *content = ARENA_NEW(arena, struct owner_content);
    content->arena = arena;
    content->cluster_scoped = !namespace;
    content->source.origin = ORIGIN_OWNER;
    content->source.known = operator_find(json_string(object, "apiVersion"), kind);
    content->source.name =
        arena_printf(arena, "%s %s%s%s", kind ? kind : "owner", namespace ? namespace : "",
                     namespace ? "/" : "", name ? name : "");
    source_scan_object(arena, &content->source, object, &(struct scan){catalogue});
    scan_last_applied(content, catalogue, object);

    struct link link;
    if (operator_link_of_owner(content->source.known, object, &link))
        add_parent(content, link);
    JSON_EACH (reference, json_at(object, "metadata.ownerReferences"))
        add_parent(content,
                   (struct link){json_string(reference, "apiVersion"),
                                 json_string(reference, "kind"), namespace,
                                 json_string(reference, "name"), json_string(reference, "uid")});
    return content;
}

static struct owner *find_or_add(struct intent *intent, const char *key)
{
    return RECORD_FIND_OR_ADD(&intent->owners, struct owner, key);
}

static void drop_content(struct owner *owner)
{
    if (owner->content)
        arena_free(owner->content->arena);
    owner->content = NULL;
}

void owner_store(struct intent *intent, const char *key, const cJSON *object)
{
    struct owner *owner = find_or_add(intent, key);
    failure_set(&owner->failure, NULL, NULL);
    owner->denied = false;
    if (owner->content) {
        derived_forget(intent);
        intent->has_departures |= owner->content->parents.count > 0;
        drop_content(owner);
    }
    if (!object) {
        owner->version = 0;
        return;
    }

    owner->content = reduce(intent->options.provider->catalogue, object);
    uint64_t digest = digest_blocks(&owner->content->source);
    /* An owner that keeps changing elsewhere must not hold a finding back for ever. */
    if (digest != owner->digest)
        owner->changed_at = owner->digest ? clock_wall() : object_changed_at(object);
    owner->digest = digest;
    owner->version = owner_version(object);
    if (owner->content->source.blocks.count || owner->content->parents.count)
        derived_forget(intent);
    else
        drop_content(owner);
}

void owner_deny(struct intent *intent, const char *key)
{
    owner_store(intent, key, NULL);
    find_or_add(intent, key)->denied = true;
}

void owner_fail(struct intent *intent, const char *key, const char *subject,
                const struct error *err)
{
    failure_set(&find_or_add(intent, key)->failure, subject, err);
}

static const char *keep_if_needed(void *record, const void *needed)
{
    struct owner *owner = record;
    if (map_get(needed, owner->key))
        return owner->key;
    drop_content(owner);
    free(owner->failure);
    return NULL;
}

void owners_prune(struct intent *intent, const struct map *needed)
{
    records_sift(&intent->owners, keep_if_needed, needed);
}

static void extend(const struct intent *intent, struct arena *arena, struct chain *chain,
                   struct link link, unsigned distance)
{
    if (distance > CHAIN_MOST_STEPS || chain->count == CHAIN_MOST_OWNERS)
        return;
    const char *key = link_key(arena, &link);
    for (unsigned i = 0; i < chain->count; i++)
        if (text_is(chain->items[i].key, key))
            return;
    *LIST_PUSH(arena, chain) = (struct step){link, key, map_get(&intent->owners, key), distance};
}

struct chain owner_chain(const struct intent *intent, struct arena *arena,
                         const struct service *service)
{
    struct chain chain = {0};
    if (!(intent->options.sources & INTENT_OWNER))
        return chain;

    struct link link;
    if (operator_link_of_service(service, &link))
        extend(intent, arena, &chain, link, 1);
    for (unsigned i = 0; i < service->owners.count; i++) {
        struct owner_reference owner = service->owners.items[i];
        link =
            (struct link){owner.api_version, owner.kind, service->namespace, owner.name, owner.uid};
        extend(intent, arena, &chain, link, 1);
    }
    for (unsigned i = 0; i < chain.count; i++) {
        struct step step = chain.items[i];
        const struct owner_content *content = step.owner ? step.owner->content : NULL;
        for (unsigned p = 0; content && p < content->parents.count; p++)
            extend(intent, arena, &chain, content->parents.items[p], step.distance + 1);
    }
    return chain;
}
