#include "kernels/matmul/launch_choice.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t max_group_block_pairs = 128;
constexpr std::uint32_t min_readers = 4;
constexpr std::uint32_t single_token_readers = 8;
constexpr std::uint32_t max_readers = 12;
constexpr std::uint32_t many_routed_tiles = 256;
constexpr std::uint32_t lookahead = 4;
constexpr std::uint32_t max_slots = 8;
constexpr std::uint32_t max_staged_epilogues = 128;
// The driver keeps some local memory for each group.
constexpr std::uint32_t pairing_margin = 3072;

// What a compute unit streams while a step that sums routes would run.
constexpr std::uint32_t summing_step_bytes = 40 << 10;

// For each compute unit and each step until the next matmul. More delays the end of the kernel.
constexpr std::uint64_t head_start_bytes = 24 << 10;

constexpr std::uint32_t max_columns = 128;
// Up to so many routes for each expert, two narrow blocks beat a wide one that is half empty.
constexpr std::uint32_t most_narrow_routes = 80;
// For groups of 8 and of 12 sub-groups.
constexpr std::uint64_t tile_time = 8;
constexpr std::uint64_t wide_tile_time = 11;
constexpr std::uint32_t max_splits = 16;
// In the time of one tile: starting and finishing a group, and exchanging a split's sums.
constexpr std::uint64_t group_overhead = 2;
constexpr std::uint64_t split_overhead = 2;

/// The rows of results that take the groups in turn.
std::uint32_t results_of(const matmul_set &set) {
  return set.routes.exists() ? set.input.tokens / set.routes.per_result : 1;
}

/// Groups that sum routes take larger pieces of work, which come out less even.
bool gains_by_summing(const matmul_set &set, std::uint32_t most_tiles, slot_sizes sizes,
                      std::uint32_t groups) {
  const std::uint64_t all_tiles =
      std::uint64_t{set.input.tokens} * set.block_pairs * set.input.tiles();
  return (most_tiles - all_tiles / groups) * sizes.main <= summing_step_bytes;
}

/// Sets the numbers of groups, and returns the most block pairs that one of them gets.
std::uint32_t deal_block_pairs(const matmul_set &set, slot_sizes sizes, const device_facts &device,
                               matvec_shape &shape) {
  const std::uint32_t results = results_of(set);
  const std::uint32_t other_block_pairs = set.block_pairs - set.main_block_pairs;
  const std::uint32_t least_groups =
      results * divide_up(set.block_pairs, max_group_block_pairs / set.routes.per_result) +
      (other_block_pairs > 0 ? 1 : 0);
  const auto places = static_cast<std::uint32_t>(device.compute_units);
  shape.main_groups = shape.groups = divide_up(least_groups, places) * places;
  shape.first_companion_group = shape.groups;
  if (other_block_pairs == 0)
    return divide_up(set.block_pairs, shape.groups / results);

  const auto most_bytes = [&](std::uint32_t main_groups) {
    return std::max(std::uint64_t{divide_up(set.main_block_pairs, main_groups)} * sizes.main,
                    std::uint64_t{divide_up(other_block_pairs, shape.groups - main_groups)} *
                        sizes.companion);
  };
  shape.main_groups = std::ranges::min(std::views::iota(1U, shape.groups), {}, most_bytes);
  shape.first_companion_group = shape.main_groups;
  return std::max(divide_up(set.main_block_pairs, shape.main_groups),
                  divide_up(other_block_pairs, shape.groups - shape.main_groups));
}

void write_deals(const matmul_set &set, matvec_shape &shape) {
  const auto deal = [&](std::uint32_t first, std::uint32_t block_pairs, std::uint32_t groups) {
    const std::uint32_t least = block_pairs / groups;
    const auto run = [&](std::uint32_t share) {
      return divisor(std::max(
          divide_up(share * set.input.tiles(), shape.readers / set.routes.per_result), 1U));
    };
    return matvec_shape::deal{first, least, block_pairs % groups, {run(least), run(least + 1)}};
  };
  shape.tiles = divisor(set.input.tiles());
  shape.results = divisor(results_of(set));
  shape.favoured_results = shape.main_groups % shape.results;
  shape.deals[0] = deal(0, set.main_block_pairs, shape.main_groups / shape.results + 1);
  shape.deals[1] = deal(0, set.main_block_pairs, shape.main_groups / shape.results);
  if (shape.groups > shape.main_groups)
    shape.deals[2] = deal(set.main_block_pairs, set.block_pairs - set.main_block_pairs,
                          shape.groups - shape.main_groups);
}

/// Places what follows the rings in local memory, and returns its end.
std::uint64_t lay_out(const matmul_set &set, const matvec_prologue &prologue,
                      std::uint32_t most_block_pairs, std::uint64_t end, matvec_shape &shape) {
  const auto take = [&](std::uint64_t bytes) {
    return static_cast<std::uint32_t>(std::exchange(end, end + bytes));
  };
  const std::uint64_t summed = set.routes.per_result.value();
  const std::uint64_t tiles = set.input.tiles(), tokens = shape.input.tokens;
  shape.input.token_bytes = tiles * tile_k * 2 + 64; // two tokens' reads meet in no bank
  shape.input.values_at = take(tokens * shape.input.token_bytes);
  shape.input.scales_at = take(tiles * token_layout::max_tokens * sizeof(float));
  shape.input.group_sums_at = take(tokens == 1 ? tiles * tile_slices * sizeof(float4) : 0);
  shape.input.route_bytes = end - shape.input.values_at;
  take((summed - 1) * shape.input.route_bytes);
  shape.squares_at = take(tokens * matvec_shape::sub_groups * sizeof(float));
  shape.sums_at = take((shape.sub_groups + summed * most_block_pairs) * tokens * block_pair_rows *
                       sizeof(float));
  shape.epilogues_at =
      take(std::uint64_t{shape.staged_epilogues} * matvec_shape::staged_epilogue_bytes);
  shape.grid_at = take(set.grid_bytes);
  shape.choice_at = take(prologue.choice.exists() ? prologue.choice.local_bytes() : 0);
  shape.moments_at = take(prologue.norm.exists ? lanes * sizeof(float) : 0);
  shape.copies_at = take(std::uint64_t{shape.sub_groups} * max_slots * sizeof(std::uint64_t));
  shape.share_at = take(sizeof(matvec_shape::share));
  shape.routes_at = take(summed * sizeof(matvec_shape::route_terms));
  shape.progress_at = take(sizeof(std::uint32_t));
  return end;
}

/// A compute unit should hold a group of this kernel and one of the next, but never two of one
/// kernel, which would take twice as long. So one kernel takes just over half of the local memory.
/// The next takes the rest, and finds that kernel on every compute unit.
///
/// That would leave the rings too short on a smaller card, for the routes of a batch, and beside
/// tokens that nearly fill the half. For yet longer ones the matmul is as quick.
bool can_share_units(const matmul_set &set, std::uint64_t fixed_bytes, bool has_many_routes,
                     const device_facts &device) {
  const auto all_bytes = static_cast<std::uint64_t>(device.local_memory_bytes);
  if (!device.starts_kernels_early || all_bytes <= ampere_local_bytes)
    return false;
  if (set.routes.exists())
    return !has_many_routes || set.input.tokens <= set.routes.per_token.value();
  return set.input.tokens == 1 || fixed_bytes <= all_bytes / 3 || fixed_bytes >= all_bytes / 2;
}

void write_loads(const activations &input, matvec_shape &shape) {
  const auto load = [&](const float *row, std::uint32_t turn) {
    const std::uint32_t offset = turn * shape.row_converters * tile_k;
    return row && offset < input.k ? matvec_shape::input_load{row + offset, input.k - offset}
                                   : matvec_shape::input_load{input.data, 0};
  };
  for (std::uint32_t i = 0; i < matvec_shape::round_loads; ++i)
    shape.loads[i] =
        load(i < shape.round_tiles ? input.data : input.norm_weight, i % shape.round_tiles);
}

/// Readers help to convert the input, unless the others need only one round for it and the readers
/// have weights to fetch meanwhile. A kernel that shares no unit starts late, so there the readers
/// go on fetching for up to two rounds.
void choose_converters(const matmul_set &set, std::uint32_t most_tiles, bool shares_units,
                       matvec_shape &shape) {
  constexpr std::uint32_t all = matvec_shape::sub_groups;
  const std::uint32_t rows = shape.input.tokens * set.routes.per_result.value();
  shape.input_rows = divisor(rows);
  shape.round_tiles = matvec_shape::round_loads / (set.input.norm_weight ? 2 : 1);
  const std::uint32_t tiles_at_once = shape.round_tiles * ((all - shape.readers) / rows);
  const bool is_short_input = set.input.tiles() <= tiles_at_once;
  const bool is_long_stream = most_tiles > shape.readers * (shape.slots + lookahead);
  const bool waits_for_routes = set.routes.exists() && !set.routes.is_settled;
  // The operands of staged epilogues travel with the input, so their work-items must convert.
  const std::uint32_t first_stager = all - divide_up(shape.staged_epilogues, +lanes);
  if (shares_units ? is_short_input && (is_long_stream || waits_for_routes)
                   : set.input.tiles() <= 2 * tiles_at_once)
    shape.first_converter = std::min(shape.readers, first_stager);
  if (is_short_input && is_long_stream)
    shape.lookahead = lookahead;
  shape.row_converters = (all - shape.first_converter) / rows;
  shape.square_parts = std::min(shape.row_converters, set.input.tiles());
  write_loads(set.input, shape);
}

/// All sub-groups convert for a first norm. The last then only fetch the epilogues' operands.
void leave_input_to_first_norm(const matmul_set &set, matvec_shape &shape) {
  shape.first_converter = matvec_shape::sub_groups - divide_up(shape.staged_epilogues, +lanes);
  shape.square_parts = std::min(+matvec_shape::sub_groups, set.input.tiles());
}

/// The blocks that a matmul may take.
struct block_choice {
  std::uint32_t columns;
  std::uint32_t residents;
  std::uint32_t fewest_sub_groups, most_sub_groups;
};

block_choice f16_blocks(std::uint32_t tokens, weight_kind weights, std::uint32_t local_bytes,
                        std::uint32_t grid_room) {
  const auto bytes_for = [&](std::uint32_t columns) {
    return matmul_shape::local_bytes(columns) + grid_room;
  };
  std::uint32_t columns = 32;
  while (columns < std::min(tokens, max_columns) && bytes_for(2 * columns) <= local_bytes)
    columns *= 2;
  // The driver keeps 1 KB for the second.
  const std::uint32_t residents = 2 * bytes_for(columns) + 1024 <= local_bytes ? 2 : 1;
  // Where a unit has room for the tokens of one narrow group only, that is twice as tall.
  const bool is_wide = columns == max_columns;
  const std::uint32_t fewest = weights == weight_kind::light && !is_wide && residents == 1 ? 16 : 8;
  return {columns, residents, fewest, weights != weight_kind::plain && is_wide ? 12 : fewest};
}

} // namespace

std::optional<matvec_shape> choose_matvec(const matmul_set &set, const matvec_prologue &prologue,
                                          slot_sizes sizes, bool is_alternate,
                                          const device_facts &device) {
  const activations &input = set.input;
  const route_table &routes = set.routes;
  // Each route reads its expert for itself, which costs little while few of them meet.
  if (input.tokens >
      (routes.exists() ? std::max(routes.per_token.value(), routes.experts) : most_matvec_tokens))
    return std::nullopt;
  const std::uint32_t summed = routes.per_result.value();
  if (summed > matvec_shape::sub_groups)
    return std::nullopt;

  matvec_shape shape{};
  const std::uint32_t tokens = shape.input.tokens = routes.exists() ? 1 : input.tokens;
  const std::uint32_t most_block_pairs = deal_block_pairs(set, sizes, device, shape);
  const std::uint32_t most_tiles = most_block_pairs * summed * input.tiles();
  if (summed > 1 && !gains_by_summing(set, most_tiles, sizes, shape.groups))
    return std::nullopt;
  if (const std::uint32_t pairs = row_block_size * most_block_pairs * tokens;
      pairs <= max_staged_epilogues)
    shape.staged_epilogues = pairs;

  const auto all_bytes = static_cast<std::uint32_t>(device.local_memory_bytes);
  const std::uint64_t fixed_bytes = lay_out(set, prologue, most_block_pairs, 0, shape);
  const bool has_many_routes = routes.exists() && most_tiles >= many_routed_tiles;
  const bool shares_units = can_share_units(set, fixed_bytes, has_many_routes, device);
  const std::uint32_t budget = all_bytes / (shares_units ? 2 : 1) - pairing_margin;
  const std::uint32_t largest_slot = std::max(sizes.main, sizes.companion);
  // Each of the routes that are summed has readers of its own, and all have as many.
  const std::uint32_t fewest_readers = divide_up(min_readers, summed) * summed;
  if (fixed_bytes + fewest_readers * largest_slot > budget)
    return std::nullopt;
  const auto ring_bytes = static_cast<std::uint32_t>(budget - fixed_bytes) / 128 * 128;
  shape.local_bytes = lay_out(set, prologue, most_block_pairs, ring_bytes, shape);
  if (shares_units && !is_alternate)
    shape.local_bytes = all_bytes / 2 + pairing_margin / 3;

  // Weights that are slow to decode want as many readers as there are, and so do many routes, which
  // meet in the cache. With one slot, a reader would stand idle while each tile travels.
  // Turing's readers do the copying themselves, so there a second slot is of no use.
  const bool copies_in_background = device.local_memory_bytes > turing_local_bytes;
  const bool wants_all = !copies_in_background || set.grid_bytes != 0 || has_many_routes;
  const std::uint32_t wanted = wants_all     ? shape.sub_groups
                               : tokens == 1 ? single_token_readers
                                             : max_readers;
  const std::uint32_t room = ring_bytes / ((copies_in_background ? 2 : 1) * largest_slot);
  shape.readers = std::max(std::min(room, wanted) / summed * summed, fewest_readers);
  shape.slots = std::min(ring_bytes / (shape.readers * sizes.main), max_slots);
  shape.companion_slots = std::min(ring_bytes / (shape.readers * sizes.companion), max_slots);
  if (prologue.norm.exists)
    leave_input_to_first_norm(set, shape);
  else
    choose_converters(set, most_tiles, shares_units, shape);
  write_deals(set, shape);
  return shape;
}

matvec_form choose_form(const matmul &work, const matmul_set &set, const device_facts &device) {
  if (!set.routes.exists() && set.input.tokens > 1)
    return matvec_form::tokens;
  const bool has_own_code = device.local_memory_bytes > ampere_local_bytes;
  return set.routes.shares || work.is_among_sums || !has_own_code ? matvec_form::summing
                                                                  : matvec_form::single;
}

head_start choose_head_start(const matmul &work, const matvec_shape &shape,
                             const device_facts &device) {
  head_start made{};
  if (device.starts_kernels_early)
    return made;
  const auto matrices = work.next_weights | std::views::take(head_start::max_matrices);
  std::uint64_t all_bytes = 0;
  for (const auto &matrix : matrices)
    all_bytes += matrix.size();
  const std::uint64_t wanted =
      std::min({all_bytes, device.cache_bytes / 3,
                head_start_bytes * device.compute_units * work.steps_to_next});
  const std::uint32_t pieces = shape.groups * shape.sub_groups;
  for (const auto &matrix : matrices) {
    const std::uint64_t stride = matrix.size() / pieces / head_start::line * head_start::line;
    made.matrices[made.count++] = {matrix.data(), static_cast<std::uint32_t>(stride),
                                   static_cast<std::uint32_t>(stride * wanted / all_bytes)};
  }
  return made;
}

matmul_shape choose_matmul(const matmul_set &set, weight_kind weights, std::uint32_t grid_room,
                           bool allows_bytes, const device_facts &device) {
  const activations &input = set.input;
  const auto local_bytes = static_cast<std::uint32_t>(device.local_memory_bytes);
  const route_table &routes = set.routes;
  // Popular experts get far more routes than the mean.
  const std::uint32_t mean = routes.exists() ? input.tokens / routes.experts : input.tokens;
  const std::uint32_t tokens_together = !routes.exists()             ? mean
                                        : mean <= most_narrow_routes ? std::min(mean * 3 / 2, 64U)
                                                                     : max_columns;
  // With fewer tokens, f16 keeps up with the memory.
  const std::uint32_t byte_sub_groups = device.local_memory_bytes > turing_local_bytes ? 16 : 8;
  const bool takes_bytes =
      allows_bytes && device.prefers_int8 && tokens_together > 32 &&
      matmul_shape::byte_local_bytes(byte_sub_groups) + grid_room <= local_bytes;
  const auto [columns, residents, fewest, most] =
      takes_bytes ? block_choice{byte_layout::columns, 1, byte_sub_groups, byte_sub_groups}
                  : f16_blocks(tokens_together, weights, local_bytes, grid_room);
  const std::uint64_t places = std::uint64_t{residents} * device.compute_units;

  matmul_shape best{};
  std::uint64_t least_time = std::numeric_limits<std::uint64_t>::max();
  for (std::uint32_t sub_groups = fewest; sub_groups <= most; sub_groups += 4) {
    matmul_shape shape{};
    shape.columns = columns;
    shape.sub_groups = sub_groups;
    shape.takes_bytes = takes_bytes;
    shape.token_blocks = routes.exists()
                             ? input.tokens / columns + std::min(routes.experts, input.tokens)
                             : divide_up(input.tokens, columns);
    shape.main_n_blocks = divide_up(set.main_block_pairs, sub_groups);
    shape.n_blocks =
        shape.main_n_blocks + divide_up(set.block_pairs - set.main_block_pairs, sub_groups);
    const std::uint64_t blocks = std::uint64_t{shape.n_blocks} * shape.token_blocks;
    for (std::uint32_t splits = 1; splits <= (blocks <= places ? max_splits : 1); ++splits) {
      shape.split_tiles = divide_up(input.tiles(), splits);
      shape.splits = divide_up(input.tiles(), shape.split_tiles);
      const std::uint64_t time =
          divide_up(blocks * shape.splits, places) *
          (sub_groups == 12 ? wide_tile_time : tile_time) *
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
