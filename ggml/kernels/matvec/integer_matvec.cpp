// An integer matmul of a few tokens, at the speed of memory.
//
// A team's work-items take the spans of two rows in turn. Its size is a multiple of the spans in
// any block, so each keeps its place in the blocks. Meanwhile, the group's last work-items fetch
// what the epilogues need.
#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/input_octet.hpp"
#include "kernels/matmul/span_launches.hpp"
#include "tile/addressable.hpp"
#include "tile/group_tools.hpp"

namespace tandem::ggml::tuned {
namespace {

using matvec_shape = integer_matvec_shape;

struct integer_matvec_kernel {
  using two_sums = vec<float, 2>; // of the upper row and the lower one

  matvec_shape shape;
  divisor token_blocks;
  activations input;
  sycl::local_accessor<half_span> local; ///< The sums, then the rounded spans and their squares.
  span_work work;

  TANDEM_MAX_GROUP_SIZE(matvec_shape::most_items) void operator()(sycl::nd_item<1> item) const {
    work.specialize();
    ext::specialize_on(local);
    ext::specialize_on(shape.team, shape.group_halves, shape.rounds_input, work.spans, input.k);
    indexable<matvec_shape::fewest_items>(*this, item).run(item);
  }

  void run(sycl::nd_item<1> item) const {
    // Groups that read the same weights run together.
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t which = work.job_index(group / token_blocks);
    const std::uint32_t first_token = group % token_blocks * most_tokens();
    const task mine{work.jobs[which],
                    (group / token_blocks - work.first_groups[which]) * shape.group_halves,
                    first_token,
                    shape.rounds_input != 0 ? 1 : std::min(work.tokens - first_token, shape.tokens),
                    work.routes.exists() ? work.routes.expert_of(first_token) : 0,
                    static_cast<std::uint32_t>(item.get_local_id(0)),
                    static_cast<std::uint32_t>(item.get_local_range(0))};
    const bool has_weights = mine.expert < work.routes.experts;
    const bool multiplies = mine.id < shape.workers() && has_weights;
    // The first weights are under way during the rounding. They are asked for after its input, as a
    // cache may answer in order.
    fetched_span fetched{};
    const auto start = [&] {
      if (fetches_ahead() && multiplies)
        work.visit_format_of(mine.job, [&]<class Format>(const Format &) {
          fetch<Format>(rows_of(mine), std::min(mine.id % shape.team, work.spans - 1), fetched);
        });
    };
    round_input(item, mine, start);
#pragma nounroll
    for (std::uint32_t token = 0; token < mine.tokens; ++token)
      sums(mine, token)[mine.id] = {};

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
      operands.finish(add_up(sums(mine, token) + 4 * own_half * shape.team.value()), scale);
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

  [[nodiscard]] std::uint32_t most_tokens() const {
    return shape.rounds_input != 0 ? 1 : shape.tokens;
  }

  [[nodiscard]] two_sums *sums(const task &mine, std::uint32_t token) const {
    return reinterpret_cast<two_sums *>(&local[0]) + token * mine.items;
  }
  [[nodiscard]] rounded_row local_row(const task &mine) const {
    return {reinterpret_cast<std::uint8_t *>(&local[mine.items / 2]), 0, work.spans};
  }
  [[nodiscard]] float *squares(const task &mine) const {
    return reinterpret_cast<float *>(
        &local[mine.items / 2 + work.spans * (sizeof(rounded_span) / sizeof(half_span))]);
  }

  [[nodiscard]] row_pair rows_of(const task &mine) const {
    const std::uint32_t team = mine.id / shape.team;
    const std::uint32_t half = std::min(mine.first_half + team / 4, mine.job.halves - 1);
    const std::uint64_t skipped = mine.expert * mine.job.part.expert_bytes;
    return {mine.job.row(half, team % 4) + skipped, mine.job.row(half, 4 + team % 4) + skipped};
  }

  /// If the group is to. It calls `meanwhile` in any case.
  template <class Work>
  void round_input(sycl::nd_item<1> item, const task &mine, Work meanwhile) const {
    const float *const row =
        input.data + mine.first_token / work.routes.per_input_row * input.stride;
    const std::uint32_t octets = shape.rounds_input * work.spans * span_octets;
    input_octet next = octets != 0 ? input_octet(input, row, mine.id) : input_octet();
    meanwhile();
    if (octets == 0)
      return;
#pragma nounroll
    for (std::uint32_t first = mine.items;; first += mine.items) {
      next.round(item.get_sub_group(), 1, local_row(mine));
      if (input.norm_weight != nullptr)
        if (const float sum = next.squares(item.get_sub_group()); next.leads())
          squares(mine)[next.span()] = sum;
      if (first >= octets)
        break;
      next = {input, row, first + mine.id};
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
        const rounded_span rounded =
            shape.rounds_input != 0 ? local_row(mine).load_local(span()) : global_row.load(span());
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

  /// Of four teams.
  [[nodiscard]] row_sums add_up(const two_sums *parts) const {
    row_sums all{};
    for (std::uint32_t part = 0; part < shape.team.value(); part += matvec_shape::team_step)
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) {
        const two_sums own = parts[i * shape.team.value() + part];
        all.upper.at[i] += own.at[0];
        all.lower.at[i] += own.at[1];
      }
    return all;
  }
};

} // namespace

void integer_matvec(sycl::queue &queue, const span_work &work, integer_matvec_shape shape,
                    const activations &input) {
  const std::uint32_t token_blocks = divide_up(work.tokens, shape.tokens);
  const std::size_t groups = std::size_t{work.row_groups} * token_blocks;
  const std::size_t bytes = shape.tokens * shape.items() * shape.sum_bytes +
                            shape.rounds_input * work.spans * shape.span_bytes;
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<half_span> local(divide_up(bytes, sizeof(half_span)), handler);
    handler.parallel_for(sycl::nd_range<1>(groups * shape.items(), shape.items()),
                         integer_matvec_kernel{shape, divisor(token_blocks), input, local, work});
  });
}

} // namespace tandem::ggml::tuned
