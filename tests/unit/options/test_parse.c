#include "intent/source.h"
#include "lbdrift/memory.h"
#include "options/flags.h"
#include "unit.h"

static struct options options;
static struct error err;

/* Spaces separate the words; '' is an empty one. */
static enum options_outcome parse(const char *line)
{
    struct strings words = text_split(scratch, arena_printf(scratch, "lbdrift %s", line), " ");
    char **copies = arena_alloc(scratch, words.count * sizeof *copies);
    for (unsigned i = 0; i < words.count; i++)
        copies[i] = arena_strdup(scratch, text_is(words.items[i], "''") ? "" : words.items[i]);
    err = (struct error){0};
    return options_parse(scratch, (int)words.count, copies, &options, &err);
}

static void accept_line(const char *line)
{
    enum options_outcome outcome = parse(line);
    assert_string_equal(err.text, "");
    assert_int_equal(outcome, OPTIONS_READY);
}

TEST(run_has_defaults_of_its_own)
{
    accept_line("run");
    assert_true(options.all_namespaces);
    assert_true(options.grace == 120 && options.interval == 60 && options.details_interval == 600);
    assert_true(options.cloud_qps == 2);
    assert_string_equal(options.listen, ":9732");
    assert_false(options.leader_elect);
    assert_int_equal(options.intent_sources,
                     intent_source_bit("owner") | intent_source_bit("last-applied") |
                         intent_source_bit("argocd") | intent_source_bit("flux"));
    assert_int_equal(options.log_style, LOG_TEXT);
    assert_int_equal(options.log_level, LOG_INFO);

    accept_line("check");
    assert_false(options.all_namespaces || options.output == OUTPUT_JSON);
    assert_null(options.namespace);
    assert_true(options.grace == 120 && options.cloud_qps == 8);
    assert_int_equal(options.intent_sources,
                     intent_source_bit("owner") | intent_source_bit("last-applied") |
                         intent_source_bit("argocd") | intent_source_bit("flux") |
                         intent_source_bit("helm"));
    assert_int_equal(options.log_style, LOG_PLAIN);
}

TEST(kubectls_forms_mean_the_same)
{
    static const char *const lines[] = {
        "check web -n shop -o json",
        "check -nshop -ojson web",
        "-n=shop -o=json check svc/web",
        "--namespace shop check service web --output=JSON",
        "check --namespace=shop --output json -- services/web",
        "check -n other -vn shop -o table -o json -l '' -A=false web",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        accept_line(lines[i]);
        assert_int_equal(options.command, COMMAND_CHECK);
        assert_string_equal(options.name, "web");
        assert_string_equal(options.namespace, "shop");
        assert_true(options.output == OUTPUT_JSON);
    }
}

TEST(scope_follows_kubectl)
{
    accept_line("check svc -n shop -Aojson -l app=web");
    assert_true(options.all_namespaces && options.output == OUTPUT_JSON);
    assert_null(options.namespace);
    assert_null(options.name);
    assert_non_null(options.selector);

    accept_line("run -n shop");
    assert_false(options.all_namespaces);
    accept_line("explain service -n ''");
    assert_string_equal(options.name, "service");
    assert_null(options.namespace);
}

TEST(switches_and_lists)
{
    accept_line("run --leader-elect --intent none --log-format json -v");
    assert_true(options.leader_elect);
    assert_int_equal(options.intent_sources, 0);
    assert_int_equal(options.log_style, LOG_JSON);
    assert_int_equal(options.log_level, LOG_DEBUG);

    accept_line("run --leader-elect=false --intent=helm,owner --ignore tags --ignore a/*:tls");
    assert_false(options.leader_elect);
    assert_int_equal(options.intent_sources,
                     intent_source_bit("helm") | intent_source_bit("owner"));
    assert_string_equal(strings_join(scratch, options.policy.ignore, " "), "tags a/*:tls");

    accept_line("lint -f a.yaml b.yaml -f - --filename=c -f -");
    assert_string_equal(strings_join(scratch, options.files, " "), "a.yaml - c b.yaml");
}

TEST(a_providers_flags_reach_it)
{
    accept_line("check --cloud AWS --region us-east-1 --region eu-west-1 --cluster-name prod");
    assert_string_equal(options.provider->id, "aws");
    assert_string_equal(pairs_get(options.hints.flags, "region"), "eu-west-1");
    assert_string_equal(options.hints.cluster_name, "prod");
}

TEST(no_two_flags_share_a_name_or_letter)
{
    struct flags flags = flags_all(scratch);
    for (unsigned i = 0; i < flags.count; i++) {
        for (unsigned j = 0; j < i; j++) {
            assert_string_not_equal(flags.items[i].name, flags.items[j].name);
            assert_true(!flags.items[i].letter || flags.items[i].letter != flags.items[j].letter);
        }
    }
}

TEST(a_mistake_is_named)
{
    static const struct pair cases[] = {
        {"", "give a command: run, check, explain or lint"},
        {"chekc", "unknown command \"chekc\"; did you mean check?"},
        {"help frobnicate", "unknown command \"frobnicate\"; use run, check"},
        {"check --namepsace a", "unknown flag --namepsace; did you mean --namespace?"},
        {"check --qps 1", "did you mean --cloud-qps?"},
        {"check -kubeconfig x", "unknown flag -kubeconfig; did you mean --kubeconfig?"},
        {"check -x", "unknown flag -x"},
        {"check --listen :1", "--listen is a flag of run, not of check"},
        {"run -o json", "--output (-o) is a flag of check, explain and lint, not of run"},
        {"check -n", "--namespace (-n) needs a value"},
        {"check --cluster-name --cloud aws", "--cluster-name needs a value"},
        {"check --cloud-config=", "--cloud-config needs a value"},
        {"check -o jsno", "\"jsno\" is not table, json or wide; did you mean json?"},
        {"check --cloud gcp", "--cloud: \"gcp\" is not aws or azure"},
        {"check --cloud azure --region us-east-1", "--region is for --cloud aws, not azure"},
        {"check --azure-endpoint http://example.com", "--azure-endpoint"},
        {"check --grace 30", "--grace: 30 has no unit; did you mean 30s?"},
        {"check --grace -1s", "--grace: \"-1s\" is not a duration"},
        {"check --grace 25h", "--grace: must be at most 24h"},
        {"run --interval 0", "--interval: must be at least 10ms"},
        {"check --cloud-qps 0", "--cloud-qps: \"0\" is not a number from 0.01 to 100000"},
        {"check --cloud-qps nan", "--cloud-qps"},
        {"check --intent owners", "did you mean owner?"},
        {"check --intent none,helm", "none cannot be combined"},
        {"check --intent ,", "names no source"},
        {"check --expect exposure=secret", "--expect"},
        {"check --ignore tagz", "--ignore"},
        {"check -l =", "--selector (-l)"},
        {"run --listen 9732", "--listen"},
        {"run --leader-elect=maybe", "--leader-elect: \"maybe\" is not true or false"},
        {"run --leader-elect false", "write a switch as --flag=false"},
        {"run --leader-elect-namespace A", "--leader-elect-namespace: \"A\" is not a valid name"},
        {"check -n ../secrets", "is not a valid name"},
        {"check web?watch=1", "is not a valid name"},
        {"check svc/", "is not a valid name"},
        {"explain shop/web -n blog", "as both blog and shop"},
        {"explain shop/", "is not a valid name"},
        {"check web -A", "cannot be found by name with -A"},
        {"check web -l a=b", "either a NAME or a selector"},
        {"check web db", "unexpected argument \"db\""},
        {"explain", "explain needs the NAME"},
        {"lint", "lint needs -f PATH"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(cases[i].key), OPTIONS_WRONG);
        assert_mentions(err.text, cases[i].value);
    }
}

TEST(the_value_of_an_unknown_flag_is_not_shown)
{
    assert_int_equal(parse("check --token=hunter2"), OPTIONS_WRONG);
    assert_false(text_has(err.text, "hunter2"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(run_has_defaults_of_its_own), UNIT(kubectls_forms_mean_the_same),
        UNIT(scope_follows_kubectl),       UNIT(switches_and_lists),
        UNIT(a_providers_flags_reach_it),  UNIT(no_two_flags_share_a_name_or_letter),
        UNIT(a_mistake_is_named),          UNIT(the_value_of_an_unknown_flag_is_not_shown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
