#include "host/engine.hpp"

#include "format/codebooks.hpp"
#include "host/host_library.hpp"
#include "host/import.hpp"
#include "plan/listed_caches.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <sstream>
#include <utility>

namespace tandem::ggml {
namespace {

// Growing the scratch memory costs a wait and every plan, so it grows by more than it must.
int64_t with_headroom(int64_t bytes) {
  return bytes + std::min(bytes / 8, int64_t{16} << 20) + (int64_t{4} << 20);
}

// Below this, launching the steps is as quick as launching a recording.
constexpr size_t fewest_recorded_steps = 3;

bool is_worth_recording(const plan &made) {
  const auto needs_host = [](const step &each) { return std::holds_alternative<delay>(each.work); };
  return made.steps.size() >= fewest_recorded_steps && std::ranges::none_of(made.steps, needs_host);
}

// A device may run this many copies ahead of the one that it feeds, as llama.cpp's batches do.
constexpr size_t most_relays = 4;
constexpr uint64_t largest_relay = uint64_t{32} << 20;

// The planner lists its accesses only to marked weights.
void add_unmarked_tensors(const graph &work, plan &made) {
  for (const tensor &each : work.tensors) {
    const auto is_it = [&](const tuned::weight_matrix &packed) {
      return packed.data == each.view.data;
    };
    if (each.is_unmarked && !lazy_memory::is_made_up(each.view.data) &&
        !(each.may_pack && std::ranges::any_of(made.packed_weights, is_it)))
      made.plain_weights.push_back(bytes_of(each.view));
  }
}

/// Those that share bytes with another in a different shape.
std::vector<byte_range> find_shared_bytes(std::vector<tuned::weight_matrix> matrices) {
  std::ranges::sort(matrices, {}, &tuned::weight_matrix::data);
  std::vector<byte_range> shared;
  const tuned::weight_matrix *furthest = nullptr;
  for (const tuned::weight_matrix &each : matrices) {
    const byte_range bytes = weight_layouts::bytes_of(each);
    const byte_range before = furthest ? weight_layouts::bytes_of(*furthest) : byte_range{};
    if (before.overlaps(bytes) && (before != bytes || each.type != furthest->type ||
                                   each.k != furthest->k || each.taps != furthest->taps))
      shared.push_back(bytes);
    if (bytes.end > before.end)
      furthest = &each;
  }
  return shared;
}

} // namespace

engine::engine(std::unique_ptr<device_queue> queue, plan_report report)
    : m_queue(std::move(queue)), m_report(report),
      m_weights([this](const tuned::weight_matrix &matrix) { return m_queue->pack(matrix); },
                [this](const tuned::weight_matrix &matrix) { m_queue->unpack(matrix); },
                [this] { m_plans.clear(); }),
      m_lazy(*m_queue, [this](const byte_range &bytes) {
        m_weights.restore(bytes);
        m_weights.forget(bytes);
        m_ledger.note_change(bytes);
        m_plans.clear();
      }) {}

uint8_t *engine::allocate(uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  return m_queue->allocate(bytes);
}

uint8_t *engine::allocate_pinned(uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  return m_queue->allocate_pinned(bytes);
}

uint8_t *engine::reserve(uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  return m_lazy.reserve(bytes);
}

void engine::release(uint8_t *memory, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  const byte_range range = byte_range::at(memory, bytes);
  m_plans.clear();
  m_ledger.note_write(range);
  m_ledger.note_change(range);
  resize_scratch(memory, 0);
  if (lazy_memory::is_made_up(memory)) {
    m_lazy.release(memory);
    return;
  }
  m_weights.forget(range);
  m_queue->release(memory);
}

// The real address of bytes that the host wants to touch, in ggml's layout.
uint8_t *engine::expose(const uint8_t *address, uint64_t bytes) {
  if (lazy_memory::is_made_up(address))
    m_lazy.commit({byte_range::at(address, bytes)});
  uint8_t *real = m_lazy.translate(address);
  m_weights.restore(byte_range::at(real, bytes));
  return real;
}

// Calls `write` with the real address.
void engine::overwrite(const uint8_t *address, uint64_t bytes,
                       const std::function<void(uint8_t *)> &write) {
  try {
    uint8_t *const real = expose(address, bytes);
    write(real);
    m_ledger.note_write(byte_range::at(address, bytes));
    m_ledger.note_change(byte_range::at(real, bytes));
  } catch (const std::exception &error) {
    m_ledger.note_failed_write(byte_range::at(address, bytes), error.what());
    throw;
  }
}

void engine::copy_out(uint8_t *to, const uint8_t *from, uint64_t bytes) {
  const byte_range wanted = byte_range::at(from, bytes);
  // Copying the rest could move the memory of a lazy buffer, so each debt is paid first.
  std::vector<byte_range> paid;
  for (const ledger::entry &due : m_ledger.due_in(wanted)) {
    pay(due, to + (due.place.begin - wanted.begin));
    paid.push_back(due.place);
  }
  paid = merged(std::move(paid), true);
  paid.push_back({wanted.end, wanted.end});
  uint64_t done = 0;
  for (const byte_range &next : paid) {
    if (const uint64_t count = next.begin - wanted.begin - done; count != 0)
      m_queue->copy(to + done, expose(from + done, count), count);
    done = next.end - wanted.begin;
  }
}

// What a failed write has left reads as NaN.
void engine::pay(const ledger::entry &due, uint8_t *to) {
  const uint64_t bytes = due.place.end - due.place.begin;
  const auto release = [&](uint8_t *memory) { m_queue->release(memory); };
  if (!due.owed) {
    const std::vector<uint8_t> nans(bytes, 0xff);
    m_queue->copy(to, nans.data(), bytes);
    m_queue->wait();
    return;
  }
  for (const byte_range &needed : due.owed->needs)
    m_weights.restore(needed);
  uint8_t *const memory = m_queue->allocate(plan_payment(*due.owed, nullptr).scratch_bytes);
  try {
    m_queue->run(plan_payment(*due.owed, memory));
    m_queue->copy(to, memory + (due.place.begin - due.owed->place.begin), bytes);
  } catch (...) {
    release(memory);
    throw;
  }
  release(memory);
}

void engine::write(const abi::tensor &to, uint64_t offset, const void *from, uint64_t bytes,
                   completion when) {
  const std::scoped_lock hold(m_lock);
  // Staged writes are applied by a kernel, and the next kernel may fetch weights before that ends.
  const bool is_weight = state_of(storage_of(to)).usage == abi::buffer_usage::weights;
  overwrite(to.data + offset, bytes, [&](uint8_t *address) {
    if (bytes == 0 || (!is_weight && m_queue->stage_write(address, from, bytes)))
      return;
    m_queue->upload(address, from, bytes);
    if (when == completion::on_return)
      m_queue->wait();
  });
}

void engine::read(const abi::tensor &from, uint64_t offset, void *to, uint64_t bytes,
                  completion when) {
  const std::scoped_lock hold(m_lock);
  const uint8_t *const address = from.data + offset;
  if (const tuned::weight_matrix *matrix = m_weights.packed_around(byte_range::at(address, bytes));
      matrix && matrix->taps == 1) {
    m_queue->read_unpacked(*matrix, address - static_cast<uint8_t *>(matrix->data), to, bytes);
    return;
  }
  copy_out(static_cast<uint8_t *>(to), address, bytes);
  if (when == completion::on_return)
    m_queue->wait();
}

void engine::copy(uint8_t *to, const uint8_t *from, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  // Exposing the source later could move the destination.
  if (lazy_memory::is_made_up(from) && m_ledger.due_in(byte_range::at(from, bytes)).empty())
    expose(from, bytes);
  overwrite(to, bytes, [&](uint8_t *destination) { copy_out(destination, from, bytes); });
}

// It holds one lock at a time, so two devices may fetch from each other.
void engine::fetch(uint8_t *to, engine &source, const uint8_t *from, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes; done += largest_relay) {
    const uint64_t piece = std::min(bytes - done, largest_relay);
    relay through = take_relay(piece);
    const marker filled = source.send(through, from + done, piece);
    const std::scoped_lock hold(m_lock);
    m_queue->follow(filled);
    overwrite(to + done, piece,
              [&](uint8_t *destination) { m_queue->copy(destination, through.memory, piece); });
    through.emptied = m_queue->mark();
    m_relays.push_back(std::move(through));
  }
}

engine::relay engine::take_relay(uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  if (m_relays.size() >= most_relays) {
    relay oldest = std::move(m_relays.front());
    m_relays.pop_front();
    if (oldest.bytes >= bytes)
      return oldest;
    m_queue->release(oldest.memory);
  }
  const uint64_t room = std::bit_ceil(bytes);
  return {m_queue->allocate_pinned(room), room};
}

marker engine::send(const relay &through, const uint8_t *from, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  m_queue->follow(through.emptied);
  copy_out(through.memory, from, bytes);
  return m_queue->mark();
}

void engine::fill(uint8_t *to, uint8_t value, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  overwrite(to, bytes, [&](uint8_t *address) { m_queue->fill(address, value, bytes); });
}

void engine::clear(uint8_t *memory, uint8_t value, uint64_t bytes) {
  const std::scoped_lock hold(m_lock);
  m_ledger.note_write(byte_range::at(memory, bytes));
  if (lazy_memory::is_made_up(memory)) {
    m_lazy.clear(memory, value);
    return;
  }
  m_weights.forget(byte_range::at(memory, bytes));
  overwrite(memory, bytes, [&](uint8_t *address) { m_queue->fill(address, value, bytes); });
}

void engine::compute(const abi::graph &source, const abi::buffer_type *buffers) {
  const std::scoped_lock hold(m_lock);
  cached_plan &found = find_plan_with_inputs(source, buffers);
  m_ledger.note_graph(found.steps);
  // A first run also loads the kernels, so the second is timed too.
  if (m_report == plan_report::times && found.runs < 2) {
    ++found.runs;
    run_timed(found);
    return;
  }
  // Many graphs run only once, and recording costs more than running.
  const bool records = found.runs != 0 && !found.recorded && is_worth_recording(found.steps);
  found.runs = std::max(found.runs, 1);
  if (records)
    found.recorded = m_queue->run_and_record(found.steps);
  else if (found.recorded)
    m_queue->replay(*found.recorded);
  else
    m_queue->run(found.steps);
}

void engine::run_timed(const cached_plan &found) {
  const std::vector<double> seconds = m_queue->run_timed(found.steps);
  std::istringstream lines(found.description);
  std::string line;
  std::getline(lines, line);
  static_cast<void>(std::fprintf(stderr, "tandem: run %d of a %s\n", found.runs, line.c_str()));
  for (const double taken : seconds) {
    std::getline(lines, line);
    static_cast<void>(std::fprintf(stderr, "%9.1f us%s\n", taken * 1e6, line.c_str()));
  }
}

// Paying a debt can make the plan stale, and spoil other debts.
cached_plan &engine::find_plan_with_inputs(const abi::graph &source,
                                           const abi::buffer_type *buffers) {
  for (;;) {
    cached_plan &found = find_plan(source, buffers);
    const std::vector<ledger::entry> due = m_ledger.due_before(found.steps);
    if (due.empty())
      return found;
    const byte_range &place = due.front().place;
    overwrite(reinterpret_cast<const uint8_t *>(place.begin), place.end - place.begin,
              [&](uint8_t *address) { pay(due.front(), address); });
  }
}

cached_plan &engine::find_plan(const abi::graph &source, const abi::buffer_type *buffers) {
  const uint64_t uid = host().has_graph_uid ? source.uid : 0;
  if (cached_plan *known = m_plans.find_by_uid(uid))
    return *known;

  // The key leaves out what we have decided about layouts: a change there empties the cache.
  graph work = import_graph(source, buffers);
  widen_listed_caches(work);
  const uint64_t key = fingerprint(work);
  cached_plan *found = m_plans.find_by_fingerprint(key);
  if (!found) {
    give_real_addresses(work);
    found = &m_plans.insert(key, make_runnable_plan(work, compute_buffer_of(source)));
    compile_ahead(work, found->steps);
    if (m_report == plan_report::times)
      found->description = describe(found->steps, work);
    else if (m_report == plan_report::steps)
      static_cast<void>(std::fprintf(stderr, "tandem: %s", describe(found->steps, work).c_str()));
  }
  found->uid = uid;
  return *found;
}

void engine::compile_ahead(const graph &work, const plan &made) try {
  const plan_limits limits = m_queue->limits();
  if (limits.kernels != kernel_set::general && serves_sequences(work))
    m_queue->compile(m_variants.find_new(made, limits));
} catch (const std::exception &problem) {
  // A graph that really needs the kernel will fail with the same reason.
  log(abi::log_level::warning,
      (std::string("some kernels are left to be compiled at first use: ") + problem.what())
          .c_str());
}

// A tensor that the plan keeps elsewhere keeps its made-up address.
void engine::give_real_addresses(graph &work) {
  if (m_lazy.is_empty())
    return;
  const std::vector<bool> in_place = find_residents(work);
  std::vector<byte_range> touched;
  for (size_t id = 0; id < in_place.size(); ++id)
    if (in_place[id])
      touched.push_back(bytes_of(work.tensors[id].view));
  m_lazy.commit(std::move(touched));
  for (size_t id = 0; id < in_place.size(); ++id) {
    tensor &each = work.tensors[id];
    if (!in_place[id]) {
      work.lends_memory = work.lends_memory && !lazy_memory::is_made_up(each.view.data);
      continue;
    }
    uint8_t *const real = m_lazy.translate(each.view.data);
    each.host_offset = each.view.data - real;
    each.view.data = real;
  }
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
plan engine::make_runnable_plan(graph &work, const uint8_t *home) {
  for (tensor &each : work.tensors)
    each.view.grid = grid_of(each.view.type);
  for (;;) {
    for (tensor &each : work.tensors)
      each.may_pack = each.may_pack && m_weights.may_pack(bytes_of(each.view));
    const std::span<uint8_t> scratch = m_scratch[home];
    plan_limits limits = m_queue->limits();
    limits.scratch = scratch.data();
    plan made = make_plan(work, limits);
    if (limits.has_tensor_cores() && !lay_out_weights(work, made))
      continue;
    if (made.scratch_bytes <= std::ssize(scratch))
      return made;
    resize_scratch(home, with_headroom(made.scratch_bytes));
  }
}

// Returns false if the plan counts on packing a weight that has to stay as it is.
bool engine::lay_out_weights(const graph &work, plan &made) {
  add_unmarked_tensors(work, made);
  for (const byte_range &bytes : made.plain_weights)
    m_weights.keep_plain(bytes);
  for (const byte_range &bytes : find_shared_bytes(made.packed_weights))
    m_weights.keep_plain(bytes);
  bool has_all = true;
  for (const tuned::weight_matrix &matrix : made.packed_weights)
    has_all =
        m_weights.may_pack(weight_layouts::bytes_of(matrix)) && m_weights.pack(matrix) && has_all;
  return has_all;
}

void engine::resize_scratch(const uint8_t *home, int64_t bytes) {
  m_plans.clear();
  if (const auto old = m_scratch.extract(home); old && old.mapped().data()) {
    m_ledger.note_change(byte_range::at(old.mapped().data(), old.mapped().size()));
    m_queue->release(old.mapped().data());
  }
  if (bytes != 0)
    m_scratch[home] = {m_queue->allocate(bytes), static_cast<size_t>(bytes)};
}

void engine::synchronize() {
  const std::scoped_lock hold(m_lock);
  m_queue->wait();
}

marker engine::mark() {
  const std::scoped_lock hold(m_lock);
  return m_queue->mark();
}

void engine::follow(const marker &place) {
  const std::scoped_lock hold(m_lock);
  m_queue->follow(place);
}

void engine::add_backend() {
  const std::scoped_lock hold(m_lock);
  ++m_backends;
}

void engine::remove_backend() {
  const std::scoped_lock hold(m_lock);
  if (--m_backends == 0) {
    while (!m_scratch.empty())
      resize_scratch(m_scratch.begin()->first, 0);
    for (const relay &each : std::exchange(m_relays, {}))
      m_queue->release(each.memory);
  }
  m_queue->wait();
}

} // namespace tandem::ggml
