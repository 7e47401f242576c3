#pragma once

#include <sycl/device_event.hpp>
#include <sycl/h_item.hpp>

namespace sycl {

/// The running work-item's work-group.
template <int Dimensions = 1> class group : public detail::group_memory_operations<Dimensions> {
public:
  using id_type = id<Dimensions>;
  using range_type = range<Dimensions>;
  using linear_id_type = size_t;
  static constexpr int dimensions = Dimensions;
  static constexpr memory_scope fence_scope = memory_scope::work_group;

  group() = delete;
  group(detail::internal_tag, range_type local_range) noexcept
      : m_local_range(local_range), m_id(get_group_id()) {}

  id_type get_group_id() const noexcept { return detail::group_id<Dimensions>(); }
  size_t get_group_id(int dimension) const noexcept { return get_group_id()[dimension]; }
  size_t operator[](int dimension) const noexcept { return get_group_id(dimension); }
  id_type get_local_id() const noexcept { return detail::local_id<Dimensions>(); }
  size_t get_local_id(int dimension) const noexcept { return get_local_id()[dimension]; }
  range_type get_local_range() const noexcept { return m_local_range; }
  size_t get_local_range(int dimension) const noexcept { return m_local_range[dimension]; }
  range_type get_group_range() const noexcept { return detail::group_range<Dimensions>(); }
  size_t get_group_range(int dimension) const noexcept { return get_group_range()[dimension]; }
  range_type get_max_local_range() const noexcept { return m_local_range; }

  size_t get_group_linear_id() const noexcept {
    return detail::linearize(get_group_id(), get_group_range());
  }
  size_t get_local_linear_id() const noexcept { return detail::local_linear_id<Dimensions>(); }
  size_t get_group_linear_range() const noexcept { return get_group_range().size(); }
  size_t get_local_linear_range() const noexcept { return m_local_range.size(); }
  bool leader() const noexcept { return get_local_linear_id() == 0; }

  template <typename Function> void parallel_for_work_item(const Function &function) const {
    parallel_for_work_item(m_local_range, function);
  }
  /// One real work-item plays the whole group, so the function's calls run one after another.
  template <typename Function>
  void parallel_for_work_item(range_type logical_range, const Function &function) const {
    const size_t rows = logical_range[0];
    const size_t columns = Dimensions > 1 ? logical_range[1 % Dimensions] : 1;
    const size_t layers = Dimensions > 2 ? logical_range[2 % Dimensions] : 1;
    for (id<3> at; at[0] < rows; ++at[0])
      for (at[1] = 0; at[1] < columns; ++at[1])
        for (at[2] = 0; at[2] < layers; ++at[2])
          function(
              work_item(detail::make_index<id_type>([&](int d) { return at[d]; }), logical_range));
  }

  // The names of SYCL 1.2.1.
  id_type get_id() const noexcept { return get_group_id(); }
  size_t get_id(int dimension) const noexcept { return get_group_id(dimension); }
  size_t get_linear_id() const noexcept { return get_group_linear_id(); }
  range_type get_global_range() const noexcept { return get_group_range() * m_local_range; }
  size_t get_global_range(int dimension) const noexcept { return get_global_range()[dimension]; }

  friend bool operator==(const group &a, const group &b) noexcept {
    return a.m_local_range == b.m_local_range && a.m_id == b.m_id;
  }
  friend bool operator!=(const group &a, const group &b) noexcept { return !(a == b); }

private:
  h_item<Dimensions> work_item(id_type logical, range_type logical_range) const noexcept {
    const id_type physical = logical_range == m_local_range ? logical : logical % m_local_range;
    return {detail::internal_tag(),
            detail::make_item(get_group_id() * m_local_range + physical, get_global_range()),
            detail::make_item(logical, logical_range), detail::make_item(physical, m_local_range)};
  }

  range_type m_local_range;
  id_type m_id; // only compared, so it costs other kernels nothing
};

namespace detail {

template <int D> group<D> this_group() noexcept { return {internal_tag(), local_range<D>()}; }

/// The argument of a hierarchical kernel that was launched with one work-item for each group.
template <int D> group<D> this_hierarchical_group(range<D> local_range) noexcept {
  return {internal_tag(), local_range};
}

} // namespace detail
} // namespace sycl
