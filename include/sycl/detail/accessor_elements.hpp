// Subscripts, sizes and iterators, shared by every kind of accessor.
#pragma once

#include <sycl/id.hpp>
#include <sycl/range.hpp>

#include <cstddef>
#include <iterator>
#include <limits>
#include <type_traits>

namespace sycl::detail {

/// An accessor of no dimensions is laid out as one of one dimension and one element.
constexpr int layout_dimensions(int dimensions) { return dimensions == 0 ? 1 : dimensions; }

/// What `accessor[i]` gives while further subscripts are still to come.
template <class Accessor, int Dimensions, int Given> class partial_subscript {
public:
  partial_subscript(const Accessor &whole, id<Dimensions> index) : m_whole(whole), m_index(index) {}

  decltype(auto) operator[](std::size_t next) const {
    id<Dimensions> index = m_index;
    index[Given] = next;
    if constexpr (Given + 1 == Dimensions)
      return m_whole[index];
    else
      return partial_subscript<Accessor, Dimensions, Given + 1>(m_whole, index);
  }

private:
  const Accessor &m_whole;
  id<Dimensions> m_index;
};

/// Walks a box inside a larger array in row-major order.
template <class T, int Dimensions> class box_iterator {
public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<T>;
  using difference_type = std::ptrdiff_t;
  using pointer = T *;
  using reference = T &;

  box_iterator() = default;
  box_iterator(T *corner, range<Dimensions> box, range<Dimensions> array, difference_type position)
      : m_corner(corner), m_box(box), m_array(array), m_position(position) {}
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  box_iterator(const box_iterator<U, Dimensions> &other)
      : box_iterator(other.m_corner, other.m_box, other.m_array, other.m_position) {}

  reference operator*() const {
    if (m_box == m_array)
      return m_corner[m_position];
    auto rest = static_cast<std::size_t>(m_position);
    std::size_t offset = 0;
    std::size_t stride = 1;
    for (int dimension = Dimensions - 1; dimension > 0; --dimension) {
      offset += rest % m_box[dimension] * stride;
      rest /= m_box[dimension];
      stride *= m_array[dimension];
    }
    return m_corner[offset + rest * stride];
  }
  pointer operator->() const { return &**this; }
  reference operator[](difference_type steps) const { return *(*this + steps); }

  box_iterator &operator+=(difference_type steps) {
    m_position += steps;
    return *this;
  }
  box_iterator &operator-=(difference_type steps) { return *this += -steps; }
  box_iterator &operator++() { return *this += 1; }
  box_iterator &operator--() { return *this -= 1; }
  box_iterator operator++(int) { return ++*this - 1; }
  box_iterator operator--(int) { return --*this + 1; }

  friend box_iterator operator+(box_iterator at, difference_type steps) { return at += steps; }
  friend box_iterator operator+(difference_type steps, box_iterator at) { return at += steps; }
  friend box_iterator operator-(box_iterator at, difference_type steps) { return at -= steps; }
  friend difference_type operator-(const box_iterator &a, const box_iterator &b) {
    return a.m_position - b.m_position;
  }
  friend bool operator==(const box_iterator &a, const box_iterator &b) { return a - b == 0; }
  friend bool operator!=(const box_iterator &a, const box_iterator &b) { return a - b != 0; }
  friend bool operator<(const box_iterator &a, const box_iterator &b) { return a - b < 0; }
  friend bool operator>(const box_iterator &a, const box_iterator &b) { return a - b > 0; }
  friend bool operator<=(const box_iterator &a, const box_iterator &b) { return a - b <= 0; }
  friend bool operator>=(const box_iterator &a, const box_iterator &b) { return a - b >= 0; }

private:
  template <class, int> friend class box_iterator;

  T *m_corner = nullptr;
  range<Dimensions> m_box;
  range<Dimensions> m_array;
  difference_type m_position = 0;
};

/// `Layout` gives `corner()`, the address of the first accessible element; `box()`, the accessible
/// range; `array()`, the range of the memory around it; and `is_dense`, if those are always equal.
template <class T, int Dimensions, class Layout> class accessor_elements {
  static constexpr int rank = layout_dimensions(Dimensions);
  static constexpr bool is_contiguous = rank == 1 || Layout::is_dense;
  struct no_conversion {};

public:
  using value_type = T;
  using reference = T &;
  using const_reference = const T &;
  using iterator = std::conditional_t<is_contiguous, T *, box_iterator<T, rank>>;
  using const_iterator = std::conditional_t<is_contiguous, const T *, box_iterator<const T, rank>>;
  using reverse_iterator = std::reverse_iterator<iterator>;
  using const_reverse_iterator = std::reverse_iterator<const_iterator>;
  using difference_type = std::ptrdiff_t;
  using size_type = std::size_t;

  size_type size() const noexcept { return m_layout.box().size(); }
  size_type byte_size() const noexcept { return size() * sizeof(T); }
  size_type max_size() const noexcept { return std::numeric_limits<difference_type>::max(); }
  bool empty() const noexcept { return size() == 0; }
  size_type get_count() const { return size(); }
  size_type get_size() const { return byte_size(); }
  range<rank> get_range() const { return m_layout.box(); }

  reference operator[](id<rank> index) const {
    std::size_t offset = index[0];
    for (int dimension = 1; dimension < rank; ++dimension)
      offset = offset * m_layout.array()[dimension] + index[dimension];
    return corner()[offset];
  }

  // A template, so that an item, which converts to both, takes the other overload.
  template <int Rank = rank> decltype(auto) operator[](std::size_t first) const {
    id<Rank> index;
    index[0] = first;
    if constexpr (Rank == 1)
      return (*this)[index];
    else
      return partial_subscript<accessor_elements, Rank, 1>(*this, index);
  }

  // No template, so that the built-in operators find it.
  operator std::conditional_t<Dimensions == 0, reference, no_conversion>() const {
    return *corner();
  }

  iterator begin() const noexcept {
    if constexpr (is_contiguous)
      return corner();
    else
      return {corner(), m_layout.box(), m_layout.array(), 0};
  }
  iterator end() const noexcept { return begin() + static_cast<difference_type>(size()); }
  const_iterator cbegin() const noexcept { return begin(); }
  const_iterator cend() const noexcept { return end(); }
  reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }
  const_reverse_iterator crbegin() const noexcept { return const_reverse_iterator(cend()); }
  const_reverse_iterator crend() const noexcept { return const_reverse_iterator(cbegin()); }

protected:
  accessor_elements() = default;
  explicit accessor_elements(Layout layout) : m_layout(std::move(layout)) {}
  T *corner() const { return static_cast<T *>(m_layout.corner()); }

  Layout m_layout;
};

/// Only a writable accessor of no dimensions can be assigned a value.
template <class T, int Dimensions>
using if_assignable = std::enable_if_t<Dimensions == 0 && !std::is_const_v<T>, int>;

} // namespace sycl::detail
