// The chains of a transformer layer that the backend fuses, in shapes that its tuned kernels take.
#include "comparison.hpp"
#include "llama_graphs.hpp"

#include <gtest/gtest.h>

namespace {

class chains : public testing::TestWithParam<std::tuple<ggml_type, int>> {
protected:
  static ggml_type format() { return std::get<0>(GetParam()); }
  static int64_t tokens() { return std::get<1>(GetParam()); }

  /// Widths of real models: 576 and 896 are no multiples of 256, and 576 is none of 128.
  static std::vector<int64_t> depths() {
    if (ggml_blck_size(format()) == 256)
      return {256, 768, 1024};
    return {256, 576, 896, 1024};
  }

  /// Varies from case to case, since every depth in every case would take too long.
  static int64_t some_depth() { return depths()[(format() + tokens()) % depths().size()]; }
};

TEST_P(chains, matmul_with_residual) {
  for (const int64_t depth : depths())
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      const int64_t rows = tokens() <= 9 && depth == 256 ? 144 : 48;
      ggml_tensor *product = project(s, format(), rows, activations(s, depth, tokens()));
      s.run({ggml_add(s, product, activations(s, rows, tokens()))});
    });
}

TEST_P(chains, llama_attention_inputs) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    // Mixed quantisations give the values more bits.
    const bool is_narrow = format() == GGML_TYPE_Q2_K || format() == GGML_TYPE_Q3_K;
    const ggml_type same_or_q4_k = is_narrow ? GGML_TYPE_Q4_K : format();
    const ggml_type wider = format() == GGML_TYPE_Q4_K ? GGML_TYPE_Q6_K : same_or_q4_k;
    s.run(attention_inputs(s, {.format = format(),
                               .value_format = wider,
                               .width = some_depth(),
                               .tokens = tokens(),
                               .frequency_factors = tokens() % 2 == 1}));
  });
}

TEST_P(chains, qwen_attention_inputs) {
  for (const bool biased : {true, false})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      s.run(attention_inputs(s, {.format = format(),
                                 .width = 256,
                                 .tokens = tokens(),
                                 .head_size = tokens() <= 9 ? 128 : 64,
                                 .heads = 1,
                                 .rope_mode = GGML_ROPE_TYPE_NEOX,
                                 .biased = biased,
                                 .head_norms = !biased}));
    });
}

TEST_P(chains, gated_feed_forward) {
  expect_as_reference(tolerance::chain, [](scenario &s) {
    const int64_t hidden = ggml_blck_size(format()) == 256 ? 256 : 192;
    s.run({feed_forward(s, format(), format(), hidden, activations(s, 256, tokens()))});
  });
}

std::string case_name(const testing::TestParamInfo<chains::ParamType> &info) {
  const auto [format, tokens] = info.param;
  return ggml_type_name(format) + ("_by_" + std::to_string(tokens));
}

INSTANTIATE_TEST_SUITE_P(main_formats, chains,
                         testing::Combine(testing::Values(GGML_TYPE_F16, GGML_TYPE_Q4_0,
                                                          GGML_TYPE_Q8_0, GGML_TYPE_Q4_K,
                                                          GGML_TYPE_Q6_K),
                                          testing::Values(1, 2, 8, 9, 32, 70, 130)),
                         case_name);
INSTANTIATE_TEST_SUITE_P(
    other_formats, chains,
    testing::Combine(testing::Values(f32, GGML_TYPE_BF16, GGML_TYPE_Q4_1, GGML_TYPE_Q5_0,
                                     GGML_TYPE_Q5_1, GGML_TYPE_Q2_K, GGML_TYPE_Q3_K, GGML_TYPE_Q5_K,
                                     GGML_TYPE_IQ4_NL, GGML_TYPE_IQ4_XS, GGML_TYPE_MXFP4),
                     testing::Values(1, 9)),
    case_name);

TEST(fusion, keeps_each_middle_tensor_that_is_also_wanted) {
  for (const int64_t tokens : {1, 9})
    for (int wanted = 0; wanted < 5; ++wanted)
      for (const bool as_output : {true, false})
        expect_as_reference(tolerance::chain, [&](scenario &s) {
          ggml_tensor *normed = scaled_norm(s, activations(s, 256, tokens));
          ggml_tensor *gate = project(s, GGML_TYPE_Q4_K, 32, normed);
          ggml_tensor *up = project(s, GGML_TYPE_Q4_K, 32, normed);
          ggml_tensor *gated = ggml_swiglu_split(s, gate, up);
          ggml_tensor *middle = std::array{normed->src[0], normed, gate, up, gated}[wanted];
          s.run({ggml_scale(s, gated, 3), as_output ? middle : ggml_scale(s, middle, 3)});
        });
}

TEST(fusion, survives_an_output_that_lies_over_the_input) {
  // The allocator frees the input after the norm, and gives its place to the square product.
  for (const int64_t tokens : {1, 2, 9})
    expect_as_reference(tolerance::chain, [&](scenario &s) {
      ggml_tensor *x = activations(s, 256, tokens);
      for (int layer = 0; layer < 3; ++layer)
        x = project(s, GGML_TYPE_Q8_0, 256, scaled_norm(s, x));
      s.run({x});
    });
}

TEST(fusion, survives_a_residual_added_in_place) {
  for (const int64_t tokens : {1, 9})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *x = s.input(f32, {256, tokens});
      s.run({ggml_add_inplace(s, x, project(s, GGML_TYPE_Q8_0, 256, scaled_norm(s, x)))});
    });
}

TEST(epilogue, takes_the_exact_gelu_alone_and_as_a_gate) {
  for (const int64_t tokens : {1, 3, 40})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *x = activations(s, 256, tokens);
      s.run({ggml_gelu_erf(s, project(s, f16, 96, x, true)),
             ggml_geglu_erf(s, project(s, f16, 192, x))});
    });
}

} // namespace
