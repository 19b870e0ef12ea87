#include "aws/fixture.h"

#include <string.h>

#include "aws/expected/expected.h"
#include "aws/expected/needs.h"
#include "aws/observed/coverage.h"
#include "aws/observed/observed.h"
#include "drift/assess.h"

void fixture_set(struct pairs *pairs, const char *key, const char *value)
{
    for (unsigned i = 0; i < pairs->count; i++)
        if (text_is(pairs->items[i].key, key)) {
            pairs->items[i].value = value;
            return;
        }
    pairs_add(scratch, pairs, key, value);
}

void fixture_annotate(struct fixture *fixture, const char *key, const char *value)
{
    fixture_set(&fixture->service.annotations,
                strchr(key, '/') ? key : arena_printf(scratch, KEY("%s"), key), value);
}

struct service_port *fixture_add_port(struct fixture *fixture, int port, const char *protocol)
{
    struct service_port *added = LIST_PUSH(scratch, &fixture->service.ports);

    *added = (struct service_port){
        .protocol = protocol, .port = port, .node_port = 30000 + port, .target_port = 8000 + port};
    return added;
}

struct security_group *fixture_attach(struct fixture *fixture, const char *id)
{
    struct security_group *group = ARENA_NEW(scratch, struct security_group);

    group->id = group->name = id;
    strings_add(scratch, &fixture->balancer.groups, id);
    *LIST_PUSH(scratch, &fixture->details.groups) = group;
    return group;
}

struct rule *fixture_allow(struct security_group *group, int first, int last, const char *source)
{
    struct rule *rule = LIST_PUSH(scratch, &group->rules);

    *rule = (struct rule){.tcp = true, .first_port = first, .last_port = last, .source = source};
    return rule;
}

void fixture_terminate_tls(struct fixture *fixture)
{
    fixture->listener->protocol = fixture->balancer.classic ? "SSL" : "TLS";
    fixture->listener->certificate = CERTIFICATE;
}

static struct fixture *fixture_new(const char *name, const char *dns_name, const char *finalizer)
{
    struct fixture *fixture = ARENA_NEW(scratch, struct fixture);

    fixture->service = (struct service){
        .namespace = "shop", .name = "web", .uid = UID, .type = SERVICE_LOAD_BALANCER};
    fixture->settings.region = "us-east-1";
    fixture->balancer = (struct balancer){.name = name, .dns_name = dns_name, .vpc = "vpc-1"};
    fixture->details.service_key = "shop/web";
    fixture->details.match.in_use = &fixture->balancer;
    fixture->details.match.in_status = true;
    *LIST_PUSH(scratch, &fixture->details.match.all) = &fixture->balancer;
    fixture_add_port(fixture, 443, "TCP")->name = "https";
    strings_add(scratch, &fixture->service.addresses, dns_name);
    strings_add(scratch, &fixture->service.finalizers, finalizer);
    strings_add(scratch, &fixture->balancer.subnets, "subnet-a");
    pairs_add(scratch, &fixture->details.subnet_names, "subnet-a", "public a");
    return fixture;
}

struct fixture *fixture_classic(void)
{
    struct fixture *fixture = fixture_new(UID_NAME, UID_NAME "-1.us-east-1.elb.amazonaws.com",
                                          "service.kubernetes.io/load-balancer-cleanup");
    struct classic *classic = fixture->balancer.classic = ARENA_NEW(scratch, struct classic);

    classic->probe = (struct probe){"TCP", "30443", NULL, NULL, "10", "5", "2", "6"};
    fixture->listener = LIST_PUSH(scratch, &classic->listeners);
    *fixture->listener = (struct listener){443, "TCP", NULL, "TCP", "30443"};
    fixture->group = fixture_attach(fixture, "sg-own");
    fixture->group->name = "k8s-elb-" UID_NAME;
    fixture_allow(fixture->group, 443, 443, EVERY_IPV4);
    fixture_set(&fixture->details.attributes, "CrossZoneLoadBalancing.Enabled", "false");
    fixture_set(&fixture->details.attributes, "AccessLog.Enabled", "false");
    fixture_set(&fixture->details.attributes, "ConnectionDraining.Enabled", "false");
    fixture_set(&fixture->details.attributes, "ConnectionDraining.Timeout", "300");
    fixture_set(&fixture->details.attributes, "ConnectionSettings.IdleTimeout", "60");
    return fixture;
}

static void make_network(struct fixture *fixture, const char *probe_interval)
{
    fixture->balancer.arn = "arn:nlb";
    fixture->targets = ARENA_NEW(scratch, struct target_group);
    *fixture->targets = (struct target_group){
        "TCP",
        "30443",
        "instance",
        {"TCP", "traffic-port", NULL, NULL, probe_interval, "10", "3", "3"},
    };
    fixture->listener = LIST_PUSH(scratch, &fixture->details.listeners);
    *fixture->listener = (struct listener){443, "TCP", .arn = "arn:listener"};
    *LIST_PUSH(scratch, &fixture->listener->forwards) =
        (struct forward){"arn:targets", NULL, fixture->targets};
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_PROXY, "false");
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "true");
    fixture_set(&fixture->details.attributes, "load_balancing.cross_zone.enabled", "false");
    fixture_set(&fixture->details.attributes, "access_logs.s3.enabled", "false");
}

struct fixture *fixture_nlb(void)
{
    struct fixture *fixture = fixture_new(UID_NAME, UID_NAME "-f.elb.us-east-1.amazonaws.com",
                                          "service.kubernetes.io/load-balancer-cleanup");
    struct security_groups *nodes = ARENA_NEW(scratch, struct security_groups);

    make_network(fixture, "30");
    fixture_annotate(fixture, "type", "nlb");
    fixture->group = ARENA_NEW(scratch, struct security_group);
    fixture->group->id = "sg-nodes";
    fixture_allow(fixture->group, 30443, 30443, EVERY_IPV4)->description =
        "kubernetes.io/rule/nlb/client=" UID_NAME;
    *LIST_PUSH(scratch, nodes) = fixture->group;
    fixture->details.node_groups = nodes;
    return fixture;
}

static struct fixture *fixture_with_class(const char *class_name, const char *finalizer)
{
    struct fixture *fixture =
        fixture_new("k8s-shop-web-1", "k8s-shop-web-1-f.elb.us-east-1.amazonaws.com", finalizer);

    make_network(fixture, "10");
    fixture->service.load_balancer_class = class_name;
    fixture->targets->resource_tag = "shop/web:443";
    fixture->group = fixture_attach(fixture, "sg-managed");
    fixture->group->resource_tag = "ManagedLBSecurityGroup";
    fixture->group->owner_tags.service = "shop/web";
    fixture_allow(fixture->group, 443, 443, EVERY_IPV4);
    return fixture;
}

struct fixture *fixture_lbc(void)
{
    return fixture_with_class("service.k8s.aws/nlb", "service.k8s.aws/resources");
}

struct fixture *fixture_auto_mode(void)
{
    struct fixture *fixture =
        fixture_with_class("eks.amazonaws.com/nlb", "service.eks.amazonaws.com/resources");

    fixture->targets->target_type = "ip";
    return fixture;
}

const char *fixture_checks(struct fixture *fixture)
{
    struct claim claim = aws_claim(&fixture->service);
    struct comparison comparison = {annotations_parse(scratch, &aws_catalogue, claim.controller,
                                                      &fixture->service,
                                                      (struct lost_annotations){0})};
    struct details details = fixture->details;
    struct strings ids = {0};

    aws_plan_details(scratch, comparison.annotations, &details);
    aws_observe(scratch, &details, &comparison.have);
    aws_expect(scratch, &fixture->settings, comparison.annotations, &details, &comparison.want);
    aws_cover(scratch, &details, &comparison.want, &comparison.have);
    assert_null(comparison.have.failure);

    comparison.backends = &(struct backends){0};
    struct assessment assessment =
        assess(scratch, &(struct evidence){claim, &comparison, &(struct declared){0},
                                           &(struct controller_events){0}});

    assert_int_not_equal(assessment.state, STATE_UNKNOWN);
    fixture->want = comparison.want;
    fixture->findings = assessment.findings;
    for (unsigned i = 0; i < fixture->findings.count; i++)
        strings_add(scratch, &ids, check_id(fixture->findings.items[i].check));
    strings_sort(&ids);
    return strings_join(scratch, ids, " ");
}

static struct finding finding_of(const struct fixture *fixture, enum check check)
{
    for (unsigned i = 0; i < fixture->findings.count; i++)
        if (fixture->findings.items[i].check == check)
            return fixture->findings.items[i];
    fail_msg("no finding %s", check_id(check));
    return (struct finding){0};
}

const char *fixture_advice(const struct fixture *fixture, enum check check)
{
    struct finding finding = finding_of(fixture, check);

    return arena_printf(scratch, "%s. %s", finding.cause, fix_of_finding(finding));
}

const char *fixture_commands(const struct fixture *fixture, enum check check)
{
    struct advice advice = finding_of(fixture, check).advice;
    struct strings commands = {0};

    for (unsigned i = 0; i < advice.count; i++)
        if (advice.items[i].command)
            strings_add(scratch, &commands, advice.items[i].command);
    return strings_join(scratch, commands, "\n");
}

enum severity fixture_severity(const struct fixture *fixture, enum check check)
{
    return finding_of(fixture, check).severity;
}
