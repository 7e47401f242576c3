// Before sm_70, a pointer cannot point into a kernel's arguments. Each work-item that keeps one
// would get a copy of them all.
#pragma once

#include <sycl/ext/oneapi/group_local_memory.hpp>
#include <sycl/ext/tandem/target.hpp>
#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

/// The argument itself, or else one copy for the group.
template <class Argument>
const Argument &addressable(const Argument &argument, sycl::nd_item<1> item) {
  namespace ext = sycl::ext::tandem;
  if (ext::this_target() != ext::code_target::ptx || ext::ptx_architecture() >= 70)
    return argument;
  using word [[gnu::may_alias]] = std::uint32_t;
  struct alignas(Argument) words {
    word at[sizeof(Argument) / 4];
  };
  words &copy = *sycl::ext::oneapi::group_local_memory_for_overwrite<words>(item.get_group());
#pragma nounroll
  for (std::size_t i = item.get_local_id(0); i < std::size(copy.at); i += item.get_local_range(0))
    copy.at[i] = reinterpret_cast<const word *>(&argument)[i];
  sycl::group_barrier(item.get_group());
  return reinterpret_cast<const Argument &>(copy);
}

} // namespace tandem::ggml::tuned
