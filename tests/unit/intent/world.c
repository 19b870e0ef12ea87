#include "intent/world.h"

#include "intent/manifests.h"
#include "intent/owner.h"
#include "kube/service_record.h"
#include "lbdrift/memory.h"
#include "lbdrift/yaml.h"

static void free_world(void *user)
{
    struct intent *world = user;
    struct manifests *manifests = (struct manifests *)world->options.manifests;
    intent_free(world);
    manifests_free(manifests);
}

struct intent *world_new(void)
{
    const struct provider *const *aws = providers;
    while (!text_is((*aws)->id, "aws"))
        aws++;
    struct intent *world = intent_new(&(struct intent_options){
        .provider = *aws,
        .sources = INTENT_OWNER | INTENT_LAST_APPLIED | INTENT_HELM,
        .default_namespace = "shop",
    });
    arena_on_free(scratch, free_world, world);
    return world;
}

static void free_json(void *json)
{
    cJSON_Delete(json);
}

cJSON *world_yaml(const char *text)
{
    struct error err = {0};
    cJSON *json = yaml_parse("test", text, &err);
    assert_string_equal(err.text, "");
    arena_on_free(scratch, free_json, json);
    return json;
}

static void add_service(struct intent *world, const char *name, const char *type,
                        const char *metadata)
{
    const char *text =
        arena_printf(scratch, "{spec: {type: %s}, metadata: {namespace: shop, name: %s, %s}}", type,
                     name, metadata);
    const struct service *service =
        service_parse(scratch, world_yaml(text), world->options.provider->catalogue);
    intent_track(world, tracked_service(world, service_key(scratch, service)), service);
}

void world_load_balancer(struct intent *world, const char *name, const char *metadata)
{
    add_service(world, name, "LoadBalancer", metadata);
}

void world_cluster_ip(struct intent *world, const char *name, const char *metadata)
{
    add_service(world, name, "ClusterIP", metadata);
}

void world_owner(struct intent *world, const char *key, const char *object)
{
    owner_store(world, key, world_yaml(object));
}

void world_revision(struct intent *world, int place, const char *config, const char *defaults,
                    const char *manifest)
{
    cJSON *json = world_yaml(
        arena_printf(scratch, "{config: {%s}, chart: {values: {%s}}}", config, defaults));
    cJSON_AddStringToObject(json, "manifest", manifest);
    struct stored_revision *stored = &release_find_or_add(world, "shop/app")->revisions[place];
    derived_forget(world);
    stored_revision_clear(stored);
    stored->stamp = memory_strdup("stamp");
    stored->revision = revision_reduce(scratch, world->options.provider->catalogue, json,
                                       "Helm release shop/app", "shop");
}

static bool add_document(void *manifests, const cJSON *root, struct error *err)
{
    (void)err;
    manifests_add(manifests,
                  &(struct document){root, "in.yaml", NULL, json_get(root, "format_version")});
    return true;
}

void world_manifests(struct intent *world, const char *text)
{
    struct error err = {0};
    derived_forget(world);
    manifests_free((struct manifests *)world->options.manifests);
    struct manifests *manifests = manifests_new();
    world->options.manifests = manifests;
    yaml_each_document("in.yaml", text, add_document, manifests, &err);
    assert_string_equal(err.text, "");
}

struct declared world_declared(struct intent *world, const char *name)
{
    return intent_declared(world, scratch,
                           tracked_service(world, arena_printf(scratch, "shop/%s", name)));
}

const char *world_losses(struct intent *world)
{
    struct strings losses = {0};
    size_t cursor = 0;
    for (const struct tracked *tracked; (tracked = map_next(&world->services, &cursor));) {
        struct lost_annotations lost = intent_declared(world, scratch, tracked->service).lost;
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
