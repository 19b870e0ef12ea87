/* Reads what a Service's author plainly asked for, and what keeps the controller from seeing it. */
#include "drift/request.h"

#include "drift/catalogue.h"
#include "drift/key_memo.h"
#include "drift/split_key.h"

/* Suggestions cost a search of the table, and a finding shows only the first few. */
enum { MOST_UNKNOWN_KEYS = 20 };

enum place { IN_ANNOTATIONS, IN_LABELS, IN_SPLIT_KEY, ELSEWHERE };

struct reader {
    struct arena *arena;
    const struct catalogue *catalogue;
    struct request *request;
    unsigned unknown_keys;
};

/* An annotation as it was found. */
struct entry {
    struct pair written;
    enum place place;
    const char *holder; /* the key on the Service: for a split one, its first part */
    const struct lost_annotation *lost;
};

struct wish *request_find(const struct request *request, const char *key)
{
    for (unsigned i = 0; i < request->wishes.count; i++)
        if (text_is(request->wishes.items[i].key, key))
            return &request->wishes.items[i];
    return NULL;
}

struct wish *request_meant(const struct request *request, const char *key)
{
    struct wish *wish = request_find(request, key);
    return wish && wish->meant ? wish : NULL;
}

void wish_mark(struct wish *wish, enum flaw flaw, const char *cause, const char *fix)
{
    if (!wish || wish->flaw == FLAW_LOST || wish->flaw == FLAW_INVALID)
        return;
    wish->flaw = flaw;
    wish->cause = cause;
    wish->fix = fix;
}

const char *wish_good_value(struct arena *arena, const struct wish *wish)
{
    if (!wish->annotation || !wish->meant)
        return NULL;
    const struct syntax *syntax = wish->annotation->syntax;
    return syntax->read(arena, syntax, wish->meant).accepted ? wish->meant : NULL;
}

static const char *source_of(struct arena *arena, const struct entry *entry)
{
    if (entry->lost)
        return entry->lost->source;
    return arena_printf(arena, "%s %s", entry->place == IN_LABELS ? "label" : "annotation",
                        entry->holder);
}

static const char *nearest_choice(const struct syntax *syntax, const char *text)
{
    const char *nearest = NULL;
    unsigned best = 16;
    for (const char *const *choice = syntax->choices; choice && *choice; choice++) {
        unsigned distance = text_distance(text, *choice, best);
        if (distance < best) {
            nearest = *choice;
            best = distance;
        }
    }
    return nearest;
}

/* The annotation as it should be written. */
static const char *corrected(struct arena *arena, const struct wish *wish)
{
    const struct syntax *syntax = wish->annotation->syntax;
    const char *value = wish_good_value(arena, wish);
    if (value)
        return arena_printf(arena, "%s: %s", wish->key, text_quote(arena, value));
    const char *nearest = nearest_choice(syntax, wish->written_value);
    return arena_printf(arena, "%s with %s%s", wish->key, syntax->doc,
                        nearest ? arena_printf(arena, " (the nearest is \"%s\")", nearest) : "");
}

static void judge_value(struct arena *arena, struct wish *wish, struct reading reading)
{
    const char *why = reading.why;
    if (!why)
        why = arena_printf(arena, "takes only %s", wish->annotation->syntax->doc);
    wish_mark(wish, FLAW_INVALID,
              arena_printf(arena, "%s is %s, and %s %s", wish->key,
                           text_quote(arena, wish->written_value), wish->read_by->name, why),
              arena_printf(arena, "write %s", corrected(arena, wish)));
}

static void judge_place(const struct reader *reader, struct wish *wish, const struct entry *entry)
{
    struct arena *arena = reader->arena;
    const char *right = corrected(arena, wish), *cause = NULL, *fix = NULL;
    if (entry->place == IN_LABELS) {
        cause = arena_printf(arena, "%s is a label, and controllers read only annotations",
                             entry->holder);
        fix = arena_printf(arena, "move it to metadata.annotations, as %s", right);
    } else if (entry->place == IN_SPLIT_KEY) {
        cause = arena_printf(arena,
                             "helm --set split %s at its dots, which left an annotation named %s",
                             entry->written.key, text_quote(arena, entry->holder));
        fix = arena_printf(
            arena, "escape each dot of the key as \\. or use a values file, to get %s", right);
    } else {
        cause =
            arena_printf(arena, "the key %s is misspelt, so no controller reads it", entry->holder);
        fix = arena_printf(arena, "write %s", right);
    }
    if (pairs_get(reader->request->service->annotations, wish->key))
        fix =
            arena_printf(arena, "remove %s, as the Service also has %s", entry->holder, wish->key);
    wish_mark(wish, FLAW_INVALID, cause, fix);
}

static void judge_controller(struct arena *arena, struct wish *wish, const struct controller *own)
{
    wish_mark(wish, FLAW_IGNORED,
              arena_printf(arena, "%s is for %s, and this Service belongs to %s", wish->key,
                           wish->read_by->name, own->name),
              arena_printf(arena, "remove %s, or hand the Service to %s", wish->key,
                           wish->read_by->name));
}

static struct wish new_wish(struct arena *arena, const struct entry *entry, const char *key)
{
    return (struct wish){.key = key,
                         .written_key = entry->holder,
                         .written_value = entry->written.value,
                         .source = source_of(arena, entry)};
}

static void read_known(struct reader *reader, const struct entry *entry, const char *key)
{
    struct arena *arena = reader->arena;
    const struct controller *own = reader->request->controller;
    struct wish *wish = LIST_PUSH(arena, &reader->request->wishes);
    *wish = new_wish(arena, entry, key);
    wish->read_by = own;
    for (const struct controller *const *other = reader->catalogue->controllers;
         !(wish->annotation = controller_find(wish->read_by, key)); other++)
        wish->read_by = *other;
    wish->part = annotation_part(arena, wish->annotation, key);

    const struct syntax *syntax = wish->annotation->syntax;
    struct reading reading = syntax->read(arena, syntax, entry->written.value);
    wish->meant = reading.meant;
    if (entry->lost)
        wish_mark(wish, FLAW_LOST, entry->lost->cause, entry->lost->fix);
    else if (entry->place != IN_ANNOTATIONS || !text_is(key, entry->written.key))
        judge_place(reader, wish, entry);
    else if (wish->read_by != own)
        judge_controller(arena, wish, own);
    else if (!reading.accepted)
        judge_value(arena, wish, reading);
}

static void read_unknown(struct reader *reader, const struct entry *entry)
{
    struct arena *arena = reader->arena;
    if (reader->unknown_keys++ >= MOST_UNKNOWN_KEYS)
        return;
    const char *key = entry->written.key;
    const char *nearest =
        controller_nearest_key(arena, reader->catalogue, reader->request->controller, key);
    struct wish *wish = LIST_PUSH(arena, &reader->request->wishes);
    *wish = new_wish(arena, entry, key);
    wish_mark(wish, FLAW_INVALID, arena_printf(arena, "no controller knows the key %s", key),
              arena_printf(arena, "remove %s%s%s", entry->holder,
                           nearest ? ", or correct it: the nearest key is " : "",
                           nearest ? nearest : ""));
}

/* How this controller is asked for a private address. */
static const char *own_private_request(struct arena *arena, const struct controller *controller)
{
    for (size_t i = 0; i < controller->annotation_count; i++) {
        const char *key = controller->annotations[i].key;
        if (asks_for_private_address(key, NULL))
            return arena_printf(arena, "%s: \"%s\"", key,
                                asks_for_private_address(key, "true") ? "true" : "internal");
    }
    return "this cloud's annotation for an internal load balancer";
}

static void read_foreign_private(struct reader *reader, const struct entry *entry)
{
    struct arena *arena = reader->arena;
    const struct controller *own = reader->request->controller;
    struct wish *wish = reader->request->foreign_private = ARENA_NEW(arena, struct wish);
    *wish = new_wish(arena, entry, entry->written.key);
    wish->meant = "internal";
    wish_mark(wish, FLAW_FOREIGN,
              arena_printf(arena, "%s is another cloud's request, which %s does not read",
                           wish->key, own->name),
              arena_printf(arena, "add %s to the Service", own_private_request(arena, own)));
}

static void read_entry(struct reader *reader, const struct entry *entry)
{
    const char *written = entry->written.key;
    const char *key = catalogue_meant_key(reader->arena, reader->catalogue, written);
    bool repeats = key && request_find(reader->request, key);
    if (key && !(repeats && entry->place == IN_LABELS))
        read_known(reader, entry, key);
    else if (key || entry->place == IN_LABELS)
        return;
    else if (catalogue_has_prefix_of(reader->catalogue, written) && !entry->lost)
        read_unknown(reader, entry);
    else if (!reader->request->foreign_private &&
             asks_for_private_address(written, entry->written.value))
        read_foreign_private(reader, entry);
}

static void read_misplaced(struct reader *reader, struct pair annotation)
{
    struct pairs split = split_key_rejoin(reader->arena, annotation);
    for (unsigned i = 0; i < split.count; i++)
        read_entry(reader, &(struct entry){split.items[i], IN_SPLIT_KEY, annotation.key});
    if (!split.count)
        read_entry(reader, &(struct entry){annotation, IN_ANNOTATIONS, annotation.key});
}

struct request *request_read(struct arena *arena, const struct catalogue *catalogue,
                             const struct controller *controller, const struct service *service,
                             struct lost_annotations lost)
{
    struct reader reader = {arena, catalogue, ARENA_NEW(arena, struct request)};
    reader.request->service = service;
    reader.request->controller = controller;

    struct pairs misplaced = {0};
    for (unsigned i = 0; i < service->annotations.count; i++) {
        struct pair pair = service->annotations.items[i];
        if (!key_is_for_a_controller(catalogue, pair.key))
            continue;
        if (catalogue_find(catalogue, pair.key))
            read_known(&reader, &(struct entry){pair, IN_ANNOTATIONS, pair.key}, pair.key);
        else
            *LIST_PUSH(arena, &misplaced) = pair;
    }
    for (unsigned i = 0; i < misplaced.count; i++)
        read_misplaced(&reader, misplaced.items[i]);
    for (unsigned i = 0; i < service->labels.count; i++) {
        struct pair pair = service->labels.items[i];
        if (key_is_for_a_controller(catalogue, pair.key))
            read_entry(&reader, &(struct entry){pair, IN_LABELS, pair.key});
    }
    for (unsigned i = 0; i < lost.count; i++) {
        const struct lost_annotation *one = &lost.items[i];
        read_entry(&reader, &(struct entry){{one->key, one->value}, ELSEWHERE, one->key, one});
    }
    return reader.request;
}
