// Runs a top-k on one row.
#pragma once

#include "kernels/row/ranks.hpp"
#include "program/evaluate.hpp"
#include "program/top_k.hpp"
#include "tile/group_tools.hpp"

namespace tandem::ggml::tuned {

class ranked_row {
public:
  /// `local` has `work.local_bytes()`, aligned to 16.
  ranked_row(const top_k &work, std::uint32_t row, sycl::nd_item<1> item, std::uint8_t *local)
      : m_work(work), m_row(row), m_item(item), m_best(reinterpret_cast<std::uint32_t *>(local)) {}

  void prefetch() const {
    const auto at = static_cast<std::uint32_t>(m_item.get_local_id(0)) * 16;
    if (m_work.bias.data != nullptr && at < m_work.input.length)
      ext::prefetch_line(m_work.bias.row(m_row) + at);
  }

  /// All of a group of `Size` calls this. Without `MaySoften`, the work does not rank a soft
  /// maximum.
  template <std::uint32_t Size, bool MaySoften> void rank(bool stores) const {
    const auto id = static_cast<std::uint32_t>(m_item.get_local_id(0));
    if (MaySoften || id < m_work.padded_length())
      write_keys<Size, MaySoften>(id);
    sycl::group_barrier(m_item.get_group());

    // Up to four neighbours count for one element.
    const std::uint32_t length = m_work.input.length;
    const std::uint32_t bits =
        std::uint32_t{length <= Size / 2} + std::uint32_t{length <= Size / 4};
#pragma nounroll
    for (std::uint32_t first = sub_group_of(m_item) * lanes; first >> bits < length;
         first += Size) {
      const std::uint32_t place = std::min((first + id % lanes) >> bits, length - 1);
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
    sycl::group_barrier(m_item.get_group());
  }

  // These follow `rank`.

  [[nodiscard]] std::uint32_t place_of(std::uint32_t rank) const { return m_best[rank]; }

  /// One sub-group calls this.
  void store_weights() const {
    const std::uint32_t lane = lane_of(m_item);
    const bool exists = lane < m_work.weights.length;
    float weights[1] = {scores()[m_best[exists ? lane : 0]]};
    if (m_work.softens_scores)
      soften(weights);
    float weight = weights[0];
    if (m_work.softens_weights) {
      weight = sycl::native::exp(weight - largest_of(weight));
      weight *= sycl::native::recip(total_of(exists ? weight : 0));
    }
    if (m_work.normalises)
      weight /= limit(total_of(exists ? weight : 0) + m_work.sum_offset, m_work.least_sum,
                      m_work.most_sum);
    if (exists)
      m_work.weights.row(m_row)[lane] = weight * m_work.scale;
  }

private:
  template <std::uint32_t Size, bool MaySoften> void write_keys(std::uint32_t id) const {
    constexpr std::uint32_t width = top_k::max_length / Size;
    const std::uint32_t length = m_work.input.length;
    float own[width], biases[width];
#pragma unroll
    for (std::uint32_t i = 0; i < width; ++i) {
      const std::uint32_t place = id + i * Size;
      own[i] = place < length ? fresh(m_work.input.row(m_row)[place]) * m_work.input_scale : 0;
      biases[i] =
          place < length && m_work.bias.data != nullptr ? fresh(m_work.bias.row(m_row)[place]) : 0;
    }
    apply(m_work.function, own);
#pragma unroll
    for (std::uint32_t i = 0; i < width; ++i)
      if (id + i * Size < length)
        scores()[id + i * Size] = own[i];
    if (MaySoften && m_work.ranks_soft_maximum()) {
      sycl::group_barrier(m_item.get_group());
      soften(own);
    }
#pragma unroll
    for (std::uint32_t i = 0; i < width; ++i)
      if (const std::uint32_t place = id + i * Size; place < m_work.padded_length())
        keys()[place] = place < length
                            ? key_of((m_work.ranks_bias_alone ? 0 : own[i]) + biases[i], true)
                            : last_key;
  }

  /// The load is atomic so that it needs no wait to pass the nearest cache.
  static float fresh(const float &value) {
    using word =
        sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    return sycl::bit_cast<float>(
        word(const_cast<std::uint32_t &>(reinterpret_cast<const std::uint32_t &>(value))).load());
  }

  [[nodiscard]] std::int32_t *keys() const {
    return reinterpret_cast<std::int32_t *>(m_best + top_k::max_count);
  }
  [[nodiscard]] float *scores() const {
    return reinterpret_cast<float *>(keys() + m_work.padded_length());
  }

  [[nodiscard]] float total_of(float term) const {
    return across_lanes<1, lanes>(m_item.get_sub_group(), term, sycl::plus<float>());
  }
  [[nodiscard]] float largest_of(float term) const {
    return across_lanes<1, lanes>(m_item.get_sub_group(), term,
                                  [](float a, float b) { return sycl::fmax(a, b); });
  }

  /// Turns some of the scores into their shares of the soft maximum.
  template <std::uint32_t Count> void soften(float (&some)[Count]) const {
    float highest = std::numeric_limits<float>::lowest(), total = 0;
#pragma nounroll
    for (std::uint32_t place = lane_of(m_item); place < m_work.input.length; place += lanes)
      highest = sycl::fmax(highest, scores()[place]);
    highest = largest_of(highest);
#pragma nounroll
    for (std::uint32_t place = lane_of(m_item); place < m_work.input.length; place += lanes)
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
