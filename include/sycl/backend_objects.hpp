// SYCL's objects, made of the vendors'.
#pragma once

#include <sycl/backend_traits.hpp>

namespace sycl {
namespace detail {

/// Takes a handle, or one of Level Zero's structs around it.
template <class Input> std::uintptr_t handle_bits(const Input &input) {
  if constexpr (std::is_class_v<Input>)
    return handle_bits(input.NativeHandle);
  else
    return reinterpret_cast<std::uintptr_t>(input);
}

template <backend Backend, class Device = device> std::vector<Device> devices_of() {
  std::vector<Device> devices;
  for (const Device &candidate : Device::get_devices())
    if (candidate.get_backend() == Backend)
      devices.push_back(candidate);
  return devices;
}

[[noreturn]] inline void fail_for_unknown_native(const char *what) {
  fail(errc::invalid, "the native ", what,
       " is not a visible one; TANDEM_DEVICES has to name its driver");
}

template <backend Backend, class Input>
native_handle adopt(const context &owner, tandem_native_kind kind, const Input &input) {
  static_assert(Backend == backend::opencl || Backend == backend::ext_oneapi_level_zero,
                "with this backend, use native memory and kernels in a host task");
  require_backend<Backend>(owner.get_backend());
  tandem_native *made = nullptr;
  check(tandem_native_adopt(internals::handle(owner), kind, handle_bits(input), &made));
  return native_handle(made);
}

template <bundle_state State>
kernel_bundle<State> bundle_around(const context &owner, native_handle program) {
  return internals::make<kernel_bundle<State>>(
      bundle_contents<State>{owner, owner.get_devices(), {}, {}, std::move(program)});
}

} // namespace detail

template <backend Backend> device make_device(const backend_input_t<Backend, device> &native) {
  for (const auto &candidate : detail::devices_of<Backend>())
    if (get_native<Backend>(candidate) == native)
      return candidate;
  detail::fail_for_unknown_native("device");
}

template <backend Backend>
platform make_platform(const backend_input_t<Backend, platform> &native) {
  using input = backend_input_t<Backend, platform>;
  for (const auto &candidate : detail::devices_of<Backend>())
    if (detail::is_native_list<input> ||
        detail::read_native<input>(tandem_device_native_platform,
                                   detail::internals::handle(candidate)) == native)
      return candidate.get_platform();
  detail::fail_for_unknown_native("platform");
}

/// It holds one device: the first visible one of the native context.
template <backend Backend>
context make_context(const backend_input_t<Backend, context> &native,
                     const async_handler &on_error = {}) {
  auto candidates = detail::devices_of<Backend>();
  if constexpr (std::is_class_v<backend_input_t<Backend, context>>)
    candidates = native.DeviceList;
  std::vector<decltype(detail::internals::handle(candidates.front()))> handles;
  for (const auto &candidate : candidates) {
    detail::require_backend<Backend>(candidate.get_backend());
    handles.push_back(detail::internals::handle(candidate));
  }
  tandem_context *made = nullptr;
  detail::check(tandem_context_adopt(handles.data(), handles.size(), detail::handle_bits(native),
                                     detail::handler_payload(on_error), &made));
  return detail::internals::make<context>(detail::context_handle(made));
}

/// It is in order.
template <backend Backend>
queue make_queue(const backend_input_t<Backend, queue> &native, const context &owner,
                 const async_handler &on_error = {}) {
  detail::require_backend<Backend>(owner.get_backend());
  tandem_queue *made = nullptr;
  detail::check(tandem_queue_adopt(detail::internals::handle(owner), detail::handle_bits(native),
                                   detail::handler_payload(on_error), &made));
  return detail::internals::make<queue>(detail::queue_handle(made));
}

template <backend Backend>
event make_event(const backend_input_t<Backend, event> &native, const context &owner) {
  detail::require_backend<Backend>(owner.get_backend());
  std::vector<decltype(detail::handle_bits(&native))> handles;
  if constexpr (detail::is_native_list<backend_input_t<Backend, event>>)
    for (const auto &each : native)
      handles.push_back(detail::handle_bits(each));
  else
    handles.push_back(detail::handle_bits(native));
  tandem_event *made = nullptr;
  detail::check(
      tandem_event_adopt(detail::internals::handle(owner), handles.data(), handles.size(), &made));
  return detail::internals::make<event>(detail::event_handle(made));
}

/// As oneAPI has it.
template <backend Backend, detail::require<Backend == backend::opencl> = 0>
event make_event(_cl_event *native, const context &owner) {
  return make_event<Backend>(backend_input_t<Backend, event>(1, native), owner);
}

/// Copies the memory once it is available, and copies it back at the buffer's end.
template <backend Backend, class T, int Dimensions = 1,
          class Allocator = buffer_allocator<std::remove_const_t<T>>>
buffer<T, Dimensions, Allocator>
make_buffer(const backend_input_t<Backend, buffer<T, Dimensions, Allocator>> &native,
            const context &owner, const event &available = {}) {
  static_assert(Dimensions == 1, "native memory has one dimension; reinterpret the buffer");
  const detail::native_handle memory = detail::adopt<Backend>(owner, TANDEM_NATIVE_MEMORY, native);
  buffer<T, Dimensions, Allocator> made(tandem_native_describe(memory.get())->bytes / sizeof(T));
  const std::size_t bytes = made.byte_size();
  detail::buffer_state &state = *detail::internals::handle(made);
  available.wait();
  const detail::host_hold hold(state.native(), TANDEM_ACCESS_WRITE | TANDEM_ACCESS_DISCARD);
  detail::check(tandem_native_read(memory.get(), hold.address(), bytes));
  state.set_adopted(memory);
  state.set_final_data([memory = memory.get(), bytes](const void *data) {
    detail::check(tandem_native_write(memory, data, bytes));
  });
  return made;
}

/// Builds the program if that has not been done. The bundle has no kernel ids.
template <backend Backend, bundle_state State>
kernel_bundle<State>
make_kernel_bundle(const backend_input_t<Backend, kernel_bundle<State>> &native,
                   const context &owner) {
  static_assert(State == bundle_state::executable, "compile and link with the vendor's functions");
  return detail::bundle_around<State>(owner,
                                      detail::adopt<Backend>(owner, TANDEM_NATIVE_PROGRAM, native));
}

/// It takes its arguments from handler::set_arg.
template <backend Backend>
kernel make_kernel(const backend_input_t<Backend, kernel> &native, const context &owner) {
  detail::native_handle code = detail::adopt<Backend>(owner, TANDEM_NATIVE_KERNEL, native);
  if constexpr (std::is_class_v<backend_input_t<Backend, kernel>>) {
    return detail::internals::make<kernel>(native.KernelBundle, std::move(code));
  } else {
    return detail::internals::make<kernel>(
        detail::bundle_around<bundle_state::executable>(owner, {}), std::move(code));
  }
}

} // namespace sycl
