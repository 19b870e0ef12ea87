#include <string.h>

#include "kube/reply.h"
#include "lbdrift/memory.h"
#include "unit.h"

/* For legibility, ' stands for " in these texts. */
static const char *swap(const char *text, char old, char new)
{
    char *copy = arena_strdup(scratch, text);

    for (char *at = copy; (at = strchr(at, old));)
        *at = new;
    return copy;
}

static const char *print_and_delete(cJSON *json)
{
    const char *text = json ? swap(json_print(scratch, json), '"', '\'') : NULL;

    cJSON_Delete(json);
    return text;
}

static const char *object(const char *text)
{
    struct error err;

    return print_and_delete(reply_object(swap(text, '\'', '"'), strlen(text), &err));
}

static void collect(void *user, const cJSON *item)
{
    strings_add(scratch, user, arena_strdup(scratch, json_string(item, "metadata.name")));
}

/* The items' names and the metadata, or NULL. */
static const char *page(const char *text)
{
    struct strings seen = {0};
    struct error err = {0};
    cJSON *metadata = reply_page(swap(text, '\'', '"'), strlen(text), collect, &seen, &err);

    assert_int_equal(err.kind, metadata ? ERROR_NONE : ERROR_MALFORMED);
    if (!metadata)
        return NULL;
    strings_add(scratch, &seen, print_and_delete(metadata));
    return strings_join(scratch, seen, " ");
}

TEST(field_sets_are_emptied_and_the_rest_is_kept)
{
    assert_string_equal(
        object("{'m':[{'fieldsV1':{'f:a':{'k:{\\'p\\':\\'}]\\\\\\'}':{}},'fieldsV1':{'x':{}}},"
               "'time':'t'},{'fieldsV1':{}}],'z':1}"),
        "{'m':[{'fieldsV1':{},'time':'t'},{'fieldsV1':{}}],'z':1}");
}

TEST(text_that_looks_like_a_field_set_stays_text)
{
    static const char quoted[] = "{'note':'\\'fieldsV1\\':{\\'a\\':1}','fieldsV1':'x\\\\'}";

    assert_string_equal(object(quoted), quoted);
}

TEST(a_page_is_read_in_any_order_and_spacing)
{
    assert_string_equal(page("{'kind':'L','metadata':{'continue':'c'},'items':[{'metadata':"
                             "{'name':'a'}},{'metadata':{'name':'b'}}]}\n"),
                        "a b {'continue':'c'}");
    assert_string_equal(page(" {\r\n 'items' : [ { 'metadata' : { 'name' : 'a' } } ] ,\n"
                             " 'metadata' : { } } "),
                        "a {}");
    assert_string_equal(page("{'metadata':{},'items':null}"), "{}");
    assert_string_equal(page("{'metadata':{},'items':[ ]}"), "{}");
}

TEST(a_reply_of_another_shape_is_never_an_empty_list)
{
    static const char *const others[] = {
        "",
        "<html>Sign in</html>",
        "{}",
        "[]",
        "null",
        "{'kind':'Status','metadata':{}}",
        "{'items':[]}",
        "{'metadata':{},'items':{}}",
        "{'metadata':{},'items':[1]}",
        "{'metadata':{},'items':[{}]}",
        "{'metadata':{},'items':[]} junk",
        "{'metadata':{},'items':[],}",
        "{'metadata':{} 'items':[]}",
    };

    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_null(page(others[i]));
    assert_null(object("[]"));
    assert_null(object("{},{}"));
    assert_null(object("<html>"));
}

TEST(a_page_that_is_cut_anywhere_is_refused)
{
    static const char whole[] = "{'metadata':{'resourceVersion':'7'},'items':[{'metadata':{'name':"
                                "'a','managedFields':[{'fieldsV1':{'f:\\'':{}}}]}}]}";

    assert_non_null(page(whole));
    for (size_t length = 0; length < strlen(whole); length++)
        assert_null(page(arena_strndup(scratch, whole, length)));
}

static struct error classified(const char *operation, long status, enum error_kind kind,
                               const char *body)
{
    struct http_reply reply = {status, swap(body, '\'', '"'), strlen(body), {kind, "by status"}};

    reply_classify(operation, &reply);
    return reply.error;
}

TEST(only_a_denial_by_rbac_asks_for_a_permission)
{
    struct error rbac = classified("watch services", 403, ERROR_DENIED,
                                   "{'kind':'Status','message':'User ann cannot watch\\nthat'}");
    struct error over_quota = classified("create events", 403, ERROR_DENIED,
                                         "{'kind':'Status','message':'exceeded quota'}");
    struct error terminating =
        classified("create events", 403, ERROR_DENIED,
                   "{'kind':'Status','details':{'causes':[{'reason':'NamespaceTerminating'}]}}");

    assert_int_equal(rbac.kind, ERROR_DENIED);
    assert_mentions(rbac.text, "needs the RBAC verb watch on services: User ann");
    assert_false(text_has(rbac.text, "\n"));
    assert_string_equal(over_quota.text, "create events: HTTP 403: exceeded quota");
    assert_int_equal(terminating.kind, ERROR_NOT_FOUND);
    assert_string_equal(terminating.text, "create events: the namespace is being deleted");
}

TEST(a_proxy_cannot_reject_an_event_for_the_api_server)
{
    assert_int_equal(classified("create events", 404, ERROR_NOT_FOUND, "<html>").kind,
                     ERROR_MALFORMED);
    assert_int_equal(classified("create events", 400, ERROR_INVALID, "<html>").kind,
                     ERROR_MALFORMED);
    assert_int_equal(classified("get stores", 404, ERROR_NOT_FOUND, "404 page not found").kind,
                     ERROR_NOT_FOUND);
    assert_int_equal(classified("list services", 429, ERROR_THROTTLED, "Too many").kind,
                     ERROR_THROTTLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(field_sets_are_emptied_and_the_rest_is_kept),
        UNIT(text_that_looks_like_a_field_set_stays_text),
        UNIT(a_page_is_read_in_any_order_and_spacing),
        UNIT(a_reply_of_another_shape_is_never_an_empty_list),
        UNIT(a_page_that_is_cut_anywhere_is_refused),
        UNIT(only_a_denial_by_rbac_asks_for_a_permission),
        UNIT(a_proxy_cannot_reject_an_event_for_the_api_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
