#include "runtime/stream/timeline.hpp"

#include "base/once.hpp"
#include "runtime/device/memory.hpp"
#include "runtime/process/fork_guard.hpp"
#include "runtime/process/sweeper.hpp"
#include "runtime/stream/profile.hpp"

#include <algorithm>

namespace tandem {
namespace {

struct timeline_list {
  std::mutex mutex;
  std::vector<std::weak_ptr<timeline>> members;
};

timeline_list &all_timelines() {
  return made_once([] { return new timeline_list; });
}

// A destructor that waits must not wait for its own release.
thread_local int open_release_scopes = 0;

} // namespace

tandem_fill clear_scratch_header(void *scratch) {
  static constexpr char zero = 0;
  return {sizeof(tandem_fill), scratch, &zero, 1, scratch_header_bytes};
}

timeline::timeline(tandem_device &device, std::unique_ptr<driver::stream> adopted)
    : m_device(device), m_is_shared(adopted != nullptr),
      m_stream(adopted ? std::move(adopted) : device.driver->make_stream()) {}

std::shared_ptr<timeline> timeline::make(tandem_device &device,
                                         std::unique_ptr<driver::stream> adopted) {
  watch_for_forks();
  auto made = std::make_shared<timeline>(device, std::move(adopted));
  timeline_list &list = all_timelines();
  const std::lock_guard lock(list.mutex);
  if (list.members.size() == list.members.capacity())
    std::erase_if(list.members, [](const auto &member) { return member.expired(); });
  list.members.push_back(made);
  return made;
}

void timeline::drain_all() {
  timeline_list &list = all_timelines();
  std::unique_lock lock(list.mutex);
  const std::vector<std::weak_ptr<timeline>> members = list.members;
  lock.unlock();
  for (const std::weak_ptr<timeline> &member : members) {
    if (const std::shared_ptr<timeline> line = member.lock()) {
      line->ask_driver(line->m_issued, [&] { return line->m_stream->drain(), true; });
      line->settle();
    }
  }
}

timeline::turn::turn(timeline &line)
    : m_line(line), m_lock(line.m_mutex), m_sequence(line.m_issued + 1) {
  if (line.m_observed == m_sequence - 1 && !line.known_ended(m_sequence - 1))
    line.mark();
}

void timeline::turn::run(const driver::operation &work) {
  const auto enqueue = [&](const driver::operation &ready) {
    if (is_profiling()) [[unlikely]]
      run_timed(ready);
    else
      m_line.m_stream->enqueue(ready);
  };
  const auto *kernel = std::get_if<driver::launch>(&work);
  if (!kernel || kernel->scratch_bytes == 0) {
    enqueue(work);
    return;
  }
  driver::launch placed = *kernel;
  reserve_scratch(placed.scratch_bytes);
  placed.frame.scratch = m_line.m_scratch.get();
  enqueue(placed);
}

void timeline::turn::run_timed(const driver::operation &work) {
  if (!m_line.m_profile)
    m_line.m_profile = std::make_shared<stream_profile>(m_line.m_device.info);
  keep(m_line.m_profile->run(*m_line.m_stream, work));
}

void timeline::turn::reserve_scratch(uint64_t bytes) {
  constexpr uint64_t least_bytes = 64 << 10, doubling_limit = 64 << 20;
  if (bytes <= m_line.m_scratch_bytes)
    return;
  bytes = std::max({bytes, least_bytes, std::min(2 * m_line.m_scratch_bytes, doubling_limit)});
  std::shared_ptr<void> larger = allocate_block(m_line.m_device, TANDEM_MEMORY_DEVICE, bytes);
  m_line.m_stream->enqueue(clear_scratch_header(larger.get()));
  keep(std::exchange(m_line.m_scratch, std::move(larger)));
  m_line.m_scratch_bytes = bytes;
}

void timeline::turn::keep(keepsake kept) {
  if (kept.use_count() == 0)
    return;
  m_line.m_kept.push_back({m_sequence, std::move(kept)});
  ++m_line.m_kept_count;
  m_line.call_sweeper();
}

uint64_t timeline::turn::observe() {
  m_line.m_observed.store(m_sequence, std::memory_order_release);
  return m_sequence;
}

timeline::release_scope::release_scope(timeline &line) : m_line(line) {
  ++m_line.m_releasing;
  ++open_release_scopes;
}

timeline::release_scope::~release_scope() {
  --open_release_scopes;
  if (--m_line.m_releasing == 0)
    m_line.m_releasing.notify_all();
}

void timeline::mark() {
  if (!m_markers.empty() && m_markers.back().sequence == m_issued)
    return;
  // A program that never waits must not pile markers up.
  constexpr size_t poll_interval = 32;
  if (m_markers.size() % poll_interval == poll_interval - 1)
    while (!m_markers.empty() && m_markers.front().item->poll())
      note_ended(m_markers.front().sequence);
  m_markers.push_back({m_issued, m_stream->record(false)});
}

void timeline::note_ended(uint64_t sequence) {
  m_ended = std::max(m_ended.load(), sequence);
  while (!m_markers.empty() && m_markers.front().sequence <= sequence)
    m_markers.pop_front();
}

void timeline::call_sweeper() {
  if (!std::exchange(m_swept, true))
    sweep_until_done([line = shared_from_this()] { return line->sweep(); });
}

uint64_t timeline::last() {
  const std::lock_guard lock(m_mutex);
  return m_issued;
}

uintptr_t timeline::share_stream() {
  m_is_shared = true;
  return m_stream->native_handle();
}

bool timeline::number_foreign_work() {
  if (!m_is_shared)
    return false;
  const turn foreign(*this);
  return true;
}

shared_marker timeline::marker_for(uint64_t sequence) {
  const std::lock_guard lock(m_mutex);
  if (!known_ended(sequence) && (m_markers.empty() || m_markers.back().sequence < sequence))
    mark();
  if (known_ended(sequence))
    return nullptr;
  return std::ranges::lower_bound(m_markers, sequence, {}, &numbered<shared_marker>::sequence)
      ->item;
}

template <class Call> void timeline::ask_driver(uint64_t sequence, const Call &has_ended) {
  if (known_ended(sequence))
    return;
  std::exception_ptr failure;
  try {
    refuse_forked_child();
    if (!has_ended())
      return;
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(m_mutex);
  if (failure && !m_failure) {
    m_failure = failure;
    m_first_failed = std::min(m_ended + 1, sequence);
  }
  note_ended(sequence);
}

void timeline::report_failure(uint64_t sequence) const {
  if (known_failed(sequence))
    std::rethrow_exception(m_failure);
}

bool timeline::poll(uint64_t sequence) {
  ask_driver(sequence, [&] {
    const shared_marker point = marker_for(sequence);
    return !point || point->poll();
  });
  return known_ended(sequence);
}

void timeline::wait(uint64_t sequence) {
  ask_driver(sequence, [&] {
    if (const shared_marker point = marker_for(sequence))
      point->wait();
    return true;
  });
  report_failure(sequence);
}

void timeline::drain() {
  number_foreign_work();
  const uint64_t sequence = m_issued;
  ask_driver(sequence, [&] { return m_stream->drain(), true; });
  settle();
  report_failure(sequence);
}

void timeline::release_ended() {
  if (m_kept_count == 0)
    return;
  const release_scope releasing(*this);
  std::vector<keepsake> ended;
  const std::lock_guard lock(m_mutex);
  for (; !m_kept.empty() && known_ended(m_kept.front().sequence); m_kept.pop_front())
    ended.push_back(std::move(m_kept.front().item));
  m_kept_count = m_kept.size();
}

void timeline::settle() {
  release_ended();
  if (m_releasing != 0 && open_release_scopes == 0)
    while (const uint32_t others = m_releasing)
      m_releasing.wait(others);
}

bool timeline::sweep() {
  std::unique_lock lock(m_mutex);
  const std::deque<numbered<shared_marker>> markers = m_markers;
  lock.unlock();
  for (const auto &[sequence, point] : markers)
    if (!poll(sequence))
      break;
  poll(m_issued);
  release_ended();
  lock.lock();
  m_swept = !m_kept.empty() || (m_abandoned && !known_ended(m_issued));
  return m_swept;
}

void timeline::abandon() {
  if (poll(m_issued))
    return;
  const std::lock_guard lock(m_mutex);
  m_abandoned = true;
  call_sweeper();
}

} // namespace tandem
