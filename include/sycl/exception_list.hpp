// Asynchronous errors, and how they reach a handler.
#pragma once

#include <sycl/exception.hpp>

#include <cstdio>
#include <functional>
#include <vector>

namespace sycl {

class exception_list {
public:
  using value_type = std::exception_ptr;
  using reference = value_type &;
  using const_reference = const value_type &;
  using size_type = std::size_t;
  using iterator = std::vector<std::exception_ptr>::const_iterator;
  using const_iterator = iterator;

  exception_list() = default;

  size_type size() const { return m_errors.size(); }
  iterator begin() const { return m_errors.begin(); }
  iterator end() const { return m_errors.end(); }

private:
  friend struct detail::internals;
  explicit exception_list(std::vector<std::exception_ptr> errors) : m_errors(std::move(errors)) {}

  std::vector<std::exception_ptr> m_errors;
};

using async_handler = std::function<void(exception_list)>;

namespace detail {

inline tandem_payload handler_payload(const async_handler &handler) {
  return handler ? as_payload(new async_handler(handler)) : tandem_payload{};
}

/// The specification's default handler: report every error, then terminate.
[[noreturn]] inline void report_unhandled(const exception_list &errors) {
  for (const std::exception_ptr &error : errors) {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception &thrown) {
      std::fprintf(stderr, "tandem: asynchronous error: %s\n", thrown.what());
    } catch (...) {
      std::fputs("tandem: asynchronous error: a host task threw\n", stderr);
    }
  }
  std::fputs("tandem: give the queue or its context an async_handler to handle this\n", stderr);
  std::terminate();
}

inline std::vector<std::exception_ptr> take_errors(tandem_queue *queue) {
  std::vector<std::exception_ptr> errors;
  tandem_async_error error{sizeof error, TANDEM_SUCCESS, {}};
  while (tandem_queue_take_error(queue, &error)) {
    if (error.thrown.data) {
      errors.push_back(*static_cast<std::exception_ptr *>(error.thrown.data));
      error.thrown.release(error.thrown.data);
    } else {
      errors.push_back(std::make_exception_ptr(
          exception(static_cast<errc>(error.status), tandem_error_message())));
    }
  }
  return errors;
}

/// Gives the queue's errors to its handler, else to its context's, else to the default one.
inline void deliver_errors(tandem_queue *queue) {
  auto errors = internals::make<exception_list>(take_errors(queue));
  if (errors.size() == 0)
    return;
  const tandem_queue_info *info = tandem_queue_describe(queue);
  void *handler = info->handler ? info->handler : tandem_context_handler(info->context);
  if (!handler)
    report_unhandled(errors);
  (*static_cast<async_handler *>(handler))(std::move(errors));
}

} // namespace detail
} // namespace sycl
