// Reductions and scans of a sub-group, by shuffles. They keep their operands in lane order and
// never apply the operation to a lane that holds no value, so it needs no identity.
#pragma once

#include <sycl/detail/shuffle.hpp>
#include <sycl/functional.hpp>

namespace sycl::detail {

/// Combines `mine` with what the lane across `step` holds, so that both get the same result.
template <typename T, typename Operation>
T combine_pair(const T &mine, uint32_t step, Operation &operation) {
  const T theirs = shuffle_xor(mine, step);
  // A comparison would give each side of a NaN another answer. These are one instruction, too.
  if constexpr (std::is_floating_point_v<T> && is_operation<minimum, Operation, T>) {
    return __builtin_elementwise_min(mine, theirs);
  } else if constexpr (std::is_floating_point_v<T> && is_operation<maximum, Operation, T>) {
    return __builtin_elementwise_max(mine, theirs);
  } else if constexpr (has_known_identity_v<Operation, T>) { // all of those commute
    return static_cast<T>(operation(mine, theirs));
  } else {
    const bool upper = (__tandem_lane() & step) != 0;
    return static_cast<T>(operation(upper ? theirs : mine, upper ? mine : theirs));
  }
}

/// Reduces the first `count` lanes, at least one. Every lane calls it and gets the result.
template <typename T, typename Operation>
T reduce_lanes(T value, uint32_t count, Operation operation) {
  const uint32_t width = __tandem_sub_group_width();
  if (width == 1 || count >= width) {
#pragma unroll
    for (uint32_t step = 1; step < width; step *= 2)
      value = combine_pair(value, step, operation);
    return value;
  }
  const uint32_t lane = __tandem_lane();
  for (uint32_t step = 1; step < count; step *= 2) {
    const T next = shuffle(value, lane + step);
    if (lane + step < count)
      value = static_cast<T>(operation(value, next));
  }
  return shuffle(value, 0);
}

/// The inclusive scan of the first `count` lanes. Every lane calls it.
template <typename T, typename Operation>
T scan_lanes(T value, uint32_t count, Operation operation) {
  const uint32_t lane = __tandem_lane();
#pragma unroll
  for (uint32_t step = 1; step < __tandem_sub_group_width(); step *= 2) {
    const T before = shuffle(value, lane - step);
    if (lane >= step && lane < count)
      value = static_cast<T>(operation(before, value));
  }
  return value;
}

} // namespace sycl::detail
