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

struct field *aws_want_subnets(const struct builder *builder)
{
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
