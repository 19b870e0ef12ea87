#include "engine/node_store.h"

#include <stdlib.h>
#include <string.h>

#include "kube/backend_records.h"
#include "kube/reflector.h"
#include "lbdrift/clock.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"
#include "net/list.h"

enum {
    NODES_PER_PAGE = 40,   /* a Node has about 12 KB, with its images and managed fields */
    LIST_LIFETIME = 2,     /* seconds in which live reads share one list */
    DENIAL_LIFETIME = 900, /* so that a missing permission costs a few calls an hour */
};

struct node_store {
    struct kube *kube;
    bool watch;
    struct reflector *reflector; /* NULL until the Nodes are needed, and after a denial */
    struct map nodes, next;      /* by name; `next` is the list that is under way */
    bool is_listing, is_waiting;
    double answered_at;
    struct error error;
    struct list requests;
};

struct request {
    struct list link;
    struct node_store *store;
    struct arena *arena;
    struct http_group *group;
    nodes_fn *done;
    void *user;
    struct nodes nodes;
};

static void clear(struct map *nodes)
{
    size_t cursor = 0;
    for (const struct node *node; (node = map_next(nodes, &cursor));)
        node_release(node);
    map_free(nodes);
}

static int by_name(const void *left, const void *right)
{
    return strcmp((*(const struct node *const *)left)->name,
                  (*(const struct node *const *)right)->name);
}

static void answer(void *user)
{
    struct request *request = user;
    const struct node_store *store = request->store;
    struct nodes *nodes = &request->nodes;
    if (store->error.kind != ERROR_NONE) {
        request->done(request->user, *nodes, &store->error);
        return;
    }
    nodes->items = arena_alloc(request->arena, store->nodes.count * sizeof *nodes->items);
    size_t cursor = 0;
    for (const struct node *node; (node = map_next(&store->nodes, &cursor));)
        nodes->items[nodes->count++] = node_retain(node);
    qsort(nodes->items, nodes->count, sizeof *nodes->items, by_name);
    request->done(request->user, *nodes, NULL);
}

static void answer_all(struct node_store *store)
{
    store->is_waiting = false;
    store->answered_at = clock_steady();
    for (struct list *link; (link = list_pop(&store->requests));) {
        struct request *request = CONTAINER_OF(link, struct request, link);
        http_group_defer(request->group, answer, request);
    }
}

static void listing(void *user)
{
    struct node_store *store = user;
    clear(&store->next);
    store->is_listing = true;
}

static void changed(void *user, const cJSON *object)
{
    struct node_store *store = user;
    struct map *nodes = store->is_listing ? &store->next : &store->nodes;
    const struct node *node = node_parse(object);
    if (!node)
        return;
    const struct node *before = map_get(nodes, node->name);
    map_put(nodes, node->name, (void *)node);
    node_release(before);
}

static void deleted(void *user, const cJSON *object)
{
    struct node_store *store = user;
    const char *name = json_string(object, "metadata.name");
    if (name)
        node_release(map_remove(&store->nodes, name));
}

static void resumed(void *user)
{
    struct node_store *store = user;
    store->error = (struct error){0};
    answer_all(store);
}

static void listed(void *user)
{
    struct node_store *store = user;
    clear(&store->nodes);
    store->nodes = store->next;
    store->next = (struct map){0};
    store->is_listing = false;
    /* A role may allow the list and deny the watch. Answering now would then run the checks once
     * after each list, and raise alerts that no later read could resolve. */
    if (!store->watch)
        resumed(store);
}

static void failed(void *user, const struct error *err)
{
    struct node_store *store = user;
    store->error = *err;
    if (err->kind == ERROR_DENIED) {
        reflector_free(store->reflector);
        store->reflector = NULL;
    }
    answer_all(store);
}

static const struct reflector_handler handler = {listing, changed, deleted,
                                                 listed,  failed,  resumed};

static bool needs_list(const struct node_store *store, bool live)
{
    double age = clock_steady() - store->answered_at;
    if (store->is_waiting)
        return false;
    if (store->error.kind == ERROR_DENIED)
        return age > DENIAL_LIFETIME;
    return !store->reflector || (!store->watch && live && age > LIST_LIFETIME);
}

static void end_request(void *user)
{
    struct request *request = user;
    list_remove(&request->link);
    for (unsigned i = 0; i < request->nodes.count; i++)
        node_release(request->nodes.items[i]);
}

void node_store_get(struct node_store *store, struct arena *arena, struct http_group *group,
                    bool live, nodes_fn *done, void *user)
{
    struct request *request = ARENA_NEW(arena, struct request);
    *request = (struct request){
        .store = store, .arena = arena, .group = group, .done = done, .user = user};
    list_init(&request->link);
    arena_on_free(arena, end_request, request);
    if (needs_list(store, live)) {
        reflector_free(store->reflector);
        store->is_waiting = true;
        store->reflector =
            reflector_start(store->kube, &(struct reflector_options){.path = "/api/v1/nodes",
                                                                     .resource = "nodes",
                                                                     .page_size = NODES_PER_PAGE,
                                                                     .once = !store->watch,
                                                                     .probes_watch = store->watch,
                                                                     .handler = &handler,
                                                                     .user = store});
    }
    if (store->is_waiting)
        list_append(&store->requests, &request->link);
    else
        http_group_defer(group, answer, request);
}

struct node_store *node_store_new(struct kube *kube, bool watch)
{
    struct node_store *store = memory_zeroed(sizeof *store);
    store->kube = kube;
    store->watch = watch;
    list_init(&store->requests);
    return store;
}

void node_store_free(struct node_store *store)
{
    if (!store)
        return;
    reflector_free(store->reflector);
    clear(&store->nodes);
    clear(&store->next);
    free(store);
}
