// The ggml that has loaded us. We link none, since a second copy could number things differently.
#pragma once

#include "host/abi.hpp"

#include <string>

namespace tandem::ggml {

struct host_library {
  /// For UNARY and GLU, the name of the function. The text lives as long as the host.
  const char *(*op_name)(const abi::tensor *) = nullptr;
  size_t (*tensor_bytes)(const abi::tensor *) = nullptr;
  void (*log)(abi::log_level, const char *format, ...) = nullptr;
  abi::buffer_type *(*ordinary_buffers)() = nullptr;
  const abi::type_traits *(*type_traits)(int type) = nullptr; ///< Only for a type that it has.
  void *make_buffer = nullptr; ///< Takes a table by value, so its type depends on the version.
  bool has_2d_slots = false;
  bool has_graph_uid = false;
  bool has_compute_flag = false;
};

/// Finds the ggml that the code at `caller` uses, and learns its codebooks. Call it once, first.
/// Throws std::runtime_error if there is none, or none that we can serve.
void connect_to_host(const void *caller, bool serves_any_version);

const host_library &host();

/// Writes one line to the host's log, or to standard error if there is no host.
void log(abi::log_level level, const char *message) noexcept;

/// Calls `function(slots)` with a value of the type that fills in this host's tables.
template <class Function> decltype(auto) with_host_slots(Function function) {
  return host().has_2d_slots ? function(abi::with_2d_slots{}) : function(abi::without_2d_slots{});
}

abi::buffer_state &state_of(abi::buffer *buffer);

/// The host frees the result, after calling `access.free`.
abi::buffer *make_buffer(abi::buffer_type *type, const abi::buffer_access &access,
                         const abi::buffer_bulk &bulk, void *context, size_t bytes);

} // namespace tandem::ggml
