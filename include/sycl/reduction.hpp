// Reduction variables. On one device, the same launch always gives the same bits.
#pragma once

#include <sycl/accessor.hpp>
#include <sycl/detail/reduction_launch.hpp>
#include <sycl/span.hpp>

namespace sycl {

namespace property::reduction {
struct initialize_to_identity : detail::property_base<detail::property_key::initialize_to_identity,
                                                      detail::property_owner::reduction> {};
} // namespace property::reduction

namespace detail {

template <class Operation>
using unless_properties =
    std::enable_if_t<!std::is_convertible_v<Operation, const property_list &>, int>;

template <int Dimensions, std::size_t Extent, class T, class Operation>
reduction_variable<T, Operation, Dimensions, Extent, true>
make_reduction(T *target, const exactly<T> &identity, const Operation &operation,
               const property_list &properties) {
  static_assert(Extent != dynamic_extent, "a reduction's span needs a static extent");
  return {target,
          {operation, identity},
          properties.has_property<property::reduction::initialize_to_identity>()};
}

template <int Dimensions, std::size_t Extent, class T, class Operation>
auto make_reduction(T *target, const Operation &operation, const property_list &properties) {
  static_assert(Extent != dynamic_extent, "a reduction's span needs a static extent");
  if constexpr (has_known_identity_v<Operation, T>) {
    return make_reduction<Dimensions, Extent>(target, known_identity_v<Operation, T>, operation,
                                              properties);
  } else {
    if (properties.has_property<property::reduction::initialize_to_identity>())
      fail(errc::invalid, "initialize_to_identity needs an identity; pass one to sycl::reduction");
    return reduction_variable<T, Operation, Dimensions, Extent, false>{
        target, {operation, {}}, false};
  }
}

template <class T, int Dimensions, class Allocator>
T *reduction_target(buffer<T, Dimensions, Allocator> &variable, handler &commands) {
  if (variable.size() != 1)
    fail(errc::invalid, "a reduction's buffer holds one element, not " +
                            std::to_string(variable.size()) + "; use a sub-buffer");
  return &*accessor<T, Dimensions>(variable, commands).begin();
}

} // namespace detail

template <class T, class Operation>
auto reduction(T *variable, Operation operation, const property_list &properties = {}) {
  return detail::make_reduction<0, 1>(variable, operation, properties);
}
template <class T, class Operation, detail::unless_properties<Operation> = 0>
auto reduction(T *variable, const detail::exactly<T> &identity, Operation operation,
               const property_list &properties = {}) {
  return detail::make_reduction<0, 1>(variable, identity, operation, properties);
}

template <class T, std::size_t Extent, class Operation>
auto reduction(span<T, Extent> variables, Operation operation,
               const property_list &properties = {}) {
  return detail::make_reduction<1, Extent>(variables.data(), operation, properties);
}
template <class T, std::size_t Extent, class Operation, detail::unless_properties<Operation> = 0>
auto reduction(span<T, Extent> variables, const detail::exactly<T> &identity, Operation operation,
               const property_list &properties = {}) {
  return detail::make_reduction<1, Extent>(variables.data(), identity, operation, properties);
}

template <class T, int Dimensions, class Allocator, class Operation>
auto reduction(buffer<T, Dimensions, Allocator> variable, handler &commands, Operation operation,
               const property_list &properties = {}) {
  return reduction(detail::reduction_target(variable, commands), operation, properties);
}
template <class T, int Dimensions, class Allocator, class Operation,
          detail::unless_properties<Operation> = 0>
auto reduction(buffer<T, Dimensions, Allocator> variable, handler &commands,
               const detail::exactly<T> &identity, Operation operation,
               const property_list &properties = {}) {
  return reduction(detail::reduction_target(variable, commands), identity, operation, properties);
}

} // namespace sycl
