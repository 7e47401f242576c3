// Runs a top-k on one row.
#pragma once

#include "kernels/row/ranks.hpp"
#include "program/evaluate.hpp"
#include "program/top_k.hpp"
#include "tile/group_tools.hpp"

namespace tandem::ggml::tuned {

/// Sub-groups have at least `Lanes`.
template <std::uint32_t Lanes> class ranked_row {
public:
  /// `local` has `work.local_bytes()`, aligned to 16.
  ranked_row(const top_k &work, std::uint32_t row, sycl::nd_item<1> item, std::uint8_t *local)
      : m_work(work), m_row(row), m_item(item), m_best(reinterpret_cast<std::uint32_t *>(local)) {}

  void prefetch() const {
    const auto at = static_cast<std::uint32_t>(m_item.get_local_id(0)) * 16;
    if (m_work.bias.data != nullptr && at < m_work.input.length)
      ext::prefetch_line(m_work.bias.row(m_row) + at);
  }

  /// All of a group of `size` calls this, and each takes at most `Share` elements. Without
  /// `MaySoften`, the work does not rank a soft maximum.
  template <std::uint32_t Share, bool MaySoften> void rank(std::uint32_t size, bool stores) const {
    const auto id = static_cast<std::uint32_t>(m_item.get_local_id(0));
    if (MaySoften || id < m_work.padded_length())
      write_keys<Share, MaySoften>(id, size);
    m_item.barrier(sycl::access::fence_space::local_space);

    // Up to four neighbours count for one element.
    const std::uint32_t length = m_work.input.length;
    const std::uint32_t bits =
        std::uint32_t{length <= size / 2} + std::uint32_t{length <= size / 4};
    const auto width = static_cast<std::uint32_t>(m_item.get_sub_group().get_max_local_range()[0]);
#pragma nounroll
    for (std::uint32_t first = sub_group_of(m_item) * width; first >> bits < length;
         first += size) {
      const std::uint32_t place = std::min((first + id % width) >> bits, length - 1);
      std::uint32_t rank =
          rank_of(keys(), divide_up(length, 4U), place, id & ((1U << bits) - 1), 1U << bits);
#pragma unroll
      for (std::uint32_t bit = 0; bit < 2; ++bit) {
        const std::uint32_t other =
            sycl::permute_group_by_xor(m_item.get_sub_group(), rank, 1U << bit);
        rank += bit < bits ? other : 0;
      }
      if (rank < top_k::max_count)
        m_best[rank] = place;
      if (stores && rank < m_work.ranking.length)
        m_work.ranking.row(m_row)[rank] = static_cast<std::int32_t>(place);
    }
    m_item.barrier(sycl::access::fence_space::local_space);
  }

  // These follow `rank`.

  [[nodiscard]] std::uint32_t place_of(std::uint32_t rank) const { return m_best[rank]; }

  /// One sub-group calls this.
  void store_weights() const {
    constexpr std::uint32_t share = top_k::max_count / Lanes;
    const auto exists = [&](std::uint32_t i) { return i * Lanes + lane() < m_work.weights.length; };
    float weights[share];
    const auto total = [&] {
      float sum = -0.0F;
#pragma unroll
      for (std::uint32_t i = 0; i < share; ++i)
        sum += exists(i) ? weights[i] : 0;
      return total_of(sum);
    };
#pragma unroll
    for (std::uint32_t i = 0; i < share; ++i)
      weights[i] = scores()[m_best[exists(i) ? i * Lanes + lane() : 0]];
    if (m_work.softens_scores)
      soften(weights);
    if (m_work.softens_weights) {
      float highest = weights[0];
#pragma unroll
      for (std::uint32_t i = 1; i < share; ++i)
        highest = sycl::fmax(highest, weights[i]);
      highest = largest_of(highest);
      for (float &each : weights)
        each = sycl::native::exp(each - highest);
      const float factor = sycl::native::recip(total());
      for (float &each : weights)
        each *= factor;
    }
    if (m_work.normalises) {
      const float sum = limit(total() + m_work.sum_offset, m_work.least_sum, m_work.most_sum);
      for (float &each : weights)
        each /= sum;
    }
#pragma unroll
    for (std::uint32_t i = 0; i < share; ++i)
      if (exists(i) && lane_of(m_item) == lane())
        m_work.weights.row(m_row)[i * Lanes + lane()] = weights[i] * m_work.scale;
  }

private:
  /// Those of a wider sub-group repeat the first.
  [[nodiscard]] std::uint32_t lane() const { return lane_of(m_item) % Lanes; }

  template <std::uint32_t Share, bool MaySoften>
  void write_keys(std::uint32_t id, std::uint32_t size) const {
    const std::uint32_t length = m_work.input.length;
    float own[Share], biases[Share];
#pragma unroll
    for (std::uint32_t i = 0; i < Share; ++i) {
      const std::uint32_t place = id + i * size;
      own[i] = place < length ? fresh(m_work.input.row(m_row)[place]) * m_work.input_scale : 0;
      biases[i] =
          place < length && m_work.bias.data != nullptr ? fresh(m_work.bias.row(m_row)[place]) : 0;
    }
    apply(m_work.function, own);
#pragma unroll
    for (std::uint32_t i = 0; i < Share; ++i)
      if (id + i * size < length)
        scores()[id + i * size] = own[i];
    if (MaySoften && m_work.ranks_soft_maximum()) {
      m_item.barrier(sycl::access::fence_space::local_space);
      soften(own);
    }
#pragma unroll
    for (std::uint32_t i = 0; i < Share; ++i)
      if (const std::uint32_t place = id + i * size; place < m_work.padded_length())
        keys()[place] = place < length
                            ? key_of((m_work.ranks_bias_alone ? 0 : own[i]) + biases[i], true)
                            : last_key;
  }

  [[nodiscard]] std::int32_t *keys() const {
    return reinterpret_cast<std::int32_t *>(m_best + top_k::max_count);
  }
  [[nodiscard]] float *scores() const {
    return reinterpret_cast<float *>(keys() + m_work.padded_length());
  }

  [[nodiscard]] float total_of(float term) const {
    return across_lanes<1, Lanes>(m_item.get_sub_group(), term, sycl::plus<float>());
  }
  [[nodiscard]] float largest_of(float term) const {
    return across_lanes<1, Lanes>(m_item.get_sub_group(), term,
                                  [](float a, float b) { return sycl::fmax(a, b); });
  }

  /// Turns some of the scores into their shares of the soft maximum.
  template <std::uint32_t Count> void soften(float (&some)[Count]) const {
    float highest = std::numeric_limits<float>::lowest(), total = 0;
#pragma nounroll
    for (std::uint32_t place = lane(); place < m_work.input.length; place += Lanes)
      highest = sycl::fmax(highest, scores()[place]);
    highest = largest_of(highest);
#pragma nounroll
    for (std::uint32_t place = lane(); place < m_work.input.length; place += Lanes)
      total += sycl::native::exp(scores()[place] - highest);
    total = total_of(total);
    for (float &score : some)
      score = sycl::native::exp(score - highest) * (total == 0 ? 0 : sycl::native::recip(total));
  }

  const top_k &m_work;
  std::uint32_t m_row;
  sycl::nd_item<1> m_item;
  std::uint32_t *m_best;
};

} // namespace tandem::ggml::tuned
