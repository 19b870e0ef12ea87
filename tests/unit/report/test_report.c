#include <string.h>

#include "capture.h"
#include "lbdrift/json.h"
#include "report/report.h"
#include "unit.h"

static struct assessment *add_service(struct report *report, const char *name, enum state state)
{
    struct assessment *service = LIST_PUSH(scratch, &report->services);
    *service = (struct assessment){.namespace = "shop", .name = name, .state = state};
    return service;
}

static void add_finding(struct assessment *service, enum check check, enum severity severity,
                        const char *actual)
{
    *LIST_PUSH(scratch, &service->findings) = (struct finding){.check = check,
                                                               .severity = severity,
                                                               .expected = "this",
                                                               .actual = actual,
                                                               .cause = "a slip",
                                                               .advice = plain_advice("fix it")};
}

static const char *printed(void (*print)(FILE *, const struct report *),
                           const struct report *report)
{
    FILE *out = capture_open();
    print(out, report);
    return capture_text(out);
}

static void delete_tree(void *tree)
{
    cJSON_Delete(tree);
}

static const cJSON *parsed(const char *text)
{
    struct error err = {0};
    cJSON *tree = json_parse(text, strlen(text), &err);
    assert_non_null(tree);
    arena_on_free(scratch, delete_tree, tree);
    return tree;
}

TEST(the_worst_comes_first_with_its_fix_below)
{
    struct report report = {0};
    add_finding(add_service(&report, "api", STATE_DRIFTED), CHECK_TAGS, SEVERITY_WARNING, "none");
    report.services.items[0].findings.items[0].advice = plain_advice("tag it");
    add_service(&report, "db", STATE_IN_SYNC);
    struct assessment *web = add_service(&report, "web", STATE_DRIFTED);
    add_finding(web, CHECK_EXPOSURE, SEVERITY_CRITICAL, "public");
    add_finding(web, CHECK_TYPE, SEVERITY_WARNING, "classic");
    report.scope = (struct report_scope){"prod", "aws", {"1", "eu-west-1"}};
    assert_string_equal(
        printed(report_print_table, &report),
        "lbdrift " LBDRIFT_VERSION
        ": context prod, all namespaces, aws, account 1, eu-west-1, 1970-01-01T00:00:00Z\n"
        "\n"
        "SEVERITY  SERVICE   CHECK     EXPECTED  ACTUAL\n"
        "critical  shop/web  exposure  this      public\n"
        "warning   shop/api  tags      this      none\n"
        "warning   shop/web  type      this      classic\n"
        "\n"
        "shop/web: exposure (critical)\n"
        "  expected: this\n"
        "  actual:   public\n"
        "  cause:    a slip\n"
        "  fix:      fix it\n"
        "\n"
        "shop/api: tags (warning)\n"
        "  expected: this\n"
        "  actual:   none\n"
        "  cause:    a slip\n"
        "  fix:      tag it\n"
        "\n"
        "shop/web: type (warning)\n"
        "  expected: this\n"
        "  actual:   classic\n"
        "  cause:    a slip\n"
        "  fix:      fix it\n"
        "\n"
        "3 findings (1 critical). 3 Services: 2 drifted, 1 in-sync.\n"
        "For every detail, add -o wide. For one Service:\n"
        "  lbdrift explain -n shop web\n");
}

TEST(one_rule_that_cuts_off_many_services_is_said_once)
{
    struct report report = {0};
    for (int i = 0; i < 30; i++) {
        struct assessment *service =
            add_service(&report, arena_printf(scratch, "web-%d", i), STATE_DRIFTED);
        add_finding(service, CHECK_NETWORK_PATH, SEVERITY_CRITICAL, "blocked");
        service->findings.items[0].shared_by = "security group sg-1";
    }
    const char *text = printed(report_print_table, &report);
    assert_mentions(
        text, "shop/web-0 and 29 more  network-path  this      cut off by security group sg-1\n");
    assert_null(strstr(strstr(text, "a slip") + 1, "a slip"));
    report.wide = true;
    assert_mentions(printed(report_print_table, &report), "shop/web-29: network-path (critical)\n");
}

TEST(a_reason_is_said_once_and_doubt_is_no_all_clear)
{
    struct report report = {.namespace = "shop"};
    add_service(&report, "api", STATE_UNKNOWN)->reason = "HTTP 500";
    add_service(&report, "db", STATE_UNKNOWN)->reason = "HTTP 500";
    struct assessment *web = add_service(&report, "web", STATE_IN_SYNC);
    web->verdicts[CHECK_TAGS] = VERDICT_SKIPPED;
    strings_add(scratch, &web->denied, "ReadTags");

    const char *text = printed(report_print_table, &report);
    assert_mentions(text, "Unknown:\n  api, db\n    HTTP 500\n");
    assert_mentions(text, "Skipped checks:\n  web\n    tags: lbdrift was denied ReadTags\n");
    assert_mentions(text, "3 Services: 2 unknown, 1 in-sync; 1 with skipped checks.");
    assert_false(text_has(text, "No findings") || text_has(text, "NAMESPACE"));

    const cJSON *last =
        json_get(parsed(printed(report_print_json, &report)), "services")->child->prev;
    assert_string_equal(json_print(scratch, json_get(last, "skipped")), "[\"tags\"]");
    assert_string_equal(json_print(scratch, json_get(last, "denied")), "[\"ReadTags\"]");

    web->unclear = "which one?";
    assert_mentions(printed(report_print_table, &report), "denied ReadTags; which one?\n");
    web->denied.count = 0;
    assert_mentions(printed(report_print_table, &report), "    tags: which one?\n");
}

TEST(an_empty_report_has_both_lists)
{
    struct report report = {.namespace = "shop"};
    assert_mentions(printed(report_print_json, &report),
                    "},\n  \"services\": [],\n  \"orphans\": [],\n  \"accepted\": []\n}\n");
    assert_mentions(printed(report_print_table, &report), "in namespace shop");
}

TEST(orphans_name_their_service_if_they_can)
{
    struct report report = {0};
    *LIST_PUSH(scratch, &report.orphans) =
        (struct orphan){"id/1", "one", "public IP", "shop", "web", fix_text(scratch, "delete it")};
    *LIST_PUSH(scratch, &report.orphans) =
        (struct orphan){"id/2", "two", "frontend", NULL, NULL, fix_text(scratch, "delete it")};
    const cJSON *first = json_get(parsed(printed(report_print_json, &report)), "orphans")->child;
    assert_string_equal(json_string(first, "id"), "id/1");
    assert_string_equal(json_string(first, "service"), "shop/web");
    assert_true(cJSON_IsNull(json_get(first->next, "service")));
    assert_mentions(printed(report_print_table, &report),
                    "warning   shop/web  orphan  none      public IP one\n");
    assert_mentions(printed(report_print_table, &report), "2 orphans. ");
}

TEST(json_stays_valid_utf8_whatever_was_written)
{
    struct report report = {0};
    add_finding(add_service(&report, "web", STATE_DRIFTED), CHECK_TAGS, SEVERITY_WARNING,
                "\"\\\n\033\xFF\xC3\xA9");
    const cJSON *service = json_get(parsed(printed(report_print_json, &report)), "services")->child;
    assert_string_equal(json_string(json_get(service, "findings")->child, "actual"),
                        "\"\\\\n\\x1b\\xff\xC3\xA9");
}

static void declare(struct lost_annotations *list, const char *key)
{
    *LIST_PUSH(scratch, list) = (struct lost_annotation){key, "1", "the chart"};
}

TEST(explain_tells_what_became_of_each_declared_annotation)
{
    struct service service = {0};
    pairs_add(scratch, &service.annotations, "same", "1");
    pairs_add(scratch, &service.annotations, "other", "2");
    struct explanation explanation = {{.namespace = "shop", .name = "web"}, .service = &service};
    declare(&explanation.declared.lost, "gone");
    declare(&explanation.declared.unclear, "vague");
    declare(&explanation.declared.arrived, "same");
    declare(&explanation.declared.arrived, "other");
    *LIST_PUSH(scratch, &explanation.rows) =
        (struct row){CHECK_TAGS, "tag a", "b", "spec", .is_requested = true};

    FILE *out = capture_open();
    explanation_print(out, &explanation);
    const char *text = capture_text(out);
    assert_mentions(text, "(not read)");
    assert_mentions(text, "other: \"1\"\n    in the chart\n    changed: the Service has \"2\"\n");

    out = capture_open();
    explanation_print_json(out, &explanation);
    struct strings statuses = {0};
    JSON_EACH (declared, json_get(parsed(capture_text(out)), "declared"))
        strings_add(scratch, &statuses, json_string(declared, "status"));
    assert_string_equal(strings_join(scratch, statuses, " "), "lost unclear present changed");
}

TEST(json_has_the_steps_and_only_the_main_ones_have_a_command)
{
    struct report report = {0};
    struct fix fix = fix_or_steps(scratch, fix_command(scratch, "keep it", "keep"), "to save money",
                                  fix_command(scratch, "delete it", "delete"));
    *LIST_PUSH(scratch, &report.orphans) = (struct orphan){"id", "one", "public IP", .fix = fix};
    const cJSON *orphan = json_get(parsed(printed(report_print_json, &report)), "orphans")->child;
    assert_string_equal(json_print(scratch, json_get(orphan, "steps")),
                        "[{\"text\":\"keep it\",\"command\":\"keep\"},"
                        "{\"text\":\"or, to save money, delete it: `delete`\",\"command\":null}]");
    assert_string_equal(json_string(orphan, "fix"),
                        "keep it: `keep`; or, to save money, delete it: `delete`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(one_rule_that_cuts_off_many_services_is_said_once),
        UNIT(the_worst_comes_first_with_its_fix_below),
        UNIT(json_has_the_steps_and_only_the_main_ones_have_a_command),
        UNIT(a_reason_is_said_once_and_doubt_is_no_all_clear),
        UNIT(an_empty_report_has_both_lists),
        UNIT(orphans_name_their_service_if_they_can),
        UNIT(json_stays_valid_utf8_whatever_was_written),
        UNIT(explain_tells_what_became_of_each_declared_annotation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
