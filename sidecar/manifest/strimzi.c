#include "manifest/strimzi.h"

#include <stdlib.h>
#include <string.h>

#define LISTENERS "spec.kafka.listeners"

/* Follows `field` and an index at the start of the path, and moves the path past them. */
static const cJSON *take_item(const char **path, const char *field, const cJSON *list)
{
    if (!text_starts(*path, field) || (*path)[strlen(field)] != '[')
        return NULL;
    char *end;
    long index = strtol(*path + strlen(field) + 1, &end, 10);
    *path = *end == ']' ? end + 1 : end;
    return index >= 0 && index < cJSON_GetArraySize(list) ? cJSON_GetArrayItem(list, (int)index)
                                                          : NULL;
}

/* A broker's Service is CLUSTER-POOL-LISTENER-ID. The listener "external" on port 9094 leaves its
 * name out, so its Services are those that no other listener's name fits. */
static const char *name_start(struct arena *arena, const cJSON *listeners, const cJSON *listener,
                              struct block *block)
{
    const char *name = json_string(listener, "name");
    if (!text_is(name, "external") || json_long(listener, "port", 0) != 9094)
        return arena_printf(arena, "*-%s-", name);
    JSON_EACH (other, listeners)
        if (other != listener && json_string(other, "name"))
            strings_add(arena, &block->exceptions,
                        arena_printf(arena, "*-%s-[0-9]*", json_string(other, "name")));
    return "*-";
}

void strimzi_address_brokers(struct arena *arena, const cJSON *kafka, struct block *block)
{
    const char *rest = block->path;
    const cJSON *listeners = json_at(kafka, LISTENERS);
    const cJSON *listener = take_item(&rest, LISTENERS, listeners);
    const cJSON *brokers = json_at(listener, "configuration.brokers");
    if (!json_string(listener, "name"))
        return;
    if (text_is(rest, ".configuration.perBrokerAnnotationsTemplate")) {
        block->name_glob =
            arena_printf(arena, "%s*", name_start(arena, listeners, listener, block));
        block->numbered = true;
        /* A broker's own annotations replace the template. */
        JSON_EACH (broker, brokers)
            if (json_first(json_get(broker, "annotations")))
                strings_add(arena, &block->exceptions,
                            arena_printf(arena, "*-%ld", json_long(broker, "broker", -1)));
        for (unsigned i = 0; i < block->entries.count; i++)
            block->entries.items[i].templated = text_has(block->entries.items[i].value, "{");
        return;
    }
    long id = json_long(take_item(&rest, ".configuration.brokers", brokers), "broker", -1);
    if (id >= 0 && text_is(rest, ".annotations"))
        block->name_glob =
            arena_printf(arena, "%s%ld", name_start(arena, listeners, listener, block), id);
}
