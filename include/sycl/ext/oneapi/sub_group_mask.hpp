#pragma once

#include <sycl/group_barrier.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <sycl/marray.hpp>

namespace sycl::ext::oneapi {

/// One bit for each work-item of a sub-group; bit 0 is the first work-item's.
class sub_group_mask {
public:
  static constexpr size_t max_bits = 64;

  class reference {
  public:
    reference(sub_group_mask &mask, id<1> position) noexcept
        : m_mask(&mask), m_position(position) {}
    reference(const reference &) = default;

    reference &operator=(bool value) noexcept {
      m_mask->set(m_position, value);
      return *this;
    }
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): a bit may be set to itself.
    reference &operator=(const reference &other) noexcept { return *this = bool(other); }
    operator bool() const noexcept { return m_mask->test(m_position); }
    bool operator~() const noexcept { return !bool(*this); }
    reference &flip() noexcept { return *this = ~*this; }

  private:
    sub_group_mask *m_mask;
    id<1> m_position;
  };

  sub_group_mask(uint64_t bits = 0) noexcept
      : m_size(__tandem_sub_group_width()), m_bits(bits & ones(m_size)) {}

  bool operator[](id<1> position) const noexcept { return test(position); }
  reference operator[](id<1> position) noexcept { return {*this, position}; }
  bool test(id<1> position) const noexcept { return (m_bits & bit(position)) != 0; }
  bool all() const noexcept { return m_bits == ones(m_size); }
  bool any() const noexcept { return m_bits != 0; }
  bool none() const noexcept { return m_bits == 0; }
  uint32_t count() const noexcept { return static_cast<uint32_t>(__builtin_popcountg(m_bits)); }
  uint32_t size() const noexcept { return m_size; }
  /// These give `size()` if no bit is set.
  id<1> find_low() const noexcept { return any() ? size_t(__builtin_ctzg(m_bits)) : m_size; }
  id<1> find_high() const noexcept { return any() ? size_t(63 - __builtin_clzg(m_bits)) : m_size; }

  /// T is an integer, or an marray of integers with the lowest bits first.
  template <typename T> void insert_bits(const T &bits, id<1> position = 0) noexcept {
    if constexpr (sycl::detail::is_vector<T>) {
      for (size_t i = 0; i < T::size(); ++i)
        insert_bits(bits[i], position + i * 8 * sizeof(bits[i]));
    } else if (position[0] < m_size) {
      const uint64_t field = (ones(8 * sizeof(T)) << position[0]) & ones(m_size);
      m_bits = (m_bits & ~field) | (static_cast<uint64_t>(bits) << position[0] & field);
    }
  }
  template <typename T> void extract_bits(T &out, id<1> position = 0) const noexcept {
    if constexpr (sycl::detail::is_vector<T>) {
      for (size_t i = 0; i < T::size(); ++i)
        extract_bits(out[i], position + i * 8 * sizeof(out[i]));
    } else {
      out = static_cast<T>((*this >> position[0]).m_bits);
    }
  }

  void set() noexcept { m_bits = ones(m_size); }
  void set(id<1> position, bool value = true) noexcept {
    m_bits = value ? m_bits | bit(position) : m_bits & ~bit(position);
  }
  void reset() noexcept { m_bits = 0; }
  void reset(id<1> position) noexcept { set(position, false); }
  void reset_low() noexcept { reset(find_low()); }
  void reset_high() noexcept { reset(find_high()); }
  void flip() noexcept { m_bits ^= ones(m_size); }
  void flip(id<1> position) noexcept { m_bits ^= bit(position); }

  bool operator==(const sub_group_mask &other) const noexcept { return m_bits == other.m_bits; }
  bool operator!=(const sub_group_mask &other) const noexcept { return m_bits != other.m_bits; }
  sub_group_mask operator~() const noexcept { return with(~m_bits); }
  sub_group_mask operator<<(size_t n) const noexcept {
    return with(n < max_bits ? m_bits << n : 0);
  }
  sub_group_mask operator>>(size_t n) const noexcept {
    return with(n < max_bits ? m_bits >> n : 0);
  }
  sub_group_mask operator&(sub_group_mask other) const noexcept {
    return with(m_bits & other.m_bits);
  }
  sub_group_mask operator|(sub_group_mask other) const noexcept {
    return with(m_bits | other.m_bits);
  }
  sub_group_mask operator^(sub_group_mask other) const noexcept {
    return with(m_bits ^ other.m_bits);
  }
  sub_group_mask &operator<<=(size_t n) noexcept { return *this = *this << n; }
  sub_group_mask &operator>>=(size_t n) noexcept { return *this = *this >> n; }
  sub_group_mask &operator&=(sub_group_mask other) noexcept { return *this = *this & other; }
  sub_group_mask &operator|=(sub_group_mask other) noexcept { return *this = *this | other; }
  sub_group_mask &operator^=(sub_group_mask other) noexcept { return *this = *this ^ other; }

private:
  static uint64_t ones(size_t count) noexcept {
    return count < max_bits ? (uint64_t(1) << count) - 1 : ~uint64_t(0);
  }
  uint64_t bit(size_t position) const noexcept {
    return position < m_size ? uint64_t(1) << position : 0;
  }
  sub_group_mask with(uint64_t bits) const noexcept {
    sub_group_mask result = *this;
    result.m_bits = bits & ones(m_size);
    return result;
  }

  uint32_t m_size;
  uint64_t m_bits;
};

template <typename Group, sycl::detail::require<sycl::detail::is_sub_group<Group>> = 0>
sub_group_mask group_ballot(Group, bool predicate = true) noexcept {
  return __tandem_ballot(predicate ? 1 : 0);
}

} // namespace sycl::ext::oneapi
