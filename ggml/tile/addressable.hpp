// Where each work-item would get a private copy of a kernel's arguments, one for the group does.
#pragma once

#include <sycl/ext/oneapi/group_local_memory.hpp>
#include <sycl/ext/tandem/target.hpp>
#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

template <class Argument> struct alignas(16) alignas(Argument) argument_copy {
  using word [[gnu::may_alias]] = std::uint32_t;
  static constexpr std::uint32_t count = sizeof(Argument) / sizeof(word);

  word at[count];

  static argument_copy &of(sycl::nd_item<1> item) {
    return *sycl::ext::oneapi::group_local_memory_for_overwrite<argument_copy>(item.get_group());
  }
  void take(const Argument &argument, std::uint32_t i) {
    at[i] = reinterpret_cast<const word *>(&argument)[i];
  }
  [[nodiscard]] const Argument &when_whole(sycl::nd_item<1> item) const {
    sycl::group_barrier(item.get_group());
    return reinterpret_cast<const Argument &>(*this);
  }
};

/// Before sm_70, a pointer cannot point into the arguments.
template <class Argument>
const Argument &addressable(const Argument &argument, sycl::nd_item<1> item) {
  namespace ext = sycl::ext::tandem;
  if (ext::this_target() != ext::code_target::ptx || ext::ptx_architecture() >= 70)
    return argument;
  auto &copy = argument_copy<Argument>::of(item);
#pragma nounroll
  for (std::size_t i = item.get_local_id(0); i < copy.count; i += item.get_local_range(0))
    copy.take(argument, i);
  return copy.when_whole(item);
}

/// Intel's GPUs get them in registers, which take no index.
template <std::uint32_t GroupSize, class Argument>
const Argument &indexable(const Argument &argument, sycl::nd_item<1> item) {
  namespace ext = sycl::ext::tandem;
  constexpr std::uint32_t piece = 16;
  if (ext::this_target() != ext::code_target::spirv)
    return argument;
  auto &copy = argument_copy<Argument>::of(item);
#pragma unroll
  for (std::uint32_t first = 0; first < copy.count; first += piece)
    if (item.get_local_id(0) == first % GroupSize)
#pragma unroll
      for (std::uint32_t i = 0; i < piece; ++i)
        if (first + i < copy.count)
          copy.take(argument, first + i);
  return copy.when_whole(item);
}

} // namespace tandem::ggml::tuned
