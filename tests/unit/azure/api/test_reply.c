#include "azure/fixture.h"

#include <string.h>

#include "azure/api/reply.h"

#define LIST_WITH(properties) "{'value':[{'id':'" BALANCER_ID "','properties':{" properties "}}]}"

static const char *next_link;

/* NULL if the reply is refused. */
static struct resource_set *parsed(const char *quoted, size_t length)
{
    char *body = arena_strndup(scratch, quoted, length);
    for (char *at = body; (at = strchr(at, '\''));)
        *at = '"';
    struct resource_set *resources = resource_set_new(scratch, NULL);
    struct error err = {0};
    if (azure_reply_parse(resources, (struct resource_id){ARM_BALANCER, "sub", "nodes"}, body,
                          length, &next_link, &err))
        return resources;
    assert_int_equal(err.kind, ERROR_MALFORMED);
    return NULL;
}

TEST(a_list_ends_at_a_link_that_is_absent_null_or_empty)
{
    static const char *const last[] = {"{'value':[]}", " { 'nextLink' : null , 'value' : [ ] }\r\n",
                                       "{'value':[],'nextLink':''}"};
    for (size_t i = 0; i < sizeof last / sizeof *last; i++) {
        assert_non_null(parsed(last[i], strlen(last[i])));
        assert_null(next_link);
    }
    const char *more = "{'value':[],'nextLink':'https:\\/\\/a\\u0026b'}";
    assert_non_null(parsed(more, strlen(more)));
    assert_string_equal(next_link, "https://a&b");
}

TEST(a_malformed_reply_is_not_taken_for_an_empty_list)
{
    static const char *const bodies[] = {
        "",
        "<html>Sign in</html>",
        "[]",
        "{}",
        "{'value':null}",
        "{'value':{}}",
        "{'value':[],}",
        "{'value':[]} {}",
        "{'value':[],'nextLink':7}",
        "{'value':[1]}",
        "{'value':[{}]}",
        "{'value':[{'id':'" BALANCER_ID "'}]}",
        "{'value':[{'id':'" PUBLIC_IP_ID "','properties':{'provisioningState':'Succeeded'}}]}",
        LIST_WITH(""),
        LIST_WITH("'frontendIPConfigurations':{}"),
        LIST_WITH("'frontendIPConfigurations':[{'name':'" NAME_PREFIX "'}]"),
        LIST_WITH("'frontendIPConfigurations':[{'name':'" NAME_PREFIX "','properties':{}}]"),
        LIST_WITH("'frontendIPConfigurations':[],'loadBalancingRules':[{'name':'" NAME_PREFIX
                  "','properties':{}}]"),
    };
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
        if (parsed(bodies[i], strlen(bodies[i])))
            fail_msg("took %s", bodies[i]);
}

TEST(a_reply_that_is_cut_anywhere_is_refused)
{
    const char *body = LIST_WITH("'etag':'W/\\'}]\\\\','frontendIPConfigurations':[{'name':'x',"
                                 "'properties':{'privateIPAddress':'10.0.0.7'}}]");
    for (size_t length = 0; length < strlen(body); length++)
        assert_null(parsed(body, length));
    assert_non_null(
        resource_set_get(parsed(body, strlen(body)), INDEX_FRONTEND_BY_ADDRESS, "10.0.0.7"));
}

TEST(a_resource_that_comes_twice_counts_once)
{
    const char *body = "{'value':[{'id':'" BALANCER_ID "','properties':{'provisioningState':'x'}},"
                       "{'id':'" IN_GROUP("NODES") "loadBalancers/Kubernetes',"
                                                   "'properties':{'provisioningState':'x'}}]}";
    const struct resource_set *resources = parsed(body, strlen(body));
    assert_int_equal(resources ? resources->balancers.count : 0, 1);
}

TEST(a_name_cannot_escape_its_url_segment)
{
    static const char *const names[] = {"", ".", "..", "a/b", "a?b", "a#b", "a%2Fb", "a\nb"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_false(arm_name_is_valid(names[i]));
    assert_string_equal(
        resource_id_url_path(scratch, (struct resource_id){ARM_PLS, "sub", "größe(1)"}),
        IN_GROUP("gr%C3%B6%C3%9Fe%281%29") "privateLinkServices");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_list_ends_at_a_link_that_is_absent_null_or_empty),
        UNIT(a_malformed_reply_is_not_taken_for_an_empty_list),
        UNIT(a_reply_that_is_cut_anywhere_is_refused),
        UNIT(a_resource_that_comes_twice_counts_once),
        UNIT(a_name_cannot_escape_its_url_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
