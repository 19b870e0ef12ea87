/* Parses a Service's annotations: what their author meant, and any problem that keeps the
 * controller from reading them that way. */
#include "model/annotations.h"

#include "model/catalogue.h"
#include "model/key_cache.h"
#include "model/split_key.h"

/* Suggestions cost a search of the table, and a finding shows only the first few. */
enum { MOST_UNKNOWN_KEYS = 20 };

enum place { IN_ANNOTATIONS, IN_LABELS, IN_SPLIT_KEY, ELSEWHERE };

struct reader {
    struct arena *arena;
    const struct catalogue *catalogue;
    struct annotations *annotations;
    unsigned unknown_keys;
};

/* An annotation as it was found. */
struct entry {
    struct pair written;
    enum place place;
    const char *holder; /* the key on the Service: for a split one, its first part */
    const struct lost_annotation *lost;
};

struct annotation *annotations_find(const struct annotations *annotations, const char *key)
{
    for (unsigned i = 0; i < annotations->list.count; i++)
        if (text_is(annotations->list.items[i].key, key))
            return &annotations->list.items[i];
    return NULL;
}

struct annotation *annotations_meant(const struct annotations *annotations, const char *key)
{
    struct annotation *annotation = annotations_find(annotations, key);
    return annotation && annotation->meant ? annotation : NULL;
}

struct requested annotations_requested(const struct annotations *annotations, const char *key)
{
    struct annotation *annotation = annotations_find(annotations, key);
    if (!annotation)
        return (struct requested){0};
    return (struct requested){annotation, text_first(annotation->meant, NULL), !annotation->meant};
}

void annotation_set_problem(struct annotation *annotation, enum problem problem, const char *cause,
                            struct fix fix)
{
    if (!annotation || annotation->problem == PROBLEM_LOST ||
        annotation->problem == PROBLEM_INVALID)
        return;
    annotation->problem = problem;
    annotation->cause = cause;
    annotation->fix = fix;
}

const char *annotation_good_value(struct arena *arena, const struct annotation *annotation)
{
    if (!annotation->spec || !annotation->meant)
        return NULL;
    const struct syntax *syntax = annotation->spec->syntax;
    return syntax->read(arena, syntax, annotation->meant).accepted ? annotation->meant : NULL;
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
static const char *corrected(struct arena *arena, const struct annotation *annotation)
{
    const struct syntax *syntax = annotation->spec->syntax;
    const char *value = annotation_good_value(arena, annotation);
    if (value)
        return arena_printf(arena, "%s: %s", annotation->key, text_quote(arena, value));
    const char *nearest = nearest_choice(syntax, annotation->written_value);
    return arena_printf(arena, "%s with %s%s", annotation->key, syntax->doc,
                        nearest ? arena_printf(arena, " (the nearest is \"%s\")", nearest) : "");
}

/* Sets the annotation to the value that was meant, if that is clear. */
static struct fix fix_correct(struct arena *arena, const struct annotation *annotation)
{
    const char *value = annotation_good_value(arena, annotation);
    return value ? fix_set_annotation(arena, annotation->key, value)
                 : fix_edit(arena, "write %s", corrected(arena, annotation));
}

static void report_bad_value(struct arena *arena, struct annotation *annotation,
                             struct parsed_value parsed)
{
    const char *why = parsed.why;
    if (!why)
        why = arena_printf(arena, "takes only %s", annotation->spec->syntax->doc);
    annotation_set_problem(annotation, PROBLEM_INVALID,
                           arena_printf(arena, "%s is %s, and %s %s", annotation->key,
                                        text_quote(arena, annotation->written_value),
                                        annotation->read_by->name, why),
                           fix_correct(arena, annotation));
}

static void report_misplaced(const struct reader *reader, struct annotation *annotation,
                             const struct entry *entry)
{
    struct arena *arena = reader->arena;
    const char *cause = NULL;
    struct fix fix = fix_correct(arena, annotation);
    if (entry->place == IN_LABELS) {
        cause = arena_printf(arena, "%s is a label, and controllers read only annotations",
                             entry->holder);
        struct fix_step step = fix.steps[0];
        step.text = arena_printf(arena, "put it in metadata.annotations, as %s",
                                 corrected(arena, annotation));
        fix = fix_of(arena, step);
    } else if (entry->place == IN_SPLIT_KEY) {
        cause = arena_printf(arena,
                             "helm --set split %s at its dots, which left an annotation named %s",
                             entry->written.key, text_quote(arena, entry->holder));
        fix = fix_edit(
            arena,
            "escape each dot of the key as \\. in --set-string, or use a values file, to get %s",
            corrected(arena, annotation));
    } else {
        cause =
            arena_printf(arena, "the key %s is misspelt, so no controller reads it", entry->holder);
        fix = fix_then(arena, fix, fix_remove_annotation(arena, entry->holder));
    }
    /* No command for a label, or for a split key, whose value may hold other keys too. */
    enum step_kind removal = entry->place == IN_ANNOTATIONS ? STEP_REMOVE_ANNOTATION : STEP_EDIT;
    if (pairs_get(reader->annotations->service->annotations, annotation->key))
        fix = fix_of(arena, (struct fix_step){
                                removal, entry->holder,
                                .text = arena_printf(arena, "remove %s, as the Service also has %s",
                                                     entry->holder, annotation->key)});
    annotation_set_problem(annotation, PROBLEM_INVALID, cause, fix);
}

static void report_other_controller(struct arena *arena, struct annotation *annotation,
                                    const struct controller *own)
{
    annotation_set_problem(annotation, PROBLEM_IGNORED,
                           arena_printf(arena, "%s is for %s, and this Service belongs to %s",
                                        annotation->key, annotation->read_by->name, own->name),
                           fix_warn(arena,
                                    fix_edit(arena, "remove %s, or hand the Service to %s",
                                             annotation->key, annotation->read_by->name),
                                    "handing over a live Service replaces its address and may leak "
                                    "its load balancer, so create a new Service for that"));
}

/* A lost annotation may have a second mistake, which would show only once it has arrived. */
static void report_lost(const struct reader *reader, struct annotation *annotation,
                        const struct lost_annotation *lost, bool accepted)
{
    struct arena *arena = reader->arena;
    const struct controller *own = reader->annotations->controller;
    struct fix first = {0};
    if (annotation->read_by == own && !accepted)
        first = fix_edit_source(arena, "write %s, as %s would not read %s as it is meant",
                                corrected(arena, annotation), own->name,
                                text_quote(arena, annotation->written_value));
    annotation_set_problem(annotation, PROBLEM_LOST, lost->cause,
                           fix_then(arena, first, lost->fix));
}

static struct annotation new_annotation(struct arena *arena, const struct entry *entry,
                                        const char *key)
{
    return (struct annotation){.key = key,
                               .written_key = entry->holder,
                               .written_value = entry->written.value,
                               .source = source_of(arena, entry),
                               .is_on_service = !entry->lost && entry->place != IN_LABELS};
}

static void read_known(struct reader *reader, const struct entry *entry, const char *key)
{
    struct arena *arena = reader->arena;
    const struct controller *own = reader->annotations->controller;
    struct annotation *annotation = LIST_PUSH(arena, &reader->annotations->list);
    *annotation = new_annotation(arena, entry, key);
    annotation->read_by = own;
    for (const struct controller *const *other = reader->catalogue->controllers;
         !(annotation->spec = controller_find(annotation->read_by, key)); other++)
        annotation->read_by = *other;
    annotation->part = spec_wildcard_part(arena, annotation->spec, key);

    const struct syntax *syntax = annotation->spec->syntax;
    struct parsed_value reading = syntax->read(arena, syntax, entry->written.value);
    annotation->meant = reading.meant;
    if (entry->lost)
        report_lost(reader, annotation, entry->lost, reading.accepted);
    else if (entry->place != IN_ANNOTATIONS || !text_is(key, entry->written.key))
        report_misplaced(reader, annotation, entry);
    else if (annotation->read_by != own)
        report_other_controller(arena, annotation, own);
    else if (!reading.accepted)
        report_bad_value(arena, annotation, reading);
}

static void read_unknown(struct reader *reader, const struct entry *entry)
{
    struct arena *arena = reader->arena;
    if (reader->unknown_keys++ >= MOST_UNKNOWN_KEYS)
        return;
    const char *key = entry->written.key;
    const char *nearest =
        controller_nearest_key(arena, reader->catalogue, reader->annotations->controller, key);
    struct annotation *annotation = LIST_PUSH(arena, &reader->annotations->list);
    *annotation = new_annotation(arena, entry, key);
    annotation_set_problem(
        annotation, PROBLEM_INVALID, arena_printf(arena, "no controller knows the key %s", key),
        fix_edit(arena, "remove %s%s%s", entry->holder,
                 nearest ? ", or correct it: the nearest key is " : "", nearest ? nearest : ""));
}

struct fix controller_fix_internal(struct arena *arena, const struct controller *controller)
{
    for (size_t i = 0; i < controller->spec_count; i++) {
        const char *key = controller->specs[i].key;
        if (asks_for_private_address(key, NULL))
            return fix_set_annotation(arena, key,
                                      asks_for_private_address(key, "true") ? "true" : "internal");
    }
    return fix_edit(arena, "add this cloud's annotation for an internal load balancer");
}

static void read_other_clouds_internal(struct reader *reader, const struct entry *entry)
{
    struct arena *arena = reader->arena;
    const struct controller *own = reader->annotations->controller;
    struct annotation *annotation = reader->annotations->other_cloud_internal =
        ARENA_NEW(arena, struct annotation);
    *annotation = new_annotation(arena, entry, entry->written.key);
    annotation->meant = "internal";
    const char *cause =
        asks_for_private_ingress(annotation->key, NULL)
            ? arena_printf(arena, "%s is for an Ingress, and %s does not read it on a Service",
                           annotation->key, own->name)
            : arena_printf(arena, "%s is another cloud's request, which %s does not read",
                           annotation->key, own->name);
    annotation_set_problem(annotation, PROBLEM_OTHER_CLOUD, cause,
                           controller_fix_internal(arena, own));
}

/* The first request counts, and an Ingress's key only if there is no other. A Service with no load
 * balancer may have that key for the Ingress in front of it. */
static bool is_foreign_request(const struct reader *reader, const struct entry *entry)
{
    struct pair written = entry->written;
    const struct annotation *earlier = reader->annotations->other_cloud_internal;
    if (asks_for_private_address(written.key, written.value))
        return !earlier || asks_for_private_ingress(earlier->key, NULL);
    return (!earlier && entry->place == IN_ANNOTATIONS &&
            reader->annotations->service->type == SERVICE_LOAD_BALANCER &&
            asks_for_private_ingress(written.key, written.value));
}

static void read_entry(struct reader *reader, const struct entry *entry)
{
    const char *written = entry->written.key;
    const char *key = catalogue_meant_key(reader->arena, reader->catalogue, written);
    bool repeats = key && annotations_find(reader->annotations, key);
    if (key && !(repeats && entry->place == IN_LABELS))
        read_known(reader, entry, key);
    else if (key || entry->place == IN_LABELS)
        return;
    else if (catalogue_has_prefix_of(reader->catalogue, written) && !entry->lost)
        read_unknown(reader, entry);
    else if (is_foreign_request(reader, entry))
        read_other_clouds_internal(reader, entry);
}

static void read_misplaced(struct reader *reader, struct pair pair)
{
    struct pairs split = split_key_rejoin(reader->arena, pair);
    for (unsigned i = 0; i < split.count; i++)
        read_entry(reader, &(struct entry){split.items[i], IN_SPLIT_KEY, pair.key});
    if (!split.count)
        read_entry(reader, &(struct entry){pair, IN_ANNOTATIONS, pair.key});
}

/* A request for a private address that only another controller reads would leave the load balancer
 * public even on the Service, unless the right key comes along. */
static void add_own_private_key(struct arena *arena, struct annotations *annotations)
{
    for (unsigned i = 0; i < annotations->list.count; i++) {
        struct annotation *annotation = &annotations->list.items[i];
        if (annotation->problem != PROBLEM_LOST || annotation->read_by == annotations->controller ||
            !asks_for_private_address(annotation->key, annotation->written_value))
            continue;
        const struct fix_step *own = controller_fix_internal(arena, annotations->controller).steps;
        if (own->key && !annotations_find(annotations, own->key))
            annotation->fix =
                fix_then(arena,
                         fix_edit_source(arena, "add %s: %s beside %s, which %s does not read",
                                         own->key, text_quote(arena, own->value), annotation->key,
                                         annotations->controller->name),
                         annotation->fix);
    }
}

struct annotations *annotations_parse(struct arena *arena, const struct catalogue *catalogue,
                                      const struct controller *controller,
                                      const struct service *service, struct lost_annotations lost)
{
    struct reader reader = {arena, catalogue, ARENA_NEW(arena, struct annotations)};
    reader.annotations->service = service;
    reader.annotations->controller = controller;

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
        if (!one->templated)
            read_entry(&reader, &(struct entry){{one->key, one->value}, ELSEWHERE, one->key, one});
    }
    add_own_private_key(arena, reader.annotations);
    return reader.annotations;
}
