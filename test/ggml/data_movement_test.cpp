// Copies, gathers and scatters.
#include "comparison.hpp"
#include "llama_graphs.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace {

constexpr std::array float_formats{GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16};

TEST(copies, convert_between_float_formats_and_strides) {
  for (const ggml_type from : float_formats)
    for (const ggml_type to : float_formats)
      expect_as_reference(tolerance::exact, 4, [&](scenario &s) {
        const extents size = s.pick_extents({70, 6, 4, 3});
        ggml_tensor *source = s.strided(from, size);
        s.run({ggml_cpy(s, source, s.strided(to, size)), ggml_cast(s, source, to)});
      });
}

TEST(copies, may_change_the_shape) {
  expect_as_reference(tolerance::exact, 8, [](scenario &s) {
    const extents size = s.pick_extents({40, 6, 4, 3});
    ggml_tensor *source = s.strided(f32, size);
    s.run({ggml_cpy(s, source, s.input(GGML_TYPE_F16, {size.z * size.x, size.w, size.y})),
           ggml_cont_2d(s, source, size.x * size.y, size.z * size.w)});
  });
}

TEST(copies, make_every_permutation_contiguous) {
  std::array axes{0, 1, 2, 3};
  do {
    expect_as_reference(tolerance::exact, [&](scenario &s) {
      ggml_tensor *source = s.input(axes[0] % 2 ? f32 : GGML_TYPE_F16, {37, 5, 3, 2});
      s.run({ggml_cont(s, ggml_permute(s, source, axes[0], axes[1], axes[2], axes[3]))});
    });
  } while (std::ranges::next_permutation(axes).found);
}

TEST(copies, set_or_add_to_a_part) {
  for (const auto update : {ggml_acc, ggml_acc_inplace, ggml_set, ggml_set_inplace})
    expect_as_reference(tolerance::exact, 3, [&](scenario &s) {
      const extents size = s.pick_extents({40, 6, 4, 3});
      ggml_tensor *whole = s.input(f32, {size.x + 3, size.y + 1, size.z, size.w + 1});
      const size_t offset = whole->nb[0] * s.pick(0, 3) + whole->nb[1] * s.pick(0, 1);
      s.run({update(s, whole, s.strided(f32, size), whole->nb[1], whole->nb[2], whole->nb[3],
                    offset)});
    });
}

TEST(get_rows, reads_every_format) {
  for (const ggml_type format : weight_formats)
    expect_as_reference(tolerance::rounding, 3, [&](scenario &s) {
      const int64_t width = ggml_blck_size(format) * s.pick(1, ggml_is_quantized(format) ? 3 : 99);
      const extents table{width, s.pick(1, 20), s.pick(1, 3), s.pick(1, 2)};
      ggml_tensor *rows = s.input(GGML_TYPE_I32, {s.pick(1, 9), table.z, table.w}, [&](int64_t) {
        return static_cast<float>(s.pick(0, table.y - 1));
      });
      s.run({ggml_get_rows(s, s.weight(format, table), rows)});
    });
}

TEST(get_rows, follows_strided_indices_into_strided_rows) {
  expect_as_reference(tolerance::exact, 8, [](scenario &s) {
    const extents table{s.one_of<int64_t>({1, 33}), 16, s.pick(1, 9)};
    ggml_tensor *all = s.distinct(GGML_TYPE_I32, {table.y, table.z}, table.y);
    ggml_tensor *first = ggml_view_2d(s, all, 4, table.z, all->nb[1], 0);
    s.run({ggml_get_rows(s, s.strided(f32, table), first)});
  });
}

TEST(set_rows, writes_only_the_named_rows) {
  for (const ggml_type format : float_formats)
    expect_as_reference(tolerance::exact, 10, [&](scenario &s) {
      const extents rows = s.pick_extents({s.one_of<int64_t>({1, 200}), 9, 4, 2});
      const int64_t capacity = rows.y + s.pick(0, 9);
      const extents slots{rows.y, s.one_of<int64_t>({1, rows.z}), s.one_of<int64_t>({1, rows.w})};
      ggml_tensor *indices = s.distinct(s.one_of({GGML_TYPE_I64, GGML_TYPE_I32}), slots, capacity);
      ggml_tensor *cache = s.input(format, {rows.x, capacity, rows.z, rows.w});
      s.run({ggml_set_rows(s, cache, s.strided(f32, rows), indices)});
    });
}

TEST(copies, quantise_to_weight_formats_as_ggml_does) {
  for (const ggml_type format :
       {GGML_TYPE_Q1_0, GGML_TYPE_TQ2_0, GGML_TYPE_MXFP4, GGML_TYPE_NVFP4, GGML_TYPE_Q2_K,
        GGML_TYPE_Q3_K, GGML_TYPE_Q4_K, GGML_TYPE_Q5_K, GGML_TYPE_Q6_K, GGML_TYPE_IQ4_XS})
    for (const interval range : {interval{-1, 1}, {3, 3000}, {-0.1f, 1e-3f}, {0, 0}})
      expect_as_reference(tolerance::coarse_rounding, 2, [&](scenario &s) {
        const extents size{256 * s.pick(1, 3), s.pick(1, 20), s.pick(1, 2)};
        s.run({ggml_cast(s, s.strided(s.one_of({f32, GGML_TYPE_BF16}), size, range), format)});
      });
}

TEST(copies, settle_a_near_tie_between_scales_as_ggml_does) {
  static constexpr std::array group{0.783767104f,  0.530721307f,  -0.740683556f,  0.477500081f,
                                    0.160473824f,  -0.812795162f, -0.0995808244f, 0.184277534f,
                                    0.0616041422f, 0.931296945f,  -0.578742027f,  -0.155311644f,
                                    0.575357437f,  -0.700819492f, 0.695025563f,   -0.0307797194f};
  expect_as_reference(tolerance::exact, [](scenario &s) {
    ggml_tensor *values = s.input(f32, {256}, [](int64_t i) { return group[i % group.size()]; });
    s.run({ggml_cast(s, values, GGML_TYPE_Q6_K)});
  });
}

class quantised_cache : public testing::TestWithParam<ggml_type> {};

TEST_P(quantised_cache, is_written_as_ggml_writes_it) {
  expect_as_reference(tolerance::coarse_rounding, 6, [](scenario &s) {
    const extents rows{32 * s.pick(1, 5), s.pick(1, 9), s.pick(1, 2)};
    const auto range = s.one_of<interval>({{-1, 1}, {3, 90}, {-2e-2f, 1e-3f}, {0, 0}});
    ggml_tensor *cache = s.input(GetParam(), {rows.x, rows.y + 3, rows.z});
    ggml_tensor *indices = s.distinct(GGML_TYPE_I64, {rows.y}, rows.y + 3);
    s.run({ggml_set_rows(s, cache, s.strided(f32, rows, range), indices)});
  });
}

TEST_P(quantised_cache, rounds_halfway_values_as_ggml_does) {
  expect_as_reference(tolerance::coarse_rounding, [](scenario &s) {
    // With so few bits, many values lie exactly between two codes.
    s.run({ggml_cast(s, s.input(GGML_TYPE_BF16, {256, 512}, {-150, 150}), GetParam())});
  });
}

TEST_P(quantised_cache, is_rewritten_in_place_as_a_context_shift_does) {
  expect_as_reference(tolerance::chain, [](scenario &s) {
    ggml_tensor *cache = s.input(GetParam(), {64, 3, 40});
    ggml_tensor *shifts = s.distinct(GGML_TYPE_I32, {40}, 99);
    ggml_tensor *turned = ggml_rope_inplace(s, ggml_cast(s, cache, f32), shifts, 64, 0);
    s.run({ggml_cpy(s, turned, cache)});
  });
}

TEST_P(quantised_cache, is_attended_to) {
  for (const int64_t queries : {1, 9})
    expect_as_reference(tolerance::chain, [&](scenario &s) {
      s.run({flash_attention(s, {.head_size = 64,
                                 .queries = queries,
                                 .cache_length = 256,
                                 .used_length = 99,
                                 .head_ratio = 3,
                                 .cache_format = GetParam()})});
    });
}

INSTANTIATE_TEST_SUITE_P(, quantised_cache,
                         testing::Values(GGML_TYPE_Q4_0, GGML_TYPE_Q4_1, GGML_TYPE_Q5_0,
                                         GGML_TYPE_Q5_1, GGML_TYPE_Q8_0, GGML_TYPE_IQ4_NL),
                         [](const auto &info) { return ggml_type_name(info.param); });

} // namespace
