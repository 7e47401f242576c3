#include "plan/debts.hpp"

#include "plan/operation.hpp"

namespace tandem::ggml {
namespace {

// A survivor from the middle of a graph is not worth holding more than this to its end.
constexpr int64_t most_held_bytes = int64_t{64} << 20;
constexpr int nodes_near_the_end = 64;

class debt_builder {
public:
  debt_builder(lowering &state, std::vector<task> &snapshots)
      : m_state(state), m_flow(state.flow), m_snapshots(snapshots) {}

  debt run(tensor_id survivor) && {
    m_debt.place = m_flow.host_bytes(survivor);
    m_debt.name = m_flow[survivor].name;
    const size_t snapshots = m_snapshots.size();
    compute(survivor);
    if (m_held_bytes > most_held_bytes &&
        m_flow.position(survivor) + nodes_near_the_end < std::ssize(m_flow.order())) {
      m_debt.tasks.clear();
      m_snapshots.resize(snapshots);
    }
    return std::move(m_debt);
  }

private:
  /// Returns where the node's value will be, in the host's layout.
  uint8_t *compute(tensor_id node) {
    if (const auto known = m_places.find(node); known != m_places.end())
      return known->second;
    const tensor &work = m_flow[node];
    generic_task made{work.op, work.parameters, {}, work.view};
    made.output.data = m_places[node] = address_of_block(0) + m_debt.bytes;
    m_debt.bytes += aligned_size(work.view.elements() * work.view.stride[0]);

    const tensor_view &stored = m_state.location_of(node).view;
    if (stored.data && !m_state.tasks.writers(stored.data).empty()) {
      m_held_bytes += m_state.tasks.bytes_of(block_at(stored.data));
      made = {operation_named("CONT"), {}, {stored}, made.output};
    } else {
      for (int slot = 0; slot < max_sources; ++slot) {
        if (const operand source = m_flow.source(node, slot); source.exists()) {
          made.sources.resize(slot);
          made.sources.push_back(view_of(source, m_flow.position(node)));
        }
      }
    }
    m_debt.tasks.push_back(std::move(made));
    return m_places[node];
  }

  tensor_view view_of(const operand &source, int position) {
    tensor_view view = source.view;
    const byte_range bytes = bytes_of(view);
    if (source.origin != no_tensor)
      view.data = compute(source.origin) + (view.data - m_flow[source.origin].view.data);
    else if (const int overwritten = m_flow.next_write(bytes, position);
             overwritten != value_graph::never)
      view.data = snapshot_of(bytes, overwritten);
    return view;
  }

  uint8_t *snapshot_of(const byte_range &bytes, int position) {
    const auto size = static_cast<int64_t>(bytes.end - bytes.begin);
    auto *const from = reinterpret_cast<uint8_t *>(bytes.begin);
    m_held_bytes += size;
    for (const task &known : m_snapshots)
      if (const std::vector<reference> both = references_of(known.work);
          known.position == position && both[0].range() == bytes)
        return both[1].address;
    uint8_t *const to = m_state.tasks.allocate(size);
    m_snapshots.push_back({copy_of_bytes(from, to, size), {m_flow.order()[position]}, position});
    return to;
  }

  /// A row task can share the launch of another.
  task_work copy_of_bytes(uint8_t *from, uint8_t *to, int64_t size) const {
    const uintptr_t bits = reinterpret_cast<uintptr_t>(from) | size;
    if (!m_state.limits.fuses() || bits % 4 != 0 || size > most_held_bytes) {
      const tensor_view view{from, element_type::i8, {size, 1, 1, 1}, {1, size, size, size}, {}};
      return generic_task{operation_named("CONT"), {}, {view}, advanced(view, to - from)};
    }
    const access read{.data = from,
                      .stride = {1},
                      .length = static_cast<uint32_t>(size / 4),
                      .is_aligned = bits % 16 == 0};
    access written = read;
    written.data = to;
    return row_expression{
        {read.length, 1, 1, 1},
        {{.op = opcode::load, .length = read.length},
         {.op = opcode::store, .inputs = {0, no_term, no_term}, .length = read.length, .table = 1}},
        {read, written},
        {}};
  }

  lowering &m_state;
  const value_graph &m_flow;
  std::vector<task> &m_snapshots;
  debt m_debt;
  std::map<tensor_id, uint8_t *> m_places;
  int64_t m_held_bytes = 0;
};

} // namespace

debt_list find_debts(lowering &state) {
  debt_list found;
  for (const tensor_id survivor : state.flow.survivors())
    found.debts.push_back(debt_builder(state, found.snapshots).run(survivor));
  return found;
}

std::vector<task> with_snapshots(std::vector<task> tasks, std::vector<task> snapshots) {
  std::erase_if(tasks,
                [](const task &each) { return std::holds_alternative<std::monostate>(each.work); });
  for (task &snapshot : snapshots) {
    const byte_range bytes = references_of(snapshot.work)[0].range();
    const auto spoils = [&](const task &each) {
      // A scan may write its states before the host's copy is due.
      const bool is_due = each.position >= snapshot.position ||
                          std::ranges::count(each.nodes, snapshot.nodes[0]) != 0;
      return is_due && std::ranges::any_of(references_of(each.work), [&](const reference &touched) {
               return touched.is_write && touched.range().overlaps(bytes);
             });
    };
    const auto place = std::ranges::find_if(tasks, spoils);
    snapshot.nodes.clear();
    tasks.insert(place, std::move(snapshot));
  }
  return tasks;
}

} // namespace tandem::ggml
