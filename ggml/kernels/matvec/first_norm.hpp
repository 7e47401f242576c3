// Converts the input of a matvec whose prologue has a first norm.
#pragma once

#include "kernels/matvec/local_input.hpp"

namespace tandem::ggml::tuned {

/// Each sub-group takes every `sub_groups`th tile.
class normed_input {
public:
  normed_input(const activations &input, const matvec_prologue &prologue, const matvec_shape &shape,
               const local_tokens<true> &place, sycl::nd_item<1> item)
      : m_input(input), m_norm(prologue.norm), m_shape(shape), m_place(place), m_item(item),
        m_copy(item.get_group(0) == 0 ? prologue.copy : nullptr) {}

  /// All the group calls this. It waits for the previous kernel, and calls `meanwhile()` while the
  /// first loads are under way. `store(tile, values)` is a `store_tile`.
  template <class Store, class Work>
  void convert(std::uint32_t sub_group, Store store, Work meanwhile) const {
    float squares = 0;
    statistics found{};
    std::uint32_t tile = sub_group;
#pragma nounroll
    do {
      const std::uint32_t at = tile * tile_k + m_place.first_element();
      ext::wait_for_predecessor();
      eight_floats values = load(m_input.data, at, 0);
      const eight_floats weights = load(m_norm.weight, at, 1), addends = load(m_norm.addend, at, 0);
      const eight_floats second_weights = load(m_input.norm_weight, at, 1);
      if (tile == sub_group) {
        meanwhile();
        found = measure(at, sub_group);
      }
      if (at < m_input.k) {
        normalise(values, found, weights, addends);
        store_copy(at, values);
      }
      weigh(values, second_weights, squares);
      if (tile < m_shape.tiles.value())
        store(tile, values);
    } while ((tile += sub_groups) < m_shape.tiles.value());
    if (m_input.norm_weight != nullptr)
      leave_squares(m_shape, m_place, 0, sub_group, squares);
  }

private:
  static constexpr std::uint32_t sub_groups = matvec_shape::sub_groups;

  struct statistics {
    float centre, scale, factor;
  };

  [[nodiscard]] eight_floats load(const float *row, std::uint32_t at, float absent) const {
    const float4 four{{absent, absent, absent, absent}};
    if (row == nullptr || at >= m_input.k)
      return {{four, four}};
    const auto *const source = reinterpret_cast<const float4 *>(row + at);
    return {{source[0], source[1]}};
  }

  [[nodiscard]] statistics measure(std::uint32_t first, std::uint32_t sub_group) const {
    // Distances from an element, unlike those from zero, keep the variance of a large mean.
    const float origin = m_norm.is_centred ? m_input.data[0] : 0;
    const float factor = m_norm.factor != nullptr ? *m_norm.factor : 1;
    float sums[2] = {};
#pragma nounroll
    for (std::uint32_t at = first; at < m_input.k; at += sub_groups * tile_k) {
      const eight_floats some = load(m_input.data, at, 0);
#pragma unroll
      for (std::uint32_t i = 0; i < 8; ++i) {
        const float distance = some.at[i / 4].at[i % 4] - origin;
        sums[0] += distance;
        sums[1] += distance * distance;
      }
    }
    add_up(sums, sub_group);
    const float share = sycl::native::recip(static_cast<float>(m_input.k));
    const float shift = m_norm.is_centred ? sums[0] * share : 0;
    return {origin + shift, sycl::native::rsqrt(sums[1] * share - shift * shift + m_norm.epsilon),
            factor};
  }

  /// Over the group. Each half of the lanes adds up one of the sums.
  void add_up(float (&sums)[2], std::uint32_t own_sub_group) const {
    constexpr std::uint32_t half = lanes / 2;
    static_assert(half == sub_groups);
    const sycl::sub_group sub_group = m_place.sub_group;
    const std::uint32_t lane = m_place.lane;
    const auto total_of = [&](float term) {
      return across_lanes<1, half>(sub_group, term, sycl::plus<float>());
    };
    auto *const exchange = reinterpret_cast<float *>(m_place.local + m_shape.moments_at);
    const float own =
        total_of((lane < half ? sums[0] : sums[1]) +
                 sycl::permute_group_by_xor(sub_group, lane < half ? sums[1] : sums[0], half));
    if (lane % half == own_sub_group)
      exchange[lane] = own;
    sycl::group_barrier(m_item.get_group());
    const float total = total_of(exchange[lane]);
    sums[0] = sycl::select_from_group(sub_group, total, 0);
    sums[1] = sycl::select_from_group(sub_group, total, half);
  }

  static void normalise(eight_floats &values, const statistics &by, const eight_floats &weights,
                        const eight_floats &addends) {
#pragma unroll
    for (std::uint32_t i = 0; i < 8; ++i) {
      float &value = values.at[i / 4].at[i % 4];
      value = (value - by.centre) * by.scale * weights.at[i / 4].at[i % 4];
      value = (value + addends.at[i / 4].at[i % 4]) * by.factor;
    }
  }

  void store_copy(std::uint32_t at, const eight_floats &values) const {
    if (m_copy == nullptr)
      return;
    auto *const place = reinterpret_cast<float4 *>(m_copy + at);
    place[0] = values.at[0];
    place[1] = values.at[1];
  }

  const activations &m_input;
  const first_norm &m_norm;
  const matvec_shape &m_shape;
  local_tokens<true> m_place;
  sycl::nd_item<1> m_item;
  float *m_copy;
};

} // namespace tandem::ggml::tuned
