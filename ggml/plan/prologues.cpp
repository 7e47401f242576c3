// What matmuls take in before they start.
#include "plan/chain.hpp"
#include "plan/fuse.hpp"
#include "program/assemble.hpp"

#include <utility>

namespace tandem::ggml {
namespace {

constexpr int64_t few_routed_tokens = 64;
// The reader of a result that is stored in the host's place follows it closely.
constexpr int reach = 8;

/// An RMS norm of whole rows, times a number and a vector.
struct prologue {
  tuned::matmul_input input;
  float scale = 1;
};

std::optional<prologue> prologue_of(const row_expression &expression,
                                    const tuned::matmul_job &job) {
  const std::vector<term_id> loads = loads_of(expression);
  const int64_t k = job.weights.extent[0];
  const int64_t rows =
      job.input.tokens * (job.routes.has_input_per_route ? job.routes.routes_per_token : 1);
  if (loads.size() != 2 || job.input.norm_weight || job.routes.shares)
    return std::nullopt;
  const term &store = expression.terms.back();
  const auto map = matrix_map::of(expression, expression.accesses[store.table],
                                  {job.input.data, rows, k, job.input.stride});
  const auto links = chain_between(expression, loads[0], store.inputs[0]);
  if (!map || !map->has_rows_of(k) || !links || links->empty() ||
      links->front().own->op != opcode::rms_norm)
    return std::nullopt;
  const auto source = map->as_matrix(expression.access_of(loads[0])),
             weight = map->as_matrix(expression.access_of(loads[1]));
  if (!source || !weight || !source->has_float4s() || !weight->has_float4s() ||
      weight->row_stride != 0)
    return std::nullopt;
  prologue made{{source->data, source->row_stride, job.input.tokens, nullptr,
                 links->front().own->constants[0]}};
  for (const link &next : std::span(*links).subspan(1)) {
    if (next.scale())
      made.scale *= *next.scale();
    else if (next.is(binary_function::multiply) && next.other == loads[1] && !next.modulates &&
             !made.input.norm_weight)
      made.input.norm_weight = weight->data;
    else
      return std::nullopt;
  }
  return made.input.norm_weight ? std::optional(made) : std::nullopt;
}

/// Reads an expression as the first norm of a job that reads all of its result.
class norm_reader {
public:
  explicit norm_reader(const row_expression &expression) : m_expression(expression) {}

  std::optional<tuned::float_matrix> source;
  first_norm made;

  bool run(const tuned::matmul_job &job) {
    const term &store = m_expression.terms.back();
    const int64_t k = job.weights.extent[0], tokens = job.input.tokens;
    m_map = matrix_map::of(m_expression, m_expression.accesses[store.table],
                           {job.input.data, tokens, k, k});
    if (!m_map || !m_map->has_rows_of(k) || store.inputs[1] != no_term ||
        (tokens > 1 && job.input.stride != k))
      return false;
    return std::ranges::any_of(loads_of(m_expression), [&](term_id load) {
      const auto links = chain_between(m_expression, load, store.inputs[0]);
      source = m_map->as_matrix(m_expression.access_of(load));
      made = {};
      return source && source->has_float4s() && links && !links->empty() &&
             std::ranges::all_of(*links, [&](const link &next) { return take(next); });
    });
  }

private:
  bool take(const link &next) {
    if (!made.exists) {
      made.epsilon = next.own->constants[0];
      made.is_centred = next.own->op == opcode::standard_norm;
      return made.exists = made.is_centred || next.own->op == opcode::rms_norm;
    }
    if (!next.own->is_binary() || next.modulates || made.factor ||
        m_expression[next.other].op != opcode::load)
      return false;
    const std::optional<tuned::float_matrix> other =
        m_map ? m_map->as_matrix(m_expression.access_of(next.other)) : std::nullopt;
    const bool multiplies = other && next.is(binary_function::multiply) && other->row_stride == 0;
    if (multiplies && other->column_stride == 0)
      return made.factor = other->data;
    if (!other || !other->has_float4s() || made.addend)
      return false;
    if (multiplies && !made.weight)
      return made.weight = other->data;
    made.addend_stride = static_cast<int32_t>(other->row_stride);
    return next.is(binary_function::add) && (made.addend = other->data);
  }

  const row_expression &m_expression;
  std::optional<matrix_map> m_map;
};

/// The tasks that are known to touch what a task writes at a place, in order.
std::vector<int> users_of(const task_list &tasks, int index, const reference &written) {
  if (block_at(written.address) != no_block) {
    const std::span<const int> readers = tasks.readers(written.address);
    std::vector<int> found(readers.begin(), readers.end());
    std::ranges::sort(found);
    return found;
  }
  for (int later = index + 1; later < std::min(index + reach, tasks.size()); ++later)
    if (touches(tasks[later].work, written.range()))
      return {later};
  return {};
}

/// Whether the task writes resident memory that it also reads, or writes twice.
bool spoils_itself(const task_work &work, const task_work &before) {
  const auto is_read = [touched = references_of(work)](const byte_range &bytes) {
    return std::ranges::any_of(touched, [&](const reference &each) {
      return !each.is_write && each.range().overlaps(bytes);
    });
  };
  return overwrites(work, before) ||
         std::ranges::any_of(references_of(before), [&](const reference &each) {
           return each.is_write && is_read(each.range());
         });
}

} // namespace

void fusion::start_matmuls(int index) const {
  const auto *expression = tasks.get<row_expression>(index);
  if (!expression || tasks.writers(expression->accesses.back().data).size() != 1)
    return;
  const uint8_t *const normed = expression->accesses.back().data;
  std::vector<std::pair<int, tuned::matmul_job>> changed;
  for (const int reader : tasks.readers(normed)) {
    const auto *job = tasks.get<tuned::matmul_job>(reader);
    const std::optional<prologue> found = job ? prologue_of(*expression, *job) : std::nullopt;
    // With many routes, each would norm its token again.
    if (!found || !can_wait(index, reader) ||
        (job->routes.expert_ids && job->input.tokens > few_routed_tokens))
      return;
    tuned::matmul_job made = *job;
    made.input = found->input;
    made.finish.scale *= found->scale;
    const auto is_normed = [&](const reference &each) {
      return block_at(each.address) == block_at(normed);
    };
    if (std::ranges::any_of(references_of(made), is_normed) || overwrites(made, *expression))
      return;
    changed.emplace_back(reader, made);
  }
  for (const auto &[reader, job] : changed)
    tasks.merge(reader, job, {index});
}

void fusion::start_with_first_norm(int index) const {
  const auto *expression = tasks.get<row_expression>(index);
  if (!expression)
    return;
  const reference result = references_of(*expression).back();
  const auto is_norm = [](const term &each) {
    return each.op == opcode::standard_norm || each.op == opcode::rms_norm;
  };
  if (std::ranges::none_of(expression->terms, is_norm) || tasks.writers(result.address).size() > 1)
    return;
  const std::vector<int> users = users_of(tasks, index, result);
  std::vector<std::pair<int, tuned::matmul_job>> changed;
  for (const int user : users) {
    const auto *job = tasks.get<tuned::matmul_job>(user);
    norm_reader norm(*expression);
    if (!job || job->prologue.exists() || !norm.run(*job) || !norm.source || !can_wait(index, user))
      break;
    tuned::matmul_job made = *job;
    made.input.data = norm.source->data;
    made.input.stride = norm.source->row_stride;
    made.prologue.norm = norm.made;
    if (!serves(made, limits.device) || spoils_itself(made, *expression))
      break;
    changed.emplace_back(user, made);
  }
  if (changed.empty())
    return;
  if (changed.size() < users.size() || block_at(result.address) == no_block)
    changed[0].second.prologue.copy = reinterpret_cast<float *>(result.address);
  for (const auto &[user, job] : changed)
    tasks.merge(user, job, {index});
  tasks.remove(index);
}

void fusion::start_matvecs_with_choice(int index) const {
  const auto *expression = tasks.get<row_expression>(index);
  top_k choice;
  if (!expression || !assemble(*expression, choice))
    return;
  const auto with_choice = [&](int reader, const int32_t *ids) -> std::optional<tuned::matmul_job> {
    const auto *job = tasks.get<tuned::matmul_job>(reader);
    if (!job || job->routes.expert_ids != ids || job->input.tokens != choice.rows ||
        (choice.rows > 1 && job->routes.id_stride != choice.ranking.stride) ||
        job->routes.routes_per_token > choice.weights.length || !can_wait(index, reader))
      return std::nullopt;
    tuned::matmul_job made = *job;
    made.prologue.choice = choice;
    return serves(made, limits.device) ? std::optional(made) : std::nullopt;
  };
  const std::vector<int> readers =
      users_of(tasks, index, {reinterpret_cast<uint8_t *>(choice.ranking.data), 1, true});
  const std::optional<tuned::matmul_job> first =
      readers.empty() ? std::nullopt : with_choice(readers[0], choice.ranking.data);
  const auto is_early = [&](int reader) { return reader <= readers[0]; };
  if (!first || block_at(choice.ranking.data) == no_block ||
      block_at(choice.weights.data) == no_block ||
      std::ranges::any_of(tasks.readers(choice.weights.data), is_early) ||
      spoils_itself(*first, *expression))
    return;

  // Later ones rank again, as they start before the first has stored its ranking.
  choice.weights.data = nullptr;
  const int32_t *const ids = std::exchange(choice.ranking.data, nullptr);
  for (const int reader : std::span(readers).subspan(1))
    if (const auto later = with_choice(reader, ids))
      tasks.merge(reader, *later, {});
  tasks.merge(readers[0], *first, {index});
  tasks.remove(index);
}

} // namespace tandem::ggml
