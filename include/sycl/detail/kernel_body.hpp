// The kernel objects that wrap a user's function: each builds the item and makes the call.
#pragma once

#include <sycl/detail/command_group.hpp>
#include <sycl/detail/kernel_entry.hpp>
#include <sycl/item.hpp>
#include <sycl/nd_item.hpp>

#include <type_traits>

namespace sycl::detail {

/// Generic kernels get `item<Dimensions>`, the type that programs name.
template <class Kernel, int Dimensions, class... Reducers>
void call_with_item(const Kernel &kernel, item<Dimensions, false> plain, Reducers &...reducers) {
  if constexpr (std::is_invocable_v<const Kernel &, item<Dimensions, true> &, Reducers &...>) {
    item<Dimensions, true> with_offset = plain;
    kernel(with_offset, reducers...);
  } else {
    kernel(plain, reducers...);
  }
}

template <class Kernel> struct single_task_body {
  using user_kernel = Kernel;
  static constexpr tandem_kernel_form form = TANDEM_FORM_SINGLE_TASK;
  static constexpr int dimensions = 1;

  Kernel kernel;

  void operator()() const { kernel(); }
};

template <class Kernel, int Dimensions> struct range_body {
  using user_kernel = Kernel;
  static constexpr tandem_kernel_form form = TANDEM_FORM_RANGE;
  static constexpr int dimensions = Dimensions;

  Kernel kernel;

  void operator()() const { call_with_item(kernel, this_item<Dimensions>()); }
};

template <class Kernel, int Dimensions> struct offset_range_body {
  using user_kernel = Kernel;
  static constexpr tandem_kernel_form form = TANDEM_FORM_RANGE;
  static constexpr int dimensions = Dimensions;

  Kernel kernel;
  id<Dimensions> offset;

  void operator()() const {
    auto current = this_item<Dimensions>(offset);
    kernel(current);
  }
};

template <class Kernel, int Dimensions> struct nd_range_body {
  using user_kernel = Kernel;
  static constexpr tandem_kernel_form form = TANDEM_FORM_ND_RANGE;
  static constexpr int dimensions = Dimensions;

  Kernel kernel;
  id<Dimensions> offset;

  void operator()() const {
    auto current = this_nd_item<Dimensions>(offset);
    kernel(current);
  }
};

/// One work-item stands for each group, and visits the group's items in turn.
template <class Kernel, int Dimensions> struct hierarchical_body {
  using user_kernel = Kernel;
  static constexpr tandem_kernel_form form = TANDEM_FORM_ND_RANGE;
  static constexpr int dimensions = Dimensions;

  Kernel kernel;
  range<Dimensions> group_size;

  void operator()() const {
    auto current = this_hierarchical_group(group_size);
    kernel(current);
  }
};

template <class Name, class Body> tandem_kernel *kernel_of() {
  return describe_kernel<Name, typename Body::user_kernel, Body::form, Body::dimensions, Body>();
}

/// Makes a `Body` of the members and sets its launch as the group's command.
template <class Name, class Body, class... Members>
void launch(command_group &commands, const launch_shape &shape, bool has_groups,
            const Members &...members) {
  if constexpr (std::is_trivially_copyable_v<Body>) {
    const Body body{members...};
    commands.launch(kernel_of<Name, Body>(), &body, sizeof body, shape, has_groups);
  } else {
    const accessor_binding binding(commands, commands.device());
    const Body body{members...};
    commands.launch(kernel_of<Name, Body>(), &body, sizeof body, shape, has_groups);
  }
}

} // namespace sycl::detail
