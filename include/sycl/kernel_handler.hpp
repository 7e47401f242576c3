// Specialization constants. Their values travel with each launch; nothing is compiled again.
#pragma once

#include <sycl/detail/work_item_queries.hpp>

namespace sycl {

template <class T> class specialization_id {
public:
  using value_type = T;

  template <class... Arguments>
  explicit constexpr specialization_id(Arguments &&...arguments)
      : m_default(static_cast<Arguments &&>(arguments)...) {}
  specialization_id(const specialization_id &) = delete;
  specialization_id(specialization_id &&) = delete;
  specialization_id &operator=(const specialization_id &) = delete;

private:
  [[maybe_unused]] T m_default; // read as the bytes of the whole object
};

namespace detail {
template <auto &Name>
using constant_type = typename std::remove_reference_t<decltype(Name)>::value_type;
} // namespace detail

/// A kernel gets one if it has a last parameter of this type.
class kernel_handler {
public:
  explicit kernel_handler(detail::internal_tag) noexcept {}

  template <auto &Name> detail::constant_type<Name> get_specialization_constant() const {
    return *static_cast<const detail::constant_type<Name> *>(
        __tandem_specialization_constant(&Name));
  }
};

} // namespace sycl
