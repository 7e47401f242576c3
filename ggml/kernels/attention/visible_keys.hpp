// Finds, once for all layers, which stretch of keys each row of a mask leaves visible.
#pragma once

#include "format/tensor_view.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

/// All keys outside it are hidden. It is empty if `first` is not below `end`.
struct alignas(8) key_range {
  std::uint32_t first, end;
};

struct visible_keys {
  tensor_view mask;            ///< As `attention::f16_mask`, with one head.
  key_range *ranges = nullptr; ///< [query, sequence], as many as the mask has
};

void enqueue(stream &stream, const visible_keys &work, void *scratch);

} // namespace tandem::ggml::tuned
