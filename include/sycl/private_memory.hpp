#pragma once

#include <sycl/group.hpp>

namespace sycl {

/// A value for each work-item of a hierarchical kernel, kept from one `parallel_for_work_item` to
/// the next. One real work-item plays the whole group, so it holds room for the largest group.
template <typename T, int Dimensions = 1> class private_memory {
public:
  private_memory(const group<Dimensions> &) {}

  T &operator()(const h_item<Dimensions> &work_item) noexcept {
    return m_values[work_item.get_physical_local().get_linear_id()];
  }

private:
  T m_values[detail::largest_group];
};

} // namespace sycl
