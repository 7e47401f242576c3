#pragma once

#include <sycl/detail/vector_operators.hpp>

namespace sycl {
namespace detail {

/// Brings the operators of this namespace into argument-dependent lookup.
template <typename Self> struct has_vector_operators {};

} // namespace detail

/// An array of any length with elementwise arithmetic, laid out as a std::array.
template <typename DataT, size_t NumElements>
class marray : detail::has_vector_operators<marray<DataT, NumElements>> {
public:
  using value_type = DataT;
  using reference = DataT &;
  using const_reference = const DataT &;
  using iterator = DataT *;
  using const_iterator = const DataT *;

  constexpr marray() = default;
  constexpr explicit marray(const DataT &value) {
    for (DataT &element : m_elements)
      element = value;
  }
  /// From scalars and arrays that have NumElements elements in all.
  template <typename... Parts,
            detail::require<(detail::elements_from<DataT, Parts> + ... + 0) == NumElements> = 0>
  constexpr marray(const Parts &...parts) {
    int next = 0;
    (detail::append(m_elements, next, parts), ...);
  }

  // A template, so that `m = {}` means an marray.
  template <int = 0> constexpr marray &operator=(const DataT &value) {
    return *this = marray(value);
  }
  constexpr operator detail::sole_element<DataT, NumElements>() const { return m_elements[0]; }

  static constexpr size_t size() noexcept { return NumElements; }
  constexpr reference operator[](size_t index) { return m_elements[index]; }
  constexpr const_reference operator[](size_t index) const { return m_elements[index]; }

  constexpr iterator begin() { return m_elements; }
  constexpr const_iterator begin() const { return m_elements; }
  constexpr iterator end() { return m_elements + NumElements; }
  constexpr const_iterator end() const { return m_elements + NumElements; }

private:
  DataT m_elements[NumElements] = {};
};

template <typename T, typename... U, detail::require<!detail::is_vector<T>> = 0>
marray(T, U...) -> marray<T, sizeof...(U) + 1>;

} // namespace sycl
