// The vendors' objects behind SYCL's.
#pragma once

#include <sycl/buffer.hpp>
#include <sycl/kernel.hpp>
#include <sycl/queue.hpp>

namespace sycl {
namespace detail {

template <class Input, class Result = Input> struct native_pair {
  using input = Input;
  using result = Result;
};

/// Only declared: each overload's result says how a SYCL class is exchanged.
template <backend Backend, class Natives = native_types<Backend>> struct native_lookup {
  static native_pair<typename Natives::platform> of(const platform *);
  static native_pair<typename Natives::device> of(const device *);
  static native_pair<typename Natives::context> of(const context *);
  static native_pair<typename Natives::queue> of(const queue *);
  static native_pair<typename Natives::event> of(const event *);
  static native_pair<typename Natives::kernel> of(const kernel *);
  template <bundle_state State>
  static native_pair<typename Natives::program, std::vector<typename Natives::program>>
  of(const kernel_bundle<State> *);
  template <class T, int Dimensions, class Allocator>
  static native_pair<
      std::conditional_t<Backend == backend::opencl, _cl_mem *, typename Natives::memory>,
      typename Natives::memory>
  of(const buffer<T, Dimensions, Allocator> *);
};

template <backend Backend, class Object>
using native_pair_of = decltype(native_lookup<Backend>::of(static_cast<const Object *>(nullptr)));

/// Level Zero's header puts structs in place of some of these.
template <backend Backend, class Object> struct native_input {
  using type = typename native_pair_of<Backend, Object>::input;
};

} // namespace detail

template <backend Backend> class backend_traits {
public:
  template <class Object> using input_type = typename detail::native_input<Backend, Object>::type;
  template <class Object>
  using return_type = typename detail::native_pair_of<Backend, Object>::result;
};

template <backend Backend, class Object>
using backend_input_t = typename backend_traits<Backend>::template input_type<Object>;
template <backend Backend, class Object>
using backend_return_t = typename backend_traits<Backend>::template return_type<Object>;

namespace detail {

template <backend Backend, class Object, class Function>
auto native_of(const Object &object, Function function) {
  require_backend<Backend>(object.get_backend());
  return read_native<backend_return_t<Backend, Object>>(function, internals::handle(object));
}

} // namespace detail

template <backend Backend> auto get_native(const device &object) {
  return detail::native_of<Backend>(object, tandem_device_native);
}

/// That of its first device, or a list of the devices where a backend has no platforms.
template <backend Backend> auto get_native(const platform &object) {
  if constexpr (detail::is_native_list<backend_return_t<Backend, platform>>) {
    backend_return_t<Backend, platform> members;
    for (const device &member : object.get_devices())
      members.push_back(get_native<Backend>(member));
    return members;
  } else {
    return detail::native_of<Backend>(object, tandem_device_native_platform);
  }
}

/// That of its first device.
template <backend Backend> auto get_native(const context &object) {
  return detail::native_of<Backend>(object, tandem_context_native);
}

template <backend Backend> auto get_native(const queue &object) {
  return detail::native_of<Backend>(object, tandem_queue_native);
}

/// Waits while the command is held back on the host. A default event has none.
template <backend Backend> auto get_native(const event &object) {
  backend_return_t<Backend, event> result{};
  tandem_event *source = detail::internals::handle(object);
  if (!source)
    return result;
  detail::require_backend<Backend>(object.get_backend());
  if constexpr (detail::is_native_list<decltype(result)>) {
    using one = typename decltype(result)::value_type;
    while (one next = detail::read_native<one>(tandem_event_native, source, result.size()))
      result.push_back(next);
    return result;
  } else {
    return detail::read_native<decltype(result)>(tandem_event_native, source, 0);
  }
}

template <backend Backend> auto get_native(const kernel &object) {
  using result = backend_return_t<Backend, kernel>;
  detail::require_backend<Backend>(object.get_backend());
  if (tandem_native *adopted = detail::internals::adopted(object))
    return detail::read_native<result>(tandem_native_handle, adopted);
  const context owner = object.get_context();
  return detail::read_native<result>(tandem_kernel_native, &detail::internals::code(object),
                                     detail::internals::handle(owner), TANDEM_NATIVE_KERNEL);
}

/// A program for each kernel.
template <backend Backend, bundle_state State> auto get_native(const kernel_bundle<State> &object) {
  using program = typename detail::native_types<Backend>::program;
  detail::require_backend<Backend>(object.get_backend());
  const auto &contents = *detail::internals::handle(object);
  std::vector<program> programs;
  if (contents.adopted.get())
    programs.push_back(detail::read_native<program>(tandem_native_handle, contents.adopted.get()));
  for (const device_image<State> &image : object)
    programs.push_back(detail::read_native<program>(
        tandem_kernel_native, detail::internals::handle(image),
        detail::internals::handle(contents.owner), TANDEM_NATIVE_PROGRAM));
  return programs;
}

/// The memory that the buffer was made from, if any, brought up to date.
template <backend Backend, class T, int Dimensions, class Allocator>
auto get_native(const buffer<T, Dimensions, Allocator> &object) {
  static_assert(Backend == backend::opencl,
                "ask a host task's interop_handle for a buffer's memory");
  using result = backend_return_t<Backend, buffer<T, Dimensions, Allocator>>;
  const detail::buffer_state &state = *detail::internals::handle(object);
  if (!state.adopted())
    return result();
  const detail::host_hold hold(state.native(), TANDEM_ACCESS_READ);
  detail::check(tandem_native_write(state.adopted(), hold.address(), state.whole_bytes()));
  return detail::read_native<result>(tandem_native_handle, state.adopted());
}

} // namespace sycl
