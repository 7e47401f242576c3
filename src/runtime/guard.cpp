#include "runtime/guard.hpp"

#include "base/error.hpp"

#include <array>
#include <cstdio>
#include <system_error>

namespace tandem {
namespace {

// It has no destructor, because those of a program's statics run after the main thread's own.
thread_local std::array<char, 4096> latest_message;

tandem_status publish(int status, const char *message) {
  std::snprintf(latest_message.data(), latest_message.size(), "%s", message);
  return static_cast<tandem_status>(status);
}

struct sycl_category final : std::error_category {
  const char *name() const noexcept override { return "sycl"; }
  std::string message(int code) const override { return text("SYCL error ", code); }
};

} // namespace

tandem_status publish_failure(const std::exception_ptr &failure) noexcept {
  try {
    std::rethrow_exception(failure);
  } catch (const error &problem) {
    return publish(problem.status(), problem.what());
  } catch (const std::bad_alloc &) {
    return publish(TANDEM_ERROR_MEMORY_ALLOCATION, "the host is out of memory");
  } catch (const std::exception &problem) {
    return publish(TANDEM_ERROR_RUNTIME, problem.what());
  } catch (...) {
    return publish(TANDEM_ERROR_RUNTIME, "an unknown exception was thrown");
  }
}

} // namespace tandem

const char *tandem_error_message() { return tandem::latest_message.data(); }

const void *tandem_error_category() {
  [[clang::no_destroy]] static const tandem::sycl_category instance;
  return static_cast<const std::error_category *>(&instance);
}
