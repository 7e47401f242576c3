#include "graph_builder.hpp"
#include "plan/generic/selectors.hpp"

#include <gmock/gmock.h>

namespace tandem::ggml::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;

constexpr int64_t width = graph_builder::width;

graph llama(int layers, const layer_options &options, unsigned seed = 0) {
  graph_builder build;
  tensor_id value = build.leaf({width, options.tokens, 1, 1});
  for (int layer = 0; layer < layers; ++layer)
    value = build.llama_layer(value, options);
  build[value].is_output = true;
  return build.finish(seed);
}

TEST(fusion, a_llama_layer_takes_five_steps_for_any_number_of_tokens) {
  for (const int64_t tokens : {1, 3, 512})
    EXPECT_THAT(
        summarise(llama(1, {.tokens = tokens})),
        ElementsAre("matmul: RMS_NORM MUL MUL_MAT ROPE MUL_MAT MUL_MAT ROPE SET_ROWS SET_ROWS",
                    "attention: FLASH_ATTN_EXT", "matmul: MUL_MAT ADD",
                    "matmul: RMS_NORM MUL MUL_MAT MUL_MAT SWIGLU", "matmul: MUL_MAT ADD"));
}

TEST(fusion, biases_take_no_step) {
  for (const int64_t tokens : {1, 7})
    EXPECT_THAT(summarise(llama(1, {.tokens = tokens, .has_biases = true})), SizeIs(5));
}

TEST(fusion, a_matrix_for_each_head_takes_parallel_sequences_as_tokens) {
  graph_builder build;
  const tensor_id heads = build.weight({width, 128, 3, 1}, element_type::q8_0);
  const tensor_id result =
      build.node("MUL_MAT", {heads, build.leaf({width, 1, 3, 4})}, {128, 1, 3, 4});
  build.node("SQR", {result});
  EXPECT_THAT(summarise(build.finish()), Contains(StartsWith("matmul: MUL_MAT")));
}

graph_builder layer_with_head_norms(element_type cache = element_type::f16) {
  graph_builder build;
  build.llama_layer(build.leaf({width, 2, 1, 1}),
                    {.tokens = 2, .has_head_norms = true, .cache = cache});
  return build;
}

TEST(head_norms, of_queries_and_keys_share_a_step) {
  const auto steps = summarise(layer_with_head_norms().finish());
  ASSERT_THAT(steps, SizeIs(6));
  EXPECT_EQ(steps[0], "matmul: RMS_NORM MUL MUL_MAT MUL_MAT MUL_MAT SET_ROWS");
  EXPECT_EQ(steps[1], "rows: RMS_NORM MUL ROPE RMS_NORM MUL ROPE SET_ROWS");
}

TEST(head_norms, that_rotate_differently_still_share_it) {
  graph_builder build = layer_with_head_norms();
  build[build.find("ROPE")].parameters.words[rope_parameter::rotated_size] /= 2;
  EXPECT_THAT(summarise(build.finish()),
              Contains("rows: RMS_NORM MUL ROPE RMS_NORM MUL ROPE SET_ROWS"));
}

TEST(whole_norms, of_queries_and_keys_share_a_step_before_their_rope) {
  EXPECT_THAT(summarise(llama(1, {.tokens = 20, .has_whole_norms = true})),
              ::testing::AllOf(SizeIs(7), Contains("rows: RMS_NORM MUL RMS_NORM MUL"),
                               Contains("rows: ROPE ROPE SET_ROWS")));
}

TEST(attention, that_is_spelt_out_keeps_its_cap_slopes_and_sinks) {
  constexpr int64_t size = 64, heads = 4, length = 256;
  graph_builder build;
  const auto scaled = [&](tensor_id value, float factor) {
    const tensor_id made = build.node("SCALE", {value});
    build[made].parameters.words = {std::bit_cast<int32_t>(factor)};
    return made;
  };
  const tensor_id scores = build.node(
      "MUL_MAT",
      {build.leaf({size, length, heads, 1}, element_type::f16), build.leaf({size, 1, heads, 1})},
      {length, 1, heads, 1});
  const tensor_id weights =
      build.node("SOFT_MAX", {scaled(build.node("TANH", {scaled(scores, 0.125F)}), -32),
                              build.leaf({length, 1, 1, 1}), build.weight({heads, 1, 1, 1})});
  build[weights].parameters.words = {std::bit_cast<int32_t>(0.5F), std::bit_cast<int32_t>(8.0F)};
  build.node("MUL_MAT", {build.leaf({length, size, heads, 1}, element_type::f16), weights},
             {size, 1, heads, 1});

  const plan made = make_plan(build.finish(), tuned_limits());
  const auto found = std::ranges::find_if(made.steps, [](const step &each) {
    return std::holds_alternative<tuned::attention>(each.work);
  });
  ASSERT_NE(found, made.steps.end());
  const generic_attention &op = std::get<tuned::attention>(found->work).op;
  EXPECT_EQ(op.scale, -2);
  EXPECT_EQ(op.soft_cap, 16);
  EXPECT_EQ(op.slopes.max_bias(), 8);
  EXPECT_NE(op.sinks.data, nullptr);
}

TEST(quantised_caches, are_written_in_one_more_step) {
  for (const auto &[cache, step] : {std::pair{element_type::q8_0, "rows: ROPE SET_ROWS SET_ROWS"},
                                    {element_type::q4_0, "rows: ROPE SET_ROWS SET_ROWS"},
                                    {element_type::q5_1, "interpreter: ROPE SET_ROWS SET_ROWS"}})
    EXPECT_THAT(summarise(llama(1, {.cache = cache})), ::testing::AllOf(SizeIs(6), Contains(step)));
}

TEST(quantised_caches, take_two_more_steps_if_the_heads_are_transformed) {
  for (const int64_t tokens : {1, 3})
    EXPECT_THAT(summarise(llama(
                    1, {.tokens = tokens, .cache = element_type::q8_0, .transforms_heads = true})),
                SizeIs(7));
}

graph_builder mixture(int64_t tokens = 2, const mixture_options &options = {}) {
  graph_builder build;
  build.mixture(build.leaf({width, tokens, 1, 1}), options);
  return build;
}

TEST(experts, take_three_steps_for_a_few_tokens) {
  for (const int64_t tokens : {1, 2})
    EXPECT_THAT(summarise(mixture(tokens).finish()),
                ElementsAre("matmul: RMS_NORM MUL MUL_MAT",
                            "matmul: RMS_NORM MUL SOFT_MAX ARGSORT GET_ROWS SUM_ROWS CLAMP DIV "
                            "MUL_MAT_ID MUL_MAT_ID SWIGLU",
                            "matmul: MUL_MAT_ID MUL ADD ADD ADD"));
}

TEST(experts, have_the_other_matmuls_of_their_graph_take_the_same_kernel) {
  const auto first_is_among_sums = [](const graph &work) {
    return std::get<tuned::matmul>(make_plan(work, tuned_limits()).steps[0].work).is_among_sums;
  };
  EXPECT_TRUE(first_is_among_sums(mixture(1).finish()));
  EXPECT_FALSE(first_is_among_sums(llama(1, {})));
}

TEST(experts, of_many_tokens_are_summed_in_a_step_of_their_own) {
  EXPECT_EQ(summarise(mixture(512).finish()).back(), "rows: MUL ADD ADD ADD");
}

TEST(experts, have_many_tokens_normed_once) {
  EXPECT_EQ(summarise(mixture(512).finish())[0], "rows: RMS_NORM MUL");
}

TEST(experts, may_be_scored_by_a_sigmoid_and_have_scaled_shares) {
  const mixture_options options{.scoring = "SIGMOID", .normalises = false, .scales = true};
  EXPECT_THAT(
      summarise(mixture(2, options).finish()),
      ElementsAre("matmul: RMS_NORM MUL MUL_MAT SIGMOID",
                  "matmul: RMS_NORM MUL ARGSORT GET_ROWS SCALE MUL_MAT_ID MUL_MAT_ID SWIGLU",
                  "matmul: MUL_MAT_ID MUL ADD ADD ADD"));
}

TEST(experts, of_many_tokens_are_chosen_in_a_step_of_their_own) {
  for (const int64_t routes : {2, 3, 4}) {
    EXPECT_THAT(summarise(mixture(512, {.routes = routes}).finish()),
                Contains("top-k: SOFT_MAX ARGSORT GET_ROWS SUM_ROWS CLAMP DIV"));
    EXPECT_THAT(summarise(mixture(512, {.routes = routes, .scales = true}).finish()),
                Contains("top-k: SOFT_MAX ARGSORT GET_ROWS SUM_ROWS CLAMP DIV SCALE"));
  }
}

TEST(experts, that_are_ranked_otherwise_are_left_to_the_interpreter) {
  graph_builder build = mixture();
  build[build.find("ARGSORT")].parameters = {};
  EXPECT_EQ(summarise(build.finish())[1],
            "interpreter: SOFT_MAX ARGSORT GET_ROWS SUM_ROWS CLAMP DIV");
}

TEST(experts, that_are_chosen_differently_share_no_step) {
  graph_builder build = mixture();
  const tensor_id other_choices = build.leaf({3, 2, 1, 1}, element_type::i32);
  build[build.find("MUL_MAT_ID", 1)].sources[2] = other_choices;
  const auto steps = summarise(build.finish());
  EXPECT_EQ(std::ranges::count_if(steps,
                                  [](const std::string &step) {
                                    return step.find("MUL_MAT_ID") != std::string::npos;
                                  }),
            3);
}

TEST(fusion, without_tuned_kernels_no_weight_is_packed) {
  const graph work = llama(1, {});
  EXPECT_THAT(make_plan(work, {}).packed_weights, IsEmpty());
  EXPECT_THAT(summarise(work, {}), ::testing::Each(StartsWith("general: ")));
}

TEST(fusion, no_reuse_of_memory_costs_a_step) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const layer_options options{.tokens = seed % 2 == 0 ? 1 : 20, .has_biases = seed % 3 == 0};
    EXPECT_THAT(summarise(llama(3, options, seed)), SizeIs(15)) << "seed " << seed;
  }
}

TEST(fusion, scratch_memory_does_not_grow_with_the_layers) {
  const int64_t widest_result = 3 * width * 4 * 20;
  const plan_limits limits = tuned_limits();
  const int64_t one_layer = make_plan(llama(1, {.tokens = 20}), limits).scratch_bytes;
  EXPECT_LE(make_plan(llama(40, {.tokens = 20}), limits).scratch_bytes,
            one_layer + 2 * widest_result);
}

struct product_and_sum {
  graph_builder build;
  tensor_id product = build.project(build.leaf({width, 2, 1, 1}), width);
  tensor_id sum = build.node("ADD", {product, build.leaf({width, 2, 1, 1})});
};

TEST(fusion_guards, an_output_is_stored) {
  product_and_sum nodes;
  nodes.build[nodes.product].is_output = true;
  EXPECT_THAT(summarise(nodes.build.finish()), ElementsAre("matmul: MUL_MAT", "rows: ADD"));
}

TEST(fusion_guards, a_value_that_another_part_of_the_graph_may_use_is_stored) {
  const product_and_sum nodes;
  graph work = nodes.build.finish();
  EXPECT_THAT(summarise(work), SizeIs(1));
  for (const int uses : {2, -1}) {
    work.tensors[nodes.product].uses = uses;
    EXPECT_THAT(summarise(work), SizeIs(2));
  }
}

TEST(fusion_guards, a_value_with_a_view_that_the_host_may_read_is_stored) {
  product_and_sum nodes;
  nodes.build.reshape(nodes.product, {2 * width, 1, 1, 1});
  EXPECT_THAT(summarise(nodes.build.finish()), SizeIs(2));
}

TEST(fusion_guards, a_matmul_waits_for_the_writer_of_its_residual) {
  graph_builder build;
  const tensor_id input = build.leaf({width, 2, 1, 1});
  const tensor_id product = build.project(input, width), square = build.node("SQR", {input});
  build[square].is_output = true;
  build.node("ADD", {product, square});
  EXPECT_THAT(summarise(build.finish()), ElementsAre("rows: SQR", "matmul: MUL_MAT ADD"));
}

TEST(fusion_guards, a_step_does_not_overtake_a_reader_of_the_cache_that_it_writes) {
  graph_builder build;
  const tensor_id cache = build.leaf({width, 8, 1, 1}, element_type::f16);
  const tensor_id rows = build.project(build.leaf({width, 2, 1, 1}), width);
  build.node("CONT", {cache});
  build.set_rows(cache, rows);
  EXPECT_THAT(summarise(build.finish()),
              ElementsAre("interpreter: CONT", "matmul: MUL_MAT SET_ROWS"));
}

TEST(fusion_guards, a_weight_that_must_stay_plain_is_not_packed) {
  product_and_sum nodes;
  const tensor_id weight = nodes.build[nodes.product].sources[0];
  nodes.build[weight].may_pack = false;
  const plan made = make_plan(nodes.build.finish(), tuned_limits());
  EXPECT_THAT(made.packed_weights, IsEmpty());
  EXPECT_THAT(made.plain_weights, ElementsAre(bytes_of(nodes.build[weight].view)));
}

} // namespace
} // namespace tandem::ggml::testing
