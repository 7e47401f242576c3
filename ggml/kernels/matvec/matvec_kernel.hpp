// A matmul of a few tokens, at the speed of memory.
//
// A group's tiles, block pair after block pair, are dealt in equal runs to its first sub-groups,
// the readers. Weights depend on no earlier kernel, so they start to arrive while the previous one
// ends. The last work-items run the epilogues.
//
// With routes, a group works on one row of the results. If that is a sum of several routes, each
// has its own readers.
#pragma once

#include "kernels/matvec/first_norm.hpp"
#include "kernels/matvec/group_routes.hpp"
#include "kernels/matvec/pair_epilogue.hpp"
#include "kernels/matvec/tile_ring.hpp"
#include "tile/f16_matvec.hpp"
#include "tile/int8_matvec.hpp"

#include <algorithm>
#include <optional>

namespace tandem::ggml::tuned {

static_assert(sizeof(pair_epilogue) == matvec_shape::staged_epilogue_bytes);

/// It leaves half of a unit's registers to the next kernel. Turing starts none early, and needs
/// them.
template <class Format, matvec_form Form, bool ForTuring = false> struct matvec_kernel {
  static constexpr bool is_single = Form != matvec_form::tokens;
  static constexpr bool can_sum = Form == matvec_form::summing;
  static constexpr std::uint32_t sub_groups = matvec_shape::sub_groups;

  Format format;
  matmul_set set;
  matvec_shape shape;
  matvec_prologue prologue;
  local_bytes local;

  [[sycl::reqd_sub_group_size(lanes)]] TANDEM_MAX_GROUP_SIZE(sub_groups * lanes *
                                                             (ForTuring ? 1 : 2))
      TANDEM_TARGETS(ForTuring ? "sm_75"
                     : Form == matvec_form::single
                         ? roomy_targets
                         : targets_from_ampere) void operator()(sycl::nd_item<1> item) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const share mine = share_of(group, group < shape.main_groups);
    if (item.get_local_id(0) == 0) {
      input_state().store(awaited);
      if (can_sum)
        kept_share() = mine;
    }
    sycl::group_barrier(item.get_group());
    if (!is_single || !set.routes.exists() || set.routes.is_settled)
      ext::release_successor();
    if (stages(item, mine))
      staged(piece_of(item)) = epilogue_of(piece_of(item), mine);
    const std::uint32_t expert = multiply(item, mine);
    const share kept = can_sum ? kept_share() : mine;
    finish(item, kept, can_sum && set.routes.exists() ? route_at(0).expert : expert);
    if (shape.successor.count != 0)
      prefetch_for_successor(kept.group * sub_groups + sub_group_of(item), lane_of(item));
  }

private:
  template <class Read>
  using operand = std::conditional_t<is_single && Read::quantised, int8_matvec<Read>,
                                     f16_matvec<Read, is_single>>;

  using companion = companion_of<Format>;
  using share = matvec_shape::share;
  using route_terms = matvec_shape::route_terms;

  enum progress : std::uint32_t { awaited, written, converted };

  /// A reader's.
  struct run {
    tile_ring<either_tile<Format, companion>> ring;
    std::uint32_t first_place; ///< of its sums
    std::uint32_t first_tile;
  };

  /// A pair of rows for one token.
  struct piece {
    epilogue_operands<1> operands;
    float scale;
    const float *sums;
    std::uint32_t sum_distance;
    std::uint32_t sum_count;
  };

  [[nodiscard]] share share_of(std::uint32_t group, bool is_main) const {
    const std::uint32_t result = is_single && is_main ? group % shape.results : 0;
    const std::uint32_t place = is_main ? group / shape.results : group - shape.main_groups;
    const matvec_shape::deal &deal = shape.deals[is_main ? result >= shape.favoured_results : 2];
    const auto more = static_cast<std::uint32_t>(place < deal.larger_shares);
    return {group,
            deal.first_block_pair + place * deal.least_block_pairs +
                std::min(place, deal.larger_shares),
            deal.least_block_pairs + more, deal.runs[more], result};
  }

  [[nodiscard]] share &kept_share() const {
    return reinterpret_cast<share &>(local[shape.share_at]);
  }

  [[nodiscard]] auto input_state() const {
    return sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed,
                            sycl::memory_scope::work_group>(
        *reinterpret_cast<std::uint32_t *>(&local[shape.progress_at]));
  }

  /// Returns the expert. Only readers stay here for long.
  std::uint32_t multiply(sycl::nd_item<1> item, const share &mine) const {
    const bool is_companion =
        !std::is_same_v<Format, companion> && mine.group >= shape.first_companion_group;
    const Format own_format =
        is_companion ? format : with_local_grid(format, item, set.grid, &local[shape.grid_at]);
    const std::uint32_t sub_group = sub_group_of(item);
    const std::uint32_t reader = can_sum ? sub_group / set.routes.per_result : sub_group;
    const std::uint32_t own_route = sub_group - reader * summed_routes();
    std::optional<run> own;
    if (sub_group < shape.readers)
      own.emplace(run_of(mine, sub_group, reader, is_companion));
    prefetch(item, set.input.norm_weight);
    std::uint32_t expert = 0;
    if (is_single && set.routes.exists()) {
      const group_routes routes(set.routes, prologue, item, &local[shape.choice_at],
                                mine.result * summed_routes(), mine.group == mine.result);
      expert = routes.wait_for_expert(own_route);
      if (can_sum && reader == 0 && lane_of(item) == 0)
        route_at(own_route).expert = expert;
      if (own)
        own->ring.choose(set.routes.bounded(expert));
      if (sub_group + 1 == sub_groups)
        routes.store_weights();
    }
    if (own) {
      const auto has_input_been = [&](progress stage) {
        return ext::largest_in_sub_group(input_state().load()) >= stage;
      };
      own->ring.fill([&] { return has_input_been(converted); });
      own->ring.look_ahead(shape.lookahead, [&] { return has_input_been(written); });
    }
    if constexpr (has_grid<Format>)
      ext::wait_for_copies<0>();

    const local_tokens<is_single> place{shape.input, item.get_sub_group(), lane_of(item),
                                        &local[0]};
    if constexpr (is_single)
      if (prologue.norm.exists)
        convert_normed(item, place, sub_group, is_companion);

    // Each jump after the wait misses the instruction cache, so formats share none of this code.
    const auto go_on = [&]<class Read>(const Read &read_format) {
      if (sub_group >= shape.first_converter)
        convert<Read>(item, mine, place, sub_group - shape.first_converter, expert);
      ext::wait_for_predecessor();
      sycl::group_barrier(item.get_group());
      if (own)
        read(block_pair_reader<Read, memory::local>(read_format, lane_of(item)),
             tile_ring<packed_tile<Read>>(own->ring), operand<Read>(place.of_route(own_route)),
             own->first_place, own->first_tile);
    };
    if (!is_companion)
      go_on(own_format);
    else if constexpr (!std::is_same_v<Format, companion>)
      go_on(companion{});
    return expert;
  }

  [[nodiscard]] run run_of(const share &mine, std::uint32_t sub_group, std::uint32_t reader,
                           bool is_companion) const {
    const std::uint32_t all = mine.block_pairs * shape.tiles.value();
    const std::uint32_t start = std::min(reader * mine.run.value(), all);
    const std::uint32_t slots = is_companion ? shape.companion_slots : shape.slots;
    const either_tile<Format, companion> layout(is_companion);
    return {{set,
             {mine.first_block_pair + start / shape.tiles, start % shape.tiles,
              std::min(mine.run.value(), all - start)},
             &local[0] + sub_group * slots * 2 * layout.tile_bytes,
             reinterpret_cast<ext::sub_group_copy *>(&local[shape.copies_at]) + sub_group * slots,
             slots,
             layout},
            sub_group + start / shape.tiles * summed_routes(),
            start % shape.tiles};
  }

  /// It needs the readers too, and so they must hurry.
  void convert_normed(sycl::nd_item<1> item, const local_tokens<true> &place,
                      std::uint32_t sub_group, bool is_companion) const {
    prefetch(item, prologue.norm.weight);
    prefetch(item, prologue.norm.addend);
    if (prologue.norm.factor != nullptr)
      ext::prefetch_line(prologue.norm.factor);
    const auto store = [&](std::uint32_t tile, const eight_floats &values) {
      if (is_companion)
        store_tile<operand<companion>>(place, 0, tile, values);
      else
        store_tile<operand<Format>>(place, 0, tile, values);
    };
    normed_input(set.input, prologue, shape, place, item).convert(sub_group, store, [&] {
      if (piece_of(item) == 0)
        input_state().store(converted);
    });
  }

  template <class Read>
  void convert(sycl::nd_item<1> item, const share &mine, const local_tokens<is_single> &place,
               std::uint32_t converter, std::uint32_t expert) const {
    const bool reports = piece_of(item) == 0;
    const bool fetches_share = has_shares() && piece_of(item) < summed_routes();
    const std::uint32_t first_row =
        is_single ? mine.result * summed_routes() / set.routes.per_input_row : 0;
    local_input<operand<Read>, Form, packed_tile<Read>::whole_tiles>(set.input, shape, place,
                                                                     converter)
        .convert(first_row, [&] {
          if (reports)
            input_state().store(written);
          if (fetches_share)
            start_copy_of_share(mine.result, piece_of(item));
          if (stages(item, mine))
            start_copies(staged(piece_of(item)), mine, expert);
        });
    if (reports)
      input_state().store(converted);
    if (fetches_share)
      ext::wait_for_copies<0>();
  }

  template <class Read>
  void read(block_pair_reader<Read, memory::local> weights, tile_ring<packed_tile<Read>> ring,
            operand<Read> input, std::uint32_t place, std::uint32_t tile) const {
#pragma nounroll
    while (ring.left() > 0) {
      const std::uint32_t slices = set.input.k / slice_k - tile * tile_slices;
      input.multiply_add(
          weights,
          ring.front(packed_tile<Read>::whole_tiles ? tile_slices : std::min(slices, +tile_slices)),
          tile);
      ring.pop();

      if (++tile == shape.tiles.value() || ring.left() == 0) {
        input.take_sums(sums_at(place));
        place += summed_routes();
        tile = 0;
      }
    }
  }

  [[nodiscard]] bool has_shares() const { return can_sum && set.routes.shares != nullptr; }
  [[nodiscard]] route_terms &route_at(std::uint32_t route) const {
    return reinterpret_cast<route_terms *>(&local[shape.routes_at])[route];
  }
  [[nodiscard]] std::uint32_t tokens() const { return is_single ? 1 : shape.input.tokens; }
  [[nodiscard]] std::uint32_t summed_routes() const {
    return can_sum ? set.routes.per_result.value() : 1;
  }

  [[nodiscard]] std::uint32_t piece_of(sycl::nd_item<1> item) const {
    return sub_groups * lanes - 1 - static_cast<std::uint32_t>(item.get_local_id(0));
  }
  [[nodiscard]] std::uint32_t pieces(const share &mine) const {
    return row_block_size * mine.block_pairs * tokens();
  }
  [[nodiscard]] bool stages(sycl::nd_item<1> item, const share &mine) const {
    return piece_of(item) < std::min(pieces(mine), shape.staged_epilogues);
  }
  [[nodiscard]] pair_epilogue &staged(std::uint32_t index) const {
    return reinterpret_cast<pair_epilogue *>(&local[shape.epilogues_at])[index];
  }
  [[nodiscard]] std::uint32_t existing(std::uint32_t expert) const {
    return expert < set.routes.experts ? expert : no_expert;
  }
  /// Reader `r` leaves its part of the group's block pair `u` in place `r + u`. Routes that are
  /// summed take turns.
  [[nodiscard]] float *sums_at(std::uint32_t place) const {
    return reinterpret_cast<float *>(&local[shape.sums_at]) + place * tokens() * block_pair_rows;
  }

  [[nodiscard]] pair_epilogue epilogue_of(std::uint32_t index, const share &mine) const {
    const std::uint32_t block_pair = index / row_block_size / tokens(),
                        token = index / row_block_size % tokens();
    const std::uint32_t tiles = shape.tiles.value(), first_reader = block_pair * tiles / mine.run;
    pair_epilogue made(set, mine.first_block_pair + block_pair, index % row_block_size);
    made.set_sums(
        ((first_reader + block_pair) * summed_routes() * tokens() + token) * block_pair_rows,
        (((block_pair + 1) * tiles - 1) / mine.run + 1 - first_reader) * summed_routes(), token);
    return made;
  }

  void start_copies(pair_epilogue &own, const share &mine, std::uint32_t expert) const {
    own.fetch(set, mine.result, existing(expert),
              [](auto &to, const auto &from) { ext::start_word_copy(&to, &from); });
    ext::commit_copies();
  }

  void start_copy_of_share(std::uint32_t token, std::uint32_t route) const {
    ext::start_word_copy(&route_at(route).share,
                         set.routes.shares + token * set.routes.share_stride + route);
    ext::commit_copies();
  }

  void apply_shares(sycl::nd_item<1> item, const share &mine) const {
    const std::uint32_t places = shape.readers + mine.block_pairs * summed_routes();
#pragma nounroll
    for (std::uint32_t index = piece_of(item); index < places * block_pair_rows;
         index += sub_groups * lanes) {
      const route_terms own = route_at(index / block_pair_rows % set.routes.per_result);
      float &sum = sums_at(0)[index];
      sum = (own.expert < set.routes.experts ? sum : 0) * own.share;
    }
    sycl::group_barrier(item.get_group());
  }

  void finish(sycl::nd_item<1> item, const share &mine, std::uint32_t expert) const {
    const auto piece_from = [&](const pair_epilogue &own) {
      const bool exists = has_shares() || expert < set.routes.experts;
      return piece{own.operands(set, mine.result),
                   exists ? norm_scale(set.input, shape, &local[0], is_single ? 0 : own.token())
                          : 0,
                   sums_at(0) + own.first_sum(), own.sum_distance(), exists ? own.sum_count() : 0};
    };
    const bool is_staged = stages(item, mine);
    piece ready; // NOLINT(*-member-init): the readers would spend time on zeros
    if (is_staged) {
      ext::wait_for_copies<0>();
      ready = piece_from(staged(piece_of(item)));
    }
    sycl::group_barrier(item.get_group());
    if (has_shares())
      apply_shares(item, mine);
    if (is_staged)
      finish(ready);
    if (shape.staged_epilogues != 0)
      return;
#pragma nounroll
    for (std::uint32_t index = piece_of(item); index < pieces(mine); index += sub_groups * lanes) {
      pair_epilogue own = epilogue_of(index, mine);
      own.fetch(set, mine.result, existing(expert), [](auto &to, const auto &from) { to = from; });
      finish(piece_from(own));
    }
  }

  void finish(const piece &one) const {
    constexpr std::uint32_t batch = 8;
    paired_rows<1> sums[2] = {};
    std::uint32_t first = 0;
#pragma nounroll
    do {
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i)
        sums[i % 2].add(
            first + i < one.sum_count
                ? paired_rows<1>::at(one.sums + (first + i) * tokens() * block_pair_rows,
                                     one.sum_distance)
                : paired_rows<1>{});
    } while ((first += batch) < one.sum_count);
    sums[0].add(sums[1]);
    one.operands.finish(sums[0], one.scale);
  }

  void prefetch_for_successor(std::uint32_t piece, std::uint32_t lane) const {
#pragma nounroll
    for (std::uint32_t i = 0; i < shape.successor.count; ++i) {
      const head_start::pieces &matrix = shape.successor.matrices[i];
#pragma nounroll
      for (std::uint32_t at = lane * head_start::line; at < matrix.bytes;
           at += lanes * head_start::line)
        ext::prefetch_line(matrix.first + std::uint64_t{piece} * matrix.stride + at);
    }
  }

  /// A row of K floats, unless it is null.
  void prefetch(sycl::nd_item<1> item, const float *row) const {
    if (const std::uint32_t at = piece_of(item) * 16; row != nullptr && at < set.input.k)
      ext::prefetch_line(row + at);
  }
};

} // namespace tandem::ggml::tuned
