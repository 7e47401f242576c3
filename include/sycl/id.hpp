#pragma once

#include <sycl/range.hpp>

namespace sycl {

/// A point of an index space. With one dimension it converts to and from an integer.
template <int Dimensions> class id : public detail::index_array<Dimensions> {
  using base = detail::index_array<Dimensions>;

public:
  using base::base;
  constexpr id() noexcept = default;
  constexpr id(const range<Dimensions> &extent) noexcept : base(extent) {}
  template <bool WithOffset>
  constexpr id(const item<Dimensions, WithOffset> &work_item) noexcept : id(work_item.get_id()) {}

  constexpr operator detail::scalar_index<Dimensions>() const noexcept { return this->get(0); }

  /// An extension that oneAPI programs rely on.
  constexpr explicit operator range<Dimensions>() const noexcept {
    return detail::make_index<range<Dimensions>>([this](int d) { return this->get(d); });
  }
};

id(size_t) -> id<1>;
id(size_t, size_t) -> id<2>;
id(size_t, size_t, size_t) -> id<3>;

} // namespace sycl
