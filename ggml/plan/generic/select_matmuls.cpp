#include "plan/generic/selectors.hpp"
#include "plan/layout.hpp"
#include "plan/views.hpp"

namespace tandem::ggml {
namespace {

refusal check_factors(const node &work) {
  if (work.parameters.integer(2) != 0)
    return "it has a parameter of unknown meaning";
  if (!is_readable(work.source(0)))
    return needs_format;
  if (!is_float(work.source(1).type) || work.output.type != element_type::f32)
    return needs_floats;
  return nullptr;
}

// Makes each column a matrix of its own.
tensor_view as_batch_of_columns(const tensor_view &view) {
  return with_axes(view, {0, new_axis, 1, 2});
}

} // namespace

// The parameters give a hint and ask for precisions, none above the f32 of these kernels.
refusal select_matmul(const node &work, std::vector<kernel> &kernels) {
  if (const refusal reason = check_factors(work))
    return reason;
  kernels.emplace_back(generic_matmul{
      work.source(0), work.source(1), {}, work.output, !wants_f32_input(work.parameters)});
  return nullptr;
}

refusal select_routed_matmul(const node &work, std::vector<kernel> &kernels) {
  if (const refusal reason = check_factors(work))
    return reason;
  kernels.emplace_back(generic_matmul{work.source(0), as_batch_of_columns(work.source(1)),
                                      work.source(2), as_batch_of_columns(work.output),
                                      !wants_f32_input(work.parameters)});
  return nullptr;
}

// The matmul of the transposes, for which quantised weights must first be unpacked.
refusal select_outer_product(const node &work, std::vector<kernel> &kernels) {
  if (const refusal reason = check_factors(work))
    return reason;
  tensor_view left = work.source(0);
  if (!is_float(left.type) && left.elements() != 0) {
    left = floats_at(work.borrow(left.elements() * int64_t{sizeof(float)}), left.extent);
    kernels.emplace_back(gather_rows{work.source(0), {}, left});
  }
  constexpr std::array transposed{1, 0, 2, 3};
  kernels.emplace_back(generic_matmul{
      with_axes(left, transposed), with_axes(work.source(1), transposed), {}, work.output});
  return nullptr;
}

refusal select_triangular_solve(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  kernels.emplace_back(solve_triangle{work.source(0), work.source(1), work.output});
  return nullptr;
}

// Of DeepSeek's hyper-connections: the first eight scores, and two scales, serve other nodes.
refusal select_stream_mixture(const node &work, std::vector<kernel> &kernels) {
  constexpr int64_t side = balance_mixture::side;
  if (!has_only_floats(work))
    return needs_floats;
  if (work.output.extent[0] != side || work.source(0).extent[0] != (2 + side) * side)
    return "it does not mix four streams";
  const auto from = [&](int slot, int64_t first) {
    return advanced(work.source(slot), first * work.source(slot).stride[0]);
  };
  kernels.emplace_back(balance_mixture{from(0, 2 * side), from(1, 2), from(2, 2 * side),
                                       work.output, work.parameters.real(0),
                                       work.parameters.integer(1)});
  return nullptr;
}

// output[:, t] = scale * the sum over s of streams[:, s, t] * shares[s, t]. Gated shares are the
// sigmoids of one number for each element.
refusal select_stream_merge(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  const tensor_view &streams = work.source(0), &shares = work.source(1);
  const bool is_gated = work.parameters.integer(1) != 0;
  kernels.emplace_back(short_matmul{
      .left = with_axes(streams, {0, 2, new_axis, new_axis}),
      .right = with_axes(shares, {is_gated ? 0 : new_axis, is_gated ? 2 : 1, new_axis, new_axis}),
      .output = work.output,
      .terms = streams.extent[1],
      .left_step = streams.stride[1],
      .right_step = shares.stride[is_gated ? 1 : 0],
      .takes_sigmoids = is_gated,
      // Before ggml had this parameter it was zero.
      .scale = work.parameters.integer(0) == 0 && !is_gated ? 1 : work.parameters.real(0)});
  return nullptr;
}

// output[:, d, t] = x[:, t] * shares[d, t] + the sum over s of streams[:, s, t] * mixture[d, s, t].
refusal select_stream_update(const node &work, std::vector<kernel> &kernels) {
  if (!has_only_floats(work))
    return needs_floats;
  const tensor_view &streams = work.source(1), mixture = work.optional_source(3);
  kernels.emplace_back(short_matmul{with_axes(work.source(0), {0, new_axis, 1, new_axis}),
                                    with_axes(work.source(2), {new_axis, 0, 1, new_axis}),
                                    work.output});
  if (!work.sources[3]) {
    kernels.emplace_back(addition(work.output, streams, work.output));
    return nullptr;
  }
  kernels.emplace_back(short_matmul{with_axes(streams, {0, new_axis, 2, new_axis}),
                                    with_axes(mixture, {new_axis, 0, 2, new_axis}), work.output,
                                    streams.extent[1], streams.stride[1], mixture.stride[1], true});
  return nullptr;
}

refusal select_position_scores(const node &work, std::vector<kernel> &kernels) {
  if (!is_readable(work.source(1)) || !is_among(attended_formats{}, work.source(1).type))
    return needs_cache_format;
  for (const tensor_view *view : {work.sources[0], work.sources[2], work.sources[3], &work.output})
    if (!is_float(view->type))
      return needs_floats;
  kernels.emplace_back(
      score_positions{work.source(0), work.source(1), work.source(2), work.source(3), work.output});
  return nullptr;
}

refusal select_attention(const node &work, std::vector<kernel> &kernels) {
  const tensor_view &queries = work.source(0);
  const tensor_view &keys = work.source(1);
  const tensor_view &values = work.source(2);
  if (!is_readable(keys) || !has_packed_rows(values))
    return needs_format;
  if (!is_among(attended_formats{}, keys.type) || !is_among(attended_formats{}, values.type))
    return needs_cache_format;
  for (const tensor_view *view : {&queries, &work.output, work.sources[3], work.sources[4]})
    if (view && !is_float(view->type))
      return needs_floats;
  if (work.sources[5] && work.source(5).type != element_type::i32)
    return "its list of rows is not I32";
  static_assert(generic_attention::max_head_size == 2048);
  if (std::max(keys.extent[0], values.extent[0]) > generic_attention::max_head_size)
    return "its heads are larger than 2048";
  const generic_attention op{queries,
                             keys,
                             values,
                             work.optional_source(3),
                             work.optional_source(4),
                             work.output,
                             work.parameters.real(0),
                             work.parameters.real(2),
                             alibi{work.parameters.real(1), queries.extent[2]},
                             work.optional_source(5)};
  kernels.emplace_back(
      tiled_attention{op, reinterpret_cast<float *>(work.borrow(partial_bytes(op)))});
  return nullptr;
}

} // namespace tandem::ggml
