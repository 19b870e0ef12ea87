#include "kube/backend_records.h"

#include <math.h>
#include <stdlib.h>

#include "lbdrift/clock.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "lbdrift/ranges.h"

/* One block holds a Node and its lists. The texts are shared, as most labels are on many Nodes. */
struct node_block {
    struct node node;
    unsigned references;
    struct pair pairs[];
};

static struct map texts;

static const char *keep_text(const char *text)
{
    return text ? map_intern_counted(&texts, text) : NULL;
}

static void release_text(const char *text)
{
    if (text)
        map_release_counted(&texts, text);
}

static double time_at(const cJSON *object, const char *path)
{
    double time = 0;
    return clock_parse(json_string(object, path), &time) ? time : 0;
}

double object_changed_at(const cJSON *object)
{
    double newest = time_at(object, "metadata.creationTimestamp");
    JSON_EACH (entry, json_at(object, "metadata.managedFields"))
        if (!json_get(entry, "subresource"))
            newest = fmax(newest, time_at(entry, "time"));
    return fmin(newest, clock_wall());
}

static void take_ready_condition(struct node *node, const cJSON *json)
{
    JSON_EACH (condition, json_at(json, "status.conditions")) {
        if (!text_is(json_string(condition, "type"), "Ready"))
            continue;
        const char *status = json_string(condition, "status");
        node->ready = text_is(status, "True")    ? NODE_READY_TRUE
                      : text_is(status, "False") ? NODE_READY_FALSE
                                                 : NODE_READY_UNKNOWN;
        node->changed_at =
            fmax(node->changed_at, fmin(time_at(condition, "lastTransitionTime"), clock_wall()));
    }
}

static void keep_pair(struct pairs *pairs, const char *key, const char *value)
{
    if (key && value)
        pairs->items[pairs->count++] = (struct pair){keep_text(key), keep_text(value)};
}

const struct node *node_parse(const cJSON *json)
{
    const char *name = json_string(json, "metadata.name");
    if (!name)
        return NULL;
    const cJSON *labels = json_at(json, "metadata.labels"), *taints = json_at(json, "spec.taints"),
                *addresses = json_at(json, "status.addresses");
    size_t label_count = (size_t)cJSON_GetArraySize(labels);
    size_t pair_count = label_count + (size_t)cJSON_GetArraySize(taints);
    struct node_block *block =
        memory_zeroed(sizeof *block + pair_count * sizeof(struct pair) +
                      (size_t)cJSON_GetArraySize(addresses) * sizeof(char *));
    struct node *node = &block->node;
    block->references = 1;
    *node = (struct node){
        .name = keep_text(name),
        .provider_id = keep_text(text_first(json_string(json, "spec.providerID"), NULL)),
        .labels = {block->pairs},
        .taints = {block->pairs + label_count},
        .addresses = {(const char **)(block->pairs + pair_count)},
        .deleting = json_string(json, "metadata.deletionTimestamp"),
        .created_at = time_at(json, "metadata.creationTimestamp"),
        .changed_at = object_changed_at(json),
    };
    JSON_EACH (label, labels)
        keep_pair(&node->labels, label->string, cJSON_GetStringValue(label));
    JSON_EACH (taint, taints)
        keep_pair(&node->taints, json_string(taint, "key"), json_string(taint, "effect"));
    JSON_EACH (address, addresses)
        if (text_is(json_string(address, "type"), "InternalIP") && json_string(address, "address"))
            node->addresses.items[node->addresses.count++] =
                keep_text(json_string(address, "address"));
    take_ready_condition(node, json);
    return node;
}

const struct node *node_retain(const struct node *node)
{
    ((struct node_block *)node)->references++;
    return node;
}

static void release_pairs(struct pairs pairs)
{
    for (unsigned i = 0; i < pairs.count; i++) {
        release_text(pairs.items[i].key);
        release_text(pairs.items[i].value);
    }
}

void node_release(const struct node *node)
{
    struct node_block *block = (struct node_block *)node;
    if (!block || --block->references > 0)
        return;
    release_text(node->name);
    release_text(node->provider_id);
    release_pairs(node->labels);
    release_pairs(node->taints);
    for (unsigned i = 0; i < node->addresses.count; i++)
        release_text(node->addresses.items[i]);
    free(block);
}

static struct endpoint_ports take_ports(struct arena *arena, const cJSON *slice)
{
    struct endpoint_ports ports = {0};
    JSON_EACH (item, json_get(slice, "ports")) {
        const char *name = json_string(item, "name");
        long port = json_long(item, "port", 0);
        if (port > 0 && port <= 65535)
            *LIST_PUSH(arena, &ports) =
                (struct endpoint_port){name ? arena_strdup(arena, name) : "", (int)port};
    }
    return ports;
}

void endpoint_slice_parse(struct arena *arena, struct map *shared, const cJSON *json,
                          struct endpoints *endpoints)
{
    struct endpoint_ports ports = take_ports(arena, json);
    double changed_at = object_changed_at(json);
    const cJSON *items = json_get(json, "endpoints");
    endpoints->capacity = endpoints->count + (unsigned)cJSON_GetArraySize(items);
    endpoints->items =
        memory_resize(endpoints->items, endpoints->capacity * sizeof *endpoints->items);
    JSON_EACH (item, items) {
        const char *address = cJSON_GetStringValue(json_first(json_get(item, "addresses")));
        int family = address ? range_family(address) : 0;
        if (!family)
            continue;
        bool ready = json_bool(item, "conditions.ready", true);
        endpoints->items[endpoints->count++] = (struct endpoint){
            .address = family == 6 ? address_canonical(arena, arena_strdup(arena, address))
                                   : arena_strdup(arena, address),
            .node_name = map_intern(arena, shared, json_string(item, "nodeName")),
            .zone = map_intern(arena, shared, json_string(item, "zone")),
            .ports = ports,
            .changed_at = changed_at,
            .ipv6 = family == 6,
            .is_pod = text_is(json_string(item, "targetRef.kind"), "Pod"),
            .ready = ready,
            .serving = json_bool(item, "conditions.serving", ready),
            .terminating = json_bool(item, "conditions.terminating", false),
        };
    }
}
