#include "kernels/attention/latent.hpp"

#include "kernels/attention/decode_queries.hpp"
#include "kernels/attention/launch_choice.hpp"
#include "kernels/attention/partial_result.hpp"

namespace tandem::ggml::tuned {
namespace {

struct latent_kernel : latent_shape {
  static constexpr std::uint32_t residents = 2;
  static constexpr std::uint32_t least_local_bytes = local_bytes;

  attention_operands work;
  divisor row_blocks, splits;
  std::uint32_t split_keys;
  float *partials; ///< [head][row block][split]

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    // Groups that read the same keys are neighbours.
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t row_block = group % row_blocks, split = group / row_blocks % splits;
    const std::uint32_t head = group / row_blocks / splits;
    const attention_rows all(work, head);
    const std::uint32_t first_key = split * split_keys;
    const std::uint32_t end =
        std::min(first_key + split_keys, static_cast<std::uint32_t>(work.key_count));
    const std::uint32_t sub_group = sub_group_of(item), lane = lane_of(item);
    const std::uint32_t in_block = sub_group / slices * decode_shape::rows;
    const std::uint32_t first_row = row_block * rows + in_block;
    const std::uint32_t first_value = sub_group % slices * slice;
    const bool has_work =
        first_row < all.count() && first_value < static_cast<std::uint32_t>(work.value_size);
    const decode_masks masks(work, all, first_row, end, lane);
    const float slopes[] = {all.slope(first_row + decode_scores::column(lane, 0)),
                            all.slope(first_row + decode_scores::column(lane, 1))};
    const auto stage_of = [&](std::uint32_t key) {
      return local + key / keys % stages * stage_bytes;
    };
    prefetch(item, all, first_key, end);
    ext::wait_for_predecessor();

#pragma nounroll
    for (std::uint32_t key = first_key; key < first_key + ahead; key += keys)
      fetch(item, all, key, end, stage_of(key));
    decode_mask mask = masks.at(first_key);
    std::uint8_t *const queries = local + stages * stage_bytes;
    convert_queries(item, all, row_block * rows, queries);

    decode_softmax<slice> state;
#pragma nounroll
    for (std::uint32_t key = first_key; key < end; key += keys) {
      ext::wait_for_copies<stages - 2>();
      sycl::group_barrier(item.get_group());
      fetch(item, all, key + ahead, end, stage_of(key + ahead));
      const decode_mask own = std::exchange(mask, masks.at(key + keys));
      if (!has_work || own.is_hidden())
        continue;
      decode_scores scores;
      multiply_rows<longest_head>(stage_of(key), queries + in_block * query_pitch(), query_pitch(),
                                  work.head_size, lane, scores);
      state.weigh(item, scores, own, [&](float product, float bias, std::uint32_t row) {
        return product * work.scale + slopes[row] * bias;
      });
      state.add<pitch>(stage_of(key) + 2 * first_value, scores, lane);
    }
    const std::uint64_t place = (head * row_blocks.value() + row_block) * splits.value() + split;
    if (has_work)
      state.store(item, lane,
                  partials + place * group_floats + sub_group * decode_shape::rows * row_floats);
  }

private:
  static constexpr std::uint32_t keys = decode_shape::keys;
  static constexpr std::uint32_t ahead = (stages - 1) * keys;
  static constexpr std::uint32_t key_items = sub_groups * lanes / keys;

  [[nodiscard]] std::uint32_t query_pitch() const {
    return decode_shape::query_pitch(work.head_size);
  }

  void prefetch(sycl::nd_item<1> item, const attention_rows &all, std::uint32_t first_key,
                std::uint32_t end) const {
    constexpr std::uint32_t line_bytes = 128, most_keys = 128;
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t at = id % key_items * line_bytes;
#pragma nounroll
    for (std::uint32_t key = first_key + id / key_items;
         key < std::min(end, first_key + most_keys) && at < 2U * work.head_size; key += keys)
      ext::prefetch_line(all.keys() + key * work.keys.position_stride + at);
  }

  /// The last key stands in for those past the end.
  void fetch(sycl::nd_item<1> item, const attention_rows &all, std::uint32_t first_key,
             std::uint32_t end, std::uint8_t *stage) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint8_t *const row =
        all.keys() + std::min(first_key + id / key_items, end - 1) * work.keys.position_stride;
#pragma unroll
    for (std::uint32_t first = 0; first < 2 * longest_head; first += 16 * key_items)
      if (const std::uint32_t at = first + id % key_items * 16;
          first_key < end && at < 2U * work.head_size)
        ext::start_copy(stage + id / key_items * pitch + at, row + at);
    ext::commit_copies();
  }

  void convert_queries(sycl::nd_item<1> item, const attention_rows &all, std::uint32_t first_row,
                       std::uint8_t *queries) const {
    const auto part = [&](std::uint32_t index) {
      const std::uint32_t first = index * decode_shape::rows;
      return decode_queries<longest_head>(work, {}, all, first_row + first, item,
                                          queries + first * query_pitch());
    };
    decode_queries<longest_head> parts[] = {part(0), part(1), part(2), part(3)};
    static_assert(std::size(parts) * decode_shape::rows == rows);
#pragma unroll
    for (std::uint32_t i = 0; i < std::size(parts); ++i)
      parts[i].load(first_row + i * decode_shape::rows < all.count());
#pragma unroll
    for (const auto &each : parts)
      each.store(true);
  }
};

/// A group takes four values of one row for each lane. Its sub-groups share out the splits.
struct latent_merge_kernel : latent_shape {
  static constexpr std::uint32_t residents = 2;
  static constexpr std::uint32_t least_local_bytes = latent_shape::local_bytes;
  static constexpr std::uint32_t size = 4 * lanes, own_floats = decode_shape::partial_floats(size);
  static constexpr std::uint32_t own_bytes = sub_groups * own_floats * sizeof(float);

  attention_operands work;
  divisor pieces, head_rows;
  std::uint32_t row_blocks, splits;
  const float *partials;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t first_value = group % pieces * size, row = group / pieces % head_rows;
    const std::uint32_t head = group / pieces / head_rows;
    const attention_rows all(work, head);
    const std::uint32_t sub_group = sub_group_of(item), at = 4 * lane_of(item);
    const std::uint32_t writer = row % rows / decode_shape::rows * slices + first_value / slice;
    const float *const first =
        partials +
        (std::uint64_t{head * row_blocks + row / rows} * splits + sub_group) * group_floats +
        (writer * decode_shape::rows + row % decode_shape::rows) * row_floats;
    auto *const joined = reinterpret_cast<float *>(local);
    ext::wait_for_predecessor();

    partial_result::join<slice>(first, first_value % slice + at, sub_groups * group_floats,
                                (splits + sub_groups - 1 - sub_group) / sub_groups)
        .store<size>(joined + sub_group * own_floats, at);
    sycl::group_barrier(item.get_group());
    if (sub_group != 0)
      return;
    const bool exists = first_value + at < static_cast<std::uint32_t>(work.value_size);
    const partial_result::finding found =
        partial_result::join<size>(joined, at, own_floats, sub_groups)
            .finish(work, all, row, exists ? all.output(row) + first_value + at : nullptr);
    if (ext::largest_in_sub_group(found) == partial_result::wrong)
      all.repair(item.get_sub_group(), row, first_value, size);
  }
};

} // namespace

void launch_latent(stream &stream, const attention_operands &work, const attention_launch &shape,
                   float *scratch) {
  launch(
      stream.queue(), shape.groups(), shape.local_bytes,
      latent_kernel{
          {}, work, divisor(shape.row_blocks), divisor(shape.splits), shape.split_keys, scratch});
  const auto pieces = divide_up<std::uint32_t>(work.value_size, latent_merge_kernel::size);
  const auto rows = static_cast<std::uint32_t>(work.head_row_count());
  launch(stream.queue(), std::size_t{shape.heads} * rows * pieces, latent_merge_kernel::own_bytes,
         latent_merge_kernel{
             {}, work, divisor(pieces), divisor(rows), shape.row_blocks, shape.splits, scratch});
}

} // namespace tandem::ggml::tuned
