// Finds pi by the midpoint rule, as one reduction.
#include <sycl/sycl.hpp>

#include <cmath>
#include <iostream>

int main() {
  constexpr size_t steps = 10'000;
  constexpr float width = 1.0f / steps;

  sycl::queue queue;
  sycl::buffer<float> area(1);
  queue.submit([&](sycl::handler &handler) {
    const auto total = sycl::reduction(area, handler, sycl::plus<>(),
                                       sycl::property::reduction::initialize_to_identity{});
    handler.parallel_for(sycl::range(steps), total, [](sycl::id<1> i, auto &sum) {
      const float x = (static_cast<float>(i[0]) + 0.5f) * width;
      sum += 4 * width / (1 + x * x);
    });
  });

  const float pi = sycl::host_accessor(area)[0];
  std::cout << "pi is about " << pi << '\n';
  return std::abs(pi - std::acos(-1.0f)) < 1e-3f ? 0 : 1;
}
