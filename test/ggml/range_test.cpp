// Numbers that halves cannot hold, where ggml's CPU backend has no trouble with them, and the
// precision that a host asks for.
#include "comparison.hpp"
#include "llama_graphs.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

constexpr ggml_type bf16 = GGML_TYPE_BF16, q8 = GGML_TYPE_Q8_0, q4 = GGML_TYPE_Q4_0;

interval up_to(float size) { return {-size, size}; }

struct sized_format {
  ggml_type type;
  float size;
};

std::ostream &operator<<(std::ostream &text, const sized_format &format) {
  return text << ggml_type_name(format.type) << " up to " << format.size;
}

/// Decoding, a short batch and a prompt, alone and in a graph of images.
void expect_in_each_graph(double limit,
                          const std::function<ggml_tensor *(scenario &, int64_t tokens)> &build) {
  for (const int64_t tokens : {1, 5, 40})
    for (const bool has_images : {false, true}) {
      if (has_images && tokens == 5)
        continue;
      SCOPED_TRACE(testing::Message() << tokens << (has_images ? " with images" : " tokens"));
      expect_as_reference(limit, [&](scenario &s) {
        if (has_images)
          s.expand(image_marker(s));
        s.run({build(s, tokens)});
      });
    }
}

// The scales of blocks are halves, which bounds these from both sides.
constexpr sized_format far_weights[] = {{bf16, 1e-20F},
                                        {bf16, 1e-7F},
                                        {bf16, 1e20F},
                                        {f32, 1e-20F},
                                        {f32, 1e6F},
                                        {q8, 4e6F},
                                        {q8, 2e-5F},
                                        {q4, 3e5F},
                                        {GGML_TYPE_Q5_1, 6e4F},
                                        {GGML_TYPE_Q4_K, 1e6F},
                                        {GGML_TYPE_Q6_K, 1e7F},
                                        {GGML_TYPE_IQ4_XS, 1e6F},
                                        {GGML_TYPE_MXFP4, 1e-12F},
                                        {GGML_TYPE_MXFP4, 1e12F}};

TEST(range, of_weights) {
  for (const sized_format &format : far_weights) {
    SCOPED_TRACE(format);
    expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
      return ggml_mul_mat(s, s.weight(format.type, {256, 16}, up_to(format.size)),
                          s.input(f32, {256, tokens}));
    });
  }
}

TEST(range, of_the_weights_of_experts) {
  for (const sized_format format : {sized_format{bf16, 1e-9F}, {bf16, 1e9F}, {q8, 1e6F}}) {
    SCOPED_TRACE(format);
    expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
      return ggml_mul_mat_id(s, s.weight(format.type, {64, 32, 3}, up_to(format.size)),
                             s.input(f32, {64, 1, tokens}), s.distinct(i32, {2, tokens}, 3));
    });
  }
}

TEST(range, of_each_token_is_its_own) {
  for (const ggml_type type : {f32, bf16, GGML_TYPE_Q4_K}) {
    SCOPED_TRACE(ggml_type_name(type));
    expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
      ggml_tensor *sizes = s.input(f32, {1, tokens},
                                   [](int64_t i) { return std::array{1e-12F, 1e12F, 1.F}[i % 3]; });
      ggml_tensor *x = ggml_mul(s, s.input(f32, {256, tokens}), sizes);
      return ggml_div(s, project(s, type, 32, x), sizes);
    });
  }
}

TEST(range, between_two_matmuls) {
  for (const float size : {1e-9F, 1e5F})
    expect_in_each_graph(tolerance::chain, [&](scenario &s, int64_t tokens) {
      ggml_tensor *x = ggml_mul(s, ggml_rms_norm(s, s.input(f32, {64, tokens}), 0),
                                s.weight(f32, {64}, {size, 2 * size}));
      ggml_tensor *up = project(s, bf16, 64, x);
      return project(s, bf16, 32, ggml_swiglu_split(s, project(s, bf16, 64, x), up));
    });
}

constexpr sized_format far_caches[] = {{q8, 3e6F},    {q8, 3e-5F},  {q4, 2e5F},  {bf16, 1e9F},
                                       {bf16, 1e-9F}, {f32, 1e12F}, {f32, 1e-9F}};

ggml_tensor *attend(scenario &s, int64_t tokens, float queries, sized_format keys,
                    sized_format values) {
  const attention_shape shape{.head_size = 64, .queries = tokens, .cache_length = 128};
  return ggml_flash_attn_ext(s, s.input(f32, {64, tokens, head_ratio_for(tokens)}, up_to(queries)),
                             s.input(keys.type, {64, 128}, up_to(keys.size)),
                             s.input(values.type, {64, 128}, up_to(values.size)),
                             tokens == 5 ? nullptr : causal_mask(s, f16, shape),
                             0.5F / queries / keys.size, 0, 0);
}

TEST(range, of_cached_values) {
  for (const sized_format &format : far_caches) {
    SCOPED_TRACE(format);
    expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
      return attend(s, tokens, 1, {format.type, 1}, format);
    });
  }
}

TEST(range, of_cached_keys) {
  for (const sized_format &format : far_caches) {
    SCOPED_TRACE(format);
    expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
      return attend(s, tokens, 1, format, {format.type, 1});
    });
  }
}

TEST(range, of_queries) {
  for (const sized_format format : {sized_format{q8, 1e6F}, {bf16, 1e-9F}, {f32, 1e9F}}) {
    SCOPED_TRACE(format);
    expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
      return attend(s, tokens, format.size, {format.type, 1}, {format.type, 1});
    });
  }
}

/// Each query is one of the keys that it sees, and so its score there dwarfs the others.
TEST(range, of_scores) {
  for (const sized_format format : {sized_format{f16, 300}, {f16, 6e4F}, {q8, 2e4F}, {f32, 1e9F}})
    for (const bool is_masked : {false, true}) {
      SCOPED_TRACE(testing::Message() << format << (is_masked ? ", masked" : ""));
      std::vector<float> keys(64 * 128);
      random_engine random(0);
      for (float &each : keys)
        each = random() % 2 ? format.size : -format.size;
      expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
        const auto key_at = [&](int64_t i) { return keys[i]; };
        const auto query_at = [&](int64_t i) { return keys[i % (keys.size() / 2)]; };
        const attention_shape shape{.head_size = 64, .queries = tokens, .cache_length = 128};
        return ggml_flash_attn_ext(s, s.input(f32, {64, tokens, head_ratio_for(tokens)}, query_at),
                                   s.input(format.type, {64, 128}, key_at),
                                   s.input(format.type, {64, 128}),
                                   is_masked ? causal_mask(s, f16, shape) : nullptr, 0.125F, 0, 0);
      });
    }
}

/// Whichever key wins, all have the same value.
TEST(range, of_scores_that_are_all_far_from_zero) {
  for (const interval keys : {interval{1e4F, 2e4F}, {-2e4F, -1e4F}})
    for (const bool is_spelt_out : {false, true})
      expect_in_each_graph(tolerance::coarse_rounding, [&](scenario &s, int64_t tokens) {
        ggml_tensor *asked = s.input(f32, {64, tokens, head_ratio_for(tokens)}, {1e4F, 2e4F});
        ggml_tensor *known = s.input(f16, {64, 128}, keys);
        ggml_tensor *values = s.input(f16, {64, 128}, [](int64_t i) { return 1.F + i % 64; });
        if (!is_spelt_out)
          return ggml_flash_attn_ext(s, asked, known, values, nullptr, 0.125F, 0, 0);
        ggml_tensor *shares =
            ggml_soft_max_ext(s, ggml_mul_mat(s, known, asked), nullptr, 0.125F, 0);
        return ggml_mul_mat(s, ggml_cont(s, ggml_transpose(s, values)), shares);
      });
}

TEST(range, after_a_group_norm) {
  for (const auto [gain, bias] : {std::pair{1e6F, 0.F}, {1e-8F, 0.F}, {1.F, 1e5F}, {3e4F, 3e4F}})
    for (const int taps : {1, 3})
      for (const bool is_activated : {false, true}) {
        SCOPED_TRACE(testing::Message()
                     << "gain " << gain << ", bias " << bias << ", taps " << taps);
        expect_as_reference(tolerance::matmul, [&](scenario &s) {
          ggml_tensor *x = ggml_group_norm(s, s.input(f32, {6, 5, 32, 2}), 8, 1e-6F);
          x = ggml_add(s, ggml_mul(s, x, s.weight(f32, {1, 1, 32}, up_to(gain))),
                       s.weight(f32, {1, 1, 32}, up_to(bias)));
          s.run({ggml_conv_2d_direct(s, s.weight(f32, {taps, taps, 32, 16}),
                                     is_activated ? ggml_silu(s, x) : x, 1, 1, taps / 2, taps / 2,
                                     1, 1)});
        });
      }
}

TEST(range, of_filters) {
  for (const float size : {1e-9F, 1e7F})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      s.run({ggml_conv_2d_direct(s, s.weight(f32, {3, 3, 16, 16}, up_to(size)),
                                 s.input(f32, {7, 6, 16}), 1, 1, 1, 1, 1, 1)});
    });
}

TEST(precision, of_floats_for_sums_keeps_matmuls_of_floats_exact) {
  for (const float size : {1e-9F, 1.F, 1e9F})
    expect_in_each_graph(tolerance::rounding, [&](scenario &s, int64_t tokens) {
      ggml_tensor *y = project(s, f32, 48, s.input(f32, {128, tokens}, up_to(size)));
      ggml_prec_set_acc(y, GGML_PREC_F32);
      return y;
    });
}

TEST(precision, of_floats_for_activations_rules_out_rounding_them) {
  for (const ggml_type type : {f32, f16, bf16, q8, GGML_TYPE_Q4_K})
    for (const bool is_routed : {false, true}) {
      SCOPED_TRACE(testing::Message() << ggml_type_name(type) << (is_routed ? " experts" : ""));
      expect_in_each_graph(tolerance::rounding, [&](scenario &s, int64_t tokens) {
        ggml_tensor *weights = s.weight(type, {256, 16, is_routed ? 3 : 1});
        // ggml's CPU backend would round them all the same.
        if (s.is_reference())
          weights = ggml_cast(s, weights, f32);
        ggml_tensor *x = scaled_norm(s, s.input(f32, {256, tokens}));
        ggml_tensor *y = is_routed
                             ? ggml_mul_mat_id(s, weights, ggml_reshape_3d(s, x, 256, 1, tokens),
                                               s.distinct(i32, {2, tokens}, 3))
                             : ggml_mul_mat(s, weights, x);
        ggml_prec_set_src(y, GGML_PREC_F32, 1);
        return y;
      });
    }
}

TEST(range, of_attention_includes_nothing_but_zeros) {
  expect_as_reference(tolerance::exact, [](scenario &s) {
    const auto zeros = [&](extents size) {
      return s.input(f32, size, [](int64_t) { return 0.0F; });
    };
    ggml_tensor *scores = ggml_soft_max(s, ggml_mul_mat(s, zeros({8, 2, 3}), zeros({8, 2, 3})));
    s.run({ggml_mul_mat(s, zeros({2, 8, 3}), scores)});
  });
}

// A byte would round the small elements to zero, and only they meet weights.
TEST(precision, of_f16_keeps_what_int8_would_lose) {
  for (const ggml_prec least : {GGML_PREC_BF16, GGML_PREC_F16})
    for (const int64_t tokens : {1, 70})
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        ggml_tensor *weights =
            s.input(GGML_TYPE_Q8_0, {256, 96}, [](int64_t i) { return i % 32 == 0 ? 0.0F : 1.0F; });
        if (s.is_reference())
          weights = ggml_cast(s, weights, f32);
        ggml_tensor *y = ggml_mul_mat(s, weights, s.input(f32, {256, tokens}, [](int64_t i) {
          return i % 32 == 0 ? 300.0F : 1.0F;
        }));
        ggml_prec_set_src(y, least, 1);
        s.run({y});
      });
}

TEST(precision, may_be_any_that_ggml_names) {
  for (const ggml_prec least : {GGML_PREC_BF16, GGML_PREC_F16, GGML_PREC_Q8, GGML_PREC_Q4})
    expect_in_each_graph(tolerance::matmul, [&](scenario &s, int64_t tokens) {
      ggml_tensor *y = project(s, q4, 32, s.input(f32, {64, tokens}));
      ggml_prec_set_src(y, least, 1);
      ggml_prec_set_acc(y, std::min(least, GGML_PREC_F16));
      return y;
    });
}

} // namespace
