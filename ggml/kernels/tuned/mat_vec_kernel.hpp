// A projection of a few tokens, at the speed of memory.
//
// A group's tiles, unit after unit, are dealt in equal runs to its first sub-groups, the readers.
// Weights depend on no earlier kernel, so they start to arrive while the previous one ends. The
// other sub-groups meanwhile fetch what is needed to finish the sums.
#pragma once

#include "kernels/tuned/byte_operand.hpp"
#include "kernels/tuned/finisher.hpp"
#include "kernels/tuned/half_operand.hpp"
#include "kernels/tuned/tile_ring.hpp"

#include <algorithm>

namespace tandem::ggml::tuned {

template <class Format, bool Single> struct mat_vec_kernel {
  Format format;
  product_set products;
  mat_vec_shape shape;
  local_bytes local;

  [[sycl::reqd_sub_group_size(lanes)]] TANDEM_MAX_GROUP_SIZE(1024) void
  operator()(sycl::nd_item<1> item) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    if (std::is_same_v<Format, companion_of<Format>> || group < shape.main_groups)
      project(format, item, main_share_of(group));
    else if constexpr (!std::is_same_v<Format, companion_of<Format>>)
      project(companion_of<Format>{}, item,
              share_of(products.main_units, products.units - products.main_units,
                       group - shape.main_groups, shape.groups - shape.main_groups));
  }

private:
  template <class Read>
  using operand =
      std::conditional_t<Single && Read::quantised, byte_operand<Read>, half_operand<Read, Single>>;

  enum progress : std::uint32_t { awaited, written, converted };

  struct share {
    std::uint32_t first_unit;
    std::uint32_t units;
    std::uint32_t run; ///< tiles for each reader
    std::uint32_t route = 0;
  };

  /// Half a unit for one token.
  struct piece {
    finisher::operands operands;
    float scale;
    const float *sums;
    std::uint32_t parts;
  };

  [[nodiscard]] share share_of(std::uint32_t first, std::uint32_t units, std::uint32_t group,
                               std::uint32_t groups) const {
    const std::uint32_t least = units / groups;
    const std::uint32_t larger_shares = units % groups;
    const std::uint32_t mine = least + static_cast<std::uint32_t>(group < larger_shares);
    return {first + group * least + std::min(group, larger_shares), mine,
            divide_up(mine * products.input.tiles(), shape.readers)};
  }

  /// Routes take the groups in turn.
  [[nodiscard]] share main_share_of(std::uint32_t group) const {
    const std::uint32_t routes = Single ? products.input.tokens : 1;
    share mine = share_of(0, products.main_units, group / routes,
                          divide_up(shape.main_groups - group % routes, routes));
    mine.route = group % routes;
    return mine;
  }

  template <class Read>
  void project(const Read &read_format, sycl::nd_item<1> item, share mine) const {
    const std::uint32_t tiles = products.input.tiles();
    const std::uint32_t sub_group = sub_group_of(item);
    const std::uint32_t start = std::min(sub_group * mine.run, mine.units * tiles);
    const std::uint32_t count = std::min(mine.run, mine.units * tiles - start);
    const std::uint32_t first_token = mine.route;
    const std::uint32_t slots = slots_of<Read>();
    const sycl::atomic_ref<std::uint32_t, sycl::memory_order::relaxed,
                           sycl::memory_scope::work_group>
        input_state(*reinterpret_cast<std::uint32_t *>(&local[shape.progress_at]));
    const auto has_input_been = [&](progress stage) {
      return ext::largest_in_sub_group(input_state.load()) >= stage;
    };
    if (item.get_local_id(0) == 0)
      input_state.store(awaited);
    sycl::group_barrier(item.get_group());
    if (products.routes.exists() && !products.routes.is_settled)
      ext::wait_for_predecessor();
    ext::release_successor();
    tile_ring<Read> ring(
        products, {expert_of(first_token), mine.first_unit + start / tiles, start % tiles, count},
        &local[0] + sub_group * slots * 2 * band_layout<Read>::tile_bytes,
        reinterpret_cast<ext::sub_group_copy *>(&local[shape.copies_at]) + sub_group * slots,
        slots);
    ring.fill([&] { return has_input_been(converted); });
    ring.look_ahead(shape.lookahead, [&] { return has_input_been(written); });
    prefetch_norm_weight(item);
    const float *const rows =
        products.input.data + first_token / products.routes.per_input_row * products.input.stride;
    ext::wait_for_predecessor();

    const input_place<Single> place{shape, item.get_sub_group(), lane_of(item), &local[0]};
    const local_input<operand<Read>, Single> input(products.input, place);
    if (sub_group >= shape.first_converter) {
      const bool reports = item.get_local_id(0) == shape.readers * lanes;
      if (reports)
        input_state.store(written);
      input.convert(rows, sub_group - shape.first_converter,
                    shape.sub_groups - shape.first_converter);
      if (reports)
        input_state.store(converted);
    }
    sycl::group_barrier(item.get_group());

    const std::uint32_t pieces = 2 * mine.units * place.tokens();
    const auto prepare = [&](std::uint32_t index) {
      const std::uint32_t token = Single ? 0 : index / (2 * mine.units);
      const std::uint32_t unit = index / 2 - token * mine.units;
      const std::uint32_t first_part = unit * tiles / mine.run;
      return piece{
          finisher(products, mine.first_unit + unit, index % 2).operands_of(first_token + token),
          input.norm_scale(token), sums_of(first_part + unit) + token * unit_rows + index % 2 * 4,
          ((unit + 1) * tiles - 1) / mine.run + 1 - first_part};
    };
    std::uint32_t index = static_cast<std::uint32_t>(item.get_local_id(0)) - shape.readers * lanes;
    piece next; // NOLINT(*-member-init): zeros would be made inside the readers' loop
    if (sub_group < shape.readers)
      read(unit_reader<Read, memory::local>(read_format, lane_of(item)), ring, operand<Read>(place),
           sub_group + start / tiles, start % tiles);
    else if (index < pieces)
      next = prepare(index);

    sycl::group_barrier(item.get_group());
    if (index >= pieces)
      return;
#pragma nounroll
    for (;; next = prepare(index)) {
      finish(next);
      index += (shape.sub_groups - shape.readers) * lanes;
      if (index >= pieces)
        break;
    }
  }

  template <class Read>
  void read(unit_reader<Read, memory::local> weights, tile_ring<Read> &ring, operand<Read> input,
            std::uint32_t part, std::uint32_t tile) const {

#pragma nounroll
    while (ring.left() > 0) {
      const std::uint32_t slices = products.input.depth / slice_depth - tile * tile_slices;
      input.multiply_add(
          weights,
          ring.front(band_layout<Read>::whole_tiles ? tile_slices : std::min(slices, +tile_slices)),
          tile);
      ring.pop();

      if (++tile == products.input.tiles() || ring.left() == 0) {
        input.take_sums(sums_of(part++));
        tile = 0;
      }
    }
  }

  template <class Read> [[nodiscard]] std::uint32_t slots_of() const {
    return std::is_same_v<Read, Format> ? shape.slots : shape.companion_slots;
  }

  /// Reader `r` leaves its part of the group's unit `u` in place `r + u`.
  [[nodiscard]] float *sums_of(std::uint32_t place) const {
    return reinterpret_cast<float *>(&local[shape.sums_at]) +
           place * (Single ? 1 : shape.tokens) * unit_rows;
  }

  void finish(const piece &one) const {
    row_sums sums{};
#pragma unroll 2
    for (std::uint32_t part = 0; part < one.parts; ++part)
      sums.add(one.sums + part * (Single ? 1 : shape.tokens) * unit_rows);
    one.operands.finish(sums, one.scale);
  }

  /// The load is atomic so that it needs no wait to pass the nearest cache. The reduction
  /// tells the device that all lanes agree.
  [[nodiscard]] std::uint32_t expert_of(std::uint32_t route) const {
    using choice =
        sycl::atomic_ref<std::int32_t, sycl::memory_order::relaxed, sycl::memory_scope::device>;
    std::uint32_t expert = 0;
    if (Single && products.routes.exists())
      expert = products.routes.bounded(
          choice(const_cast<std::int32_t &>(products.routes.choice_of(route))).load());
    return Single ? ext::largest_in_sub_group(expert) : 0;
  }

  void prefetch_norm_weight(sycl::nd_item<1> item) const {
    const auto at =
        static_cast<std::uint32_t>(item.get_local_range(0) - 1 - item.get_local_id(0)) * 16;
    if (products.input.norm_weight != nullptr && at < products.input.depth)
      ext::prefetch_line(products.input.norm_weight + at);
  }
};

} // namespace tandem::ggml::tuned
