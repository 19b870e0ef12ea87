/* Which Events are emitted when, through edits, faults and restarts. */
#include "simulation.h"

#include "lbdrift/memory.h"

#define SLACK 1 /* seconds: the debounce, and the time that answers take */

static struct sim *sim;
static struct sim_service *web;

static void start_with(struct scheduler_settings settings)
{
    sim = sim_new(settings, 1);
    web = sim_create(sim, 1);
    sim_start(sim);
    sim_run(sim, 10);
}

/* An edit that the controller does not follow. */
static void edit_into_drift(void)
{
    web->cloud.drift = CHECK_BIT(CHECK_LISTENERS);
    sim_edit(sim, web);
}

static void start_firing(void)
{
    start_with(SIM_DEFAULTS);
    edit_into_drift();
    sim_run(sim, GRACE + SLACK);
    assert_int_equal(sim_state_of(sim, web), STATE_DRIFTED);
}

static unsigned count_events(enum own_event_kind kind)
{
    return sim_events_of(sim, kind).count;
}

/* It must be the only one of its kind. */
static double time_of_event(enum own_event_kind kind)
{
    assert_int_equal(count_events(kind), 1);
    return sim_events_of(sim, kind).items[0].at;
}

static void add_orphan(void)
{
    *LIST_PUSH(scratch, &sim->orphans) = (struct orphan){.id = "lb-1",
                                                         .name = "lb-1",
                                                         .kind = "load balancer",
                                                         .namespace = web->record.namespace,
                                                         .service = web->record.name,
                                                         .fix = fix_text(scratch, "delete it")};
}

TEST(a_finding_fires_only_after_the_grace_period_and_a_live_read)
{
    start_with(SIM_DEFAULTS);
    edit_into_drift();
    double grace_ends_at = sim->now + GRACE;
    sim_run(sim, GRACE);
    assert_int_equal(sim_state_of(sim, web), STATE_PENDING);
    assert_int_equal(sim->events.count, 0);

    sim_run(sim, SLACK);
    assert_int_equal(sim_state_of(sim, web), STATE_DRIFTED);
    assert_int_equal(count_events(OWN_DRIFT), 1);
    struct sim_reads reads = sim_reads_of(sim, web, grace_ends_at);
    assert_int_equal(reads.count, 1);
    assert_true(reads.items[0].live);
}

TEST(a_controller_that_catches_up_within_the_grace_period_causes_no_event)
{
    start_with(SIM_DEFAULTS);
    edit_into_drift();
    sim_run(sim, GRACE - 1);
    web->cloud.drift = 0;
    sim_run(sim, HOUR);
    assert_int_equal(sim->events.count, 0);
    assert_int_equal(sim_state_of(sim, web), STATE_IN_SYNC);
}

TEST(the_next_inventory_finds_a_console_edit_of_the_type)
{
    start_with(SIM_DEFAULTS);
    web->cloud.drift = CHECK_BIT(CHECK_TYPE);
    sim_run(sim, HOUR);
    assert_between(time_of_event(OWN_DRIFT), INTERVAL + GRACE, INTERVAL + GRACE + SLACK);
}

TEST(the_background_pass_finds_a_console_edit_of_a_detail)
{
    start_with(SIM_DEFAULTS);
    web->cloud.drift = CHECK_BIT(CHECK_HEALTH_CHECK);
    sim_run(sim, HOUR);
    assert_between(time_of_event(OWN_DRIFT), DETAILS_INTERVAL + GRACE,
                   DETAILS_INTERVAL + GRACE + SLACK);
}

TEST(becoming_public_is_reported_once_and_without_a_grace_period)
{
    start_with(SIM_DEFAULTS);
    web->cloud.exposure = EXPOSURE_PUBLIC;
    sim_run(sim, HOUR);
    assert_between(time_of_event(OWN_BECAME_PUBLIC), INTERVAL, INTERVAL + SLACK);
}

TEST(a_fix_is_noticed_soon_after_the_controller_applies_it)
{
    start_firing();
    sim_edit(sim, web);
    sim_run(sim, 40);
    web->cloud.drift = 0;
    double fixed_at = sim->now;
    sim_run(sim, HOUR);
    assert_between(time_of_event(OWN_RESOLVED), fixed_at, fixed_at + 15 + SLACK);
    assert_int_equal(sim_state_of(sim, web), STATE_IN_SYNC);
}

TEST(an_outage_of_the_cloud_does_not_resolve_a_finding)
{
    start_firing();
    sim->cloud_down = true;
    web->cloud.drift = 0;
    sim_edit(sim, web);
    sim_run(sim, 3 * HOUR);
    assert_int_equal(count_events(OWN_RESOLVED), 0);
    assert_int_equal(sim_state_of(sim, web), STATE_DRIFTED);

    sim->cloud_down = false;
    sim_run(sim, INTERVAL + SLACK);
    assert_int_equal(count_events(OWN_RESOLVED), 1);
}

TEST(nothing_fires_for_a_service_that_changed_behind_a_silent_watch)
{
    start_with(SIM_DEFAULTS);
    sim->watch_silent = true;
    edit_into_drift();
    sim_run(sim, HOUR);
    assert_int_equal(sim->events.count, 0);

    sim->watch_silent = false;
    sim_edit(sim, web);
    sim_run(sim, GRACE + SLACK);
    assert_int_equal(count_events(OWN_DRIFT), 1);
}

static void assert_heartbeats_every(double interval)
{
    sim_run(sim, 6 * HOUR);
    assert_int_equal(count_events(OWN_DRIFT), 1);
    const struct sim_event *events = sim->events.items;
    for (unsigned i = 1; i < sim->events.count; i++) {
        assert_true(events[i].is_heartbeat);
        assert_between(events[i].at - events[i - 1].at, interval, 1.25 * interval + SLACK);
    }
    assert_between(sim->now - events[sim->events.count - 1].at, 0, 1.25 * interval + SLACK);
}

TEST(a_firing_alert_has_a_heartbeat_in_each_details_interval)
{
    start_firing();
    assert_heartbeats_every(DETAILS_INTERVAL);
}

TEST(heartbeats_come_before_the_event_expires_however_long_the_details_interval_is)
{
    struct scheduler_settings settings = SIM_DEFAULTS;
    settings.details_interval = 24 * HOUR;
    start_with(settings);
    edit_into_drift();
    assert_heartbeats_every(20 * MINUTE);
}

TEST(a_restart_does_not_repeat_a_finding)
{
    start_firing();
    sim_start(sim);
    assert_int_equal(sim_state_of(sim, web), STATE_DRIFTED);
    assert_heartbeats_every(DETAILS_INTERVAL);
}

TEST(a_finding_that_was_fixed_during_a_restart_is_resolved_once)
{
    start_firing();
    sim_stop(sim);
    web->cloud.drift = 0;
    sim_run(sim, MINUTE);
    sim_start(sim);
    sim_run(sim, SLACK);
    assert_int_equal(count_events(OWN_RESOLVED), 1);

    sim_start(sim);
    assert_int_not_equal(sim_state_of(sim, web), STATE_DRIFTED);
    sim_run(sim, HOUR);
    assert_int_equal(sim->events.count, 2);
}

TEST(an_orphan_gets_an_inventory_of_its_own_when_its_grace_period_ends)
{
    struct scheduler_settings settings = SIM_DEFAULTS;
    settings.interval = HOUR;
    start_with(settings);
    add_orphan();
    sim_run(sim, 3 * HOUR);
    assert_between(time_of_event(OWN_ORPHANED), HOUR + GRACE, HOUR + GRACE + SLACK);

    sim_start(sim);
    sim_run(sim, HOUR);
    assert_int_equal(count_events(OWN_ORPHANED), 1);
}

TEST(an_orphan_that_is_deleted_within_the_grace_period_causes_no_event)
{
    start_with(SIM_DEFAULTS);
    add_orphan();
    sim_run(sim, GRACE);
    sim->orphans.count = 0;
    sim_run(sim, HOUR);
    assert_int_equal(sim->events.count, 0);
}

TEST(an_inventory_that_began_within_the_grace_period_confirms_no_orphan)
{
    start_with(SIM_DEFAULTS);
    add_orphan();
    sim_run(sim, INTERVAL);
    sim->call_seconds = 5 * GRACE;
    while (sim->inventory_ends.count < 3)
        sim_run(sim, 1);
    sim->orphans.count = 0;
    sim_run(sim, HOUR);
    assert_int_equal(sim->events.count, 0);
}

enum { RANDOM_SERVICES = 12 };

static void do_something_random(uint64_t *seed)
{
    struct sim_service *service = &web[unit_random(seed, RANDOM_SERVICES)];
    switch (unit_random(seed, 8)) {
    case 0:
        sim_start(sim);
        break;
    case 1:
        sim->cloud_down = unit_random(seed, 3) == 0;
        break;
    case 2:
        (unit_random(seed, 3) ? sim_cluster_up : sim_cluster_down)(sim);
        break;
    case 3:
        service->reads_fail = !service->reads_fail;
        break;
    case 4:
    case 5:
        service->cloud.drift ^= CHECK_BIT(CHECK_LISTENERS);
        break;
    default:
        sim_edit(sim, service);
    }
}

/* Hours of random edits, faults and restarts, and then a quiet hour with no fault. */
static void run_random_schedule(uint64_t seed)
{
    sim = sim_new(SIM_DEFAULTS, (long)seed);
    web = sim_create(sim, RANDOM_SERVICES);
    sim_start(sim);
    while (sim->now < 3 * HOUR) {
        do_something_random(&seed);
        sim_run(sim, unit_random(&seed, 2) ? unit_random(&seed, 2 * MINUTE) : 0.07);
    }
    sim->cloud_down = false;
    for (unsigned i = 0; i < RANDOM_SERVICES; i++)
        web[i].reads_fail = false;
    sim_cluster_up(sim);
    sim_run(sim, HOUR);
}

/* Also asserts that the Service's Events alternate between Drift and Resolved. */
static bool events_show_drift(const struct sim_service *service)
{
    bool firing = false;
    for (unsigned i = 0; i < sim->events.count; i++) {
        const struct sim_event *event = &sim->events.items[i];
        if (!text_is(event->parsed.uid, service->record.uid))
            continue;
        assert_int_equal(firing, event->is_heartbeat || event->parsed.kind == OWN_RESOLVED);
        firing = event->parsed.kind == OWN_DRIFT;
    }
    return firing;
}

TEST(after_any_schedule_the_events_and_the_metrics_agree_with_the_cloud)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        run_random_schedule(seed);
        for (unsigned i = 0; i < RANDOM_SERVICES; i++) {
            bool drifted = web[i].cloud.drift != 0;
            assert_int_equal(events_show_drift(&web[i]), drifted);
            assert_int_equal(sim_state_of(sim, &web[i]), drifted ? STATE_DRIFTED : STATE_IN_SYNC);
        }
    }
}

TEST(the_same_seed_gives_the_same_history)
{
    run_random_schedule(7);
    struct sim_reads first = sim->reads;
    run_random_schedule(7);
    assert_int_equal(sim->reads.count, first.count);
    for (unsigned i = 0; i < first.count; i++)
        assert_true(sim->reads.items[i].began_at == first.items[i].began_at);
}

static struct sim_service *recreate_web(enum exposure exposure)
{
    struct sim_service *again = sim_create(sim, 1);
    sim_delete(sim, again);
    again->record.name = web->record.name;
    again->cloud.exposure = exposure;
    again->deleted = false;
    sim_edit(sim, again);
    sim_run(sim, SLACK);
    return again;
}

TEST(an_internal_service_that_is_recreated_public_has_become_public)
{
    start_with(SIM_DEFAULTS);
    sim_delete(sim, web);
    sim_run(sim, 23 * HOUR);
    struct sim_service *again = recreate_web(EXPOSURE_PUBLIC);
    assert_int_equal(count_events(OWN_BECAME_PUBLIC), 1);
    assert_string_equal(sim->events.items[0].parsed.uid, again->record.uid);

    /* It was public when it went. */
    sim_delete(sim, again);
    recreate_web(EXPOSURE_PUBLIC);
    assert_int_equal(sim->events.count, 1);
}

TEST(a_service_that_is_recreated_internal_or_a_day_later_causes_no_event)
{
    start_with(SIM_DEFAULTS);
    sim_delete(sim, web);
    sim_delete(sim, recreate_web(EXPOSURE_INTERNAL));
    sim_run(sim, 25 * HOUR);
    recreate_web(EXPOSURE_PUBLIC);
    assert_int_equal(sim->events.count, 0);
}

TEST(only_the_latest_deleted_services_are_remembered)
{
    struct tombstones tombstones;
    tombstones_init(&tombstones);
    struct service service = {.namespace = "shop"};
    for (unsigned i = 0; i <= MOST_TOMBSTONES; i++) {
        service.name = arena_printf(scratch, "%u", i);
        tombstones_add(&tombstones, &service, 1);
    }
    assert_false(tombstones_take(&tombstones, &(struct service){"shop", "0"}, 2));
    assert_false(tombstones_take(&tombstones, &(struct service){"other", "1"}, 2));
    assert_true(tombstones_take(&tombstones, &(struct service){"shop", "1"}, 2));
    tombstones_free(&tombstones);
}

static bool is_firing(enum check check)
{
    const struct service_state *state = map_get(&sim->monitor->states, web->record.uid);
    const struct alert *alert = alerts_find(&state->alerts, check);
    return alert && alert->firing;
}

static void restart_with_intent_denied(void)
{
    sim->intent_denied = true;
    sim_start(sim);
}

TEST(a_denial_neither_resolves_a_finding_nor_raises_what_it_explained)
{
    start_firing();
    web->stuck = sim->details_denied = true;
    sim_edit(sim, web);
    sim_run(sim, HOUR);
    assert_true(is_firing(CHECK_LISTENERS));
    assert_int_equal(count_events(OWN_DRIFT), 1);
    assert_int_equal(count_events(OWN_RESOLVED), 0);
    assert_in_range(sim->reads.count, 1, 20);
}

TEST(a_restart_does_not_bring_back_an_ignored_finding)
{
    start_firing();
    web->ignored = CHECK_BIT(CHECK_LISTENERS);
    sim_run(sim, HOUR);
    sim->policy_seconds = 2;
    sim->call_seconds = 30;
    sim_start(sim);
    for (unsigned i = 0; i < 200; i++, sim_run(sim, 0.5))
        assert_false(is_firing(CHECK_LISTENERS));
    assert_int_equal(count_events(OWN_RESOLVED), 0);
}

TEST(an_ignored_finding_stays_away_while_its_policy_cannot_be_read)
{
    start_firing();
    web->ignored = CHECK_BIT(CHECK_LISTENERS);
    sim_run(sim, 30 * MINUTE);
    sim->policy_seconds = 5 * MINUTE;
    sim_start(sim);
    for (unsigned i = 0; i < 20 * MINUTE; i++, sim_run(sim, 1))
        assert_false(is_firing(CHECK_LISTENERS));
    assert_true(monitor_is_ready(sim->monitor));
    assert_int_equal(count_events(OWN_RESOLVED), 0);
}

TEST(after_a_long_stop_a_finding_is_restored_once_its_policy_is_read)
{
    start_firing();
    sim_stop(sim);
    sim_run(sim, 30 * MINUTE);
    sim->policy_seconds = 5 * MINUTE;
    sim_start(sim);
    sim_run(sim, 5 * MINUTE + INTERVAL + SLACK);
    assert_true(is_firing(CHECK_LISTENERS));
    sim_run(sim, HOUR);
    assert_int_equal(count_events(OWN_DRIFT), 1);
}

TEST(a_finding_is_restored_even_if_its_policy_cannot_be_read)
{
    start_firing();
    sim->policy_seconds = sim->call_seconds = HOUR;
    sim_start(sim);
    sim_run(sim, 31);
    assert_true(is_firing(CHECK_LISTENERS));
}

TEST(an_ignored_finding_stays_away_through_a_denial_at_a_restart)
{
    static const struct {
        double ignored_for, denied_for;
    } cases[] = {{MINUTE, 55}, {30 * MINUTE, 9 * MINUTE}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start_firing();
        web->ignored = CHECK_BIT(CHECK_LISTENERS);
        sim_run(sim, cases[i].ignored_for);
        restart_with_intent_denied();
        for (unsigned second = 0; second < 20 * MINUTE; second++, sim_run(sim, 1)) {
            sim->intent_denied = second < cases[i].denied_for;
            assert_false(is_firing(CHECK_LISTENERS));
        }
        assert_int_equal(count_events(OWN_DRIFT), 1);
        assert_int_equal(count_events(OWN_RESOLVED), 0);
    }
}

TEST(a_finding_is_restored_within_a_minute_if_its_namespace_stays_denied)
{
    for (unsigned cloud_down = 0; cloud_down < 2; cloud_down++) {
        start_firing();
        sim->cloud_down = cloud_down;
        restart_with_intent_denied();
        sim_run(sim, 10);
        assert_int_not_equal(sim_state_of(sim, web), STATE_IN_SYNC);
        sim_run(sim, cloud_down ? 2 * MINUTE : MINUTE);
        assert_true(is_firing(CHECK_LISTENERS));
        sim_run(sim, HOUR);
        assert_int_equal(count_events(OWN_DRIFT), 1);
    }
}

TEST(an_alert_that_is_held_back_does_not_wait_for_a_slow_inventory)
{
    start_firing();
    sim->inventory_calls = 1000;
    restart_with_intent_denied();
    sim_run(sim, MINUTE + 15 + SLACK);
    assert_false(sim->status.has_inventory);
    assert_true(is_firing(CHECK_LISTENERS));
}

TEST(what_rests_on_intent_that_is_denied_since_a_restart_holds_for_an_hour)
{
    static const enum check checks[] = {CHECK_POLICY, CHECK_ANNOTATION_LOST};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        start_with(SIM_DEFAULTS);
        web->cloud.drift = CHECK_BIT(checks[i]);
        sim_run(sim, 10 * MINUTE);
        restart_with_intent_denied();
        sim_run(sim, HOUR - 1);
        assert_true(is_firing(checks[i]));
        assert_int_equal(count_events(OWN_RESOLVED), 0);
        assert_in_range(sim->reads.count, 1, 15);
        sim_run(sim, 2 * INTERVAL);
        assert_int_equal(count_events(OWN_RESOLVED), 1);
    }
}

TEST(a_source_that_never_stops_changing_delays_a_finding_only_for_a_while)
{
    start_with(SIM_DEFAULTS);
    web->cloud.drift = CHECK_BIT(CHECK_EXPOSURE);
    for (; sim->now < 4 * GRACE; sim_run(sim, 10)) {
        web->source_changed_at = sim->now;
        assert_true(sim->now > INTERVAL + GRACE + 30 || !count_events(OWN_DRIFT));
    }
    assert_true(is_firing(CHECK_EXPOSURE));
}

TEST(after_a_restart_the_lack_of_controller_events_resolves_nothing_at_first)
{
    start_with(SIM_DEFAULTS);
    web->stuck = true;
    sim_run(sim, HOUR);
    web->stuck = false;
    sim_start(sim);
    sim_run(sim, CONTROLLER_EVENT_SECONDS - MINUTE);
    assert_true(is_firing(CHECK_SYNC_FAILED));
    sim_run(sim, 3 * MINUTE);
    assert_int_equal(count_events(OWN_RESOLVED), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_finding_fires_only_after_the_grace_period_and_a_live_read),
        UNIT(a_controller_that_catches_up_within_the_grace_period_causes_no_event),
        UNIT(the_next_inventory_finds_a_console_edit_of_the_type),
        UNIT(the_background_pass_finds_a_console_edit_of_a_detail),
        UNIT(becoming_public_is_reported_once_and_without_a_grace_period),
        UNIT(a_fix_is_noticed_soon_after_the_controller_applies_it),
        UNIT(an_outage_of_the_cloud_does_not_resolve_a_finding),
        UNIT(nothing_fires_for_a_service_that_changed_behind_a_silent_watch),
        UNIT(a_firing_alert_has_a_heartbeat_in_each_details_interval),
        UNIT(heartbeats_come_before_the_event_expires_however_long_the_details_interval_is),
        UNIT(a_restart_does_not_repeat_a_finding),
        UNIT(a_finding_that_was_fixed_during_a_restart_is_resolved_once),
        UNIT(an_orphan_gets_an_inventory_of_its_own_when_its_grace_period_ends),
        UNIT(an_inventory_that_began_within_the_grace_period_confirms_no_orphan),
        UNIT(an_orphan_that_is_deleted_within_the_grace_period_causes_no_event),
        UNIT(after_any_schedule_the_events_and_the_metrics_agree_with_the_cloud),
        UNIT(the_same_seed_gives_the_same_history),
        UNIT(an_internal_service_that_is_recreated_public_has_become_public),
        UNIT(a_service_that_is_recreated_internal_or_a_day_later_causes_no_event),
        UNIT(only_the_latest_deleted_services_are_remembered),
        UNIT(a_denial_neither_resolves_a_finding_nor_raises_what_it_explained),
        UNIT(a_restart_does_not_bring_back_an_ignored_finding),
        UNIT(an_ignored_finding_stays_away_while_its_policy_cannot_be_read),
        UNIT(after_a_long_stop_a_finding_is_restored_once_its_policy_is_read),
        UNIT(a_finding_is_restored_even_if_its_policy_cannot_be_read),
        UNIT(an_ignored_finding_stays_away_through_a_denial_at_a_restart),
        UNIT(a_finding_is_restored_within_a_minute_if_its_namespace_stays_denied),
        UNIT(an_alert_that_is_held_back_does_not_wait_for_a_slow_inventory),
        UNIT(what_rests_on_intent_that_is_denied_since_a_restart_holds_for_an_hour),
        UNIT(a_source_that_never_stops_changing_delays_a_finding_only_for_a_while),
        UNIT(after_a_restart_the_lack_of_controller_events_resolves_nothing_at_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
