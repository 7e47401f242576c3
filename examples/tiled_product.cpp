// Multiplies matrices. Each work-group shares tiles of the operands in local memory.
#include <sycl/sycl.hpp>

#include <iostream>
#include <vector>

namespace {

constexpr size_t size = 256;
constexpr size_t tile = 16;

void multiply(sycl::queue &queue, const float *a, const float *b, float *product) {
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<float, 2> a_tile({tile, tile}, handler);
    const sycl::local_accessor<float, 2> b_tile({tile, tile}, handler);
    handler.parallel_for(sycl::nd_range<2>({size, size}, {tile, tile}), [=](sycl::nd_item<2> item) {
      const size_t row = item.get_global_id(0), column = item.get_global_id(1);
      const size_t i = item.get_local_id(0), j = item.get_local_id(1);
      float sum = 0;
      for (size_t start = 0; start < size; start += tile) {
        a_tile[i][j] = a[row * size + start + j];
        b_tile[i][j] = b[(start + i) * size + column];
        sycl::group_barrier(item.get_group()); // the tiles are complete
        for (size_t k = 0; k < tile; ++k)
          sum += a_tile[i][k] * b_tile[k][j];
        sycl::group_barrier(item.get_group()); // nobody reads them any more
      }
      product[row * size + column] = sum;
    });
  });
}

} // namespace

int main() {
  constexpr size_t count = size * size;
  std::vector<float> matrix(count), square(count);
  for (size_t i = 0; i < count; ++i)
    matrix[i] = static_cast<float>(i % 11); // small whole numbers keep the sums exact

  sycl::queue queue(sycl::property::queue::in_order{});
  float *operand = sycl::malloc_device<float>(count, queue);
  float *product = sycl::malloc_device<float>(count, queue);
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
