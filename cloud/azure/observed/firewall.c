#include "azure/observed/firewall.h"

#include "azure/observed/fields.h"
#include "azure/observed/members.h"

/* A block list cuts a range into thousands, and every Service would hold a copy of them. */
enum { MOST_RANGES_KEPT = 64 };

/* The Nodes' addresses. A pool of NICs has none. Then they come from the Nodes if those were read,
 * or else from the controller's rules for the node port. */
static struct strings node_addresses(const struct traffic *traffic, const struct rule *rule)
{
    if (rule->pool && rule->pool->addresses.count)
        return rule->pool->addresses;
    struct arena *scratch = traffic->scratch;
    struct strings nodes = azure_settled_addresses(
        scratch, traffic->search->settings, traffic->backends, rule->pool, traffic->flow.family);
    if (nodes.count)
        return nodes;
    struct strings additional = text_split(
        scratch, annotations_requested(traffic->annotations, KEY_ADDITIONAL_IPS).value, ",");
    for (unsigned i = 0; !traffic->misdirected && i < traffic->nsg->rules.count; i++) {
        const struct security_rule *own = traffic->nsg->rules.items[i];
        if (!own->allows || !security_rule_is_managed(own) ||
            !security_rule_covers_port(own, traffic->flow))
            continue;
        for (unsigned j = 0; j < own->hosts.count; j++)
            if (!strings_have_nocase(additional, own->hosts.items[j]) &&
                !azure_is_frontend_address(scratch, traffic->search->resources,
                                           own->hosts.items[j]))
                strings_add(scratch, &nodes, own->hosts.items[j]);
    }
    return nodes;
}

/* `want` is the expected sources, or NULL. */
static void evaluate(struct traffic *traffic, const struct field *want)
{
    struct arena *scratch = traffic->scratch;
    traffic->access =
        azure_nsg_evaluate(scratch, traffic->search->resources, traffic->nsg, traffic->flow);
    traffic->extra_tags = traffic->lacking_tags = (struct strings){0};
    if (!want)
        return;
    struct strings tags = {0}, admitted_tags = traffic->access.admitted_tags;
    struct ranges wanted = ranges_parse(scratch, want->values, &tags);
    traffic->extra = ranges_minus(scratch, traffic->access.admitted, wanted);
    traffic->lacking = ranges_minus(scratch, wanted, traffic->access.admitted);
    for (unsigned i = 0; i < tags.count; i++)
        if (!strings_have_nocase(admitted_tags, tags.items[i]))
            strings_add(scratch, &traffic->lacking_tags, tags.items[i]);
    for (unsigned i = 0; i < admitted_tags.count; i++)
        if (!strings_have_nocase(tags, admitted_tags.items[i]) &&
            !strings_have_nocase(want->tolerated, admitted_tags.items[i]))
            strings_add(scratch, &traffic->extra_tags, admitted_tags.items[i]);
}

static bool admits_more(const struct traffic *traffic)
{
    return traffic->extra.count || traffic->extra_tags.count;
}

static bool sources_differ(const struct traffic *traffic)
{
    return admits_more(traffic) || traffic->lacking.count || traffic->lacking_tags.count;
}

static bool shuts_everyone_out(const struct nsg_access *access)
{
    for (unsigned i = 0; i < access->admitted_tags.count; i++)
        if (!text_is_nocase(access->admitted_tags.items[i], "AzureLoadBalancer"))
            return false;
    return access->denies_network && !access->admitted.count;
}

static int badness(const struct traffic *traffic)
{
    return 4 * admits_more(traffic) +
           2 * (traffic->requested->deny_all && !traffic->access.denies_network) +
           (sources_differ(traffic) || shuts_everyone_out(&traffic->access));
}

/* Any Node may get a connection, so the one that differs most stands for all. */
static const char *worst_node(const struct traffic *traffic, const struct rule *rule,
                              const struct field *want)
{
    struct strings nodes = azure_nsg_distinct_destinations(
        traffic->scratch, traffic->nsg, traffic->flow, node_addresses(traffic, rule));
    strings_sort(&nodes);
    const char *worst = NULL;
    int most = -1;
    for (unsigned i = 0; i < nodes.count; i++) {
        struct traffic one = *traffic;
        one.scratch = arena_new();
        one.flow.address = nodes.items[i];
        evaluate(&one, want);
        if (badness(&one) > most) {
            most = badness(&one);
            worst = nodes.items[i];
        }
        arena_free(one.scratch);
    }
    return worst;
}

static void aim(struct traffic *traffic, const struct matched_frontend *matched,
                const struct rule *rule, bool to_node, int port, const struct field *want)
{
    traffic->flow.to_node = to_node;
    traffic->flow.port = port;
    traffic->flow.address = to_node ? worst_node(traffic, rule, want) : matched->address;
    evaluate(traffic, want);
}

/* A list that is cut still differs from the expected one in the same direction. */
static void write_sources(const struct traffic *traffic, struct field_writer writer, bool compared)
{
    struct ranges shown = traffic->access.admitted;
    unsigned total = shown.count;
    bool cut = total > MOST_RANGES_KEPT && (!compared || sources_differ(traffic));
    if (cut && traffic->extra.count)
        shown = traffic->extra;
    if (cut && shown.count > MOST_RANGES_KEPT)
        shown.count = MOST_RANGES_KEPT;
    struct strings sources = ranges_to_cidrs(traffic->scratch, shown);
    for (unsigned i = 0; i < traffic->access.admitted_tags.count; i++)
        strings_add(traffic->scratch, &sources, traffic->access.admitted_tags.items[i]);
    struct field *field = write_list(writer, FIELD_SOURCES, sources);
    if (cut)
        field->note = arena_printf(writer.arena, "which are some of %u ranges", total);
}

static void write_port(const struct traffic *traffic, struct field_writer writer, struct lb *want)
{
    struct field *sources = lb_find(want, writer.check, writer.scope, FIELD_SOURCES);
    struct field *network = lb_find(want, writer.check, writer.scope, FIELD_NETWORK);
    struct field *any_client = lb_find(want, writer.check, writer.scope, FIELD_ANY_CLIENT);
    if (any_client) {
        bool shut_out = shuts_everyone_out(&traffic->access);
        write_text(writer, FIELD_ANY_CLIENT, shut_out ? "denied" : "admitted");
        if (shut_out)
            azure_explain_shut_out(traffic, any_client);
        return;
    }
    write_sources(traffic, writer, sources);
    if (sources && !sources->cause && sources_differ(traffic))
        azure_explain_sources(traffic, sources);
    if (traffic->flow.internal || traffic->requested->deny_all)
        write_text(writer, FIELD_NETWORK, traffic->access.denies_network ? "denied" : "admitted");
    if (network && !traffic->access.denies_network)
        azure_explain_absent_deny_all(traffic, network);
}

static void observe_port(struct traffic traffic, const struct matched_frontend *matched,
                         const struct service_port *port, struct comparison *comparison)
{
    const struct rule *rule = rule_for_port(matched, port);
    bool asks_nodes = azure_enabled(traffic.annotations, KEY_NO_FLOATING_IP);
    bool forced_off = traffic.flow.internal && traffic.flow.family == 6;
    /* If floating IP is not as the controller sets it, the NSG's rules differ only as a result of
     * that, so they are left out. */
    if (!rule || rule->floating_ip == (forced_off || (asks_nodes && rule->port)))
        return;
    struct field_writer writer = {
        traffic.arena, &comparison->have, CHECK_SOURCE_RANGES,
        traffic_scope(traffic.arena, traffic.annotations->service, traffic.flow.family, port)};
    const struct field *want =
        lb_find(&comparison->want, writer.check, writer.scope, FIELD_SOURCES);

    /* The packets follow the rule, and the controller's security rules the annotation. */
    bool to_node = !rule->floating_ip;
    int real_port = to_node && rule->port ? port->node_port : port->port;
    int written_port = asks_nodes ? port->node_port : port->port;
    traffic.misdirected = to_node != asks_nodes || real_port != written_port;
    traffic.flow.protocol = port_protocol(port);
    traffic.scratch = arena_new();
    aim(&traffic, matched, rule, to_node, real_port, want);
    /* Without deny-all, the default rules admit the virtual network at either destination. */
    if (traffic.misdirected && want && !traffic.access.denies_network &&
        !lb_find(&comparison->want, writer.check, writer.scope, FIELD_NETWORK)) {
        traffic.misdirected = false;
        aim(&traffic, matched, rule, asks_nodes, written_port, want);
    }
    write_port(&traffic, writer, &comparison->want);
    arena_free(traffic.scratch);
}

void azure_observe_firewall(struct arena *arena, const struct search *search,
                            const struct matched_frontend *matched, struct comparison *comparison)
{
    const struct service *service = comparison->annotations->service;
    struct requested_sources requested = azure_requested_sources(arena, comparison->annotations);
    struct traffic traffic = {arena,
                              NULL,
                              search,
                              comparison->annotations,
                              &requested,
                              matched->nsg,
                              {.family = matched->family,
                               .internal = !matched->frontend->ip.name,
                               .open = azure_allows_everyone(arena, &requested, matched->family)}};
    traffic.backends = comparison->backends;
    for (unsigned i = 0; matched->nsg && matched->address && i < service->ports.count; i++)
        observe_port(traffic, matched, &service->ports.items[i], comparison);
}
