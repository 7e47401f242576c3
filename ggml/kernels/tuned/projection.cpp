#include "kernels/tuned/projection.hpp"

#include "kernels/tuned/launch_choice.hpp"
#include "kernels/tuned/tuned_formats.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace tandem::ggml::tuned {
namespace {

constexpr std::int64_t max_tokens = 1 << 24;
constexpr std::int64_t max_blocks = 1 << 30;

struct format_facts {
  std::uint32_t slice_bytes;
  element_type companion;
};

format_facts facts_of(element_type type) {
  format_facts facts{};
  visit_format(tuned_formats{}, type, [&]<class Format>(const Format &) {
    facts = {band_layout<Format>::slice_bytes, companion_of<Format>::type};
  });
  return facts;
}

bool is_aligned(const void *address, std::int64_t stride = 0, std::size_t bytes = 16) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0 && stride % 4 == 0;
}

bool can_rotate(const rotation &rope, std::int64_t rows) {
  if (rope.head_size <= 0 || rope.head_size % 4 != 0 || rows % rope.head_size != 0 ||
      rope.rotated_size <= 0 || rope.rotated_size % 2 != 0)
    return false;
  return !rope.split_halves ||
         (rope.rotated_size == rope.head_size && rope.head_size % unit_rows == 0);
}

bool can_finish(const product &one, const rotation &rope) {
  const bool halves = one.destination_type == element_type::f16;
  return (halves || one.destination_type == element_type::f32) &&
         is_aligned(one.destination, one.destination_stride, halves ? 8 : 16) &&
         is_aligned(one.bias) && is_aligned(one.residual, one.residual_stride) &&
         (!one.rotated || can_rotate(rope, one.weights.rows));
}

rotation_terms terms_of(const rotation &rope) {
  const auto size = static_cast<float>(rope.rotated_size);
  rotation_terms terms{rope.positions,
                       rope.frequency_factors,
                       static_cast<std::uint32_t>(rope.head_size),
                       static_cast<std::uint32_t>(rope.rotated_size / 2),
                       rope.split_halves,
                       -2 * std::log2(rope.frequency_base) / size,
                       rope.frequency_scale,
                       rope.extrapolation,
                       0,
                       0,
                       rope.attention_factor};
  if (rope.extrapolation != 0) {
    // The pair that makes this many turns over the context that the model was trained on.
    const auto pair_with = [&](float turns) {
      return size *
             std::log(static_cast<float>(rope.original_context) /
                      (turns * 2 * std::numbers::pi_v<float>)) /
             (2 * std::log(rope.frequency_base));
    };
    terms.ramp_start = std::max(0.0F, std::floor(pair_with(rope.beta_fast)));
    terms.ramp_slope =
        1 / std::max(0.001F,
                     std::min(size - 1, std::ceil(pair_with(rope.beta_slow))) - terms.ramp_start);
    terms.magnitude *= 1 - 0.1F * std::log(rope.frequency_scale);
  }
  return terms;
}

product_part part_of(const projection &work, const product &one, std::uint32_t first_unit) {
  const std::int64_t band_bytes =
      one.weights.depth / slice_depth * facts_of(one.weights.type).slice_bytes;
  const std::uint32_t run =
      one.rotated && work.rope.split_halves ? work.rope.head_size / unit_rows : 1;
  product_part part{static_cast<const std::uint8_t *>(one.weights.data),
                    run * band_bytes,
                    first_unit,
                    run,
                    one.bias,
                    one.residual,
                    one.residual_stride,
                    one.destination,
                    one.destination_stride,
                    one.destination_rows,
                    one.rotated,
                    one.destination_type == element_type::f16};
  if (work.gated) {
    part.run = one.weights.rows / band_rows;
    part.lower_offset = reinterpret_cast<std::intptr_t>(work.products[1].weights.data) -
                        reinterpret_cast<std::intptr_t>(one.weights.data);
  }
  return part;
}

/// The products that one kernel can take.
struct batch {
  element_type type;
  product_set products;
};

std::vector<batch> batches_of(const projection &work) {
  std::vector<const product *> left;
  for (const product &one : std::span(work.products, work.gated ? 1 : work.product_count))
    left.push_back(&one);
  // A format that has a companion goes first, and takes that along.
  std::ranges::partition(left, [](const product *one) {
    return facts_of(one->weights.type).companion != one->weights.type;
  });

  std::vector<batch> batches;
  while (!left.empty()) {
    batch &next = batches.emplace_back(batch{left.front()->weights.type, {}});
    product_set &set = next.products;
    set.gated = work.gated;
    set.input = {work.input,
                 work.input_stride,
                 work.norm_weight,
                 work.norm_epsilon,
                 static_cast<std::uint32_t>(work.tokens),
                 static_cast<std::uint32_t>(left.front()->weights.depth)};
    for (product_part &part : set.parts)
      part.first_unit = product_set::absent;
    product_part *unused = set.parts;
    const auto take = [&](element_type type) {
      const auto matches = [&](const product *one) { return one->weights.type == type; };
      for (const product *one : left) {
        if (!matches(one))
          continue;
        *unused++ = part_of(work, *one, set.units);
        set.units += one->weights.rows / (work.gated ? band_rows : unit_rows);
        if (one->rotated)
          set.rope = terms_of(work.rope);
      }
      std::erase_if(left, matches);
    };
    take(next.type);
    set.main_units = set.units;
    take(facts_of(next.type).companion);
  }
  return batches;
}

std::optional<mat_vec_shape> mat_vec_of(const batch &one, const device_facts &device) {
  return choose_mat_vec(one.products, tile_slices * facts_of(one.type).slice_bytes, device);
}

bool takes_mat_vec(const std::vector<batch> &batches, const device_facts &device) {
  return std::ranges::all_of(batches,
                             [&](const batch &one) { return mat_vec_of(one, device).has_value(); });
}

/// Where a launch's scratch lies, in bytes. The panels come first; all batches share them.
struct scratch_layout {
  std::int64_t scales_at;
  std::int64_t partials_at;
  std::int64_t bytes;

  scratch_layout(const activations &input, const mat_mat_shape &shape) {
    const std::int64_t columns = std::int64_t{shape.token_blocks} * shape.columns;
    const std::int64_t float_bytes = sizeof(float);
    scales_at = columns * input.tiles() * tile_depth * 2;
    partials_at = scales_at + columns * float_bytes;
    bytes = partials_at;
    if (shape.splits > 1)
      bytes +=
          columns * shape.splits * shape.row_blocks * shape.sub_groups * unit_rows * float_bytes;
  }
};

} // namespace

bool serves(const projection &work, const device_facts &device) {
  if (work.product_count < 1 || work.product_count > projection::max_products || work.tokens < 1 ||
      work.tokens > max_tokens || !is_aligned(work.input, work.input_stride) ||
      !is_aligned(work.norm_weight) ||
      device.local_memory_bytes < static_cast<int>(mat_mat_shape::local_bytes(32)))
    return false;
  const weight_matrix &first = work.products[0].weights;
  const weight_matrix &second = work.products[1].weights;
  if (work.gated &&
      (work.product_count != 2 || first.type != second.type || first.rows != second.rows))
    return false;
  return std::ranges::all_of(std::span(work.products, work.product_count), [&](const product &one) {
    return can_tile(one.weights) && is_aligned(one.weights.data) &&
           one.weights.depth == first.depth &&
           one.weights.rows / 16 * (work.tokens / 32) < max_blocks && can_finish(one, work.rope);
  });
}

bool may_overwrite_input(const projection &work, const device_facts &device) {
  return !takes_mat_vec(batches_of(work), device);
}

std::int64_t scratch_bytes(const projection &work, const device_facts &device) {
  const std::vector<batch> batches = batches_of(work);
  std::int64_t bytes = 0;
  if (!takes_mat_vec(batches, device))
    for (const batch &one : batches)
      bytes = std::max(
          bytes, scratch_layout(one.products.input, choose_mat_mat(one.products, device)).bytes);
  return bytes;
}

void enqueue(stream &stream, const projection &work, void *scratch) {
  const std::vector<batch> batches = batches_of(work);
  const bool few_tokens = takes_mat_vec(batches, stream.facts());
  for (const batch &one : batches) {
    visit_format(tuned_formats{}, one.type, [&]<class Format>(const Format &) {
      if (const auto shape = mat_vec_of(one, stream.facts()); shape && few_tokens) {
        format_kernels<Format>::mat_vec(stream.queue(), one.products, *shape);
        return;
      }
      const mat_mat_shape shape = choose_mat_mat(one.products, stream.facts());
      const scratch_layout layout(one.products.input, shape);
      auto *const base = static_cast<std::uint8_t *>(scratch);
      const mat_mat_scratch memory{base, reinterpret_cast<float *>(base + layout.scales_at),
                                   reinterpret_cast<float *>(base + layout.partials_at),
                                   stream.counters()};
      if (&one == &batches.front())
        prepare_panels(stream.queue(), one.products.input, shape, memory);
      format_kernels<Format>::mat_mat(stream.queue(), one.products, shape, memory);
    });
  }
}

} // namespace tandem::ggml::tuned
