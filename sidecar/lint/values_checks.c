#include "lint/values_checks.h"

#include <ctype.h>
#include <string.h>

#include "drift/advice.h"
#include "intent/attribution.h"
#include "kube/service_record.h"
#include "lbdrift/yaml.h"
#include "lint/controller_checks.h"
#include "lint/entry_checks.h"
#include "manifest/objects.h"

/* The Service comes first, so that an attribution's pointer to it leads to the object. */
struct rendered {
    struct service service;
    const struct lint_object *object;
};

struct cloud_view {
    const struct provider *provider;
    struct services services; /* each a struct rendered */
};

struct values_checks {
    struct lint_store *store;
    struct block_set set;
    struct cloud_views LIST_OF(struct cloud_view) clouds;
    struct map reported; /* by the addresses of the entry and the object, or of the entry alone */
};

/* Declares `block` and `entry`, and walks all entries of a set. */
#define EACH_ENTRY(block, entry, set)                                                              \
    for (unsigned b_ = 0; b_ < (set)->blocks.count; b_++)                                          \
        for (struct block *block = &(set)->blocks.items[b_]; block; (block) = NULL)                \
            for (struct block_entry *entry = (block)->entries.items;                               \
                 (entry) < (block)->entries.items + (block)->entries.count; (entry)++)

/* Each cloud costs a copy of every Service, so one that could lose nothing is left out. */
static bool concerns(const struct block_set *set, const struct provider *provider)
{
    struct arena *arena = arena_new();
    bool found = false;
    EACH_ENTRY (block, entry, set) {
        enum key_kind kind =
            watched_key_classify(arena, provider->catalogue, entry->key, entry->value).kind;
        found = found || block->is_source_ranges || kind == KEY_CLOUD || kind == KEY_DNS;
    }
    arena_free(arena);
    return found;
}

struct values_checks *values_checks_new(struct lint_store *store)
{
    const struct lint_options *options = &store->options;
    struct values_checks *checks = ARENA_NEW(store->arena, struct values_checks);
    checks->store = store;
    map_free_with(store->arena, &checks->reported);
    blocks_scan(store->arena, &checks->set, options->values->merged,
                &(struct scan_options){options->provider ? options->provider->catalogue : NULL,
                                       .source_ranges = true, .unknown_keys = true,
                                       .without_chart = true});
    EACH_ENTRY (block, entry, &checks->set) {
        entry->inapplicable |= is_placeholder(entry->key);
        if (block->is_source_ranges)
            entry->line = yaml_line(json_at(options->values->merged, block->path));
    }
    EACH_PROVIDER (provider, options)
        if (options->provider || concerns(&checks->set, provider))
            *LIST_PUSH(store->arena, &checks->clouds) = (struct cloud_view){provider};
    return checks;
}

/* Whether a text has the key itself, and not only a longer one that starts with it. */
static bool has_whole_key(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        char next = at[strlen(key)];
        if (!isalnum((unsigned char)next) && next != '-' && next != '_')
            return true;
    }
    return false;
}

/* An entry that went to a custom resource, a ConfigMap or an Ingress was meant for that. But an
 * Ingress makes nothing of a cloud's key for a Service. */
static bool went_to(const struct lint_context *context, const char *text, const struct block *block,
                    const struct block_entry *entry)
{
    struct arena *arena = context->scratch;
    if (block->is_source_ranges)
        return text_has(text, SOURCE_RANGES_FIELD) &&
               text_has(text, arena_strndup(arena, entry->value, strcspn(entry->value, ",")));
    if (text_is(context->object->kind, "Ingress") && block->under_service &&
        !text_has_nocase(block->path, "ingress.") &&
        watched_key_classify(arena, NULL, entry->key, entry->value).kind == KEY_CLOUD)
        return false;
    return has_whole_key(text, entry->key);
}

void values_checks_add(struct values_checks *checks, const struct lint_context *context,
                       const cJSON *json)
{
    struct arena *arena = checks->store->arena;
    const char *kind = context->object->kind;
    if (!object_is_service(json, kind)) {
        /* A CRD only describes keys and fields. */
        if (kind_is_workload(kind) || text_is(kind, "CustomResourceDefinition"))
            return;
        const char *text = json_print(context->scratch, json);
        EACH_ENTRY (block, entry, &checks->set)
            entry->inapplicable |= went_to(context, text, block, entry);
        return;
    }
    for (unsigned i = 0; i < checks->clouds.count; i++) {
        struct cloud_view *cloud = &checks->clouds.items[i];
        const struct service *service = lint_parse_service(context, json, cloud->provider);
        if (!service)
            return;
        struct rendered *rendered = ARENA_NEW(arena, struct rendered);
        *rendered = (struct rendered){*service_copy(arena, service), context->object};
        *LIST_PUSH(arena, &cloud->services) = &rendered->service;
    }
}

static const char *address_key(struct arena *arena, const struct block_entry *entry,
                               const struct lint_object *object)
{
    return arena_printf(arena, "%p %p", (const void *)entry, (const void *)object);
}

static void move_to_values_file(const struct values_checks *checks, struct lint_finding *item,
                                const struct block_entry *entry)
{
    item->line = entry->line;
    item->file = helm_values_locate(checks->store->options.values, &item->line);
    item->line = item->line > 0 ? item->line : 1;
}

/* The chart's defaults are out of sight, and may switch a block off. A release named nginx-internal
 * must then not lend its Services the word of a block for an internal one. */
static struct siblings siblings_of(struct arena *arena, struct services services)
{
    struct siblings siblings = {.known = services};
    for (unsigned i = 0; i < services.count && !siblings.chart.release; i++) {
        struct pairs labels = services.items[i]->labels;
        if (service_chart(arena, services.items[i]))
            siblings.chart.release = text_first(pairs_get(labels, "app.kubernetes.io/instance"),
                                                pairs_get(labels, "release"));
    }
    return siblings;
}

/* external-dns also reads other objects, so its keys count only where they are for a Service. */
static bool counts(const struct values_checks *checks, struct attributions all,
                   const struct attribution *lost)
{
    if (lost->watched.kind == KEY_OTHER_CLOUD)
        return checks->store->options.provider;
    bool is_for_service = lost->watched.kind == KEY_CLOUD || lost->block->under_service;
    for (unsigned i = 0; i < all.count && !is_for_service; i++)
        is_for_service =
            all.items[i].block == lost->block && all.items[i].watched.kind == KEY_CLOUD;
    return is_for_service;
}

static struct lost_annotation describe_loss(struct arena *arena, const struct attribution *lost)
{
    const struct block *block = lost->block;
    const char *place = *block->path ? block->path : "the top of the values";
    const char *what = block->is_source_ranges ? SOURCE_RANGES_FIELD : lost->entry->key;
    return (struct lost_annotation){
        lost->entry->key, entry_as_rendered(arena, lost->entry).value, place,
        arena_printf(arena, "%s is in %s, and the chart did not render it onto this Service", what,
                     place),
        fix_edit_source(arena,
                        "move %s to the value that the chart passes on to this Service; `helm show "
                        "values` lists them",
                        what)};
}

static void report_loss(struct values_checks *checks, const struct lint_context *context,
                        const struct provider *provider, const struct attribution *lost)
{
    struct arena *arena = context->scratch;
    const struct lint_options *options = &checks->store->options;
    struct lost_annotation annotation = describe_loss(arena, lost);
    struct subject subject = {provider, lost->service, {&annotation, 1, 1}};
    bool is_certain = false;
    const struct controller *controller = likely_controller(options, &subject, &is_certain);
    if (!controller)
        return;
    struct evaluation evaluation = evaluate(arena, &subject, controller);
    bool is_exposing =
        evaluation.is_exposed && text_is(evaluation.request->written_key, annotation.key);
    if (lost->watched.kind == KEY_OTHER_CLOUD && !is_exposing)
        return;

    struct fix fix = fix_for_key(arena, &evaluation, annotation.key, annotation.fix);
    struct finding finding = {.check = CHECK_ANNOTATION_LOST,
                              .severity = severity_of_key(&evaluation, annotation.key),
                              .expected = arena_printf(arena, "%s: %s", annotation.key,
                                                       text_quote(arena, annotation.value)),
                              .actual = "no such annotation on the Service",
                              .cause = annotation.cause,
                              .advice = advice_for(arena, fix, NULL),
                              .source = annotation.key};
    move_to_values_file(checks, lint_add_finding(context, 0, finding), lost->entry);
    struct policy policy = lint_policy(context);
    if (is_exposing && is_certain && options->provider &&
        !policy_ignores_key(&policy, annotation.key))
        move_to_values_file(checks,
                            lint_add_finding(context, 0, exposure_finding(arena, &evaluation)),
                            lost->entry);
    struct arena *kept = checks->store->arena;
    map_put(&checks->reported, address_key(kept, lost->entry, context->object), checks);
    map_put(&checks->reported, address_key(kept, lost->entry, NULL), checks);
}

static void find_losses(struct values_checks *checks, const struct cloud_view *cloud)
{
    struct arena *arena = arena_new();
    struct siblings siblings = siblings_of(arena, cloud->services);
    struct attributions all =
        attribution_run(arena, cloud->provider, &checks->set, &siblings, false);
    for (unsigned i = 0; i < all.count; i++) {
        const struct attribution *lost = &all.items[i];
        struct lint_context context = {
            checks->store, ((const struct rendered *)lost->service)->object, arena_new()};
        if (lost->result == ATTRIBUTION_LOST && counts(checks, all, lost) &&
            !map_get(&checks->reported, address_key(context.scratch, lost->entry, context.object)))
            report_loss(checks, &context, cloud->provider, lost);
        arena_free(context.scratch);
    }
    arena_free(arena);
}

/* An entry that reached a Service is judged there. */
static void check_unrendered(struct values_checks *checks, const struct block *block,
                             const struct block_entry *entry)
{
    struct lint_store *store = checks->store;
    if (block->is_source_ranges || entry->inapplicable || map_get(&store->service_keys, entry->key))
        return;
    struct block_entry located = *entry;
    const char *file = helm_values_locate(store->options.values, &located.line);
    struct lint_object *object = ARENA_NEW(store->arena, struct lint_object);
    *object = (struct lint_object){file,
                                   NULL,
                                   LINT_VALUES_KIND,
                                   NULL,
                                   text_starts(file, "./") ? file + 2 : file,
                                   .line = located.line};
    struct lint_context context = {store, object, arena_new()};
    const struct provider *provider = store->options.provider;
    if (!check_entry(&context, &located, block->path) &&
        !map_get(&checks->reported, address_key(context.scratch, entry, NULL)) &&
        watched_key_classify(context.scratch, provider ? provider->catalogue : NULL, entry->key,
                             entry->value)
                .kind == KEY_CLOUD)
        lint_add_hint(&context, 0,
                      arena_printf(context.scratch,
                                   "%s in %s is on no rendered Service; that is right only if it "
                                   "is for a part of the chart that is off",
                                   entry->key,
                                   *block->path ? block->path : "the top of the values"));
    arena_free(context.scratch);
}

void values_checks_finish(struct values_checks *checks)
{
    for (unsigned i = 0; i < checks->clouds.count; i++)
        find_losses(checks, &checks->clouds.items[i]);
    EACH_ENTRY (block, entry, &checks->set)
        check_unrendered(checks, block, entry);
}
