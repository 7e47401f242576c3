#include "runtime/stream/stream_set.hpp"

namespace tandem {
namespace {

// CUDA gives a process eight hardware queues by default, and HIP four.
constexpr size_t most_streams = 4;

void follow(timeline &line, const shared_marker &point) {
  if (point)
    timeline::turn(line).follow(*point);
}

} // namespace

stream_set::stream_set(const std::shared_ptr<timeline> &first, bool may_overlap)
    : m_first(*first), m_may_overlap(may_overlap && first->device().driver->overlaps_streams()),
      m_members{{first}}, m_limit(most_streams) {}

stream_set::place stream_set::join() {
  std::unique_lock lock(m_mutex);
  for (member &each : m_members) {
    if (each.has_launches && each.line.get() != &m_first)
      follow(m_first, each.line->marker_for(each.line->last()));
    each.has_launches = false;
  }
  m_is_join_marked = false;
  return {m_first, std::move(lock)};
}

void stream_set::stop_overlap() {
  const place joined = for_join();
  if (joined.lock)
    m_limit = 1;
}

stream_set::member &stream_set::freest() {
  for (member &each : m_members)
    if (!each.has_launches || each.line->known_ended(each.line->last()))
      return each;
  if (m_members.size() < m_limit)
    return m_members.emplace_back(timeline::make(m_first.device()));
  return m_members[m_next++ % m_members.size()];
}

// The join is marked before any launch, or the marker would cover that launch too.
timeline &stream_set::prepare(member &chosen) {
  if (m_limit == 1)
    return m_first;
  if (!m_is_join_marked)
    m_joined = m_first.marker_for(m_first.last());
  m_is_join_marked = true;
  if (!chosen.has_launches && chosen.line.get() != &m_first)
    follow(*chosen.line, m_joined);
  chosen.has_launches = true;
  return *chosen.line;
}

std::vector<std::shared_ptr<timeline>> stream_set::others() {
  std::vector<std::shared_ptr<timeline>> lines;
  if (!m_may_overlap)
    return lines;
  const std::lock_guard lock(m_mutex);
  for (const member &each : std::span(m_members).subspan(1))
    lines.push_back(each.line);
  return lines;
}

bool stream_set::has_ended() {
  return m_first.poll(m_first.last()) &&
         std::ranges::all_of(others(), [](const auto &line) { return line->poll(line->last()); });
}

// The caller may free memory next, so a failure does not cut the waiting short.
void stream_set::drain() {
  std::exception_ptr failure;
  for (const std::shared_ptr<timeline> &line : others()) {
    try {
      line->drain();
    } catch (const std::exception &) {
      failure = std::current_exception();
    }
  }
  m_first.drain();
  if (failure)
    std::rethrow_exception(failure);
}

void stream_set::abandon() {
  for (const member &each : m_members)
    each.line->abandon();
}

} // namespace tandem
