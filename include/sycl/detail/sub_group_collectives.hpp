// Reductions and scans of a set of lanes, by shuffles. They keep their operands in lane order and
// never apply the operation to a lane that holds no value, so it needs no identity.
#pragma once

#include <sycl/detail/lane_sets.hpp>
#include <sycl/functional.hpp>

namespace sycl::detail {

/// Combines `mine` with what the lane across `step` holds, so that both get the same result.
template <typename Lanes, typename T, typename Operation>
T combine_pair(Lanes lanes, const T &mine, uint32_t step, Operation &operation) {
  const T theirs = lanes.read_across(mine, step);
  // A comparison would give each side of a NaN another answer. These are one instruction, too.
  if constexpr (std::is_floating_point_v<T> && is_operation<minimum, Operation, T>) {
    return __builtin_elementwise_min(mine, theirs);
  } else if constexpr (std::is_floating_point_v<T> && is_operation<maximum, Operation, T>) {
    return __builtin_elementwise_max(mine, theirs);
  } else if constexpr (has_known_identity_v<Operation, T>) { // all of those commute
    return static_cast<T>(operation(mine, theirs));
  } else {
    const bool upper = (lanes.own_number() & step) != 0;
    return static_cast<T>(operation(upper ? theirs : mine, upper ? mine : theirs));
  }
}

/// Reduces the first `count` lanes, at least one. Every lane calls it and gets the result.
template <typename Lanes, typename T, typename Operation>
T reduce_lanes(Lanes lanes, T value, uint32_t count, Operation operation) {
  const uint32_t width = Lanes::capacity();
  if (width == 1 || count >= width) {
#pragma unroll
    for (uint32_t step = 1; step < width; step *= 2)
      value = combine_pair(lanes, value, step, operation);
    return value;
  }
  const uint32_t lane = lanes.own_number();
  for (uint32_t step = 1; step < count; step *= 2) {
    const T next = lanes.read(value, lane + step);
    if (lane + step < count)
      value = static_cast<T>(operation(value, next));
  }
  return lanes.read(value, 0);
}

/// The inclusive scan of the first `count` lanes. Every lane calls it.
template <typename Lanes, typename T, typename Operation>
T scan_lanes(Lanes lanes, T value, uint32_t count, Operation operation) {
  const uint32_t lane = lanes.own_number();
#pragma unroll
  for (uint32_t step = 1; step < Lanes::capacity(); step *= 2) {
    const T before = lanes.read(value, lane - step);
    if (lane >= step && lane < count)
      value = static_cast<T>(operation(before, value));
  }
  return value;
}

} // namespace sycl::detail
