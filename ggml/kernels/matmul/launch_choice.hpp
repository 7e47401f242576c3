// Chooses a matmul's kernel and launch shape from its sizes and the device's.
#pragma once

#include "kernels/matmul/launches.hpp"
#include "kernels/matmul/matmul.hpp"

#include <optional>

namespace tandem::ggml::tuned {

/// With more, converting the input in every group costs more than a kernel that does it once.
inline constexpr std::uint32_t most_matvec_tokens = 4;

/// The bytes of a block pair's tile in a kernel's own format and in its companion.
struct slot_sizes {
  std::uint32_t main;
  std::uint32_t companion;
};

/// Packed weights are light or heavy, as `is_light` says.
enum class weight_kind : std::uint8_t { plain, light, heavy };

/// Nothing if the tokens are too many, or their input does not fit local memory.
std::optional<matvec_shape> choose_matvec(const matmul_set &set, const matvec_prologue &prologue,
                                          slot_sizes sizes, bool is_alternate,
                                          const device_facts &device);

matvec_form choose_form(const matmul &work, const matmul_set &set, const device_facts &device);

/// For the launch that ends the work.
head_start choose_head_start(const matmul &work, const matvec_shape &shape,
                             const device_facts &device);

/// The device has at least the local memory of the narrowest shape. Sets with the same input,
/// `allows_bytes` and `grid_room`, which is at least their own grids', get the same columns.
matmul_shape choose_matmul(const matmul_set &set, weight_kind weights, std::uint32_t grid_room,
                           bool allows_bytes, const device_facts &device);

} // namespace tandem::ggml::tuned
