// FLASH_ATTN_EXT, and the products and softmax that stand for it when it is off.
#include "comparison.hpp"
#include "llama_graphs.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

void expect_flash_as_reference(const attention_shape &shape) {
  expect_as_reference(tolerance::matmul, [&](scenario &s) { s.run({flash_attention(s, shape)}); });
}

class attention : public testing::TestWithParam<std::tuple<int, int>> {
protected:
  static int64_t head_size() { return std::get<0>(GetParam()); }
  static int64_t queries() { return std::get<1>(GetParam()); }
};

TEST_P(attention, shares_a_padded_cache_between_heads) {
  for (const int64_t ratio : {1, 3, 4, 8})
    expect_flash_as_reference({.head_size = head_size(),
                               .queries = queries(),
                               .cache_length = 256,
                               .used_length = queries() + 13 * ratio,
                               .cache_heads = queries() <= 9 ? 2 : 1,
                               .head_ratio = ratio});
}

TEST_P(attention, takes_an_odd_cache_length_with_or_without_a_mask) {
  for (const bool causal : {true, false})
    expect_flash_as_reference({.head_size = head_size(),
                               .queries = queries(),
                               .cache_length = queries() <= 9 ? 601 : 131,
                               .head_ratio = 2,
                               .causal = causal});
}

TEST_P(attention, works_as_separate_operations) {
  const attention_shape shape{.head_size = head_size(), .queries = queries(), .cache_length = 133};
  expect_as_reference(tolerance::matmul, [&](scenario &s) {
    ggml_tensor *query = s.input(f32, {shape.head_size, 4, shape.queries}, {-6, 6});
    ggml_tensor *key = s.input(f16, {shape.head_size, 2, shape.cache_length});
    ggml_tensor *cache = s.input(f16, {shape.cache_length + 7, shape.head_size, 2});
    ggml_tensor *value = ggml_view_3d(s, cache, shape.cache_length, shape.head_size, 2,
                                      cache->nb[1], cache->nb[2], 0);
    ggml_tensor *scores =
        ggml_mul_mat(s, ggml_permute(s, key, 0, 2, 1, 3), ggml_permute(s, query, 0, 2, 1, 3));
    ggml_prec_set_acc(scores, GGML_PREC_F32);
    ggml_tensor *shares = ggml_soft_max_ext(s, scores, causal_mask(s, f32, shape), 0.1f, 0);
    ggml_tensor *mixed = ggml_permute(s, ggml_mul_mat(s, value, shares), 0, 2, 1, 3);
    s.run({ggml_cont_2d(s, mixed, 4 * shape.head_size, shape.queries)});
  });
}

INSTANTIATE_TEST_SUITE_P(, attention,
                         testing::Combine(testing::Values(50, 64, 128),
                                          testing::Values(1, 2, 9, 33, 130)),
                         [](const auto &info) {
                           return "size_" + std::to_string(std::get<0>(info.param)) + "_by_" +
                                  std::to_string(std::get<1>(info.param));
                         });

TEST(attention_options, sequences_slopes_and_caps_apply) {
  for (const int64_t queries : {1, 18}) {
    const attention_shape plain{
        .head_size = 64, .queries = queries, .cache_length = 256, .head_ratio = 3};
    attention_shape sequences = plain, sloped = plain, capped = plain;
    sequences.sequences = 2;
    sloped.max_bias = 8;
    capped.logit_cap = 2;
    for (const attention_shape &shape : {sequences, sloped, capped})
      expect_flash_as_reference(shape);
  }
}

TEST(attention_options, sinks_take_their_share_of_each_head) {
  for (const int64_t queries : {1, 3, 130})
    expect_flash_as_reference({.head_size = 64,
                               .queries = queries,
                               .cache_length = queries == 3 ? 768 : 256,
                               .cache_heads = 2,
                               .head_ratio = 5,
                               .sinks = true});
}

TEST(attention_options, quantised_rows_may_start_at_any_even_address) {
  constexpr ggml_type q8 = GGML_TYPE_Q8_0, q4 = GGML_TYPE_Q4_0;
  for (const auto &[keys, values] : {std::pair{q8, q8}, {q4, q4}, {q8, q4}, {q8, f16}, {f16, q4}})
    for (const int64_t size : {32, 96, 128, 224, 256})
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        s.run({ggml_flash_attn_ext(s, s.input(f32, {size, 2, 6}, {-2, 2}),
                                   s.input(keys, {size, 304, 3}), s.input(values, {size, 304, 3}),
                                   nullptr, 0.125f, 0, 0)});
      });
}

TEST(attention_options, a_long_prompt_reads_the_quantised_caches_of_several_sequences) {
  for (const ggml_type format : {GGML_TYPE_Q8_0, GGML_TYPE_Q4_0})
    for (const int64_t head_size : {64, 96})
      expect_flash_as_reference({.head_size = head_size,
                                 .queries = 170,
                                 .cache_length = 192,
                                 .cache_heads = 2,
                                 .head_ratio = 4,
                                 .sequences = 2,
                                 .cache_format = format});
}

TEST(attention_options, a_prompt_has_queries_too_long_for_local_memory) {
  for (const int64_t head_size : {968, 1024})
    expect_flash_as_reference({.head_size = head_size,
                               .queries = 33,
                               .cache_length = 128,
                               .cache_heads = 1,
                               .head_ratio = 4});
}

TEST(attention_options, hadamard_matmuls_of_any_size_are_right) {
  for (const int64_t size : {16, 32, 64, 128, 256, 512})
    expect_as_reference(tolerance::rounding, [&](scenario &s) {
      ggml_tensor *x = activations(s, 2 * size, s.pick(1, 9));
      s.run({hadamard(s, hadamard(s, x, size), 2 * size), hadamard(s, x, size / 2)});
    });
}

TEST(attention_options, transformed_keys_and_values_reach_a_cache_of_any_type) {
  for (const ggml_type type : {f16, GGML_TYPE_Q8_0, GGML_TYPE_Q4_0, GGML_TYPE_Q4_1, GGML_TYPE_Q5_0,
                               GGML_TYPE_Q5_1, GGML_TYPE_IQ4_NL})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      const int64_t tokens = s.pick(1, 9);
      const auto transform = [&](int64_t size) {
        return hadamard(s, activations(s, 384, tokens), size);
      };
      const auto store = [&](ggml_tensor *rows) {
        return ggml_set_rows(s, s.input(type, {384, 12}), rows,
                             s.distinct(GGML_TYPE_I64, {tokens}, 12));
      };
      ggml_tensor *queries = transform(128), *values = transform(64), *keys = transform(128);
      s.run({queries, store(keys), store(values)});
    });
}

TEST(attention_options, a_mask_may_have_holes_anywhere) {
  for (const int64_t queries : {1, 18})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      // As when other sequences own the cache's first 300 slots and some of the later ones.
      ggml_tensor *mask = s.input(f16, {512, queries}, [&](int64_t i) {
        return i % 512 < 300 || s.pick(0, 1) == 0 ? -INFINITY : 0.0f;
      });
      s.run(
          {ggml_flash_attn_ext(s, s.input(f32, {64, queries, 2}, {-6, 6}), s.input(f16, {64, 512}),
                               s.input(f16, {64, 512}), mask, 0.125f, 0, 0)});
    });
}

// Its rows take one group, so the keys are split. Some splits have nothing to see.
TEST(attention_options, a_short_prompt_sees_any_stretch_of_a_long_cache) {
  expect_as_reference(tolerance::matmul, 6, [](scenario &s) {
    const int64_t size = s.one_of({64, 128, 320}), length = s.one_of({1536, 1501});
    const int64_t ratio = head_ratio_for(32), first = s.pick(0, 700), seen = s.one_of({1, 70, 760});
    ggml_tensor *mask = s.input(f16, {length, 32}, [&](int64_t i) {
      const int64_t place = i % length - i / length - first;
      return place >= 0 && place < seen ? 0.0f : -INFINITY;
    });
    ggml_tensor *result = ggml_flash_attn_ext(s, s.input(f32, {size, 32, ratio}, {-6, 6}),
                                              s.input(f16, {size, length}),
                                              s.input(f16, {size, length}), mask, 0.125f, 0, 0);
    if (s.one_in(2))
      ggml_flash_attn_ext_add_sinks(result, s.weight(f32, {ratio}, {0, 4}));
    s.run({result});
  });
}

TEST(attention_extremes, wholly_masked_queries_give_zero) {
  for (const int64_t queries : {1, 4, 20}) {
    const std::vector<float> result = first_output([&](scenario &s) {
      ggml_tensor *mask =
          s.input(f16, {256, queries}, [](int64_t i) { return i / 256 % 2 ? 0.0f : -INFINITY; });
      s.run({ggml_flash_attn_ext(s, s.input(f32, {64, queries}), s.input(f16, {64, 256}),
                                 s.input(f16, {64, 256}, {2, 2}), mask, 0.125f, 0, 0)});
    });
    for (size_t i = 0; i < result.size(); ++i)
      ASSERT_NEAR(result[i], i / 64 % 2 ? 2 : 0, 0.01) << queries << " queries, element " << i;
  }
}

TEST(attention_extremes, many_equal_scores_do_not_overflow) {
  for (const int64_t queries : {1, 17}) {
    const std::vector<float> result = first_output([&](scenario &s) {
      s.run({ggml_flash_attn_ext(s, s.input(f32, {64, queries}, {0, 0}), s.input(f16, {64, 4096}),
                                 s.input(f16, {64, 4096}, {1000, 1000}),
                                 s.input(f16, {4096, queries}, {0, 0}), 0.125f, 0, 0)});
    });
    for (const float value : result)
      ASSERT_NEAR(value, 1000, 0.5) << queries << " queries";
  }
}

} // namespace
