#pragma once

#include <cstdint>

namespace tandem::ggml {

/// The numbers are ggml's, which GGUF files fix for good.
enum class element_type : std::uint8_t {
  f32 = 0,
  f16 = 1,
  q4_0 = 2,
  q4_1 = 3,
  q5_0 = 6,
  q5_1 = 7,
  q8_0 = 8,
  q4_k = 12,
  q5_k = 13,
  q6_k = 14,
  iq4_nl = 20,
  iq4_xs = 23,
  i8 = 24,
  i16 = 25,
  i32 = 26,
  i64 = 27,
  bf16 = 30,
  mxfp4 = 39,
};

} // namespace tandem::ggml
