// A group takes one query of one head along a slice of the cache, a chunk at a time. Eight lanes
// score four positions. Then a work-item adds up eight elements for a part of the chunk.
#include "kernels/attention/single_rows.hpp"

#include "kernels/attention/portable_prologue.hpp"
#include "kernels/attention/tiled_shape.hpp"
#include "kernels/attention/tiled_softmax.hpp"
#include "program/divisor.hpp"
#include "tile/f16.hpp"
#include "tile/fetch_ahead.hpp"
#include "tile/stream.hpp"

#include <sycl/ext/tandem/specialize.hpp>

namespace tandem::ggml {
namespace {

using namespace tuned;

constexpr uint32_t most_items = 512, team = 8, team_positions = 4, batch = 8;

/// Rows that are picked by a position or a query, a head and a sequence.
struct row_table {
  uint8_t *data;
  uint32_t row_stride, head_stride;
  uint64_t sequence_stride;

  /// The only head or sequence stands for all.
  static row_table of(const tensor_view &view, int row_axis = 1, int head_axis = 2) {
    const auto stride = [&](int axis) { return view.extent[axis] == 1 ? 0 : view.stride[axis]; };
    return {view.data, static_cast<uint32_t>(view.stride[row_axis]),
            static_cast<uint32_t>(stride(head_axis)), static_cast<uint64_t>(stride(3))};
  }

  template <class Element>
  [[nodiscard]] Element *at(uint32_t row, uint32_t head, uint32_t sequence) const {
    return reinterpret_cast<Element *>(data + sequence * sequence_stride +
                                       uint64_t{head} * head_stride + uint64_t{row} * row_stride);
  }
};

struct head_shape {
  uint32_t key_octets;
  divisor value_octets;
  divisor sharers;
  uint32_t parts; ///< Of a chunk, for the values.
  uint32_t part_length;
  float soft_cap;
  uint32_t has_prologue, has_sinks; ///< As words, to specialize on.

  [[nodiscard]] uint32_t chunk_length() const { return parts * part_length; }
};

struct single_rows_kernel {
  head_shape shape;
  row_table queries, keys, values, mask, results;
  const float *sinks;
  divisor query_count;
  uint32_t positions, slice_length;
  uint32_t partial_floats; ///< Of a slice; zero if there is only one.
  float scale;
  alibi slopes;
  /// The scores of two chunks, the parts' totals, and their sums.
  sycl::local_accessor<float4> local;
  head_prologue prologue;

  static size_t local_quads(const head_shape &shape) {
    return 3 * shape.chunk_length() / 4 + 2 * shape.parts * shape.value_octets.value();
  }

  TANDEM_MAX_GROUP_SIZE(most_items) void operator()(sycl::nd_item<3> item) const {
    ext::specialize_on(shape);
    ext::specialize_on(local);
    const auto row = static_cast<uint32_t>(item.get_group(0));
    const auto id = static_cast<uint32_t>(item.get_local_id(2));
    const task mine{row % query_count,
                    static_cast<uint32_t>(item.get_group(2)),
                    row / query_count,
                    static_cast<uint32_t>(item.get_group(1)),
                    id,
                    std::min(id / shape.value_octets, shape.parts - 1),
                    id % shape.value_octets};
    if (shape.has_prologue != 0)
      start(item, mine);
    const uint32_t end = std::min((mine.slice + 1) * slice_length, positions);
    running_sums sums;
    uint32_t turn = 0;
#pragma nounroll
    for (uint32_t first = mine.slice * slice_length; first < end; first += shape.chunk_length())
      take_chunk(item, mine, first, floats(turn ^= 1), sums);
    finish(item, mine, sums);
  }

private:
  struct task {
    uint32_t query, head, sequence, slice;
    uint32_t id;
    uint32_t part, octet; ///< Of the values. Spare work-items repeat the last part.
  };
  struct running_sums {
    softmax_sum shares{lowest, 0};
    float4 values[2] = {};
  };

  [[nodiscard]] float *floats(uint32_t chunks) const {
    return local[0].at + chunks * shape.chunk_length();
  }

  [[nodiscard]] f16x8 load(const row_table &cache, const task &mine, uint32_t position,
                           uint32_t octet) const {
    return cache.at<const f16x8>(std::min(position, positions - 1), mine.head / shape.sharers,
                                 mine.sequence)[octet];
  }

  /// Every group stores the query, the key and the value that it reads, so some store the same.
  void start(sycl::nd_item<3> item, const task &mine) const {
    const auto count = static_cast<uint32_t>(item.get_local_range(2) / 4);
    const uint32_t size = 8 * shape.key_octets, cache_head = mine.head / shape.sharers;
    const auto write_cache = [&](head_prologue::part part, const row_table &cache) {
      const head_program &own = prologue.parts[part];
      if (mine.id / count != part || own.source == nullptr)
        return;
      const auto row = static_cast<uint32_t>(*own.row);
      head_run(prologue, part, cache_head, size)
          .run(item.get_sub_group(), mine.id % count, count,
               row < own.row_limit ? cache.at<sycl::half>(row, cache_head, 0) : nullptr);
    };
    if (mine.id < count)
      head_run(prologue, head_prologue::queries, mine.head, size)
          .run(item.get_sub_group(), mine.id, count, queries.at<float>(0, mine.head, 0));
    write_cache(head_prologue::keys, keys);
    write_cache(head_prologue::values, values);
    sycl::group_barrier(item.get_group());
  }

  void take_chunk(sycl::nd_item<3> item, const task &mine, uint32_t first, float *scores,
                  running_sums &sums) const {
    f16x8 loaded[batch];
    const auto fetch = [&](uint32_t done) {
#pragma unroll
      for (uint32_t i = 0; i < batch; ++i)
        loaded[i] =
            load(values, mine, first + mine.part * shape.part_length + done + i, mine.octet);
    };
    const float bias = read_mask(mine, first);
    if (fetches_ahead())
      fetch(0);
    score(item.get_sub_group(), mine, first, bias, scores);
    item.barrier(sycl::access::fence_space::local_space);
    raise_highest(item.get_sub_group(), scores, sums);
#pragma nounroll
    for (uint32_t done = 0; done < shape.part_length; done += batch) {
      const float *const own = scores + (mine.part * shape.part_length + done);
      bool is_seen = false;
#pragma unroll
      for (uint32_t i = 0; i < batch; ++i)
        is_seen |= own[i] != masked;
      if (!is_seen)
        continue;
      if (done != 0 || !fetches_ahead())
        fetch(done);
#pragma unroll
      for (uint32_t i = 0; i < batch; ++i) {
        const float share = sycl::native::exp(own[i] - sums.shares.highest);
        sums.shares.total += share;
        // What is masked may be anything.
#pragma unroll
        for (uint32_t j = 0; j < 8; ++j)
          sums.values[j / 4].at[j % 4] +=
              share * f16_of(share != 0 ? loaded[i].at[j / 2] : 0, j % 2);
      }
    }
  }

  /// Of the position that a lane has in its chunk.
  static uint32_t own_place(const task &mine) {
    return mine.id / team * team_positions + mine.id % team_positions;
  }

  [[nodiscard]] float read_mask(const task &mine, uint32_t first) const {
    const uint32_t position = first + own_place(mine);
    const float bias =
        mask.data == nullptr
            ? 0
            : f16_of(mask.at<const uint16_t>(mine.query, mine.head,
                                             mine.sequence)[std::min(position, positions - 1)]);
    return position < positions ? bias * sycl::native::exp2(slopes.log2_slope(mine.head)) : masked;
  }

  void score(sycl::sub_group lanes, const task &mine, uint32_t first, float own_bias,
             float *scores) const {
    const uint32_t lane = mine.id % team, own_first = mine.id / team * team_positions;
    float bias[1] = {own_bias};
    const bool is_seen = sycl::any_of_group(lanes, own_bias != masked);
    const auto *const query = queries.at<const float4>(mine.query, mine.head, mine.sequence);
    float sums[team_positions] = {};
    if (is_seen)
      for (uint32_t done = 0; done < shape.key_octets; done += team) {
        if (shape.key_octets % team != 0 && done + lane >= shape.key_octets)
          break;
        const float4 asked[2] = {query[2 * (done + lane)], query[2 * (done + lane) + 1]};
#pragma unroll
        for (uint32_t i = 0; i < team_positions; ++i) {
          const f16x8 key = load(keys, mine, first + own_first + i, done + lane);
#pragma unroll
          for (uint32_t j = 0; j < 8; ++j)
            sums[i] += asked[j / 4].at[j % 4] * f16_of(key.at[j / 2], j % 2);
        }
      }
    // At each step a lane keeps half of its sums, and gets its partner's share of those.
    const auto trade = [&](uint32_t bit, float if_clear, float if_set) {
      const bool is_set = (lane & bit) != 0;
      return (is_set ? if_set : if_clear) +
             sycl::permute_group_by_xor(lanes, is_set ? if_clear : if_set, bit);
    };
    const float even = trade(2, sums[0], sums[2]), odd = trade(2, sums[1], sums[3]);
    const float half = trade(1, even, odd);
    float product[1] = {trade(4, half, half) * scale};
    add_unless_masked(shape.soft_cap, product, bias);
    if (lane < team_positions)
      scores[own_place(mine)] = bias[0];
  }

  void raise_highest(sycl::sub_group lanes, const float *scores, running_sums &sums) const {
    const auto width = static_cast<uint32_t>(lanes.get_max_local_range()[0]);
    float highest = sums.shares.highest;
    for (uint32_t done = 0; done < shape.chunk_length(); done += width)
      highest = sycl::fmax(highest, scores[done + lanes.get_local_linear_id()]);
    for (uint32_t bit = 1; bit < width; bit *= 2)
      highest = sycl::fmax(highest, sycl::permute_group_by_xor(lanes, highest, bit));
    const float decay = sycl::native::exp(sums.shares.highest - highest);
    sums.shares = {highest, sums.shares.total * decay};
#pragma unroll
    for (uint32_t j = 0; j < 8; ++j)
      sums.values[j / 4].at[j % 4] *= decay;
  }

  void finish(sycl::nd_item<3> item, const task &mine, const running_sums &sums) const {
    const uint32_t size = 8 * shape.value_octets.value();
    float *const totals = floats(2), *const parts = floats(3);
    if (mine.id < shape.parts * shape.value_octets.value()) {
      std::copy_n(sums.values, 2, reinterpret_cast<float4 *>(parts) + 2 * mine.id);
      if (mine.octet == 0)
        totals[mine.part] = sums.shares.total;
    }
    const float sink = shape.has_sinks != 0 ? sinks[mine.head] : masked;
    item.barrier(sycl::access::fence_space::local_space);
    float *const row =
        results.at<float>(mine.query, mine.head, mine.sequence) + mine.slice * partial_floats;
#pragma nounroll
    for (uint32_t i = mine.id; i < size; i += item.get_local_range(2)) {
      softmax_sum all{sums.shares.highest, 0};
      float value = 0;
      for (uint32_t part = 0; part < shape.parts; ++part) {
        all.total += totals[part];
        value += parts[part * size + i];
      }
      if (partial_floats == 0) {
        row[i] = value * all.scale(sink);
      } else {
        row[2 + i] = value;
        if (i == 0)
          *reinterpret_cast<softmax_sum *>(row) = all;
      }
    }
  }
};

uint32_t items_on(const device_facts &device) {
  return std::bit_floor(std::min(device.most_group_items, most_items));
}

} // namespace

bool suits_single_rows(const generic_attention &op, const device_facts &device) {
  // Heads that share the cache each read it, which is quick only while it is short.
  constexpr int64_t most_bytes_per_unit = 256 << 10, fewest_units = 32;
  const index4 &asked = op.queries.extent;
  const auto is_table = [&](const tensor_view &view, element_type type, int64_t elements) {
    return has_vectors(view, type, elements) &&
           std::max(view.stride[1], view.stride[2]) <= UINT32_MAX &&
           (view.extent[3] == 1 || view.extent[3] == asked[3]);
  };
  const bool has_plain_mask =
      !op.mask.data || (is_table(op.mask, element_type::f16, 1) && op.mask.extent[1] >= asked[1] &&
                        (op.mask.extent[2] == 1 || op.mask.extent[2] == asked[2]));
  const int64_t bytes =
      op.queries.rows() * op.positions() * (op.keys.extent[0] + op.values.extent[0]) * 2;
  return is_table(op.queries, element_type::f32, 4) && is_table(op.keys, element_type::f16, 8) &&
         is_table(op.values, element_type::f16, 8) && is_table(op.output, element_type::f32, 1) &&
         has_plain_mask && (!op.sinks.data || has_vectors(op.sinks, element_type::f32, 1)) &&
         !op.cache_rows.data && op.keys.extent[2] == op.values.extent[2] &&
         items_on(device) >= generic_attention::max_head_size / 8 && bytes != 0 &&
         bytes <= most_bytes_per_unit * std::max<int64_t>(device.compute_units, fewest_units);
}

bool single_rows_take_prologue(const generic_attention &op) {
  return op.queries.extent[1] == 1 && op.queries.extent[3] == 1 &&
         op.keys.extent[0] == op.values.extent[0] &&
         op.keys.extent[0] % head_run::size_multiple == 0;
}

int64_t attend_single_rows(const launcher &on, const tiled_attention &work,
                           const head_prologue &prologue, int64_t most_slices) {
  const generic_attention &op = work.op;
  const index4 &asked = op.queries.extent;
  const uint32_t items = items_on(*on.facts), chunk = items / team * team_positions;
  const uint32_t value_octets = op.values.extent[0] / 8;
  const uint32_t parts = std::min(std::bit_floor(items / value_octets), chunk / batch);
  const head_shape shape{static_cast<uint32_t>(op.keys.extent[0] / 8),
                         divisor(value_octets),
                         divisor(asked[2] / op.keys.extent[2]),
                         parts,
                         chunk / parts,
                         op.soft_cap,
                         prologue.exists() ? 1U : 0,
                         op.sinks.data ? 1U : 0};

  // Merging slices takes about as long as a chunk of this many elements for each position.
  constexpr int64_t merge_elements = 256;
  const int64_t chunks = pieces(op.positions(), chunk);
  const int64_t wanted =
      (chunks - 1) * (op.keys.extent[0] + op.values.extent[0]) <= merge_elements
          ? 1
          : std::max<int64_t>(2 * on.facts->compute_units / op.queries.rows(), 1);
  const int64_t slice_chunks = pieces(chunks, std::min(wanted, most_slices));
  const int64_t slices = pieces(chunks, slice_chunks);
  const int64_t partial_floats = slices == 1 ? 0 : 2 + op.values.extent[0];
  tensor_view results = op.output;
  if (slices != 1) {
    const int64_t row = slices * partial_floats * int64_t{sizeof(float)};
    results.data = reinterpret_cast<uint8_t *>(work.partials);
    results.stride = {0, row, row * asked[2], row * asked[2] * asked[1]};
  }
  const sycl::range<3> group(1, 1, items), groups(asked[1] * asked[3], slices, asked[2]);
  on.queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(sycl::nd_range<3>(groups * group, group),
                         single_rows_kernel{shape,
                                            row_table::of(op.queries),
                                            row_table::of(op.keys),
                                            row_table::of(op.values),
                                            row_table::of(op.mask),
                                            row_table::of(results, 2, 1),
                                            reinterpret_cast<const float *>(op.sinks.data),
                                            divisor(asked[1]),
                                            static_cast<uint32_t>(op.positions()),
                                            static_cast<uint32_t>(slice_chunks * chunk),
                                            static_cast<uint32_t>(partial_floats),
                                            op.scale,
                                            op.slopes,
                                            {single_rows_kernel::local_quads(shape), handler},
                                            prologue});
  });
  return slices;
}

} // namespace tandem::ggml
