// The vendors' handles, declared so that they are the same types as in the vendors' headers.
#pragma once

#include <sycl/backend.hpp>
#include <sycl/exception.hpp>

#include <cstdint>
#include <type_traits>
#include <vector>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUmod_st;
struct CUstream_st;
struct ihipEvent_t;
struct ihipModule_t;
struct ihipModuleSymbol_t;
struct ihipStream_t;
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_kernel;
struct _cl_mem;
struct _cl_platform_id;
struct _cl_program;
struct _ze_command_list_handle_t;
struct _ze_context_handle_t;
struct _ze_device_handle_t;
struct _ze_driver_handle_t;
struct _ze_event_handle_t;
struct _ze_kernel_handle_t;
struct _ze_module_handle_t;

namespace sycl::detail {

/// What a backend lacks is void.
template <backend> struct native_types {
  using platform = void;
  using device = void;
  using context = void;
  using queue = void;
  using event = void;
  using memory = void *;
  using program = void;
  using kernel = void;
};

template <> struct native_types<backend::ext_oneapi_cuda> {
  using platform = std::vector<int>;
  using device = int;
  using context = CUctx_st *;
  using queue = CUstream_st *;
  using event = CUevent_st *;
  using memory = unsigned long long;
  using program = CUmod_st *;
  using kernel = CUfunc_st *;
};

template <> struct native_types<backend::ext_oneapi_hip> {
  using platform = std::vector<int>;
  using device = int;
  using context = void;
  using queue = ihipStream_t *;
  using event = ihipEvent_t *;
  using memory = void *;
  using program = ihipModule_t *;
  using kernel = ihipModuleSymbol_t *;
};

template <> struct native_types<backend::opencl> {
  using platform = _cl_platform_id *;
  using device = _cl_device_id *;
  using context = _cl_context *;
  using queue = _cl_command_queue *;
  using event = std::vector<_cl_event *>;
  using memory = std::vector<_cl_mem *>;
  using program = _cl_program *;
  using kernel = _cl_kernel *;
};

template <> struct native_types<backend::ext_oneapi_level_zero> {
  using platform = _ze_driver_handle_t *;
  using device = _ze_device_handle_t *;
  using context = _ze_context_handle_t *;
  using queue = _ze_command_list_handle_t *;
  using event = _ze_event_handle_t *;
  using memory = void *;
  using program = _ze_module_handle_t *;
  using kernel = _ze_kernel_handle_t *;
};

template <class Native> inline constexpr bool is_native_list = false;
template <class Native> inline constexpr bool is_native_list<std::vector<Native>> = true;

template <backend Backend> void require_backend(backend actual) {
  if (actual != Backend)
    fail(errc::backend_mismatch, "the object belongs to another backend; test get_backend() first");
}

/// Calls a function of the runtime, whose last parameter receives the handle.
template <class Native, class Function, class... Arguments>
Native read_native(Function function, Arguments... arguments) {
  static_assert(!std::is_void_v<Native>, "this backend has no native object of this kind");
  if constexpr (is_native_list<Native>) {
    return {read_native<typename Native::value_type>(function, arguments...)};
  } else {
    std::uintptr_t bits = 0;
    check(function(arguments..., &bits));
    if constexpr (std::is_pointer_v<Native>)
      return reinterpret_cast<Native>(bits);
    else
      return static_cast<Native>(bits);
  }
}

} // namespace sycl::detail
