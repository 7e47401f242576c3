// Attention over caches of the less usual forms: listed rows, FP8, and very wide heads.
#include "comparison.hpp"
#include "llama_graphs.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

struct listed_rows {
  ggml_type type;
  int64_t queries, sequences, length;
  int64_t head_size = 64;
  bool has_sinks_and_cap = false;
  int64_t spare_rows = 0; ///< of the cache, beyond its view
};

/// Each sequence has rows from all over one cache, and then padding.
ggml_tensor *attend_by_rows(scenario &s, const listed_rows &shape) {
  constexpr int64_t cache_rows = 311;
  const int64_t cache_heads = shape.queries < 16 ? 2 : 1;
  const int64_t heads = cache_heads * head_ratio_for(shape.queries);
  const auto used_by = [&](int64_t sequence) { return shape.length - 19 * sequence - 3; };
  ggml_tensor *rows = s.input(i32, {shape.length, shape.sequences}, [&](int64_t i) {
    const bool is_padding = i % shape.length >= used_by(i / shape.length);
    return is_padding ? -1 : static_cast<float>(i * 37 % cache_rows);
  });
  ggml_tensor *mask =
      s.input(f16, {shape.length, shape.queries, 1, shape.sequences}, [&](int64_t i) {
        const int64_t row = i / shape.length, later = shape.queries - 1 - row % shape.queries;
        return i % shape.length < used_by(row / shape.queries) - later ? 0 : -INFINITY;
      });
  const auto cache = [&] {
    ggml_tensor *all =
        s.input(shape.type, {shape.head_size, cache_heads, cache_rows + shape.spare_rows});
    ggml_tensor *used =
        ggml_view_3d(s, all, shape.head_size, cache_heads, cache_rows, all->nb[1], all->nb[2], 0);
    return ggml_permute(s, used, 0, 2, 1, 3);
  };
  ggml_tensor *asked =
      s.input(f32, {shape.head_size, heads, shape.queries, shape.sequences}, {-4, 4});
  ggml_tensor *result = ggml_flash_attn_ext_rows(
      s, ggml_permute(s, asked, 0, 2, 1, 3), cache(), cache(), mask, rows,
      1 / std::sqrt(static_cast<float>(shape.head_size)), 0, shape.has_sinks_and_cap ? 2 : 0);
  if (shape.has_sinks_and_cap)
    ggml_flash_attn_ext_add_sinks(result, s.weight(f32, {heads}, {1, 5}));
  return result;
}

TEST(attention_by_rows, gives_each_sequence_its_own_rows) {
  for (const ggml_type type : {f16, GGML_TYPE_BF16, GGML_TYPE_Q8_0, GGML_TYPE_F8_E4M3})
    for (const listed_rows &shape : {listed_rows{type, 1, 3, 256},
                                     {type, 3, 1, 77, 128},
                                     {type, 35, 2, 96},
                                     {type, 1, 2, 64, 96, true},
                                     {type, 1, 2, 160, 128, false, 50},
                                     {type, 19, 1, 70, 320, false, 9}})
      expect_as_reference(tolerance::matmul,
                          [&](scenario &s) { s.run({attend_by_rows(s, shape)}); });
}

TEST(attention_by_rows, may_be_of_floats_in_a_graph_of_images) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    s.run({image_marker(s), attend_by_rows(s, {f32, 9, 1, 64})});
  });
}

TEST(attention_hints, a_bound_on_the_visible_cells_changes_nothing) {
  for (const int64_t queries : {1, 20})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *result = flash_attention(
          s, {.head_size = 64, .queries = queries, .cache_length = 256, .used_length = 40});
      ggml_flash_attn_ext_set_n_kv_max(result, 40);
      s.run({result});
    });
}

TEST(fp8, caches_are_attended_to) {
  for (const int64_t head_size : {40, 64, 128})
    for (const int64_t queries : {1, 3, 70})
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        s.run({flash_attention(s, {.head_size = head_size,
                                   .queries = queries,
                                   .cache_length = 128,
                                   .used_length = 101,
                                   .head_ratio = 2,
                                   .cache_format = GGML_TYPE_F8_E4M3})});
      });
}

TEST(wide_heads, of_512_take_sinks_and_a_soft_cap) {
  for (const int64_t queries : {1, 3, 34})
    for (const int variant : {0, 1, 2})
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        s.run({flash_attention(s, {.head_size = 512,
                                   .queries = queries,
                                   .cache_length = queries == 1 ? 320 : 128,
                                   .used_length = queries == 1 ? 301 : 77,
                                   .cache_heads = variant == 0 ? 2 : 1,
                                   .head_ratio = queries == 1 ? 8 : head_ratio_for(queries),
                                   .cache_format = variant == 2 ? GGML_TYPE_Q8_0 : f16,
                                   .logit_cap = variant == 1 ? 2.0F : 0,
                                   .sinks = variant != 0})});
      });
}

TEST(wide_heads, of_576_find_their_values_in_the_keys) {
  for (const auto [queries, heads] :
       {std::pair<int64_t, int64_t>{1, 20}, {1, 33}, {2, 16}, {19, head_ratio_for(19)}})
    for (const int variant : {0, 1, 2})
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        const attention_shape shape{.head_size = 576,
                                    .queries = queries,
                                    .cache_length = variant == 0 ? 256 : 75,
                                    .used_length = variant == 0 ? 141 : 75,
                                    .sequences = variant == 1 ? 2 : 1};
        ggml_tensor *keys = s.input(variant == 2 ? GGML_TYPE_Q8_0 : f16,
                                    {576, shape.cache_length, 1, shape.sequences});
        ggml_tensor *values = ggml_view_4d(s, keys, 512, shape.cache_length, 1, shape.sequences,
                                           keys->nb[1], keys->nb[2], keys->nb[3], 0);
        ggml_tensor *asked = s.input(f32, {576, heads, queries, shape.sequences}, {-5, 5});
        ggml_tensor *result =
            ggml_flash_attn_ext(s, ggml_permute(s, asked, 0, 2, 1, 3), keys, values,
                                causal_mask(s, f16, shape), 0.04F, 0, variant == 1 ? 2 : 0);
        if (variant == 1)
          ggml_flash_attn_ext_add_sinks(result, s.weight(f32, {heads}, {1, 5}));
        s.run({result});
      });
}

TEST(wide_heads, take_prompts_of_any_sizes_and_masks) {
  expect_as_reference(tolerance::matmul, 8, [](scenario &s) {
    const int64_t size = s.one_of({328, 576}), value_size = s.one_of<int64_t>({264, size - 64});
    const int64_t length = s.one_of({5, 200}), queries = 17, heads = head_ratio_for(queries);
    const int64_t hidden_from = s.pick(1, length), hidden_to = s.pick(hidden_from, length);
    ggml_tensor *mask = s.input(f16, {length, queries}, [&](int64_t i) {
      const bool is_hidden = i % length >= hidden_from && i % length < hidden_to;
      return is_hidden ? -INFINITY : -static_cast<float>(i % 5);
    });
    ggml_tensor *keys = s.input(f16, {size, length});
    ggml_tensor *values = s.one_in(2) ? ggml_view_2d(s, keys, value_size, length, keys->nb[1], 0)
                                      : s.input(f16, {value_size, length});
    ggml_tensor *asked = s.input(f32, {size, heads, queries}, {-5, 5});
    s.run({ggml_flash_attn_ext(s, ggml_permute(s, asked, 0, 2, 1, 3), keys, values, mask, 0.04F,
                               s.one_of({0.0F, 4.0F}), 0)});
  });
}

// A row's reference score only follows its best one from a distance.
TEST(prompts, bear_scores_that_creep_or_leap_upward_and_any_scale) {
  for (const auto [step, scale] :
       {std::pair{0.05F, 0.125F}, {0.5F, 0.125F}, {0.05F, -0.125F}, {0.05F, 0.0F}})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      const int64_t length = 320, queries = 17, heads = head_ratio_for(queries);
      ggml_tensor *mask = s.input(f16, {length, queries}, [&](int64_t i) {
        return i % length < 128 ? 0 : step * static_cast<float>(i % length - 128);
      });
      ggml_tensor *asked = ggml_permute(s, s.input(f32, {64, heads, queries}, {-4, 4}), 0, 2, 1, 3);
      s.run({ggml_flash_attn_ext(s, asked, s.input(f16, {64, length}), s.input(f16, {64, length}),
                                 mask, scale, 0, 0)});
    });
}

TEST(latent_caches, serve_any_sizes_and_masks) {
  expect_as_reference(tolerance::matmul, 16, [](scenario &s) {
    const int64_t size = s.one_of({288, 320, 576}),
                  value_size = s.one_of<int64_t>({200, 256, size - 64});
    const int64_t length = s.one_of({5, 100, 700}), cache_heads = s.pick(1, 2);
    const int64_t heads = cache_heads * s.one_of({1, 9, 20, 40});
    const int64_t queries = heads < 20 ? s.pick(1, 3) : 1, sequences = s.pick(1, 2);
    const int64_t hidden_from = s.pick(1, length), hidden_to = s.pick(hidden_from, length);
    ggml_tensor *mask = s.input(f16, {length, queries, 1, sequences}, [&](int64_t i) {
      const bool is_hidden = i % length >= hidden_from && i % length < hidden_to;
      return is_hidden ? -INFINITY : -static_cast<float>(i % 5);
    });
    ggml_tensor *keys = s.input(f16, {size, length, cache_heads, sequences});
    ggml_tensor *values = ggml_view_4d(s, keys, value_size, length, cache_heads, sequences,
                                       keys->nb[1], keys->nb[2], keys->nb[3], 0);
    ggml_tensor *asked = s.input(f32, {size, heads, queries, sequences}, {-5, 5});
    ggml_tensor *result = ggml_flash_attn_ext(s, ggml_permute(s, asked, 0, 2, 1, 3), keys, values,
                                              mask, 0.04F, s.one_of({0.0F, 4.0F}), 0);
    if (s.one_in(2))
      ggml_flash_attn_ext_add_sinks(result, s.weight(f32, {heads}, {1, 5}));
    s.run({result});
  });
}

} // namespace
