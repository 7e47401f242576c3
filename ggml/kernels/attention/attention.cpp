#include "kernels/attention/attention.hpp"

#include "kernels/attention/launch_choice.hpp"
#include "kernels/attention/single_rows.hpp"
#include "kernels/attention/stage_kernel.hpp"

namespace tandem::ggml::tuned {
namespace {

constexpr std::int64_t max_count = 1 << 30;
constexpr std::int64_t max_head_size = 1024;
constexpr std::int64_t most_staged_bytes = std::int64_t{1} << 30;
// A cache is quantised to save memory, so a longer one is unpacked as it is read, if it can be.
constexpr std::int64_t most_optional_bytes = std::int64_t{128} << 20;

bool has_aligned_rows(const tensor_view &view, element_type type) {
  std::uint64_t bits = reinterpret_cast<std::uintptr_t>(view.data);
  for (int axis = 1; axis < 4; ++axis)
    bits |= view.extent[axis] == 1 ? 0 : view.stride[axis];
  return view.type == type && view.stride[0] == float_bytes(type) && bits % 16 == 0;
}

bool is_f16(const tensor_view &cache) { return has_aligned_rows(cache, element_type::f16); }

bool can_unpack(const tensor_view &cache) {
  return is_f16(cache) || cache.type == element_type::q8_0 || cache.type == element_type::q4_0;
}

std::int64_t staged_bytes(const tensor_view &cache) {
  return is_f16(cache) ? 0 : 2 * cache.elements();
}

template <class Element>
head_rows<Element> rows_of(const tensor_view &view, int position_axis = 1, int head_axis = 2) {
  const auto stride = [&](int axis) {
    return view.extent[axis] == 1 ? 0 : view.stride[axis] / std::int64_t{sizeof(Element)};
  };
  return {reinterpret_cast<Element *>(view.data), stride(position_axis), stride(head_axis),
          stride(3)};
}

attention_operands operands_of(const attention &work) {
  const generic_attention &op = work.op;
  const bool rounds_mask = op.mask.data && op.mask.type == element_type::f32;
  return {.queries = rows_of<const float>(op.queries),
          .keys = {rows_of<const std::uint8_t>(op.keys), op.keys.type},
          .values = {rows_of<const std::uint8_t>(op.values), op.values.type},
          .output = rows_of<float>(op.output, 2, 1),
          .mask = rows_of<const std::uint16_t>(work.f16_mask),
          .sinks = reinterpret_cast<const float *>(op.sinks.data),
          .head_size = static_cast<int>(op.keys.extent[0]),
          .value_size = static_cast<int>(op.values.extent[0]),
          .query_count = op.queries.extent[1],
          .key_count = op.positions(),
          .key_heads = divisor(op.keys.extent[2]),
          .sharers = divisor(std::max<std::int64_t>(op.queries.extent[2] / op.keys.extent[2], 1)),
          .sequences = op.queries.extent[3],
          .scale = op.scale,
          .largest_trusted_score = rounds_mask ? 0x1p9F : 0x1p16F,
          .may_underflow =
              op.values.type == element_type::f32 || op.values.type == element_type::bf16,
          .op = op};
}

head_rows<const key_range> visible_of(const attention &work) {
  const index4 &extent = work.op.mask.extent;
  return {work.visible, extent[1] == 1 ? 0 : 1, 0, extent[3] == 1 ? 0 : extent[1]};
}

struct staged_launch {
  bool stages;
  attention_launch launch;
};

staged_launch choose(const attention &work, const device_facts &device) {
  attention_operands operands = operands_of(work);
  const std::int64_t bytes = staged_bytes(work.op.keys) + staged_bytes(work.op.values);
  if (bytes != 0 && can_unpack(work.op.keys) && can_unpack(work.op.values)) {
    const attention_launch direct = choose_launch(operands, /*may_be_quantised=*/true, device);
    // Where many groups read each key, it is better unpacked beforehand.
    const bool is_read_often = direct.is_prefill && direct.row_blocks > 1;
    if (direct.is_quantised && (!is_read_often || bytes > most_optional_bytes))
      return {false, direct};
  }
  return {bytes != 0, choose_launch(operands, /*may_be_quantised=*/false, device)};
}

/// Moves `scratch` past what it writes.
void stage(stream &stream, const tensor_view &cache, cache_rows &rows, std::uint8_t *&scratch) {
  if (is_f16(cache))
    return;
  const auto items = static_cast<std::uint32_t>(cache.elements() / 8);
  launch(stream.queue(), divide_up(items, stage_kernel::sub_groups * lanes), 0,
         stage_kernel{cache, items, reinterpret_cast<f16x8 *>(scratch)});
  const std::int64_t row_bytes = 2 * cache.extent[0], line_bytes = cache.extent[2] * row_bytes;
  rows = {
      {scratch, line_bytes, row_bytes, cache.extent[3] == 1 ? 0 : line_bytes * cache.extent[1]}};
  scratch += staged_bytes(cache);
}

} // namespace

bool serves(const attention &work, const device_facts &device) {
  const generic_attention &op = work.op;
  if (work.has_single_rows)
    return suits_single_rows(op, device) && single_rows_take_prologue(op);
  const index4 &queries = op.queries.extent;
  const auto is_head = [](std::int64_t size) { return size % 8 == 0 && size <= max_head_size; };
  const auto tiles = [&](const tensor_view &view, int axis) {
    return view.extent[axis] == 1 || view.extent[axis] == queries[axis];
  };
  return op.keys.elements() != 0 && op.values.elements() != 0 && op.positions() != 0 &&
         is_head(op.keys.extent[0]) && is_head(op.values.extent[0]) &&
         op.keys.extent[2] == op.values.extent[2] && op.keys.extent[3] == op.values.extent[3] &&
         queries[2] % op.keys.extent[2] == 0 && tiles(op.keys, 3) &&
         (!op.mask.data || (tiles(op.mask, 2) && tiles(op.mask, 3))) &&
         (!op.sinks.data || (op.sinks.type == element_type::f32 && op.sinks.stride[0] == 4)) &&
         op.queries.rows() <= max_count && op.positions() <= max_count &&
         has_aligned_rows(op.queries, element_type::f32) &&
         has_aligned_rows(op.output, element_type::f32) &&
         scratch_bytes(work, device) <= most_staged_bytes &&
         choose(work, device).launch.local_bytes <= device.local_memory_bytes;
}

bool takes_prologue(const attention &work, const device_facts &device) {
  if (work.has_single_rows)
    return true;
  const generic_attention &op = work.op;
  const attention_launch launch = choose(work, device).launch;
  return op.queries.extent[1] == 1 && op.queries.extent[3] == 1 && !op.cache_rows.data &&
         is_f16(op.keys) && is_f16(op.values) && !launch.is_prefill &&
         op.keys.extent[0] == launch.stretch && op.values.extent[0] == launch.stretch;
}

bool uses_visible_keys(const attention &work, const device_facts &device) {
  return !work.has_single_rows && work.op.mask.data && work.op.mask.extent[2] == 1 &&
         choose(work, device).launch.is_prefill;
}

std::int64_t scratch_bytes(const attention &work, const device_facts &device) {
  if (work.has_single_rows)
    return partial_bytes(work.op);
  const auto [stages, launch] = choose(work, device);
  return launch.scratch_bytes +
         (stages ? staged_bytes(work.op.keys) + staged_bytes(work.op.values) : 0);
}

void enqueue(stream &stream, const attention &work, void *scratch) {
  if (work.has_single_rows) {
    enqueue(launcher{stream.queue(), false, &stream.facts()},
            tiled_attention{work.op, static_cast<float *>(scratch)}, work.prologue);
    return;
  }
  const auto [stages, launch] = choose(work, stream.facts());
  attention_operands operands = operands_of(work);
  auto *rest = static_cast<std::uint8_t *>(scratch);
  if (stages) {
    stage(stream, work.op.keys, operands.keys, rest);
    stage(stream, work.op.values, operands.values, rest);
  }
  if (launch.is_prefill)
    launch_prefill(stream, operands, visible_of(work), launch, reinterpret_cast<float *>(rest));
  else if (launch.is_latent)
    launch_latent(stream, operands, launch, reinterpret_cast<float *>(rest));
  else
    launch_decode(stream, operands, work.prologue, launch, reinterpret_cast<float *>(rest));
}

} // namespace tandem::ggml::tuned
