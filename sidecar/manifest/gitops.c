#include "manifest/gitops.h"

#include "lbdrift/memory.h"
#include "manifest/helm_set.h"

enum { MAX_SOURCES = 64, MAX_PARAMETERS = 2000, MAX_SEARCHED = 4000000 };

struct reader {
    struct arena *arena, *scratch;
    struct scan_options scan;
    struct gitops_source *source;
};

enum gitops_kind gitops_kind_of(const cJSON *object)
{
    static const struct {
        const char *group, *kind;
    } kinds[] = {
        [GITOPS_APPLICATION] = {"argoproj.io/", "Application"},
        [GITOPS_APPLICATION_SET] = {"argoproj.io/", "ApplicationSet"},
        [GITOPS_HELM_RELEASE] = {"helm.toolkit.fluxcd.io/", "HelmRelease"},
        [GITOPS_KUSTOMIZATION] = {"kustomize.toolkit.fluxcd.io/", "Kustomization"},
    };
    for (size_t i = GITOPS_APPLICATION; i < COUNT_OF(kinds); i++)
        if (text_starts(json_string(object, "apiVersion"), kinds[i].group) &&
            text_is(json_string(object, "kind"), kinds[i].kind))
            return (enum gitops_kind)i;
    return GITOPS_NONE;
}

static struct reader start_source(struct arena *arena, struct gitops_sources *sources,
                                  const char *path, const struct scan_options *scan)
{
    struct gitops_source *source = LIST_PUSH(arena, sources);
    source->path = arena_strdup(arena, path);
    return (struct reader){
        arena,
        arena_new(),
        {scan->catalogue, .source_ranges = scan->source_ranges, .unknown_keys = scan->unknown_keys},
        source};
}

static const char *field_path(const struct reader *reader, const char *field)
{
    return arena_printf(reader->arena, "%s.%s", reader->source->path, field);
}

static const char *keep_text(const struct reader *reader, const cJSON *node, const char *path)
{
    return arena_strdup(reader->arena, text_first(json_string(node, path), NULL));
}

static const char *last_segment(const struct reader *reader, const char *path)
{
    struct strings segments = text_split(reader->scratch, path, "/");
    return segments.count ? arena_strdup(reader->arena, segments.items[segments.count - 1]) : NULL;
}

/* Returns a map that may be changed, and that lives as long as the scratch arena. */
static cJSON *copy_values(const struct reader *reader, const cJSON *node)
{
    const cJSON *map =
        cJSON_IsString(node) ? json_first(blocks_parse_documents(reader->scratch, node)) : node;
    cJSON *copy = cJSON_IsObject(map) ? cJSON_Duplicate(map, true) : cJSON_CreateObject();
    json_delete_with(reader->scratch, copy);
    return copy;
}

/* `parameters` has the field of each parameter by its path, the last one first. */
static void scan_values(const struct reader *reader, struct block_set *set, const cJSON *values,
                        const char *field, struct pairs parameters)
{
    struct scan_options scan = reader->scan;
    scan.without_chart = true;
    blocks_scan(reader->arena, set, values, &scan);
    for (unsigned b = 0; b < set->blocks.count; b++) {
        struct block *block = &set->blocks.items[b];
        for (unsigned e = 0; e < block->entries.count; e++) {
            struct block_entry *entry = &block->entries.items[e];
            const char *path = block->is_source_ranges
                                   ? block->path
                                   : arena_printf(reader->scratch, "%s%s%s", block->path,
                                                  *block->path ? "." : "", entry->key);
            const char *parameter = pairs_get(parameters, path);
            if (!parameter && block->is_source_ranges)
                parameter = pairs_get(parameters, arena_printf(reader->scratch, "%s[0]", path));
            entry->field = parameter ? arena_strdup(reader->arena, parameter) : field;
            entry->from_parameter = parameter;
            entry->templated |= parameter && text_has(entry->value, "$");
        }
    }
}

static size_t widest(const cJSON *node)
{
    size_t own = 0, most = 0;
    for (const cJSON *child = node->child; child; child = child->next, own++) {
        size_t below = widest(child);
        most = below > most ? below : most;
    }
    return own > most ? own : most;
}

/* Each override searches the maps on its path. If that is too much work the values are emptied, as
 * any override might have taken a key back. */
static bool can_override(cJSON *values, const cJSON *list)
{
    size_t count = (size_t)cJSON_GetArraySize(list);
    if (!count || (count <= MAX_PARAMETERS && count * widest(values) <= MAX_SEARCHED))
        return true;
    cJSON_Delete(values->child);
    values->child = NULL;
    return false;
}

/* Takes out the values at these paths, which something out of sight overrides. */
static void hide_paths(const struct reader *reader, cJSON *values, const cJSON *list,
                       const char *key)
{
    if (!can_override(values, list))
        return;
    JSON_EACH (item, list) {
        reader->source->hides_values = true;
        if (!text_empty(json_string(item, key)))
            helm_set(reader->scratch, values, json_string(item, key), NULL, false);
    }
}

static struct pairs set_parameters(const struct reader *reader, cJSON *values, const cJSON *list)
{
    struct pairs fields = {0};
    if (!can_override(values, list))
        return fields;
    int index = 0;
    JSON_EACH (parameter, list) {
        const char *name = json_string(parameter, "name");
        if (!text_empty(name))
            pairs_add(reader->scratch, &fields,
                      helm_set(reader->scratch, values, name, json_get(parameter, "value"),
                               json_bool(parameter, "forceString", false)),
                      arena_printf(reader->scratch, "%s.helm.parameters[%d]", reader->source->path,
                                   index));
        index++;
    }
    struct pairs last_first = {0};
    while (fields.count)
        *LIST_PUSH(reader->scratch, &last_first) = fields.items[--fields.count];
    return last_first;
}

static void scan_argocd_helm(const struct reader *reader, const cJSON *helm)
{
    struct gitops_source *source = reader->source;
    const cJSON *object = json_get(helm, "valuesObject"), *text = json_get(helm, "values");
    bool uses_text = !cJSON_IsObject(object) && text;
    source->release = keep_text(reader, helm, "releaseName");
    source->values_field = field_path(reader, uses_text ? "helm.values" : "helm.valuesObject");
    source->hides_values = source->git_path || json_first(json_get(helm, "valueFiles"));

    cJSON *values = copy_values(reader, uses_text ? text : object);
    struct pairs parameters = set_parameters(reader, values, json_get(helm, "parameters"));
    hide_paths(reader, values, json_get(helm, "fileParameters"), "name");
    scan_values(reader, &source->values, values, source->values_field, parameters);
    if (!uses_text && text)
        scan_values(reader, &source->voided, copy_values(reader, text),
                    field_path(reader, "helm.values"), (struct pairs){0});
}

static void scan_common(const struct reader *reader, const cJSON *holder, const char *field)
{
    struct scan_options scan = reader->scan;
    scan.path = arena_printf(reader->scratch, "%s.%s", reader->source->path, field);
    blocks_scan_annotations(reader->arena, &reader->source->common, json_at(holder, field), &scan);
}

static void scan_patches(const struct reader *reader, const cJSON *holder, const char *holder_path,
                         const char *field)
{
    struct scan_options scan = reader->scan;
    scan.path = arena_printf(reader->scratch, "%s.%s", holder_path, field);
    patches_scan(reader->arena, &reader->source->patches, json_at(holder, field), &scan);
}

static void scan_argocd_source(struct arena *arena, struct gitops_sources *sources,
                               const cJSON *node, const char *path, const struct scan_options *scan)
{
    bool only_lends_files = json_get(node, "ref") && text_empty(json_string(node, "path")) &&
                            text_empty(json_string(node, "chart"));
    if (!cJSON_IsObject(node) || only_lends_files || sources->count == MAX_SOURCES)
        return;
    struct reader reader = start_source(arena, sources, path, scan);
    struct gitops_source *source = reader.source;
    source->chart = last_segment(&reader, json_string(node, "chart"));
    if (!source->chart && text_starts(json_string(node, "repoURL"), "oci://") &&
        text_is(json_string(node, "path"), "."))
        source->chart = last_segment(&reader, json_string(node, "repoURL"));
    bool is_chart = source->chart || json_get(node, "helm");
    if (!source->chart) {
        source->git_path = keep_text(&reader, node, "path");
        source->chart = last_segment(&reader, source->git_path);
    }
    /* What a plugin makes of these fields is unknown. */
    if (!json_get(node, "plugin")) {
        if (is_chart)
            scan_argocd_helm(&reader, json_get(node, "helm"));
        scan_patches(&reader, node, path, "kustomize.patches");
        scan_common(&reader, node, "kustomize.commonAnnotations");
    }
    arena_free(reader.scratch);
}

struct gitops_sources gitops_scan_argocd(struct arena *arena, const cJSON *holder, const char *path,
                                         const struct scan_options *scan)
{
    struct gitops_sources sources = {0};
    if (json_get(holder, "sourceHydrator"))
        return sources;
    struct arena *scratch = arena_new();
    int index = 0;
    JSON_EACH (node, json_get(holder, "sources"))
        scan_argocd_source(arena, &sources, node,
                           arena_printf(scratch, "%s.sources[%d]", path, index++), scan);
    if (index == 0)
        scan_argocd_source(arena, &sources, json_get(holder, "source"),
                           arena_printf(scratch, "%s.source", path), scan);
    arena_free(scratch);
    return sources;
}

static void scan_helm_release(const struct reader *reader, const cJSON *spec)
{
    struct gitops_source *source = reader->source;
    const cJSON *chart = json_at(spec, "chart.spec");
    const char *repository = json_string(chart, "sourceRef.kind");
    source->chart = last_segment(reader, json_string(chart, "chart"));
    source->release = keep_text(reader, spec, "releaseName");
    source->values_field = "spec.values";
    source->hides_values = text_is(repository, "GitRepository") || text_is(repository, "Bucket") ||
                           json_first(json_get(chart, "valuesFiles")) ||
                           json_get(chart, "valuesFile") ||
                           json_bool(spec, "upgrade.preserveValues", false);

    cJSON *values = copy_values(reader, json_get(spec, "values"));
    hide_paths(reader, values, json_get(spec, "valuesFrom"), "targetPath");
    scan_values(reader, &source->values, values, source->values_field, (struct pairs){0});

    int index = 0;
    JSON_EACH (renderer, json_get(spec, "postRenderers")) {
        const char *path = arena_printf(reader->scratch, "spec.postRenderers[%d]", index++);
        scan_patches(reader, renderer, path, "kustomize.patches");
        /* The beta versions of the API have these too. */
        scan_patches(reader, renderer, path, "kustomize.patchesStrategicMerge");
        scan_patches(reader, renderer, path, "kustomize.patchesJson6902");
    }
}

struct gitops_sources gitops_scan(struct arena *arena, const cJSON *object,
                                  const struct scan_options *scan)
{
    enum gitops_kind kind = gitops_kind_of(object);
    const char *path = kind == GITOPS_APPLICATION_SET ? "spec.template.spec" : "spec";
    const cJSON *spec = json_at(object, path);
    if (kind == GITOPS_APPLICATION || kind == GITOPS_APPLICATION_SET)
        return gitops_scan_argocd(arena, spec, path, scan);

    struct gitops_sources sources = {0};
    if (kind == GITOPS_NONE)
        return sources;
    struct reader reader = start_source(arena, &sources, path, scan);
    if (kind == GITOPS_HELM_RELEASE) {
        scan_helm_release(&reader, spec);
    } else {
        reader.source->git_path = keep_text(&reader, spec, "path");
        scan_patches(&reader, spec, path, "patches");
    }
    scan_common(&reader, spec, "commonMetadata.annotations");
    arena_free(reader.scratch);
    return sources;
}
