#include "plan/task.hpp"

#include "plan/operation.hpp"

namespace tandem::ggml {
namespace {

// No processor or device has addresses this high.
constexpr uintptr_t first_block_address = uintptr_t{1} << 63;
constexpr int block_bits = 41;

class reference_walk {
public:
  explicit reference_walk(const std::function<void(reference &)> &visit) : m_visit(visit) {}

  void operator()(std::monostate) const {}
  template <class Work> void operator()(boxed<Work> &work) const { (*this)(*work); }

  void operator()(generic_task &work) const {
    const bool updates_moments = work.op->name == "OPT_STEP_ADAMW";
    for (size_t slot = 0; slot < work.sources.size(); ++slot)
      view(work.sources[slot], updates_moments && (slot == 2 || slot == 3));
    view(work.output, true);
  }

  void operator()(row_expression &work) const {
    for (const term &each : work.terms) {
      for (access &memory :
           std::span(work.accesses)
               .subspan(each.table * (each.access_count() != 0), each.access_count())) {
        pointer(memory.data, span_of(memory, work.extent, std::max<int>(each.sum.terms, 1)),
                each.op == opcode::store);
        int64_t words = 1;
        for (int axis = 0; axis < 3; ++axis)
          words += (work.extent[axis + 1] - 1) * memory.index_stride[axis];
        pointer(memory.indices, 4 * words);
      }
    }
  }

  void operator()(tuned::matmul_job &work) const {
    const auto &[k, rows, experts, stacks] = work.weights.extent;
    const int64_t tokens = work.input.tokens, routes = tokens * work.routes.routes_per_token;
    const byte_range weights = bytes_of(work.weights);
    view(work.weights);
    pointer(work.gate_weights, static_cast<int64_t>(weights.end - weights.begin));
    floats(work.input.data, work.routes.has_input_per_route ? routes : tokens, work.input.stride,
           k);
    floats(work.input.norm_weight, 1, 0, k);
    prologue(work.prologue, tokens, k);
    floats(work.routes.expert_ids, tokens, work.routes.id_stride, work.routes.routes_per_token,
           work.prologue.stores_choice());
    floats(work.routes.shares, tokens, work.routes.share_stride, work.routes.routes_per_token);
    floats(work.rope.positions, 1, 0, tokens);
    floats(work.rope.frequency_factors, 1, 0, work.rope.terms.rotated_pairs);
    epilogue &finish = work.finish;
    const int64_t results = tokens * work.routes.results_per_token();
    for (epilogue_operand *each :
         {&finish.bias, &finish.gate_bias, &finish.factor, &finish.residual})
      floats(each->data, each->is_per_expert ? experts : results, each->stride,
             each->is_scalar ? 1 : rows);
    const int64_t written = finish.destination_rows ? finish.index_limit : results;
    floats(finish.destination_rows, results, finish.index_stride, 1);
    pointer(finish.destination,
            ((written - 1) * finish.destination_stride + rows) * (finish.stores_f16 ? 2 : 4), true);
  }

  void operator()(tuned::unmasked_attention &work) const {
    generic_attention &op = work.op;
    for (tensor_view *each :
         {&op.queries, &op.keys, &op.values, &op.mask, &op.sinks, &op.cache_rows})
      view(*each);
    view(op.output, true);
  }
  void operator()(tuned::attention &work) const {
    generic_attention &op = work.op;
    head_prologue &prologue = work.prologue;
    for (tensor_view *each : {&work.f16_mask, &op.mask, &op.sinks, &op.cache_rows})
      view(*each);
    floats(work.visible, op.mask.rows(), 2, 2);
    const std::array results{&op.queries, &op.keys, &op.values};
    for (size_t i = 0; i < results.size(); ++i) {
      head_program &part = prologue.parts[i];
      tensor_view &result = *results[i];
      floats(part.source, result.extent[2], part.head_stride, result.extent[0]);
      floats(part.weight, 1, 0, result.extent[0]);
      floats(part.row, 1, 0, 1);
      if (part.row)
        pointer(result.data, std::max<int64_t>(part.row_limit, result.extent[1]) * result.stride[1],
                true);
      else
        view(result, part.source != nullptr);
    }
    floats(prologue.positions, prologue.rope.choice == position_choice::single ? 1 : 4,
           prologue.position_stride, 1);
    floats(prologue.frequency_factors, 1, 0, prologue.rope.rotated_pairs);
    view(op.output, true);
  }

  void operator()(tuned::visible_keys &work) const {
    view(work.mask);
    pointer(work.ranges, work.mask.rows() * std::int64_t{sizeof(tuned::key_range)}, true);
  }

  void operator()(tuned::best_groups &work) const {
    view(work.input);
    view(work.output, true);
  }

  void operator()(tuned::register_scan &work) const {
    scan &op = work.op;
    for (tensor_view *each : {&op.queries, &op.keys, &op.values, &op.decays, &op.rates, &op.probes,
                              &op.refills, &op.first_states, &op.slots})
      view(*each);
    view(op.output, true);
    view(op.last_states, true);
  }

  // The results of these three always lie in blocks.
  void operator()(tuned::row_pass &work) const {
    matrix(work.input);
    matrix(work.partner);
    terms(work.terms, work.input.columns);
    pointer(work.output, 1, true);
    pointer(work.scales, 1, true);
  }
  void operator()(tuned::filter_pass &work) const {
    view(work.input);
    pointer(work.output, 1, true);
    pointer(work.scales, 1, true);
  }
  void operator()(tuned::f16_matmul &work) const {
    pointer(work.input, 1);
    pointer(work.input_scales, 1);
    pointer(work.weights, 2 * work.columns * work.weight_stride);
    pointer(work.weight_scales, 1);
    terms(work.terms, work.columns);
    matrix(work.residual);
    pointer(work.output, 1, true);
  }

private:
  template <class Element>
  void pointer(Element *&address, int64_t bytes, bool is_write = false) const {
    if (!address)
      return;
    reference own{static_cast<uint8_t *>(const_cast<void *>(static_cast<const void *>(address))),
                  bytes, is_write};
    m_visit(own);
    if (auto *const moved = reinterpret_cast<Element *>(own.address); moved != address)
      address = moved;
  }

  void view(tensor_view &each, bool is_write = false) const {
    const byte_range bytes = each.data ? bytes_of(each) : byte_range{};
    pointer(each.data, static_cast<int64_t>(bytes.end - bytes.begin), is_write);
  }

  template <class Word>
  void floats(Word *&address, int64_t rows, int64_t stride, int64_t length,
              bool is_write = false) const {
    pointer(address, 4 * ((rows - 1) * stride + length), is_write);
  }

  void prologue(matvec_prologue &work, int64_t tokens, int64_t k) const {
    floats(work.norm.weight, 1, 0, k);
    floats(work.norm.addend, tokens, work.norm.addend_stride, k);
    floats(work.norm.factor, 1, 0, 1);
    floats(work.copy, tokens, k, k, true);
    const auto rows = [&](auto &each, bool is_write) {
      floats(each.data, work.choice.rows, each.stride, each.length, is_write);
    };
    rows(work.choice.input, false);
    rows(work.choice.bias, false);
    rows(work.choice.ranking, true);
    rows(work.choice.weights, true);
  }

  void matrix(tuned::float_matrix &each) const {
    floats(each.data, each.rows, each.row_stride, (each.columns - 1) * each.column_stride + 1);
  }

  void terms(tuned::column_terms &each, int64_t columns) const {
    for (const float **vector : {&each.bias, &each.factor, &each.offset})
      floats(*vector, 1, 0, columns);
  }

  const std::function<void(reference &)> &m_visit;
};

} // namespace

uint8_t *address_of_block(block_id block) {
  return reinterpret_cast<uint8_t *>(first_block_address +
                                     ((2 * uintptr_t(block) + 1) << (block_bits - 1)));
}

block_id block_at(const void *address) {
  const auto number = reinterpret_cast<uintptr_t>(address);
  return number < first_block_address
             ? no_block
             : static_cast<block_id>((number - first_block_address) >> block_bits);
}

int64_t span_of(const access &memory, const index4 &extent, int64_t terms) {
  const int64_t length = memory.length / memory.repeats / block_of(memory.type).elements;
  int64_t blocks = 1 + (length - 1) * memory.stride[0] +
                   (std::max<int64_t>(memory.index_limit, terms) - 1) * memory.step;
  for (int axis = 1; axis < 4; ++axis)
    blocks += (extent[axis] - 1) * memory.stride[axis];
  return blocks * memory.block_bytes;
}

void visit_references(task_work &work, const std::function<void(reference &)> &visit) {
  std::visit(reference_walk(visit), work);
}

std::vector<reference> references_of(const task_work &work) {
  std::vector<reference> found;
  found.reserve(8);
  // The walk writes only addresses that have changed.
  visit_references(const_cast<task_work &>(work),
                   [&](const reference &each) { found.push_back(each); });
  return found;
}

bool touches(const task_work &work, const byte_range &bytes) {
  return std::ranges::any_of(references_of(work),
                             [&](const reference &each) { return each.range().overlaps(bytes); });
}

bool overwrites(const task_work &work, const task_work &other) {
  return touches(other, references_of(work).back().range());
}

uint8_t *task_list::allocate(int64_t bytes) {
  m_blocks.emplace_back().bytes = aligned_size(bytes);
  return address_of_block(block_count() - 1);
}

void task_list::link(int index, bool is_linked) {
  visit_references(m_tasks[index].work, [&](const reference &each) {
    const block_id id = block_at(each.address);
    if (id == no_block)
      return;
    std::vector<int> &users = each.is_write ? m_blocks[id].writers : m_blocks[id].readers;
    if (!is_linked)
      std::erase(users, index);
    else if (std::ranges::find(users, index) == users.end())
      users.push_back(index);
  });
}

void task_list::add(task next) {
  m_tasks.push_back(std::move(next));
  link(size() - 1, true);
}

void task_list::remove(int index) {
  link(index, false);
  m_tasks[index].work = {};
}

void task_list::merge(int index, task_work work, std::initializer_list<int> from) {
  link(index, false);
  m_tasks[index].work = std::move(work);
  link(index, true);
  for (const int other : from) {
    if (other < 0)
      continue;
    std::ranges::copy(m_tasks[other].nodes, std::back_inserter(m_tasks[index].nodes));
    const auto is_wanted = [&](const reference &each) {
      return each.is_write &&
             (block_at(each.address) == no_block || !readers(each.address).empty());
    };
    if (std::ranges::none_of(references_of(m_tasks[other].work), is_wanted))
      remove(other);
  }
}

std::span<const int> task_list::readers(const void *address) const {
  const block_id id = block_at(address);
  return id == no_block ? std::span<const int>{} : m_blocks[id].readers;
}

std::span<const int> task_list::writers(const void *address) const {
  const block_id id = block_at(address);
  return id == no_block ? std::span<const int>{} : m_blocks[id].writers;
}

int task_list::feeder_of(int reader, const void *address) const {
  const std::span<const int> from = writers(address), to = readers(address);
  return from.size() == 1 && to.size() == 1 && to[0] == reader ? from[0] : -1;
}

} // namespace tandem::ggml
