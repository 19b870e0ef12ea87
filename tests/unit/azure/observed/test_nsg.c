/* The NSG evaluator against a naive one, which walks the rules for one address at a time. */
#include "unit.h"

#include <string.h>

#include "azure/observed/nsg.h"

enum { ROUNDS = 300, MOST_RULES = 30, BLOCK = 64 };

/* Small blocks at both ends of each family, so that ranges overlap and reach the last address. */
static const char *address_in_block(int family, unsigned block, unsigned offset)
{
    if (family == 4)
        return block ? arena_printf(scratch, "255.255.255.%u", 256 - BLOCK + offset)
                     : arena_printf(scratch, "0.0.0.%u", offset);
    return block ? arena_printf(scratch, "ffff:ffff:ffff:ffff:ffff:ffff:ffff:%x",
                                65536 - BLOCK + offset)
                 : arena_printf(scratch, "::%x", offset);
}

static struct ranges random_ranges(uint64_t *seed, unsigned count)
{
    struct strings texts = {0};
    for (unsigned i = 0; i < count; i++) {
        int family = unit_random(seed, 2) ? 4 : 6;
        unsigned block = unit_random(seed, 2), offset = unit_random(seed, BLOCK);
        strings_add(scratch, &texts,
                    arena_printf(scratch, "%s/%u", address_in_block(family, block, offset),
                                 (family == 4 ? 32 : 128) - unit_random(seed, 6)));
    }
    return ranges_parse(scratch, texts, NULL);
}

static struct nsg random_nsg(uint64_t *seed)
{
    struct nsg nsg = {0};
    for (unsigned count = unit_random(seed, MOST_RULES); nsg.rules.count < count;) {
        struct security_rule *rule = ARENA_NEW(scratch, struct security_rule);
        rule->name = "rule";
        rule->priority = 100 + (int)nsg.rules.count;
        rule->allows = unit_random(seed, 2);
        rule->protocol = (enum protocol)unit_random(seed, 3);
        rule->sources = random_ranges(seed, 1 + unit_random(seed, 6));
        rule->destinations = random_ranges(seed, 8);
        if (!unit_random(seed, 15))
            strings_add(scratch, &rule->source_tags, "*");
        if (unit_random(seed, 2))
            strings_add(scratch, &rule->destination_tags, "*");
        *LIST_PUSH(scratch, &rule->ports) = (struct port_range){unit_random(seed, 5) ? 80 : 81, 90};
        *LIST_PUSH(scratch, &nsg.rules) = rule;
    }
    return nsg;
}

static bool range_holds(struct range range, const char *text)
{
    struct range one;
    return range_parse(text, &one) && memcmp(&range.first, &one.first, sizeof one.first) <= 0 &&
           memcmp(&one.first, &range.last, sizeof one.first) <= 0;
}

static bool holds(struct ranges set, const char *text)
{
    for (unsigned i = 0; i < set.count; i++)
        if (range_holds(set.items[i], text))
            return true;
    return false;
}

static const struct security_rule *first_match(const struct nsg *nsg, struct flow flow,
                                               const char *source)
{
    for (unsigned i = 0; i < nsg->rules.count; i++) {
        const struct security_rule *rule = nsg->rules.items[i];
        if (rule->protocol != PROTOCOL_UDP && rule->ports.items[0].first <= flow.port &&
            (rule->destination_tags.count || holds(rule->destinations, flow.address)) &&
            (rule->source_tags.count || holds(rule->sources, source)))
            return rule;
    }
    return NULL;
}

static const struct security_rule *decided_by(struct decisions decisions, const char *source)
{
    for (unsigned i = 0; i < decisions.count; i++)
        if (range_holds(decisions.items[i].sources, source))
            return decisions.items[i].rule;
    return NULL;
}

TEST(the_first_matching_rule_decides_each_source)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        struct nsg nsg = random_nsg(&seed);
        int family = round % 2 ? 4 : 6;
        struct flow flow = {address_in_block(family, 0, unit_random(&seed, BLOCK)), family, 80,
                            PROTOCOL_TCP};
        struct nsg_access access = azure_nsg_evaluate(scratch, NULL, &nsg, flow);
        assert_int_equal(ranges_union(scratch, access.admitted, (struct ranges){0}).count,
                         access.admitted.count);
        for (unsigned i = 0; i < 2 * BLOCK; i++) {
            const char *source = address_in_block(family, i / BLOCK, i % BLOCK);
            const struct security_rule *rule = first_match(&nsg, flow, source);
            if (decided_by(access.decisions, source) != rule ||
                holds(access.admitted, source) != (rule && rule->allows))
                fail_msg("seed %u, source %s", (unsigned)round, source);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(the_first_matching_rule_decides_each_source)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
