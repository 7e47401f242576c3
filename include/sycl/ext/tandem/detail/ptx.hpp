// Inline PTX. The host's compiler never parses the text; ours picks each "r" operand's register
// class from its type. Use it only in a branch that folds away for other targets.
#pragma once

#include <tandem/abi/builtins.h>

#include <cstdint>

#define TANDEM_PTX(...) asm volatile("/*ptx*/" __VA_ARGS__)
#define TANDEM_PURE_PTX(...) asm("/*ptx*/" __VA_ARGS__)
#define TANDEM_PTX_FROM(architecture) (__tandem_architecture() >= (architecture))

namespace sycl::ext::tandem::detail {

inline std::uint32_t local_address(const void *pointer) {
  using local_pointer = __attribute__((address_space(3))) const void *;
  // Only a C cast can change an address space.
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>((local_pointer)pointer));
}

} // namespace sycl::ext::tandem::detail
