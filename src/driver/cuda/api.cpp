#include "driver/cuda/api.hpp"

#include "driver/vendor_library.hpp"

namespace tandem::driver::cuda {

api api::load() {
  const shared_library library = open_vendor_library("libcuda.so.1", "NVIDIA's driver");
  constexpr function_source source{"libcuda.so.1", "an NVIDIA driver for CUDA 12 or later"};
  api calls{};
#define TANDEM_RESOLVE(member, symbol, ...) source.resolve(calls.member, library, #symbol);
  TANDEM_CUDA_FUNCTIONS(TANDEM_RESOLVE)
#undef TANDEM_RESOLVE
  return calls;
}

std::string api::explain(result outcome) const {
  const char *name = nullptr, *meaning = nullptr;
  if (error_name(outcome, &name) != success || error_string(outcome, &meaning) != success)
    return text("CUDA error ", outcome);
  return text(meaning, " (", name, ")");
}

void api::fail(result outcome, const std::string &doing) const {
  throw error(outcome == out_of_memory ? TANDEM_ERROR_MEMORY_ALLOCATION : TANDEM_ERROR_RUNTIME,
              "CUDA failed while ", doing, ": ", explain(outcome));
}

} // namespace tandem::driver::cuda
