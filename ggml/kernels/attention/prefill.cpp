#include "kernels/attention/halved_prefill_kernel.hpp"
#include "kernels/attention/launch_choice.hpp"
#include "kernels/attention/prefill_kernel.hpp"
#include "kernels/attention/wide_prefill_kernel.hpp"

namespace tandem::ggml::tuned {

void launch_prefill(stream &stream, const attention_operands &work,
                    const head_rows<const key_range> &visible, const attention_launch &shape,
                    float *scratch) {
  const auto run = [&]<class Kernel>(auto... more) {
    launch(stream.queue(), shape.groups(), shape.local_bytes,
           Kernel{work,
                  {shape.row_blocks, shape.heads, shape.slices, shape.splits, visible,
                   reinterpret_cast<float4 *>(scratch), stream.counters()},
                  more...});
  };
  auto *const fragments = reinterpret_cast<a_fragment::stored *>(
      reinterpret_cast<std::uint8_t *>(scratch) + shape.queries_at);
  if (!shape.holds_queries)
    launch(
        stream.queue(), std::size_t{shape.row_blocks} * shape.heads, 0,
        query_fragments_kernel{work, {shape.row_blocks, shape.heads, 1, 1, {}, {}, {}}, fragments});
  const auto run_wide = [&]<bool HoldsQueries> {
    if (shape.slice == wide_prefill_kernel<2, HoldsQueries>::slice)
      run.operator()<wide_prefill_kernel<2, HoldsQueries>>(fragments);
    else
      run.operator()<wide_prefill_kernel<4, HoldsQueries>>(fragments);
  };
  if (shape.is_halved)
    run.operator()<halved_prefill_kernel>(shape.is_latent);
  else if (shape.is_wide && shape.holds_queries)
    run_wide.operator()<true>();
  else if (shape.is_wide)
    run_wide.operator()<false>();
  else if (shape.stretch == 256)
    run.operator()<prefill_kernel<256, false>>();
  else if (!shape.is_quantised && shape.stretch == 64)
    run.operator()<prefill_kernel<64, false>>();
  else if (!shape.is_quantised)
    run.operator()<prefill_kernel<128, false>>();
  else if (shape.stretch == 64)
    run.operator()<prefill_kernel<64, true>>();
  else
    run.operator()<prefill_kernel<128, true>>();
}

} // namespace tandem::ggml::tuned
