#include "kube/client.h"

#include "kube/reply.h"
#include "kube/transport.h"

/* More than one Node is read, because virtual Nodes say little about the cloud. */
#define FEW_NODES "limit=10"

struct node_request {
    struct arena *arena;
    struct cloud_hints *hints;
    void (*done)(void *user, const struct error *err);
    void *user;
};

static bool have_pair(struct pairs pairs, const char *key, const char *value)
{
    for (unsigned i = 0; i < pairs.count; i++) {
        if (text_is(pairs.items[i].key, key) && text_is(pairs.items[i].value, value))
            return true;
    }
    return false;
}

static void take_node(void *user, const cJSON *node)
{
    const struct node_request *request = user;
    struct arena *arena = request->arena;
    struct cloud_hints *hints = request->hints;
    const char *provider_id = json_string(node, "spec.providerID");

    if (!text_empty(provider_id))
        strings_add_once(arena, &hints->provider_ids, arena_strdup(arena, provider_id));
    JSON_EACH (label, json_at(node, "metadata.labels")) {
        const char *key = label->string, *value = cJSON_GetStringValue(label);

        if (key && value && !have_pair(hints->node_labels, key, value))
            pairs_add(arena, &hints->node_labels, arena_strdup(arena, key),
                      arena_strdup(arena, value));
    }
}

static void nodes_arrived(void *user, const struct http_reply *reply)
{
    const struct node_request *request = user;
    struct error err = reply->error;
    bool fine = err.kind == ERROR_DENIED;

    if (err.kind == ERROR_NONE) {
        cJSON *metadata = reply_page(reply->body, reply->length, take_node, user, &err);
        fine = metadata || error_wrap(&err, "list nodes");
        cJSON_Delete(metadata);
    }
    request->done(request->user, fine ? NULL : &err);
}

void kube_gather_hints(struct kube *kube, struct arena *arena, struct http_group *group,
                       struct cloud_hints *hints, void (*done)(void *user, const struct error *err),
                       void *user)
{
    const struct access *access = kube_access(kube);
    struct node_request *request = ARENA_NEW(arena, struct node_request);

    *request = (struct node_request){.arena = arena, .hints = hints, .done = done, .user = user};
    hints->api_server_url = access->server;
    hints->kubeconfig_cluster = access->cluster_name;
    hints->exec_words = access->plugin.words;
    hints->exec_environment = access->plugin.environment;
    kube_exchange(kube, group,
                  &(struct kube_exchange){
                      .request = {.path = "/api/v1/nodes", .operation = "list nodes"},
                      .query = FEW_NODES,
                      .done = nodes_arrived,
                      .user = request,
                  });
}
