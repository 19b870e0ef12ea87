#include "engine/engine.h"

#include "lbdrift/memory.h"

/* Urgent requests, which all of `check`'s are, get four more. */
enum { RUN_PARALLEL = 4, CHECK_PARALLEL = 12 };

bool runtime_open(struct runtime *runtime, const struct options *options, struct error *err)
{
    *runtime = (struct runtime){.options = options, .loop = loop_new()};
    runtime->rate_limiter = rate_limiter_new(runtime->loop, options->cloud_qps);
    /* `run` is in no hurry, and is judged by its memory. */
    rate_limiter_limit_parallel(runtime->rate_limiter,
                                options->command == COMMAND_RUN ? RUN_PARALLEL : CHECK_PARALLEL);
    if (!options->manifests.count)
        return true;
    runtime->manifests = manifests_load(options->manifests, err);
    return runtime->manifests;
}

bool runtime_connect(struct runtime *runtime, struct error *err)
{
    runtime->kube = kube_open(runtime->loop, runtime->options->kubeconfig,
                              runtime->options->context, &runtime->kube_calls, err);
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

const char *runtime_namespace(const struct runtime *runtime)
{
    if (runtime->options->all_namespaces)
        return NULL;
    return runtime->options->namespace ? runtime->options->namespace
                                       : kube_namespace(runtime->kube);
}
