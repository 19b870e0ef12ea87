#include "azure/fixture.h"

#include <string.h>

#include "azure/api/reply.h"

#define LIST_WITH(properties) "{'value':[{'id':'" BALANCER_ID "','properties':{" properties "}}]}"

static const char *next_link;

/* NULL if the reply is refused. */
static struct view *taken(const char *quoted, size_t length)
{
    char *body = arena_strndup(scratch, quoted, length);
    for (char *at = body; (at = strchr(at, '\''));)
        *at = '"';
    struct view *view = view_new(scratch, NULL);
    struct error err = {0};
    if (azure_reply_take(view, (struct target){ARM_BALANCER, "sub", "nodes"}, body, length,
                         &next_link, &err))
        return view;
    assert_int_equal(err.kind, ERROR_MALFORMED);
    return NULL;
}

TEST(a_list_ends_at_a_link_that_is_absent_null_or_empty)
{
    static const char *const last[] = {"{'value':[]}", " { 'nextLink' : null , 'value' : [ ] }\r\n",
                                       "{'value':[],'nextLink':''}"};
    for (size_t i = 0; i < sizeof last / sizeof *last; i++) {
        assert_non_null(taken(last[i], strlen(last[i])));
        assert_null(next_link);
    }
    const char *more = "{'value':[],'nextLink':'https:\\/\\/a\\u0026b'}";
    assert_non_null(taken(more, strlen(more)));
    assert_string_equal(next_link, "https://a&b");
}

TEST(a_reply_of_another_shape_is_no_empty_list)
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
        LIST_WITH("'frontendIPConfigurations':[{'name':'" BASE "'}]"),
        LIST_WITH("'frontendIPConfigurations':[{'name':'" BASE "','properties':{}}]"),
        LIST_WITH("'frontendIPConfigurations':[],'loadBalancingRules':[{'name':'" BASE
                  "','properties':{}}]"),
    };
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
        if (taken(bodies[i], strlen(bodies[i])))
            fail_msg("took %s", bodies[i]);
}

TEST(a_reply_that_is_cut_anywhere_is_refused)
{
    const char *body = LIST_WITH("'etag':'W/\\'}]\\\\','frontendIPConfigurations':[{'name':'x',"
                                 "'properties':{'privateIPAddress':'10.0.0.7'}}]");
    for (size_t length = 0; length < strlen(body); length++)
        assert_null(taken(body, length));
    assert_non_null(view_get(taken(body, strlen(body)), INDEX_FRONTEND_BY_ADDRESS, "10.0.0.7"));
}

TEST(a_resource_that_comes_twice_counts_once)
{
    const char *body = "{'value':[{'id':'" BALANCER_ID "','properties':{'provisioningState':'x'}},"
                       "{'id':'" IN_GROUP("NODES") "loadBalancers/Kubernetes',"
                                                   "'properties':{'provisioningState':'x'}}]}";
    const struct view *view = taken(body, strlen(body));
    assert_int_equal(view ? view->balancers.count : 0, 1);
}

TEST(no_name_can_leave_its_place_in_a_url)
{
    static const char *const names[] = {"", ".", "..", "a/b", "a?b", "a#b", "a%2Fb", "a\nb"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_false(arm_name_possible(names[i]));
    assert_string_equal(target_url_path(scratch, (struct target){ARM_LINK, "sub", "größe(1)"}),
                        IN_GROUP("gr%C3%B6%C3%9Fe%281%29") "privateLinkServices");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_list_ends_at_a_link_that_is_absent_null_or_empty),
        UNIT(a_reply_of_another_shape_is_no_empty_list),
        UNIT(a_reply_that_is_cut_anywhere_is_refused),
        UNIT(a_resource_that_comes_twice_counts_once),
        UNIT(no_name_can_leave_its_place_in_a_url),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
