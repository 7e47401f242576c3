// Kernels that move elements and change their type.
#pragma once

#include "kernels/launcher.hpp"
#include "kernels/tensor_view.hpp"

namespace tandem::ggml {

/// Between equal types, moves bits; otherwise converts among the float types and i32.
struct copy {
  tensor_view input, output;
  /// The input is tiled over the output. Otherwise the two have as many elements, in any shapes.
  bool repeats = false;
};

/// output[:, i, j, k] = input[:, indices[i, j, k], j, k], from any format to floats.
/// Without indices every row keeps its place. An index outside the input gives zeros.
struct gather_rows {
  tensor_view input, indices, output;
};

/// output[:, indices[i, j, k], j, k] = input[:, i, j, k], with the indices tiled over j and k.
/// Without indices every row keeps its place. A row whose index is outside the output is dropped.
struct scatter_rows {
  tensor_view input, indices, output;
};

/// The quantised types that llama.cpp offers for its cache. It aborts if one cannot be written.
using cache_formats = format_list<q4_0, q4_1, q5_0, q5_1, q8_0, iq4_nl>;

/// Whether `scatter_rows` can write the type.
inline bool can_scatter_to(element_type type) {
  return is_float(type) || visit_format(cache_formats{}, type, [](const auto &) {});
}

/// Several small copies from pinned host memory in one launch. No destinations overlap.
struct small_writes {
  static constexpr int capacity = 16;
  static constexpr int source_alignment = 16;
  struct piece {
    uint8_t *destination;
    const uint8_t *source;
    int64_t bytes;
  };
  std::array<piece, capacity> pieces{};
  int count = 0;
};

void enqueue(const launcher &on, const copy &work);
void enqueue(const launcher &on, const gather_rows &work);
void enqueue(const launcher &on, const scatter_rows &work);
void enqueue(const launcher &on, const small_writes &work);

} // namespace tandem::ggml
