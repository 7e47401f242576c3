#pragma once

#include <sycl/detail/work_item_queries.hpp>

namespace sycl {

/// A work-item of a plain range: its id and the range. The id includes the offset.
template <int Dimensions, bool WithOffset> class item {
public:
  static constexpr int dimensions = Dimensions;

  item() = delete;
  constexpr item(detail::internal_tag, id<Dimensions> index, range<Dimensions> extent,
                 id<Dimensions> offset = {}) noexcept
      : m_id(index), m_range(extent), m_offset(offset) {}

  constexpr id<Dimensions> get_id() const noexcept { return m_id; }
  constexpr size_t get_id(int dimension) const noexcept { return m_id[dimension]; }
  constexpr size_t operator[](int dimension) const noexcept { return m_id[dimension]; }
  constexpr range<Dimensions> get_range() const noexcept { return m_range; }
  constexpr size_t get_range(int dimension) const noexcept { return m_range[dimension]; }
  constexpr id<Dimensions> get_offset() const noexcept { return m_offset; }
  constexpr size_t get_offset(int dimension) const noexcept { return m_offset[dimension]; }
  constexpr size_t get_linear_id() const noexcept {
    return detail::linearize(m_id - m_offset, m_range);
  }

  template <bool Offset, detail::require<Offset && !WithOffset> = 0>
  constexpr operator item<Dimensions, Offset>() const noexcept {
    return {detail::internal_tag(), m_id, m_range};
  }
  constexpr operator detail::scalar_index<Dimensions>() const noexcept { return m_id[0]; }

  friend constexpr bool operator==(const item &a, const item &b) noexcept {
    return a.m_id == b.m_id && a.m_range == b.m_range && a.m_offset == b.m_offset;
  }
  friend constexpr bool operator!=(const item &a, const item &b) noexcept { return !(a == b); }

private:
  id<Dimensions> m_id;
  range<Dimensions> m_range;
  id<Dimensions> m_offset;
};

namespace detail {

template <int D> constexpr item<D, false> make_item(id<D> index, range<D> extent) noexcept {
  return {internal_tag(), index, extent};
}
/// `index` already includes `offset`.
template <int D>
constexpr item<D, true> make_item(id<D> index, range<D> extent, id<D> offset) noexcept {
  return {internal_tag(), index, extent, offset};
}

template <int D> item<D, false> this_item() noexcept {
  return make_item(global_id<D>(), global_range<D>());
}
template <int D> item<D, true> this_item(id<D> offset) noexcept {
  return make_item(global_id<D>() + offset, global_range<D>(), offset);
}

} // namespace detail
} // namespace sycl
