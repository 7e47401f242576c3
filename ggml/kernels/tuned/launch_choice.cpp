#include "kernels/tuned/launch_choice.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace tandem::ggml::tuned {
namespace {

std::uint32_t knob(const char *name, std::uint32_t otherwise) {
  const char *value = std::getenv(name);
  return value ? std::atoi(value) : otherwise;
}

constexpr std::uint32_t min_readers = 4;
constexpr std::uint32_t max_readers = 11;
constexpr std::uint32_t max_slots = 8;
// The driver keeps some local memory for each group.
constexpr std::uint32_t pairing_margin = 3072;

constexpr std::uint32_t max_splits = 16;
// In the time of one tile: starting and finishing a group, and exchanging a split's sums.
constexpr std::uint64_t group_overhead = 2;
constexpr std::uint64_t split_overhead = 2;

} // namespace

std::optional<mat_vec_shape> choose_mat_vec(const product_set &products, slot_sizes sizes,
                                            bool is_alternate, const device_facts &device) {
  const activations &input = products.input;
  const route_table &routes = products.routes;
  // Each route reads its expert for itself, which costs little while few of them meet.
  if (input.tokens > (routes.exists()
                          ? std::max(routes.per_token, routes.experts * knob("K_ROUTES", 4) / 4)
                          : knob("K_TOKENS", mat_vec_shape::max_tokens)))
    return std::nullopt;

  // One group for each compute unit, so that all of them have room for the next kernel's.
  mat_vec_shape shape{};
  shape.tokens = routes.exists() ? 1 : input.tokens;

  shape.variant = knob("K_VARIANT", 0);
  const std::uint32_t other_units = products.units - products.main_units;
  const std::uint32_t places = std::max(device.compute_units / (input.tokens / shape.tokens), 1U);
  const std::uint32_t waves = divide_up(products.units, 128 * places);
  shape.groups = std::clamp<std::uint32_t>(waves * places, other_units > 0 ? 2 : 1, products.units);
  const auto other_groups = static_cast<std::uint32_t>(
      divide_up<std::uint64_t>(std::uint64_t{other_units} * shape.groups, products.units));
  shape.main_groups = std::max(shape.groups - other_groups, 1U);
  std::uint32_t most_units = divide_up(products.main_units, shape.main_groups);
  if (other_units > 0)
    most_units = std::max(most_units, divide_up(other_units, shape.groups - shape.main_groups));
  const auto all_bytes = static_cast<std::uint32_t>(device.local_memory_bytes);
  const std::uint32_t budget =
      device.starts_kernels_early ? all_bytes / 2 - pairing_margin : all_bytes - pairing_margin;
  const std::uint32_t table_bytes = input.tiles() * mat_vec_shape::max_tokens * sizeof(float);
  shape.token_bytes = input.tiles() * tile_depth * 2 + 64; // two tokens' reads meet in no bank
  const std::uint32_t sum_bytes =
      (max_readers + most_units) * shape.tokens * unit_rows * sizeof(float);
  const std::uint32_t copy_bytes = max_readers * max_slots * sizeof(std::uint64_t);
  const std::uint64_t fixed_bytes =
      std::uint64_t{shape.tokens} * shape.token_bytes + 4 * table_bytes + sum_bytes + copy_bytes;
  const std::uint32_t largest_slot =
      other_units > 0 ? std::max(sizes.main, sizes.companion) : sizes.main;
  if (fixed_bytes + min_readers * largest_slot > budget)
    return std::nullopt;

  const auto ring_bytes = static_cast<std::uint32_t>(budget - fixed_bytes) / 128 * 128;
  shape.readers = std::min(ring_bytes / largest_slot, knob("K_READERS", 8));
  shape.slots = std::min(ring_bytes / (shape.readers * sizes.main), knob("K_SLOTS", max_slots));
  shape.companion_slots =
      std::min(ring_bytes / (shape.readers * sizes.companion), knob("K_SLOTS", max_slots));
  shape.lead = knob("K_LEAD", 0);
  shape.input_at = ring_bytes;
  shape.scales_at = shape.input_at + shape.tokens * shape.token_bytes;
  shape.squares_at = shape.scales_at + table_bytes;
  shape.group_sums_at = shape.squares_at + table_bytes;
  shape.sums_at = shape.group_sums_at + 2 * table_bytes;
  shape.copies_at = shape.sums_at + sum_bytes;
  shape.local_bytes = shape.copies_at + copy_bytes;
  shape.sub_groups = 12;

  // A compute unit should hold a group of this kernel and one of the next, but never two of this:
  // they would take twice as long. So one takes more than half of the local memory, and the next
  // more than half of the registers.
  const std::uint32_t pairing = knob("K_PAIR", 1);
  if (device.starts_kernels_early && is_alternate && pairing == 1)
    shape.sub_groups = 20;
  else if (device.starts_kernels_early && pairing != 0)
    shape.local_bytes = all_bytes / 2 + pairing_margin / 3;
  return shape;
}

mat_mat_shape choose_mat_mat(const product_set &products, const device_facts &device) {
  const activations &input = products.input;
  const auto local_bytes = static_cast<std::uint32_t>(device.local_memory_bytes);
  const route_table &routes = products.routes;
  // Popular experts get far more routes than the mean.
  const std::uint32_t tokens_together =
      routes.exists() ? input.tokens / routes.experts * knob("K_SKEW", 6) / 4 : input.tokens;
  std::uint32_t columns = 32;
  while (columns < std::min(tokens_together, knob("K_COLUMNS", 128)) &&
         mat_mat_shape::local_bytes(2 * columns) <= local_bytes)
    columns *= 2;
  const std::uint64_t places =
      std::uint64_t{std::min(local_bytes / mat_mat_shape::local_bytes(columns), 2U)} *
      device.compute_units;

  mat_mat_shape best{};
  std::uint64_t least_time = std::numeric_limits<std::uint64_t>::max();
  for (std::uint32_t sub_groups = 8; sub_groups <= (columns == 128 ? knob("K_WIDE", 12) : 8);
       sub_groups += 4) {
    mat_mat_shape shape{};
    shape.columns = columns;
    shape.sub_groups = sub_groups;
    shape.token_blocks = routes.exists()
                             ? input.tokens / columns + std::min(routes.experts, input.tokens)
                             : divide_up(input.tokens, columns);
    shape.main_row_blocks = divide_up(products.main_units, sub_groups);
    shape.row_blocks =
        shape.main_row_blocks + divide_up(products.units - products.main_units, sub_groups);
    const std::uint64_t blocks = std::uint64_t{shape.row_blocks} * shape.token_blocks;
    for (std::uint32_t splits = 1;
         splits <= (blocks <= std::min<std::uint64_t>(places, stream::counter_count)
                        ? knob("K_SPLITS", max_splits)
                        : 1);
         ++splits) {
      shape.split_tiles = divide_up(input.tiles(), splits);
      shape.splits = divide_up(input.tiles(), shape.split_tiles);
      const std::uint64_t time =
          divide_up(blocks * shape.splits, places) * (sub_groups == 12 ? knob("K_COST", 11) : 8) *
          (shape.split_tiles + group_overhead + (shape.splits > 1 ? split_overhead : 0));
      if (time < least_time) {
        least_time = time;
        best = shape;
      }
    }
  }
  return best;
}

} // namespace tandem::ggml::tuned
