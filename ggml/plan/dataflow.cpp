#include "plan/dataflow.hpp"

#include "plan/operation.hpp"

#include <algorithm>
#include <utility>

namespace tandem::ggml {

dataflow::dataflow(graph &work) : m_graph(work), m_facts(work.tensors.size()) {
  for (const tensor_id id : work.nodes) {
    const tensor &node = work.tensors[id];
    for (const tensor_id source : node.sources)
      if (source != no_tensor)
        ++m_facts[source].uses;
    if ((!node.op || node.op->select) && node.view.elements() != 0) {
      m_facts[id].position = static_cast<int>(m_order.size());
      m_order.push_back(id);
    }
  }
  for (tensor_id id = 0; id < std::ssize(work.tensors); ++id) {
    const tensor &each = work.tensors[id];
    facts &owner = m_facts[each.owner];
    // A node that nothing reads is there for the host to read.
    owner.escapes |= each.is_output || each.uses != m_facts[id].uses || each.uses == 0;
    if (each.owner != id)
      m_facts[id].next_alias = std::exchange(owner.next_alias, id);
  }
  list_readers();
}

// One array holds all the lists, to spare a thousand allocations.
void dataflow::list_readers() {
  const auto for_each_read = [&](auto visit) {
    for (const tensor_id reader : m_order)
      for (const tensor_id source : (*this)[reader].sources)
        if (source != no_tensor)
          visit(m_facts[(*this)[source].owner], reader);
  };
  for_each_read([](facts &owner, tensor_id) { ++owner.reader_count; });
  int total = 0;
  for (facts &owner : m_facts) {
    owner.first_reader = total;
    total += std::exchange(owner.reader_count, 0);
  }
  m_readers.resize(total);
  for_each_read([&](facts &owner, tensor_id reader) {
    m_readers[owner.first_reader + owner.reader_count++] = reader;
  });
}

const tensor_view &dataflow::source_view(tensor_id node, int slot) const {
  static const tensor_view absent;
  const tensor_id source = (*this)[node].sources[slot];
  return source == no_tensor ? absent : (*this)[source].view;
}

bool dataflow::is(tensor_id id, std::string_view op) const {
  return id != no_tensor && (*this)[id].op && (*this)[id].op->name == op;
}

std::span<const tensor_id> dataflow::readers(tensor_id id) const {
  const facts &owner = m_facts[(*this)[id].owner];
  return std::span(m_readers).subspan(owner.first_reader, owner.reader_count);
}

bool dataflow::is_private(tensor_id id) const {
  return (*this)[id].owner == id && position(id) >= 0 && !m_facts[id].escapes;
}

int dataflow::last_use(tensor_id id) const {
  int last = readers(id).empty() ? -1 : position(readers(id).back());
  for (tensor_id alias = (*this)[id].owner; alias != no_tensor; alias = m_facts[alias].next_alias)
    last = std::max(last, position(alias));
  return last;
}

void dataflow::move(tensor_id id, uint8_t *address) {
  const uint8_t *old_address = (*this)[id].view.data;
  for (tensor_id alias = id; alias != no_tensor; alias = m_facts[alias].next_alias) {
    uint8_t *&data = m_graph.tensors[alias].view.data;
    data = address + (data - old_address);
  }
}

} // namespace tandem::ggml
