/* What lasts as long as the process: the loop, the API server's client and the rate limiter. */
#ifndef LBDRIFT_ENGINE_RUNTIME_H
#define LBDRIFT_ENGINE_RUNTIME_H

#include "engine/settings.h"
#include "intent/intent.h"
#include "net/resolver.h"

struct runtime {
    struct engine_settings settings;
    struct loop *loop;
    struct manifests *manifests;
    struct dns_server dns_server;
    struct rate_limiter *rate_limiter;
    struct call_stats cloud_calls, kube_calls;
    struct kube *kube; /* NULL until runtime_connect() has succeeded */
};

/* Call runtime_close() even if this fails. */
bool runtime_open(struct runtime *runtime, const struct engine_settings *settings,
                  struct error *err);
bool runtime_connect(struct runtime *runtime, struct error *err);
void runtime_close(struct runtime *runtime);
/* The namespace that the settings name, or else the kubeconfig's or the Pod's. */
const char *runtime_default_namespace(const struct runtime *runtime);
/* The only namespace in scope, or NULL if all are. */
const char *runtime_namespace(const struct runtime *runtime);

#endif
