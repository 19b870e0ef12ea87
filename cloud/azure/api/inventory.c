#include "azure/api/inventory.h"

#include <stdlib.h>

#include "azure/expected/catalogue.h"
#include "azure/observed/cluster.h"
#include "azure/provider.h"
#include "lbdrift/memory.h"

/* How many resource groups are listed beside the cluster's own, for each resource type. */
enum { MOST_OTHER_GROUPS = 50 };

void azure_inventory_release(struct inventory *inventory)
{
    if (inventory && --inventory->holders == 0)
        arena_free(inventory->arena);
}

static void release_with_job(void *inventory)
{
    azure_inventory_release(inventory);
}

void azure_inventory_hold(struct inventory *inventory, const struct cloud_job *job)
{
    inventory->holders++;
    arena_on_free(job->arena, release_with_job, inventory);
}

struct stocktaking {
    struct azure *azure;
    struct cloud_job job;
    struct inventory *inventory;
    struct arm_reader reader;
    struct witnesses witnesses;
    struct strings link_groups;
};

static struct target own_public_ips(const struct azure_config *config)
{
    return (struct target){ARM_PUBLIC_IP, config->subscription, config->group};
}

/* Without this list there is no inventory. The others only leave their checks open. */
static bool check_list(const struct stocktaking *stock, struct target target, struct error *err)
{
    const struct lookup *lookup = view_lookup(stock->inventory->view, stock->job.arena, target);
    return lookup->outcome == OUTCOME_READ ||
           error_set(err, lookup->failure_kind, "%s", lookup->failure);
}

static void adopt_inventory(struct stocktaking *stock)
{
    struct azure *azure = stock->azure;
    struct arena *scratch = arena_new();
    const char *name = azure_detect_cluster_name(scratch, &azure->config, stock->inventory->view,
                                                 stock->witnesses);
    if (name) {
        free(azure->learnt_name);
        azure->learnt_name = memory_strdup(name);
    }
    arena_free(scratch);
    azure_inventory_release(azure->inventory);
    azure->inventory = stock->inventory;
    azure->inventory->holders++;
}

static void look_up_details(struct stocktaking *stock)
{
    const struct azure_config *config = &stock->azure->config;
    struct targets ip_groups = stock->inventory->view->ip_groups;
    arm_look_up(&stock->reader, azure_firewall_target(config));
    for (unsigned i = 0; i < ip_groups.count && i < MOST_OTHER_GROUPS; i++)
        arm_look_up(&stock->reader, ip_groups.items[i]);
    for (unsigned i = 0; i < stock->link_groups.count; i++)
        arm_look_up(&stock->reader,
                    (struct target){ARM_LINK, config->subscription, stock->link_groups.items[i]});
}

static void advance_inventory(void *user)
{
    struct stocktaking *stock = user;
    const struct azure_config *config = &stock->azure->config;
    struct error err = {0};
    if (!check_list(stock, azure_balancer_list(config), &err)) {
        stock->job.done(stock->job.user, &err);
        return;
    }
    /* After the load balancers: the controller makes a public IP before the frontend on it. */
    arm_look_up(&stock->reader, own_public_ips(config));
    look_up_details(stock);
    if (stock->reader.pending)
        return;
    bool whole = check_list(stock, own_public_ips(config), &err);
    if (whole)
        adopt_inventory(stock);
    stock->job.done(stock->job.user, whole ? NULL : &err);
}

static void note_service(struct stocktaking *stock, const struct service *service)
{
    struct arena *arena = stock->job.arena;
    if (azure_claim(service).kind != CLAIM_ASKED)
        return;
    if (!stock->azure->config.cluster_name)
        *LIST_PUSH(arena, &stock->witnesses) = azure_witness(arena, service);
    const char *group = plain_text(arena, pairs_get(service->annotations, KEY_LINK_GROUP));
    if (arm_name_possible(group) && stock->link_groups.count <= MOST_OTHER_GROUPS &&
        !strings_have_nocase(stock->link_groups, group))
        strings_add(arena, &stock->link_groups, group);
}

void azure_take_inventory(struct cloud *cloud, struct services services,
                          const struct cloud_job *job)
{
    struct azure *azure = azure_of(cloud);
    struct arena *arena = arena_new();
    struct inventory *inventory = ARENA_NEW(arena, struct inventory);
    *inventory = (struct inventory){arena, view_new(arena, NULL)};
    azure_inventory_hold(inventory, job);

    struct stocktaking *stock = ARENA_NEW(job->arena, struct stocktaking);
    *stock =
        (struct stocktaking){azure, *job, inventory,
                             azure_reader(azure, job, inventory->view, advance_inventory, stock)};
    strings_add(job->arena, &stock->link_groups, azure->config.link_group);
    for (unsigned i = 0; i < services.count; i++)
        note_service(stock, services.items[i]);
    arm_look_up(&stock->reader, azure_balancer_list(&azure->config));
}
