// The kernels that run row programs.
#pragma once

#include "program/assemble.hpp"
#include "tile/stream.hpp"

#include <memory>

namespace tandem::ggml::tuned {

/// A program's stores overlap nothing that is read, except the very elements that it has loaded.
struct row_launch {
  std::shared_ptr<const row_programs> programs;
  bool starts_long_before = false; ///< the previous kernel ends, on a device where that can be
};

/// Whether this build has their code for the device, and it takes their groups and sub-groups.
bool runs_row_kernels(const sycl::device &device);

void enqueue(stream &stream, const pipeline_bundle &work, bool starts_long_before);
void enqueue_heads(stream &stream, const pipeline_bundle &work, bool rehearses);
void enqueue(stream &stream, const top_k &work);
void enqueue(stream &stream, const row_bundle &work);
inline void enqueue(stream & /*stream*/, std::monostate /*work*/) {}

inline void enqueue(stream &stream, const row_launch &work, void * /*scratch*/) {
  std::visit(
      [&]<class Programs>(const Programs &each) {
        if constexpr (std::is_same_v<Programs, pipeline_bundle>)
          enqueue(stream, each, work.starts_long_before);
        else
          enqueue(stream, each);
      },
      *work.programs);
}

} // namespace tandem::ggml::tuned
