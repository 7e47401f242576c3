#pragma once

#include <sycl/exception.hpp>

#include <memory>
#include <type_traits>

namespace sycl {
namespace detail {

enum class property_key : unsigned {
  // The properties that hold a value come first.
  use_mutex,
  context_bound,
  use_host_ptr,
  in_order,
  enable_profiling,
  no_init,
  initialize_to_identity,
  hint,
};
inline constexpr unsigned valued_property_count = 2;

/// What a property may be given to.
enum class property_owner { none, queue, buffer, image, accessor, reduction, graph };
template <class Object> inline constexpr property_owner owner_kind = property_owner::none;

struct any_property {};
template <property_key Key, property_owner Owner> struct property_base : any_property {
  static constexpr unsigned key = static_cast<unsigned>(Key);
  static constexpr property_owner owner = Owner;
};
using queue_hint = property_base<property_key::hint, property_owner::queue>;
using graph_hint = property_base<property_key::hint, property_owner::graph>;

[[noreturn]] inline void fail_for_absent_property() {
  fail(errc::invalid, "the object was not made with this property; ask has_property first");
}

} // namespace detail

template <class Property> struct is_property : std::is_base_of<detail::any_property, Property> {};
template <class Property> inline constexpr bool is_property_v = is_property<Property>::value;

namespace detail {
template <class Property, class Object> constexpr bool belongs_to() {
  if constexpr (is_property_v<Property>)
    return Property::owner == owner_kind<Object>;
  return false;
}
} // namespace detail

template <class Property, class Object>
struct is_property_of : std::bool_constant<detail::belongs_to<Property, Object>()> {};
template <class Property, class Object>
inline constexpr bool is_property_of_v = is_property_of<Property, Object>::value;

class property_list {
public:
  template <class... Properties, std::enable_if_t<(is_property_v<Properties> && ...), int> = 0>
  property_list(Properties... properties) {
    (add(properties), ...);
  }
  property_list(const property_list &) = default;
  property_list(property_list &&) = default;
  property_list &operator=(const property_list &) = default;
  property_list &operator=(property_list &&) = default;
  // Every accessor's constructor is given one, and inlining this slows the compiler down.
  [[gnu::noinline]] ~property_list() = default;

  template <class Property> bool has_property() const noexcept {
    return (m_present >> Property::key & 1U) != 0;
  }

  template <class Property> Property get_property() const {
    if (!has_property<Property>())
      detail::fail_for_absent_property();
    if constexpr (std::is_empty_v<Property>)
      return {};
    else
      return *static_cast<const Property *>(m_values[Property::key].get());
  }

private:
  template <class Property> void add(const Property &property) {
    m_present |= 1U << Property::key;
    if constexpr (!std::is_empty_v<Property>)
      m_values[Property::key] = std::make_shared<Property>(property);
  }

  unsigned m_present = 0;
  std::shared_ptr<const void> m_values[detail::valued_property_count];
};

namespace detail {

/// The property queries of a class to which no property applies.
struct without_properties {
  template <class Property> bool has_property() const noexcept { return false; }
  template <class Property> Property get_property() const { fail_for_absent_property(); }
};

} // namespace detail
} // namespace sycl
