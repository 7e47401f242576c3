// How a matmul of many tokens is dealt out. A group takes 128 rows, and a run of tokens or all the
// routes of one expert.
#pragma once

#include "kernels/matmul/span_launches.hpp"

#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

/// What a group multiplies at once.
struct span_block {
  const span_work::job &job;
  std::uint32_t first_half;
  std::uint32_t expert; ///< It may not exist.
  std::uint32_t first_column;
  std::uint32_t columns;

  /// Halves past the end stand for the last one.
  [[nodiscard]] const std::uint8_t *row(std::uint32_t half, std::uint32_t i) const {
    return job.row(std::min(first_half + half, job.halves - 1), i) + expert * job.part.expert_bytes;
  }
};

struct span_blocks {
  span_work work;
  span_matmul_shape shape;
  divisor segments;        ///< Experts, or runs of tokens.
  std::uint32_t is_routed; ///< As a word, to specialize on.

  span_blocks(const span_work &work, span_matmul_shape shape)
      : work(work), shape(shape),
        segments(work.routes.exists() ? work.routes.experts + 1
                                      : divide_up(work.tokens, shape.columns)),
        is_routed(work.routes.exists() ? 1 : 0) {}

  void specialize() const {
    work.specialize();
    ext::specialize_on(shape.columns, is_routed);
  }

  /// As many as the block has, or more if that is known earlier.
  [[nodiscard]] std::uint32_t columns_to_multiply(const span_block &mine) const {
    return is_routed != 0 ? mine.columns : shape.columns;
  }

  [[nodiscard]] sycl::nd_range<1> range() const {
    return {std::size_t{work.row_groups} * segments.value() * span_group_size, span_group_size};
  }

  /// Each block has at most `most_columns`.
  template <class Body>
  void for_each(sycl::nd_item<1> item, std::uint32_t most_columns, Body body) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t segment = group % segments, which = work.job_index(group / segments);
    const std::uint32_t end = is_routed != 0 ? shape.sorted.starts[segment + 1]
                                             : std::min((segment + 1) * shape.columns, work.tokens);
    span_block mine{work.jobs[which],
                    (group / segments - work.first_groups[which]) * shape.group_halves,
                    is_routed != 0 ? segment : 0,
                    is_routed != 0 ? shape.sorted.starts[segment] : segment * shape.columns, 0};
    const std::uint32_t step = std::min(shape.columns, most_columns);
#pragma nounroll
    for (; mine.first_column < end; mine.first_column += step) {
      mine.columns = std::min(end - mine.first_column, step);
      body(mine);
    }
  }

  [[nodiscard]] bool has_weights(const span_block &mine) const {
    return mine.expert < work.routes.experts;
  }

  [[nodiscard]] std::uint32_t token_of(const span_block &mine, std::uint32_t column) const {
    const std::uint32_t place = mine.first_column + column;
    return is_routed != 0 ? shape.sorted.routes[place] : place;
  }
};

} // namespace tandem::ggml::tuned
