#include "intent/fake_intent.h"

#include "intent/manifest_store.h"
#include "intent/sources/owner.h"
#include "kube/service_record.h"
#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"

static void free_intent(void *user)
{
    struct intent *intent = user;
    struct manifests *manifests = (struct manifests *)intent->options.manifests;
    intent_free(intent);
    manifests_free(manifests);
}

struct intent *fake_intent(void)
{
    const struct provider *const *aws = providers;
    while (!text_is((*aws)->id, "aws"))
        aws++;
    struct intent *intent = intent_new(&(struct intent_options){
        .provider = *aws,
        .sources = intent_source_bit("owner") | intent_source_bit("last-applied") |
                   intent_source_bit("helm"),
        .default_namespace = "shop",
    });
    arena_on_free(scratch, free_intent, intent);
    return intent;
}

static void free_json(void *json)
{
    cJSON_Delete(json);
}

cJSON *fake_object(const char *text)
{
    struct error err = {0};
    cJSON *json = yaml_parse("test", text, &err);
    assert_string_equal(err.text, "");
    arena_on_free(scratch, free_json, json);
    return json;
}

static void add_service(struct intent *intent, const char *name, const char *type,
                        const char *metadata)
{
    const char *text =
        arena_printf(scratch, "{spec: {type: %s}, metadata: {namespace: shop, name: %s, %s}}", type,
                     name, metadata);
    const struct service *service =
        service_parse(scratch, fake_object(text), intent_kept_keys(intent->options.provider));
    intent_track(intent, tracked_service(intent, service_key(scratch, service)), service);
}

void fake_load_balancer(struct intent *intent, const char *name, const char *metadata)
{
    add_service(intent, name, "LoadBalancer", metadata);
}

void fake_cluster_ip(struct intent *intent, const char *name, const char *metadata)
{
    add_service(intent, name, "ClusterIP", metadata);
}

void fake_owner(struct intent *intent, const char *key, const char *object)
{
    owner_store(intent, key, fake_object(object));
}

void fake_revision(struct intent *intent, int slot, const char *config, const char *defaults,
                   const char *manifest)
{
    cJSON *json = fake_object(
        arena_printf(scratch, "{config: {%s}, chart: {values: {%s}}}", config, defaults));
    cJSON_AddStringToObject(json, "manifest", manifest);
    struct stored_revision stored = {
        .object_version = memory_strdup("uid 1"),
        .revision = helm_release_scan(scratch, intent->options.provider->catalogue, json,
                                      "Helm release shop/app", "shop"),
    };
    helm_store_revision(intent, "shop/app", slot, stored);
}

static bool add_document(void *manifests, const cJSON *root, struct error *err)
{
    (void)err;
    manifests_add(manifests,
                  &(struct document){root, "in.yaml", NULL, json_get(root, "format_version")});
    return true;
}

void fake_manifests(struct intent *intent, const char *text)
{
    struct error err = {0};
    attribution_cache_clear(intent);
    manifests_free((struct manifests *)intent->options.manifests);
    struct manifests *manifests = manifests_new();
    intent->options.manifests = manifests;
    yaml_each_document("in.yaml", text, add_document, manifests, &err);
    assert_string_equal(err.text, "");
}

struct declared declared_for(struct intent *intent, const char *name)
{
    return intent_declared(intent, scratch,
                           tracked_service(intent, namespaced_name(scratch, "shop", name)));
}

const char *all_losses(struct intent *intent)
{
    struct strings losses = {0};
    size_t cursor = 0;
    for (const struct tracked_service *tracked; (tracked = map_next(&intent->services, &cursor));) {
        struct lost_annotations lost = intent_declared(intent, scratch, tracked->service).lost;
        struct strings keys = {0};
        for (unsigned i = 0; i < lost.count; i++)
            strings_add(scratch, &keys, lost.items[i].key);
        if (keys.count)
            strings_add(scratch, &losses,
                        arena_printf(scratch, "%s: %s", tracked->service->name,
                                     strings_join(scratch, keys, " ")));
    }
    strings_sort(&losses);
    return strings_join(scratch, losses, "; ");
}
