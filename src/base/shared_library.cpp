#include "base/shared_library.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace tandem {

shared_library::shared_library(const char *name) : m_handle(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {
  if (!m_handle)
    throw std::runtime_error(dlerror());
}

shared_library shared_library::whole_process() {
  return shared_library(static_cast<void *>(RTLD_DEFAULT));
}

shared_library shared_library::holding(const void *address) {
  Dl_info place{};
  void *handle =
      dladdr(address, &place) ? dlopen(place.dli_fname, RTLD_NOW | RTLD_NOLOAD) : nullptr;
  return handle ? shared_library(handle) : whole_process();
}

void *shared_library::symbol(const char *name) const { return dlsym(m_handle, name); }

} // namespace tandem
