// Chooses the launches of an integer matmul.
#include "kernels/matmul/integer.hpp"

#include "kernels/matmul/direct.hpp"
#include "kernels/matmul/integer_launches.hpp"
#include "tile/span_reader.hpp"

#include <bit>

namespace tandem::ggml::tuned {
namespace {

// For each compute unit: what keeps enough loads under way, and enough groups to take turns.
constexpr std::uint64_t matvec_items = 1024;
constexpr std::uint64_t matmul_groups = 2;
// A longer team wastes its last round, and a shorter one reads in scraps.
constexpr std::uint32_t usual_team = 16;
// Up to these, a matvec does less work than a matmul's narrowest tile.
constexpr std::uint32_t few_tokens = 12;
constexpr std::uint32_t few_routes_per_expert = 3;

std::uint32_t input_rows(const matmul_job &job) {
  return static_cast<std::uint32_t>(
      job.input.tokens * (job.routes.has_input_per_route ? job.routes.routes_per_token : 1));
}

std::int64_t rounded_bytes(const matmul_job &job) {
  return input_rows(job) * (job.weights.extent[0] / span_length) *
         std::int64_t{sizeof(rounded_span)};
}

std::uint64_t halves_of(std::span<const matmul_job *const> jobs) {
  std::uint64_t halves = 0;
  for (const matmul_job *job : jobs)
    halves += 2 * std::uint64_t{block_pairs_of(*job)};
  return halves;
}

integer_work work_of(std::span<const matmul_job *const> jobs, std::uint32_t group_halves,
                     std::uint8_t *rounded) {
  const activations input = activations_of(*jobs[0]);
  integer_work work{};
  work.routes = table_of(*jobs[0], /*is_settled=*/false);
  work.tokens = input.tokens;
  work.spans = input.k / span_length;
  work.rounded = rounded;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const matmul_job &job = *jobs[i];
    work.jobs[i] = {{part_of(job, 0), job.weights}, 2 * block_pairs_of(job), false};
    visit_format(span_formats{}, job.weights.type, [&]<class Format>(const Format &) {
      work.jobs[i].has_halves = span_reader<Format>::has_halves;
    });
    work.first_groups[i] = work.row_groups;
    work.row_groups += divide_up(work.jobs[i].halves, group_halves);
    if (job.finish.has_rope)
      work.rope = job.rope;
  }
  return work;
}

bool takes_matvec(const matmul_job &job, std::uint64_t halves, std::uint64_t units) {
  const std::uint32_t tokens = activations_of(job).tokens;
  if (job.routes.exists)
    return tokens <= few_routes_per_expert * job.weights.extent[2];
  const bool has_idle_units = halves / integer_matmul_shape::group_halves < units;
  return tokens <= (has_idle_units ? integer_matmul_shape::fewest_columns : few_tokens);
}

integer_matvec_shape choose_matvec(const matmul_job &job, std::uint64_t halves,
                                   std::uint64_t units) {
  using shape = integer_matvec_shape;
  const activations input = activations_of(job);
  const std::uint32_t token_blocks =
      divide_up(input.tokens, job.routes.exists ? 1 : shape::most_tokens);
  const std::uint64_t teams = halves * half_rows / 2 * token_blocks;
  const std::uint64_t wanted =
      std::max<std::uint64_t>(std::bit_ceil(divide_up(units * matvec_items, teams)), usual_team);
  const std::uint64_t useful = std::bit_floor(input.k / span_length);
  return {static_cast<std::uint32_t>(std::clamp<std::uint64_t>(
              std::min(wanted, useful), shape::smallest_team, shape::largest_team)),
          divide_up(input.tokens, token_blocks)};
}

std::uint32_t choose_columns(const matmul_job &job, std::uint64_t halves, std::uint64_t units) {
  using shape = integer_matmul_shape;
  const std::uint64_t row_groups = divide_up<std::uint64_t>(halves, shape::group_halves);
  const std::uint32_t tokens = activations_of(job).tokens;
  std::uint32_t columns = shape::most_columns;
  // Half of them are enough, as a narrower tile reads the weights more often.
  while (!job.routes.exists && columns > shape::fewest_columns &&
         2 * row_groups * divide_up(tokens, columns) < units * matmul_groups)
    columns /= 2;
  return columns;
}

} // namespace

bool has_integer_kernels(const tensor_view &weights) {
  const std::int64_t bits =
      reinterpret_cast<std::intptr_t>(weights.data) | weights.stride[1] | weights.stride[2];
  return is_among(span_formats{}, weights.type) &&
         bits % block_alignment(static_cast<int>(weights.stride[0])) == 0;
}

std::int64_t integer_scratch_bytes(const matmul_job &job) {
  const std::int64_t words = job.weights.extent[2] + 2 + activations_of(job).tokens;
  return rounded_bytes(job) + (job.routes.exists ? words * std::int64_t{sizeof(std::uint32_t)} : 0);
}

void enqueue_integer(stream &stream, std::span<const matmul_job *const> jobs,
                     std::uint8_t *scratch) {
  const matmul_job &first = *jobs[0];
  const auto units = static_cast<std::uint64_t>(stream.facts().compute_units);
  const activations input = activations_of(first);
  round_spans(stream.queue(), input, input_rows(first), scratch);

  const bool is_matvec = takes_matvec(first, halves_of(jobs), units);
  auto *const starts = reinterpret_cast<std::uint32_t *>(scratch + rounded_bytes(first));
  const sorted_routes sorted{starts, starts + first.weights.extent[2] + 2};
  if (first.routes.exists && !is_matvec)
    sort_by_expert(stream.queue(), table_of(first, /*is_settled=*/false), input.tokens, sorted);

  while (!jobs.empty()) {
    const auto some = jobs.first(std::min<std::size_t>(jobs.size(), integer_work::max_jobs));
    if (is_matvec) {
      const integer_matvec_shape shape = choose_matvec(first, halves_of(some), units);
      integer_matvec(stream.queue(), work_of(some, shape.group_halves(), scratch), shape);
    } else {
      integer_matmul(stream.queue(), work_of(some, integer_matmul_shape::group_halves, scratch),
                     {choose_columns(first, halves_of(some), units), sorted});
    }
    jobs = jobs.subspan(some.size());
  }
}

} // namespace tandem::ggml::tuned
