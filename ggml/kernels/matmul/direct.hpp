// Matmuls that read their weights in ggml's layout and compute in f32: routers, adapters, and
// whatever is too small or too awkward for the packed layout.
#pragma once

#include "kernels/matmul/matmul.hpp"
#include "kernels/matmul/matmul_set.hpp"

#include <span>

namespace tandem::ggml::tuned {

inline constexpr int max_direct_jobs = 4;

matmul_part part_of(const matmul_job &job, std::uint32_t first_block_pair);
std::uint32_t block_pairs_of(const matmul_job &job);
activations activations_of(const matmul_job &job);
route_table table_of(const matmul_job &job, bool is_settled);

/// Whether the weights are floats of 16 or 32 bits that can be read four at a time.
bool has_plain_floats(const matmul_job &job);

void enqueue_direct(stream &stream, std::span<const matmul_job *const> jobs);

/// A few long rows, with no more than a bias and an activation after them.
bool suits_dot(const matmul_job &job);
void enqueue_dot(stream &stream, std::span<const matmul_job *const> jobs);

} // namespace tandem::ggml::tuned
