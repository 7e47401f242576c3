// Copies from global to local memory that run beside the kernel's arithmetic.
// On a device that has none, they are ordinary copies and the waits cost little.
#pragma once

#include <sycl/ext/tandem/detail/ptx.hpp>

#include <cstdint>

namespace sycl::ext::tandem {

/// Starts to copy 16 aligned bytes.
inline void start_copy(void *local, const void *global) {
  if (TANDEM_PTX_FROM(80))
    TANDEM_PTX("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(detail::local_address(local)),
               "r"(global) : "memory");
  else
    __builtin_memcpy(__builtin_assume_aligned(local, 16), __builtin_assume_aligned(global, 16), 16);
}

/// Closes a batch: the copies that this work-item has started since the last one.
inline void commit_copies() {
  if (TANDEM_PTX_FROM(80))
    TANDEM_PTX("cp.async.commit_group;" :: : "memory");
}

/// Waits for all of this work-item's batches but the latest `Pending`. Other work-items see the
/// data after a barrier.
template <int Pending> void wait_for_copies() {
  if (TANDEM_PTX_FROM(80))
    TANDEM_PTX("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

/// Carries one large copy at a time. It lives in local memory, and all work-items of a
/// one-dimensional group call each member together, with the same arguments.
class bulk_copy {
public:
  /// A group barrier must lie between this and the first `start`.
  void initialize() {
    if (TANDEM_PTX_FROM(90) && __tandem_local_id(0) == 0)
      TANDEM_PTX("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async.shared::cta;" ::"r"(
          address()) : "memory");
  }

  /// Both addresses and `bytes` are multiples of 16, and `bytes` is below 2^20. A group barrier
  /// must lie between this and the last use of the destination.
  void start(void *local, const void *global, std::uint32_t bytes) {
    if (TANDEM_PTX_FROM(90)) {
      if (__tandem_local_id(0) == 0)
        TANDEM_PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;"
                   "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], "
                   "%2, [%3];" ::"r"(detail::local_address(local)),
                   "r"(global), "r"(bytes), "r"(address()) : "memory");
      return;
    }
    for (std::uint32_t at = 16 * __tandem_local_id(0); at < bytes;
         at += 16 * __tandem_local_size(0))
      start_copy(static_cast<char *>(local) + at, static_cast<const char *>(global) + at);
    commit_copies();
  }

  /// Returns when the data of the copy that had `earlier_copies` before it is visible.
  void wait(std::uint32_t earlier_copies) {
    if (TANDEM_PTX_FROM(90)) {
      TANDEM_PTX(
          "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
          "@!done bra again; }" ::"r"(address()),
          "r"(earlier_copies & 1) : "memory");
      return;
    }
    wait_for_copies<0>();
    __tandem_group_barrier();
  }

private:
  [[nodiscard]] std::uint32_t address() const { return detail::local_address(&m_state); }

  std::uint64_t m_state;
};

} // namespace sycl::ext::tandem
