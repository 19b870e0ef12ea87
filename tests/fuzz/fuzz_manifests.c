/* Any document, as --manifests, as `lint` and as the owner of a Service. */
#include <stdint.h>

#include "intent/manifest_store.h"
#include "intent/sources/owner.h"
#include "lbdrift/yaml.h"
#include "lint/lint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct readers {
    struct manifests *manifests;
    struct lint *lint;
    struct intent *intent;
};

static bool take_document(void *user, const cJSON *root, struct error *err)
{
    (void)err;
    const struct readers *readers = user;
    struct document document = {root, "input", NULL, json_get(root, "format_version")};
    manifests_add(readers->manifests, &document);
    lint_add(readers->lint, &document);
    owner_store(readers->intent, "uid", root);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct readers readers = {manifests_new(),
                              lint_new(arena, &(struct lint_options){.default_namespace = "shop"})};
    readers.intent = intent_new(&(struct intent_options){.provider = providers[0],
                                                         .sources = intent_source_bit("owner"),
                                                         .manifests = readers.manifests,
                                                         .default_namespace = "shop",
                                                         .keep_arrived = true});
    struct error err = {0};
    yaml_each_manifest("input", arena_strndup(arena, size ? (const char *)data : "", size),
                       take_document, &readers, &err);
    lint_finish(readers.lint);

    struct service service = {"shop", "web", .type = SERVICE_LOAD_BALANCER};
    *LIST_PUSH(arena, &service.owners) = (struct owner_reference){"v1", "Owner", "owner", "uid"};
    pairs_add(arena, &service.annotations, "meta.helm.sh/release-name", "web");
    pairs_add(arena, &service.annotations, "argocd.argoproj.io/tracking-id",
              "web:/Service:shop/web");
    pairs_add(arena, &service.labels, "helm.toolkit.fluxcd.io/name", "web");
    pairs_add(arena, &service.labels, "helm.toolkit.fluxcd.io/namespace", "shop");
    intent_track(readers.intent, NULL, &service);
    intent_declared(readers.intent, arena, &service);

    intent_free(readers.intent);
    manifests_free(readers.manifests);
    arena_free(arena);
    return 0;
}
