#include "world.h"

#include <string.h>

#include "aws/details.h"
#include "aws/expected.h"
#include "drift/assess.h"

void world_set(struct pairs *pairs, const char *key, const char *value)
{
    for (unsigned i = 0; i < pairs->count; i++)
        if (text_is(pairs->items[i].key, key)) {
            pairs->items[i].value = value;
            return;
        }
    pairs_add(scratch, pairs, key, value);
}

void world_annotate(struct world *world, const char *key, const char *value)
{
    world_set(&world->service.annotations,
              strchr(key, '/') ? key : arena_printf(scratch, KEY("%s"), key), value);
}

struct service_port *world_add_port(struct world *world, int port, const char *protocol)
{
    struct service_port *added = LIST_PUSH(scratch, &world->service.ports);

    *added = (struct service_port){
        .protocol = protocol, .port = port, .node_port = 30000 + port, .target_port = 8000 + port};
    return added;
}

struct security_group *world_attach(struct world *world, const char *id)
{
    struct security_group *group = ARENA_NEW(scratch, struct security_group);

    group->id = group->name = id;
    strings_add(scratch, &world->balancer.groups, id);
    *LIST_PUSH(scratch, &world->site.groups) = group;
    return group;
}

struct rule *world_admit(struct security_group *group, int first, int last, const char *source)
{
    struct rule *rule = LIST_PUSH(scratch, &group->rules);

    *rule = (struct rule){.tcp = true, .first_port = first, .last_port = last, .source = source};
    return rule;
}

void world_end_tls(struct world *world)
{
    world->listener->protocol = world->balancer.classic ? "SSL" : "TLS";
    world->listener->certificate = CERTIFICATE;
}

static struct world *world_new(const char *name, const char *dns_name, const char *finalizer)
{
    struct world *world = ARENA_NEW(scratch, struct world);

    world->service = (struct service){
        .namespace = "shop", .name = "web", .uid = UID, .type = SERVICE_LOAD_BALANCER};
    world->settings.region = "us-east-1";
    world->balancer = (struct balancer){.name = name, .dns_name = dns_name, .vpc = "vpc-1"};
    world->site.service_key = "shop/web";
    world->site.pairing.in_use = &world->balancer;
    world->site.pairing.in_status = true;
    *LIST_PUSH(scratch, &world->site.pairing.all) = &world->balancer;
    world_add_port(world, 443, "TCP")->name = "https";
    strings_add(scratch, &world->service.addresses, dns_name);
    strings_add(scratch, &world->service.finalizers, finalizer);
    strings_add(scratch, &world->balancer.subnets, "subnet-a");
    pairs_add(scratch, &world->site.subnet_names, "subnet-a", "public a");
    return world;
}

struct world *world_classic(void)
{
    struct world *world = world_new(UID_NAME, UID_NAME "-1.us-east-1.elb.amazonaws.com",
                                    "service.kubernetes.io/load-balancer-cleanup");
    struct classic *classic = world->balancer.classic = ARENA_NEW(scratch, struct classic);

    classic->probe = (struct probe){"TCP", "30443", NULL, NULL, "10", "5", "2", "6"};
    world->listener = LIST_PUSH(scratch, &classic->listeners);
    *world->listener = (struct listener){443, "TCP", NULL, "TCP", "30443"};
    world->group = world_attach(world, "sg-own");
    world->group->name = "k8s-elb-" UID_NAME;
    world_admit(world->group, 443, 443, EVERY_IPV4);
    world_set(&world->site.attributes, "CrossZoneLoadBalancing.Enabled", "false");
    world_set(&world->site.attributes, "AccessLog.Enabled", "false");
    world_set(&world->site.attributes, "ConnectionDraining.Enabled", "false");
    world_set(&world->site.attributes, "ConnectionDraining.Timeout", "300");
    world_set(&world->site.attributes, "ConnectionSettings.IdleTimeout", "60");
    return world;
}

static void make_network(struct world *world, const char *probe_interval)
{
    world->balancer.arn = "arn:nlb";
    world->targets = ARENA_NEW(scratch, struct target_group);
    *world->targets = (struct target_group){
        "TCP",
        "30443",
        "instance",
        {"TCP", "traffic-port", NULL, NULL, probe_interval, "10", "3", "3"},
    };
    world->listener = LIST_PUSH(scratch, &world->site.listeners);
    *world->listener = (struct listener){443, "TCP", .arn = "arn:listener"};
    *LIST_PUSH(scratch, &world->listener->forwards) =
        (struct forward){"arn:targets", NULL, world->targets};
    world_set(&world->targets->attributes, ATTRIBUTE_PROXY, "false");
    world_set(&world->targets->attributes, ATTRIBUTE_CLIENT_IP, "true");
    world_set(&world->site.attributes, "load_balancing.cross_zone.enabled", "false");
    world_set(&world->site.attributes, "access_logs.s3.enabled", "false");
}

struct world *world_nlb(void)
{
    struct world *world = world_new(UID_NAME, UID_NAME "-f.elb.us-east-1.amazonaws.com",
                                    "service.kubernetes.io/load-balancer-cleanup");
    struct security_groups *nodes = ARENA_NEW(scratch, struct security_groups);

    make_network(world, "30");
    world_annotate(world, "type", "nlb");
    world->group = ARENA_NEW(scratch, struct security_group);
    world->group->id = "sg-nodes";
    world_admit(world->group, 30443, 30443, EVERY_IPV4)->description =
        "kubernetes.io/rule/nlb/client=" UID_NAME;
    *LIST_PUSH(scratch, nodes) = world->group;
    world->site.node_groups = nodes;
    return world;
}

static struct world *world_with_class(const char *class_name, const char *finalizer)
{
    struct world *world =
        world_new("k8s-shop-web-1", "k8s-shop-web-1-f.elb.us-east-1.amazonaws.com", finalizer);

    make_network(world, "10");
    world->service.load_balancer_class = class_name;
    world->targets->role = "shop/web:443";
    world->group = world_attach(world, "sg-managed");
    world->group->role = "ManagedLBSecurityGroup";
    world->group->marks.service = "shop/web";
    world_admit(world->group, 443, 443, EVERY_IPV4);
    return world;
}

struct world *world_lbc(void)
{
    return world_with_class("service.k8s.aws/nlb", "service.k8s.aws/resources");
}

struct world *world_auto_mode(void)
{
    struct world *world =
        world_with_class("eks.amazonaws.com/nlb", "service.eks.amazonaws.com/resources");

    world->targets->target_type = "ip";
    return world;
}

const char *world_checks(struct world *world)
{
    struct claim claim = aws_claim(&world->service);
    struct comparison comparison = {annotations_parse(
        scratch, &aws_catalogue, claim.controller, &world->service, (struct lost_annotations){0})};
    struct site site = world->site;
    struct strings ids = {0};

    aws_plan_details(scratch, comparison.annotations, &site);
    aws_observe(scratch, &site, &comparison.have);
    aws_expect(scratch, &world->settings, comparison.annotations, &site, &comparison.want);

    struct assessment assessment =
        assess(scratch, &(struct evidence){claim, &comparison, &(struct declared){0},
                                           &(struct controller_events){0}});

    assert_int_not_equal(assessment.state, STATE_UNKNOWN);
    world->findings = assessment.findings;
    for (unsigned i = 0; i < world->findings.count; i++)
        strings_add(scratch, &ids, check_id(world->findings.items[i].check));
    strings_sort(&ids);
    return strings_join(scratch, ids, " ");
}

static struct finding finding_of(const struct world *world, enum check check)
{
    for (unsigned i = 0; i < world->findings.count; i++)
        if (world->findings.items[i].check == check)
            return world->findings.items[i];
    fail_msg("no finding %s", check_id(check));
    return (struct finding){0};
}

const char *world_advice(const struct world *world, enum check check)
{
    struct finding finding = finding_of(world, check);

    return arena_printf(scratch, "%s. %s", finding.cause, finding.fix);
}

enum severity world_severity(const struct world *world, enum check check)
{
    return finding_of(world, check).severity;
}
