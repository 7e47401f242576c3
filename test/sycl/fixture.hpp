// What the tests of the host interface share.
#pragma once

#include <sycl/sycl.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <vector>

namespace tandem::test {

/// Pinned memory, which the host and every device can reach.
template <class T>
using host_vector = std::vector<T, sycl::usm_allocator<T, sycl::usm::alloc::host>>;

class with_queue : public testing::Test {
protected:
  template <class T> host_vector<T> filled(std::size_t count, const T &value) {
    return host_vector<T>(count, value, m_queue);
  }

  sycl::queue m_queue{sycl::property::queue::in_order()};
};

/// The code of the sycl::exception that the function throws.
template <class Function> sycl::errc error_of(Function function) {
  try {
    function();
  } catch (const sycl::exception &error) {
    EXPECT_EQ(error.category(), sycl::sycl_category());
    EXPECT_STRNE(error.what(), "");
    return static_cast<sycl::errc>(error.code().value());
  }
  return sycl::errc::success;
}

} // namespace tandem::test
