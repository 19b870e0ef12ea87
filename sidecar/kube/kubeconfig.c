#include "kube/kubeconfig.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/file.h"
#include "lbdrift/http.h"
#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"

/* --- Parsing and merging kubeconfigs --- */

#define EXEC_GROUP "client.authentication.k8s.io"

/* One context, cluster or user. Only the first error in its fields is kept in `err`, so that the
 * caller can read all the fields and check once. */
struct entry {
    struct arena *arena;
    const char *path;
    const char *title; /* `kubeconfig PATH: user "ann"` */
    const cJSON *fields;
    bool failed;
    struct error *err;
};

static void field_error(struct entry *entry, const char *field, const char *problem)
{
    if (!entry->failed)
        error_set(entry->err, ERROR_INVALID, "%s: %s: %s", entry->title, field, problem);
    entry->failed = true;
}

static bool is_set(const cJSON *node)
{
    if (cJSON_IsArray(node) || cJSON_IsObject(node))
        return node->child != NULL;
    return cJSON_IsString(node) ? !text_empty(node->valuestring) : node && !cJSON_IsNull(node);
}

static const char *text_field(struct entry *entry, const char *field)
{
    const cJSON *node = json_at(entry->fields, field);
    const char *text = json_scalar_text(entry->arena, node);

    if (!text && is_set(node))
        field_error(entry, field, "expected text");
    return text_first(text_trim(entry->arena, text), NULL);
}

static bool bool_field(struct entry *entry, const char *field)
{
    const cJSON *node = json_at(entry->fields, field);

    if (is_set(node) && !cJSON_IsBool(node))
        field_error(entry, field, "expected true or false, without quotes");
    return cJSON_IsTrue(node);
}

static const cJSON *list_field(struct entry *entry, const char *field)
{
    const cJSON *node = json_at(entry->fields, field);

    if (is_set(node) && !cJSON_IsArray(node))
        field_error(entry, field, "expected a list");
    return cJSON_IsArray(node) ? node : NULL;
}

static const char *resolve_path(const struct entry *entry, const char *path)
{
    const char *slash = strrchr(entry->path, '/');

    if (!path || path[0] == '/')
        return path;
    if (!slash)
        return arena_printf(entry->arena, "./%s", path);
    return arena_printf(entry->arena, "%.*s/%s", (int)(slash - entry->path), entry->path, path);
}

static struct pem_source pem_fields(struct entry *entry, const char *field)
{
    const char *data_field = arena_printf(entry->arena, "%s-data", field);
    const char *data = text_field(entry, data_field);
    struct pem_source source = {.file = resolve_path(entry, text_field(entry, field))};
    size_t length;

    if (!data)
        return source;
    if (source.file)
        field_error(entry, field,
                    arena_printf(entry->arena, "%s is set too; keep one", data_field));
    source.text = text_base64_decode(entry->arena, data, &length);
    if (!text_has(source.text, "-----BEGIN "))
        field_error(entry, data_field, "expected PEM in base64");
    return source;
}

static const char *server_field(struct entry *cluster)
{
    const char *server = text_field(cluster, "server");
    struct error why;

    if (!server) {
        field_error(cluster, "server", "not set");
        return NULL;
    }
    if (!text_has(server, "://"))
        server = arena_printf(cluster->arena, "https://%s", server);
    if (!url_check_endpoint(server, &why))
        field_error(cluster, "server", why.text);
    size_t length = strlen(server);
    while (length > 0 && server[length - 1] == '/')
        length--;
    return arena_strndup(cluster->arena, server, length);
}

static const char *proxy_field(struct entry *cluster)
{
    const char *url = text_field(cluster, "proxy-url");

    /* Go lets a SOCKS proxy resolve host names. libcurl does that only with the socks5h scheme. */
    if (text_starts_nocase(url, "socks5://"))
        return arena_printf(cluster->arena, "socks5h%s", strchr(url, ':'));
    if (url && !text_starts_nocase(url, "http://") && !text_starts_nocase(url, "https://"))
        field_error(cluster, "proxy-url", "expected an http, https or socks5 URL");
    return url;
}

static bool take_cluster(struct entry *cluster, struct access *access)
{
    access->server = server_field(cluster);
    access->tls_server_name = text_field(cluster, "tls-server-name");
    access->proxy_url = proxy_field(cluster);
    access->authority = pem_fields(cluster, "certificate-authority");
    access->insecure = bool_field(cluster, "insecure-skip-tls-verify");
    access->cluster_origin = cluster->title;
    if (access->insecure && pem_is_given(access->authority))
        field_error(cluster, "insecure-skip-tls-verify",
                    "a certificate authority is set too; keep one");
    return !cluster->failed;
}

static void describe_cluster(cJSON *spec, const struct entry *cluster)
{
    static const char *const fields[] = {"server", "tls-server-name", "insecure-skip-tls-verify",
                                         "certificate-authority-data", "proxy-url"};
    cJSON *described = cJSON_AddObjectToObject(spec, "cluster");

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const cJSON *value = json_get(cluster->fields, fields[i]);
        if (value)
            cJSON_AddItemToObject(described, fields[i], cJSON_Duplicate(value, true));
    }
    JSON_EACH (item, json_get(cluster->fields, "extensions")) {
        const cJSON *extension = json_get(item, "extension");
        if (extension && text_is(json_string(item, "name"), EXEC_GROUP "/exec"))
            cJSON_AddItemToObject(described, "config", cJSON_Duplicate(extension, true));
    }
}

static const char *plugin_request(struct entry *user, const struct entry *cluster)
{
    const char *version = text_field(user, "exec.apiVersion");

    if (!text_is(version, EXEC_GROUP "/v1") && !text_is(version, EXEC_GROUP "/v1beta1")) {
        field_error(user, "exec.apiVersion",
                    "expected " EXEC_GROUP "/v1 or " EXEC_GROUP "/v1beta1");
        return NULL;
    }
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "kind", "ExecCredential");
    cJSON_AddStringToObject(request, "apiVersion", version);
    cJSON *spec = cJSON_AddObjectToObject(request, "spec");
    cJSON_AddFalseToObject(spec, "interactive");
    if (bool_field(user, "exec.provideClusterInfo"))
        describe_cluster(spec, cluster);
    const char *text = json_print(user->arena, request);
    cJSON_Delete(request);
    return text;
}

static const char *copy_scalar(struct arena *arena, const cJSON *node)
{
    return arena_strdup(arena, json_scalar_text(arena, node));
}

static void take_plugin(struct entry *user, const struct entry *cluster, struct exec_plugin *plugin)
{
    struct arena *arena = user->arena;
    const char *command = text_field(user, "exec.command");

    if (!command)
        field_error(user, "exec.command", "not set");
    strings_add(arena, &plugin->words,
                text_has(command, "/") ? resolve_path(user, command) : command);
    JSON_EACH (item, list_field(user, "exec.args")) {
        const char *word = copy_scalar(arena, item);
        if (!word)
            field_error(user, "exec.args", "expected a list of text");
        strings_add(arena, &plugin->words, word);
    }
    JSON_EACH (item, list_field(user, "exec.env")) {
        const char *name = copy_scalar(arena, json_get(item, "name"));
        const char *value = copy_scalar(arena, json_get(item, "value"));
        if (text_empty(name))
            field_error(user, "exec.env", "expected a name and a value in each item");
        pairs_add(arena, &plugin->environment, name, value ? value : "");
    }
    if (text_is(text_field(user, "exec.interactiveMode"), "Always"))
        field_error(user, "exec.interactiveMode",
                    "Always is not supported: a plugin gets no input");
    plugin->request = plugin_request(user, cluster);
    plugin->install_hint = text_field(user, "exec.installHint");
}

/* Ignoring one of these fields would make lbdrift act as a different user than kubectl does. */
static void refuse_unsupported(struct entry *user)
{
    static const char passwords[] = "passwords are not supported; use a token";
    static const char impersonation[] = "impersonation is not supported";
    static const struct pair refusals[] = {
        {"auth-provider", "not supported; use an exec plugin, such as kubelogin"},
        {"username", passwords},
        {"password", passwords},
        {"as", impersonation},
        {"as-uid", impersonation},
        {"as-groups", impersonation},
        {"as-user-extra", impersonation},
    };

    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        if (is_set(json_get(user->fields, refusals[i].key)))
            field_error(user, refusals[i].key, refusals[i].value);
    }
}

static bool take_user(struct entry *user, const struct entry *cluster, struct access *access)
{
    refuse_unsupported(user);
    access->user_origin = user->title;
    access->token = text_field(user, "token");
    access->token_file = resolve_path(user, text_field(user, "tokenFile"));
    access->certificate = pem_fields(user, "client-certificate");
    access->key = pem_fields(user, "client-key");
    if (pem_is_given(access->certificate) && !pem_is_given(access->key))
        field_error(user, "client-key", "not set, and the client certificate needs it");
    if (is_set(json_get(user->fields, "exec")))
        take_plugin(user, cluster, &access->plugin);
    return !user->failed;
}

/* The name is checked here, because the server answers an invalid one with an empty list. */
static const char *namespace_field(struct entry *context)
{
    const char *name = text_field(context, "namespace");

    if (name && name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        field_error(context, "namespace", "expected lower-case letters, digits and dashes");
    return name;
}

static const char *paths_of(struct arena *arena, struct kubeconfigs files)
{
    struct strings paths = {0};

    for (unsigned i = 0; i < files.count; i++)
        strings_add(arena, &paths, files.items[i].path);
    return strings_join(arena, paths, ":");
}

/* The caller has set the arena and the error of `entry`. */
static bool find_entry(struct kubeconfigs files, const char *kind, const char *name,
                       struct entry *entry)
{
    struct arena *arena = entry->arena;
    const char *list = arena_printf(arena, "%ss", kind);

    for (unsigned i = 0; i < files.count && !entry->path; i++) {
        JSON_EACH (item, json_get(files.items[i].root, list)) {
            if (!text_is(json_scalar_text(arena, json_get(item, "name")), name))
                continue;
            if (entry->path)
                field_error(entry, "name", "used twice in this file");
            entry->path = files.items[i].path;
            entry->title = arena_printf(arena, "kubeconfig %s: %s %s", entry->path, kind,
                                        text_quote(arena, name));
            entry->fields = json_get(item, kind);
            if (is_set(entry->fields) && !cJSON_IsObject(entry->fields))
                field_error(entry, kind, "expected a map");
        }
    }
    if (!entry->path)
        error_set(entry->err, ERROR_INVALID, "kubeconfig %s: %s: none is named %s",
                  paths_of(arena, files), list, text_quote(arena, name));
    return entry->path && !entry->failed;
}

bool kubeconfigs_resolve(struct arena *arena, struct kubeconfigs files, const char *context_name,
                         struct access *access, struct error *err)
{
    struct entry context = {.arena = arena, .err = err}, cluster = context, user = context;

    if (!context_name)
        return error_set(err, ERROR_INVALID,
                         "kubeconfig %s: current-context: not set; choose one with --context",
                         paths_of(arena, files));
    if (!find_entry(files, "context", context_name, &context))
        return false;
    const char *cluster_name = text_field(&context, "cluster");
    const char *user_name = text_field(&context, "user");
    access->context_name = arena_strdup(arena, context_name);
    access->namespace = namespace_field(&context);
    access->cluster_name = cluster_name;
    access->user_origin = context.title;
    if (!cluster_name)
        field_error(&context, "cluster", "not set");
    if (context.failed || !find_entry(files, "cluster", cluster_name, &cluster) ||
        !take_cluster(&cluster, access))
        return false;
    return !user_name ||
           (find_entry(files, "user", user_name, &user) && take_user(&user, &cluster, access));
}

const char *kubeconfigs_current_context(struct arena *arena, struct kubeconfigs files)
{
    for (unsigned i = 0; i < files.count; i++) {
        const char *name = copy_scalar(arena, json_get(files.items[i].root, "current-context"));
        if (!text_empty(name))
            return name;
    }
    return NULL;
}

bool kubeconfigs_add(struct arena *arena, struct kubeconfigs *files, const char *path,
                     const char *text, struct error *err)
{
    const char *title = arena_printf(arena, "kubeconfig %s", path);
    cJSON *root = yaml_parse(title, text, err);

    if (!root)
        return false;
    json_delete_with(arena, root);
    if (cJSON_IsNull(root))
        return true;
    if (!cJSON_IsObject(root))
        return error_set(err, ERROR_INVALID, "%s: expected a map with clusters and contexts",
                         title);

    struct entry file = {.arena = arena, .title = title, .fields = root, .err = err};
    const char *kind = text_field(&file, "kind");
    if (kind && !text_is(kind, "Config"))
        field_error(&file, "kind", "expected Config");
    text_field(&file, "current-context");
    list_field(&file, "contexts");
    list_field(&file, "clusters");
    list_field(&file, "users");
    *LIST_PUSH(arena, files) = (struct kubeconfig){.path = path, .root = root};
    return !file.failed;
}

/* --- Finding the kubeconfigs, or the Pod's service account --- */

enum { MOST_KUBECONFIG_BYTES = 16 << 20 };

static const char *env_value(const char *name)
{
    return text_first(getenv(name), NULL);
}

static bool in_a_pod(void)
{
    return env_value("KUBERNETES_SERVICE_HOST") && env_value("KUBERNETES_SERVICE_PORT");
}

static const char *service_account_file(struct arena *arena, const char *name)
{
    const char *folder = env_value("LBDRIFT_SERVICE_ACCOUNT_DIR");

    return arena_printf(arena, "%s/%s",
                        text_first(folder, "/var/run/secrets/kubernetes.io/serviceaccount"), name);
}

static void take_service_account(struct arena *arena, struct access *access)
{
    const char *host = env_value("KUBERNETES_SERVICE_HOST");
    const char *port = env_value("KUBERNETES_SERVICE_PORT");

    if (text_has(host, ":"))
        host = arena_printf(arena, "[%s]", host);
    access->server = arena_printf(arena, "https://%s:%s", host, port);
    access->cluster_origin = access->user_origin = "the Pod's service account";
    access->authority.file = service_account_file(arena, "ca.crt");
    access->token_file = service_account_file(arena, "token");
}

static const char *default_namespace(struct arena *arena)
{
    struct error absent;

    if (!in_a_pod())
        return "default";
    const char *name = arena_strdup(arena, env_value("POD_NAMESPACE"));
    if (!name)
        name = file_read_token(arena, service_account_file(arena, "namespace"), &absent);
    return text_first(name, "default");
}

static struct strings kubeconfig_paths(struct arena *arena, const char *kubeconfig)
{
    struct strings paths = {0};

    if (kubeconfig)
        strings_add(arena, &paths, kubeconfig);
    else if (env_value("KUBECONFIG"))
        paths = text_split(arena, env_value("KUBECONFIG"), ":");
    else if (env_value("HOME"))
        strings_add(arena, &paths, arena_printf(arena, "%s/.kube/config", env_value("HOME")));
    return paths;
}

static bool read_files(struct arena *arena, struct strings paths, bool required,
                       struct kubeconfigs *files, struct error *err)
{
    for (unsigned i = 0; i < paths.count; i++) {
        const char *text = file_read_text(arena, paths.items[i], MOST_KUBECONFIG_BYTES, err);

        if (!text && (required || err->kind != ERROR_NOT_FOUND))
            return error_wrap(err, "kubeconfig");
        if (text && !kubeconfigs_add(arena, files, paths.items[i], text, err))
            return false;
    }
    return true;
}

/* The files are read into `scratch`, which is freed soon, because they also hold the credentials of
 * every other cluster. */
static bool find_access(struct arena *arena, struct arena *scratch, const char *kubeconfig,
                        const char *context, struct access *access, struct error *err)
{
    struct strings paths = kubeconfig_paths(scratch, kubeconfig);
    struct kubeconfigs files = {0};

    if (!read_files(scratch, paths, kubeconfig != NULL, &files, err))
        return false;
    if (!context)
        context = kubeconfigs_current_context(scratch, files);
    if (!kubeconfig && !context && in_a_pod()) {
        take_service_account(arena, access);
        return true;
    }
    if (files.count > 0)
        return kubeconfigs_resolve(arena, files, context, access, err);
    if (kubeconfig)
        return error_set(err, ERROR_INVALID, "kubeconfig %s: the file is empty", kubeconfig);
    return error_set(err, ERROR_INVALID,
                     "found no kubeconfig at %s; name one with --kubeconfig or KUBECONFIG",
                     paths.count ? strings_join(scratch, paths, " or ") : "~/.kube/config");
}

struct access *access_find(struct arena *arena, const char *kubeconfig, const char *context,
                           struct error *err)
{
    struct access *access = ARENA_NEW(arena, struct access);
    struct arena *scratch = arena_new();
    bool found = find_access(arena, scratch, text_first(kubeconfig, NULL),
                             text_first(context, NULL), access, err);

    if (found && pem_is_given(access->authority) &&
        !pem_read_certificate(scratch, access->authority, "certificate-authority", err))
        found = error_wrap(err, "%s", access->cluster_origin);
    arena_free(scratch);
    if (!access->namespace)
        access->namespace = default_namespace(arena);
    return found ? access : NULL;
}
