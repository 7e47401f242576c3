// Mixtures of experts, built as llama.cpp builds them.
#include "comparison.hpp"
#include "llama_graphs.hpp"
#include "tandem_backend.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

struct mixture {
  int64_t tokens;
  int64_t experts = 8;
  int64_t used = 3;
  int64_t width = 256;
  int64_t hidden = 256;
  ggml_type format = GGML_TYPE_Q4_K;
  ggml_type down_format = GGML_TYPE_Q6_K;
  bool sigmoid = false;
  bool normalised = true;
  float scale = 1;
  bool biased = false;
  bool has_shared_expert = false;
  int64_t groups = 1;
  int kept_groups = 1;
};

struct routes {
  ggml_tensor *normed, *chosen, *shares;
};

ggml_tensor *within_best_groups(scenario &s, const mixture &shape, ggml_tensor *keys) {
  const int64_t size = shape.experts / shape.groups;
  ggml_tensor *groups = ggml_reshape_3d(s, keys, size, shape.groups, shape.tokens);
  ggml_tensor *two = ggml_argsort_top_k(s, groups, 2);
  two = ggml_get_rows(s, ggml_reshape_4d(s, groups, 1, size, shape.groups, shape.tokens), two);
  ggml_tensor *sums = ggml_sum_rows(s, ggml_reshape_3d(s, two, 2, shape.groups, shape.tokens));
  ggml_tensor *best = ggml_argsort_top_k(s, ggml_reshape_2d(s, sums, shape.groups, shape.tokens),
                                         shape.kept_groups);
  ggml_tensor *kept = ggml_get_rows(s, groups, best);
  return ggml_reshape_2d(s, ggml_set_rows(s, ggml_fill(s, groups, -INFINITY), kept, best),
                         shape.experts, shape.tokens);
}

routes route(scenario &s, const mixture &shape, ggml_tensor *x) {
  ggml_tensor *normed = scaled_norm(s, x);
  ggml_tensor *logits = project(s, f32, shape.experts, normed);
  ggml_tensor *scores = shape.sigmoid ? ggml_sigmoid(s, logits) : ggml_soft_max(s, logits);
  ggml_tensor *keys =
      shape.biased ? ggml_add(s, scores, s.weight(f32, {shape.experts}, {0, 0.1f})) : scores;
  if (shape.groups > 1)
    keys = within_best_groups(s, shape, keys);
  ggml_tensor *chosen = ggml_argsort_top_k(s, keys, static_cast<int>(shape.used));
  ggml_tensor *shares =
      ggml_get_rows(s, ggml_reshape_3d(s, scores, 1, shape.experts, shape.tokens), chosen);
  if (shape.normalised) {
    shares = ggml_reshape_2d(s, shares, shape.used, shape.tokens);
    shares = ggml_div(s, shares, ggml_clamp(s, ggml_sum_rows(s, shares), 6e-5f, INFINITY));
    shares = ggml_reshape_3d(s, shares, 1, shape.used, shape.tokens);
  }
  return {normed, chosen, shape.scale == 1 ? shares : ggml_scale(s, shares, shape.scale)};
}

ggml_tensor *weighted_sum(scenario &s, ggml_tensor *routes, ggml_tensor *shares) {
  ggml_tensor *parts = ggml_mul(s, routes, shares);
  ggml_tensor *sum = nullptr;
  for (int64_t i = 0; i < parts->ne[1]; ++i) {
    ggml_tensor *part =
        ggml_view_2d(s, parts, parts->ne[0], parts->ne[2], parts->nb[2], i * parts->nb[1]);
    sum = sum ? ggml_add(s, sum, part) : part;
  }
  return sum;
}

void play_layer(scenario &s, const mixture &shape) {
  ggml_tensor *x = activations(s, shape.width, shape.tokens);
  const routes found = route(s, shape, x);
  const auto apply = [&](ggml_type format, int64_t rows, ggml_tensor *input) {
    return ggml_mul_mat_id(s, s.weight(format, {input->ne[0], rows, shape.experts}), input,
                           found.chosen);
  };
  ggml_tensor *input = ggml_reshape_3d(s, found.normed, shape.width, 1, shape.tokens);
  ggml_tensor *gate = apply(shape.format, shape.hidden, input);
  ggml_tensor *gated = ggml_swiglu_split(s, gate, apply(shape.format, shape.hidden, input));
  ggml_tensor *sum = weighted_sum(s, apply(shape.down_format, shape.width, gated), found.shares);
  if (shape.has_shared_expert) {
    ggml_tensor *hidden = ggml_silu(s, project(s, shape.format, shape.hidden, found.normed));
    ggml_tensor *gate = ggml_sigmoid(s, project(s, f32, 1, found.normed));
    sum = ggml_add(s, sum, ggml_mul(s, project(s, shape.down_format, shape.width, hidden), gate));
  }
  // A small residual, which would otherwise hide the experts' errors.
  s.run({ggml_add(s, sum, s.input(f32, {shape.width, shape.tokens}, {-0.05f, 0.05f})),
         ggml_sqr(s, found.shares), ggml_cont(s, found.chosen)});
}

TEST(experts, are_chosen_and_given_shares) {
  expect_as_reference(tolerance::coarse_rounding, 24, [](scenario &s) {
    const int64_t experts = s.one_of({2, 8, 61, 128, 300});
    const mixture shape{.tokens = s.one_of({1, 3, 17, 22}),
                        .experts = experts,
                        .used = s.pick(1, std::min<int64_t>(experts, 40)),
                        .width = 4 * s.pick(1, 150),
                        .sigmoid = s.pick(0, 1) == 1,
                        .normalised = s.pick(0, 1) == 1,
                        .scale = s.one_of({1.0f, 2.5f}),
                        .biased = s.one_in(2)};
    const routes found = route(s, shape, activations(s, shape.width, shape.tokens));
    s.run({found.shares, ggml_cont(s, found.chosen), found.normed});
  });
}

TEST(experts, are_chosen_within_the_best_groups) {
  expect_as_reference(tolerance::chain, 10, [](scenario &s) {
    const int64_t groups = s.one_of({2, 3, 8, 11}), size = s.one_of({2, 5, 32, 40});
    const int64_t kept = s.pick(1, groups);
    play_layer(s, {.tokens = s.one_of({1, 2, 9}),
                   .experts = groups * size,
                   .used = s.pick(1, std::min<int64_t>(kept * size, 6)),
                   .width = 64,
                   .hidden = 64,
                   .format = GGML_TYPE_Q8_0,
                   .down_format = GGML_TYPE_Q8_0,
                   .sigmoid = s.one_in(2),
                   .biased = s.one_in(2),
                   .groups = groups,
                   .kept_groups = static_cast<int>(kept)});
  });
}

TEST(experts, are_applied_weighted_and_summed) {
  for (const int64_t tokens : {1, 2, 11})
    expect_as_reference(tolerance::chain, [&](scenario &s) { play_layer(s, {.tokens = tokens}); });
}

TEST(experts, of_a_few_tokens_are_chosen_by_their_own_matmuls) {
  expect_as_reference(tolerance::chain, 16, [](scenario &s) {
    const int64_t experts = s.one_of({2, 9, 64, 130, 512});
    play_layer(s, {.tokens = s.pick(1, 3),
                   .experts = experts,
                   .used = s.pick(1, std::min<int64_t>(experts, 10)),
                   .width = 128,
                   .hidden = 128,
                   .format = GGML_TYPE_Q8_0,
                   .down_format = s.one_of({GGML_TYPE_Q8_0, GGML_TYPE_Q5_0}),
                   .sigmoid = s.one_in(2),
                   .normalised = s.one_in(2),
                   .scale = s.one_of({1.0f, 2.5f}),
                   .biased = s.one_in(2),
                   .has_shared_expert = s.one_in(2)});
  });
}

TEST(experts, are_summed_for_any_routes_and_sizes) {
  expect_as_reference(tolerance::matmul, 24, [](scenario &s) {
    const int64_t tokens = s.pick(1, 3), used = s.one_of({2, 3, 5, 8, 16, 17});
    const int64_t experts = used * s.pick(2, 3), rows = 16 * s.pick(1, 7);
    const ggml_type format =
        s.one_of({GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, GGML_TYPE_Q8_0, GGML_TYPE_F16});
    const int64_t k = std::max<int64_t>(ggml_blck_size(format), 64) * s.pick(1, 5);
    const auto is_skipped = [&](int64_t route) { return route % 7 == 1; };
    ggml_tensor *chosen = s.input(GGML_TYPE_I32, {used, tokens}, [&](int64_t route) {
      return is_skipped(route) ? -1.0F : static_cast<float>((route + route / used) % experts);
    });
    ggml_tensor *input = s.input(f32, {k, used, tokens}, [&](int64_t i) {
      return is_skipped(i / k) ? NAN : static_cast<float>(s.pick(-99, 99)) / 99;
    });
    ggml_tensor *sum =
        weighted_sum(s, ggml_mul_mat_id(s, s.weight(format, {k, rows, experts}), input, chosen),
                     s.input(f32, {1, used, tokens}));
    for (int64_t terms = s.pick(0, 2); terms > 0; --terms)
      sum = ggml_add(s, sum, s.input(f32, {rows, tokens}, {-0.05f, 0.05f}));
    s.run({sum}, {.reads_survivors = s.one_in(3)});
  });
}

TEST(experts, serve_any_number_of_routes) {
  // Choosing among few of the experts leaves some idle and overfills the others' blocks.
  expect_as_reference(tolerance::matmul, 8, [](scenario &s) {
    const int64_t tokens = s.one_of({1, 4, 33, 70});
    const int64_t used = s.pick(1, 2);
    ggml_tensor *weights =
        s.weight(s.one_of({GGML_TYPE_Q4_K, GGML_TYPE_Q8_0}), {256, 16 * s.pick(1, 9), 9});
    ggml_tensor *input = s.input(f32, {256, s.one_of<int64_t>({1, used}), tokens});
    s.run({ggml_mul_mat_id(s, weights, input,
                           s.distinct(GGML_TYPE_I32, {used, tokens}, s.one_of({2, 9})))});
  });
}

TEST(experts, run_at_full_size) {
  if (!tandem_has_gpu())
    GTEST_SKIP() << "needs a GPU";
  for (const int64_t tokens : {1, 4, 8, 200})
    expect_as_reference(tolerance::chain, [&](scenario &s) {
      play_layer(s, {.tokens = tokens, .experts = 64, .used = 8, .width = 2048, .hidden = 768});
    });
}

} // namespace
