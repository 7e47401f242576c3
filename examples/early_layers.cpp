// A chain of matrix-vector products. Each kernel fetches its weights in bulk while the one before
// it is still running, and only then waits for its input.
#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/ext/tandem/early_launch.hpp>
#include <sycl/sycl.hpp>

#include <iostream>
#include <numeric>
#include <random>
#include <vector>

namespace {

namespace ext = sycl::ext::tandem;

constexpr size_t width = 256;
constexpr size_t layers = 8;

/// A group makes one element, and each of its work-items takes 16 bytes of the row.
void apply(sycl::queue &queue, const uint32_t *weights, const uint32_t *input, uint32_t *output) {
  constexpr size_t group = width / 4;
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<sycl::uint4> row(group, handler);
    const sycl::local_accessor<ext::bulk_copy> copy(1, handler);
    handler.parallel_for(
        sycl::nd_range<1>(width * group, group),
        [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
          const size_t id = item.get_local_id(0);
          ext::release_successor();
          copy[0].initialize();
          sycl::group_barrier(item.get_group());
          // One copy brings the whole row. No kernel writes the weights.
          copy[0].start(&row[0], weights + item.get_group(0) * width, width * sizeof(uint32_t));

          ext::wait_for_predecessor(); // from here on, the input is complete and writing is allowed
          copy[0].wait(0);
          uint32_t sum = 0;
          for (int i = 0; i < 4; ++i)
            sum += row[id][i] * input[4 * id + i];
          sum = sycl::reduce_over_group(item.get_group(), sum, sycl::plus<>());
          if (id == 0)
            output[item.get_group(0)] = sum;
        });
  });
}

} // namespace

int main() {
  // Unsigned sums wrap, so they are the same in any order.
  std::vector<uint32_t> weights(layers * width * width), expected(width), result(width);
  std::mt19937 random(1);
  for (uint32_t &weight : weights)
    weight = random();
  std::iota(expected.begin(), expected.end(), 1);

  sycl::queue queue(sycl::property::queue::in_order{});
  auto *matrices = sycl::malloc_device<uint32_t>(weights.size(), queue);
  auto *vectors = sycl::malloc_device<uint32_t>((layers + 1) * width, queue);
  queue.copy(weights.data(), matrices, weights.size());
  queue.copy(expected.data(), vectors, width);
  for (size_t i = 0; i < layers; ++i)
    apply(queue, matrices + i * width * width, vectors + i * width, vectors + (i + 1) * width);
  queue.copy(vectors + layers * width, result.data(), width).wait();
  sycl::free(matrices, queue);
  sycl::free(vectors, queue);

  for (size_t i = 0; i < layers; ++i) {
    const std::vector<uint32_t> input = expected;
    for (size_t row = 0; row < width; ++row)
      expected[row] =
          std::inner_product(input.begin(), input.end(), &weights[(i * width + row) * width], 0U);
  }
  std::cout << "the result of " << layers << " layers is "
            << (result == expected ? "right" : "wrong") << '\n';
  return result == expected ? 0 : 1;
}
