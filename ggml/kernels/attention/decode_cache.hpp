// Brings sixteen keys and their values into a sub-group's local memory, as f16.
#pragma once

#include "kernels/attention/decode_softmax.hpp"

namespace tandem::ggml::tuned {

/// Without `AnyCache` it holds f16. With it, heads fit one stretch, and the rows are all there and
/// in order.
template <std::uint32_t Stretch, bool AnyCache> class decode_cache {
public:
  static constexpr std::uint32_t slice = decode_shape::slice(Stretch);

  decode_cache(const attention_operands &work, const attention_rows &rows,
               sycl::sub_group sub_group, std::uint32_t first_value, std::uint8_t *local)
      : m_work(work), m_rows(rows), m_sub_group(sub_group), m_lane(sub_group.get_local_linear_id()),
        m_local(local), m_all_keys(rows.keys()),
        m_all_values(rows.values() + first_value / 32 * bytes_of_32<AnyCache>(work.values.type)),
        m_key_size(work.head_size), m_value_size(std::min(work.value_size - first_value, +slice)) {}

  /// A head's last step meets zeros of the queries, and so must be finite.
  void clear_tail() const {
    sycl::group_barrier(m_sub_group);
    const std::uint32_t tail = m_key_size % Stretch;
#pragma nounroll
    for (std::uint32_t at = tail + first_element(); at < divide_up(tail, narrow_step) * narrow_step;
         at += round)
      *reinterpret_cast<f16x8 *>(m_local + own_key() * row_pitch(Stretch) + 2 * at) = {};
  }

  /// Finds the keys from this one on.
  void locate(std::uint32_t first_key) {
    if constexpr (AnyCache) {
      m_places[0] = first_key;
    } else {
#pragma unroll
      for (std::uint32_t i = 0; i < copy_rounds; ++i) {
        m_places[i] = std::max(m_rows.cache_row(first_key + copied_key(i)), 0);
        ext::compute_now(m_places[i]);
      }
    }
  }

  void start() const {
    sycl::group_barrier(m_sub_group);
    start_keys(0);
    if constexpr (AnyCache) {
      if (m_work.values.type != element_type::f16)
        value_stage().template start<slice>(value_bytes(), m_lane);
    } else {
      start_rows<slice>(m_all_values, m_work.values.position_stride, m_value_size,
                        m_local + key_bytes);
    }
    ext::commit_copies();
  }

  /// Returns the rows of `Stretch` elements from `first` on. They come in order.
  [[nodiscard]] std::uint8_t *keys(std::uint32_t first) const {
    if (first != 0) {
      sycl::group_barrier(m_sub_group);
      start_keys(first);
      ext::commit_copies();
    }
    ext::wait_for_copies<0>();
    sycl::group_barrier(m_sub_group);
    if constexpr (AnyCache)
      unpack<Stretch>(key_stage(), m_work.keys.type, m_key_size);
    return m_local;
  }

  /// After the keys. Past the end of the values it has anything.
  [[nodiscard]] std::uint8_t *values() const {
    if constexpr (!AnyCache)
      return m_local + key_bytes;
    sycl::group_barrier(m_sub_group);
    unpack<slice>(value_stage(), m_work.values.type, m_value_size);
    return m_local;
  }

  /// Two lanes take a key and its value. Before the wait, listed rows are a guess.
  void prefetch(std::uint32_t first_key) const {
    constexpr std::uint32_t line_bytes = 128;
    const std::int32_t key = m_rows.cache_row(first_key + own_key());
    if (key < 0)
      return;
    const bool of_keys = first_element() == 0;
    const std::uint8_t *const first = of_keys ? m_all_keys + key * m_work.keys.position_stride
                                              : m_all_values + key * m_work.values.position_stride;
    const std::uint32_t bytes = of_keys ? head_bytes() : value_bytes();
#pragma nounroll
    for (std::uint32_t at = 0; at < bytes; at += line_bytes)
      ext::prefetch_line(first + at);
  }

private:
  static constexpr std::uint32_t key_bytes = decode_shape::keys * row_pitch(Stretch);
  static constexpr std::uint32_t row_lanes = lanes / decode_shape::keys;
  static constexpr std::uint32_t round = 8 * row_lanes;
  /// So many copy a cache line together, which is then one request.
  static constexpr std::uint32_t line_lanes = 8;
  static constexpr std::uint32_t copy_rounds = decode_shape::keys * line_lanes / lanes;

  [[nodiscard]] std::uint32_t own_key() const { return m_lane / row_lanes; }
  [[nodiscard]] std::uint32_t first_element() const { return m_lane % row_lanes * 8; }
  [[nodiscard]] std::uint32_t head_bytes() const {
    return m_key_size * bytes_of_32<AnyCache>(m_work.keys.type) / 32;
  }
  [[nodiscard]] std::uint32_t value_bytes() const {
    return m_value_size * bytes_of_32<AnyCache>(m_work.values.type) / 32;
  }

  [[nodiscard]] std::uint32_t copied_key(std::uint32_t turn) const {
    return turn * (lanes / line_lanes) + m_lane / line_lanes;
  }

  template <std::uint32_t Size>
  void start_rows(const std::uint8_t *head, std::int64_t stride, std::uint32_t size,
                  std::uint8_t *rows) const {
    const std::uint32_t first = m_lane % line_lanes * 8;
#pragma unroll
    for (std::uint32_t i = 0; i < copy_rounds; ++i) {
      const std::uint8_t *const from = head + 2 * first + m_places[i] * stride;
      std::uint8_t *const to = rows + copied_key(i) * row_pitch(Size) + 2 * first;
#pragma unroll
      for (std::size_t at = 0; at < Size; at += 8 * line_lanes)
        if (first + at < size)
          ext::start_copy(to + 2 * at, from + 2 * at);
    }
  }

  void start_keys(std::uint32_t first) const {
    if constexpr (!AnyCache)
      start_rows<Stretch>(m_all_keys + 2 * first, m_work.keys.position_stride, m_key_size - first,
                          m_local);
    else if (m_work.keys.type != element_type::f16)
      key_stage().template start<Stretch>(head_bytes(), m_lane);
  }

  [[nodiscard]] cache_stage key_stage() const {
    return {m_all_keys + m_places[0] * m_work.keys.position_stride, m_work.keys.position_stride,
            m_local + key_bytes};
  }
  [[nodiscard]] cache_stage value_stage() const {
    return {m_all_values + m_places[0] * m_work.values.position_stride,
            m_work.values.position_stride, m_local + key_bytes + cache_stage::bytes(Stretch)};
  }

  /// A row of f16 is read where it is. Past the end of a row, its last eight elements stand in.
  template <std::uint32_t Size>
  void unpack(const cache_stage &from, element_type type, std::uint32_t size) const {
    const std::uint8_t *const row = type == element_type::f16
                                        ? from.first_row + own_key() * from.stride
                                        : from.copy_of<Size>(own_key());
    with_reader<true>(type, [&](auto read) {
#pragma unroll 4
      for (std::uint32_t first = 0; first < Size; first += round) {
        const std::uint32_t at = first + first_element();
        *reinterpret_cast<f16x8 *>(m_local + own_key() * row_pitch(Size) + 2 * at) =
            read(row, std::min(at, size - 8));
      }
    });
    sycl::group_barrier(m_sub_group);
  }

  const attention_operands &m_work;
  const attention_rows &m_rows;
  sycl::sub_group m_sub_group;
  std::uint32_t m_lane;
  std::uint8_t *m_local;
  const std::uint8_t *m_all_keys;
  const std::uint8_t *m_all_values;
  std::uint32_t m_key_size;
  std::uint32_t m_value_size; ///< of this slice
  /// The rows of the cache that this lane copies. With `AnyCache`, the first of the sixteen.
  std::uint32_t m_places[AnyCache ? 1 : copy_rounds] = {};
};

} // namespace tandem::ggml::tuned
