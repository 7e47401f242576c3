// The orthonormal Walsh-Hadamard transform, which llama.cpp applies around a quantised cache.
#pragma once

#include "kernels/tensor_view.hpp"
#include "kernels/tuned/stream.hpp"

namespace tandem::ggml::tuned {

/// Contiguous vectors, each of which is transformed on its own.
struct transformed_vectors {
  const float *input = nullptr;
  std::int64_t size = 0;
  std::int64_t count = 0;
  /// Contiguous floats, or with `destination_rows` a cache whose rows hold whole vectors.
  tensor_view destination;
  /// If given, each row of the results goes to the one that this names, as in SET_ROWS.
  const std::int64_t *destination_rows = nullptr;
};

/// No destination overlaps anything that is read.
struct hadamard {
  static constexpr int max_parts = 3;

  transformed_vectors parts[max_parts]; ///< the later ones may have no vectors
};

bool serves(const hadamard &work);
void enqueue(stream &stream, const hadamard &work, void *scratch);

} // namespace tandem::ggml::tuned
