// The edges of the matmul and the attention that any vendor's matrix units run.
#include "comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace {

constexpr ggml_type bf16 = GGML_TYPE_BF16;

TEST(native_matmuls, take_any_number_of_tokens) {
  for (const ggml_type type : {f16, bf16, GGML_TYPE_Q8_0})
    for (const int64_t tokens : {13, 64, 65, 150}) {
      SCOPED_TRACE(testing::Message() << ggml_type_name(type) << ", " << tokens << " tokens");
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        s.run({ggml_mul_mat(s, s.weight(type, {160, 131}), s.input(f32, {160, tokens}))});
      });
    }
}

TEST(native_matmuls, give_an_expert_more_routes_than_a_tile_has) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    s.run({ggml_mul_mat_id(s, s.weight(f16, {96, 144, 3}), s.input(f32, {96, 1, 230}),
                           s.distinct(i32, {2, 230}, 3))});
  });
}

// The weights are an input, as packing takes only those whose rows are alike.
TEST(native_matmuls, give_each_row_a_range_of_its_own) {
  constexpr int64_t k = 96, rows = 140;
  for (const auto [type, size] : {std::pair{bf16, 1e15F}, {GGML_TYPE_Q8_0, 1e4F}})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      const auto size_of = [&](int64_t row) {
        return std::array{1.F, size, 1 / size, 1.F, 1.F}[row % 5];
      };
      ggml_tensor *weights = s.input(type, {k, rows}, [&](int64_t i) {
        return static_cast<float>(s.pick(-99, 99)) / 100 * size_of(i / k);
      });
      s.run({ggml_div(s, ggml_mul_mat(s, weights, s.input(f32, {k, 40})),
                      s.input(f32, {rows}, size_of))});
    });
}

TEST(native_attention, takes_any_size) {
  expect_as_reference(tolerance::matmul, 10, [](scenario &s) {
    const int64_t keys = s.one_of({40, 64, 200}), values = s.one_of({24, 128, 200});
    const int64_t queries = s.pick(17, 50), positions = s.one_of<int64_t>({272, s.pick(1, 300)});
    ggml_tensor *mask = s.one_in(3) ? nullptr : s.input(f16, {positions, queries}, [&](int64_t at) {
      const int64_t position = at % positions;
      return position == 0 || position > 6 * (at / positions) ? float(at % 3) : -INFINITY;
    });
    ggml_tensor *asked = s.input(f32, {keys, queries, 4});
    ggml_tensor *known = s.input(f16, {keys, positions, 2});
    ggml_tensor *result =
        ggml_flash_attn_ext(s, asked, known, s.input(f16, {values, positions, 2}), mask, 0.5F,
                            mask && s.one_in(2) ? 4 : 0, s.one_in(3) ? 2 : 0);
    if (s.one_in(2))
      ggml_flash_attn_ext_add_sinks(result, s.input(f32, {4}));
    s.run({result});
  });
}

TEST(native_attention, passes_an_infinite_value_to_those_that_see_it) {
  constexpr int64_t size = 32, queries = 48, positions = 208, infinite = 150;
  const std::vector<float> result = first_output([](scenario &s) {
    ggml_tensor *mask = s.input(f16, {positions, queries}, [](int64_t at) {
      return at % positions == infinite && at / positions % 2 == 0 ? -INFINITY : 0;
    });
    ggml_tensor *values = s.input(f16, {size, positions},
                                  [](int64_t at) { return at == infinite * size ? INFINITY : 3; });
    s.run({ggml_flash_attn_ext(s, s.input(f32, {size, queries}), s.input(f16, {size, positions}),
                               values, mask, 0.1F, 0, 0)});
  });
  for (int64_t query = 0; query < queries; query += 2) {
    EXPECT_NEAR(result[query * size], 3, 0.01) << "query " << query;
    EXPECT_FALSE(std::isfinite(result[(query + 1) * size])) << "query " << query + 1;
  }
}

} // namespace
