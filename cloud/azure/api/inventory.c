#include "azure/api/inventory.h"

#include <stdlib.h>

#include "azure/expected/catalogue.h"
#include "azure/observed/cluster.h"
#include "azure/observed/neighbours.h"
#include "azure/observed/place.h"
#include "azure/provider.h"
#include "lbdrift/clock.h"
#include "lbdrift/memory.h"

/* How many resource groups are listed beside the cluster's own, for each resource type. */
enum { MOST_OTHER_GROUPS = 50 };
/* After this many seconds, the pages of an unfinished inventory are too old to keep. */
enum { LONGEST_RESUMED = 1800 };

void azure_inventory_release(struct inventory *inventory)
{
    if (inventory && --inventory->references == 0)
        arena_free(inventory->arena);
}

static void release_with_job(void *inventory)
{
    azure_inventory_release(inventory);
}

void azure_inventory_hold(struct inventory *inventory, const struct cloud_job *job)
{
    inventory->references++;
    arena_on_free(job->arena, release_with_job, inventory);
}

struct inventory_job {
    struct azure *azure;
    struct cloud_job job;
    struct inventory *inventory;
    struct arm_reader reader;
    struct cluster_evidence_list evidence;
    struct strings pls_groups;
    struct place_evidence place;
    unsigned pages_before; /* arm_throttled_pages() when it began */
};

static struct resource_id own_public_ips(const struct azure_settings *settings)
{
    return (struct resource_id){ARM_PUBLIC_IP, settings->subscription, settings->group};
}

/* Fails unless a required list was read. If an optional list fails, only the checks that need it
 * are affected. */
static bool check_list(const struct inventory_job *listing, struct resource_id id,
                       struct error *err)
{
    const struct lookup *lookup =
        resource_set_lookup(listing->inventory->resources, listing->job.arena, id);
    return lookup->outcome == OUTCOME_READ ||
           error_set(err, lookup->failure_kind, "%s", lookup->failure);
}

static void replace_inventory(struct inventory_job *listing)
{
    struct azure *azure = listing->azure;
    struct arena *scratch = arena_new();
    const char *name = azure_detect_cluster_name(scratch, &azure->settings,
                                                 listing->inventory->resources, listing->evidence);
    if (name) {
        free(azure->detected_cluster_name);
        azure->detected_cluster_name = memory_strdup(name);
    }
    arena_free(scratch);
    azure_inventory_release(azure->inventory);
    azure->inventory = listing->inventory;
    azure->inventory->references++;
}

static void look_up_details(struct inventory_job *listing)
{
    const struct azure_settings *settings = &listing->azure->settings;
    struct resource_ids ip_groups = listing->inventory->resources->ip_groups;
    arm_look_up(&listing->reader, azure_nsg_id(settings));
    for (unsigned i = 0; i < ip_groups.count && i < MOST_OTHER_GROUPS; i++)
        arm_look_up(&listing->reader, ip_groups.items[i]);
    for (unsigned i = 0; i < listing->pls_groups.count; i++)
        arm_look_up(&listing->reader, (struct resource_id){ARM_PLS, settings->subscription,
                                                           listing->pls_groups.items[i]});
}

static void fail_inventory(struct inventory_job *listing, const struct error *err)
{
    if (err->kind == ERROR_THROTTLED) {
        listing->azure->unfinished = listing->inventory;
        listing->inventory->references++;
    }
    listing->job.done(listing->job.user, err);
}

/* An optional list that throttling cut short would start over each time, and never end. While it
 * makes progress, the last inventory stays in use. */
static bool check_progress(const struct inventory_job *listing, struct error *err)
{
    unsigned pages = arm_throttled_pages(listing->inventory->resources);
    return !listing->azure->inventory || !pages || pages == listing->pages_before ||
           error_set(err, ERROR_THROTTLED,
                     "Azure throttled a list, which the next inventory goes on with");
}

static void advance_inventory(void *user)
{
    struct inventory_job *listing = user;
    const struct azure_settings *settings = &listing->azure->settings;
    struct error err = {0};
    if (!check_list(listing, azure_balancer_list_id(settings), &err)) {
        fail_inventory(listing, &err);
        return;
    }
    /* Public IPs are listed after the load balancers. The controller makes an IP before its
     * frontend, so in this order no frontend's IP is missed. */
    arm_look_up(&listing->reader, own_public_ips(settings));
    look_up_details(listing);
    if (listing->reader.pending)
        return;
    if (!check_list(listing, own_public_ips(settings), &err) || !check_progress(listing, &err) ||
        !azure_check_place(settings, listing->inventory->resources, listing->place,
                           &listing->azure->cluster_found, &err)) {
        fail_inventory(listing, &err);
        return;
    }
    replace_inventory(listing);
    listing->job.done(listing->job.user, NULL);
}

static void add_service(struct inventory_job *listing, const struct service *service)
{
    struct arena *arena = listing->job.arena;
    if (azure_claim(service).kind != CLAIM_ASKED)
        return;
    azure_add_neighbour(listing->inventory->resources, service);
    if (!listing->azure->settings.cluster_name)
        *LIST_PUSH(arena, &listing->evidence) = azure_cluster_evidence(arena, service);
    const char *group = plain_text(arena, pairs_get(service->annotations, KEY_PLS_GROUP));
    if (arm_name_is_valid(group) && listing->pls_groups.count <= MOST_OTHER_GROUPS &&
        !strings_have_nocase(listing->pls_groups, group))
        strings_add(arena, &listing->pls_groups, group);
}

/* The unfinished inventory if it is recent, or else an empty one. The job holds it. */
static struct inventory *inventory_to_fill(struct azure *azure, const struct cloud_job *job)
{
    struct inventory *unfinished = azure->unfinished, *inventory = unfinished;
    if (!unfinished || clock_steady() - unfinished->started_at > LONGEST_RESUMED) {
        struct arena *arena = arena_new();
        inventory = ARENA_NEW(arena, struct inventory);
        *inventory =
            (struct inventory){arena, resource_set_new(arena, NULL), .started_at = clock_steady()};
    }
    inventory->resources->services.count = 0;
    azure_inventory_hold(inventory, job);
    azure->unfinished = NULL;
    azure_inventory_release(unfinished);
    return inventory;
}

void azure_take_inventory(struct cloud *cloud, struct services services,
                          const struct cloud_job *job)
{
    struct azure *azure = azure_of(cloud);
    struct inventory *inventory = inventory_to_fill(azure, job);
    if (inventory->started_at < *job->began_at)
        *job->began_at = inventory->started_at;
    struct inventory_job *listing = ARENA_NEW(job->arena, struct inventory_job);
    *listing = (struct inventory_job){
        azure, *job, inventory,
        azure_reader(azure, job, inventory->resources, advance_inventory, listing)};
    listing->place = azure_place_evidence(job->arena, services);
    strings_add(job->arena, &listing->pls_groups, azure->settings.pls_group);
    for (unsigned i = 0; i < services.count; i++)
        add_service(listing, services.items[i]);
    listing->pages_before = arm_throttled_pages(inventory->resources);
    arm_resume(&listing->reader);
    arm_look_up(&listing->reader, azure_balancer_list_id(&azure->settings));
}
