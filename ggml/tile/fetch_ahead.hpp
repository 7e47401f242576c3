// Whether the portable kernels start loads well before they need them.
#pragma once

#include <sycl/ext/tandem/target.hpp>

namespace tandem::ggml::tuned {

/// Only code that is specialized has the registers for that.
inline bool fetches_ahead() {
  return sycl::ext::tandem::this_target() == sycl::ext::tandem::code_target::vulkan;
}

} // namespace tandem::ggml::tuned
