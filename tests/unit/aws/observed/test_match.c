#include "aws/api/names.h"
#include "aws/fixture.h"
#include "aws/observed/orphans.h"

static struct balancers region;
static struct settings settings;

static struct balancer *add_balancer(const char *name, enum controller_kind kind,
                                     const char *cluster)
{
    struct balancer *balancer = ARENA_NEW(scratch, struct balancer);

    *balancer = (struct balancer){
        .name = name,
        .dns_name = arena_printf(scratch, "%s-%u.elb.us-east-1.amazonaws.com", name, region.count),
        .arn = arena_printf(scratch, "arn:%u", region.count),
        .vpc = "vpc-1",
        .owner_tags = {kind, kind ? "shop/web" : NULL},
    };
    if (cluster)
        strings_add(scratch, &balancer->owner_tags.clusters, cluster);
    *LIST_PUSH(scratch, &region) = balancer;
    return balancer;
}

/* An empty region, and a Service without an address. */
static struct service *reset_region(struct fixture *fixture, const char *cluster_name)
{
    region = (struct balancers){0};
    settings = (struct settings){.region = "us-east-1", .cluster_name = cluster_name};
    fixture->service.addresses.count = 0;
    return &fixture->service;
}

static void publish(struct service *service, const struct balancer *balancer)
{
    strings_add(scratch, &service->addresses, text_upper(scratch, balancer->dns_name));
}

static struct cluster identify(const struct service *service, struct cluster before)
{
    return aws_identify_cluster(
        scratch, &settings, &before, aws_inventory_new(scratch, region),
        aws_service_identities(scratch, (struct services){&service, service != NULL, 1}));
}

static struct lb_match match(const struct service *service)
{
    struct cluster cluster = identify(service, (struct cluster){0});
    struct annotations annotations = {service, aws_claim(service).controller};

    return aws_match(scratch, &cluster, &annotations,
                     aws_candidates(scratch, aws_inventory_new(scratch, region), service));
}

/* Returns the orphans' names, or the reason why none is reported. */
static const char *orphans_with(const struct service *service, struct cluster before)
{
    struct cluster cluster = identify(service, before);
    struct orphans orphans = {0};
    struct strings names = {0};
    struct error err;

    if (!aws_find_orphans(scratch, &settings, &cluster, aws_inventory_new(scratch, region),
                          (struct services){&service, service != NULL, 1}, &orphans, &err))
        return arena_strdup(scratch, err.text);
    for (unsigned i = 0; i < orphans.count; i++)
        strings_add(scratch, &names, orphans.items[i].name);
    return strings_join(scratch, names, " ");
}

static const char *orphans(const struct service *service)
{
    return orphans_with(service, (struct cluster){0});
}

#define OLD_NAME "affffffffffffffffffffffffffffff0"

TEST(class_type_and_finalizer_decide_which_controller_claims_a_service)
{
    struct fixture *fixture = fixture_classic();
    struct service *service = &fixture->service;

    assert_ptr_equal(aws_claim(service).controller, &aws_cloud_controller);
    assert_null(aws_claim(service).unclaimed_cause);
    fixture_annotate(fixture, "type", "external");
    assert_mentions(aws_claim(service).unclaimed_fix, "nlb-target-type");
    service->type = SERVICE_NODE_PORT;
    assert_int_equal(aws_claim(service).kind, CLAIM_NONE);
    fixture_annotate(fixture, "nlb-target-type", "ip");
    assert_int_equal(aws_claim(service).kind, CLAIM_LEFTOVER);
    service->type = SERVICE_LOAD_BALANCER;
    service->load_balancer_class = "example.com/nlb";
    assert_int_equal(aws_claim(service).kind, CLAIM_FOREIGN);
    strings_add(scratch, &service->finalizers, "service.k8s.aws/resources");
    assert_ptr_equal(aws_claim(service).controller, &aws_load_balancer_controller);
    service->load_balancer_class = "eks.amazonaws.com/nlb";
    assert_ptr_equal(aws_claim(service).controller, &aws_auto_mode);
}

TEST(names_come_from_the_uid_and_from_host_names)
{
    const struct service *service = &fixture_classic()->service;

    assert_string_equal(aws_uid_name(scratch, service), UID_NAME);
    assert_string_equal(aws_name_in_hostname(scratch, "internal-a1-22.us-east-1.elb.amazonaws.com"),
                        "a1");
    assert_string_equal(aws_name_in_hostname(scratch, "My-Nlb-0f.elb.cn-north-1.amazonaws.com.cn"),
                        "My-Nlb");
    assert_null(aws_name_in_hostname(scratch, "my-shop.example.com"));
    assert_null(aws_name_in_hostname(scratch, "a&Action=b-1.elb.example.com"));
    /* printf %s "prod${UID}internal" | sha256sum */
    assert_string_equal(aws_generated_name(scratch, "prod", service, "internal"),
                        "k8s-shop-web-a90320b548");
}

TEST(the_same_service_name_in_another_cluster_is_no_duplicate_or_orphan)
{
    struct service *service = reset_region(fixture_lbc(), "prod");
    struct balancer *own = add_balancer("own", CONTROLLER_LBC, "prod");

    add_balancer("other", CONTROLLER_LBC, "prod-eu");
    assert_int_equal(match(service).all.count, 1);
    assert_ptr_equal(match(service).in_use, own);
    assert_string_equal(orphans(service), "");
    assert_string_equal(orphans(NULL), "own");
}

TEST(of_two_load_balancers_the_one_in_the_status_is_in_use)
{
    struct service *service = reset_region(fixture_lbc(), "prod");
    struct balancer *old = add_balancer(UID_NAME, CONTROLLER_CLOUD, "prod");
    struct balancer *own = add_balancer("own", CONTROLLER_LBC, "prod");

    assert_int_equal(match(service).all.count, 2);
    assert_ptr_equal(match(service).in_use, own);
    publish(service, old);
    assert_ptr_equal(match(service).in_use, old);
    assert_string_equal(orphans(service), "");
}

TEST(service_tags_alone_do_not_match_while_the_cluster_is_unknown)
{
    struct service *service = reset_region(fixture_lbc(), NULL);
    struct balancer *nlb = add_balancer("nlb", CONTROLLER_LBC, "prod");

    assert_null(match(service).in_use);
    assert_true(match(service).needs_cluster_name);
    assert_mentions(orphans(service), "--cluster-name");
    nlb->name = aws_generated_name(scratch, "prod", service, "internet-facing");
    assert_ptr_equal(match(service).in_use, nlb);
}

TEST(a_generated_name_matches_under_any_cluster_name)
{
    struct service *service = reset_region(fixture_lbc(), "prod");
    struct balancer *nlb = add_balancer("nlb", CONTROLLER_LBC, "eks-prod");

    service->type = SERVICE_NODE_PORT;
    assert_null(match(service).in_use);
    nlb->name = aws_generated_name(scratch, "eks-prod", service, "internet-facing");
    assert_ptr_equal(match(service).in_use, nlb);
}

TEST(the_clusters_name_is_learnt_from_its_own_load_balancers_and_remembered)
{
    struct service *service = reset_region(fixture_nlb(), NULL);

    add_balancer(UID_NAME, CONTROLLER_CLOUD, "prod");
    add_balancer(OLD_NAME, CONTROLLER_CLOUD, "prod");
    assert_string_equal(orphans(service), OLD_NAME);
    assert_mentions(orphans(NULL), "--cluster-name");
    assert_string_equal(orphans_with(NULL, identify(service, (struct cluster){0})),
                        UID_NAME " " OLD_NAME);
}

TEST(a_name_that_the_tags_contradict_gives_no_orphans)
{
    struct service *service = reset_region(fixture_nlb(), "staging");

    add_balancer(UID_NAME, CONTROLLER_CLOUD, "prod");
    add_balancer(OLD_NAME, CONTROLLER_CLOUD, "staging");
    assert_mentions(orphans(service), "tagged \"prod\"");
    settings.cluster_name_guessed = true;
    assert_string_equal(orphans(service), "");
}

TEST(copied_tags_and_other_vpcs_make_no_orphan)
{
    struct service *service = reset_region(fixture_nlb(), "kubernetes");

    add_balancer(UID_NAME, CONTROLLER_CLOUD, "kubernetes");
    add_balancer("hand-made", CONTROLLER_CLOUD, "kubernetes");
    add_balancer(OLD_NAME, CONTROLLER_CLOUD, "kubernetes")->vpc = "vpc-2";
    assert_string_equal(orphans(service), "");
}

TEST(an_nlb_is_an_orphan_once_its_service_is_another_controllers)
{
    struct service *service = reset_region(fixture_auto_mode(), "prod");

    add_balancer("old", CONTROLLER_LBC, "prod");
    assert_null(match(service).in_use);
    assert_string_equal(orphans(service), "old");
    strings_add(scratch, &service->finalizers, "service.k8s.aws/resources");
    assert_string_equal(orphans(service), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(class_type_and_finalizer_decide_which_controller_claims_a_service),
        UNIT(names_come_from_the_uid_and_from_host_names),
        UNIT(the_same_service_name_in_another_cluster_is_no_duplicate_or_orphan),
        UNIT(of_two_load_balancers_the_one_in_the_status_is_in_use),
        UNIT(service_tags_alone_do_not_match_while_the_cluster_is_unknown),
        UNIT(a_generated_name_matches_under_any_cluster_name),
        UNIT(the_clusters_name_is_learnt_from_its_own_load_balancers_and_remembered),
        UNIT(a_name_that_the_tags_contradict_gives_no_orphans),
        UNIT(copied_tags_and_other_vpcs_make_no_orphan),
        UNIT(an_nlb_is_an_orphan_once_its_service_is_another_controllers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
