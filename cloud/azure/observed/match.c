#include "azure/observed/match.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "azure/expected/expected.h"

struct matcher {
    struct arena *arena;
    const struct search *search;
    const struct azure_settings *settings;
    const struct resource_set *resources;
    const struct annotations *annotations;
    struct name_prefix name_prefix;
    struct match_result match;
};

static const struct lookup *require(struct matcher *matcher, struct resource_id id)
{
    static const struct lookup pending = {.outcome = OUTCOME_PENDING};
    const struct lookup *lookup = resource_set_lookup(matcher->resources, matcher->arena, id);
    if (lookup)
        return lookup;
    *LIST_PUSH(matcher->arena, &matcher->match.to_read) = id;
    return &pending;
}

/* Returns whether the lookup found the resource or proved it absent. If not, it is recorded in
 * `*unread`, where a failure replaces a pending or denied lookup. */
static bool is_answered(const struct lookup *lookup, const struct lookup **unread)
{
    if (lookup->outcome == OUTCOME_READ || lookup->outcome == OUTCOME_ABSENT)
        return true;
    if (!*unread || lookup->outcome == OUTCOME_FAILED)
        *unread = lookup;
    return false;
}

/* The same for a resource group that an annotation names. If it does not exist, it is empty. */
static bool is_answered_or_no_group(const struct lookup *lookup, const struct lookup **unread)
{
    return lookup->outcome == OUTCOME_NO_GROUP || is_answered(lookup, unread);
}

static struct resource_id list_of(struct resource_id id)
{
    id.name = NULL;
    return id;
}

static int by_port(const void *left, const void *right)
{
    const struct rule *a = *(const struct rule *const *)left;
    const struct rule *b = *(const struct rule *const *)right;
    return a->port != b->port ? a->port - b->port : (int)a->protocol - (int)b->protocol;
}

static struct matched_frontend *add_frontend(struct matcher *matcher,
                                             const struct frontend *frontend)
{
    struct matched_frontend *matched = LIST_PUSH(matcher->arena, &matcher->match.frontends);
    *matched = (struct matched_frontend){frontend};
    return matched;
}

/* A shared frontend keeps the name of its first Service, even after that one has left it. */
static void add_if_own(struct matcher *matcher, const struct frontend *frontend)
{
    struct rules own = {0};
    for (const struct rule *rule = frontend->rules; rule; rule = rule->next_of_frontend)
        if (text_is(rule->name_prefix, matcher->name_prefix.text))
            *LIST_PUSH(matcher->arena, &own) = rule;
    if (own.count)
        qsort(own.items, own.count, sizeof *own.items, by_port);
    if (own.count || !frontend->rules)
        add_frontend(matcher, frontend)->rules = own;
}

static void find_by_name_prefix(struct matcher *matcher)
{
    for (const struct resource_set *resources = matcher->resources; resources;
         resources = resources->parent) {
        const struct frontends *list =
            map_get(&resources->indexes[INDEX_FRONTENDS_BY_NAME_PREFIX], matcher->name_prefix.text);
        for (unsigned i = 0; list && i < list->count; i++)
            add_if_own(matcher, list->items[i]);
    }
}

static const struct frontend *frontend_with_ip(const struct matcher *matcher, struct resource_id ip)
{
    return resource_set_get(matcher->resources, INDEX_FRONTEND_BY_IP,
                            resource_id_key(matcher->arena, ip));
}

static const struct frontend *find_requested(struct matcher *matcher, int family)
{
    struct requested_address requested =
        azure_requested_address(matcher->arena, matcher->annotations, family);
    struct requested group = annotations_requested(matcher->annotations, KEY_IP_GROUP);
    struct resource_id ip = {ARM_PUBLIC_IP, matcher->settings->subscription,
                             group.value ? group.value : matcher->settings->group};
    const struct frontend *private_frontend =
        resource_set_get(matcher->resources, INDEX_FRONTEND_BY_ADDRESS, requested.address);
    if (private_frontend || azure_enabled(matcher->annotations, KEY_INTERNAL) ||
        !arm_name_is_valid(ip.group))
        return private_frontend;
    if (requested.ip_name) {
        ip.name = requested.ip_name->meant;
        return frontend_with_ip(matcher, ip);
    }
    if (!requested.address ||
        !is_answered_or_no_group(require(matcher, ip), &matcher->match.unread[ARM_BALANCER]))
        return NULL;
    const struct public_ip *found =
        resource_set_get(matcher->resources, INDEX_IP_BY_ADDRESS, requested.address);
    return found ? frontend_with_ip(matcher, found->id) : NULL;
}

static void find_by_requested_address(struct matcher *matcher)
{
    EACH_FAMILY (family) {
        const struct frontend *frontend = azure_has_family(matcher->annotations->service, family)
                                              ? find_requested(matcher, family)
                                              : NULL;
        if (frontend)
            add_frontend(matcher, frontend);
    }
}

static const struct frontend *frontend_at(const struct matcher *matcher, const char *address)
{
    const struct public_ip *ip = resource_set_get(matcher->resources, INDEX_IP_BY_ADDRESS, address);
    if (!ip)
        ip = resource_set_get(matcher->search->inventory, INDEX_IP_BY_ADDRESS, address);
    return ip ? frontend_with_ip(matcher, ip->id)
              : resource_set_get(matcher->resources, INDEX_FRONTEND_BY_ADDRESS, address);
}

/* A Service may have no rule on a frontend that it shares. Then only its status leads there. */
static void find_by_status(struct matcher *matcher)
{
    struct match_result *match = &matcher->match;
    const struct service *service = matcher->annotations->service;
    unsigned families = azure_has_family(service, 4) + azure_has_family(service, 6);
    const char *additional = annotations_requested(matcher->annotations, KEY_ADDITIONAL_IPS).value;
    for (unsigned i = 0; i < service->addresses.count && match->frontends.count < families; i++) {
        const char *address = service->addresses.items[i];
        const struct frontend *frontend =
            frontend_at(matcher, address_canonical(matcher->arena, address));
        bool fits = frontend && *name_prefix_of_name(frontend->name).text &&
                    !strings_have(text_split(matcher->arena, additional, ","), address);
        for (unsigned j = 0; j < match->frontends.count; j++)
            fits = fits && match->frontends.items[j].frontend != frontend;
        if (fits)
            add_frontend(matcher, frontend);
    }
}

/* A live read has no public IPs yet, and the inventory may be older than the Service. */
static void require_ips_of_shared_frontends(struct matcher *matcher)
{
    const struct frontends *named = resource_set_get(
        matcher->resources, INDEX_FRONTENDS_BY_NAME_PREFIX, matcher->name_prefix.text);
    for (unsigned i = 0; named && i < named->count; i++) {
        struct resource_id ip = named->items[i]->ip;
        if (ip.name && !resource_set_record(matcher->resources, matcher->arena, ip))
            is_answered(require(matcher, ip), &matcher->match.unread[ARM_BALANCER]);
    }
}

static void confirm_balancer(struct matcher *matcher, struct resource_id id)
{
    if (arm_name_is_valid(id.name) && !resource_set_record(matcher->resources, matcher->arena, id))
        is_answered(require(matcher, id), &matcher->match.unread[ARM_BALANCER]);
}

static void confirm_public_and_internal(struct matcher *matcher, const char *name)
{
    struct resource_id id = azure_balancer_list_id(matcher->settings);
    id.name = name;
    confirm_balancer(matcher, id);
    id.name = arena_printf(matcher->arena, "%s-internal", name);
    confirm_balancer(matcher, id);
}

/* A list silently omits what the identity may not read. To prove absence, each load balancer that
 * could hold the frontend is requested by its id. */
static void confirm_absence(struct matcher *matcher)
{
    const struct search *search = matcher->search;
    struct strings names = matcher->settings->balancer_names;
    for (unsigned i = 0; i < names.count; i++)
        confirm_public_and_internal(matcher, names.items[i]);
    if (!names.count)
        confirm_public_and_internal(matcher,
                                    search->cluster_name ? search->cluster_name : "kubernetes");

    /* The public IP in the status names its load balancer, even one in another resource group. */
    struct strings addresses = matcher->annotations->service->addresses;
    for (unsigned i = 0; i < addresses.count; i++) {
        const char *address = address_canonical(matcher->arena, addresses.items[i]);
        const struct public_ip *ip =
            resource_set_get(search->inventory, INDEX_IP_BY_ADDRESS, address);
        if (ip)
            confirm_balancer(matcher, ip->balancer_id);
    }
    if (!matcher->match.unread[ARM_BALANCER])
        matcher->match.existence = EXISTENCE_ABSENT;
}

static const struct public_ip *find_ip(struct matcher *matcher, struct resource_id id)
{
    const struct public_ip *ip = resource_set_record(matcher->resources, matcher->arena, id);
    const struct lookup **unread = &matcher->match.unread[ARM_PUBLIC_IP];
    if (ip || (!matcher->search->by_id && !is_answered(require(matcher, list_of(id)), unread)))
        return ip;
    /* If a frontend refers to an IP that is absent, the IP was deleted between two calls. It counts
     * as unread. */
    const struct lookup *lookup = require(matcher, id);
    if (is_answered(lookup, unread))
        *unread = lookup;
    return NULL;
}

static void resolve_address(struct matcher *matcher, struct matched_frontend *matched)
{
    const struct frontend *frontend = matched->frontend;
    matched->ip = frontend->ip.name ? find_ip(matcher, frontend->ip) : NULL;
    matched->address = matched->ip ? matched->ip->address : frontend->private_address;
    if (matched->ip)
        matched->family = matched->ip->family;
    else if (matched->address)
        matched->family = text_has(matched->address, ":") ? 6 : 4;
    else if (text_ends_nocase(frontend->name, "-IPv6"))
        matched->family = 6;
    else
        matched->family = azure_has_family(matcher->annotations->service, 4) ? 4 : 6;
}

static int by_rank(const void *left, const void *right)
{
    const struct matched_frontend *a = left;
    const struct matched_frontend *b = right;
    if (a->family != b->family)
        return a->family - b->family;
    if (!a->rules.count != !b->rules.count)
        return a->rules.count ? -1 : 1;
    int order = strcasecmp(a->frontend->balancer->id.name, b->frontend->balancer->id.name);
    return order ? order : strcasecmp(a->frontend->name, b->frontend->name);
}

static bool names_address(const struct nsg *nsg, const char *address)
{
    for (unsigned i = 0; i < nsg->rules.count; i++)
        if (strings_have(nsg->rules.items[i]->hosts, address))
            return true;
    return false;
}

/* Without azure.json, the NSG is the one whose rules name the address, or else the only one that
 * belongs to a cluster, or else the only one. */
static const struct nsg *choose_nsg(const struct matcher *matcher, const char *address)
{
    enum { OF_A_CLUSTER = 1, NAMES_ADDRESS = 2 };
    const struct nsg *best = NULL;
    int best_score = -1;
    bool tied = false;
    for (const struct resource_set *resources = matcher->resources; resources;
         resources = resources->parent) {
        for (unsigned i = 0; i < resources->nsgs.count; i++) {
            const struct nsg *nsg = resources->nsgs.items[i];
            int score = nsg->belongs_to_cluster ? OF_A_CLUSTER : 0;
            if (address && names_address(nsg, address))
                score += NAMES_ADDRESS;
            if (score < best_score)
                continue;
            tied = score == best_score;
            if (!tied || strcasecmp(nsg->id.name, best->id.name) < 0)
                best = nsg;
            best_score = score;
        }
    }
    return tied && best_score < NAMES_ADDRESS ? NULL : best;
}

/* With floating IP off, any destination that is not a frontend counts as a node, so the addresses
 * of all frontends are needed. */
static void require_all_public_ips(struct matcher *matcher)
{
    for (const struct resource_set *resources = matcher->resources; resources;
         resources = resources->parent) {
        for (unsigned i = 0; i < resources->ip_groups.count; i++) {
            const struct lookup *lookup = require(matcher, resources->ip_groups.items[i]);
            if (lookup->outcome != OUTCOME_DENIED)
                is_answered_or_no_group(lookup, &matcher->match.unread[ARM_NSG]);
        }
    }
}

/* Every cluster has an NSG, so an empty list means that the identity may not read it. */
static const struct lookup hidden_nsg = {.id.type = ARM_NSG, .outcome = OUTCOME_DENIED};

static bool has_nsgs(const struct resource_set *resources)
{
    return resources && (resources->nsgs.count || has_nsgs(resources->parent));
}

static bool sends_to_nodes(const struct matcher *matcher)
{
    struct matched_frontends frontends = matcher->match.frontends;
    for (unsigned i = 0; i < frontends.count; i++)
        if (!frontends.items[i].frontend->ip.name && frontends.items[i].family == 6)
            return true;
    return azure_enabled(matcher->annotations, KEY_NO_FLOATING_IP);
}

static void find_nsgs(struct matcher *matcher)
{
    struct match_result *match = &matcher->match;
    match->looked_for |= READS_NSG;
    bool to_nodes = azure_enabled(matcher->annotations, KEY_NO_FLOATING_IP);
    if (sends_to_nodes(matcher))
        require_all_public_ips(matcher);
    const struct lookup *lookup = require(matcher, azure_nsg_id(matcher->settings));
    if (!is_answered(lookup, &match->unread[ARM_NSG]) || match->unread[ARM_NSG])
        return;
    match->nsg_absent = lookup->outcome == OUTCOME_ABSENT;
    if (!match->nsg_absent && !has_nsgs(matcher->resources))
        match->unread[ARM_NSG] = &hidden_nsg;
    for (unsigned i = 0; i < match->frontends.count; i++) {
        struct matched_frontend *matched = &match->frontends.items[i];
        matched->nsg = choose_nsg(matcher, to_nodes ? NULL : matched->address);
        if (!matched->nsg && has_nsgs(matcher->resources))
            match->nsg_unclear = true;
    }
}

static const struct pls *pls_in(const struct matcher *matcher, const struct resource_set *resources)
{
    const struct pls *pls = NULL;
    for (unsigned i = 0; i < matcher->match.frontends.count && !pls; i++) {
        const struct frontend *frontend = matcher->match.frontends.items[i].frontend;
        pls =
            resource_set_get(resources, INDEX_PLS_BY_FRONTEND,
                             frontend_key(matcher->arena, frontend->balancer->id, frontend->name));
    }
    return pls;
}

static void find_pls(struct matcher *matcher)
{
    struct match_result *match = &matcher->match;
    match->looked_for |= READS_PLS;
    bool enabled = azure_enabled(matcher->annotations, KEY_PLS);
    struct requested group = annotations_requested(matcher->annotations, KEY_PLS_GROUP);
    const struct pls *known = pls_in(matcher, matcher->search->inventory);
    struct resource_id id = {ARM_PLS, matcher->settings->subscription,
                             matcher->settings->pls_group};
    const struct lookup *unread = NULL;
    is_answered_or_no_group(require(matcher, id), &unread);
    if (known)
        is_answered_or_no_group(require(matcher, list_of(known->id)), &unread);
    if (group.value && arm_name_is_valid(group.value)) {
        id.group = group.value;
        is_answered_or_no_group(require(matcher, id), &unread);
    }
    match->pls = pls_in(matcher, matcher->resources);
    if (match->pls)
        return;
    struct requested name = annotations_requested(matcher->annotations, KEY_PLS_NAME);
    id.name = name.value ? name.value
                         : arena_printf(matcher->arena, "pls-%s",
                                        match->frontends.items[0].frontend->name);
    if (enabled && !unread && arm_name_is_valid(id.name) &&
        !resource_set_record(matcher->resources, matcher->arena, id))
        is_answered_or_no_group(require(matcher, id), &unread);
    match->unread[ARM_PLS] = unread;
}

struct match_result azure_match_service(struct arena *arena, const struct search *search,
                                        const struct annotations *annotations)
{
    struct matcher matcher = {arena,
                              search,
                              search->settings,
                              search->resources,
                              annotations,
                              name_prefix_of_uid(annotations->service->uid)};
    struct match_result *match = &matcher.match;
    if (!is_answered(require(&matcher, azure_balancer_list_id(search->settings)),
                     &match->unread[ARM_BALANCER]))
        return *match;
    find_by_name_prefix(&matcher);
    if (!match->frontends.count)
        find_by_requested_address(&matcher);
    if (!match->frontends.count)
        require_ips_of_shared_frontends(&matcher);
    find_by_status(&matcher);
    if (!match->frontends.count) {
        confirm_absence(&matcher);
        return *match;
    }
    if (match->unread[ARM_BALANCER]) {
        match->frontends.count = 0;
        return *match;
    }
    match->existence = EXISTENCE_PRESENT;
    for (unsigned i = 0; i < match->frontends.count; i++)
        resolve_address(&matcher, &match->frontends.items[i]);
    qsort(match->frontends.items, match->frontends.count, sizeof *match->frontends.items, by_rank);
    match->looked_for = READS_BALANCER | READS_PUBLIC_IP;

    /* Even a Service with no annotations may have a PLS that it should not have. The NSG is the
     * only resource that some Services do not need. */
    find_pls(&matcher);
    if (azure_requested_sources(arena, annotations).compared ||
        azure_annotations_need(arena, annotations, search->settings, match, READS_NSG))
        find_nsgs(&matcher);
    return *match;
}

const struct matched_frontend *match_frontend(const struct match_result *match, int family)
{
    for (unsigned i = 0; i < match->frontends.count; i++)
        if (match->frontends.items[i].family == family)
            return &match->frontends.items[i];
    return NULL;
}

enum protocol port_protocol(const struct service_port *port)
{
    if (text_is(port->protocol, "SCTP"))
        return PROTOCOL_ALL;
    return text_is(port->protocol, "UDP") ? PROTOCOL_UDP : PROTOCOL_TCP;
}

const struct rule *rule_for_port(const struct matched_frontend *matched,
                                 const struct service_port *port)
{
    for (unsigned i = 0; matched && i < matched->rules.count; i++) {
        const struct rule *rule = matched->rules.items[i];
        if (rule->port == 0 || (rule->port == port->port && rule->protocol == port_protocol(port)))
            return rule;
    }
    return NULL;
}

bool pls_is_owned_by(const struct pls *pls, const struct service *service)
{
    size_t length = service->namespace ? strlen(service->namespace) : 0;
    return pls && length && text_starts_nocase(pls->owner, service->namespace) &&
           pls->owner[length] == '/' && text_is_nocase(pls->owner + length + 1, service->name);
}
