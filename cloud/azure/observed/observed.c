#include "azure/observed/observed.h"

#include "azure/expected/expected.h"

#define IP_CHECKS                                                                                  \
    (CHECK_BIT(CHECK_ADDRESS) | CHECK_BIT(CHECK_IP_FAMILY) | CHECK_BIT(CHECK_SOURCE_RANGES) |      \
     CHECK_BIT(CHECK_TAGS) | CHECK_BIT(CHECK_DNS_LABEL))
#define LINK_CHECKS (CHECK_BIT(CHECK_PRIVATE_LINK) | CHECK_BIT(CHECK_PROXY_PROTOCOL))

struct observer {
    struct arena *arena;
    const struct service *service;
    const struct matched *match;
    const struct lb *want;
    struct lb *have;
};

static struct sheet sheet_of(const struct observer *observer, enum check check, const char *scope)
{
    return (struct sheet){observer->arena, observer->have, check, scope};
}

static void add_value(const struct observer *observer, struct field *field, const char *value)
{
    if (value && !strings_have_nocase(field->values, value))
        strings_add(observer->arena, &field->values, arena_strdup(observer->arena, value));
}

static void add_resource(const struct observer *observer, struct target target)
{
    strings_add_once(observer->arena, &observer->have->resources,
                     target_id(observer->arena, target));
}

static void observe_exposure(const struct observer *observer)
{
    struct fronts fronts = observer->match->fronts;
    struct field *field = sheet_text(sheet_of(observer, CHECK_EXPOSURE, NULL), NULL, NULL);
    struct strings addresses = {0};
    observer->have->exposure = EXPOSURE_INTERNAL;
    for (unsigned i = 0; i < fronts.count; i++) {
        bool is_public = fronts.items[i].frontend->ip.name;
        add_value(observer, field, exposure_name(is_public ? EXPOSURE_PUBLIC : EXPOSURE_INTERNAL));
        if (is_public)
            observer->have->exposure = EXPOSURE_PUBLIC;
        if (fronts.items[i].address)
            strings_add(observer->arena, &addresses, fronts.items[i].address);
    }
    field->note = strings_join(observer->arena, addresses, ", ");
    if (addresses.count == fronts.count)
        sheet_list(sheet_of(observer, CHECK_ADDRESS, NULL), FIELD_STATUS, addresses);
}

static void observe_balancers(const struct observer *observer)
{
    struct arena *arena = observer->arena;
    struct fronts fronts = observer->match->fronts;
    struct sheet sheet = sheet_of(observer, CHECK_DUPLICATE, NULL);
    struct field *names = sheet_text(sheet, FIELD_BALANCERS, NULL);
    struct field *configurations =
        sheet_text(sheet_for(sheet, CHECK_ADDRESS), FIELD_CONFIGURATION, NULL);
    struct strings skus = {0};
    struct strings families = {0};
    for (unsigned i = 0; i < fronts.count; i++) {
        const struct balancer *balancer = fronts.items[i].frontend->balancer;
        add_resource(observer, balancer->target);
        add_value(observer, names, balancer->target.name);
        add_value(observer, configurations, configuration_name(arena, balancer));
        strings_add_once(arena, &families, fronts.items[i].family == 6 ? "IPv6" : "IPv4");
        if (balancer->sku)
            strings_add_once(arena, &skus, balancer->sku);
    }
    if (skus.count)
        observer->have->type =
            sheet_list(sheet_for(sheet, CHECK_TYPE), NULL, skus)->values.items[0];
    if (!observer->match->ip_gap)
        sheet_list(sheet_for(sheet, CHECK_IP_FAMILY), NULL, families);
}

static void observe_public_ip(const struct observer *observer, const struct front *front)
{
    struct sheet sheet =
        sheet_of(observer, CHECK_ADDRESS,
                 family_scope(observer->arena, observer->service, front->family, "public IP"));
    const struct public_ip *ip = front->ip;
    sheet_text(sheet, FIELD_NAME, front->frontend->ip.name);
    sheet_text(sheet, FIELD_GROUP, front->frontend->ip.group);
    if (!ip)
        return;
    sheet_text(sheet, FIELD_PREFIX, ip->prefix_id);
    sheet_text(sheet_for(sheet, CHECK_DNS_LABEL), FIELD_DNS_LABEL, ip->dns_label);
    sheet.check = CHECK_TAGS;
    sheet_list(sheet, FIELD_IP_TAGS, ip->ip_tags);
    for (unsigned i = 0; i < ip->tags.count; i++)
        sheet_text(sheet, tag_field_name(observer->arena, ip->tags.items[i].key),
                   ip->tags.items[i].value);
}

static void observe_frontend(const struct observer *observer, const struct front *front)
{
    struct sheet sheet =
        sheet_of(observer, CHECK_ADDRESS,
                 family_scope(observer->arena, observer->service, front->family, "frontend"));
    if (front->address)
        sheet_text(sheet, FIELD_ADDRESS, front->address);
    if (front->frontend->ip.name)
        observe_public_ip(observer, front);
    else
        sheet_text(sheet_for(sheet, CHECK_SUBNET), FIELD_SUBNET, front->frontend->subnet);
}

static void observe_probe(const struct observer *observer, const char *scope,
                          const struct probe *probe)
{
    struct field *field = sheet_text(sheet_of(observer, CHECK_HEALTH_CHECK, scope), FIELD_PROBE,
                                     probe ? "present" : NULL);
    if (!probe)
        return;
    field->note = probe->shared ? "shared by all Services" : NULL;
    struct sheet sheet =
        sheet_of(observer, CHECK_HEALTH_CHECK, probe_scope(observer->arena, scope));
    sheet_text(sheet, FIELD_PROTOCOL, probe->protocol);
    sheet_number(sheet, FIELD_PORT, probe->port);
    if (probe->path)
        sheet_text(sheet, FIELD_PATH, probe->path);
    sheet_number(sheet, FIELD_INTERVAL, probe->interval);
    sheet_number(sheet, FIELD_COUNT, probe->count);
}

static void observe_rule(const struct observer *observer, int family, const struct rule *rule)
{
    const char *scope =
        rule_scope(observer->arena, observer->service, family, rule->protocol, rule->port);
    struct sheet sheet = sheet_of(observer, CHECK_ATTRIBUTES, scope);
    if (rule->port)
        sheet_number(sheet_for(sheet, CHECK_LISTENERS), FIELD_BACKEND_PORT, rule->backend_port);
    sheet_switch(sheet, FIELD_FLOATING_IP, rule->floating_ip);
    sheet_number(sheet, FIELD_IDLE_TIMEOUT, rule->idle_minutes);
    sheet_switch(sheet, FIELD_TCP_RESET, rule->tcp_reset);
    sheet_text(sheet, FIELD_DISTRIBUTION, rule->distribution);
    observe_probe(observer, scope, rule->probe);
}

/* The rules of a family that nobody asked for only follow from `ip-family`. */
static void observe_rules(const struct observer *observer)
{
    struct arena *arena = observer->arena;
    struct field *rules = sheet_text(sheet_of(observer, CHECK_LISTENERS, NULL), FIELD_RULES, NULL);
    struct strings paths = {0};
    for (unsigned i = 0; i < observer->match->fronts.count; i++) {
        const struct front *front = &observer->match->fronts.items[i];
        unsigned count =
            azure_has_family(observer->service, front->family) ? front->rules.count : 0;
        for (unsigned j = 0; j < count; j++) {
            const struct rule *rule = front->rules.items[j];
            const char *label =
                rule_label(arena, observer->service, front->family, rule->protocol, rule->port);
            if (strings_have(rules->values, label))
                continue;
            strings_add(arena, &rules->values, label);
            observe_rule(observer, front->family, rule);
            if (rule->probe && rule->probe->path)
                strings_add_once(arena, &paths, rule->probe->path);
        }
    }
    if (lb_find(observer->want, CHECK_HEALTH_CHECK, NULL, FIELD_PROBE_PATHS))
        sheet_list(sheet_of(observer, CHECK_HEALTH_CHECK, NULL), FIELD_PROBE_PATHS, paths);
}

static void observe_link(const struct observer *observer, const struct private_link *link)
{
    struct sheet sheet = sheet_of(observer, CHECK_PRIVATE_LINK, NULL);
    struct field *field = sheet_text(sheet, FIELD_LINK, link ? "present" : NULL);
    if (!link)
        return;
    field->note = arena_strdup(observer->arena, link->target.name);
    add_resource(observer, link->target);
    sheet.scope = FIELD_LINK;
    sheet_text(sheet, FIELD_NAME, link->target.name);
    sheet_text(sheet, FIELD_GROUP, link->target.group);
    sheet_list(sheet, FIELD_SUBNET, link->subnets);
    sheet_number(sheet, FIELD_ADDRESS_COUNT, (int)link->address_count);
    sheet_list(sheet, FIELD_STATIC_ADDRESSES, link->static_addresses);
    sheet_list(sheet, FIELD_FQDNS, link->fqdns);
    sheet_list(sheet, FIELD_VISIBILITY, link->visibility);
    sheet_list(sheet, FIELD_APPROVAL, link->auto_approval);
    sheet_switch(sheet_for(sheet, CHECK_PROXY_PROTOCOL), FIELD_PROXY, link->proxy_protocol);
}

static void note_failure(const struct observer *observer, const char *failure)
{
    if (!observer->have->failure)
        observer->have->failure = arena_strdup(observer->arena, failure);
}

/* Returns the checks that a lookup leaves open: those of `checks` that expect anything. */
static check_set cover_gap(const struct observer *observer, const struct lookup *gap,
                           check_set checks)
{
    check_set expected = 0;
    for (unsigned i = 0; gap && i < observer->want->fields.count; i++)
        expected |= checks & CHECK_BIT(observer->want->fields.items[i]->check);
    if (!expected || gap->outcome == OUTCOME_PENDING)
        return expected;
    if (gap->outcome == OUTCOME_DENIED) {
        lb_cover(observer->have, expected, COVERAGE_DENIED);
        strings_add_once(observer->arena, &observer->have->denied, arm_action(gap->target.type));
    } else {
        lb_cover(observer->have, expected, COVERAGE_FAILED);
        note_failure(observer, gap->failure);
    }
    return expected;
}

static void note_write(const struct observer *observer, bool updating, struct target target,
                       check_set checks)
{
    if (!updating)
        return;
    observer->have->unsettled |= checks;
    note_failure(observer, arena_printf(observer->arena, "Azure is updating %s/%s",
                                        arm_collection(target.type), target.name));
}

static void cover(const struct observer *observer)
{
    const struct matched *match = observer->match;
    check_set open = cover_gap(observer, match->ip_gap, IP_CHECKS) |
                     cover_gap(observer, match->firewall_gap, CHECK_BIT(CHECK_SOURCE_RANGES)) |
                     cover_gap(observer, match->link_gap, LINK_CHECKS);
    lb_cover(observer->have, FIELD_CHECKS & ~open, COVERED);
    if (match->firewall_unclear && !(open & CHECK_BIT(CHECK_SOURCE_RANGES))) {
        lb_cover(observer->have, CHECK_BIT(CHECK_SOURCE_RANGES), COVERAGE_UNCLEAR);
        observer->have->unclear = "it is unclear which security group is the cluster's, which "
                                  "--cloud-config with securityGroupName settles";
    }
    for (unsigned i = 0; i < match->fronts.count; i++) {
        const struct front *front = &match->fronts.items[i];
        const struct balancer *balancer = front->frontend->balancer;
        note_write(observer, balancer->updating, balancer->target, FIELD_CHECKS);
        if (front->ip)
            note_write(observer, front->ip->updating, front->ip->target, IP_CHECKS);
        if (front->firewall)
            note_write(observer, front->firewall->updating, front->firewall->target,
                       CHECK_BIT(CHECK_SOURCE_RANGES));
    }
    if (match->link)
        note_write(observer, match->link->updating, match->link->target, LINK_CHECKS);
}

/* A frontend that moves is on neither load balancer for a while. */
static void observe_absence(const struct observer *observer, const struct view *view)
{
    for (; view; view = view->under) {
        for (unsigned i = 0; i < view->balancers.count; i++) {
            const struct balancer *balancer = view->balancers.items[i];
            note_write(observer, balancer->updating, balancer->target, FIELD_CHECKS);
        }
    }
    if (!observer->have->failure)
        observer->have->existence = EXISTENCE_ABSENT;
}

static void observe_presence(const struct observer *observer, const struct view *view,
                             struct comparison *comparison)
{
    const struct matched *match = observer->match;
    observer->have->existence = EXISTENCE_PRESENT;
    observe_balancers(observer);
    observe_exposure(observer);
    observe_rules(observer);
    for (unsigned i = 0; i < match->fronts.count; i++) {
        const struct front *front = &match->fronts.items[i];
        if (front->frontend->ip.name)
            add_resource(observer, front->frontend->ip);
        if (front->firewall)
            add_resource(observer, front->firewall->target);
        if (front != match_front(match, front->family))
            continue;
        observe_frontend(observer, front);
        azure_observe_sources(observer->arena, view, front, comparison);
    }
    if (!match->link_gap)
        observe_link(observer, match->link);
    cover(observer);
}

void azure_compare(struct arena *arena, const struct search *search, const struct matched *match,
                   struct comparison *comparison)
{
    struct observer observer = {arena, comparison->annotations->service, match, &comparison->want,
                                &comparison->have};
    comparison->want = comparison->have = (struct lb){0};
    azure_expect(arena, comparison->annotations, search->config, match, &comparison->want);
    if (match->existence == EXISTENCE_PRESENT)
        observe_presence(&observer, search->view, comparison);
    else if (match->existence == EXISTENCE_ABSENT)
        observe_absence(&observer, search->view);
    else if (match->balancer_gap && match->balancer_gap->failure)
        note_failure(&observer, match->balancer_gap->failure);
}
