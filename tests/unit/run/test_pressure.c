/* No work starves, whatever edits arrive. The costs are those of real NLBs. */
#include "simulation.h"

#include "lbdrift/memory.h"

static struct sim *sim;
static struct sim_service *web; /* the first of an array */

static void settle_with(unsigned services)
{
    sim = sim_new(SIM_DEFAULTS, 1);
    web = sim_create(sim, services);
    for (unsigned i = 0; i < services; i++)
        web[i].cloud.details_digest = 1;
    sim_start(sim);
    sim_run(sim, 3 * MINUTE + 30);
    sim->read_calls = 5;
    sim->inventory_calls = 20;
    sim->reads.count = 0;
}

static void assert_inventories_kept_up(void)
{
    *LIST_PUSH(scratch, &sim->inventory_ends) = sim->now;
    for (unsigned i = 1; i < sim->inventory_ends.count; i++)
        assert_between(sim->inventory_ends.items[i] - sim->inventory_ends.items[i - 1], 0,
                       2 * INTERVAL);
}

static unsigned count_overdue(void)
{
    return monitor_overdue(sim->monitor, sim_instant(sim)).count;
}

TEST(the_inventory_and_the_background_pass_go_on_through_any_stream_of_edits)
{
    static const struct {
        unsigned services, read_calls;
        double pause;
    } streams[] = {{3, 5, 0.7}, {3, 60, 0.7}, {8, 5, 0.1}, {60, 5, 3}, {60, 5, 0.5}};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        settle_with(61);
        sim->read_calls = streams[i].read_calls;
        for (unsigned turn = 0; sim->now < HOUR; turn++) {
            sim_edit_as(sim, &web[turn % streams[i].services],
                        turn % 7 ? EDIT_DETAILS : EDIT_EXPOSURE);
            sim_run(sim, streams[i].pause);
        }
        assert_inventories_kept_up();
        assert_true(sim_reads_of(sim, &web[60], 0).count > 0);
    }
}

TEST(a_long_inventory_begins_within_twice_its_interval_through_any_stream_of_edits)
{
    for (unsigned calls = 25; calls <= 45; calls += 10) {
        settle_with(60);
        sim->inventory_calls = calls;
        for (unsigned turn = 0; sim->now < HOUR; turn++) {
            sim_edit_as(sim, &web[turn % 60], turn % 7 ? EDIT_DETAILS : EDIT_EXPOSURE);
            sim_controller_event(sim, &web[turn * 7 % 60], CONTROLLER_BEGAN_FAILING);
            sim_run(sim, 0.5);
        }
        *LIST_PUSH(scratch, &sim->inventories) = sim->now;
        for (unsigned i = 1; i < sim->inventories.count; i++)
            assert_between(sim->inventories.items[i] - sim->inventories.items[i - 1], 0,
                           2 * INTERVAL + 0.01);
    }
}

TEST(a_service_that_never_stops_changing_is_judged_and_stays_within_its_share)
{
    settle_with(1);
    sim->call_seconds = 1;
    web->cloud.drift = CHECK_BIT(CHECK_LISTENERS);
    for (double end = sim->now + GRACE + MINUTE; sim->now < end; sim_run(sim, 0.5))
        sim_edit(sim, web);
    assert_int_equal(sim_state_of(sim, web), STATE_DRIFTED);
    assert_in_range(sim->reads.count, 1, 20 + (GRACE + MINUTE) / 5);

    web->cloud.drift = 0;
    for (double end = sim->now + MINUTE; sim->now < end; sim_run(sim, 0.5))
        sim_edit(sim, web);
    assert_int_equal(sim_events_of(sim, OWN_RESOLVED).count, 1);
}

TEST(an_edit_that_changes_no_expectation_costs_no_call)
{
    settle_with(1);
    for (unsigned turn = 0; turn < 200; turn++) {
        sim_edit_as(sim, web, turn % 2 ? EDIT_HARMLESS : EDIT_INTENT);
        assert_int_equal(sim_state_of(sim, web), STATE_IN_SYNC);
        sim_run(sim, 0.5);
    }
    assert_int_equal(sim->reads.count, 0);
}

TEST(an_edit_of_the_exposure_does_not_wait_behind_a_rollout)
{
    settle_with(201);
    for (unsigned i = 0; i < 200; i++) {
        sim_edit(sim, &web[i]);
        sim_run(sim, 0.05);
    }
    double edited_at = sim->now;
    web[200].cloud.drift = CHECK_BIT(CHECK_EXPOSURE);
    sim_edit_as(sim, &web[200], EDIT_EXPOSURE);
    sim_run(sim, GRACE + 30);
    assert_int_equal(sim_state_of(sim, &web[200]), STATE_DRIFTED);
    assert_between(sim_reads_of(sim, &web[200], edited_at).items[0].began_at - edited_at, 0, 1);
}

TEST(many_edits_of_the_exposure_are_all_read_with_most_of_the_rate)
{
    settle_with(100);
    double edited_at = sim->now;
    for (unsigned i = 0; i < 100; i++)
        sim_edit_as(sim, &web[i], EDIT_EXPOSURE);
    for (unsigned i = 0; i < 100; i++)
        while (sim_state_of(sim, &web[i]) != STATE_IN_SYNC && sim->now < HOUR)
            sim_run(sim, 1);
    double at_the_whole_rate = 100 * sim->read_calls / sim->settings.cloud_qps;
    assert_between(sim->now - edited_at, 0, 1.2 * at_the_whole_rate);
    assert_inventories_kept_up();
}

TEST(digests_that_keep_changing_hold_up_no_other_work)
{
    settle_with(202);
    struct sim_service *quiet = &web[200], *edited = &web[201];
    for (unsigned minute = 0; minute < 40; minute++) {
        for (unsigned i = 0; i < 200; i++)
            web[i].cloud.details_digest++;
        if (minute == 5) {
            quiet->cloud.drift = edited->cloud.drift = CHECK_BIT(CHECK_TAGS);
            sim_edit(sim, edited);
        }
        sim_run(sim, MINUTE);
        if (minute == 7)
            assert_int_equal(sim_state_of(sim, edited), STATE_DRIFTED);
    }
    assert_int_equal(sim_state_of(sim, quiet), STATE_DRIFTED);
    assert_inventories_kept_up();
}

TEST(a_service_that_stays_pending_is_overdue_until_it_settles)
{
    settle_with(2);
    sim->call_seconds = 1;
    for (double end = sim->now + GRACE + 14 * MINUTE; sim->now < end; sim_run(sim, 0.5))
        sim_edit(sim, web);
    assert_int_equal(count_overdue(), 0);
    assert_false(sim->monitor->overdue_log.failing);
    for (double end = sim->now + 5 * MINUTE; sim->now < end; sim_run(sim, 0.5))
        sim_edit(sim, web);
    assert_int_equal(count_overdue(), 1);
    assert_true(sim->monitor->overdue_log.failing);

    sim_run(sim, MINUTE);
    sim_edit(sim, web);
    assert_int_equal(count_overdue(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_inventory_and_the_background_pass_go_on_through_any_stream_of_edits),
        UNIT(a_long_inventory_begins_within_twice_its_interval_through_any_stream_of_edits),
        UNIT(a_service_that_never_stops_changing_is_judged_and_stays_within_its_share),
        UNIT(an_edit_that_changes_no_expectation_costs_no_call),
        UNIT(an_edit_of_the_exposure_does_not_wait_behind_a_rollout),
        UNIT(many_edits_of_the_exposure_are_all_read_with_most_of_the_rate),
        UNIT(digests_that_keep_changing_hold_up_no_other_work),
        UNIT(a_service_that_stays_pending_is_overdue_until_it_settles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
