/* The Private Link Service. Services that share a frontend share it, and one of them owns it. */
#include "azure/expected/expected.h"

static void expect_none(const struct plan *plan, const struct private_link *link)
{
    struct field *field = sheet_text(plan_sheet(plan, CHECK_PRIVATE_LINK, NULL), FIELD_LINK, NULL);
    if (!link)
        return;
    field->cause = "the controller never deletes a Private Link Service while its frontend lives, "
                   "so private endpoints still reach the Service";
    field->fix = arena_printf(plan->arena,
                              "set " KEY_LINK ": \"true\" again; or delete it, which cuts off its "
                              "private endpoints: az network private-link-service delete --ids %s",
                              shell_id(plan->arena, link->target));
}

static void check_possible(const struct plan *plan, struct annotation *annotation)
{
    const char *cause = NULL;
    const char *fix = NULL;
    if (!azure_has_family(plan->service, 4)) {
        cause = "a Private Link Service needs IPv4";
        fix = "make the Service dual-stack, or remove " KEY_LINK;
    } else if (!plan->internal && !azure_switched_on(plan->annotations, KEY_NO_FLOATING_IP)) {
        cause =
            "the controller refuses a Private Link Service on a public Service with floating IP";
        fix = "set " KEY_NO_FLOATING_IP ": \"true\"; or make the Service internal, which replaces "
              "its address";
    } else {
        return;
    }
    plan_obstacle(plan, KEY_LINK, cause, fix);
    if (plan->match->fronts.count)
        annotation_set_problem(annotation, PROBLEM_EXCUSED, cause, fix);
}

static void expect_place(const struct plan *plan, struct sheet sheet, const char *name,
                         const char *key)
{
    struct annotation *annotation = azure_asked(plan->annotations, key);
    if (!annotation)
        return;
    struct field *field = sheet_text(sheet, name, annotation->meant);
    field->annotation = annotation;
    field->ignore_case = true;
    field->cause = "the controller cannot rename or move a Private Link Service";
    field->fix =
        arena_printf(plan->arena,
                     "set %s to what is in use; or delete the Private Link Service, which "
                     "cuts off its private endpoints, and let the controller make a new one",
                     key);
}

static void expect_subnet(const struct plan *plan, struct sheet sheet)
{
    struct annotation *annotation = azure_asked(plan->annotations, KEY_LINK_SUBNET);
    if (!annotation && plan->internal)
        annotation = azure_asked(plan->annotations, KEY_SUBNET);
    if (!annotation && !plan->config->subnet)
        return;
    struct field *field =
        sheet_text(sheet, FIELD_SUBNET, annotation ? annotation->meant : plan->config->subnet);
    field->annotation = annotation;
    field->origin = "subnetName in the cloud config";
    field->ignore_case = true;
}

static struct field *expect_set(const struct plan *plan, struct sheet sheet, const char *name,
                                const char *key)
{
    if (azure_senseless(plan->annotations, key))
        return NULL;
    struct annotation *annotation = annotations_meant(plan->annotations, key);
    struct field *field = sheet_list(
        sheet, name, text_split(plan->arena, annotation ? annotation->meant : NULL, " "));
    field->annotation = annotation;
    field->ignore_case = true;
    return field;
}

static void expect_addresses(const struct plan *plan, struct sheet sheet)
{
    struct field *addresses = expect_set(plan, sheet, FIELD_STATIC_ADDRESSES, KEY_LINK_ADDRESSES);
    if (azure_senseless(plan->annotations, KEY_LINK_COUNT))
        return;
    struct annotation *annotation = annotations_meant(plan->annotations, KEY_LINK_COUNT);
    const char *text = annotation ? annotation->meant : "1";
    long count = 0;
    sheet_text(sheet, FIELD_ADDRESS_COUNT, text)->annotation = annotation;
    if (addresses && text_to_long(text, &count) && count > 0 && count < addresses->values.count)
        annotation_set_problem(
            addresses->annotation, PROBLEM_INVALID,
            KEY_LINK_ADDRESSES " has more addresses than " KEY_LINK_COUNT
                               " allows, so the controller refuses it",
            arena_printf(plan->arena, "set " KEY_LINK_COUNT ": \"%u\"", addresses->values.count));
}

static void expect_settings(const struct plan *plan)
{
    struct sheet sheet = plan_sheet(plan, CHECK_PRIVATE_LINK, FIELD_LINK);
    expect_place(plan, sheet, FIELD_NAME, KEY_LINK_NAME);
    expect_place(plan, sheet, FIELD_GROUP, KEY_LINK_GROUP);
    expect_subnet(plan, sheet);
    expect_addresses(plan, sheet);
    expect_set(plan, sheet, FIELD_FQDNS, KEY_LINK_FQDNS);
    expect_set(plan, sheet, FIELD_APPROVAL, KEY_LINK_APPROVAL);
    struct field *visibility = expect_set(plan, sheet, FIELD_VISIBILITY, KEY_LINK_VISIBILITY);
    if (visibility && strings_have(visibility->values, "*")) {
        visibility->values.items[0] = "*";
        visibility->values.count = 1;
    }
    if (azure_senseless(plan->annotations, KEY_LINK_PROXY))
        return;
    struct field *proxy = sheet_switch(sheet_for(sheet, CHECK_PROXY_PROTOCOL), FIELD_PROXY,
                                       azure_switched_on(plan->annotations, KEY_LINK_PROXY));
    proxy->annotation = annotations_meant(plan->annotations, KEY_LINK_PROXY);
    proxy->critical_if = CRITICAL_ALWAYS;
}

/* Azure allows one only on such a frontend, so elsewhere an unread list hides nothing. */
static bool could_have_link(const struct plan *plan)
{
    const struct front *front = match_front(plan->match, 4);
    for (unsigned i = 0; front && i < front->rules.count; i++)
        if (!front->rules.items[i]->floating_ip)
            return true;
    return plan->internal;
}

void azure_expect_link(const struct plan *plan)
{
    const struct private_link *link = plan->match->link;
    bool owned = link_is_owned_by(link, plan->service);
    struct annotation *annotation = azure_switched_on(plan->annotations, KEY_LINK);
    if (!annotation) {
        if (!azure_senseless(plan->annotations, KEY_LINK) && (link ? owned : could_have_link(plan)))
            expect_none(plan, link);
        return;
    }
    check_possible(plan, annotation);
    if (!plan_covers_family(plan, 4) && azure_has_family(plan->service, 4))
        return;
    sheet_text(plan_sheet(plan, CHECK_PRIVATE_LINK, NULL), FIELD_LINK, "present")->annotation =
        annotation;
    if (!link || owned)
        expect_settings(plan);
    else
        plan_hint(plan, "the frontend's Private Link Service belongs to another Service or to a "
                        "person, so its settings are not compared");
}
