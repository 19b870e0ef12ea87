/* The scheme, subnets and addresses that a load balancer should have. */
#include "aws/expected/builder.h"
#include "lbdrift/ranges.h"

struct field *aws_want_exposure(const struct builder *builder, struct requested requested,
                                bool internal)
{
    if (!requested.value && builder->annotations->other_cloud_internal) {
        requested = (struct requested){builder->annotations->other_cloud_internal, "internal"};
        internal = true;
    }

    const char *value = exposure_name(internal ? EXPOSURE_INTERNAL : EXPOSURE_PUBLIC);
    struct field *field =
        aws_want(builder, CHECK_EXPOSURE, NULL, NULL, aws_requested_as(requested, value), NULL);

    field->critical_if = internal ? CRITICAL_ALWAYS : CRITICAL_NEVER;
    return field;
}

void aws_reject_empty_list(const struct builder *builder, const char *key)
{
    struct annotation *empty = aws_empty_annotation(builder, key);

    if (empty && builder->annotations->controller != &aws_auto_mode)
        annotation_set_problem(
            empty, PROBLEM_INVALID,
            arena_printf(builder->arena, "%s is empty, which the controller rejects", key),
            aws_fix_remove(builder, empty));
}

void aws_reject_unless_dual_stack(const struct builder *builder, struct annotation *annotation)
{
    struct arena *arena = builder->arena;
    const struct field *family = lb_find(builder->want, CHECK_IP_FAMILY, NULL, NULL);

    if (annotation && family && strings_have(family->values, "ipv4"))
        annotation_set_problem(
            annotation, PROBLEM_INVALID,
            arena_printf(arena, "the controller rejects %s unless the NLB is dual-stack",
                         annotation->key),
            fix_or(arena, aws_fix_remove(builder, annotation),
                   "to open the NLB to IPv6, set " KEY("ip-address-type") ": \"dualstack\""));
}

unsigned aws_count_asked_subnets(const struct builder *builder)
{
    struct requested subnets = annotations_requested(builder->annotations, KEY("subnets"));

    return text_split(builder->arena, subnets.value, ",").count;
}

struct field *aws_want_subnets(const struct builder *builder)
{
    aws_reject_empty_list(builder, KEY("subnets"));

    struct field *field = aws_want_list(
        builder, CHECK_SUBNET, NULL, annotations_requested(builder->annotations, KEY("subnets")));

    if (!aws_was_read(builder->details, DETAIL_SUBNET_NAMES))
        return field;

    struct strings asked = field->values;
    struct pairs names = builder->details->subnet_names;

    /* A name that matches no attached subnet is kept, so that it is reported as lacking. */
    field->values = (struct strings){0};
    for (unsigned i = 0; i < asked.count; i++) {
        unsigned before = field->values.count;

        for (unsigned j = 0; j < names.count; j++)
            if (text_is(names.items[j].value, asked.items[i]))
                strings_add(builder->arena, &field->values, names.items[j].key);
        if (field->values.count == before)
            strings_add(builder->arena, &field->values, asked.items[i]);
    }
    return field;
}

struct field *aws_want_addresses(const struct builder *builder, const char *name, const char *key)
{
    struct field *field = aws_want_list(builder, CHECK_ADDRESS, name,
                                        annotations_requested(builder->annotations, key));

    for (unsigned i = 0; i < field->values.count; i++)
        field->values.items[i] = address_canonical(builder->arena, field->values.items[i]);
    return field;
}

struct pairs aws_staying_subnets(const struct builder *builder, struct strings wanted,
                                 const char *kind)
{
    const struct balancer *balancer = builder->balancer;
    struct strings addresses = {0};
    struct pairs staying = {0};

    for (unsigned i = 0; i < balancer->addresses.count; i++)
        if (text_is(balancer->addresses.items[i].key, kind))
            strings_add(builder->arena, &addresses, balancer->addresses.items[i].value);
    /* Both lists are in the order of the zones, which pairs them if each zone has an address. */
    if (addresses.count && addresses.count != balancer->subnets.count)
        return staying;
    for (unsigned i = 0; i < balancer->subnets.count; i++)
        if (strings_have(wanted, balancer->subnets.items[i]))
            pairs_add(builder->arena, &staying, balancer->subnets.items[i],
                      addresses.count ? addresses.items[i] : NULL);
    return staying;
}

bool aws_keeps_addresses(struct pairs staying, struct strings addresses)
{
    for (unsigned i = 0; i < staying.count; i++)
        if (!staying.items[i].value || !strings_have(addresses, staying.items[i].value))
            return false;
    return true;
}

enum exposure aws_intended_exposure(const struct builder *builder)
{
    const struct field *asked = lb_find(builder->want, CHECK_EXPOSURE, NULL, NULL);

    if (!asked && !builder->balancer)
        return EXPOSURE_UNKNOWN;
    return (asked ? strings_have(asked->values, exposure_name(EXPOSURE_INTERNAL))
                  : builder->balancer->internal)
               ? EXPOSURE_INTERNAL
               : EXPOSURE_PUBLIC;
}

bool aws_scheme_differs(const struct builder *builder)
{
    return builder->balancer &&
           builder->balancer->internal != (aws_intended_exposure(builder) == EXPOSURE_INTERNAL);
}

struct annotation *aws_unsuitable_addresses(const struct builder *builder)
{
    enum exposure exposure = aws_intended_exposure(builder);

    if (builder->classic || exposure == EXPOSURE_UNKNOWN)
        return NULL;
    return annotations_find(builder->annotations, exposure == EXPOSURE_INTERNAL
                                                      ? KEY("eip-allocations")
                                                      : KEY("private-ipv4-addresses"));
}

struct diagnosis aws_diagnose_unsuitable(const struct builder *builder,
                                         const struct annotation *addresses)
{
    bool internal = aws_intended_exposure(builder) == EXPOSURE_INTERNAL;

    return (struct diagnosis){
        arena_printf(builder->arena, "%s cannot take effect, as %s", addresses->key,
                     internal ? "an internal NLB cannot have Elastic IPs"
                              : "a public NLB cannot have fixed private addresses"),
        fix_or(builder->arena, aws_fix_remove(builder, addresses),
               "ask for %s NLB with %s, which takes a new one with another host name",
               internal ? "a public" : "an internal",
               builder->annotations->controller == &aws_cloud_controller ? KEY("internal")
                                                                         : KEY("scheme"))};
}

bool aws_explain_unsuitable(const struct builder *builder, struct field *field)
{
    struct annotation *addresses = aws_unsuitable_addresses(builder);

    if (!addresses || field->annotation != addresses)
        return false;

    struct diagnosis diagnosis = aws_diagnose_unsuitable(builder, addresses);

    field->cause = diagnosis.cause;
    if (addresses->problem == PROBLEM_LOST)
        field->warning = "the addresses cannot take effect until the NLB has the other scheme";
    else if (aws_has_problem(addresses))
        addresses->fix = diagnosis.fix;
    else
        field->fix = diagnosis.fix;
    return true;
}
