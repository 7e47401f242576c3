// Products of native tiles, against the host's. Small whole numbers keep every sum exact.
#include "pinned_array.hpp"

#include <sycl/ext/tandem/device_info.hpp>
#include <sycl/ext/tandem/native_tile.hpp>

#include <gmock/gmock.h>

#include <random>

namespace {

namespace ext = sycl::ext::tandem;
using tandem::test::pinned_array;
using tandem::test::queue;

constexpr uint32_t down = 3, across = 2, sub_groups = 2, most_depth = 48;
constexpr uint32_t half_stride = most_depth + 8;

/// Each sub-group multiplies rows of its own, onto a bias for each column. After each step, it
/// multiplies its sums by a tile of factors.
template <uint32_t Lanes> struct product_kernel {
  using tile = ext::native_tile<Lanes>;
  static constexpr uint32_t rows = sub_groups * down * tile::rows, columns = across * tile::columns;
  static constexpr uint32_t float_stride = columns + 4;

  struct alignas(16) operands {
    _Float16 left[rows][half_stride], right[columns][half_stride];
    float bias[columns], factors[tile::rows][float_stride], sums[rows][float_stride];
  };

  operands *given;
  uint32_t depth;
  sycl::local_accessor<operands> local;

  [[sycl::reqd_sub_group_size(Lanes)]] void operator()(sycl::nd_item<1> item) const {
    operands &near = local[0];
    copy(item, *given, near);
    const uint32_t first = item.get_sub_group().get_group_linear_id() * down * tile::rows;
    tile sums[down][across], factors;
    load_tile(factors, near.factors[0], float_stride);
#pragma unroll
    for (uint32_t i = 0; i < down * across; ++i)
      load_tile(sums[i / across][i % across], near.bias + i % across * tile::columns, 0);
    for (uint32_t k = 0; k < depth; k += tile::depth) {
      multiply_add(sums, &near.left[first][k], &near.right[0][k], half_stride);
#pragma unroll
      for (uint32_t i = 0; i < down * across * tile::share; ++i)
        sums[i % down][i / down % across].element[i / down / across] *=
            factors.element[i / down / across];
    }
#pragma unroll
    for (uint32_t i = 0; i < down * across; ++i)
      store_tile(sums[i / across][i % across],
                 &near.sums[first + i / across * tile::rows][i % across * tile::columns],
                 float_stride);
    copy(item, near, *given);
  }

  static void copy(sycl::nd_item<1> item, const operands &from, operands &to) {
    sycl::group_barrier(item.get_group());
    for (size_t i = item.get_local_id(0) * 4; i < sizeof to; i += sub_groups * Lanes * 4)
      __builtin_memcpy(reinterpret_cast<char *>(&to) + i, reinterpret_cast<const char *>(&from) + i,
                       4);
    sycl::group_barrier(item.get_group());
  }

  static void run(operands &given, uint32_t depth) {
    queue()
        .submit([&](sycl::handler &handler) {
          handler.parallel_for(sycl::nd_range<1>(sub_groups * Lanes, sub_groups * Lanes),
                               product_kernel{&given, depth, {1, handler}});
        })
        .wait_and_throw();
  }
};

template <class Element, size_t Rows, size_t Columns>
void fill(Element (&matrix)[Rows][Columns], std::mt19937 &random, int most) {
  for (auto &row : matrix)
    for (Element &element : row)
      element = static_cast<Element>(std::uniform_int_distribution(-most, most)(random));
}

template <uint32_t Lanes> void expect_products(uint32_t depth) {
  using kernel = product_kernel<Lanes>;
  using tile = kernel::tile;
  const auto memory = pinned_array<typename kernel::operands>(1);
  auto &given = memory[0];
  std::mt19937 random(depth);
  fill(given.left, random, 8);
  fill(given.right, random, 8);
  fill(given.factors, random, 3);
  std::iota(given.bias, given.bias + kernel::columns, 1.0F);
  kernel::run(given, depth);
  for (uint32_t i = 0; i < kernel::rows * kernel::columns; ++i) {
    const uint32_t row = i / kernel::columns, column = i % kernel::columns;
    float expected = given.bias[column];
    for (uint32_t k = 0; k < depth; ++k) {
      expected += static_cast<float>(given.left[row][k] * given.right[column][k]);
      if (k % tile::depth == tile::depth - 1)
        expected *= given.factors[row % tile::rows][column % tile::columns];
    }
    ASSERT_EQ(given.sums[row][column], expected)
        << "row " << row << ", column " << column << ", depth " << depth;
  }
}

// The CPU device and NVIDIA's cards do without matrix units.
template <uint32_t Lanes> void expect_products_or_refusal() {
  const sycl::device device = queue().get_device();
  const auto sizes = device.get_info<sycl::info::device::sub_group_sizes>();
  const bool has_loops = device.get_backend() == sycl::backend::ext_tandem_cpu ||
                         device.get_backend() == sycl::backend::ext_oneapi_cuda;
  if (has_loops ? std::ranges::count(sizes, Lanes) != 0
                : device.get_info<ext::info::device::matrix_lanes>() == Lanes) {
    for (const uint32_t depth : {0U, 16U, most_depth})
      expect_products<Lanes>(depth);
  } else {
    EXPECT_THAT([] { expect_products<Lanes>(16); },
                testing::Throws<sycl::exception>(testing::Property(
                    &sycl::exception::code, testing::Eq(sycl::errc::kernel_not_supported))));
  }
}

TEST(native_tiles, of_8_lanes) { expect_products_or_refusal<8>(); }
TEST(native_tiles, of_16_lanes) { expect_products_or_refusal<16>(); }
TEST(native_tiles, of_32_lanes) { expect_products_or_refusal<32>(); }
TEST(native_tiles, of_64_lanes) { expect_products_or_refusal<64>(); }

} // namespace
