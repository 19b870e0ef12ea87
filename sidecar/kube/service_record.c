/* A copy is one block: the record, its lists, then its texts. In a copy from service_keep(), the
 * texts that Services tend to share are interned instead. */
#include "kube/service_record.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/map.h"
#include "lbdrift/memory.h"

/* The interned texts of all kept records. */
static struct map pool;

/* One pass over a record: it measures, fills a block, or returns texts to the pool. */
struct pass {
    enum { MEASURE, FILL, RELEASE } job;
    bool pooled;
    size_t size; /* of the block so far */
    char *block;
};

static void *append(struct pass *pass, void *bytes, size_t size)
{
    size_t offset = pass->size;

    if (size == 0)
        return NULL;
    pass->size += size;
    return pass->job == FILL ? memcpy(pass->block + offset, bytes, size) : bytes;
}

#define VISIT_LIST(pass, list)                                                                     \
    ((list).items = append((pass), (list).items, (list).count * sizeof *(list).items),             \
     (list).capacity = (list).count)

static void visit_own(struct pass *pass, const char **text)
{
    if (!*text || pass->job == RELEASE)
        return;
    const char *copy = append(pass, (char *)*text, strlen(*text) + 1);
    if (pass->job == FILL)
        *text = copy;
}

static void visit_common(struct pass *pass, const char **text)
{
    if (!pass->pooled)
        visit_own(pass, text);
    else if (*text && pass->job == FILL)
        *text = map_intern_counted(&pool, *text);
    else if (*text && pass->job == RELEASE)
        map_release_counted(&pool, *text);
}

static void visit_pairs(struct pass *pass, struct pairs pairs)
{
    for (unsigned i = 0; i < pairs.count; i++) {
        visit_common(pass, &pairs.items[i].key);
        visit_common(pass, &pairs.items[i].value);
    }
}

/* Every item holds a pointer, so each list leaves the next one aligned. */
static void visit_lists(struct pass *pass, struct service *service)
{
    VISIT_LIST(pass, service->annotations);
    VISIT_LIST(pass, service->labels);
    VISIT_LIST(pass, service->applied);
    VISIT_LIST(pass, service->owners);
    VISIT_LIST(pass, service->finalizers);
    VISIT_LIST(pass, service->ports);
    VISIT_LIST(pass, service->source_ranges);
    VISIT_LIST(pass, service->addresses);
}

static void visit_texts(struct pass *pass, struct service *service)
{
    visit_common(pass, &service->namespace);
    visit_own(pass, &service->name);
    visit_own(pass, &service->uid);
    visit_common(pass, &service->load_balancer_class);
    visit_own(pass, &service->load_balancer_ip);
    visit_pairs(pass, service->annotations);
    visit_pairs(pass, service->labels);
    visit_pairs(pass, service->applied);
    for (unsigned i = 0; i < service->owners.count; i++) {
        visit_common(pass, &service->owners.items[i].api_version);
        visit_common(pass, &service->owners.items[i].kind);
        visit_own(pass, &service->owners.items[i].name);
        visit_own(pass, &service->owners.items[i].uid);
    }
    for (unsigned i = 0; i < service->ports.count; i++) {
        visit_common(pass, &service->ports.items[i].name);
        visit_common(pass, &service->ports.items[i].protocol);
        visit_common(pass, &service->ports.items[i].app_protocol);
        visit_common(pass, &service->ports.items[i].target_name);
    }
    for (unsigned i = 0; i < service->finalizers.count; i++)
        visit_common(pass, &service->finalizers.items[i]);
    for (unsigned i = 0; i < service->source_ranges.count; i++)
        visit_common(pass, &service->source_ranges.items[i]);
    for (unsigned i = 0; i < service->addresses.count; i++)
        visit_own(pass, &service->addresses.items[i]);
}

static size_t measure(const struct service *service, bool pooled)
{
    struct pass pass = {.job = MEASURE, .pooled = pooled, .size = sizeof *service};
    struct service shallow = *service;

    visit_lists(&pass, &shallow);
    visit_texts(&pass, &shallow);
    return pass.size;
}

static struct service *fill(void *block, const struct service *service, bool pooled)
{
    struct pass pass = {.job = FILL, .pooled = pooled, .size = sizeof *service, .block = block};
    struct service *copy = block;

    *copy = *service;
    visit_lists(&pass, copy);
    visit_texts(&pass, copy);
    return copy;
}

struct service *service_copy(struct arena *arena, const struct service *service)
{
    return fill(arena_alloc(arena, measure(service, false)), service, false);
}

const struct service *service_keep(const struct service *service)
{
    return fill(memory_alloc(measure(service, true)), service, true);
}

void service_release(const struct service *service)
{
    struct pass pass = {.job = RELEASE, .pooled = true};
    struct service *kept = (struct service *)service;

    if (!kept)
        return;
    visit_texts(&pass, kept);
    free(kept);
}

static bool strings_equal(struct strings a, struct strings b)
{
    bool same = a.count == b.count;

    for (unsigned i = 0; same && i < a.count; i++)
        same = text_is(a.items[i], b.items[i]);
    return same;
}

static bool pairs_equal(struct pairs a, struct pairs b)
{
    bool same = a.count == b.count;

    for (unsigned i = 0; same && i < a.count; i++)
        same =
            text_is(a.items[i].key, b.items[i].key) && text_is(a.items[i].value, b.items[i].value);
    return same;
}

static bool owners_equal(struct owner_references a, struct owner_references b)
{
    bool same = a.count == b.count;

    for (unsigned i = 0; same && i < a.count; i++) {
        const struct owner_reference *x = &a.items[i], *y = &b.items[i];
        same = text_is(x->api_version, y->api_version) && text_is(x->kind, y->kind) &&
               text_is(x->name, y->name) && text_is(x->uid, y->uid);
    }
    return same;
}

static bool ports_equal(struct service_ports a, struct service_ports b)
{
    bool same = a.count == b.count;

    for (unsigned i = 0; same && i < a.count; i++) {
        const struct service_port *x = &a.items[i], *y = &b.items[i];
        same = x->port == y->port && x->node_port == y->node_port &&
               x->target_port == y->target_port && text_is(x->name, y->name) &&
               text_is(x->protocol, y->protocol) && text_is(x->app_protocol, y->app_protocol) &&
               text_is(x->target_name, y->target_name);
    }
    return same;
}

static bool settings_equal(const struct service *a, const struct service *b)
{
    return a->type == b->type && a->health_check_node_port == b->health_check_node_port &&
           a->ipv4 == b->ipv4 && a->ipv6 == b->ipv6 && a->ipv6_first == b->ipv6_first &&
           a->requires_dual_stack == b->requires_dual_stack &&
           a->local_traffic == b->local_traffic && a->client_ip_affinity == b->client_ip_affinity &&
           a->no_node_ports == b->no_node_ports && a->has_external_ips == b->has_external_ips &&
           text_is(a->load_balancer_class, b->load_balancer_class) &&
           text_is(a->load_balancer_ip, b->load_balancer_ip);
}

bool service_equal(const struct service *a, const struct service *b)
{
    return text_is(a->namespace, b->namespace) && text_is(a->name, b->name) &&
           text_is(a->uid, b->uid) && a->created_at == b->created_at &&
           a->deleted_at == b->deleted_at && settings_equal(a, b) &&
           pairs_equal(a->annotations, b->annotations) && pairs_equal(a->labels, b->labels) &&
           pairs_equal(a->applied, b->applied) && owners_equal(a->owners, b->owners) &&
           strings_equal(a->finalizers, b->finalizers) && ports_equal(a->ports, b->ports) &&
           strings_equal(a->source_ranges, b->source_ranges) &&
           strings_equal(a->addresses, b->addresses);
}
