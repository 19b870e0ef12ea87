#include "manifest/watched_keys.h"

#include <ctype.h>
#include <string.h>

#include "lbdrift/cloud.h"
#include "model/catalogue.h"
#include "model/key_cache.h"

/* Kubernetes allows a prefix of 253 bytes and a name of 63. */
enum { MAX_KEY_LENGTH = 317 };

static const char *meant_key_in_any_cloud(struct arena *arena, const char *key)
{
    for (const struct provider *const *provider = providers; *provider; provider++)
        if (catalogue_find((*provider)->catalogue, key))
            return key;
    const char *meant = NULL;
    for (const struct provider *const *provider = providers; *provider && !meant; provider++)
        meant = catalogue_meant_key(arena, (*provider)->catalogue, key);
    return meant;
}

struct watched_key watched_key_classify(struct arena *arena, const struct catalogue *catalogue,
                                        const char *key, const char *value)
{
    if (!strchr(key, '/') || strlen(key) > MAX_KEY_LENGTH)
        return (struct watched_key){KEY_UNWATCHED, key};
    if (text_starts(key, "external-dns.alpha.kubernetes.io/") ||
        text_starts(key, "external-dns.kubernetes.io/"))
        return (struct watched_key){KEY_DNS, key};
    const char *meant =
        catalogue ? catalogue_meant_key(arena, catalogue, key) : meant_key_in_any_cloud(arena, key);
    if (meant)
        return (struct watched_key){KEY_CLOUD, meant};
    return (struct watched_key){
        asks_for_private_address(key, value) ? KEY_OTHER_CLOUD : KEY_UNWATCHED, key};
}

bool key_has_cloud_prefix(const char *key)
{
    for (const struct provider *const *provider = providers; *provider; provider++)
        if (catalogue_has_prefix_of((*provider)->catalogue, key))
            return true;
    return false;
}

static bool is_key_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '.' || byte == '-' || byte == '_';
}

bool watched_key_in_text(const struct catalogue *catalogue, const char *text)
{
    struct arena *arena = NULL;
    bool found = false;
    for (const char *slash = strchr(text, '/'); slash && !found; slash = strchr(slash + 1, '/')) {
        const char *start = slash, *end = slash + 1;
        while (start > text && is_key_byte(start[-1]))
            start--;
        while (is_key_byte(*end))
            end++;
        size_t length = (size_t)(end - start);
        if (length > MAX_KEY_LENGTH || !memchr(start, '.', (size_t)(slash - start)))
            continue;
        char key[MAX_KEY_LENGTH + 1];
        memcpy(key, start, length);
        key[length] = '\0';
        arena = arena ? arena : arena_new();
        found = watched_key_classify(arena, catalogue, key, NULL).kind != KEY_UNWATCHED;
    }
    arena_free(arena);
    return found;
}

/* Recognises how a chart renders a key that `helm --set` split at its dots: "service:
 * map[beta:map[...io/NAME:true". */
static bool is_split_form(struct pair annotation, const char *key)
{
    if (!text_starts(annotation.value, "map[") || !text_starts(key, annotation.key))
        return false;
    const char *name = strchr(key, '/');
    for (const char *at = strstr(annotation.value, name); at; at = strstr(at + 1, name))
        if (at[strlen(name)] == ':')
            return true;
    return false;
}

bool service_has_watched_keys(const struct service *service)
{
    bool found = false;
    for (unsigned i = 0; i < service->annotations.count && !found; i++) {
        struct pair annotation = service->annotations.items[i];
        found =
            text_starts(annotation.key, "external-dns.") || text_starts(annotation.value, "map[");
        for (const struct provider *const *provider = providers; *provider && !found; provider++)
            found = key_is_for_a_controller((*provider)->catalogue, annotation.key);
    }
    return found;
}

bool service_limits_sources(const struct catalogue *catalogue, const struct service *service)
{
    for (unsigned i = 0; i < service->annotations.count; i++) {
        const struct annotation_spec *spec =
            catalogue_find(catalogue, service->annotations.items[i].key);
        if (spec && (spec->check == CHECK_SOURCE_RANGES || spec->check == CHECK_SECURITY_GROUPS))
            return true;
    }
    return service->source_ranges.count > 0;
}

bool watched_key_on_service(struct arena *arena, const struct catalogue *catalogue,
                            struct watched_key watched, const struct service *service)
{
    if (pairs_get(service->annotations, watched.key))
        return true;
    if (watched.kind != KEY_CLOUD)
        return false;
    for (unsigned i = 0; i < service->annotations.count; i++) {
        struct pair annotation = service->annotations.items[i];
        if (is_split_form(annotation, watched.key) ||
            text_is(watched_key_classify(arena, catalogue, annotation.key, NULL).key, watched.key))
            return true;
    }
    return false;
}
