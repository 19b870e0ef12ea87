/* Which Service is read when, and when the inventory runs. */
#include "simulation.h"

#include <math.h>

#define SLACK 0.5 /* seconds: the debounce, and the time that an answer takes */

static struct sim *sim;
static struct sim_service *web; /* the first of an array */

static void start_with(struct scheduler_settings settings, unsigned services)
{
    sim = sim_new(settings, 1);
    web = sim_create(sim, services);
    sim_start(sim);
}

/* Returns after the first background pass, with the logs empty and the rate limit's burst full. */
static void settle_with(unsigned services)
{
    start_with(SIM_DEFAULTS, services);
    sim_run(sim, 2 * MINUTE + 10);
    sim->reads.count = sim->inventories.count = 0;
}

static double gap_before(struct sim_reads reads, unsigned i)
{
    return reads.items[i].began_at - reads.items[i - 1].began_at;
}

static double inventory_gap_before(unsigned i)
{
    return sim->inventories.items[i] - sim->inventories.items[i - 1];
}

/* The jitter takes up to half off each delay. */
static void assert_backoff(double gap, unsigned failures, double first, double cap)
{
    double delay = fmin(first * exp2(failures - 1), cap);
    assert_between(gap, delay / 2, delay + SLACK);
}

TEST(nothing_is_read_before_the_first_inventory_ends)
{
    start_with(SIM_DEFAULTS, 3);
    sim->call_seconds = 30;
    sim_edit(sim, web);
    sim_run(sim, 29);
    assert_int_equal(sim->inventories.count, 1);
    assert_int_equal(sim->reads.count, 0);
    sim_run(sim, 2);
    assert_int_equal(sim_reads_of(sim, web, 0).count, 1);
}

TEST(a_changed_service_goes_ahead_of_the_background_pass)
{
    start_with(SIM_DEFAULTS, 500);
    sim_run(sim, 30);
    double edited_at = sim->now;
    sim_edit(sim, web);
    assert_int_equal(sim_state_of(sim, web), STATE_PENDING);
    sim_run(sim, 1);

    struct sim_reads reads = sim_reads_of(sim, web, edited_at);
    assert_int_equal(reads.count, 1);
    assert_true(reads.items[0].live);
    assert_int_equal(reads.items[0].priority, HTTP_URGENT);
    assert_int_equal(reads.items[0].services.count, 1);
    assert_int_equal(sim_state_of(sim, web), STATE_IN_SYNC);
    assert_in_range(sim->reads.count, 2, 500 / BATCH_SIZE / 2);
}

TEST(a_few_changes_at_once_share_one_urgent_read)
{
    settle_with(20);
    for (unsigned i = 0; i < 8; i++) {
        sim_edit(sim, &web[i]);
        sim_run(sim, 0.001);
    }
    sim_run(sim, 10);
    assert_int_equal(sim->reads.count, 1);
    assert_int_equal(sim->reads.items[0].services.count, 8);
    assert_int_equal(sim->reads.items[0].priority, HTTP_URGENT);
}

TEST(many_changed_services_share_batches_at_the_lowest_priority)
{
    settle_with(5 * BATCH_SIZE);
    for (unsigned i = 0; i < sim->services.count; i++)
        sim_edit(sim, &web[i]);
    sim_run(sim, 2 * MINUTE);
    assert_int_equal(sim->reads.count, 5);
    for (unsigned i = 0; i < sim->reads.count; i++) {
        assert_true(sim->reads.items[i].live);
        assert_int_equal(sim->reads.items[i].services.count, BATCH_SIZE);
        assert_int_equal(sim->reads.items[i].priority, HTTP_BACKGROUND);
    }
    for (unsigned i = 0; i < sim->services.count; i++)
        assert_int_equal(sim_state_of(sim, &web[i]), STATE_IN_SYNC);
}

TEST(the_background_pass_reads_every_service_once_in_each_details_interval)
{
    start_with(SIM_DEFAULTS, 10 * BATCH_SIZE);
    sim_run(sim, 3 * HOUR - MINUTE);
    for (unsigned i = 0; i < sim->services.count; i++) {
        struct sim_reads reads = sim_reads_of(sim, &web[i], 0);
        assert_in_range(reads.count, 18, 20);
        for (unsigned j = 1; j < reads.count; j++)
            assert_between(gap_before(reads, j), 0.9 * DETAILS_INTERVAL, DETAILS_INTERVAL + 15);
    }
    for (unsigned i = 0; i < sim->reads.count; i++) {
        assert_false(sim->reads.items[i].live);
        assert_int_equal(sim->reads.items[i].services.count, BATCH_SIZE);
    }
    assert_int_equal(sim->events.count, 0);
}

TEST(a_rate_limit_that_is_too_low_slows_the_pass_but_skips_no_service)
{
    struct scheduler_settings settings = SIM_DEFAULTS;
    settings.cloud_qps = 0.1;
    start_with(settings, 10 * BATCH_SIZE);
    sim_run(sim, 3 * HOUR);
    for (unsigned i = 0; i < sim->services.count; i++)
        assert_in_range(sim_reads_of(sim, &web[i], 0).count, 4, 5);
    for (unsigned i = 1; i < sim->inventories.count; i++)
        assert_between(inventory_gap_before(i), INTERVAL - SLACK, INTERVAL + SLACK);
}

TEST(a_failing_read_backs_off_up_to_the_details_interval)
{
    start_with(SIM_DEFAULTS, 1);
    web->reads_fail = true;
    sim_run(sim, 3 * HOUR);
    struct sim_reads reads = sim_reads_of(sim, web, 0);
    assert_true(reads.count > 20);
    for (unsigned i = 1; i < reads.count; i++)
        assert_backoff(gap_before(reads, i), i, 2, DETAILS_INTERVAL);
    assert_int_equal(sim_state_of(sim, web), STATE_UNKNOWN);

    web->reads_fail = false;
    sim_run(sim, DETAILS_INTERVAL + 1);
    assert_int_equal(sim_state_of(sim, web), STATE_IN_SYNC);
}

TEST(while_the_inventory_fails_too_a_read_backs_off_only_up_to_the_interval)
{
    settle_with(1);
    sim->cloud_down = true;
    sim_run(sim, INTERVAL);
    sim_edit(sim, web);
    sim_run(sim, HOUR);
    assert_true(sim->reads.count > 60);
    for (unsigned i = 1; i < sim->reads.count; i++)
        assert_backoff(gap_before(sim->reads, i), i, 2, INTERVAL);
}

TEST(an_edit_ends_the_backoff)
{
    start_with(SIM_DEFAULTS, 1);
    web->reads_fail = true;
    sim_run(sim, HOUR);
    web->reads_fail = false;
    sim_edit(sim, web);
    sim_run(sim, SLACK);
    assert_int_equal(sim_state_of(sim, web), STATE_IN_SYNC);
}

TEST(a_service_that_keeps_changing_is_limited_after_twenty_reads)
{
    struct scheduler_settings settings = SIM_DEFAULTS;
    settings.cloud_qps = 0.5; /* so that a read is worth 20 seconds */
    start_with(settings, 2);
    sim->call_seconds = 0.01;
    sim_run(sim, 30);
    double began_at = sim->now;
    while (sim->now < began_at + 10 * MINUTE) {
        sim_edit(sim, web);
        sim_run(sim, 0.05);
    }
    struct sim_reads reads = sim_reads_of(sim, web, began_at);
    assert_in_range(reads.count, 20 + 29, 20 + 30);
    for (unsigned i = reads.count - 20; i < reads.count; i++)
        assert_between(gap_before(reads, i), 20 - SLACK, 20 + SLACK);

    /* Its neighbour has a share of its own. */
    double edited_at = sim->now;
    sim_edit(sim, &web[1]);
    sim_run(sim, SLACK);
    assert_int_equal(sim_reads_of(sim, &web[1], edited_at).count, 1);
}

TEST(a_quiet_service_gets_its_twenty_reads_back)
{
    settle_with(1);
    for (unsigned burst = 1; burst <= 2; burst++) {
        double began_at = sim->now;
        for (unsigned i = 0; i < 25; i++) {
            sim_edit(sim, web);
            sim_run(sim, 0.15);
        }
        assert_int_equal(sim_reads_of(sim, web, began_at).count, 20);
        sim_run(sim, 3 * MINUTE);
    }
}

TEST(a_controllers_success_leads_to_a_read_only_if_there_is_an_alert)
{
    settle_with(2);
    web->cloud.drift = CHECK_BIT(CHECK_TAGS);
    sim_edit(sim, web);
    sim_run(sim, 10);
    sim->reads.count = 0;
    sim_controller_event(sim, &web[0], CONTROLLER_SUCCEEDED);
    sim_controller_event(sim, &web[1], CONTROLLER_SUCCEEDED);
    sim_run(sim, 1);
    assert_int_equal(sim_reads_of(sim, &web[0], 0).count, 1);
    assert_int_equal(sim_reads_of(sim, &web[1], 0).count, 0);

    sim_controller_event(sim, &web[1], CONTROLLER_BEGAN_FAILING);
    sim_run(sim, 1);
    assert_int_equal(sim->reads.count, 2);
    assert_int_equal(sim->reads.items[1].priority, HTTP_ROUTINE);
}

TEST(the_inventory_runs_once_in_each_interval)
{
    start_with(SIM_DEFAULTS, 1);
    sim->call_seconds = 10;
    sim_run(sim, 2 * HOUR - 1);
    assert_int_equal(sim->inventories.count, 2 * HOUR / INTERVAL);
}

TEST(a_slow_inventory_is_followed_by_a_pause)
{
    start_with(SIM_DEFAULTS, 1);
    sim->call_seconds = 45;
    sim_run(sim, 100);
    sim->call_seconds = 300;
    sim_run(sim, 20 * MINUTE);
    assert_between(inventory_gap_before(1), 45 + 45, 45 + 45 + SLACK);
    assert_between(inventory_gap_before(3), 300 + INTERVAL, 300 + INTERVAL + SLACK);
}

TEST(a_failing_inventory_backs_off_up_to_the_interval)
{
    settle_with(1);
    sim->cloud_down = true;
    sim_run(sim, HOUR);
    assert_true(sim->inventories.count > 60);
    for (unsigned i = 1; i < sim->inventories.count; i++)
        assert_backoff(inventory_gap_before(i), i, 5, INTERVAL);
    assert_int_equal(sim->reads.count, 0);
    assert_int_equal(sim_state_of(sim, web), STATE_UNKNOWN);
}

TEST(the_cloud_is_not_read_while_the_cluster_is_down)
{
    settle_with(1);
    sim_cluster_down(sim);
    sim_edit(sim, web);
    sim_run(sim, HOUR);
    assert_int_equal(sim->inventories.count + sim->reads.count, 0);
    assert_int_equal(sim_state_of(sim, web), STATE_UNKNOWN);

    sim_cluster_up(sim);
    sim_run(sim, 1);
    assert_int_equal(sim->inventories.count, 1);
    assert_int_equal(sim_state_of(sim, web), STATE_IN_SYNC);
}

TEST(an_inventory_is_compared_with_every_service_even_if_there_are_many)
{
    struct scheduler_settings settings = SIM_DEFAULTS;
    settings.cloud_qps = 1000;
    start_with(settings, 350);
    sim_run(sim, 30);
    for (unsigned i = 0; i < sim->services.count; i++)
        web[i].cloud.drift = CHECK_BIT(CHECK_TYPE);
    sim_run(sim, 31);
    for (unsigned i = 0; i < sim->services.count; i++)
        assert_int_equal(sim_state_of(sim, &web[i]), STATE_PENDING);
}

TEST(a_service_may_be_deleted_while_it_is_being_read)
{
    settle_with(2);
    sim->call_seconds = 5;
    for (unsigned i = 0; i < 2; i++) {
        web[i].cloud.exposure = EXPOSURE_PUBLIC;
        sim_edit(sim, &web[i]);
    }
    sim_run(sim, 1);
    sim_delete(sim, web);
    sim_run(sim, MINUTE);
    assert_int_equal(sim->events.count, 1);
    assert_string_equal(sim->events.items[0].parsed.uid, web[1].record.uid);
}

static unsigned reads_after_digest(uint64_t digest)
{
    sim->reads.count = 0;
    for (unsigned i = 0; i < sim->services.count; i++)
        web[i].cloud.details_digest = digest;
    sim_run(sim, INTERVAL);
    return sim->reads.count;
}

TEST(a_change_of_the_details_digest_leads_to_one_live_read)
{
    settle_with(1);
    reads_after_digest(1);
    assert_int_equal(reads_after_digest(1), 0);
    assert_int_equal(reads_after_digest(0), 0);
    assert_int_equal(reads_after_digest(1), 0);
    assert_int_equal(reads_after_digest(2), 1);
    assert_true(sim->reads.items[0].live);
    assert_int_equal(reads_after_digest(2), 0);
}

TEST(an_edit_between_the_first_read_and_the_first_digest_is_seen)
{
    settle_with(1);
    struct sim_service *added = sim_create(sim, 1);
    sim_run(sim, SLACK);
    added->cloud.drift = CHECK_BIT(CHECK_SOURCE_RANGES);
    added->cloud.details_digest = 1;
    sim_run(sim, INTERVAL + GRACE + SLACK);
    assert_int_equal(sim_state_of(sim, added), STATE_DRIFTED);
}

TEST(the_digests_of_the_first_inventory_cost_no_read)
{
    sim = sim_new(SIM_DEFAULTS, 1);
    web = sim_create(sim, 10 * BATCH_SIZE);
    for (unsigned i = 0; i < sim->services.count; i++)
        web[i].cloud.details_digest = 1;
    sim_start(sim);
    sim_run(sim, DETAILS_INTERVAL / 2.0);
    for (unsigned i = 0; i < sim->reads.count; i++)
        assert_false(sim->reads.items[i].live);
}

TEST(many_changed_digests_share_batches)
{
    settle_with(BATCH_SIZE);
    reads_after_digest(1);
    assert_int_equal(reads_after_digest(2), 1);
    assert_int_equal(sim->reads.items[0].services.count, BATCH_SIZE);
    assert_int_equal(sim->reads.items[0].priority, HTTP_BACKGROUND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(nothing_is_read_before_the_first_inventory_ends),
        UNIT(a_changed_service_goes_ahead_of_the_background_pass),
        UNIT(a_few_changes_at_once_share_one_urgent_read),
        UNIT(many_changed_services_share_batches_at_the_lowest_priority),
        UNIT(the_background_pass_reads_every_service_once_in_each_details_interval),
        UNIT(a_rate_limit_that_is_too_low_slows_the_pass_but_skips_no_service),
        UNIT(a_failing_read_backs_off_up_to_the_details_interval),
        UNIT(while_the_inventory_fails_too_a_read_backs_off_only_up_to_the_interval),
        UNIT(an_edit_ends_the_backoff),
        UNIT(a_service_that_keeps_changing_is_limited_after_twenty_reads),
        UNIT(a_quiet_service_gets_its_twenty_reads_back),
        UNIT(a_controllers_success_leads_to_a_read_only_if_there_is_an_alert),
        UNIT(the_inventory_runs_once_in_each_interval),
        UNIT(a_slow_inventory_is_followed_by_a_pause),
        UNIT(a_failing_inventory_backs_off_up_to_the_interval),
        UNIT(the_cloud_is_not_read_while_the_cluster_is_down),
        UNIT(an_inventory_is_compared_with_every_service_even_if_there_are_many),
        UNIT(a_service_may_be_deleted_while_it_is_being_read),
        UNIT(a_change_of_the_details_digest_leads_to_one_live_read),
        UNIT(an_edit_between_the_first_read_and_the_first_digest_is_seen),
        UNIT(the_digests_of_the_first_inventory_cost_no_read),
        UNIT(many_changed_digests_share_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
