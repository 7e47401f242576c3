// The part of OpenCL that Tandem uses. The lists of functions yield the pointers and their loaders.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <vector>

namespace tandem::driver::opencl {

// X(member, symbol)
#define TANDEM_OPENCL_FUNCTIONS(X)                                                                 \
  X(list_platforms, clGetPlatformIDs)                                                              \
  X(platform_query, clGetPlatformInfo)                                                             \
  X(find_extension, clGetExtensionFunctionAddressForPlatform)                                      \
  X(list_devices, clGetDeviceIDs)                                                                  \
  X(device_query, clGetDeviceInfo)                                                                 \
  X(context_create, clCreateContext)                                                               \
  X(context_query, clGetContextInfo)                                                               \
  X(context_retain, clRetainContext)                                                               \
  X(program_create, clCreateProgramWithIL)                                                         \
  X(program_parse, clCreateProgramWithSource)                                                      \
  X(program_build, clBuildProgram)                                                                 \
  X(program_query, clGetProgramInfo)                                                               \
  X(build_query, clGetProgramBuildInfo)                                                            \
  X(program_retain, clRetainProgram)                                                               \
  X(program_release, clReleaseProgram)                                                             \
  X(kernel_create, clCreateKernel)                                                                 \
  X(kernel_query, clGetKernelInfo)                                                                 \
  X(group_query, clGetKernelWorkGroupInfo)                                                         \
  X(kernel_configure, clSetKernelExecInfo)                                                         \
  X(kernel_argument, clSetKernelArg)                                                               \
  X(kernel_retain, clRetainKernel)                                                                 \
  X(kernel_release, clReleaseKernel)                                                               \
  X(queue_create, clCreateCommandQueueWithProperties)                                              \
  X(queue_query, clGetCommandQueueInfo)                                                            \
  X(queue_flush, clFlush)                                                                          \
  X(queue_finish, clFinish)                                                                        \
  X(queue_retain, clRetainCommandQueue)                                                            \
  X(queue_release, clReleaseCommandQueue)                                                          \
  X(launch, clEnqueueNDRangeKernel)                                                                \
  X(mark, clEnqueueMarkerWithWaitList)                                                             \
  X(hold_back, clEnqueueBarrierWithWaitList)                                                       \
  X(event_query, clGetEventInfo)                                                                   \
  X(event_time, clGetEventProfilingInfo)                                                           \
  X(event_wait, clWaitForEvents)                                                                   \
  X(event_retain, clRetainEvent)                                                                   \
  X(event_release, clReleaseEvent)                                                                 \
  X(buffer_create, clCreateBuffer)                                                                 \
  X(buffer_query, clGetMemObjectInfo)                                                              \
  X(buffer_read, clEnqueueReadBuffer)                                                              \
  X(buffer_write, clEnqueueWriteBuffer)                                                            \
  X(buffer_retain, clRetainMemObject)                                                              \
  X(buffer_release, clReleaseMemObject)                                                            \
  X(svm_argument, clSetKernelArgSVMPointer)                                                        \
  X(svm_allocate, clSVMAlloc)                                                                      \
  X(svm_free, clSVMFree)                                                                           \
  X(svm_copy, clEnqueueSVMMemcpy)                                                                  \
  X(svm_fill, clEnqueueSVMMemFill)

#define TANDEM_OPENCL_USM_FUNCTIONS(X)                                                             \
  X(allocate_host, clHostMemAllocINTEL)                                                            \
  X(allocate_device, clDeviceMemAllocINTEL)                                                        \
  X(allocate_shared, clSharedMemAllocINTEL)                                                        \
  X(free_memory, clMemBlockingFreeINTEL)                                                           \
  X(pointer_argument, clSetKernelArgMemPointerINTEL)                                               \
  X(copy, clEnqueueMemcpyINTEL)                                                                    \
  X(fill, clEnqueueMemFillINTEL)

struct api {
#define TANDEM_DECLARE(member, symbol) decltype(&(symbol)) member;
  TANDEM_OPENCL_FUNCTIONS(TANDEM_DECLARE)
  TANDEM_OPENCL_USM_FUNCTIONS(TANDEM_DECLARE)
#undef TANDEM_DECLARE

  /// Opens libOpenCL.so.1. Throws if it is missing or too old. The functions of USM stay null.
  static api load();
  /// Adds them from a platform that has the extension. Throws if one is missing.
  void load_usm(cl_platform_id platform);
};

template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Such as "CL_OUT_OF_RESOURCES".
std::string explain(cl_int outcome);

[[noreturn]] void fail(cl_int outcome, const std::string &doing);

inline void check(cl_int outcome, const char *doing) {
  if (outcome != CL_SUCCESS) [[unlikely]]
    fail(outcome, doing);
}

// These call one of the functions clGet...Info. A question that it does not know gives zero, or
// nothing: that is how a driver says that it lacks a feature.

template <class Value, class Query, class... Question>
Value ask(Query query, Question... question) {
  Value value{};
  return query(question..., sizeof(Value), &value, nullptr) == CL_SUCCESS ? value : Value{};
}

template <class Element, class Query, class... Question>
std::vector<Element> ask_list(Query query, Question... question) {
  size_t bytes = 0;
  if (query(question..., 0, nullptr, &bytes) != CL_SUCCESS)
    return {};
  std::vector<Element> list(bytes / sizeof(Element));
  if (query(question..., list.size() * sizeof(Element), list.data(), nullptr) != CL_SUCCESS)
    list.clear();
  return list;
}

template <class Query, class... Question> std::string ask_text(Query query, Question... question) {
  std::vector<char> characters = ask_list<char>(query, question...);
  characters.push_back('\0');
  std::string words = characters.data();
  return words.erase(words.find_last_not_of(" \n") + 1);
}

} // namespace tandem::driver::opencl
