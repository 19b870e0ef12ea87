#include <string.h>

#include "aws/api/client.h"
#include "aws/api/reply.h"
#include "environment.h"
#include "unit.h"

static struct error err;

static const struct xml *parse(const char *text)
{
    return xml_parse(scratch, text, strlen(text), NULL, NULL, &err);
}

static bool take_name(void *user, const struct xml *member)
{
    struct balancer *balancer;
    bool good = aws_parse_balancer(scratch, member, false, &balancer);

    if (balancer)
        strings_add(scratch, user, balancer->name);
    return good;
}

/* The names and the marker, or NULL. */
static const char *read_page(const char *body)
{
    struct strings names = {0};
    struct call call = {OP_BALANCERS, .take = take_name, .user = &names};
    const char *marker = NULL;

    if (!aws_parse_reply(scratch, &call, body, strlen(body), &marker, &err))
        return NULL;
    if (marker)
        strings_add(scratch, &names, marker);
    return strings_join(scratch, names, " ");
}

#define PAGE(inner)                                                                                \
    "<DescribeLoadBalancersResponse><DescribeLoadBalancersResult>" inner                           \
    "</DescribeLoadBalancersResult></DescribeLoadBalancersResponse>"
#define NLB                                                                                        \
    "<member><Type>network</Type><LoadBalancerName>one</LoadBalancerName><DNSName>d</"             \
    "DNSName><LoadBalancerArn>a</LoadBalancerArn></member>"

TEST(xml_text_is_joined_and_paths_match_whole_names)
{
    const struct xml *root =
        parse("<?xml version='1.0'?><a>\n <bb>1</bb> <b><c>x&amp;y\nz</c></b><e/></a>");

    assert_string_equal(xml_text(root, "b/c"), "x&y\nz");
    assert_string_equal(xml_text(root, "e"), "");
    assert_null(xml_text(root, "b/d"));
    assert_null(xml_text(NULL, "b"));
}

TEST(a_doctype_and_deep_nesting_are_refused)
{
    struct buffer deep = {0};

    assert_null(parse("<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>"));
    assert_int_equal(err.kind, ERROR_MALFORMED);
    for (int i = 0; i <= XML_MOST_DEPTH; i++)
        buffer_add(&deep, "<a>");
    assert_null(parse(buffer_finish(&deep, scratch)));
    assert_int_equal(err.kind, ERROR_TOO_LARGE);
}

TEST(a_page_gives_its_network_load_balancers_and_its_marker)
{
    assert_string_equal(read_page(PAGE("<LoadBalancers/>")), "");
    assert_string_equal(read_page(PAGE("<NextMarker>m+=</NextMarker><LoadBalancers>" NLB
                                       "<member><Type>gateway</Type></member></LoadBalancers>")),
                        "one m+=");
}

TEST(a_malformed_reply_is_not_taken_for_an_empty_list)
{
    static const char *const bodies[] = {
        "",
        "<html><body>Sign in</body></html>",
        "{\"LoadBalancers\": []}",
        PAGE(""),
        PAGE("<LoadBalancers><member/></LoadBalancers>"),
        "<DescribeLoadBalancersResponse><DescribeLoadBalancersResult><LoadBalancers>" NLB
        "<member>",
        NULL};

    for (const char *const *body = bodies; *body; body++) {
        assert_null(read_page(*body));
        assert_int_equal(err.kind, ERROR_MALFORMED);
    }
}

static struct error classify(long status, enum error_kind by_status, const char *body)
{
    struct http_reply reply = {status, body, strlen(body), {by_status, "op: failed"}};

    aws_classify("op", &reply);
    return reply.error;
}

#define ELB_ERROR(code, message)                                                                   \
    "<ErrorResponse><Error><Code>" code "</Code><Message>" message                                 \
    "</Message></Error></ErrorResponse>"

TEST(errors_are_classified_by_code_and_not_by_status)
{
    assert_int_equal(classify(400, ERROR_INVALID, ELB_ERROR("Throttling", "")).kind,
                     ERROR_THROTTLED);
    assert_int_equal(classify(400, ERROR_INVALID, ELB_ERROR("LoadBalancerNotFound", "")).kind,
                     ERROR_NOT_FOUND);
    assert_int_equal(classify(403, ERROR_DENIED, ELB_ERROR("ExpiredToken", "")).kind,
                     ERROR_CREDENTIAL);
    assert_int_equal(
        classify(403, ERROR_DENIED,
                 "<Response><Errors><Error><Code>UnauthorizedOperation</Code></Error></"
                 "Errors></Response>")
            .kind,
        ERROR_DENIED);
    assert_int_equal(classify(404, ERROR_NOT_FOUND, "<html/>").kind, ERROR_INVALID);
    assert_int_equal(classify(403, ERROR_DENIED, "blocked by the proxy").kind, ERROR_INVALID);
    assert_int_equal(classify(503, ERROR_UNAVAILABLE, "").kind, ERROR_UNAVAILABLE);
}

TEST(a_message_that_repeats_the_request_is_not_shown)
{
    err = classify(403, ERROR_DENIED,
                   ELB_ERROR("SignatureDoesNotMatch", "x-amz-security-token:SECRET"));
    assert_false(text_has(err.text, "SECRET"));
    err =
        classify(403, ERROR_DENIED, ELB_ERROR("SignatureDoesNotMatch", "Signature expired: then"));
    assert_mentions(err.text, "clock");
}

TEST(a_denial_names_the_identity)
{
    err = classify(403, ERROR_DENIED,
                   ELB_ERROR("AccessDenied", "User: arn:aws:sts::1:role/node is not authorized"));
    assert_true(text_ends(err.text, "must allow this action to arn:aws:sts::1:role/node"));
}

static bool advises_restart(const char *environment, const char *session)
{
    environment_become(environment);
    err = classify(403, ERROR_DENIED,
                   arena_printf(scratch,
                                ELB_ERROR("AccessDenied",
                                          "User: "
                                          "arn:aws:sts::123456789012:assumed-role/"
                                          "eksctl-production-nodegroup-standard-NodeInstanceRole-"
                                          "1A2B3C4D5E6F7/%s is not authorized"),
                                session));
    return text_ends(err.text, "kubectl rollout restart");
}

TEST(a_pod_that_is_denied_as_its_node_is_told_to_restart)
{
    assert_true(advises_restart("KUBERNETES_SERVICE_HOST=a", "i-0123456789abcdef0"));
    assert_false(advises_restart("KUBERNETES_SERVICE_HOST=a", "eks-production-lbdrift"));
    assert_false(advises_restart("", "i-0123456789abcdef0"));
}

TEST(rules_keep_tcp_and_udp_of_every_source_and_skip_icmp)
{
    struct security_group group;

    assert_true(aws_parse_security_group(
        scratch,
        parse("<item><groupId>sg-1</groupId><ipPermissions>"
              "<item><ipProtocol>-1</ipProtocol><groups><item><groupId>sg-2</groupId></item></"
              "groups></item>"
              "<item><ipProtocol>icmp</ipProtocol><fromPort>-1</"
              "fromPort><ipRanges><item><cidrIp>0.0.0.0/0</cidrIp></item></ipRanges></item>"
              "<item><ipProtocol>17</ipProtocol><fromPort>53</fromPort><toPort>54</"
              "toPort><prefixListIds><item><prefixListId>pl-1</prefixListId></item></"
              "prefixListIds></item>"
              "</ipPermissions></item>"),
        &group));
    assert_int_equal(group.rules.count, 2);
    assert_true(group.rules.items[0].tcp && group.rules.items[0].udp);
    assert_int_equal(group.rules.items[0].last_port, 65535);
    assert_false(group.rules.items[1].tcp);
    assert_string_equal(group.rules.items[1].source, "pl-1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(xml_text_is_joined_and_paths_match_whole_names),
        UNIT(a_doctype_and_deep_nesting_are_refused),
        UNIT(a_page_gives_its_network_load_balancers_and_its_marker),
        UNIT(a_malformed_reply_is_not_taken_for_an_empty_list),
        UNIT(errors_are_classified_by_code_and_not_by_status),
        UNIT(a_message_that_repeats_the_request_is_not_shown),
        UNIT(a_denial_names_the_identity),
        UNIT(a_pod_that_is_denied_as_its_node_is_told_to_restart),
        UNIT(rules_keep_tcp_and_udp_of_every_source_and_skip_icmp),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
