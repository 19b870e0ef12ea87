#include "manifest/helm_release.h"

#include <ctype.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"
#include "manifest/name_words.h"
#include "manifest/objects.h"
#include "manifest/release_filter.h"
#include "manifest/watched_keys.h"

enum { MAX_PLACES = 200, MAX_PLACE_DEPTH = 10 };

static bool gunzip(const char *packed, size_t length, struct buffer *out, struct error *err)
{
    z_stream stream = {.next_in = (const Bytef *)packed, .avail_in = (uInt)length};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
        memory_exhausted();
    int status = Z_OK;
    while (status == Z_OK && stream.total_out <= HELM_RELEASE_MAX_BYTES) {
        Bytef chunk[16384];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        status = inflate(&stream, Z_NO_FLUSH);
        if (stream.total_out <= HELM_RELEASE_MAX_BYTES)
            buffer_append(out, chunk, sizeof chunk - stream.avail_out);
    }
    bool too_large = stream.total_out > HELM_RELEASE_MAX_BYTES;
    inflateEnd(&stream);
    if (status == Z_MEM_ERROR)
        memory_exhausted();
    if (too_large)
        return error_set(err, ERROR_TOO_LARGE, "it unpacks to more than %d MiB",
                         HELM_RELEASE_MAX_BYTES >> 20);
    return status == Z_STREAM_END || error_set(err, ERROR_MALFORMED, "its gzip data is damaged");
}

cJSON *helm_release_decode(const char *stored, struct error *err)
{
    struct arena *scratch = arena_new();
    struct buffer unpacked = {0}, kept = {0};
    bool ok = false;
    size_t length = 0;
    const char *bytes = stored ? text_base64_decode(scratch, stored, &length) : NULL;

    if (!bytes)
        error_set(err, ERROR_MALFORMED, "data.release is absent or not base64");
    else if (!text_starts(bytes, "\x1f\x8b"))
        ok = release_filter(bytes, length, &kept, err);
    else if (gunzip(bytes, length, &unpacked, err))
        ok = release_filter(unpacked.bytes ? unpacked.bytes : "", unpacked.length, &kept, err);
    buffer_free(&unpacked);
    arena_free(scratch);

    cJSON *release = ok ? json_parse(kept.bytes, kept.length, err) : NULL;
    buffer_free(&kept);
    return release;
}

struct release_scan {
    struct arena *arena, *scratch;
    const struct catalogue *catalogue;
    const char *namespace;
    struct helm_revision *revision;
    unsigned value_blocks; /* how many of the first blocks come from the values */
};

static bool contains_key(const char *text, size_t length, const char *key)
{
    const char *end = text + length;
    size_t size = strlen(key);
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), key, size)); at += size)
        if (at + size == end || (!isalnum((unsigned char)at[size]) && at[size] != '-'))
            return true;
    return false;
}

/* A key that the chart rendered into a custom resource, a ConfigMap or an Ingress was meant for
 * that object, and not for a Service. */
static void mark_keys_used_elsewhere(const struct release_scan *state, const char *text,
                                     size_t length)
{
    for (unsigned b = 0; b < state->value_blocks; b++) {
        struct block_entries entries = state->revision->declared.blocks.items[b].entries;
        for (unsigned e = 0; e < entries.count; e++) {
            struct block_entry *entry = &entries.items[e];
            const char *written = entry->split ? strchr(entry->key, '/') : entry->key;
            if (state->revision->declared.blocks.items[b].is_source_ranges)
                written = SOURCE_RANGES_FIELD;
            entry->inapplicable = entry->inapplicable || contains_key(text, length, written);
        }
    }
}

static const char *component_of(struct arena *arena, const cJSON *object)
{
    const cJSON *labels = json_at(object, "metadata.labels");
    const char *plain = cJSON_GetStringValue(json_get(labels, "component"));
    const char *recommended = cJSON_GetStringValue(json_get(labels, "app.kubernetes.io/component"));
    return plain && recommended ? arena_printf(arena, "%s %s", plain, recommended)
                                : arena_strdup(arena, plain ? plain : recommended);
}

static void take_object(void *user, const cJSON *object, const char *kind)
{
    const struct release_scan *state = user;
    struct arena *arena = state->arena;
    if (!object_is_service(object, kind)) {
        if (state->value_blocks && !kind_is_workload(kind)) {
            const char *text = json_print(state->scratch, object);
            mark_keys_used_elsewhere(state, text, strlen(text));
        }
        return;
    }

    const char *namespace = object_text(state->scratch, object, "namespace");
    struct scan_options scan = {
        .catalogue = state->catalogue,
        .path = "metadata.annotations",
        .service = object_text(state->scratch, object, "name"),
        .namespace = namespace ? namespace : state->namespace,
    };
    if (!scan.service)
        return;
    blocks_scan(arena, &state->revision->declared, json_at(object, scan.path), &scan);
    scan.path = "spec." SOURCE_RANGES_FIELD;
    blocks_scan_ranges(arena, &state->revision->declared, json_at(object, scan.path), &scan);
    *LIST_PUSH(arena, &state->revision->services) =
        (struct rendered_service){arena_strdup(arena, scan.namespace),
                                  arena_strdup(arena, scan.service), component_of(arena, object)};
}

static bool take_document(void *user, const cJSON *document, struct error *err)
{
    (void)err;
    objects_each(document, take_object, user);
    return true;
}

/* Finds a document's kind without parsing it. Returns NULL unless it has an unquoted `kind: ` line.
 */
static const char *plain_kind(struct arena *arena, const char *text, size_t length)
{
    static const char prefix[] = "\nkind: ";
    const char *line = memmem(text, length, prefix, strlen(prefix));
    if (!line)
        return NULL;
    const char *kind = line + strlen(prefix), *end = kind;
    while (isalnum((unsigned char)*end))
        end++;
    return end > kind ? arena_strndup(arena, kind, (size_t)(end - kind)) : NULL;
}

/* Most of a large manifest is CRDs, so only what may be a Service is parsed. */
static void scan_document_text(struct release_scan *state, const char *text, size_t length)
{
    state->scratch = arena_new();
    const char *kind = plain_kind(state->scratch, text, length);
    if (!kind || text_is(kind, "Service") || text_ends(kind, "List")) {
        struct error err = {0};
        if (!yaml_each_document("manifest", arena_strndup(state->scratch, text, length),
                                take_document, state, &err))
            mark_keys_used_elsewhere(state, text, length);
    } else if (!kind_is_workload(kind)) {
        mark_keys_used_elsewhere(state, text, length);
    }
    arena_free(state->scratch);
}

static const char *document_end(const char *text)
{
    const char *at = text;
    while ((at = strstr(at, "\n---")) && at[4] && !isspace((unsigned char)at[4]))
        at++;
    return at ? at + 1 : text + strlen(text);
}

static void find_places(struct arena *arena, struct blocks *places, const cJSON *defaults,
                        const char *path, unsigned depth)
{
    JSON_EACH (item, cJSON_IsObject(defaults) && depth < MAX_PLACE_DEPTH ? defaults : NULL) {
        struct arena *scratch = arena_new();
        const char *own = arena_printf(scratch, "%s%s%.100s", path, *path ? "." : "", item->string);
        bool is_ranges = text_is(item->string, SOURCE_RANGES_FIELD);
        struct strings words = {0};
        if (!is_ranges && !text_ends(own, "nnotations"))
            find_places(arena, places, item, own, depth + 1);
        else if (words_add(scratch, &words, is_ranges ? path : own) && places->count < MAX_PLACES)
            *LIST_PUSH(arena, places) =
                (struct block){arena_strdup(arena, own), strings_join(arena, words, " "),
                               .is_source_ranges = is_ranges, .under_service = true};
        arena_free(scratch);
    }
}

struct helm_revision *helm_release_scan(struct arena *arena, const struct catalogue *catalogue,
                                        const cJSON *release, const char *name,
                                        const char *namespace)
{
    struct helm_revision *revision = ARENA_NEW(arena, struct helm_revision);
    revision->declared = (struct block_set){.name = arena_strdup(arena, name)};
    blocks_scan(arena, &revision->declared, json_get(release, "config"),
                &(struct scan_options){catalogue, .defaults = json_at(release, "chart.values"),
                                       .source_ranges = true});

    if (revision->declared.blocks.count)
        find_places(arena, &revision->places, json_at(release, "chart.values"), "", 0);

    /* Flux may store a release in another namespace than its own. */
    namespace = text_first(json_string(release, "namespace"), namespace);
    struct release_scan state = {arena,     NULL,     catalogue,
                                 namespace, revision, revision->declared.blocks.count};
    for (const char *text = json_string(release, "manifest"); !text_empty(text);) {
        const char *end = document_end(text);
        scan_document_text(&state, text, (size_t)(end - text));
        text = end;
    }
    return revision;
}
