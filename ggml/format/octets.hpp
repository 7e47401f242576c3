// Formats whose weights are not plain fields of bits. Each decodes itself with
// `weight(block, octet, place)`, which gives the weight 8 * octet + place. The split lets the
// compiler share an octet's work among its weights.
#pragma once

#include "format/block.hpp"

#include <concepts>

namespace tandem::ggml {

struct octet_format {
  static constexpr bool quantised = true;
};

template <class Format>
concept decodes_itself = std::derived_from<Format, octet_format>;

/// Sixteen bits at an even address.
inline std::uint32_t short_at(const std::uint8_t *address) {
  return *reinterpret_cast<const std::uint16_t *>(address);
}

inline float half_at(const std::uint8_t *address) { return half_of(short_at(address)); }

} // namespace tandem::ggml
