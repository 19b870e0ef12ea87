#include "engine/backends.h"

#include <stdlib.h>

#include "engine/node_store.h"
#include "kube/backend_records.h"
#include "lbdrift/clock.h"
#include "lbdrift/map.h"
#include "lbdrift/memory.h"

#define LIST_SLICES "list endpointslices.discovery.k8s.io"

enum {
    MOST_SEPARATE_LISTS = 3, /* for more namespaces, one list of the whole cluster is cheaper */
    SLICES_PER_PAGE = 15,    /* a full one has 100 endpoints, in about 30 KB */
    FIRST_DENIAL_PAUSE = 30,
    LONGEST_DENIAL_PAUSE = 1800,
};

struct backend_reader {
    struct kube *kube;
    const char *only_namespace;
    bool watch;
    struct node_store *nodes;
    unsigned denials; /* in a row */
    double denied_until;
};

struct job {
    struct backend_reader *reader;
    struct backends_read read;
    struct map by_service; /* the comparisons, by "namespace/name" */
    struct map texts;      /* the names of Nodes and zones, which many endpoints share */
    unsigned lists_left;
};

/* One list of EndpointSlices, and the Services that it is for. */
struct slice_list {
    struct job *job;
    const char *namespace; /* NULL: all */
    struct comparisons LIST_OF(struct comparison *) comparisons;
};

static const struct service *service_of(const struct comparison *comparison)
{
    return comparison->annotations->service;
}

static void fail(struct arena *arena, struct comparison *comparison, const struct error *err,
                 const char *permission)
{
    if (err->kind == ERROR_DENIED)
        comparison->backends_denied = permission;
    else
        comparison->backends_failure = arena_strdup(arena, err->text);
    comparison->traffic_checks = 0;
    comparison->backends = NULL;
}

static void nodes_read(void *user, struct nodes nodes, const struct error *err)
{
    const struct job *job = user;
    for (unsigned i = 0; i < job->read.count; i++) {
        struct comparison *comparison = &job->read.comparisons[i];
        if (comparison->traffic_checks && err)
            fail(job->read.arena, comparison, err,
                 job->reader->watch ? "list and watch nodes" : "list nodes");
        else if (comparison->traffic_checks)
            comparison->backends->nodes = nodes;
    }
    job->read.done(job->read.user);
}

static void slices_read(void *user)
{
    struct job *job = user;
    bool needs_nodes = false;
    for (unsigned i = 0; i < job->read.count; i++) {
        struct comparison *comparison = &job->read.comparisons[i];
        if (comparison->backends && !endpoints_ready(comparison->backends->endpoints))
            comparison->traffic_checks = 0;
        needs_nodes |= comparison->traffic_checks != 0;
    }
    if (needs_nodes)
        node_store_get(job->reader->nodes, job->read.arena, job->read.group, job->read.live,
                       nodes_read, job);
    else
        job->read.done(job->read.user);
}

static void take_slice(void *user, const cJSON *slice)
{
    struct job *job = ((struct slice_list *)user)->job;
    const char *name =
        cJSON_GetStringValue(json_get(json_at(slice, "metadata.labels"), SERVICE_NAME_LABEL));
    if (!name)
        return;
    struct comparison *comparison =
        map_get(&job->by_service,
                namespaced_name(job->read.arena, json_string(slice, "metadata.namespace"), name));
    if (comparison && comparison->backends)
        endpoint_slice_parse(job->read.arena, &job->texts, slice, &comparison->backends->endpoints);
}

static void forget_slices(void *user)
{
    const struct slice_list *list = user;
    for (unsigned i = 0; i < list->comparisons.count; i++)
        list->comparisons.items[i]->backends->endpoints.count = 0;
}

static void list_done(void *user, const struct error *err)
{
    const struct slice_list *list = user;
    struct job *job = list->job;
    struct backend_reader *reader = job->reader;
    if (!err)
        reader->denials = 0;
    else if (err->kind == ERROR_DENIED && clock_steady() >= reader->denied_until)
        reader->denied_until = clock_steady() + backoff_delay(++reader->denials, FIRST_DENIAL_PAUSE,
                                                              LONGEST_DENIAL_PAUSE);
    for (unsigned i = 0; err && i < list->comparisons.count; i++)
        fail(job->read.arena, list->comparisons.items[i], err, LIST_SLICES);
    if (--job->lists_left == 0)
        slices_read(job);
}

static void start_list(struct slice_list *list)
{
    const struct job *job = list->job;
    struct arena *arena = job->read.arena;
    struct strings names = {0};
    for (unsigned i = 0; i < list->comparisons.count; i++)
        strings_add_once(arena, &names, service_of(list->comparisons.items[i])->name);
    const char *selector =
        arena_printf(arena, SERVICE_NAME_LABEL " in (%s)", strings_join(arena, names, ","));
    const char *scope = list->namespace ? arena_printf(arena, "namespaces/%s/",
                                                       text_url_encode(arena, list->namespace))
                                        : "";
    const char *path =
        arena_printf(arena, "/apis/discovery.k8s.io/v1/%sendpointslices?labelSelector=%s", scope,
                     text_url_encode(arena, selector));
    kube_list(job->reader->kube, arena, job->read.group,
              &(struct kube_listing){.request = {.path = path, .operation = LIST_SLICES},
                                     .each = take_slice,
                                     .done = list_done,
                                     .user = list,
                                     .starting_over = forget_slices,
                                     .page_size = SLICES_PER_PAGE});
}

struct slice_lists LIST_OF(struct slice_list);

static struct slice_lists plan_lists(struct job *job, bool whole_cluster)
{
    struct slice_lists lists = {0};
    for (unsigned i = 0; i < job->read.count; i++) {
        struct comparison *comparison = &job->read.comparisons[i];
        const char *namespace = whole_cluster ? NULL : service_of(comparison)->namespace;
        if (!comparison->traffic_checks)
            continue;
        unsigned at = 0;
        while (at < lists.count && !text_is(lists.items[at].namespace, namespace))
            at++;
        if (at == lists.count)
            *LIST_PUSH(job->read.arena, &lists) = (struct slice_list){job, namespace};
        *LIST_PUSH(job->read.arena, &lists.items[at].comparisons) = comparison;
    }
    return lists;
}

static void free_endpoints(void *backends)
{
    free(((struct backends *)backends)->endpoints.items);
}

void backends_read(struct backend_reader *reader, struct backends_read read)
{
    struct job *job = ARENA_NEW(read.arena, struct job);
    *job = (struct job){reader, read};
    map_free_with(read.arena, &job->by_service);
    map_free_with(read.arena, &job->texts);
    for (unsigned i = 0; i < read.count; i++) {
        struct comparison *comparison = &read.comparisons[i];
        if (comparison->traffic_checks && clock_steady() < reader->denied_until)
            fail(read.arena, comparison, &(struct error){ERROR_DENIED}, LIST_SLICES);
        if (!comparison->traffic_checks)
            continue;
        comparison->backends = ARENA_NEW(read.arena, struct backends);
        *comparison->backends = (struct backends){.now = clock_wall(), .grace = read.grace};
        arena_on_free(read.arena, free_endpoints, comparison->backends);
        map_put(&job->by_service, service_key(read.arena, service_of(comparison)), comparison);
    }
    struct slice_lists lists = plan_lists(job, false);
    if (lists.count > MOST_SEPARATE_LISTS && !reader->only_namespace)
        lists = plan_lists(job, true);
    job->lists_left = lists.count;
    for (unsigned i = 0; i < lists.count; i++)
        start_list(&lists.items[i]);
    if (!lists.count)
        http_group_defer(read.group, slices_read, job);
}

struct backend_reader *backend_reader_new(struct kube *kube, const char *only_namespace, bool watch)
{
    struct backend_reader *reader = memory_zeroed(sizeof *reader);
    *reader = (struct backend_reader){kube, only_namespace, watch, node_store_new(kube, watch)};
    return reader;
}

void backend_reader_free(struct backend_reader *reader)
{
    if (!reader)
        return;
    node_store_free(reader->nodes);
    free(reader);
}
