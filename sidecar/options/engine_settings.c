#include "options/engine_settings.h"

struct engine_settings options_engine_settings(const struct options *options)
{
    return (struct engine_settings){
        .kubeconfig = options->kubeconfig,
        .context = options->context,
        .scope = {.all_namespaces = options->all_namespaces,
                  .namespace = options->namespace,
                  .name = options->name,
                  .selector = options->selector},
        .provider = options->provider,
        .hints = options->hints,
        .cloud_qps = options->cloud_qps,
        .intent_sources = options->intent_sources,
        .manifests = options->manifests,
        .policy = &options->policy,
    };
}
