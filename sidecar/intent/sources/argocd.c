/* Argo CD's Applications: those of this cluster, and those of a hub in --manifests. */
#include <ctype.h>
#include <string.h>

#include "intent/gitops.h"
#include "intent/gitops_store.h"
#include "intent/manifest_store.h"
#include "lbdrift/clock.h"

#define TRACKING_ID "argocd.argoproj.io/tracking-id"
#define OWN_LABEL "argocd.argoproj.io/instance"
#define INSTANCE_LABEL "app.kubernetes.io/instance"
#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"
#define USUAL_NAMESPACE "argocd"

/* Until a list is this old, only the Applications that are known to matter are read again. */
enum { LIST_SECONDS = 10 };
enum { MAX_LABEL_LENGTH = 63 };

extern const struct intent_source argocd_source;

struct records LIST_OF(const struct gitops_record *);

struct applications {
    struct gitops_store store;
    struct arena *index_arena; /* NULL until the index is needed */
    struct map index;          /* struct records, by the key of each Service that they list */
    unsigned indexed_changes;
};

static struct applications *applications_of(const struct intent *intent)
{
    return source_state(intent, &argocd_source);
}

/* The marks on a Service. An Application's id is its name, or NAMESPACE_NAME outside Argo CD's own
 * namespace. */

/* Returns NULL unless the tracking id is this Service's: a copy keeps that of its original. */
static const char *tracked_id(struct arena *arena, const struct service *service)
{
    const char *mark = pairs_get(service->annotations, TRACKING_ID);
    const char *colon = mark ? strchr(mark, ':') : NULL;
    if (!text_is(colon, arena_printf(arena, ":/Service:%s", service_key(arena, service))))
        return NULL;
    return arena_strndup(arena, mark, (size_t)(colon - mark));
}

/* Charts set the instance label too, so it proves nothing and counts only if `or_instance`. */
static const char *marked_id(struct arena *arena, const struct service *service, bool or_instance)
{
    const char *id = NULL;
    if (pairs_get(service->annotations, TRACKING_ID))
        id = tracked_id(arena, service);
    else if (!pairs_get(service->annotations, "meta.helm.sh/release-name"))
        id = text_first(pairs_get(service->labels, OWN_LABEL),
                        or_instance ? pairs_get(service->labels, INSTANCE_LABEL) : NULL);
    return is_label_like(id) ? id : NULL;
}

static const char *name_in_id(const char *id)
{
    const char *underscore = strchr(id, '_');
    return underscore ? underscore + 1 : id;
}

/* An id without a namespace is only a guess at where the Application is. */
static const char *key_of_id(struct arena *arena, const char *id)
{
    const char *name = name_in_id(id);
    return namespaced_name(
        arena, name == id ? USUAL_NAMESPACE : arena_strndup(arena, id, (size_t)(name - 1 - id)),
        name);
}

static bool is_in_own_namespace(const struct gitops_object *application)
{
    return !application->controller_namespace ||
           text_is(application->controller_namespace, application->namespace);
}

static bool has_id(const struct gitops_object *application, const char *id)
{
    if (!id || !text_is(name_in_id(id), application->name))
        return false;
    if (name_in_id(id) == id)
        return is_in_own_namespace(application);
    return text_starts(id, application->namespace) && id[strlen(application->namespace)] == '_';
}

/* Returns what is left of an id that is too long for a label, or NULL if it fits. */
static const char *cut_id(struct arena *arena, const struct gitops_object *application)
{
    const char *id = is_in_own_namespace(application)
                         ? application->name
                         : arena_printf(arena, "%s_%s", application->namespace, application->name);
    size_t length = MAX_LABEL_LENGTH;
    if (strlen(id) <= length)
        return NULL;
    while (length > 0 && !isalnum((unsigned char)id[length - 1]))
        length--;
    return arena_strndup(arena, id, length);
}

static bool has_marks(const struct gitops_object *application, const struct service *service)
{
    if (!pairs_get(service->annotations, TRACKING_ID))
        return true;
    struct arena *scratch = arena_new();
    bool agrees = has_id(application, tracked_id(scratch, service));
    arena_free(scratch);
    return agrees;
}

/* Finding a Service's Application. */

static void drop_index(struct applications *applications)
{
    map_free(&applications->index);
    arena_free(applications->index_arena);
    applications->index_arena = NULL;
}

static void build_index(struct applications *applications)
{
    drop_index(applications);
    struct arena *arena = applications->index_arena = arena_new();
    applications->indexed_changes = applications->store.changes;
    size_t cursor = 0;
    for (const struct gitops_record *record;
         (record = map_next(&applications->store.records, &cursor));) {
        struct strings keys = text_split(arena, record->object ? record->services : NULL, " ");
        for (unsigned i = 0; i < keys.count; i++) {
            struct records *records = map_get(&applications->index, keys.items[i]);
            if (!records) {
                records = ARENA_NEW(arena, struct records);
                map_put(&applications->index, keys.items[i], records);
            }
            *LIST_PUSH(arena, records) = record;
        }
    }
}

/* Returns the Applications for this cluster that list the Service, and that its marks agree with.
 */
static struct records find_claims(const struct intent *intent, struct arena *arena,
                                  const struct service *service)
{
    struct applications *applications = applications_of(intent);
    if (!applications->index_arena || applications->indexed_changes != applications->store.changes)
        build_index(applications);
    const struct records *listing = map_get(&applications->index, service_key(arena, service));
    struct records claims = {0};
    for (unsigned i = 0; listing && i < listing->count; i++)
        if (has_marks(listing->items[i]->object, service))
            *LIST_PUSH(arena, &claims) = listing->items[i];
    return claims;
}

/* An export holds the Applications of every spoke, so only the marks can choose among them. */
static const struct gitops_object *find_exported(const struct intent *intent, struct arena *arena,
                                                 const struct service *service)
{
    const char *id = intent->options.manifests ? marked_id(arena, service, true) : NULL;
    const struct stored_manifest *stored =
        id ? manifests_find(intent->options.manifests, &argocd_source,
                            namespaced_name(arena, NULL, name_in_id(id)))
           : NULL;
    const struct gitops_object *found = NULL;
    for (; stored; stored = stored->next) {
        const struct gitops_object *application = stored->user;
        bool is_named = has_id(application, id) || (!pairs_get(service->annotations, TRACKING_ID) &&
                                                    text_is(id, cut_id(arena, application)));
        if (!is_named || !gitops_find_member(application, service))
            continue;
        if (found && !text_is(found->title, application->title))
            return NULL;
        found = found ? found : application;
    }
    return found;
}

/* If two Applications claim the Service, there is no telling whose values it has. */
static struct gitops_link find_link(const struct intent *intent, struct arena *arena,
                                    const struct service *service)
{
    struct gitops_link link = {NULL, &argocd_source, has_marks};
    struct records claims = find_claims(intent, arena, service);
    if (claims.count == 1) {
        link.object = claims.items[0]->object;
        link.changed_at = claims.items[0]->changed_at;
    } else if (claims.count == 0) {
        link.object = find_exported(intent, arena, service);
        link.from_file = link.object;
    }
    return link;
}

/* Reading Applications. */

/* The keys of the Applications that list one of these load balancers, or that its marks name. */
static struct strings find_wanted(const struct intent *intent, struct arena *arena,
                                  struct services services)
{
    struct arena *scratch = arena_new();
    struct map keys = {0}, names = {0}, known_names = {0};
    struct strings ids = {0}, wanted = {0};
    for (unsigned i = 0; i < services.count; i++) {
        const struct service *service = services.items[i];
        if (!service_is_load_balancer(intent->options.provider, service))
            continue;
        const char *id = marked_id(scratch, service, true);
        map_put(&keys, service_key(scratch, service), &keys);
        if (id)
            map_put(&names, name_in_id(id), &names);
        if (marked_id(scratch, service, false))
            strings_add(scratch, &ids, id);
    }
    size_t cursor = 0;
    for (const struct gitops_record *record;
         (record = map_next(&applications_of(intent)->store.records, &cursor));) {
        const char *name = strchr(record->key, '/') + 1;
        struct strings listed = text_split(scratch, record->services, " ");
        bool matters = record->version && map_get(&names, name);
        for (unsigned i = 0; i < listed.count && !matters; i++)
            matters = map_get(&keys, listed.items[i]);
        if (!matters)
            continue;
        strings_add(arena, &wanted, arena_strdup(arena, record->key));
        map_put(&known_names, name, &known_names);
    }
    for (unsigned i = 0; i < ids.count; i++)
        if (name_in_id(ids.items[i]) != ids.items[i] || !map_get(&known_names, ids.items[i]))
            strings_add(arena, &wanted, key_of_id(arena, ids.items[i]));
    map_free(&keys);
    map_free(&names);
    map_free(&known_names);
    arena_free(scratch);
    return wanted;
}

static bool refresh(struct api_calls *calls, struct map *requested, struct services services)
{
    (void)requested;
    struct gitops_store *store = &applications_of(calls->intent)->store;
    bool is_due = store->listed_at == 0 || clock_steady() - store->listed_at > LIST_SECONDS;
    gitops_store_refresh(calls, store,
                         (struct gitops_query){"argoproj.io/v1alpha1", "Application",
                                               "Argo CD's Applications",
                                               find_wanted(calls->intent, calls->arena, services),
                                               .finds_all = services.count && is_due,
                                               .usual_namespace = USUAL_NAMESPACE});
    return false;
}

static void prune(struct intent *intent, struct services services)
{
    struct arena *scratch = arena_new();
    struct strings wanted = find_wanted(intent, scratch, services);
    struct map needed = {0};
    for (unsigned i = 0; i < wanted.count; i++)
        map_put(&needed, wanted.items[i], intent);
    drop_index(applications_of(intent));
    gitops_store_prune(&applications_of(intent)->store, &needed, services.count > 0);
    map_free(&needed);
    arena_free(scratch);
}

static void load_object(struct manifests *manifests, const char *file, const cJSON *object,
                        const char *kind)
{
    (void)kind;
    if (gitops_kind_of(object) != GITOPS_APPLICATION)
        return;
    const struct gitops_object *application = gitops_load(manifests, &argocd_source, file, object);
    const char *cut = application ? cut_id(manifests_arena(manifests), application) : NULL;
    if (cut)
        manifests_store(manifests, &argocd_source, NULL, name_in_id(cut),
                        (struct stored_manifest){.user = application});
}

/* Argo CD leaves no release, so a chart's labels have to show what it rendered together. The
 * Application alone does not: it may hold Services that have nothing to do with each other. */
static struct strings creators(struct arena *arena, const struct service *service)
{
    struct strings names = {0};
    const char *id = marked_id(arena, service, true);
    if (!id || service->owners.count)
        return names;
    const char *chart = service_chart(arena, service);
    if (!chart && !text_is(pairs_get(service->labels, MANAGED_BY_LABEL), "Helm"))
        return names;
    const char *release = text_first(pairs_get(service->labels, INSTANCE_LABEL), id);
    strings_add(arena, &names,
                arena_printf(arena, "release %s/%s%s%s", service->namespace, release,
                             chart ? " of chart " : "", chart ? chart : ""));
    return names;
}

/* Reporting. */

static void collect_failures(const struct intent *intent, struct collector *collector)
{
    struct arena *arena = collector->arena;
    const struct gitops_store *store = &applications_of(intent)->store;
    struct records claims = find_claims(intent, arena, collector->service);
    for (unsigned i = 0; i < claims.count; i++)
        collector_add_failure(collector, claims.items[i]->failure);
    const char *id = marked_id(arena, collector->service, store->is_served);
    if (id || claims.count)
        collector_add_failure(collector, store->failure);
    if (!id || claims.count || store->is_out_of_reach)
        return;
    const struct gitops_record *record = map_get(&store->records, key_of_id(arena, id));
    collector_add_failure(collector, record ? record->failure : NULL);
    if (store->listed_at == 0)
        collector_add_failure(collector, "Argo CD's Applications have not been read yet");
}

static void collect(struct intent *intent, struct collector *collector)
{
    if (source_is_enabled(intent, &argocd_source))
        collect_failures(intent, collector);
    struct gitops_link link = find_link(intent, collector->arena, collector->service);
    if (link.object)
        gitops_collect(intent, collector, link, true);
}

/* Whether an Application of this id has been read, and so is known not to manage the Service. */
static bool was_read(const struct intent *intent, struct arena *arena, const char *id)
{
    const struct gitops_record *record =
        map_get(&applications_of(intent)->store.records, key_of_id(arena, id));
    return record && record->version;
}

static bool is_unread(const struct intent *intent, struct arena *arena,
                      const struct service *service)
{
    const char *id = marked_id(arena, service, false);
    return id && !service->owners.count && !was_read(intent, arena, id) &&
           !find_claims(intent, arena, service).count && !find_exported(intent, arena, service);
}

static struct manager manager_for(struct arena *arena, const char *place, const char *title,
                                  const char *argument, bool may_sync_itself)
{
    const char *sync = arena_printf(arena, "argocd app sync %s", text_shell_word(arena, argument));
    const char *when = may_sync_itself ? "" : ", once it is as in Git,";
    struct manager manager = {
        .place = place,
        .apply = {arena_printf(arena,
                               "once %s is as in Git, sync it, which also applies its other "
                               "pending changes",
                               title),
                  sync},
        .restore = {arena_printf(arena, "sync %s%s to create the Service again", title, when),
                    sync},
        .reverts_live_edits = true,
        .is_gitops = true};
    if (may_sync_itself) {
        manager.pause.text = arena_printf(
            arena,
            "turn off any automated sync of %s, in whatever defines it, so that the change does "
            "not reach the live Service, which may leak the load balancer or make the controller "
            "fail",
            title);
        manager.resume.text =
            arena_printf(arena, "once %s is as in Git, restore its sync policy", title);
    }
    return manager;
}

static struct manager manager(const struct intent *intent, struct arena *arena,
                              const struct service *service)
{
    const struct gitops_object *application = find_link(intent, arena, service).object;
    if (application)
        return manager_for(arena, gitops_place(arena, application, service), application->title,
                           is_in_own_namespace(application)
                               ? application->name
                               : namespaced_name(arena, application->namespace, application->name),
                           application->syncs_itself);
    /* Of several Applications that list the Service, its label names the last to apply it. */
    bool is_claimed = find_claims(intent, arena, service).count > 0;
    const char *id = marked_id(arena, service, is_claimed);
    if (!id || (!is_claimed && !tracked_id(arena, service) && was_read(intent, arena, id)))
        return (struct manager){0};
    const char *name = name_in_id(id) == id ? id : key_of_id(arena, id);
    const char *title = arena_printf(arena, "Application %s", name);
    return manager_for(arena, arena_printf(arena, "Git, in the source of Argo CD's %s", title),
                       title, name, true);
}

const struct intent_source argocd_source = {
    .name = "argocd",
    .default_in_check = true,
    .default_in_run = true,
    .label_prefixes = (const char *const[]){OWN_LABEL, INSTANCE_LABEL, MANAGED_BY_LABEL, NULL},
    .annotation_prefixes = (const char *const[]){TRACKING_ID, NULL},
    .manages = gitops_may_be_sibling,
    .creators = creators,
    .state_size = sizeof(struct applications),
    .refresh = refresh,
    .prune = prune,
    .load_object = load_object,
    .collect = collect,
    .manager = manager,
    .is_unread = is_unread,
    .how_to_read =
        "allow list and get on applications.argoproj.io, or give a hub's Applications to "
        "--manifests",
};
