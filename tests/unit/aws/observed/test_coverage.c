/* A check is covered only if everything that its expected fields need was read. */
#include <string.h>

#include "aws/expected/expected.h"
#include "aws/expected/needs.h"
#include "aws/fixture.h"
#include "aws/observed/coverage.h"
#include "aws/observed/observed.h"
#include "lbdrift/memory.h"

static void with_tls(struct fixture *fixture)
{
    fixture_terminate_tls(fixture);
    fixture_annotate(fixture, "ssl-cert", CERTIFICATE);
}

static void with_access_logs(struct fixture *fixture)
{
    fixture_annotate(fixture, "access-log-enabled", "true");
}

static void with_draining(struct fixture *fixture)
{
    fixture_annotate(fixture, "connection-draining-enabled", "true");
}

static void with_udp(struct fixture *fixture)
{
    fixture_add_port(fixture, 443, "UDP");
}

static void with_own_groups(struct fixture *fixture)
{
    fixture_annotate(fixture, "security-groups", "sg-1");
}

static void without_class(struct fixture *fixture)
{
    fixture->service.load_balancer_class = NULL;
}

/* A valid value for each compared row of the catalogues. A new row needs one here. */
static const struct sample {
    const char *key, *value;
    void (*prepare)(struct fixture *fixture); /* adds what the annotation needs to take effect */
    const char *part;                         /* for the `*` in the key */
    /* It only alters the field of another source, which points to it only when it is at fault. So
     * the test declares it as a lost annotation. */
    bool alters_another_field;
} samples[] = {
    {KEY("type"), "nlb", without_class},
    {KEY("internal"), "true"},
    {KEY("scheme"), "internal"},
    {KEY("name"), "shop"},
    {KEY("nlb-target-type"), "ip"},
    {KEY("ip-address-type"), "dualstack"},
    {KEY("subnets"), "public a"},
    {KEY("eip-allocations"), "eipalloc-1"},
    {KEY("private-ipv4-addresses"), "10.0.0.1"},
    {KEY("ipv6-addresses"), "2001:db8::1"},
    {KEY("enable-prefix-for-ipv6-source-nat"), "on"},
    {KEY("source-nat-ipv6-prefixes"), "2001:db8::/80"},
    {KEY("enable-tcp-udp-listener"), "true", with_udp},
    {KEY("quic-enabled-ports"), "443", with_udp, .alters_another_field = true},
    {ACTIONS_KEY("*"),
     "{\"type\": \"forward\", \"forwardConfig\": {\"targetGroups\": [{\"targetGroupArn\": "
     "\"arn:canary\"}]}}",
     .part = "TCP-443"},
    {KEY("backend-protocol"), "ssl", with_tls},
    {KEY("ssl-cert"), CERTIFICATE, with_tls},
    {KEY("ssl-ports"), "443", with_tls},
    {KEY("ssl-negotiation-policy"), "ELBSecurityPolicy-2016-08", with_tls},
    {KEY("alpn-policy"), "HTTP2Only", with_tls},
    {KEY("proxy-protocol"), "*"},
    {KEY("proxy-protocol-per-target-group"), "443"},
    {KEY("target-group-attributes"), ATTRIBUTE_CLIENT_IP "=false"},
    {KEY("target-group-attributes.*"), "stickiness.enabled=true", .part = "443"},
    {KEY("listener-attributes.*"), "tcp.idle_timeout.seconds=400", .part = "TCP-443"},
    {KEY("attributes"), "deletion_protection.enabled=true"},
    {KEY("cross-zone-load-balancing-enabled"), "true"},
    {KEY("connection-idle-timeout"), "300"},
    {KEY("connection-draining-enabled"), "true"},
    {KEY("connection-draining-timeout"), "60", with_draining},
    {KEY("access-log-enabled"), "true"},
    {KEY("access-log-s3-bucket-name"), "logs", with_access_logs},
    {KEY("access-log-s3-bucket-prefix"), "shop", with_access_logs},
    {KEY("access-log-emit-interval"), "5", with_access_logs},
    {KEY("healthcheck-protocol"), "HTTP"},
    {KEY("healthcheck-port"), "8080"},
    {KEY("healthcheck-path"), "/ready"},
    {KEY("healthcheck-success-codes"), "200"},
    {KEY("healthcheck-interval"), "20"},
    {KEY("healthcheck-timeout"), "4"},
    {KEY("healthcheck-healthy-threshold"), "4"},
    {KEY("healthcheck-unhealthy-threshold"), "4"},
    {RANGES_KEY, "192.0.2.0/24"},
    {KEY("security-group-prefix-lists"), "pl-1"},
    {KEY("security-groups"), "sg-1"},
    {KEY("extra-security-groups"), "sg-2"},
    {KEY("manage-backend-security-group-rules"), "true", with_own_groups,
     .alters_another_field = true},
    {KEY("disable-nlb-sg"), "true"},
    {KEY("inbound-sg-rules-on-private-link-traffic"), "off"},
    {KEY("additional-resource-tags"), "env=prod"},
};

static const struct setup {
    const char *name;
    const struct controller *controller;
    struct fixture *(*make)(void);
    unsigned other_type; /* the trait of the rows that have no effect here */
} setups[] = {
    {"classic", &aws_cloud_controller, fixture_classic, NLB_ONLY},
    {"cloud controller's NLB", &aws_cloud_controller, fixture_nlb, CLASSIC_ONLY},
    {"LBC", &aws_load_balancer_controller, fixture_lbc},
    {"Auto Mode", &aws_auto_mode, fixture_auto_mode},
};

/* A read that has been planned, so that a test can take a detail away before it ends. */
struct read {
    struct fixture *fixture;
    struct details details;
    struct comparison comparison;
};

static struct read plan(struct fixture *fixture, const struct controller *controller,
                        struct lost_annotations lost)
{
    struct read read = {
        fixture,
        fixture->details,
        {annotations_parse(scratch, &aws_catalogue, controller, &fixture->service, lost)}};

    aws_plan_details(scratch, read.comparison.annotations, &read.details);
    return read;
}

static struct read plan_claimed(struct fixture *fixture)
{
    return plan(fixture, aws_claim(&fixture->service).controller, (struct lost_annotations){0});
}

static const struct lb *finish(struct read *read)
{
    struct comparison *comparison = &read->comparison;

    aws_observe(scratch, &read->details, &comparison->have);
    aws_expect(scratch, &read->fixture->settings, comparison->annotations, &read->details,
               &comparison->want);
    aws_cover(scratch, &read->details, &comparison->want, &comparison->have);
    return &comparison->have;
}

static const struct sample *sample_of(const struct annotation_spec *row)
{
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        if (text_is(samples[i].key, row->key))
            return &samples[i];
    fail_msg("%s is compared, and has no entry in samples[]", row->key);
    return NULL;
}

static struct read plan_sample(const struct setup *setup, const struct sample *sample)
{
    struct fixture *fixture = setup->make();
    struct lost_annotations lost = {0};
    const char *key = arena_printf(scratch, "%.*s%s", (int)strcspn(sample->key, "*"), sample->key,
                                   sample->part ? sample->part : "");

    if (sample->prepare)
        sample->prepare(fixture);
    if (sample->alters_another_field)
        *LIST_PUSH(scratch, &lost) =
            (struct lost_annotation){.key = key, .value = sample->value, .source = "a manifest"};
    else
        fixture_annotate(fixture, key, sample->value);
    return plan(fixture, setup->controller, lost);
}

static void assert_row_is_read(const struct setup *setup, const struct annotation_spec *row)
{
    const struct sample *sample = sample_of(row);
    struct read read = plan_sample(setup, sample);
    const struct lb *have = finish(&read);
    struct fields fields = read.comparison.want.fields;
    bool expected = false;

    if (!row->syntax->read(scratch, row->syntax, sample->value).accepted)
        fail_msg("%s: the sample for %s is not valid", setup->name, row->key);
    for (unsigned i = 0; i < fields.count; i++) {
        const struct field *field = fields.items[i];

        expected |= field->annotation && field->annotation->spec == row;
        if (have->coverage[field->check] != COVERED)
            fail_msg(
                "%s: with %s, a field of %s was not read; name its detail in the row's `details`",
                setup->name, row->key, check_id(field->check));
    }
    if (!expected && !(row->traits & setup->other_type))
        fail_msg("%s: no expected field points to %s", setup->name, row->key);
}

TEST(every_compared_row_gives_an_expected_field_whose_detail_is_read)
{
    for (const struct controller *const *each = aws_catalogue.controllers; *each; each++) {
        bool tested = false;

        for (size_t i = 0; i < COUNT_OF(setups); i++) {
            if (setups[i].controller != *each)
                continue;
            tested = true;
            for (size_t j = 0; j < (*each)->spec_count; j++)
                if ((*each)->specs[j].check != CHECK_NONE)
                    assert_row_is_read(&setups[i], &(*each)->specs[j]);
        }
        assert_true(tested);
    }
}

TEST(an_optional_field_whose_detail_was_not_read_is_not_covered)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "attributes", "deletion_protection.enabled=true");

    struct read whole = plan_claimed(fixture), partial = plan_claimed(fixture);

    /* AWS does not list the attribute, which is no finding once the list has been read. */
    assert_int_equal(finish(&whole)->coverage[CHECK_ATTRIBUTES], COVERED);
    assert_null(whole.comparison.have.failure);
    /* The target groups' attributes are still read for the same check, which is not enough. */
    partial.details.needs[DETAIL_ATTRIBUTES] = 0;
    assert_true(partial.details.needs[DETAIL_TARGET_GROUP_ATTRIBUTES] &
                CHECK_BIT(CHECK_ATTRIBUTES));
    assert_int_equal(finish(&partial)->coverage[CHECK_ATTRIBUTES], COVERAGE_FAILED);
    assert_mentions(partial.comparison.have.failure, "attributes");
    assert_int_equal(partial.comparison.have.coverage[CHECK_PROXY_PROTOCOL], COVERED);
}

TEST(one_listeners_attributes_do_not_cover_anothers)
{
    struct fixture *fixture = fixture_lbc();

    fixture_annotate(fixture, "listener-attributes.TCP-443", "tcp.idle_timeout.seconds=400");

    struct read read = plan_claimed(fixture);

    read.details.attribute_listeners.items[0] = "TCP-80";
    assert_int_equal(finish(&read)->coverage[CHECK_ATTRIBUTES], COVERAGE_FAILED);
}

TEST(a_listener_that_wrongly_terminates_tls_has_no_attributes_to_compare)
{
    struct fixture *fixture = fixture_lbc();

    fixture_terminate_tls(fixture);
    fixture_annotate(fixture, "listener-attributes.TCP-443", "tcp.idle_timeout.seconds=400");
    assert_finds(fixture, "tls");
}

TEST(a_field_of_an_unknown_detail_is_not_covered)
{
    static const struct field fields[] = {
        {CHECK_ATTRIBUTES, "port 443", "new.attribute"},
        {CHECK_DNS_LABEL},
    };

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        struct read read = plan_claimed(fixture_lbc());

        lb_add(scratch, &read.comparison.want, fields[i].check, fields[i].scope, fields[i].name,
               "1")
            ->optional = true;
        assert_int_equal(finish(&read)->coverage[fields[i].check], COVERAGE_FAILED);
    }
}

TEST(a_denial_reaches_every_check_with_a_field_in_that_detail)
{
    struct fixture *fixture = fixture_nlb();

    /* The row's check is `attributes`, and this field's is `proxy-protocol`. */
    fixture_annotate(fixture, "target-group-attributes", ATTRIBUTE_PROXY "=true");

    struct read read = plan_claimed(fixture);

    read.details.errors[DETAIL_TARGET_GROUP_ATTRIBUTES] = ERROR_DENIED;
    assert_int_equal(finish(&read)->coverage[CHECK_PROXY_PROTOCOL], COVERAGE_DENIED);
    assert_int_equal(read.comparison.have.coverage[CHECK_HEALTH_CHECK], COVERED);
    assert_null(read.comparison.have.failure);
}

TEST(a_denied_detail_is_never_taken_for_one_that_nobody_planned)
{
    for (size_t i = 0; i < COUNT_OF(setups); i++)
        for (size_t j = 0; j < COUNT_OF(samples); j++)
            for (enum detail detail = 0; detail < DETAIL_COUNT; detail++) {
                struct read read = plan_sample(&setups[i], &samples[j]);

                if (read.details.needs[detail])
                    read.details.errors[detail] = ERROR_DENIED;
                if (finish(&read)->failure)
                    fail_msg("%s, %s, detail %u: %s", setups[i].name, samples[j].key, detail,
                             read.comparison.have.failure);
            }
}

TEST(the_list_alone_covers_only_the_checks_that_need_no_detail)
{
    struct read read = plan_claimed(fixture_lbc());

    read.details = read.fixture->details;
    assert_int_equal(finish(&read)->coverage[CHECK_EXPOSURE], COVERED);
    assert_int_equal(read.comparison.have.coverage[CHECK_LISTENERS], COVERAGE_UNREAD);
    assert_null(read.comparison.have.failure);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_compared_row_gives_an_expected_field_whose_detail_is_read),
        UNIT(an_optional_field_whose_detail_was_not_read_is_not_covered),
        UNIT(one_listeners_attributes_do_not_cover_anothers),
        UNIT(a_listener_that_wrongly_terminates_tls_has_no_attributes_to_compare),
        UNIT(a_field_of_an_unknown_detail_is_not_covered),
        UNIT(a_denial_reaches_every_check_with_a_field_in_that_detail),
        UNIT(a_denied_detail_is_never_taken_for_one_that_nobody_planned),
        UNIT(the_list_alone_covers_only_the_checks_that_need_no_detail),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
