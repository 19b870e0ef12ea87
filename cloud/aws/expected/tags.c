/* The tags that a load balancer should have. */
#include "aws/expected/builder.h"
#include "lbdrift/json.h"

/* The tags are given as JSON, because the AWS CLI's shorthand cannot express every value. */
static struct fix add_tags_fix(const struct builder *builder, struct pairs tags)
{
    cJSON *list = cJSON_CreateArray();

    for (unsigned i = 0; i < tags.count; i++) {
        if (text_is(pairs_get(builder->details->tags, tags.items[i].key), tags.items[i].value))
            continue;

        cJSON *tag = cJSON_CreateObject();

        cJSON_AddStringToObject(tag, "Key", tags.items[i].key);
        cJSON_AddStringToObject(tag, "Value", tags.items[i].value);
        cJSON_AddItemToArray(list, tag);
    }

    const char *json = json_print(builder->arena, list);

    cJSON_Delete(list);
    return fix_command(builder->arena, "set the tags by hand",
                       arena_printf(builder->arena,
                                    "aws elbv2 add-tags --region %s --resource-arns %s --tags %s",
                                    builder->settings->region,
                                    text_shell_word(builder->arena, builder->balancer->arn),
                                    text_shell_word(builder->arena, json)));
}

void aws_want_tags(const struct builder *builder, struct pairs tags)
{
    struct annotation *annotation =
        annotations_find(builder->annotations, KEY("additional-resource-tags"));
    const struct controller *controller = builder->annotations->controller;
    bool read = aws_was_read(builder->details, DETAIL_TAGS);
    struct fix fix = read && tags.count && controller == &aws_cloud_controller && !builder->classic
                         ? add_tags_fix(builder, tags)
                         : (struct fix){0};

    for (unsigned i = 0; i < tags.count; i++) {
        struct pair tag = tags.items[i];
        struct field *field =
            aws_want(builder, CHECK_TAGS, NULL, aws_tag_field(builder->arena, tag.key),
                     (struct requested){annotation, tag.value}, NULL);

        if (fix.count)
            aws_explain(field, "the AWS cloud controller sets tags only when it creates the NLB",
                        fix);
        if (read && controller == &aws_load_balancer_controller &&
            pairs_get(builder->details->tags, tag.key))
            field->warning = "the controller's --default-tags wins if it has the same key";
    }
}
