// A group takes a few rows that share a head of the cache, and walks along a slice of it a chunk at
// a time. Each work-item first scores one position for all rows, and then adds up four elements of
// four rows.
#include "kernels/attention/tiled.hpp"

#include "kernels/attention/native.hpp"
#include "kernels/attention/single_rows.hpp"
#include "kernels/attention/tiled_shape.hpp"
#include "kernels/attention/tiled_softmax.hpp"
#include "tile/element_access.hpp"
#include "tile/stream.hpp"
#include "tile/vec.hpp"

#include <sycl/ext/tandem/read_only.hpp>

namespace tandem::ggml {
namespace {

using sycl::ext::tandem::load_read_only;
using tuned::float4;
using tuned::vec;

constexpr int chunk_length = tiled_shape::chunk_length;

/// Maps the order of floats to that of integers, and back.
int32_t reordered(int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

float4 quad_of_halves(const uint32_t *words) {
  return {{f16_of(words[0], 0), f16_of(words[0], 1), f16_of(words[1], 0), f16_of(words[1], 1)}};
}

/// With zeros past the row's end.
float4 quad_of_floats(const tensor_view &view, uint8_t *row, int quad) {
  float4 found;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int64_t at = 4 * quad + i;
    found.at[i] = at < view.extent[0] ? load(view.type, row + at * view.stride[0]) : 0;
  }
  return found;
}

float4 quad_of(const tensor_view &cache, uint8_t *row, int quad) {
  if (is_float(cache.type))
    return quad_of_floats(cache, row, quad);
  float4 found{};
  visit_format_of(
      cache, [&](const auto &format) { unpack_run(format, row, 4 * quad, found.at); },
      decltype(without<format_list<f32, f16, bf16, f8_e4m3>>(attended_formats{})){});
  return found;
}

template <int Rows> struct group_state {
  int64_t value_offsets[chunk_length]; ///< Negative where no row looks.
  int64_t mask_offsets[Rows];
  float slopes[Rows];
  float decays[Rows];
  int32_t highest[Rows]; ///< Reordered.
};

template <int Rows> class tile_walk {
public:
  tile_walk(const tiled_attention &work, const tiled_shape &shape, const sycl::nd_item<3> &item,
            group_state<Rows> &state, float4 *local)
      : m_work(work), m_op(work.op), m_shape(shape), m_item(item),
        m_task(task_of(item, m_op.queries.extent[2] / shape.sharers)),
        m_id(static_cast<int>(item.get_local_id(2))),
        m_rows(static_cast<int>(std::min<int64_t>(
            m_op.queries.extent[1] * shape.sharers - m_task[1] * shape.rows, shape.rows))),
        m_state(state), m_shares(local), m_queries(local + Rows / 4 * chunk_length),
        m_results(m_queries + shape.rows * shape.key_quads),
        m_keys(shape.head_of(m_op, m_op.keys, m_task)),
        m_values(shape.head_of(m_op, m_op.values, m_task)) {}

  void run() {
    start();
    const int64_t first = m_task[0] * m_shape.slice_length;
    const int64_t end = std::min(first + m_shape.slice_length, m_op.positions());
#pragma nounroll
    for (int64_t at = first; at < end; at += chunk_length)
      take_chunk(at + m_id, at + m_id < end ? m_op.row_at(at + m_id, m_task[3]) : -1);
    finish();
  }

private:
  /// Rows past the end stand for the last one.
  index4 place_of(int row) const {
    return m_shape.place_of(m_task[1] * m_shape.rows + std::min(row, m_rows - 1), m_task);
  }

  void start() {
    constexpr int row_items = chunk_length / Rows;
    const int row = m_id / row_items;
    const index4 at = place_of(row);
    if (m_id % row_items == 0) {
      const tensor_view &mask = m_op.mask;
      m_state.mask_offsets[row] = mask.data ? mask.address(mask.wrap(at)) - mask.data : 0;
      m_state.slopes[row] = sycl::exp2(m_op.slopes.log2_slope(at[2]));
      m_state.highest[row] = reordered(sycl::bit_cast<int32_t>(lowest));
    }
    const tensor_view &queries = m_op.queries;
    uint8_t *const query = queries.address(at);
#pragma nounroll
    for (int quad = m_id % row_items; row < m_shape.rows && quad < m_shape.key_quads;
         quad += row_items)
      m_queries[quad * m_shape.rows + row] = quad_of_floats(queries, query, quad);
    for (int i = m_id; i < m_shape.parts * m_shape.rows * m_shape.value_quads; i += chunk_length)
      m_results[i] = {};
    std::fill_n(m_highest, Rows, lowest);
    sycl::group_barrier(m_item.get_group());
  }

  void take_chunk(int64_t position, int64_t cache_row) {
    float scores[Rows];
    const bool is_seen = read_mask(position, cache_row, scores);
    if (!sycl::any_of_group(m_item.get_group(), is_seen))
      return;
    if (is_seen)
      add_products(m_keys + cache_row * m_op.keys.stride[1], scores);

    const sycl::sub_group lanes = m_item.get_sub_group();
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const float highest =
          sycl::reduce_over_group(lanes, sycl::fmax(scores[row], lowest), sycl::maximum<float>());
      if (lanes.leader())
        sycl::atomic_ref<int32_t, sycl::memory_order::relaxed, sycl::memory_scope::work_group>(
            m_state.highest[row])
            .fetch_max(reordered(sycl::bit_cast<int32_t>(highest)));
    }
    sycl::group_barrier(m_item.get_group());
    leave_shares(scores);
    m_state.value_offsets[m_id] = is_seen ? cache_row * m_op.values.stride[1] : -1;
    sycl::group_barrier(m_item.get_group());
#pragma nounroll
    for (int unit = m_id; unit < m_shape.parts * Rows / 4 * m_shape.value_quads;
         unit += chunk_length)
      add_values(unit % m_shape.value_quads, unit / m_shape.value_quads % (Rows / 4),
                 unit / m_shape.value_quads / (Rows / 4));
  }

  /// Returns whether any row sees the position.
  bool read_mask(int64_t position, int64_t cache_row, float (&biases)[Rows]) const {
    const tensor_view &mask = m_op.mask;
    std::fill_n(biases, Rows, cache_row < 0 ? masked : 0);
    if (cache_row < 0 || !mask.data)
      return cache_row >= 0;
    uint8_t *const column = mask.data + position * mask.stride[0];
    const auto read = [&](element_type type, int row) {
      return m_state.slopes[row] * load(type, column + m_state.mask_offsets[row]);
    };
    if (mask.type == element_type::f16) { // Without a branch between them, the loads overlap.
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        biases[row] = read(element_type::f16, row);
    } else {
      change_each(biases, [&](float, int row) { return read(mask.type, row); });
    }
    return std::any_of(biases, biases + Rows, [](float bias) { return bias != masked; });
  }

  void add_products(uint8_t *key, float (&scores)[Rows]) const {
    float sums[Rows] = {};
    const auto multiply = [&](int quad, const float4 &keys) {
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        const int own_row = Rows == tiled_shape::few_rows ? std::min(row, m_shape.rows - 1) : row;
        const float4 query = m_queries[quad * m_shape.rows + own_row];
#pragma unroll
        for (int i = 0; i < 4; ++i)
          sums[row] += query.at[i] * keys.at[i];
      }
    };
    if (m_shape.has_f16_keys) {
      // Eight loads are under way together if there are few rows, which leave registers for them.
      constexpr int batch = 2 * tiled_shape::many_rows / Rows;
      const int octets = m_shape.key_quads / 2;
#pragma nounroll
      for (int first = 0; first < octets; first += batch) {
        vec<uint32_t, 4> words[batch];
#pragma unroll
        for (int i = 0; i < batch; ++i)
          words[i] = load_read_only(reinterpret_cast<vec<uint32_t, 4> *>(key) +
                                    std::min(first + i, octets - 1));
#pragma unroll
        for (int i = 0; i < 2 * batch && first + i / 2 < octets; ++i)
          multiply(2 * first + i, quad_of_halves(words[i / 2].at + i % 2 * 2));
      }
    } else {
#pragma nounroll
      for (int quad = 0; quad < m_shape.key_quads; ++quad)
        multiply(quad, quad_of(m_op.keys, key, quad));
    }
    for (float &sum : sums)
      sum *= m_op.scale;
    add_unless_masked(m_op.soft_cap, sums, scores);
  }

  void leave_shares(const float (&scores)[Rows]) {
    float4 shares[Rows / 4];
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      const auto highest = sycl::bit_cast<float>(reordered(m_state.highest[row]));
      const float decay = sycl::native::exp(std::exchange(m_highest[row], highest) - highest);
      const float share = shares[row / 4].at[row % 4] = sycl::native::exp(scores[row] - highest);
      m_totals[row] = m_totals[row] * decay + share;
      if (m_id == 0)
        m_state.decays[row] = decay;
    }
#pragma unroll
    for (int quad = 0; quad < Rows / 4; ++quad)
      m_shares[quad * chunk_length + m_id] = shares[quad];
  }

  float4 &result(int part, int row, int quad) const {
    return m_results[(part * m_shape.rows + row) * m_shape.value_quads + quad];
  }

  void add_values(int quad, int row_quad, int part) const {
    constexpr int batch = chunk_length / tiled_shape::most_parts;
    float4 sums[4] = {};
    const auto add = [&](int position, const float4 &values) {
      const float4 shares = m_shares[row_quad * chunk_length + position];
#pragma unroll
      for (int i = 0; i < 16; ++i)
        if (shares.at[i / 4] != 0)
          sums[i / 4].at[i % 4] += shares.at[i / 4] * values.at[i % 4];
    };
    const int count = chunk_length / m_shape.parts, end = (part + 1) * count;
    if (m_shape.has_f16_values) {
#pragma nounroll
      for (int first = end - count; first < end; first += batch) {
        vec<uint32_t, 2> words[batch];
#pragma unroll
        for (int i = 0; i < batch; ++i) {
          const int64_t offset = std::max<int64_t>(m_state.value_offsets[first + i], 0);
          words[i] = load_read_only(reinterpret_cast<vec<uint32_t, 2> *>(m_values + offset) + quad);
        }
#pragma unroll
        for (int i = 0; i < batch; ++i)
          add(first + i, quad_of_halves(words[i].at));
      }
    } else {
#pragma nounroll
      for (int position = end - count; position < end; ++position)
        if (const int64_t offset = m_state.value_offsets[position]; offset >= 0)
          add(position, quad_of(m_op.values, m_values + offset, quad));
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (const int row = 4 * row_quad + i; row < m_rows) {
        float4 &own = result(part, row, quad);
        for (int j = 0; j < 4; ++j)
          own.at[j] = own.at[j] * m_state.decays[row] + sums[i].at[j];
      }
    }
  }

  void finish() {
    constexpr int row_items = chunk_length / Rows;
    const int row = m_id / row_items;
    softmax_sum sum{sycl::bit_cast<float>(reordered(m_state.highest[row])), 0};
    change_each(m_totals, [&](float own, int i) {
      const float total = sycl::reduce_over_group(m_item.get_group(), own, sycl::plus<float>());
      if (i == row)
        sum.total = total;
      return total;
    });
    sycl::group_barrier(m_item.get_group());
    if (row >= m_rows)
      return;
    const index4 place = place_of(row);
    index4 at{0, place[2], place[1], place[3]};
    const bool is_whole = m_shape.slices == 1;
    float *const partial = is_whole ? nullptr : partial_of(m_work, m_shape.slices, at, m_task[0]);
    const float scale = is_whole ? sum.scale(m_op, at[1]) : 1;
    if (!is_whole && m_id % row_items == 0)
      *reinterpret_cast<softmax_sum *>(partial) = sum;
#pragma nounroll
    for (int i = m_id % row_items; i < m_op.values.extent[0]; i += row_items) {
      float value = 0;
      for (int part = 0; part < m_shape.parts; ++part)
        value += result(part, row, i / 4).at[i % 4];
      at[0] = i;
      if (is_whole)
        store(m_op.output, at, value * scale);
      else
        partial[2 + i] = value;
    }
  }

  const tiled_attention &m_work;
  const generic_attention &m_op;
  const tiled_shape &m_shape;
  sycl::nd_item<3> m_item;
  index4 m_task; // slice, block of rows, head of the cache, sequence
  int m_id;
  int m_rows;
  group_state<Rows> &m_state;
  float4 *m_shares;
  float4 *m_queries;
  float4 *m_results;
  uint8_t *m_keys;
  uint8_t *m_values;
  float m_highest[Rows] = {};
  float m_totals[Rows] = {}; // of this work-item's positions
};

// It does not start early, as its read-only loads could then overtake the wait.
template <int Rows>
void walk(sycl::queue &queue, const tiled_attention &work, const tiled_shape &shape) {
  const index4 &asked = work.op.queries.extent;
  const index4 tasks{shape.slices, shape.row_blocks, asked[2] / shape.sharers, asked[3]};
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<group_state<Rows>> state(1, handler);
    const sycl::local_accessor<float4> local(shape.local_quads(), handler);
    handler.parallel_for(task_range(tasks, chunk_length), [=](sycl::nd_item<3> item) {
      tile_walk<Rows>(work, shape, item, state[0], &local[0]).run();
    });
  });
}

void merge_slices(const launcher &on, const tiled_attention &work, int64_t slices) {
  for_each_point<class merge_attention>(on, work.op.output.extent, [=](const index4 &at) {
    softmax_sum all{lowest, 0};
    float value = 0;
#pragma unroll 4
    for (int64_t slice = 0; slice < slices; ++slice) {
      const float *const partial = partial_of(work, slices, at, slice);
      const auto own = *reinterpret_cast<const softmax_sum *>(partial);
      const float highest = sycl::fmax(all.highest, own.highest);
      const float decay = sycl::native::exp(all.highest - highest);
      const float share = sycl::native::exp(own.highest - highest);
      all = {highest, all.total * decay + own.total * share};
      value = value * decay + partial[2 + at[0]] * share;
    }
    store(work.op.output, at, value * all.scale(work.op, at[1]));
  });
}

} // namespace

int64_t partial_bytes(const generic_attention &op) {
  const int64_t slices = op.output.elements() == 0 ? 1 : tiled_shape(op).slices;
  const int64_t floats = op.output.rows() * slices * (2 + op.output.extent[0]);
  return slices == 1 ? 0 : floats * int64_t{sizeof(float)};
}

void enqueue(const launcher &on, const tiled_attention &work, const head_prologue &prologue) {
  if (on.is_serial) {
    enqueue_serial(on.queue, work.op);
    return;
  }
  const tiled_shape shape(work.op);
  int64_t slices = shape.slices;
  if (on.facts && on.facts->matrix_lanes != 0 && !prologue.exists() &&
      suits_matrix_units(work.op, shape))
    attend_natively(on, work, shape);
  else if (prologue.exists() || (on.facts && suits_single_rows(work.op, *on.facts)))
    slices = attend_single_rows(on, work, prologue, shape.slices);
  else if (shape.rows == tiled_shape::many_rows)
    walk<tiled_shape::many_rows>(on.queue, work, shape);
  else
    walk<tiled_shape::few_rows>(on.queue, work, shape);
  if (slices != 1)
    merge_slices(on, work, slices);
}

} // namespace tandem::ggml
