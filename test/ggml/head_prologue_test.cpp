// One token's attention, together with the norms, RoPE and cache writes before it.
#include "comparison.hpp"
#include "llama_graphs.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

struct head_forms {
  scenario &s;
  int64_t size;
  int64_t tokens = 1;
  int rotated = static_cast<int>(size / s.one_of({1, 1, 4}));
  bool has_sections = s.one_in(3);
  ggml_tensor *positions = s.distinct(i32, {(has_sections ? 4 : 1) * tokens}, 4096);
  ggml_tensor *factors = s.one_in(3) ? s.weight(f32, {rotated / 2}, {1, 8}) : nullptr;

  ggml_tensor *heads(int64_t count) const { return s.transient({size, count, tokens}, {-3, 3}); }

  ggml_tensor *turned_heads(int64_t count) const {
    ggml_tensor *x = scaled_norm(s, heads(count));
    int sections[4] = {rotated / 4, rotated / 8, rotated / 8, 0};
    if (has_sections)
      return ggml_rope_multi(s, x, positions, factors, rotated, sections, GGML_ROPE_TYPE_IMROPE,
                             8192, 1e4F, 1, 0, 1.2F, 32, 1);
    return ggml_rope_ext(s, x, positions, factors, rotated, GGML_ROPE_TYPE_NEOX, 8192, 1e4F, 1, 0,
                         1.2F, 32, 1);
  }
};

TEST(head_prologue, the_new_key_is_stored_and_attended_wherever_it_lies) {
  expect_as_reference(tolerance::matmul, 24, [](scenario &s) {
    const head_forms forms{s, s.one_of<int64_t>({64, 128, 256})};
    const int64_t key_heads = s.pick(1, 2), heads = key_heads * s.one_of({1, 4, 8, 10});
    const int64_t length = s.one_of({32, 256, 512}), room = length + 16;
    // Most of the weight must go to the new key, or a stale one could pass.
    const int64_t row = s.one_in(8) ? room - 1 : s.pick(0, length - 1);
    ggml_tensor *mask = s.input(f16, {length, 1}, [&](int64_t key) {
      return key == row ? 0 : key % 7 == 0 ? -4 : -INFINITY;
    });
    ggml_tensor *index =
        s.input(GGML_TYPE_I64, {1}, [&](int64_t) { return static_cast<float>(row); });

    std::vector<ggml_tensor *> outputs;
    const auto cached = [&](ggml_tensor *x) {
      ggml_tensor *cache = s.input(f16, {forms.size * key_heads, room});
      outputs.push_back(ggml_set_rows(s, cache, ggml_reshape_1d(s, x, cache->ne[0]), index));
      return ggml_view_3d(s, cache, forms.size, length, key_heads, cache->nb[1], 2 * forms.size, 0);
    };
    ggml_tensor *keys = cached(forms.turned_heads(key_heads));
    ggml_tensor *values = forms.heads(key_heads);
    values = cached(s.one_in(2) ? ggml_rms_norm(s, values, 1e-6F) : values);
    ggml_tensor *queries = ggml_scale(s, forms.turned_heads(heads), s.one_of({1.0F, 0.5F}));
    outputs.push_back(ggml_flash_attn_ext(s, ggml_permute(s, queries, 0, 2, 1, 3), keys, values,
                                          mask, 1 / std::sqrt(static_cast<float>(forms.size)), 0,
                                          0));
    s.run(outputs);
  });
}

// Enough of them that a work-item takes several heads.
TEST(head_prologue, of_many_tokens_is_a_step_of_its_own) {
  expect_as_reference(tolerance::matmul, 12, [](scenario &s) {
    const head_forms forms{s, s.one_of<int64_t>({64, 96, 128, 512}),
                           s.one_of<int64_t>({5, 130, 600})};
    const int64_t key_heads = s.one_of({1, 2, 8}), heads = s.one_of({3, 12, 16});
    ggml_tensor *index = s.distinct(GGML_TYPE_I64, {forms.tokens}, forms.tokens + 9);
    const auto cached = [&](ggml_tensor *x) {
      ggml_tensor *cache = s.input(f16, {forms.size * key_heads, forms.tokens + 9});
      return ggml_set_rows(s, cache, ggml_reshape_2d(s, x, cache->ne[0], forms.tokens), index);
    };
    s.run({forms.turned_heads(heads), cached(forms.turned_heads(key_heads)),
           cached(ggml_rms_norm(s, forms.heads(key_heads), 1e-6F))});
  });
}

} // namespace
