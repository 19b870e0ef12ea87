#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kube/login.h"
#include "lbdrift/memory.h"
#include "unit.h"

#define CONTEXT "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
#define CLUSTER(fields) "clusters: [{name: k, cluster: {" fields "}}]\n"
#define USER(fields) "users: [{name: u, user: {" fields "}}]\n"
#define SERVER "server: 'https://k.example'"
#define WITH_CLUSTER(fields) CONTEXT CLUSTER(fields) USER("token: SECRET")
#define WITH_USER(fields) CONTEXT CLUSTER(SERVER) USER(fields)
#define V1 "apiVersion: client.authentication.k8s.io/v1"

static void remove_path(void *path)
{
    remove(path);
}

/* Enters a new folder, which is also HOME, with nothing in the environment that leads elsewhere. */
static void start_afresh(void)
{
    char *folder = arena_strdup(scratch, P_tmpdir "/lbdrift-access-XXXXXX");

    assert_non_null(mkdtemp(folder));
    arena_on_free(scratch, remove_path, folder);
    assert_int_equal(chdir(folder), 0);
    setenv("HOME", ".", true);
    setenv("LBDRIFT_SERVICE_ACCOUNT_DIR", "account", true);
    unsetenv("KUBECONFIG");
    unsetenv("KUBERNETES_SERVICE_HOST");
    unsetenv("POD_NAMESPACE");
}

static void make_folder(const char *path)
{
    assert_int_equal(mkdir(path, 0700), 0);
    arena_on_free(scratch, remove_path, arena_strdup(scratch, path));
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    arena_on_free(scratch, remove_path, arena_strdup(scratch, path));
}

static const struct access *found(const char *kubeconfig, const char *context)
{
    struct error err = {0};
    const struct access *access = access_find(scratch, kubeconfig, context, &err);

    if (!access)
        fail_msg("%s", err.text);
    return access;
}

static const char *refusal(const char *kubeconfig, const char *context)
{
    struct error err = {0};
    struct credential credential;
    const struct access *access = access_find(scratch, kubeconfig, context, &err);

    assert_false(access && login_read_files(scratch, access, &credential, &err));
    assert_false(text_has(err.text, "SECRET"));
    return arena_strdup(scratch, err.text);
}

TEST(the_first_file_to_set_something_wins_and_paths_start_at_their_own_file)
{
    start_afresh();
    make_folder("far");
    write_file("empty", "# nothing yet\n");
    write_file("first", "clusters: null\nusers: []\ncurrent-context: ''\n"
                        "contexts: [{name: 7, context: {cluster: k, user: u, namespace: shop}}]");
    write_file("far/second", "current-context: 7\n" USER("tokenFile: token"));
    write_file("third", WITH_CLUSTER("server: 'https://k.example/k8s/c-1/'"));
    setenv("KUBECONFIG", ":absent:empty:first::far/second:third", true);

    const struct access *access = found(NULL, NULL);
    assert_string_equal(access->server, "https://k.example/k8s/c-1");
    assert_string_equal(access->namespace, "shop");
    assert_string_equal(access->token_file, "far/token");
    assert_null(access->token);
    assert_string_equal(found(NULL, "c")->namespace, "default");
}

TEST(the_flag_overrides_the_variable_which_overrides_the_home_file)
{
    start_afresh();
    make_folder(".kube");
    write_file(".kube/config", WITH_CLUSTER("server: home:6443"));
    write_file("variable", WITH_CLUSTER("server: variable"));
    write_file("flag", WITH_CLUSTER("server: flag"));
    setenv("KUBERNETES_SERVICE_HOST", "pod", true);
    setenv("KUBERNETES_SERVICE_PORT", "443", true);

    assert_string_equal(found(NULL, NULL)->server, "https://home:6443");
    setenv("KUBECONFIG", "variable", true);
    assert_string_equal(found(NULL, NULL)->server, "https://variable");
    assert_string_equal(found("flag", NULL)->server, "https://flag");
    assert_mentions(refusal("absent", NULL), "absent");
    assert_string_equal(refusal("flag", "d"), "kubeconfig flag: contexts: none is named \"d\"");
}

TEST(without_a_kubeconfig_only_a_pod_can_log_in)
{
    start_afresh();
    assert_mentions(refusal(NULL, NULL), "found no kubeconfig at ./.kube/config");
    setenv("KUBERNETES_SERVICE_HOST", "fd00::1", true);
    setenv("KUBERNETES_SERVICE_PORT", "443", true);
    assert_mentions(refusal(NULL, NULL), "account/ca.crt");
    assert_mentions(refusal(NULL, "c"), "found no kubeconfig");
}

TEST(a_file_from_windows_reads_the_same)
{
    start_afresh();
    write_file("f", "\xEF\xBB\xBF"
                    "current-context: c\r\ncontexts:\r\n- name: c\r\n  context:\r\n"
                    "    cluster: k\r\n    user: u\r\n" CLUSTER(
                        SERVER) "users:\r\n- name: u\r\n  user:\r\n    token: |\r\n      abc\r\n");
    assert_string_equal(found("f", NULL)->token, "abc");
}

TEST(a_plugin_gets_its_words_its_variables_and_a_request)
{
    start_afresh();
    make_folder("far");
    write_file("far/f", CONTEXT CLUSTER(SERVER ", proxy-url: 'socks5://p:1', extensions: [{name: "
                                               "client.authentication.k8s.io/exec, extension: 5}]")
                            USER("exec: {" V1 ", command: bin/login, args: [-i, 0123, ' '],"
                                 " env: [{name: A, value: b}], provideClusterInfo: true}"));

    const struct access *access = found("far/f", NULL);
    assert_string_equal(access->proxy_url, "socks5h://p:1");
    assert_string_equal(strings_join(scratch, access->plugin.words, "|"),
                        "far/bin/login|-i|0123| ");
    assert_string_equal(pairs_get(access->plugin.environment, "A"), "b");
    assert_string_equal(
        access->plugin.request,
        "{\"kind\":\"ExecCredential\",\"apiVersion\":\"client.authentication.k8s.io/v1\",\"spec\":"
        "{\"interactive\":false,\"cluster\":{\"server\":\"https://k.example\","
        "\"proxy-url\":\"socks5://p:1\",\"config\":5}}}");
}

TEST(each_error_names_the_file_and_the_field_and_shows_no_secret)
{
    static const struct pair faults[] = {
        {"", "f: the file is empty"},
        {"SECRET", "f: expected a map"},
        {"a: b\ntoken: [SECRET", "f:"},
        {"kind: Service", "f: kind: expected Config"},
        {"clusters: {k: SECRET}", "f: clusters: expected a list"},
        {CLUSTER(SERVER), "f: current-context: not set"},
        {"current-context: c\ncontexts: [{name: c, context: {cluster: k, namespace: Shop}}]",
         "f: context \"c\": namespace: expected lower-case"},
        {CONTEXT, "f: clusters: none is named \"k\""},
        {CONTEXT CLUSTER(SERVER), "f: users: none is named \"u\""},
        {CONTEXT "clusters: [{name: k}, {name: k}]", "f: cluster \"k\": name: used twice"},
        {WITH_CLUSTER(""), "f: cluster \"k\": server: not set"},
        {WITH_CLUSTER("server: 'http://k.example'"), "server: plain http is for loopback only"},
        {WITH_CLUSTER("server: 'https://ann:SECRET@k.example'"), "server: the URL must not hold"},
        {WITH_CLUSTER(SERVER ", proxy-url: 'ftp://ann:SECRET@p'"), "proxy-url: expected"},
        {WITH_CLUSTER(SERVER ", insecure-skip-tls-verify: 'false'"), "verify: expected true or"},
        {WITH_CLUSTER(SERVER ", insecure-skip-tls-verify: true, certificate-authority: f"),
         "insecure-skip-tls-verify: a certificate authority is set too"},
        {WITH_CLUSTER(SERVER ", certificate-authority: ca.crt"), "\"k\": certificate-authority: "},
        {WITH_CLUSTER(SERVER ", certificate-authority: f"), "./f: expected a PEM certificate"},
        {WITH_CLUSTER(SERVER ", certificate-authority-data: DATA+OMITTED"),
         "certificate-authority-data: expected PEM in base64"},
        {WITH_USER("token: [SECRET]"), "f: user \"u\": token: expected text"},
        {WITH_USER("tokenFile: absent"), "f: user \"u\": tokenFile: "},
        {WITH_USER("client-certificate: f"), "client-key: not set"},
        {WITH_USER("client-key: f, client-key-data: SECRET"), "client-key-data is set too"},
        {WITH_USER("auth-provider: {name: azure}"), "auth-provider: not supported"},
        {WITH_USER("username: ann, password: SECRET"), "username: passwords are not supported"},
        {WITH_USER("token: SECRET, as-groups: [admins]"), "as-groups: impersonation"},
        {WITH_USER("exec: {" V1 "}"), "exec.command: not set"},
        {WITH_USER("exec: {" V1 "alpha1, command: aws}"), "exec.apiVersion: expected"},
        {WITH_USER("exec: {" V1 ", command: aws, args: SECRET}"), "exec.args: expected a list"},
        {WITH_USER("exec: {" V1 ", command: aws, env: [SECRET]}"), "exec.env: expected a name"},
        {WITH_USER("exec: {" V1 ", command: aws, interactiveMode: Always}"), "interactiveMode"},
    };

    start_afresh();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        write_file("f", faults[i].key);
        assert_mentions(refusal("f", NULL), "kubeconfig f");
        assert_mentions(refusal("f", NULL), faults[i].value);
    }
}

TEST(errors_in_an_unused_user_are_ignored)
{
    start_afresh();
    write_file("f", CONTEXT CLUSTER(SERVER) "users: [{name: old, user: {username: ann}},"
                                            " {name: u, user: {token: abc, as-user-extra: {}}}]");
    assert_string_equal(found("f", NULL)->token, "abc");
}

TEST(a_plugins_output_is_read_and_never_quoted)
{
    static const char *const wrong[] = {
        "SECRET",
        "{\"token\":\"SECRET\"}",
        "{\"status\":{\"clientKeyData\":\"SECRET\"}}",
        "{\"status\":{\"clientCertificateData\":\"SECRET\",\"clientKeyData\":\"SECRET\"}}",
        "{\"status\":{\"token\":\"SECRET\",\"expirationTimestamp\":\"soon\"}}",
    };
    struct credential credential;
    struct error err;

    assert_true(login_read_plugin_output(
        scratch,
        "{\"status\":{\"token\":\"t\",\"expirationTimestamp\":\"1970-01-01T00:01:00Z\"}}\n",
        &credential, &err));
    assert_string_equal(credential.bearer, "t");
    assert_true(credential.expires_at == 60);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(login_read_plugin_output(scratch, wrong[i], &credential, &err));
        assert_false(text_has(err.text, "SECRET"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_first_file_to_set_something_wins_and_paths_start_at_their_own_file),
        UNIT(the_flag_overrides_the_variable_which_overrides_the_home_file),
        UNIT(without_a_kubeconfig_only_a_pod_can_log_in),
        UNIT(a_file_from_windows_reads_the_same),
        UNIT(a_plugin_gets_its_words_its_variables_and_a_request),
        UNIT(each_error_names_the_file_and_the_field_and_shows_no_secret),
        UNIT(errors_in_an_unused_user_are_ignored),
        UNIT(a_plugins_output_is_read_and_never_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
