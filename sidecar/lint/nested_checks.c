#include "lint/nested_checks.h"

#include "lbdrift/yaml.h"
#include "lint/entry_checks.h"
#include "lint/evaluation.h"
#include "manifest/gitops.h"
#include "manifest/helm_set.h"
#include "manifest/watched_keys.h"

enum origin {
    FROM_VALUES,
    FROM_ANY_FILE, /* it may be values, or a file that only mentions annotations */
    FROM_PATCH,
    FROM_STRING_MAP, /* a field whose CRD takes only strings */
};

static struct scan_options scan_for(const struct lint_context *context, const char *path)
{
    const struct provider *provider = context->store->options.provider;
    return (struct scan_options){provider ? provider->catalogue : NULL, path, .unknown_keys = true};
}

static const char *place_of(struct arena *arena, const struct block *block,
                            const struct block_entry *entry)
{
    if (!entry->field || text_is(entry->field, block->path))
        return block->path;
    if (entry->from_parameter || !*block->path)
        return entry->field;
    return arena_printf(arena, "%s, at %s", entry->field, block->path);
}

static void check_blocks(const struct lint_context *outer, const struct block_set *set,
                         enum origin origin)
{
    struct arena *arena = outer->scratch;
    for (unsigned b = 0; b < set->blocks.count; b++) {
        const struct block *block = &set->blocks.items[b];
        if (block->is_source_ranges ||
            (origin == FROM_ANY_FILE && *block->path && !block->under_service &&
             !text_has_nocase(block->path, "annotat")))
            continue;
        const struct lint_context inner = enter_block(outer, block), *context = &inner;
        for (unsigned e = 0; e < block->entries.count; e++) {
            struct block_entry entry = block->entries.items[e];
            const char *place = place_of(arena, block, &entry);
            /* A patch that names no single Service still reaches some. */
            entry.inapplicable = entry.inapplicable && origin != FROM_PATCH;
            if (entry.unquoted && (entry.from_parameter || origin == FROM_STRING_MAP))
                report_not_a_string(context, &entry, place);
            check_entry(context, &entry, place);
        }
    }
}

static void check_voided(const struct lint_context *context, const struct gitops_source *source)
{
    for (unsigned b = 0; b < source->voided.blocks.count; b++) {
        const struct block *block = &source->voided.blocks.items[b];
        for (unsigned e = 0; e < block->entries.count; e++) {
            const struct block_entry *entry = &block->entries.items[e];
            enum key_kind kind =
                watched_key_classify(context->scratch, scan_for(context, NULL).catalogue,
                                     entry->key, entry->value)
                    .kind;
            if (entry->inapplicable || is_placeholder(entry->key) ||
                (kind == KEY_DNS && !block->under_service) || kind == KEY_OTHER_CLOUD ||
                blocks_find_entry(&source->values, block->path, entry->key))
                continue;
            report_lost_entry(
                context, place_of(context->scratch, block, entry), entry,
                "Argo CD drops all of values when there is a valuesObject beside it",
                arena_printf(context->scratch, "move it to %s", source->values_field));
        }
    }
}

/* Helm makes a boolean of a parameter such as "True", unless it has forceString. */
static void read_as_helm_does(cJSON *node)
{
    for (cJSON *child = node->child; child; child = child->next)
        read_as_helm_does(child);
    cJSON *value = cJSON_GetObjectItemCaseSensitive(node, "value");
    const char *text = cJSON_GetStringValue(value);
    if (json_string(node, "name") && !json_bool(node, "forceString", false) &&
        (text_is_nocase(text, "true") || text_is_nocase(text, "false")))
        cJSON_SetValuestring(value, text_is_nocase(text, "true") ? "true" : "false");
}

/* check_blocks() reports the watched keys. Another's value may be a secret, so it is not shown. */
static void check_is_string(const struct lint_context *context, const char *name,
                            const cJSON *value)
{
    if (!name || (!cJSON_IsBool(value) && !cJSON_IsNumber(value)) || key_has_cloud_prefix(name) ||
        watched_key_in_text(NULL, name))
        return;
    struct block_entry entry = {name, cJSON_IsBool(value) ? "a boolean" : "a number",
                                yaml_line(value)};
    report_entry(context, CHECK_ANNOTATION_INVALID, &entry, "a string",
                 arena_printf(context->scratch,
                              "the value of %s is %s, so Kubernetes refuses the %s", name,
                              entry.value, context->object->kind),
                 fix_edit_source(context->scratch, "quote it"));
}

static void check_other_strings(const struct lint_context *context, const cJSON *source)
{
    JSON_EACH (item, json_at(source, "helm.parameters"))
        check_is_string(context, json_string(item, "name"), json_get(item, "value"));
    JSON_EACH (item, json_at(source, "kustomize.commonAnnotations"))
        check_is_string(context, item->string, item);
    JSON_EACH (item, json_at(source, "commonMetadata.annotations"))
        check_is_string(context, item->string, item);
}

static void check_gitops(const struct lint_context *context, const cJSON *json)
{
    cJSON *copy = cJSON_Duplicate(json, true);
    json_delete_with(context->scratch, copy);
    read_as_helm_does(copy);
    struct scan_options scan = scan_for(context, NULL);
    scan.source_ranges = true;
    struct gitops_sources sources = gitops_scan(context->scratch, copy, &scan);
    unsigned entries = 0;
    for (unsigned i = 0; i < sources.count; i++) {
        const struct gitops_source *source = &sources.items[i];
        check_blocks(context, &source->values, FROM_VALUES);
        check_blocks(context, &source->patches.added, FROM_PATCH);
        check_blocks(context, &source->common, FROM_STRING_MAP);
        check_voided(context, source);
        entries += source->values.entry_count + source->patches.added.entry_count +
                   source->common.entry_count;
    }

    /* One such value keeps the whole object, and so its annotations, from the cluster. */
    if (!entries)
        return;
    const cJSON *spec = json_at(
        json, gitops_kind_of(json) == GITOPS_APPLICATION_SET ? "spec.template.spec" : "spec");
    check_other_strings(context, spec);
    check_other_strings(context, json_get(spec, "source"));
    JSON_EACH (source, json_get(spec, "sources"))
        check_other_strings(context, source);
}

static void merge_values(struct arena *arena, cJSON *values, const cJSON *node)
{
    helm_values_merge(values, cJSON_IsString(node) ? json_first(blocks_parse_documents(arena, node))
                                                   : node);
}

/* k3s has `set` as a map, and Crossplane as a list of names and values. */
static void check_release(const struct lint_context *context, const cJSON *spec)
{
    struct arena *arena = context->scratch;
    cJSON *values = cJSON_CreateObject();
    json_delete_with(arena, values);
    merge_values(arena, values, json_get(spec, "valuesContent"));
    merge_values(arena, values, json_get(spec, "values"));
    unsigned count = 0;
    JSON_EACH (item, json_get(spec, "set")) {
        const char *name = item->string ? item->string : json_string(item, "name");
        if (name && count++ < BLOCKS_MAX_ENTRIES)
            helm_set(arena, values, name, item->string ? item : json_get(item, "value"), false);
    }
    struct block_set set = {0};
    struct scan_options scan = scan_for(context, NULL);
    blocks_scan(arena, &set, values, &scan);
    check_blocks(context, &set, FROM_VALUES);
}

static unsigned check_patches(const struct lint_context *context, const cJSON *list,
                              const char *path)
{
    struct patches patches = {0};
    struct scan_options scan = scan_for(context, path);
    patches_scan(context->scratch, &patches, list, &scan);
    check_blocks(context, &patches.added, FROM_PATCH);
    return patches.added.entry_count;
}

/* Values, or a kustomization, whose `kind` is optional. */
static unsigned check_map(const struct lint_context *context, const cJSON *root,
                          bool is_kustomization)
{
    cJSON *rest = cJSON_CreateObject();
    json_delete_with(context->scratch, rest);
    unsigned count = 0;
    JSON_EACH (member, root) {
        if (is_kustomization &&
            (text_is(member->string, "patches") || text_is(member->string, "patchesJson6902")))
            count += check_patches(context, member, member->string);
        else
            cJSON_AddItemReferenceToObject(rest, member->string, (cJSON *)member);
    }
    struct block_set set = {0};
    struct scan_options scan = scan_for(context, NULL);
    blocks_scan(context->scratch, &set, rest, &scan);
    check_blocks(context, &set, FROM_ANY_FILE);
    return count + set.entry_count;
}

bool nested_checks_object(const struct lint_context *context, const cJSON *json)
{
    const char *version = json_string(json, "apiVersion"), *kind = context->object->kind;
    if (gitops_kind_of(json) != GITOPS_NONE)
        check_gitops(context, json);
    else if (text_starts(version, "helm.cattle.io/"))
        check_release(context, json_get(json, "spec"));
    else if (text_starts(version, "helm.") && text_has(version, ".crossplane.io/") &&
             text_is(kind, "Release"))
        check_release(context, json_at(json, "spec.forProvider"));
    else if (text_starts(version, "kustomize.config.k8s.io/"))
        check_map(context, json, true);
    else
        return false;
    return true;
}

bool nested_checks_document(const struct lint_context *context, const cJSON *root)
{
    if (cJSON_IsObject(root))
        return check_map(context, root, text_has(context->object->file, "kustomization."));
    /* A list may be a JSON patch. */
    cJSON *list = cJSON_CreateArray();
    json_delete_with(context->scratch, list);
    cJSON_AddItemReferenceToArray(list, (cJSON *)root);
    return check_patches(context, list, "patch");
}
