#include "unit.h"

#include "drift/advice.h"

static const struct service web = {"shop", "web"};
static const struct manager by_hand = {0};
static const struct manager by_operator = {.place = "its owner, AWX awx",
                                           .restore = {"wait for the operator to create it again"},
                                           .reverts_live_edits = true};
static const struct lb nothing_special = {0};

static struct advice advised(struct fix fix, const struct manager *manager, const struct lb *want)
{
    return advice_for(scratch, fix, &(struct advice_context){&web, manager, want});
}

static const char *commands(struct advice advice)
{
    struct strings all = {0};
    for (unsigned i = 0; i < advice.count; i++)
        if (advice.items[i].command)
            strings_add(scratch, &all, advice.items[i].command);
    return strings_join(scratch, all, "\n");
}

static struct fix then(struct fix first, struct fix second)
{
    return fix_then(scratch, first, second);
}

static struct fix set_internal(void)
{
    return fix_set_annotation(scratch, "internal", "true");
}

TEST(neighbouring_edits_are_one_command)
{
    struct fix rename = then(set_internal(), fix_remove_annotation(scratch, "intrenal"));
    assert_string_equal(commands(advised(rename, &by_hand, &nothing_special)),
                        "kubectl annotate service -n shop web --overwrite internal=true intrenal-");
    struct fix with_field = then(set_internal(), fix_remove_field(scratch, "loadBalancerIP"));
    assert_string_equal(commands(advised(with_field, &by_hand, &nothing_special)),
                        "kubectl patch service -n shop web --type merge -p "
                        "'{\"metadata\":{\"annotations\":{\"internal\":\"true\"}},"
                        "\"spec\":{\"loadBalancerIP\":null}}'");
}

TEST(no_command_makes_half_of_the_edits)
{
    struct fix fix = then(set_internal(), fix_edit(scratch, "choose a subnet"));
    assert_string_equal(commands(advised(fix, &by_hand, &nothing_special)), "");
}

TEST(a_value_stays_one_word_and_a_control_character_gives_no_command)
{
    struct fix odd = fix_set_annotation(scratch, "tags", "a=$(id); b='c'");
    assert_mentions(commands(advised(odd, &by_hand, &nothing_special)),
                    " 'tags=a=$(id); b='\\''c'\\'''");
    struct fix two_lines = then(fix_set_annotation(scratch, "tags", "a\nb"), fix_recreate(scratch));
    assert_string_equal(commands(advised(two_lines, &by_hand, &nothing_special)), "");
    struct fix broken = fix_command(scratch, "delete it", "tool delete 'a\nb'");
    assert_string_equal(commands(advised(broken, &by_hand, &nothing_special)), "");
}

TEST(an_edit_for_a_new_service_is_not_made_on_the_live_one)
{
    struct lb protected = {.before_recreate = fix_command(scratch, "unprotect", "unprotect"),
                           .after_recreate = fix_command(scratch, "clean up", "clean-up")};
    struct advice advice =
        advised(then(set_internal(), fix_recreate(scratch)), &by_hand, &protected);
    assert_string_equal(commands(advice),
                        "kubectl get service -n shop web -o yaml | kubectl annotate --local -f - "
                        "-o yaml --overwrite internal=true > shop.web.copy.yaml.new "
                        "&& mv shop.web.copy.yaml.new shop.web.copy.yaml\n"
                        "unprotect\n"
                        "kubectl replace --force -f shop.web.copy.yaml\n"
                        "clean-up");
    assert_mentions(advice_text(scratch, advice, false), "the load balancer is replaced");
}

TEST(an_operators_service_is_changed_in_its_owner)
{
    struct advice edit = advised(set_internal(), &by_operator, &nothing_special);
    assert_string_equal(advice_text(scratch, edit, true),
                        "in its owner, AWX awx, set internal: \"true\"");
    struct advice anew =
        advised(then(set_internal(), fix_recreate(scratch)), &by_operator, &nothing_special);
    assert_string_equal(commands(anew), "kubectl delete service -n shop web");
    assert_mentions(advice_text(scratch, anew, true),
                    "only the annotations that come from its owner");
    assert_string_equal(commands(advised(fix_reconcile(scratch), &by_operator, &nothing_special)),
                        "kubectl annotate service -n shop web --overwrite resync-at=$(date +%s)");
}

TEST(a_fix_never_annotates_the_live_service_and_then_deletes_it)
{
    struct fix live = fix_of(scratch, (struct fix_step){STEP_ANNOTATE_LIVE, "internal", "true"});
    assert_string_equal(commands(advised(live, &by_operator, &nothing_special)),
                        "kubectl annotate service -n shop web --overwrite internal=true");
    struct advice anew = advised(then(live, fix_recreate(scratch)), &by_operator, &nothing_special);
    assert_string_equal(commands(anew), "");
    assert_mentions(advice_text(scratch, anew, true), "a second Service");

    struct fix last_resort =
        then(fix_edit_source(scratch, "move it"),
             fix_of(scratch, (struct fix_step){STEP_ANNOTATE_LIVE, "internal", "true", "if not"}));
    const char *text = advice_text(
        scratch, advised(then(last_resort, fix_recreate(scratch)), &by_operator, &nothing_special),
        true);
    assert_mentions(text, "or, if not, create a second Service");
    assert_false(text_has(text, "annotate"));
}

TEST(alternatives_come_last_and_a_manifest_gets_no_kubectl_command)
{
    struct fix fix = then(fix_or(scratch, set_internal(), "leave it"), fix_reconcile(scratch));
    assert_string_equal(fix_in_words(fix),
                        "set internal: \"true\"; trigger a reconcile; or, leave it");
}

TEST(two_values_for_one_key_give_no_command)
{
    struct fix fix = then(set_internal(), fix_set_annotation(scratch, "internal", "false"));
    assert_string_equal(commands(advised(fix, &by_hand, &nothing_special)), "");
}

TEST(an_alternative_may_have_steps_of_its_own)
{
    struct fix fix =
        fix_or_steps(scratch, fix_text(scratch, "keep it"), "to switch", fix_recreate(scratch));
    struct advice advice = advised(fix_copy(scratch, fix), &by_hand, &nothing_special);
    assert_int_equal(advice.count, 3);
    assert_false(advice.items[0].is_alternative);
    assert_string_equal(advice.items[1].text, "or, to switch, save a copy of the Service");
    assert_true(advice.items[2].is_alternative);
    assert_mentions(advice.items[2].command, "kubectl replace");
}

TEST(every_command_names_the_cluster_that_the_user_named)
{
    struct advice_context context = {&web, &by_hand, &nothing_special, "my config", "prod"};
    struct fix fix = then(then(fix_recreate(scratch), fix_reconcile(scratch)),
                          fix_kubectl(scratch, "look", "kubectl get nodes"));
    struct advice advice = advice_for(scratch, fix, &context);
    assert_int_equal(advice.count, 4);
    for (unsigned i = 0; i < advice.count; i++)
        assert_mentions(advice.items[i].command, " --kubeconfig 'my config' --context prod");
}

TEST(no_command_deletes_a_service_that_only_a_person_can_bring_back)
{
    struct advice advice = advised(then(fix_edit(scratch, "choose"), fix_recreate(scratch)),
                                   &by_hand, &nothing_special);
    assert_string_equal(commands(advice), "");
    assert_mentions(advice_text(scratch, advice, true), "create it again from its manifest");
}

TEST(a_source_is_applied_only_after_the_service_is_deleted)
{
    struct fix fix = then(fix_edit_source(scratch, "move it"),
                          fix_of(scratch, (struct fix_step){STEP_APPLY, .text = "upgrade"}));
    struct advice advice = advised(then(fix, fix_recreate(scratch)), &by_hand, &nothing_special);
    assert_int_equal(advice.count, 3);
    assert_string_equal(advice.items[0].text, "move it, but do not apply that to the live Service");
    assert_mentions(advice.items[1].text, "delete the Service");
    assert_string_equal(advice.items[2].text, "to create it again, upgrade");
}

TEST(an_operator_is_paused_while_an_edit_must_not_reach_the_live_service)
{
    struct manager manager = by_operator;
    manager.pause.text = "pause";
    manager.resume.text = "resume";
    struct advice advice =
        advised(then(set_internal(), fix_recreate(scratch)), &manager, &nothing_special);
    assert_int_equal(advice.count, 4);
    assert_string_equal(advice.items[0].text, "pause");
    assert_mentions(advice.items[3].text, "resume (note that the change also reaches any other");
    assert_int_equal(advised(fix_recreate(scratch), &manager, &nothing_special).count, 2);
}

TEST(a_service_is_not_deleted_if_its_operator_cannot_bring_its_annotations_back)
{
    struct manager manager = by_operator;
    manager.takes_no_annotations = true;
    assert_string_equal(commands(advised(fix_recreate(scratch), &manager, &nothing_special)), "");
    assert_mentions(commands(advised(set_internal(), &manager, &nothing_special)),
                    "kubectl annotate");
    struct lb protected = {.before_recreate = fix_command(scratch, "lift it", "unprotect")};
    assert_string_equal(commands(advised(fix_recreate(scratch), &manager, &protected)),
                        "unprotect");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(neighbouring_edits_are_one_command),
        UNIT(every_command_names_the_cluster_that_the_user_named),
        UNIT(no_command_deletes_a_service_that_only_a_person_can_bring_back),
        UNIT(two_values_for_one_key_give_no_command),
        UNIT(an_alternative_may_have_steps_of_its_own),
        UNIT(no_command_makes_half_of_the_edits),
        UNIT(a_value_stays_one_word_and_a_control_character_gives_no_command),
        UNIT(an_edit_for_a_new_service_is_not_made_on_the_live_one),
        UNIT(an_operators_service_is_changed_in_its_owner),
        UNIT(a_fix_never_annotates_the_live_service_and_then_deletes_it),
        UNIT(alternatives_come_last_and_a_manifest_gets_no_kubectl_command),
        UNIT(a_source_is_applied_only_after_the_service_is_deleted),
        UNIT(an_operator_is_paused_while_an_edit_must_not_reach_the_live_service),
        UNIT(a_service_is_not_deleted_if_its_operator_cannot_bring_its_annotations_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
