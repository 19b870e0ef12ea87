#include "azure/observed/observed.h"

#include "azure/expected/commands.h"
#include "azure/expected/expected.h"
#include "azure/observed/coverage.h"
#include "azure/observed/firewall.h"
#include "azure/observed/neighbours.h"

struct observer {
    struct arena *arena;
    const struct service *service;
    const struct match_result *match;
    const struct lb *want;
    struct lb *have;
};

static struct field_writer observed_writer(const struct observer *observer, enum check check,
                                           const char *scope)
{
    return (struct field_writer){observer->arena, observer->have, check, scope};
}

static void add_value(const struct observer *observer, struct field *field, const char *value)
{
    if (value && !strings_have_nocase(field->values, value))
        strings_add(observer->arena, &field->values, arena_strdup(observer->arena, value));
}

static void add_resource(const struct observer *observer, struct resource_id id)
{
    strings_add_once(observer->arena, &observer->have->resources,
                     resource_id_text(observer->arena, id));
}

static void observe_exposure(const struct observer *observer)
{
    struct matched_frontends frontends = observer->match->frontends;
    struct field *field = write_text(observed_writer(observer, CHECK_EXPOSURE, NULL), NULL, NULL);
    struct strings addresses = {0};
    observer->have->exposure = EXPOSURE_INTERNAL;
    for (unsigned i = 0; i < frontends.count; i++) {
        bool is_public = frontends.items[i].frontend->ip.name;
        add_value(observer, field, exposure_name(is_public ? EXPOSURE_PUBLIC : EXPOSURE_INTERNAL));
        if (is_public)
            observer->have->exposure = EXPOSURE_PUBLIC;
        if (frontends.items[i].address)
            strings_add(observer->arena, &addresses, frontends.items[i].address);
    }
    field->note = strings_join(observer->arena, addresses, ", ");
    if (addresses.count == frontends.count)
        write_list(observed_writer(observer, CHECK_ADDRESS, NULL), FIELD_STATUS, addresses);
}

/* The frontends of both families on one load balancer are one destination. */
static void add_destination(const struct observer *observer, const struct matched_frontend *matched)
{
    struct arena *arena = observer->arena;
    struct destinations *all = &observer->have->destinations;
    const char *name = matched->frontend->balancer->id.name;
    unsigned at = 0;
    while (at < all->count && !text_is_nocase(all->items[at].name, name))
        at++;
    if (at == all->count)
        LIST_PUSH(arena, all)->name = arena_strdup(arena, name);
    all->items[at].exposure = matched->frontend->ip.name ? EXPOSURE_PUBLIC : EXPOSURE_INTERNAL;
    if (matched->address)
        strings_add(arena, &all->items[at].addresses, arena_strdup(arena, matched->address));
}

static void observe_balancers(const struct observer *observer)
{
    struct arena *arena = observer->arena;
    struct matched_frontends frontends = observer->match->frontends;
    struct field_writer writer = observed_writer(observer, CHECK_DUPLICATE, NULL);
    struct field *names = write_text(writer, FIELD_BALANCERS, NULL);
    struct field *configurations =
        write_text(writer_for_check(writer, CHECK_ADDRESS), FIELD_CONFIGURATION, NULL);
    struct strings skus = {0};
    struct strings families = {0};
    for (unsigned i = 0; i < frontends.count; i++) {
        const struct balancer *balancer = frontends.items[i].frontend->balancer;
        add_resource(observer, balancer->id);
        add_destination(observer, &frontends.items[i]);
        add_value(observer, names, balancer->id.name);
        add_value(observer, configurations, configuration_name(arena, balancer));
        strings_add_once(arena, &families, frontends.items[i].family == 6 ? "IPv6" : "IPv4");
        if (balancer->sku)
            strings_add_once(arena, &skus, balancer->sku);
    }
    if (skus.count)
        observer->have->type =
            write_list(writer_for_check(writer, CHECK_TYPE), NULL, skus)->values.items[0];
    if (!observer->match->unread[ARM_PUBLIC_IP])
        write_list(writer_for_check(writer, CHECK_IP_FAMILY), NULL, families);
}

static void observe_public_ip(const struct observer *observer,
                              const struct matched_frontend *matched)
{
    struct field_writer writer = observed_writer(
        observer, CHECK_ADDRESS,
        family_scope(observer->arena, observer->service, matched->family, "public IP"));
    const struct public_ip *ip = matched->ip;
    write_text(writer, FIELD_NAME, matched->frontend->ip.name);
    write_text(writer, FIELD_GROUP, matched->frontend->ip.group);
    if (!ip)
        return;
    write_text(writer, FIELD_PREFIX, ip->prefix_id);
    write_text(writer_for_check(writer, CHECK_DNS_LABEL), FIELD_DNS_LABEL, ip->dns_label);
    writer.check = CHECK_TAGS;
    write_list(writer, FIELD_IP_TAGS, ip->ip_tags);
    for (unsigned i = 0; i < ip->tags.count; i++)
        write_text(writer, tag_field_name(observer->arena, ip->tags.items[i].key),
                   ip->tags.items[i].value);
}

static void observe_frontend(const struct observer *observer,
                             const struct matched_frontend *matched)
{
    struct field_writer writer = observed_writer(
        observer, CHECK_ADDRESS,
        family_scope(observer->arena, observer->service, matched->family, "frontend"));
    if (matched->address)
        write_text(writer, FIELD_ADDRESS, matched->address);
    if (matched->frontend->ip.name)
        observe_public_ip(observer, matched);
    else
        write_text(writer_for_check(writer, CHECK_SUBNET), FIELD_SUBNET, matched->frontend->subnet);
}

static void observe_probe(const struct observer *observer, const char *scope,
                          const struct probe *probe)
{
    struct field *field = write_text(observed_writer(observer, CHECK_HEALTH_CHECK, scope),
                                     FIELD_PROBE, probe ? "present" : NULL);
    if (!probe)
        return;
    field->note = probe->shared ? "shared by all Services" : NULL;
    struct field_writer writer =
        observed_writer(observer, CHECK_HEALTH_CHECK, probe_scope(observer->arena, scope));
    write_text(writer, FIELD_PROTOCOL, probe->protocol);
    write_number(writer, FIELD_PORT, probe->port);
    if (probe->path)
        write_text(writer, FIELD_PATH, probe->path);
    write_number(writer, FIELD_INTERVAL, probe->interval);
    write_number(writer, FIELD_COUNT, probe->count);
}

static void observe_rule(const struct observer *observer, int family, const struct rule *rule)
{
    const char *scope =
        rule_scope(observer->arena, observer->service, family, rule->protocol, rule->port);
    struct field_writer writer = observed_writer(observer, CHECK_ATTRIBUTES, scope);
    if (rule->port)
        write_number(writer_for_check(writer, CHECK_LISTENERS), FIELD_BACKEND_PORT,
                     rule->backend_port);
    write_on_off(writer, FIELD_FLOATING_IP, rule->floating_ip);
    write_number(writer, FIELD_IDLE_TIMEOUT, rule->idle_minutes);
    write_on_off(writer, FIELD_TCP_RESET, rule->tcp_reset);
    write_text(writer, FIELD_DISTRIBUTION, rule->distribution);
    observe_probe(observer, scope, rule->probe);
}

/* Rules in a family that was not requested are left out, because `ip-family` reports that. */
static void observe_rules(const struct observer *observer)
{
    struct arena *arena = observer->arena;
    struct field *rules =
        write_text(observed_writer(observer, CHECK_LISTENERS, NULL), FIELD_RULES, NULL);
    struct strings paths = {0};
    for (unsigned i = 0; i < observer->match->frontends.count; i++) {
        const struct matched_frontend *matched = &observer->match->frontends.items[i];
        unsigned count =
            azure_has_family(observer->service, matched->family) ? matched->rules.count : 0;
        for (unsigned j = 0; j < count; j++) {
            const struct rule *rule = matched->rules.items[j];
            const char *label =
                rule_label(arena, observer->service, matched->family, rule->protocol, rule->port);
            if (strings_have(rules->values, label))
                continue;
            strings_add(arena, &rules->values, label);
            observe_rule(observer, matched->family, rule);
            if (rule->probe && rule->probe->path)
                strings_add_once(arena, &paths, rule->probe->path);
        }
    }
    if (lb_find(observer->want, CHECK_HEALTH_CHECK, NULL, FIELD_PROBE_PATHS))
        write_list(observed_writer(observer, CHECK_HEALTH_CHECK, NULL), FIELD_PROBE_PATHS, paths);
}

static void observe_pls(const struct observer *observer, const struct pls *pls)
{
    struct field_writer writer = observed_writer(observer, CHECK_PRIVATE_LINK, NULL);
    struct field *field = write_text(writer, FIELD_PLS, pls ? "present" : NULL);
    if (!pls)
        return;
    field->note = arena_strdup(observer->arena, pls->id.name);
    add_resource(observer, pls->id);
    writer.scope = FIELD_PLS;
    write_text(writer, FIELD_NAME, pls->id.name);
    write_text(writer, FIELD_GROUP, pls->id.group);
    write_list(writer, FIELD_SUBNET, pls->subnets);
    write_number(writer, FIELD_ADDRESS_COUNT, (int)pls->address_count);
    write_list(writer, FIELD_STATIC_ADDRESSES, pls->static_addresses);
    write_list(writer, FIELD_FQDNS, pls->fqdns);
    write_list(writer, FIELD_VISIBILITY, pls->visibility);
    write_list(writer, FIELD_APPROVAL, pls->auto_approval);
    write_on_off(writer_for_check(writer, CHECK_PROXY_PROTOCOL), FIELD_PROXY, pls->proxy_protocol);
}

static void observe_fields(const struct observer *observer, const struct search *search,
                           struct comparison *comparison)
{
    const struct match_result *match = observer->match;

    observe_balancers(observer);
    observe_exposure(observer);
    observe_rules(observer);
    for (unsigned i = 0; i < match->frontends.count; i++) {
        const struct matched_frontend *matched = &match->frontends.items[i];
        if (matched->frontend->ip.name)
            add_resource(observer, matched->frontend->ip);
        if (matched->nsg)
            add_resource(observer, matched->nsg->id);
        if (matched != match_frontend(match, matched->family))
            continue;
        observe_frontend(observer, matched);
        azure_observe_firewall(observer->arena, search, matched, comparison);
    }
    if (!match->unread[ARM_PLS])
        observe_pls(observer, match->pls);
}

static void explain_absence(struct arena *arena, const struct search *search,
                            struct comparison *comparison)
{
    struct resource_id id = azure_balancer_list_id(search->settings);
    struct strings names = search->settings->balancer_names;
    const char *name =
        names.count ? names.items[0] : text_first(search->cluster_name, "kubernetes");
    bool internal = azure_enabled(comparison->annotations, KEY_INTERNAL);
    id.name = arena_printf(arena, "%s%s", name, internal ? "-internal" : "");
    if (names.count <= 1)
        comparison->want.audit_command = az_activity_log(arena, id);

    if (!internal && annotations_requested(comparison->annotations, KEY_IP_TAGS).value) {
        comparison->have.absence_cause = arena_printf(
            arena,
            "either the controller removed the frontend to apply new values of " KEY_IP_TAGS
            ", or it was deleted from subscription %s, resource group %s",
            id.subscription, id.group);
        return;
    }
    for (const struct resource_set *set = search->resources; set; set = set->parent)
        if (set->indexes[INDEX_FRONTENDS_BY_NAME_PREFIX].count)
            return;
    comparison->have.absence_cause = arena_printf(
        arena, "no Service has a frontend in subscription %s, resource group %s: %s",
        id.subscription, id.group,
        search->settings->nodes_in_group
            ? "the Nodes are there, so it was probably deleted in the cloud"
            : "either it was deleted in the cloud, or the cluster's load balancers are elsewhere");
}

void azure_compare(struct arena *arena, const struct search *search,
                   const struct match_result *match, struct comparison *comparison)
{
    struct observer observer = {arena, comparison->annotations->service, match, &comparison->want,
                                &comparison->have};
    comparison->want = comparison->have = (struct lb){0};
    azure_expect(arena, comparison->annotations, search->settings, match, &comparison->want);
    if (match->existence == EXISTENCE_PRESENT) {
        observe_fields(&observer, search, comparison);
        azure_warn_of_neighbours(arena, search->inventory, observer.service, &comparison->want);
    } else if (match->existence == EXISTENCE_ABSENT) {
        explain_absence(arena, search, comparison);
    }
    azure_cover(arena, search->resources, match, &comparison->want, &comparison->have);
}
