#define ZLIB_CONST
#include <openssl/evp.h>
#include <string.h>
#include <zlib.h>

#include "intent/world.h"

#define HELM "annotations: {" OF_RELEASE "}"
#define SERVICE(metadata) "---\n# Source: app/s.yaml\nkind: Service\nmetadata: {" metadata "}\n"
#define WEB SERVICE("name: web")
#define VALUES "service: {annotations: " ASKS_INTERNAL "}"

static struct intent *with_release(const char *config, const char *defaults, const char *manifest)
{
    struct intent *world = world_new();
    world_load_balancer(world, "web", HELM);
    world_revision(world, NEWEST, config, defaults, manifest);
    return world;
}

static const char *losses(const char *config, const char *defaults, const char *manifest)
{
    return world_losses(with_release(config, defaults, manifest));
}

TEST(a_value_that_the_chart_does_not_render_is_lost_and_a_default_is_no_request)
{
    assert_string_equal(losses(VALUES, "", WEB), "web: " INTERNAL);
    assert_string_equal(losses("", VALUES, WEB), "");
}

TEST(a_rendered_key_that_was_removed_is_lost_and_its_rendered_value_wins)
{
    struct intent *world = with_release("service: {annotations: {" TYPE ": '{{ .Values.t }}'}}", "",
                                        SERVICE("name: web, annotations: " ASKS_NLB));
    struct lost_annotations lost = world_declared(world, "web").lost;
    assert_int_equal(lost.count, 1);
    assert_string_equal(lost.items[0].value, "nlb");
    assert_mentions(lost.items[0].cause, "removed");
}

TEST(copied_annotations_of_helm_do_not_make_a_service_the_releases)
{
    assert_string_equal(losses(VALUES, "", SERVICE("name: other")), "");
    assert_string_equal(losses(VALUES, "", SERVICE("name: web, namespace: blog")), "");
    assert_string_equal(losses(VALUES, "",
                               "apiVersion: serving.knative.dev/v1\nkind: Service\n"
                               "metadata: {name: web}"),
                        "");
}

TEST(a_service_is_found_in_a_list_and_in_json)
{
    assert_string_equal(
        losses(VALUES, "", "---\nkind: List\nitems: [{kind: Service, metadata: {name: web}}]"),
        "web: " INTERNAL);
    assert_string_equal(
        losses(VALUES, "", "{\"kind\":\"Service\",\"metadata\":{\"name\":\"web\"}}"),
        "web: " INTERNAL);
}

TEST(the_users_switch_counts_before_the_charts)
{
    assert_string_equal(losses(VALUES, "service: {enabled: false}", WEB), "");
    assert_string_equal(losses("service: {enabled: true, annotations: " ASKS_INTERNAL "}",
                               "service: {enabled: false}", WEB),
                        "web: " INTERNAL);
}

TEST(a_key_that_feeds_another_object_is_excused_unless_that_is_a_workload)
{
#define FED(kind, key) WEB "---\nkind: " kind "\nspec: {x: \"" key ": true\"}\n"
    assert_string_equal(losses(VALUES, "", FED("ConfigMap", INTERNAL)), "");
    assert_string_equal(losses(VALUES, "", FED("'Kafka'", INTERNAL)), "");
    assert_string_equal(losses(VALUES, "", FED("Deployment", INTERNAL)), "web: " INTERNAL);
    assert_string_equal(losses(VALUES, "", FED("ConfigMap", INTERNAL "-x")), "web: " INTERNAL);
}

TEST(split_dots_are_rejoined_and_a_boolean_stands_for_its_text)
{
    struct intent *world = with_release(
        "service: {service: {beta: {kubernetes: {io/aws-load-balancer-internal: true}}}}", "", WEB);
    struct lost_annotation lost = world_declared(world, "web").lost.items[0];
    assert_string_equal(lost.key, INTERNAL);
    assert_string_equal(lost.value, "true");
    assert_string_equal(lost.source, "Helm release shop/app, values at service");
    assert_mentions(lost.cause, "--set");

    world_load_balancer(world, "web",
                        "annotations: {" OF_RELEASE ", service: "
                        "'map[beta:map[kubernetes:map[io/aws-load-balancer-internal:true]]]'}");
    assert_string_equal(world_losses(world), "");
}

TEST(after_a_failed_upgrade_a_key_must_be_lost_by_both_revisions)
{
    struct intent *world =
        with_release("service: {annotations: {" INTERNAL ": true, " TYPE ": nlb}}", "", WEB);
    world_revision(world, DEPLOYED, VALUES, "", WEB);
    assert_string_equal(world_losses(world), "web: " INTERNAL);
    world_revision(world, DEPLOYED, "", "", WEB);
    assert_string_equal(world_losses(world), "");
}

TEST(a_service_out_of_sight_silences_only_the_blocks_that_address_it)
{
    struct intent *world = with_release(VALUES ", web: {annotations: " ASKS_NLB "}", "",
                                        WEB SERVICE("name: api, namespace: blog"));
    world->options.only_namespace = "shop";
    assert_string_equal(world_losses(world), "web: " TYPE);
}

TEST(a_release_name_that_is_no_name_reaches_no_selector)
{
    struct service service = {.namespace = "shop"};
    pairs_add(scratch, &service.annotations, "meta.helm.sh/release-name", "a),owner notin (b");
    assert_null(release_key_of(scratch, &service));
    service.annotations.items[0].value = "a.b-c";
    assert_string_equal(release_key_of(scratch, &service), "shop/a.b-c");
}

static char *base64(const void *bytes, size_t length)
{
    char *text = arena_alloc(scratch, length * 2 + 8);
    EVP_EncodeBlock((unsigned char *)text, bytes, (int)length);
    return text;
}

/* JSON of this many bytes, as Helm stores it. */
static char *stored_release(size_t size)
{
    char *json = memset(arena_alloc(scratch, size), ' ', size);
    json[0] = '{';
    json[1] = '}';
    Bytef *packed = arena_alloc(scratch, size);
    z_stream stream = {.next_in = (const Bytef *)json,
                       .avail_in = (uInt)size,
                       .next_out = packed,
                       .avail_out = (uInt)size};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return base64(packed, stream.total_out);
}

static enum error_kind unpack(const char *stored)
{
    struct error err = {0};
    cJSON *release = revision_unpack(stored, &err);
    assert_true((release != NULL) == (err.kind == ERROR_NONE));
    assert_false(text_has(err.text, "hunter2"));
    cJSON_Delete(release);
    return err.kind;
}

TEST(a_release_unpacks_up_to_the_limit)
{
    assert_int_equal(unpack(stored_release(100000)), ERROR_NONE);
    assert_int_equal(unpack(base64("{}", 2)), ERROR_NONE);
    assert_int_equal(unpack(stored_release(REVISION_MOST_BYTES + 1)), ERROR_TOO_LARGE);
}

TEST(a_damaged_release_is_refused_and_not_quoted)
{
    char *cut = stored_release(100000);
    cut[40] = '\0';
    assert_int_equal(unpack(cut), ERROR_MALFORMED);
    assert_int_equal(unpack(NULL), ERROR_MALFORMED);
    assert_int_equal(unpack("hunter2!"), ERROR_MALFORMED);
    assert_int_equal(unpack(base64("{hunter2", 8)), ERROR_MALFORMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_value_that_the_chart_does_not_render_is_lost_and_a_default_is_no_request),
        UNIT(a_rendered_key_that_was_removed_is_lost_and_its_rendered_value_wins),
        UNIT(copied_annotations_of_helm_do_not_make_a_service_the_releases),
        UNIT(a_service_is_found_in_a_list_and_in_json),
        UNIT(the_users_switch_counts_before_the_charts),
        UNIT(a_key_that_feeds_another_object_is_excused_unless_that_is_a_workload),
        UNIT(split_dots_are_rejoined_and_a_boolean_stands_for_its_text),
        UNIT(after_a_failed_upgrade_a_key_must_be_lost_by_both_revisions),
        UNIT(a_service_out_of_sight_silences_only_the_blocks_that_address_it),
        UNIT(a_release_name_that_is_no_name_reaches_no_selector),
        UNIT(a_release_unpacks_up_to_the_limit),
        UNIT(a_damaged_release_is_refused_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
