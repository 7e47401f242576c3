// Matmuls of weights in ggml's layout, for any GPU. Many tokens go to its matrix units as f16.
// Other activations are rounded to 8 bits, with a step for each 32, for integer dot products.
#pragma once

#include "kernels/matmul/matmul.hpp"

#include <span>

namespace tandem::ggml::tuned {

bool has_span_kernels(const matmul_job &job, const device_facts &device);
/// For a job with a prologue, or one that sums its routes.
bool suits_integer_matvec(const matmul_job &job, const device_facts &device);

/// The jobs share their input and their routes.
std::int64_t span_scratch_bytes(const matmul_job &job, const device_facts &device);
void enqueue_spans(stream &stream, std::span<const matmul_job *const> jobs, std::uint8_t *scratch);

} // namespace tandem::ggml::tuned
