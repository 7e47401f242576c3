// Chooses a matmul's kernel.
#include "plan/generic/selectors.hpp"
#include "plan/lower.hpp"

namespace tandem::ggml {
namespace {

constexpr int64_t multiple = tuned::matmul_row_multiple;

// Up to here a matmul is bound by reading its weights.
constexpr int64_t few_tokens = 8;
// Matrices up to these sizes leave the tensor cores' pipelines mostly empty.
constexpr int64_t few_rows = 64;
constexpr int64_t short_k = 64;
// Routers have no more, and would give a general matmul too few groups.
constexpr int64_t most_direct_rows = 512;
// Of a matrix that is written out as f16 for one matmul.
constexpr int64_t most_converted_weights = int64_t{1} << 27;
constexpr size_t most_pieces = 4;

using tuned::weight_path;

enum class kernel_choice : uint8_t { none, packed, plain, spans, direct, f16 };

/// The order in which the axes of the activations and of the result count tokens.
constexpr axis_order batches_first{0, 2, 1, 3};

/// With made-up activations.
tuned::matmul_job job_of(const lowering &state, tensor_id node) {
  const value_graph &flow = state.flow;
  const tensor_view input = flow.source(node, 1).view;
  tuned::matmul_job job{.weights = flow.source(node, 0).view,
                        .input = {.tokens = input.rows()},
                        .routes = {},
                        .finish = {},
                        .rope = {},
                        .may_round_to_bytes = allows_byte_input(flow[node].parameters)};
  if (const operand expert_ids = flow.source(node, 2); expert_ids.exists()) {
    job.input.tokens = expert_ids.view.extent[1];
    job.routes = {.exists = true,
                  .routes_per_token = expert_ids.view.extent[0],
                  .has_input_per_route = input.extent[1] != 1};
  } else if (job.weights.extent[2] != 1) {
    job.input.tokens = input.extent[1] * input.extent[3];
    job.routes = {
        .exists = true, .routes_per_token = job.weights.extent[2], .has_input_per_route = true};
  }
  return job;
}

/// The first rows of a matrix may go to the tensor cores though its last few cannot.
int64_t tiled_rows(const tuned::matmul_job &job) {
  const int64_t rows = job.weights.extent[1];
  return job.routes.exists || rows <= few_rows || job.path == weight_path::spans
             ? rows
             : rows / multiple * multiple;
}

kernel_choice choose_without_tensor_cores(const lowering &state, tensor_id node,
                                          tuned::matmul_job job) {
  const bool is_direct = state.limits.fuses() && serves(job, state.limits.device);
  job.path = weight_path::spans;
  const bool suits_direct =
      is_direct && (job.input.tokens <= few_tokens || job.weights.extent[1] <= most_direct_rows);
  const bool is_small = is_float(job.weights.type) && job.weights.extent[1] <= few_rows;
  const bool may_round =
      !asks_for_f32(state.flow, node) && (job.may_round_to_bytes || is_float(job.weights.type));
  if (may_round && !is_small && serves(job, state.limits.device))
    return kernel_choice::spans;
  return suits_direct ? kernel_choice::direct : kernel_choice::none;
}

kernel_choice choose(const lowering &state, tensor_id node, tuned::matmul_job job) {
  const value_graph &flow = state.flow;
  const auto &[k, rows, experts, stacks] = flow.source(node, 0).view.extent;
  const tensor_view weights = job.weights, input = flow.source(node, 1).view;
  if (weights.elements() == 0 || (job.routes.has_input_per_route &&
                                  input.rows() != job.input.tokens * job.routes.routes_per_token))
    return kernel_choice::none;
  if (!state.limits.has_tensor_cores())
    return choose_without_tensor_cores(state, node, job);

  const bool has_many_tokens = job.input.tokens > few_tokens;
  const bool needs_f32 = asks_for_f32(flow, node);
  const bool can_be_f16 = !needs_f32 && has_many_tokens && !job.routes.exists && stacks == 1 &&
                          fits_f16_matmul(job.input.tokens, k, state.limits) &&
                          fits_f16_matmul(rows, k, state.limits);
  const bool has_images = state.groups.has_images();
  if (can_be_f16 && has_images && weights.type == element_type::f16)
    return kernel_choice::f16;

  const bool is_direct = serves(job, state.limits.device);
  job.path = weight_path::packed;
  job.weights.extent[1] = tiled_rows(job);
  const bool is_small = is_direct && is_float(weights.type) && (rows <= few_rows || k <= short_k);
  const bool has_tiles =
      !needs_f32 && !is_small && is_contiguous(weights) && serves(job, state.limits.device);
  if (has_tiles && flow[flow[node].sources[0]].may_pack)
    return kernel_choice::packed;
  // Weights in f32 are there for their precision, except among images.
  if (can_be_f16 &&
      (has_images ||
       (weights.type != element_type::f32 && rows > few_rows && !is_small &&
        (weights.type == element_type::f16 || weights.elements() <= most_converted_weights))))
    return kernel_choice::f16;
  if (is_direct && (is_float(weights.type) || !has_many_tokens || rows <= few_rows))
    return kernel_choice::direct;
  // A batch of computed matrices is mostly small.
  const bool is_batched = job.routes.exists && !flow.source(node, 2).exists();
  return has_tiles && !is_batched && flow.source(node, 0).origin == no_tensor ? kernel_choice::plain
                                                                              : kernel_choice::none;
}

/// The node whose first source is all of the matmul, if nothing else reads that.
tensor_id successor_of(const lowering &state, tensor_id node) {
  const value_graph &flow = state.flow;
  if (flow.readers(node).size() != 1)
    return no_tensor;
  const use read = flow.readers(node)[0];
  return read.slot == 0 && !flow.is_resident(read.node) &&
                 state.groups.of(read.node).nodes.empty() &&
                 flow.window_of(flow.source(read)) == whole_window(flow[node].view.extent)
             ? read.node
             : no_tensor;
}

/// An ADD of a constant vector. Its readers then choose the pieces.
bool is_bias(const value_graph &flow, tensor_id sum) {
  if (!flow.is(sum, "ADD"))
    return false;
  const operand bias = flow.source(sum, 1);
  return bias.view.extent == index4{flow[sum].view.extent[0], 1, 1, 1} &&
         float4s_of(bias.view, natural_order) && bias.origin == no_tensor &&
         flow.next_write(bytes_of(bias.view), 0) == value_graph::never;
}

/// Whether the job has taken in the node, which a later pass could not have it do.
bool take_successor(lowering &state, tensor_id next, tuned::matmul_job &job) {
  const value_graph &flow = state.flow;
  if (job.weights.extent[1] % multiple == 0) {
    if (is_bias(flow, next))
      job.finish.bias.data = data_as<const float>(state.stored(flow.source(next, 1)));
    return job.finish.bias.data != nullptr;
  }
  const operation &op = *flow[next].op;
  if (op.select == select_unary && op.parameters <= 1 && flow[next].view.type == element_type::f32)
    job.finish.function = activation_of(op.function, {}).value_or(activation{});
  return job.finish.function.exists();
}

void take_activations(lowering &state, tensor_id node, const axis_order &order,
                      tuned::matmul_job &job) {
  const operand source = state.flow.source(node, 1);
  tensor_view input = state.stored(source);
  if (!float4s_of(input, order)) {
    tensor_view &copied = state.copies[state.key_of(source, 1 + order[1])];
    if (!copied.data)
      copied = state.copy_of(input, element_type::f32, order);
    input = copied;
  }
  job.input.data = data_as<const float>(input);
  job.input.stride = matrix_of(input, order)->row_stride;
  if (const operand routes = state.flow.source(node, 2); routes.exists()) {
    tensor_view expert_ids = state.stored(routes);
    if (!has_packed_rows(expert_ids))
      expert_ids = state.copy_of(expert_ids, expert_ids.type);
    job.routes.expert_ids = data_as<const int32_t>(expert_ids);
    job.routes.id_stride = expert_ids.stride[1] / expert_ids.stride[0];
  }
}

/// Adds the jobs for some rows of the weights, and returns their results as if they had all.
tensor_view add_rows_of(lowering &state, const tuned::matmul_job &whole, int64_t first, int64_t end,
                        const axis_order &order, const std::vector<tensor_id> &nodes) {
  index4 extent = state.flow[nodes[0]].view.extent;
  extent[0] = tuned::divide_up(end - first, multiple) * multiple;
  tensor_view result = advanced(state.allocate(element_type::f32, extent, order), -4 * first);
  const int64_t border =
      std::clamp(whole.path != weight_path::direct ? tiled_rows(whole) : first, first, end);
  for (const auto &[from, to] : {std::pair{first, border}, std::pair{border, end}}) {
    if (from == to)
      continue;
    tuned::matmul_job job = whole;
    job.path = from < border ? whole.path : weight_path::direct;
    job.weights = advanced(job.weights, from * job.weights.stride[1]);
    job.weights.extent[1] = to - from;
    job.finish.destination = result.data + 4 * from;
    job.finish.destination_stride = extent[0];
    if (job.finish.bias.data)
      job.finish.bias.data += from;
    state.add(job, nodes);
  }
  result.extent[0] = whole.weights.extent[1];
  return result;
}

} // namespace

// ggml's own backend rounds the activations to the type of the weights, whatever it sums in.
bool asks_for_f32(const value_graph &flow, tensor_id matmul) {
  const op_parameters &parameters = flow[matmul].parameters;
  return wants_f32_input(parameters) ||
         (wants_f32_sums(parameters) && flow.source(matmul, 0).view.type == element_type::f32);
}

std::vector<location::piece> pieces_read(const value_graph &flow, tensor_id node,
                                         int64_t row_length) {
  std::vector<byte_range> stretches;
  for (const use &read : flow.readers(node)) {
    const window_view window = flow.window_of(flow.source(read));
    const auto first = static_cast<uintptr_t>(window.offset % row_length);
    uintptr_t end = first + 1;
    for (int axis = 0; axis < 4; ++axis) {
      if (window.stride[axis] > row_length && window.stride[axis] % row_length != 0)
        return {};
      end += window.stride[axis] % row_length * (window.extent[axis] - 1);
    }
    if (end > static_cast<uintptr_t>(row_length))
      return {};
    // A gated unit with one source reads the halves of its rows apart.
    const tensor &reader = flow[read.node];
    const bool has_halves = reader.op->combine != binary_function::none &&
                            reader.sources[1] == no_tensor &&
                            end - first == static_cast<uintptr_t>(window.extent[0]);
    const uintptr_t middle = has_halves ? (first + end) / 2 : end;
    stretches.insert(stretches.end(), {{first, middle}, {middle, end}});
  }
  std::vector<location::piece> pieces;
  for (const byte_range &each : merged(std::move(stretches), /*joins_neighbours=*/false))
    pieces.push_back({static_cast<int64_t>(each.begin), static_cast<int64_t>(each.end), {}});
  return pieces.size() > 1 ? pieces : std::vector<location::piece>{};
}

bool lower_matmul(lowering &state, tensor_id node) {
  const value_graph &flow = state.flow;
  tuned::matmul_job job = job_of(state, node);
  const kernel_choice choice = choose(state, node, job);
  if (choice == kernel_choice::none || choice == kernel_choice::f16)
    return choice == kernel_choice::f16 && lower_f16_matmul(state, node);

  job.path = choice == kernel_choice::packed  ? weight_path::packed
             : choice == kernel_choice::plain ? weight_path::plain
             : choice == kernel_choice::spans ? weight_path::spans
                                              : weight_path::direct;
  if (job.path == weight_path::packed)
    state.pack({job.weights.data, job.weights.type, tiled_rows(job) * job.weights.extent[2],
                job.weights.extent[0], job.weights.grid});
  else
    job.weights = state.in_host_layout(flow.source(node, 0));
  const bool is_batched = job.routes.exists && !flow.source(node, 2).exists();
  const axis_order order = is_batched ? batches_first : natural_order;
  take_activations(state, node, order, job);

  const int64_t rows = job.weights.extent[1];
  std::vector nodes{node};
  if (const tensor_id next = successor_of(state, node);
      next != no_tensor && take_successor(state, next, job))
    nodes.push_back(next);
  location result{{}, rows, pieces_read(flow, nodes.back(), rows)};
  const auto is_ragged = [](const location::piece &each) { return each.first % multiple != 0; };
  if (is_batched || !state.limits.fuses() || result.pieces.size() > most_pieces ||
      std::ranges::any_of(result.pieces, is_ragged) ||
      std::ranges::any_of(result.pieces, [&](const location::piece &each) {
        return each.end % multiple != 0 && each.end != rows;
      }))
    result.pieces.clear();
  for (location::piece &each : result.pieces)
    each.view = add_rows_of(state, job, each.first, each.end, order, nodes);
  if (result.pieces.empty())
    result.view = add_rows_of(state, job, 0, rows, order, nodes);
  state.complete(nodes.back(), std::move(result));
  return true;
}

} // namespace tandem::ggml
