// What the parts of the stand-in share. One lock guards it all.
#pragma once

#include "control.hpp"
#include "driver/cuda/api.hpp"
#include "pretend_card.hpp"

#include <functional>
#include <mutex>

namespace tandem::stand_in {

using namespace driver::cuda;

// The compiler checks each definition against these.
#define TANDEM_DECLARE(member, symbol, ...) extern "C" result symbol(__VA_ARGS__);
TANDEM_CUDA_FUNCTIONS(TANDEM_DECLARE)
#undef TANDEM_DECLARE

inline constexpr result invalid_value = 1;
inline constexpr result no_device = 100;
inline constexpr result invalid_context = 201;
inline constexpr result invalid_ptx = 218;
inline constexpr result illegal_address = 700;
inline constexpr result capture_unsupported = 900;

inline thread_local context_handle current_context = nullptr;
[[clang::no_destroy]] inline std::mutex the_mutex;
[[clang::no_destroy]] inline activity the_activity;

/// Runs a call that needs a context.
template <class Body> result in_context(const Body &body) {
  const std::lock_guard lock(the_mutex);
  return current_context ? body() : invalid_context;
}

/// Fails unless the stream's context is current.
result enqueue(stream_handle stream, std::function<void()> step);
result finish(stream_handle stream);
bool is_capturing(stream_handle stream);

} // namespace tandem::stand_in
