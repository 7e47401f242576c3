// A few tokens' activations as halves in local memory, and their products with a tile of weights.
//
// Several tokens are the columns of the tensor cores' right operand, and meet unpacked weights. A
// single token uses the columns to keep the halves of its slices apart instead. It then meets bare
// codes, and each group's scale and offset apply to a sum, which takes half the instructions.
#pragma once

#include "kernels/tuned/band_reader.hpp"
#include "kernels/tuned/group_tools.hpp"
#include "kernels/tuned/launches.hpp"

#include <algorithm>

namespace tandem::ggml::tuned {

template <class Format, bool Single> class local_input {
public:
  local_input(const activations &input, const mat_vec_shape &shape, sycl::nd_item<1> item,
              std::uint8_t *local)
      : m_input(input), m_shape(shape), m_sub_group(item.get_sub_group()), m_lane(lane_of(item)),
        m_local(local) {}

  [[nodiscard]] std::uint32_t tokens() const { return Single ? 1 : m_shape.tokens; }

  /// All sub-groups call this, and then a barrier.
  void convert(const float *rows, std::uint32_t sub_group) const {
    if (m_input.norm_weight != nullptr)
      convert_tiles<true, 2>(rows, sub_group);
    else
      convert_tiles<false, 4>(rows, sub_group);
  }

  [[nodiscard]] float norm_scale(std::uint32_t token) const {
    if (m_input.norm_weight == nullptr)
      return 1;
    float squares = 0;
#pragma unroll 4
    for (std::uint32_t tile = 0; tile < m_input.tiles(); ++tile)
      squares += table(m_shape.squares_at, tile)[token];
    return sycl::native::rsqrt(squares * sycl::native::recip(static_cast<float>(m_input.depth)) +
                               m_input.norm_epsilon);
  }

  void multiply_add(ext::sum_tile &total, unit_reader<Format, memory::local> &weights,
                    const tile_pair &source, std::uint32_t tile) const {
    if constexpr (Single)
      multiply_codes(total, weights, source, tile);
    else
      multiply_weights(total, weights, source, tile);
  }

  /// Writes [token][unit_rows].
  void store(const ext::sum_tile &total, float *sums) const {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; i += Single ? 2 : 1) {
      const float sum = Single
                            ? across_lanes<1, 4>(m_sub_group, total.element[i], sycl::plus<float>())
                            : total.element[i];
      if (const std::uint32_t token = m_lane % 4 * 2 + i % 2; token < tokens())
        sums[token * unit_rows + i / 2 * band_rows + m_lane / 4] = sum;
    }
  }

private:
  using pairs = packet<ext::half_pair, 4>;
  using eight_floats = packet<quad, 2>;
  using band = band_reader<Format, memory::local>;
  static constexpr bool meets_codes = Single && Format::quantised;
  static constexpr std::uint32_t group_steps =
      Format::quantised ? Format::group_weights / (2 * step_pairs) : 2;

  [[nodiscard]] float *table(std::uint32_t at, std::uint32_t tile) const {
    return reinterpret_cast<float *>(m_local + at) + tile * mat_vec_shape::max_tokens;
  }

  /// A tile is 32 packets: the first of each slice, then the second, and so on.
  [[nodiscard]] pairs *halves(std::uint32_t token, std::uint32_t tile) const {
    return reinterpret_cast<pairs *>(m_local + m_shape.input_at + token * m_shape.token_bytes) +
           tile * lanes;
  }

  /// The sum of a slice's activations in each group, at the group's first step.
  [[nodiscard]] quad &group_sums(std::uint32_t tile) const {
    return reinterpret_cast<quad *>(m_local +
                                    m_shape.group_sums_at)[tile * tile_slices + m_lane % 4];
  }

  /// A sub-group takes `Batch` tiles at a time, so that their loads overlap.
  template <bool Normed, std::uint32_t Batch>
  void convert_tiles(const float *rows, std::uint32_t sub_group) const {
    const std::uint32_t in_tile = m_lane % 4 * slice_depth + m_lane / 4 * 8;
#pragma nounroll
    for (std::uint32_t first = sub_group; first < tokens() * m_input.tiles();
         first += Batch * m_shape.sub_groups) {
      eight_floats values[Batch] = {};
      eight_floats weights[Batch] = {};
      const auto for_batch = [&](auto visit) {
#pragma unroll
        for (std::uint32_t i = 0; i < Batch; ++i) {
          const std::uint32_t index = first + i * m_shape.sub_groups;
          const std::uint32_t token = Single ? 0 : index / m_input.tiles();
          if (index < tokens() * m_input.tiles())
            visit(i, token, index - token * m_input.tiles());
        }
      };
      for_batch([&](std::uint32_t i, std::uint32_t token, std::uint32_t tile) {
        if (const std::uint32_t at = tile * tile_depth + in_tile; at < m_input.depth) {
          values[i] = load_eight(rows + token * m_input.stride + at);
          if (Normed)
            weights[i] = load_eight(m_input.norm_weight + at);
        }
      });
      for_batch([&](std::uint32_t i, std::uint32_t token, std::uint32_t tile) {
        convert_tile<Normed>(token, tile, values[i], weights[i]);
      });
    }
  }

  static eight_floats load_eight(const float *first) {
    const auto *quads = reinterpret_cast<const quad *>(first);
    return {{quads[0], quads[1]}};
  }

  template <bool Normed>
  void convert_tile(std::uint32_t token, std::uint32_t tile, const eight_floats &values,
                    const eight_floats &weights) const {
    float weighted[8];
    float peak = 0;
    float squares = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float value = values.at[i / 4].at[i % 4];
      squares += value * value;
      weighted[i] = Normed ? value * weights.at[i / 4].at[i % 4] : value;
      peak = sycl::fmax(peak, sycl::fabs(weighted[i]));
    }
    const range_scale scale(
        sycl::bit_cast<float>(ext::largest_in_sub_group(sycl::bit_cast<std::uint32_t>(peak))));
    if (Normed)
      squares = across_lanes<1, lanes>(m_sub_group, squares, sycl::plus<float>());

    pairs converted;
    float sum = 0;
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const float lift = meets_codes ? band::code_lift(i) : 1;
      const float factor = scale.into_halves * (1 / lift);
      converted.at[i] = ext::pack_halves(weighted[2 * i] * factor, weighted[2 * i + 1] * factor);
      sum += (converted.at[i][0] + converted.at[i][1]) * lift;
    }
    halves(token, tile)[m_lane] = converted;
    if constexpr (meets_codes) {
      sum = across_lanes<4, 8 * group_steps>(m_sub_group, sum, sycl::plus<float>());
      if (m_lane / 4 % 2 == 0)
        group_sums(tile).at[m_lane / 8] = sum;
    }
    if (m_lane == 0) {
      table(m_shape.scales_at, tile)[token] = scale.back;
      if (Normed)
        table(m_shape.squares_at, tile)[token] = squares;
    }
  }

  static void multiply_step(ext::sum_tile &sum, const ext::left_tile (&left)[4], const pairs &first,
                            const pairs &second) {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const pairs &right = i < 2 ? first : second;
      ext::multiply_add(sum, left[i], {{right.at[i % 2 * 2], right.at[i % 2 * 2 + 1]}});
    }
  }

  void multiply_weights(ext::sum_tile &total, unit_reader<Format, memory::local> &weights,
                        const tile_pair &source, std::uint32_t tile) const {
    const pairs *const own = halves(std::min(m_lane / 4, tokens() - 1), tile) + m_lane % 4;
    ext::sum_tile sum{};
#pragma unroll
    for (std::uint32_t step = 0; step < tile_steps; ++step) {
      ext::left_tile left[4];
      weights.load_step(step, source);
      weights.unpack(step, left);
      multiply_step(sum, left, own[8 * step], own[8 * step + 4]);
    }
    const auto scales =
        reinterpret_cast<const packet<float, 2> *>(table(m_shape.scales_at, tile))[m_lane % 4];
#pragma unroll
    for (int i = 0; i < 4; ++i)
      total.element[i] += sum.element[i] * scales.at[i % 2];
  }

  /// Column `2 * slice + half` holds that half of that slice, and zeros. So a lane's columns are
  /// those of the slice whose weights it has read.
  void multiply_codes(ext::sum_tile &total, unit_reader<Format, memory::local> &weights,
                      const tile_pair &source, std::uint32_t tile) const {
    const bool holds_input = m_lane / 8 == m_lane % 4;
    const pairs *const own = halves(0, tile) + m_lane / 4 % 2 * 16 + m_lane % 4;
    pairs right[4] = {};
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      if (holds_input)
        right[i] = own[4 * i];
    const quad sums = meets_codes ? group_sums(tile) : quad{};

    float upper = 0;
    float lower = 0;
#pragma unroll
    for (std::uint32_t first = 0; first < tile_steps; first += group_steps) {
      ext::sum_tile sum{};
#pragma unroll
      for (std::uint32_t step = first; step < first + group_steps; ++step) {
        ext::left_tile left[4];
        weights.load_step(step, source);
        weights.unpack_codes(step, left);
        multiply_step(sum, left, right[step % 2 * 2], right[step % 2 * 2 + 1]);
      }
      upper += weights.upper().weigh(first, m_lane, sum.element[first / 2], sums.at[first]);
      lower += weights.lower().weigh(first, m_lane, sum.element[2 + first / 2], sums.at[first]);
    }
    const float scale = *table(m_shape.scales_at, tile);
    total.element[0] += upper * scale;
    total.element[2] += lower * scale;
  }

  const activations &m_input;
  const mat_vec_shape &m_shape;
  sycl::sub_group m_sub_group;
  std::uint32_t m_lane;
  std::uint8_t *m_local;
};

} // namespace tandem::ggml::tuned
