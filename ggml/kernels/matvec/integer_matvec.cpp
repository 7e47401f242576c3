// An integer matmul of a few tokens, at the speed of memory.
//
// A team's work-items take the spans of two rows in turn. Its size is a multiple of the spans in
// any block, so each keeps its place in the blocks. Meanwhile, the group's last work-items fetch
// what the epilogues need.
#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/input_octet.hpp"
#include "kernels/matmul/span_launches.hpp"
#include "kernels/row/ranked_row.hpp"
#include "tile/addressable.hpp"
#include "tile/group_tools.hpp"

namespace tandem::ggml::tuned {
namespace {

using matvec_shape = integer_matvec_shape;

struct integer_matvec_kernel {
  using two_sums = vec<float, 2>; // of the upper row and the lower one

  matvec_shape shape;
  divisor token_blocks;
  divisor row_octets;
  activations input;
  /// The sums, the rounded spans, their squares, and the ranking.
  sycl::local_accessor<half_span> local;
  top_k choice;
  span_work work;

  static std::uint32_t ranking_at(const matvec_shape &shape, std::uint32_t spans) {
    return divide_up<std::uint32_t>(shape.tokens * shape.items() * shape.sum_bytes +
                                        shape.rounds_input * shape.summed.value() * spans *
                                            shape.span_bytes,
                                    sizeof(half_span));
  }

  TANDEM_MAX_GROUP_SIZE(matvec_shape::most_items) void operator()(sycl::nd_item<1> item) const {
    work.specialize();
    ext::specialize_on(local);
    ext::specialize_on(shape.team, shape.group_halves, shape.rounds_input, shape.summed,
                       shape.scores, work.spans, row_octets, input.k);
    indexable<matvec_shape::fewest_items>(*this, item).run(item);
  }

  void run(sycl::nd_item<1> item) const {
    // Groups that read the same weights run together.
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t which = work.job_index(group / token_blocks);
    const std::uint32_t first_token = group % token_blocks * most_tokens();
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    task mine{work.jobs[which],
              (group / token_blocks - work.first_groups[which]) * shape.group_halves,
              first_token,
              shape.rounds_input != 0 ? 1 : std::min(work.tokens - first_token, shape.tokens),
              0,
              id,
              static_cast<std::uint32_t>(item.get_local_range(0))};
    const std::uint32_t route = first_route(mine) + summand(mine);
    if (work.routes.exists() && !ranks())
      mine.expert = work.routes.expert_of(route);
    const ranked_row<matvec_shape::team_step> ranking(
        choice, first_route(mine) / work.routes.per_token, item,
        reinterpret_cast<std::uint8_t *>(&local[ranking_at(shape, work.spans)]));
    const bool stores_choice =
        ranks() && group < token_blocks.value() && first_route(mine) % work.routes.per_token == 0;
    bool has_weights = false, multiplies = false;
    // The first weights are under way during the rounding. They are asked for after its input, as a
    // cache may answer in order.
    fetched_span fetched{};
    const auto start = [&] {
      if (ranks()) {
        ranking.rank</*Share=*/1, /*MaySoften=*/false>(mine.items, stores_choice);
        mine.expert = ranking.place_of(route % work.routes.per_token);
      }
      has_weights = mine.expert < work.routes.experts;
      multiplies = mine.id < shape.workers() && has_weights;
      if (fetches_ahead() && multiplies)
        work.visit_format_of(mine.job, [&]<class Format>(const Format &) {
          fetch<Format>(rows_of(mine), std::min(mine.id % shape.team, work.spans - 1), fetched);
        });
    };
    round_input(item, mine, start);
#pragma nounroll
    for (std::uint32_t token = 0; token < mine.tokens; ++token)
      sums(mine, token)[mine.id] = {};

    if (const sycl::sub_group lanes = item.get_sub_group();
        stores_choice && lanes.get_group_linear_id() + 1 == lanes.get_group_linear_range())
      ranking.store_weights();

    const std::uint32_t finisher = mine.id - shape.first_finisher();
    const std::uint32_t own_half = finisher % shape.group_halves,
                        token = finisher / shape.group_halves;
    const std::uint32_t half = mine.first_half + own_half;
    const bool finishes =
        mine.id >= shape.first_finisher() && token < mine.tokens && half < mine.job.halves;
    epilogue_operands<4> operands{};
    float scale = 1;
    const auto prepare = [&] {
      operands = epilogue_loader(mine.job.part, work.rope, half / 2, half % 2)
                     .operands_of(first_token + token, has_weights ? mine.expert : no_expert);
      if (shape.rounds_input != 0 && input.norm_weight != nullptr && has_weights)
        scale = norm_scale(input, all_squares(mine));
    };
    // Intel's compiler would set registers aside for the operands in every work-item.
    const bool prepares_early = ext::this_target() != ext::code_target::spirv;
    if (finishes && prepares_early)
      prepare();
    else if (multiplies)
      work.visit_format_of(mine.job, [&](const auto &format) { multiply(format, mine, fetched); });
    add_across_lanes(item.get_sub_group(), mine);
    item.barrier(sycl::access::fence_space::local_space);
    if (finishes && !prepares_early)
      prepare();
    if (finishes)
      operands.finish(add_up(sums(mine, token) + 4 * own_half * shape.row_workers()), scale);
  }

private:
  using row_pair = std::array<const std::uint8_t *, 2>;

  /// As many as there are registers for.
  template <class Format>
  static constexpr int rows_at_once =
      2 * span_reader<Format>::fetched_words <= std::tuple_size_v<fetched_span> ? 2 : 1;

  struct task {
    const span_work::job &job;
    std::uint32_t first_half;
    std::uint32_t first_token;
    std::uint32_t tokens;
    std::uint32_t expert;
    std::uint32_t id;
    std::uint32_t items;
  };

  /// Where `device_facts::specializes`. Other code has no registers to spare.
  static bool may_route() {
    return ext::this_target() == ext::code_target::vulkan ||
           ext::this_target() == ext::code_target::cpu;
  }
  [[nodiscard]] bool ranks() const { return may_route() && shape.scores != 0; }
  [[nodiscard]] divisor summed() const { return may_route() ? shape.summed : divisor(); }
  [[nodiscard]] std::uint32_t first_route(const task &mine) const {
    return mine.first_token * summed().value();
  }
  /// Which of the routes that are summed the work-item multiplies.
  [[nodiscard]] std::uint32_t summand(const task &mine) const {
    return may_route() ? mine.id / shape.team % summed() : 0;
  }

  [[nodiscard]] std::uint32_t most_tokens() const {
    return shape.rounds_input != 0 ? 1 : shape.tokens;
  }

  [[nodiscard]] two_sums *sums(const task &mine, std::uint32_t token) const {
    return reinterpret_cast<two_sums *>(&local[0]) + token * mine.items;
  }
  [[nodiscard]] rounded_row local_row(const task &mine, std::uint32_t number) const {
    return {reinterpret_cast<std::uint8_t *>(&local[mine.items / 2]), number, work.spans};
  }
  [[nodiscard]] float *squares(const task &mine) const {
    return reinterpret_cast<float *>(
        &local[mine.items / 2 + work.spans * (sizeof(rounded_span) / sizeof(half_span))]);
  }

  [[nodiscard]] row_pair rows_of(const task &mine) const {
    const std::uint32_t team = mine.id / shape.team / summed();
    const std::uint32_t half = std::min(mine.first_half + team / 4, mine.job.halves - 1);
    const std::uint64_t skipped = mine.expert * mine.job.part.expert_bytes;
    return {mine.job.row(half, team % 4) + skipped, mine.job.row(half, 4 + team % 4) + skipped};
  }

  /// If the group is to. It calls `meanwhile` in any case.
  template <class Work>
  void round_input(sycl::nd_item<1> item, const task &mine, Work meanwhile) const {
    const std::uint32_t octets = shape.rounds_input * summed().value() * row_octets.value();
    const route_table &routes = work.routes;
    input_octet next;
    std::uint32_t row = 0;
    float share = 1;
    const auto load = [&](std::uint32_t number) {
      row = std::min(number / row_octets, summed().value() - 1);
      next = {input, input.data + (first_route(mine) + row) / routes.per_input_row * input.stride,
              number - row * row_octets.value()};
      if (may_route() && routes.shares != nullptr)
        share = routes.shares[mine.first_token * routes.share_stride + row];
    };
    if (octets != 0)
      load(mine.id);
    meanwhile();
    if (octets == 0)
      return;
#pragma nounroll
    for (std::uint32_t first = mine.items;; first += mine.items) {
      next.round(item.get_sub_group(), share, local_row(mine, row));
      if (input.norm_weight != nullptr)
        if (const float sum = next.squares(item.get_sub_group()); next.leads())
          squares(mine)[next.span()] = sum;
      if (first >= octets)
        break;
      load(first + mine.id);
    }
    item.barrier(sycl::access::fence_space::local_space);
  }

  [[nodiscard]] float all_squares(const task &mine) const {
    float sum = 0;
#pragma unroll 8
    for (std::uint32_t span = 0; span < work.spans; ++span)
      sum += squares(mine)[span];
    return sum;
  }

  template <class Format>
  static void fetch(const row_pair &rows, std::uint32_t span, fetched_span &into) {
    using reader = span_reader<Format>;
#pragma unroll
    for (int i = 0; i < rows_at_once<Format>; ++i)
      reader(rows[i], span).fetch(&into[i * reader::fetched_words]);
  }

  template <class Format>
  void multiply(const Format &format, const task &mine, fetched_span &fetched) const {
    using reader = span_reader<Format>;
    constexpr std::uint32_t step = matvec_shape::team_step;
    constexpr int count = rows_at_once<Format>;
    row_pair rows = rows_of(mine);
    std::uint32_t first_row = 0;
    // Counted so, the compiler sees what stays the same in each round.
    const std::uint32_t first_eights = mine.id % shape.team / step;
    std::uint32_t eights = first_eights;
    const auto span = [&] { return eights * step | mine.id % step; };
    if (span() >= work.spans)
      return;
    bool is_last = false;
    // With a second way out of the loop, Vulkan's compilers copy all that it has fetched.
#pragma nounroll
    do {
      if (!fetches_ahead())
        fetch<Format>(rows, span(), fetched);
      weight_span weights[count];
#pragma unroll
      for (int i = 0; i < count; ++i)
        weights[i] = reader(rows[i], span()).decode(format, &fetched[i * reader::fetched_words]);
      rounded_row global_row = work.input_of(mine.first_token);
      std::uint32_t token = 0;
#pragma nounroll
      do {
        const rounded_span rounded = shape.rounds_input != 0
                                         ? local_row(mine, summand(mine)).load_local(span())
                                         : global_row.load(span());
#pragma unroll
        for (int i = 0; i < count; ++i)
          add_product<reader::has_halves, reader::has_offset>(
              weights[i], rounded, sums(mine, token)[mine.id].at[first_row + i]);
        global_row.advance();
      } while (++token < mine.tokens);
      eights += shape.team.value() / step;
      const bool ends_row = span() >= work.spans;
      is_last = ends_row && first_row + count == 2;
      // After the last round it fetches the same again, which is still in the cache.
      eights = is_last ? eights - shape.team.value() / step : ends_row ? first_eights : eights;
      if constexpr (count == 1) {
        first_row |= ends_row ? 1 : 0;
        rows[0] = ends_row ? rows[1] : rows[0];
      }
      if (fetches_ahead())
        fetch<Format>(rows, span(), fetched);
    } while (!is_last);
  }

  void add_across_lanes(sycl::sub_group lanes, const task &mine) const {
#pragma nounroll
    for (std::uint32_t token = 0; token < mine.tokens; ++token) {
      two_sums own = sums(mine, token)[mine.id];
      for (float &sum : own.at)
        sum = across_lanes<1, matvec_shape::team_step>(lanes, sum, sycl::plus<float>());
      sums(mine, token)[mine.id] = own;
    }
  }

  /// Of four pairs of rows.
  [[nodiscard]] row_sums add_up(const two_sums *parts) const {
    row_sums all{};
    for (std::uint32_t part = 0; part < shape.row_workers(); part += matvec_shape::team_step)
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) {
        const two_sums own = parts[i * shape.row_workers() + part];
        all.upper.at[i] += own.at[0];
        all.lower.at[i] += own.at[1];
      }
    return all;
  }
};

static_assert(sizeof(integer_matvec_kernel) <= 1920, "Intel's drivers take 2 KB of arguments");

} // namespace

void integer_matvec(sycl::queue &queue, const span_work &work, integer_matvec_shape shape,
                    const activations &input, const top_k &choice) {
  const std::uint32_t token_blocks = divide_up(work.tokens / shape.summed, shape.tokens);
  const std::size_t groups = std::size_t{work.row_groups} * token_blocks;
  const std::size_t pieces = integer_matvec_kernel::ranking_at(shape, work.spans) +
                             divide_up<std::size_t>(choice.local_bytes(), sizeof(half_span));
  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for(sycl::nd_range<1>(groups * shape.items(), shape.items()),
                         integer_matvec_kernel{shape,
                                               divisor(token_blocks),
                                               divisor(input.k / 8),
                                               input,
                                               {pieces, handler},
                                               choice,
                                               work});
  });
}

} // namespace tandem::ggml::tuned
