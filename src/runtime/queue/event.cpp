#include "runtime/queue/event.hpp"

#include "base/system.hpp"
#include "runtime/process/guard.hpp"

#include <algorithm>

using namespace tandem;

namespace {

visible_atomic<void *> spare_memory = nullptr;

// A failure is left for `wait` to report.
bool is_reached(const shared_marker &point) {
  bool reached = true;
  guarded([&] { reached = point->poll(); });
  return reached;
}

} // namespace

tandem_event::tandem_event(tandem_queue *owner)
    : queue(owner), line(owner ? owner->line.get() : nullptr) {
  if (owner && (owner->info.flags & TANDEM_QUEUE_PROFILING) != 0) {
    times = std::make_unique<command_times>();
    times->submitted = now();
  }
}

tandem_event::~tandem_event() {
  if (sequence != 0)
    line->forget(sequence);
}

void *tandem_event::operator new(size_t bytes) {
  void *memory = spare_memory.exchange(nullptr);
  return memory ? memory : ::operator new(bytes);
}

void tandem_event::operator delete(void *memory) {
  ::operator delete(spare_memory.exchange(memory));
}

bool tandem_event::is_in_stream() const {
  return resolved && sequence != 0 && !line->known_ended(sequence);
}

bool tandem_event::known_failed() const {
  return transfer_failure || (sequence != 0 && line->known_failed(sequence));
}

tandem_event_state tandem_event::poll() {
  if (!resolved)
    return running ? TANDEM_EVENT_RUNNING : TANDEM_EVENT_SUBMITTED;
  const bool has_ended =
      sequence == 0 ? std::ranges::all_of(adopted, is_reached) : line->poll(sequence);
  return has_ended ? TANDEM_EVENT_COMPLETE : TANDEM_EVENT_RUNNING;
}

void tandem_event::wait_until_ended() {
  if (transfer_failure)
    std::rethrow_exception(transfer_failure);
  if (sequence != 0)
    line->wait(sequence);
  for (const shared_marker &point : adopted)
    point->wait();
}

void tandem_event::inherit_trouble(const tandem_event &earlier) {
  const auto note = [this](const shared_reference<tandem_queue> &other) {
    if (other && other.get() != queue.get() && other->has_errors() &&
        std::ranges::find(troubled, other.get(), &shared_reference<tandem_queue>::get) ==
            troubled.end())
      troubled.push_back(other);
  };
  note(earlier.queue);
  std::ranges::for_each(earlier.troubled, note);
}
