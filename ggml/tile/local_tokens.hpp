// A few tokens in local memory, in the form in which they meet packed weights.
#pragma once

#include "tile/range_scale.hpp"
#include "tile/tile_reader.hpp"
#include "tile/token_layout.hpp"

namespace tandem::ggml::tuned {

/// A lane's view of them.
template <bool Single> struct local_tokens {
  const token_layout &layout;
  sycl::sub_group sub_group;
  std::uint32_t lane;
  std::uint8_t *local;

  [[nodiscard]] std::uint32_t count() const { return Single ? 1 : layout.tokens; }

  [[nodiscard]] local_tokens of_route(std::uint32_t route) const {
    return {layout, sub_group, lane, local + route * layout.route_bytes};
  }

  /// A lane converts the eight elements of a tile from this one on.
  [[nodiscard]] std::uint32_t first_element() const {
    return lane % tile_slices * slice_k + lane / tile_slices * 8;
  }
  /// A tile takes 16 bytes for each lane.
  template <class Vector>
  [[nodiscard]] Vector *tile(std::uint32_t token, std::uint32_t index) const {
    return reinterpret_cast<Vector *>(local + layout.values_at + token * layout.token_bytes) +
           index * lanes;
  }
  /// For each token, the factor that restores a tile's size.
  [[nodiscard]] float *scales(std::uint32_t index) const {
    return reinterpret_cast<float *>(local + layout.scales_at) + index * token_layout::max_tokens;
  }
};

} // namespace tandem::ggml::tuned
