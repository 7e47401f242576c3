#include "plan/fuse.hpp"

#include "plan/chain.hpp"
#include "program/assemble.hpp"

#include <utility>

namespace tandem::ggml {
namespace {

// Keeps planning linear in the size of the graph.
constexpr int reach = 32;
// A longer row is better cut into chunks than kept for the next program.
constexpr int64_t longest_continued_row = 1024;

struct plain_copy {
  access from, to;
  index4 extent;
};

/// Nothing unless the task only moves floats, in their order, to where they have no gaps.
std::optional<plain_copy> as_copy(const row_expression *expression) {
  if (!expression || expression->terms.size() != 2 || expression->terms[0].op != opcode::load)
    return std::nullopt;
  const plain_copy made{expression->accesses[0], expression->accesses[1], expression->extent};
  const int64_t bytes = 4 * expression->rows() * made.extent[0];
  const bool is_plain = made.from.type == element_type::f32 && made.to.type == element_type::f32 &&
                        made.from.is_aligned && made.to.is_aligned &&
                        span_of(made.to, made.extent) == bytes;
  return is_plain ? std::optional(made) : std::nullopt;
}

bool take_gather(const fusion &state, int index, scan &op, int &gather) {
  gather = state.tasks.feeder_of(index, op.first_states.data);
  const std::optional<plain_copy> copy = as_copy(state.tasks.get<row_expression>(gather));
  tensor_view &states = op.first_states;
  if (!copy || op.slots.data || !copy->from.indices || copy->to.data != states.data ||
      !is_contiguous(states) ||
      copy->extent != index4{states.elements() / states.extent[3], states.extent[3], 1, 1} ||
      copy->from.stride[1] != 0 || !state.can_wait(gather, index))
    return false;
  op.slots = {.data = reinterpret_cast<uint8_t *>(const_cast<int32_t *>(copy->from.indices)),
              .type = element_type::i32,
              .extent = {states.extent[3], 1, 1, 1},
              .stride = {int64_t{4} * copy->from.index_stride[0]},
              .levels = {}};
  states.data = copy->from.data;
  states.extent[3] = copy->from.index_limit;
  states.stride[3] = int64_t{4} * copy->from.step;
  return true;
}

/// With several sequences, one's last state could overwrite another's first.
bool take_scatter(const fusion &state, int index, scan &op, int &scatter) {
  const task_list &tasks = state.tasks;
  const std::span<const int> readers = tasks.readers(op.last_states.data);
  scatter = readers.size() == 1 && readers[0] - index <= reach ? readers[0] : -1;
  const std::optional<plain_copy> copy = as_copy(tasks.get<row_expression>(scatter));
  const int64_t bytes = 4 * op.last_states.elements();
  if (!copy || op.last_states.extent[3] != 1 || copy->from.data != op.last_states.data ||
      copy->from.indices || block_at(op.output.data) == block_at(copy->from.data) ||
      copy->from.stride != copy->to.stride || span_of(copy->to, copy->extent) != bytes ||
      block_at(copy->to.data) != no_block)
    return false;
  const byte_range written = byte_range::at(copy->to.data, bytes);
  if (!state.is_undisturbed(index, scatter, written))
    return false;
  scan others = op;
  others.first_states = {};
  const tensor_view &first = op.first_states;
  tensor_view one_state = first;
  one_state.extent[3] = 1;
  const bool replaces_a_state = is_contiguous(one_state) && first.stride[3] >= bytes &&
                                (copy->to.data - first.data) % first.stride[3] == 0;
  if (touches(tuned::register_scan{others}, written) ||
      (bytes_of(first).overlaps(written) && !replaces_a_state))
    return false;
  op.last_states.data = copy->to.data;
  return true;
}

/// Drops the terms that no store needs, and their accesses.
row_expression pruned(const row_expression &whole,
                      const std::function<bool(const access &)> &is_wanted) {
  std::vector<bool> is_needed(whole.terms.size());
  for (auto id = static_cast<term_id>(is_needed.size()); id-- > 0;) {
    is_needed[id] =
        is_needed[id] || (whole[id].op == opcode::store && is_wanted(whole.access_of(id)));
    for (const term_id input : whole[id].inputs)
      if (is_needed[id] && input != no_term)
        is_needed[input] = true;
  }
  row_expression made{whole.extent, {}, {}, whole.ropes};
  std::vector<term_id> numbers(is_needed.size());
  for (term_id id = 0; id < std::ssize(numbers); ++id) {
    if (!is_needed[id])
      continue;
    term next = whole[id];
    for (term_id &input : next.inputs)
      input = input == no_term ? no_term : numbers[input];
    if (const int count = next.access_count()) {
      const auto first = whole.accesses.begin() +
                         std::exchange(next.table, static_cast<int>(made.accesses.size()));
      made.accesses.insert(made.accesses.end(), first, first + count);
    }
    numbers[id] = made.add(next);
  }
  return made;
}

/// The term whose store a load would read back, if that holds all of it.
term_id forwarded(const row_expression &earlier, const access &read) {
  for (const term &each : earlier.terms) {
    if (each.op != opcode::store)
      continue;
    const access &stored = earlier.accesses[each.table];
    if (stored.data == read.data && stored.stride == read.stride &&
        stored.type == element_type::f32 && read.length <= stored.length && read.length > 1 &&
        read.index_limit == 0 && read.repeats == 1 && !earlier[each.inputs[0]].is_scalar)
      return each.inputs[0];
  }
  return no_term;
}

/// Both as one, where the later takes from slots what it would load.
row_expression joined(row_expression earlier, const row_expression &later) {
  const row_expression before = earlier;
  std::vector<term_id> numbers;
  for (term next : later.terms) {
    const term_id known =
        next.op == opcode::load ? forwarded(before, later.accesses[next.table]) : no_term;
    for (term_id &input : next.inputs)
      input = input == no_term ? no_term : numbers[input];
    next.table +=
        static_cast<int>(next.op == opcode::rope ? before.ropes.size() : before.accesses.size());
    numbers.push_back(known != no_term ? known : earlier.add(next));
  }
  earlier.accesses.insert(earlier.accesses.end(), later.accesses.begin(), later.accesses.end());
  earlier.ropes.insert(earlier.ropes.end(), later.ropes.begin(), later.ropes.end());
  return earlier;
}

} // namespace

bool fusion::can_wait(int index, int later) const {
  return std::ranges::all_of(references_of(tasks[index].work), [&](const reference &each) {
    return each.is_write || block_at(each.address) != no_block ||
           flow.next_write(each.range(), tasks[index].position) >= tasks[later].position;
  });
}

bool fusion::is_undisturbed(int index, int later, const byte_range &bytes) const {
  return last_user(later, bytes, later - index - 1) < 0;
}

int fusion::last_user(int index, const byte_range &bytes, int distance) const {
  for (int earlier = index - 1; earlier >= std::max(index - distance, 0); --earlier)
    if (touches(tasks[earlier].work, bytes))
      return earlier;
  return -1;
}

void fusion::update_in_place(int index) const {
  const auto *found = tasks.get<tuned::register_scan>(index);
  if (!found)
    return;
  tuned::register_scan made = *found;
  int other = -1;
  if (take_gather(*this, index, made.op, other))
    tasks.merge(index, made, {other});
  if (take_scatter(*this, index, made.op, other)) {
    tasks.merge(index, made, {other});
    tasks.remove(other);
  }
}

void fusion::continue_rows(int index) const {
  const auto *later = tasks.get<row_expression>(index);
  if (!later || later->extent[0] > longest_continued_row)
    return;
  // It moves to the place of the last task that it needs, so it must touch nothing that changes.
  int last = -1;
  for (const reference &each : references_of(*later)) {
    if (block_at(each.address) == no_block &&
        flow.next_write(each.range(), 0) != value_graph::never)
      return;
    for (const int writer : each.is_write ? std::span<const int>{} : tasks.writers(each.address))
      last = std::max(last, writer);
  }
  const auto *earlier = tasks.get<row_expression>(last);
  if (!earlier || earlier->extent[0] > longest_continued_row ||
      !std::equal(later->extent.begin() + 1, later->extent.end(), earlier->extent.begin() + 1))
    return;

  const auto is_wanted = [&](const access &stored) {
    const std::span<const int> readers = tasks.readers(stored.data);
    return readers.size() != 1 || readers[0] != index;
  };
  const row_expression made = pruned(joined(*earlier, *later), is_wanted);
  const auto reads_back = [&](const reference &each) {
    return !each.is_write && std::ranges::count(tasks.writers(each.address), last) != 0;
  };
  const auto is_pipeline = [&](const row_expression &each) {
    pipeline_bundle trial;
    return assemble(each, limits.for_rows(), trial);
  };
  // Two pipelines are quicker than the interpreter. That must not cut rows of different lengths
  // into chunks, and cuts none of this length.
  row_programs trial;
  if (std::ranges::any_of(references_of(made), reads_back) ||
      (is_pipeline(*earlier) && is_pipeline(*later) && !is_pipeline(made)) ||
      !add_program(made, limits.for_rows(), trial))
    return;
  tasks.merge(last, made, {index});
  tasks.remove(index);
}

void fuse(task_list &tasks, const value_graph &flow, const plan_limits &limits) {
  const fusion state{tasks, flow, limits};
  using rule = void (fusion::*)(int) const;
  const auto apply = [&](std::initializer_list<rule> rules) {
    for (int index = 0; index < tasks.size(); ++index)
      for (const rule each : rules)
        (state.*each)(index);
  };
  apply({&fusion::end_matmul, &fusion::end_image_task, &fusion::update_in_place});
  apply({&fusion::start_matmuls, &fusion::start_attention, &fusion::start_conversion});
  apply({&fusion::interleave_rows, &fusion::fix_form, &fusion::continue_rows});
  apply({&fusion::start_with_first_norm, &fusion::start_matvecs_with_choice});
}

} // namespace tandem::ggml
