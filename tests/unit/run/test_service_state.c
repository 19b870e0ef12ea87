#include "unit.h"

#include "run/service_state.h"

enum { HOUR = 3600 };

static void read_without_endpoints(struct service_state *service, check_set ignored, double now)
{
    struct backends backends = {0};
    struct comparison comparison = {.backends = &backends};
    struct evaluation evaluation = {.comparison = &comparison};
    comparison.have.existence = EXISTENCE_PRESENT;
    evaluation.declared.policy.ignored_checks = ignored;
    evaluation.evidence.claim.kind = CLAIM_ASKED;
    EACH_CHECK (check)
        evaluation.assessment.verdicts[check] =
            TRAFFIC_CHECKS & CHECK_BIT(check) ? VERDICT_SUPPRESSED : VERDICT_SAME;
    service_state_update(service, &evaluation, READ_LIVE, &(struct notifier){0},
                         (struct instant){now, now});
}

static struct service_state *with_firing_alert(void)
{
    struct service_state *service =
        service_state_new((struct claim){.kind = CLAIM_ASKED}, (struct instant){1, 1});
    alerts_restore(&service->alerts, CHECK_TARGETS, SEVERITY_CRITICAL);
    return service;
}

TEST(a_traffic_alert_outlasts_the_last_endpoint_by_an_hour)
{
    struct service_state *service = with_firing_alert();
    read_without_endpoints(service, 0, 10 * HOUR);
    read_without_endpoints(service, 0, 11 * HOUR - 1);
    assert_true(alerts_any_firing(&service->alerts));
    read_without_endpoints(service, 0, 11 * HOUR);
    assert_false(alerts_any_firing(&service->alerts));
    service_state_free(service);
}

TEST(ignoring_the_check_ends_it_at_once)
{
    struct service_state *service = with_firing_alert();
    read_without_endpoints(service, CHECK_BIT(CHECK_TARGETS), HOUR);
    assert_false(alerts_any_firing(&service->alerts));
    service_state_free(service);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_traffic_alert_outlasts_the_last_endpoint_by_an_hour),
        UNIT(ignoring_the_check_ends_it_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
