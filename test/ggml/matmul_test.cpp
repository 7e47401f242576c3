// MUL_MAT and MUL_MAT_ID in every weight format.
#include "comparison.hpp"

#include <gtest/gtest.h>

namespace {

class matmuls : public testing::TestWithParam<ggml_type> {
protected:
  static int64_t pick_depth(scenario &s) {
    const int64_t block = ggml_blck_size(GetParam());
    return block * s.pick(1, 600 / block);
  }

  /// ggml's CPU backend rounds activations to the weights' precision, which overflows for some
  /// formats; with F32 weights it does not.
  static ggml_tensor *unrounded_matmul(scenario &s, ggml_tensor *weights, ggml_tensor *x) {
    return ggml_mul_mat(s, s.is_reference() ? ggml_cast(s, weights, f32) : weights, x);
  }
};

TEST_P(matmuls, take_any_shape) {
  expect_as_reference(tolerance::matmul, 6, [](scenario &s) {
    const int64_t depth = pick_depth(s);
    ggml_tensor *weights = s.weight(GetParam(), {depth, s.pick(20, 70)});
    s.run({ggml_mul_mat(s, weights, s.input(f32, {depth, s.pick(1, s.one_of({3, 40}))}))});
  });
}

TEST_P(matmuls, broadcast_over_strided_batches) {
  expect_as_reference(tolerance::matmul, 6, [](scenario &s) {
    const extents left{pick_depth(s), s.pick(8, 20), s.pick(1, 2), s.pick(1, 2)};
    const extents right{left.x, s.pick(1, 10), left.z * s.pick(1, 3), left.w * s.pick(1, 2)};
    s.run({ggml_mul_mat(s, s.strided(GetParam(), left), s.strided(f32, right))});
  });
}

TEST(short_rows, of_floats_multiply_in_batches) {
  expect_as_reference(tolerance::matmul, 8, [](scenario &s) {
    const extents left{s.pick(1, 17), s.pick(1, 90), s.one_of({1, 5}), s.one_of({1, 2})};
    const extents right{left.x, s.pick(1, 8), 5 * s.pick(1, 2), 2};
    s.run({ggml_mul_mat(s, s.strided(s.one_of({f32, f16}), left), s.strided(f32, right))});
  });
}

TEST_P(matmuls, apply_each_head_s_matrix_to_several_sequences) {
  expect_as_reference(tolerance::matmul, 3, [](scenario &s) {
    const extents heads{pick_depth(s), s.one_of<int64_t>({16, 80}), s.pick(2, 4)};
    const extents right{heads.x, s.one_of<int64_t>({1, 3}), heads.z, s.pick(2, 5)};
    s.run({ggml_mul_mat(s, s.weight(GetParam(), heads), s.strided(f32, right))});
  });
}

TEST_P(matmuls, read_a_part_of_weights_that_were_used_whole) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    ggml_tensor *weights = s.weight(GetParam(), {256, 64});
    ggml_tensor *x = s.input(f32, {256, 2});
    s.run({ggml_mul_mat(s, weights, x)});
    ggml_tensor *part = ggml_view_2d(s, weights, 256, 32, weights->nb[1], 3 * weights->nb[1]);
    s.run({ggml_mul_mat(s, part, x), ggml_mul_mat(s, weights, x)});
  });
}

TEST_P(matmuls, share_weights_with_a_gather) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    ggml_tensor *table = s.weight(GetParam(), {256, 48});
    s.run({ggml_mul_mat(s, table, ggml_get_rows(s, table, s.distinct(GGML_TYPE_I32, {2}, 48)))});
  });
}

TEST_P(matmuls, keep_weights_through_changing_batches_and_uploads_in_pieces) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    ggml_tensor *weights = s.weight(GetParam(), {512, 32});
    const auto multiply = [&](int64_t tokens) {
      s.run({ggml_mul_mat(s, weights, s.input(f32, {512, tokens}))});
    };
    multiply(1);
    multiply(20);
    s.check_weights();
    multiply(1);
    s.replace(weights, /*piece_bytes=*/1001);
    multiply(1);
    multiply(20);
  });
}

// Not a scenario, which would read the weights back between the graphs and so restore them.
TEST_P(matmuls, see_what_a_graph_wrote_over_weights_that_are_not_marked) {
  const ggml_backend_ptr backend(ggml_backend_init_by_name("Tandem0", nullptr));
  const ggml_context_ptr owner(ggml_init({size_t{1} << 20, nullptr, true}));
  ggml_context *context = owner.get();
  ggml_tensor *weights = ggml_new_tensor_2d(context, GetParam(), 256, 32);
  ggml_tensor *others = ggml_dup_tensor(context, weights);
  ggml_tensor *x = ggml_new_tensor_2d(context, f32, 256, 2);
  ggml_tensor *matmul = ggml_mul_mat(context, weights, x);
  ggml_tensor *other_matmul = ggml_mul_mat(context, others, x);
  ggml_tensor *overwrite = ggml_cpy(context, others, weights);
  const ggml_backend_buffer_ptr memory(ggml_backend_alloc_ctx_tensors(context, backend.get()));
  random_engine random(1);
  for (ggml_tensor *leaf : {weights, others, x}) {
    const bytes data = random_weights(leaf->type, ggml_nelements(leaf), random);
    ggml_backend_tensor_set(leaf, data.data(), 0, data.size());
  }
  const auto compute = [&](ggml_tensor *node) {
    ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, node);
    EXPECT_EQ(ggml_backend_graph_compute(backend.get(), graph), GGML_STATUS_SUCCESS);
  };
  const auto result_of = [&](ggml_tensor *node) {
    compute(node);
    std::vector<float> values(ggml_nelements(node));
    ggml_backend_tensor_get(node, values.data(), 0, ggml_nbytes(node));
    return values;
  };
  const std::vector<float> expected = result_of(other_matmul);
  EXPECT_GT(normalised_error(result_of(matmul), expected), 0.5);
  compute(overwrite);
  EXPECT_LT(normalised_error(result_of(matmul), expected), tolerance::matmul);
}

TEST_P(matmuls, stay_finite_beyond_the_range_of_half) {
  // With F16 weights, ggml itself rounds the activations to F16.
  const float largest = GetParam() == GGML_TYPE_F16 ? 65000 : 1e6f;
  for (const interval range : {interval{2000, 6000}, {-60000, 60000}, {-largest, largest}})
    for (const int64_t tokens : {1, 20})
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        ggml_tensor *weights = s.weight(GetParam(), {1024, 32});
        s.run({unrounded_matmul(s, weights, s.input(f32, {1024, tokens}, range))});
      });
}

// The CPU device rounds a column in stretches of 16,384.
TEST_P(matmuls, take_long_columns) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    const int64_t depth = 16384 + 512;
    ggml_tensor *weights = s.weight(GetParam(), {depth, 5});
    s.run({unrounded_matmul(s, weights, s.input(f32, {depth, 2}, {-1e-3f, 2e-3f}))});
  });
}

TEST_P(matmuls, route_tokens_to_experts) {
  expect_as_reference(tolerance::matmul, 4, [](scenario &s) {
    const extents experts{pick_depth(s), s.one_of<int64_t>({16, 21, 32}), s.pick(3, 8)};
    const int64_t used = s.pick(1, 3);
    const int64_t tokens = s.one_of<int64_t>({1, 2, 19});
    ggml_tensor *ranking = s.distinct(GGML_TYPE_I32, {experts.z, tokens}, experts.z);
    ggml_tensor *chosen = ggml_view_2d(s, ranking, used, tokens, ranking->nb[1], 0);
    ggml_tensor *x = s.input(f32, {experts.x, s.one_of<int64_t>({1, used}), tokens});
    s.run({ggml_mul_mat_id(s, s.weight(GetParam(), experts), x, chosen)});
  });
}

INSTANTIATE_TEST_SUITE_P(, matmuls, testing::ValuesIn(weight_formats),
                         [](const auto &info) { return ggml_type_name(info.param); });

class rare_weights : public matmuls {};

TEST_P(rare_weights, unpack_to_the_values_that_ggml_finds) {
  expect_as_reference(tolerance::rounding, [](scenario &s) {
    s.run({ggml_cast(s, s.weight(GetParam(), {1024, 64}), f32)});
  });
}

TEST_P(rare_weights, multiply_few_and_many_columns) {
  for (const int64_t tokens : {1, 20})
    expect_as_reference(tolerance::quantised(tolerance::rounding), 2, [&](scenario &s) {
      const int64_t depth = pick_depth(s);
      ggml_tensor *weights = s.weight(GetParam(), {depth, s.pick(20, 70), 2});
      s.run({unrounded_matmul(s, weights, s.strided(f32, {depth, tokens, 2}))});
    });
}

INSTANTIATE_TEST_SUITE_P(, rare_weights, testing::ValuesIn(rare_formats),
                         [](const auto &info) { return ggml_type_name(info.param); });

} // namespace
