#pragma once

#include <sycl/detail/index_array.hpp>

namespace sycl {

/// The extent of an index space. The last dimension varies fastest.
template <int Dimensions> class range : public detail::index_array<Dimensions> {
public:
  using detail::index_array<Dimensions>::index_array;

  constexpr size_t size() const noexcept {
    size_t count = this->get(0);
    if constexpr (Dimensions > 1)
      count *= this->get(1);
    if constexpr (Dimensions > 2)
      count *= this->get(2);
    return count;
  }
};

range(size_t) -> range<1>;
range(size_t, size_t) -> range<2>;
range(size_t, size_t, size_t) -> range<3>;

} // namespace sycl
