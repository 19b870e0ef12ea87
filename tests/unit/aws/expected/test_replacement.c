/* A Service is recreated only where nothing less will do, and only so that it comes back. */
#include <string.h>

#include "aws/fixture.h"
#include "lbdrift/memory.h"

#define RECREATES "replace --force"

static void assert_before_deletion(const struct fixture *fixture, enum check check,
                                   const char *part)
{
    const char *text = fixture_advice(fixture, check);

    assert_mentions(text, part);
    assert_mentions(strstr(text, part), "delete the Service");
}

static struct fixture *with_elastic_ip(struct fixture *fixture)
{
    pairs_add(scratch, &fixture->balancer.addresses, ADDRESS_ALLOCATION, "eipalloc-a");
    fixture_annotate(fixture, "eip-allocations", "eipalloc-a");
    return fixture;
}

TEST(what_the_controller_refuses_is_removed_from_the_new_service)
{
    struct fixture *affinity = fixture_nlb(), *mixed = fixture_nlb();

    fixture_annotate(affinity, "internal", "true");
    affinity->service.client_ip_affinity = true;
    assert_finds(affinity, "exposure");
    assert_before_deletion(affinity, CHECK_EXPOSURE, "{\"sessionAffinity\":\"None\"}");
    fixture_annotate(mixed, "internal", "true");
    fixture_add_port(mixed, 53, "UDP");
    assert_finds(mixed, "exposure listeners");
    assert_before_deletion(mixed, CHECK_EXPOSURE, "refuses TCP and UDP");
    assert_string_equal(fixture_commands(mixed, CHECK_EXPOSURE), "");
}

TEST(no_command_recreates_a_service_with_an_invalid_value)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "name", "other");
    assert_finds(fixture, "address");
    assert_mentions(fixture_commands(fixture, CHECK_ADDRESS), RECREATES);
    fixture_annotate(fixture, "healthcheck-interval", "soon");
    assert_finds(fixture, "address annotation-invalid");
    assert_before_deletion(fixture, CHECK_ADDRESS, KEY("healthcheck-interval"));
    assert_string_equal(fixture_commands(fixture, CHECK_ADDRESS), "");
}

TEST(an_nlb_that_becomes_internal_gives_up_its_elastic_ips)
{
    struct fixture *fixture = with_elastic_ip(fixture_nlb());

    assert_finds(fixture, "");
    fixture_annotate(fixture, "internal", "true");
    assert_finds(fixture, "exposure");
    assert_before_deletion(fixture, CHECK_EXPOSURE, KEY("eip-allocations") "-");
}

TEST(addresses_that_the_nlb_cannot_have_are_no_reason_to_recreate_it)
{
    static const struct {
        struct fixture *(*make)(void);
        bool internal;
        const char *key, *value;
    } cases[] = {
        {fixture_lbc, true, KEY("eip-allocations"), "eipalloc-a"},
        {fixture_nlb, true, KEY("eip-allocations"), "eipalloc-a"},
        {fixture_lbc, true, KEY("eip-allocation"), "eipalloc-a"},
        {fixture_nlb, true, KEY("eip-allocation"), "eipalloc-a"},
        {fixture_lbc, false, KEY("private-ipv4-addresses"), "10.0.0.9"},
        {fixture_nlb, false, KEY("private-ipv4-addresses"), "10.0.0.9"},
        {fixture_lbc, false, KEY("ipv6-addresses"), "2001:db8::1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fixture *fixture = cases[i].make();

        fixture->balancer.internal = cases[i].internal;
        fixture_annotate(fixture, cases[i].key, cases[i].value);
        assert_finds(fixture, "address");
        assert_string_equal(fixture_commands(fixture, CHECK_ADDRESS),
                            arena_printf(scratch, ANNOTATE "%s-", cases[i].key));
    }
}

TEST(a_service_that_goes_to_the_other_controller_keeps_its_scheme)
{
    struct fixture *misspelt = fixture_classic(), *internal = fixture_classic(),
                   *live = fixture_classic();

    fixture_annotate(misspelt, "type", "External");
    fixture_annotate(misspelt, "nlb-target-type", "ip");
    assert_finds(misspelt, "type");
    assert_before_deletion(misspelt, CHECK_TYPE, KEY("scheme") "=internet-facing");
    internal->balancer.internal = true;
    fixture_annotate(internal, "internal", EVERY_IPV4);
    fixture_annotate(internal, "nlb-target-type", "ip");
    assert_finds(internal, "type");
    assert_before_deletion(internal, CHECK_TYPE, KEY("scheme") "=internal");
    fixture_annotate(live, "type", "nlb-ip");
    assert_finds(live, "type");
    assert_true(
        text_starts(fixture_commands(live, CHECK_TYPE), ANNOTATE KEY("scheme") "=internet-facing"));
}

TEST(addresses_that_come_with_another_change_need_only_a_reconcile)
{
    struct fixture *zone = with_elastic_ip(fixture_lbc()), *scheme = fixture_lbc(),
                   *family = fixture_lbc();

    fixture_annotate(zone, "subnets", "subnet-a,subnet-b");
    fixture_annotate(zone, "eip-allocations", "eipalloc-a,eipalloc-b");
    assert_finds(zone, "address subnet");
    assert_false(text_has(fixture_commands(zone, CHECK_ADDRESS), RECREATES));
    fixture_annotate(zone, "eip-allocations", "eipalloc-c,eipalloc-b");
    assert_finds(zone, "address subnet");
    assert_mentions(fixture_commands(zone, CHECK_ADDRESS), RECREATES);

    fixture_annotate(scheme, "scheme", "internal");
    fixture_annotate(scheme, "name", "other");
    fixture_annotate(scheme, "private-ipv4-addresses", "10.0.0.9");
    assert_finds(scheme, "address exposure");
    assert_mentions(fixture_advice(scheme, CHECK_ADDRESS), "follow the fix of the check exposure");
    assert_string_equal(fixture_commands(scheme, CHECK_ADDRESS), "");

    fixture_annotate(family, "ip-address-type", "dualstack");
    fixture_annotate(family, "ipv6-addresses", "2001:db8::1");
    assert_finds(family, "address ip-family source-ranges");
    assert_false(text_has(fixture_commands(family, CHECK_ADDRESS), RECREATES));
}

TEST(a_zone_is_added_with_its_elastic_ip_in_place)
{
    struct fixture *fixture = with_elastic_ip(fixture_nlb());
    const char *mappings = "--subnet-mappings SubnetId=subnet-a,AllocationId=eipalloc-a "
                           "SubnetId=subnet-b,AllocationId=eipalloc-b\n";

    fixture_annotate(fixture, "subnets", "subnet-b,subnet-a");
    fixture_annotate(fixture, "eip-allocations", "eipalloc-b,eipalloc-a");
    assert_finds(fixture, "address subnet");
    assert_mentions(fixture_commands(fixture, CHECK_SUBNET), mappings);
    assert_mentions(fixture_commands(fixture, CHECK_ADDRESS), mappings);
    fixture_annotate(fixture, "eip-allocations", "eipalloc-b,eipalloc-c");
    assert_finds(fixture, "address subnet");
    assert_false(text_has(fixture_commands(fixture, CHECK_SUBNET), "set-subnets"));
}

TEST(a_subnet_is_removed_before_its_successor_is_added)
{
    struct fixture *fixture = fixture_nlb();

    strings_add(scratch, &fixture->balancer.subnets, "subnet-b");
    fixture_annotate(fixture, "subnets", "subnet-a,subnet-c");
    assert_finds(fixture, "subnet");

    const char *commands = fixture_commands(fixture, CHECK_SUBNET);

    assert_true(text_starts(commands, "aws elbv2 set-subnets"));
    assert_mentions(commands, "--subnets subnet-a\n");
    assert_mentions(strstr(commands, "--subnets subnet-a\n"), "--subnets subnet-a subnet-c\n");
}

TEST(a_new_nlb_gets_one_address_for_each_subnet)
{
    struct fixture *two = fixture_nlb(), *empty = fixture_nlb();

    fixture_annotate(two, "eip-allocations", "eipalloc-a,eipalloc-b");
    assert_finds(two, "address");
    assert_before_deletion(two, CHECK_ADDRESS, "one subnet");
    assert_string_equal(fixture_commands(two, CHECK_ADDRESS), "");
    fixture_annotate(two, "eip-allocations", "eipalloc-a");
    assert_finds(two, "address");
    assert_mentions(fixture_commands(two, CHECK_ADDRESS), RECREATES);
    fixture_annotate(empty, "subnets", "subnet-other");
    fixture_annotate(empty, "eip-allocations", "");
    fixture_annotate(empty, "extra-security-groups", "");
    assert_finds(empty, "subnet");
    assert_before_deletion(empty, CHECK_SUBNET, KEY("eip-allocations") "-");
    assert_before_deletion(empty, CHECK_SUBNET, KEY("extra-security-groups") "-");
}

TEST(a_renamed_nlb_keeps_its_way_to_the_nodes_and_warns_of_lost_groups)
{
    struct fixture *gains = fixture_lbc(), *loses = fixture_lbc();

    gains->balancer.groups.count = gains->details.groups.count = 0;
    fixture_annotate(gains, "security-groups", "sg-mine");
    fixture_annotate(gains, "name", "other");
    assert_finds(gains, "address security-groups");
    assert_before_deletion(gains, CHECK_ADDRESS,
                           KEY("manage-backend-security-group-rules") "=true");
    fixture_annotate(loses, "disable-nlb-sg", "true");
    fixture_annotate(loses, "name", "other");
    assert_finds(loses, "address security-groups");
    assert_mentions(fixture_advice(loses, CHECK_ADDRESS), "has no security group");
}

TEST(a_copy_of_a_service_keeps_its_ip_families)
{
    struct fixture *fixture = fixture_lbc();

    fixture->service.ipv4 = fixture->service.ipv6 = true;
    fixture_annotate(fixture, "name", "other");
    assert_finds(fixture, "address ip-family");
    assert_before_deletion(fixture, CHECK_ADDRESS, KEY("ip-address-type") "=dualstack");
    assert_false(text_has(fixture_commands(fixture, CHECK_ADDRESS), "SingleStack"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(what_the_controller_refuses_is_removed_from_the_new_service),
        UNIT(no_command_recreates_a_service_with_an_invalid_value),
        UNIT(an_nlb_that_becomes_internal_gives_up_its_elastic_ips),
        UNIT(addresses_that_the_nlb_cannot_have_are_no_reason_to_recreate_it),
        UNIT(a_service_that_goes_to_the_other_controller_keeps_its_scheme),
        UNIT(addresses_that_come_with_another_change_need_only_a_reconcile),
        UNIT(a_zone_is_added_with_its_elastic_ip_in_place),
        UNIT(a_subnet_is_removed_before_its_successor_is_added),
        UNIT(a_new_nlb_gets_one_address_for_each_subnet),
        UNIT(a_renamed_nlb_keeps_its_way_to_the_nodes_and_warns_of_lost_groups),
        UNIT(a_copy_of_a_service_keeps_its_ip_families),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
