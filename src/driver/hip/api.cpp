#include "driver/hip/api.hpp"

#include "base/system.hpp"
#include "driver/vendor_library.hpp"

#include <cstring>

namespace tandem::driver::hip {
namespace {

// AMD's own packages do not always put their folder on the search path.
shared_library open_runtime() {
  std::string first_problem;
  for (const std::string &folder :
       {std::string(), environment_variable("ROCM_PATH").value_or("/opt/rocm") + "/lib/"}) {
    for (const char *version : {"7", "6", "5"}) {
      const std::string name = text(folder, "libamdhip64.so.", version);
      try {
        return shared_library(name.c_str());
      } catch (const std::runtime_error &problem) {
        // One that is there but does not load says more than one that is missing.
        if (first_problem.empty() ||
            !std::string_view(problem.what()).starts_with(name + ": cannot open"))
          first_problem = problem.what();
      }
    }
  }
  throw error(TANDEM_ERROR_PLATFORM, "HIP is not installed (", first_problem,
              "); for an AMD GPU, install ROCm's package hip-runtime-amd, or set ROCM_PATH");
}

} // namespace

api api::load() {
  const shared_library library = open_runtime();
  constexpr function_source source{"libamdhip64.so", "a newer ROCm"};
  api calls{};
#define TANDEM_RESOLVE(member, symbol, ...) source.resolve(calls.member, library, #symbol);
  TANDEM_HIP_FUNCTIONS(TANDEM_RESOLVE)
#undef TANDEM_RESOLVE
  source.resolve(calls.error_name, library, "hipGetErrorName");
  calls.properties =
      library.symbol(properties_of_rocm_6.symbol) ? properties_of_rocm_6 : properties_of_rocm_5;
  source.resolve(calls.device_properties, library, calls.properties.symbol);
  return calls;
}

std::string api::processor_of(int card) const {
  alignas(std::max_align_t) char described[properties_of_rocm_6.bytes + 1] = {};
  check(device_properties(described, card), "querying a device");
  // Features follow, as in gfx90a:sramecc+:xnack-. Tandem's code runs with and without them.
  const char *name = described + properties.processor_offset;
  return {name, std::strcspn(name, ":")};
}

void api::fail(result outcome, const std::string &doing) const {
  throw error(outcome == out_of_memory ? TANDEM_ERROR_MEMORY_ALLOCATION : TANDEM_ERROR_RUNTIME,
              "HIP failed while ", doing, ": ", error_name(outcome));
}

} // namespace tandem::driver::hip
