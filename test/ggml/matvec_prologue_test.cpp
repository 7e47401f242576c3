// Norms that the matmuls after them compute for themselves.
#include "comparison.hpp"
#include "llama_graphs.hpp"

#include <gtest/gtest.h>

namespace {

ggml_type any_format(scenario &s, int64_t width) {
  if (width % 256 == 0)
    return s.one_of({GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, GGML_TYPE_Q8_0});
  return s.one_of({GGML_TYPE_Q8_0, GGML_TYPE_Q5_0, f16});
}

TEST(matvec_prologue, norms_weighs_and_adds_for_all_its_readers) {
  expect_as_reference(tolerance::chain, 64, [](scenario &s) {
    const int64_t width = s.one_of({64, 256, 320, 2304, 4096, 5376});
    const int64_t tokens = s.one_in(2) ? 1 : s.one_of<int64_t>({3, 5, width < 2304 ? 131 : 9});
    ggml_tensor *x = s.one_of({ggml_norm, ggml_rms_norm})(s, activations(s, width, tokens), 0.01F);
    if (!s.one_in(4))
      x = ggml_mul(s, x, s.weight(f32, {width}, {0.5F, 2}));
    if (!s.one_in(4))
      x = ggml_add(s, x, s.one_in(2) ? s.weight(f32, {width}) : activations(s, width, tokens));
    if (s.one_in(3))
      x = ggml_mul(s, x, s.weight(f32, {1}, {2, 3}));

    ggml_tensor *input = s.one_in(2) ? scaled_norm(s, x) : x;
    std::vector<ggml_tensor *> outputs;
    for (int64_t count = s.pick(1, 3); count > 0; --count)
      outputs.push_back(project(s, any_format(s, width), 16 * s.pick(5, 9), input));
    if (s.one_in(2))
      outputs.push_back(s.one_in(2) ? x : ggml_sqr(s, x));
    s.run(outputs, {.reads_survivors = s.one_in(3)});
  });
}

TEST(matvec_prologue, keeps_the_variance_of_a_row_with_a_large_mean) {
  for (const int64_t tokens : {1, 6})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *x = ggml_norm(s, s.input(f32, {1024, tokens}, {2999, 3001}), 1e-5F);
      s.run({project(s, GGML_TYPE_Q8_0, 128, x)});
    });
}

TEST(matvec_prologue, leaves_its_result_as_the_residual_of_its_own_matmul) {
  for (const int64_t tokens : {1, 6})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *x = ggml_norm(s, activations(s, 256, tokens), 1e-5F);
      s.run({ggml_add(s, project(s, GGML_TYPE_Q8_0, 256, x), x)});
    });
}

TEST(matvec_prologue, norms_rows_up_to_the_longest_that_registers_hold_and_beyond) {
  for (const int64_t width : {8192, 8448})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *x = ggml_norm(s, activations(s, width, 5), 1e-5F);
      s.run({project(s, GGML_TYPE_Q4_K, 80, x), x});
    });
}

} // namespace
