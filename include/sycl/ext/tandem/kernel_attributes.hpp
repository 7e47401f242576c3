// Attributes of a kernel. Each goes before the declaration of its operator(), or after the
// parameter list of that operator or of a lambda. Arguments may depend on template parameters.
#pragma once

#if __has_cpp_attribute(tandem::kernel_attribute)

// A local constant that stood bare in a lambda's attribute would have to be captured. As the
// argument of a call it need not be, and the plugin looks through this call.
constexpr int __tandem_sizes(...) { return 0; }

/// Asks for few enough registers that `count` work-groups fit one compute unit at once.
#define TANDEM_GROUPS_PER_UNIT(...)                                                                \
  [[tandem::kernel_attribute("tandem.groups_per_unit", __tandem_sizes(__VA_ARGS__))]]

/// Promises groups of at most `size` work-items, and asks for few enough registers to allow them.
#define TANDEM_MAX_GROUP_SIZE(...)                                                                 \
  [[tandem::kernel_attribute("tandem.max_group_size", __tandem_sizes(__VA_ARGS__))]]

/// Gives the kernel code only for those of the build's targets that a list such as "cpu,sm_90a"
/// names. "ptx" stands for every sm_ target. "+sm_90a" adds that one to a build with any sm_
/// target.
#define TANDEM_TARGETS(...) [[tandem::kernel_attribute("tandem.targets", __VA_ARGS__)]]

// Clang lets a plugin's attribute follow a parameter list only if it has the form of annotate_type,
// whose first argument is a string. These macros supply it inside [[sycl::...]] and [[intel::...]].
#define reqd_work_group_size(...)                                                                  \
  reqd_work_group_size("tandem.local_size", __tandem_sizes(__VA_ARGS__))
#define reqd_sub_group_size(...)                                                                   \
  reqd_sub_group_size("tandem.sub_group_size", __tandem_sizes(__VA_ARGS__))
#define work_group_size_hint(...) work_group_size_hint("tandem.hint", __tandem_sizes(__VA_ARGS__))
#define vec_type_hint(...) work_group_size_hint(1) // under its own name clang would expect a type
#define device_has(...) device_has("tandem.aspects" __VA_OPT__(, ) __VA_ARGS__)

#else

// An editor or a linter reads the source without the plugin.
#pragma clang diagnostic ignored "-Wunknown-attributes"
#define TANDEM_GROUPS_PER_UNIT(...)
#define TANDEM_MAX_GROUP_SIZE(...)
#define TANDEM_TARGETS(...)

#endif
