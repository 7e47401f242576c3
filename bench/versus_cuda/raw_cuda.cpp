#include "raw_cuda.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace {

constexpr int pointer_attribute_context = 1;
constexpr unsigned stream_non_blocking = 1;

constexpr const char *increment_ptx = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry increment(.param .u64 counter) {
  .reg .u64 %address;
  .reg .u32 %value;
  ld.param.u64 %address, [counter];
  cvta.to.global.u64 %address, %address;
  ld.global.u32 %value, [%address];
  add.u32 %value, %value, 1;
  st.global.u32 [%address], %value;
  ret;
})";

void check(int status, const char *name) {
  if (status != 0)
    throw std::runtime_error(name + (" failed with CUresult " + std::to_string(status)));
}

void *require(void *loaded) {
  if (loaded == nullptr)
    throw std::runtime_error(dlerror());
  return loaded;
}

} // namespace

template <class... Arguments> void raw_cuda::call(const char *name, Arguments... arguments) const {
  check(reinterpret_cast<int (*)(Arguments...)>(require(dlsym(m_library, name)))(arguments...),
        name);
}

raw_cuda::raw_cuda(const void *allocation)
    : m_library(require(dlopen("libcuda.so.1", RTLD_NOW))),
      m_launch(reinterpret_cast<decltype(m_launch)>(require(dlsym(m_library, "cuLaunchKernel")))),
      m_synchronize(reinterpret_cast<decltype(m_synchronize)>(
          require(dlsym(m_library, "cuStreamSynchronize")))) {
  void *context = nullptr;
  call("cuPointerGetAttribute", &context, pointer_attribute_context, allocation);
  call("cuCtxSetCurrent", context);
  call("cuStreamCreate", &m_stream, stream_non_blocking);
}

raw_cuda::kernel raw_cuda::load_file(const std::filesystem::path &file, const char *name) const {
  void *module = nullptr;
  kernel function = nullptr;
  call("cuModuleLoad", &module, file.c_str());
  call("cuModuleGetFunction", &function, module, name);
  return function;
}

raw_cuda::kernel raw_cuda::load_increment() const {
  void *module = nullptr;
  kernel function = nullptr;
  call("cuModuleLoadData", &module, increment_ptx);
  call("cuModuleGetFunction", &function, module, "increment");
  return function;
}

void raw_cuda::launch(kernel function, unsigned groups, unsigned group_size,
                      void **arguments) const {
  check(m_launch(function, groups, 1, 1, group_size, 1, 1, 0, m_stream, arguments, nullptr),
        "cuLaunchKernel");
}

void raw_cuda::wait() const { check(m_synchronize(m_stream), "cuStreamSynchronize"); }
