#include "azure/api/client.h"

#include "azure/api/reply.h"
#include "lbdrift/clock.h"
#include "lbdrift/json.h"

/* This version is old enough for the sovereign clouds, and new enough to have probeThreshold. */
#define API_VERSION "2023-09-01"
/* One series for each rule. `top` is 10 unless it is set, and a load balancer has at most 1,500. */
#define HEALTH_QUERY                                                                               \
    "api-version=2023-10-01&metricnames=DipAvailability&aggregation=Average&interval=PT1M&top="    \
    "2000"
#define HEALTH_FILTER "FrontendIPAddress eq '*' and FrontendPort eq '*'"
enum { HEALTH_SECONDS = 300 };

/* A page of load balancers can be 8 MB, and take Azure a minute. A subnet can be as large. */
enum { BALANCER_TIMEOUT = 60, LONGEST_ERROR_BODY = 64 << 10 };

struct fetch {
    struct arm_reader *reader;
    struct lookup *lookup;
};

static cJSON *parse_error(const struct http_reply *reply)
{
    if (reply->length > LONGEST_ERROR_BODY)
        return NULL;
    return json_parse(reply->body, reply->length, &(struct error){0});
}

void arm_classify(const char *operation, struct http_reply *reply)
{
    cJSON *body = parse_error(reply);
    const char *code = json_string(body, "error.code");
    const char *message = json_string(body, "error.message");
    struct arena *arena = arena_new();
    if (reply->error.kind == ERROR_DENIED)
        message = "the identity needs this permission on the resource group, as in the Reader role";
    if (code || message)
        error_set(&reply->error, reply->error.kind, "%s: HTTP %ld%s%s: %s", operation,
                  reply->status, code ? " " : "", text_printable(arena, code ? code : "", 60),
                  text_printable(arena, message ? message : "no message", 240));
    arena_free(arena);
    cJSON_Delete(body);
}

/* A 404 proves absence only if it has Azure's error code, because a proxy can send one too. */
static enum outcome outcome_of_failure(struct resource_id id, const struct http_reply *reply)
{
    if (reply->error.kind == ERROR_DENIED)
        return OUTCOME_DENIED;
    if (reply->error.kind != ERROR_NOT_FOUND)
        return OUTCOME_FAILED;
    cJSON *body = parse_error(reply);
    const char *code = json_string(body, "error.code");
    enum outcome outcome = OUTCOME_FAILED;
    if (text_is(code, "ResourceGroupNotFound"))
        outcome = OUTCOME_NO_GROUP;
    else if (id.name && (text_is(code, "ResourceNotFound") || text_is(code, "NotFound")))
        outcome = OUTCOME_ABSENT;
    cJSON_Delete(body);
    return outcome;
}

static void finish(struct fetch *fetch, enum outcome outcome, const struct error *err)
{
    struct arm_reader *reader = fetch->reader;
    struct lookup *lookup = fetch->lookup;
    lookup->outcome = outcome;
    if (err) {
        lookup->failure_kind = err->kind;
        lookup->failure = arena_printf(reader->resources->arena, "resource group %s: %s",
                                       lookup->id.group, err->text);
    }
    if (--reader->pending == 0)
        reader->on_idle(reader->user);
}

static bool check_next_link(const struct fetch *fetch, const char *next_link, struct error *err)
{
    if (!url_same_origin(next_link, fetch->reader->endpoint))
        return error_set(err, ERROR_MALFORMED, "the nextLink leads to another host");
    if (text_is(next_link, fetch->lookup->url))
        return error_set(err, ERROR_MALFORMED, "the nextLink leads to the same page");
    if (fetch->lookup->pages >= ARM_MOST_PAGES)
        return error_set(err, ERROR_TOO_LARGE, "more than %d pages", ARM_MOST_PAGES);
    return true;
}

static void send_request(struct fetch *fetch);

static void on_reply(void *user, const struct http_reply *reply)
{
    struct fetch *fetch = user;
    struct resource_id id = fetch->lookup->id;
    if (reply->error.kind != ERROR_NONE) {
        /* A 404 on a later page is a failure. Otherwise the earlier pages would pass for the whole
         * list. */
        bool partial = fetch->lookup->pages > 0 && reply->error.kind != ERROR_DENIED;
        finish(fetch, partial ? OUTCOME_FAILED : outcome_of_failure(id, reply), &reply->error);
        return;
    }
    struct error err = {0};
    const char *next_link;
    fetch->lookup->pages++;
    if (!azure_reply_parse(fetch->reader->resources, id, reply->body, reply->length, &next_link,
                           &err) ||
        (next_link && !check_next_link(fetch, next_link, &err))) {
        error_wrap(&err, "%s: page %u of the reply", arm_action(id.type), fetch->lookup->pages);
        finish(fetch, OUTCOME_FAILED, &err);
    } else if (next_link) {
        fetch->lookup->url = next_link;
        send_request(fetch);
    } else {
        finish(fetch, OUTCOME_READ, NULL);
    }
}

static void send_request(struct fetch *fetch)
{
    enum arm_type type = fetch->lookup->id.type;
    struct http_request request = {
        .url = fetch->lookup->url,
        .operation = arm_action(type),
        .scope = fetch->lookup->id.group,
        .timeout =
            type == ARM_BALANCER || type == ARM_SUBNET || type == ARM_VNET ? BALANCER_TIMEOUT : 0,
        .optional = type == ARM_NSG && fetch->reader->nsgs_are_optional,
    };
    http_send(fetch->reader->client, fetch->reader->group, &request, on_reply, fetch);
}

static void start(struct arm_reader *reader, struct lookup *lookup)
{
    struct fetch *fetch = ARENA_NEW(reader->resources->arena, struct fetch);
    *fetch = (struct fetch){reader, lookup};
    reader->pending++;
    send_request(fetch);
}

static const char *first_url(struct arena *arena, const char *endpoint, struct resource_id id)
{
    const char *path = resource_id_url_path(arena, id);
    if (id.type != ARM_HEALTH)
        return arena_printf(arena, "%s%s?api-version=" API_VERSION, endpoint, path);
    double now = clock_wall();
    return arena_printf(arena,
                        "%s%s/providers/Microsoft.Insights/metrics?" HEALTH_QUERY
                        "&timespan=%s/%s&%%24filter=%s",
                        endpoint, path, clock_format(arena, now - HEALTH_SECONDS),
                        clock_format(arena, now), text_url_encode(arena, HEALTH_FILTER));
}

void arm_look_up(struct arm_reader *reader, struct resource_id id)
{
    struct arena *arena = reader->resources->arena;
    if (resource_set_lookup(reader->resources, arena, id))
        return;
    struct lookup *lookup = resource_set_start_lookup(reader->resources, id);
    lookup->url = first_url(arena, reader->endpoint, id);
    start(reader, lookup);
}

void arm_resume(struct arm_reader *reader)
{
    size_t cursor = 0;
    for (struct lookup *lookup;
         (lookup = map_next(&reader->resources->indexes[INDEX_LOOKUP], &cursor));) {
        if (lookup->outcome != OUTCOME_FAILED)
            continue;
        *lookup = (struct lookup){lookup->id, .url = lookup->url, .pages = lookup->pages};
        start(reader, lookup);
    }
}

unsigned arm_throttled_pages(const struct resource_set *resources)
{
    unsigned pages = 0;
    size_t cursor = 0;
    for (const struct lookup *lookup;
         (lookup = map_next(&resources->indexes[INDEX_LOOKUP], &cursor));)
        if (lookup->failure_kind == ERROR_THROTTLED)
            pages += lookup->pages;
    return pages;
}
