/* Nobody is said to have edited the cloud while something in the Service may stop each reconcile.
 */
#include "aws/fixture.h"
#include "lbdrift/memory.h"

#define ZONES "cross-zone-load-balancing-enabled"

static void assert_blames(const struct fixture *fixture, enum check check, const char *part)
{
    assert_mentions(fixture_advice(fixture, check), part);
    assert_false(text_has(fixture_advice(fixture, check), "probably edited"));
}

TEST(a_difference_names_what_may_stop_the_reconcile)
{
    static const struct {
        struct fixture *(*make)(void);
        const char *key, *value, *checks, *part;
    } cases[] = {
        {fixture_nlb, "extra-security-groups", "sg-a", "annotation-ignored attributes",
         KEY("extra-security-groups") "-"},
        {fixture_nlb, "extra-security-groups", "", "attributes", KEY("extra-security-groups") "-"},
        {fixture_classic, "target-group-attributes", "", "attributes",
         KEY("target-group-attributes") "-"},
        {fixture_classic, "internal", "true", "attributes exposure", "the check exposure"},
        {fixture_classic, "subnets", "subnet-other", "attributes subnet", "the check subnet"},
        {fixture_classic, "subnets", "", "annotation-invalid attributes", KEY("subnets")},
        {fixture_classic, "access-log-enabled", "true", "attributes", "without a bucket"},
        {fixture_nlb, "ssl-cert", CERTIFICATE, "attributes tls", "the check tls"},
        {fixture_lbc, "disable-nlb-sg", "true", "attributes security-groups",
         "the check security-groups"},
        {fixture_lbc, "attributes", "idle_timeout.timeout_seconds=60", "attributes",
         "idle_timeout"},
        {fixture_lbc, "eip-allocations", "", "annotation-invalid attributes",
         KEY("eip-allocations")},
        {fixture_lbc, "enable-prefix-for-ipv6-source-nat", "on", "attributes", "dual-stack"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fixture *fixture = cases[i].make();

        fixture_annotate(fixture, ZONES, "true");
        assert_finds(fixture, "attributes");
        assert_mentions(fixture_advice(fixture, CHECK_ATTRIBUTES), "probably edited");
        fixture_annotate(fixture, cases[i].key, cases[i].value);
        assert_finds(fixture, cases[i].checks);
        assert_blames(fixture, CHECK_ATTRIBUTES, cases[i].part);
    }
}

TEST(a_probe_that_aws_refuses_explains_only_what_comes_after_it)
{
    struct fixture *fixture = fixture_classic();

    fixture_annotate(fixture, "healthcheck-interval", "5");
    fixture_annotate(fixture, ZONES, "true");
    assert_finds(fixture, "attributes health-check");
    assert_blames(fixture, CHECK_HEALTH_CHECK, KEY("healthcheck-timeout"));
    assert_mentions(fixture_advice(fixture, CHECK_ATTRIBUTES), "probably edited");
}

TEST(udp_cannot_hide_its_clients)
{
    struct fixture *fixture = fixture_lbc();

    fixture->service.ports.items[0].protocol = "UDP";
    fixture->listener->protocol = fixture->targets->protocol = "UDP";
    fixture_set(&fixture->targets->attributes, ATTRIBUTE_CLIENT_IP, "true");
    fixture_annotate(fixture, "target-group-attributes", ATTRIBUTE_CLIENT_IP "=false");
    assert_mentions(fixture_checks(fixture), "attributes");
    assert_blames(fixture, CHECK_ATTRIBUTES, "which has UDP");
}

TEST(a_listener_is_deleted_only_once_the_controller_accepts_the_service)
{
    struct fixture *key = fixture_nlb(), *field = fixture_nlb();

    fixture_annotate(key, "ssl-cert", CERTIFICATE);
    fixture_annotate(key, "extra-security-groups", "sg-a");
    assert_finds(key, "annotation-ignored tls");
    assert_true(
        text_starts(fixture_commands(key, CHECK_TLS), ANNOTATE KEY("extra-security-groups") "-"));
    fixture_annotate(field, "ssl-cert", CERTIFICATE);
    field->service.load_balancer_ip = "192.0.2.1";
    assert_finds(field, "tls");
    assert_mentions(fixture_commands(field, CHECK_TLS), "loadBalancerIP");
}

TEST(the_default_instance_targets_need_node_ports_too)
{
    struct fixture *fixture = fixture_lbc();

    fixture->targets->target_type = "instance";
    fixture->service.no_node_ports = true;
    fixture_add_port(fixture, 80, "TCP")->node_port = 0;
    assert_finds(fixture, "listeners");
    assert_blames(fixture, CHECK_LISTENERS, "allocateLoadBalancerNodePorts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_difference_names_what_may_stop_the_reconcile),
        UNIT(a_probe_that_aws_refuses_explains_only_what_comes_after_it),
        UNIT(udp_cannot_hide_its_clients),
        UNIT(a_listener_is_deleted_only_once_the_controller_accepts_the_service),
        UNIT(the_default_instance_targets_need_node_ports_too),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
