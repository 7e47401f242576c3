// The opportunistic group of sycl_ext_oneapi_non_uniform_groups. The extension lets it hold any
// work-items that reach the call together. Here it holds only the caller, which is right in any
// control flow on any device.
#pragma once

#include <sycl/group_barrier.hpp>

namespace sycl {
namespace ext::oneapi::experimental {

class opportunistic_group {
public:
  using id_type = id<1>;
  using range_type = range<1>;
  using linear_id_type = uint32_t;
  static constexpr int dimensions = 1;
  static constexpr memory_scope fence_scope = memory_scope::sub_group;

  explicit opportunistic_group(sycl::detail::internal_tag) noexcept {}

  id_type get_group_id() const noexcept { return 0; }
  id_type get_local_id() const noexcept { return 0; }
  range_type get_group_range() const noexcept { return 1; }
  range_type get_local_range() const noexcept { return 1; }
  linear_id_type get_group_linear_id() const noexcept { return 0; }
  linear_id_type get_local_linear_id() const noexcept { return 0; }
  linear_id_type get_group_linear_range() const noexcept { return 1; }
  linear_id_type get_local_linear_range() const noexcept { return 1; }
  bool leader() const noexcept { return true; }
};

namespace this_kernel {
inline opportunistic_group get_opportunistic_group() noexcept {
  return opportunistic_group(sycl::detail::internal_tag());
}
} // namespace this_kernel
} // namespace ext::oneapi::experimental

template <> struct is_group<ext::oneapi::experimental::opportunistic_group> : std::true_type {};
template <>
inline constexpr bool detail::has_one_member<ext::oneapi::experimental::opportunistic_group> = true;

} // namespace sycl
