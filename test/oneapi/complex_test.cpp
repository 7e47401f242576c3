#include "fixture.hpp"

#include <sycl/ext/oneapi/experimental/complex/complex.hpp>

namespace tandem::test {
namespace {

using complex_numbers = with_queue;
using sycl::ext::oneapi::experimental::complex;

TEST_F(complex_numbers, of_halves_compute_in_float) {
  auto numbers = filled(3, complex<sycl::half>(300, 400));
  m_queue
      .single_task([z = numbers.data()] {
        z[0] = z[0] / conj(z[0]) * sycl::half(25); // its squares pass the largest half
        z[1] = abs(z[1]);
        z[2] -= std::complex<float>(1, 2);
      })
      .wait();
  EXPECT_NEAR(abs(numbers[0] - complex<sycl::half>(-7, 24)), 0, 0.02);
  EXPECT_EQ(numbers[1], complex<sycl::half>(500));
  EXPECT_EQ(std::complex<float>(numbers[2]), std::complex<float>(299, 398));
}

} // namespace
} // namespace tandem::test
