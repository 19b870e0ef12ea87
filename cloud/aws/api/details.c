#include "aws/api/details.h"

#include <stdio.h>
#include <stdlib.h>

#include "aws/api/reply.h"
#include "aws/observed/fields.h"
#include "aws/observed/firewall.h"

bool aws_was_read(const struct details *details, enum detail detail)
{
    return details && details->needs[detail] && !details->errors[detail];
}

bool aws_needs_listener_attributes(struct arena *arena, const struct details *details,
                                   const struct listener *listener)
{
    struct strings names = details->attribute_listeners;

    return names.count && !aws_terminates_tls(listener) &&
           (strings_have(names, EVERY_LISTENER) ||
            strings_have(names, arena_printf(arena, "%s-%d", listener->protocol, listener->port)));
}

bool aws_has_subnet_name(struct strings subnets)
{
    for (unsigned i = 0; i < subnets.count; i++)
        if (!text_starts(subnets.items[i], "subnet-"))
            return true;
    return false;
}

bool aws_restricts_sources(const struct details *details)
{
    return details->requested_ranges.count && !strings_have(details->requested_ranges, EVERY_IPV4);
}

const struct listener *aws_listener_on(const struct details *details, int port)
{
    for (unsigned i = 0; aws_was_read(details, DETAIL_LISTENERS) && i < details->listeners.count;
         i++)
        if (details->listeners.items[i].port == port)
            return &details->listeners.items[i];
    return NULL;
}

const struct target_group *aws_own_target_group(struct arena *arena, const struct details *details,
                                                const struct listener *listener)
{
    struct forwards forwards = listener->forwards;

    if (!aws_was_read(details, DETAIL_TARGET_GROUP_TAGS))
        return forwards.count == 1 ? forwards.items[0].group : NULL;

    const char *resource_tag = arena_printf(arena, "%s:%d", details->service_key, listener->port);

    for (unsigned i = 0; i < forwards.count; i++)
        if (forwards.items[i].group && text_is(forwards.items[i].group->resource_tag, resource_tag))
            return forwards.items[i].group;
    return NULL;
}

static void on_failure(const struct batch_item *item, const struct error *err)
{
    struct details_read *read = item->owner;
    struct lb *have = &read->comparison->have;
    bool denied = err->kind == ERROR_DENIED;

    /* A denial only skips the checks, so it must not hide another key's failure. */
    if (!denied || !read->details.errors[item->id])
        read->details.errors[item->id] = err->kind;
    if (denied)
        strings_add_once(read->arena, &have->denied, aws_iam_action(item->operation));
    else if (!have->failure)
        have->failure = arena_strdup(read->arena, err->text);
    /* The load balancer is being deleted, so what was read of it proves nothing. */
    if (err->kind == ERROR_NOT_FOUND)
        read->deleted = true;
}

static bool fill_tags(struct arena *arena, const struct xml *member, void *record)
{
    *(struct pairs *)record = aws_parse_tags(arena, member);
    return true;
}

static bool fill_attribute(struct arena *arena, const struct xml *member, void *record)
{
    return aws_parse_attribute(arena, member, record);
}

static bool fill_classic_attribute(struct arena *arena, const struct xml *member, void *record)
{
    aws_parse_classic_attribute(arena, member, record);
    return true;
}

static bool fill_policy(struct arena *arena, const struct xml *member, void *record)
{
    struct policies *policies = record;

    return aws_parse_policy(arena, member, LIST_PUSH(arena, policies));
}

static bool fill_subnet_name(struct arena *arena, const struct xml *member, void *record)
{
    const char *name = pairs_get(aws_parse_tags(arena, member), "Name");

    if (name)
        pairs_add(arena, record, arena_strdup(arena, xml_text(member, "subnetId")), name);
    return true;
}

static bool fill_security_group(struct arena *arena, const struct xml *member, void *record)
{
    return aws_parse_security_group(arena, member, record);
}

/* A VPC may have thousands of groups, so keep only the few that have rules for an NLB. */
static bool fill_node_group(struct arena *arena, const struct xml *member, void *record)
{
    struct security_groups *groups = record;
    struct arena *scratch = arena_new();
    struct security_group parsed;
    bool good = aws_parse_security_group(scratch, member, &parsed);
    bool wanted = good && aws_has_rules_for(&parsed, NULL);

    for (unsigned i = 0; wanted && i < groups->count; i++)
        wanted = !text_is(groups->items[i]->id, parsed.id);
    arena_free(scratch);
    if (!wanted)
        return good;

    struct security_group *group = ARENA_NEW(arena, struct security_group);

    *LIST_PUSH(arena, groups) = group;
    return aws_parse_security_group(arena, member, group);
}

static bool fill_listener(struct arena *arena, const struct xml *member, void *record)
{
    struct listeners *listeners = record;
    struct listener listener;

    if (!aws_parse_listener(arena, member, &listener))
        return false;
    /* The list can change between pages, so a listener may come twice. */
    for (unsigned i = 0; i < listeners->count; i++)
        if (listeners->items[i].port == listener.port)
            return true;
    *LIST_PUSH(arena, listeners) = listener;
    return true;
}

static bool fill_certificate(struct arena *arena, const struct xml *member, void *record)
{
    const char *arn = arena_strdup(arena, xml_text(member, "CertificateArn"));

    if (arn)
        strings_add(arena, record, arn);
    return arn != NULL;
}

static bool fill_target_group(struct arena *arena, const struct xml *member, void *record)
{
    return aws_parse_target_group(arena, member, record);
}

static bool fill_resource_tag(struct arena *arena, const struct xml *member, void *record)
{
    struct arena *scratch = arena_new();

    *(const char **)record = arena_strdup(arena, aws_resource_tag(aws_parse_tags(scratch, member)));
    arena_free(scratch);
    return true;
}

static const struct detail_call {
    enum operation operation;
    bool (*fill)(struct arena *arena, const struct xml *member, void *record);
} detail_calls[DETAIL_COUNT] = {
    [DETAIL_TAGS] = {OP_TAGS, fill_tags},
    [DETAIL_ATTRIBUTES] = {OP_ATTRIBUTES, fill_attribute},
    [DETAIL_POLICIES] = {OP_CLASSIC_POLICIES, fill_policy},
    [DETAIL_SUBNET_NAMES] = {OP_SUBNETS, fill_subnet_name},
    [DETAIL_SECURITY_GROUPS] = {OP_SECURITY_GROUPS, fill_security_group},
    [DETAIL_NODE_GROUPS] = {OP_CLUSTER_SECURITY_GROUPS, fill_node_group},
    [DETAIL_LISTENERS] = {OP_LISTENERS, fill_listener},
    [DETAIL_CERTIFICATES] = {OP_CERTIFICATES, fill_certificate},
    [DETAIL_LISTENER_ATTRIBUTES] = {OP_LISTENER_ATTRIBUTES, fill_attribute},
    [DETAIL_TARGET_GROUPS] = {OP_TARGET_GROUPS, fill_target_group},
    [DETAIL_TARGET_GROUP_TAGS] = {OP_TAGS, fill_resource_tag},
    [DETAIL_TARGET_GROUP_ATTRIBUTES] = {OP_TARGET_GROUP_ATTRIBUTES, fill_attribute},
};

static void fetch_if_needed(struct batch *batch, struct details_read *read, enum detail detail,
                            const char *key, void *record)
{
    struct detail_call call = detail_calls[detail];
    bool classic = read->details.match.in_use->classic;

    if (classic && detail == DETAIL_TAGS)
        call.operation = OP_CLASSIC_TAGS;
    if (classic && detail == DETAIL_ATTRIBUTES)
        call = (struct detail_call){OP_CLASSIC_ATTRIBUTES, fill_classic_attribute};
    if (read->details.needs[detail])
        aws_batch_add(batch, (struct batch_item){call.operation, key, call.fill, record, on_failure,
                                                 read, detail});
}

static void on_known_group_failure(const struct batch_item *item, const struct error *err)
{
    (void)err;
    ((struct node_groups *)item->owner)->known_failed = true;
}

static void fetch_node_groups(struct batch *batch, struct details_read *read)
{
    struct details *details = &read->details;
    struct node_groups *groups = read->node_groups;

    details->node_groups = &groups->tagged;
    fetch_if_needed(batch, read, DETAIL_NODE_GROUPS, details->match.in_use->vpc, &groups->tagged);
    for (unsigned i = 0; details->needs[DETAIL_NODE_GROUPS] && i < groups->known.count; i++)
        aws_batch_add(batch,
                      (struct batch_item){OP_SECURITY_GROUPS, groups->known.ids[i], fill_node_group,
                                          &groups->untagged, on_known_group_failure, groups});
}

void aws_fetch_details(struct batch *batch, struct details_read *read)
{
    struct details *details = &read->details;
    const struct balancer *balancer = details->match.in_use;
    const char *id = aws_balancer_id(balancer);

    if (details->tags.count)
        details->needs[DETAIL_TAGS] = CHECK_BIT(CHECK_TAGS);
    else
        fetch_if_needed(batch, read, DETAIL_TAGS, id, &details->tags);
    fetch_if_needed(batch, read, DETAIL_ATTRIBUTES, id, &details->attributes);
    fetch_if_needed(batch, read, DETAIL_POLICIES, id, &details->policies);
    if (!balancer->classic)
        fetch_if_needed(batch, read, DETAIL_LISTENERS, id, &details->listeners);
    fetch_node_groups(batch, read);
    for (unsigned i = 0; i < balancer->subnets.count; i++)
        fetch_if_needed(batch, read, DETAIL_SUBNET_NAMES, balancer->subnets.items[i],
                        &details->subnet_names);
    for (unsigned i = 0; i < balancer->groups.count; i++) {
        struct security_group *group = ARENA_NEW(read->arena, struct security_group);

        *LIST_PUSH(read->arena, &details->groups) = group;
        fetch_if_needed(batch, read, DETAIL_SECURITY_GROUPS, balancer->groups.items[i], group);
    }
}

static bool has_port(const struct service *service, int port)
{
    for (unsigned i = 0; i < service->ports.count; i++)
        if (service->ports.items[i].port == port)
            return true;
    return false;
}

static void fetch_for_listener(struct batch *batch, struct details_read *read,
                               struct listener *listener)
{
    check_set *needs = read->details.needs;

    if (aws_terminates_tls(listener))
        fetch_if_needed(batch, read, DETAIL_CERTIFICATES, listener->arn, &listener->certificates);
    if (aws_needs_listener_attributes(read->arena, &read->details, listener))
        fetch_if_needed(batch, read, DETAIL_LISTENER_ATTRIBUTES, listener->arn,
                        &listener->attributes);
    /* Among weighted target groups, only the tags tell which one is the Service's own. */
    if (listener->forwards.count > 1 && needs[DETAIL_TARGET_GROUP_TAGS])
        needs[DETAIL_TARGET_GROUP_TAGS] |=
            needs[DETAIL_TARGET_GROUPS] | needs[DETAIL_TARGET_GROUP_ATTRIBUTES];
    for (unsigned i = 0; i < listener->forwards.count; i++) {
        struct target_group *group = ARENA_NEW(read->arena, struct target_group);
        const char *arn = listener->forwards.items[i].arn;

        listener->forwards.items[i].group = group;
        fetch_if_needed(batch, read, DETAIL_TARGET_GROUPS, arn, group);
        fetch_if_needed(batch, read, DETAIL_TARGET_GROUP_TAGS, arn, (void *)&group->resource_tag);
        fetch_if_needed(batch, read, DETAIL_TARGET_GROUP_ATTRIBUTES, arn, &group->attributes);
    }
}

static int by_port(const void *a, const void *b)
{
    return ((const struct listener *)a)->port - ((const struct listener *)b)->port;
}

static void on_vpc_failure(const struct batch_item *item, const struct error *err)
{
    ((struct details_read *)item->owner)->node_groups->vpc_failed = true;
    on_failure(item, err);
}

/* Having seen no rule for an NLB proves nothing, so the known groups do only if they have one. */
static bool known_groups_suffice(const struct details_read *read)
{
    const struct node_groups *groups = read->node_groups;

    for (unsigned i = 0; groups->trusts_known && i < groups->untagged.count; i++)
        if (aws_has_rules_for(groups->untagged.items[i], read->details.match.in_use->name))
            return true;
    return false;
}

/* The controller also uses a node's only group if that has no cluster tag. Only a list of the whole
 * VPC finds such a group, so that is the last resort, for a Service that keeps someone out. */
static void fetch_untagged_node_groups(struct batch *batch, struct details_read *read)
{
    struct details *details = &read->details;
    struct node_groups *groups = read->node_groups;

    if (!aws_was_read(details, DETAIL_NODE_GROUPS) || groups->tagged.count)
        return;
    details->node_groups = &groups->untagged;
    if (!groups->known_failed && (!aws_restricts_sources(details) || known_groups_suffice(read)))
        return;
    groups->vpc_listed = true;
    aws_batch_add(batch, (struct batch_item){OP_VPC_SECURITY_GROUPS, details->match.in_use->vpc,
                                             fill_node_group, &groups->untagged, on_vpc_failure,
                                             read, DETAIL_NODE_GROUPS});
}

void aws_remember_untagged_groups(const struct node_groups *groups, struct known_groups *known)
{
    if (!groups->vpc_listed || groups->vpc_failed)
        return;
    /* With only some of them, a live read would resolve what is wrong in the others. */
    known->count = groups->untagged.count <= MOST_UNTAGGED_GROUPS ? groups->untagged.count : 0;
    for (unsigned i = 0; i < known->count; i++)
        snprintf(known->ids[i], sizeof known->ids[i], "%s", groups->untagged.items[i]->id);
}

void aws_fetch_listener_details(struct batch *batch, struct details_read *read)
{
    struct listeners listeners = read->details.listeners;

    if (!aws_was_read(&read->details, DETAIL_LISTENERS) || read->deleted || !listeners.count)
        return;
    fetch_untagged_node_groups(batch, read);
    qsort(listeners.items, listeners.count, sizeof *listeners.items, by_port);
    for (unsigned i = 0; i < listeners.count; i++)
        if (listeners.items[i].arn &&
            has_port(read->comparison->annotations->service, listeners.items[i].port))
            fetch_for_listener(batch, read, &listeners.items[i]);
}
