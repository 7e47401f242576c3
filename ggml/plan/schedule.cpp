#include "plan/schedule.hpp"

#include "plan/operation.hpp"
#include "program/assemble.hpp"

#include <deque>
#include <ranges>
#include <utility>

namespace tandem::ggml {
namespace {

// How many stages a task may overtake. It keeps planning linear in the size of the graph.
constexpr int reach = 24;

class scheduler {
public:
  scheduler(int block_count, std::span<const byte_range> written, const plan_limits &limits)
      : m_written(written), m_limits(limits), m_regions(written.size() + block_count) {}

  void place(task next) {
    const std::vector<reference> touched = references_of(next.work);
    int ready = -1;
    for_regions(touched, [&](const region &own, const reference &each) {
      // The parts of a block, and those of one node's result, are written apart.
      if (!each.is_write)
        ready = std::max(ready, own.written);
      else if (block_at(each.address) == no_block)
        ready = std::max(
            {ready, own.read, own.writer == next.position ? own.written_before : own.written});
    });
    const int time = find_time(next.work, ready);
    for_regions(touched, [&](region &own, const reference &each) {
      if (each.is_write && std::exchange(own.writer, next.position) != next.position)
        own.written_before = own.written;
      int &last = each.is_write ? own.written : own.read;
      last = std::max(last, time);
    });
    m_stages[time].push_back(std::move(next));
  }

  std::vector<stage> finish() && { return std::move(m_stages); }

private:
  struct region {
    int written = -1, read = -1;
    int writer = -1;         ///< The position of the last task to write it.
    int written_before = -1; ///< By tasks of other positions.
  };
  /// What a stage's kernel holds so far.
  using contents =
      std::variant<std::monostate, std::unique_ptr<row_programs>, std::unique_ptr<tuned::matmul>>;

  template <class Visit> void for_regions(const std::vector<reference> &touched, Visit visit) {
    for (const reference &each : touched) {
      if (const block_id block = block_at(each.address); block != no_block)
        visit(m_regions[m_written.size() + block], each);
      else
        for (const byte_range &range : overlapping(m_written, each.range()))
          visit(m_regions[&range - m_written.data()], each);
    }
  }

  template <class Kernel> Kernel *contents_of(int index) const {
    const auto *found = std::get_if<std::unique_ptr<Kernel>>(&m_contents[index]);
    return found ? found->get() : nullptr;
  }

  bool join(int index, const task_work &work) const {
    if (const auto *rows = std::get_if<row_expression>(&work)) {
      auto *const bundle = contents_of<row_programs>(index);
      return bundle && add_program(*rows, m_limits.for_rows(), *bundle);
    }
    const auto *job = std::get_if<tuned::matmul_job>(&work);
    auto *const matmul = contents_of<tuned::matmul>(index);
    if (!job || !matmul || !can_join(*matmul, *job, m_limits.device))
      return false;
    matmul->jobs.push_back(*job);
    return true;
  }

  /// The earliest stage that can take the work, so that its readers find more of them.
  int find_time(const task_work &work, int ready) {
    const auto count = static_cast<int>(m_stages.size());
    for (int index = std::max(count - reach, ready + 1); index < count; ++index)
      if (join(index, work))
        return index;

    m_stages.emplace_back();
    contents &made = m_contents.emplace_back();
    if (std::holds_alternative<row_expression>(work))
      made = std::make_unique<row_programs>();
    else if (std::holds_alternative<tuned::matmul_job>(work))
      made = std::make_unique<tuned::matmul>();
    join(count, work);
    if (count >= reach)
      m_contents[count - reach] = {};
    return count;
  }

  std::span<const byte_range> m_written;
  const plan_limits &m_limits;
  std::vector<region> m_regions; // of resident memory, and then the blocks
  std::vector<stage> m_stages;
  std::deque<contents> m_contents;
};

std::vector<kernel> generic_kernels(const generic_task &work,
                                    const std::function<uint8_t *(int64_t)> &lender) {
  node wanted{work.op, work.parameters, work.output, {}, lender};
  for (size_t slot = 0; slot < work.sources.size(); ++slot)
    if (work.sources[slot].extent != index4{})
      wanted.sources[slot] = &work.sources[slot];
  std::vector<kernel> kernels;
  if (const refusal reason = select_kernels(wanted, kernels))
    throw std::logic_error("cannot compute " + std::string(work.op->name) +
                           " as planned: " + reason);
  return kernels;
}

tuned::matmul matmul_of(const stage &work) {
  tuned::matmul made;
  for (const task &each : work)
    made.jobs.push_back(std::get<tuned::matmul_job>(each.work));
  return made;
}

bool is_packed(const tuned::matmul_job &job) { return job.path == tuned::weight_path::packed; }

/// A kernel finds room once the last matmul but one has ended. From then on, each step takes about
/// as long as 6 MB of weights would, besides its own.
bool next_starts_long_before(std::span<const step> steps) {
  constexpr int64_t step_bytes = 6'000'000, rehearsal_bytes = 12'500'000;
  int64_t bytes = 0;
  int matmuls = 0;
  for (const step &each : steps | std::views::reverse) {
    const auto *matmul = std::get_if<tuned::matmul>(&each.work);
    if (matmul && is_packed(matmul->jobs[0]) && ++matmuls == 2)
      break;
    bytes += step_bytes;
    for (const tuned::matmul_job &job :
         matmul ? std::span(matmul->jobs) : std::span<const tuned::matmul_job>{})
      bytes += job.weights.extent[1] * job.weights.stride[1] * job.routes.routes_per_token;
    if (bytes >= rehearsal_bytes)
      return true;
  }
  return false;
}

/// A kernel that needs routes lets the next one start only when they are there.
bool are_routes_settled(const tuned::matmul_job &job, std::span<const step> steps) {
  if (job.prologue.choice.exists())
    return !job.prologue.stores_choice();
  const auto *previous = steps.empty() ? nullptr : std::get_if<tuned::matmul>(&steps.back().work);
  return previous && previous->jobs[0].routes.expert_ids == job.routes.expert_ids &&
         !previous->jobs[0].prologue.choice.exists();
}

/// Tells the last matmul with packed weights what the next one will read. Experts are not known
/// yet.
void announce(const tuned::matmul &next, std::span<step> steps) {
  constexpr int most_steps = 3;
  for (int distance = 1; distance <= std::min<int64_t>(most_steps, std::ssize(steps)); ++distance) {
    auto *const last = std::get_if<tuned::matmul>(&steps.end()[-distance].work);
    if (!last || std::ranges::none_of(last->jobs, is_packed))
      continue;
    for (const tuned::matmul_job &job : next.jobs | std::views::filter(is_packed)) {
      const size_t bytes = job.weights.extent[1] * job.weights.stride[1];
      for (const uint8_t *matrix :
           {static_cast<const uint8_t *>(job.weights.data), job.gate_weights})
        if (matrix && !job.routes.exists)
          last->next_weights.emplace_back(matrix, bytes);
      last->steps_to_next = distance;
    }
    return;
  }
}

} // namespace

std::vector<stage> schedule(std::vector<task> tasks, int block_count,
                            std::span<const byte_range> written, const plan_limits &limits) {
  scheduler stages(block_count, written, limits);
  for (task &each : tasks)
    stages.place(std::move(each));
  return std::move(stages).finish();
}

int64_t scratch_bytes(const stage &work, const plan_limits &limits) {
  return std::visit(
      [&]<class Work>(const Work &first) {
        int64_t bytes = 0;
        if constexpr (std::is_same_v<Work, generic_task>)
          generic_kernels(first, [&](int64_t wanted) -> uint8_t * {
            bytes = wanted;
            return nullptr;
          });
        else if constexpr (std::is_same_v<Work, tuned::matmul_job>)
          bytes = scratch_bytes(matmul_of(work), limits.device);
        else if constexpr (requires { tuned::scratch_bytes(unboxed(first), limits.device); })
          bytes = tuned::scratch_bytes(unboxed(first), limits.device);
        return bytes;
      },
      work[0].work);
}

void append_steps(const stage &work, uint8_t *scratch, const plan_limits &limits,
                  std::vector<step> &steps) {
  std::vector<tensor_id> nodes;
  for (const task &each : work)
    nodes.insert(nodes.end(), each.nodes.begin(), each.nodes.end());
  std::visit(
      [&]<class Work>(const Work &first) {
        if constexpr (std::is_same_v<Work, generic_task>) {
          for (kernel &each : generic_kernels(first, [&](int64_t) { return scratch; }))
            steps.push_back({std::move(each), nullptr, nodes});
        } else if constexpr (std::is_same_v<Work, row_expression>) {
          auto bundle = std::make_shared<row_programs>();
          for (const task &each : work)
            add_program(std::get<row_expression>(each.work), limits.for_rows(), *bundle);
          steps.push_back({tuned::row_launch{std::move(bundle), next_starts_long_before(steps)},
                           nullptr, std::move(nodes)});
        } else if constexpr (std::is_same_v<Work, tuned::matmul_job>) {
          tuned::matmul made = matmul_of(work);
          if (const auto *previous =
                  steps.empty() ? nullptr : std::get_if<tuned::matmul>(&steps.back().work))
            made.is_alternate = wants_alternate_successor(*previous, limits.device);
          made.has_settled_routes = are_routes_settled(first, steps);
          announce(made, steps);
          steps.push_back({std::move(made), scratch, std::move(nodes)});
        } else if constexpr (!std::is_same_v<Work, std::monostate>) {
          steps.push_back({unboxed(first), scratch, std::move(nodes)});
        }
      },
      work[0].work);
}

void note_sums(std::span<step> steps) {
  const auto sums_routes = [](const step &each) {
    const auto *matmul = std::get_if<tuned::matmul>(&each.work);
    return matmul && std::ranges::any_of(matmul->jobs, [](const tuned::matmul_job &job) {
             return job.routes.shares != nullptr;
           });
  };
  if (std::ranges::none_of(steps, sums_routes))
    return;
  for (step &each : steps)
    if (auto *const matmul = std::get_if<tuned::matmul>(&each.work))
      matmul->is_among_sums = true;
}

} // namespace tandem::ggml
