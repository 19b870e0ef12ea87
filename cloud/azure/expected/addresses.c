/* The expected frontends: their addresses, subnets and public IPs. */
#include "azure/expected/expected.h"
#include "azure/expected/syntax.h"

#define NEW_ADDRESS "this replaces the Service's address"

static struct field *expect_named(struct field_writer writer, const char *name,
                                  struct annotation *annotation, const char *warning)
{
    struct field *field = write_text(writer, name, *annotation->meant ? annotation->meant : NULL);
    field->annotation = annotation;
    field->ignore_case = true;
    field->warning = warning;
    return field;
}

static bool is_frontend_address(const struct match_result *match, const char *address)
{
    for (unsigned i = 0; i < match->frontends.count; i++)
        if (text_is(match->frontends.items[i].address, address))
            return true;
    return false;
}

static void expect_status(const struct builder *builder)
{
    struct arena *arena = builder->arena;
    struct requested requested = annotations_requested(builder->annotations, KEY_ADDITIONAL_IPS);
    if (!builder->service->addresses.count || requested.unclear)
        return;
    struct strings additional = text_split(arena, requested.value, ",");
    for (unsigned i = 0; i < additional.count; i++)
        additional.items[i] = address_canonical(arena, additional.items[i]);

    struct field *field =
        write_text(expected_writer(builder, CHECK_ADDRESS, NULL), FIELD_STATUS, NULL);
    field->origin = "status.loadBalancer";
    field->optional = true;
    field->candidate = "the controller has not updated the status since the address changed";
    field->reconcile_ends_candidate = true;
    field->warning = "the status then shows the frontend's address, and DNS records that follow "
                     "it change";
    for (unsigned i = 0; i < builder->service->addresses.count; i++) {
        const char *address = address_canonical(arena, builder->service->addresses.items[i]);
        if (range_family(address) &&
            (!strings_have(additional, address) || is_frontend_address(builder->match, address)))
            strings_add_once(arena, &field->values, address);
    }
}

static void expect_configuration(const struct builder *builder)
{
    struct requested names = annotations_requested(builder->annotations, KEY_CONFIGURATIONS);
    if (!names.value)
        return;
    struct field *field =
        write_list(expected_writer(builder, CHECK_ADDRESS, NULL), FIELD_CONFIGURATION,
                   text_split(builder->arena, names.value, ","));
    field->match = MATCH_ANY;
    field->annotation = names.annotation;
    field->ignore_case = true;
    field->candidate =
        "the cluster is not set up with several load balancers, so the key is not read";
    field->warning = "the controller moves the Service only in a cluster that is set up with "
                     "several load balancers, and that interrupts it and can replace its address";
}

struct diagnosis azure_unusable_addresses(struct arena *arena,
                                          const struct annotations *annotations,
                                          enum exposure exposure)
{
    bool internal = exposure == EXPOSURE_INTERNAL;
    const char *in_spec = annotations->service->load_balancer_ip;
    struct strings names = {0};
    struct fix fix = {0};
    EACH_FAMILY (family) {
        struct requested address =
            annotations_requested(annotations, family == 6 ? KEY_IPV6 : KEY_IPV4);
        if (address.value && address.annotation->is_on_service &&
            azure_is_private_address(address.value) != internal) {
            strings_add(arena, &names, address.annotation->written_key);
            fix =
                fix_then(arena, fix, fix_remove_annotation(arena, address.annotation->written_key));
        }
    }
    /* The controller falls back on the field, so that must go even if an annotation hides it. */
    if (range_family(in_spec) && azure_is_private_address(in_spec) != internal) {
        strings_add(arena, &names, "spec.loadBalancerIP");
        fix = fix_then(arena, fix, fix_remove_field(arena, "loadBalancerIP"));
    }
    if (!names.count)
        return (struct diagnosis){0};
    return (struct diagnosis){
        arena_printf(
            arena, "the address in %s is %s", strings_join(arena, names, " and "),
            internal
                ? "public, and Azure refuses an internal frontend an address outside its subnet"
                : "private, and a public frontend needs an existing public IP"),
        fix};
}

static void expect_frontend(const struct builder *builder, int family,
                            struct requested_address wanted)
{
    struct field_writer writer = expected_writer(
        builder, CHECK_ADDRESS, family_scope(builder->arena, builder->service, family, "frontend"));
    struct requested subnet = annotations_requested(builder->annotations, KEY_SUBNET);
    if (builder->internal && subnet.value)
        expect_named(writer_for_check(writer, CHECK_SUBNET), FIELD_SUBNET, subnet.annotation,
                     NEW_ADDRESS);
    if (!wanted.address || (!builder->internal && wanted.ip_name))
        return;
    struct field *field = write_text(writer, FIELD_ADDRESS, wanted.address);
    field->annotation = wanted.address_annotation;
    field->origin = "spec.loadBalancerIP";
    field->warning = NEW_ADDRESS;
    if (!builder->internal && wanted.prefix) {
        struct arena *arena = builder->arena;
        struct fix removal = wanted.prefix->problem == PROBLEM_NONE
                                 ? fix_remove_annotation(arena, wanted.prefix->key)
                                 : fix_edit(arena, "remove %s", wanted.prefix->written_key);
        field->cause =
            "a public IP prefix is also requested, so the controller ignores the address";
        field->fix =
            fix_or(arena, fix_warn(arena, removal, NEW_ADDRESS), "stop requesting this address");
    }
}

/* The controller never tags a public IP that a person made. */
static void explain_unmanaged_ip(const struct builder *builder, struct field *field,
                                 struct pair tag, const struct public_ip *ip)
{
    struct arena *arena = builder->arena;
    field->cause =
        "the controller tags only public IPs that it created, and it did not create this one";
    const char *word = text_shell_word(arena, arena_printf(arena, "%s=%s", tag.key, tag.value));
    field->fix = fix_command(
        arena, "tag the public IP yourself",
        arena_printf(arena, "az tag update --operation Merge --resource-id %s --tags %s",
                     resource_id_shell_word(arena, ip->id), word));
}

/* Whether the annotation's problem, if it has one, is in its value rather than its key. */
static bool value_is_misread(struct arena *arena, const struct annotation *annotation)
{
    const struct syntax *syntax = annotation->spec->syntax;
    return annotation->problem == PROBLEM_INVALID &&
           text_is(annotation->key, annotation->written_key) &&
           !syntax->read(arena, syntax, annotation->written_value).accepted;
}

/* A malformed pair that the controller drops is not the cause of a difference in the other tags, so
 * the field does not point to such an annotation. */
static void set_tag_origin(const struct builder *builder, struct field *field,
                           struct annotation *annotation)
{
    field->ignore_case = true;
    field->origin = annotation->source;
    field->annotation = value_is_misread(builder->arena, annotation) ? NULL : annotation;
}

static void expect_tags(const struct builder *builder, struct field_writer writer,
                        const struct public_ip *ip)
{
    struct annotation *annotation = annotations_meant(builder->annotations, KEY_TAGS);
    struct pairs requested_tags =
        azure_tags_parse(builder->arena, annotation ? annotation->meant : NULL);
    const char *services = ip ? public_ip_services(ip) : NULL;
    for (unsigned i = 0; annotation && i < requested_tags.count; i++) {
        struct pair tag = requested_tags.items[i];
        struct field *field =
            write_text(writer, tag_field_name(builder->arena, tag.key), tag.value);
        set_tag_origin(builder, field, annotation);
        if (ip && !services)
            explain_unmanaged_ip(builder, field, tag, ip);
    }
    struct pairs configured = services ? builder->settings->tags : (struct pairs){0};
    for (unsigned i = 0; i < configured.count; i++) {
        struct pair tag = configured.items[i];
        if (pairs_get_nocase(requested_tags, tag.key))
            continue;
        struct field *field =
            write_text(writer, tag_field_name(builder->arena, tag.key), tag.value);
        field->ignore_case = true;
        field->origin = "tags in the cloud config";
        field->candidate = OTHER_CONFIG;
        /* The annotation of another Service on the same IP may give it another value. */
        const char *value = pairs_get_nocase(ip->tags, tag.key);
        if (value && text_has(services, ",") && !text_is_nocase(value, tag.value)) {
            field->match = MATCH_ANY;
            strings_add(builder->arena, &field->values, arena_strdup(builder->arena, value));
        }
    }
}

static struct fix fix_unchangeable_ip_tags(struct arena *arena, const struct field *field)
{
    const char *move = "move the Service to a new public IP that has these IP tags";
    /* An annotation with a problem is first corrected, and removing it would undo that. */
    if (field->annotation && field->annotation->problem != PROBLEM_NONE)
        return fix_or(arena, fix_warn(arena, fix_text(arena, "%s", move), NEW_ADDRESS), "remove %s",
                      field->annotation->written_key);
    return fix_or(arena, fix_remove_annotation(arena, KEY_IP_TAGS),
                  "%s, which replaces its address", move);
}

static void expect_ip_tags(const struct builder *builder, struct field_writer writer,
                           const struct public_ip *ip)
{
    struct requested ip_tags = annotations_requested(builder->annotations, KEY_IP_TAGS);
    if (!ip_tags.value)
        return;
    struct pairs tags = azure_tags_parse(builder->arena, ip_tags.value);
    struct field *field = write_text(writer, FIELD_IP_TAGS, NULL);
    for (unsigned i = 0; i < tags.count; i++)
        strings_add(builder->arena, &field->values,
                    arena_printf(builder->arena, "%s=%s", tags.items[i].key, tags.items[i].value));
    set_tag_origin(builder, field, ip_tags.annotation);
    field->match = MATCH_AT_LEAST;
    field->candidate = "the public IP is older than the annotation, as IP tags are set at creation";
    field->reconcile_ends_candidate = true;
    field->warning = "the controller deletes the public IP to change its IP tags, so the Service "
                     "is down until its next reconcile, and gets a new address";
    const char *services = ip ? public_ip_services(ip) : NULL;
    if (ip && (!services || text_has(services, ","))) {
        field->cause = "IP tags are set when a public IP is created, and the controller does not "
                       "replace one that it did not create or that Services share";
        field->fix = fix_unchangeable_ip_tags(builder->arena, field);
    }
}

static void expect_public_ip(const struct builder *builder, int family,
                             struct requested_address wanted)
{
    const struct matched_frontend *matched = match_frontend(builder->match, family);
    const struct public_ip *ip = matched ? matched->ip : NULL;
    struct field_writer writer =
        expected_writer(builder, CHECK_ADDRESS,
                        family_scope(builder->arena, builder->service, family, "public IP"));
    struct requested group = annotations_requested(builder->annotations, KEY_IP_GROUP);
    struct annotation *label = annotations_meant(builder->annotations, KEY_DNS_LABEL);
    if (wanted.ip_name)
        expect_named(writer, FIELD_NAME, wanted.ip_name, NEW_ADDRESS);
    else if (wanted.prefix)
        expect_named(writer, FIELD_PREFIX, wanted.prefix, NEW_ADDRESS);
    if (group.value)
        expect_named(writer, FIELD_GROUP, group.annotation,
                     NEW_ADDRESS ", and leaves the old public IP for you to delete");
    if (label)
        expect_named(writer_for_check(writer, CHECK_DNS_LABEL), FIELD_DNS_LABEL, label,
                     ip && ip->dns_label
                         ? "the current DNS name stops resolving, and anyone can then take it"
                         : NULL);
    expect_tags(builder, writer_for_check(writer, CHECK_TAGS), ip);
    expect_ip_tags(builder, writer_for_check(writer, CHECK_TAGS), ip);
}

/* An unclear value gives no field that could carry this warning, so it is added to the fix. */
static void warn_of_new_address(const struct builder *builder, struct annotation *annotation)
{
    enum check check = annotation->spec->check;
    bool moves =
        check == CHECK_EXPOSURE || check == CHECK_ADDRESS || text_is(annotation->key, KEY_IP_TAGS);
    if (moves && !annotation->meant && annotation->problem == PROBLEM_INVALID &&
        builder->match->frontends.count)
        annotation->fix =
            fix_warn(builder->arena, annotation->fix, "this can replace the Service's address");
}

void azure_expect_addresses(const struct builder *builder)
{
    struct annotation_list list = builder->annotations->list;
    for (unsigned i = 0; i < list.count; i++)
        if (list.items[i].spec)
            warn_of_new_address(builder, &list.items[i]);
    expect_status(builder);
    expect_configuration(builder);
    EACH_FAMILY (family) {
        if (!expects_family(builder, family))
            continue;
        struct requested_address wanted =
            azure_requested_address(builder->arena, builder->annotations, family);
        expect_frontend(builder, family, wanted);
        if (!builder->internal)
            expect_public_ip(builder, family, wanted);
    }
}
