#include "graph_builder.hpp"

#include <gmock/gmock.h>

namespace tandem::ggml::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;

constexpr int64_t width = graph_builder::width;

graph_builder layer_norm_and_matmul(int64_t tokens) {
  graph_builder build;
  const tensor_id normed = build.node("NORM", {build.leaf({width, tokens, 1, 1})});
  const tensor_id scaled = build.node("MUL", {normed, build.weight({width, 1, 1, 1})});
  build.project(build.node("ADD", {scaled, build.weight({width, 1, 1, 1})}), width);
  return build;
}

TEST(first_norm, may_be_the_layer_norm_of_one_token_or_of_many) {
  for (const int64_t tokens : {1, 5, 512})
    EXPECT_THAT(summarise(layer_norm_and_matmul(tokens).finish()),
                ElementsAre("matmul: NORM MUL ADD MUL_MAT"));
  EXPECT_THAT(summarise(layer_norm_and_matmul(2).finish()),
              ElementsAre("rows: NORM MUL ADD", "matmul: MUL_MAT"));
}

TEST(first_norm, with_a_residual_comes_before_the_matmuls_own_norm) {
  graph_builder build;
  const tensor_id sum = build.node(
      "ADD", {build.weighted_norm(build.leaf({width, 1, 1, 1})), build.leaf({width, 1, 1, 1})});
  const tensor_id hidden = build.project(build.weighted_norm(sum), width);
  build.node("ADD", {build.project(hidden, width), sum});
  EXPECT_THAT(summarise(build.finish()),
              ElementsAre("matmul: RMS_NORM MUL ADD RMS_NORM MUL MUL_MAT", "matmul: MUL_MAT ADD"));
}

TEST(first_norm, is_stored_if_the_host_reads_it) {
  graph_builder build = layer_norm_and_matmul(1);
  build[build.find("ADD")].is_output = true;
  const graph work = build.finish();
  const plan made = make_plan(work, tuned_limits());
  ASSERT_EQ(made.steps.size(), 1U);
  const void *const copy = std::get<tuned::matmul>(made.steps[0].work).jobs[0].prologue.copy;
  EXPECT_EQ(copy, work.tensors[build.find("ADD")].view.data);
}

TEST(rms_norm, of_a_long_row_leaves_its_expression_for_the_matmul) {
  const index4 row{8 * width, 1, 1, 1};
  graph_builder build;
  const tensor_id gated = build.node("MUL", {build.leaf(row), build.leaf(row)});
  const tensor_id normed = build.node("MUL", {build.node("RMS_NORM", {gated}), build.weight(row)});
  build.project(normed, width);
  EXPECT_THAT(summarise(build.finish()), ElementsAre("rows: MUL", "matmul: RMS_NORM MUL MUL_MAT"));
}

TEST(matvec, is_alternate_only_after_another_that_is_on_every_unit) {
  for (const int64_t k : {width, 128 * width}) {
    graph_builder build;
    build.project(build.project(build.leaf({k, 4, 1, 1}), width), width);
    const plan made = make_plan(build.finish(), tuned_limits());
    ASSERT_EQ(made.steps.size(), 2U);
    EXPECT_EQ(std::get<tuned::matmul>(made.steps[1].work).is_alternate, k == width);
  }
}

TEST(pad, by_nothing_takes_no_step) {
  graph_builder build;
  build.project(build.node("PAD", {build.project(build.leaf({width, 3, 1, 1}), width)}), width);
  EXPECT_THAT(summarise(build.finish()), ElementsAre("matmul: MUL_MAT", "matmul: MUL_MAT"));
}

TEST(ranking, that_the_host_reads_keeps_its_step) {
  graph_builder build;
  build.mixture(build.leaf({width, 1, 1, 1}));
  build[build.find("ARGSORT")].is_output = true;
  EXPECT_THAT(summarise(build.finish()), Contains("interpreter: ARGSORT"));
}

TEST(get_rows, of_a_table_with_one_row_takes_no_step) {
  graph_builder build;
  const tensor_id product = build.project(build.leaf({width, 1, 1, 1}), width);
  const tensor_id row = build.node(
      "GET_ROWS", {product, build.leaf({1, 1, 1, 1}, element_type::i32)}, {width, 1, 1, 1});
  build.node("ADD", {row, build.leaf({width, 1, 1, 1})});
  EXPECT_THAT(summarise(build.finish()), ElementsAre("matmul: MUL_MAT ADD"));
}

} // namespace
} // namespace tandem::ggml::testing
