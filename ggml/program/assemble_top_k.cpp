#include "program/assemble.hpp"

#include <algorithm>

namespace tandem::ggml {
namespace {

/// Walks from a term towards its first inputs.
struct cursor {
  const row_expression &expression;
  term_id id;

  const term *operator->() const { return &expression[id]; }

  /// Steps over the term if it is this, and returns it.
  const term *take(opcode op, unary_function function = unary_function::identity,
                   binary_function combine = binary_function::none) {
    const term &own = expression[id];
    if (own.op != op || own.function != function || own.combine != combine)
      return nullptr;
    id = own.inputs[0];
    return &own;
  }

  float take_scale() {
    const term *scale =
        (*this)->constants[1] == 0 ? take(opcode::map, unary_function::affine) : nullptr;
    return scale ? scale->constants[0] : 1;
  }

  [[nodiscard]] const access *floats() const {
    const access *memory = (*this)->op == opcode::load ? &expression.access_of(id) : nullptr;
    return memory && memory->type == element_type::f32 && !memory->indices && memory->repeats == 1
               ? memory
               : nullptr;
  }

  [[nodiscard]] bool has_value_of(term_id other) const {
    const access *own = floats(), *theirs = cursor{expression, other}.floats();
    return id == other ||
           (own && theirs && own->data == theirs->data && own->stride == theirs->stride);
  }
};

/// False unless the elements of a row are neighbours.
template <class Word> bool read_matrix(const access *memory, top_k::matrix<Word> &made) {
  if (!memory || (memory->stride[0] != 1 && memory->length != 1))
    return false;
  made = {reinterpret_cast<Word *>(memory->data), memory->stride[1], memory->length};
  return true;
}

/// Returns the `pick`, or null.
const term *read_weights(cursor at, top_k &made) {
  made.scale = at.take_scale();
  if (const term *quotient =
          at.take(opcode::map, unary_function::identity, binary_function::divide)) {
    cursor sum{at.expression, quotient->inputs[1]};
    if (const term *clamp = sum.take(opcode::map, unary_function::clamp)) {
      made.least_sum = clamp->constants[0];
      made.most_sum = clamp->constants[1];
    }
    if (const term *shift =
            sum->constants[0] == 1 ? sum.take(opcode::map, unary_function::affine) : nullptr)
      made.sum_offset = shift->constants[1];
    if (sum->constants[0] != 1 || !sum.take(opcode::sum) || sum.id != at.id)
      return nullptr;
    made.normalises = true;
  }
  made.softens_weights = at.take(opcode::soft_max) != nullptr;
  return at.take(opcode::pick);
}

bool read_scores(cursor at, top_k &made) {
  made.softens_scores = at.take(opcode::soft_max) != nullptr;
  if (const std::optional<activation> function = activation_of(at->function, at->constants)) {
    made.function = *function;
    at.id = at->inputs[0];
  }
  made.input_scale = at.take_scale();
  return read_matrix(at.floats(), made.input);
}

} // namespace

bool assemble(const row_expression &expression, top_k &program) {
  const auto first = std::ranges::find(expression.terms, opcode::store, &term::op);
  const term &last = expression.terms.back();
  if (std::ranges::count(expression.terms, opcode::store, &term::op) != 2 ||
      first->inputs[1] != no_term || last.inputs[1] != no_term)
    return false;
  top_k made;
  if (!read_matrix(&expression.accesses[first->table], made.ranking) ||
      !read_matrix(&expression.accesses[last.table], made.weights) ||
      expression.accesses[last.table].type != element_type::f32)
    return false;
  const term *const pick = read_weights({expression, last.inputs[0]}, made);
  cursor keys{expression, first->inputs[0]};
  if (!pick || pick->inputs[1] != keys.id || !keys->is_descending || !keys.take(opcode::argsort))
    return false;
  if (!keys.has_value_of(pick->inputs[0])) {
    const term *const sum = keys.take(opcode::map, unary_function::identity, binary_function::add);
    made.ranks_bias_alone = sum == nullptr;
    const access *const bias = cursor{expression, sum ? sum->inputs[1] : keys.id}.floats();
    if (!read_matrix(bias, made.bias) || made.bias.length != pick->count ||
        (sum && !keys.has_value_of(pick->inputs[0])))
      return false;
  }
  if (!read_scores({expression, pick->inputs[0]}, made) || made.input.length != pick->count ||
      made.input.length > top_k::max_length || made.weights.length != pick->length ||
      made.weights.length > std::min(top_k::max_count, made.ranking.length) ||
      expression.rows() != expression.extent[1] || expression.rows() > max_row_tasks)
    return false;
  made.rows = static_cast<uint32_t>(expression.rows());
  program = made;
  return true;
}

} // namespace tandem::ggml
