// Which types may be copied to a device as their bytes.
#pragma once

#include <sycl/khr/split_headers/version.hpp>

#include <array>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace sycl {

template <class T> struct is_device_copyable : std::is_trivially_copyable<T> {};
template <class T> inline constexpr bool is_device_copyable_v = is_device_copyable<T>::value;

namespace detail {
template <class... Types>
using all_device_copyable = std::bool_constant<(is_device_copyable_v<Types> && ...)>;
} // namespace detail

template <class T> struct is_device_copyable<const T> : is_device_copyable<T> {};
template <class T> struct is_device_copyable<std::optional<T>> : is_device_copyable<T> {};
template <class T, std::size_t Count>
struct is_device_copyable<std::array<T, Count>>
    : std::bool_constant<Count == 0 || is_device_copyable_v<T>> {};
template <class First, class Second>
struct is_device_copyable<std::pair<First, Second>> : detail::all_device_copyable<First, Second> {};
template <class... Types>
struct is_device_copyable<std::tuple<Types...>> : detail::all_device_copyable<Types...> {};
template <class... Types>
struct is_device_copyable<std::variant<Types...>> : detail::all_device_copyable<Types...> {};

} // namespace sycl
