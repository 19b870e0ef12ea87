/* The expected Private Link Service (PLS). Services that share a frontend share its PLS, and one of
 * them owns it. */
#include "azure/expected/expected.h"
#include "azure/expected/syntax.h"

#define CUTS_OFF "cuts off its private endpoints"

struct fix azure_fix_delete_pls(struct arena *arena, const struct pls *pls)
{
    const char *command = arena_printf(arena, "az network private-link-service delete --ids %s",
                                       resource_id_shell_word(arena, pls->id));
    return fix_warn(arena, fix_command(arena, "delete the Private Link Service", command),
                    "this " CUTS_OFF);
}

static void expect_none(const struct builder *builder, const struct pls *pls)
{
    struct field *field =
        write_text(expected_writer(builder, CHECK_PRIVATE_LINK, NULL), FIELD_PLS, NULL);
    if (!pls)
        return;
    field->cause = "the controller never deletes a Private Link Service while its frontend exists, "
                   "so private endpoints still reach the Service";
    struct arena *arena = builder->arena;
    struct fix keep = fix_warn(
        arena, fix_set_annotation(arena, KEY_PLS, "true"),
        "the controller then resets each of its settings that no azure-pls- annotation asks for");
    if (!pls_is_possible(builder))
        keep = fix_edit(arena,
                        "to keep it, set " KEY_PLS " and " KEY_NO_FLOATING_IP " to \"true\" again");
    field->fix =
        fix_or_steps(arena, keep, "if it is no longer wanted", azure_fix_delete_pls(arena, pls));
}

bool pls_is_possible(const struct builder *builder)
{
    return azure_has_family(builder->service, 4) &&
           (builder->internal || azure_enabled(builder->annotations, KEY_NO_FLOATING_IP));
}

static void check_possible(const struct builder *builder, struct annotation *annotation)
{
    if (pls_is_possible(builder))
        return;
    struct arena *arena = builder->arena;
    const char *cause;
    struct fix fix;
    if (azure_has_family(builder->service, 4)) {
        cause =
            "the controller refuses a Private Link Service on a public Service with floating IP";
        fix = fix_or(arena,
                     fix_warn(arena, fix_set_annotation(arena, KEY_NO_FLOATING_IP, "true"),
                              "traffic then goes to the node ports, so open connections break, "
                              "your own security rules for the frontend's address stop matching, "
                              "and deny-all would close every port of the Nodes"),
                     "make the Service internal, which replaces its address");
    } else {
        cause = "a Private Link Service needs IPv4";
        fix = fix_or(arena, fix_edit(arena, "make the Service dual-stack"), "remove " KEY_PLS);
    }
    lb_add_rejection(builder->arena, builder->want, KEY_PLS, cause, fix);
    if (builder->match->frontends.count)
        annotation_set_problem(annotation, PROBLEM_CAUSE_ONLY, cause, fix);
}

static struct fix fix_immutable(struct arena *arena, const struct annotation *annotation,
                                const char *in_use)
{
    const char *replace = "delete the Private Link Service and let the controller create a new one";
    if (annotation->problem == PROBLEM_NONE)
        return fix_or(arena,
                      fix_set_annotation(arena, annotation->key, arena_strdup(arena, in_use)),
                      "%s, which " CUTS_OFF, replace);
    /* The annotation is first corrected, and a command that set it again would conflict. */
    return fix_or(
        arena,
        fix_edit(arena, "give %s the value in use, %s", annotation->key, text_quote(arena, in_use)),
        "%s, which " CUTS_OFF, replace);
}

/* `in_use` is NULL if there is no Private Link Service yet. */
static void expect_immutable(const struct builder *builder, struct field_writer writer,
                             const char *name, const char *key, const char *in_use)
{
    struct requested requested = annotations_requested(builder->annotations, key);
    if (!requested.value)
        return;
    struct field *field = write_text(writer, name, requested.value);
    field->annotation = requested.annotation;
    field->ignore_case = true;
    if (!in_use)
        return;
    field->cause = "the controller cannot rename or move a Private Link Service";
    field->fix = fix_immutable(builder->arena, requested.annotation, in_use);
}

static void expect_subnet(const struct builder *builder, struct field_writer writer)
{
    struct requested subnet = annotations_requested(builder->annotations, KEY_PLS_SUBNET);
    if (!subnet.value && builder->internal)
        subnet = annotations_requested(builder->annotations, KEY_SUBNET);
    if (!subnet.value && !builder->settings->subnet)
        return;
    struct field *field =
        write_text(writer, FIELD_SUBNET, subnet.value ? subnet.value : builder->settings->subnet);
    field->annotation = subnet.value ? subnet.annotation : NULL;
    field->origin = "subnetName in the cloud config";
    field->candidate = subnet.value ? NULL : OTHER_CONFIG;
    field->ignore_case = true;
}

static struct field *expect_set(const struct builder *builder, struct field_writer writer,
                                const char *name, const char *key)
{
    struct requested requested = annotations_requested(builder->annotations, key);
    if (requested.unclear)
        return NULL;
    struct field *field =
        write_list(writer, name, text_split(builder->arena, requested.value, " "));
    field->annotation = requested.annotation;
    field->ignore_case = true;
    return field;
}

static struct fix fix_address_count(struct arena *arena, unsigned count)
{
    if (count > azure_pls_address_count.most)
        return fix_edit(arena,
                        "list at most %ld addresses, and set " KEY_PLS_COUNT " to their number",
                        azure_pls_address_count.most);
    return fix_set_annotation(arena, KEY_PLS_COUNT, arena_printf(arena, "%u", count));
}

static void expect_addresses(const struct builder *builder, struct field_writer writer)
{
    struct field *addresses =
        expect_set(builder, writer, FIELD_STATIC_ADDRESSES, KEY_PLS_ADDRESSES);
    struct requested requested = annotations_requested(builder->annotations, KEY_PLS_COUNT);
    if (requested.unclear)
        return;
    const char *text = text_first(requested.value, "1");
    long count = 0;
    write_text(writer, FIELD_ADDRESS_COUNT, text)->annotation = requested.annotation;
    if (addresses && text_to_long(text, &count) && count > 0 && count < addresses->values.count)
        annotation_set_problem(addresses->annotation, PROBLEM_INVALID,
                               KEY_PLS_ADDRESSES " has more addresses than " KEY_PLS_COUNT
                                                 " allows, so the controller refuses it",
                               fix_address_count(builder->arena, addresses->values.count));
}

static void expect_pls_settings(const struct builder *builder)
{
    struct field_writer writer = expected_writer(builder, CHECK_PRIVATE_LINK, FIELD_PLS);
    const struct pls *pls = builder->match->pls;
    expect_immutable(builder, writer, FIELD_NAME, KEY_PLS_NAME, pls ? pls->id.name : NULL);
    expect_immutable(builder, writer, FIELD_GROUP, KEY_PLS_GROUP, pls ? pls->id.group : NULL);
    expect_subnet(builder, writer);
    expect_addresses(builder, writer);
    expect_set(builder, writer, FIELD_FQDNS, KEY_PLS_FQDNS);
    expect_set(builder, writer, FIELD_APPROVAL, KEY_PLS_APPROVAL);
    struct field *visibility = expect_set(builder, writer, FIELD_VISIBILITY, KEY_PLS_VISIBILITY);
    if (visibility && strings_have(visibility->values, "*")) {
        visibility->values.items[0] = "*";
        visibility->values.count = 1;
    }
    struct requested requested = annotations_requested(builder->annotations, KEY_PLS_PROXY);
    if (requested.unclear)
        return;
    struct field *proxy = write_on_off(writer_for_check(writer, CHECK_PROXY_PROTOCOL), FIELD_PROXY,
                                       azure_enabled(builder->annotations, KEY_PLS_PROXY));
    proxy->annotation = requested.annotation;
    proxy->critical_if = CRITICAL_ALWAYS;
    proxy->warning =
        "connections and probes fail unless the Pods agree on whether a PROXY header comes first";
}

/* Azure allows a PLS only on an internal frontend, or with floating IP off. Elsewhere there is
 * nothing to check, even if the list cannot be read. */
static bool could_have_pls(const struct builder *builder)
{
    const struct matched_frontend *matched = match_frontend(builder->match, 4);
    for (unsigned i = 0; matched && i < matched->rules.count; i++)
        if (!matched->rules.items[i]->floating_ip)
            return true;
    return builder->internal;
}

void azure_expect_pls(const struct builder *builder)
{
    const struct pls *pls = builder->match->pls;
    bool owned = pls_is_owned_by(pls, builder->service);
    struct annotation *annotation = azure_enabled(builder->annotations, KEY_PLS);
    if (!annotation) {
        if (!annotations_requested(builder->annotations, KEY_PLS).unclear &&
            (pls ? owned : could_have_pls(builder)))
            expect_none(builder, pls);
        return;
    }
    check_possible(builder, annotation);
    if (!expects_family(builder, 4) && azure_has_family(builder->service, 4))
        return;
    write_text(expected_writer(builder, CHECK_PRIVATE_LINK, NULL), FIELD_PLS, "present")
        ->annotation = annotation;
    if (!pls || owned)
        expect_pls_settings(builder);
    else
        lb_add_hint(builder->arena, builder->want,
                    "the frontend's Private Link Service belongs to another Service or was created "
                    "manually, so its settings are not compared");
}
