#pragma once

#include <sycl/detail/vec_interface.hpp>

namespace sycl {

struct elem {
  static constexpr int x = 0, y = 1, z = 2, w = 3;
  static constexpr int r = 0, g = 1, b = 2, a = 3;
  static constexpr int s0 = 0, s1 = 1, s2 = 2, s3 = 3, s4 = 4, s5 = 5, s6 = 6, s7 = 7;
  static constexpr int s8 = 8, s9 = 9, sA = 10, sB = 11, sC = 12, sD = 13, sE = 14, sF = 15;
};

/// A short vector, aligned to its size (at most 64 bytes). One of three elements is stored as four.
template <typename DataT, int NumElements>
class vec : public detail::vec_interface<vec<DataT, NumElements>, DataT, NumElements> {
  static_assert(NumElements == 1 || NumElements == 2 || NumElements == 3 || NumElements == 4 ||
                    NumElements == 8 || NumElements == 16,
                "a vec has 1, 2, 3, 4, 8 or 16 elements; an marray may have any number");
  static constexpr int stored = NumElements == 3 ? 4 : NumElements;

public:
  vec() = default;
  constexpr explicit vec(const DataT &value)
      : vec(detail::generate<vec>([&](int) { return value; })) {}
  /// From scalars, vectors and swizzles that have NumElements elements in all.
  template <typename... Parts,
            detail::require<(detail::elements_from<DataT, Parts> + ... + 0) == NumElements> = 0>
  constexpr vec(const Parts &...parts) : m_elements{} {
    int next = 0;
    (detail::append(m_elements, next, parts), ...);
  }

  // A template, so that `v = {}` means a vec.
  template <int = 0> constexpr vec &operator=(const DataT &value) { return *this = vec(value); }
  template <typename Vector, int... Indices>
  constexpr vec &operator=(const detail::swizzled<Vector, Indices...> &other) {
    return *this = vec(other);
  }

  constexpr DataT &operator[](int index) { return m_elements[index]; }
  constexpr const DataT &operator[](int index) const { return m_elements[index]; }

  template <int... Indices> constexpr detail::swizzled<vec, Indices...> swizzle() {
    static_assert(((Indices >= 0 && Indices < stored) && ...), "this vec has no such element");
    return detail::swizzled<vec, Indices...>(*this);
  }
  template <int... Indices> constexpr detail::swizzled<const vec, Indices...> swizzle() const {
    static_assert(((Indices >= 0 && Indices < stored) && ...), "this vec has no such element");
    return detail::swizzled<const vec, Indices...>(*this);
  }

private:
  alignas(sizeof(DataT) * stored < 64 ? sizeof(DataT) * stored : 64) DataT m_elements[stored];
};

template <typename T, typename... U, detail::require<!detail::is_vector<T>> = 0>
vec(T, U...) -> vec<T, sizeof...(U) + 1>;
template <typename Vector, int... Indices>
vec(detail::swizzled<Vector, Indices...>) -> vec<typename Vector::value_type, sizeof...(Indices)>;

} // namespace sycl
