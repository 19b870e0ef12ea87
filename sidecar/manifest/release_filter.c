#include "manifest/release_filter.h"

#include <string.h>

#include "manifest/blocks.h"
#include "manifest/watched_keys.h"

enum { MAX_NESTING = 1000 /* as in cJSON */, MAX_KEY_BYTES = 1024 };

enum section {
    SECTION_TOP,
    SECTION_CHART,
    SECTION_VALUES,
    SECTION_DEFAULTS,
    SECTION_RANGES,
    SECTION_MANIFEST,
    SECTION_UNUSED
};

enum need {
    NEED_NONE,
    NEED_WITH_PARENT, /* it describes its map, which matters only if that is kept */
    NEED_ALWAYS,
};

/* A map's key as written, without its quotation marks. It is empty for a list's item. */
struct key {
    const char *text;
    size_t length;
    const struct key *parent;
};

struct filter {
    const char *at;
    struct buffer *out;
    unsigned depth;
    size_t kept; /* how many values `out` holds */
    bool malformed;
};

struct checkpoint {
    size_t length, kept;
};

static struct checkpoint checkpoint_of(const struct filter *filter)
{
    return (struct checkpoint){filter->out->length, filter->kept};
}

static void roll_back(struct filter *filter, struct checkpoint checkpoint)
{
    filter->out->length = checkpoint.length;
    filter->out->bytes[checkpoint.length] = '\0';
    filter->kept = checkpoint.kept;
}

static char peek(struct filter *filter)
{
    filter->at += strspn(filter->at, " \t\r\n");
    return *filter->at;
}

static bool take(struct filter *filter, char byte)
{
    bool found = peek(filter) == byte;
    filter->at += found;
    return found;
}

static void expect(struct filter *filter, char byte)
{
    filter->malformed |= !take(filter, byte);
}

static void skip_string(struct filter *filter)
{
    expect(filter, '"');
    while (*(filter->at += strcspn(filter->at, "\"\\")) == '\\' && filter->at[1])
        filter->at += 2;
    expect(filter, '"');
}

static bool key_is(const struct key *key, const char *text)
{
    return key->length == strlen(text) && memcmp(key->text, text, key->length) == 0;
}

static bool is_switch(const struct key *key)
{
    for (const char *const *name = block_switches; *name; name++)
        if (key_is(key, *name))
            return true;
    return false;
}

static bool is_place_for_annotations(const struct key *key)
{
    static const char end[] = "nnotations";
    size_t length = strlen(end);
    return key_is(key, SOURCE_RANGES_FIELD) ||
           (key->length > length && memcmp(key->text + key->length - length, end, length) == 0);
}

static enum section section_below(enum section section, const struct key *key)
{
    if (section == SECTION_CHART)
        return key_is(key, "values") ? SECTION_DEFAULTS : SECTION_UNUSED;
    if (section == SECTION_VALUES && key_is(key, SOURCE_RANGES_FIELD))
        return SECTION_RANGES;
    if (section != SECTION_TOP)
        return section == SECTION_MANIFEST || section == SECTION_RANGES ? SECTION_UNUSED : section;
    if (key_is(key, "config"))
        return SECTION_VALUES;
    if (key_is(key, "chart"))
        return SECTION_CHART;
    return key_is(key, "manifest") || key_is(key, "namespace") ? SECTION_MANIFEST : SECTION_UNUSED;
}

static bool has_slash(const struct key *key)
{
    return key && memchr(key->text, '/', key->length);
}

/* The key may be the last piece of one that `helm --set` split at its dots. */
static bool ends_watched_key(const struct key *key)
{
    if (!has_slash(key) && !has_slash(key->parent))
        return false;
    struct arena *scratch = arena_new();
    const char *joined = NULL;
    bool found = false;
    for (unsigned parts = 0; !found && parts < BLOCKS_MAX_KEY_PARTS && key && key->length &&
                             key->length < MAX_KEY_BYTES;
         parts++, key = key->parent) {
        const char *part = arena_strndup(scratch, key->text, key->length);
        joined = joined ? arena_printf(scratch, "%s.%s", part, joined) : part;
        found = watched_key_classify(scratch, NULL, joined, NULL).kind != KEY_UNWATCHED;
    }
    arena_free(scratch);
    return found;
}

static bool holds_watched_key(const char *json, size_t length)
{
    if (!memchr(json, '/', length))
        return false;
    struct error err;
    cJSON *string = json_parse(json, length, &err);
    bool found = cJSON_IsString(string) && watched_key_in_text(NULL, string->valuestring);
    cJSON_Delete(string);
    return found;
}

static enum need need_of_scalar(enum section section, const struct key *key, const char *json,
                                size_t length)
{
    if (section == SECTION_MANIFEST || section == SECTION_RANGES ||
        (section == SECTION_DEFAULTS && is_switch(key)))
        return NEED_ALWAYS;
    if (section != SECTION_VALUES)
        return NEED_NONE;
    if (ends_watched_key(key) || holds_watched_key(json, length))
        return NEED_ALWAYS;
    return is_switch(key) || key_is(key, "name") || key_is(key, "kind") ? NEED_WITH_PARENT
                                                                        : NEED_NONE;
}

static enum need copy_scalar(struct filter *filter, enum section section, const struct key *key)
{
    const char *start = filter->at;
    if (*start == '"')
        skip_string(filter);
    else
        filter->at += strspn(start, "0123456789+-.Eaeflnrstu");
    size_t length = (size_t)(filter->at - start);
    filter->malformed |= length == 0;
    enum need need = filter->malformed ? NEED_NONE : need_of_scalar(section, key, start, length);
    if (need != NEED_NONE)
        buffer_append(filter->out, start, length);
    return need;
}

static enum need copy_value(struct filter *filter, enum section section, const struct key *key);

static enum need copy_map(struct filter *filter, enum section section, const struct key *parent)
{
    enum need need = NEED_NONE;
    buffer_add(filter->out, "{");
    size_t empty = filter->out->length;
    for (bool more = peek(filter) != '}'; more && !filter->malformed; more = take(filter, ',')) {
        peek(filter);
        const char *start = filter->at;
        skip_string(filter);
        if (filter->malformed)
            break;
        struct key key = {start + 1, (size_t)(filter->at - start) - 2, parent};
        expect(filter, ':');

        struct checkpoint before = checkpoint_of(filter);
        buffer_add(filter->out, before.length == empty ? "" : ",");
        buffer_append(filter->out, start, key.length + 2);
        buffer_add(filter->out, ":");
        struct checkpoint before_value = checkpoint_of(filter);
        enum need member = copy_value(filter, section_below(section, &key), &key);
        if (section == SECTION_DEFAULTS && member == NEED_NONE && is_place_for_annotations(&key)) {
            roll_back(filter, before_value);
            buffer_add(filter->out, "0");
            filter->kept++;
            member = NEED_ALWAYS;
        }
        if (member == NEED_NONE)
            roll_back(filter, before);
        else if (member == NEED_ALWAYS)
            need = NEED_ALWAYS;
    }
    expect(filter, '}');
    buffer_add(filter->out, "}");
    return need;
}

/* An item of no use becomes 0 if a later one is kept, because paths show positions. */
static enum need copy_list(struct filter *filter, enum section section)
{
    static const struct key no_key = {""};
    enum need need = NEED_NONE;
    buffer_add(filter->out, "[");
    size_t empty = filter->out->length;
    struct checkpoint last_kept = checkpoint_of(filter);
    for (bool more = peek(filter) != ']'; more && !filter->malformed; more = take(filter, ',')) {
        buffer_add(filter->out, filter->out->length == empty ? "" : ",");
        struct checkpoint before = checkpoint_of(filter);
        if (copy_value(filter,
                       section == SECTION_VALUES || section == SECTION_RANGES ? section
                                                                              : SECTION_UNUSED,
                       &no_key) == NEED_ALWAYS) {
            need = NEED_ALWAYS;
            last_kept = checkpoint_of(filter);
        } else {
            roll_back(filter, before);
            buffer_add(filter->out, "0");
            filter->kept++;
        }
    }
    roll_back(filter, last_kept);
    expect(filter, ']');
    buffer_add(filter->out, "]");
    return need;
}

/* Unless the value is needed, the caller must roll back what this wrote. */
static enum need copy_value(struct filter *filter, enum section section, const struct key *key)
{
    filter->malformed |= filter->depth == MAX_NESTING;
    if (filter->malformed)
        return NEED_NONE;
    filter->kept++;
    filter->depth++;
    enum need need = take(filter, '{')   ? copy_map(filter, section, key)
                     : take(filter, '[') ? copy_list(filter, section)
                                         : copy_scalar(filter, section, key);
    filter->depth--;
    return need;
}

bool release_filter(const char *text, size_t length, struct buffer *out, struct error *err)
{
    struct filter filter = {text, out};
    if (!take(&filter, '{'))
        return error_set(err, ERROR_MALFORMED, "it is not a JSON object");
    copy_map(&filter, SECTION_TOP, NULL);
    peek(&filter);
    if (filter.malformed || filter.at != text + length)
        return error_set(err, ERROR_MALFORMED, "not valid JSON, at byte %td", filter.at - text + 1);
    if (filter.kept > RELEASE_MAX_KEPT_VALUES)
        return error_set(err, ERROR_TOO_LARGE, "more than %d of its values bear on annotations",
                         RELEASE_MAX_KEPT_VALUES);
    return true;
}
