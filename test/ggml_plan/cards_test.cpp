// Plans and launch shapes for NVIDIA's cards, from the smallest to the largest.
#include "graph_builder.hpp"
#include "kernels/attention/launch_choice.hpp"
#include "kernels/matmul/launch_choice.hpp"
#include "plan/step_length.hpp"

#include <gmock/gmock.h>

namespace tandem::ggml::testing {
namespace {

using ::testing::AnyOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

struct card {
  const char *name;
  tuned::device_facts facts;
};

class cards : public ::testing::TestWithParam<card> {};

TEST_P(cards, no_step_of_a_layer_takes_a_general_kernel) {
  plan_limits limits = tuned_limits();
  limits.device = GetParam().facts;
  for (const int64_t tokens : {1, 4, 32, 512}) {
    graph_builder build;
    const tensor_id input = build.leaf({graph_builder::width, tokens, 1, 1});
    build[build.mixture(build.llama_layer(input, {.tokens = tokens}))].is_output = true;
    EXPECT_THAT(summarise(build.finish(), limits), Each(Not(StartsWith("general"))));
  }
}

TEST_P(cards, a_prompt_takes_the_prefill_attention_for_any_head) {
  const tuned::device_facts &device = GetParam().facts;
  for (const int head_size : {64, 128, 256, 512, 576, 1024}) {
    SCOPED_TRACE(head_size);
    tuned::attention_operands work;
    work.head_size = work.value_size = head_size;
    work.query_count = work.key_count = 512;
    work.key_heads = work.sharers = divisor(4);
    const tuned::attention_launch launch = choose_launch(work, /*may_be_quantised=*/false, device);
    EXPECT_TRUE(launch.is_prefill);
    EXPECT_LE(launch.local_bytes, device.local_memory_bytes);
  }
}

TEST_P(cards, a_matvec_announces_the_next_one_s_weights) {
  plan_limits limits = tuned_limits();
  limits.device = GetParam().facts;
  graph_builder build;
  build[build.llama_layer(build.leaf({graph_builder::width, 1, 1, 1}), {})].is_output = true;
  const plan made = make_plan(build.finish(), limits);
  const auto matmul_at = [&](size_t step) {
    return std::get<tuned::matmul>(made.steps.at(step).work);
  };
  const tuned::matmul_job output = matmul_at(2).jobs.at(0), gated = matmul_at(3).jobs.at(0);

  ASSERT_EQ(matmul_at(0).next_weights.size(), 1U);
  EXPECT_EQ(matmul_at(0).next_weights[0].data(), output.weights.data);
  EXPECT_EQ(matmul_at(0).steps_to_next, 2);
  ASSERT_EQ(matmul_at(2).next_weights.size(), 2U);
  EXPECT_EQ(matmul_at(2).next_weights[1].data(), gated.gate_weights);
  EXPECT_TRUE(matmul_at(4).next_weights.empty());
}

TEST_P(cards, a_matvec_s_staged_epilogues_lie_with_sub_groups_that_fetch_their_operands) {
  const tuned::device_facts &device = GetParam().facts;
  tuned::matmul_set set{};
  set.input.tokens = 1;
  set.grid_bytes = 1024; // so that it takes all the readers that it has room for
  for (const uint32_t tiles : {1, 4, 12})
    for (uint32_t slot = 1024; slot <= 8192; slot += 128) {
      set.input.k = tiles * tuned::tile_k;
      set.main_block_pairs = set.block_pairs = 16 * device.compute_units;
      const tuned::matvec_shape shape = choose_matvec(set, {}, {slot, slot}, false, device).value();
      EXPECT_EQ(shape.staged_epilogues, 128U);
      EXPECT_LE(shape.staged_epilogues, (shape.sub_groups - shape.first_converter) * tuned::lanes)
          << tiles << " tiles of " << slot;
    }
}

TEST(long_steps, are_cut_to_suit_the_card) {
  graph_builder build;
  constexpr int64_t width = graph_builder::width, tokens = 512;
  build[build.llama_layer(build.leaf({width, tokens, 1, 1}), {.tokens = tokens})].is_output = true;
  const plan made = make_plan(build.finish(), tuned_limits());
  const auto attention = std::ranges::find_if(made.steps, [](const step &each) {
    return std::holds_alternative<tuned::attention>(each.work);
  });
  ASSERT_NE(attention, made.steps.end());
  constexpr int64_t cache_length = 256;
  EXPECT_EQ(attention->multiply_adds, 2.0 * width * tokens * cache_length);
  EXPECT_EQ(std::next(attention)->multiply_adds, 1.0 * width * width * tokens);

  constexpr double wan_attention = 2.0 * 32'760 * 32'760 * 1536;
  EXPECT_EQ(launch_parts_for(wan_attention, 132, /*has_tensor_cores=*/true), 1U);
  EXPECT_EQ(launch_parts_for(wan_attention, 30, /*has_tensor_cores=*/true), 4U);
  EXPECT_EQ(launch_parts_for(wan_attention, 5, /*has_tensor_cores=*/false), 308U);
  EXPECT_EQ(launch_parts_for(0, 5, /*has_tensor_cores=*/false), 1U);
}

TEST(a_head_start, stays_within_the_weights_and_a_third_of_the_cache) {
  constexpr uint64_t cache_bytes = 3 << 20;
  tuned::matvec_shape shape{};
  shape.groups = 82;
  const uint64_t pieces = uint64_t{shape.sub_groups} * shape.groups;
  for (const size_t bytes : {1'000, 600'000, 33'000'000}) {
    const tuned::matmul work{
        .jobs = {}, .next_weights = {{made_up_address(1 << 30), bytes}}, .steps_to_next = 2};
    tuned::device_facts device{.compute_units = 82, .cache_bytes = cache_bytes};
    const tuned::head_start::pieces found = choose_head_start(work, shape, device).matrices[0];
    EXPECT_LE(found.stride * pieces, bytes);
    EXPECT_LE(found.bytes, found.stride);
    EXPECT_LE(found.bytes * pieces, cache_bytes / 3);
    EXPECT_EQ(found.bytes != 0, bytes > 1'000);
    device.starts_kernels_early = true;
    EXPECT_EQ(choose_head_start(work, shape, device).count, 0U);
  }
}

TEST(turing, leaves_row_kernels_room_for_their_arguments) {
  plan_limits limits = tuned_limits();
  EXPECT_EQ(limits.for_rows().local_memory_bytes, 227 << 10);
  limits.device = {30, 64 << 10};
  EXPECT_EQ(limits.for_rows().local_memory_bytes, 60 << 10);
}

// Attention is their one general step.
TEST(cards_without_tensor_cores, fuse_a_layer_around_integer_matmuls) {
  plan_limits limits = tuned_limits();
  limits.kernels = kernel_set::fused;
  limits.device = {5, 48 << 10};
  for (const int64_t tokens : {1, 4, 32, 512}) {
    graph_builder build;
    const tensor_id input = build.leaf({graph_builder::width, tokens, 1, 1});
    build[build.mixture(build.llama_layer(input, {.tokens = tokens}))].is_output = true;
    const graph work = build.finish();
    EXPECT_THAT(summarise(work, limits),
                Each(AnyOf(Not(StartsWith("general")), HasSubstr("FLASH_ATTN_EXT"))));
    EXPECT_TRUE(make_plan(work, limits).packed_weights.empty());
  }
}

TEST(cards_without_tensor_cores, choose_and_sum_experts_in_matvecs_if_all_groups_run_at_once) {
  const auto steps_with = [](int compute_units, bool specializes = true) {
    graph_builder build;
    build[build.mixture(build.leaf({graph_builder::width, 1, 1, 1}))].is_output = true;
    plan_limits limits = tuned_limits();
    limits.kernels = kernel_set::fused;
    limits.device = {compute_units, 48 << 10};
    limits.device.most_group_items = 1024;
    limits.device.specializes = specializes;
    return summarise(build.finish(), limits).size();
  };
  EXPECT_EQ(steps_with(80), 3);
  EXPECT_EQ(steps_with(1), 5);
  EXPECT_EQ(steps_with(80, /*specializes=*/false), 5);
}

INSTANTIATE_TEST_SUITE_P(
    , cards,
    ::testing::Values(card{"rtx2060", {30, 64 << 10}}, card{"rtx3060", {28, 99 << 10}},
                      card{"rtx4090", {128, 99 << 10}}, card{"rtx5090", {170, 99 << 10, true}},
                      card{"a100", {108, 163 << 10}}, card{"h100", {132, 227 << 10, true}}),
    [](const auto &info) { return info.param.name; });

} // namespace
} // namespace tandem::ggml::testing
