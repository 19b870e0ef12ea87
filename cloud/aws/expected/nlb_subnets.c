/* Changes the subnets of the cloud controller's live NLB by hand, which keeps its host name. */
#include "aws/expected/builder.h"
#include "lbdrift/json.h"

/* A subnet that is not attached is known only by its Name tag, so the command looks its id up. */
static const char *subnet_word(const struct builder *builder, const char *subnet)
{
    struct arena *arena = builder->arena;

    if (text_starts(subnet, "subnet-"))
        return text_shell_word(arena, subnet);

    cJSON *name = cJSON_CreateStringReference(subnet);

    json_delete_with(arena, name);

    const char *filters = arena_printf(
        arena,
        "[{\"Name\":\"vpc-id\",\"Values\":[\"%s\"]},{\"Name\":\"tag:Name\",\"Values\":[%s]}]",
        builder->balancer->vpc, json_print(arena, name));

    return arena_printf(arena,
                        "$(aws ec2 describe-subnets --region %s --filters %s --query "
                        "'Subnets[].SubnetId' --output text)",
                        builder->settings->region, text_shell_word(arena, filters));
}

static const char *address_kind(const struct builder *builder)
{
    return builder->balancer->internal ? ADDRESS_PRIVATE_IPV4 : ADDRESS_ALLOCATION;
}

/* The first `count` of `subnets`, each a subnet and its fixed address or NULL. */
static struct fix set_subnets(const struct builder *builder, const char *text, struct pairs subnets,
                              unsigned count)
{
    struct arena *arena = builder->arena;
    struct strings words = {0};
    bool has_addresses = subnets.items[0].value != NULL;

    for (unsigned i = 0; i < count; i++) {
        const char *word = subnet_word(builder, subnets.items[i].key);

        if (subnets.items[i].value)
            word = arena_printf(arena, "%s,%s=%s", word, address_kind(builder),
                                text_shell_word(arena, subnets.items[i].value));
        strings_add(arena, &words, has_addresses ? arena_printf(arena, "SubnetId=%s", word) : word);
    }
    return aws_fix_balancer(builder, text, "set-subnets",
                            arena_printf(arena, "--%s %s",
                                         has_addresses ? "subnet-mappings" : "subnets",
                                         strings_join(arena, words, " ")));
}

struct fix aws_fix_nlb_subnets(const struct builder *builder, struct strings wanted,
                               struct strings addresses)
{
    struct arena *arena = builder->arena;
    const struct balancer *balancer = builder->balancer;

    if (!balancer || !balancer->vpc)
        return (struct fix){0};

    struct pairs subnets = aws_staying_subnets(builder, wanted, address_kind(builder));
    struct strings unused = {0};
    unsigned staying = subnets.count;

    if (!staying || (addresses.count &&
                     (addresses.count != wanted.count || !aws_keeps_addresses(subnets, addresses))))
        return (struct fix){0};
    for (unsigned i = 0; i < addresses.count; i++) {
        bool in_use = false;

        for (unsigned j = 0; j < staying; j++)
            in_use |= text_is(subnets.items[j].value, addresses.items[i]);
        if (!in_use)
            strings_add(arena, &unused, addresses.items[i]);
    }
    for (unsigned i = 0, next = 0; i < wanted.count; i++)
        if (!strings_have(balancer->subnets, wanted.items[i]))
            pairs_add(arena, &subnets, wanted.items[i],
                      next < unused.count ? unused.items[next++] : NULL);

    struct fix fix = {0};

    /* A zone takes a new subnet only once its old one is gone. */
    if (staying < balancer->subnets.count)
        fix = fix_warn(arena,
                       set_subnets(builder,
                                   "remove the other subnets by hand, which keeps the host name",
                                   subnets, staying),
                       "connections through their zones end, and Nodes there get no traffic while "
                       "the NLB lacks their zone");
    if (staying < subnets.count) {
        fix = fix_warn(arena, fix,
                       "a subnet that is then refused leaves the NLB with fewer zones, so first "
                       "check that each new one exists in its VPC");
        fix = fix_then(arena, fix,
                       set_subnets(builder, "add the subnets by hand, which keeps the host name",
                                   subnets, subnets.count));
    }
    if (!fix.count)
        return fix;
    /* The reconcile lets the right subnets' probes into the nodes' group. */
    fix = fix_then(arena, fix, fix_reconcile(arena));
    return staying < balancer->subnets.count
               ? fix_or_steps(arena, fix, "if AWS refuses to remove a zone", fix_recreate(arena))
               : fix;
}
