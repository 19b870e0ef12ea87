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

static void explain_tag(const struct builder *builder, struct field *field, const char *key,
                        struct fix by_hand)
{
    if (builder->annotations->controller == &aws_cloud_controller) {
        aws_explain(field, "the AWS cloud controller sets tags only when it creates the NLB",
                    by_hand);
    } else if (aws_has_problem(field->annotation)) {
        return;
    } else if (pairs_get(builder->details->tags, key)) {
        field->warning = "the controller's --default-tags wins if it has the same key";
        aws_explain(
            field,
            "either the controller's --default-tags has the same key, or the tag was changed in "
            "the cloud, which a reconcile can miss for 20 minutes as the controller caches tags",
            by_hand);
    } else {
        field->edited = true;
        aws_explain(
            field,
            "either the controller has not applied the annotation, or the tag was removed in the "
            "cloud, which a reconcile can miss for 20 minutes as the controller caches tags",
            by_hand);
    }
}

void aws_want_tags(const struct builder *builder, struct pairs tags)
{
    struct annotation *annotation =
        annotations_find(builder->annotations, KEY("additional-resource-tags"));
    struct fix by_hand =
        aws_was_read(builder->details, DETAIL_TAGS) && tags.count && !builder->classic
            ? add_tags_fix(builder, tags)
            : (struct fix){0};

    for (unsigned i = 0; i < tags.count; i++) {
        struct pair tag = tags.items[i];
        struct field *field =
            aws_want(builder, CHECK_TAGS, NULL, aws_tag_field(builder->arena, tag.key),
                     (struct requested){annotation, tag.value}, NULL);

        if (by_hand.count)
            explain_tag(builder, field, tag.key, by_hand);
    }
}
