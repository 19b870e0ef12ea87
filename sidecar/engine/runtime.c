#include "engine/runtime.h"

#include <stdlib.h>

static bool read_dns_server(struct dns_server *server, struct error *err)
{
    const char *setting = getenv("LBDRIFT_DNS_SERVER");
    if (text_empty(setting) || dns_server_parse(setting, server))
        return true;
    struct arena *arena = arena_new();
    error_set(err, ERROR_INVALID,
              "LBDRIFT_DNS_SERVER is %s, but must be an IP address and a port, such as "
              "192.0.2.53:53 or [2001:db8::53]:53",
              text_quote(arena, setting));
    arena_free(arena);
    return false;
}

bool runtime_open(struct runtime *runtime, const struct engine_settings *settings,
                  struct error *err)
{
    *runtime = (struct runtime){.settings = *settings, .loop = loop_new()};
    runtime->rate_limiter = rate_limiter_new(runtime->loop, settings->cloud_qps);
    rate_limiter_limit_parallel(runtime->rate_limiter, settings->parallel_calls);
    if (settings->cloud_burst > 0)
        rate_limiter_limit_burst(runtime->rate_limiter, settings->cloud_burst);
    if (!read_dns_server(&runtime->dns_server, err))
        return false;
    if (!settings->manifests.count)
        return true;
    runtime->manifests = manifests_load(settings->manifests, err);
    return runtime->manifests;
}

bool runtime_connect(struct runtime *runtime, struct error *err)
{
    runtime->kube = kube_open(runtime->loop, runtime->settings.kubeconfig,
                              runtime->settings.context, &runtime->kube_calls, err);
    return runtime->kube;
}

void runtime_close(struct runtime *runtime)
{
    if (runtime->kube)
        kube_close(runtime->kube);
    manifests_free(runtime->manifests);
    rate_limiter_free(runtime->rate_limiter);
    call_stats_free(&runtime->cloud_calls);
    call_stats_free(&runtime->kube_calls);
    loop_free(runtime->loop);
}

const char *runtime_default_namespace(const struct runtime *runtime)
{
    const char *namespace = runtime->settings.scope.namespace;
    return namespace ? namespace : kube_namespace(runtime->kube);
}

const char *runtime_namespace(const struct runtime *runtime)
{
    if (runtime->settings.scope.all_namespaces)
        return NULL;
    return runtime_default_namespace(runtime);
}
