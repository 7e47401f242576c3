// State-space layers and linear attention, and the triangular algebra of their chunked forms.
#include "comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

constexpr int seeds = 8;

TEST(state_space, convolves_each_channel_over_time) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const extents size = s.pick_extents({9, 300, 3, 1});
    const int64_t taps = s.pick(1, 5);
    ggml_tensor *filters = s.weight(f32, {taps, size.y});
    s.run({ggml_ssm_conv(s, s.input(f32, {size.x + taps - 1, size.y, size.z}), filters)});
  });
}

// As in a prefill, which gets the wide kernel. The short step beside it must not narrow that.
TEST(state_space, convolves_many_tokens_after_a_state) {
  expect_as_reference(tolerance::coarse_rounding, 4, [](scenario &s) {
    const int64_t channels = 4 * s.pick(250, 400), tokens = s.pick(300, 600), taps = s.pick(2, 4);
    ggml_tensor *series = ggml_concat(s, s.input(f32, {taps - 1, channels}),
                                      ggml_transpose(s, s.input(f32, {channels, tokens})), 0);
    s.run({ggml_silu(s, ggml_ssm_conv(s, series, s.weight(f32, {taps, channels}))),
           ggml_softplus(s, s.input(f32, {7, tokens}))});
  });
}

TEST(state_space, weighs_each_head_before_a_norm_over_several) {
  expect_as_reference(tolerance::coarse_rounding, seeds, [](scenario &s) {
    const extents size{s.one_of({4, 24, 64}), 4 * s.pick(1, 4), s.one_of({1, 70})};
    ggml_tensor *weighed = ggml_mul(s, s.input(f32, size), s.weight(f32, {1, size.y}));
    ggml_tensor *sum = ggml_add(s, s.input(f32, size), weighed);
    s.run({ggml_rms_norm(s, ggml_reshape_3d(s, sum, 4 * size.x, size.y / 4, size.z), 1e-5f)});
  });
}

TEST(state_space, scans_with_one_decay_for_a_head_or_one_for_each_element) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const int64_t state = s.one_of({5, 16, 70, 128}), groups = s.pick(1, 2);
    const extents size{s.one_of({1, 7}), groups * s.pick(1, 3), s.pick(1, 6), s.pick(1, 3)};
    const auto in_wider_rows = [&](int64_t width, int64_t heads) {
      ggml_tensor *whole = s.input(f32, {width, heads + 1, size.z, size.w});
      return ggml_view_4d(s, whole, width, heads, size.z, size.w, whole->nb[1], whole->nb[2],
                          whole->nb[3], whole->nb[1]);
    };
    const std::array from{s.input(f32, {state, size.x, size.y, 4}),
                          in_wider_rows(size.x, size.y),
                          s.input(f32, {size.y, size.z, size.w}, {-9, 25}),
                          s.weight(f32, {s.one_of<int64_t>({1, state}), size.y}, {-2, 0}),
                          in_wider_rows(state, groups),
                          in_wider_rows(state, groups),
                          s.distinct(GGML_TYPE_I32, {size.w}, 4)};
    s.run({ggml_ssm_scan(s, from[0], from[1], from[2], from[3], from[4], from[5], from[6], 1)});
  });
}

TEST(state_space, scans_single_channels) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const extents size{1, 32 * s.pick(1, 3), s.one_of({1, 3, 32, 70}), s.pick(1, 2)};
    ggml_tensor *steering = s.input(f32, {40, size.z, size.w});
    const auto part = [&](size_t first) {
      return ggml_view_4d(s, steering, 16, 1, size.z, size.w, 64, steering->nb[1], steering->nb[2],
                          4 * first);
    };
    const std::array from{s.input(f32, {16, 1, size.y, 3}), s.input(f32, size),
                          s.input(f32, {size.y, size.z, size.w}, {-9, 25}),
                          s.weight(f32, {16, size.y}, {-2, 0}),
                          s.distinct(GGML_TYPE_I32, {size.w}, 3)};
    s.run({ggml_ssm_scan(s, from[0], from[1], from[2], from[3], part(8), part(24), from[4], 1)});
  });
}

TEST(linear_attention, follows_the_rules_of_rwkv_and_of_gates) {
  expect_as_reference(tolerance::rounding, 4, [](scenario &s) {
    // ggml's RWKV7 reads past the end of other heads.
    const int64_t size = s.one_of({64, 128}), heads = s.pick(1, 3), sequences = s.pick(1, 2);
    const extents tokens{size, heads, sequences * s.one_of({1, 3, 27})};
    ggml_tensor *q = s.input(f32, tokens), *k = s.input(f32, tokens), *v = s.input(f32, tokens);
    ggml_tensor *decays = s.input(f32, tokens, {0, 1}), *bonus = s.weight(f32, {size, heads});
    ggml_tensor *a = s.input(f32, tokens, {-0.2f, 0.2f}), *b = s.input(f32, tokens, {-0.2f, 0.2f});
    ggml_tensor *states = s.input(f32, {size * size * heads, sequences});
    s.run({ggml_rwkv_wkv6(s, k, v, q, bonus, decays, states),
           ggml_gated_linear_attn(s, k, v, q, decays, states, 0.3f),
           ggml_rwkv_wkv7(s, q, decays, k, v, a, b, states)});
  });
}

TEST(linear_attention, follows_the_delta_rule_with_shared_keys_and_snapshots) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const extents keys{s.one_of({6, 40, 64}), s.pick(1, 3), s.pick(1, 5), s.pick(1, 2)};
    const extents values{keys.x, keys.y * s.pick(1, 2), keys.z, keys.w};
    const std::array from{
        s.strided(f32, keys),
        s.strided(f32, keys, {-0.2f, 0.2f}),
        s.strided(f32, values),
        s.input(f32, {s.one_of<int64_t>({1, keys.x}), values.y, keys.z, keys.w}, {-2, 0}),
        s.input(f32, {1, values.y, keys.z, keys.w}, {0, 1}),
        s.input(f32, {keys.x, keys.x, values.y, keys.w})};
    s.run({ggml_gated_delta_net(s, from[0], from[1], from[2], from[3], from[4], from[5],
                                s.pick(1, keys.z))});
  });
}

TEST(linear_attention, follows_the_delta_rule_with_a_decay_for_each_element) {
  expect_as_reference(tolerance::rounding, 6, [](scenario &s) {
    const extents keys{s.one_of({64, 128}), s.pick(1, 2), s.one_of({1, 9, 50}), s.pick(1, 2)};
    const std::array from{s.input(f32, keys),
                          s.input(f32, keys, {-0.15f, 0.15f}),
                          s.input(f32, keys),
                          s.input(f32, keys, {-2, 0}),
                          s.input(f32, {1, keys.y, keys.z, keys.w}, {0, 1}),
                          s.input(f32, {keys.x, keys.x, keys.y, keys.w})};
    s.run({ggml_gated_delta_net(s, from[0], from[1], from[2], from[3], from[4], from[5],
                                s.pick(1, std::min<int64_t>(keys.z, 3)))});
  });
}

// Enough tokens for the tensor cores' chunks, with a ragged last one.
TEST(state_space, scans_long_sequences) {
  expect_as_reference(tolerance::rounding, 4, [](scenario &s) {
    const int64_t groups = s.pick(1, 2);
    const extents size{s.one_of({16, 48, 64}), groups * s.one_of({1, 9}), s.pick(48, 100),
                       s.pick(1, 2)};
    const extents keys{128, groups, size.z, size.w};
    const std::array from{s.input(f32, {keys.x, size.x, size.y, 4}),
                          s.input(f32, size),
                          s.input(f32, {size.y, size.z, size.w}, {-9, s.one_of({0.0f, 25.0f})}),
                          s.weight(f32, {1, size.y}, {s.one_of({-0.1f, -900.0f}), 0}),
                          s.input(f32, keys),
                          s.input(f32, keys),
                          s.distinct(GGML_TYPE_I32, {size.w}, 4)};
    s.run({ggml_ssm_scan(s, from[0], from[1], from[2], from[3], from[4], from[5], from[6], 1)});
  });
}

ggml_tensor *long_delta_rule(scenario &s, const extents &keys, ggml_tensor *values,
                             int64_t snapshots) {
  const extents scalars{1, values->ne[1], keys.z, keys.w};
  const std::array from{s.input(f32, keys), s.input(f32, keys, {-0.15f, 0.15f}),
                        s.input(f32, scalars, {s.one_of({-0.01f, -20.0f}), 0}),
                        s.input(f32, scalars, {0, 1}),
                        s.input(f32, {keys.x, keys.x, scalars.y, keys.w})};
  return ggml_gated_delta_net(s, from[0], from[1], values, from[2], from[3], from[4], snapshots);
}

TEST(linear_attention, follows_the_delta_rule_through_long_sequences) {
  expect_as_reference(tolerance::rounding, 4, [](scenario &s) {
    const int64_t snapshots = s.pick(1, 3);
    const extents keys{128, s.pick(1, 2), 48 * snapshots + s.pick(0, 40), s.pick(1, 2)};
    const float size = s.one_of({1e-20f, 1.0f, 1e15f});
    ggml_tensor *values =
        s.input(f32, {keys.x, keys.y * s.pick(1, 2), keys.z, keys.w}, {-size, size});
    s.run({long_delta_rule(s, keys, values, snapshots)});
  });
}

TEST(linear_attention, keeps_a_value_that_is_not_finite_from_earlier_tokens) {
  expect_as_reference(tolerance::rounding, 2, [](scenario &s) {
    const extents keys{128, 1, 70, 1};
    const int64_t sound = keys.x * s.pick(33, 69);
    const float unsound = s.one_of({NAN, INFINITY});
    ggml_tensor *values = s.input(f32, keys, [&](int64_t i) {
      return i < sound ? static_cast<float>(s.pick(-9, 9)) : unsound;
    });
    s.run({ggml_cont(s, ggml_view_1d(s, long_delta_rule(s, keys, values, 1), sound, 0))});
  });
}

TEST(triangles, are_cut_out_and_filled) {
  expect_as_reference(tolerance::exact, 4, [](scenario &s) {
    const extents size = s.pick_extents({40, 1, 3, 2});
    ggml_tensor *square = s.input(f32, {size.x, size.x, size.z, size.w});
    for (const auto kind : {GGML_TRI_TYPE_UPPER_DIAG, GGML_TRI_TYPE_UPPER, GGML_TRI_TYPE_LOWER_DIAG,
                            GGML_TRI_TYPE_LOWER})
      s.run({ggml_tri(s, square, kind)});
    s.run({ggml_diag(s, s.strided(f32, size)), ggml_fill(s, square, 2.5f)});
  });
}

TEST(triangles, are_solved) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const extents size = s.pick_extents({70, 30, 3, 2});
    ggml_tensor *matrix = s.input(f32, {size.y, size.y, size.z, size.w}, [&](int64_t i) {
      return i % size.y == i / size.y % size.y ? 2 : static_cast<float>(s.pick(-9, 9)) / 50;
    });
    s.run({ggml_solve_tri(s, matrix, s.input(f32, size), true, true, false)});
  });
}

} // namespace
