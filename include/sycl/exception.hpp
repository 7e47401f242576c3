#pragma once

#include <sycl/detail/shared_handle.hpp>

#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>

namespace sycl {

class context;

enum class errc {
  success = TANDEM_SUCCESS,
  runtime = TANDEM_ERROR_RUNTIME,
  kernel = TANDEM_ERROR_KERNEL,
  accessor = TANDEM_ERROR_ACCESSOR,
  nd_range = TANDEM_ERROR_ND_RANGE,
  event = TANDEM_ERROR_EVENT,
  kernel_argument = TANDEM_ERROR_KERNEL_ARGUMENT,
  build = TANDEM_ERROR_BUILD,
  invalid = TANDEM_ERROR_INVALID,
  memory_allocation = TANDEM_ERROR_MEMORY_ALLOCATION,
  platform = TANDEM_ERROR_PLATFORM,
  profiling = TANDEM_ERROR_PROFILING,
  feature_not_supported = TANDEM_ERROR_FEATURE_NOT_SUPPORTED,
  kernel_not_supported = TANDEM_ERROR_KERNEL_NOT_SUPPORTED,
  backend_mismatch = TANDEM_ERROR_BACKEND_MISMATCH,
};

} // namespace sycl

template <> struct std::is_error_code_enum<sycl::errc> : std::true_type {};

namespace sycl {

__attribute__((visibility("default"))) inline const std::error_category &sycl_category() noexcept {
#ifdef __GLIBCXX__
  return *static_cast<const std::error_category *>(tandem_error_category());
#else
  struct category : std::error_category {
    const char *name() const noexcept override { return "sycl"; }
    std::string message(int code) const override { return "SYCL error " + std::to_string(code); }
  };
  [[clang::no_destroy]] static const category instance;
  return instance;
#endif
}

inline std::error_code make_error_code(errc code) noexcept {
  return {static_cast<int>(code), sycl_category()};
}

class __attribute__((visibility("default"))) exception : public virtual std::exception {
public:
  exception(std::error_code code, const std::string &what) : m_code(code), m_text(what) {}
  exception(std::error_code code, const char *what) : m_code(code), m_text(what) {}
  exception(std::error_code code) : exception(code, code.message()) {}
  exception(int value, const std::error_category &category, const std::string &what)
      : exception(std::error_code(value, category), what) {}
  exception(int value, const std::error_category &category, const char *what)
      : exception(std::error_code(value, category), what) {}
  exception(int value, const std::error_category &category)
      : exception(std::error_code(value, category)) {}

  // These and get_context are defined in context.hpp.
  exception(const context &owner, std::error_code code, const std::string &what);
  exception(const context &owner, std::error_code code, const char *what)
      : exception(owner, code, std::string(what)) {}
  exception(const context &owner, std::error_code code) : exception(owner, code, code.message()) {}
  exception(const context &owner, int value, const std::error_category &category,
            const std::string &what)
      : exception(owner, std::error_code(value, category), what) {}
  exception(const context &owner, int value, const std::error_category &category, const char *what)
      : exception(owner, std::error_code(value, category), what) {}
  exception(const context &owner, int value, const std::error_category &category)
      : exception(owner, std::error_code(value, category)) {}

  const std::error_code &code() const noexcept { return m_code; }
  const std::error_category &category() const noexcept { return m_code.category(); }
  const char *what() const noexcept override { return m_text.what(); }
  bool has_context() const noexcept { return m_context.get() != nullptr; }
  context get_context() const;

private:
  std::error_code m_code;
  std::runtime_error m_text; // a string whose copies cannot throw
  detail::context_handle m_context;
};

namespace detail {

[[noreturn, gnu::cold]] inline void fail(errc code, const char *what) {
  throw exception(code, what);
}
[[noreturn, gnu::cold]] inline void fail(errc code, const std::string &what) {
  throw exception(code, what);
}

/// Uses no std::string, which is slow to compile. A very long name is cut short.
[[noreturn, gnu::cold]] inline void fail(errc code, const char *before, const char *name,
                                         const char *after) {
  char what[4096];
  std::snprintf(what, sizeof what, "%s%.3800s%s", before, name, after);
  fail(code, what);
}

inline void check(tandem_status status) {
  if (status != TANDEM_SUCCESS)
    fail(static_cast<errc>(status), tandem_error_message());
}

} // namespace detail
} // namespace sycl
