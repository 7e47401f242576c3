// An OpenCL layer that hides Intel's USM, so that a real driver has to serve with SVM alone. A CPU
// reaches any memory, so the layer also insists that each launch names every allocation.
// And it breaks the shuffles of OpenCL C, so that sub-groups seem to run in lockstep.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace {

const cl_icd_dispatch *below;
cl_icd_dispatch own;

using addresses = std::set<void *>;
[[clang::no_destroy]] std::mutex the_mutex;
[[clang::no_destroy]] addresses allocations;
[[clang::no_destroy]] std::map<cl_kernel, addresses> named;
// Another thread may allocate between the naming and the launch.
thread_local addresses own_allocations;

cl_int describe(cl_device_id device, cl_device_info what, size_t room, void *value,
                size_t *needed) {
  const cl_int outcome = below->clGetDeviceInfo(device, what, room, value, needed);
  constexpr std::string_view hidden = "cl_intel_unified_shared_memory";
  if (what == CL_DEVICE_EXTENSIONS && value)
    while (char *found = std::strstr(static_cast<char *>(value), std::string(hidden).c_str()))
      std::fill_n(found, hidden.size(), ' ');
  return outcome;
}

void *allocate(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment) {
  void *start = below->clSVMAlloc(context, flags, bytes, alignment);
  const std::lock_guard lock(the_mutex);
  allocations.insert(start);
  own_allocations.insert(start);
  return start;
}

void release(cl_context context, void *start) {
  const std::lock_guard lock(the_mutex);
  allocations.erase(start);
  below->clSVMFree(context, start);
}

cl_int configure(cl_kernel kernel, cl_kernel_exec_info what, size_t bytes, const void *value) {
  if (what != CL_KERNEL_EXEC_INFO_SVM_PTRS)
    return CL_INVALID_VALUE;
  const auto *starts = static_cast<void *const *>(value);
  const std::lock_guard lock(the_mutex);
  const size_t count = bytes / sizeof(void *);
  named[kernel] = {starts, starts + count};
  return below->clSetKernelExecInfo(kernel, what, bytes, value);
}

cl_program parse(cl_context context, cl_uint, const char **source, const size_t *,
                 cl_int *outcome) {
  const char *parts[] = {"#define intel_sub_group_shuffle_xor(value, mask) value\n", *source};
  return below->clCreateProgramWithSource(context, 2, parts, nullptr, outcome);
}

bool names_all(cl_kernel kernel) {
  const std::lock_guard lock(the_mutex);
  std::erase_if(own_allocations, [](void *start) { return !allocations.contains(start); });
  return named.contains(kernel) && std::ranges::includes(named[kernel], own_allocations);
}

} // namespace

cl_int clGetLayerInfo(cl_layer_info what, size_t, void *value, size_t *needed) {
  if (what != CL_LAYER_API_VERSION)
    return CL_INVALID_VALUE;
  if (value)
    *static_cast<cl_layer_api_version *>(value) = CL_LAYER_API_VERSION_100;
  if (needed)
    *needed = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint, const cl_icd_dispatch *target, cl_uint *count,
                   const cl_icd_dispatch **layer) {
  below = target;
  own.clGetDeviceInfo = describe;
  own.clCreateProgramWithSource = parse;
  own.clSVMAlloc = allocate;
  own.clSVMFree = release;
  own.clSetKernelExecInfo = configure;
  own.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    return names_all(kernel) ? below->clEnqueueNDRangeKernel(queue, kernel, rest...)
                             : CL_INVALID_KERNEL_ARGS;
  };
  *count = sizeof own / sizeof(void *);
  *layer = &own;
  return CL_SUCCESS;
}
