// The shapes of an 8B model, and tensors past 2 GiB. They would take too long without a GPU.
#include "comparison.hpp"
#include "llama_graphs.hpp"
#include "tandem_backend.hpp"

#include <gtest/gtest.h>

namespace {

class full_size : public testing::Test {
  void SetUp() override {
    if (!tandem_has_gpu())
      GTEST_SKIP() << "needs a GPU";
  }
};

TEST_F(full_size, matmuls) {
  const auto expect_product = [](ggml_type format, int64_t depth, int64_t rows, int64_t tokens) {
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      s.run({project(s, format, rows, activations(s, depth, tokens))});
    });
  };
  for (const ggml_type format : {GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, GGML_TYPE_Q8_0, GGML_TYPE_Q4_0})
    for (const int64_t tokens : {1, 8, 33}) {
      expect_product(format, 4096, 14336, tokens);
      expect_product(format, 14336, 4096, tokens);
    }
  expect_product(GGML_TYPE_Q4_K, 4096, 14336, 512);
  expect_product(GGML_TYPE_Q6_K, 14336, 4096, 512);
  expect_product(GGML_TYPE_Q6_K, 4096, 128256, 1);
  expect_product(GGML_TYPE_F16, 4096, 1024, 1);
  expect_product(GGML_TYPE_F16, 4096, 1024, 200);
}

TEST_F(full_size, layer_chains) {
  for (const int64_t tokens : {1, 8, 130})
    expect_as_reference(tolerance::chain, [&](scenario &s) {
      s.run(attention_inputs(s, {.format = GGML_TYPE_Q4_K,
                                 .value_format = GGML_TYPE_Q6_K,
                                 .width = 4096,
                                 .tokens = tokens,
                                 .head_size = 128,
                                 .heads = 32,
                                 .cache_heads = 8}));
      s.run({feed_forward(s, GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, 14336, activations(s, 4096, tokens))});
    });
}

TEST_F(full_size, attention_over_a_long_cache) {
  // The reference sums values in F16, and so errs more the longer the cache is.
  constexpr double limit = 2e-3;
  for (const int64_t queries : {1, 8, 512})
    expect_as_reference(limit, [&](scenario &s) {
      s.run({flash_attention(s, {.head_size = 128,
                                 .queries = queries,
                                 .cache_length = 8448,
                                 .used_length = 8192 + queries / 2,
                                 .cache_heads = queries < 512 ? 8 : 1,
                                 .head_ratio = 4})});
    });
}

// A card with few units cuts these into several launches.
TEST_F(full_size, long_steps) {
  expect_as_reference(2e-3, [](scenario &s) {
    s.run({project(s, GGML_TYPE_Q4_K, 14336, activations(s, 4096, 1300))});
    s.run({flash_attention(s, {.head_size = 128,
                               .queries = 2048,
                               .cache_length = 8448,
                               .used_length = 8448,
                               .cache_heads = 4,
                               .head_ratio = 4})});
  });
}

TEST_F(full_size, weights_past_2_gib_are_read_to_their_end) {
  constexpr int64_t width = 8192, rows = 250000;
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    ggml_tensor *table = s.weight(GGML_TYPE_Q8_0, {width, rows});
    ggml_tensor *last = s.input(GGML_TYPE_I32, {3}, {rows - 100, rows - 1});
    s.run({ggml_mul_mat(s, table, s.input(GGML_TYPE_F32, {width}))});
    s.run({ggml_get_rows(s, table, last)});
  });
}

TEST_F(full_size, image_columns_past_2_billion_are_written_to_their_end) {
  constexpr int64_t side = 1024, channels = 256; // 2.4e9 results
  expect_as_reference(tolerance::exact, [](scenario &s) {
    ggml_tensor *columns = ggml_im2col(s, s.input(GGML_TYPE_F16, {3, 3, channels, 1}),
                                       s.input(GGML_TYPE_F32, {side, side, channels, 1}), 1, 1, 1,
                                       1, 1, 1, true, GGML_TYPE_F16);
    ggml_tensor *rows = ggml_reshape_2d(s, columns, 9 * channels, side * side);
    s.run({ggml_get_rows(s, rows, s.input(GGML_TYPE_I32, {512}, {0, side * side - 1})),
           ggml_get_rows(s, rows,
                         s.input(GGML_TYPE_I32, {64}, {side * side - 16, side * side - 1}))});
  });
}

TEST_F(full_size, activations_past_2_gib_are_written_to_their_end) {
  constexpr int64_t width = 4096, rows = 140000;
  expect_as_reference(tolerance::coarse_rounding, [](scenario &s) {
    ggml_tensor *order = s.input(GGML_TYPE_I32, {rows}, {0, 63});
    ggml_tensor *x = ggml_get_rows(s, s.input(GGML_TYPE_F32, {width, 64}), order);
    s.run({ggml_sum_rows(s, ggml_silu(s, scaled_norm(s, x)))});
  });
}

} // namespace
