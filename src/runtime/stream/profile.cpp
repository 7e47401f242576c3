#include "runtime/stream/profile.hpp"

#include "base/kernel_times.hpp"
#include "base/once.hpp"
#include "base/settings.hpp"
#include "base/system.hpp"
#include "runtime/operation/kernel.hpp"
#include "runtime/stream/trace.hpp"

namespace tandem {
namespace {

struct profile_state {
  bool prints_table = false;
  const shared_log *trace = nullptr;
  std::mutex mutex;
  kernel_times times;
};

profile_state &the_profile() {
  return made_once([] { return new profile_state; });
}

constexpr const char *kernel_category = "kernel";

struct describe {
  trace_slice operator()(const driver::launch &work) const {
    return {kernel_category, work.kernel->name,
            text(R"("global size":")", shape_text(*work.kernel, work.frame.global_size),
                 R"(","work-group":")", shape_text(*work.kernel, work.local_size),
                 R"(","local bytes":)", work.local_bytes)};
  }
  trace_slice operator()(const driver::foreign_launch &work) const {
    return {kernel_category, work.name, R"("native":true)"};
  }
  trace_slice operator()(const tandem_copy &copy) const {
    return transfer("copy", copy.extent[0] * copy.extent[1] * copy.extent[2]);
  }
  trace_slice operator()(const tandem_fill &fill) const {
    return transfer("fill", fill.pattern_bytes * fill.count);
  }
  trace_slice operator()(const tandem_prefetch &prefetch) const {
    return transfer("prefetch", prefetch.bytes);
  }

  static trace_slice transfer(const char *name, uint64_t bytes) {
    return {"memory", name, text(R"("bytes":)", bytes)};
  }
};

struct sample : driver::object {
  ~sample() override {
    if (!end)
      return;
    try {
      record(end->nanoseconds_since(*start));
    } catch (const std::exception &) {
      return; // the device has failed, which its queue reports
    }
  }

  void record(uint64_t nanoseconds) const {
    if (track)
      track->add(slice, sequence, start->timestamp(), nanoseconds);
    if (profile_state &profile = the_profile(); slice.category == kernel_category) {
      const std::lock_guard lock(profile.mutex);
      profile.times.add(slice.name, nanoseconds);
    }
  }

  trace_slice slice;
  std::shared_ptr<trace_track> track;
  uint64_t sequence = 0;
  shared_marker start, end;
};

} // namespace

void start_profile_if_asked() {
  profile_state &profile = the_profile();
  profile.prints_table = read_switch(settings::profile);
  if (const std::string file = environment_variable(settings::trace.name).value_or("");
      !file.empty())
    profile.trace = &open_trace(file);
  profile_started = profile.prints_table || profile.trace;
}

void finish_profile() {
  profile_state &profile = the_profile();
  const std::lock_guard lock(profile.mutex);
  if (profile.prints_table)
    std::fputs(profile.times.table().c_str(), stderr);
}

stream_profile::stream_profile(const tandem_device_info &device) {
  if (const shared_log *file = the_profile().trace)
    m_track = std::make_shared<trace_track>(*file, text(device.driver, ":", device.index));
}

keepsake stream_profile::run(driver::stream &stream, const driver::operation &work) {
  auto timed = std::make_shared<sample>();
  timed->slice = std::visit(describe(), work);
  timed->track = m_track;
  timed->sequence = ++m_count;
  timed->start = stream.record(true);
  stream.enqueue(work);
  timed->end = stream.record(true);
  return timed;
}

} // namespace tandem
