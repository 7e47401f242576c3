#include "kernels/matmul/direct_kernel.hpp"

#include <algorithm>
#include <bit>

namespace tandem::ggml::tuned {
namespace {

constexpr std::uint32_t block_tokens = 4;
// Below this, a sub-group for each token keeps more of the device busy.
constexpr std::int64_t fewest_blocked_tokens = 9;

template <std::uint32_t Tokens, bool AnyFormat>
void launch_jobs(stream &stream, std::span<const matmul_job *const> jobs) {
  using kernel = direct_kernel<Tokens, AnyFormat>;
  kernel made{};
  for (direct_job &unused : made.jobs)
    unused.first_group = matmul_set::absent;
  const auto places = static_cast<std::uint32_t>(stream.facts().compute_units) * kernel::sub_groups;
  std::uint32_t groups = 0;
  direct_job *next = made.jobs;
  for (const matmul_job *job : jobs) {
    const activations input = activations_of(*job);
    const std::uint32_t halves = 2 * block_pairs_of(*job);
    const std::uint64_t tasks =
        std::uint64_t{halves} * kernel::sharers * divide_up(input.tokens, Tokens * kernel::sharers);
    const std::uint32_t rounds = divide_up(input.k, +kernel::round_k);
    const std::uint64_t splits = std::min<std::uint64_t>(
        {std::bit_ceil(rounds), std::bit_ceil(divide_up<std::uint64_t>(places, tasks)),
         kernel::sub_groups});
    *next++ = {{part_of(*job, 0), job->weights},
               input,
               groups,
               halves,
               static_cast<std::uint32_t>(std::countr_zero(splits))};
    groups += divide_up<std::uint64_t>(tasks * splits, kernel::sub_groups);
    if (job->finish.has_rope)
      made.rope = job->rope;
  }
  launch(stream.queue(), groups, kernel::own_bytes, made);
}

} // namespace

void enqueue_direct(stream &stream, std::span<const matmul_job *const> jobs) {
  const auto all = [&](auto test) {
    return std::ranges::all_of(jobs, [&](const matmul_job *job) { return test(*job); });
  };
  const auto has_few_tokens = [&](const matmul_job &job) {
    return job.input.tokens < fewest_blocked_tokens ||
           job.input.tokens * block_pairs_of(job) <= stream.facts().compute_units;
  };
  if (all(suits_dot))
    enqueue_dot(stream, jobs);
  else if (!all(has_plain_floats))
    launch_jobs<2, true>(stream, jobs);
  else if (all(has_few_tokens))
    launch_jobs<1, false>(stream, jobs);
  else
    launch_jobs<block_tokens, false>(stream, jobs);
}

} // namespace tandem::ggml::tuned
