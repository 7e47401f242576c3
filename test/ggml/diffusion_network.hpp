// Graphs of the forms that stable-diffusion.cpp builds.
#pragma once

#include "scenario.hpp"

#include <array>
#include <cmath>

struct flags {
  bool flash = false, direct = false;
};

/// The layers of a diffusion model, with weights that keep values near 1.
struct network {
  scenario &s;
  flags use = {};
  ggml_type format = f16;
  int64_t block_heads = 2;

  ggml_tensor *vector(int64_t length, interval range = {}) const {
    return s.weight(f32, {length}, range);
  }
  ggml_tensor *per_channel(ggml_tensor *values) const {
    return ggml_reshape_4d(s, values, 1, 1, values->ne[0], 1);
  }
  ggml_tensor *reordered(ggml_tensor *x, int a, int b, int c, int d) const {
    return ggml_cont(s, ggml_permute(s, x, a, b, c, d));
  }
  static interval range_for(int64_t depth) {
    const float bound = std::sqrt(3.0F / static_cast<float>(depth));
    return {-bound, bound};
  }

  ggml_tensor *linear(ggml_tensor *x, int64_t width) const {
    ggml_tensor *weights = s.weight(format, {x->ne[0], width}, range_for(x->ne[0]));
    return ggml_add_inplace(s, ggml_mul_mat(s, weights, x), vector(width));
  }

  ggml_tensor *convolve(ggml_tensor *x, int64_t channels, int size = 3, int stride = 1) const {
    ggml_tensor *filters =
        s.weight(f16, {size, size, x->ne[2], channels}, range_for(x->ne[2] * size * size));
    const int border = (size - 1) / 2;
    x = (use.direct ? ggml_conv_2d_direct : ggml_conv_2d)(s, filters, x, stride, stride, border,
                                                          border, 1, 1);
    return ggml_add_inplace(s, x, per_channel(vector(channels)));
  }

  ggml_tensor *group_norm(ggml_tensor *x) const {
    x = ggml_mul_inplace(s, ggml_group_norm(s, x, 8, 1e-6F),
                         per_channel(vector(x->ne[2], {0.5, 1.5})));
    return ggml_add_inplace(s, x, per_channel(vector(x->ne[2])));
  }

  ggml_tensor *layer_norm(ggml_tensor *x) const {
    x = ggml_mul_inplace(s, ggml_norm(s, x, 1e-5F), vector(x->ne[0], {0.5, 1.5}));
    return ggml_add_inplace(s, x, vector(x->ne[0]));
  }

  /// Of a timestep. It also makes the graph one that works on images.
  ggml_tensor *embedding() const {
    return ggml_timestep_embedding(s, s.input(f32, {1}, {0, 9}), 64, 10000);
  }

  ggml_tensor *split_heads(ggml_tensor *x, int64_t heads) const {
    return ggml_reshape_4d(s, x, x->ne[0] / heads, heads, x->ne[1], x->ne[2]);
  }

  ggml_tensor *scores(ggml_tensor *queries, ggml_tensor *keys, ggml_tensor *mask = nullptr) const {
    const float scale = 1 / std::sqrt(static_cast<float>(keys->ne[0]));
    ggml_tensor *x = ggml_scale_inplace(s, ggml_mul_mat(s, keys, queries), scale);
    return ggml_soft_max_inplace(s, mask ? ggml_add_inplace(s, x, mask) : x);
  }

  ggml_tensor *attend(ggml_tensor *queries, ggml_tensor *keys, ggml_tensor *values, int64_t heads,
                      ggml_tensor *mask = nullptr) const {
    const auto by_head = [&](ggml_tensor *x) {
      return reordered(split_heads(x, heads), 0, 2, 1, 3);
    };
    ggml_tensor *mixed = nullptr;
    if (use.flash) {
      const float scale = std::sqrt(static_cast<float>(heads) / static_cast<float>(keys->ne[0]));
      mixed = ggml_flash_attn_ext(s, by_head(queries), ggml_cast(s, by_head(keys), f16),
                                  ggml_cast(s, by_head(values), f16), nullptr, scale, 0, 0);
    } else {
      ggml_tensor *transposed = reordered(split_heads(values, heads), 1, 2, 0, 3);
      mixed = reordered(ggml_mul_mat(s, transposed, scores(by_head(queries), by_head(keys), mask)),
                        0, 2, 1, 3);
    }
    return ggml_reshape(s, mixed, queries);
  }

  /// One of `count` equal parts of each row.
  ggml_tensor *part(ggml_tensor *x, int index, int count) const {
    const int64_t width = x->ne[0] / count;
    return ggml_view_3d(s, x, width, x->ne[1], x->ne[2], x->nb[1], x->nb[2],
                        index * width * x->nb[0]);
  }

  ggml_tensor *residual_block(ggml_tensor *x, ggml_tensor *time, int64_t channels) const {
    ggml_tensor *h = convolve(ggml_silu_inplace(s, group_norm(x)), channels);
    h = ggml_add(s, h, per_channel(linear(ggml_silu(s, time), channels)));
    h = convolve(ggml_silu_inplace(s, group_norm(h)), channels);
    return ggml_add(s, h, x->ne[2] == channels ? x : convolve(x, channels, 1));
  }

  ggml_tensor *spatial_transformer(ggml_tensor *image, ggml_tensor *prompt) const {
    const int64_t width = image->ne[2];
    ggml_tensor *x = reordered(convolve(group_norm(image), width, 1), 1, 2, 0, 3);
    x = ggml_reshape_3d(s, x, width, image->ne[0] * image->ne[1], image->ne[3]);
    for (const bool sees_prompt : {false, true}) {
      ggml_tensor *normed = layer_norm(x), *seen = sees_prompt ? prompt : normed;
      x = ggml_add(s,
                   linear(attend(linear(normed, width), linear(seen, width), linear(seen, width),
                                 block_heads),
                          width),
                   x);
    }
    ggml_tensor *both = linear(layer_norm(x), 2 * width);
    ggml_tensor *gated =
        ggml_mul(s, part(both, 0, 2), ggml_gelu_inplace(s, ggml_cont(s, part(both, 1, 2))));
    x = reordered(ggml_add(s, linear(gated, width), x), 1, 0, 2, 3);
    return ggml_add(s, convolve(ggml_reshape(s, x, image), width, 1), image);
  }

  ggml_tensor *unet(extents size) const {
    ggml_tensor *time = linear(embedding(), 64), *prompt = s.input(f32, {48, 13, size.w});
    ggml_tensor *skip = convolve(s.input(f32, size), 32);
    ggml_tensor *x =
        spatial_transformer(residual_block(convolve(skip, 32, 3, 2), time, 80), prompt);
    x = convolve(ggml_upscale(s, x, 2, GGML_SCALE_MODE_NEAREST), 16);
    x = residual_block(ggml_concat(s, x, skip, 2), time, 48);
    return convolve(ggml_silu_inplace(s, group_norm(x)), 3);
  }

  /// Text and patches have weights of their own, and attend together.
  ggml_tensor *joint_block(std::array<ggml_tensor *, 2> streams, ggml_tensor *time) const {
    const int64_t width = streams[0]->ne[0];
    ggml_tensor *terms = linear(ggml_silu(s, time), 3 * width);
    const auto term = [&](int index) { return ggml_cont(s, part(terms, index, 3)); };
    const auto modulated = [&](ggml_tensor *x) {
      x = ggml_norm(s, x, 1e-6F);
      return ggml_add(s, ggml_add(s, x, ggml_mul(s, x, term(0))), term(1));
    };
    std::array<ggml_tensor *, 3> joined{};
    for (ggml_tensor *x : streams) {
      ggml_tensor *all = ggml_reshape_4d(s, linear(modulated(x), 3 * width), width, 3, x->ne[1], 1);
      all = reordered(all, 0, 3, 1, 2);
      for (int i = 0; i < 3; ++i) {
        ggml_tensor *one = ggml_view_2d(s, all, width, x->ne[1], all->nb[1], i * all->nb[3]);
        if (i == 1)
          one = ggml_reshape(s, ggml_rms_norm(s, split_heads(one, block_heads), 1e-6F), one);
        joined[i] = joined[i] ? ggml_concat(s, joined[i], one, 1) : one;
      }
    }
    ggml_tensor *mixed = attend(joined[0], joined[1], joined[2], block_heads);
    mixed = ggml_view_2d(s, mixed, width, streams[1]->ne[1], mixed->nb[1],
                         streams[0]->ne[1] * mixed->nb[1]);
    ggml_tensor *x = ggml_add(s, streams[1], ggml_mul(s, linear(mixed, width), term(2)));
    ggml_tensor *hidden = ggml_gelu_inplace(s, linear(modulated(x), 2 * width));
    return ggml_add(s, x, ggml_mul(s, linear(hidden, width), term(2)));
  }
};
