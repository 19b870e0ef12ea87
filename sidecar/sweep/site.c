#include "sweep/sweep.h"

#include "lbdrift/memory.h"

/* Urgent requests, which all of `check`'s are, get four more. */
enum { RUN_PARALLEL = 4, CHECK_PARALLEL = 12 };

bool site_open(struct site *site, const struct options *options, struct error *err)
{
    *site = (struct site){.options = options, .loop = loop_new()};
    memory_release_startup_pages();
    site->quota = quota_new(site->loop, options->cloud_qps);
    /* `run` is in no hurry, and is judged by its memory. */
    quota_limit_parallel(site->quota,
                         options->command == COMMAND_RUN ? RUN_PARALLEL : CHECK_PARALLEL);
    if (!options->manifests.count)
        return true;
    site->manifests = manifests_load(options->manifests, err);
    return site->manifests;
}

bool site_connect(struct site *site, struct error *err)
{
    site->kube = kube_open(site->loop, site->options->kubeconfig, site->options->context,
                           &site->kube_calls, err);
    return site->kube;
}

void site_close(struct site *site)
{
    if (site->kube)
        kube_close(site->kube);
    manifests_free(site->manifests);
    quota_free(site->quota);
    tally_free(&site->cloud_calls);
    tally_free(&site->kube_calls);
    loop_free(site->loop);
}

const char *site_namespace(const struct site *site)
{
    if (site->options->all_namespaces)
        return NULL;
    return site->options->namespace ? site->options->namespace : kube_namespace(site->kube);
}
