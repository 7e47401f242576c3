// Products of joint_matrix, against the host's. Small whole numbers keep every sum exact.
#include "fixture.hpp"

#include <sycl/ext/oneapi/matrix/matrix.hpp>

#include <random>

namespace tandem::test {
namespace {

namespace mx = sycl::ext::oneapi::experimental::matrix;
using mx::layout;
using mx::use;

template <class T> auto global(T *data) {
  return sycl::address_space_cast<sycl::access::address_space::global_space,
                                  sycl::access::decorated::no>(data);
}

class joint_matrix : public with_queue {
protected:
  template <class T> host_vector<T> small_numbers(size_t count) {
    auto numbers = filled(count, T());
    for (T &each : numbers)
      each = T(static_cast<float>(m_random() % 9) - 4);
    return numbers;
  }

  /// Stores a * b + c + 100 * row by columns. `a` and `c` lie by rows.
  template <uint32_t Lanes, class Factor, class Sum, size_t M, size_t N, size_t K, layout OfB>
  void check() {
    const auto sizes = m_queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
    if (std::ranges::count(sizes, Lanes) == 0 && sizes != std::vector<size_t>{32})
      return; // lavapipe has only 8; NVIDIA lists only 32, and runs the others too
    using left = mx::joint_matrix<sycl::sub_group, Factor, use::a, M, K, layout::row_major>;
    using stored = typename left::storage_element_type;
    constexpr size_t packed = OfB == layout::ext_intel_packed ? 4 / sizeof(stored) : 1;
    const auto a = small_numbers<stored>(M * K), b = small_numbers<stored>(K * N);
    auto c = small_numbers<Sum>(M * N), d = filled<Sum>(M * N, 0);
    m_queue
        .parallel_for(
            sycl::nd_range<1>(Lanes, Lanes),
            [a = a.data(), b = b.data(), c = c.data(),
             d = d.data()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Lanes)]] {
              const sycl::sub_group lanes = item.get_sub_group();
              left of_a;
              mx::joint_matrix<sycl::sub_group, Factor, use::b, K, N, OfB> of_b;
              mx::joint_matrix<sycl::sub_group, Sum, use::accumulator, M, N> sums;
              joint_matrix_load(lanes, of_a, global(a), K);
              joint_matrix_load(lanes, of_b, global(b), OfB == layout::col_major ? K : N * packed);
              joint_matrix_load(lanes, sums, global(c), N, layout::row_major);
              joint_matrix_mad(lanes, sums, of_a, of_b, sums);
              sycl::ext::intel::experimental::matrix::joint_matrix_apply(
                  lanes, sums, [](Sum &each, size_t row, size_t) { each += Sum(100 * row); });
              joint_matrix_store(lanes, sums, global(d), M, layout::col_major);
            })
        .wait();
    for (size_t i = 0; i < M * N; ++i) {
      const size_t row = i / N, column = i % N;
      auto sum = static_cast<float>(c[i] + 100 * static_cast<Sum>(row));
      for (size_t k = 0; k < K; ++k)
        sum += float(a[row * K + k]) *
               float(b[OfB == layout::col_major ? column * K + k
                                                : (k / packed * N + column) * packed + k % packed]);
      ASSERT_EQ(d[column * M + row], sum) << "row " << row << ", column " << column;
    }
  }

  std::mt19937 m_random{1};
};

TEST_F(joint_matrix, has_nvidias_shapes) {
  check<32, sycl::half, float, 16, 16, 16, layout::col_major>();
  check<32, sycl::ext::oneapi::bfloat16, float, 8, 32, 16, layout::row_major>();
}

TEST_F(joint_matrix, has_intels_shapes) {
  check<16, sycl::half, float, 8, 16, 16, layout::ext_intel_packed>();
  check<8, int8_t, int32_t, 3, 8, 32, layout::ext_intel_packed>();
}

TEST_F(joint_matrix, has_any_shape) {
  check<8, mx::precision::tf32, float, 11, 5, 4, layout::row_major>();
}

} // namespace
} // namespace tandem::test
