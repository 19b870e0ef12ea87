#include "toy_cloud.h"

#include "engine/dns_history.h"
#include "model/dns_names.h"

static struct service *service;
static struct dns_history *history;

static void free_history(void *unused)
{
    (void)unused;
    dns_history_free(history);
}

static void begin(const char *names)
{
    service = &TOY_WITH("external-dns.kubernetes.io/hostname", names)->service;
    service->changed_at = 100;
    service->status_changed_at = 200;
    history = dns_history_new(service, dns_names_of(scratch, service).checked);
    arena_on_free(scratch, free_history, NULL);
}

static void update(double now)
{
    dns_history_update(history, service, dns_names_of(scratch, service).checked, now);
}

/* Returns whether a second answer is awaited. */
static bool answer(unsigned index, enum dns_outcome outcome)
{
    struct dns_verdict verdict = {history->names[index].verdict.name, outcome, "says so"};
    return dns_history_record(history, index, &verdict, true);
}

static struct dns_result result(void)
{
    return dns_history_result(scratch, history, service);
}

static enum dns_outcome first_outcome(void)
{
    struct dns_verdicts verdicts = result().verdicts;
    return verdicts.count ? verdicts.items[0].outcome : DNS_NOT_ASKED;
}

static void report_first_name(void)
{
    assert_true(answer(0, DNS_MISSING));
    assert_false(answer(0, DNS_MISSING));
    assert_int_equal(first_outcome(), DNS_MISSING);
}

TEST(a_finding_needs_two_answers_in_a_row)
{
    begin("a.example.com");
    assert_true(answer(0, DNS_TO_OTHER_SERVICE));
    assert_false(answer(0, DNS_LEADS_HERE));
    assert_true(answer(0, DNS_TO_OTHER_SERVICE));
    assert_true(answer(0, DNS_TO_ORPHAN));
    assert_int_equal(first_outcome(), DNS_LEADS_HERE);
    report_first_name();
    assert_true(history->names[0].led_here);
}

TEST(a_finding_outlasts_answers_that_prove_nothing)
{
    begin("a.example.com");
    report_first_name();
    answer(0, DNS_RESOLVER_FAILED);
    answer(0, DNS_BALANCER_UNRESOLVED);
    answer(0, DNS_NOT_VISIBLE);
    assert_true(answer(0, DNS_TO_UNKNOWN));
    assert_int_equal(first_outcome(), DNS_MISSING);
    answer(0, DNS_TO_UNKNOWN);
    assert_int_equal(first_outcome(), DNS_TO_UNKNOWN);
    assert_false(result().may_be_broken);
}

TEST(one_good_answer_ends_a_finding_whatever_the_other_names_do)
{
    begin("a.example.com,b.example.org");
    answer(1, DNS_RESOLVER_FAILED);
    assert_true(result().may_be_broken);
    report_first_name();
    assert_false(answer(0, DNS_LEADS_HERE));
    assert_false(result().may_be_broken);
}

TEST(only_the_names_and_the_status_restart_the_wait)
{
    begin("a.example.com");
    assert_true(history->changed_at == 200);
    report_first_name();
    service->changed_at = 300;
    update(300);
    assert_true(history->changed_at == 200);

    service->annotations.items[0].value = "a.example.com,b.example.com";
    assert_int_equal(result().verdicts.count, 0);
    update(400);
    assert_true(history->changed_at == 400);
    assert_int_equal(first_outcome(), DNS_NOT_ASKED);
    assert_true(result().may_be_broken);
}

TEST(former_addresses_and_where_a_name_led_outlast_a_new_address)
{
    begin("a.example.com");
    dns_history_set_exposure(history, EXPOSURE_PUBLIC);
    answer(0, DNS_LEADS_HERE);
    service->addresses.items[0] = "203.0.113.8";
    update(300);
    assert_string_equal(history->former_ips, "203.0.113.7");
    assert_true(history->names[0].led_here);
    service->addresses.items[0] = "203.0.113.7";
    update(400);
    assert_string_equal(history->former_ips, "203.0.113.8");
    dns_history_set_exposure(history, EXPOSURE_INTERNAL);
    assert_false(history->names[0].led_here);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_finding_needs_two_answers_in_a_row),
        UNIT(a_finding_outlasts_answers_that_prove_nothing),
        UNIT(one_good_answer_ends_a_finding_whatever_the_other_names_do),
        UNIT(only_the_names_and_the_status_restart_the_wait),
        UNIT(former_addresses_and_where_a_name_led_outlast_a_new_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
