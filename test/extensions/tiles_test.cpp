// Products of tiles and panels, against the host's. Small whole numbers keep every sum exact.
#include "pinned_array.hpp"

#include <sycl/ext/tandem/byte_matrix.hpp>
#include <sycl/ext/tandem/panel.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace {

namespace ext = sycl::ext::tandem;
using tandem::test::pinned_array;
using tandem::test::queue;

auto random_matrix(size_t count, unsigned seed) {
  auto elements = pinned_array<float>(count);
  std::mt19937 random(seed);
  for (size_t i = 0; i < count; ++i)
    elements[i] = static_cast<float>(random() % 17) - 8;
  return elements;
}

/// This lane's share of the 8x8 block that starts at `corner`.
ext::half_pair block_at(const float *corner, uint32_t row_step, uint32_t column_step,
                        uint32_t lane) {
  const float *first = corner + lane / 4 * row_step + lane % 4 * 2 * column_step;
  return ext::pack_halves(first[0], first[column_step]);
}

ext::left_tile tile_at(const float *corner, uint32_t pitch, uint32_t lane) {
  ext::left_tile tile;
  for (uint32_t b = 0; b < 4; ++b)
    tile.block[b] = block_at(corner + b % 2 * 8 * pitch + b / 2 * 8, pitch, 1, lane);
  return tile;
}

void store(const ext::sum_tile &sum, float *corner, uint32_t pitch, uint32_t lane) {
  for (uint32_t i = 0; i < 4; ++i)
    corner[(i / 2 * 8 + lane / 4) * pitch + lane % 4 * 2 + i % 2] = sum.element[i];
}

void expect_product(const float *sums, float times, const float *left, const float *right, int rows,
                    int depth, int columns) {
  for (int i = 0; i < rows * columns; ++i) {
    float expected = 0;
    for (int k = 0; k < depth; ++k)
      expected += left[i / columns * depth + k] * right[k * columns + i % columns];
    ASSERT_EQ(sums[i], times * expected) << "row " << i / columns << ", column " << i % columns;
  }
}

TEST(tiles, multiply_and_add) {
  const auto left = random_matrix(256, 1);
  const auto right = random_matrix(128, 2);
  const auto sums = pinned_array<float>(128);
  queue()
      .parallel_for(
          sycl::nd_range<1>(32, 32),
          [a = left.get(), b = right.get(),
           c = sums.get()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
            const auto lane = static_cast<uint32_t>(item.get_local_id(0));
            const ext::right_tile turned{{block_at(b, 1, 8, lane), block_at(b + 64, 1, 8, lane)}};
            const ext::right_tile transposed{
                {transpose(block_at(b, 8, 1, lane)), transpose(block_at(b + 64, 8, 1, lane))}};
            ext::sum_tile sum{};
            multiply_add(sum, tile_at(a, 16, lane), turned);
            multiply_add(sum, tile_at(a, 16, lane), transposed);
            store(sum, c, 8, lane);
          })
      .wait();
  expect_product(sums.get(), 2, left.get(), right.get(), 16, 16, 8);
}

template <class Byte> void check_byte_product(bool by_halves) {
  const auto left = pinned_array<Byte>(16 * 32);
  const auto right = pinned_array<int8_t>(8 * 32); // by columns
  const auto sums = pinned_array<int32_t>(16 * 8);
  std::mt19937 random(4);
  std::generate_n(left.get(), 16 * 32, std::ref(random));
  std::generate_n(right.get(), 8 * 32, std::ref(random));
  queue()
      .parallel_for(sycl::nd_range<1>(32, 32),
                    [a = left.get(), b = right.get(), c = sums.get(),
                     by_halves](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
                      const size_t lane = item.get_local_id(0);
                      const auto block = [&](const void *corner) {
                        return static_cast<const uint32_t *>(corner)[lane / 4 * 8 + lane % 4];
                      };
                      ext::integer_tile sum{{7, 7, 7, 7}};
                      const ext::left_byte_tile<Byte> rows{
                          {block(a), block(a + 256), block(a + 16), block(a + 272)}};
                      const ext::right_byte_tile columns{{block(b), block(b + 16)}};
                      if (by_halves) {
                        multiply_add_half(sum, rows, columns, 0);
                        multiply_add_half(sum, rows, columns, 1);
                      } else {
                        multiply_add(sum, rows, columns);
                      }
                      for (size_t i = 0; i < 4; ++i)
                        c[i / 2 * 64 + 2 * lane + i % 2] = sum.element[i];
                    })
      .wait();
  for (int i = 0; i < 16 * 8; ++i)
    ASSERT_EQ(sums[i],
              std::inner_product(&left[i / 8 * 32], &left[i / 8 * 32] + 32, &right[i % 8 * 32], 7))
        << i;
}

TEST(tiles, of_signed_and_unsigned_bytes_multiply_exactly) {
  for (const bool by_halves : {false, true}) {
    check_byte_product<int8_t>(by_halves);
    check_byte_product<uint8_t>(by_halves);
  }
}

TEST(tiles, load_from_local_memory) {
  const auto source = random_matrix(256, 3);
  const auto agreements = pinned_array<int>(32);
  queue()
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<sycl::half> local(256, handler);
        handler.parallel_for(
            sycl::nd_range<1>(32, 32),
            [local, from = source.get(), agreed = agreements.get()](sycl::nd_item<1> item)
                [[sycl::reqd_sub_group_size(32)]] {
                  const auto lane = static_cast<uint32_t>(item.get_local_id(0));
                  for (uint32_t i = lane; i < 256; i += 32)
                    local[i] = from[i];
                  sycl::group_barrier(item.get_group());
                  ext::half_pair plain[4];
                  ext::half_pair turned[4];
                  ext::load_blocks(plain, &local[8 * lane]);
                  ext::load_transposed_blocks(turned, &local[8 * lane]);
                  for (uint32_t b = 0; b < 4; ++b) {
                    agreed[lane] += plain[b].bits == block_at(from + 64 * b, 8, 1, lane).bits;
                    agreed[lane] += turned[b].bits == block_at(from + 64 * b, 1, 8, lane).bits;
                  }
                });
      })
      .wait();
  for (int lane = 0; lane < 32; ++lane)
    EXPECT_EQ(agreements[lane], 8) << "lane " << lane;
}

template <uint32_t Columns, bool Transposed, bool OfPanels = false> void check_panel_product() {
  constexpr uint32_t rows = 128;
  constexpr uint32_t depth = ext::panel_depth;
  const auto left = random_matrix(rows * depth, 4);
  const auto right = random_matrix(depth * Columns, 5);
  const auto result = pinned_array<float>(rows * Columns);
  queue()
      .submit([&](sycl::handler &handler) {
        const sycl::local_accessor<sycl::half> panel(depth * (Columns + rows), handler);
        handler.parallel_for(
            sycl::nd_range<1>(2 * rows, 2 * rows),
            [panel, a = left.get(), b = right.get(), c = result.get()](sycl::nd_item<1> item)
                [[sycl::reqd_sub_group_size(32)]] [[sycl::reqd_work_group_size(2 * rows)]] {
                  const auto id = static_cast<uint32_t>(item.get_local_id(0));
                  for (uint32_t i = id; i < depth * Columns; i += 2 * rows) {
                    const uint32_t row = i / Columns;
                    const uint32_t column = i % Columns;
                    const uint32_t offset =
                        Transposed ? ext::panel_offset(column % 64, column / 64 * 64 + row)
                                   : ext::panel_offset(row, column);
                    panel[offset / 2] = b[i];
                  }
                  sycl::half *const left_panels = &panel[depth * Columns];
                  for (uint32_t i = id; i < rows * depth; i += 2 * rows)
                    left_panels[ext::panel_offset(i % depth, i / depth) / 2] = a[i];
                  ext::publish_panel();
                  sycl::group_barrier(item.get_group());

                  ext::left_tile tiles[4];
                  for (uint32_t i = 0; i < 4; ++i)
                    tiles[i] = tile_at(a + id / 32 * 16 * depth + 16 * i, depth, id % 32);
                  ext::sum_tile sums[Columns / 8] = {};
                  const auto multiply = [&](auto &&operand) {
                    if constexpr (Transposed)
                      ext::start_transposed_panel_product(sums, operand, &panel[0]);
                    else
                      ext::start_panel_product(sums, operand, &panel[0]);
                  };
                  for (int round = 0; round < 2; ++round) {
                    if constexpr (OfPanels)
                      multiply(ext::left_panel{left_panels + id / 128 * 64 * depth, id / 32 % 4});
                    else
                      multiply(tiles);
                    ext::wait_for_earlier_panel_products();
                  }
                  ext::finish_panel_products(sums);
                  for (uint32_t i = 0; i < Columns / 8; ++i)
                    store(sums[i], c + id / 32 * 16 * Columns + 8 * i, Columns, id % 32);
                });
      })
      .wait();
  expect_product(result.get(), 2, left.get(), right.get(), rows, depth, Columns);
}

TEST(panels, of_32_columns) { check_panel_product<32, false>(); }
TEST(panels, of_64_columns) { check_panel_product<64, false>(); }
TEST(panels, of_128_columns) { check_panel_product<128, false>(); }
TEST(panels, of_256_columns) { check_panel_product<256, false>(); }
TEST(panels, transposed) { check_panel_product<64, true>(); }
TEST(panels, transposed_side_by_side) { check_panel_product<128, true>(); }
TEST(panels, on_the_left_too) { check_panel_product<32, false, true>(); }
TEST(panels, on_the_left_of_transposed_ones) { check_panel_product<128, true, true>(); }

} // namespace
