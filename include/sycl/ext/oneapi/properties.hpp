// Lists of properties that are known at compile time, and those of a device global. These only
// promise to use less than Tandem allows.
#pragma once

#include <type_traits>

namespace sycl::ext::oneapi::experimental {

template <class Key, auto Value = true> struct property_value {
  using key_t = Key;
  static constexpr auto value = Value;

  template <auto Other> constexpr bool operator==(property_value<Key, Other>) const {
    return Value == Other;
  }
  template <auto Other> constexpr bool operator!=(property_value<Key, Other>) const {
    return Value != Other;
  }
};

template <class... Properties> struct properties : private Properties... {
  constexpr properties(Properties...) {}

  template <class Key> static constexpr bool has_property() {
    return (std::is_same_v<Key, typename Properties::key_t> || ...);
  }
  template <class Key> static constexpr auto get_property() {
    return value_for<Key, Properties...>();
  }

private:
  template <class Key, class First, class... Rest> static constexpr auto value_for() {
    if constexpr (std::is_same_v<Key, typename First::key_t>)
      return First();
    else
      return value_for<Key, Rest...>();
  }
};
using empty_properties_t = properties<>;

template <class Type> inline constexpr bool is_property_list_v = false;
template <class... Properties>
inline constexpr bool is_property_list_v<properties<Properties...>> = true;
template <class Type> struct is_property_list : std::bool_constant<is_property_list_v<Type>> {};

struct device_image_scope_key {
  using value_t = property_value<device_image_scope_key>;
};
inline constexpr device_image_scope_key::value_t device_image_scope;

enum class host_access_enum { read, write, read_write, none };
struct host_access_key {
  template <host_access_enum Access> using value_t = property_value<host_access_key, Access>;
};
template <host_access_enum Access> inline constexpr host_access_key::value_t<Access> host_access;
inline constexpr auto host_access_read = host_access<host_access_enum::read>;
inline constexpr auto host_access_write = host_access<host_access_enum::write>;
inline constexpr auto host_access_read_write = host_access<host_access_enum::read_write>;
inline constexpr auto host_access_none = host_access<host_access_enum::none>;

} // namespace sycl::ext::oneapi::experimental
