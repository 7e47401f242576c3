// The edges of the tiles and teams of the integer matmuls and of tiled attention.
#include "comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

const double limit = 5e-5; // eight bits for each activation, or better

ggml_tensor *exact(scenario &s, ggml_tensor *weights) {
  return s.is_reference() ? ggml_cast(s, weights, f32) : weights;
}

TEST(integer_matmuls, take_every_format_in_both_kernels) {
  std::vector formats(weight_formats.begin(), weight_formats.end());
  formats.insert(formats.end(), rare_formats.begin(), rare_formats.end());
  for (const ggml_type format : formats) {
    SCOPED_TRACE(ggml_type_name(format));
    expect_as_reference(limit, [&](scenario &s) {
      // With an odd number of blocks, rows start at every alignment.
      const int64_t k = std::max<int64_t>(ggml_blck_size(format), 32) * 3;
      ggml_tensor *weights = exact(s, s.weight(format, {k, 67}));
      s.run({ggml_mul_mat(s, weights, s.input(f32, {k, 11})),
             ggml_mul_mat(s, weights, s.input(f32, {k, 33}))});
    });
  }
}

TEST(integer_matmuls, take_any_size) {
  expect_as_reference(limit, 8, [](scenario &s) {
    const int64_t k = 32 * s.pick(1, s.one_of({9, 140}));
    ggml_tensor *weights = exact(s, s.weight(GGML_TYPE_Q5_1, {k, s.pick(60, 150)}));
    s.run({ggml_mul_mat(s, weights, s.input(f32, {k, s.pick(1, s.one_of({9, 140}))}))});
  });
}

// One token is rounded by each group, if that has the local memory for it.
TEST(integer_matmuls, take_one_token_of_any_length) {
  for (const int64_t k : {256, 768, 14336, 65536})
    for (const ggml_type format : {GGML_TYPE_Q4_K, GGML_TYPE_Q6_K})
      expect_as_reference(limit, [&](scenario &s) {
        ggml_tensor *token =
            ggml_mul(s, ggml_rms_norm(s, s.input(f32, {k}), 1e-5F), s.input(f32, {k}));
        s.run({ggml_mul_mat(s, exact(s, s.weight(format, {k, k < 1000 ? 4100 : 72})), token)});
      });
}

TEST(integer_matmuls, give_an_expert_more_routes_than_a_tile_has) {
  expect_as_reference(limit, [](scenario &s) {
    s.run({ggml_mul_mat_id(s, exact(s, s.weight(GGML_TYPE_Q4_0, {64, 144, 3})),
                           s.input(f32, {64, 2, 230}), s.distinct(i32, {2, 230}, 3))});
  });
}

TEST(float_matmuls, take_any_size_type_and_batch) {
  expect_as_reference(limit, 8, [](scenario &s) {
    const int64_t k = 8 * s.pick(1, 20), batch = s.pick(1, 2);
    ggml_tensor *weights =
        s.weight(s.one_of({f32, f16, GGML_TYPE_BF16}), {k, s.pick(130, 270), batch}, {});
    s.run({ggml_mul_mat(s, exact(s, weights),
                        s.input(f32, {k, s.pick(60, 140), batch * s.pick(1, 2)}))});
  });
}

TEST(float_matmuls, convolve_with_any_window) {
  expect_as_reference(limit, 8, [](scenario &s) {
    const int64_t channels = 8 * s.pick(1, 3);
    ggml_tensor *filters = s.weight(s.one_of({f32, f16}),
                                    {s.pick(1, 3), s.pick(1, 3), channels, s.one_of({3, 130})}, {});
    ggml_tensor *images = s.input(f32, {s.pick(20, 30), s.pick(20, 30), channels, s.pick(1, 2)});
    std::array<int, 6> steps{}; // strides, paddings and dilations
    for (size_t i = 0; i < steps.size(); ++i)
      steps[i] = static_cast<int>(s.pick(i / 2 == 1 ? 0 : 1, 2));
    s.run({ggml_conv_2d_direct(s, filters, images, steps[0], steps[1], steps[2], steps[3], steps[4],
                               steps[5])});
  });
}

TEST(tiled_attention, of_single_rows_takes_any_head_and_length) {
  expect_as_reference(tolerance::matmul, 6, [](scenario &s) {
    const int64_t positions = s.pick(1, 900), queries = s.pick(1, 2), seen = s.pick(1, positions);
    const int64_t keys = 8 * s.pick(1, 40), values = 8 * s.pick(1, 40);
    ggml_tensor *mask = s.input(f16, {positions, queries}, [=](int64_t at) {
      return at % positions < seen ? static_cast<float>(-(at % 5)) : -INFINITY;
    });
    s.run({ggml_flash_attn_ext(
        s, s.input(f32, {keys, queries, 4}), s.input(f16, {keys, positions, 2}),
        s.input(f16, {values, positions, 2}), mask, 0.25F, s.one_of({0, 8}), s.one_of({0, 3}))});
  });
}

TEST(tiled_attention, merges_slices_that_a_window_hides) {
  constexpr int64_t positions = 700, window = 150;
  for (const int64_t queries : {1, 9})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *mask = s.input(f16, {positions, queries}, [](int64_t at) {
        const int64_t distance = 500 + at / positions - at % positions;
        return distance >= 0 && distance < window ? 0 : -INFINITY;
      });
      ggml_tensor *result =
          ggml_flash_attn_ext(s, s.input(f32, {72, queries, 6}), s.input(f16, {72, positions, 2}),
                              s.input(f16, {40, positions, 2}), mask, 0.5F, 0, 0);
      ggml_flash_attn_ext_add_sinks(result, s.input(f32, {6}));
      s.run({result});
    });
}

} // namespace
