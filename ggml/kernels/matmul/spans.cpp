// Chooses the launches of a matmul by spans.
#include "kernels/matmul/spans.hpp"

#include "kernels/matmul/direct.hpp"
#include "kernels/matmul/span_launches.hpp"
#include "tile/span_reader.hpp"

#include <bit>

namespace tandem::ggml::tuned {
namespace {

// For each compute unit: what keeps enough loads under way, and enough groups to take turns.
constexpr std::uint32_t matvec_items = 1024;
constexpr std::uint64_t matmul_groups = 2;
// A longer team wastes its last round, and a shorter one reads in scraps.
constexpr std::uint32_t usual_team = 16, longest_team = 128;
// Up to these, a matvec does less work than a matmul's narrowest tile.
constexpr std::uint32_t few_tokens = 12;
constexpr std::uint32_t few_routes_per_expert = 3;

std::uint32_t input_rows(const matmul_job &job) {
  return static_cast<std::uint32_t>(
      job.input.tokens * (job.routes.has_input_per_route ? job.routes.routes_per_token : 1));
}

/// The larger form of the activations that the device may use.
std::int64_t input_bytes(const matmul_job &job, const device_facts &device) {
  const std::int64_t k = job.weights.extent[0];
  return input_rows(job) * (device.matrix_lanes != 0
                                ? 2 * k + std::int64_t{sizeof(float)}
                                : k / span_length * std::int64_t{sizeof(rounded_span)});
}

std::uint64_t halves_of(std::span<const matmul_job *const> jobs) {
  std::uint64_t halves = 0;
  for (const matmul_job *job : jobs)
    halves += 2 * std::uint64_t{block_pairs_of(*job)};
  return halves;
}

span_work work_of(std::span<const matmul_job *const> jobs, std::uint32_t group_halves,
                  std::uint8_t *rounded) {
  const activations input = activations_of(*jobs[0]);
  span_work work{};
  work.routes = table_of(*jobs[0], /*is_settled=*/false);
  work.job_count = jobs.size();
  work.first_type = static_cast<std::uint32_t>(jobs[0]->weights.type);
  work.tokens = input.tokens;
  work.spans = input.k / span_length;
  work.rounded = rounded;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const matmul_job &job = *jobs[i];
    work.jobs[i] = {{part_of(job, 0), job.weights}, 2 * block_pairs_of(job), false};
    work.types |= std::uint64_t{1} << static_cast<int>(job.weights.type);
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

bool has_few_tokens(const matmul_job &job) {
  return activations_of(job).tokens <=
         (job.routes.exists ? few_routes_per_expert * job.weights.extent[2] : few_tokens);
}

bool takes_matvec(std::span<const matmul_job *const> jobs, std::uint64_t units) {
  const matmul_job &first = *jobs[0];
  const bool leaves_units_idle = !first.routes.exists &&
                                 first.input.tokens <= span_matmul_shape::fewest_columns &&
                                 halves_of(jobs) / span_matmul_shape::group_halves < units;
  return (has_few_tokens(first) || leaves_units_idle) &&
         std::ranges::none_of(jobs, [](const auto *job) { return is_float(job->weights.type); });
}

/// Of local memory, less what a kernel's copy of its arguments may take.
std::uint32_t matvec_room(const device_facts &device) {
  return std::min(device.local_memory_bytes, 64 << 10) - (2 << 10) - 256;
}

std::uint32_t summed_routes(const matmul_job &job) {
  return job.routes.shares ? job.routes.routes_per_token : 1;
}

// That saves a launch. With more tokens in a group, it would repeat too much work.
bool rounds_in_groups(const matmul_job &job, const device_facts &device) {
  using shape = integer_matvec_shape;
  const activations input = activations_of(job);
  const std::uint64_t spans = std::uint64_t{summed_routes(job)} * (input.k / span_length);
  return (job.routes.exists || input.tokens == 1) && spans * shape::span_bytes +
                                                             shape::most_items * shape::sum_bytes +
                                                             job.prologue.choice.local_bytes() <=
                                                         matvec_room(device);
}

struct matvec_choice {
  integer_matvec_shape shape;
  bool runs_at_once; ///< The device has room for all its groups.
};

matvec_choice choose_matvec(std::span<const matmul_job *const> jobs, const device_facts &device) {
  using shape = integer_matvec_shape;
  const activations input = activations_of(*jobs[0]);
  const std::uint32_t spans = input.k / span_length;
  const divisor summed(summed_routes(*jobs[0]));
  const std::uint32_t token_blocks =
      divide_up(input.tokens / summed, jobs[0]->routes.exists ? 1 : shape::most_tokens);
  const std::uint32_t tokens = divide_up(input.tokens / summed, token_blocks);
  const std::uint32_t rounds_input = rounds_in_groups(*jobs[0], device) ? 1 : 0;
  const auto shape_of = [&](std::uint32_t longest, std::uint32_t halves) {
    const std::uint32_t team =
        divide_up(divide_up(spans, divide_up(spans, longest)), +shape::team_step);
    return shape{divisor(team * shape::team_step),        halves, rounds_input, tokens, summed,
                 jobs[0]->prologue.choice.padded_length()};
  };
  const auto groups_of = [&](std::uint32_t halves) {
    std::uint64_t groups = 0;
    for (const matmul_job *job : jobs)
      groups += divide_up(2 * block_pairs_of(*job), halves);
    return groups * token_blocks;
  };
  const std::uint32_t most_items =
      std::min({device.most_group_items, shape::most_items / (2 - rounds_input),
                matvec_room(device) / (tokens * shape::sum_bytes)});

  // If all groups can run at once, they end together, and no unit waits for another group to start.
  const std::uint64_t places = std::uint64_t{matvec_items / most_items} * device.compute_units;
  for (std::uint32_t halves = 1; shape_of(shape::team_step, halves).items() <= most_items;
       ++halves) {
    if (groups_of(halves) > places)
      continue;
    std::uint32_t team = longest_team;
    while (shape_of(team, halves).items() > most_items)
      team -= shape::team_step;
    return {shape_of(team, halves), true};
  }
  const std::uint32_t team =
      shape_of(usual_team, 1).items() <= most_items ? usual_team : shape::team_step;
  std::uint32_t halves = 1;
  while (shape_of(team, halves + 1).items() <= std::min(most_items, matvec_items / 2))
    ++halves;
  return {shape_of(team, halves), false};
}

std::uint32_t choose_columns(const matmul_job &job, std::uint64_t halves,
                             const device_facts &device) {
  using shape = span_matmul_shape;
  const std::uint64_t row_groups = divide_up<std::uint64_t>(halves, shape::group_halves);
  const std::uint32_t tokens = activations_of(job).tokens;
  std::uint32_t columns =
      device.matrix_lanes != 0 ? most_native_columns(device) : shape::most_columns;
  // An expert with more than its share of the routes takes several turns.
  while (job.routes.exists && columns > shape::fewest_columns &&
         columns * job.weights.extent[2] >= 2 * std::int64_t{tokens})
    columns /= 2;
  // A third of them are enough, as a narrower tile reads the weights more often.
  while (!job.routes.exists && columns > shape::fewest_columns &&
         3 * row_groups * divide_up(tokens, columns) < device.compute_units * matmul_groups)
    columns /= 2;
  return columns;
}

} // namespace

bool has_span_kernels(const matmul_job &job, const device_facts &device) {
  const tensor_view &weights = job.weights;
  const std::int64_t bits =
      reinterpret_cast<std::intptr_t>(weights.data) | weights.stride[1] | weights.stride[2];
  if (is_among(format_list<f16, bf16>{}, weights.type))
    return device.matrix_lanes != 0 && !has_few_tokens(job) &&
           weights.extent[0] % span_length == 0 && bits % alignof(f16x8) == 0;
  return is_among(span_formats{}, weights.type) &&
         bits % block_alignment(static_cast<int>(weights.stride[0])) == 0;
}

// Each group repeats this work, which only pays where a step's time is mostly latency.
bool suits_integer_matvec(const matmul_job &job, const device_facts &device) {
  const std::array jobs{&job};
  const matvec_prologue &prologue = job.prologue;
  // No kernel starts early here, so later ones read the choice that the first has stored.
  return device.specializes && !prologue.norm.exists &&
         prologue.stores_choice() == prologue.choice.exists() &&
         takes_matvec(jobs, device.compute_units) && rounds_in_groups(job, device) &&
         choose_matvec(jobs, device).runs_at_once;
}

std::int64_t span_scratch_bytes(const matmul_job &job, const device_facts &device) {
  const std::int64_t words = job.weights.extent[2] + 2 + activations_of(job).tokens;
  return input_bytes(job, device) +
         (job.routes.exists ? words * std::int64_t{sizeof(std::uint32_t)} : 0);
}

void enqueue_spans(stream &stream, std::span<const matmul_job *const> jobs, std::uint8_t *scratch) {
  const matmul_job &first = *jobs[0];
  const device_facts &device = stream.facts();
  const auto units = static_cast<std::uint64_t>(device.compute_units);
  const bool is_matvec = takes_matvec(jobs, units);
  const bool is_native = !is_matvec && device.matrix_lanes != 0;
  const activations input = activations_of(first);
  const f16_rows converted{scratch, input_rows(first), input.k / 8};
  if (is_native)
    convert_rows(stream.queue(), input, converted);
  else if (!is_matvec || !rounds_in_groups(first, device))
    round_spans(stream.queue(), input, input_rows(first), scratch);

  auto *const starts = reinterpret_cast<std::uint32_t *>(scratch + input_bytes(first, device));
  const sorted_routes sorted{starts, starts + first.weights.extent[2] + 2};
  if (first.routes.exists && !is_matvec)
    sort_by_expert(stream.queue(), table_of(first, /*is_settled=*/false), input.tokens, sorted);

  while (!jobs.empty()) {
    const auto some = jobs.first(std::min<std::size_t>(jobs.size(), span_work::max_jobs));
    if (is_matvec) {
      const integer_matvec_shape shape = choose_matvec(some, device).shape;
      integer_matvec(stream.queue(), work_of(some, shape.group_halves, scratch), shape, input,
                     first.prologue.choice);
    } else {
      const span_work work = work_of(some, span_matmul_shape::group_halves, scratch);
      const span_matmul_shape shape{choose_columns(first, halves_of(some), device), sorted};
      if (is_native)
        native_matmul(stream, work, shape, converted);
      else
        integer_matmul(stream.queue(), work, shape);
    }
    jobs = jobs.subspan(some.size());
  }
}

} // namespace tandem::ggml::tuned
