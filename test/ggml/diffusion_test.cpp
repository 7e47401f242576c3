// Small diffusion models, and their layers.
#include "comparison.hpp"
#include "diffusion_network.hpp"
#include "llama_graphs.hpp"
#include "tandem_backend.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace {

/// Both sides round to halves several times over.
constexpr double half_rounding = 5e-6;

TEST(diffusion, unet_with_and_without_the_hosts_flags) {
  for (const flags use : {flags{}, flags{.flash = true, .direct = true}})
    expect_as_reference(half_rounding,
                        [&](scenario &s) { s.run({network{s, use}.unet({14, 10, 4, 1})}); });
}

TEST(diffusion, unet_on_a_batch) {
  expect_as_reference(half_rounding, [](scenario &s) { s.run({network{s}.unet({6, 4, 4, 2})}); });
}

TEST(diffusion, joint_transformer_in_each_kind_of_format) {
  for (const ggml_type format : {f16, f32, GGML_TYPE_BF16, GGML_TYPE_Q8_0})
    expect_as_reference(format == f16 || format == f32 ? half_rounding : tolerance::chain,
                        [&](scenario &s) {
                          const network net{s, {}, format};
                          ggml_tensor *patches = net.convolve(s.input(f32, {12, 10, 16}), 64, 2, 2);
                          patches = net.reordered(ggml_reshape_2d(s, patches, 30, 64), 1, 0, 2, 3);
                          s.run({net.joint_block({net.linear(s.input(f32, {96, 11}), 64), patches},
                                                 net.embedding())});
                        });
}

TEST(diffusion, attention_for_each_head_size) {
  for (const int64_t size : {40, 64, 80, 160, 512})
    expect_as_reference(half_rounding, [&](scenario &s) {
      const network net{s};
      const int64_t heads = size > 64 ? 1 : 2,
                    keys = size == 64 ? 64 : s.pick(size > 80 ? 130 : 260, 280);
      const auto rows = [&](int64_t count) { return s.input(f32, {size * heads, count}, {-2, 2}); };
      s.run({net.embedding(),
             net.attend(rows(size == 40 ? 150 : 20), rows(keys), rows(keys), heads)});
    });
}

TEST(diffusion, rope_by_a_table_of_matrices) {
  expect_as_reference(tolerance::rounding, 8, [](scenario &s) {
    const int64_t pairs = s.one_of({7, 16, 64}), heads = 3, tokens = s.one_of({10, 1500});
    const auto normed = [&](int64_t count) {
      return scaled_norm(s, s.input(f32, {2 * pairs, heads, count}));
    };
    ggml_tensor *prompt = normed(3);
    ggml_tensor *x = ggml_concat(s, prompt, normed(tokens - 3), 2);
    x = ggml_reshape_4d(s, ggml_cont(s, ggml_permute(s, x, 0, 2, 1, 3)), 2, pairs, tokens, heads);
    x = ggml_cont(s, ggml_permute(s, x, 3, 0, 1, 2));
    ggml_tensor *table =
        ggml_cont(s, ggml_permute(s, s.input(f32, {2, 2, pairs, tokens}), 3, 0, 1, 2));
    const auto term = [&](int side) {
      const auto half_of = [&](ggml_tensor *of) {
        return ggml_view_3d(s, of, of->ne[0], of->ne[1], of->ne[2], of->nb[1], of->nb[2],
                            side * of->nb[3]);
      };
      ggml_tensor *each = ggml_reshape_4d(s, half_of(x), 1, pairs, tokens, heads);
      return ggml_mul(s, ggml_repeat_4d(s, each, 2, pairs, tokens, heads), half_of(table));
    };
    ggml_tensor *turned = ggml_add_inplace(s, term(0), term(1));
    // Unless it is an output, the sum joins its terms.
    ggml_tensor *rows = ggml_reshape_2d(s, turned, 2 * pairs, tokens * heads);
    s.run({s.one_in(4) ? turned : ggml_mul_mat(s, s.weight(f32, {2 * pairs, 3}), rows)});
  });
}

TEST(diffusion, attention_with_a_mask) {
  for (const int64_t mask_rows : {1, 20})
    expect_as_reference(half_rounding, [&](scenario &s) {
      const network net{s};
      const auto rows = [&](int64_t count) { return s.input(f32, {64, count}); };
      s.run({net.embedding(),
             net.attend(rows(20), rows(35), rows(35), 2, s.input(f32, {35, mask_rows}, {-4, 4}))});
    });
}

TEST(diffusion, matmuls_of_each_block_size) {
  // Rows, depth and columns that get large blocks, split depths and ragged edges.
  for (const extents size :
       {extents{500, 1984, 100}, extents{120, 2112, 126}, extents{250, 72, 131}})
    expect_as_reference(half_rounding, [&](scenario &s) {
      const network net{s};
      ggml_tensor *product = net.linear(s.input(f32, {size.y, size.x}), size.z);
      s.run({net.embedding(), ggml_add(s, product, s.input(f32, {size.z, size.x}))});
    });
}

TEST(diffusion, full_size_layers_fill_a_gpu) {
  if (!tandem_has_gpu())
    GTEST_SKIP() << "needs a GPU";
  expect_as_reference(half_rounding, [](scenario &s) {
    const network net{s};
    const auto rows = [&](int64_t count) { return s.input(f32, {160, count}, {-2, 2}); };
    s.run({net.embedding(), net.linear(net.layer_norm(s.input(f32, {1024, 4090})), 1024),
           net.convolve(net.group_norm(s.input(f32, {128, 125, 128})), 132),
           net.attend(rows(2000), rows(2100), rows(2100), 4)});
  });
}

TEST(diffusion, rows_past_the_last_full_turn) {
  for (const int64_t height : {34, 62}) // for two compute units, and for four
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      s.run({network{s}.convolve(s.input(f32, {18, height, 256}), 128)});
    });
}

TEST(diffusion, packed_filters_are_read_and_replaced) {
  expect_as_reference(tolerance::matmul, [](scenario &s) {
    ggml_tensor *filters = s.weight(f16, {3, 2, 128, 8}), *image = s.input(f32, {6, 5, 128});
    const auto convolve = [&](ggml_tensor *with) {
      return ggml_conv_2d(s, with, image, 1, 1, 1, 1, 1, 1);
    };
    s.run({convolve(filters)});
    s.check_weights();
    s.run({convolve(filters)});
    s.replace(filters, 1000);
    s.run({convolve(filters)});
    s.run({convolve(filters), ggml_cast(s, filters, f32)});
  });
}

// As in a video model, whose host pads the volume itself. Uneven padding is a step of its own.
TEST(diffusion, convolution_of_a_volume) {
  expect_as_reference(tolerance::matmul, 24, [](scenario &s) {
    const int64_t channels = s.one_of({5, 64, 96}), filters = s.one_of({3, 24});
    const extents window{s.pick(1, 3), s.pick(1, 3), s.pick(1, 3), channels * filters};
    const extents size{s.pick(5, 9), s.pick(5, 8), s.pick(5, 7), channels};
    std::array<int, 6> steps{};
    for (int &each : steps)
      each = s.one_in(3) ? 2 : 1;
    const int beside = static_cast<int>(s.pick(0, 1)), behind = s.one_in(8) ? 1 : 0;
    ggml_tensor *weights = s.weight(f16, window), *volume = s.input(f32, size);
    if (const std::array around{s.pick(0, 1), s.pick(0, 2), s.pick(0, 2)}; !s.one_in(4))
      volume = ggml_pad_ext(s, volume, around[0], s.one_in(8) ? 2 : around[0], around[1], around[1],
                            around[2], s.one_in(8) ? 1 : 0, 0, 0);
    ggml_tensor *sums = ggml_conv_3d(s, weights, volume, channels, steps[0], steps[1], steps[2],
                                     beside, beside, behind, steps[3], steps[4], steps[5]);
    s.run({ggml_silu(s, ggml_add(s, sums, s.weight(f32, {1, 1, 1, filters})))});
  });
}

TEST(diffusion, convolution_split_within_its_window) {
  expect_as_reference(half_rounding, [](scenario &s) {
    s.run({network{s}.convolve(s.input(f32, {5, 6, 320}), 12)});
  });
}

TEST(diffusion, scores_and_windows_are_right_when_they_are_read) {
  expect_as_reference(half_rounding, [](scenario &s) {
    const network net{s};
    ggml_tensor *filters = s.weight(f16, {3, 3, 4, 8}, {});
    ggml_tensor *windows =
        ggml_im2col(s, filters, s.input(f32, {6, 5, 4}), 1, 1, 1, 1, 1, 1, true, f16);
    ggml_tensor *keys =
        ggml_mul_mat(s, ggml_reshape_2d(s, windows, 36, 30), ggml_reshape_2d(s, filters, 36, 8));
    ggml_tensor *scores = net.scores(s.input(f32, {8, 12}), ggml_cont(s, ggml_transpose(s, keys)));
    s.run({ggml_mul_mat(s, keys, scores), scores, windows});
  });
}

TEST(diffusion, a_write_through_one_view_shows_in_another) {
  expect_as_reference(tolerance::coarse_rounding, [](scenario &s) {
    ggml_tensor *x = ggml_group_norm(s, s.input(f32, {6, 5, 8}), 2, 1e-6F);
    ggml_tensor *start = ggml_scale_inplace(s, ggml_view_1d(s, x, 40, 0), 3);
    s.run({ggml_neg(s, start), ggml_sqr(s, x)});
  });
}

// ggml's CPU backend overflows on these, so it gets them smaller, and its results are enlarged.
TEST(diffusion, values_beyond_the_range_of_halves_stay_finite) {
  using layer = ggml_tensor *(*)(scenario &, ggml_tensor *);
  const layer convolution = [](scenario &s, ggml_tensor *x) {
    return ggml_conv_2d(s, s.weight(f16, {3, 3, 16, 8}, {}), ggml_reshape_3d(s, x, 20, 20, 16), 1,
                        1, 1, 1, 1, 1);
  };
  const layer product = [](scenario &s, ggml_tensor *x) {
    return ggml_mul_mat(s, s.weight(f16, {64, 8}, {}), x);
  };
  const layer values = [](scenario &s, ggml_tensor *x) {
    return network{s}.attend(s.input(f32, {64, 9}), s.input(f32, {64, 100}), x, 1);
  };
  for (const layer apply : {convolution, product, values})
    expect_as_reference(half_rounding, [&](scenario &s) {
      constexpr float huge = 1 << 22;
      const float before = s.is_reference() ? 1 : huge;
      // The later rows are larger, so that blocks of them get different scales.
      ggml_tensor *x =
          ggml_mul(s, s.input(f32, {64, 100}),
                   s.input(f32, {1, 100}, [](int64_t row) { return row < 64 ? 0.25F : 1; }));
      s.run({network{s}.embedding(),
             ggml_scale(s, apply(s, ggml_scale(s, x, before)), huge / before)});
    });
}

TEST(diffusion, queries_or_keys_beyond_the_range_of_halves) {
  for (const float range : {1e6F, 1e-1F})
    expect_as_reference(tolerance::matmul, [&](scenario &s) {
      const network net{s};
      const float other = 1e5F / range;
      ggml_tensor *queries = s.input(f32, {8, 9}, {-range, range}),
                  *keys = s.input(f32, {8, 70}, {-other, other});
      s.run({net.embedding(), net.attend(queries, keys, s.input(f32, {8, 70}), 1)});
    });
}

TEST(diffusion, a_buffer_larger_than_the_device_is_granted) {
  const ggml_backend_ptr backend(ggml_backend_init_by_name("Tandem0", nullptr));
  const ggml_context_ptr context(
      ggml_init({.mem_size = 1 << 20, .mem_buffer = {}, .no_alloc = true}));
  ggml_tensor *unused = ggml_new_tensor_3d(context.get(), f32, 1 << 19, 1 << 19, 2);
  ggml_tensor *image = ggml_new_tensor_3d(context.get(), f32, 2, 1, 1);
  ggml_tensor *normed = ggml_group_norm(context.get(), image, 1, 0);
  ggml_cgraph *graph = ggml_new_graph(context.get());
  ggml_set_input(image);
  ggml_build_forward_expand(graph, normed);
  ggml_build_forward_expand(graph, unused);
  // Where the device limits one allocation, this asks for a small buffer and then for a huge one.
  const ggml_gallocr_ptr allocator(
      ggml_gallocr_new(ggml_backend_get_default_buffer_type(backend.get())));
  ASSERT_TRUE(ggml_gallocr_alloc_graph(allocator.get(), graph));

  std::array<float, 2> values{3, 7};
  const size_t far = ggml_nbytes(unused) / 2;
  ggml_backend_buffer_clear(unused->buffer, 0);
  ggml_backend_tensor_set(unused, values.data(), far, sizeof values);
  ggml_backend_tensor_set(image, values.data(), 0, sizeof values);
  ASSERT_EQ(ggml_backend_graph_compute(backend.get(), graph), GGML_STATUS_SUCCESS);
  ggml_backend_tensor_get(normed, values.data(), 0, sizeof values);
  EXPECT_NEAR(values[0], -1, 1e-5);
  EXPECT_NEAR(values[1], 1, 1e-5);

  std::vector<float> around(1024), expected(1024);
  expected[512] = 3;
  expected[513] = 7;
  ggml_backend_tensor_get(unused, around.data(), far - 2048, 4096);
  EXPECT_EQ(around, expected);
}

} // namespace
