// The lanes of a sub-group that take part in an exchange. The caller is one of them, and all must
// make each call together. Members are numbered from zero, in the order of their lanes; reading one
// that does not exist gives an unspecified value.
#pragma once

#include <sycl/detail/shuffle.hpp>

namespace sycl::detail {

struct all_lanes {
  static uint32_t own_number() noexcept { return __tandem_lane(); }
  /// A power of two that folds, and that the count of members does not exceed.
  static uint32_t capacity() noexcept { return __tandem_sub_group_width(); }

  static void meet() noexcept { __tandem_sub_group_barrier(); }
  template <typename T> static T read(const T &value, uint32_t member) noexcept {
    return shuffle(value, member);
  }
  template <typename T> static T read_across(const T &value, uint32_t flipped) noexcept {
    return shuffle_xor(value, flipped);
  }
};

/// `Set` gives its `mask()`, and the `lane_of` each member.
template <typename Set> struct some_lanes {
  void meet() const noexcept {
    if (Set::capacity() > 1)
      __tandem_barrier_among(set().mask());
  }
  template <typename T> T read(const T &value, uint32_t member) const noexcept {
    if (Set::capacity() == 1)
      return value;
    return move_words(value, [lane = set().lane_of(member), mask = set().mask()](uint32_t word) {
      return __tandem_shuffle_among(word, lane, mask);
    });
  }
  template <typename T> T read_across(const T &value, uint32_t flipped) const noexcept {
    return read(value, set().own_number() ^ flipped);
  }

private:
  friend Set;
  some_lanes() = default;
  const Set &set() const noexcept { return static_cast<const Set &>(*this); }
};

/// The caller's run of `Size` lanes, which starts at a multiple of that.
template <uint32_t Size> struct lane_run : some_lanes<lane_run<Size>> {
  static_assert(Size >= 1 && Size <= 64 && (Size & (Size - 1)) == 0,
                "the size of a part of a sub-group is a power of two, and at most 64");
  explicit lane_run() = default;

  static uint32_t own_number() noexcept { return Size == 1 ? 0 : __tandem_lane() % Size; }
  static constexpr uint32_t capacity() noexcept { return Size; }
  static constexpr uint32_t count() noexcept { return Size; }
  static uint64_t mask() noexcept { return UINT64_MAX >> (64 - Size) << lane_of(0); }
  static uint32_t lane_of(uint32_t member) noexcept {
    return __tandem_lane() / Size * Size + member % Size;
  }
};

class lane_mask : public some_lanes<lane_mask> {
public:
  explicit lane_mask(uint64_t mask) noexcept : m_mask(mask) {}

  uint32_t own_number() const noexcept { return members_below(__tandem_lane()); }
  static uint32_t capacity() noexcept { return __tandem_sub_group_width(); }
  uint32_t count() const noexcept { return __builtin_popcountll(m_mask); }
  uint64_t mask() const noexcept { return m_mask; }
  uint32_t lane_of(uint32_t member) const noexcept {
    uint32_t lane = 0;
    for (uint32_t step = capacity() / 2; step != 0; step /= 2)
      lane += members_below(lane + step) <= member ? step : 0;
    return lane;
  }

private:
  uint32_t members_below(uint32_t lane) const noexcept {
    return __builtin_popcountll(m_mask & ~(UINT64_MAX << lane));
  }

  uint64_t m_mask;
};

} // namespace sycl::detail
