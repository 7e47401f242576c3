#include "plan/picture/workspace.hpp"

#include <numeric>

namespace tandem::ggml::picture {
namespace {

// Stands in until there is scratch memory. Steps compare addresses with null, and check alignment.
constexpr uintptr_t placeholder_address = uintptr_t{1} << 40;
// A row pass gives a row to a few lanes, and a general kernel gives each element a work-item.
constexpr int64_t fewest_copied_rows = 8;

int64_t scratch_of(const kernel &work, const tuned::device_facts &device) {
  return std::visit(
      [&](const auto &described) -> int64_t {
        if constexpr (requires { scratch_bytes(described, device); })
          return scratch_bytes(described, device);
        else
          return 0;
      },
      work);
}

} // namespace

bool waiting_step::writes(const tensor_view &view, const axis_order &order) const {
  const std::optional<dense::float_matrix> seen = matrix_of(view, order);
  return seen && seen->data == result.data && seen->rows == result.rows &&
         seen->columns == result.columns && seen->column_stride == 1 &&
         (seen->rows == 1 || seen->row_stride == result.row_stride);
}

workspace::workspace(const dataflow &flow, const versions &values, const plan_limits &limits,
                     std::span<const int64_t> offsets)
    : flow(flow), values(values), limits(limits), m_offsets(offsets),
      m_results(flow.source_graph().tensors.size()), m_reads_left(m_results.size()) {}

placed workspace::allocate(element_type type, const index4 &extent, const axis_order &order) {
  placed made{laid_out(type, extent, order), static_cast<block_id>(m_blocks.size())};
  const int64_t bytes = made.view.elements() / block_of(type).elements * block_of(type).bytes;
  m_blocks.push_back({.bytes = aligned_size(bytes)});
  made.view.data =
      limits.scratch ? limits.scratch : reinterpret_cast<uint8_t *>(placeholder_address);
  if (!m_offsets.empty())
    made.view.data += m_offsets[made.block];
  return made;
}

placed workspace::locate(tensor_id id) {
  const tensor &wanted = flow[id];
  const tensor_id origin = values.origin(id);
  if (origin == no_tensor) {
    if (wanted.is_weight)
      m_plan.plain_weights.push_back(bytes_of(wanted.view));
    return {wanted.view};
  }
  if (origin == id)
    return m_results[id];
  const int64_t offset = wanted.view.data - flow[origin].view.data;
  if (!part_of(m_results[origin].view, wanted.view, offset))
    make_contiguous(origin);
  return {*part_of(m_results[origin].view, wanted.view, offset), m_results[origin].block};
}

placed workspace::stored(const placed &value) {
  if (waiting_step *waiting = waiting_for(value)) {
    add(std::move(*waiting));
    m_blocks[value.block].waiting.reset();
  }
  return value;
}

placed workspace::in_host_layout(tensor_id id) {
  const tensor_id origin = values.origin(id);
  if (origin != no_tensor && !is_contiguous(m_results[origin].view))
    make_contiguous(origin);
  placed found = stored(locate(id));
  // The strides of axes with one element mean something to some kernels.
  if (origin == id)
    found.view.stride = laid_out(found.view.type, found.view.extent, natural_order).stride;
  return found;
}

void workspace::make_contiguous(tensor_id node) {
  const placed contiguous = copy_of(m_results[node], m_results[node].view.type, natural_order);
  const int reads = m_reads_left[node];
  count_reads(node, -reads);
  m_results[node] = contiguous;
  count_reads(node, reads);
}

placed workspace::copy_of(const placed &value, element_type type, const axis_order &order) {
  const placed made = allocate(type, value.view.extent, order);
  copy(value, made);
  return made;
}

void workspace::copy(const placed &from, const placed &to) {
  stored(from);
  const axis_order order = block_of(to.view.type).elements == 1 ? order_of(to.view) : natural_order;
  const auto input = quads_of(from.view, order), output = quads_of(to.view, order);
  kernel work = ggml::copy{with_axes(from.view, order), with_axes(to.view, order)};
  if (limits.uses_tuned_kernels && input && output && input->rows >= fewest_copied_rows)
    work = dense::row_pass{
        .input = *input, .output = to.view.data, .output_stride = output->row_stride};
  add({work, {}, {from.block, to.block}});
}

waiting_step *workspace::waiting_for(const placed &value) {
  if (value.block == host_memory || !m_blocks[value.block].waiting)
    return nullptr;
  return &*m_blocks[value.block].waiting;
}

void workspace::add(unsettled_step step) {
  uint8_t *scratch = nullptr;
  if (const int64_t bytes = scratch_of(step.work, limits.device); bytes != 0) {
    const placed lent = allocate(element_type::i8, {bytes, 1, 1, 1});
    scratch = lent.view.data;
    step.blocks.push_back(lent.block);
  }
  for (const block_id id : step.blocks) {
    if (id == host_memory)
      continue;
    block &used = m_blocks[id];
    used.last_step = static_cast<int>(m_plan.steps.size());
    if (used.first_step < 0)
      used.first_step = used.last_step;
  }
  if (step.nodes.empty())
    step.nodes = {m_current};
  m_plan.steps.push_back({step.work, scratch, std::move(step.nodes)});
}

void workspace::defer(const placed &result, waiting_step step) {
  step.blocks.push_back(result.block);
  m_blocks[result.block].waiting = std::move(step);
}

void workspace::count_reads(tensor_id node, int change) {
  m_reads_left[node] += change;
  if (m_results[node].block != host_memory)
    m_blocks[m_results[node].block].reads += change;
}

void workspace::complete(const std::vector<tensor_id> &nodes, const placed &result) {
  for (const tensor_id node : nodes)
    for (int slot = 0; slot < max_sources; ++slot)
      if (const tensor_id origin = values.origin(node, slot);
          origin != no_tensor && is_complete(origin))
        count_reads(origin, -1);
  m_results[nodes.back()] = result;
  count_reads(nodes.back(), values.reads(nodes.back()));
}

// The largest go first, each to the lowest place that is free for all its life.
std::vector<int64_t> workspace::pack_blocks() const {
  struct tenant {
    int64_t begin, end;
    int first_step, last_step;
  };
  std::vector<block_id> by_size(m_blocks.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::sort(by_size, {}, [&](block_id id) { return std::pair(-m_blocks[id].bytes, id); });

  std::vector<int64_t> offsets(m_blocks.size());
  std::vector<tenant> tenants; // by their beginnings
  for (const block_id id : by_size) {
    const block &next = m_blocks[id];
    if (next.first_step < 0)
      continue;
    int64_t &offset = offsets[id];
    for (auto other = tenants.begin(); other != tenants.end() && other->begin < offset + next.bytes;
         ++other)
      if (other->first_step <= next.last_step && next.first_step <= other->last_step)
        offset = std::max(offset, other->end);
    tenants.insert(std::ranges::upper_bound(tenants, offset, {}, &tenant::begin),
                   {offset, offset + next.bytes, next.first_step, next.last_step});
  }
  return offsets;
}

plan workspace::finish() && {
  for (size_t id = 0; id < m_blocks.size(); ++id)
    if (m_blocks[id].first_step >= 0)
      m_plan.scratch_bytes = std::max(m_plan.scratch_bytes, m_offsets[id] + m_blocks[id].bytes);
  return std::move(m_plan);
}

} // namespace tandem::ggml::picture
