// Opens a vendor's library and finds its functions, with errors that say what to install.
#pragma once

#include "base/error.hpp"
#include "base/shared_library.hpp"

#include <tandem/abi/runtime.h>

namespace tandem::driver {

inline shared_library open_vendor_library(const char *file, const char *product,
                                          std::string_view remedy = "") {
  try {
    return shared_library(file);
  } catch (const std::runtime_error &problem) {
    throw error(TANDEM_ERROR_PLATFORM, product, " is not installed (", problem.what(), ")",
                remedy.empty() ? "" : "; ", remedy);
  }
}

struct function_source {
  const char *name;
  const char *newer; // what to install if a function is missing

  template <class Function>
  void resolve(Function *&function, void *address, const char *symbol) const {
    function = reinterpret_cast<Function *>(address);
    if (!function)
      throw error(TANDEM_ERROR_PLATFORM, name, " lacks ", symbol, "; install ", newer);
  }

  template <class Function>
  void resolve(Function *&function, const shared_library &library, const char *symbol) const {
    resolve(function, library.symbol(symbol), symbol);
  }
};

} // namespace tandem::driver
