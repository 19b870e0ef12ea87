#include "aws/api/client.h"

#include <stdlib.h>
#include <string.h>

#include "aws/auth/sources.h"
#include "lbdrift/memory.h"

/* The IAM policy in deploy/ grants exactly these actions. */
static const struct operation_spec {
    const char *iam_action;
    enum aws_service service;
    const char *list;   /* the element that holds the members */
    const char *key;    /* the parameter that says what to describe; for EC2, the filter */
    unsigned most_keys; /* of one call */
    bool paged;
} operations[OP_COUNT] = {
    [OP_CLASSIC_BALANCERS] = {"elasticloadbalancing:DescribeLoadBalancers", AWS_ELB,
                              "LoadBalancerDescriptions", "LoadBalancerNames", 20, true},
    [OP_CLASSIC_TAGS] = {"elasticloadbalancing:DescribeTags", AWS_ELB, "TagDescriptions",
                         "LoadBalancerNames", 20},
    [OP_CLASSIC_ATTRIBUTES] = {"elasticloadbalancing:DescribeLoadBalancerAttributes", AWS_ELB,
                               "LoadBalancerAttributes", "LoadBalancerName", 1},
    [OP_CLASSIC_POLICIES] = {"elasticloadbalancing:DescribeLoadBalancerPolicies", AWS_ELB,
                             "PolicyDescriptions", "LoadBalancerName", 1},
    [OP_CLASSIC_HEALTH] = {"elasticloadbalancing:DescribeInstanceHealth", AWS_ELB, "InstanceStates",
                           "LoadBalancerName", 1},
    [OP_BALANCERS] = {"elasticloadbalancing:DescribeLoadBalancers", AWS_ELBV2, "LoadBalancers",
                      "Names", 20, true},
    [OP_TAGS] = {"elasticloadbalancing:DescribeTags", AWS_ELBV2, "TagDescriptions", "ResourceArns",
                 20},
    [OP_ATTRIBUTES] = {"elasticloadbalancing:DescribeLoadBalancerAttributes", AWS_ELBV2,
                       "Attributes", "LoadBalancerArn", 1},
    [OP_LISTENERS] = {"elasticloadbalancing:DescribeListeners", AWS_ELBV2, "Listeners",
                      "LoadBalancerArn", 1, true},
    [OP_LISTENER_ATTRIBUTES] = {"elasticloadbalancing:DescribeListenerAttributes", AWS_ELBV2,
                                "Attributes", "ListenerArn", 1},
    [OP_CERTIFICATES] = {"elasticloadbalancing:DescribeListenerCertificates", AWS_ELBV2,
                         "Certificates", "ListenerArn", 1, true},
    [OP_TARGET_GROUPS] = {"elasticloadbalancing:DescribeTargetGroups", AWS_ELBV2, "TargetGroups",
                          "TargetGroupArns", 20, true},
    [OP_TARGET_GROUP_ATTRIBUTES] = {"elasticloadbalancing:DescribeTargetGroupAttributes", AWS_ELBV2,
                                    "Attributes", "TargetGroupArn", 1},
    [OP_TARGET_HEALTH] = {"elasticloadbalancing:DescribeTargetHealth", AWS_ELBV2,
                          "TargetHealthDescriptions", "TargetGroupArn", 1},
    [OP_IPV4_INTERFACES] = {"ec2:DescribeNetworkInterfaces", AWS_EC2, "networkInterfaceSet",
                            "addresses.private-ip-address", 200, true},
    [OP_IPV6_INTERFACES] = {"ec2:DescribeNetworkInterfaces", AWS_EC2, "networkInterfaceSet",
                            "ipv6-addresses.ipv6-address", 200, true},
    [OP_NODE_INTERFACES] = {"ec2:DescribeNetworkInterfaces", AWS_EC2, "networkInterfaceSet",
                            "attachment.instance-id", 200, true},
    [OP_ROUTE_TABLES] = {"ec2:DescribeRouteTables", AWS_EC2, "routeTableSet", "vpc-id", 200, true},
    [OP_SECURITY_GROUPS] = {"ec2:DescribeSecurityGroups", AWS_EC2, "securityGroupInfo", "group-id",
                            200, true},
    [OP_VPC_SECURITY_GROUPS] = {"ec2:DescribeSecurityGroups", AWS_EC2, "securityGroupInfo",
                                "vpc-id", 200, true},
    [OP_CLUSTER_SECURITY_GROUPS] = {"ec2:DescribeSecurityGroups", AWS_EC2, "securityGroupInfo",
                                    "vpc-id", 100, true},
    [OP_SUBNETS] = {"ec2:DescribeSubnets", AWS_EC2, "subnetSet", "subnet-id", 200, true},
    [OP_INSTANCES] = {"ec2:DescribeInstances", AWS_EC2, "reservationSet", "instance-id", 200, true},
    [OP_TARGET_GROUPS_OF_BALANCER] = {"elasticloadbalancing:DescribeTargetGroups", AWS_ELBV2,
                                      "TargetGroups", "LoadBalancerArn", 1, true},
    [OP_TAGGED_SECURITY_GROUPS] = {"ec2:DescribeSecurityGroups", AWS_EC2, "securityGroupInfo",
                                   "tag-key", 200, true},
};

static const struct query_api {
    const char *version, *signing_name;
    const char *size_parameter, *marker_parameter, *marker_element;
    unsigned largest_page, smallest_page;
} query_apis[] = {
    [AWS_ELB] = {"2012-06-01", "elasticloadbalancing", "PageSize", "Marker", "NextMarker", 400, 1},
    [AWS_ELBV2] = {"2015-12-01", "elasticloadbalancing", "PageSize", "Marker", "NextMarker", 400,
                   1},
    [AWS_EC2] = {"2016-11-15", "ec2", "MaxResults", "NextToken", "nextToken", 1000, 5},
};

const char *aws_iam_action(enum operation operation)
{
    return operations[operation].iam_action;
}

static const char *action_of(const struct operation_spec *spec)
{
    return strchr(spec->iam_action, ':') + 1;
}

static enum error_kind kind_of_code(const char *code, enum error_kind otherwise)
{
    static const struct {
        const char *code;
        enum error_kind kind;
    } codes[] = {
        {"Throttling", ERROR_THROTTLED},
        {"ThrottlingException", ERROR_THROTTLED},
        {"RequestLimitExceeded", ERROR_THROTTLED},
        {"DependencyThrottle", ERROR_THROTTLED},
        {"LoadBalancerNotFound", ERROR_NOT_FOUND},
        {"TargetGroupNotFound", ERROR_NOT_FOUND},
        {"ListenerNotFound", ERROR_NOT_FOUND},
        {"ExpiredToken", ERROR_CREDENTIAL},
        {"ExpiredTokenException", ERROR_CREDENTIAL},
        {"RequestExpired", ERROR_CREDENTIAL},
        {"InvalidClientTokenId", ERROR_CREDENTIAL},
        {"UnrecognizedClientException", ERROR_CREDENTIAL},
        {"AuthFailure", ERROR_CREDENTIAL},
        {"SignatureDoesNotMatch", ERROR_CREDENTIAL},
        {"AccessDenied", ERROR_DENIED},
        {"AccessDeniedException", ERROR_DENIED},
        {"UnauthorizedOperation", ERROR_DENIED},
    };

    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (text_is(code, codes[i].code))
            return codes[i].kind;
    /* Only AWS's own code proves an absence or a denial: a proxy answers 403 and 404 too. */
    return otherwise == ERROR_NOT_FOUND || otherwise == ERROR_DENIED ? ERROR_INVALID : otherwise;
}

/* AWS's own messages about a signature or a token repeat the request, including the session token,
 * so they are never shown. */
static const char *advice_on_credential(const char *code, const char *message)
{
    if (text_has(message, "Signature expired") || text_has(message, "not yet current"))
        return "this machine's clock is more than 5 minutes off";
    if (text_is(code, "SignatureDoesNotMatch"))
        return "AWS refused the signature; check the secret key and the region";
    return "AWS refused the credentials; they are wrong, expired or of another partition";
}

/* AWS's message names the identity, which is often not the one that the user expects. */
static const char *advice_on_denial(struct arena *arena, const char *message)
{
    const char *advice = "the IAM policy must allow this action";
    const char *identity = message ? strstr(message, "arn:") : NULL;

    if (!identity)
        return advice;
    identity = arena_strndup(arena, identity, strcspn(identity, " "));
    /* A Pod without a role falls back to its node's, whose session is named after the instance. */
    bool of_node = getenv("KUBERNETES_SERVICE_HOST") && text_starts(strrchr(identity, '/'), "/i-");
    return arena_printf(arena, "%s to %s%s", advice, text_printable(arena, identity, 200),
                        of_node ? ", the node's role; " AWS_RESTART_ADVICE : "");
}

void aws_classify(const char *operation, struct http_reply *reply)
{
    struct arena *arena = arena_new();
    struct error unused;
    const struct xml *root = xml_parse(arena, reply->body, reply->length, NULL, NULL, &unused);
    const struct xml *error = xml_at(root, xml_at(root, "Errors") ? "Errors/Error" : "Error");
    const char *code = xml_text(error, "Code"), *message = xml_text(error, "Message");
    enum error_kind kind = kind_of_code(code, reply->error.kind);

    reply->error.kind = kind;
    if (kind == ERROR_DENIED)
        message = advice_on_denial(arena, message);
    else if (kind == ERROR_CREDENTIAL)
        message = advice_on_credential(code, message);
    else if (text_has(code, "Signature") || !message)
        message = "no reason given";
    if (code)
        error_set(&reply->error, kind, "%s: HTTP %ld %s: %s", operation, reply->status,
                  text_printable(arena, code, 60),
                  kind == ERROR_DENIED ? message : text_printable(arena, message, 240));
    arena_free(arena);
}

struct members {
    const struct call *call;
    bool malformed;
};

static void take_member(void *user, const struct xml *member)
{
    struct members *members = user;

    if (!members->call->take(members->call->user, member))
        members->malformed = true;
}

bool aws_parse_reply(struct arena *arena, const struct call *call, const char *body, size_t length,
                     const char **marker, struct error *err)
{
    const struct operation_spec *spec = &operations[call->operation];
    const char *action = action_of(spec);
    const char *result = spec->service == AWS_EC2 ? "" : arena_printf(arena, "%sResult/", action);
    struct members members = {.call = call};
    struct xml_list list = {arena_printf(arena, "%s%s", result, spec->list), take_member, &members};
    const struct xml *root =
        xml_parse(arena, body, length, arena_printf(arena, "%sResponse", action), &list, err);

    if (!root)
        return false;
    if (!xml_at(root, list.path))
        return error_set(err, ERROR_MALFORMED, "the reply has no %s", spec->list);
    if (members.malformed)
        return error_set(err, ERROR_MALFORMED, "an item of %s has another shape", spec->list);
    *marker = xml_text(xml_at(root, result), query_apis[spec->service].marker_element);
    if (text_empty(*marker))
        *marker = NULL;
    return true;
}

/* The part of a call whose keys fit in one request, and the pages of its reply. */
struct paged_request {
    struct call_group *calls;
    struct call call;
    unsigned pages;
    unsigned page_size; /* of the last request; 0 if it could give none */
};

static void add_keys(struct arena *arena, struct buffer *form, const struct call *call)
{
    const struct operation_spec *spec = &operations[call->operation];

    /* A filter skips an id that does not exist, whereas a list of ids would fail the call. */
    if (spec->service == AWS_EC2)
        buffer_printf(form, "&Filter.1.Name=%s", spec->key);
    if (call->operation == OP_CLUSTER_SECURITY_GROUPS)
        buffer_add(form, "&Filter.2.Name=tag-key&Filter.2.Value.1=kubernetes.io%2Fcluster%2F%2A"
                         "&Filter.2.Value.2=KubernetesCluster");
    for (unsigned i = 0; i < call->keys.count; i++) {
        const char *key = text_url_encode(arena, call->keys.items[i]);

        if (spec->service == AWS_EC2)
            buffer_printf(form, "&Filter.1.Value.%u=%s", i + 1, key);
        else if (spec->most_keys == 1)
            buffer_printf(form, "&%s=%s", spec->key, key);
        else
            buffer_printf(form, "&%s.member.%u=%s", spec->key, i + 1, key);
    }
}

static http_done_fn on_reply;

static void request_page(struct paged_request *paged, const char *marker)
{
    const struct api *api = paged->calls->api;
    const struct operation_spec *spec = &operations[paged->call.operation];
    const struct query_api *query_api = &query_apis[spec->service];
    bool named = paged->call.keys.count && spec->most_keys > 1 && spec->service != AWS_EC2;
    struct arena *arena = arena_new();
    struct buffer form = {0};

    buffer_printf(&form, "Action=%s&Version=%s", action_of(spec), query_api->version);
    add_keys(arena, &form, &paged->call);
    if (spec->paged && !named) {
        unsigned lowered = api->page_sizes[paged->call.operation];

        paged->page_size = lowered ? lowered : query_api->largest_page;
        buffer_printf(&form, "&%s=%u", query_api->size_parameter, paged->page_size);
    }
    paged->call.marker = arena_strdup(paged->calls->job.arena, marker);
    if (marker)
        buffer_printf(&form, "&%s=%s", query_api->marker_parameter, text_url_encode(arena, marker));

    struct http_request request = {
        .method = "POST",
        .url = api->endpoints[spec->service],
        .operation = spec->iam_action,
        .body = buffer_finish(&form, arena),
        .content_type = "application/x-www-form-urlencoded; charset=utf-8",
        .sigv4 = arena_printf(arena, "aws:amz:%s:%s", api->region, query_api->signing_name),
        .optional = paged->call.optional,
        .attempts = paged->call.optional ? 2 : 0,
    };

    paged->pages++;
    paged->calls->pending++;
    http_send(api->client, paged->calls->job.group, &request, on_reply, paged);
    arena_free(arena);
}

static void start_request(struct call_group *calls, const struct call *call, unsigned first,
                          unsigned count)
{
    struct paged_request *paged = ARENA_NEW(calls->job.arena, struct paged_request);

    paged->calls = calls;
    paged->call = *call;
    if (count)
        paged->call.keys = (struct strings){call->keys.items + first, count, count};
    request_page(paged, call->marker);
}

static bool take_page(struct paged_request *paged, const struct http_reply *reply,
                      struct error *err)
{
    struct arena *arena = arena_new();
    const char *marker = NULL;
    bool good = aws_parse_reply(arena, &paged->call, reply->body, reply->length, &marker, err);

    if (good && marker && paged->pages >= AWS_MOST_PAGES)
        good = error_set(err, ERROR_TOO_LARGE, "the list has over %d pages", AWS_MOST_PAGES);
    if (good && paged->call.page_taken)
        paged->call.page_taken(paged->call.user, marker);
    if (good && marker)
        request_page(paged, marker);
    arena_free(arena);
    return good || error_wrap(err, "%s", aws_iam_action(paged->call.operation));
}

/* The size is remembered, or each later call would first download too much again. */
static bool lower_page_size(const struct paged_request *paged)
{
    enum operation operation = paged->call.operation;
    unsigned least = query_apis[operations[operation].service].smallest_page;
    unsigned quarter = paged->page_size / 4;

    if (paged->page_size <= least)
        return false;
    paged->calls->api->page_sizes[operation] = quarter > least ? quarter : least;
    return true;
}

static void on_reply(void *user, const struct http_reply *reply)
{
    struct paged_request *paged = user;
    struct call_group *calls = paged->calls;
    const struct call *call = &paged->call;
    unsigned count = call->keys.count;
    struct error err = reply->error;

    if (err.kind == ERROR_NOT_FOUND && count > 1) {
        /* One absent key fails the whole request, so split the keys to find it. */
        start_request(calls, call, 0, count / 2);
        start_request(calls, call, count / 2, count - count / 2);
    } else if (err.kind == ERROR_TOO_LARGE && lower_page_size(paged)) {
        request_page(paged, call->marker);
    } else if (err.kind != ERROR_NONE || !take_page(paged, reply, &err)) {
        call->fail(call->user, call->keys, &err);
    }
    if (--calls->pending == 0)
        calls->next(calls->user);
}

void aws_send(struct call_group *calls, const struct call *call)
{
    unsigned most = operations[call->operation].most_keys, first = 0;

    do {
        unsigned left = call->keys.count - first;

        start_request(calls, call, first, left < most ? left : most);
        first += most;
    } while (first < call->keys.count);
}

void aws_when_done(struct call_group *calls, loop_fn *next)
{
    calls->next = next;
    if (!calls->pending)
        http_group_defer(calls->job.group, next, calls->user);
}
