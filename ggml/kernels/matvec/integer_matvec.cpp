// An integer matmul of a few tokens, at the speed of memory.
//
// A team's work-items take the spans of two rows in turn. Its size is a multiple of the spans in
// any block, so each keeps its place in the blocks. The first work-items run the epilogues.
#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/span_launches.hpp"
#include "tile/addressable.hpp"
#include "tile/element_access.hpp"
#include "tile/span_reader.hpp"

namespace tandem::ggml::tuned {
namespace {

struct integer_matvec_kernel {
  using two_sums = vec<float, 2>; // of the upper row and the lower one

  span_work work;
  integer_matvec_shape shape;
  divisor token_blocks;
  sycl::local_accessor<two_sums> sums; ///< For each token and work-item.

  [[sycl::reqd_work_group_size(span_group_size)]] TANDEM_GROUPS_PER_UNIT(4) void
  operator()(sycl::nd_item<1> item) const {
    indexable<span_group_size>(*this, item).run(item);
  }

  void run(sycl::nd_item<1> item) const {
    // Groups that read the same weights run together.
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t which = work.job_index(group / token_blocks);
    const std::uint32_t first_token = group % token_blocks * shape.tokens;
    const task mine{work.jobs[which],
                    (group / token_blocks - work.first_groups[which]) * shape.group_halves(),
                    first_token, std::min(work.tokens - first_token, shape.tokens),
                    work.routes.exists() ? work.routes.expert_of(first_token) : 0};
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
#pragma nounroll
    for (std::uint32_t token = 0; token < mine.tokens; ++token)
      sums[token * span_group_size + id] = {};
    if (mine.expert < work.routes.experts)
      visit_format_of(
          mine.job.weights, [&](const auto &format) { multiply(format, mine, id); },
          span_formats{});
    const std::uint32_t width = add_across_lanes(item, mine);
    sycl::group_barrier(item.get_group());
    finish(mine, id % shape.most_halves, id / shape.most_halves, width);
  }

private:
  struct task {
    const span_work::job &job;
    std::uint32_t first_half;
    std::uint32_t first_token;
    std::uint32_t tokens;
    std::uint32_t expert;
  };

  template <class Format>
  void multiply(const Format &format, const task &mine, std::uint32_t id) const {
    using reader = span_reader<Format>;
    const std::uint32_t team = id >> __builtin_ctz(shape.team);
    const std::uint32_t half = std::min(mine.first_half + team / 4, mine.job.halves - 1);
    const std::uint64_t skipped = mine.expert * mine.job.part.expert_bytes;
    const std::uint8_t *const rows[2] = {mine.job.row(half, team % 4) + skipped,
                                         mine.job.row(half, 4 + team % 4) + skipped};
    // Counted so, the compiler sees what stays the same in each round.
#pragma nounroll
    for (std::uint32_t eights = (id & (shape.team - 1)) / shape.smallest_team;;
         eights += shape.team / shape.smallest_team) {
      const std::uint32_t span = eights * shape.smallest_team | id % shape.smallest_team;
      if (span >= work.spans)
        return;
      const weight_span weights[2] = {reader(format, rows[0], span).read(),
                                      reader(format, rows[1], span).read()};
      rounded_row input = work.input_of(mine.first_token);
      std::uint32_t token = 0;
#pragma nounroll
      do {
        const rounded_span rounded = input.load(span);
        two_sums own = sums[token * span_group_size + id];
#pragma unroll
        for (int row = 0; row < 2; ++row)
          add_product<reader::has_halves, Format::has_offset>(weights[row], rounded, own.at[row]);
        sums[token * span_group_size + id] = own;
        input.advance();
      } while (++token < mine.tokens);
    }
  }

  /// Returns how many neighbours have been added up.
  [[nodiscard]] std::uint32_t add_across_lanes(sycl::nd_item<1> item, const task &mine) const {
    const sycl::sub_group sub_group = item.get_sub_group();
    const auto width = std::min<std::uint32_t>(shape.team, sub_group.get_max_local_range()[0]);
#pragma nounroll
    for (std::uint32_t token = 0; token < mine.tokens; ++token) {
      two_sums own = sums[token * span_group_size + item.get_local_id(0)];
#pragma unroll
      for (std::uint32_t bit = 1; bit < shape.largest_team; bit *= 2)
        if (bit < width)
          for (float &sum : own.at)
            sum += sycl::permute_group_by_xor(sub_group, sum, bit);
      sums[token * span_group_size + item.get_local_id(0)] = own;
    }
    return width;
  }

  void finish(const task &mine, std::uint32_t own_half, std::uint32_t token,
              std::uint32_t width) const {
    const std::uint32_t half = mine.first_half + own_half;
    if (own_half >= shape.group_halves() || half >= mine.job.halves || token >= mine.tokens)
      return;
    const epilogue_operands<4> operands =
        epilogue_loader(mine.job.part, work.rope, half / 2, half % 2)
            .operands_of(mine.first_token + token,
                         mine.expert < work.routes.experts ? mine.expert : no_expert);
    const two_sums *const parts = &sums[token * span_group_size + 4 * own_half * shape.team];
    row_sums all{};
#pragma nounroll
    for (std::uint32_t part = 0; part < shape.team; part += width)
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) {
        all.upper.at[i] += parts[i * shape.team + part].at[0];
        all.lower.at[i] += parts[i * shape.team + part].at[1];
      }
    operands.finish(all, 1);
  }
};

} // namespace

void integer_matvec(sycl::queue &queue, const span_work &work, integer_matvec_shape shape) {
  const std::uint32_t token_blocks = divide_up(work.tokens, shape.tokens);
  const std::size_t groups = std::size_t{work.row_groups} * token_blocks;
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<integer_matvec_kernel::two_sums> sums(shape.tokens * span_group_size,
                                                                     handler);
    handler.parallel_for(sycl::nd_range<1>(groups * span_group_size, span_group_size),
                         integer_matvec_kernel{work, shape, divisor(token_blocks), sums});
  });
}

} // namespace tandem::ggml::tuned
