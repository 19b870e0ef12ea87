#include "azure/observed/neighbours.h"

#include "azure/expected/requested.h"

enum { MOST_NAMED = 5 };

/* It reads the annotations as the controller does, and not as they were meant. */
static struct neighbour neighbour_of(const struct service *service)
{
    struct pairs annotations = service->annotations;
    bool has_ranges = service->source_ranges.count || pairs_get(annotations, KEY_ALLOWED_RANGES) ||
                      pairs_get(annotations, KEY_SOURCE_RANGES);
    bool has_rules = !text_is_nocase(pairs_get(annotations, KEY_NO_NSG_RULE), "true");
    bool asks_deny_all = has_ranges && text_is_nocase(pairs_get(annotations, KEY_DENY_ALL), "true");
    return (struct neighbour){
        .floating_ip_off = text_is_nocase(pairs_get(annotations, KEY_NO_FLOATING_IP), "true"),
        .deny_all = has_rules && (asks_deny_all || (has_ranges && azure_drops_a_range(service))),
        .has_no_allow_rule = text_is(pairs_get(annotations, KEY_INTERNAL), "true") && !has_ranges &&
                             !pairs_get(annotations, KEY_ALLOWED_TAGS),
    };
}

void azure_add_neighbour(struct resource_set *inventory, const struct service *service)
{
    struct neighbour neighbour = neighbour_of(service);
    neighbour.key = service_key(inventory->arena, service);
    for (unsigned i = 0; i < service->addresses.count; i++)
        strings_add(inventory->arena, &neighbour.addresses,
                    resource_set_intern(inventory, service->addresses.items[i]));
    *LIST_PUSH(inventory->arena, &inventory->services) = neighbour;
}

static bool is_of_kind(const struct neighbour *neighbour, enum neighbour_kind kind)
{
    return kind == WITHOUT_ALLOW_RULE ? neighbour->has_no_allow_rule
                                      : neighbour->deny_all == (kind == WITH_DENY_ALL);
}

static bool shares_destination(const struct neighbour *neighbour, const struct service *service,
                               bool on_nodes)
{
    if (on_nodes || neighbour->floating_ip_off)
        return on_nodes && neighbour->floating_ip_off;
    for (unsigned i = 0; i < service->addresses.count; i++)
        if (strings_have(neighbour->addresses, service->addresses.items[i]))
            return true;
    return false;
}

static const char *join_names(struct arena *arena, struct strings names)
{
    strings_sort(&names);
    if (names.count > MOST_NAMED) {
        names.items[MOST_NAMED] = "others";
        names.count = MOST_NAMED + 1;
    }
    return names.count ? strings_join(arena, names, " and ") : NULL;
}

const char *azure_services_that_close_nodes(struct arena *arena,
                                            const struct resource_set *inventory)
{
    struct strings names = {0};
    for (unsigned i = 0; inventory && i < inventory->services.count; i++)
        if (inventory->services.items[i].deny_all && inventory->services.items[i].floating_ip_off)
            strings_add(arena, &names, inventory->services.items[i].key);
    return join_names(arena, names);
}

const char *azure_neighbours(struct arena *arena, const struct resource_set *inventory,
                             const struct service *service, bool on_nodes, enum neighbour_kind kind)
{
    const char *own = service_key(arena, service);
    struct strings names = {0};
    for (unsigned i = 0; inventory && i < inventory->services.count; i++) {
        const struct neighbour *other = &inventory->services.items[i];
        if (is_of_kind(other, kind) && shares_destination(other, service, on_nodes) &&
            !text_is(other->key, own))
            strings_add(arena, &names, other->key);
    }
    return join_names(arena, names);
}

static const char *reconcile_warning(struct arena *arena, const struct resource_set *inventory,
                                     const struct service *service)
{
    struct neighbour own = neighbour_of(service);
    const char *names = azure_neighbours(arena, inventory, service, own.floating_ip_off,
                                         own.deny_all ? WITHOUT_ALLOW_RULE : WITH_DENY_ALL);
    if (!names)
        return NULL;
    if (own.deny_all && azure_drops_a_range(service))
        return arena_printf(arena,
                            "while it has " DENY_ALL_REASONS ", a reconcile of this Service writes "
                            "a deny-all rule, which shuts out %s",
                            names);
    return own.deny_all
               ? arena_printf(
                     arena,
                     "a reconcile of this Service writes its deny-all rule, which shuts out %s",
                     names)
               : arena_printf(arena,
                              "a reconcile of this Service removes the deny-all rule of %s, which "
                              "then admits the whole virtual network until its own next reconcile",
                              names);
}

void azure_warn_of_neighbours(struct arena *arena, const struct resource_set *inventory,
                              const struct service *service, struct lb *want)
{
    const char *warning = reconcile_warning(arena, inventory, service);
    want->reconcile_warning = warning;
    for (unsigned i = 0; warning && i < want->fields.count; i++) {
        struct field *field = want->fields.items[i];
        if (field->check != CHECK_SOURCE_RANGES)
            continue;
        field->warning =
            field->warning ? arena_printf(arena, "%s; also, %s", field->warning, warning) : warning;
        if (fix_has(field->fix, STEP_RECONCILE))
            field->fix = fix_warn(arena, field->fix, "%s", warning);
    }
}
