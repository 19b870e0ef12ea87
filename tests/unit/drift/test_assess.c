#include "toy_cloud.h"

static struct assessment assessed(const struct toy *toy)
{
    return assess(scratch, &toy->evidence);
}

static const char *ids(const struct toy *toy)
{
    struct findings findings = assessed(toy).findings;
    struct strings list = {0};
    for (unsigned i = 0; i < findings.count; i++)
        strings_add(scratch, &list, check_id(findings.items[i].check));
    return strings_join(scratch, list, ",");
}

static struct finding first(const struct toy *toy)
{
    struct findings findings = assessed(toy).findings;
    assert_true(findings.count > 0);
    return findings.count ? findings.items[0] : (struct finding){0};
}

static void fail_since(struct toy *toy, double first_ago, double last_ago)
{
    toy->controller_events =
        (struct controller_events){"SyncLoadBalancerFailed", "no such subnet",
                                   toy->evidence.now - first_ago, toy->evidence.now - last_ago};
}

TEST(a_spelling_is_the_cause_of_its_consequence_or_else_a_finding)
{
    struct toy *wrong = TOY_WITH(TOY("scheme"), "Internal"),
               *right = TOY_WITH(TOY("scheme"), "Internal");
    toy_field(wrong, CHECK_EXPOSURE, NULL, "internal", "public")->annotation =
        annotations_find(wrong->comparison.annotations, TOY("scheme"));
    toy_field(right, CHECK_EXPOSURE, NULL, "internal", "internal")->annotation =
        annotations_find(right->comparison.annotations, TOY("scheme"));
    assert_string_equal(ids(wrong), "exposure");
    assert_mentions(first(wrong).cause, "\"Internal\"");
    assert_mentions(fix_of_finding(first(wrong)),
                    "`kubectl annotate service -n shop web --overwrite");
    assert_string_equal(ids(right), "annotation-invalid");
}

TEST(a_read_that_failed_is_unknown_and_a_denied_one_is_skipped)
{
    struct toy *failed = TOY_WITH(NULL), *denied = TOY_WITH(NULL);
    lb_add(scratch, &failed->comparison.want, CHECK_TAGS, NULL, "team", "shop");
    denied->comparison.want = failed->comparison.want;
    assert_string_equal(ids(failed), "tags");
    lb_cover(&failed->comparison.have, CHECK_BIT(CHECK_TAGS), COVERAGE_FAILED);
    lb_cover(&denied->comparison.have, CHECK_BIT(CHECK_TAGS), COVERAGE_DENIED);
    assert_int_equal(assessed(failed).state, STATE_UNKNOWN);
    assert_int_equal(assessed(denied).state, STATE_IN_SYNC);
    assert_int_equal(assessed(denied).verdicts[CHECK_TAGS], VERDICT_SKIPPED);
}

TEST(only_proof_makes_a_load_balancer_missing)
{
    struct toy *toy = TOY_WITH(NULL);
    toy->comparison.have = (struct lb){.failure = "throttled"};
    assert_int_equal(assessed(toy).state, STATE_UNKNOWN);
    assert_string_equal(assessed(toy).reason, "throttled");
    toy->comparison.have = (struct lb){.existence = EXISTENCE_ABSENT};
    assert_string_equal(ids(toy), "missing");
    toy->service.addresses.count = 0;
    assert_string_equal(ids(toy), "not-provisioned");
}

TEST(the_wrong_kind_hides_all_but_the_exposure)
{
    struct toy *toy = TOY_WITH(TOY("name"), "web");
    toy_field(toy, CHECK_TYPE, NULL, "network", "classic")->hides_other_checks = true;
    toy_field(toy, CHECK_EXPOSURE, NULL, "internal", "public")->critical_if = CRITICAL_ALWAYS;
    toy_field(toy, CHECK_TAGS, "team", "shop", "");
    assert_string_equal(ids(toy), "exposure,type");
    toy->comparison.have.updating = FIELD_CHECKS;
    assert_int_equal(assessed(toy).state, STATE_UNKNOWN);
}

TEST(settings_of_an_absent_listener_are_left_out)
{
    struct toy *toy = TOY_WITH(NULL);
    toy_field(toy, CHECK_LISTENERS, "ports", "80,443", "80")->critical_if = CRITICAL_IF_LACKING;
    lb_add(scratch, &toy->comparison.want, CHECK_TLS, "port 443", "certificate", "arn");
    assert_string_equal(ids(toy), "listeners");
    assert_int_equal(first(toy).severity, SEVERITY_CRITICAL);
}

static struct toy *with_ranges(const char *want, const char *have)
{
    struct toy *toy = TOY_WITH(NULL);
    struct field *field = toy_field(toy, CHECK_SOURCE_RANGES, NULL, want, have);
    field->match = MATCH_ADDRESSES;
    field->critical_if = CRITICAL_IF_EXTRA;
    return toy;
}

TEST(ranges_are_sets_of_addresses_and_only_wider_is_critical)
{
    assert_string_equal(ids(with_ranges("10.0.0.0/24,10.0.1.0/24,pl-1", "pl-1,10.0.0.0/23")), "");
    assert_int_equal(first(with_ranges("10.0.0.0/24", "10.0.0.0/23")).severity, SEVERITY_CRITICAL);
    assert_int_equal(first(with_ranges("10.0.0.0/23", "10.0.0.0/24")).severity, SEVERITY_WARNING);
}

TEST(ranges_that_admit_nobody_are_critical)
{
    assert_int_equal(first(with_ranges("10.0.0.0/24", "")).severity, SEVERITY_CRITICAL);
}

TEST(the_cause_follows_from_the_controllers_events)
{
    struct toy *toy = TOY_WITH(NULL);
    toy_field(toy, CHECK_ATTRIBUTES, "idle timeout", "60", "30")->enforced = true;
    assert_mentions(first(toy).cause, "edited the load balancer in the cloud");
    toy->evidence.changed_at = toy->evidence.now - 300;
    assert_mentions(first(toy).cause, "may be down");
    toy->controller_events.denied = true;
    assert_mentions(first(toy).cause, "could not be read");
    toy->controller_events.denied = false;
    toy->service.created_at = toy->evidence.changed_at;
    assert_mentions(first(toy).cause, "edited the load balancer in the cloud");
    toy->service.created_at = 0;
    toy->controller_events.succeeded_at = toy->evidence.now - 299;
    assert_mentions(first(toy).cause, "edited the load balancer in the cloud");
    fail_since(toy, 290, 10);
    assert_mentions(first(toy).cause, "no such subnet");
    assert_string_equal(ids(toy), "attributes");
}

TEST(a_controller_is_stuck_only_after_the_grace_and_while_it_goes_on_failing)
{
    struct toy *toy = TOY_WITH(NULL);
    fail_since(toy, 60, 10);
    assert_string_equal(ids(toy), "");
    fail_since(toy, 3000, 1300);
    assert_string_equal(ids(toy), "");
    fail_since(toy, 600, 10);
    assert_string_equal(ids(toy), "sync-failed");
    toy->controller_events.succeeded_at = toy->evidence.now - 5;
    assert_string_equal(ids(toy), "");
}

TEST(a_deletion_is_pending_until_it_has_hung)
{
    struct toy *toy = TOY_WITH(NULL);
    toy->comparison.have = (struct lb){.existence = EXISTENCE_ABSENT};
    toy->service.deleted_at = toy->evidence.now - 14 * 60;
    assert_int_equal(assessed(toy).state, STATE_PENDING);
    toy->service.deleted_at = toy->evidence.now - 16 * 60;
    assert_string_equal(ids(toy), "sync-failed");
    assert_mentions(fix_of_finding(first(toy)), "leaks");
}

TEST(another_clouds_lost_request_matters_only_on_a_public_load_balancer)
{
    struct toy *toy = TOY_WITH(NULL);
    *LIST_PUSH(scratch, &toy->declared.lost) =
        (struct lost_annotation){"networking.gke.io/load-balancer-type", "Internal", "values",
                                 "dropped", fix_edit_source(scratch, "forward it")};
    toy_read(toy);
    assert_string_equal(ids(toy), "annotation-lost");
    toy->comparison.have.exposure = EXPOSURE_INTERNAL;
    assert_string_equal(ids(toy), "");
}

TEST(the_fix_of_a_lost_annotation_warns_of_what_putting_it_back_does)
{
    struct toy *toy = TOY_WITH(NULL);
    *LIST_PUSH(scratch, &toy->declared.lost) = (struct lost_annotation){
        TOY("scheme"), "internal", "values", "dropped", fix_edit_source(scratch, "forward it")};
    struct field *field = toy_field(toy, CHECK_EXPOSURE, NULL, "internal", "public");
    field->annotation = annotations_find(toy_read(toy), TOY("scheme"));
    field->warning = "this leaks the old one";
    assert_string_equal(ids(toy), "exposure,annotation-lost");
    assert_string_equal(fix_of_finding(assessed(toy).findings.items[1]),
                        "forward it (note that this leaks the old one)");
}

TEST(an_unreadable_source_of_intent_leaves_everything_open)
{
    struct toy *toy = TOY_WITH(NULL);
    toy_field(toy, CHECK_TYPE, NULL, "classic", "network");
    toy->declared.failure = "HTTP 500";
    assert_int_equal(assessed(toy).state, STATE_UNKNOWN);
}

TEST(an_edit_in_the_cloud_is_claimed_only_for_an_enforced_field)
{
    struct toy *toy = TOY_WITH(NULL);
    struct field *field = toy_field(toy, CHECK_ATTRIBUTES, "idle timeout", "60", "30");
    toy->comparison.want.audit_command = "audit-log";
    field->candidate = "a gate is off";
    assert_mentions(first(toy).cause, "Either a gate is off, or");
    assert_false(text_has(first(toy).cause, "probably"));
    field->enforced = true;
    assert_mentions(first(toy).cause, "probably edited");
    assert_string_equal(first(toy).advice.items[0].command, "audit-log");
    toy_field(toy, CHECK_ATTRIBUTES, "draining", "on", "off");
    assert_false(text_has(first(toy).cause, "probably"));
}

TEST(a_refused_service_is_the_cause_of_what_the_controller_left_undone)
{
    struct toy *toy = TOY_WITH(NULL);
    toy_field(toy, CHECK_LISTENERS, "ports", "53,80", "80");
    lb_add_rejection(scratch, &toy->comparison.want, "spec.ports", "it mixes protocols",
                     fix_edit(scratch, "split it"));
    fail_since(toy, 600, 10);
    assert_mentions(first(toy).cause, "it mixes protocols");
    assert_mentions(fix_of_finding(first(toy)), "split it");
}

TEST(a_status_that_cannot_be_written_is_no_cause_on_a_node_port)
{
    struct toy *toy = TOY_WITH(NULL);
    toy->service.type = SERVICE_NODE_PORT;
    toy_field(toy, CHECK_ATTRIBUTES, "idle timeout", "60", "30")->enforced = true;
    fail_since(toy, 600, 10);
    toy->controller_events.failure_reason = "FailedUpdateStatus";
    assert_false(text_has(first(toy).cause, "failing"));
    assert_mentions(fix_of_finding(first(toy)), "resync-at");
}

TEST(a_broken_policy_has_the_cause_of_the_services_own_finding)
{
    struct toy *toy = TOY_WITH(NULL);
    toy->declared.policy = (struct policy){EXPOSURE_INTERNAL, .exposure_source = "--expect"};
    assert_mentions(first(toy).cause, "does not ask");
    toy_field(toy, CHECK_EXPOSURE, NULL, "internal", "public");
    assert_string_equal(ids(toy), "policy,exposure");
    assert_mentions(first(toy).cause, "the check exposure says why");
}

TEST(a_service_is_recreated_with_a_warning_while_its_controller_fails)
{
    struct toy *toy = TOY_WITH(NULL);
    toy_field(toy, CHECK_EXPOSURE, NULL, "internal", "public")->fix = fix_recreate(scratch);
    assert_false(text_has(fix_of_finding(first(toy)), "gets no load balancer"));
    fail_since(toy, 600, 60);
    assert_mentions(fix_of_finding(first(toy)), "gets no load balancer");
}

TEST(the_fix_of_any_lost_annotation_has_the_warnings_of_its_consequence)
{
    struct toy *toy = TOY_WITH(NULL);
    *LIST_PUSH(scratch, &toy->declared.lost) = (struct lost_annotation){
        TOY("name"), "web", "values", "dropped", fix_edit_source(scratch, "forward it")};
    struct field *field = toy_field(toy, CHECK_SECURITY_GROUPS, NULL, "web", "other");
    field->annotation = annotations_find(toy_read(toy), TOY("name"));
    field->warning = "this cuts off the nodes";
    assert_string_equal(ids(toy), "security-groups,annotation-lost");
    assert_mentions(fix_of_finding(assessed(toy).findings.items[1]), "this cuts off the nodes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_spelling_is_the_cause_of_its_consequence_or_else_a_finding),
        UNIT(a_read_that_failed_is_unknown_and_a_denied_one_is_skipped),
        UNIT(only_proof_makes_a_load_balancer_missing),
        UNIT(an_edit_in_the_cloud_is_claimed_only_for_an_enforced_field),
        UNIT(a_refused_service_is_the_cause_of_what_the_controller_left_undone),
        UNIT(a_status_that_cannot_be_written_is_no_cause_on_a_node_port),
        UNIT(a_broken_policy_has_the_cause_of_the_services_own_finding),
        UNIT(the_wrong_kind_hides_all_but_the_exposure),
        UNIT(settings_of_an_absent_listener_are_left_out),
        UNIT(ranges_are_sets_of_addresses_and_only_wider_is_critical),
        UNIT(ranges_that_admit_nobody_are_critical),
        UNIT(the_cause_follows_from_the_controllers_events),
        UNIT(a_controller_is_stuck_only_after_the_grace_and_while_it_goes_on_failing),
        UNIT(a_deletion_is_pending_until_it_has_hung),
        UNIT(another_clouds_lost_request_matters_only_on_a_public_load_balancer),
        UNIT(the_fix_of_a_lost_annotation_warns_of_what_putting_it_back_does),
        UNIT(an_unreadable_source_of_intent_leaves_everything_open),
        UNIT(a_service_is_recreated_with_a_warning_while_its_controller_fails),
        UNIT(the_fix_of_any_lost_annotation_has_the_warnings_of_its_consequence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
