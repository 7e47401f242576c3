#include "plan/step_length.hpp"

#include <algorithm>
#include <cmath>

namespace tandem::ggml {

double multiply_adds_of(const node &work) {
  const std::string_view name = work.op->name;
  const auto count = [](const tensor_view &view) { return static_cast<double>(view.elements()); };
  const auto side = [&](int slot, int axis) {
    return static_cast<double>(work.source(slot).extent[axis]);
  };
  const auto convolution_into = [&](int64_t channels) {
    return count(work.output) * count(work.source(0)) / static_cast<double>(channels);
  };
  if (count(work.output) == 0)
    return 0;
  if (name == "MUL_MAT" || name == "MUL_MAT_ID" || name == "SOLVE_TRI")
    return count(work.output) * side(0, 0);
  if (name == "OUT_PROD")
    return count(work.output) * side(0, 1);
  if (name == "FLASH_ATTN_EXT")
    return (count(work.source(0)) + count(work.output)) *
           (work.sources[5] ? side(5, 0) : side(1, 1));
  if (name == "LIGHTNING_INDEXER")
    return count(work.output) * side(0, 0) * side(0, 1);
  if (name == "CONV_2D" || name == "CONV_TRANSPOSE_2D")
    return convolution_into(work.output.extent[2]);
  if (name == "CONV_TRANSPOSE_1D")
    return convolution_into(work.output.extent[1]);
  return name == "CONV_3D" ? convolution_into(work.parameters.integer(11)) : 0;
}

uint32_t launch_parts_for(double multiply_adds, uint32_t compute_units, bool has_tensor_cores) {
  // For one unit. Even a generic kernel does either in about a second, the second on the small
  // units of an integrated GPU.
  const double most = has_tensor_cores ? 0x1p35 : 0x1p31;
  return static_cast<uint32_t>(
      std::clamp<double>(std::ceil(multiply_adds / (most * compute_units)), 1, UINT32_MAX));
}

} // namespace tandem::ggml
