// The kernels that run a user's function with reducers, and the shapes that they are launched in.
#pragma once

#include <sycl/detail/kernel_body.hpp>
#include <sycl/detail/reduction_tree.hpp>
#include <sycl/nd_range.hpp>

#include <tuple>
#include <utility>

namespace sycl::detail {

constexpr std::uint64_t divide_up(std::uint64_t count, std::uint64_t unit) {
  return count / unit + (count % unit != 0);
}

/// Visits the items of an nd_range: each work-item is one.
template <int Dimensions> struct nd_range_walk {
  static constexpr int dimensions = Dimensions;

  id<Dimensions> offset;
  bool is_empty;

  template <class Kernel, class... Reducers>
  void operator()(const Kernel &kernel, Reducers &...reducers) const {
    auto current = this_nd_item<Dimensions>(offset);
    if (!is_empty)
      call_kernel(kernel, current, reducers...);
  }
};

/// Visits the items of a plain range with a bounded number of groups. A team of work-items steps
/// through a contiguous chunk side by side. On a GPU the team is the group; on the CPU, where
/// sub-groups run one after another, it is the sub-group.
template <int Dimensions> struct range_walk {
  static constexpr int dimensions = 1;

  range<Dimensions> extent;
  std::uint64_t rounds; // items for each work-item

  template <class Kernel, class... Reducers>
  void operator()(const Kernel &kernel, Reducers &...reducers) const {
    const bool on_cpu = __tandem_target() == TANDEM_TARGET_CPU;
    const std::uint32_t width = on_cpu ? __tandem_sub_group_width() : __tandem_local_size(0);
    const std::uint32_t member = on_cpu ? __tandem_lane() : __tandem_local_id(0);
    const std::uint64_t first_member = __tandem_group_id(0) * __tandem_local_size(0) +
                                       (on_cpu ? __tandem_sub_group_id() * width : 0);
    const std::uint64_t first = first_member * rounds;
    if (first >= extent.size())
      return;

    // Whole steps need no check, so a GPU can have the loads of several in flight.
    const std::uint64_t left = extent.size() - first;
    const bool is_last = left < rounds * width;
    const std::uint64_t steps = is_last ? left / width : rounds;
    const id<Dimensions> stride = id_at(width);
    id<Dimensions> index = id_at(first + member);
    for (std::uint64_t step = 0; step < steps; ++step) {
      call_with_item(kernel, make_item(index, extent), reducers...);
      // The CPU divides once for all lanes, and can then tell that they share a row.
      if (on_cpu)
        index = id_at(first + (step + 1) * width + member);
      else
        advance(index, stride);
    }
    if (is_last && steps * width + member < left)
      call_with_item(kernel, make_item(index, extent), reducers...);
  }

  id<Dimensions> id_at(std::uint64_t linear) const {
    id<Dimensions> index;
    for (int dimension = Dimensions - 1; dimension > 0; --dimension) {
      index[dimension] = linear % extent[dimension];
      linear /= extent[dimension];
    }
    index[0] = linear;
    return index;
  }

  /// Adds with carries, which is far cheaper than dividing again.
  void advance(id<Dimensions> &index, const id<Dimensions> &stride) const {
    std::size_t carry = 0;
    for (int dimension = Dimensions - 1; dimension > 0; --dimension) {
      const std::size_t sum = index[dimension] + stride[dimension] + carry;
      carry = sum >= extent[dimension];
      index[dimension] = carry ? sum - extent[dimension] : sum;
    }
    index[0] += stride[0] + carry;
  }
};

template <std::size_t Index, class Variable> struct numbered_variable {
  Variable variable;
};

template <class Kernel, class Walk, class Indices, class... Variables> struct reduction_body;

template <class Kernel, class Walk, std::size_t... Indices, class... Variables>
struct reduction_body<Kernel, Walk, std::index_sequence<Indices...>, Variables...>
    : numbered_variable<Indices, Variables>... {
  using user_kernel = Kernel;
  static constexpr tandem_kernel_form form = TANDEM_FORM_ND_RANGE;
  static constexpr int dimensions = Walk::dimensions;

  Kernel kernel;
  Walk walk;
  std::uint32_t segment_shift;

  void operator()() const {
    run(typename Variables::reducer_type(numbered_variable<Indices, Variables>::variable.join)...);
  }

  void run(typename Variables::reducer_type &&...reducers) const {
    walk(kernel, reducers...);
    finish_reductions(
        this_group<dimensions>(), segment_shift,
        reduction_part<Variables>{numbered_variable<Indices, Variables>::variable, reducers}...);
  }
};

template <class Walk> struct reduction_plan {
  Walk walk;
  launch_shape shape;
  std::uint64_t groups;
  bool has_groups;
};

template <int Dimensions>
reduction_plan<range_walk<Dimensions>> plan_reduction(const command_group &commands,
                                                      const range<Dimensions> &extent) {
  const std::uint64_t count = saturating_bytes(extent, 1);
  if (count > INT64_MAX)
    fail(errc::nd_range, "the range has more than 2^63 items");
  const tandem_device_info &facts = *tandem_device_describe(commands.device());
  const std::uint64_t wanted_size = facts.type == TANDEM_DEVICE_CPU ? 64 : 256;
  const std::uint64_t size =
      wanted_size < facts.max_group_size ? wanted_size : facts.max_group_size;
  // Several waves of groups, so that the last, partly filled one costs little.
  const std::uint64_t most_groups = std::uint64_t{32} * facts.compute_units;
  const std::uint64_t least_rounds = 4;
  const std::uint64_t needed_rounds = divide_up(count, most_groups * size);
  const std::uint64_t rounds = needed_rounds > least_rounds ? needed_rounds : least_rounds;
  const std::uint64_t groups = count == 0 ? 1 : divide_up(count, rounds * size);
  return {{extent, rounds}, {range<1>(groups * size), range<1>(size)}, groups, false};
}

/// An empty nd_range still runs one group, which may have to store an identity.
template <int Dimensions>
reduction_plan<nd_range_walk<Dimensions>> plan_reduction(const command_group &,
                                                         const nd_range<Dimensions> &extent) {
  const range<Dimensions> global = extent.get_global_range();
  const range<Dimensions> local = extent.get_local_range();
  if (saturating_bytes(global, 1) == 0) {
    const launch_extent one_group = local.size() == 0 ? launch_extent() : launch_extent(local);
    return {{extent.get_offset(), true}, {one_group, one_group}, 1, true};
  }
  // The runtime refuses a shape that does not divide, so its count need not be right.
  const std::uint64_t groups =
      local.size() == 0 ? 1 : divide_up(saturating_bytes(global, 1), local.size());
  return {{extent.get_offset(), false}, {global, local}, groups, true};
}

template <class Name, class Walk, class Arguments, std::size_t... Indices>
void launch_planned(command_group &commands, reduction_plan<Walk> plan, const Arguments &arguments,
                    std::index_sequence<Indices...> indices) {
  const auto &kernel = std::get<sizeof...(Indices)>(arguments);
  using body = reduction_body<std::decay_t<decltype(kernel)>, Walk, decltype(indices),
                              std::decay_t<std::tuple_element_t<Indices, Arguments>>...>;
  constexpr std::uint64_t most_groups = std::uint64_t{1} << 36;
  if (plan.groups > most_groups)
    fail(errc::nd_range, "a reduction over " + std::to_string(plan.groups) +
                             " work-groups is beyond the limit of 2^36; use a plain range");
  std::uint64_t &scratch_bytes = plan.shape.scratch_bytes = counter_bytes;
  launch<Name, body>(
      commands, plan.shape, plan.has_groups,
      numbered_variable<Indices, std::decay_t<std::tuple_element_t<Indices, Arguments>>>{
          std::get<Indices>(arguments).placed(scratch_bytes, plan.groups + max_segments)}...,
      kernel, plan.walk, segment_shift_for(plan.groups));
}

template <class Name, class Extent, class... Arguments>
void launch_with_reductions(command_group &commands, const Extent &extent,
                            const Arguments &...arguments) {
  launch_planned<Name>(commands, plan_reduction(commands, extent), std::tie(arguments...),
                       std::make_index_sequence<sizeof...(Arguments) - 1>());
}

} // namespace sycl::detail
