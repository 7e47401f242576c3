// The vendors' handles, declared so that they are the same types as in the vendors' headers.
#pragma once

#include <sycl/backend.hpp>
#include <sycl/exception.hpp>

#include <cstdint>
#include <type_traits>

struct CUctx_st;
struct CUstream_st;
struct ihipStream_t;
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _ze_command_list_handle_t;
struct _ze_context_handle_t;
struct _ze_device_handle_t;

namespace sycl::detail {

/// What a backend lacks is void.
template <class Device, class Context, class Queue, class Memory = void *> struct native_set {
  using device = Device;
  using context = Context;
  using queue = Queue;
  using memory = Memory;
};

template <backend> struct native_types : native_set<void, void, void> {};
template <>
struct native_types<backend::ext_oneapi_cuda>
    : native_set<int, CUctx_st *, CUstream_st *, unsigned long long> {};
template <> struct native_types<backend::ext_oneapi_hip> : native_set<int, void, ihipStream_t *> {};
template <>
struct native_types<backend::opencl>
    : native_set<_cl_device_id *, _cl_context *, _cl_command_queue *> {};
template <>
struct native_types<backend::ext_oneapi_level_zero>
    : native_set<_ze_device_handle_t *, _ze_context_handle_t *, _ze_command_list_handle_t *> {};

/// Calls the runtime's function for a handle of something that lies on `device`.
template <backend Backend, class Native, class Read>
Native read_native(const tandem_device *device, Read read) {
  static_assert(!std::is_void_v<Native>, "this backend has no native object of this kind");
  if (backend_of(device) != Backend)
    fail(errc::backend_mismatch, std::string("the object belongs to the driver ") +
                                     tandem_device_describe(device)->driver +
                                     "; test get_backend() first");
  std::uintptr_t bits = 0;
  check(read(&bits));
  if constexpr (std::is_pointer_v<Native>)
    return reinterpret_cast<Native>(bits);
  else
    return static_cast<Native>(bits);
}

template <backend Backend> auto native_device(tandem_device *device) {
  return read_native<Backend, typename native_types<Backend>::device>(
      device, [=](auto *bits) { return tandem_device_native(device, bits); });
}

template <backend Backend> auto native_context(tandem_device *device) {
  return read_native<Backend, typename native_types<Backend>::context>(
      device, [=](auto *bits) { return tandem_device_native_context(device, bits); });
}

template <backend Backend> auto native_queue(tandem_queue *queue) {
  return read_native<Backend, typename native_types<Backend>::queue>(
      tandem_queue_describe(queue)->device,
      [=](auto *bits) { return tandem_queue_native(queue, bits); });
}

} // namespace sycl::detail
