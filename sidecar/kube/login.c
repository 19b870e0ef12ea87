#include "kube/login.h"

#include <stdlib.h>
#include <string.h>

#include "lbdrift/clock.h"
#include "lbdrift/file.h"
#include "lbdrift/json.h"
#include "lbdrift/memory.h"

enum {
    REREAD_SECONDS = 60,
    PLUGIN_SECONDS = 300, /* a person may have to log in with a browser */
};

struct login {
    struct loop *loop;
    const struct access *access;
    struct identity *identity;
    struct process *plugin;
};

static bool read_certificate(struct arena *arena, struct pem_source certificate,
                             struct pem_source key, struct credential *credential,
                             struct error *err)
{
    credential->certificate_pem =
        pem_read_certificate(arena, certificate, "client-certificate", err);
    if (!credential->certificate_pem)
        return false;
    credential->key_pem = pem_read_key(arena, key, "client-key", credential->certificate_pem, err);
    return credential->key_pem != NULL;
}

bool login_read_files(struct arena *arena, const struct access *access,
                      struct credential *credential, struct error *err)
{
    const char *token = access->token_file ? file_read_token(arena, access->token_file, err) : NULL;

    *credential = (struct credential){.bearer = token ? token : access->token};
    if (access->token_file && !credential->bearer)
        return error_wrap(err, "%s: tokenFile", access->user_origin);
    if (pem_is_given(access->certificate) &&
        !read_certificate(arena, access->certificate, access->key, credential, err))
        return error_wrap(err, "%s", access->user_origin);
    if (access->token_file || access->certificate.file || access->key.file)
        credential->renew_after = REREAD_SECONDS;
    return true;
}

static const char *status_field(struct arena *arena, const cJSON *status, const char *key)
{
    const char *text = json_string(status, key);

    return text_empty(text) ? NULL : arena_strdup(arena, text);
}

bool login_read_plugin_output(struct arena *arena, const char *output,
                              struct credential *credential, struct error *err)
{
    cJSON *json = json_parse(output, strlen(output), err);
    const cJSON *status = json_get(json, "status");
    bool has_status = cJSON_IsObject(status);
    struct pem_source certificate = {.text = status_field(arena, status, "clientCertificateData")};
    struct pem_source key = {.text = status_field(arena, status, "clientKeyData")};
    const char *expiry = status_field(arena, status, "expirationTimestamp");

    *credential = (struct credential){.bearer = status_field(arena, status, "token")};
    cJSON_Delete(json);
    if (!has_status)
        return error_set(err, ERROR_CREDENTIAL,
                         "expected an ExecCredential with a status, in JSON");
    if (expiry && !clock_parse(expiry, &credential->expires_at))
        return error_set(err, ERROR_CREDENTIAL, "status.expirationTimestamp: expected a time");
    if (certificate.text && key.text)
        return read_certificate(arena, certificate, key, credential, err);
    return credential->bearer ||
           error_set(err, ERROR_CREDENTIAL,
                     "expected status.token, or clientCertificateData and clientKeyData");
}

static void plugin_ended(void *user, const char *output, const struct error *failure)
{
    struct login *login = user;
    const struct exec_plugin *plugin = &login->access->plugin;
    struct arena *arena = arena_new();
    struct credential credential;
    struct error err;

    login->plugin = NULL;
    if (output && login_read_plugin_output(arena, output, &credential, &err)) {
        identity_deliver(login->identity, &credential);
    } else {
        if (output)
            error_wrap(&err, "the output of %s", plugin->words.items[0]);
        else if (failure->kind == ERROR_NOT_FOUND && plugin->install_hint)
            error_set(&err, failure->kind, "%s; %s", failure->text,
                      strings_join(arena, text_split(arena, plugin->install_hint, "\n"), " "));
        else
            err = *failure;
        error_wrap(&err, "%s: exec", login->access->user_origin);
        identity_fail(login->identity, &err);
    }
    arena_free(arena);
}

static void run_plugin(void *state, struct identity *identity)
{
    struct login *login = state;
    const struct exec_plugin *plugin = &login->access->plugin;
    struct arena *arena = arena_new();
    struct pairs environment = {0};

    for (unsigned i = 0; i < plugin->environment.count; i++)
        *LIST_PUSH(arena, &environment) = plugin->environment.items[i];
    pairs_add(arena, &environment, "KUBERNETES_EXEC_INFO", plugin->request);
    login->identity = identity;
    login->plugin =
        process_start(login->loop, plugin->words, environment, PLUGIN_SECONDS, plugin_ended, login);
    arena_free(arena);
}

static void read_files(void *state, struct identity *identity)
{
    const struct login *login = state;
    struct arena *arena = arena_new();
    struct credential credential;
    struct error err;

    if (login_read_files(arena, login->access, &credential, &err))
        identity_deliver(identity, &credential);
    else
        identity_fail(identity, &err);
    arena_free(arena);
}

static void login_free(void *state)
{
    struct login *login = state;

    process_cancel(login->plugin);
    free(login);
}

struct identity *login_identity(struct loop *loop, const struct access *access)
{
    static const struct identity_source from_files = {read_files, login_free};
    static const struct identity_source from_plugin = {run_plugin, login_free};
    bool is_static = access->token || access->token_file || pem_is_given(access->certificate);

    /* As in kubectl, no credential goes over plain http, and a token or certificate takes
     * precedence over a plugin. */
    if (!text_starts_nocase(access->server, "https:") ||
        (!is_static && !access->plugin.words.count))
        return NULL;
    struct login *login = memory_alloc(sizeof *login);
    *login = (struct login){.loop = loop, .access = access};
    return identity_new(loop, is_static ? &from_files : &from_plugin, login);
}
