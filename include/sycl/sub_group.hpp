#pragma once

#include <sycl/access.hpp>
#include <sycl/detail/shuffle.hpp>
#include <sycl/detail/work_item_queries.hpp>
#include <sycl/memory_model.hpp>

namespace sycl {

/// The running work-item's sub-group: a run of consecutive local ids. The last one may be short.
class sub_group {
public:
  using id_type = id<1>;
  using range_type = range<1>;
  using linear_id_type = uint32_t;
  static constexpr int dimensions = 1;
  static constexpr memory_scope fence_scope = memory_scope::sub_group;

  sub_group() = delete;
  explicit sub_group(detail::internal_tag) noexcept {}

  id<1> get_group_id() const noexcept { return get_group_linear_id(); }
  id<1> get_local_id() const noexcept { return get_local_linear_id(); }
  range<1> get_local_range() const noexcept { return get_local_linear_range(); }
  range<1> get_group_range() const noexcept { return get_group_linear_range(); }
  range<1> get_max_local_range() const noexcept { return __tandem_sub_group_width(); }

  uint32_t get_group_linear_id() const noexcept { return __tandem_sub_group_id(); }
  uint32_t get_local_linear_id() const noexcept { return __tandem_lane(); }
  uint32_t get_group_linear_range() const noexcept {
    const uint32_t width = __tandem_sub_group_width();
    return (detail::local_linear_range() + width - 1) / width;
  }
  uint32_t get_local_linear_range() const noexcept {
    const uint32_t width = __tandem_sub_group_width();
    const uint32_t items = detail::local_linear_range();
    // The first test folds when the kernel requires a group size.
    if (items % width == 0 || __tandem_sub_group_id() < items / width)
      return width;
    return items % width;
  }
  bool leader() const noexcept { return __tandem_lane() == 0; }

  // The members that oneAPI programs used before the group functions were standard.
  void barrier(access::fence_space = access::fence_space::global_and_local) const noexcept {
    __tandem_sub_group_barrier();
  }
  template <typename T> T shuffle(T x, id<1> local_id) const noexcept {
    return detail::shuffle(x, static_cast<uint32_t>(local_id));
  }
  template <typename T> T shuffle_down(T x, uint32_t delta) const noexcept {
    return detail::shuffle(x, __tandem_lane() + delta);
  }
  template <typename T> T shuffle_up(T x, uint32_t delta) const noexcept {
    return detail::shuffle(x, __tandem_lane() - delta);
  }
  template <typename T> T shuffle_xor(T x, id<1> mask) const noexcept {
    return detail::shuffle_xor(x, static_cast<uint32_t>(mask));
  }

  friend bool operator==(const sub_group &, const sub_group &) noexcept { return true; }
  friend bool operator!=(const sub_group &, const sub_group &) noexcept { return false; }
};

} // namespace sycl
