#include "host/engine.hpp"

#include "format/codebooks.hpp"
#include "host/host_library.hpp"
#include "host/import.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace tandem::ggml {
namespace {

// Growing the scratch memory costs a wait and every plan, so it grows by more than it must.
int64_t with_headroom(int64_t bytes) { return bytes + bytes / 8 + (int64_t{4} << 20); }

// Below this, launching the steps is as quick as launching a recording.
constexpr size_t fewest_recorded_steps = 3;

} // namespace

engine::engine(std::unique_ptr<device_queue> queue, bool prints_plans)
    : m_queue(std::move(queue)), m_prints_plans(prints_plans),
      m_weights([this](const tuned::weight_matrix &matrix) { m_queue->pack(matrix); },
                [this](const tuned::weight_matrix &matrix) { m_queue->unpack(matrix); },
                [this] { m_plans.clear(); }) {}

uint8_t *engine::allocate(uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  return m_queue->allocate(bytes);
}

uint8_t *engine::allocate_pinned(uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  return m_queue->allocate_pinned(bytes);
}

void engine::release(uint8_t *memory, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  m_weights.forget(byte_range::at(memory, bytes));
  m_plans.clear();
  m_queue->release(memory);
}

void engine::write(const abi::tensor &to, uint64_t offset, const void *from, uint64_t bytes,
                   completion when) {
  const std::scoped_lock hold(m_lock);
  uint8_t *address = to.data + offset;
  m_weights.restore(byte_range::at(address, bytes));
  // Staged writes are applied by a kernel, and the next kernel may fetch weights before that ends.
  const bool is_weight = state_of(storage_of(to)).usage == abi::buffer_usage::weights;
  if (bytes == 0 || (!is_weight && m_queue->stage_write(address, from, bytes)))
    return;
  m_queue->copy(address, from, bytes);
  if (when == completion::on_return)
    m_queue->wait();
}

void engine::read(const abi::tensor &from, uint64_t offset, void *to, uint64_t bytes,
                  completion when) {
  const std::scoped_lock hold(m_lock);
  m_weights.restore(byte_range::at(from.data + offset, bytes));
  m_queue->copy(to, from.data + offset, bytes);
  if (when == completion::on_return)
    m_queue->wait();
}

void engine::copy(uint8_t *to, const uint8_t *from, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  m_weights.restore(byte_range::at(from, bytes));
  m_weights.restore(byte_range::at(to, bytes));
  m_queue->copy(to, from, bytes);
}

void engine::fill(uint8_t *to, uint8_t value, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  m_weights.restore(byte_range::at(to, bytes));
  m_queue->fill(to, value, bytes);
}

void engine::clear(uint8_t *memory, uint8_t value, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  m_weights.forget(byte_range::at(memory, bytes));
  m_queue->fill(memory, value, bytes);
}

void engine::compute(const abi::graph &source, const abi::buffer_type *buffers) {
  const std::scoped_lock hold(m_lock);
  cached_plan &found = find_plan(source, buffers);
  // Many graphs run only once, and recording costs more than running.
  if (std::exchange(found.has_run, true) && !found.recorded &&
      found.steps.steps.size() >= fewest_recorded_steps)
    found.recorded = m_queue->record(found.steps);
  if (found.recorded)
    m_queue->replay(*found.recorded);
  else
    m_queue->run(found.steps);
}

cached_plan &engine::find_plan(const abi::graph &source, const abi::buffer_type *buffers) {
  const uint64_t uid = host().has_graph_uid ? source.uid : 0;
  if (cached_plan *known = m_plans.find_by_uid(uid))
    return *known;

  // The key leaves out what we have decided about layouts: a change there empties the cache.
  graph work = import_graph(source, buffers);
  const uint64_t key = fingerprint(work);
  cached_plan *found = m_plans.find_by_fingerprint(key);
  if (!found) {
    found = &m_plans.insert(key, make_runnable_plan(work));
    if (m_prints_plans)
      static_cast<void>(std::fprintf(stderr, "tandem: %s", describe(found->steps, work).c_str()));
  }
  found->uid = uid;
  return *found;
}

// Null for a type without a grid. The grids take 49 KiB in all, and stay for good.
const uint32_t *engine::grid_of(element_type type) {
  const uint32_t *found = nullptr;
  visit_format(type, [&]<class Format>(const Format &) {
    if constexpr (has_grid<Format>) {
      const uint32_t *&grid = m_grids[type];
      if (!grid) {
        const auto levels = read_grid<Format>(host().type_traits(static_cast<int>(type))->to_float);
        uint8_t *memory = m_queue->allocate(levels.size());
        m_queue->copy(memory, levels.data(), levels.size());
        m_queue->wait();
        grid = reinterpret_cast<const uint32_t *>(memory);
      }
      found = grid;
    }
  });
  return found;
}

// Also gives the plan the grids, the scratch memory and the layouts that it needs.
plan engine::make_runnable_plan(graph &work) {
  for (tensor &each : work.tensors)
    each.view.grid = grid_of(each.view.type);
  for (;;) {
    for (tensor &each : work.tensors)
      each.may_tile = each.may_tile && m_weights.may_tile(bytes_of(each.view));
    plan_limits limits = m_queue->limits();
    limits.scratch = m_scratch;
    plan made = make_plan(work, limits);
    if (made.scratch_bytes > m_scratch_bytes) {
      resize_scratch(with_headroom(made.scratch_bytes));
      continue;
    }
    if (!limits.uses_tuned_kernels)
      return made;

    for (const byte_range &bytes : made.plain_weights)
      m_weights.keep_plain(bytes);
    const auto may_tile = [&](const tuned::weight_matrix &matrix) {
      return m_weights.may_tile(weight_layouts::bytes_of(matrix));
    };
    if (!std::ranges::all_of(made.tiled_weights, may_tile))
      continue;
    for (const tuned::weight_matrix &matrix : made.tiled_weights)
      m_weights.tile(matrix);
    return made;
  }
}

void engine::resize_scratch(int64_t bytes) {
  m_plans.clear();
  m_scratch_bytes = 0;
  if (m_scratch)
    m_queue->release(std::exchange(m_scratch, nullptr));
  if (bytes != 0)
    m_scratch = m_queue->allocate(bytes);
  m_scratch_bytes = bytes;
}

void engine::synchronize() {
  const std::scoped_lock hold(m_lock);
  m_queue->wait();
}

void engine::add_backend() {
  const std::scoped_lock hold(m_lock);
  ++m_backends;
}

void engine::remove_backend() {
  const std::scoped_lock hold(m_lock);
  if (--m_backends == 0)
    resize_scratch(0);
  m_queue->wait();
}

} // namespace tandem::ggml
