#include "toy_cloud.h"

#include "drift/dns_finding.h"
#include "drift/path.h"
#include "drift/traffic.h"

static struct toy *with_endpoint(bool ready)
{
    struct toy *toy = TOY_WITH(NULL);
    toy->comparison.backends = ARENA_NEW(scratch, struct backends);
    LIST_PUSH(scratch, &toy->comparison.backends->endpoints)->ready = ready;
    return toy;
}

static void add_fault(struct toy *toy, enum check check, enum hop hop)
{
    struct traffic_fault *fault = LIST_PUSH(scratch, &toy->comparison.have.traffic.faults);
    *fault = (struct traffic_fault){check, SEVERITY_CRITICAL,          hop, "a", "b",
                                    "why", fix_text(scratch, "fix it")};
    LIST_PUSH(scratch, &fault->items)->key = "item";
}

static struct assessment assessed(const struct toy *toy)
{
    return assess(scratch, &toy->evidence);
}

static struct path_hop hop_of(const struct toy *toy, enum hop hop)
{
    struct assessment assessment = assessed(toy);
    /* The Service has no host name, so the path starts at its address. */
    return assess_path(scratch, &toy->evidence, &assessment).items[hop - HOP_ADDRESS];
}

TEST(without_a_ready_endpoint_nothing_is_reported)
{
    struct toy *toy = with_endpoint(false);
    add_fault(toy, CHECK_TARGETS, HOP_TARGETS);
    assert_int_equal(assessed(toy).state, STATE_IN_SYNC);
}

TEST(a_blocked_path_explains_unhealthy_targets)
{
    struct toy *toy = with_endpoint(true);
    add_fault(toy, CHECK_TARGET_HEALTH, HOP_TARGETS);
    assert_int_equal(assessed(toy).verdicts[CHECK_TARGET_HEALTH], VERDICT_DIFFERS);
    add_fault(toy, CHECK_NETWORK_PATH, HOP_NODE_FIREWALL);
    struct assessment assessment = assessed(toy);
    assert_int_equal(assessment.findings.count, 1);
    assert_int_equal(assessment.verdicts[CHECK_NETWORK_PATH], VERDICT_DIFFERS);

    struct path path = assess_path(scratch, &toy->evidence, &assessment);
    assert_int_equal(path.count, HOPS - 1);
    for (unsigned i = 0; i < path.count; i++)
        assert_int_equal(path.items[i].broken, path.items[i].hop == HOP_NODE_FIREWALL);
}

TEST(one_absent_target_does_not_explain_that_all_others_are_unhealthy)
{
    struct toy *toy = with_endpoint(true);
    add_fault(toy, CHECK_TARGETS, HOP_TARGETS);
    add_fault(toy, CHECK_TARGET_HEALTH, HOP_TARGETS);
    assert_int_equal(assessed(toy).verdicts[CHECK_TARGET_HEALTH], VERDICT_SUPPRESSED);
    toy->comparison.have.traffic.faults.items[0].severity = SEVERITY_WARNING;
    assert_int_equal(assessed(toy).verdicts[CHECK_TARGET_HEALTH], VERDICT_DIFFERS);
}

TEST(a_name_that_leads_to_a_duplicate_loses_no_traffic)
{
    struct evidence evidence = {0};
    LIST_PUSH(scratch, &evidence.dns.verdicts)->outcome = DNS_TO_DUPLICATE;
    assert_false(dns_loses_traffic(&evidence));
    LIST_PUSH(scratch, &evidence.dns.verdicts)->outcome = DNS_DANGLING;
    assert_true(dns_loses_traffic(&evidence));
}

TEST(denied_backends_skip_the_checks_and_failed_ones_are_unknown)
{
    struct toy *denied = TOY_WITH(NULL), *failed = TOY_WITH(NULL);
    denied->comparison.backends_denied = "list nodes";
    failed->comparison.backends_failure = "HTTP 500";
    assert_int_equal(assessed(denied).state, STATE_IN_SYNC);
    assert_int_equal(assessed(denied).verdicts[CHECK_TARGETS], VERDICT_SKIPPED);
    assert_true(strings_have(assessed(denied).denied, "list nodes"));
    assert_int_equal(assessed(failed).state, STATE_UNKNOWN);
    assert_string_equal(assessed(failed).reason, "HTTP 500");
}

TEST(only_the_same_item_keeps_its_time)
{
    struct wrong_item first[] = {{"a"}, {"b", 40}}, second[] = {{"a", 190}, {"c"}},
                      third[] = {{"d"}};
    struct wrong_items reads[] = {{first, 2}, {second, 2}, {third, 1}};
    wrong_items_date(reads[0], (struct wrong_items){0}, 100);
    assert_int_equal(wrong_items_since(reads[0]), 40);
    wrong_items_date(reads[1], reads[0], 200);
    assert_int_equal(wrong_items_since(reads[1]), 100);
    wrong_items_date(reads[2], reads[1], 300);
    assert_int_equal(wrong_items_since(reads[2]), 300);
}

TEST(a_warning_breaks_no_hop)
{
    struct toy *toy = with_endpoint(true);
    add_fault(toy, CHECK_TARGETS, HOP_TARGETS);
    add_fault(toy, CHECK_NETWORK_PATH, HOP_NODE_FIREWALL);
    assert_true(hop_of(toy, HOP_TARGETS).broken);
    toy->comparison.have.traffic.faults.items[0].severity = SEVERITY_WARNING;
    assert_false(hop_of(toy, HOP_TARGETS).broken);
    assert_mentions(hop_of(toy, HOP_TARGETS).text, "(see targets)");
    assert_true(hop_of(toy, HOP_NODE_FIREWALL).broken);
}

TEST(a_firewall_is_not_called_open_without_a_target)
{
    struct toy *toy = with_endpoint(true);
    toy->comparison.have.coverage[CHECK_NETWORK_PATH] = COVERED;
    assert_string_equal(hop_of(toy, HOP_NODE_FIREWALL).text, "nothing in the way");
    toy->comparison.have.traffic.unsettled = CHECK_BIT(CHECK_NETWORK_PATH);
    assert_mentions(hop_of(toy, HOP_NODE_FIREWALL).text, "not checked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(without_a_ready_endpoint_nothing_is_reported),
        UNIT(a_blocked_path_explains_unhealthy_targets),
        UNIT(one_absent_target_does_not_explain_that_all_others_are_unhealthy),
        UNIT(a_name_that_leads_to_a_duplicate_loses_no_traffic),
        UNIT(denied_backends_skip_the_checks_and_failed_ones_are_unknown),
        UNIT(only_the_same_item_keeps_its_time),
        UNIT(a_warning_breaks_no_hop),
        UNIT(a_firewall_is_not_called_open_without_a_target),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
