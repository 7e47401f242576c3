// sycl_ext_oneapi_group_load_store. Each call starts and ends with a barrier, so the group may use
// the memory in any other way just before and just after.
#pragma once

#include <sycl/ext/oneapi/properties.hpp>
#include <sycl/group_barrier.hpp>
#include <sycl/span.hpp>
#include <sycl/vec.hpp>

namespace sycl::ext::oneapi::experimental {

enum class data_placement_enum { blocked, striped };
struct data_placement_key {
  template <data_placement_enum Placement>
  using value_t = property_value<data_placement_key, Placement>;
};
template <data_placement_enum Placement>
inline constexpr data_placement_key::value_t<Placement> data_placement;
inline constexpr auto data_placement_blocked = data_placement<data_placement_enum::blocked>;
inline constexpr auto data_placement_striped = data_placement<data_placement_enum::striped>;

// Promises that change nothing here.
struct contiguous_memory_key {
  using value_t = property_value<contiguous_memory_key>;
};
inline constexpr contiguous_memory_key::value_t contiguous_memory;
struct full_group_key {
  using value_t = property_value<full_group_key>;
};
inline constexpr full_group_key::value_t full_group;
struct alignment_key {
  template <int Bytes> using value_t = property_value<alignment_key, Bytes>;
};
template <int Bytes> inline constexpr alignment_key::value_t<Bytes> alignment;

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {

template <typename Group, typename Properties>
using require_group_and_properties =
    require<is_group_v<Group> && ext::oneapi::experimental::is_property_list_v<Properties>>;

/// Calls `move(index, place)` for each of the caller's elements, with its place in memory.
template <size_t Count, typename Properties, typename Group, typename Move>
void move_with_group(Group g, Move move) {
  static_assert(Count != dynamic_extent, "give the span its extent, as in span<int, 4>");
  constexpr bool is_striped =
      std::is_base_of_v<std::decay_t<decltype(ext::oneapi::experimental::data_placement_striped)>,
                        Properties>;
  const size_t member = g.get_local_linear_id();
  const size_t members = g.get_local_linear_range();
  sycl::group_barrier(g);
#pragma unroll
  for (size_t index = 0; index < Count; ++index)
    move(index, is_striped ? index * members + member : member * Count + index);
  sycl::group_barrier(g);
}

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

template <typename Group, typename Input, typename T, size_t Count,
          typename Properties = empty_properties_t,
          sycl::detail::require_group_and_properties<Group, Properties> = 0>
void group_load(Group g, Input first, span<T, Count> out, Properties = {}) {
  sycl::detail::move_with_group<Count, Properties>(
      g, [&](size_t index, size_t place) { out[index] = first[place]; });
}
template <typename Group, typename Input, typename T, int Count,
          typename Properties = empty_properties_t,
          sycl::detail::require_group_and_properties<Group, Properties> = 0>
void group_load(Group g, Input first, vec<T, Count> &out, Properties how = {}) {
  experimental::group_load(g, first, span<T, Count>(&out[0], Count), how);
}
template <typename Group, typename Input, typename T, typename Properties = empty_properties_t,
          sycl::detail::require_group_and_properties<Group, Properties> = 0>
auto group_load(Group g, Input first, T &out, Properties how = {})
    -> decltype(void(out = first[0])) {
  experimental::group_load(g, first, span<T, 1>(&out, 1), how);
}

template <typename Group, typename T, size_t Count, typename Output,
          typename Properties = empty_properties_t,
          sycl::detail::require_group_and_properties<Group, Properties> = 0>
void group_store(Group g, span<T, Count> in, Output first, Properties = {}) {
  sycl::detail::move_with_group<Count, Properties>(
      g, [&](size_t index, size_t place) { first[place] = in[index]; });
}
template <typename Group, typename T, int Count, typename Output,
          typename Properties = empty_properties_t,
          sycl::detail::require_group_and_properties<Group, Properties> = 0>
void group_store(Group g, const vec<T, Count> &in, Output first, Properties how = {}) {
  experimental::group_store(g, span<const T, Count>(&in[0], Count), first, how);
}
template <typename Group, typename T, typename Output, typename Properties = empty_properties_t,
          sycl::detail::require_group_and_properties<Group, Properties> = 0>
auto group_store(Group g, const T &in, Output first, Properties how = {})
    -> decltype(void(first[0] = in)) {
  experimental::group_store(g, span<const T, 1>(&in, 1), first, how);
}

} // namespace sycl::ext::oneapi::experimental
