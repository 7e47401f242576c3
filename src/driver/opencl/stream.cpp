#include "driver/opencl/stream.hpp"

#include "base/system.hpp"
#include "driver/host_transfer.hpp"
#include "driver/opencl/program.hpp"

#include <algorithm>
#include <bit>

namespace tandem::driver::opencl {
namespace {

class marker final : public driver::marker {
public:
  /// Takes over an event that has just been enqueued.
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

  uint64_t nanoseconds_since(driver::marker &earlier) override {
    const uint64_t start = earlier.timestamp();
    return std::max(timestamp(), start) - start;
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

// Any stream may be asked for a timed marker. Only commands with an event pay for that.
owned<cl_command_queue> make_queue(context &owner) {
  constexpr std::array<cl_queue_properties, 3> timed{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE,
                                                     0};
  const api &calls = owner.calls();
  cl_int outcome = CL_SUCCESS;
  owned<cl_command_queue> queue(
      calls.queue_create(owner.handle(), owner.device(), timed.data(), &outcome),
      calls.queue_release);
  check(outcome, "making a queue");
  return queue;
}

class stream final : public driver::stream {
public:
  explicit stream(context &owner)
      : m_context(owner), m_calls(owner.calls()), m_queue(make_queue(owner)) {}

  // A prefetch is only a hint, and is not passed on.
  void enqueue(const operation &work) override {
    if (const auto *kernel = std::get_if<launch>(&work))
      static_cast<const program *>(kernel->code)->enqueue(m_queue.get(), *kernel);
    else if (const auto *copy = std::get_if<tandem_copy>(&work))
      copy_rows(*copy);
    else if (const auto *fill = std::get_if<tandem_fill>(&work))
      fill_memory(*fill);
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

private:
  // OpenCL may keep commands back until then.
  void flush() { check(m_calls.queue_flush(m_queue.get()), "running a queue's commands"); }

  void copy_bytes(void *destination, const void *source, uint64_t bytes, cl_bool waits = CL_FALSE) {
    if (destination != source)
      check(m_calls.copy(m_queue.get(), waits, destination, source, bytes, 0, nullptr, nullptr),
            "copying memory");
  }

  void copy_rows(const tandem_copy &copy) {
    const uint64_t *to = copy.destination_pitch, *from = copy.source_pitch;
    for (uint64_t slice = 0; slice < copy.extent[2]; ++slice)
      for (uint64_t row = 0; row < copy.extent[1]; ++row)
        copy_bytes(static_cast<char *>(copy.destination) + row * to[0] + slice * to[1],
                   static_cast<const char *>(copy.source) + row * from[0] + slice * from[1],
                   copy.extent[0]);
  }

  void fill_memory(const tandem_fill &fill) {
    constexpr uint64_t longest_native_pattern = 128;
    char *start = static_cast<char *>(fill.destination);
    const uint64_t length = fill.pattern_bytes, bytes = length * fill.count;
    if (!m_context.owns(start)) {
      drain();
      fill_on_host(fill, 0, fill.count);
    } else if (std::has_single_bit(length) && length <= longest_native_pattern &&
               reinterpret_cast<uintptr_t>(start) % length == 0) {
      check(m_calls.fill(m_queue.get(), start, fill.pattern, length, bytes, 0, nullptr, nullptr),
            "filling memory");
    } else {
      copy_bytes(start, fill.pattern, length, CL_TRUE); // the pattern is only lent
      for (uint64_t done = length; done < bytes; done *= 2)
        copy_bytes(start + done, start, std::min(done, bytes - done));
    }
  }

  context &m_context;
  const api &m_calls;
  owned<cl_command_queue> m_queue;
};

} // namespace

std::unique_ptr<driver::stream> make_stream(context &owner) {
  return std::make_unique<stream>(owner);
}

} // namespace tandem::driver::opencl
