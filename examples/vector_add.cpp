// Adds two vectors on the best device, with buffers that move the data by themselves.
//   tandem++ -O2 vector_add.cpp -o vector_add
#include <sycl/sycl.hpp>

#include <iostream>
#include <numeric>
#include <vector>

int main() {
  constexpr size_t count = 1'000'000;
  std::vector<int> a(count), b(count, 7), sum(count);
  std::iota(a.begin(), a.end(), 0);

  sycl::queue queue;
  {
    sycl::buffer a_buffer(a), b_buffer(b), sum_buffer(sum);
    queue.submit([&](sycl::handler &handler) {
      const sycl::accessor x(a_buffer, handler, sycl::read_only);
      const sycl::accessor y(b_buffer, handler, sycl::read_only);
      const sycl::accessor z(sum_buffer, handler, sycl::write_only, sycl::no_init);
      handler.parallel_for(sycl::range(count), [=](sycl::id<1> i) { z[i] = x[i] + y[i]; });
    });
  } // A buffer's destructor waits for the kernel, and writes back to the vector.

  size_t right = 0;
  for (size_t i = 0; i < count; ++i)
    right += sum[i] == a[i] + b[i];
  std::cout << right << " of " << count << " sums are right on "
            << queue.get_device().get_info<sycl::info::device::name>() << '\n';
  return right == count ? 0 : 1;
}
