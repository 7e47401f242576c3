#include "driver/opencl/stream.hpp"

#include "base/system.hpp"
#include "driver/basic_stream.hpp"
#include "driver/opencl/foreign_objects.hpp"
#include "driver/opencl/program.hpp"

#include <algorithm>

namespace tandem::driver::opencl {
namespace {

class marker final : public driver::marker {
public:
  /// Takes over a reference. Its time is right only if it has just been enqueued.
  marker(context &owner, cl_event event)
      : m_context(owner), m_event(event, owner.calls().event_release) {}

  bool poll() override {
    cl_int status = CL_QUEUED;
    check(m_context.calls().event_query(handle(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                        &status, nullptr),
          "running a queue's commands");
    if (status > CL_COMPLETE)
      return false;
    m_context.check_commands(status);
    return true;
  }

  void wait() override {
    cl_event event = handle();
    m_context.check_commands(m_context.calls().event_wait(1, &event));
  }

  uint64_t timestamp() override {
    return m_context.host_time(time_of(CL_PROFILING_COMMAND_END),
                               time_of(CL_PROFILING_COMMAND_QUEUED), m_enqueued);
  }

  uintptr_t native_handle() const override {
    return m_context.calls().event_retain(handle()), as_bits(handle());
  }

  cl_event handle() const { return m_event.get(); }

private:
  uint64_t time_of(cl_profiling_info moment) const {
    cl_ulong time = 0;
    check(m_context.calls().event_time(handle(), moment, sizeof time, &time, nullptr),
          "reading an event's time");
    return time;
  }

  context &m_context;
  owned<cl_event> m_event;
  uint64_t m_enqueued = now();
};

constexpr uint64_t longest_pattern = 128;

class stream final : public basic_stream {
public:
  stream(context &owner, owned<cl_command_queue> queue)
      : basic_stream(longest_pattern), m_context(owner), m_calls(owner.calls()),
        m_queue(std::move(queue)) {}

  void enqueue(const operation &work) override {
    basic_stream::enqueue(work);
    flush();
  }

  std::shared_ptr<driver::marker> record(bool) override {
    cl_event event = nullptr;
    check(m_calls.mark(m_queue.get(), 0, nullptr, &event), "running a queue's commands");
    auto point = std::make_shared<marker>(m_context, event);
    flush();
    return point;
  }

  void wait_for(const driver::marker &point) override {
    cl_event event = static_cast<const marker &>(point).handle();
    check(m_calls.hold_back(m_queue.get(), 1, &event, nullptr), "ordering two queues");
  }

  void drain() override { m_context.check_commands(m_calls.queue_finish(m_queue.get())); }

  uintptr_t native_handle() override {
    check(m_calls.queue_retain(m_queue.get()), "sharing a queue");
    return as_bits(m_queue.get());
  }

private:
  // OpenCL may keep commands back until then.
  void flush() { check(m_calls.queue_flush(m_queue.get()), "running a queue's commands"); }

  void start(const launch &work) override {
    static_cast<const program *>(work.code)->enqueue(m_queue.get(), work);
  }

  void start_foreign(const foreign_launch &work) override {
    enqueue_foreign(m_context, m_queue.get(), work);
  }

  void copy_bytes(void *destination, const void *source, uint64_t bytes) override {
    m_context.allocations().copy(m_queue.get(), destination, source, bytes);
  }

  void fill_words(const tandem_fill &fill) override {
    m_context.allocations().fill(m_queue.get(), fill);
  }

  bool knows(const void *address) override { return m_context.allocations().holds(address); }

  context &m_context;
  const api &m_calls;
  owned<cl_command_queue> m_queue;
};

} // namespace

std::unique_ptr<driver::stream> make_stream(context &owner) {
  return std::make_unique<stream>(owner, owner.make_queue());
}

std::unique_ptr<driver::stream> adopt_stream(context &owner, cl_command_queue handle) {
  const api &calls = owner.calls();
  if (ask<cl_context>(calls.queue_query, handle, CL_QUEUE_CONTEXT) != owner.handle() ||
      ask<cl_device_id>(calls.queue_query, handle, CL_QUEUE_DEVICE) != owner.device())
    return nullptr;
  if ((ask<cl_command_queue_properties>(calls.queue_query, handle, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    throw error(TANDEM_ERROR_INVALID,
                "the OpenCL queue runs commands out of order; make it without "
                "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE");
  check(calls.queue_retain(handle), "taking over the program's queue");
  return std::make_unique<stream>(owner, owned<cl_command_queue>(handle, calls.queue_release));
}

std::shared_ptr<driver::marker> adopt_marker(context &owner, cl_event handle) {
  const api &calls = owner.calls();
  owner.require_own(ask<cl_context>(calls.event_query, handle, CL_EVENT_CONTEXT), "event");
  // Another queue may wait only for a command that has been flushed.
  if (auto *queue = ask<cl_command_queue>(calls.event_query, handle, CL_EVENT_COMMAND_QUEUE))
    check(calls.queue_flush(queue), "taking over the program's event");
  check(calls.event_retain(handle), "taking over the program's event");
  return std::make_shared<marker>(owner, handle);
}

} // namespace tandem::driver::opencl
