// The border between exceptions and the C interface.
#pragma once

#include <tandem/abi/runtime.h>

#include <exception>

namespace tandem {

/// Makes the failure this thread's latest, and returns its status.
tandem_status publish_failure(const std::exception_ptr &failure) noexcept;

template <class Body> tandem_status guarded(const Body &body) noexcept {
  try {
    body();
    return TANDEM_SUCCESS;
  } catch (...) {
    return publish_failure(std::current_exception());
  }
}

} // namespace tandem
