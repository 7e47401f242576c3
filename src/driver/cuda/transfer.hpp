// Copies, fills and prefetches in a CUDA stream. The context is current.
//
// With pinned, device and managed memory they return at once. With pageable memory they keep their
// place in the stream, but the caller may have to wait for it.
#pragma once

#include "driver/cuda/context.hpp"

namespace tandem::driver::cuda {

void enqueue_copy(const context &card, stream_handle stream, const tandem_copy &copy);
void enqueue_fill(const context &card, stream_handle stream, const tandem_fill &fill);
void enqueue_prefetch(const context &card, stream_handle stream, const tandem_prefetch &prefetch);

/// Whether the operation runs with no help from the host, so that a graph can hold it.
bool can_capture(const context &card, const operation &work);

} // namespace tandem::driver::cuda
