#include "manifest/blocks.h"

#include <string.h>

#include "lbdrift/yaml.h"
#include "manifest/name_words.h"
#include "manifest/watched_keys.h"
#include "model/policy.h"

enum {
    MAX_DEPTH = 64,
    MAX_STRINGS = 256, /* how many strings one scan parses as YAML */
    MAX_STRING_DEPTH = 2,
    MAX_PATH_LENGTH = 1024,
};

/* One of the maps or lists between the root and the current node. */
struct frame {
    const cJSON *node, *defaults;
    const char *key; /* its key in the parent; NULL for the root and for a list's item */
    int index;       /* its index, if the parent is a list */
    bool off;        /* it or a map above it is disabled */
    unsigned block;  /* its block's index plus one, or 0 */
};

struct walk {
    struct arena *arena, *scratch;
    struct block_set *set;
    const struct scan_options *scan;
    struct frame frames[MAX_DEPTH];
    unsigned depth, strings, string_depth;
    int string_line; /* the line of the outermost string that is being parsed as YAML */
};

const char *const block_switches[] = {"enabled", "create", "expose", NULL};

static bool switched_off(const cJSON *map, const cJSON *defaults)
{
    for (const char *const *name = block_switches; *name; name++) {
        const cJSON *given = json_get(map, *name), *fallback = json_get(defaults, *name);
        const cJSON *value = given ? given : fallback;
        /* In Helm, null deletes the default, and templates treat an absent switch as false. */
        if (cJSON_IsFalse(value) || text_is_nocase(cJSON_GetStringValue(value), "false") ||
            (cJSON_IsNull(given) && cJSON_IsBool(fallback)))
            return true;
    }
    return false;
}

/* Without the chart, its defaults and what it renders are unknown. So a null may delete a switch,
 * and a whole object among the values is taken to be rendered as it stands. */
static bool may_be_inapplicable(const cJSON *map)
{
    for (const char *const *name = block_switches; *name; name++)
        if (cJSON_IsNull(json_get(map, *name)))
            return true;
    const char *kind = json_string(map, "kind");
    return kind && !text_is_nocase(kind, "Service") &&
           (json_get(map, "apiVersion") || json_get(map, "metadata") || json_get(map, "spec"));
}

/* If the map at `level` is some object's `metadata.annotations`, returns that object. */
static const cJSON *template_of(const struct walk *walk, unsigned level)
{
    bool fits = level >= 2 && text_is(walk->frames[level].key, "annotations") &&
                text_is(walk->frames[level - 1].key, "metadata");
    return fits ? walk->frames[level - 2].node : NULL;
}

static bool is_for_another_kind(const struct walk *walk, unsigned level)
{
    const char *kind = json_string(template_of(walk, level), "kind");
    return kind && !text_is_nocase(kind, "Service");
}

static void describe_path(const struct walk *walk, unsigned level, struct block *block)
{
    struct buffer path = {0};
    struct strings words = {0};
    buffer_add(&path, walk->scan->path ? walk->scan->path : "");
    block->under_service = words_add(walk->scratch, &words, walk->scan->path);
    for (unsigned i = 1; i <= level; i++) {
        const struct frame *frame = &walk->frames[i];
        const char *text = frame->key ? frame->key : json_string(frame->node, "name");
        if (frame->key)
            buffer_printf(&path, "%s%.*s", path.length ? "." : "", MAX_PATH_LENGTH, frame->key);
        else
            buffer_printf(&path, "[%d]", frame->index);
        text = text ? arena_strndup(walk->scratch, text, strnlen(text, MAX_PATH_LENGTH)) : NULL;
        block->under_service |= words_add(walk->scratch, &words, text);
    }
    block->path = arena_strndup(walk->arena, path.bytes, strnlen(path.bytes, MAX_PATH_LENGTH));
    block->words = arena_strdup(walk->arena, strings_join(walk->scratch, words, " "));
    buffer_free(&path);
}

static const char *first_non_string_key(const cJSON *annotations)
{
    JSON_EACH (annotation, annotations)
        if (!cJSON_IsString(annotation))
            return annotation->string;
    return NULL;
}

static struct block *block_at(struct walk *walk, unsigned level)
{
    struct blocks *blocks = &walk->set->blocks;
    struct frame *frame = &walk->frames[level];
    if (frame->block)
        return &blocks->items[frame->block - 1];

    struct block *block = LIST_PUSH(walk->arena, blocks);
    frame->block = blocks->count;
    describe_path(walk, level, block);
    block->applied = walk->scan->applied;
    const char *name = walk->scan->templates
                           ? json_string(template_of(walk, level), "metadata.name")
                           : walk->scan->service;
    block->service = text_empty(name) ? NULL : arena_strdup(walk->arena, name);
    block->namespace = arena_strdup(walk->arena, walk->scan->namespace);
    if (walk->scan->service)
        block->non_string_key = arena_strdup(walk->arena, first_non_string_key(frame->node));
    JSON_EACH (item, walk->scan->unknown_keys ? frame->node : NULL)
        if (item->string && cJSON_IsString(item) && policy_owns_key(item->string))
            *LIST_PUSH(walk->arena, &block->policy) =
                (struct block_entry){arena_strdup(walk->arena, item->string),
                                     arena_strdup(walk->arena, item->valuestring),
                                     walk->string_depth ? walk->string_line : yaml_line(item)};
    return block;
}

/* Scores how well a key that was joined from nested maps matches a watched key: 0 if not at all, 4
 * if exactly. A wrong prefix scores lowest, because joining too few or too many maps also gives a
 * wrong prefix. */
static int key_score(const struct walk *walk, const char *key, const char *value)
{
    struct watched_key watched =
        watched_key_classify(walk->scratch, walk->scan->catalogue, key, value);
    if (watched.kind == KEY_UNWATCHED)
        return walk->scan->unknown_keys && key_has_cloud_prefix(key);
    return 4 - (int)text_distance(key, watched.key, 2);
}

/* Joins the leaf's key with those of the maps above it until they make a watched key. Returns how
 * many maps that took, or -1 if there is no such key. */
static int rejoin_split_key(const struct walk *walk, const cJSON *leaf, const char *value,
                            const char **key)
{
    const char *joined = leaf->string;
    int best = -1, best_score = 0;
    for (unsigned up = 0; up < BLOCKS_MAX_KEY_PARTS && strlen(joined) < MAX_PATH_LENGTH; up++) {
        int score = key_score(walk, joined, value);
        if (score > best_score && (up == 0 || score > 1)) {
            best = (int)up;
            best_score = score;
            *key = joined;
        }
        const char *above = walk->frames[walk->depth - 1 - up].key;
        if (!above || best_score == 4)
            break;
        joined = arena_printf(walk->scratch, "%.*s.%s", MAX_PATH_LENGTH, above, joined);
    }
    return best;
}

static bool take_entry(struct walk *walk, const cJSON *leaf)
{
    if (!leaf->string ||
        (!strchr(leaf->string, '/') && !text_has(walk->frames[walk->depth - 1].key, "/")))
        return false;
    const char *value =
        cJSON_IsString(leaf) ? leaf->valuestring : json_scalar_text(walk->scratch, leaf);
    const char *key = NULL;
    int up = value ? rejoin_split_key(walk, leaf, value, &key) : -1;
    if (up < 0)
        return false;

    unsigned level = walk->depth - 1 - (unsigned)up;
    if ((walk->scan->service && level > 0) || walk->set->entry_count == BLOCKS_MAX_ENTRIES)
        return true;
    walk->set->entry_count++;
    struct block *block = block_at(walk, level);
    *LIST_PUSH(walk->arena, &block->entries) = (struct block_entry){
        .key = arena_strdup(walk->arena, key),
        .value = arena_strdup(walk->arena, value),
        .line = walk->string_depth ? walk->string_line : yaml_line(leaf),
        .split = up > 0,
        .unquoted = !cJSON_IsString(leaf),
        .inapplicable = walk->frames[level].off || is_for_another_kind(walk, level),
        .templated = walk->scan->without_chart && text_has(value, "{{"),
    };
    return true;
}

static struct strings texts_of(struct arena *arena, const cJSON *list)
{
    struct strings texts = {0};
    JSON_EACH (item, list)
        strings_add(arena, &texts, cJSON_GetStringValue(item));
    return texts;
}

/* False for a list that admits everyone, or has anything but ranges in it, such as a template. */
static bool limits_sources(struct strings ranges)
{
    for (unsigned i = 0; i < ranges.count; i++) {
        const char *range = ranges.items[i];
        if (!text_has(range, "/") || range[strspn(range, "0123456789abcdefABCDEF.:/")] ||
            text_ends(range, "/0"))
            return false;
    }
    return ranges.count > 0;
}

/* The block has the words of the map that holds the list. */
static void take_source_ranges(struct walk *walk, const cJSON *list)
{
    struct strings ranges = texts_of(walk->scratch, list);
    if (!limits_sources(ranges) || walk->set->entry_count == BLOCKS_MAX_ENTRIES)
        return;
    walk->set->entry_count++;
    unsigned level = walk->depth - 1;
    struct block *block = LIST_PUSH(walk->arena, &walk->set->blocks);
    describe_path(walk, level, block);
    block->path =
        arena_printf(walk->arena, "%s%s" SOURCE_RANGES_FIELD, block->path, *block->path ? "." : "");
    block->applied = walk->scan->applied;
    block->is_source_ranges = true;
    /* In a Service's template, the name is beside the spec. */
    if (walk->scan->templates && level > 0 && text_is(walk->frames[level].key, "spec"))
        block->service = arena_strdup(
            walk->arena,
            text_first(json_string(walk->frames[level - 1].node, "metadata.name"), NULL));
    *LIST_PUSH(walk->arena, &block->entries) =
        (struct block_entry){SOURCE_RANGES_KEY, strings_join(walk->arena, ranges, ","),
                             .inapplicable = walk->frames[level].off};
}

static void descend(struct walk *walk, const cJSON *node, const char *key, int index);

struct inner_documents {
    struct walk *walk;
    const char *key;
    int index;
};

static bool take_inner_document(void *user, const cJSON *document, struct error *err)
{
    (void)err;
    const struct inner_documents *inner = user;
    if (inner->walk)
        descend(inner->walk, document, inner->key, inner->index);
    return true;
}

static void take_string(struct walk *walk, const cJSON *leaf, int index)
{
    const char *text = leaf->valuestring;
    if (walk->scan->service || walk->string_depth == MAX_STRING_DEPTH ||
        walk->strings == MAX_STRINGS || text_is(leaf->string, LAST_APPLIED_KEY) ||
        !watched_key_in_text(walk->scan->catalogue, text))
        return;
    walk->strings++;

    /* Parse the text once without scanning it, because none of it counts if a later document is
     * broken. */
    struct inner_documents inner = {NULL, leaf->string, index};
    if (!yaml_each_inner_document(text, take_inner_document, &inner))
        return;
    if (walk->string_depth++ == 0)
        walk->string_line = yaml_line(leaf);
    inner.walk = walk;
    yaml_each_inner_document(text, take_inner_document, &inner);
    walk->string_depth--;
}

static void descend(struct walk *walk, const cJSON *node, const char *key, int index)
{
    if (walk->depth == MAX_DEPTH || (!cJSON_IsObject(node) && !cJSON_IsArray(node)))
        return;
    const struct frame *parent = walk->depth ? &walk->frames[walk->depth - 1] : NULL;
    const cJSON *defaults = walk->scan->defaults;
    if (parent)
        defaults = key ? json_get(parent->defaults, key) : NULL;
    bool off = (parent && parent->off) || (!walk->scan->service && switched_off(node, defaults));
    off = off || (walk->scan->without_chart && may_be_inapplicable(node));
    walk->frames[walk->depth++] = (struct frame){node, defaults, key, index, off, 0};

    int position = 0;
    JSON_EACH (child, node) {
        if (walk->scan->source_ranges && cJSON_IsArray(child) &&
            text_is(child->string, SOURCE_RANGES_FIELD))
            take_source_ranges(walk, child);
        else if (cJSON_IsObject(child) || cJSON_IsArray(child))
            descend(walk, child, child->string, position);
        else if (!take_entry(walk, child) && cJSON_IsString(child))
            take_string(walk, child, position);
        position++;
    }
    walk->depth--;
}

void blocks_scan(struct arena *arena, struct block_set *set, const cJSON *root,
                 const struct scan_options *scan)
{
    struct walk walk = {.arena = arena, .scratch = arena_new(), .set = set, .scan = scan};
    descend(&walk, root, NULL, 0);
    arena_free(walk.scratch);
}

void blocks_scan_object(struct arena *arena, struct block_set *set, const cJSON *object,
                        const struct scan_options *scan)
{
    struct scan_options part = {.catalogue = scan->catalogue,
                                .applied = scan->applied,
                                .source_ranges = scan->source_ranges,
                                .unknown_keys = scan->unknown_keys,
                                .path = "spec"};
    part.defaults = json_get(scan->defaults, "spec");
    part.templates = true;
    blocks_scan(arena, set, json_get(object, "spec"), &part);

    part.defaults = NULL;
    part.templates = false;
    part.path = "metadata.annotations";
    blocks_scan(arena, set, json_at(object, part.path), &part);

    /* Wrongly indented fields exist only in manifests, because the API server prunes them. */
    if (!scan->applied)
        return;
    JSON_EACH (field, object) {
        part.path = field->string;
        if (!text_is(part.path, "spec") && !text_is(part.path, "metadata") &&
            !text_is(part.path, "status"))
            blocks_scan(arena, set, field, &part);
    }
    JSON_EACH (field, json_get(object, "metadata")) {
        if (!field->string || text_is(field->string, "annotations") || !cJSON_IsObject(field))
            continue;
        struct buffer path = {0};
        buffer_printf(&path, "metadata.%s", field->string);
        part.path = path.bytes;
        blocks_scan(arena, set, field, &part);
        buffer_free(&path);
    }
}

void blocks_scan_annotations(struct arena *arena, struct block_set *set, const cJSON *annotations,
                             const struct scan_options *scan)
{
    struct scan_options flat = {scan->catalogue, scan->path, .service = "",
                                .unknown_keys = scan->unknown_keys};
    unsigned first = set->blocks.count;
    blocks_scan(arena, set, annotations, &flat);
    for (unsigned b = first; b < set->blocks.count; b++) {
        struct block *block = &set->blocks.items[b];
        block->under_service = false;
        for (unsigned e = 0; e < block->entries.count; e++) {
            struct block_entry *entry = &block->entries.items[e];
            entry->field = block->path;
            entry->templated = text_has(entry->value, "{{") || text_has(entry->value, "$");
        }
    }
}

void blocks_add_ranges(struct arena *arena, struct block_set *set, struct strings ranges,
                       const struct scan_options *scan)
{
    if (!limits_sources(ranges) || set->entry_count == BLOCKS_MAX_ENTRIES)
        return;
    set->entry_count++;
    struct block *block = LIST_PUSH(arena, &set->blocks);
    *block = (struct block){arena_strdup(arena, scan->path), "", arena_strdup(arena, scan->service),
                            arena_strdup(arena, scan->namespace), .is_source_ranges = true};
    *LIST_PUSH(arena, &block->entries) = (struct block_entry){
        SOURCE_RANGES_KEY, strings_join(arena, ranges, ","), .field = block->path};
}

void blocks_scan_ranges(struct arena *arena, struct block_set *set, const cJSON *list,
                        const struct scan_options *scan)
{
    struct arena *scratch = arena_new();
    blocks_add_ranges(arena, set, texts_of(scratch, cJSON_IsArray(list) ? list : NULL), scan);
    arena_free(scratch);
}

static bool add_document(void *list, const cJSON *document, struct error *err)
{
    (void)err;
    cJSON_AddItemToArray(list, cJSON_Duplicate(document, true));
    return true;
}

static void move_lines(cJSON *node, int first, bool is_block)
{
    node->valueint = is_block ? first + node->valueint : first;
    for (cJSON *child = node->child; child; child = child->next)
        move_lines(child, first, is_block);
}

const cJSON *blocks_parse_documents(struct arena *arena, const cJSON *string)
{
    cJSON *list = cJSON_CreateArray();
    json_delete_with(arena, list);
    if (!yaml_each_inner_document(string->valuestring, add_document, list))
        return NULL;

    /* A string of several lines is taken for a block scalar, unless the next key comes too soon. */
    int first = yaml_line(string), lines = 0;
    for (const char *at = string->valuestring; (at = strchr(at, '\n')); at++)
        lines++;
    move_lines(list, first,
               first && lines && (!string->next || yaml_line(string->next) > first + lines));
    return list;
}

const struct block_entry *blocks_find_entry(const struct block_set *set, const char *path,
                                            const char *key)
{
    for (unsigned b = 0; b < set->blocks.count; b++) {
        const struct block *block = &set->blocks.items[b];
        for (unsigned e = 0; text_is(block->path, path) && e < block->entries.count; e++)
            if (text_is(block->entries.items[e].key, key))
                return &block->entries.items[e];
    }
    return NULL;
}
