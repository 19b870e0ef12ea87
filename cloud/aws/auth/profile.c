#include "aws/auth/profile.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "aws/auth/ini.h"
#include "lbdrift/log.h"

static const char *plugin_profile(const struct cloud_hints *hints)
{
    const char *name = cloud_hints_plugin_option(hints, "--profile");
    return name ? name : pairs_get(hints->exec_environment, "AWS_PROFILE");
}

static void choose_name(struct arena *arena, const struct cloud_hints *hints,
                        struct aws_profile *profile)
{
    const struct pair choices[] = {
        {"AWS_PROFILE", getenv("AWS_PROFILE")},
        {"AWS_DEFAULT_PROFILE", getenv("AWS_DEFAULT_PROFILE")},
        {"the kubeconfig", plugin_profile(hints)},
        {NULL, "default"},
    };
    const struct pair *choice = choices;
    while (text_empty(choice->value))
        choice++;
    profile->named_by = choice->key;
    profile->name = arena_strdup(arena, choice->value);
}

static const char *file_path(struct arena *arena, const char *variable, const char *otherwise)
{
    const char *path = getenv(variable), *home = getenv("HOME");
    if (text_empty(path))
        path = otherwise;
    if (!text_starts(path, "~/"))
        return path;
    return text_empty(home) ? NULL : arena_printf(arena, "%s%s", home, path + 1);
}

static bool is_section_of(const char *section, const char *prefix, const char *name)
{
    if (text_is(section, "default"))
        return text_is(name, section);
    if (!text_starts(section, prefix))
        return false;
    section += strlen(prefix);
    size_t length = strlen(name);
    if (*section == '"' || *section == '\'')
        return text_starts(section + 1, name) && section[length + 1] == *section;
    return text_is(section, name);
}

static bool take_file(struct arena *arena, const char *path, const char *section_prefix,
                      struct aws_profile *profile, struct error *err)
{
    /* In a container the home directory is often unreadable, which is not an error. */
    if (!path || access(path, F_OK) != 0)
        return true;
    /* Other profiles' secrets are not kept. */
    struct arena *scratch = arena_new();
    struct ini ini;
    bool read = ini_read(scratch, path, INI_AWS, &ini, err);
    for (unsigned i = read ? ini.count : 0; i-- > 0;) {
        const struct ini_entry *entry = &ini.items[i];
        if (!is_section_of(entry->section, section_prefix, profile->name))
            continue;
        profile->found = true;
        if (entry->key)
            pairs_add(arena, &profile->settings, text_lower(arena, entry->key),
                      arena_strdup(arena, entry->value));
    }
    arena_free(scratch);
    return read;
}

bool aws_profile_reload(struct arena *arena, struct aws_profile *profile, struct error *err)
{
    *profile = (struct aws_profile){.name = profile->name, .named_by = profile->named_by};
    const char *credentials = file_path(arena, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    const char *config = file_path(arena, "AWS_CONFIG_FILE", "~/.aws/config");
    if (!take_file(arena, credentials, "", profile, err))
        return false;
    profile->has_keys = aws_setting(profile, NULL, "aws_access_key_id");
    return take_file(arena, config, "profile ", profile, err);
}

bool aws_profile_load(struct arena *arena, const struct cloud_hints *hints,
                      struct aws_profile *profile, struct error *err)
{
    choose_name(arena, hints, profile);
    return aws_profile_reload(arena, profile, err);
}

void aws_profile_warn_of_override(const struct cloud_hints *hints,
                                  const struct aws_profile *profile)
{
    const char *of_plugin = plugin_profile(hints);
    /* Keys in the environment beat either profile. */
    if (text_empty(of_plugin) || text_is(of_plugin, profile->name) ||
        aws_setting(profile, "AWS_ACCESS_KEY_ID", NULL))
        return;
    log_message(LOG_WARNING,
                "reading AWS with the profile \"%s\" from %s, not with the kubeconfig's \"%s\"; "
                "unset %s to use that one",
                profile->name, profile->named_by, of_plugin, profile->named_by);
}

const char *aws_setting(const struct aws_profile *profile, const char *variable, const char *key)
{
    const char *value = variable ? getenv(variable) : NULL;
    if (text_empty(value) && key)
        value = pairs_get(profile->settings, key);
    return text_empty(value) ? NULL : value;
}

bool aws_setting_is_true(const struct aws_profile *profile, const char *variable, const char *key)
{
    return text_is_nocase(aws_setting(profile, variable, key), "true");
}

const char *aws_profile_region(const struct aws_profile *profile)
{
    const char *region = aws_setting(profile, "AWS_REGION", NULL);
    return region ? region : aws_setting(profile, "AWS_DEFAULT_REGION", "region");
}

void aws_profile_http_options(const struct aws_profile *profile,
                              struct http_client_options *options)
{
    options->extra_ca_file = aws_setting(profile, "AWS_CA_BUNDLE", "ca_bundle");
}
