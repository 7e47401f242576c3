// Large matmuls and convolutions of floats in f32, for NVIDIA's cards without tensor cores.
#pragma once

#include "kernels/generic/matmul.hpp"
#include "kernels/generic/windows.hpp"

namespace tandem::ggml::tuned {

/// False if the work is small or awkward, or the device has no code for it.
bool try_float_matmul(const launcher &on, const generic_matmul &work);
bool try_float_matmul(const launcher &on, const convolution &work);

} // namespace tandem::ggml::tuned
