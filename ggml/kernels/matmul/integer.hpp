// Matmuls of quantised weights in ggml's layout by integer dot products, for GPUs without matrix
// units. Activations are rounded to 8 bits, with a step for each 32.
#pragma once

#include "kernels/matmul/matmul.hpp"

#include <span>

namespace tandem::ggml::tuned {

bool has_integer_kernels(const tensor_view &weights);

/// The jobs share their input and their routes.
std::int64_t integer_scratch_bytes(const matmul_job &job);
void enqueue_integer(stream &stream, std::span<const matmul_job *const> jobs,
                     std::uint8_t *scratch);

} // namespace tandem::ggml::tuned
