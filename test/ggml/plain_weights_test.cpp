// Weights that keep ggml's layout, as those do that a host sends for each batch.
#include "comparison.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace {

/// A view is never packed. The reference rounds nothing.
ggml_tensor *as_sent(scenario &s, ggml_tensor *weights) {
  return s.is_reference() ? ggml_cast(s, weights, f32) : ggml_view_tensor(s, weights);
}

ggml_tensor *through_experts(scenario &s, ggml_tensor *weights, int64_t tokens,
                             interval range = {}) {
  return ggml_mul_mat_id(s, as_sent(s, weights), s.input(f32, {weights->ne[0], 1, tokens}, range),
                         s.distinct(i32, {2, tokens}, weights->ne[2]));
}

TEST(plain_weights, of_every_format_multiply_like_their_values) {
  std::vector formats(weight_formats.begin(), weight_formats.end());
  formats.insert(formats.end(), rare_formats.begin(), rare_formats.end());
  for (const ggml_type format : formats) {
    SCOPED_TRACE(ggml_type_name(format));
    expect_as_reference(tolerance::quantised(4 * tolerance::coarse_rounding), [&](scenario &s) {
      const int64_t k = 256 + std::max<int64_t>(ggml_blck_size(format), 64);
      s.run({through_experts(s, s.weight(format, {k, 48, 2}), 5)});
    });
  }
}

TEST(plain_weights, serve_any_number_of_tokens) {
  for (const int64_t tokens : {1, 33, 70, 150})
    expect_as_reference(tolerance::quantised(4 * tolerance::coarse_rounding), [&](scenario &s) {
      s.run({through_experts(s, s.weight(GGML_TYPE_Q4_K, {512, 144, 3}), tokens)});
    });
}

TEST(plain_weights, take_an_epilogue) {
  expect_as_reference(tolerance::quantised(4 * tolerance::coarse_rounding), [](scenario &s) {
    ggml_tensor *x = s.input(f32, {256, 1, 20}), *ids = s.distinct(i32, {2, 20}, 4);
    const auto apply = [&] {
      ggml_tensor *weights = as_sent(s, s.weight(GGML_TYPE_MXFP4, {256, 32, 4}));
      return ggml_add_id(s, ggml_mul_mat_id(s, weights, x, ids), s.weight(f32, {32, 4}), ids);
    };
    ggml_tensor *gate = apply();
    s.run({ggml_swiglu_split(s, gate, apply())});
  });
}

TEST(plain_weights, may_lie_far_outside_the_range_of_f16) {
  constexpr int64_t k = 512;
  // Along a row they grow or shrink by 2^16.
  for (const float size : {1e-30F, 1.0F, 1e32F})
    for (const float slope : {-1.0F / 32, 1.0F / 32})
      expect_as_reference(4 * tolerance::coarse_rounding, [&](scenario &s) {
        ggml_tensor *weights = s.input(GGML_TYPE_BF16, {k, 32, 2}, [&](int64_t at) {
          return size * std::sin(static_cast<float>(at)) *
                 std::exp2(slope * static_cast<float>(at % k));
        });
        s.run({through_experts(s, weights, 9, {-1 / size, 1 / size})});
      });
}

TEST(uploads, of_many_pieces_arrive_whole_and_in_order) {
  constexpr int64_t floats = (9 << 20) / 4 + 3;
  expect_as_reference(tolerance::exact, [](scenario &s) {
    ggml_tensor *weights = s.weight(f32, {floats});
    s.run({ggml_neg(s, weights)});
    s.replace(weights, (5 << 20) + 12);
    s.run({ggml_neg(s, weights)});
  });
}

} // namespace
