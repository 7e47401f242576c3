// The launch of a kernel from make_kernel.
#pragma once

#include <sycl/detail/command_group.hpp>

namespace sycl {

template <class T, int Dimensions> class local_accessor;

namespace detail {

template <class Type> inline constexpr bool is_command_accessor = false;

// Defined in detail/accessor_commands.hpp.
template <class Accessor> struct accessor_commands;

template <class T, int Dimensions>
std::true_type derives_from_local(const local_accessor<T, Dimensions> *);
std::false_type derives_from_local(...);

/// Lives in the command's payload. It is a template so that only the files that use it compile it.
template <class Argument = tandem_argument, class Byte = char> class native_launch {
public:
  /// `slot` is the handler's, and starts null.
  static native_launch &of(command_group &commands, void *&slot) {
    if (commands.has_command())
      fail(errc::invalid,
           "the command group already holds its command; set arguments before the launch");
    if (!slot) {
      auto *made = new native_launch;
      commands.hold(as_payload(made));
      slot = made;
    }
    return *static_cast<native_launch *>(slot);
  }

  template <class Value> void set(command_group &commands, int index, const Value &value) {
    Argument added{static_cast<std::uint32_t>(index), TANDEM_ARGUMENT_POINTER, nullptr, 0};
    if constexpr (is_command_accessor<Value>) {
      added.data = accessor_commands<Value>::bind_origin(commands, value);
    } else if constexpr (decltype(derives_from_local(&value))::value) {
      added.kind = TANDEM_ARGUMENT_LOCAL;
      added.bytes = value.byte_size();
    } else if constexpr (std::is_pointer_v<Value> || std::is_null_pointer_v<Value>) {
      added.data = value;
    } else {
      static_assert(std::is_trivially_copyable_v<Value>, "a kernel's argument is copied as bytes");
      const auto *first = reinterpret_cast<const Byte *>(std::addressof(value));
      added.kind = TANDEM_ARGUMENT_VALUE;
      added.data = m_values.emplace_back(first, first + sizeof value).data();
      added.bytes = sizeof value;
    }
    m_arguments.push_back(added);
  }

  void start(command_group &commands, tandem_native *kernel, std::uint32_t dimensions,
             const launch_extent &global, const launch_extent *local) {
    if (!kernel)
      fail(errc::invalid, "only a kernel from make_kernel is launched as an object; pass this "
                          "one's function object");
    m_kernel = native_handle::share(kernel);
    tandem_native_launch operation{sizeof operation,   dimensions, kernel, m_arguments.data(),
                                   m_arguments.size(), {},         {}};
    for (int axis = 0; axis < 3; ++axis) {
      operation.global_size[axis] = global.axes[axis];
      operation.local_size[axis] = local ? local->axes[axis] : 0;
    }
    commands.launch(operation);
  }

private:
  native_handle m_kernel;
  std::vector<Argument> m_arguments;
  std::vector<std::vector<Byte>> m_values;
};

} // namespace detail
} // namespace sycl
