/* Deleting a controller's Events repairs nothing, and breaks nothing. */
#include "unit.h"

#include <string.h>

#include "engine/controller_events.h"
#include "lbdrift/clock.h"

#define NOW 1.8e9

static void delete_json(void *json)
{
    cJSON_Delete(json);
}

static const cJSON *event_at(const char *reason, double time)
{
    struct error err;
    const char *text = arena_printf(scratch,
                                    "{\"involvedObject\":{\"uid\":\"1\"},\"reason\":\"%s\","
                                    "\"message\":\"m\",\"lastTimestamp\":\"%s\"}",
                                    reason, clock_format(scratch, time));
    cJSON *json = json_parse(text, strlen(text), &err);
    arena_on_free(scratch, delete_json, json);
    return json;
}

static bool is_failing(const struct controller_event_store *store)
{
    return controller_event_store_get(store, scratch, "1").failure_reason != NULL;
}

TEST(a_recent_failure_outlives_its_event)
{
    struct controller_event_store store = {0}, listed = {0};
    const cJSON *failure = event_at("FailedDeployModel", NOW);
    controller_event_store_add(&store, failure);
    controller_event_store_expire(&store, failure, NOW + 60);
    assert_true(is_failing(&store));
    controller_event_store_replace(&store, &listed, NOW + 120);
    assert_true(is_failing(&store));
    controller_event_store_replace(&store, &listed, NOW + 3600);
    assert_int_equal(store.by_uid.count, 0);

    controller_event_store_add(&store, failure);
    controller_event_store_expire(&store, failure, NOW + 3600);
    assert_false(is_failing(&store));
    controller_event_store_free(&store);
}

TEST(a_success_ends_a_failure_whichever_of_them_is_still_listed)
{
    const cJSON *both[] = {event_at("FailedDeployModel", NOW),
                           event_at("SuccessfullyReconciled", NOW + 5)};
    for (unsigned i = 0; i < 2; i++) {
        struct controller_event_store store = {0}, listed = {0};
        controller_event_store_add(&store, both[i]);
        controller_event_store_expire(&store, both[i], NOW + 10);
        controller_event_store_add(&listed, both[1 - i]);
        controller_event_store_replace(&store, &listed, NOW + 20);
        assert_false(is_failing(&store));
        controller_event_store_free(&store);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_recent_failure_outlives_its_event),
        UNIT(a_success_ends_a_failure_whichever_of_them_is_still_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
