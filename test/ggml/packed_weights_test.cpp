// The tuned kernels repack weights where they lie. The host must go on seeing ggml's layout.
#include "comparison.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

namespace {

ggml_tensor *multiply(scenario &s, ggml_tensor *weights, int64_t tokens = 1) {
  if (weights->ne[2] == 1)
    return ggml_mul_mat(s, weights, s.input(f32, {weights->ne[0], tokens}));
  const int64_t experts = weights->ne[2];
  return ggml_mul_mat_id(s, weights, s.input(f32, {weights->ne[0], 1, tokens}),
                         s.distinct(i32, {experts, tokens}, experts));
}

bytes read(const ggml_tensor *tensor, size_t first, size_t count) {
  bytes data(count);
  ggml_backend_tensor_get(tensor, data.data(), first, count);
  return data;
}

bytes read(const ggml_tensor *tensor) { return read(tensor, 0, ggml_nbytes(tensor)); }

/// Another tensor on the bytes of a weight, which is no view of it.
ggml_tensor *alias(scenario &s, ggml_tensor *weight, ggml_type type, extents size, size_t offset) {
  s.allocate_leaves();
  ggml_tensor *made = ggml_new_tensor_3d(s, type, size.x, size.y, size.z);
  ggml_backend_tensor_alloc(weight->buffer, made, static_cast<char *>(weight->data) + offset);
  return made;
}

class packed_weights : public testing::TestWithParam<ggml_type> {};

TEST_P(packed_weights, read_back_in_odd_pieces) {
  for (const extents size : {extents{512, 48}, {256, 16, 3}, {256, 21}})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *weights = s.weight(GetParam(), size);
      s.allocate_leaves();
      const bytes written = read(weights);
      s.run({multiply(s, weights)});
      for (int piece = 0; piece < 12; ++piece) {
        const int64_t first = s.pick(0, std::ssize(written) - 1);
        const int64_t count =
            std::min(s.pick(1, s.one_of({3, 200, 9000})), std::ssize(written) - first);
        ASSERT_TRUE(std::ranges::equal(read(weights, first, count),
                                       std::span(written).subspan(first, count)))
            << count << " bytes at " << first;
      }
      s.run({multiply(s, weights, 2)});
    });
}

TEST_P(packed_weights, are_copied_and_read_together_with_their_neighbours) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    ggml_tensor *first = s.weight(GetParam(), {256, 32}), *second = s.weight(GetParam(), {256, 32});
    const int64_t span = 2 * static_cast<int64_t>(ggml_nbytes(first));
    ggml_tensor *both = alias(s, first, GGML_TYPE_I8, {span}, 0);
    const bytes written = read(both), own = read(second);
    s.run({multiply(s, first), multiply(s, second)});
    EXPECT_TRUE(read(both) == written);

    s.run({multiply(s, first), multiply(s, second)});
    const bytes replaced = read(first);
    ggml_backend_tensor_copy(second, first);
    EXPECT_TRUE(read(first) == own);
    s.run({multiply(s, first), multiply(s, second)});
    ggml_backend_tensor_set(first, replaced.data(), 0, replaced.size());
  });
}

TEST_P(packed_weights, take_a_write_to_a_few_rows) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    ggml_tensor *weights = s.weight(GetParam(), {256, 48});
    s.run({multiply(s, weights)});
    const size_t row = weights->nb[1];
    const bytes before = read(weights, 13 * row, 7 * row), others = read(weights, 0, 7 * row);
    ggml_backend_tensor_set(weights, others.data(), 13 * row, others.size());
    s.run({multiply(s, weights)});
    ggml_backend_tensor_memset(weights, 0, 15 * row, 2 * row);
    s.run({multiply(s, weights)});
    ggml_backend_tensor_set(weights, before.data(), 13 * row, before.size());
  });
}

INSTANTIATE_TEST_SUITE_P(rare, packed_weights, testing::ValuesIn(rare_formats),
                         [](const auto &info) { return std::string(ggml_type_name(info.param)); });
INSTANTIATE_TEST_SUITE_P(, packed_weights, testing::ValuesIn(weight_formats),
                         [](const auto &info) { return std::string(ggml_type_name(info.param)); });

TEST(every_format, multiplies_like_its_values_in_each_kernel) {
  std::vector formats(weight_formats.begin(), weight_formats.end());
  formats.insert(formats.end(), rare_formats.begin(), rare_formats.end());
  formats.push_back(GGML_TYPE_F8_E4M3);
  for (const ggml_type format : formats) {
    for (const auto &[experts, tokens] : {std::pair{1, 1}, {1, 3}, {1, 20}, {3, 1}}) {
      SCOPED_TRACE(std::string(ggml_type_name(format)) + ", " + std::to_string(tokens) + " tokens");
      expect_as_reference(tolerance::quantised(4 * tolerance::coarse_rounding), [&](scenario &s) {
        // The last tile is short, if the format allows that.
        const int64_t k = 512 + std::max<int64_t>(ggml_blck_size(format), 64);
        ggml_tensor *weights = s.weight(format, {k, 80, experts});
        s.run({multiply(s, s.is_reference() ? ggml_cast(s, weights, f32) : weights, tokens)});
      });
    }
  }
}

// Cards that prefer int8 round the activations as that backend does, and no more.
TEST(every_format, multiplies_a_prompt_as_accurately_as_ggml_s_cpu_backend) {
  std::vector formats(weight_formats.begin(), weight_formats.end());
  formats.insert(formats.end(), rare_formats.begin(), rare_formats.end());
  std::erase_if(formats, std::not_fn(ggml_is_quantized));
  for (const ggml_type format : formats) {
    const auto play = [&](bool is_exact) {
      return [=](scenario &s) {
        const int64_t k = 256 + std::max<int64_t>(ggml_blck_size(format), 64);
        ggml_tensor *weights = s.weight(format, {k, 80, format == GGML_TYPE_Q5_K ? 2 : 1});
        s.run({multiply(s, is_exact ? ggml_cast(s, weights, f32) : weights, 70)});
      };
    };
    const std::vector<float> exact = first_output(play(true), /*of_reference=*/true);
    EXPECT_LE(normalised_error(first_output(play(false)), exact),
              1.1 * normalised_error(first_output(play(false), /*of_reference=*/true), exact))
        << ggml_type_name(format);
  }
}

struct sharing {
  const char *name;
  ggml_type type, other_type;
  extents other_size;
  int64_t first_row = 0;
};

// A grid takes local memory, and on a small card leaves room for fewer tokens at a time.
TEST(every_format, shares_its_input_with_one_that_has_a_grid) {
  expect_as_reference(tolerance::matmul, 2, [](scenario &s) {
    ggml_tensor *x = s.input(f32, {512, 70});
    const auto project = [&](ggml_type type) {
      return ggml_mul_mat(s, s.weight(type, {512, 96}), x);
    };
    s.run({project(GGML_TYPE_IQ2_S), project(GGML_TYPE_Q8_0), project(GGML_TYPE_Q5_0)});
  });
}

TEST(weights_that_share_bytes, are_both_right_in_one_graph_and_in_turns) {
  constexpr ggml_type q4 = GGML_TYPE_Q4_0, q4k = GGML_TYPE_Q4_K;
  for (const sharing &how : {sharing{"the same", q4, q4, {512, 48}},
                             {"first rows", q4k, q4k, {512, 16}},
                             {"last rows", f16, f16, {512, 32}, 16},
                             {"rows across bands", q4, q4, {512, 16}, 8},
                             {"shorter rows", q4k, q4k, {256, 96}},
                             {"experts", GGML_TYPE_Q8_0, GGML_TYPE_Q8_0, {512, 16, 3}},
                             {"another type", q4, GGML_TYPE_IQ4_NL, {512, 48}}})
    for (const int order : {0, 1, 2}) {
      SCOPED_TRACE(testing::Message() << how.name << ", order " << order);
      expect_as_reference(tolerance::matmul, [&](scenario &s) {
        ggml_tensor *whole = s.weight(how.type, {512, 48});
        ggml_tensor *other =
            alias(s, whole, how.other_type, how.other_size, how.first_row * whole->nb[1]);
        if (order == 1)
          std::swap(whole, other);
        if (order != 2)
          for (ggml_tensor *weights : {whole, other, whole})
            s.run({multiply(s, weights)});
        s.run({multiply(s, whole), multiply(s, other, 2)});
      });
    }
}

TEST(weights_that_share_bytes, may_be_a_matrix_and_a_table_or_a_gain) {
  for (const bool is_packed_first : {false, true})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      ggml_tensor *head = s.weight(GGML_TYPE_Q6_K, {256, 32}), *floats = s.weight(f32, {256, 32});
      ggml_tensor *table = alias(s, head, head->type, {256, 32}, 0);
      ggml_tensor *gain = alias(s, floats, f32, {256}, 3 * floats->nb[1]);
      if (is_packed_first)
        s.run({multiply(s, head), multiply(s, floats)});
      ggml_tensor *x = ggml_mul(s, ggml_get_rows(s, table, s.distinct(i32, {2}, 32)), gain);
      s.run({ggml_mul_mat(s, head, x), ggml_mul_mat(s, floats, x)});
    });
}

} // namespace
