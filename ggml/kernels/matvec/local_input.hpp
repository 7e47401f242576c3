// Brings a few tokens' activations into local memory, in the form that an operand wants.
#pragma once

#include "kernels/matmul/launches.hpp"
#include "tile/local_tokens.hpp"

namespace tandem::ggml::tuned {

/// Of a tile of one token's input.
inline float &squares_of(const matvec_shape &shape, std::uint8_t *local, std::uint32_t token,
                         std::uint32_t tile) {
  return reinterpret_cast<float *>(local + shape.squares_at)[token * shape.squares_pitch + tile];
}

/// Once the input is converted.
inline float norm_scale(const activations &input, const matvec_shape &shape, std::uint8_t *local,
                        std::uint32_t token) {
  if (input.norm_weight == nullptr)
    return 1;
  float4 totals{};
#pragma unroll 4
  for (std::uint32_t first = 0; first < shape.tiles.value(); first += 4) {
    const float4 four = reinterpret_cast<const float4 &>(squares_of(shape, local, token, first));
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      totals.at[i] += first + i < shape.tiles.value() ? four.at[i] : 0;
  }
  const float total = (totals.at[0] + totals.at[1]) + (totals.at[2] + totals.at[3]);
  return sycl::native::rsqrt(total * sycl::native::recip(static_cast<float>(input.k)) +
                             input.norm_epsilon);
}

/// A sub-group converts a tile at a time, by calling `Operand::convert`.
template <class Operand, matvec_form Form> class local_input {
  static constexpr bool is_single = Form != matvec_form::tokens;

public:
  local_input(const activations &input, const matvec_shape &shape,
              const local_tokens<is_single> &place)
      : m_input(input), m_shape(shape), m_place(place) {}

  /// Sub-groups number `converter` of `converters` call this, and then all a barrier. It waits for
  /// the previous kernel with its addresses ready, and calls `meanwhile()` while the first loads
  /// are under way.
  template <class Work>
  void convert(const float *rows, std::uint32_t row_count, std::uint32_t converter,
               std::uint32_t converters, Work meanwhile) const {
    const std::uint32_t count = row_count * m_shape.tiles.value();
    std::uint32_t first = converter;
#pragma nounroll
    do {
      const float *sources[batch];
      std::uintptr_t address_bits = 0;
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i) {
        const bool is_weight = is_normed() && i >= normed_batch;
        const std::uint32_t index = first + (is_weight ? i - normed_batch : i) * converters;
        const std::uint32_t at = tile_of(index) * tile_k + m_place.first_element();
        const float *const row =
            is_weight ? m_input.norm_weight : rows + row_of(index) * m_input.stride;
        sources[i] = index < count && at < m_input.k ? row + at : nullptr;
        address_bits |= reinterpret_cast<std::uintptr_t>(sources[i]);
      }
      // Always true, but it keeps the assembler from moving the wait above the addresses.
      if (address_bits % 2 == 0)
        ext::wait_for_predecessor();
      eight_floats loaded[batch] = {};
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i)
        if (const auto *source = reinterpret_cast<const float4 *>(sources[i]))
          loaded[i] = {{source[0], source[1]}};
      if (first == converter)
        meanwhile();
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i, first += converters) {
        if (first >= count || (is_normed() && i == normed_batch))
          break;
        if (is_normed() && i < normed_batch)
          weigh(is_single ? 0 : row_of(first), is_single ? first : tile_of(first), loaded[i],
                loaded[i + normed_batch]);
        convert_tile(row_of(first), tile_of(first), loaded[i]);
      }
    } while (first < count);
  }

private:
  using eight_floats = vec<float4, 2>;
  static constexpr std::uint32_t batch = matvec_shape::plain_batch;
  static constexpr std::uint32_t normed_batch = matvec_shape::normed_batch;
  static_assert(batch == 2 * normed_batch);

  /// A token's, or that of a route which is summed.
  [[nodiscard]] std::uint32_t row_of(std::uint32_t index) const {
    return Form == matvec_form::single ? 0 : index / m_shape.tiles;
  }
  [[nodiscard]] std::uint32_t tile_of(std::uint32_t index) const {
    return Form == matvec_form::single ? index : index % m_shape.tiles;
  }

  [[nodiscard]] bool is_normed() const { return m_input.norm_weight != nullptr; }

  void weigh(std::uint32_t token, std::uint32_t tile, eight_floats &values,
             const eight_floats &weights) const {
    float squares[2] = {};
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      float &value = values.at[i / 4].at[i % 4];
      squares[i % 2] += value * value;
      value *= weights.at[i / 4].at[i % 4];
    }
    squares_of(m_shape, m_place.local, token, tile) =
        across_lanes<1, lanes>(m_place.sub_group, squares[0] + squares[1], sycl::plus<float>());
  }

  void convert_tile(std::uint32_t row, std::uint32_t tile, const eight_floats &loaded) const {
    float values[8];
    std::uint32_t peak = 0; // as bits, among which a NaN's are the largest
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      values[i] = loaded.at[i / 4].at[i % 4];
      peak = sycl::max(peak, sycl::bit_cast<std::uint32_t>(sycl::fabs(values[i])));
    }
    const local_tokens<is_single> place = m_place.of_route(is_single ? row : 0);
    const std::uint32_t token = is_single ? 0 : row;
    place.scales(tile)[token] =
        Operand::convert(place, token, tile, values, ext::largest_in_sub_group(peak));
  }

  const activations &m_input;
  const matvec_shape &m_shape;
  local_tokens<is_single> m_place;
};

} // namespace tandem::ggml::tuned
