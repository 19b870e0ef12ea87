/* The Services in --manifests, as Kubernetes manifests or as Terraform resources. */
#include "intent/collector.h"
#include "intent/manifest_store.h"
#include "intent/state.h"
#include "lbdrift/yaml.h"
#include "manifest/objects.h"
#include "manifest/terraform.h"

extern const struct intent_source manifests_source;

struct removal {
    const char *cause;
    const char *apply; /* NULL if applying would change nothing */
};

static const struct removal file_advice = {
    "the manifest has not been applied, or something removed the annotation afterwards",
    "apply the manifest"};
static const struct removal terraform_manifest_advice = {
    "the annotation was removed or never applied, and terraform plan does not notice one "
    "that is gone from a kubernetes_manifest",
    NULL};
static const struct removal terraform_service_advice = {
    "the annotation was removed or never applied (the kubernetes provider "
    "refused kubernetes.io keys up to version 1.6)",
    "run terraform apply"};

/* The advice was chosen when the manifest was loaded. */
static struct diagnosis advise(struct arena *arena, const struct attribution *lost,
                               const void *user)
{
    const struct removal *removal = user;
    const char *non_string = lost->block->non_string_key;
    struct fix fix = removal->apply
                         ? fix_apply(arena, removal->apply)
                         : fix_set_annotation(arena, arena_strdup(arena, lost->watched.key),
                                              arena_strdup(arena, lost->entry->value));
    if (non_string)
        fix = fix_then(arena,
                       fix_edit_source(arena, "make the value of %s a string, in quotation marks",
                                       text_quote(arena, non_string)),
                       fix);
    return diagnose_removal(arena, removal->cause, fix);
}

static const struct wording wording = {location_by_path, advise};

static void scan_ranges(struct arena *arena, struct block_set *set, const cJSON *list,
                        const char *service)
{
    blocks_scan_ranges(
        arena, set, list,
        &(struct scan_options){.path = "spec." SOURCE_RANGES_FIELD, .service = service});
}

/* The scans have no catalogue and so keep the keys of every cloud, because the cloud may not be
 * known yet. */
static void load_object(struct manifests *manifests, const char *file, const cJSON *object,
                        const char *kind)
{
    if (!object_is_service(object, kind))
        return;
    struct arena *arena = manifests_arena(manifests), *scratch = arena_new();
    struct scan_options scan = {.path = "metadata.annotations",
                                .service = object_text(scratch, object, "name")};
    const cJSON *annotations = json_at(object, scan.path);
    struct stored_manifest manifest = {.user = &file_advice};
    const cJSON *ranges = json_at(object, "spec." SOURCE_RANGES_FIELD);
    if (scan.service)
        blocks_scan(arena, &manifest.set, annotations, &scan);
    int line = yaml_line(manifest.set.blocks.count ? annotations : ranges);
    if (scan.service)
        scan_ranges(arena, &manifest.set, ranges, scan.service);
    if (manifest.set.blocks.count) {
        manifest.set.name = arena_printf(arena, "%s:%d", file, line);
        manifests_store(manifests, &manifests_source, object_text(scratch, object, "namespace"),
                        scan.service, manifest);
    }
    arena_free(scratch);
}

static void load_terraform(struct manifests *manifests, const char *file,
                           const struct terraform_resource *resource)
{
    if (resource->type != TERRAFORM_SERVICE && resource->type != TERRAFORM_MANIFEST)
        return;
    struct arena *arena = manifests_arena(manifests);
    struct stored_manifest manifest = {.user = resource->type == TERRAFORM_MANIFEST
                                                   ? &terraform_manifest_advice
                                                   : &terraform_service_advice};
    blocks_scan(arena, &manifest.set, resource->content,
                &(struct scan_options){.path = resource->path, .service = resource->name});
    scan_ranges(arena, &manifest.set, resource->source_ranges, resource->name);
    if (manifest.set.blocks.count == 0)
        return;
    manifest.set.name = arena_printf(arena, "%s in %s", resource->address, file);
    manifests_store(manifests, &manifests_source, resource->namespace, resource->name, manifest);
}

static void collect_in_namespace(const struct intent *intent, struct collector *collector,
                                 const char *namespace)
{
    const char *key = namespaced_name(collector->arena, namespace, collector->service->name);
    for (const struct stored_manifest *manifest =
             manifests_find(intent->options.manifests, &manifests_source, key);
         manifest; manifest = manifest->next)
        collector_add_manifest(collector,
                               (struct origin){&manifest->set, &wording, manifest->user});
}

static void collect(struct intent *intent, struct collector *collector)
{
    const char *namespace = collector->service->namespace;
    collect_in_namespace(intent, collector, namespace);
    if (text_is(namespace, intent->options.default_namespace))
        collect_in_namespace(intent, collector, NULL);
}

const struct intent_source manifests_source = {
    .load_object = load_object,
    .load_terraform = load_terraform,
    .collect = collect,
    .is_service_manifest = true,
};
