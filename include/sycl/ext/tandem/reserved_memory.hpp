// Device addresses that take memory only where they are committed.
#pragma once

#include <sycl/queue.hpp>

namespace sycl::ext::tandem {

/// Like `malloc_device`, and for `sycl::free` too, but only what has been committed may be used. A
/// driver that cannot reserve addresses allocates all of the memory at once.
inline void *reserve_device(std::size_t bytes, const queue &owner) {
  const tandem_queue_info &place = *tandem_queue_describe(sycl::detail::internals::handle(owner));
  return tandem_reserve(place.context, place.device, bytes);
}

/// Puts memory behind a part of a reservation, and keeps what it already holds. Throws
/// `errc::memory_allocation` if there is no room.
inline void commit(void *address, std::size_t bytes) {
  sycl::detail::check(tandem_commit(address, bytes));
}

} // namespace sycl::ext::tandem
