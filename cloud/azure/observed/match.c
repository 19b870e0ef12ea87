#include "azure/observed/match.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct matcher {
    struct arena *arena;
    const struct search *search;
    const struct azure_config *config;
    const struct view *view;
    const struct annotations *annotations;
    struct base base;
    struct matched match;
};

static const struct lookup *need(struct matcher *matcher, struct target target)
{
    static const struct lookup pending = {.outcome = OUTCOME_PENDING};
    const struct lookup *lookup = view_lookup(matcher->view, matcher->arena, target);
    if (lookup)
        return lookup;
    *LIST_PUSH(matcher->arena, &matcher->match.needs) = target;
    return &pending;
}

/* Notes a lookup that settles nothing, and returns whether this one does. */
static bool settles(const struct lookup *lookup, const struct lookup **gap)
{
    if (lookup->outcome == OUTCOME_READ || lookup->outcome == OUTCOME_ABSENT)
        return true;
    if (!*gap || lookup->outcome == OUTCOME_FAILED)
        *gap = lookup;
    return false;
}

/* The same for a group that an annotation names: if it does not exist, it holds nothing. */
static bool settles_in_asked_group(const struct lookup *lookup, const struct lookup **gap)
{
    return lookup->outcome == OUTCOME_NO_GROUP || settles(lookup, gap);
}

static struct target list_of(struct target target)
{
    target.name = NULL;
    return target;
}

static int by_port(const void *left, const void *right)
{
    const struct rule *a = *(const struct rule *const *)left;
    const struct rule *b = *(const struct rule *const *)right;
    return a->port != b->port ? a->port - b->port : (int)a->protocol - (int)b->protocol;
}

static struct front *add_front(struct matcher *matcher, const struct frontend *frontend)
{
    struct front *front = LIST_PUSH(matcher->arena, &matcher->match.fronts);
    *front = (struct front){frontend};
    return front;
}

/* A shared frontend keeps the name of its first Service, even after that one has left it. */
static void consider(struct matcher *matcher, const struct frontend *frontend)
{
    struct rules own = {0};
    for (const struct rule *rule = frontend->rules; rule; rule = rule->next_of_frontend)
        if (text_is(rule->base, matcher->base.text))
            *LIST_PUSH(matcher->arena, &own) = rule;
    if (own.count)
        qsort(own.items, own.count, sizeof *own.items, by_port);
    if (own.count || !frontend->rules)
        add_front(matcher, frontend)->rules = own;
}

static void find_by_base(struct matcher *matcher)
{
    for (const struct view *view = matcher->view; view; view = view->under) {
        const struct frontends *list =
            map_get(&view->indexes[INDEX_FRONTENDS_OF_BASE], matcher->base.text);
        for (unsigned i = 0; list && i < list->count; i++)
            consider(matcher, list->items[i]);
    }
}

static const struct frontend *frontend_with_ip(const struct matcher *matcher, struct target ip)
{
    return view_get(matcher->view, INDEX_FRONTEND_BY_IP, target_key(matcher->arena, ip));
}

static const struct frontend *find_requested(struct matcher *matcher, int family)
{
    struct address_ask ask = azure_address_asked(matcher->arena, matcher->annotations, family);
    const struct annotation *group = azure_asked(matcher->annotations, KEY_IP_GROUP);
    struct target ip = {ARM_PUBLIC_IP, matcher->config->subscription,
                        group ? group->meant : matcher->config->group};
    const struct frontend *inner = view_get(matcher->view, INDEX_FRONTEND_BY_ADDRESS, ask.address);
    if (inner || azure_switched_on(matcher->annotations, KEY_INTERNAL) ||
        !arm_name_possible(ip.group))
        return inner;
    if (ask.ip_name) {
        ip.name = ask.ip_name->meant;
        return frontend_with_ip(matcher, ip);
    }
    if (!ask.address || !settles_in_asked_group(need(matcher, ip), &matcher->match.balancer_gap))
        return NULL;
    const struct public_ip *found = view_get(matcher->view, INDEX_IP_BY_ADDRESS, ask.address);
    return found ? frontend_with_ip(matcher, found->target) : NULL;
}

static void find_by_request(struct matcher *matcher)
{
    EACH_FAMILY(family)
    {
        const struct frontend *frontend = azure_has_family(matcher->annotations->service, family)
                                              ? find_requested(matcher, family)
                                              : NULL;
        if (frontend)
            add_front(matcher, frontend);
    }
}

static void confirm_balancer(struct matcher *matcher, struct target target)
{
    if (arm_name_possible(target.name) && !view_resource(matcher->view, matcher->arena, target))
        settles(need(matcher, target), &matcher->match.balancer_gap);
}

static void confirm_pair(struct matcher *matcher, const char *name)
{
    struct target target = azure_balancer_list(matcher->config);
    target.name = name;
    confirm_balancer(matcher, target);
    target.name = arena_printf(matcher->arena, "%s-internal", name);
    confirm_balancer(matcher, target);
}

/* A list leaves out what the identity may not read, so each load balancer that could hold the
 * frontend is asked for by its id. */
static void confirm_absence(struct matcher *matcher)
{
    const struct search *search = matcher->search;
    struct strings names = matcher->config->balancer_names;
    for (unsigned i = 0; i < names.count; i++)
        confirm_pair(matcher, names.items[i]);
    if (!names.count)
        confirm_pair(matcher, search->cluster_name ? search->cluster_name : "kubernetes");

    /* The public IP in the status tells where it is used, even in a group that nobody named. */
    struct strings addresses = matcher->annotations->service->addresses;
    for (unsigned i = 0; i < addresses.count; i++) {
        const char *address = address_canonical(matcher->arena, addresses.items[i]);
        const struct public_ip *ip = view_get(search->earlier, INDEX_IP_BY_ADDRESS, address);
        if (ip)
            confirm_balancer(matcher, ip->holder);
    }
    if (!matcher->match.balancer_gap)
        matcher->match.existence = EXISTENCE_ABSENT;
}

static const struct public_ip *find_ip(struct matcher *matcher, struct target target)
{
    const struct public_ip *ip = view_resource(matcher->view, matcher->arena, target);
    const struct lookup **gap = &matcher->match.ip_gap;
    if (ip || (!matcher->search->by_id && !settles(need(matcher, list_of(target)), gap)))
        return ip;
    /* An IP that is absent while a frontend holds it has gone between two calls. */
    const struct lookup *lookup = need(matcher, target);
    if (settles(lookup, gap))
        *gap = lookup;
    return NULL;
}

static void complete_front(struct matcher *matcher, struct front *front)
{
    const struct frontend *frontend = front->frontend;
    front->ip = frontend->ip.name ? find_ip(matcher, frontend->ip) : NULL;
    front->address = front->ip ? front->ip->address : frontend->private_address;
    if (front->ip)
        front->family = front->ip->family;
    else if (front->address)
        front->family = text_has(front->address, ":") ? 6 : 4;
    else if (text_ends_nocase(frontend->name, "-IPv6"))
        front->family = 6;
    else
        front->family = azure_has_family(matcher->annotations->service, 4) ? 4 : 6;
}

static int by_rank(const void *left, const void *right)
{
    const struct front *a = left;
    const struct front *b = right;
    if (a->family != b->family)
        return a->family - b->family;
    if (!a->rules.count != !b->rules.count)
        return a->rules.count ? -1 : 1;
    int order = strcasecmp(a->frontend->balancer->target.name, b->frontend->balancer->target.name);
    return order ? order : strcasecmp(a->frontend->name, b->frontend->name);
}

/* Without azure.json: the group whose rules name the address, or else the only one that is a
 * cluster's, or else the only one. */
static const struct firewall *choose_firewall(const struct matcher *matcher, const char *address)
{
    enum { OF_A_CLUSTER = 1, NAMES_ADDRESS = 2 };
    const struct firewall *best = NULL;
    int best_score = -1;
    bool tied = false;
    for (const struct view *view = matcher->view; view; view = view->under) {
        for (unsigned i = 0; i < view->firewalls.count; i++) {
            const struct firewall *firewall = view->firewalls.items[i];
            int score = firewall->of_a_cluster ? OF_A_CLUSTER : 0;
            if (address && map_get(firewall->rules_by_address, address))
                score += NAMES_ADDRESS;
            if (score < best_score)
                continue;
            tied = score == best_score;
            if (!tied || strcasecmp(firewall->target.name, best->target.name) < 0)
                best = firewall;
            best_score = score;
        }
    }
    return tied && best_score < NAMES_ADDRESS ? NULL : best;
}

/* With floating IP off, the nodes are told from the frontends by the addresses of all frontends. */
static void need_all_public_ips(struct matcher *matcher)
{
    for (const struct view *view = matcher->view; view; view = view->under) {
        for (unsigned i = 0; i < view->ip_groups.count; i++) {
            const struct lookup *lookup = need(matcher, view->ip_groups.items[i]);
            if (lookup->outcome != OUTCOME_DENIED)
                settles_in_asked_group(lookup, &matcher->match.firewall_gap);
        }
    }
}

/* Every cluster has a security group, so an empty list has left out what may not be read. */
static const struct lookup hidden_firewall = {.target.type = ARM_FIREWALL,
                                              .outcome = OUTCOME_DENIED};

static bool has_firewalls(const struct view *view)
{
    return view && (view->firewalls.count || has_firewalls(view->under));
}

static void find_firewalls(struct matcher *matcher)
{
    struct matched *match = &matcher->match;
    struct sources_ask ask = azure_sources_asked(matcher->arena, matcher->annotations);
    bool is_public = false;
    for (unsigned i = 0; i < match->fronts.count; i++)
        is_public = is_public || match->fronts.items[i].frontend->ip.name;
    if (!ask.compared || !(is_public || ask.restricted))
        return;
    bool to_nodes = azure_switched_on(matcher->annotations, KEY_NO_FLOATING_IP);
    if (to_nodes)
        need_all_public_ips(matcher);
    const struct lookup *lookup = need(matcher, azure_firewall_target(matcher->config));
    if (!settles(lookup, &match->firewall_gap) || match->firewall_gap)
        return;
    match->firewall_absent = lookup->outcome == OUTCOME_ABSENT;
    if (!match->firewall_absent && !has_firewalls(matcher->view))
        match->firewall_gap = &hidden_firewall;
    for (unsigned i = 0; i < match->fronts.count; i++) {
        struct front *front = &match->fronts.items[i];
        front->firewall = choose_firewall(matcher, to_nodes ? NULL : front->address);
        if (!front->firewall && has_firewalls(matcher->view))
            match->firewall_unclear = true;
    }
}

static const struct private_link *link_in(const struct matcher *matcher, const struct view *view)
{
    const struct private_link *link = NULL;
    for (unsigned i = 0; i < matcher->match.fronts.count && !link; i++) {
        const struct frontend *frontend = matcher->match.fronts.items[i].frontend;
        link = view_get(view, INDEX_LINK_BY_FRONTEND,
                        frontend_key(matcher->arena, frontend->balancer->target, frontend->name));
    }
    return link;
}

static void find_link(struct matcher *matcher)
{
    struct matched *match = &matcher->match;
    bool asked = azure_switched_on(matcher->annotations, KEY_LINK);
    const struct annotation *group = azure_asked(matcher->annotations, KEY_LINK_GROUP);
    const struct private_link *earlier = link_in(matcher, matcher->search->earlier);
    struct target target = {ARM_LINK, matcher->config->subscription, matcher->config->link_group};
    const struct lookup *gap = NULL;
    settles_in_asked_group(need(matcher, target), &gap);
    if (earlier)
        settles_in_asked_group(need(matcher, list_of(earlier->target)), &gap);
    if (group && arm_name_possible(group->meant)) {
        target.group = group->meant;
        settles_in_asked_group(need(matcher, target), &gap);
    }
    match->link = link_in(matcher, matcher->view);
    if (match->link)
        return;
    const struct annotation *name = azure_asked(matcher->annotations, KEY_LINK_NAME);
    target.name =
        name ? name->meant
             : arena_printf(matcher->arena, "pls-%s", match->fronts.items[0].frontend->name);
    if (asked && !gap && arm_name_possible(target.name) &&
        !view_resource(matcher->view, matcher->arena, target))
        settles_in_asked_group(need(matcher, target), &gap);
    match->link_gap = gap;
}

struct matched azure_match(struct arena *arena, const struct search *search,
                           const struct annotations *annotations)
{
    struct matcher matcher = {arena,          search,
                              search->config, search->view,
                              annotations,    azure_base_of_uid(annotations->service->uid)};
    struct matched *match = &matcher.match;
    if (!settles(need(&matcher, azure_balancer_list(search->config)), &match->balancer_gap))
        return *match;
    find_by_base(&matcher);
    if (!match->fronts.count)
        find_by_request(&matcher);
    if (!match->fronts.count) {
        confirm_absence(&matcher);
        return *match;
    }
    if (match->balancer_gap) {
        match->fronts.count = 0;
        return *match;
    }
    match->existence = EXISTENCE_PRESENT;
    for (unsigned i = 0; i < match->fronts.count; i++)
        complete_front(&matcher, &match->fronts.items[i]);
    qsort(match->fronts.items, match->fronts.count, sizeof *match->fronts.items, by_rank);
    find_firewalls(&matcher);
    find_link(&matcher);
    return *match;
}

const struct front *match_front(const struct matched *match, int family)
{
    for (unsigned i = 0; i < match->fronts.count; i++)
        if (match->fronts.items[i].family == family)
            return &match->fronts.items[i];
    return NULL;
}

enum protocol port_protocol(const struct service_port *port)
{
    if (text_is(port->protocol, "SCTP"))
        return PROTOCOL_ALL;
    return text_is(port->protocol, "UDP") ? PROTOCOL_UDP : PROTOCOL_TCP;
}

const struct rule *front_rule(const struct front *front, const struct service_port *port)
{
    for (unsigned i = 0; front && i < front->rules.count; i++) {
        const struct rule *rule = front->rules.items[i];
        if (rule->port == 0 || (rule->port == port->port && rule->protocol == port_protocol(port)))
            return rule;
    }
    return NULL;
}

bool link_is_owned_by(const struct private_link *link, const struct service *service)
{
    size_t length = service->namespace ? strlen(service->namespace) : 0;
    return link && length && text_starts_nocase(link->owner, service->namespace) &&
           link->owner[length] == '/' && text_is_nocase(link->owner + length + 1, service->name);
}
