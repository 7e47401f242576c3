// The streams of a queue. An out-of-order one on a GPU has several, so that its kernels overlap.
//
// Only launches are spread. Any other command is a *join*: it goes into the first stream, after
// all earlier commands and before all later ones.
#pragma once

#include "runtime/stream/timeline.hpp"

namespace tandem {

/// Thread-safe.
class stream_set {
public:
  stream_set(const std::shared_ptr<timeline> &first, bool may_overlap);

  /// No other command is placed while this exists.
  struct place {
    timeline &line;
    std::unique_lock<std::mutex> lock;
  };

  /// `ends_with_predecessor` says whether the launch has to follow a stream's last command.
  template <class Test> place for_launch(const Test &ends_with_predecessor) {
    if (!m_may_overlap)
      return {m_first, {}};
    std::unique_lock lock(m_mutex);
    const auto followed = std::ranges::find_if(
        m_members, [&](const member &each) { return ends_with_predecessor(*each.line); });
    return {prepare(followed != m_members.end() ? *followed : freest()), std::move(lock)};
  }

  place for_join() { return m_may_overlap ? join() : place{m_first, {}}; }

  /// Joins for good, as the program adds its own work to the first stream.
  void stop_overlap();

  bool has_ended();
  /// See timeline::drain.
  void drain();
  /// See timeline::abandon.
  void abandon();

private:
  struct member {
    std::shared_ptr<timeline> line;
    bool has_launches = false; // since the last join
  };

  place join();
  member &freest();
  timeline &prepare(member &chosen);
  /// Those after the first.
  std::vector<std::shared_ptr<timeline>> others();

  timeline &m_first;
  const bool m_may_overlap;

  std::mutex m_mutex;
  std::vector<member> m_members;
  size_t m_limit;
  size_t m_next = 0;
  shared_marker m_joined; // null if the last join is known to have ended
  bool m_is_join_marked = true;
};

} // namespace tandem
