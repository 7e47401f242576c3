// Gradients, losses and optimisers.
#include "comparison.hpp"

#include <gtest/gtest.h>

namespace {

constexpr int seeds = 6;

TEST(gradients, of_row_functions_may_replace_their_input) {
  expect_as_reference(tolerance::coarse_rounding, seeds, [](scenario &s) {
    const extents size = s.pick_extents({s.one_of<int64_t>({9, 3000}), 4, 3, 2});
    ggml_tensor *gradient = s.input(f32, size), *x = s.input(f32, size, {-4, 4});
    // The graph allocator gives the result the memory of such a copy.
    const auto spent = [&] { return ggml_scale(s, gradient, 2); };
    s.run({ggml_silu_back(s, spent(), x), ggml_rms_norm_back(s, gradient, x, 0.01f),
           ggml_soft_max_ext_back(s, spent(), ggml_soft_max(s, x), 0.7f, 0)});
  });
}

TEST(gradients, of_repeats_and_gathers_add_up_their_copies) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const extents size = s.pick_extents({40, 5, 3, 2}), times = s.pick_extents({3, 3, 2, 2});
    ggml_tensor *tiles =
        s.strided(f32, {size.x * times.x, size.y * times.y, size.z * times.z, size.w * times.w});
    s.run({ggml_repeat_back(s, tiles, s.input(f32, size))});
    ggml_tensor *rows =
        s.input(i32, {7}, [&](int64_t) { return static_cast<float>(s.pick(0, size.y - 1)); });
    ggml_tensor *gradient = s.input(f32, {size.x, 7});
    s.run({ggml_get_rows_back(s, gradient, rows, s.input(f32, {size.x, size.y}))});
  });
}

TEST(gradients, of_products_are_outer_products) {
  for (const ggml_type format : {f32, GGML_TYPE_Q4_0, GGML_TYPE_Q3_K})
    expect_as_reference(tolerance::rounding, 3, [&](scenario &s) {
      const extents left{format == f32 ? s.pick(1, 90) : 256, s.pick(1, 40), s.pick(1, 2)};
      ggml_tensor *right =
          s.strided(f32, {s.pick(1, 20), left.y, left.z * (format == f32 ? 2 : 1)});
      s.run({ggml_out_prod(s, s.weight(format, left), right)});
    });
}

TEST(losses, cross_entropy_and_its_gradient) {
  expect_as_reference(tolerance::rounding, seeds, [](scenario &s) {
    const extents size = s.pick_extents({s.one_of<int64_t>({9, 3000}), 4, 3, 2});
    ggml_tensor *logits = s.input(f32, size, {-50, 50}), *labels = s.input(f32, size, {0, 1});
    s.run({ggml_cross_entropy_loss(s, logits, labels),
           ggml_cross_entropy_loss_back(s, s.input(f32, {1}), logits, labels)});
  });
}

TEST(losses, count_right_predictions) {
  expect_as_reference(tolerance::exact, seeds, [](scenario &s) {
    // Few values, so that there are ties.
    const extents size = s.pick_extents({s.one_of<int64_t>({3, 3000}), 90, 1, 1});
    const auto few = [&](int64_t) { return static_cast<float>(s.pick(0, 2)); };
    ggml_tensor *predictions = ggml_argmax(s, s.input(f32, size, few));
    s.run({predictions, ggml_count_equal(s, predictions, s.input(i32, {size.y}, few))});
  });
}

TEST(optimisers, update_weights_and_moments_in_place) {
  expect_as_reference(tolerance::rounding, 3, [](scenario &s) {
    const extents size = s.pick_extents({300, 4, 3, 2});
    ggml_tensor *weights = s.input(f32, size), *gradient = s.input(f32, size);
    ggml_tensor *first = s.input(f32, size), *second = s.input(f32, size, {0, 1});
    ggml_set_param(weights);
    s.run({ggml_opt_step_adamw(s, weights, gradient, first, second, s.input(f32, {7}, {0.1f, 1}))});
    s.run({ggml_opt_step_sgd(s, weights, gradient, s.input(f32, {2}, {0.1f, 1}))});
  });
}

} // namespace
