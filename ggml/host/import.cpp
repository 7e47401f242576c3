#include "host/import.hpp"

#include "host/host_library.hpp"

#include <algorithm>
#include <memory_resource>
#include <span>
#include <stdexcept>
#include <unordered_map>

namespace tandem::ggml {
namespace {

// Ops go by name, since their numbers differ between versions of ggml.
const operation *operation_of(const abi::tensor &node) {
  thread_local std::unordered_map<const char *, const operation *> known;
  const auto [entry, is_new] = known.try_emplace(host().op_name(&node));
  if (is_new)
    entry->second = operation_named(entry->first);
  const bool has_more_sources = std::any_of(node.sources.begin() + max_sources, node.sources.end(),
                                            [](const abi::tensor *source) { return source; });
  return has_more_sources && entry->second && entry->second->select ? nullptr : entry->second;
}

int count_uses(const abi::graph &source, const abi::tensor *wanted) {
  if (!source.use_counts || source.slot_count == 0)
    return -1;
  size_t slot = reinterpret_cast<uintptr_t>(wanted) / 16 % source.slot_count;
  for (size_t tries = 0; tries < source.slot_count; ++tries) {
    if ((source.slot_bits[slot / 32] >> slot % 32 & 1U) == 0)
      break;
    if (source.slot_keys[slot] == wanted)
      return source.use_counts[slot];
    slot = slot + 1 == source.slot_count ? 0 : slot + 1;
  }
  return -1;
}

class importer {
public:
  importer(const abi::graph &source, const abi::buffer_type *buffers)
      : m_source(source), m_buffers(buffers) {
    const size_t expected = 2 * static_cast<size_t>(source.node_count);
    m_ids.reserve(expected);
    m_graph.tensors.reserve(expected);
    m_graph.nodes.reserve(source.node_count);
  }

  graph run() && {
    for (int i = 0; i < m_source.node_count; ++i) {
      const abi::tensor &node = *m_source.nodes[i];
      if (!host().has_compute_flag || (node.flags & abi::compute_flag) != 0)
        add_node(node);
    }
    find_unmarked_weights();
    return std::move(m_graph);
  }

private:
  // ggml's RPC server and its examples never mark their weights. A quantised tensor that is read
  // whole, by one node only, is taken for one.
  void find_unmarked_weights() {
    const std::vector<int> reads = count_reads(m_graph);
    for (tensor_id id = 0; id < std::ssize(reads); ++id)
      if (tensor &each = m_graph.tensors[id]; each.is_unmarked)
        each.may_pack =
            each.owner == id && !each.op && reads[id] == 1 && block_of(each.view.type).elements > 1;
  }

  const abi::buffer_state *own_buffer_of(const abi::tensor &tensor) const {
    abi::buffer *storage = storage_of(tensor);
    return storage && state_of(storage).type == m_buffers ? &state_of(storage) : nullptr;
  }

  void require_memory(const abi::tensor &tensor) const {
    if ((!tensor.data || !own_buffer_of(tensor)) && std::ranges::count(tensor.extent, 0) == 0)
      throw std::invalid_argument("the tensor \"" + std::string(tensor.name) +
                                  "\" is not in this device's memory; allocate it with the "
                                  "backend's buffer type, or use ggml's scheduler");
  }

  tensor_id id_of(const abi::tensor &original) {
    if (const auto known = m_ids.find(&original); known != m_ids.end())
      return known->second;
    const tensor_id viewed = original.viewed ? id_of(*original.viewed) : no_tensor;
    const auto id = static_cast<tensor_id>(m_graph.tensors.size());
    m_ids.emplace(&original, id);

    tensor &made = m_graph.tensors.emplace_back();
    made.view = view_of(original);
    made.name = original.name;
    made.owner = viewed == no_tensor ? id : m_graph.tensors[viewed].owner;
    made.is_output = (original.flags & abi::output_flag) != 0;
    const abi::buffer_state *buffer = own_buffer_of(original);
    made.is_weight = buffer && buffer->usage == abi::buffer_usage::weights;
    made.is_unmarked = buffer && buffer->usage == abi::buffer_usage::any;
    made.may_pack = made.is_weight && viewed == no_tensor;
    return id;
  }

  void add_node(const abi::tensor &original) {
    const operation *op = operation_of(original);
    const bool computes = !op || op->select;
    const tensor_id id = id_of(original);
    if (computes)
      require_memory(original);
    for (int slot = 0; slot < max_sources; ++slot) {
      const abi::tensor *source = original.sources[slot];
      if (!source)
        continue;
      if (computes)
        require_memory(*source);
      const tensor_id source_id = id_of(*source);
      m_graph.tensors[id].sources[slot] = source_id;
    }
    tensor &made = m_graph.tensors[id];
    made.op = op;
    made.parameters.words = original.parameters;
    made.uses = count_uses(m_source, &original);
    made.may_pack = made.may_pack && !computes;
    m_graph.nodes.push_back(id);
  }

  const abi::graph &m_source;
  const abi::buffer_type *m_buffers;
  graph m_graph;
  std::pmr::monotonic_buffer_resource m_arena;
  std::pmr::unordered_map<const abi::tensor *, tensor_id> m_ids{&m_arena};
};

} // namespace

tensor_view view_of(const abi::tensor &tensor) {
  const auto type = static_cast<element_type>(tensor.type);
  return {tensor.data, type, tensor.extent, tensor.stride, codebook_of(type)};
}

refusal check_op(const abi::tensor &op) {
  const operation *known = operation_of(op);
  if (known && !known->select)
    return nullptr;
  const op_parameters parameters{op.parameters};
  const tensor_view output = view_of(op);
  node work{known, parameters, output};
  std::array<tensor_view, max_sources> sources;
  for (int slot = 0; slot < max_sources; ++slot)
    if (op.sources[slot]) {
      sources[slot] = view_of(*op.sources[slot]);
      work.sources[slot] = &sources[slot];
    }
  std::vector<kernel> unused;
  return select_kernels(work, unused);
}

const uint8_t *compute_buffer_of(const abi::graph &source) {
  for (const abi::tensor *node : std::span(source.nodes, source.node_count))
    if (abi::buffer *storage = storage_of(*node);
        storage && state_of(storage).usage == abi::buffer_usage::compute)
      return static_cast<const uint8_t *>(state_of(storage).context);
  return nullptr;
}

graph import_graph(const abi::graph &source, const abi::buffer_type *buffers) {
  return importer(source, buffers).run();
}

} // namespace tandem::ggml
