// Everything that happens on one device. All its buffers and backends share one queue under one
// lock, so their calls take effect in the order in which they are made, from whichever thread.
#pragma once

#include "host/abi.hpp"
#include "host/device_queue.hpp"
#include "host/lazy_memory.hpp"
#include "host/ledger.hpp"
#include "host/plan_cache.hpp"
#include "host/weight_layouts.hpp"
#include "plan/variants.hpp"

#include <deque>
#include <map>
#include <mutex>

namespace tandem::ggml {

/// Failures throw, and leave the engine usable unless the device itself has failed.
class engine {
public:
  /// When the host's side of a transfer is free again.
  enum class completion : uint8_t { on_return, on_synchronize };

  engine(std::unique_ptr<device_queue> queue, plan_report report);

  const device_identity &identity() const { return m_queue->identity(); }
  uint64_t allocation_limit() const { return m_queue->allocation_limit(); }
  uint64_t free_bytes() const { return m_queue->free_bytes(); }

  uint8_t *allocate(uint64_t bytes);
  uint8_t *allocate_pinned(uint64_t bytes);
  /// A buffer that takes memory only where it is touched.
  uint8_t *reserve(uint64_t bytes);
  void release(uint8_t *memory, uint64_t bytes);

  // These see what the host would on any backend. After a write has failed, whatever reads those
  // bytes fails too. They see weights in ggml's layout, whatever layout they have been given
  // meanwhile.
  void write(const abi::tensor &to, uint64_t offset, const void *from, uint64_t bytes,
             completion when);
  void read(const abi::tensor &from, uint64_t offset, void *to, uint64_t bytes, completion when);
  void copy(uint8_t *to, const uint8_t *from, uint64_t bytes);
  void fill(uint8_t *to, uint8_t value, uint64_t bytes);
  /// Copies from another device, after its earlier work and before its later work. Does not wait.
  void fetch(uint8_t *to, engine &source, const uint8_t *from, uint64_t bytes);
  /// Fills a whole buffer.
  void clear(uint8_t *memory, uint8_t value, uint64_t bytes);

  /// Submits a graph whose tensors lie in `buffers`, and does not wait for it.
  void compute(const abi::graph &source, const abi::buffer_type *buffers);
  void synchronize();
  marker mark();
  /// Later work comes after a place in the queue of any device.
  void follow(const marker &place);

  /// Plans, relays and scratch memory are kept for as long as there is a backend.
  void add_backend();
  void remove_backend();

private:
  /// Pinned memory that a copy between devices passes through.
  struct relay {
    uint8_t *memory = nullptr;
    uint64_t bytes = 0;
    marker emptied = nullptr;
  };

  relay take_relay(uint64_t bytes);
  marker send(const relay &through, const uint8_t *from, uint64_t bytes);
  uint8_t *expose(const uint8_t *address, uint64_t bytes);
  void overwrite(const uint8_t *address, uint64_t bytes,
                 const std::function<void(uint8_t *)> &write);
  void copy_out(uint8_t *to, const uint8_t *from, uint64_t bytes);
  void pay(const ledger::entry &due, uint8_t *to);
  cached_plan &find_plan_with_inputs(const abi::graph &source, const abi::buffer_type *buffers);
  bool lay_out_weights(const graph &work, plan &made);
  void give_real_addresses(graph &work);
  void run_timed(const cached_plan &found);
  cached_plan &find_plan(const abi::graph &source, const abi::buffer_type *buffers);
  plan make_runnable_plan(graph &work, const uint8_t *home);
  void compile_ahead(const graph &work, const plan &made);
  const uint32_t *grid_of(element_type type);
  void resize_scratch(const uint8_t *home, int64_t bytes);

  std::mutex m_lock;
  std::unique_ptr<device_queue> m_queue;
  plan_report m_report;
  plan_cache m_plans;
  variant_finder m_variants;
  weight_layouts m_weights;
  ledger m_ledger;
  lazy_memory m_lazy;
  std::map<element_type, const uint32_t *> m_grids;
  std::deque<relay> m_relays; // the one that has been idle longest first
  /// By the compute buffer that a graph's nodes lie in, so that no graph spoils the debts of
  /// another.
  std::map<const uint8_t *, std::span<uint8_t>> m_scratch;
  int m_backends = 0;
};

} // namespace tandem::ggml
