#include <string.h>

#include "aws/api/traffic_reply.h"
#include "unit.h"

static const struct xml *member(const char *inner)
{
    const char *text = arena_printf(scratch, "<item>%s</item>", inner);

    return xml_parse(scratch, text, strlen(text), NULL, NULL, &(struct error){0});
}

static enum target_state state_of(const char *state, const char *reason)
{
    struct target target;

    assert_true(aws_parse_target(
        scratch,
        member(arena_printf(scratch,
                            "<Target><Id>i-1</Id></Target><TargetHealth><State>%s</"
                            "State><Reason>%s</Reason></TargetHealth>",
                            state, reason)),
        &target));
    return target.state;
}

TEST(target_states)
{
    assert_int_equal(state_of("unhealthy", "Target.Timeout"), TARGET_UNHEALTHY);
    assert_int_equal(state_of("unhealthy", "Elb.InternalError"), TARGET_UNSETTLED);
    assert_int_equal(state_of("unhealthy.draining", "Target.FailedHealthChecks"), TARGET_UNHEALTHY);
    assert_int_equal(state_of("unhealthy.draining", "Target.DeregistrationInProgress"),
                     TARGET_DRAINING);
    assert_int_equal(state_of("unused", "Target.NotInUse"), TARGET_UNUSED);
    assert_int_equal(state_of("unused", "Target.InvalidState"), TARGET_STOPPED);
    assert_int_equal(state_of("unavailable", "Target.HealthCheckDisabled"), TARGET_UNSETTLED);
    assert_false(aws_parse_target(scratch, member("<Target/>"), &(struct target){0}));
}

static enum target_state classic_state_of(const char *reason, const char *description)
{
    struct target target;

    assert_true(aws_parse_classic_target(
        scratch,
        member(arena_printf(scratch,
                            "<InstanceId>i-1</InstanceId><State>OutOfService</"
                            "State><ReasonCode>%s</ReasonCode><Description>%s</Description>",
                            reason, description)),
        &target));
    return target.state;
}

TEST(classic_states)
{
    assert_int_equal(classic_state_of("Instance", "failed the UnhealthyThreshold"),
                     TARGET_UNHEALTHY);
    assert_int_equal(classic_state_of("Instance", "not passed the HealthyThreshold"),
                     TARGET_UNSETTLED);
    assert_int_equal(classic_state_of("Instance", "is in stopped state"), TARGET_STOPPED);
    assert_int_equal(classic_state_of("ELB", "failed the UnhealthyThreshold"), TARGET_UNSETTLED);
}

#define TO(cidr, rest) "<item><destinationCidrBlock>" cidr "</destinationCidrBlock>" rest "</item>"
#define GATEWAY(id) "<gatewayId>" id "</gatewayId>"
#define TO_NAT TO("0.0.0.0/0", "<natGatewayId>nat-1</natGatewayId>")

static enum internet_route route_of(const char *routes)
{
    struct route_table table;

    assert_true(aws_parse_route_table(
        scratch,
        member(arena_printf(scratch, "<routeTableId>rtb-1</routeTableId><routeSet>%s</routeSet>",
                            routes)),
        &table));
    return table.internet_route;
}

TEST(routes)
{
    assert_int_equal(route_of(TO("10.0.0.0/16", GATEWAY("local"))), ROUTE_NONE);
    assert_int_equal(route_of(TO("0.0.0.0/0", GATEWAY("igw-1") "<state>blackhole</state>")),
                     ROUTE_BLACKHOLE);
    assert_int_equal(route_of(TO("0.0.0.0/0", GATEWAY("vpce-1"))), ROUTE_OTHER);
    assert_int_equal(route_of(TO_NAT TO("192.0.2.0/24", GATEWAY("igw-1"))), ROUTE_INTERNET_GATEWAY);
    assert_int_equal(
        route_of(TO_NAT "<item><destinationPrefixListId>pl-1</destinationPrefixListId>" GATEWAY(
            "vpce-1") "</item>"),
        ROUTE_NAT);
    assert_int_equal(
        route_of(TO_NAT "<item><destinationIpv6CidrBlock>::/0</destinationIpv6CidrBlock>" GATEWAY(
            "igw-1") "</item>"),
        ROUTE_NAT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(target_states),
        UNIT(classic_states),
        UNIT(routes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
