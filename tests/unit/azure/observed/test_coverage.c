/* A check may be in sync only if all that it needs was read and observed. */
#include "azure/fixture.h"

#include <string.h>

#include "azure/observed/coverage.h"
#include "lbdrift/memory.h"

#define IP_PREFIX_ID IN_GROUP("nodes") "publicIPPrefixes/partners"

static struct fixture *public_ipv6(void)
{
    struct fixture *fixture = azure_fixture_public();
    fixture->service.ipv4 = false;
    fixture->service.ipv6 = true;
    fixture->service.addresses.items[0] = "2001:db8::7";
    azure_fixture_set(fixture->ip, "'ipAddress':'2001:db8::7'");
    return fixture;
}

static struct fixture *with_http_probe(void)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PROBE_PROTOCOL, "http");
    azure_fixture_set(fixture->probe, "'protocol':'Http','requestPath':'/'");
    return fixture;
}

static struct fixture *with_source_ranges(void)
{
    struct fixture *fixture = azure_fixture_internal();
    strings_add(scratch, &fixture->service.source_ranges, "10.1.0.0/16");
    return fixture;
}

static struct fixture *with_pls(void)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_PLS, "true");
    azure_fixture_add_pls(fixture, "shop/web");
    return fixture;
}

/* For each compared row: a valid value that the cloud does not have, and a Service on which it
 * takes effect. A key with a `*` is set for port 80. */
static const struct sample {
    const char *key, *value;
    struct fixture *(*fixture)(void);
} samples[] = {
    {KEY_INTERNAL, "true", azure_fixture_public},
    {KEY_SUBNET, "ingress", azure_fixture_internal},
    {KEY_IPV4, "203.0.113.9", azure_fixture_public},
    {KEY_IPV6, "2001:db8::9", public_ipv6},
    {KEY_IP_NAME, "ingress", azure_fixture_public},
    {KEY_IP_NAME_V6, "ingress", public_ipv6},
    {KEY_IP_PREFIX, IP_PREFIX_ID, azure_fixture_public},
    {KEY_IP_PREFIX_V6, IP_PREFIX_ID, public_ipv6},
    {KEY_IP_GROUP, "network", azure_fixture_public},
    {KEY_CONFIGURATIONS, "blue", azure_fixture_internal},
    {KEY_DNS_LABEL, "shop", azure_fixture_public},
    {KEY_TAGS, "k8s-azure-cluster-name=other", azure_fixture_public},
    {KEY_IP_TAGS, "RoutingPreference=Internet", azure_fixture_public},
    {KEY_IDLE_TIMEOUT, "30", azure_fixture_internal},
    {KEY_NO_TCP_RESET, "true", azure_fixture_internal},
    {KEY_NO_FLOATING_IP, "true", azure_fixture_internal},
    {KEY_HA_PORTS, "true", azure_fixture_internal},
    {KEY_PORT_NO_RULE, "true", azure_fixture_internal},
    {KEY_PROBE_PROTOCOL, "http", azure_fixture_internal},
    {KEY_PROBE_PATH, "/ready", with_http_probe},
    {KEY_PROBE_INTERVAL, "10", azure_fixture_internal},
    {KEY_PROBE_COUNT, "3", azure_fixture_internal},
    {KEY_PORT_NO_PROBE, "true", azure_fixture_internal},
    {KEY_PORT_PROBE_PROTOCOL, "http", azure_fixture_internal},
    {KEY_PORT_PROBE_PORT, "10254", azure_fixture_internal},
    {KEY_PORT_PROBE_PATH, "/ready", with_http_probe},
    {KEY_PORT_PROBE_INTERVAL, "10", azure_fixture_internal},
    {KEY_PORT_PROBE_COUNT, "3", azure_fixture_internal},
    {KEY_ALLOWED_RANGES, "10.1.0.0/16", azure_fixture_internal},
    {KEY_SOURCE_RANGES, "10.1.0.0/16", azure_fixture_internal},
    {KEY_ALLOWED_TAGS, "AzureFrontDoor.Backend", azure_fixture_public},
    {KEY_DENY_ALL, "true", with_source_ranges},
    {KEY_PLS, "true", azure_fixture_internal},
    {KEY_PLS_NAME, "other", with_pls},
    {KEY_PLS_GROUP, "other", with_pls},
    {KEY_PLS_SUBNET, "other", with_pls},
    {KEY_PLS_COUNT, "2", with_pls},
    {KEY_PLS_ADDRESSES, "10.0.0.9", with_pls},
    {KEY_PLS_FQDNS, "shop.example", with_pls},
    {KEY_PLS_VISIBILITY, "*", with_pls},
    {KEY_PLS_APPROVAL, "partner", with_pls},
    {KEY_PLS_PROXY, "true", with_pls},
};

static const struct sample *sample_for(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        if (text_is(samples[i].key, key))
            return &samples[i];
    return NULL;
}

static const struct field *field_pointing_to(const struct lb *want,
                                             const struct annotation_spec *spec)
{
    for (unsigned i = 0; i < want->fields.count; i++) {
        const struct field *field = want->fields.items[i];
        if (field->annotation && field->annotation->spec == spec && field->check == spec->check)
            return field;
    }
    return NULL;
}

static bool was_read(const struct resource_set *resources, enum arm_type type)
{
    size_t cursor = 0;
    for (const struct lookup *lookup;
         (lookup = map_next(&resources->indexes[INDEX_LOOKUP], &cursor));)
        if (lookup->id.type == type && lookup->outcome == OUTCOME_READ)
            return true;
    return false;
}

/* What is wrong with a compared row, or NULL. */
static const char *fault_of_row(const struct annotation_spec *spec)
{
    const struct sample *sample = sample_for(spec->key);
    if (!sample)
        return "add a sample value for it to this test";
    if (!(spec->traits & READS_MASK))
        return "its traits name no resource";

    struct fixture *fixture = sample->fixture();
    azure_fixture_annotate(fixture,
                           strchr(spec->key, '*') ? azure_port_key(spec->key, 80).text : spec->key,
                           sample->value);
    azure_fixture_checks(fixture);
    const struct lb *have = &fixture->comparison.have;
    const struct field *field = field_pointing_to(&fixture->comparison.want, spec);
    if (!field)
        return "no expected field of its check points to it";
    if (field->annotation->problem != PROBLEM_NONE)
        return "its sample is invalid, or has no effect";
    for (enum arm_type type = 0; type < ARM_TYPES; type++)
        if (spec->traits & (1u << type) &&
            !(fixture->match.looked_for & (1u << type) && was_read(fixture->resources, type)))
            return "a resource that it names was not read";
    if (have->coverage[spec->check] != COVERED)
        return "its check is not covered";
    if (!lb_find(have, field->check, field->scope, field->name))
        return "its expected field has no observed field to compare with";
    if (fixture->assessment.verdicts[spec->check] != VERDICT_DIFFERS)
        return "its sample differs from the cloud, and is not reported";
    return NULL;
}

TEST(every_compared_row_gives_an_expected_field_whose_resource_is_read)
{
    size_t compared = 0;
    for (size_t i = 0; i < azure_controller.spec_count; i++) {
        const struct annotation_spec *spec = &azure_controller.specs[i];
        if (spec->check == CHECK_NONE)
            continue;
        const char *fault = fault_of_row(spec);
        if (fault)
            fail_msg("%s: %s", spec->key, fault);
        compared++;
    }
    assert_int_equal(compared, COUNT_OF(samples));
}

/* The coverage of a healthy internal Service, whose NSG is not read, with one more expected field.
 * `spec` is the row of the field's annotation, or NULL. */
static enum coverage coverage_with_field(enum check check, const struct annotation_spec *spec)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_NO_NSG_RULE, "true");
    assert_in_sync(fixture);
    struct lb *want = &fixture->comparison.want, have = {0};
    struct annotation annotation = {.spec = spec};
    lb_add(scratch, want, check, NULL, "new", "on")->annotation = spec ? &annotation : NULL;
    azure_cover(scratch, fixture->resources, &fixture->match, want, &have);
    return have.coverage[check];
}

TEST(a_field_whose_resource_was_not_read_leaves_its_check_unread)
{
    struct annotation_spec row = {.traits = READS_BALANCER};
    assert_int_equal(coverage_with_field(CHECK_ATTRIBUTES, &row), COVERED);
    row.traits = READS_NSG;
    assert_int_equal(coverage_with_field(CHECK_ATTRIBUTES, &row), COVERAGE_UNREAD);
    assert_int_equal(coverage_with_field(CHECK_SOURCE_RANGES, NULL), COVERAGE_UNREAD);
}

TEST(a_row_that_names_no_resource_leaves_its_check_unread)
{
    struct annotation_spec row = {.traits = PER_PORT};
    assert_int_equal(coverage_with_field(CHECK_ATTRIBUTES, &row), COVERAGE_UNREAD);
}

TEST(a_field_of_a_check_that_nothing_observes_leaves_it_unread)
{
    struct annotation_spec row = {.traits = READS_BALANCER};
    assert_int_equal(coverage_with_field(CHECK_TLS, &row), COVERAGE_UNREAD);
    assert_int_equal(coverage_with_field(CHECK_TLS, NULL), COVERAGE_UNREAD);
}

/* Whether the NSG is read for an internal Service with this annotation, if its row names the NSG.
 */
static bool row_gets_nsg_read(const char *key, const char *value)
{
    struct fixture *fixture = azure_fixture_internal();
    azure_fixture_annotate(fixture, KEY_NO_NSG_RULE, "true");
    azure_fixture_annotate(fixture, key, value);
    azure_fixture_checks(fixture);
    assert_false(was_read(fixture->resources, ARM_NSG));

    struct annotation *annotation = annotations_find(fixture->comparison.annotations, key);
    struct annotation_spec row = *annotation->spec;
    row.traits |= READS_NSG;
    annotation->spec = &row;
    struct search search = {&fixture->settings, "kubernetes", fixture->resources};
    struct resource_ids to_read =
        azure_match_service(scratch, &search, fixture->comparison.annotations).to_read;
    return to_read.count == 1 && to_read.items[0].type == ARM_NSG;
}

TEST(a_row_and_an_expected_field_are_enough_to_get_a_resource_read)
{
    assert_true(row_gets_nsg_read(KEY_IDLE_TIMEOUT, "30"));
    /* Without source ranges it has no effect, and so no field. */
    assert_false(row_gets_nsg_read(KEY_DENY_ALL, "true"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_compared_row_gives_an_expected_field_whose_resource_is_read),
        UNIT(a_field_whose_resource_was_not_read_leaves_its_check_unread),
        UNIT(a_row_that_names_no_resource_leaves_its_check_unread),
        UNIT(a_field_of_a_check_that_nothing_observes_leaves_it_unread),
        UNIT(a_row_and_an_expected_field_are_enough_to_get_a_resource_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
