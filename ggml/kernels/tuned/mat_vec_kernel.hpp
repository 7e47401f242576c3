// A projection of a few tokens, at the speed of memory.
//
// A group's tiles, unit after unit, are dealt to its sub-groups in equal runs. Weights depend on no
// earlier kernel, so they start to arrive while the previous one ends.
#pragma once

#include "kernels/tuned/finisher.hpp"
#include "kernels/tuned/group_tools.hpp"
#include "kernels/tuned/launches.hpp"
#include "kernels/tuned/tile_cursor.hpp"

#include <sycl/ext/tandem/early_launch.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {

template <class Format, std::uint32_t SubGroups, bool Rolling> struct mat_vec_kernel {
  static constexpr std::uint32_t sub_groups = SubGroups;
  // Room for the next kernel's group beside this one's, where the format's registers allow it.
  static constexpr std::uint32_t residents = Format::code_bits > 8 && SubGroups > 8 ? 1 : 2;

  Format format;
  product_set products;
  mat_vec_shape shape;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const std::uint32_t group = static_cast<std::uint32_t>(item.get_group(0)) % shape.groups;
    if (std::is_same_v<Format, companion_of<Format>> || group < shape.main_groups)
      project(format, item, local, share_of(0, products.main_units, group, shape.main_groups));
    else if constexpr (!std::is_same_v<Format, companion_of<Format>>)
      project(companion_of<Format>{}, item, local,
              share_of(products.main_units, products.units - products.main_units,
                       group - shape.main_groups, shape.groups - shape.main_groups));
  }

private:
  using pairs = packet<ext::half_pair, 4>;
  static constexpr std::uint32_t max_tokens = mat_vec_shape::max_tokens;

  struct share {
    std::uint32_t first_unit;
    std::uint32_t units;
    std::uint32_t run; ///< tiles for each sub-group
  };

  /// A tile_cursor that goes on into the next unit.
  template <class Read> struct walker {
    tile_cursor<Read> cursor;
    std::uint32_t expert;
    std::uint32_t unit;

    void advance(const product_set &products) {
      if (cursor.at_last_tile())
        cursor = {products, expert, ++unit, 0};
      else
        cursor.advance();
    }
  };

  [[nodiscard]] share share_of(std::uint32_t first, std::uint32_t units, std::uint32_t group,
                               std::uint32_t groups) const {
    const std::uint32_t least = units / groups;
    const std::uint32_t larger_shares = units % groups;
    const std::uint32_t mine = least + static_cast<std::uint32_t>(group < larger_shares);
    return {first + group * least + std::min(group, larger_shares), mine,
            divide_up(mine * products.input.tiles(), sub_groups)};
  }

  template <class Read>
  void project(const Read &read_format, sycl::nd_item<1> item, std::uint8_t *local,
               share mine) const {
    const std::uint32_t tiles = products.input.tiles();
    const std::uint32_t sub_group = sub_group_of(item);
    const std::uint32_t lane = lane_of(item);
    const std::uint32_t start = std::min(sub_group * mine.run, mine.units * tiles);
    std::uint32_t left = std::min(mine.run, mine.units * tiles - start);
    std::uint32_t tile = start % tiles;

    const std::uint32_t first_unit = mine.first_unit + start / tiles;
    const std::uint32_t first_token = static_cast<std::uint32_t>(item.get_group(0)) / shape.groups;
    walker<Read> reading{{products, 0, first_unit, tile}, 0, first_unit};
    walker<Read> ahead = reading;
    unit_reader<Read> reader(read_format, lane);
    const auto start_reading = [&](std::uint32_t expert) {
      ahead = reading = {{products, expert, first_unit, tile}, expert, first_unit};
      if (left > 0)
        reader.load(reading.cursor.tiles());
#pragma nounroll
      for (std::uint32_t i = 1; i < std::min(left, shape.lookahead + 1); ++i) {
        ahead.advance(products);
        reader.prefetch(ahead.cursor.tiles());
      }
    };
    // A route with an input of its own has passed an expert already, so its choice is probably
    // final.
    if (products.routes.exists() && products.routes.per_input_row != 1)
      ext::wait_for_predecessor();
    start_reading(expert_of(item, first_token));
    prefetch_norm_weight(item);

    if (shape.variant & 1 && mine.run <= shape.lookahead + 1)
      ext::release_successor();
    ext::wait_for_predecessor();
    if (shape.variant & 2 || mine.run <= shape.lookahead + 1)
      ext::release_successor();
    const std::uint32_t expert = expert_of(item, first_token);
    const float *const input =
        products.input.data + first_token / products.routes.per_input_row * products.input.stride;
    if (products.input.norm_weight != nullptr)
      convert_input<true, 1>(item, input, local, sub_group);
    else
      convert_input<false, 2>(item, input, local, sub_group);
    if (expert != reading.expert)
      start_reading(expert);
    sycl::group_barrier(item.get_group());

    const std::uint8_t *own_input =
        local + std::min(lane / 4, shape.tokens - 1) * shape.token_bytes + lane % 4 * 16;
    ext::sum_tile total{};
#pragma nounroll
    for (; left > 0; --left) {
      if (left > shape.lookahead + 1) {
        ahead.advance(products);
        reader.prefetch(ahead.cursor.tiles());
        // The next kernel's first weights then follow this one's last without a gap.
        if (left == shape.lookahead + 2)
          ext::release_successor();
      }
      const std::uint32_t slot = sub_group + reading.unit - mine.first_unit;
      if (left > 1)
        reading.advance(products);
      const ext::sum_tile sum = multiply_tile(reader, own_input + tile * 2 * tile_depth, left > 1,
                                              reading.cursor.tiles());
      const auto scales =
          reinterpret_cast<const packet<float, 2> *>(local + shape.scales_at)[tile * 4 + lane % 4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        total.element[i] += sum.element[i] * scales.at[i % 2];
      if (++tile == tiles || left == 1) {
        store_sums(local, slot, lane, total);
        total = {};
        tile = 0;
      }
    }
    sycl::group_barrier(item.get_group());
    finish(item, local, mine, first_token);
  }

  /// The load is atomic because the previous kernel may still be writing.
  [[nodiscard]] std::uint32_t expert_of(sycl::nd_item<1> item, std::uint32_t route) const {
    if (!products.routes.exists())
      return 0;
    const sycl::atomic_ref<std::int32_t, sycl::memory_order::relaxed, sycl::memory_scope::device>
        choice(const_cast<std::int32_t &>(products.routes.choice_of(route)));
    return products.routes.bounded(sycl::select_from_group(item.get_sub_group(), choice.load(), 0));
  }

  void prefetch_norm_weight(sycl::nd_item<1> item) const {
    const auto at = static_cast<std::uint32_t>(item.get_local_id(0)) * 16;
    if (products.input.norm_weight != nullptr && at < products.input.depth)
      ext::prefetch_line(products.input.norm_weight + at);
  }

  template <class Read>
  static ext::sum_tile multiply_tile(unit_reader<Read> &reader, const std::uint8_t *input,
                                     bool has_next, const tile_pair &next) {
    ext::sum_tile sum{};
#pragma unroll
    for (std::uint32_t step = 0; step < tile_steps; ++step) {
      ext::left_tile weights[4];
      reader.unpack(step, weights);
      if (Rolling && has_next)
        reader.refill(step, next);
#pragma unroll
      for (std::uint32_t i = 0; i < 4; i += 2) {
        const pairs right = reinterpret_cast<const pairs *>(input)[8 * step + 2 * i];
        ext::multiply_add(sum, weights[i], {{right.at[0], right.at[1]}});
        ext::multiply_add(sum, weights[i + 1], {{right.at[2], right.at[3]}});
      }
    }
    if (!Rolling && has_next)
      reader.load(next);
    return sum;
  }

  /// Each sub-group takes tiles of the input, `Batch` at a time so that their loads overlap.
  template <bool Normed, std::uint32_t Batch>
  void convert_input(sycl::nd_item<1> item, const float *rows, std::uint8_t *local,
                     std::uint32_t sub_group) const {
    const activations &input = products.input;
    const std::uint32_t lane = lane_of(item);
    const std::uint32_t in_tile = lane % 4 * slice_depth + lane / 4 * 8;
#pragma nounroll
    for (std::uint32_t token = 0; token < shape.tokens; ++token) {
#pragma nounroll
      for (std::uint32_t first = sub_group; first < input.tiles(); first += Batch * sub_groups) {
        packet<quad, 2> values[Batch] = {};
        packet<quad, 2> weights[Batch] = {};
#pragma unroll
        for (std::uint32_t i = 0; i < Batch; ++i) {
          const std::uint32_t at = (first + i * sub_groups) * tile_depth + in_tile;
          if (at < input.depth) {
            values[i] = load_eight(rows + token * input.stride + at);
            if (Normed)
              weights[i] = load_eight(input.norm_weight + at);
          }
        }
#pragma unroll
        for (std::uint32_t i = 0; i < Batch; ++i)
          if (first + i * sub_groups < input.tiles())
            convert_tile<Normed>(item, local, token, first + i * sub_groups, values[i], weights[i]);
      }
    }
  }

  static packet<quad, 2> load_eight(const float *first) {
    const auto *quads = reinterpret_cast<const quad *>(first);
    return {{quads[0], quads[1]}};
  }

  template <bool Normed>
  void convert_tile(sycl::nd_item<1> item, std::uint8_t *local, std::uint32_t token,
                    std::uint32_t tile, const packet<quad, 2> &values,
                    const packet<quad, 2> &weights) const {
    float weighted[8];
    float peak = 0;
    float squares = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float value = values.at[i / 4].at[i % 4];
      squares += value * value;
      weighted[i] = Normed ? value * weights.at[i / 4].at[i % 4] : value;
      peak = sycl::fmax(peak, sycl::fabs(weighted[i]));
    }
    const range_scale scale(
        sycl::reduce_over_group(item.get_sub_group(), peak, sycl::maximum<float>()));
    if (Normed)
      squares = sycl::reduce_over_group(item.get_sub_group(), squares, sycl::plus<float>());

    pairs halves;
#pragma unroll
    for (int i = 0; i < 8; i += 2)
      halves.at[i / 2] =
          ext::pack_halves(weighted[i] * scale.into_halves, weighted[i + 1] * scale.into_halves);
    const std::uint32_t lane = lane_of(item);
    reinterpret_cast<pairs *>(local + token * shape.token_bytes)[tile * lanes + lane] = halves;
    if (lane == 0) {
      reinterpret_cast<float *>(local + shape.scales_at)[tile * max_tokens + token] = scale.back;
      if (Normed)
        reinterpret_cast<float *>(local + shape.squares_at)[tile * max_tokens + token] = squares;
    }
  }

  [[nodiscard]] float *sums_of(std::uint8_t *local, std::uint32_t slot, std::uint32_t token) const {
    return reinterpret_cast<float *>(local + shape.sums_at) +
           (slot * shape.tokens + token) * unit_rows;
  }

  void store_sums(std::uint8_t *local, std::uint32_t slot, std::uint32_t lane,
                  const ext::sum_tile &total) const {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const std::uint32_t token = lane % 4 * 2 + i % 2;
      if (token < shape.tokens)
        sums_of(local, slot, token)[i / 2 * band_rows + lane / 4] = total.element[i];
    }
  }

  [[nodiscard]] float norm_scale(const std::uint8_t *local, std::uint32_t token) const {
    const activations &input = products.input;
    if (input.norm_weight == nullptr)
      return 1;
    float squares = 0;
#pragma unroll 4
    for (std::uint32_t tile = 0; tile < input.tiles(); ++tile)
      squares +=
          reinterpret_cast<const float *>(local + shape.squares_at)[tile * max_tokens + token];
    return sycl::native::rsqrt(squares * sycl::native::recip(static_cast<float>(input.depth)) +
                               input.norm_epsilon);
  }

  /// A sub-group finishes a token; each lane takes half a unit.
  void finish(sycl::nd_item<1> item, std::uint8_t *local, share mine,
              std::uint32_t first_token) const {
    const std::uint32_t tiles = products.input.tiles();
    const std::uint32_t token = item.get_sub_group().get_group_linear_id();
    if (token >= shape.tokens)
      return;
    const float scale = norm_scale(local, token);
#pragma nounroll
    for (std::uint32_t i = lane_of(item); i < 2 * mine.units; i += lanes) {
      const std::uint32_t unit = i / 2;
      row_sums sums{};
#pragma nounroll
      for (std::uint32_t part = unit * tiles / mine.run; part * mine.run < (unit + 1) * tiles;
           ++part)
        sums.add(sums_of(local, part + unit, token) + i % 2 * 4);
      finisher(products, mine.first_unit + unit, i % 2)(first_token + token, sums, scale);
    }
  }
};

} // namespace tandem::ggml::tuned
