#include "manifest/gitops_object.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "manifest/watched_keys.h"

enum { MAX_POSSIBLE_OWNERS = 256, MAX_IGNORE_RULES = 256, MAX_RULE_LENGTH = 1024 };

struct reader {
    struct arena *arena, *scratch;
    struct scan_options scan;
    struct gitops_object *object;
    const cJSON *spec, *status;
};

static const char *keep_text(const struct reader *reader, const cJSON *node, const char *path)
{
    return arena_strdup(reader->arena, text_first(json_string(node, path), NULL));
}

/* Whether annotations in a chart's values may be meant for an object of this kind. */
static bool takes_annotations(const char *group, const char *kind)
{
    if (text_is(kind, "Ingress") || text_is(group, "gateway.networking.k8s.io"))
        return true;
    return text_has(group, ".") && !text_ends(group, ".k8s.io") &&
           !text_starts(group, "monitoring.") && !text_ends(group, "cert-manager.io");
}

static void add_listed(const struct reader *reader, const char *group, const char *kind,
                       struct gitops_member listed)
{
    struct arena *arena = reader->arena;
    struct gitops_object *object = reader->object;
    if (!kind || !listed.name)
        return;
    if (text_empty(group) && text_is(kind, "Service") && listed.namespace)
        *LIST_PUSH(arena, &object->services) = (struct gitops_member){
            arena_strdup(arena, listed.namespace), arena_strdup(arena, listed.name), listed.state};
    if (!takes_annotations(group, kind))
        return;
    object->has_other_targets = true;
    if (object->possible_owners.count < MAX_POSSIBLE_OWNERS)
        strings_add(arena, &object->possible_owners,
                    arena_printf(arena, "%s %s", kind,
                                 namespaced_name(reader->scratch, listed.namespace, listed.name)));
}

static bool matches_or_is_empty(const char *pattern, const char *text)
{
    return text_empty(pattern) || fnmatch(pattern, text, 0) == 0;
}

static void add_ignore_rule(const struct reader *reader, const char *field, const cJSON *target,
                            const char *path)
{
    struct ignore_rules *rules = &reader->object->ignore_rules;
    if (path && strlen(path) < MAX_RULE_LENGTH && rules->count < MAX_IGNORE_RULES &&
        (text_has(path, "metadata") || text_has(path, SOURCE_RANGES_FIELD) ||
         text_is(path, "/spec") || !*path))
        *LIST_PUSH(reader->arena, rules) = (struct ignore_rule){
            arena_strdup(reader->arena, field), keep_text(reader, target, "namespace"),
            keep_text(reader, target, "name"), json_pointer_unescape(reader->arena, path)};
}

static void add_ignore_rules(const struct reader *reader, const char *field, const cJSON *target,
                             const cJSON *paths)
{
    JSON_EACH (path, paths)
        add_ignore_rule(reader, field, target, cJSON_GetStringValue(path));
}

static bool declares_something(struct gitops_sources sources)
{
    for (unsigned i = 0; i < sources.count; i++)
        if (sources.items[i].values.blocks.count || sources.items[i].common.blocks.count ||
            sources.items[i].patches.added.blocks.count)
            return true;
    return false;
}

static const cJSON *find_condition(const cJSON *status, const char *type)
{
    JSON_EACH (condition, json_get(status, "conditions"))
        if (text_is(json_string(condition, "type"), type))
            return condition;
    return NULL;
}

/* Hooks and copies are listed without a status. */
static void read_argocd_resources(const struct reader *reader)
{
    reader->object->has_inventory = true;
    JSON_EACH (item, json_get(reader->status, "resources")) {
        const char *state = json_string(item, "status");
        if (text_empty(state) || json_bool(item, "requiresPruning", false))
            continue;
        reader->object->is_busy |= text_is(state, "Unknown");
        add_listed(reader, json_string(item, "group"), json_string(item, "kind"),
                   (struct gitops_member){json_string(item, "namespace"), json_string(item, "name"),
                                          text_is(state, "Synced")      ? SYNC_SYNCED
                                          : text_is(state, "OutOfSync") ? SYNC_OUT_OF_SYNC
                                                                        : SYNC_UNKNOWN});
    }
}

static void read_argocd_ignores(const struct reader *reader)
{
    int index = 0;
    JSON_EACH (item, json_get(reader->spec, "ignoreDifferences")) {
        const char *field = arena_printf(reader->scratch, "spec.ignoreDifferences[%d]", index++);
        if (!matches_or_is_empty(json_string(item, "group"), "") ||
            !matches_or_is_empty(json_string(item, "kind"), "Service"))
            continue;
        add_ignore_rules(reader, field, item, json_get(item, "jsonPointers"));
        add_ignore_rules(reader, field, item, json_get(item, "jqPathExpressions"));
        /* Another manager's fields may be any. */
        if (json_first(json_get(item, "managedFieldsManagers")))
            add_ignore_rule(reader, field, item, "");
    }
}

static void read_application(const struct reader *reader, const cJSON *metadata)
{
    static const char *const own_server[] = {"https://kubernetes.default.svc",
                                             "https://kubernetes.default.svc/", NULL};
    struct gitops_object *object = reader->object;
    const cJSON *spec = reader->spec, *status = reader->status, *last_sync = NULL;
    JSON_EACH (entry, json_get(status, "history"))
        last_sync = entry;
    JSON_EACH (owner, json_get(metadata, "ownerReferences"))
        if (text_is(json_string(owner, "kind"), "ApplicationSet"))
            object->parent = keep_text(reader, owner, "name");

    const char *phase = json_string(status, "operationState.phase");
    const char *server = json_string(spec, "destination.server");
    object->controller_namespace = keep_text(reader, status, "controllerNamespace");
    object->is_remote = text_empty(server)
                            ? !text_is(json_string(spec, "destination.name"), "in-cluster")
                            : !text_among(server, own_server);
    object->syncs_itself = cJSON_IsObject(json_at(spec, "syncPolicy.automated")) &&
                           json_bool(spec, "syncPolicy.automated.enabled", true);
    object->is_busy = text_is(phase, "Running") || text_is(phase, "Terminating");
    object->is_live =
        last_sync && !object->is_busy && !find_condition(status, "RepeatedResourceWarning");
    read_argocd_resources(reader);
    read_argocd_ignores(reader);
    if (!declares_something(object->sources))
        return;
    object->compared = gitops_scan_argocd(reader->arena, json_at(status, "sync.comparedTo"),
                                          "status.sync.comparedTo", &reader->scan);
    object->synced = gitops_scan_argocd(reader->arena, last_sync, "status.history", &reader->scan);
}

/* An id is NAMESPACE_NAME_GROUP_KIND. Of those, only a name can hold an underscore. */
static void read_flux_inventory(const struct reader *reader)
{
    const cJSON *inventory = json_get(reader->status, "inventory");
    reader->object->has_inventory =
        cJSON_IsObject(inventory) || reader->object->kind == GITOPS_KUSTOMIZATION;
    JSON_EACH (entry, json_get(inventory, "entries")) {
        char *id = arena_strdup(reader->scratch, text_first(json_string(entry, "id"), "_"));
        char *name = strchr(id, '_'), *kind = strrchr(id, '_');
        if (name == kind)
            continue;
        *name++ = *kind++ = '\0';
        char *group = strrchr(name, '_');
        if (!group)
            continue;
        *group++ = '\0';
        add_listed(reader, group, kind, (struct gitops_member){id, name});
    }
}

static void read_flux_release(const struct reader *reader)
{
    struct gitops_object *object = reader->object;
    struct gitops_source *source = &object->sources.items[0];
    const cJSON *newest = NULL;
    JSON_EACH (entry, json_get(reader->status, "history"))
        if (json_long(entry, "version", 0) > json_long(newest, "version", -1))
            newest = entry;
    source->release = text_first(keep_text(reader, newest, "name"), source->release);
    source->chart = text_first(keep_text(reader, newest, "chartName"), source->chart);
    object->storage_namespace = text_first(
        keep_text(reader, reader->status, "storageNamespace"),
        text_first(keep_text(reader, reader->spec, "storageNamespace"), object->namespace));
}

static void read_flux_ignores(const struct reader *reader)
{
    int index = 0;
    JSON_EACH (item, json_get(reader->spec, "ignore")) {
        const char *field = arena_printf(reader->scratch, "spec.ignore[%d]", index++);
        const cJSON *target = json_get(item, "target");
        if (!pattern_is_plain(json_string(target, "kind")) ||
            text_is(json_string(target, "kind"), "Service"))
            add_ignore_rules(reader, field, target, json_get(item, "paths"));
    }
}

/* status.observedGeneration also advances while nothing is applied, so the condition's own counts.
 */
static void read_flux_object(const struct reader *reader, const cJSON *metadata)
{
    struct gitops_object *object = reader->object;
    const cJSON *ready = find_condition(reader->status, "Ready");
    object->syncs_itself = !json_bool(reader->spec, "suspend", false);
    object->is_remote = cJSON_IsObject(json_get(reader->spec, "kubeConfig"));
    object->is_live =
        object->syncs_itself && text_is(json_string(ready, "status"), "True") &&
        json_long(ready, "observedGeneration", -1) == json_long(metadata, "generation", 0);
    object->is_busy = object->syncs_itself && text_is(json_string(ready, "status"), "Unknown");
    read_flux_inventory(reader);
    if (object->kind == GITOPS_HELM_RELEASE)
        read_flux_release(reader);
    else
        read_flux_ignores(reader);
}

struct gitops_object *gitops_object_scan(struct arena *arena, const struct catalogue *catalogue,
                                         const cJSON *json)
{
    enum gitops_kind kind = gitops_kind_of(json);
    const cJSON *metadata = json_get(json, "metadata");
    if (kind == GITOPS_NONE || kind == GITOPS_APPLICATION_SET ||
        text_empty(json_string(metadata, "name")))
        return NULL;
    struct gitops_object *object = ARENA_NEW(arena, struct gitops_object);
    struct reader reader = {arena,
                            arena_new(),
                            {catalogue, .source_ranges = true},
                            object,
                            json_get(json, "spec"),
                            json_get(json, "status")};
    object->kind = kind;
    object->name = keep_text(&reader, metadata, "name");
    object->namespace = text_first(keep_text(&reader, metadata, "namespace"), "default");
    object->title =
        arena_printf(arena, "%s %s/%s", json_string(json, "kind"), object->namespace, object->name);
    object->sources = gitops_scan(arena, json, &reader.scan);
    if (kind == GITOPS_APPLICATION)
        read_application(&reader, metadata);
    else
        read_flux_object(&reader, metadata);
    arena_free(reader.scratch);
    return object;
}

const struct gitops_member *gitops_find_member(const struct gitops_object *object,
                                               const struct service *service)
{
    for (unsigned i = 0; i < object->services.count; i++) {
        const struct gitops_member *member = &object->services.items[i];
        if (text_is(member->name, service->name) && text_is(member->namespace, service->namespace))
            return member;
    }
    return NULL;
}

/* One key may be the start of another. */
static bool names_key(const char *path, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = path; (at = strstr(at, key)); at += length)
        if (!isalnum((unsigned char)at[length]) && at[length] != '-')
            return true;
    return false;
}

/* Flux's names are regular expressions. One that is not plain may match anything. */
static bool may_match(const char *pattern, const char *name)
{
    return !pattern_is_plain(pattern) || text_is(pattern, name);
}

static bool covers_key(const char *path, bool is_ranges)
{
    static const char *const above[] = {"/metadata", "/metadata/annotations", ".metadata",
                                        ".metadata.annotations", NULL};
    bool is_jq_filter = text_starts(path, ".metadata.annotations") &&
                        (text_has(path, "|") || text_ends(path, "[]"));
    return !*path || (is_jq_filter && !is_ranges) ||
           (is_ranges ? text_is(path, "/spec") : text_among(path, above));
}

enum ignored gitops_ignores(const struct gitops_object *object, const struct service *service,
                            const char *key, const char **field)
{
    bool is_ranges = text_is(key, SOURCE_RANGES_KEY);
    enum ignored found = IGNORED_NOT;
    for (unsigned i = 0; i < object->ignore_rules.count && found != IGNORED_BY_NAME; i++) {
        const struct ignore_rule *rule = &object->ignore_rules.items[i];
        if (!may_match(rule->name, service->name) ||
            !may_match(rule->namespace, service->namespace))
            continue;
        if (names_key(rule->path, key) || (is_ranges && text_has(rule->path, SOURCE_RANGES_FIELD)))
            found = IGNORED_BY_NAME;
        else if (covers_key(rule->path, is_ranges))
            found = IGNORED_WITH_OTHERS;
        else
            continue;
        *field = rule->field;
    }
    return found;
}
