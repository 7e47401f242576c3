#include "kernels/tuned/projection.hpp"

#include "kernels/tuned/launch_choice.hpp"
#include "kernels/tuned/tuned_formats.hpp"

#include <algorithm>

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

std::int64_t expert_rows(const projection &work, const product &one) {
  return one.weights.rows / work.routes.experts;
}

std::int64_t columns_of(const projection &work) {
  return work.tokens * work.routes.routes_per_token;
}

route_table table_of(const routing &routes) {
  const auto per_token = static_cast<std::uint32_t>(routes.routes_per_token);
  return {routes.choices,
          routes.choice_stride,
          per_token,
          routes.has_input_per_route ? 1 : per_token,
          static_cast<std::uint32_t>(routes.experts),
          routes.is_settled};
}

product_part part_of(const projection &work, const product &one, std::uint32_t first_unit) {
  const std::int64_t band_bytes =
      one.weights.depth / slice_depth * facts_of(one.weights.type).slice_bytes;
  const std::uint32_t run =
      one.rotated && work.rope.split_halves ? work.rope.head_size / unit_rows : 1;
  product_part part{static_cast<const std::uint8_t *>(one.weights.data),
                    run * band_bytes,
                    static_cast<std::uint64_t>(expert_rows(work, one) / band_rows * band_bytes),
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
    part.run = expert_rows(work, one) / band_rows;
    part.lower_offset = reinterpret_cast<std::intptr_t>(work.products[1].weights.data) -
                        reinterpret_cast<std::intptr_t>(one.weights.data);
  }
  return part;
}

/// The products that one kernel can take.
struct batch {
  element_type type;
  product_set products;
  bool is_alternate;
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
    batch &next = batches.emplace_back(batch{left.front()->weights.type, {}, work.is_alternate});
    product_set &set = next.products;
    set.gated = work.gated;
    set.routes = table_of(work.routes);
    set.input = {work.input,
                 work.input_stride,
                 work.norm_weight,
                 work.norm_epsilon,
                 static_cast<std::uint32_t>(columns_of(work)),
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
        set.units += expert_rows(work, *one) / (work.gated ? band_rows : unit_rows);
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
  const auto slot_bytes = [](element_type type) {
    return 2 * tile_slices * facts_of(type).slice_bytes;
  };
  return choose_mat_vec(
      one.products,
      {slot_bytes(one.type),
       slot_bytes(one.products.units > one.products.main_units ? facts_of(one.type).companion
                                                               : one.type)},
      one.is_alternate, device);
}

bool takes_mat_vec(const std::vector<batch> &batches, const device_facts &device) {
  return std::ranges::all_of(batches,
                             [&](const batch &one) { return mat_vec_of(one, device).has_value(); });
}

/// Where a launch's scratch lies, in bytes. The panels come first; all batches share them.
struct scratch_layout {
  std::int64_t scales_at;
  std::int64_t routes_at;
  std::int64_t blocks_at;
  std::int64_t partials_at;
  std::int64_t bytes;

  scratch_layout(const activations &input, const mat_mat_shape &shape) {
    const std::int64_t columns = std::int64_t{shape.token_blocks} * shape.columns;
    const std::int64_t float_bytes = sizeof(float);
    scales_at = columns * input.tiles() * tile_depth * 2;
    routes_at = scales_at + columns * float_bytes;
    blocks_at = routes_at + columns * std::int64_t{sizeof(std::uint32_t)};
    partials_at =
        blocks_at + divide_up(shape.token_blocks, 2U) * std::int64_t{2 * sizeof(route_block)};
    bytes = partials_at;
    if (shape.splits > 1)
      bytes +=
          columns * shape.splits * shape.row_blocks * shape.sub_groups * unit_rows * float_bytes;
  }
};

} // namespace

bool serves(const projection &work, const device_facts &device) {
  if (work.product_count < 1 || work.product_count > projection::max_products || work.tokens < 1 ||
      columns_of(work) > max_tokens || work.routes.experts > max_experts ||
      !is_aligned(work.input, work.input_stride) || !is_aligned(work.norm_weight) ||
      device.local_memory_bytes < static_cast<int>(mat_mat_shape::local_bytes(32)))
    return false;
  const weight_matrix &first = work.products[0].weights;
  const weight_matrix &second = work.products[1].weights;
  if (work.gated &&
      (work.product_count != 2 || first.type != second.type || first.rows != second.rows))
    return false;
  return std::ranges::all_of(std::span(work.products, work.product_count), [&](const product &one) {
    return can_tile(one.weights) && is_aligned(one.weights.data) &&
           one.weights.depth == first.depth && expert_rows(work, one) % unit_rows == 0 &&
           expert_rows(work, one) / unit_rows * (columns_of(work) / 32 + work.routes.experts) <
               max_blocks &&
           can_finish(one, work.rope);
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
      const mat_mat_scratch memory{base,
                                   reinterpret_cast<float *>(base + layout.scales_at),
                                   reinterpret_cast<route_block *>(base + layout.blocks_at),
                                   reinterpret_cast<std::uint32_t *>(base + layout.routes_at),
                                   reinterpret_cast<float *>(base + layout.partials_at),
                                   stream.counters()};
      if (&one == &batches.front()) {
        if (one.products.routes.exists())
          sort_routes(stream.queue(), one.products, shape, memory);
        prepare_panels(stream.queue(), one.products, shape, memory);
      }
      format_kernels<Format>::mat_mat(stream.queue(), one.products, shape, memory);
    });
  }
}

} // namespace tandem::ggml::tuned
