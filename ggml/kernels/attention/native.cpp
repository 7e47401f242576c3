// A group takes 64 rows and up to 128 elements of their results along a slice of the cache, 64
// positions at a time. Four work-items share a row's softmax. The results lie transposed, so that a
// row's decay is a factor of a column, whichever lanes hold it.
#include "kernels/attention/native.hpp"

#include "kernels/attention/tiled_softmax.hpp"
#include "tile/fetch_ahead.hpp"
#include "tile/group_product.hpp"
#include "tile/group_tools.hpp"
#include "tile/range_scale.hpp"
#include "tile/stream.hpp"

#include <sycl/ext/tandem/read_only.hpp>
#include <sycl/ext/tandem/specialize.hpp>

namespace tandem::ggml {
namespace {

using namespace tuned;

constexpr uint32_t group_rows = 64, group_values = 128, chunk_length = product_depth;
constexpr uint32_t team = product_group_size / group_rows, run = chunk_length / team;
// Shares are at most 1, and so use more of the range of f16.
constexpr float share_factor = 0x1p15F;

template <uint32_t Lanes> struct group_memory {
  union {
    struct {
      operand_row queries[group_rows], keys[chunk_length];
    } factors;
    group_product<Lanes, group_rows, chunk_length>::sum_row scores[group_rows];
    operand_row values[group_values];
    group_product<Lanes, group_values, group_rows>::sum_row results[group_values / 2];
  };
  operand_row shares[group_rows];
  float decays[group_rows];
  uint32_t spoilt[chunk_length / 32]; ///< A bit for each position whose value is not finite.
};

template <uint32_t Lanes> class native_walk {
public:
  native_walk(const tiled_attention &work, const tiled_shape &shape, bool has_mask_runs,
              const sycl::nd_item<3> &item, group_memory<Lanes> &local)
      : m_work(work), m_op(work.op), m_shape(shape), m_has_mask_runs(has_mask_runs), m_item(item),
        m_task(task_of(item, m_op.queries.extent[2] / shape.sharers)),
        m_first_value(static_cast<uint32_t>(m_task[0] / shape.slices) * group_values),
        m_id(static_cast<uint32_t>(item.get_local_id(2))), m_local(local),
        m_query(reinterpret_cast<const float4 *>(m_op.queries.address(place()))),
        m_mask(m_op.mask.data ? m_op.mask.address(m_op.mask.wrap(place())) : nullptr),
        m_keys(shape.head_of(m_op, m_op.keys, m_task)),
        m_values(shape.head_of(m_op, m_op.values, m_task)),
        m_slope(sycl::exp2(m_op.slopes.log2_slope(place()[2]))), m_scale(query_peak()),
        m_results(item.get_sub_group()) {}

  void walk() {
    const int64_t first = m_task[0] % m_shape.slices * m_shape.slice_length;
    const int64_t end = std::min(first + m_shape.slice_length, m_op.keys.extent[1]);
#pragma nounroll
    for (int64_t at = first; at < end; at += chunk_length)
      take_chunk(at, static_cast<uint32_t>(std::min<int64_t>(end - at, chunk_length)));
    finish();
  }

private:
  using value_words = std::array<f16x8, 4>;

  int64_t row_number() const { return m_task[1] * group_rows + m_id / team; }
  int64_t row_count() const { return m_op.queries.extent[1] * m_shape.sharers; }
  /// Rows past the end stand for the last one.
  index4 place() const { return m_shape.place_of(std::min(row_number(), row_count() - 1), m_task); }

  void barrier() const { m_item.barrier(sycl::access::fence_space::local_space); }

  template <class Operation> float across_team(float value, Operation operation) const {
    return across_lanes<1, team>(m_item.get_sub_group(), value, operation);
  }

  float query_peak() const {
    float peak = 0;
#pragma unroll 4
    for (auto quad = static_cast<int>(m_id % team); quad < m_shape.key_quads; quad += team)
      for (const float value : ext::load_read_only(m_query + quad).at)
        peak = sycl::fmax(peak, sycl::fabs(value));
    return across_team(peak, sycl::maximum<float>());
  }

  void take_chunk(int64_t first, uint32_t count) {
    float scores[run];
    if (!sycl::any_of_group(m_item.get_group(), read_mask(first, count, scores)))
      return;
    if (m_id < std::size(m_local.spoilt))
      m_local.spoilt[m_id] = 0;
    const value_words values = fetches_ahead() ? fetch_values(first, count) : value_words{};
    add_products(first, count, scores);
    const uint32_t seen = leave_shares(scores);
    leave_values(fetches_ahead() ? values : fetch_values(first, count));
    if ((m_local.spoilt[m_id % team * run / 32] >> m_id % team * run % 32 & seen) != 0)
      m_poison = std::numeric_limits<float>::quiet_NaN();
    m_results.scale_columns(m_local.decays);
    if (m_op.values.extent[0] - m_first_value <= group_values / 2)
      m_results.template add<group_values / 2>(m_local.values, m_local.shares, count);
    else
      m_results.add(m_local.values, m_local.shares, count);
    barrier();
  }

  /// Returns whether the row sees any of this work-item's positions.
  bool read_mask(int64_t first, uint32_t count, float (&biases)[run]) const {
    const uint32_t own = m_id % team * run;
    const tensor_view &mask = m_op.mask;
    std::fill_n(biases, run, 0);
    if (m_has_mask_runs) {
      const auto *const from =
          reinterpret_cast<const f16x8 *>(m_mask) + (first + (own < count ? own : 0)) / 8;
      const f16x8 words[] = {ext::load_read_only(from), ext::load_read_only(from + 1)};
#pragma unroll
      for (uint32_t i = 0; i < run; ++i)
        biases[i] = f16_of(words[i / 8].at[i / 2 % 4], i % 2);
    } else if (m_mask) {
      change_each(biases, [&](float, uint32_t i) {
        return load(mask.type, m_mask + (first + std::min(own + i, count - 1)) * mask.stride[0]);
      });
    }
    bool sees = false;
#pragma unroll
    for (uint32_t i = 0; i < run; ++i) {
      biases[i] = own + i < count ? m_slope * biases[i] : masked;
      sees |= biases[i] != masked;
    }
    return sees;
  }

  void add_products(int64_t first, uint32_t count, float (&scores)[run]) const {
    const uint32_t line = m_id / team, part = m_id % team;
    const auto *const key = reinterpret_cast<const f16x8 *>(
        m_keys + (first + std::min(line, count - 1)) * m_op.keys.stride[1]);
    const auto octets = static_cast<uint32_t>(m_shape.key_quads / 2);
    group_product<Lanes, group_rows, chunk_length> products(m_item.get_sub_group());
#pragma nounroll
    for (uint32_t piece = 0; piece < octets; piece += product_octets) {
#pragma unroll
      for (uint32_t i = 0; i < product_octets; i += team) {
        const uint32_t octet = std::min(piece + i + part, octets - 1);
        const f16x8 keys = ext::load_read_only(key + octet);
        const f16x8 queries =
            to_f16(ext::load_read_only(m_query + 2 * octet),
                   ext::load_read_only(m_query + 2 * octet + 1), m_scale.into_f16);
        const bool exists = piece + i + part < octets;
        m_local.factors.keys[line][i + part] = exists ? keys : f16x8{};
        m_local.factors.queries[line][i + part] = exists ? queries : f16x8{};
      }
      barrier();
      products.add(m_local.factors.queries, m_local.factors.keys,
                   8 * std::min(octets - piece, +product_octets));
      barrier();
    }
    products.move_out(m_local.scores);
    barrier();
    float sums[run];
#pragma unroll
    for (uint32_t i = 0; i < run; ++i)
      sums[i] = m_local.scores[line][(part * run + i) / 4].at[i % 4] * (m_scale.back * m_op.scale);
    add_unless_masked(m_op.soft_cap, sums, scores);
  }

  /// Returns a bit for each position that has a share.
  uint32_t leave_shares(const float (&scores)[run]) {
    float highest = m_sum.highest;
    for (const float score : scores)
      highest = sycl::fmax(highest, score);
    highest = across_team(highest, sycl::maximum<float>());
    const float decay = sycl::native::exp(m_sum.highest - highest);
    m_sum = {highest, m_sum.total * decay};
    if (m_id % team == 0)
      m_local.decays[m_id / team] = decay;
    float4 shares[run / 4];
    uint32_t seen = 0;
#pragma unroll
    for (uint32_t i = 0; i < run; ++i) {
      const float share = shares[i / 4].at[i % 4] = sycl::native::exp(scores[i] - highest);
      m_sum.total += share;
      seen |= static_cast<uint32_t>(share != 0) << i;
    }
#pragma unroll
    for (uint32_t i = 0; i < run / 8; ++i)
      m_local.shares[m_id / team][m_id % team * run / 8 + i] =
          to_f16(shares[2 * i], shares[2 * i + 1], share_factor);
    return seen;
  }

  /// Sixteen elements of two positions.
  value_words fetch_values(int64_t first, uint32_t count) const {
    const uint32_t pair = m_id % (chunk_length / 2), first_octet = m_id / (chunk_length / 2) * 2;
    const auto last_octet = static_cast<uint32_t>(m_shape.value_quads / 2 - 1);
    value_words found;
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i) {
      const uint8_t *const value =
          m_values + (first + std::min(2 * pair + i / 2, count - 1)) * m_op.values.stride[1];
      found[i] = ext::load_read_only(reinterpret_cast<const f16x8 *>(value) +
                                     std::min(m_first_value / 8 + first_octet + i % 2, last_octet));
    }
    return found;
  }

  /// It transposes them. Even a share of zero would carry a value that is not finite into the
  /// result, so it leaves zeros for those, and a note.
  void leave_values(const value_words &fetched) const {
    const uint32_t pair = m_id % (chunk_length / 2), first_octet = m_id / (chunk_length / 2) * 2;
    f16x8 found[2][2];
    uint32_t spoilt = 0;
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i) {
      const f16x8 words = fetched[i];
      uint32_t carries = 0; // out of an exponent that is all ones
      for (const uint32_t word : words.at)
        carries |= (word & 0x7c007c00) + 0x04000400;
      const bool is_finite = (carries & 0x80008000) == 0;
      found[i / 2][i % 2] = is_finite ? words : f16x8{};
      spoilt |= static_cast<uint32_t>(!is_finite) << i / 2;
    }
    barrier();
    if (spoilt != 0)
      sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::work_group>(
          m_local.spoilt[pair / 16])
          .fetch_or(spoilt << pair % 16 * 2);
#pragma unroll
    for (uint32_t i = 0; i < 16; ++i) {
      const uint32_t one = found[0][i / 8].at[i / 2 % 4], other = found[1][i / 8].at[i / 2 % 4];
      m_local.values[8 * first_octet + i][pair / 4].at[pair % 4] =
          i % 2 == 0 ? (one & 0xffff) | other << 16 : one >> 16 | (other & 0xffff0000);
    }
    barrier();
  }

  void finish() {
    m_sum.total = across_team(m_sum.total, sycl::plus<float>());
    const index4 asked = place();
    index4 at{0, asked[2], asked[1], asked[3]};
    const bool is_whole = m_shape.slices == 1, exists = row_number() < row_count();
    float *const partial =
        is_whole ? nullptr : partial_of(m_work, m_shape.slices, at, m_task[0] % m_shape.slices);
    const float scale = (is_whole ? m_sum.scale(m_op, at[1]) : 1) * (1 / share_factor) +
                        across_team(m_poison, sycl::plus<float>());
    if (exists && !is_whole && m_id % team == 0 && m_first_value == 0)
      *reinterpret_cast<softmax_sum *>(partial) = m_sum;
    const auto end = static_cast<uint32_t>(
        std::min<int64_t>(m_op.values.extent[0], m_first_value + group_values));
#pragma nounroll
    for (uint32_t first = m_first_value; first < end; first += group_values / 2) {
      barrier();
      m_results.template move_out<group_values / 2>(m_local.results);
      barrier();
#pragma nounroll
      for (uint32_t i = m_id % team; exists && i < group_values / 2 && first + i < end; i += team) {
        const float value = m_local.results[i][m_id / team / 4].at[m_id / team % 4] * scale;
        at[0] = first + i;
        if (is_whole)
          store(m_op.output, at, value);
        else
          partial[2 + at[0]] = value;
      }
    }
  }

  const tiled_attention &m_work;
  const generic_attention &m_op;
  const tiled_shape &m_shape;
  bool m_has_mask_runs;
  sycl::nd_item<3> m_item;
  index4 m_task;
  uint32_t m_first_value;
  uint32_t m_id;
  group_memory<Lanes> &m_local;
  const float4 *m_query;
  uint8_t *m_mask;
  const uint8_t *m_keys;
  const uint8_t *m_values;
  float m_slope;
  range_scale m_scale;
  softmax_sum m_sum{lowest, 0}; // The total is of this work-item's positions.
  float m_poison = 0;
  group_product<Lanes, group_values, group_rows> m_results;
};

template <uint32_t Lanes> struct native_attention_kernel {
  tiled_attention work;
  tiled_shape shape;
  bool has_mask_runs;
  sycl::local_accessor<group_memory<Lanes>> local;

  [[sycl::reqd_work_group_size(1, 1, product_group_size)]] TANDEM_PRODUCT_KERNEL(Lanes) void
  operator()(sycl::nd_item<3> item) const {
    ext::specialize_on(shape.key_quads, shape.value_quads, shape.sharers, work.op.soft_cap);
    ext::specialize_on(local);
    native_walk<Lanes>(work, shape, has_mask_runs, item, local[0]).walk();
  }
};

} // namespace

bool suits_matrix_units(const generic_attention &op, const tiled_shape &shape) {
  return shape.has_f16_keys && has_vectors(op.values, element_type::f16, 8) &&
         has_vectors(op.queries, element_type::f32, 4) && !op.cache_rows.data &&
         op.keys.extent[0] != 0 && 2 * op.queries.extent[1] * shape.sharers >= group_rows;
}

void attend_natively(const launcher &on, const tiled_attention &work, const tiled_shape &shape) {
  const generic_attention &op = work.op;
  const index4 &asked = op.queries.extent;
  const index4 tasks{shape.slices * pieces(op.values.extent[0], group_values),
                     pieces(asked[1] * shape.sharers, group_rows), asked[2] / shape.sharers,
                     asked[3]};
  const bool has_mask_runs =
      op.mask.data && has_vectors(op.mask, element_type::f16, 8) && op.keys.extent[1] % run == 0;
  on.queue.submit([&](sycl::handler &handler) {
    visit_lanes(on.facts->matrix_lanes, [&]<uint32_t Lanes>() {
      handler.parallel_for(
          task_range(tasks, product_group_size),
          native_attention_kernel<Lanes>{work, shape, has_mask_runs, {1, handler}});
    });
  });
}

} // namespace tandem::ggml
