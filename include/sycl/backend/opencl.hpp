// For programs that call OpenCL themselves. They need its headers, and link to its loader.
#pragma once

#include <sycl/backend_objects.hpp>

#include <CL/cl.h>

namespace sycl {
namespace detail {

template <class Query, class Handle>
bool lists_extension(Query query, Handle handle, cl_uint question, const std::string &extension) {
  std::size_t bytes = 0;
  query(handle, question, 0, nullptr, &bytes);
  std::string names(bytes, '\0');
  query(handle, question, bytes, names.data(), nullptr);
  return (' ' + names.substr(0, names.find('\0')) + ' ').find(' ' + extension + ' ') !=
         std::string::npos;
}

} // namespace detail

namespace opencl {

inline bool has_extension(const platform &asked, const std::string &extension) {
  return detail::lists_extension(clGetPlatformInfo, get_native<backend::opencl>(asked),
                                 CL_PLATFORM_EXTENSIONS, extension);
}

inline bool has_extension(const device &asked, const std::string &extension) {
  return detail::lists_extension(clGetDeviceInfo, get_native<backend::opencl>(asked),
                                 CL_DEVICE_EXTENSIONS, extension);
}

} // namespace opencl
} // namespace sycl
