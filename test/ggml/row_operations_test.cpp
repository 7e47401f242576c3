// Operations on elements and rows, with random shapes, strides and broadcasts.
#include "comparison.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

constexpr int seeds = 12;
constexpr extents typical{300, 7, 4, 3};

/// Each extent is kept, or reduced to 1, or to some other divisor.
extents divisor_of(scenario &s, extents size) {
  const auto divide = [&](int64_t extent) {
    const int64_t divisor = s.one_of<int64_t>({extent, extent, 1, 2, 3});
    return extent % divisor == 0 ? divisor : extent;
  };
  return {divide(size.x), divide(size.y), divide(size.z), divide(size.w)};
}

TEST(elements, binary_operations_broadcast_their_second_operand) {
  for (const auto operation : {ggml_add, ggml_sub, ggml_mul, ggml_div, ggml_add_inplace})
    expect_as_reference(tolerance::rounding, seeds, [&](scenario &s) {
      const extents size = s.pick_extents(typical);
      ggml_tensor *left = s.strided(f32, size);
      s.run({operation(s, left, s.strided(f32, divisor_of(s, size), {0.5f, 2}))});
    });
}

TEST(elements, halves_add_and_multiply) {
  for (const auto operation : {ggml_add, ggml_mul})
    expect_as_reference(tolerance::coarse_rounding, 4, [&](scenario &s) {
      const extents size = s.pick_extents(typical);
      ggml_tensor *left = s.strided(f16, size);
      s.run({operation(s, left, s.input(s.one_of({f16, f32}), divisor_of(s, size)))});
    });
}

TEST(elements, scale_and_clamp_use_their_parameters) {
  expect_as_reference(tolerance::rounding, 4, [](scenario &s) {
    ggml_tensor *scaled = ggml_scale_bias(s, s.input(f32, s.pick_extents(typical)), -2.5f, 0.25f);
    s.run({scaled, ggml_clamp(s, s.input(f32, s.pick_extents(typical)), -0.3f, 0.6f)});
  });
}

TEST(elements, activations_follow_their_curves) {
  for (const auto curve : {GGML_UNARY_OP_SILU, GGML_UNARY_OP_GELU, GGML_UNARY_OP_SIGMOID,
                           GGML_UNARY_OP_TANH, GGML_UNARY_OP_RELU})
    expect_as_reference(tolerance::coarse_rounding, 3, [&](scenario &s) {
      s.run({ggml_unary(s, s.input(f32, s.pick_extents(typical), {-8, 8}), curve)});
    });
}

TEST(elements, xielu_uses_its_four_constants) {
  expect_as_reference(tolerance::rounding, 3, [](scenario &s) {
    s.run(
        {ggml_xielu(s, s.input(f32, s.pick_extents(typical), {-4, 4}), 0.8f, -0.3f, 0.5f, -0.1f)});
  });
}

TEST(elements, experts_add_their_own_biases) {
  expect_as_reference(tolerance::exact, 4, [](scenario &s) {
    const extents size = s.pick_extents({300, 4, 7, 1});
    ggml_tensor *biases = s.weight(f32, {size.x, 6}),
                *chosen = s.distinct(GGML_TYPE_I32, {size.y, size.z}, 6);
    s.run({ggml_add_id(s, s.strided(f32, size), biases, chosen)});
  });
}

TEST(elements, gates_take_two_tensors_or_the_halves_of_one) {
  for (const auto gate : {GGML_GLU_OP_SWIGLU, GGML_GLU_OP_GEGLU, GGML_GLU_OP_REGLU})
    expect_as_reference(tolerance::coarse_rounding, 6, [&](scenario &s) {
      const extents size = s.pick_extents(typical);
      const auto padded = [&](int64_t width) {
        ggml_tensor *whole = s.input(f32, {width + s.pick(0, 3), size.y, size.z, size.w}, {-6, 6});
        return ggml_view_4d(s, whole, width, size.y, size.z, size.w, whole->nb[1], whole->nb[2],
                            whole->nb[3], 0);
      };
      s.run({ggml_glu_split(s, padded(size.x), padded(size.x), gate),
             ggml_glu(s, padded(2 * size.x), gate, /*swapped=*/s.pick(0, 1) == 1)});
    });
}

TEST(rows, norms_hold_at_any_width) {
  for (const auto norm : {ggml_rms_norm, ggml_norm})
    expect_as_reference(tolerance::rounding, seeds, [&](scenario &s) {
      const extents size = s.pick_extents({s.one_of<int64_t>({40, 300, 5000}), 4, 3, 2});
      s.run({norm(s, s.strided(f32, size), s.one_of({1e-6f, 0.1f}))});
    });
}

TEST(rows, sums_hold_at_any_width) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const extents size = s.pick_extents({s.one_of<int64_t>({8, 300, 3000}), 5, 3, 2});
    ggml_tensor *x = s.strided(f32, size, {0, 1});
    s.run({ggml_sum_rows(s, x), ggml_mean(s, x), ggml_sum(s, x), ggml_cumsum(s, x)});
  });
}

TEST(rows, soft_max_takes_a_mask_a_scale_and_slopes) {
  expect_as_reference(tolerance::coarse_rounding, 2 * seeds, [](scenario &s) {
    const extents size = s.pick_extents({s.one_of<int64_t>({9, 300, 3000}), 5, 6, 2});
    const bool masked = s.pick(0, 3) > 0;
    const extents mask_size{size.x, size.y + s.pick(0, 2), 1, s.one_of<int64_t>({1, size.w})};
    const auto mask_value = [&](int64_t i) {
      return i % size.x > 0 && s.pick(0, 3) == 0 ? -INFINITY : static_cast<float>(s.pick(-3, 0));
    };
    ggml_tensor *mask = masked ? s.input(s.one_of({f16, f32}), mask_size, mask_value) : nullptr;
    const float max_bias = masked ? s.one_of({0.0f, 8.0f}) : 0;
    s.run({ggml_soft_max_ext(s, s.input(f32, size, {-9, 9}), mask, 0.7f, max_bias)});
  });
}

TEST(rows, rope_rotates_in_both_pairings_with_any_scaling) {
  for (const int mode : {GGML_ROPE_TYPE_NORMAL, GGML_ROPE_TYPE_NEOX})
    expect_as_reference(tolerance::coarse_rounding, seeds, [&](scenario &s) {
      const extents size{s.one_of<int64_t>({50, 64, 80, 128}), s.pick(1, 5), s.pick(1, 9),
                         s.pick(1, 2)};
      const int rotated = s.one_of({static_cast<int>(size.x), 32});
      ggml_tensor *heads = s.strided(s.one_of({f32, f32, f16}), size);
      ggml_tensor *positions = s.distinct(GGML_TYPE_I32, {size.z}, 2000);
      ggml_tensor *factors = s.pick(0, 1) ? s.input(f32, {rotated / 2}, {1, 8}) : nullptr;
      const float extrapolation = s.one_of({0.0f, 0.75f});
      s.run({ggml_rope_ext(s, heads, positions, factors, rotated, mode, 512, 10000,
                           s.one_of({1.0f, 0.25f}), extrapolation, 1.2f, 32, 1)});
    });
}

TEST(rows, rope_shares_pairs_among_several_positions_and_turns_back) {
  for (const int mode : {GGML_ROPE_TYPE_MROPE, GGML_ROPE_TYPE_IMROPE, GGML_ROPE_TYPE_VISION})
    expect_as_reference(tolerance::coarse_rounding, 6, [&](scenario &s) {
      const extents size{s.one_of<int64_t>({64, 80, 128}), s.pick(1, 5), s.pick(1, 9)};
      const int rotated = mode == GGML_ROPE_TYPE_VISION
                              ? size.x / 2
                              : s.one_of<int>({static_cast<int>(size.x), 32});
      int sections[4];
      for (int &pairs : sections)
        pairs = s.pick(&pairs == &sections[3] ? 0 : 1, 12);
      ggml_tensor *heads = s.strided(s.one_of({f32, f16}), size);
      ggml_tensor *positions = s.distinct(GGML_TYPE_I32, {4 * size.z}, 2000);
      const float extrapolation = s.one_of({0.0f, 0.75f});
      for (const auto rope : {ggml_rope_multi, ggml_rope_multi_back})
        s.run({rope(s, heads, positions, nullptr, rotated, sections, mode, 512, 10000, 0.5f,
                    extrapolation, 1.2f, 32, 1)});
    });
}

TEST(rows, argsort_orders_both_ways) {
  for (const int64_t width : {1, 8, 60, 128, 512, 513, 1025, 8192, 40001})
    for (const auto order : {GGML_SORT_ORDER_ASC, GGML_SORT_ORDER_DESC})
      expect_as_reference(tolerance::exact, [&](scenario &s) {
        const extents size{width, width > 2000 ? 1 : 3, width > 1000 ? 1 : 2};
        s.run({ggml_argsort(s, s.distinct(f32, size, 2 * width), order)});
      });
}

TEST(rows, top_k_finds_the_largest) {
  for (const auto [width, wanted] : {std::array{60, 5}, {1025, 5}, {8192, 100}, {151936, 40}}) {
    // 7 is coprime to each width, so the values are 0 to width - 1.
    const auto value_at = [&](int64_t i) { return static_cast<float>(i * 7 % width); };
    std::vector<float> found = first_output(
        [&](scenario &s) { s.run({ggml_top_k(s, s.input(f32, {width}, value_at), wanted)}); });
    for (float &element : found)
      element = static_cast<float>(width) - value_at(static_cast<int64_t>(element));
    std::ranges::sort(found); // ggml leaves the order open
    std::vector<float> places(wanted);
    std::iota(places.begin(), places.end(), 1.0f);
    EXPECT_EQ(found, places) << "width " << width;
  }
}

} // namespace
