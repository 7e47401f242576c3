#include "kernels/tuned/attention.hpp"

#include "kernels/tuned/few_queries_kernel.hpp"
#include "kernels/tuned/many_queries_kernel.hpp"
#include "kernels/tuned/unpack_cache_kernel.hpp"

#include <algorithm>
#include <bit>

namespace tandem::ggml::tuned {
namespace {

constexpr std::int64_t max_count = 1 << 30;
// Exchanging a split's results takes about as long as reading this many keys.
constexpr std::int64_t least_split_keys = 256;
// A cache is quantised to save memory, so a longer one is only ever unpacked as it is read.
constexpr std::int64_t most_unpacked_bytes = std::int64_t{128} << 20;

template <class Element> bool is_aligned(const head_rows<Element> &rows) {
  const auto strides =
      static_cast<std::uint64_t>(rows.position_stride | rows.head_stride | rows.sequence_stride);
  return (reinterpret_cast<std::uintptr_t>(rows.data) | strides * sizeof(Element)) % 16 == 0;
}

bool is_readable(const cache_rows &cache) {
  return cache.type == element_type::q8_0 || cache.type == element_type::q4_0 ||
         (cache.type == element_type::f16 && is_aligned(cache));
}

std::uint32_t padded_head_size(const attention &work) {
  return std::bit_ceil(static_cast<std::uint32_t>(std::max(work.head_size, 64)));
}

std::int64_t rows_of(const attention &work) {
  return work.query_heads / work.key_heads * work.query_count;
}

std::int64_t heads_of(const attention &work) { return work.key_heads * work.sequences; }

/// Whether there are enough rows to keep the device busy without splitting the keys.
bool has_many_queries(const attention &work, const device_facts &device) {
  const std::int64_t blocks = rows_of(work) / many_queries_shape::rows * heads_of(work);
  const std::uint32_t head_size = padded_head_size(work);
  return head_size <= 128 && 8 * blocks >= device.compute_units &&
         work.key_count % many_queries_shape::keys == 0 &&
         is_aligned(head_rows<const std::uint16_t>{work.mask, work.mask_position_stride, 0,
                                                   work.mask_sequence_stride}) &&
         many_queries_shape::local_bytes(head_size) <
             static_cast<std::uint32_t>(device.local_memory_bytes);
}

/// The size of the keys, or of the values, as halves.
std::int64_t bytes_as_halves(const attention &work) {
  return heads_of(work) * work.key_count * work.head_size * 2;
}

bool is_quantised(const cache_rows &cache) { return cache.type != element_type::f16; }

bool has_quantised_cache(const attention &work) {
  return is_quantised(work.keys) || is_quantised(work.values);
}

/// Whether so many groups read each key that it is better unpacked beforehand.
bool unpacks_first(const attention &work, const device_facts &device) {
  return has_quantised_cache(work) && has_many_queries(work, device) &&
         rows_of(work) > many_queries_shape::rows && bytes_as_halves(work) <= most_unpacked_bytes;
}

cache_rows as_halves(stream &stream, const attention &work, const cache_rows &cache,
                     std::uint8_t *scratch) {
  if (!is_quantised(cache))
    return cache;
  const auto items = static_cast<std::uint32_t>(bytes_as_halves(work) / sizeof(eight_halves));
  launch(stream.queue(), divide_up(items, unpack_cache_kernel::sub_groups * lanes), 0,
         unpack_cache_kernel{cache, static_cast<std::uint32_t>(work.head_size / 8),
                             static_cast<std::uint32_t>(work.key_heads),
                             static_cast<std::uint32_t>(work.key_count), items,
                             reinterpret_cast<eight_halves *>(scratch)});
  const std::int64_t row_bytes = std::int64_t{work.head_size} * 2;
  return {{scratch, work.key_heads * row_bytes, row_bytes, bytes_as_halves(work) / work.sequences}};
}

few_queries_shape few_queries_shape_of(const attention &work, const device_facts &device) {
  constexpr std::int64_t round = few_queries_shape::keys;
  const auto row_blocks = divide_up<std::int64_t>(rows_of(work), few_queries_shape::rows);
  // Half of each compute unit is for the kernel before, and then for the one after.
  const std::int64_t places = std::min(device.compute_units, +stream::counter_count);
  const std::int64_t wanted = std::max<std::int64_t>(places / (row_blocks * heads_of(work)), 1);
  const std::int64_t split_keys =
      std::max(divide_up(work.key_count, wanted * round) * round, least_split_keys);
  return {static_cast<std::uint32_t>(row_blocks),
          static_cast<std::uint32_t>(divide_up(work.key_count, split_keys)),
          static_cast<std::uint32_t>(split_keys)};
}

template <std::uint32_t HeadSize, bool AnyCache>
void enqueue_typed(stream &stream, const attention &work, void *scratch) {
  const auto heads = static_cast<std::uint32_t>(heads_of(work));
  if constexpr (HeadSize <= 128) {
    if (has_many_queries(work, stream.facts())) {
      const auto row_blocks = static_cast<std::uint32_t>(
          divide_up<std::int64_t>(rows_of(work), many_queries_shape::rows));
      launch(stream.queue(), std::size_t{row_blocks} * heads,
             many_queries_shape::local_bytes(HeadSize),
             many_queries_kernel<HeadSize, AnyCache>{work, {row_blocks, heads}});
      return;
    }
  }
  const few_queries_shape shape = few_queries_shape_of(work, stream.facts());
  launch(stream.queue(), std::size_t{shape.row_blocks} * heads * shape.splits,
         few_queries_shape::local_bytes(HeadSize, AnyCache),
         few_queries_kernel<HeadSize, AnyCache>{work, shape, static_cast<float *>(scratch),
                                                stream.counters()});
}

template <std::uint32_t HeadSize>
void enqueue_sized(stream &stream, attention work, void *scratch) {
  if (unpacks_first(work, stream.facts())) {
    auto *const halves = static_cast<std::uint8_t *>(scratch);
    work.keys = as_halves(stream, work, work.keys, halves);
    work.values = as_halves(stream, work, work.values, halves + bytes_as_halves(work));
  }
  if (has_quantised_cache(work))
    enqueue_typed<HeadSize, true>(stream, work, scratch);
  else
    enqueue_typed<HeadSize, false>(stream, work, scratch);
}

} // namespace

bool serves(const attention &work, const device_facts &device) {
  if (work.head_size <= 0 || work.head_size > 256 || work.head_size % 8 != 0 ||
      work.key_heads <= 0 || work.query_heads % work.key_heads != 0)
    return false;
  const std::int64_t rows = rows_of(work) * heads_of(work);
  return rows > 0 && rows <= max_count && work.key_count > 0 && work.key_count <= max_count &&
         work.key_count % few_queries_shape::keys == 0 && is_aligned(work.queries) &&
         is_readable(work.keys) && is_readable(work.values) && is_aligned(work.output) &&
         few_queries_shape::local_bytes(padded_head_size(work), has_quantised_cache(work)) <=
             static_cast<std::uint32_t>(device.local_memory_bytes);
}

std::int64_t scratch_bytes(const attention &work, const device_facts &device) {
  if (unpacks_first(work, device))
    return 2 * bytes_as_halves(work);
  const few_queries_shape shape = few_queries_shape_of(work, device);
  if (has_many_queries(work, device) || shape.splits == 1)
    return 0;
  return heads_of(work) * shape.row_blocks * shape.splits * few_queries_shape::rows *
         few_queries_shape::partial_floats(padded_head_size(work)) * 4;
}

void enqueue(stream &stream, const attention &work, void *scratch) {
  if (work.head_size <= 64)
    enqueue_sized<64>(stream, work, scratch);
  else if (work.head_size <= 128)
    enqueue_sized<128>(stream, work, scratch);
  else
    enqueue_sized<256>(stream, work, scratch);
}

} // namespace tandem::ggml::tuned
