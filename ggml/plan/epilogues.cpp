// What matmuls take in after their sums.
#include "plan/chain.hpp"
#include "plan/fuse.hpp"

namespace tandem::ggml {
namespace {

tuned::float_matrix result_of(const tuned::matmul_job &job) {
  return {reinterpret_cast<const float *>(job.finish.destination),
          job.input.tokens * job.routes.results_per_token(), job.weights.extent[1],
          job.finish.destination_stride};
}

bool is_linear(const epilogue &finish) {
  return !finish.function.exists() && !finish.squares && !finish.is_gated && !finish.has_rope &&
         finish.late_scale == 1 && !finish.factor.data && !finish.residual.data;
}

/// Has a job add up its routes, if that is what a weighted sum of its result does.
bool sum_routes(const row_expression &expression, const term &sum, const plan_limits &limits,
                tuned::matmul_job &job) {
  const access &factors = expression.accesses[sum.table],
               &values = expression.accesses[sum.table + 1];
  if (!job.routes.exists || job.routes.shares || sum.sum.terms != job.routes.routes_per_token ||
      values.step != job.finish.destination_stride || factors.step != 1 || !is_linear(job.finish) ||
      job.finish.bias.data)
    return false;
  job.routes.shares = reinterpret_cast<const float *>(factors.data);
  job.finish.destination_stride *= sum.sum.terms;
  const std::optional<matrix_map> map = matrix_map::of(expression, values, result_of(job));
  const std::optional<tuned::float_matrix> shares = map ? map->as_matrix(factors) : std::nullopt;
  if (!shares || shares->column_stride != 0 || block_at(factors.data) == block_at(values.data))
    return false;
  job.routes.share_stride = shares->row_stride;
  return serves(job, limits.device);
}

/// The terms that may read all of a matmul's result.
std::vector<term_id> sources_of(const row_expression &expression) {
  std::vector<term_id> found = loads_of(expression);
  if (std::ranges::count(expression.terms, opcode::store, &term::op) == 1)
    for (term_id id = 0; id < std::ssize(expression.terms); ++id)
      if (expression[id].op == opcode::weighted_sum && expression[id].sum.series_axis == 0)
        found.push_back(id);
  return found;
}

const access &values_of(const row_expression &expression, term_id source) {
  const term &own = expression[source];
  return expression.accesses[own.table + (own.op == opcode::weighted_sum ? 1 : 0)];
}

/// A matmul that takes in the terms of one expression, in order.
class epilogue_builder {
public:
  /// Nothing unless the term reads all of a matmul's result, which nobody else reads.
  static std::optional<epilogue_builder> of(const fusion &state, int index, term_id source) {
    const row_expression &expression = *state.tasks.get<row_expression>(index);
    const access &memory = values_of(expression, source);
    const int feeder = state.tasks.feeder_of(index, memory.data);
    const auto *job = state.tasks.get<tuned::matmul_job>(feeder);
    if (!job || job->weights.extent[1] % tuned::matmul_row_multiple != 0 ||
        job->finish.stores_f16 || job->finish.destination_rows || !state.can_wait(feeder, index))
      return std::nullopt;
    tuned::matmul_job made = *job;
    if (expression[source].op == opcode::weighted_sum &&
        !sum_routes(expression, expression[source], state.limits, made))
      return std::nullopt;
    const std::optional<matrix_map> map = matrix_map::of(expression, memory, result_of(made));
    return map ? std::optional(epilogue_builder{state, index, expression, *map, made, feeder})
               : std::nullopt;
  }

  bool take_chain(term_id first, term_id last) {
    const std::optional<std::vector<link>> links = chain_between(expression, first, last);
    return links && std::ranges::all_of(*links, [&](const link &next) { return take(next); });
  }

  bool take_store(const term &store) {
    const access &memory = expression.accesses[store.table];
    const std::optional<matrix_map::strides> strides = map.strides_of(memory.stride);
    epilogue &finish = job.finish;
    // Kernels read a residual more quickly than a bias that differs by token.
    if (is_linear(finish) && finish.bias.stride != 0 && !finish.bias.is_per_expert)
      std::swap(finish.bias, finish.residual);
    finish.stores_f16 = memory.type == element_type::f16;
    if (!strides || strides->column != 1 ||
        (memory.type != element_type::f32 && !finish.stores_f16))
      return false;
    finish.destination = memory.data;
    finish.destination_stride = strides->row;
    if (store.inputs[1] != no_term) {
      const std::optional<tuned::float_matrix> rows =
          map.as_matrix(expression.access_of(store.inputs[1]));
      if (!rows || rows->column_stride != 0 || strides->row != 0)
        return false;
      finish.destination_rows = reinterpret_cast<const int32_t *>(rows->data);
      finish.index_stride = static_cast<int32_t>(rows->row_stride);
      finish.index_limit = memory.index_limit;
      finish.destination_stride = memory.step;
    }
    return tuned::is_aligned(finish.destination, finish.destination_stride,
                             finish.stores_f16 ? 8 : 16);
  }

  const fusion &state;
  int index;
  const row_expression &expression;
  matrix_map map;
  tuned::matmul_job job;
  int feeder;
  int gate_feeder = -1;
  bool is_gate = false;

private:
  std::optional<epilogue_operand> operand_of(term_id id) const {
    if (expression[id].op != opcode::load)
      return std::nullopt;
    access memory = expression.access_of(id);
    const tuned::routing &routes = job.routes;
    const bool is_per_expert = memory.indices != nullptr;
    if (is_per_expert && (routes.shares || memory.indices != routes.expert_ids ||
                          memory.index_limit != job.weights.extent[2] ||
                          !map.has_indices(memory, routes.routes_per_token, routes.id_stride)))
      return std::nullopt;
    memory.index_limit = 0;
    const std::optional<tuned::float_matrix> found = map.as_matrix(memory);
    if (!found || (is_per_expert && found->row_stride != 0) ||
        block_at(found->data) == block_at(result_of(job).data))
      return std::nullopt;
    const epilogue_operand made{
        found->data, is_per_expert ? memory.step : static_cast<int32_t>(found->row_stride),
        is_per_expert, found->column_stride == 0};
    const bool has_float4s = found->column_stride == 1 && tuned::is_aligned(made.data, made.stride);
    return made.is_scalar || has_float4s ? std::optional(made) : std::nullopt;
  }

  bool take(const link &next) {
    epilogue &finish = job.finish;
    if (finish.residual.data || next.modulates)
      return false;
    if (const std::optional<float> scale = next.scale()) {
      (is_linear(finish) && !finish.bias.data ? finish.scale : finish.late_scale) *= *scale;
      return true;
    }
    if (next.own->op == opcode::rope)
      return take_rope(*next.own);
    if (next.own->op != opcode::map)
      return false;
    if (!next.own->is_binary())
      return take_function(*next.own);
    if (!next.is(binary_function::add) && take_gate(next))
      return true;
    const std::optional<epilogue_operand> other = operand_of(next.other);
    if (other && next.is(binary_function::add))
      (is_linear(finish) && !finish.bias.data ? finish.bias : finish.residual) = *other;
    else if (other && next.is(binary_function::multiply) && !finish.factor.data && !finish.has_rope)
      finish.factor = *other;
    else
      return false;
    return true;
  }

  bool take_function(const term &own) {
    epilogue &finish = job.finish;
    epilogue without_function = finish;
    without_function.function = {};
    if (own.function == unary_function::square && is_linear(without_function))
      return finish.squares = true;
    const std::optional<activation> function = activation_of(own.function, own.constants);
    if (function && is_linear(finish))
      finish.function = *function;
    else
      return false;
    return true;
  }

  bool take_rope(const term &own) {
    const rope_terms &terms = expression.ropes[own.table];
    const std::optional<tuned::float_matrix> positions =
        map.as_matrix(expression.access_of(own.inputs[1]));
    const access *factors =
        own.inputs[2] == no_term ? nullptr : &expression.access_of(own.inputs[2]);
    if (job.finish.has_rope || job.finish.is_gated || job.finish.factor.data || job.routes.exists ||
        !map.has_rows_of(terms.head_size) || !tuned::can_apply_rope(terms, job.weights.extent[1]) ||
        !positions || positions->column_stride != 0 ||
        (positions->rows > 1 && positions->row_stride != 1) ||
        (factors && (factors->type != element_type::f32 || factors->stride[0] != 1)))
      return false;
    job.finish.has_rope = true;
    job.rope = {reinterpret_cast<const int32_t *>(positions->data),
                factors ? reinterpret_cast<const float *>(factors->data) : nullptr, terms};
    return true;
  }

  /// The other input is a second matrix times the same activations, perhaps with a bias.
  bool take_gate(const link &next) {
    epilogue &finish = job.finish;
    const bool is_limited =
        next.is(binary_function::limited_gate) || next.is(binary_function::clamped_gate);
    if ((!is_limited && !next.is(binary_function::multiply)) || finish.is_gated ||
        finish.has_rope || is_gate || job.routes.shares)
      return false;
    for (const term_id load : loads_of(expression)) {
      std::optional<epilogue_builder> other = of(state, index, load);
      if (!other || other->feeder == feeder || !other->map.has_steps_of(map))
        continue;
      other->is_gate = true;
      const tuned::matmul_job &gate = other->job;
      if (!other->take_chain(load, next.other) || !is_linear(gate.finish) ||
          gate.finish.scale != finish.scale || gate.input != job.input ||
          gate.routes != job.routes || gate.path != job.path ||
          gate.weights.type != job.weights.type || gate.weights.extent != job.weights.extent ||
          gate.weights.stride != job.weights.stride ||
          (gate.weights.data - job.weights.data) % 16 != 0)
        continue;
      job.gate_weights = gate.weights.data;
      finish.is_gated = true;
      finish.gate_bias = gate.finish.bias;
      finish.gate_limit = is_limited ? next.own->constants[1] : unlimited;
      finish.lifts_gate = next.is(binary_function::limited_gate);
      gate_feeder = other->feeder;
      return true;
    }
    return false;
  }
};

/// The expression has made sure that its own loads are safe from its store.
bool spoils_inputs(const tuned::matmul_job &before, const tuned::matmul_job &after) {
  return block_at(after.finish.destination) == no_block && overwrites(after, before);
}

} // namespace

void fusion::end_matmul(int index) const {
  const auto *expression = tasks.get<row_expression>(index);
  if (!expression)
    return;
  // Of two matmuls, the later one finds the other's result ready.
  std::vector<term_id> sources = sources_of(*expression);
  std::ranges::sort(sources, {}, [&](term_id source) {
    return std::pair(-tasks.feeder_of(index, values_of(*expression, source).data), source);
  });
  const term &store = expression->terms.back();
  std::optional<epilogue_builder> best;
  for (const term_id source : sources) {
    std::optional<epilogue_builder> built = epilogue_builder::of(*this, index, source);
    if (!built || !built->take_chain(source, store.inputs[0]) || !built->take_store(store))
      continue;
    const auto spoils = [&](int feeder) {
      return feeder >= 0 && spoils_inputs(*tasks.get<tuned::matmul_job>(feeder), built->job);
    };
    if (!spoils(built->feeder) && !spoils(built->gate_feeder) &&
        (!best || (built->gate_feeder >= 0 && best->gate_feeder < 0)))
      best.emplace(*built);
  }
  if (best)
    tasks.merge(index, best->job, {best->feeder, best->gate_feeder});
}

} // namespace tandem::ggml
