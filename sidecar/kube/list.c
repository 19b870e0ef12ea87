#include "kube/client.h"

#include "kube/reply.h"
#include "kube/transport.h"
#include "lbdrift/clock.h"

enum { PAGE_SIZE = 100, MOST_PAGES = 10000, MOST_STARTS = 3 };
enum { MOST_PAUSE_SECONDS = 10, PATIENCE_SECONDS = 30 };

struct list {
    struct kube *kube;
    struct arena *arena;
    struct http_group *group;
    struct kube_listing listing;
    struct buffer next; /* the `continue` token, encoded; empty for the first page */
    unsigned page_size, pages, starts;
    struct timer *pause;
    unsigned throttles; /* of this page */
    double progress_at; /* when the last page came */
};

static void page_arrived(void *user, const struct http_reply *reply);

static void ask_for_page(struct list *list)
{
    struct buffer query = {0};

    buffer_printf(&query, "limit=%u", list->page_size);
    if (list->next.length)
        buffer_printf(&query, "&continue=%s", list->next.bytes);
    kube_exchange(list->kube, list->group,
                  &(struct kube_exchange){.request = list->listing.request,
                                          .query = query.bytes,
                                          .done = page_arrived,
                                          .user = list});
    buffer_free(&query);
}

static void pause_ended(void *user)
{
    ask_for_page(user);
}

/* Starting over would add to the load, and a long list might never end. */
static bool pause_if_throttled(struct list *list, const struct error *err)
{
    const struct kube_listing *listing = &list->listing;
    bool is_patient = list->pages > 0 && clock_steady() - list->progress_at < PATIENCE_SECONDS;

    if (err->kind != ERROR_THROTTLED || !(is_patient || listing->throttled))
        return false;
    timer_start(list->pause, backoff_delay(++list->throttles, 1, MOST_PAUSE_SECONDS));
    if (!is_patient)
        listing->throttled(listing->user, err);
    return true;
}

static bool can_recover(struct list *list, const struct error *err)
{
    if (err->kind == ERROR_TOO_LARGE && list->page_size > 1) {
        list->page_size = (list->page_size + 9) / 10;
        return true;
    }
    if (err->kind != ERROR_GONE || ++list->starts == MOST_STARTS)
        return false;
    /* The token that comes with a 410 would continue from another snapshot. */
    list->next.length = 0;
    list->pages = 0;
    if (list->listing.starting_over)
        list->listing.starting_over(list->listing.user);
    return true;
}

static bool take_page(struct list *list, const struct http_reply *reply, struct error *err)
{
    const struct kube_listing *listing = &list->listing;
    cJSON *metadata = reply_page(reply->body, reply->length, listing->each, listing->user, err);

    if (!metadata)
        return false;
    list->throttles = 0;
    list->progress_at = clock_steady();
    const char *token = json_string(metadata, "continue");
    list->next.length = 0;
    if (!text_empty(token)) {
        struct arena *scratch = arena_new();
        buffer_add(&list->next, text_url_encode(scratch, token));
        arena_free(scratch);
    } else if (listing->version) {
        *listing->version = arena_strdup(list->arena, json_string(metadata, "resourceVersion"));
    }
    cJSON_Delete(metadata);
    return ++list->pages < MOST_PAGES || !list->next.length ||
           error_set(err, ERROR_TOO_LARGE, "more than %d pages", MOST_PAGES);
}

static void page_arrived(void *user, const struct http_reply *reply)
{
    struct list *list = user;
    struct error err;

    if (reply->error.kind != ERROR_NONE) {
        if (can_recover(list, &reply->error))
            ask_for_page(list);
        else if (!pause_if_throttled(list, &reply->error))
            list->listing.done(list->listing.user, &reply->error);
    } else if (!take_page(list, reply, &err)) {
        error_wrap(&err, "%s", list->listing.request.operation);
        list->listing.done(list->listing.user, &err);
    } else if (list->next.length) {
        ask_for_page(list);
    } else {
        list->listing.done(list->listing.user, NULL);
    }
}

static void free_list(void *user)
{
    struct list *list = user;

    timer_free(list->pause);
    buffer_free(&list->next);
}

void kube_list(struct kube *kube, struct arena *arena, struct http_group *group,
               const struct kube_listing *listing)
{
    struct list *list = ARENA_NEW(arena, struct list);

    *list = (struct list){.kube = kube,
                          .arena = arena,
                          .group = group,
                          .listing = *listing,
                          .page_size = listing->page_size ? listing->page_size : PAGE_SIZE};
    list->listing.request.path = arena_strdup(arena, listing->request.path);
    list->listing.request.operation = arena_strdup(arena, listing->request.operation);
    list->pause = timer_new(kube_loop(kube), pause_ended, list);
    arena_on_free(arena, free_list, list);
    ask_for_page(list);
}
