// Scans of many tokens on the tensor cores, a chunk at a time.
//
// With S the state before a chunk, and d(t, s) the product of the decays after token s up to t:
//   U = V                               in a state space
//   U = (V - S K' lead) solution'       by the delta rule
//   output = S Q' lead + U mix'
//   S = S lead(last) + U tail K
// `lead` is d(t, -1) and `tail` d(last, s), as diagonals. `mix` is d(t, s) q(t).k(s) for s <= t.
// `solution` is the inverse of 1 + rate(t) d(t, s) k(t).k(s) for s < t, times rate(s). In a state
// space, `mix` and `tail` have that last factor. None of these depends on S, so a first kernel
// works them out for all chunks at once.
#pragma once

#include "kernels/scan/scan.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

/// `register_scan` has further conditions.
bool suits_chunks(const scan &work, const device_facts &device);
std::int64_t chunk_scratch_bytes(const scan &work);
void enqueue_chunked(stream &stream, const scan &work, void *scratch);

} // namespace tandem::ggml::tuned
