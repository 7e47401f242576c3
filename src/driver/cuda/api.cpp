#include "driver/cuda/api.hpp"

#include "base/error.hpp"
#include "base/system.hpp"

namespace tandem::driver::cuda {
namespace {

shared_library open_driver() {
  try {
    return shared_library("libcuda.so.1");
  } catch (const std::runtime_error &problem) {
    throw error(TANDEM_ERROR_PLATFORM, "NVIDIA's driver is not installed (", problem.what(), ")");
  }
}

template <class Function>
void resolve(const shared_library &library, const char *symbol, Function *&function) {
  function = reinterpret_cast<Function *>(library.symbol(symbol));
  if (!function)
    throw error(TANDEM_ERROR_PLATFORM, "libcuda.so.1 lacks ", symbol,
                "; install an NVIDIA driver for CUDA 12 or later");
}

} // namespace

api api::load() {
  const shared_library library = open_driver();
  api calls{};
#define TANDEM_RESOLVE(member, symbol, ...) resolve(library, #symbol, calls.member);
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
