#include "plan/layout.hpp"
#include "plan/selectors.hpp"

namespace tandem::ggml {
namespace {

refusal check_factors(const node &work) {
  if (!is_readable(work.source(0)))
    return needs_format;
  if (!is_float(work.source(1).type) || work.output.type != element_type::f32)
    return needs_floats;
  return nullptr;
}

// Makes each column a matrix of its own.
tensor_view as_batch_of_columns(tensor_view view) {
  view.extent = {view.extent[0], 1, view.extent[1], view.extent[2]};
  view.stride = {view.stride[0], 0, view.stride[1], view.stride[2]};
  return view;
}

} // namespace

// The parameters ask for f32 sums, which these kernels always use, and give a hint.
refusal select_product(const node &work, std::vector<kernel> &kernels) {
  if (const refusal reason = check_factors(work))
    return reason;
  kernels.emplace_back(product{work.source(0), work.source(1), {}, work.output});
  return nullptr;
}

refusal select_routed_product(const node &work, std::vector<kernel> &kernels) {
  if (const refusal reason = check_factors(work))
    return reason;
  kernels.emplace_back(product{work.source(0), as_batch_of_columns(work.source(1)), work.source(2),
                               as_batch_of_columns(work.output)});
  return nullptr;
}

refusal select_attention(const node &work, std::vector<kernel> &kernels) {
  const tensor_view &queries = work.source(0);
  const tensor_view &keys = work.source(1);
  const tensor_view &values = work.source(2);
  if (!is_readable(keys) || !is_format(values.type) || !has_packed_rows(values))
    return needs_format;
  for (const tensor_view *view : {&queries, &work.output, work.sources[3], work.sources[4]})
    if (view && !is_float(view->type))
      return needs_floats;
  static_assert(streaming_attention::max_head_size == 2048);
  if (std::max(keys.extent[0], values.extent[0]) > streaming_attention::max_head_size)
    return "its heads are larger than 2048";
  kernels.emplace_back(streaming_attention{queries, keys, values, work.optional_source(3),
                                           work.optional_source(4), work.output,
                                           work.parameters.real(0), work.parameters.real(2),
                                           alibi{work.parameters.real(1), queries.extent[2]}});
  return nullptr;
}

} // namespace tandem::ggml
