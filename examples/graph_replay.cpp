// Records two steps of heat flow once, and replays them with one submission each time.
#include <sycl/ext/tandem/graph.hpp>
#include <sycl/sycl.hpp>

#include <cmath>
#include <iostream>

namespace {

constexpr size_t cells = 16;

/// The ends of the rod stay at 0 and 1 degrees.
void spread_heat(sycl::queue &queue, const float *from, float *to) {
  queue.parallel_for(sycl::range(cells), [=](size_t i) {
    const float left = i == 0 ? 0 : from[i - 1];
    const float right = i == cells - 1 ? 1 : from[i + 1];
    to[i] = (left + right) / 2;
  });
}

} // namespace

int main() {
  sycl::queue queue(sycl::property::queue::in_order{});
  float *rod = sycl::malloc_device<float>(2 * cells, queue);
  queue.fill(rod, 0.0f, cells);

  const auto two_steps = sycl::ext::tandem::record(queue, [&] {
    spread_heat(queue, rod, rod + cells);
    spread_heat(queue, rod + cells, rod);
  });
  for (int i = 0; i < 500; ++i)
    sycl::ext::tandem::replay(queue, two_steps);

  float first = 0;
  queue.copy(rod, &first, 1).wait();
  sycl::free(rod, queue);

  constexpr float steady = 1.0f / (cells + 1);
  std::cout << "the first cell is at " << first << ", and tends to " << steady << '\n';
  return std::abs(first - steady) < 1e-4f ? 0 : 1;
}
