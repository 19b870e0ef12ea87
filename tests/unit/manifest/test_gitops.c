#include "lbdrift/yaml.h"
#include "manifest/gitops.h"
#include "manifest/sample_keys.h"
#include "unit.h"

#define ESCAPED "service\\.beta\\.kubernetes\\.io/aws-load-balancer-"
#define POINTER "/metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-"

static struct gitops_sources scan(const char *text)
{
    struct error err = {0};
    cJSON *object = yaml_parse("test", text, &err);
    assert_non_null(object);
    struct gitops_sources sources = gitops_scan(
        scratch, object, &(struct scan_options){.source_ranges = true, .unknown_keys = true});
    cJSON_Delete(object);
    return sources;
}

static struct gitops_source source_of(const char *source)
{
    return scan(arena_printf(scratch,
                             "{apiVersion: argoproj.io/v1alpha1, kind: Application, "
                             "spec: {source: {%s}}}",
                             source))
        .items[0];
}

static struct block_set values_of(const char *helm)
{
    return source_of(arena_printf(scratch, "chart: web, helm: {%s}", helm)).values;
}

TEST(the_last_parameter_of_a_name_beats_the_values)
{
    struct block_set set = values_of("valuesObject: {a: {" TYPE ": one, " INTERNAL ": 'true'}}, "
                                     "parameters: [{name: 'a." ESCAPED "type', value: two}, "
                                     "{name: 'a." ESCAPED "type', value: 'x,y'}]");
    const struct block_entry *entry = blocks_find_entry(&set, "a", TYPE);
    assert_string_equal(entry->value, "x,y");
    assert_string_equal(entry->field, "spec.source.helm.parameters[1]");
    assert_string_equal(blocks_find_entry(&set, "a", INTERNAL)->field,
                        "spec.source.helm.valuesObject");
}

TEST(null_takes_back_a_key_or_a_map_unless_it_is_forced_to_be_text)
{
#define NLB_AND "valuesObject: {a: " ASKS_NLB "}, "
    assert_int_equal(values_of(NLB_AND "parameters: [{name: a, value: 'null'}]").entry_count, 0);
    assert_int_equal(values_of(NLB_AND "fileParameters: [{name: a, path: f}]").entry_count, 0);
    assert_int_equal(values_of(NLB_AND "parameters: [{name: 'a." ESCAPED
                                       "type', value: 'null', forceString: true}]")
                         .entry_count,
                     1);
}

TEST(bare_and_doubly_escaped_dots_split_a_key_and_quotation_marks_do_not)
{
    struct block_set set = values_of(
        "parameters: [{name: a." TYPE ", value: nlb}, "
        "{name: 'b.service\\\\.beta\\\\.kubernetes\\\\.io/aws-load-balancer-type', value: nlb}, "
        "{name: 'c.\"" ESCAPED "type\"', value: $TYPE}]");
    assert_true(blocks_find_entry(&set, "a", TYPE)->split);
    assert_true(blocks_find_entry(&set, "b", TYPE)->split);
    assert_false(blocks_find_entry(&set, "c", TYPE)->split);
    assert_true(blocks_find_entry(&set, "c", TYPE)->templated);
}

TEST(parameters_can_list_source_ranges)
{
    struct block_set set = values_of(
        "parameters: [{name: a.loadBalancerSourceRanges, value: '{10.0.0.0/8,1.2.3.4/32}'}, "
        "{name: 'b.loadBalancerSourceRanges[0]', value: 10.0.0.0/8}]");
    assert_string_equal(set.blocks.items[0].entries.items[0].value, "10.0.0.0/8,1.2.3.4/32");
    assert_string_equal(set.blocks.items[1].entries.items[0].field,
                        "spec.source.helm.parameters[1]");
}

TEST(an_object_voids_the_string_whose_lines_count_from_the_top_of_the_file)
{
    struct gitops_source source = scan("apiVersion: argoproj.io/v1alpha1\n"
                                       "kind: ApplicationSet\n"
                                       "spec:\n"
                                       " template:\n"
                                       "  spec:\n"
                                       "   source: {chart: void}\n"
                                       "   sources:\n"
                                       "   - ref: values\n"
                                       "   - helm:\n"
                                       "      values: |\n"
                                       "        a:\n"
                                       "          " AWS "nonsense: x\n"
                                       "      valuesObject: {}\n")
                                      .items[0];
    const struct block_entry *entry = blocks_find_entry(&source.voided, "a", AWS "nonsense");
    assert_int_equal(source.values.entry_count, 0);
    assert_int_equal(entry->line, 12);
    assert_string_equal(entry->field, "spec.template.spec.sources[1].helm.values");
}

TEST(a_whole_object_of_another_kind_is_skipped_but_a_setting_named_kind_is_not)
{
    struct block_set set =
        values_of("valuesObject: {controller: {kind: DaemonSet, service: " ASKS_NLB "}, "
                  "extra: {apiVersion: x/v1, kind: Gateway, spec: " ASKS_NLB "}}");
    assert_false(blocks_find_entry(&set, "controller.service", TYPE)->inapplicable);
    assert_true(blocks_find_entry(&set, "extra.spec", TYPE)->inapplicable);
}

TEST(patches_add_and_remove_keys)
{
    struct patches patches =
        source_of("kustomize: {patches: ["
                  "{target: {kind: Service, name: web}, patch: '[{op: add, path: " POINTER
                  "type, value: nlb}, {op: remove, path: " POINTER "internal}]'}, "
                  "{target: {kind: Service, name: web, labelSelector: a}, "
                  "patch: '{metadata: {annotations: " ASKS_NLB "}}'}, "
                  "{target: {kind: Deployment}, patch: '{metadata: {annotations: null}}'}]}")
            .patches;
    assert_string_equal(patches.added.blocks.items[0].service, "web");
    assert_string_equal(patches.added.blocks.items[0].path, "spec.source.kustomize.patches[0]");
    assert_true(patches.added.blocks.items[1].entries.items[0].inapplicable);
    assert_true(patches_remove(&patches, &patches.added.blocks.items[0], INTERNAL));
    assert_false(patches_remove(&patches, &patches.added.blocks.items[0], TYPE));
}

TEST(a_short_text_cannot_grow_into_large_values)
{
#define NINE(item)                                                                                 \
    "[" item ", " item ", " item ", " item ", " item ", " item ", " item ", " item ", " item "]"
#define ALIASES "a: &a " NINE("1") ", b: &b " NINE("*a")
    assert_int_equal(values_of("values: '{" ALIASES ", " TYPE ": nlb}'").entry_count, 1);
    assert_int_equal(
        values_of("values: '{" ALIASES ", c: " NINE("*b") ", " TYPE ": nlb}'").entry_count, 0);
    assert_int_equal(
        values_of("parameters: [{name: 'a[200][1]." ESCAPED "type', value: nlb}]").entry_count, 1);
    assert_int_equal(
        values_of("parameters: [{name: 'a[200][200]." ESCAPED "type', value: nlb}]").entry_count,
        0);
}

TEST(values_with_too_many_parameters_are_left_out)
{
    struct buffer list = {0};
    for (int i = 0; i <= 2000; i++)
        buffer_printf(&list, "{name: p%d, value: x}, ", i);
    const char *helm = arena_printf(scratch, "valuesObject: {a: " ASKS_NLB "}, parameters: [%s]",
                                    buffer_finish(&list, scratch));
    assert_int_equal(values_of(helm).entry_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_last_parameter_of_a_name_beats_the_values),
        UNIT(null_takes_back_a_key_or_a_map_unless_it_is_forced_to_be_text),
        UNIT(bare_and_doubly_escaped_dots_split_a_key_and_quotation_marks_do_not),
        UNIT(parameters_can_list_source_ranges),
        UNIT(an_object_voids_the_string_whose_lines_count_from_the_top_of_the_file),
        UNIT(a_whole_object_of_another_kind_is_skipped_but_a_setting_named_kind_is_not),
        UNIT(patches_add_and_remove_keys),
        UNIT(a_short_text_cannot_grow_into_large_values),
        UNIT(values_with_too_many_parameters_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
