// Multiplies half-precision matrices on tensor cores. Each sub-group makes 16x16 of the product.
#include <sycl/ext/tandem/matrix.hpp>
#include <sycl/sycl.hpp>

#include <iostream>
#include <vector>

namespace {

namespace ext = sycl::ext::tandem;

constexpr size_t size = 64;
constexpr size_t tile = 16;
constexpr size_t lanes = 32;

/// One row of an 8x8 block.
using half_row = sycl::vec<sycl::half, 8>;

void multiply(sycl::queue &queue, const sycl::half *a, const sycl::half *b, sycl::half *product) {
  const sycl::nd_range<2> grid({size / tile, size / tile * lanes}, {1, lanes});
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<half_row> a_rows(lanes, handler);
    const sycl::local_accessor<half_row> b_rows(lanes, handler);
    handler.parallel_for(grid, [=](sycl::nd_item<2> item) [[sycl::reqd_sub_group_size(lanes)]] {
      const size_t top = item.get_group(0) * tile, side = item.get_group(1) * tile;
      const size_t lane = item.get_local_id(1);
      // Each lane fetches one row of one block, the blocks in the order of a left_tile.
      const size_t row = lane % 16, column = lane / 16 * 8;
      ext::sum_tile sums[2] = {};
      for (size_t k = 0; k < size; k += tile) {
        a_rows[lane] = *reinterpret_cast<const half_row *>(a + (top + row) * size + k + column);
        b_rows[lane] = *reinterpret_cast<const half_row *>(b + (k + row) * size + side + column);
        sycl::group_barrier(item.get_sub_group());
        ext::left_tile left;
        ext::half_pair right[4];
        ext::load_blocks(left.block, &a_rows[lane]);
        ext::load_transposed_blocks(right, &b_rows[lane]);
        ext::multiply_add(sums[0], left, {{right[0], right[1]}});
        ext::multiply_add(sums[1], left, {{right[2], right[3]}});
        sycl::group_barrier(item.get_sub_group());
      }
      // Of each 8x8 block, a lane holds two neighbours in one row.
      sycl::half *first = product + (top + lane / 4) * size + side + lane % 4 * 2;
      for (size_t block = 0; block < 4; ++block) {
        const float *pair = &sums[block / 2].element[block % 2 * 2];
        *reinterpret_cast<ext::half_pair *>(first + block % 2 * 8 * size + block / 2 * 8) =
            ext::pack_halves(pair[0], pair[1]);
      }
    });
  });
}

} // namespace

int main() {
  constexpr size_t count = size * size;
  std::vector<sycl::half> matrix(count), square(count);
  for (size_t i = 0; i < count; ++i)
    matrix[i] = i % 11 / 2; // small whole numbers keep the sums exact

  sycl::queue queue(sycl::property::queue::in_order{});
  auto *operand = sycl::malloc_device<sycl::half>(count, queue);
  auto *product = sycl::malloc_device<sycl::half>(count, queue);
  queue.copy(matrix.data(), operand, count);
  multiply(queue, operand, operand, product);
  queue.copy(product, square.data(), count).wait();
  sycl::free(operand, queue);
  sycl::free(product, queue);

  size_t right = 0;
  for (size_t i = 0; i < count; ++i) {
    float expected = 0;
    for (size_t k = 0; k < size; ++k)
      expected += matrix[i / size * size + k] * matrix[k * size + i % size];
    right += square[i] == expected;
  }
  std::cout << right << " of " << count << " elements are right\n";
  return right == count ? 0 : 1;
}
