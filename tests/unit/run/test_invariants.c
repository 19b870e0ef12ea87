/* What must hold through seeded random schedules of edits, faults and restarts. The cloud does not
 * change during a schedule, so whatever lbdrift reports anew is false. */
#include "simulation.h"

enum { SERVICES = 40, SEEDS = 8 };

/* The first Services have these parts. All others are in sync. */
enum { DRIFTED, EXPLAINED, STUCK, IGNORED, UNREADABLE, PARTS };

static struct sim *sim;
static struct sim_service *web;
static uint64_t seed;

static unsigned roll(unsigned below)
{
    return (unsigned)unit_random(&seed, below);
}

static check_set firing_checks(const struct sim_service *service)
{
    const struct service_state *state = map_get(&sim->monitor->states, service->record.uid);
    check_set checks = 0;
    for (unsigned i = 0; i < state->alerts.count; i++)
        checks |= state->alerts.items[i].firing ? CHECK_BIT(state->alerts.items[i].check) : 0;
    return checks;
}

static void set_up(uint64_t first_seed)
{
    seed = first_seed;
    sim = sim_new(SIM_DEFAULTS, (long)seed);
    web = sim_create(sim, SERVICES);
    web[DRIFTED].cloud.drift = CHECK_BIT(CHECK_EXPOSURE);
    web[EXPLAINED].cloud.drift = web[IGNORED].cloud.drift = CHECK_BIT(CHECK_LISTENERS);
    web[EXPLAINED].stuck = web[STUCK].stuck = true;
    sim_start(sim);
    sim_run(sim, 5 * MINUTE);
    web[IGNORED].ignored = CHECK_BIT(CHECK_LISTENERS);
    sim_run(sim, 5 * MINUTE);
    assert_int_equal(sim_events_of(sim, OWN_DRIFT).count, 4);
    web[UNREADABLE].reads_fail = true;
    sim->read_calls = 2 + roll(6);
    sim->inventory_calls = 1 + roll(20);
    sim->policy_seconds = 1;
}

static void assert_no_news(void)
{
    static const check_set known[SERVICES] = {[DRIFTED] = CHECK_BIT(CHECK_EXPOSURE),
                                              [EXPLAINED] = CHECK_BIT(CHECK_LISTENERS),
                                              [STUCK] = CHECK_BIT(CHECK_SYNC_FAILED)};
    bool may_be_restoring = sim->now < sim->started_at + sim->policy_seconds + 0.2;
    for (unsigned i = 0; i < SERVICES; i++)
        if (!may_be_restoring || firing_checks(&web[i]))
            assert_int_equal(firing_checks(&web[i]), known[i]);
}

/* Edits some Services in turn, from a lone edit to a rollout or a fight between two operators. */
static void edit_for_a_while(enum edit greatest)
{
    unsigned first = roll(SERVICES), count = 1 + roll(roll(2) ? 4 : SERVICES),
             edits = 1 + roll(200);
    double pause = roll(2) ? 0.05 : 0.3 * (1 + roll(10));
    for (unsigned i = 0; i < edits; i++) {
        sim_edit_as(sim, &web[(first + i % count) % SERVICES],
                    roll(2) ? EDIT_DETAILS : roll(greatest + 1));
        if (!roll(10))
            sim_controller_event(sim, &web[roll(SERVICES)], CONTROLLER_BEGAN_FAILING);
        sim_run(sim, pause);
        assert_no_news();
    }
}

static void cause_or_end_a_fault(void)
{
    bool begins = roll(3) == 0;
    switch (roll(6)) {
    case 0:
        sim_start(sim);
        break;
    case 1:
        sim->cloud_down = begins;
        break;
    case 2:
        (begins ? sim_cluster_down : sim_cluster_up)(sim);
        break;
    case 3:
        sim->details_denied = begins;
        break;
    case 4:
        sim->events_denied = begins;
        break;
    default:
        web[roll(SERVICES)].reads_fail = begins;
    }
    assert_no_news();
}

TEST(losing_sight_is_no_news)
{
    for (uint64_t each = 1; each <= SEEDS; each++) {
        set_up(each);
        while (sim->now < 2 * HOUR) {
            cause_or_end_a_fault();
            if (roll(3))
                sim_run(sim, roll(2) ? roll(3 * MINUTE) : 0.07);
            else
                edit_for_a_while(EDIT_EXPOSURE);
        }
        assert_no_news();
        assert_int_equal(sim_events_of(sim, OWN_DRIFT).count, 4);
        assert_int_equal(sim_events_of(sim, OWN_RESOLVED).count, 0);
        assert_int_equal(sim_events_of(sim, OWN_BECAME_PUBLIC).count, 0);
    }
}

static void assert_exposure_edit_is_read_at_once(struct sim_service *service)
{
    double edited_at = sim->now;
    sim_edit_as(sim, service, EDIT_EXPOSURE);
    while (!sim_reads_of(sim, service, edited_at).count && sim->now < edited_at + HOUR)
        sim_run(sim, 1);
    assert_between(sim->now - edited_at, 0, INTERVAL);
}

TEST(no_work_starves_and_a_failing_service_affects_no_other)
{
    for (uint64_t each = 1; each <= SEEDS; each++) {
        set_up(each);
        while (sim->now < 90 * MINUTE) {
            /* An edit of the exposure may wait for others of its kind, but for no other edit. */
            edit_for_a_while(each % 2 ? EDIT_EXPOSURE : EDIT_DETAILS);
            if (each % 2 == 0 && !roll(3))
                assert_exposure_edit_is_read_at_once(&web[PARTS + roll(SERVICES - PARTS)]);
            for (unsigned i = 0; i < SERVICES; i++) {
                assert_true(i == UNREADABLE || sim_state_of(sim, &web[i]) != STATE_UNKNOWN);
                const struct service_state *kept =
                    map_get(&sim->monitor->states, web[i].record.uid);
                assert_between(sim_instant(sim).steady - kept->schedule.details_tried_at, 0,
                               3 * DETAILS_INTERVAL);
            }
        }
        *LIST_PUSH(scratch, &sim->inventory_ends) = sim->now;
        for (unsigned i = 1; i < sim->inventory_ends.count; i++)
            assert_between(sim->inventory_ends.items[i] - sim->inventory_ends.items[i - 1], 0,
                           2 * INTERVAL);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(losing_sight_is_no_news),
        UNIT(no_work_starves_and_a_failing_service_affects_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
