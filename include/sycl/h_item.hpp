#pragma once

#include <sycl/item.hpp>

namespace sycl {

/// A work-item of `group::parallel_for_work_item`. Logical ids wrap around the physical range.
template <int Dimensions> class h_item {
  using part = item<Dimensions, false>;

public:
  static constexpr int dimensions = Dimensions;

  h_item() = delete;
  h_item(detail::internal_tag, part global, part logical, part physical) noexcept
      : m_global(global), m_logical(logical), m_physical(physical) {}

  part get_global() const noexcept { return m_global; }
  part get_local() const noexcept { return m_logical; }
  part get_logical_local() const noexcept { return m_logical; }
  part get_physical_local() const noexcept { return m_physical; }

  range<Dimensions> get_global_range() const noexcept { return m_global.get_range(); }
  size_t get_global_range(int dimension) const noexcept { return m_global.get_range(dimension); }
  id<Dimensions> get_global_id() const noexcept { return m_global.get_id(); }
  size_t get_global_id(int dimension) const noexcept { return m_global[dimension]; }

  range<Dimensions> get_local_range() const noexcept { return m_logical.get_range(); }
  size_t get_local_range(int dimension) const noexcept { return m_logical.get_range(dimension); }
  id<Dimensions> get_local_id() const noexcept { return m_logical.get_id(); }
  size_t get_local_id(int dimension) const noexcept { return m_logical[dimension]; }

  range<Dimensions> get_logical_local_range() const noexcept { return get_local_range(); }
  size_t get_logical_local_range(int dimension) const noexcept {
    return get_local_range(dimension);
  }
  id<Dimensions> get_logical_local_id() const noexcept { return get_local_id(); }
  size_t get_logical_local_id(int dimension) const noexcept { return get_local_id(dimension); }

  range<Dimensions> get_physical_local_range() const noexcept { return m_physical.get_range(); }
  size_t get_physical_local_range(int dimension) const noexcept {
    return m_physical.get_range(dimension);
  }
  id<Dimensions> get_physical_local_id() const noexcept { return m_physical.get_id(); }
  size_t get_physical_local_id(int dimension) const noexcept { return m_physical[dimension]; }

  friend bool operator==(const h_item &a, const h_item &b) noexcept {
    return a.m_global == b.m_global && a.m_logical == b.m_logical && a.m_physical == b.m_physical;
  }
  friend bool operator!=(const h_item &a, const h_item &b) noexcept { return !(a == b); }

private:
  part m_global;
  part m_logical;
  part m_physical;
};

} // namespace sycl
