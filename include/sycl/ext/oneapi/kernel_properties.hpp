// Properties in place of a kernel's attributes. A launch takes them, or a function object gives
// them from `get(properties_tag)`.
#pragma once

#include <sycl/aspect.hpp>
#include <sycl/detail/kernel_entry.hpp>
#include <sycl/ext/oneapi/properties.hpp>

#include <cstddef>
#include <utility>

namespace sycl::detail {

template <class Key, std::size_t... Sizes> struct sizes_value {
  static_assert(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= 3 && ((Sizes > 0) && ...),
                "a work-group has one to three sizes, of at least 1");
  using key_t = Key;

  constexpr std::size_t operator[](int dimension) const {
    const std::size_t sizes[] = {Sizes...};
    return sizes[dimension];
  }
};

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

struct properties_tag {};

#define TANDEM_SIZES_PROPERTY(name)                                                                \
  struct name##_key {                                                                              \
    template <std::size_t... Sizes>                                                                \
    using value_t = sycl::detail::sizes_value<name##_key, Sizes...>;                               \
  };                                                                                               \
  template <std::size_t... Sizes> inline constexpr name##_key::value_t<Sizes...> name
TANDEM_SIZES_PROPERTY(work_group_size);
TANDEM_SIZES_PROPERTY(work_group_size_hint);
TANDEM_SIZES_PROPERTY(max_work_group_size);
#undef TANDEM_SIZES_PROPERTY

struct max_linear_work_group_size_key {
  template <std::size_t Size> using value_t = property_value<max_linear_work_group_size_key, Size>;
};
template <std::size_t Size>
inline constexpr max_linear_work_group_size_key::value_t<Size> max_linear_work_group_size;

struct sub_group_size_key {
  template <std::uint32_t Size> using value_t = property_value<sub_group_size_key, Size>;
};
template <std::uint32_t Size> inline constexpr sub_group_size_key::value_t<Size> sub_group_size;

struct device_has_key {
  template <aspect... Aspects> struct value_t {
    using key_t = device_has_key;
    static constexpr std::uint32_t bits = (0U | ... | (1U << static_cast<int>(Aspects)));
  };
};
template <aspect... Aspects> inline constexpr device_has_key::value_t<Aspects...> device_has;

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {

namespace syclex = ext::oneapi::experimental;

// A size that no device offers is an error only if the kernel is launched.
constexpr std::uint32_t as_limit(std::size_t size) {
  return size < INT32_MAX ? static_cast<std::uint32_t>(size) : INT32_MAX;
}

template <class Key, std::size_t... Sizes>
constexpr void add_limit(kernel_limits &limits, sizes_value<Key, Sizes...> sizes) {
  constexpr int count = sizeof...(Sizes);
  if constexpr (std::is_same_v<Key, syclex::max_work_group_size_key>)
    limits.max_group_size = as_limit((Sizes * ...));
  else if constexpr (std::is_same_v<Key, syclex::work_group_size_key>)
    for (int axis = 0; axis < 3; ++axis)
      limits.local_size[axis] = axis < count ? as_limit(sizes[count - 1 - axis]) : 1;
}

template <class Property> constexpr void add_limit(kernel_limits &limits, Property) {
  using key = typename Property::key_t;
  if constexpr (std::is_same_v<key, syclex::sub_group_size_key>)
    limits.sub_group_size = as_limit(Property::value);
  else if constexpr (std::is_same_v<key, syclex::max_linear_work_group_size_key>)
    limits.max_group_size = as_limit(Property::value);
  else if constexpr (std::is_same_v<key, syclex::device_has_key>)
    limits.aspects |= Property::bits;
}

template <class... Properties>
constexpr kernel_limits with_limits(kernel_limits limits, syclex::properties<Properties...> *) {
  (add_limit(limits, Properties()), ...);
  return limits;
}

template <class Kernel>
using own_properties =
    std::decay_t<decltype(std::declval<const Kernel &>().get(syclex::properties_tag()))>;

template <class Kernel>
inline constexpr kernel_limits
    limits_of<void, Kernel, std::enable_if_t<syclex::is_property_list_v<own_properties<Kernel>>>> =
        with_limits({}, static_cast<own_properties<Kernel> *>(nullptr));

template <class Kernel, class... Properties>
inline constexpr kernel_limits limits_of<syclex::properties<Properties...>, Kernel> =
    with_limits(limits_of<void, Kernel>, static_cast<syclex::properties<Properties...> *>(nullptr));

} // namespace sycl::detail
