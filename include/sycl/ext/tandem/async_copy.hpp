// Copies from global to local memory that run beside the kernel's arithmetic.
// On a device that has none, they are ordinary copies and the waits cost little.
#pragma once

#include <sycl/ext/tandem/detail/ptx.hpp>

#include <cstddef>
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

/// The same for 4 aligned bytes.
inline void start_word_copy(void *local, const void *global) {
  if (TANDEM_PTX_FROM(80))
    TANDEM_PTX("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(detail::local_address(local)),
               "r"(global) : "memory");
  else
    __builtin_memcpy(__builtin_assume_aligned(local, 4), __builtin_assume_aligned(global, 4), 4);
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

namespace detail {

// One lane of the sub-group acts. A branch instead would hide from the assembler that lanes agree.
#define TANDEM_ELECTED(text) "{ .reg .pred one; elect.sync _|one, 0xffffffff; @one " text " }"

/// `barrier` is the local address of an mbarrier.
inline void start_bulk_copy(void *local, const void *global, std::uint32_t bytes,
                            std::uint32_t barrier) {
  TANDEM_PTX(TANDEM_ELECTED("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                            "[%0], [%1], %2, [%3];")::"r"(local_address(local)),
             "r"(global), "r"(bytes), "r"(barrier) : "memory");
}

inline std::uint64_t streaming_policy() {
  std::uint64_t policy = 0;
  TANDEM_PURE_PTX("createpolicy.fractional.L2::evict_first.b64 %0;" : "=r"(policy));
  return policy;
}

/// As `start_copy`, of what caches should drop first. Lanes copy side by side.
inline void start_streaming_copy(void *local, const void *global) {
  // NVIDIA's assembler makes an invalid instruction of this if it finds a uniform term in the local
  // address. The maximum changes nothing, but hides the terms.
  if (TANDEM_PTX_FROM(80))
    TANDEM_PTX("{ .reg .u32 to; mov.u32 to, %%laneid; max.u32 to, to, %0; "
               "cp.async.cg.shared.global.L2::cache_hint [to], [%1], 16, %2; }" ::"r"(
                   local_address(local)),
               "r"(global), "r"(streaming_policy()) : "memory");
  else
    start_copy(local, global);
}

inline void start_streaming_copy(void *local, const void *global, std::uint32_t bytes,
                                 std::uint32_t barrier) {
  TANDEM_PTX(TANDEM_ELECTED("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                            ".L2::cache_hint [%0], [%1], %2, [%3], %4;")::"r"(local_address(local)),
             "r"(global), "r"(bytes), "r"(barrier), "r"(streaming_policy()) : "memory");
}

inline void expect_one_arrival(std::uint32_t barrier) {
  TANDEM_PTX(
      TANDEM_ELECTED("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async.shared::cta;")::"r"(
          barrier) : "memory");
}

inline void arrive_and_expect(std::uint32_t barrier, std::uint32_t bytes) {
  TANDEM_PTX(TANDEM_ELECTED("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;")::"r"(barrier),
             "r"(bytes) : "memory");
}

#undef TANDEM_ELECTED

inline bool is_in_first_sub_group() { return __tandem_shuffle(__tandem_sub_group_id(), 0) == 0; }

inline void wait_for_phase(std::uint32_t barrier, std::uint32_t phase) {
  // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read PTX
  if (TANDEM_PTX_FROM(90))
    TANDEM_PTX("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
               "@!done bra again; }" ::"r"(barrier),
               "r"(phase & 1) : "memory");
  else
    TANDEM_PTX("{ .reg .pred done; again: mbarrier.test_wait.parity.shared.b64 done, [%0], %1;"
               "@!done bra again; }" ::"r"(barrier),
               "r"(phase & 1) : "memory");
}

} // namespace detail

/// Carries one large copy at a time. It lives in local memory, and all work-items of a
/// one-dimensional group of 32 or more call each member together, with the same arguments.
class bulk_copy {
public:
  /// A group barrier must lie between this and the first `start`.
  void initialize() {
    if (TANDEM_PTX_FROM(90) && detail::is_in_first_sub_group())
      detail::expect_one_arrival(address());
  }

  /// Both addresses and `bytes` are multiples of 16, and `bytes` is below 2^20. A group barrier
  /// must lie between this and the last use of the destination.
  void start(void *local, const void *global, std::uint32_t bytes) {
    start_strided<1>(local, global, bytes, 0);
  }

  /// The same for `Count` pieces of `bytes`, which start `stride` bytes apart on both sides.
  template <std::uint32_t Count>
  void start_strided(void *local, const void *global, std::uint32_t bytes, std::uint32_t stride) {
    auto *const to = static_cast<char *>(local);
    const auto *const from = static_cast<const char *>(global);
    if (TANDEM_PTX_FROM(90)) {
      if (detail::is_in_first_sub_group()) {
        detail::arrive_and_expect(address(), Count * bytes);
#pragma unroll
        for (std::size_t i = 0; i < Count; ++i)
          detail::start_bulk_copy(to + i * stride, from + i * stride, bytes, address());
      }
      return;
    }
    const std::uint32_t own = 16 * __tandem_local_id(0), step = 16 * __tandem_local_size(0);
    const auto copy_from = [&](std::uint32_t first) {
#pragma unroll
      for (std::size_t i = 0; i < Count; ++i)
        start_copy(to + i * stride + first + own, from + i * stride + first + own);
    };
    // Counted so, the rounds of a constant size unroll.
    for (std::uint32_t round = 0; round < bytes / step; ++round)
      copy_from(round * step);
    if (own < bytes % step)
      copy_from(bytes - bytes % step);
    commit_copies();
  }

  /// Returns when the data of the copy that had `earlier_copies` before it is visible.
  void wait(std::uint32_t earlier_copies) {
    if (TANDEM_PTX_FROM(90)) {
      detail::wait_for_phase(address(), earlier_copies);
      return;
    }
    wait_for_copies<0>();
    __tandem_group_barrier();
  }

private:
  [[nodiscard]] std::uint32_t address() const { return detail::local_address(&m_state); }

  std::uint64_t m_state;
};

/// As `bulk_copy`, for one sub-group of 32. It needs no barriers around it, and a copy may have
/// several pieces. It is for data that is read once: caches drop that first.
class sub_group_copy {
public:
  struct piece {
    void *local;
    const void *global;
    std::uint32_t bytes;
  };

  void initialize() { initialize(this, 1); }

  /// Up to 32 at once.
  static void initialize(sub_group_copy *first, std::uint32_t count) {
    if (!TANDEM_PTX_FROM(80) || __tandem_lane() >= count)
      return;
    TANDEM_PTX("mbarrier.init.shared.b64 [%0], %1;" ::"r"(first[__tandem_lane()].address()),
               "r"(TANDEM_PTX_FROM(90) ? 1 : 32) : "memory");
    if (TANDEM_PTX_FROM(90))
      TANDEM_PTX("fence.proxy.async.shared::cta;" :: : "memory");
  }

  template <int Count> void start(const piece (&pieces)[Count]) {
    __tandem_sub_group_barrier();
    if (TANDEM_PTX_FROM(90)) {
      std::uint32_t bytes = 0;
      for (const piece &each : pieces)
        bytes += each.bytes;
      detail::arrive_and_expect(address(), bytes);
#pragma unroll
      for (const piece &each : pieces)
        detail::start_streaming_copy(each.local, each.global, each.bytes, address());
      return;
    }
    if (TANDEM_PTX_FROM(20) && !TANDEM_PTX_FROM(80)) {
      copy_through_registers(pieces);
      return;
    }
#pragma unroll
    for (const piece &each : pieces)
      for (std::uint32_t at = 16 * __tandem_lane(); at < each.bytes; at += round_bytes)
        detail::start_streaming_copy(static_cast<char *>(each.local) + at,
                                     static_cast<const char *>(each.global) + at);
    if (TANDEM_PTX_FROM(80))
      TANDEM_PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(address()) : "memory");
  }

  void wait(std::uint32_t earlier_copies) {
    if (TANDEM_PTX_FROM(80))
      detail::wait_for_phase(address(), earlier_copies);
    else
      __tandem_sub_group_barrier();
  }

private:
  static constexpr std::uint32_t round_bytes = 16 * 32;

  // Each store waits for its load, so as many loads as registers allow go first.
  template <int Count> static void copy_through_registers(const piece (&pieces)[Count]) {
    using sixteen_bytes [[gnu::vector_size(16), gnu::may_alias]] = std::uint32_t;
    constexpr int rounds = Count <= 4 ? 8 / Count : 1;
    std::uint32_t longest = 0;
    for (const piece &each : pieces)
      longest = each.bytes > longest ? each.bytes : longest;
#pragma nounroll
    for (std::uint32_t done = 0; done < longest; done += rounds * round_bytes) {
      const std::uint32_t first = done + 16 * __tandem_lane();
      sixteen_bytes held[Count * rounds];
#pragma unroll
      for (int i = 0; i < Count * rounds; ++i)
        if (const std::uint32_t at = first + i / Count * round_bytes; at < pieces[i % Count].bytes)
          held[i] = static_cast<const sixteen_bytes *>(pieces[i % Count].global)[at / 16];
      __tandem_sub_group_barrier(); // or the assembler would move stores up
#pragma unroll
      for (int i = 0; i < Count * rounds; ++i)
        if (const std::uint32_t at = first + i / Count * round_bytes; at < pieces[i % Count].bytes)
          static_cast<sixteen_bytes *>(pieces[i % Count].local)[at / 16] = held[i];
    }
  }

  [[nodiscard]] std::uint32_t address() const { return detail::local_address(&m_state); }

  std::uint64_t m_state;
};

} // namespace sycl::ext::tandem
