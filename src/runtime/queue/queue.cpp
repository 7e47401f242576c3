#include "runtime/queue/queue.hpp"

using namespace tandem;

tandem_queue::tandem_queue(tandem_context *context, std::shared_ptr<timeline> commands,
                           uint32_t flags, void *handler, keepsake handler_owner)
    : info{sizeof(tandem_queue_info), flags, context, &commands->device(), handler},
      line(std::move(commands)), streams(line, !is_in_order()), m_context(context),
      m_handler_owner(std::move(handler_owner)) {}

tandem_queue::~tandem_queue() {
  guarded([this] { streams.abandon(); });
  for (const async_error &problem : m_errors)
    if (problem.thrown.release)
      problem.thrown.release(problem.thrown.data);
}

void tandem_queue::begin_recording() {
  static std::atomic<uint64_t> recordings = 0;
  if (!is_in_order())
    throw error(TANDEM_ERROR_INVALID, "only a queue with the property in_order can record a graph");
  const std::lock_guard lock(m_mutex);
  if (m_recording_number != 0)
    throw error(TANDEM_ERROR_INVALID, "the queue is already recording a graph");
  m_recording_number = ++recordings;
}

bool tandem_queue::record(uint64_t number, const driver::operation *work, keepsake &payload) {
  const std::lock_guard lock(m_mutex);
  if (m_recording_number != number)
    return false;
  if (work)
    m_recording.add(*work);
  if (payload.use_count() != 0)
    m_recording.payloads.push_back(std::move(payload));
  return true;
}

shared_reference<tandem_graph> tandem_queue::end_recording() {
  std::unique_lock lock(m_mutex);
  if (m_recording_number.exchange(0) == 0)
    throw error(TANDEM_ERROR_INVALID, "the queue is not recording a graph");
  recording recorded = std::exchange(m_recording, {});
  lock.unlock();
  return shared_reference<tandem_graph>::make(*info.device, std::move(recorded));
}

void tandem_queue::report(failure_view failure, tandem_payload thrown) {
  const std::lock_guard lock(m_mutex);
  m_errors.push_back({failure.status, failure.message, thrown});
  m_has_errors = true;
}

std::optional<tandem_queue::async_error> tandem_queue::take_error() {
  const std::lock_guard lock(m_mutex);
  if (m_errors.empty())
    return std::nullopt;
  async_error oldest = std::move(m_errors.front());
  m_errors.pop_front();
  m_has_errors = !m_errors.empty();
  return oldest;
}
