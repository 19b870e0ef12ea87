#include "kube/access.h"

#include <stdlib.h>

#include "kube/kubeconfig.h"
#include "lbdrift/file.h"

enum { MOST_KUBECONFIG_BYTES = 16 << 20 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return text_empty(value) ? NULL : value;
}

static bool in_a_pod(void)
{
    return variable("KUBERNETES_SERVICE_HOST") && variable("KUBERNETES_SERVICE_PORT");
}

static const char *service_account_file(struct arena *arena, const char *name)
{
    const char *folder = variable("LBDRIFT_SERVICE_ACCOUNT_DIR");

    return arena_printf(arena, "%s/%s",
                        folder ? folder : "/var/run/secrets/kubernetes.io/serviceaccount", name);
}

static void take_service_account(struct arena *arena, struct access *access)
{
    const char *host = variable("KUBERNETES_SERVICE_HOST");
    const char *port = variable("KUBERNETES_SERVICE_PORT");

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
    const char *name = arena_strdup(arena, variable("POD_NAMESPACE"));
    if (!name)
        name = file_read_token(arena, service_account_file(arena, "namespace"), &absent);
    return name ? name : "default";
}

static struct strings places_to_look(struct arena *arena, const char *kubeconfig)
{
    struct strings paths = {0};

    if (kubeconfig)
        strings_add(arena, &paths, kubeconfig);
    else if (variable("KUBECONFIG"))
        paths = text_split(arena, variable("KUBECONFIG"), ":");
    else if (variable("HOME"))
        strings_add(arena, &paths, arena_printf(arena, "%s/.kube/config", variable("HOME")));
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

/* `scratch` takes the files, which also hold the credentials of every other cluster. */
static bool find(struct arena *arena, struct arena *scratch, const char *kubeconfig,
                 const char *context, struct access *access, struct error *err)
{
    struct strings paths = places_to_look(scratch, kubeconfig);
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
    bool found = find(arena, scratch, text_empty(kubeconfig) ? NULL : kubeconfig,
                      text_empty(context) ? NULL : context, access, err);

    if (found && pem_is_given(access->authority) &&
        !pem_read_certificate(scratch, access->authority, "certificate-authority", err))
        found = error_wrap(err, "%s", access->cluster_origin);
    arena_free(scratch);
    if (!access->namespace)
        access->namespace = default_namespace(arena);
    return found ? access : NULL;
}
