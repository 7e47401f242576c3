// The environment variables that the backend reads.
#pragma once

#include "plan/kernel_set.hpp"

#include <cstdint>
#include <optional>

namespace tandem::ggml {

enum class plan_report : uint8_t { none, steps, times };

struct settings {
  std::optional<kernel_set> kernels;      ///< TANDEM_GGML_KERNELS
  std::optional<bool> uses_matrix_units;  ///< TANDEM_GGML_MATRIX_UNITS
  std::optional<bool> uses_int8;          ///< TANDEM_GGML_INT8
  plan_report report = plan_report::none; ///< TANDEM_GGML_PLAN
  std::optional<bool> offloads;           ///< TANDEM_GGML_OFFLOAD
  bool serves_any_version = false;        ///< TANDEM_GGML_ANY_VERSION
  bool names_devices = false;             ///< TANDEM_DEVICES is not blank.
};

/// Ignores case and surrounding spaces. Throws std::invalid_argument for a value without meaning.
settings read_settings();

} // namespace tandem::ggml
