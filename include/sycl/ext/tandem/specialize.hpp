// Lets a driver that compiles at run time treat a kernel's arguments as constants.
#pragma once

#include <sycl/local_accessor.hpp>
#include <tandem/abi/builtins.h>

#include <cstddef>
#include <cstdint>

namespace sycl::ext::tandem {

/// A hint, which changes no result. Each value is a captured one or a part of one, and fills whole
/// words without padding. Through Vulkan the kernel is then compiled for each set of such values
/// that it is launched with, so they should be few. Words after the first 32 are passed as usual.
template <class... Values> void specialize_on(const Values &...values) {
  static_assert(((alignof(Values) % sizeof(std::uint32_t) == 0) && ...),
                "specialize_on takes whole 32-bit words");
  using word [[gnu::may_alias]] = std::uint32_t;
  const auto take = [](const word *words, std::size_t bytes) {
#pragma unroll
    for (std::size_t i = 0; i < bytes / sizeof(word); ++i)
      __tandem_specialize_on(words[i]);
  };
  if (__tandem_target() == TANDEM_TARGET_VULKAN)
    (take(reinterpret_cast<const word *>(&values), sizeof values), ...);
}

/// On where it lies, and not on its size.
template <class T, int Dimensions> void specialize_on(const local_accessor<T, Dimensions> &local) {
  specialize_on(sycl::detail::internals::local_offset(local));
}

} // namespace sycl::ext::tandem
