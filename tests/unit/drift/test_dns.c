#include "toy_cloud.h"

#include "drift/dns_finding.h"

#define OWN_HOST "web.lb.example"
#define HOSTNAME "external-dns.kubernetes.io/hostname"

static struct strings list(const char *text)
{
    return text_split(scratch, text, " ");
}

static struct dns_target target(const char *label, const char *addresses)
{
    struct dns_target result = {.label = label, .exposure = EXPOSURE_PUBLIC};
    dns_target_add(scratch, &result, list(addresses));
    return result;
}

static struct dns_target *add(struct dns_targets *targets, const char *label, const char *addresses)
{
    struct dns_target *added = LIST_PUSH(scratch, targets);
    *added = target(label, addresses);
    return added;
}

/* A name of a public Service that has not changed for a day. */
static struct dns_evidence *answered(const char *cnames, const char *addresses)
{
    struct dns_evidence *evidence = ARENA_NEW(scratch, struct dns_evidence);
    *evidence = (struct dns_evidence){
        .name = "shop.example.com",
        .answer = {.cnames = list(cnames), .addresses = list(addresses), .ttl = 60},
        .own = target(NULL, OWN_HOST " 192.0.2.1 192.0.2.2 2001:DB8:0::1"),
        .age = 86400,
        .grace = 120,
    };
    return evidence;
}

static struct dns_evidence *nxdomain(const char *cnames)
{
    struct dns_evidence *evidence = answered(cnames, "");
    evidence->answer.nxdomain = true;
    return evidence;
}

static struct toy *service_with(const char *names)
{
    struct toy *toy = TOY_WITH(HOSTNAME, names);
    *LIST_PUSH(scratch, &toy->comparison.have.destinations) =
        (struct destination){"web", list("203.0.113.7"), EXPOSURE_PUBLIC};
    return toy;
}

static struct assessment assessed(const struct dns_evidence *evidence)
{
    struct toy *toy = service_with(evidence->name);
    *LIST_PUSH(scratch, &toy->evidence.dns.verdicts) = dns_judge(scratch, evidence);
    return assess(scratch, &toy->evidence);
}

static void assert_silent(const struct dns_evidence *evidence)
{
    struct assessment assessment = assessed(evidence);
    assert_int_equal(assessment.state, STATE_IN_SYNC);
    assert_int_equal(assessment.hints.count, 0);
}

static void assert_hint(const struct dns_evidence *evidence, const char *part)
{
    struct assessment assessment = assessed(evidence);
    assert_int_equal(assessment.state, STATE_IN_SYNC);
    assert_mentions(strings_join(scratch, assessment.hints, "\n"), evidence->name);
    assert_mentions(strings_join(scratch, assessment.hints, "\n"), part);
}

static struct finding assert_finding(const struct dns_evidence *evidence, enum severity severity,
                                     const char *part)
{
    struct findings findings = assessed(evidence).findings;
    assert_int_equal(findings.count, 1);
    struct finding finding = findings.count ? findings.items[0] : (struct finding){0};
    assert_int_equal(finding.check, CHECK_DNS);
    assert_int_equal(finding.severity, severity);
    assert_mentions(finding.actual, evidence->name);
    assert_mentions(finding.actual, part);
    return finding;
}

TEST(a_resolver_that_fails_gives_a_hint)
{
    struct dns_evidence *evidence = answered("", "");
    evidence->answer.failure = "SERVFAIL";
    evidence->led_here_before = true;
    assert_hint(evidence, "SERVFAIL");

    struct dns_evidence *half = answered("", "198.51.100.1");
    half->answer = dns_answers_merge(scratch, &half->answer, &evidence->answer);
    add(&half->orphans, "old", "198.51.100.1");
    assert_hint(half, "SERVFAIL");
}

TEST(a_name_that_leads_here_in_any_way_is_fine)
{
    assert_silent(answered("", "192.0.2.2 198.51.100.1"));
    assert_silent(answered("", "198.51.100.1 2001:db8::1"));
    assert_silent(answered("cdn.example.net " OWN_HOST, "198.51.100.1"));
    assert_silent(answered("dualstack." OWN_HOST, "198.51.100.1"));
    assert_silent(nxdomain(OWN_HOST));
    assert_hint(answered("other-" OWN_HOST, "198.51.100.1"), "other-" OWN_HOST);
}

TEST(nothing_is_judged_while_the_load_balancer_itself_has_no_address)
{
    struct dns_evidence *evidence = nxdomain("old.lb.example");
    evidence->ends_at_balancer = true;
    evidence->own.ips.count = 0;
    assert_hint(evidence, OWN_HOST " has no address");
}

TEST(a_cname_for_a_deleted_load_balancer_is_critical)
{
    struct dns_evidence *evidence = nxdomain("www.example.net old.lb.example");
    assert_hint(evidence, "does not see");
    evidence->ends_at_balancer = true;
    assert_finding(evidence, SEVERITY_CRITICAL, "old.lb.example, which does not exist");
}

TEST(a_missing_name_is_a_finding_where_the_zone_is_visible)
{
    struct dns_evidence *absent = nxdomain(""), *empty = answered("", "");
    absent->working_sibling = empty->working_sibling = "api.example.com";
    assert_mentions(assert_finding(absent, SEVERITY_WARNING, "NXDOMAIN").cause, "api.example.com");
    assert_finding(empty, SEVERITY_WARNING, "has no address");
}

TEST(a_missing_name_that_worked_before_is_critical)
{
    struct dns_evidence *evidence = nxdomain("");
    evidence->led_here_before = true;
    assert_finding(evidence, SEVERITY_CRITICAL, "NXDOMAIN");
}

TEST(a_missing_name_alone_is_a_hint)
{
    assert_hint(nxdomain(""), "NXDOMAIN");
    assert_hint(answered("", ""), "has no address");
}

TEST(a_name_on_the_duplicate_must_move_first)
{
    struct dns_evidence *evidence = answered("", "198.51.100.1");
    add(&evidence->duplicates, "classic", "198.51.100.1");
    add(&evidence->orphans, "old", "198.51.100.1");
    evidence->led_here_before = true;
    assert_mentions(fix_of_finding(assert_finding(evidence, SEVERITY_WARNING, "classic")),
                    "before the old load balancer is deleted");
}

TEST(a_name_on_an_orphan_is_critical)
{
    struct dns_evidence *evidence = answered("old.lb.example", "198.51.100.1");
    evidence->ends_at_balancer = true;
    add(&evidence->orphans, "public IP old", "Old.LB.example");
    assert_finding(evidence, SEVERITY_CRITICAL, "public IP old");
}

TEST(a_name_on_another_service_is_a_finding_despite_its_wildcard)
{
    struct dns_evidence *evidence = answered("", "198.51.100.1");
    add(&evidence->other_services, "Service shop/api", "198.51.100.1")->listed =
        list("*.example.com");
    assert_finding(evidence, SEVERITY_WARNING,
                   "198.51.100.1 (the load balancer of Service shop/api");
    evidence->led_here_before = true;
    assert_finding(evidence, SEVERITY_CRITICAL, "shop/api");
}

TEST(another_service_that_lists_it_or_has_the_other_exposure_gives_a_hint)
{
    struct dns_evidence *shared = answered("", "198.51.100.1"), *split = answered("", "10.0.0.1");
    add(&shared->other_services, "Service shop/api", "198.51.100.1");
    add(&shared->other_services, "Service shop/green", "198.51.100.1")->listed = list(shared->name);
    assert_hint(shared, "shop/green");
    add(&split->other_services, "Service shop/inside", "10.0.0.1")->exposure = EXPOSURE_INTERNAL;
    assert_hint(split, "other exposure");
}

TEST(a_load_balancer_outside_the_cluster_gives_a_hint)
{
    struct dns_evidence *evidence = answered("alb.lb.example", "198.51.100.1");
    evidence->ends_at_balancer = true;
    assert_hint(evidence, "another load balancer");
}

TEST(an_unknown_address_gives_a_hint_unless_it_is_a_declared_proxy)
{
    struct dns_evidence *evidence = answered("", "198.51.100.1");
    evidence->working_sibling = "api.example.com";
    evidence->led_here_before = true;
    assert_hint(evidence, "198.51.100.1");
    evidence->proxied = true;
    assert_silent(evidence);
}

TEST(an_address_that_the_service_has_given_up_is_critical)
{
    struct dns_evidence *evidence = answered("", "198.51.100.1");
    evidence->former_ips = list("198.51.100.1");
    assert_finding(evidence, SEVERITY_CRITICAL, "198.51.100.1");
}

TEST(a_finding_waits_for_ten_grace_periods_and_for_the_ttl)
{
    struct dns_evidence *evidence = nxdomain("");
    evidence->working_sibling = "api.example.com";
    evidence->age = 1199;
    assert_hint(evidence, "catching up");
    evidence->age = 1200;
    assert_finding(evidence, SEVERITY_WARNING, "NXDOMAIN");
    evidence->ttl = 3600;
    assert_hint(evidence, "catching up");
    evidence->ttl = 0;
    evidence->answer.ttl = 3600;
    assert_hint(evidence, "catching up");
    evidence->grace = evidence->age = 0;
    assert_finding(evidence, SEVERITY_WARNING, "NXDOMAIN");
}

static struct toy *with_a_good_and_a_bad_name(void)
{
    struct toy *toy = service_with("good.example.com,bad.example.com");
    *LIST_PUSH(scratch, &toy->evidence.dns.verdicts) =
        (struct dns_verdict){"good.example.com", DNS_LEADS_HERE, "resolves to 203.0.113.7"};
    *LIST_PUSH(scratch, &toy->evidence.dns.verdicts) =
        (struct dns_verdict){"bad.example.com", DNS_TO_ORPHAN, "resolves to 192.0.2.9", "old"};
    return toy;
}

TEST(a_finding_lists_only_the_bad_names)
{
    struct assessment assessment = assess(scratch, &with_a_good_and_a_bad_name()->evidence);
    assert_int_equal(assessment.findings.count, 1);
    assert_string_equal(assessment.findings.items[0].expected,
                        "bad.example.com leads to 203.0.113.7");
}

TEST(names_are_not_judged_unless_the_status_has_the_load_balancer)
{
    struct toy *toy = with_a_good_and_a_bad_name();
    toy->comparison.have.destinations.items[0].addresses = list("203.0.113.8");
    assert_int_equal(assess(scratch, &toy->evidence).verdicts[CHECK_DNS], VERDICT_SUPPRESSED);
    toy->comparison.have.existence = EXISTENCE_ABSENT;
    assert_int_equal(assess(scratch, &toy->evidence).verdicts[CHECK_DNS], VERDICT_SUPPRESSED);
}

TEST(a_name_that_was_not_looked_up_neither_clears_nor_clouds_the_service)
{
    struct assessment assessment = assess(scratch, &service_with("shop.example.com")->evidence);
    assert_int_equal(assessment.verdicts[CHECK_DNS], VERDICT_INCONCLUSIVE);
    assert_int_equal(assessment.state, STATE_IN_SYNC);
    assert_int_equal(assessment.hints.count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_resolver_that_fails_gives_a_hint),
        UNIT(a_name_that_leads_here_in_any_way_is_fine),
        UNIT(nothing_is_judged_while_the_load_balancer_itself_has_no_address),
        UNIT(a_cname_for_a_deleted_load_balancer_is_critical),
        UNIT(a_missing_name_is_a_finding_where_the_zone_is_visible),
        UNIT(a_missing_name_that_worked_before_is_critical),
        UNIT(a_missing_name_alone_is_a_hint),
        UNIT(a_name_on_the_duplicate_must_move_first),
        UNIT(a_name_on_an_orphan_is_critical),
        UNIT(a_name_on_another_service_is_a_finding_despite_its_wildcard),
        UNIT(another_service_that_lists_it_or_has_the_other_exposure_gives_a_hint),
        UNIT(a_load_balancer_outside_the_cluster_gives_a_hint),
        UNIT(an_unknown_address_gives_a_hint_unless_it_is_a_declared_proxy),
        UNIT(an_address_that_the_service_has_given_up_is_critical),
        UNIT(a_finding_waits_for_ten_grace_periods_and_for_the_ttl),
        UNIT(a_finding_lists_only_the_bad_names),
        UNIT(names_are_not_judged_unless_the_status_has_the_load_balancer),
        UNIT(a_name_that_was_not_looked_up_neither_clears_nor_clouds_the_service),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
