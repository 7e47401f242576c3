// What a matvec can do before it starts, so that no kernel runs between it and the last matmul.
// Every group does it for itself. For many tokens, the kernel that converts them can do the norm.
#pragma once

#include "program/top_k.hpp"

namespace tandem::ggml {

/// The input of a token is (norm(row) * weight + addend) * factor, where any of these three may
/// be null. That is a layer norm, or the end of a block that norms its result. The matmul's own RMS
/// norm may follow.
struct first_norm {
  const float *weight = nullptr; ///< Aligned to 16 bytes, like the addend.
  const float *addend = nullptr;
  const float *factor = nullptr; ///< A scalar.
  int32_t addend_stride = 0;     ///< Between tokens.
  float epsilon = 0;
  bool exists = false;
  bool is_centred = false;

  friend bool operator==(const first_norm &, const first_norm &) = default;
};

struct matvec_prologue {
  first_norm norm;
  float *copy = nullptr; ///< If given, the result of `norm` is stored here too, in packed rows.
  /// If it exists, a token's routes go to the best of its row. It stores nothing if an earlier step
  /// has.
  top_k choice;

  [[nodiscard]] bool exists() const { return norm.exists || choice.exists(); }
  [[nodiscard]] bool stores_choice() const { return choice.ranking.data != nullptr; }
};

} // namespace tandem::ggml
