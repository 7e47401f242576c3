#include "scenario.hpp"
#include "graph_memory.hpp"

#include <ggml-cpu.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <set>
#include <sstream>
#include <utility>

namespace {

constexpr size_t max_nodes = 512;

ggml_tensor *new_tensor(const ggml_context_ptr &context, ggml_type type, extents size) {
  return ggml_new_tensor_4d(context.get(), type, size.x, size.y, size.z, size.w);
}

int64_t count(extents size) { return size.x * size.y * size.z * size.w; }

bytes download(const ggml_tensor *tensor) {
  bytes data(ggml_nbytes(tensor));
  if (!data.empty())
    ggml_backend_tensor_get(tensor, data.data(), 0, data.size());
  return data;
}

void upload(ggml_tensor *tensor, const bytes &data, size_t piece_bytes) {
  for (size_t at = 0; at < data.size(); at += piece_bytes)
    ggml_backend_tensor_set(tensor, &data[at], at, std::min(piece_bytes, data.size() - at));
}

std::string describe_layout(const ggml_tensor *tensor) {
  std::ostringstream text;
  const auto &[x, y, z, w] = tensor->ne;
  text << ggml_type_name(tensor->type) << '[' << x << ',' << y << ',' << z << ',' << w << ']';
  if (!ggml_is_contiguous(tensor)) {
    const auto &[element, row, slice, batch] = tensor->nb;
    text << " strides " << element << ',' << row << ',' << slice << ',' << batch;
  }
  return text.str();
}

std::string describe(const ggml_tensor *node) {
  std::string text = node->name + (" " + describe_layout(node)) + " = " + ggml_op_desc(node) + "(";
  for (const ggml_tensor *source : node->src)
    if (source != nullptr)
      text += (text.ends_with('(') ? "" : "; ") + describe_layout(source);
  return text + ")";
}

/// Fills the intermediate tensors with NaN, so that an element that nobody writes shows.
void poison(node_list nodes) {
  std::set<ggml_backend_buffer_t> done;
  for (const ggml_tensor *node : nodes)
    if (node->buffer && done.insert(node->buffer).second &&
        ggml_backend_buffer_get_usage(node->buffer) == GGML_BACKEND_BUFFER_USAGE_COMPUTE)
      ggml_backend_buffer_clear(node->buffer, 0xff);
}

/// The elements without the gaps between them. The order that ARGSORT gives to equal elements is
/// open, so only views of its result are looked at.
observation observe(std::string description, const ggml_tensor *tensor, bool is_intact) {
  observation seen{std::move(description), tensor->type, tensor->ne[0], {}, {}};
  if (!is_intact || tensor->op == GGML_OP_ARGSORT)
    return seen;
  bytes stored = download(tensor);
  if (ggml_is_contiguous(tensor)) {
    seen.data = std::move(stored);
    return seen;
  }
  const auto &[x, y, z, w] = tensor->ne;
  const int64_t blocks = x / ggml_blck_size(tensor->type);
  const size_t size = ggml_type_size(tensor->type);
  seen.data.resize(blocks * y * z * w * size);
  for (int64_t i = 0; i < blocks * y * z * w; ++i) {
    const int64_t row = i / blocks;
    const size_t at = i % blocks * tensor->nb[0] + row % y * tensor->nb[1] +
                      row / y % z * tensor->nb[2] + row / y / z * tensor->nb[3];
    std::memcpy(&seen.data[i * size], &stored[at], size);
  }
  return seen;
}

const observation *find_change(const std::vector<observation> &first,
                               const std::vector<observation> &second) {
  const auto found =
      std::ranges::mismatch(first, second, {}, &observation::data, &observation::data);
  return found.in1 == first.end() ? nullptr : &*found.in1;
}

/// The scheduler's eval callback.
struct watcher {
  const host_habits &habits;
  std::vector<observation> &seen;

  static bool visit(ggml_tensor *node, bool asks, void *self) {
    const auto &[habits, seen] = *static_cast<watcher *>(self);
    if (asks)
      return habits.stops_at(node);
    seen.push_back(observe("in a callback, " + describe(node), node, true));
    for (int slot = 0; slot < GGML_MAX_SRC; ++slot)
      if (const ggml_tensor *source = node->src[slot])
        seen.push_back(observe("source " + std::to_string(slot) + " of " + describe(node), source,
                               is_view(node) || !overlap(source, node)));
    return true;
  }
};

} // namespace

scenario::scenario(ggml_backend_t backend, uint64_t seed)
    : m_backend(backend), m_random(seed), m_weight_context(new_context()),
      m_input_context(new_context()), m_operations(new_context()),
      m_allocator(ggml_gallocr_new(ggml_backend_get_default_buffer_type(backend))) {}

bool scenario::is_reference() const { return ggml_backend_is_cpu(m_backend); }

int64_t scenario::pick(int64_t low, int64_t high) {
  return std::uniform_int_distribution(low, high)(m_random);
}

extents scenario::pick_extents(extents most) {
  return {pick(1, most.x), pick(1, most.y), pick(1, most.z), pick(1, most.w)};
}

bytes scenario::uniform(ggml_type type, extents size, interval range) {
  if (!m_has_data)
    return {};
  std::uniform_real_distribution distribution(range.low, range.high);
  std::vector<float> values(count(size));
  std::ranges::generate(values, [&] { return distribution(m_random); });
  return encode(type, values);
}

ggml_tensor *scenario::weight(ggml_type type, extents size) {
  m_weights.push_back(
      {new_tensor(m_weight_context, type, size), random_weights(type, count(size), m_random)});
  return m_weights.back().tensor;
}

ggml_tensor *scenario::weight(ggml_type type, extents size, interval range) {
  m_weights.push_back({new_tensor(m_weight_context, type, size), uniform(type, size, range)});
  return m_weights.back().tensor;
}

ggml_tensor *scenario::input(ggml_type type, extents size, interval range) {
  m_inputs.push_back({new_tensor(m_input_context, type, size), uniform(type, size, range)});
  return m_inputs.back().tensor;
}

ggml_tensor *scenario::input(ggml_type type, extents size,
                             const std::function<float(int64_t)> &value_at) {
  std::vector<float> values(count(size));
  for (int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = value_at(i);
  m_inputs.push_back({new_tensor(m_input_context, type, size), encode(type, values)});
  return m_inputs.back().tensor;
}

ggml_tensor *scenario::transient(extents size, interval range) {
  m_transients.push_back({new_tensor(m_operations, f32, size), uniform(f32, size, range)});
  ggml_set_input(m_transients.back().tensor);
  return m_transients.back().tensor;
}

ggml_tensor *scenario::strided(ggml_type type, extents size, interval range) {
  if (pick(0, 3) == 0)
    return input(type, size, range);
  std::array<int, 3> order{1, 2, 3};
  if (pick(0, 1) == 0)
    std::ranges::shuffle(order, m_random);
  const std::array wanted{size.x, size.y, size.z, size.w};
  const extents stored{size.x, wanted[order[0]], wanted[order[1]], wanted[order[2]]};
  const int64_t margin = pick(0, 3) * ggml_blck_size(type);
  ggml_tensor *whole = input(
      type, {stored.x + margin, stored.y + pick(0, 2), stored.z + pick(0, 1), stored.w}, range);
  ggml_tensor *part =
      ggml_view_4d(*this, whole, stored.x, stored.y, stored.z, stored.w, whole->nb[1], whole->nb[2],
                   whole->nb[3], pick(0, 1) * ggml_row_size(type, margin));
  return ggml_permute(*this, part, 0, order[0], order[1], order[2]);
}

ggml_tensor *scenario::distinct(ggml_type type, extents size, int64_t limit) {
  std::vector<float> numbers(limit);
  std::iota(numbers.begin(), numbers.end(), 0.0f);
  return input(type, size, [&](int64_t i) {
    const int64_t column = i % size.x;
    std::swap(numbers[column], numbers[pick(column, limit - 1)]);
    return numbers[column];
  });
}

void scenario::replace(ggml_tensor *weight, size_t piece_bytes) {
  bytes &data = std::ranges::find(m_weights, weight, &leaf::tensor)->data;
  data = random_weights(weight->type, ggml_nelements(weight), m_random);
  upload(weight, data, piece_bytes);
}

void scenario::allocate_leaves() {
  // Each call yields no buffer when there are no new tensors.
  m_buffers.emplace_back(ggml_backend_alloc_ctx_tensors(m_input_context.get(), m_backend));
  m_buffers.emplace_back(ggml_backend_alloc_ctx_tensors(m_weight_context.get(), m_backend));
  if (m_buffers.back())
    ggml_backend_buffer_set_usage(m_buffers.back().get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  for (; m_uploaded_weights < m_weights.size(); ++m_uploaded_weights) {
    const auto &[tensor, data] = m_weights[m_uploaded_weights];
    upload(tensor, data, data.size());
  }
}

ggml_cgraph *scenario::build(const std::vector<ggml_tensor *> &outputs, const host_habits &habits) {
  ggml_cgraph *graph = ggml_new_graph_custom(*this, max_nodes, /*grads=*/false);
  for (ggml_tensor *node : std::exchange(m_early, {}))
    ggml_build_forward_expand(graph, node);
  for (ggml_tensor *output : outputs) {
    ggml_set_output(output);
    if (output->view_src)
      ggml_set_output(output->view_src);
    ggml_build_forward_expand(graph, output);
  }
  // Which tensors the allocator overwrites depends on the backend, so the reference keeps all.
  if (is_reference() && (habits.reads_survivors || habits.stops_at)) {
    std::ranges::for_each(nodes_of(graph), ggml_set_output);
    std::ranges::for_each(m_transients, ggml_set_output, &leaf::tensor);
  }
  return graph;
}

// Returns null if the habits need no scheduler.
ggml_backend_sched_ptr scenario::allocate(ggml_cgraph *graph, const host_habits &habits) {
  if (!habits.splits && !habits.stops_at) {
    if (!ggml_gallocr_alloc_graph(m_allocator.get(), graph))
      throw std::runtime_error("no memory for " + describe(nodes_of(graph).back()));
    return nullptr;
  }
  m_host_backend.reset(ggml_backend_cpu_init());
  ggml_backend_cpu_set_n_threads(m_host_backend.get(), 1);
  std::array backends{m_backend, m_host_backend.get()};
  ggml_backend_sched_ptr scheduler(
      ggml_backend_sched_new(backends.data(), nullptr, is_reference() ? 1 : 2, 4 * max_nodes,
                             /*parallel=*/false, /*op_offload=*/false));
  for (ggml_tensor *node : nodes_of(graph)) {
    const bool leaves = habits.splits && one_in(8) && !is_reference() &&
                        !touches_changing_memory(node, nodes_of(graph));
    if (!is_view(node))
      ggml_backend_sched_set_tensor_backend(scheduler.get(), node, backends[leaves ? 1 : 0]);
  }
  // The scheduler would leave these to the CPU backend, where the device cannot write in place.
  for (const leaf &each : m_transients)
    if (touches_changing_memory(each.tensor, nodes_of(graph)))
      ggml_backend_sched_set_tensor_backend(scheduler.get(), each.tensor, m_backend);
  if (!ggml_backend_sched_alloc_graph(scheduler.get(), graph))
    throw std::runtime_error("no memory for " + describe(nodes_of(graph).back()));
  return scheduler;
}

std::vector<observation> scenario::compute(ggml_cgraph *graph, ggml_backend_sched_t scheduler,
                                           const std::vector<ggml_tensor *> &outputs,
                                           const host_habits &habits) {
  const node_list nodes = nodes_of(graph);
  poison(nodes);
  for (const auto *leaves : {&m_inputs, &m_transients})
    for (const auto &[tensor, data] : *leaves)
      if (tensor->buffer)
        upload(tensor, data, data.size());

  std::vector<observation> seen;
  watcher callback{habits, seen};
  if (scheduler)
    ggml_backend_sched_set_eval_callback(scheduler, habits.stops_at ? watcher::visit : nullptr,
                                         &callback);
  if ((scheduler ? ggml_backend_sched_graph_compute(scheduler, graph)
                 : ggml_backend_graph_compute(m_backend, graph)) != GGML_STATUS_SUCCESS)
    throw std::runtime_error("the backend failed on " + describe(outputs.back()));

  for (const ggml_tensor *output : outputs) {
    const bool within_input = output->view_src && output->view_src->op == GGML_OP_NONE;
    if (!within_input)
      seen.push_back({describe(output), output->type, output->ne[0], download(output), {}});
  }
  for (size_t i = 0; habits.reads_survivors && i < nodes.size(); ++i)
    if (!is_view(nodes[i]))
      seen.push_back(observe("unflagged " + describe(nodes[i]), nodes[i],
                             !is_overwritten(nodes[i], nodes.subspan(i + 1))));
  for (const auto &[tensor, data] : m_inputs)
    seen.push_back({"input " + describe_layout(tensor) + " after " + describe(outputs.back()),
                    tensor->type, tensor->ne[0], download(tensor), data});
  return seen;
}

void scenario::run(const std::vector<ggml_tensor *> &outputs, const host_habits &habits) {
  ggml_cgraph *graph = build(outputs, habits);
  allocate_leaves();
  for (const ggml_tensor *node : nodes_of(graph))
    if (!ggml_backend_supports_op(m_backend, node))
      throw refusal(ggml_backend_name(m_backend) + (" refuses " + describe(node)));
  const ggml_backend_sched_ptr scheduler = allocate(graph, habits);

  std::vector<observation> seen = compute(graph, scheduler.get(), outputs, habits);
  if (!is_reference()) {
    const auto repeat = [&] { return compute(graph, scheduler.get(), outputs, habits); };
    const std::vector<observation> second = repeat();
    const observation *changed = find_change(seen, second);
    // A later part of a graph may have taken a weight out of the layout that an earlier part used.
    if (changed && scheduler)
      changed = find_change(second, repeat());
    if (changed)
      throw std::runtime_error("a second run gives other bits for " + changed->description);
  }
  std::ranges::move(seen, std::back_inserter(m_observations));
  m_transients.clear();
}

void scenario::check_weights() const {
  for (const auto &[tensor, data] : m_weights)
    if (download(tensor) != data)
      throw std::runtime_error("weights " + describe_layout(tensor) + " read back changed");
}
