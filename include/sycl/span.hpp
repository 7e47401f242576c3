#pragma once

#include <sycl/detail/index_array.hpp>

#include <array>

namespace sycl {

inline constexpr size_t dynamic_extent = static_cast<size_t>(-1);

template <typename ElementType, size_t Extent = dynamic_extent> class span;

namespace detail {

template <typename Container>
using container_element = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

/// The length of a container whose type fixes it.
template <typename Container> inline constexpr size_t extent_of = dynamic_extent;
template <typename T, size_t N> inline constexpr size_t extent_of<T[N]> = N;
template <typename T, size_t N> inline constexpr size_t extent_of<std::array<T, N>> = N;
template <typename T, size_t N> inline constexpr size_t extent_of<span<T, N>> = N;
template <typename Container>
inline constexpr size_t static_extent =
    extent_of<std::remove_cv_t<std::remove_reference_t<Container>>>;

} // namespace detail

/// C++20's std::span, also for C++17.
template <typename ElementType, size_t Extent> class span {
  template <typename Container>
  static constexpr bool fits =
      Extent == dynamic_extent || Extent == detail::static_extent<Container>;
  template <typename T>
  static constexpr bool can_view = std::is_convertible_v<T (*)[], ElementType (*)[]>;

public:
  using element_type = ElementType;
  using value_type = std::remove_cv_t<ElementType>;
  using size_type = size_t;
  using difference_type = std::ptrdiff_t;
  using pointer = ElementType *;
  using const_pointer = const ElementType *;
  using reference = ElementType &;
  using const_reference = const ElementType &;
  using iterator = pointer;
  using reverse_iterator = std::reverse_iterator<iterator>;
  static constexpr size_t extent = Extent;

  template <size_t N = Extent, detail::require<N == 0 || N == dynamic_extent> = 0>
  constexpr span() noexcept {}
  constexpr span(pointer first, size_t count) noexcept : m_data(first), m_size(count) {}
  template <typename End, detail::require<std::is_pointer_v<End>> = 0>
  constexpr span(pointer first, End last) noexcept : span(first, size_t(last - first)) {}
  template <typename Container,
            detail::require<can_view<detail::container_element<Container>> && fits<Container>> = 0>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): it also copies a span correctly.
  constexpr span(Container &&container) : span(std::data(container), std::size(container)) {}
  template <typename Container,
            detail::require<can_view<detail::container_element<Container>> && !fits<Container> &&
                            detail::static_extent<Container> == dynamic_extent> = 0>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a span of this extent fits.
  constexpr explicit span(Container &&container) : span(std::data(container), Extent) {}

  template <size_t Count> constexpr span<ElementType, Count> first() const {
    return {m_data, Count};
  }
  template <size_t Count> constexpr span<ElementType, Count> last() const {
    return {end() - Count, Count};
  }
  template <size_t Offset, size_t Count = dynamic_extent> constexpr auto subspan() const {
    constexpr size_t rest = Extent == dynamic_extent ? Extent : Extent - Offset;
    return span<ElementType, Count == dynamic_extent ? rest : Count>(subspan(Offset, Count));
  }
  constexpr span<ElementType> first(size_t count) const { return {m_data, count}; }
  constexpr span<ElementType> last(size_t count) const { return {end() - count, count}; }
  constexpr span<ElementType> subspan(size_t offset, size_t count = dynamic_extent) const {
    return {m_data + offset, count == dynamic_extent ? size() - offset : count};
  }

  constexpr size_t size() const noexcept { return Extent == dynamic_extent ? m_size : Extent; }
  constexpr size_t size_bytes() const noexcept { return size() * sizeof(ElementType); }
  [[nodiscard]] constexpr bool empty() const noexcept { return size() == 0; }

  constexpr reference operator[](size_t index) const { return m_data[index]; }
  constexpr reference front() const { return m_data[0]; }
  constexpr reference back() const { return m_data[size() - 1]; }
  constexpr pointer data() const noexcept { return m_data; }

  constexpr iterator begin() const noexcept { return m_data; }
  constexpr iterator end() const noexcept { return m_data + size(); }
  constexpr reverse_iterator rbegin() const noexcept { return reverse_iterator(end()); }
  constexpr reverse_iterator rend() const noexcept { return reverse_iterator(begin()); }

private:
  pointer m_data = nullptr;
  size_t m_size = 0;
};

template <typename T, typename EndOrSize> span(T *, EndOrSize) -> span<T>;
template <typename Container>
span(Container &&) -> span<detail::container_element<Container>, detail::static_extent<Container>>;

template <typename T, size_t Extent>
span<const std::byte, Extent == dynamic_extent ? Extent : Extent * sizeof(T)>
as_bytes(span<T, Extent> elements) noexcept {
  return {reinterpret_cast<const std::byte *>(elements.data()), elements.size_bytes()};
}
template <typename T, size_t Extent, detail::require<!std::is_const_v<T>> = 0>
span<std::byte, Extent == dynamic_extent ? Extent : Extent * sizeof(T)>
as_writable_bytes(span<T, Extent> elements) noexcept {
  return {reinterpret_cast<std::byte *>(elements.data()), elements.size_bytes()};
}

} // namespace sycl
