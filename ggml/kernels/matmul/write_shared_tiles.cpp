#include "kernels/matmul/token_forms.hpp"

#include <sycl/ext/tandem/cache.hpp>
#include <sycl/ext/tandem/early_launch.hpp>

#include <algorithm>
#include <bit>

namespace tandem::ggml::tuned {
namespace {

enum class norms : std::uint8_t {
  none,
  rms,
  first, ///< and perhaps an RMS norm
};

/// A team of sub-groups takes a row of the input, and a sub-group a tile at a time. The row goes to
/// the column of each of its routes.
template <norms Norms, class Form> struct shared_tile_kernel {
  static constexpr std::uint32_t sub_groups = 16;
  static constexpr std::uint32_t residents = 2;
  /// So many of a sub-group's tiles stay in registers until the column's scale is known.
  static constexpr std::uint32_t held_tiles = Norms == norms::none ? 4 : 2;
  static_assert(sub_groups * held_tiles * tile_k >= longest_first_norm);

  struct totals {
    float peak;
    float squares;
  };

  activations input;
  route_table routes;
  divisor columns; ///< of a block
  std::uint32_t rows;
  std::uint32_t team_bits;
  std::uint32_t member_tiles;
  matmul_scratch scratch;
  /// Then the matmul is bound by its weights, and may start to fetch them before this can begin.
  bool is_short;
  Form form;
  first_norm norm;
  float *copy;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const std::uint32_t sub_group = sub_group_of(item);
    const std::uint32_t member = sub_group & (team() - 1);
    const std::uint32_t index =
        (static_cast<std::uint32_t>(item.get_group(0)) * sub_groups + sub_group) >> team_bits;
    const std::uint32_t lane = lane_of(item);
    if (is_short)
      ext::release_successor();
    if (const auto at = static_cast<std::uint32_t>(item.get_local_id(0)) * 16;
        is_short && at < input.k) {
      if (has_rms())
        ext::prefetch_line(input.norm_weight + at);
      if (Norms == norms::first && norm.weight != nullptr)
        ext::prefetch_line(norm.weight + at);
    }
    ext::wait_for_predecessor();
    ext::release_successor();
    const float *const row = index < rows ? input.data + index * input.stride : nullptr;
    const std::uint32_t copies = row != nullptr ? routes.per_input_row.value() : 0;
    const std::uint32_t first_route = index * copies;
    const std::uint32_t own_column = lane < copies ? column_of(first_route + lane) : 0;
    const std::uint32_t start = member * member_tiles;
    const std::uint32_t k = row != nullptr ? std::min(input.k, (start + member_tiles) * tile_k) : 0;

    tile_values held[held_tiles];
    totals own{};
    if constexpr (Norms == norms::first) {
      read_normed(item, held, index, {start, k, lane},
                  reinterpret_cast<two_floats *>(local) + sub_groups);
      weigh(held, {start, k, lane}, own, [&] { store_copy(held, index, {start, k, lane}); });
    } else {
      // The first tiles are read last, and so need not be read again.
#pragma nounroll
      for (std::uint32_t round = divide_up(member_tiles, held_tiles); round-- > 0;)
        read(held, row, {start + round * held_tiles, k, lane}, own);
    }
    const totals all = add_up(item, own, reinterpret_cast<totals *>(local));
    const range_scale scale(all.peak);
#pragma nounroll
    for (std::uint32_t route = lane; route < copies && member == 0; route += lanes)
      describe(first_route + route, route == lane ? own_column : column_of(first_route + route),
               scale.back * Form::headroom * norm_factor(all.squares));

    const std::uint32_t stage_bytes = Form::tile_bytes(columns.value());
#pragma nounroll
    for (std::uint32_t first = start; first * tile_k < k; first += held_tiles) {
      if (Norms != norms::first && first != start)
        read(held, row, {first, k, lane}, own);
      typename Form::converted converted[held_tiles];
#pragma unroll
      for (std::uint32_t i = 0; i < held_tiles; ++i)
        converted[i] =
            form.convert(item.get_sub_group(), held[i], scale.into_f16 * (1 / Form::headroom));
#pragma nounroll
      for (std::uint32_t route = 0; route < copies; ++route) {
        const std::uint32_t column =
            route < lanes ? sycl::select_from_group(item.get_sub_group(), own_column, route)
                          : column_of(first_route + route);
        std::uint8_t *const place =
            scratch.shared_tiles +
            (std::uint64_t{column / columns} * input.tiles() + first) * stage_bytes;
#pragma unroll
        for (std::uint32_t i = 0; i < held_tiles; ++i)
          if ((first + i) * tile_k < k)
            Form::store(place + i * stage_bytes, column % columns, columns.value(), lane,
                        converted[i]);
      }
    }
  }

private:
  static constexpr std::uint32_t held_pairs = held_tiles * tile_slices;
  using held_values = tile_values[held_tiles];
  using stretch = row_stretch<Form>;

  static two_floats &pair_in(held_values &tiles, std::uint32_t index) {
    return tiles[index / tile_slices][index % tile_slices];
  }

  [[nodiscard]] bool has_rms() const {
    return Norms == norms::first ? input.norm_weight != nullptr : Norms == norms::rms;
  }
  [[nodiscard]] std::uint32_t team() const { return 1U << team_bits; }

  [[nodiscard]] std::uint32_t column_of(std::uint32_t route) const {
    return routes.exists() ? scratch.route_columns[route] : route;
  }

  void describe(std::uint32_t route, std::uint32_t column, float scale) const {
    const bool is_missing = routes.exists() && routes.expert_of(route) >= routes.experts;
    scratch.column_scales[column] = is_missing ? missing_expert_scale : scale;
    if (routes.exists())
      scratch.column_routes[column] = route;
  }

  void read(held_values &tiles, const float *row, const stretch &own, totals &seen) const {
#pragma unroll
    for (std::uint32_t index = 0; index < held_pairs; ++index)
      pair_in(tiles, index) = own.load(row, index);
    weigh(tiles, own, seen, [] {});
  }

  /// `meanwhile()` may store, which would otherwise hold up the loads.
  template <class Work>
  void weigh(held_values &tiles, const stretch &own, totals &seen, Work meanwhile) const {
    two_floats weights[held_pairs];
    own.load(has_rms() ? input.norm_weight : nullptr, 1, weights);
    meanwhile();
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * held_pairs; ++i) {
      float &value = pair_in(tiles, i / 2).at[i % 2];
      seen.squares += value * value;
      value *= weights[i / 2].at[i % 2];
      seen.peak = sycl::fmax(seen.peak, sycl::fabs(value));
    }
  }

  void store_copy(held_values &tiles, std::uint32_t token, const stretch &own) const {
#pragma unroll
    for (std::uint32_t index = 0; index < held_pairs; ++index)
      if (copy != nullptr && own.has(index))
        own.at(reinterpret_cast<two_floats *>(copy + std::int64_t{token} * input.k), index) =
            pair_in(tiles, index);
  }

  /// All the group calls this.
  void read_normed(sycl::nd_item<1> item, held_values &tiles, std::uint32_t token,
                   const stretch &own, two_floats *shared) const {
    const float *const row = input.data + std::min(token, rows - 1) * input.stride;
    // Distances from an element, unlike those from zero, keep the variance of a large mean.
    const float origin = norm.is_centred ? row[0] : 0;
    const float factor = norm.factor != nullptr ? *norm.factor : 1;
#pragma unroll
    for (std::uint32_t index = 0; index < held_pairs; ++index)
      pair_in(tiles, index) = own.load(row, index);
    two_floats addends[held_pairs], weights[held_pairs];
    own.load(norm.addend != nullptr ? norm.addend + std::int64_t{token} * norm.addend_stride
                                    : nullptr,
             0, addends);
    two_floats sums{};
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * held_pairs; ++i) {
      float &value = pair_in(tiles, i / 2).at[i % 2];
      value = own.has(i / 2) ? value - origin : 0;
      sums = {{sums.at[0] + value, sums.at[1] + value * value}};
    }
    own.load(norm.weight, 1, weights);
    sums = across_team(item, sums, shared, [&](two_floats terms) {
      for (float &term : terms.at)
        term = across_lanes<1, lanes>(item.get_sub_group(), term, sycl::plus<float>());
      return terms;
    });
    const float share = sycl::native::recip(static_cast<float>(input.k));
    const float shift = norm.is_centred ? sums.at[0] * share : 0;
    const float scale = sycl::native::rsqrt(sums.at[1] * share - shift * shift + norm.epsilon);
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * held_pairs; ++i) {
      float &value = pair_in(tiles, i / 2).at[i % 2];
      value = (value - shift) * scale * weights[i / 2].at[i % 2] + addends[i / 2].at[i % 2];
      value = own.has(i / 2) ? value * factor : 0;
    }
  }

  template <class Terms, class Reduce>
  Terms across_team(sycl::nd_item<1> item, Terms own, Terms *shared,
                    Reduce across_sub_group) const {
    const std::uint32_t lane = lane_of(item), sub_group = sub_group_of(item);
    own = across_sub_group(own);
    if (lane == 0)
      shared[sub_group] = own;
    sycl::group_barrier(item.get_group());
    return across_sub_group(lane < team() ? shared[(sub_group & ~(team() - 1)) + lane] : Terms{});
  }

  totals add_up(sycl::nd_item<1> item, totals own, totals *shared) const {
    return across_team(item, own, shared, [&](totals terms) {
      return totals{sycl::bit_cast<float>(
                        ext::largest_in_sub_group(sycl::bit_cast<std::uint32_t>(terms.peak))),
                    has_rms() ? across_lanes<1, lanes>(item.get_sub_group(), terms.squares,
                                                       sycl::plus<float>())
                              : 0};
    });
  }

  [[nodiscard]] float norm_factor(float squares) const {
    return has_rms() ? sycl::rsqrt(squares / static_cast<float>(input.k) + input.norm_epsilon) : 1;
  }
};

template <class Kernel, class Form>
void enqueue(sycl::queue &queue, const matmul_set &set, const matvec_prologue &prologue,
             const matmul_shape &shape, const matmul_scratch &scratch, Form form) {
  constexpr std::uint32_t many_rows = 128;
  const std::uint32_t tiles = set.input.tiles();
  const std::uint32_t rows = set.input.tokens / set.routes.per_input_row;
  // Few rows leave most of the device idle anyway, and rows with several routes have much to write.
  const bool is_thin = rows < many_rows || rows < set.input.tokens;
  const std::uint32_t team = std::min(
      std::bit_ceil(divide_up(tiles, is_thin ? 1 : Kernel::held_tiles)), +Kernel::sub_groups);
  launch(queue, divide_up(rows, Kernel::sub_groups / team),
         2 * Kernel::sub_groups * sizeof(typename Kernel::totals),
         Kernel{set.input, set.routes, divisor(shape.columns), rows,
                static_cast<std::uint32_t>(std::countr_zero(team)), divide_up(tiles, team), scratch,
                !set.routes.exists() && rows < many_rows, form, prologue.norm, prologue.copy});
}

} // namespace

void write_shared_tiles(sycl::queue &queue, const matmul_set &set, const matvec_prologue &prologue,
                        const matmul_shape &shape, const matmul_scratch &scratch, bool is_pooled) {
  const auto run = [&]<class Form>(Form form) {
    if (prologue.norm.exists)
      enqueue<shared_tile_kernel<norms::first, Form>>(queue, set, prologue, shape, scratch, form);
    else if (set.input.norm_weight != nullptr)
      enqueue<shared_tile_kernel<norms::rms, Form>>(queue, set, prologue, shape, scratch, form);
    else
      enqueue<shared_tile_kernel<norms::none, Form>>(queue, set, prologue, shape, scratch, form);
  };
  if (shape.takes_bytes)
    run(byte_form{is_pooled});
  else
    run(f16_form{});
}

} // namespace tandem::ggml::tuned
