// Where a C++ function object becomes a kernel.
#pragma once

#include <sycl/ext/tandem/kernel_attributes.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <tandem/abi/builtins.h>

#include <type_traits>

namespace sycl::detail {

/// Its address stands for a kernel's name.
template <class Name> inline char kernel_identity;

/// What a kernel's properties ask for. Zero asks for nothing.
struct kernel_limits {
  uint32_t sub_group_size = 0;
  uint32_t max_group_size = 0;
  uint32_t aspects = 0;
  uint32_t local_size[3] = {}; // the fastest axis first
};

/// Of the launch's properties and the kernel's own; see sycl/ext/oneapi/kernel_properties.hpp.
template <class Properties, class UserKernel, class = void>
inline constexpr kernel_limits limits_of{};

/// Takes the place of a kernel's name, to bring a launch's properties along.
template <class Name, class Properties> struct name_with;
template <class Name> struct name_parts {
  using name = Name;
  using properties = void;
};
template <class Name, class Properties> struct name_parts<name_with<Name, Properties>> {
  using name = Name;
  using properties = Properties;
};

#define TANDEM_LIMIT(member) limits_of<Properties, UserKernel>.member
// The front end finds this function by its name, and adds to its annotations.
template <class Name, class UserKernel, class Body, class Properties>
__attribute__((annotate("tandem.properties", TANDEM_LIMIT(sub_group_size),
                        TANDEM_LIMIT(max_group_size), TANDEM_LIMIT(aspects),
                        TANDEM_LIMIT(local_size[0]), TANDEM_LIMIT(local_size[1]),
                        TANDEM_LIMIT(local_size[2]))))
#ifdef TANDEM_SUB_GROUPS_OF_32
__attribute__((annotate("tandem.default_sub_group_size=32")))
#endif
__attribute__((annotate("tandem.kernel"))) void kernel_entry(const void *object) {
  (*static_cast<const Body *>(object))();
}
#undef TANDEM_LIMIT

/// The descriptor of the kernel that runs `Body::operator()() const` for each work-item.
///
/// Somewhere inside, `Body` calls `UserKernel::operator()`, whose attributes apply to the kernel.
/// `Name` is the user's name for the kernel, which may be incomplete, or `void`.
template <class Name, class UserKernel, tandem_kernel_form Form, int Dimensions, class Body>
tandem_kernel *describe_kernel() {
  using name = typename name_parts<Name>::name;
  using known_as = std::conditional_t<std::is_void_v<name>, UserKernel, name>;
  return __tandem_kernel(
      &kernel_entry<name, UserKernel, Body, typename name_parts<Name>::properties>, sizeof(Body),
      alignof(Body), Form, Dimensions, &kernel_identity<known_as>);
}

} // namespace sycl::detail
