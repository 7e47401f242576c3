// Reductions and scans of either kind of group. In a work-group each sub-group posts one partial
// result, the first sub-group combines them, and all read the outcome: two barriers, O(n) work.
#pragma once

#include <sycl/detail/sub_group_collectives.hpp>
#include <sycl/group_barrier.hpp>

namespace sycl::detail {

inline uint32_t most_sub_groups() noexcept {
  const uint32_t width = __tandem_sub_group_width();
  return width <= 1 ? largest_group : largest_group / width;
}

/// The group's scratch memory, as `outputs` results followed by `inputs` contributions.
///
/// A collective may write inputs at once, but outputs only after its first barrier, and it reads no
/// input after its last. So the next one cannot disturb a work-item that still reads outputs, and
/// no barrier has to part them, as long as the outputs fit the area that is reserved for any type.
template <typename T> class group_exchange {
  static_assert(is_device_copyable_v<T>, "work-items exchange device-copyable types only");

public:
  group_exchange(uint32_t inputs, uint32_t outputs) noexcept {
    const uint32_t reserved = most_sub_groups() * sizeof(double);
    const uint32_t needed = outputs * size;
    m_overflows = needed > reserved;
    // The size must fold, and a sanitizer keeps members in memory.
    const uint32_t offset = ((needed > reserved ? needed : reserved) + size - 1) / size;
    m_outputs = static_cast<char *>(__tandem_group_scratch((offset + inputs) * size));
    m_inputs = m_outputs + size_t(offset) * size;
  }

  void post(uint32_t index, const T &value) const noexcept { write(m_inputs, index, value); }
  T posted(uint32_t index) const noexcept { return read(m_inputs, index); }
  void publish(uint32_t index, const T &value) const noexcept { write(m_outputs, index, value); }
  T published(uint32_t index) const noexcept { return read(m_outputs, index); }

  /// Call after the last read of an output.
  void finish() const noexcept {
    if (m_overflows)
      __tandem_group_barrier();
  }

private:
  static constexpr uint32_t size = sizeof(T);
  // Collectives of different types share this memory, so the accesses must not carry a type.
  struct __attribute__((may_alias)) cell {
    alignas(T) unsigned char bytes[sizeof(T)];
  };

  static void write(char *area, uint32_t index, const T &value) noexcept {
    cell &place = reinterpret_cast<cell *>(area)[index];
    if constexpr (std::is_trivially_copyable_v<T>)
      place = __builtin_bit_cast(cell, value);
    else
      __builtin_memcpy(&place, static_cast<const void *>(&value), sizeof(T));
  }
  static T read(const char *area, uint32_t index) noexcept {
    const cell &place = reinterpret_cast<const cell *>(area)[index];
    if constexpr (std::is_trivially_copyable_v<T>) {
      return __builtin_bit_cast(T, place);
    } else {
      const cell copy = place;
      return *reinterpret_cast<const T *>(&copy);
    }
  }

  char *m_outputs;
  char *m_inputs;
  bool m_overflows;
};

/// Whether one sub-group has a lane for every sub-group of any work-group.
inline bool partials_fit_sub_group() noexcept {
  return most_sub_groups() <= __tandem_sub_group_width();
}

template <typename Group> uint32_t member_count(const Group &group) noexcept {
  return static_cast<uint32_t>(group.get_local_linear_range());
}

/// How many of the work-group's first `count` work-items are in the caller's sub-group, given that
/// some are.
inline uint32_t lanes_within(uint32_t count) noexcept {
  const uint32_t width = __tandem_sub_group_width();
  return count % width == 0 || __tandem_sub_group_id() < count / width ? width : count % width;
}
inline uint32_t sub_groups_within(uint32_t count) noexcept {
  return (count + __tandem_sub_group_width() - 1) / __tandem_sub_group_width();
}

/// Combines the `partial` of lane 0 of each of the first `count` sub-groups.
template <typename T, typename Operation>
T reduce_partials(const T &partial, uint32_t count, Operation operation) {
  const group_exchange<T> exchange(most_sub_groups(), 1);
  const uint32_t lane = __tandem_lane();
  if (lane == 0)
    exchange.post(__tandem_sub_group_id(), partial);
  __tandem_group_barrier();
  if (__tandem_sub_group_id() == 0) {
    if (partials_fit_sub_group()) {
      const T total =
          reduce_lanes(all_lanes(), exchange.posted(lane < count ? lane : 0), count, operation);
      if (lane == 0)
        exchange.publish(0, total);
    } else if (lane == 0) {
      T total = partial;
      for (uint32_t i = 1; i < count; ++i)
        total = static_cast<T>(operation(total, exchange.posted(i)));
      exchange.publish(0, total);
    }
  }
  __tandem_group_barrier();
  const T total = exchange.published(0);
  exchange.finish();
  return total;
}

/// Reduces the values of the first `count` members, at least one. Every member calls it.
template <typename Group, typename T, typename Operation>
T reduce_members(Group g, const T &value, uint32_t count, Operation operation) {
  if constexpr (is_made_of_lanes<Group>)
    return reduce_lanes(detail::lanes_of(g), value, count, operation);
  else
    return reduce_partials(reduce_lanes(all_lanes(), value, lanes_within(count), operation),
                           sub_groups_within(count), operation);
}

template <typename T> struct scan_result {
  T inclusive;
  T exclusive; // unspecified for the first member
  T total;
};

/// Publishes the inclusive scan of the first `count` posted values.
template <typename T, typename Operation>
void scan_partials(const group_exchange<T> &exchange, uint32_t count, Operation operation) {
  const uint32_t lane = __tandem_lane();
  if (partials_fit_sub_group()) {
    const T scanned =
        scan_lanes(all_lanes(), exchange.posted(lane < count ? lane : 0), count, operation);
    if (lane < count)
      exchange.publish(lane, scanned);
  } else if (lane == 0) {
    T running = exchange.posted(0);
    exchange.publish(0, running);
    for (uint32_t i = 1; i < count; ++i) {
      running = static_cast<T>(operation(running, exchange.posted(i)));
      exchange.publish(i, running);
    }
  }
}

/// Scans the values of the first `count` members, at least one. Every member calls it.
template <typename Group, typename T, typename Operation>
scan_result<T> scan_members(Group g, const T &value, uint32_t count, Operation operation) {
  if constexpr (is_made_of_lanes<Group>) {
    const auto lanes = detail::lanes_of(g);
    const T inclusive = scan_lanes(lanes, value, count, operation);
    return {inclusive, lanes.read(inclusive, lanes.own_number() - 1),
            lanes.read(inclusive, count - 1)};
  } else {
    const uint32_t lane = __tandem_lane();
    const uint32_t lanes = lanes_within(count);
    const T inclusive = scan_lanes(all_lanes(), value, lanes, operation);
    const T exclusive = shuffle(inclusive, lane - 1);
    const group_exchange<T> exchange(most_sub_groups(), most_sub_groups());
    const uint32_t index = __tandem_sub_group_id();
    const uint32_t sub_groups = sub_groups_within(count);
    if (lane == lanes - 1)
      exchange.post(index, inclusive);
    __tandem_group_barrier();
    if (index == 0)
      scan_partials(exchange, sub_groups, operation);
    __tandem_group_barrier();
    scan_result<T> result{inclusive, exclusive, exchange.published(sub_groups - 1)};
    if (index > 0 && index < sub_groups && lane < lanes) {
      const T before = exchange.published(index - 1);
      result.inclusive = static_cast<T>(operation(before, inclusive));
      result.exclusive = lane == 0 ? before : static_cast<T>(operation(before, exclusive));
    }
    exchange.finish();
    return result;
  }
}

} // namespace sycl::detail
