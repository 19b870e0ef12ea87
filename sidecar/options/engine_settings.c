#include "options/engine_settings.h"

/* Half of ELB's bucket of 40 reads, which the controller shares. */
enum { DEFAULT_CLOUD_BURST = 20 };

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
        .cloud_burst = options->cloud_qps_given ? 0 : DEFAULT_CLOUD_BURST,
        .wants_digests = options->command == COMMAND_RUN,
        .intent_sources = options->intent_sources,
        .manifests = options->manifests,
        .policy = &options->policy,
        .dns_grace = options->grace,
        .baseline = options->baseline,
    };
}
