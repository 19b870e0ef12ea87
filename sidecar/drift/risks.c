#include "drift/risks.h"

#include "drift/compare.h"

#define IF_IT_DIFFERS "if a load balancer exists already and differs in this, "

/* Removing a key that has no effect changes nothing in the cloud. */
static bool only_removes(struct fix fix)
{
    for (unsigned i = 0; i < fix.count; i++)
        if (fix.steps[i].kind != STEP_REMOVE_ANNOTATION && fix.steps[i].kind != STEP_ALTERNATIVE)
            return false;
    return true;
}

static bool is_asked_by(const struct field *field, const struct annotation *annotation)
{
    return field->annotation && text_is(field->annotation->key, annotation->key) &&
           text_is(field->annotation->written_key, annotation->written_key);
}

struct fix fix_with_risks(struct arena *arena, struct fix edit, const struct annotation *annotation,
                          const struct lb *want, check_set uncompared)
{
    if (!annotation || only_removes(edit))
        return edit;
    /* An unclear value gives no field. */
    if (!annotation->meant && annotation->spec &&
        CHECK_BIT(annotation->spec->check) & IDENTITY_CHECKS)
        return fix_warn(arena, edit, REPLACEMENT_RISK);
    for (unsigned i = 0; i < want->fields.count; i++) {
        const struct field *field = want->fields.items[i];
        if (!(uncompared & CHECK_BIT(field->check)) || !is_asked_by(field, annotation))
            continue;
        if (field->warning)
            edit = fix_warn(arena, edit, "%s%s",
                            CHECK_BIT(field->check) & IDENTITY_CHECKS ? IF_IT_DIFFERS : "",
                            field->warning);
        if (fix_has(field->fix, STEP_RECREATE) && !fix_has(edit, STEP_RECREATE))
            edit = fix_warn(arena, edit,
                            IF_IT_DIFFERS "it stays as it is until the Service is recreated");
    }
    return edit;
}

const struct annotation *annotation_written_as(const struct annotations *annotations,
                                               const char *written_key)
{
    const struct annotation *other = annotations->other_cloud_internal;
    if (other && text_is(other->written_key, written_key))
        return other;
    for (unsigned i = 0; i < annotations->list.count; i++)
        if (text_is(annotations->list.items[i].written_key, written_key))
            return &annotations->list.items[i];
    return NULL;
}
