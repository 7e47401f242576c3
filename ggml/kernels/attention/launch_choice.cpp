#include "kernels/attention/launch_choice.hpp"

#include "kernels/attention/halved_prefill_kernel.hpp"
#include "kernels/attention/latent.hpp"
#include "kernels/attention/prefill_softmax.hpp"
#include "kernels/attention/wide_prefill_kernel.hpp"

#include <bit>
#include <optional>
#include <utility>

namespace tandem::ggml::tuned {
namespace {

// Exchanging a split's results takes about as long as reading this many keys.
constexpr std::int64_t least_split_keys = 256;
// In a prefill, as many keys take as long as starting a group, and as exchanging a split's results.
constexpr std::int64_t group_overhead = 256, split_overhead = 64;
constexpr std::int64_t most_prefill_splits = 8;
// It also keeps the blocks fewer than the stream's counters.
constexpr std::int64_t most_partial_bytes = 96 << 20;
// Places within a block of keys take 32 bits.
constexpr std::int64_t longest_stride = 1 << 25;
// The usual prefill kernel divides the mask by the scale.
constexpr float least_plain_scale = 0x1p-64F;
constexpr int shortest_stretch = 64, longest_stretch = 256;

bool has_room(const attention_launch &prefill, const device_facts &device) {
  return prefill.local_bytes <= device.local_memory_bytes;
}

/// Whether the keys come in whole blocks of rows that follow one another, and fit one stretch.
bool has_plain_keys(const attention_operands &work, std::int64_t multiple) {
  return work.head_size <= longest_stretch && work.key_count % multiple == 0 &&
         !work.op.cache_rows.data &&
         std::max(work.keys.position_stride, work.values.position_stride) <= longest_stride;
}

bool has_latent_cache(const attention_operands &work) {
  const cache_rows &keys = work.keys, &values = work.values;
  return keys.type == element_type::f16 && values.type == keys.type && values.data == keys.data &&
         values.position_stride == keys.position_stride && values.head_stride == keys.head_stride &&
         values.sequence_stride == keys.sequence_stride && work.value_size <= work.head_size;
}

bool try_halved(const attention_operands &work, attention_launch &made,
                const device_facts &device) {
  using kernel = halved_prefill_kernel;
  if (std::cmp_less_equal(work.value_size, kernel::slice) ||
      std::cmp_greater(work.value_size, 2 * kernel::slice) ||
      std::cmp_greater(work.head_size, kernel::longest_head) ||
      std::cmp_greater(kernel::local_bytes, device.local_memory_bytes))
    return false;
  made.is_halved = true;
  made.is_quantised = false;
  made.is_latent = has_latent_cache(work);
  made.row_blocks = divide_up<std::int64_t>(work.head_row_count(), kernel::rows);
  made.slice = kernel::slice;
  made.local_bytes = kernel::local_bytes;
  return true;
}

/// Takes the first shape that fits.
void choose_wide(const attention_operands &work, attention_launch &made,
                 const device_facts &device) {
  const auto fits = [&]<std::uint32_t StageTiles, bool HoldsQueries>() {
    using kernel = wide_prefill_kernel<StageTiles, HoldsQueries>;
    made.slice = kernel::slice;
    made.holds_queries = HoldsQueries;
    made.local_bytes = kernel::local_bytes(work.head_size);
    return has_room(made, device);
  };
  const bool has_long_values = work.value_size > 128;
  if ((has_long_values && fits.operator()<4, true>()) || fits.operator()<2, true>())
    return;
  if (!has_long_values || !fits.operator()<4, false>())
    fits.operator()<2, false>();
}

/// Splits of the keys fill the device, and even out its last round of groups.
void split_prefill(const attention_operands &work, attention_launch &made,
                   const device_facts &device) {
  const auto blocks = static_cast<std::int64_t>(made.groups());
  const std::int64_t group_bytes = std::int64_t{prefill_shape::sub_groups} * lanes *
                                   prefill_shape::partial_float4s(made.slice) * sizeof(float4);
  // In the time of a key. Under a causal mask, a row sees half of the queries' own.
  const std::int64_t seen = work.key_count - std::min(work.query_count, work.key_count) / 2;
  const auto time_of = [&](std::int64_t splits) {
    const std::int64_t exchange = splits == 1 ? 0 : (splits + 2) * split_overhead;
    return divide_up<std::int64_t>(blocks * splits, device.compute_units) *
               (seen / splits + group_overhead) +
           exchange;
  };
  for (std::int64_t splits = 2;
       splits <= most_prefill_splits && blocks * splits * group_bytes <= most_partial_bytes;
       ++splits)
    if (8 * time_of(splits) < 7 * time_of(1) && time_of(splits) < time_of(made.splits))
      made.splits = splits;
  if (made.splits > 1)
    made.scratch_bytes = static_cast<std::int64_t>(made.groups()) * group_bytes;
}

/// Nothing unless there are enough rows that most keys are likely to serve several.
std::optional<attention_launch> as_prefill(const attention_operands &work, attention_launch made,
                                           const device_facts &device) {
  made.is_prefill = true;
  made.row_blocks = divide_up<std::int64_t>(work.head_row_count(), prefill_shape::rows);
  made.slice = prefill_shape::slice(made.stretch);
  made.local_bytes = prefill_shape::local_bytes(made.stretch);
  made.is_wide = !has_plain_keys(work, prefill_shape::keys) || work.op.soft_cap != 0 ||
                 work.op.slopes.max_bias() != 0 || !(work.scale >= least_plain_scale) ||
                 !has_room(made, device);
  made.is_quantised = made.is_quantised && !made.is_wide && made.stretch == made.slice;
  if (!try_halved(work, made, device)) {
    if (made.is_wide)
      choose_wide(work, made, device);
    made.slices = divide_up<std::uint32_t>(work.value_size, made.slice);
  }
  const std::int64_t full_blocks = work.head_row_count() / prefill_shape::rows * made.heads *
                                   divide_up<std::uint32_t>(work.value_size, made.slice);
  if (8 * full_blocks < device.compute_units || !has_room(made, device))
    return std::nullopt;
  split_prefill(work, made, device);
  made.queries_at = made.scratch_bytes;
  if (!made.holds_queries)
    made.scratch_bytes += std::int64_t{made.heads} * made.row_blocks * prefill_shape::sub_groups *
                          divide_up<std::int64_t>(work.head_size, shared_tile::k) *
                          std::int64_t{sizeof(a_fragment::stored)};
  return made;
}

std::optional<attention_launch> as_latent(const attention_operands &work, attention_launch made,
                                          const device_facts &device) {
  using shape = latent_shape;
  made.local_bytes = shape::local_bytes;
  if (!has_latent_cache(work) || work.head_size <= longest_stretch ||
      std::cmp_greater(work.head_size, shape::longest_head) || work.head_size % narrow_step != 0 ||
      std::cmp_greater(work.value_size, shape::slices * shape::slice) || work.op.soft_cap != 0 ||
      work.op.cache_rows.data || made.local_bytes > device.local_memory_bytes)
    return std::nullopt;
  made.is_latent = true;
  made.is_quantised = false;
  made.row_blocks = divide_up<std::int64_t>(work.head_row_count(), shape::rows);
  const std::int64_t wanted = std::max<std::int64_t>(device.compute_units / made.groups(), 1);
  constexpr std::int64_t round = decode_shape::keys;
  made.split_keys = divide_up(work.key_count, wanted * round) * round;
  made.splits = divide_up<std::int64_t>(work.key_count, made.split_keys);
  made.scratch_bytes = static_cast<std::int64_t>(made.groups()) * shape::group_floats * 4;
  return made;
}

attention_launch as_decode(const attention_operands &work, attention_launch made,
                           const device_facts &device) {
  made.is_quantised =
      made.is_quantised && has_plain_keys(work, decode_shape::keys) &&
      std::cmp_less_equal(decode_shape::local_bytes(work.head_size, made.stretch, true),
                          device.local_memory_bytes);
  const auto local_bytes = [&] {
    return decode_shape::local_bytes(work.head_size, made.stretch, made.is_quantised);
  };
  while (made.stretch > shortest_stretch &&
         std::cmp_greater(local_bytes(), device.local_memory_bytes))
    made.stretch /= 2;
  made.local_bytes = local_bytes();
  made.slice = decode_shape::slice(made.stretch);
  made.slices = divide_up<std::uint32_t>(work.value_size, made.slice);
  made.row_blocks = divide_up<std::int64_t>(work.head_row_count(), decode_shape::rows);

  // Half of each compute unit is for the kernel before, and then for the one after. Long keys are
  // waited for in several turns, and so gain more from a second group.
  const std::int64_t places =
      std::min(device.compute_units * (made.stretch > made.slice ? 2 : 1), +stream::counter_count);
  const std::int64_t wanted = std::max<std::int64_t>(places / made.groups(), 1);
  constexpr std::int64_t round = decode_shape::keys;
  made.split_keys = std::max(divide_up(work.key_count, wanted * round) * round, least_split_keys);
  made.splits = divide_up<std::int64_t>(work.key_count, made.split_keys);
  if (made.splits > 1)
    made.scratch_bytes = static_cast<std::int64_t>(made.groups()) * decode_shape::rows *
                         decode_shape::partial_floats(made.slice) * 4;
  return made;
}

} // namespace

attention_launch choose_launch(const attention_operands &work, bool may_be_quantised,
                               const device_facts &device) {
  const attention_launch start{
      .is_quantised = may_be_quantised,
      .stretch = std::bit_ceil<std::uint32_t>(
          std::clamp(work.head_size, shortest_stretch, longest_stretch)),
      .heads = static_cast<std::uint32_t>(work.key_heads.value() * work.sequences)};
  if (const std::optional<attention_launch> prefill = as_prefill(work, start, device))
    return *prefill;
  const std::optional<attention_launch> latent = as_latent(work, start, device);
  return latent ? *latent : as_decode(work, start, device);
}

} // namespace tandem::ggml::tuned
