/* The frontends: their addresses and subnets, and their public IPs. */
#include "azure/expected/expected.h"
#include "azure/expected/syntax.h"

#define NEW_ADDRESS "this replaces the Service's address"
#define NEW_ADDRESS_NOTE ". Note that this can replace the Service's address"

static struct field *expect_named(struct sheet sheet, const char *name,
                                  struct annotation *annotation, const char *warning)
{
    struct field *field = sheet_text(sheet, name, *annotation->meant ? annotation->meant : NULL);
    field->annotation = annotation;
    field->ignore_case = true;
    field->warning = warning;
    return field;
}

static bool is_frontend_address(const struct matched *match, const char *address)
{
    for (unsigned i = 0; i < match->fronts.count; i++)
        if (text_is(match->fronts.items[i].address, address))
            return true;
    return false;
}

static void expect_status(const struct plan *plan)
{
    struct arena *arena = plan->arena;
    if (!plan->service->addresses.count || azure_senseless(plan->annotations, KEY_ADDITIONAL_IPS))
        return;
    const struct annotation *annotation = annotations_meant(plan->annotations, KEY_ADDITIONAL_IPS);
    struct strings additional = text_split(arena, annotation ? annotation->meant : NULL, ",");
    for (unsigned i = 0; i < additional.count; i++)
        additional.items[i] = address_canonical(arena, additional.items[i]);

    struct field *field = sheet_text(plan_sheet(plan, CHECK_ADDRESS, NULL), FIELD_STATUS, NULL);
    field->origin = "status.loadBalancer";
    field->optional = true;
    field->warning = "the status then shows the frontend's address, and DNS records that follow "
                     "it change";
    for (unsigned i = 0; i < plan->service->addresses.count; i++) {
        const char *address = address_canonical(arena, plan->service->addresses.items[i]);
        if (range_family(address) &&
            (!strings_have(additional, address) || is_frontend_address(plan->match, address)))
            strings_add_once(arena, &field->values, address);
    }
}

static void expect_configuration(const struct plan *plan)
{
    struct annotation *annotation = azure_asked(plan->annotations, KEY_CONFIGURATIONS);
    if (!annotation)
        return;
    struct field *field = sheet_list(plan_sheet(plan, CHECK_ADDRESS, NULL), FIELD_CONFIGURATION,
                                     text_split(plan->arena, annotation->meant, ","));
    field->match = MATCH_ANY;
    field->annotation = annotation;
    field->ignore_case = true;
    field->warning = "the controller moves the Service only in a cluster that is set up with "
                     "several load balancers, and that interrupts it and can replace its address";
}

static void expect_frontend(const struct plan *plan, int family, struct address_ask ask)
{
    struct sheet sheet = plan_sheet(plan, CHECK_ADDRESS,
                                    family_scope(plan->arena, plan->service, family, "frontend"));
    struct annotation *subnet = azure_asked(plan->annotations, KEY_SUBNET);
    if (plan->internal && subnet)
        expect_named(sheet_for(sheet, CHECK_SUBNET), FIELD_SUBNET, subnet, NEW_ADDRESS);
    if (!ask.address || (!plan->internal && ask.ip_name))
        return;
    struct field *field = sheet_text(sheet, FIELD_ADDRESS, ask.address);
    field->annotation = ask.address_wish;
    field->origin = "spec.loadBalancerIP";
    field->warning = NEW_ADDRESS;
    if (!plan->internal && ask.prefix) {
        field->cause = "a public IP prefix is also asked for, and then the controller ignores the "
                       "address";
        field->fix = "remove the prefix annotation, which replaces the address; or stop asking "
                     "for this address";
    }
}

/* The controller never tags a public IP that a person made. */
static void leave_to_person(const struct plan *plan, struct field *field, struct pair tag,
                            const struct public_ip *ip)
{
    struct arena *arena = plan->arena;
    field->cause = "the controller tags only public IPs that it made, and it did not make this one";
    field->fix = arena_printf(
        arena, "tag it yourself: `az tag update --operation Merge --resource-id %s --tags %s`",
        shell_id(arena, ip->target),
        text_shell_word(arena, arena_printf(arena, "%s=%s", tag.key, tag.value)));
}

/* Whether the annotation's problem, if it has one, is in its value rather than its key. */
static bool wish_is_misread(struct arena *arena, const struct annotation *annotation)
{
    const struct syntax *syntax = annotation->spec->syntax;
    return annotation->problem == PROBLEM_INVALID &&
           text_is(annotation->key, annotation->written_key) &&
           !syntax->read(arena, syntax, annotation->written_value).accepted;
}

/* A pair that the controller drops does not explain a difference in the others. */
static void credit(const struct plan *plan, struct field *field, struct annotation *annotation)
{
    field->ignore_case = true;
    field->origin = annotation->source;
    field->annotation = wish_is_misread(plan->arena, annotation) ? NULL : annotation;
}

static void expect_tags(const struct plan *plan, struct sheet sheet, const struct public_ip *ip)
{
    struct annotation *annotation = annotations_meant(plan->annotations, KEY_TAGS);
    struct pairs asked = azure_tags_parse(plan->arena, annotation ? annotation->meant : NULL);
    const char *services = ip ? public_ip_services(ip) : NULL;
    for (unsigned i = 0; annotation && i < asked.count; i++) {
        struct pair tag = asked.items[i];
        struct field *field = sheet_text(sheet, tag_field_name(plan->arena, tag.key), tag.value);
        credit(plan, field, annotation);
        if (ip && !services)
            leave_to_person(plan, field, tag, ip);
    }
    struct pairs configured = services ? plan->config->tags : (struct pairs){0};
    for (unsigned i = 0; i < configured.count; i++) {
        struct pair tag = configured.items[i];
        if (pairs_get_nocase(asked, tag.key))
            continue;
        struct field *field = sheet_text(sheet, tag_field_name(plan->arena, tag.key), tag.value);
        field->ignore_case = true;
        field->origin = "tags in the cloud config";
        /* The annotation of another Service on the same IP may give it another value. */
        const char *value = pairs_get_nocase(ip->tags, tag.key);
        if (value && text_has(services, ",") && !text_is_nocase(value, tag.value)) {
            field->match = MATCH_ANY;
            strings_add(plan->arena, &field->values, arena_strdup(plan->arena, value));
        }
    }
}

static void expect_ip_tags(const struct plan *plan, struct sheet sheet, const struct public_ip *ip)
{
    struct annotation *annotation = azure_asked(plan->annotations, KEY_IP_TAGS);
    if (!annotation)
        return;
    struct pairs tags = azure_tags_parse(plan->arena, annotation->meant);
    struct field *field = sheet_text(sheet, FIELD_IP_TAGS, NULL);
    for (unsigned i = 0; i < tags.count; i++)
        strings_add(plan->arena, &field->values,
                    arena_printf(plan->arena, "%s=%s", tags.items[i].key, tags.items[i].value));
    credit(plan, field, annotation);
    field->match = MATCH_AT_LEAST;
    field->warning = "the controller deletes the public IP to change its IP tags, so the Service "
                     "is down until its next pass, and gets a new address";
    const char *services = ip ? public_ip_services(ip) : NULL;
    if (ip && (!services || text_has(services, ","))) {
        field->cause = "IP tags are set when a public IP is made, and the controller does not "
                       "replace one that a person made or that Services share";
        field->fix = "remove the annotation, or move the Service to a new public IP that has these "
                     "IP tags, which replaces its address";
    }
}

static void expect_public_ip(const struct plan *plan, int family, struct address_ask ask)
{
    const struct front *front = match_front(plan->match, family);
    const struct public_ip *ip = front ? front->ip : NULL;
    struct sheet sheet = plan_sheet(plan, CHECK_ADDRESS,
                                    family_scope(plan->arena, plan->service, family, "public IP"));
    struct annotation *group = azure_asked(plan->annotations, KEY_IP_GROUP);
    struct annotation *label = annotations_meant(plan->annotations, KEY_DNS_LABEL);
    if (ask.ip_name)
        expect_named(sheet, FIELD_NAME, ask.ip_name, NEW_ADDRESS);
    else if (ask.prefix)
        expect_named(sheet, FIELD_PREFIX, ask.prefix, NEW_ADDRESS);
    if (group)
        expect_named(sheet, FIELD_GROUP, group,
                     NEW_ADDRESS ", and leaves the old public IP for you to delete");
    if (label)
        expect_named(sheet_for(sheet, CHECK_DNS_LABEL), FIELD_DNS_LABEL, label,
                     ip && ip->dns_label
                         ? "the present DNS name stops resolving, and anyone can then take it"
                         : NULL);
    expect_tags(plan, sheet_for(sheet, CHECK_TAGS), ip);
    expect_ip_tags(plan, sheet_for(sheet, CHECK_TAGS), ip);
}

/* A senseless value has no field, and so no field's warning. */
static void warn_of_new_address(const struct plan *plan, struct annotation *annotation)
{
    enum check check = annotation->spec->check;
    bool moves =
        check == CHECK_EXPOSURE || check == CHECK_ADDRESS || text_is(annotation->key, KEY_IP_TAGS);
    if (moves && !annotation->meant && annotation->problem == PROBLEM_INVALID &&
        plan->match->fronts.count && !text_ends(annotation->fix, NEW_ADDRESS_NOTE))
        annotation->fix = arena_printf(plan->arena, "%s" NEW_ADDRESS_NOTE, annotation->fix);
}

void azure_expect_addresses(const struct plan *plan)
{
    struct annotation_list list = plan->annotations->list;
    for (unsigned i = 0; i < list.count; i++)
        if (list.items[i].spec)
            warn_of_new_address(plan, &list.items[i]);
    expect_status(plan);
    expect_configuration(plan);
    EACH_FAMILY(family)
    {
        if (!plan_covers_family(plan, family))
            continue;
        struct address_ask ask = azure_address_asked(plan->arena, plan->annotations, family);
        expect_frontend(plan, family, ask);
        if (!plan->internal)
            expect_public_ip(plan, family, ask);
    }
}
